"""Third-party data sets, fetched only on request and checked against a pinned hash."""

from dataclasses import dataclass
from pathlib import Path

from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent

_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class RemoteFile:
    """A file at a pinned URL. `credit` names its authors and its licence."""

    name: str
    url: str
    sha256: str
    credit: str

    @property
    def path(self) -> Path:
        """Where the local copy is, once it has been fetched: in the user's cache, or `$CHEMWIDGETS_CACHE`."""
        import pooch

        cache = pooch.create(pooch.os_cache("chemwidgets"), base_url="", env="CHEMWIDGETS_CACHE").abspath
        return Path(cache, self.sha256[:16], self.name)

    def fetch(self, *, progress: Progress = silent) -> Path:
        """The local copy, downloaded once."""
        import pooch

        bar = _PoochBar(progress, f"Downloading {self.name}")
        downloader = pooch.HTTPDownloader(progressbar=bar, timeout=_TIMEOUT_SECONDS, chunk_size=2**16)
        try:
            return Path(pooch.retrieve(self.url, self.sha256, self.name, self.path.parent, None, downloader))
        except OSError as error:
            raise InputError(
                f"Could not download {self.name}; this computer may be offline. "
                f"Fetch {self.url} elsewhere and open the file here."
            ) from error
        except ValueError as error:
            raise InputError(f"{self.url} no longer matches its checksum, so it was not used.") from error


@dataclass
class _PoochBar:
    """The part of tqdm's interface through which pooch reports."""

    progress: Progress
    message: str
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        self.progress(min(self.done / self.total, 1.0) if self.total else 0.0, self.message)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        """Nothing is held open."""
