"""Bytes in from a path, an upload or a buffer; bytes out without half-written files."""

import errno
import gzip
import io
import os
import secrets
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

from chemwidgets.common.errors import InputError

MAX_BYTES = 200 * 2**20
UNNAMED = "The data"
_GZIP_SIGNATURE = b"\x1f\x8b"
_LOCK_SECONDS = 10  # enough for another short command to finish
_REASONS = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your share of the disk is full",
    errno.EFBIG: "the file is larger than this disk or account allows",
    errno.EROFS: "the disk is read-only",
    errno.EACCES: "the folder is read-only, or is not yours",
    errno.EPERM: "the folder is read-only, or is not yours",
    errno.ENOENT: "its folder does not exist",
    errno.ENOTDIR: "part of its path is a file, not a folder",
    errno.EEXIST: "it is a file, not a folder",
}
_IN_USE = "it is open in another program, such as Excel, or is read-only"


@dataclass(frozen=True)
class File:
    """Content with the name that messages call it by. The name is never used as a path."""

    name: str
    content: bytes = field(repr=False)


FilePath = str | os.PathLike[str]
Source = FilePath | bytes | File | IO[bytes] | IO[str]
"""A `str` is always a local path. Uploads and pastes come as bytes, a `File` or a buffer."""


def read_file(source: Source, *, max_bytes: int = MAX_BYTES) -> File:
    """Read a source whole, unpacking gzip, and refuse one that is larger than `max_bytes`."""
    file = _read_raw(source, max_bytes + 1)
    if len(file.content) <= max_bytes:
        with unpacked(io.BytesIO(file.content), file.name) as stream:
            file = File(file.name, stream.read(max_bytes + 1))
    if len(file.content) > max_bytes:
        raise InputError(f"{file.name} holds more than the limit of {max_bytes / 2**20:g} MB. Split it into parts.")
    return file


@contextmanager
def unpacked(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """A stream's content, which is unpacked as it is read if it is gzip."""
    is_packed = stream.read(2) == _GZIP_SIGNATURE
    stream.seek(0)
    try:
        yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_packed else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file, or is cut short ({error}). Copy or pack it again.") from error


def _read_raw(source: Source, size: int) -> File:
    if isinstance(source, File):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return File(UNNAMED, bytes(source))
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as stream:
                return File(Path(source).name, stream.read(size))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot open {str(source)[:200]!r}: {getattr(error, 'strerror', error)}. "
                "Give the path of a local file.",
                "Pass pasted text as io.StringIO(text).",
            ) from error
    if not hasattr(source, "read"):
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, bytes or an open file.")
    content = source.read(size)
    return File(UNNAMED, content.encode(errors="replace") if isinstance(content, str) else content)


def decode(file: File) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not file.content:  # the library would log a complaint
        return ""
    # It takes an empty file for one that it could not decode, and logs that.
    return UnicodeDammit(file.content, user_encodings=["utf-8", "cp1252"]).unicode_markup or "" if file.content else ""


class CannotWrite(InputError):
    """A file or folder could not be written. Whatever had that name is as it was.

    Parameters
    ----------
    path : Path
        The destination.
    reason : str
        The cause, in plain words.
    kept : Path, optional
        Where the finished content is instead.
    """

    def __init__(self, path: Path, reason: str, kept: Path | None = None) -> None:
        way_out = f"The result is kept as {kept}" if kept else "Put that right, or choose another place."
        super().__init__(f"Cannot write {path}: {reason}. {way_out}")
        self.args = self.path, self.reason, self.kept = path, reason, kept  # so that it survives a worker process


def reason_for(error: OSError) -> str:
    """Why the system refused to write, in plain words.

    Parameters
    ----------
    error : OSError
        The refusal.

    Returns
    -------
    str
        A clause that can follow a colon.

    Examples
    --------
    >>> reason_for(OSError(errno.ENOSPC, "No space left on device"))
    'the disk is full'
    """
    return _REASONS.get(error.errno or 0) or (error.strerror or str(error)).lower()


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(path, reason_for(error)) from error


