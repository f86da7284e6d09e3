"""The apps and practicals that come with the package."""

import json
from pathlib import Path
from typing import Any

from chemwidgets.common.files import make_folder, write_file

_PACKAGE = Path(__file__).parents[1]
# A wheel holds them inside the package; a checkout, and so an editable install, beside it.
_ROOT = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent
APPS = _ROOT / "apps"
PRACTICALS = _ROOT / "notebooks"


def practical(path: Path, *, solved: bool) -> dict[str, Any]:
    """A practical for students, or with each cell tagged `solution` in place of the one tagged `exercise`."""
    notebook: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    unwanted = "exercise" if solved else "solution"
    notebook["cells"] = [cell for cell in notebook["cells"] if unwanted not in cell["metadata"].get("tags", ())]
    return notebook


def copy_practicals(folder: Path, *, solutions: bool) -> list[Path]:
    """Write the practicals that the folder lacks, and return their paths."""
    copied = []
    for solved in (False, True) if solutions else (False,):
        for source in sorted(PRACTICALS.glob("*.ipynb")):
            target = folder / ("solutions" if solved else "") / source.name
            if target.exists():
                continue
            make_folder(target.parent)
            write_file(target, json.dumps(practical(source, solved=solved), indent=1, ensure_ascii=False).encode())
            copied.append(target)
    return copied
