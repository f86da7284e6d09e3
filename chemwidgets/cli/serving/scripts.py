"""The scripts of Voila and of the widget libraries, joined, since a page would ask for some ninety one by one.

Each is a webpack chunk, which only notes down its modules. webpack does not fetch a chunk that is already noted down,
and fetches as usual any that is missing here.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tornado.web import HTTPError, RequestHandler
from voila.utils import get_voila_labextensions_path

_YEAR_SECONDS = 365 * 24 * 3600


def _first(folders: Iterable[str], name: str) -> Path | None:
    return next((path for folder in folders if (path := Path(folder, name)).is_file()), None)


def _voila_chunks(folders: Sequence[str]) -> Iterator[Path | None]:
    """Those that its entry point loads at once."""
    if entry := _first(folders, "voila.js"):
        for number in dict.fromkeys(re.findall(r"\.e\((\d+)\)", entry.read_text(encoding="utf-8"))):
            yield _first(folders, f"{number}.voila.js")


def _extension_chunks(names: Iterable[str]) -> Iterator[Path]:
    """Those whose hash an extension's entry point holds, and so none that an earlier version has left behind."""
    for package in filter(None, (_first(get_voila_labextensions_path(), f"{name}/package.json") for name in names)):
        entry = package.parent / json.loads(package.read_bytes())["jupyterlab"]["_build"]["load"]
        loader = entry.read_text(encoding="utf-8")
        yield from (path for path in sorted(entry.parent.glob("[0-9]*.*.js")) if path.name.split(".")[1] in loader)


def joined_scripts(static_folders: Sequence[str], extensions: Iterable[str]) -> dict[str, bytes]:
    """Two scripts, which a browser can parse side by side, each by its hash."""
    scripts = [
        b"".join(b"(function(){%b\n})();\n" % path.read_bytes() for path in chunks if path)
        for chunks in (_voila_chunks(static_folders), _extension_chunks(extensions))
    ]
    return {hashlib.sha256(script).hexdigest()[:16]: script for script in scripts}


class Script(RequestHandler):
    def get(self, name: str) -> None:
        if name not in self.settings["scripts"]:
            raise HTTPError(404)
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Cache-Control", f"private, max-age={_YEAR_SECONDS}, immutable")
        self.write(self.settings["scripts"][name])

    def compute_etag(self) -> None:
        """Its name does that job."""
