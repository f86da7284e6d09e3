"""Where runs came from, so that a report's code can get them again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chemwidgets.common.files import File


@dataclass(frozen=True, eq=False)
class Origin:
    """The call `tga.read(file, **keywords)` or, with no file, `tga.example(**keywords)`.

    `names` are those of the runs that it gives, in their order, if that is known.
    """

    file: File | None
    keywords: Mapping[str, Any]
    names: tuple[str, ...] = ()
