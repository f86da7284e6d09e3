"""Printing that cannot fail, whatever the console's code page and whoever has stopped listening."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, BinaryIO, TextIO

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import reason_for

_NOBODY_READS = (errno.EPIPE, errno.EINVAL)  # Windows gives the second for a closed pipe


class _Outlet(io.RawIOBase):
    """Passes bytes on, and notes a failure instead of raising it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def write(self, content: Any) -> int:
        try:
            self._stream.write(content)
            self._stream.flush()
        except OSError as error:
            self.failure = error
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())  # or Python would try the same bytes again as it exits
        return len(content)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


def _forgiving(stream: TextIO | None) -> TextIO:
    if stream is None or not hasattr(stream, "buffer"):
        return stream or io.StringIO()
    outlet: Any = _Outlet(stream.buffer)
    return io.TextIOWrapper(outlet, stream.encoding, "backslashreplace", write_through=True)


def printing_failure() -> OSError | None:
    """Why some of the standard output did not arrive, or None if all of it did."""
    outlet = getattr(sys.stdout, "buffer", None)
    return outlet.failure if isinstance(outlet, _Outlet) else None


@contextmanager
def forgiving_console() -> Iterator[None]:
    """Let the block finish whatever happens to what it prints.

    A letter that the console lacks is printed as its escape. Output that was lost on the way to a file is an error
    once the block has ended; a closed pipe, as `head` leaves, is none.
    """
    with redirect_stdout(_forgiving(sys.stdout)), redirect_stderr(_forgiving(sys.stderr)):
        try:
            yield
        except SystemExit as ending:
            if ending.code or not (failure := printing_failure()) or failure.errno in _NOBODY_READS:
                raise
            raise InputError(f"The work is done, but what it printed was lost: {reason_for(failure)}.") from failure
