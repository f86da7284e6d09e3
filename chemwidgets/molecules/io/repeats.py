"""What repeated structures reveal: a condition that was varied, salts that matter, or values in conflict."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import NeedsChoice, listing
from chemwidgets.common.reading import NOT_USED, Reading
from chemwidgets.molecules.arrays import Hashes
from chemwidgets.molecules.chemistry.conditions import MOST_CONDITIONS, MOST_LEVELS
from chemwidgets.molecules.chemistry.features import Molecules, parse_all
from chemwidgets.molecules.io.columns import MOLECULE, TARGET, Evidence, column_of, is_practicals_bit

_CONDITION = re.compile(r"\b(?:solvents?|medium|buffer|host|temp|temperature|t|ph|pressure|conc|concentration)\b")
_MOST_PARSED, _MOST_SETTINGS = 5_000, 30
_FEWEST_REPEATED, _LEAST_SHARE = 3, 0.05  # structures, and rows, before a column with no telling name is asked about
_CONFLICT = 1 / 3  # of the target's standard deviation
_FEWEST_SALTS, _SALT_EFFECT = 5, 0.5  # parents; and the spread among their forms, as a share of the target's


def named_like_conditions(table: pd.DataFrame, reading: Reading) -> list[str]:
    """Unused columns that vary, and whose headings speak of a solvent, a temperature or the like."""
    columns = (Evidence(table, name, reading.unit(name)) for name in _unused(reading))
    return [column.name for column in columns if _is_named(column) and column.distinct > 1]


def _unused(reading: Reading) -> list[str]:
    unused = reading.columns(NOT_USED)
    return [name for name in unused if not reading.entries[name].stated and not is_practicals_bit(name)]


def _is_named(column: Evidence) -> bool:
    is_transition = re.search(r"\b(?:melting|boiling|transition|decomposition|[mbgd])\b", column.words)
    return bool(_CONDITION.search(column.words)) and not is_transition


def ask_about_conditions(table: pd.DataFrame, reading: Reading) -> None:
    """Raise `NeedsChoice` if rows of one structure differ both in the target and along a column that is not used."""
    columns = [Evidence(table, name, reading.unit(name)) for name in _unused(reading)]
    likely = [column for column in columns if column.distinct > 1 and (_is_named(column) or column.holds_molecules)]
    possible = [column for column in columns if column not in likely and _is_laid_out_as_a_setting(column)]
    if not (likely or possible):
        return
    structures, target = _structures(table[column_of(reading, MOLECULE)]), column_of(reading, TARGET)
    differs = _varies_within(structures, Evidence(table, target).codes)
    found = []
    for column in (*likely, *possible):
        rows = differs & _varies_within(structures, column.codes)
        is_common = len(set(structures[rows])) >= _FEWEST_REPEATED and rows.mean() >= _LEAST_SHARE
        if is_common or (rows.any() and column in likely):
            found.append(column.name)
    if found := found[:MOST_CONDITIONS]:
        together = {f"Use {listing(found)}": found} if len(found) > 1 else {}
        raise NeedsChoice(
            f"Some structures are listed with different values of {target}, and their rows also differ in "
            f"{listing(map(repr, found))}. Should the model learn how that matters?",
            "conditions",
            together | {f"Use {name}": [name] for name in found} | {"No, they are repeats": []},
        )


def _is_laid_out_as_a_setting(column: Evidence) -> bool:
    return column.repeats and column.distinct <= (_MOST_SETTINGS if column.is_measured else MOST_LEVELS)


def _structures(smiles: pd.Series) -> Integers:
    """A code for each row's parent, or -1. In a long table only those that are spelt alike are matched."""
    codes, distinct = pd.factorize(smiles.to_numpy(object))
    if len(distinct) > _MOST_PARSED:
        return np.asarray(codes)
    molecules, problems = parse_all(distinct)
    parents = np.full(len(distinct) + 1, -1)
    parents[np.flatnonzero(problems == "")] = pd.factorize(molecules.parents)[0]
    return np.asarray(parents[codes])


def _varies_within(groups: Any, codes: Integers) -> Any:
    """For each row, whether its group has several codes. -1 is no group, and no code."""
    known = pd.Series(np.where(codes < 0, np.nan, codes)).groupby(groups)
    return (known.transform("max") > known.transform("min")).to_numpy() & (groups != -1)


def ask_about_salts(molecules: Molecules, values: Floats) -> None:
    """Raise `NeedsChoice` if the salts of one parent differ so much that stripping them would hide the point."""
    if not (molecules.stripped != "").any():
        return
    rows = pd.DataFrame({"parent": molecules.experiments(), "form": molecules.stripped, "value": values})
    forms = rows.groupby(["parent", "form"])["value"].mean()
    variances = forms.groupby("parent").var().dropna()
    if len(variances) >= _FEWEST_SALTS and variances.mean() > _SALT_EFFECT**2 * forms.var() > 0:
        raise NeedsChoice(
            f"{len(variances):,} structures are listed as several salts or ions, whose values differ widely. "
            "Should the model see the counter-ions?",
            "salts",
            {"Keep the counter-ions": "keep", "Strip them": "strip"},
        )


def conflicts_among(experiments: Hashes, values: Floats, sides: Integers) -> Sequence[Integers]:
    """The rows of each structure whose values cannot be reconciled, the worst first."""
    repeated = np.flatnonzero(pd.Series(experiments).duplicated(keep=False))
    if not len(repeated):
        return []
    own, side = values[repeated], sides[repeated]
    limits = pd.DataFrame({"least": np.where(side < 0, np.nan, own), "most": np.where(side > 0, np.nan, own)})
    groups = limits.groupby(experiments[repeated])
    gaps = (groups["least"].max() - groups["most"].min()).sort_values(ascending=False, kind="stable")
    members = groups.indices
    return [repeated[members[key]] for key in gaps.index[gaps > max(_CONFLICT * values.std(), 1e-12)]]
