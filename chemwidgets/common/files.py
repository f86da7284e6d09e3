"""Bytes in from a path, an upload or a buffer; bytes out without half-written files."""

import gzip
import io
import os
import secrets
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

from chemwidgets.common.errors import InputError

MAX_BYTES = 200 * 2**20
UNNAMED = "The data"
_GZIP_SIGNATURE = b"\x1f\x8b"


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
                "Give the path of a local file; pass pasted text as io.StringIO(text)."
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
