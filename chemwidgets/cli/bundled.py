"""The apps and practicals that come with the package."""

import json
from pathlib import Path
from typing import Any

from chemwidgets.common.errors import InputError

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
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("x", encoding="utf-8") as stream:
                    json.dump(practical(source, solved=solved), stream, indent=1, ensure_ascii=False)
            except OSError as error:
                raise InputError(f"Cannot write {target}: {error.strerror}. Choose another folder.") from error
            copied.append(target)
    return copied
