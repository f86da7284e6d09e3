"""A coded model multiplied out into natural units."""

from itertools import product

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.doe.space.factors import Space
from chemwidgets.doe.space.terms import CURVATURE, Basis, Curvature, Term


def natural_mapping(basis: Basis) -> tuple[list[str], Floats]:
    """The names of the natural coefficients, and the matrix that gives them from the coded ones."""
    centres, scales = basis.space.centres[basis.part_owners], basis.space.scales[basis.part_owners]
    rows: dict[Term, Floats] = {column: np.zeros(len(basis.columns)) for column in basis.columns}
    for position, column in enumerate(basis.columns):
        if isinstance(column, Curvature):
            rows[column][position] = 1
            continue
        # Each coded part is x/scale − centre/scale: take one or the other from each.
        for takes_x in product((True, False), repeat=len(column)):
            picks = list(zip(column, takes_x, strict=True))
            weight = np.prod([(1 if takes else -centres[part]) / scales[part] for part, takes in picks])
            if weight:
                natural = tuple(part for part, takes in picks if takes)
                rows.setdefault(natural, np.zeros(len(basis.columns)))[position] += weight
    return [basis.column_name(column) for column in rows], np.array(list(rows.values()))


def equation(left_side: str, coefficients: pd.DataFrame, space: Space) -> str:
    parts = [
        f"{'−' if value < 0 else '+'} {figures(abs(value), 8)}" + ("" if name == "Intercept" else f"·{name}")
        for name, value in coefficients["estimate"].items()
    ]
    squared = listing(space.names[index] for index in space.pooled)
    keys = [f"{CURVATURE} is the mean square of the coded {squared}"] * bool(
        squared and CURVATURE in coefficients.index
    )
    for factor in (factor for factor in space.factors if factor.levels):
        first = f"{0 if factor.kind == 'block' else '−1'} for {factor.levels[0]}"
        if len(factor.levels) == 2:
            keys.append(f"{factor.name} is {first} and 1 for {factor.levels[1]}")
        else:
            keys.append(f"{factor.name}[x] is 1 for x, {first} and 0 otherwise")
    return f"{left_side} = {' '.join(parts).removeprefix('+ ')}".replace("= − ", "= −") + (
        f", where {'; '.join(keys)}" if keys else ""
    )