def _file_behind(path: Path) -> Path:
    """The file that writing to a path replaces: a link is followed, and a folder or a device is refused."""
    if path.exists() and not path.is_file():
        raise CannotWrite(path, f"it is a {'folder' if path.is_dir() else 'device'}, not a file")
    return Path(os.path.realpath(path))


@contextmanager
def _partial_beside(target: Path) -> Iterator[Path]:
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def _synced(path: Path) -> Iterator[IO[Any]]:
    with path.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def atomic_write(path: FilePath) -> Iterator[IO[Any]]:
    """Open a file for binary writing. It changes only if the block ends without an error.

    Parameters
    ----------
    path : str or path
        The file.

    Yields
    ------
    binary stream

    Raises
    ------
    CannotWrite
        If the system refuses. Content that is whole but cannot replace the old file is kept beside it.
    """
    path = Path(path)
    with _writing_to(path), _partial_beside(target := _file_behind(path)) as partial:
        with _synced(partial) as stream:
            yield stream
        try:
            partial.replace(target)
        except OSError as error:
            reason = _IN_USE if isinstance(error, PermissionError) else reason_for(error)
            kept = partial.rename(target.with_stem(f"{target.stem}-kept-{secrets.token_hex(4)}"))
            raise CannotWrite(path, reason, kept) from error


def check_writable(path: Path) -> None:
    """Raise `CannotWrite` now if this file could not be written later. It tries, and leaves nothing behind.

    Parameters
    ----------
    path : Path
        A file, new or not, in a folder that exists.
    """
    with _writing_to(path):
        _try_beside(target := _file_behind(path))
        try:
            target.open("r+b").close()
        except FileNotFoundError:
            return
        except PermissionError as error:
            raise CannotWrite(path, _IN_USE) from error


def check_folder(folder: Path) -> None:
    """Raise `CannotWrite` now if this folder could not be made and filled later. It leaves nothing behind.

    Parameters
    ----------
    folder : Path
        Neither it nor those above it need exist.
    """
    with _writing_to(folder):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise CannotWrite(folder, _REASONS[errno.EEXIST if nearest == folder else errno.ENOTDIR])
        _try_beside(nearest / "check")


def _try_beside(target: Path) -> None:
    with _partial_beside(target) as partial, _synced(partial) as stream:
        stream.write(b"?")  # a full disk still takes an empty file


def make_folder(folder: FilePath) -> Path:
    """Make a folder and those above it, unless they exist, or raise `CannotWrite`.

    Parameters
    ----------
    folder : str or path
        The folder.

    Returns
    -------
    Path
        The same folder.
    """
    with _writing_to(path := Path(folder)):
        path.mkdir(parents=True, exist_ok=True)
    return path


@contextmanager
def sole_use(path: FilePath) -> Iterator[None]:
    """Hold a file from reading it until writing it back, so that nobody's change erases another's.

    The lock is a hidden file beside it, and ends with the process. One thread may take it again.

    Parameters
    ----------
    path : str or path
        The file.

    Raises
    ------
    InputError
        If another process still holds it after ten seconds.
    """
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)
    with _writing_to(Path(path)):
        try:
            held = lock.acquire(_LOCK_SECONDS)
        except Timeout:
            raise InputError(
                f"{target.name} is in use by another command, so nothing was changed. "
                "Try again when that has ended, or stop it first."
            ) from None
    with held:
        yield


def format_of(path: FilePath, formats: Collection[str], kind: str) -> str:
    """The format that a path's ending asks for. `kind` is what will be written, such as 'figure'."""
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in formats:
        endings = " or ".join(f".{each}" for each in formats)
        raise InputError(f"The name of a {kind} must end in {endings}, unlike {Path(path).name!r}.")
    return ending


def write_file(path: FilePath, content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)
