"""Bytes in from a path, an upload or a buffer; bytes out without half-written files."""

import gzip
import io
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from chemwidgets.common.errors import InputError

MAX_BYTES = 200 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
GZIP_SIGNATURE = b"\x1f\x8b"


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
    if file.content.startswith(GZIP_SIGNATURE) and len(file.content) <= max_bytes:
        try:
            file = File(file.name, gzip.GzipFile(fileobj=io.BytesIO(file.content)).read(max_bytes + 1))
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{file.name} is a damaged gzip file ({error}). Copy or pack it again.") from error
    if len(file.content) > max_bytes:
        raise InputError(f"{file.name} holds more than the limit of {max_bytes / 2**20:g} MB. Split it into parts.")
    return file


def _read_raw(source: Source, size: int) -> File:
    if isinstance(source, File):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return File("The data", bytes(source))
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as stream:
                return File(Path(source).name, stream.read(size))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot open {str(source)[:200]!r}: {getattr(error, 'strerror', error)}. "
                "Give the path of a local file; pass pasted text as io.StringIO(text)."
            ) from error
    if not hasattr(source, "read"):
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, bytes or an open file.")
    content = source.read(size)
    return File("The data", content.encode(errors="replace") if isinstance(content, str) else content)


def decode(file: File) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252."""
    # The library's own ranking reads a short Windows "°C" as Chinese, and some valid UTF-8 as Windows-1252.
    matches = charset_normalizer.from_bytes(file.content, cp_isolation=_ENCODINGS, threshold=float("inf"))
    if not matches:
        raise InputError(f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text.")
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))


@contextmanager
def atomic_write(path: FilePath) -> Iterator[IO[Any]]:
    """Open `path` for binary writing. It changes only if the block ends without an error."""
    target = Path(path)
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        stream = partial.open("wb")
    except OSError as error:
        raise InputError(f"Cannot write {str(target)!r}: {error.strerror}. Choose another folder.") from error
    try:
        with stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: FilePath, content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)
