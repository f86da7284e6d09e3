"""A structure as a figure. The screen gets RDKit's SVG as it is; files get its shapes through matplotlib."""

import re
from typing import Any
from xml.etree import ElementTree

from chemwidgets.common.plotting import Figure
from chemwidgets.common.structures.svg import draw

_POINTS_IN_AN_INCH = 72
_SAVED_WIDTH = 5.0  # inches
_STEP = re.compile(r"([MLQCZ])([^MLQCZ]*)")
_NUMBER = re.compile(r"-?[\d.]+")


class Drawing(Figure):
    """A molecule, with the atoms in `raising` orange and those in `lowering` blue. `size` is in screen pixels."""

    def __init__(
        self,
        title: str,
        smiles: str,
        raising: tuple[int, ...] = (),
        lowering: tuple[int, ...] = (),
        size: tuple[int, int] = (320, 200),
    ) -> None:
        self.title, self.size, self.svg = title, size, draw(smiles, raising, lowering, size)

    def to_bytes(self, kind: str, *, titled: bool = True, dpi: int = 300) -> bytes:
        if kind == "svg" and not titled:
            return self.svg.encode()
        from chemwidgets.common.plotting.pages import render_drawing

        inches = _SAVED_WIDTH, _SAVED_WIDTH * self.size[1] / self.size[0]
        title, caption = (self.title, self.caption.text) if titled else ("", "")
        return render_drawing(self.draw, inches, title, caption, kind, dpi)

    def draw(self, ax: Any) -> Any:
        """Draw the structure on matplotlib axes, and return them."""
        from matplotlib.patches import Ellipse, PathPatch

        ax.set(xlim=(0, self.size[0]), ylim=(self.size[1], 0), aspect="equal")
        ax.set_axis_off()
        points = ax.get_position().width * ax.figure.get_figwidth() * _POINTS_IN_AN_INCH / self.size[0]  # in a pixel
        for shape in ElementTree.fromstring(self.svg.encode()):
            tag, given = shape.tag.rpartition("}")[2], shape.attrib
            style = dict(re.findall(r"([\w-]+):([^;]+)", given.get("style", "")))
            look: dict[str, Any] = {
                "facecolor": style.get("fill", given.get("fill", "none")),
                "edgecolor": style.get("stroke", "none"),
                "linewidth": 0.7 * points * _numbers(style.get("stroke-width", "0"))[0],
                "linestyle": "--" if "stroke-dasharray" in style else "-",
            }
            if tag == "path":
                ax.add_artist(PathPatch(_path(given["d"]), capstyle="round", **look))
            elif tag == "ellipse":
                x, y, across, up = (float(given[name]) for name in ("cx", "cy", "rx", "ry"))
                ax.add_artist(Ellipse((x, y), 2 * across, 2 * up, **look))
            elif tag == "text":
                size = points * _numbers(style["font-size"])[0]
                ax.text(float(given["x"]), float(given["y"]), shape.text, size=size, color=look["facecolor"])
        return ax


def _numbers(text: str) -> list[float]:
    return list(map(float, _NUMBER.findall(text)))


def _path(outline: str) -> Any:
    from matplotlib.path import Path

    kinds = {"M": Path.MOVETO, "L": Path.LINETO, "Q": Path.CURVE3, "C": Path.CURVE4, "Z": Path.CLOSEPOLY}
    vertices, codes = [], []
    for letter, text in _STEP.findall(outline):
        numbers = _numbers(text) or [0.0, 0.0]
        vertices += list(zip(numbers[::2], numbers[1::2], strict=True))
        codes += [kinds[letter]] * (len(numbers) // 2)
    return Path(vertices, codes)
