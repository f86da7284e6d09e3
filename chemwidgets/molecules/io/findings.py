"""What the owner of a table should be told of its rows: salts, bounds and conflicts."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.molecules.arrays import Hashes
from chemwidgets.molecules.io.repeats import conflicts_among
from chemwidgets.molecules.wording import counted

if TYPE_CHECKING:
    from chemwidgets.molecules.io.labelled import Labels

_NAMED = 3


@dataclass(frozen=True, eq=False)
class Findings:
    """The tables are indexed by the user's own names. None of this goes into a model's file."""

    stripped: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["smiles", "stripped"]))
    conflicts: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["conflict", "smiles", "value"]))
    notes: tuple[str, ...] = ()


def findings_of(labels: "Labels", experiments: Hashes, stripped: Any) -> Findings:
    """For the usable rows of a table."""
    forms = np.flatnonzero(stripped != "")
    salts = labels.names.take(forms).heading({"smiles": labels.smiles[forms], "stripped": stripped[forms]})
    groups = conflicts_among(experiments, labels.values, labels.sides)
    rows = np.concatenate([np.zeros(0, int), *groups])
    numbered = np.repeat(np.arange(1, len(groups) + 1), list(map(len, groups)))
    columns = {"conflict": numbered, "smiles": labels.smiles[rows], "value": labels.as_written(rows)}
    notes = _on_salts(labels, forms, stripped), _on_bounds(labels), _on_conflicts(labels, groups)
    is_kept = labels.salts == "keep"
    return Findings(salts[:0] if is_kept else salts, labels.names.take(rows).heading(columns), (*filter(None, notes),))


def _on_salts(labels: "Labels", forms: Any, stripped: Any) -> str:
    if not len(forms):
        return ""
    opening = counted(len(forms), "row is a salt, solvate or ion", "rows are salts, solvates or ions")
    if labels.salts == "keep":
        return f"{opening}, kept whole. Forms of one parent are held out together."
    pieces = pd.Series(stripped[forms]).value_counts()
    what = listing((f"{piece} from {count:,}" for piece, count in pieces.items()), 5)
    names = labels.names.take(forms[:1_000]).in_words().listing(range(min(len(forms), 1_000)), 5)
    return f"{opening}, modelled as the neutral parent ({names}). Stripped: {what}."


def _on_bounds(labels: "Labels") -> str:
    if not len(bounded := np.flatnonzero(labels.sides)):
        return ""
    opening = counted(len(bounded), "value is a bound, and is", "values are bounds, and are")
    example = labels.as_written(bounded[:1])[0]
    return f"{opening} used as such (the first is {example}). The RMSE allows for that, if errors are normal."


def _on_conflicts(labels: "Labels", groups: Any) -> str:
    if not len(groups):
        return ""

    def described(rows: Any) -> str:
        names = labels.names.take(rows).in_words()
        cells = (cell if isinstance(cell, str) else figures(cell, 4) for cell in labels.as_written(rows))
        values = (f"{cell} {labels.unit}".strip() for cell in cells)
        return listing((f"{value} for {names.name(at)}" for at, value in enumerate(values)), 4)

    opening = counted(len(groups), "structure has", "structures have")
    worst = "; ".join(map(described, groups[:_NAMED])) + ("; and more" if len(groups) > _NAMED else "")
    alike = "Stereoisomers" if labels.salts == "keep" else "Salts and stereoisomers"
    return f"{opening} conflicting values ({worst}). {alike} count as one structure. All these rows are used."
