"""What every figure can do: be saved, and show in a notebook."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

from chemwidgets.common.captions import Caption
from chemwidgets.common.files import FilePath, format_of, write_file

FIGURE_FORMATS = ("png", "svg", "pdf")
_NOTEBOOK_DPI = 200


class Call(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Figure:
    """A base for plots and drawings. `made_by` is the public call that gave it, if one did."""

    title: str
    caption = Caption()
    made_by: Call | None = None
    formats: tuple[str, ...] = FIGURE_FORMATS

    def to_bytes(self, kind: str, *, titled: bool = True, dpi: int = 300) -> bytes:
        """Render the figure on white.

        Parameters
        ----------
        kind : str
            "png", "svg" or "pdf".
        titled : bool
            Whether to draw the title and the caption.
        dpi : int
            A PNG's dots per inch.

        Returns
        -------
        bytes
            The contents of such a file.
        """
        raise NotImplementedError

    def save(self, path: FilePath) -> None:
        """Write the figure to a file.

        Parameters
        ----------
        path : str or Path
            Its ending chooses a .png at 300 dpi, or an .svg or .pdf whose text can be edited.
        """
        write_file(path, self.to_bytes(format_of(path, self.formats, "figure")))

    def captioned(self, caption: Caption) -> Self:
        """Set the line under the title.

        Parameters
        ----------
        caption : Caption
            The data, the response and whatever was held fixed.

        Returns
        -------
        Figure
            The same figure.
        """
        self.caption = caption
        return self

    def file_name(self, kind: str) -> str:
        """What its download is called.

        :meta private:
        """
        return self.caption.file_name(self.title, kind)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.title!r}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        picture = self.to_bytes("png", dpi=_NOTEBOOK_DPI)
        return picture, {"width": int.from_bytes(picture[16:20]) // 2}  # half its pixels, so that it is sharp
