"""Fitted models as .npz files of plain arrays, so that opening one never runs code."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import Source, read_file

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, LookupError, TypeError, RuntimeError)


@contextmanager
def open_arrays(source: Source, kind: str, max_bytes: int) -> Iterator[Mapping[str, Any]]:
    """A file's arrays by name. If the block finds that they do not fit together, the file is refused as damaged.

    `kind` is what the file should be, such as 'a saved molecule model'.
    """
    file = read_file(source, max_bytes=max_bytes)
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise InputError(f"{file.name} unpacks to more than the limit of {max_bytes // 2**20:,} MB.")
        with np.load(io.BytesIO(file.content), allow_pickle=False) as arrays:
            yield arrays
    except InputError:
        raise
    except (*_DAMAGE, MemoryError) as error:
        raise InputError(
            f"{file.name} is damaged, or is not {kind}. Pickles are never opened, since they can run code. "
            "Train the model again."
        ) from error
