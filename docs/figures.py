"""`python -m docs.figures [PAGE ...]` runs the code of the manual's pages, and keeps the figures that they show."""

import re
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[1]
# A block that needs the reader's own files or programs is fenced as ```py instead.
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("docs/[!_]*/*.md")])
_FIGURE = re.compile(r"\]\(figures/([^)]+)\)")
_WIDEST = 1400  # pixels, which is twice the width of the text


def run_page(page, folder):
    """Run a page's code in `folder`, among copies of the files beside it. Returns the figures that it shows."""
    if page.parent.parent == ROOT / "docs":
        shutil.copytree(page.parent, folder, ignore=shutil.ignore_patterns("*.md", "figures"), dirs_exist_ok=True)
    text = page.read_text("utf-8")
    with chdir(folder):
        exec("\n".join(BLOCK.findall(text)), {"__name__": "__main__"})
    return [folder / name for name in _FIGURE.findall(text)]


def keep(figure, target):
    """Copy a figure. A PNG is made small, since it is committed."""
    target.parent.mkdir(exist_ok=True)
    if figure.suffix != ".png":
        shutil.copy(figure, target)
        return
    with Image.open(figure) as picture:
        picture.thumbnail((_WIDEST, 4 * _WIDEST))
        picture.convert("RGB").quantize(dither=Image.Dither.NONE).save(target, optimize=True)


def main(pages):
    for page in pages:
        with tempfile.TemporaryDirectory() as folder:
            for figure in run_page(page, Path(folder)):
                keep(figure, page.parent / "figures" / figure.name)


if __name__ == "__main__":
    main([Path(name).resolve() for name in sys.argv[1:]] or PAGES)
