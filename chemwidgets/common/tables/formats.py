"""Naming a file that is no table for what it is."""

import re
from contextlib import suppress

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File

_STRUCTURED_TEXT = {
    "a PDF document": r"%PDF-",
    "a rich text document": r"\{\\rtf",
    "a web page": r"<(?:!doctype html|html|table|meta|head)\b",
    "an XML file": r"<\?xml",
    "a JSON file": r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[',
}
# What scientists bring that the library does not know, or knows by another name.
_SIGNATURES = {b"PAR1": "Parquet", b"RDX": "R data", b"X\n\0\0\0": "R data", b"\x93NUMPY": "NumPy", b"ARROW1": "Arrow"}


def require_text(file: File, text: str) -> None:
    """Refuse a file whose `text` is not lines of cells."""
    for kind, opening in _STRUCTURED_TEXT.items():
        if re.match(rf"(?i)\s*(?:{opening})", text[:1000]):
            raise not_a_table(file, kind)
    if "\0" in text:
        raise not_a_table(file)


def not_a_table(file: File, kind: str | None = None) -> InputError:
    return InputError(
        f"{file.name} is {kind or _kind(file)}, which cannot be read here. Export the data as CSV or xlsx."
    )


def _kind(file: File) -> str:
    import puremagic

    known = [name for signature, name in _SIGNATURES.items() if file.content.startswith(signature)]
    with suppress(puremagic.PureError):
        known += [match.name for match in puremagic.magic_string(file.content, file.name) if len(match.byte_match) > 2]
    return f"a binary file ({known[0]})" if known else "a binary file"
