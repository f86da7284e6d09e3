"""The textbook designs, as coded points without their centre points."""

from collections.abc import Callable, Sequence
from itertools import combinations, product
from math import prod

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.doe.planning.fractions import generated, least_aberration
from chemwidgets.doe.space.factors import Space
from chemwidgets.doe.space.regions import planned_box

MAX_RUNS = 1000
_SEARCHED_BASIC = 6  # factors, so 64 runs


def too_many_runs(count: int) -> InputError:
    return InputError(f"That design has {count:,} runs; the limit is {MAX_RUNS:,}. Choose a smaller kind of design.")


def full_factorial(space: Space, n_levels: int = 2) -> Floats:
    levels = [range(len(f.levels)) if f.levels else np.linspace(-1, 1, n_levels) for f in space.factors]
    if (count := prod(map(len, levels))) > MAX_RUNS:
        raise too_many_runs(count)
    return np.array(list(product(*levels)), dtype=float)


def _as_points(signs: Floats, space: Space) -> Floats:
    """Columns of ±1 to points, in which a qualitative factor is at level 0 or 1."""
    if many := [factor.name for factor in space.factors if len(factor.levels) > 2]:
        raise InputError(f"This design takes two levels, and {listing(map(repr, many))} has more. Use a D-optimal one.")
    return np.where([bool(factor.levels) for factor in space.factors], (signs + 1) / 2, signs)


def _fraction(n_factors: int, resolution: int) -> Floats:
    """The smallest of a resolution. Among very many runs the search can miss it, and pydoe's is taken."""
    import pydoe

    for n_basic in range(n_factors.bit_length(), min(n_factors, _SEARCHED_BASIC) + 1):
        signs, found = least_aberration(n_factors, 2**n_basic)
        if found >= resolution:
            return signs
    signs = np.asarray(
        pydoe.ff2n(n_factors) if resolution > n_factors else pydoe.fracfact_by_res(n_factors, resolution), float
    )
    if len(signs) > MAX_RUNS:
        raise too_many_runs(len(signs))
    searched, found = least_aberration(n_factors, len(signs))
    return searched if found >= resolution else signs


def fractional_factorial(
    space: Space, resolution: int | None = None, most_runs: int | None = None, generators: Sequence[str] = ()
) -> Floats:
    """That of the generators; or else the largest within `most_runs`, or the smallest of the resolution, or of IV."""
    count = len(space.factors)
    if resolution is not None and not 3 <= resolution <= 8:
        raise InputError(f"A resolution lies between 3 and 8, not at {resolution}.")
    if generators:
        return _as_points(generated(space.names, generators, MAX_RUNS), space)
    if most_runs is not None and most_runs >= 2 ** count.bit_length():
        signs, found = least_aberration(count, 2 ** min(int(most_runs).bit_length() - 1, count))
        if found >= (resolution or 0):
            return _as_points(signs, space)
    return _as_points(_fraction(count, resolution or (4 if most_runs is None else 3)), space)


def plackett_burman(space: Space, n_runs: int | None = None) -> Floats:
    """In `n_runs`, a multiple of four, or else in the fewest."""
    import pydoe

    count = len(space.factors)
    return _as_points(np.asarray(pydoe.pbdesign(n_runs - 1 if n_runs else count), float)[:, :count], space)


def definitive_screening(space: Space) -> Floats:
    """With its own centre run, which the design needs."""
    import pydoe

    numeric, qualitative = space.of_kind("numeric"), space.of_kind("qualitative")
    _require_numeric(space, 3, "definitive screening")
    signs = pydoe.definitive_screening_design(len(numeric), len(qualitative))
    return _as_points(np.asarray(signs, float)[:, np.argsort(numeric + qualitative)], space)


def _require_numeric(space: Space, least: int, name: str) -> None:
    if len(space.of_kind("numeric")) < least:
        raise InputError(f"A {name} design needs at least {least} numeric factors.")


def _at_every_level(space: Space, build: Callable[[int], Floats]) -> Floats:
    """A design in the numeric factors, repeated at each combination of the qualitative ones."""
    numeric, qualitative = space.of_kind("numeric"), space.of_kind("qualitative")
    core = build(len(numeric))
    levels = [range(len(space.factors[index].levels)) for index in qualitative]
    if (count := len(core) * prod(map(len, levels))) > MAX_RUNS:
        raise too_many_runs(count)
    points = np.array([[*row, *combination] for combination in product(*levels) for row in core])
    return points[:, np.argsort(numeric + qualitative)]


def central_composite(space: Space, style: str) -> Floats:
    """A cube, of resolution V past four factors, and a pair of axial points a factor."""

    def build(count: int) -> Floats:
        cube = _fraction(count, 5)
        distance = 1.0 if style == "face-centred" else len(cube) ** 0.25
        points = np.vstack([cube, -distance * np.eye(count), distance * np.eye(count)])
        return points / distance if style == "inscribed" else points

    _require_numeric(space, 2, "central composite")
    return _at_every_level(space, build)


def box_behnken(space: Space) -> Floats:
    import pydoe

    _require_numeric(space, 3, "Box-Behnken")
    return _at_every_level(space, lambda count: pydoe.bbdesign(count, center=0))


def latin_hypercube(space: Space, n_runs: int, rng: np.random.Generator) -> Floats:
    """One run in each of `n_runs` slices of every factor, arranged for low discrepancy."""
    from scipy.stats import qmc

    optimization = "random-cd" if n_runs <= 200 and len(space.factors) > 1 else None
    shares = qmc.LatinHypercube(len(space.factors), scramble=False, optimization=optimization, seed=rng).random(n_runs)
    counts = np.array([len(factor.levels) for factor in space.factors])
    return np.asarray(np.where(counts, np.floor(shares * counts), 2 * shares - 1))


def simplex(space: Space, degree: int | None) -> Floats:
    """The lattice of a degree, or with None the centroid design, above the components' lower limits."""
    import pydoe

    count = len(space.factors)
    if len(space.components) < count:
        raise InputError("A simplex design takes only the components of a mixture. Use an I-optimal design.")
    if degree is None and 2**count - 1 > MAX_RUNS:
        raise too_many_runs(2**count - 1)
    blends = pydoe.simplex_centroid_design(count) if degree is None else pydoe.simplex_lattice_design(count, degree)
    low, high = planned_box(space)
    points = np.asarray(low + (1 - low.sum()) * blends)
    if low.sum() >= 1 or (points > high + 1e-9).any():
        raise InputError("The components' limits do not leave a whole simplex. Use an I-optimal design.")
    return points


def centre_points(space: Space, centre: Floats, count: int) -> Floats:
    """Runs at the centre, which go through the levels of any qualitative factor in turn."""
    points = np.tile(centre, (count, 1))
    for index in space.of_kind("qualitative"):
        points[:, index] = np.arange(count) % len(space.factors[index].levels)
    return points


def two_level_signs(points: Floats, space: Space) -> Floats | None:
    """The runs other than centre points as columns of ±1, or None if the design has more levels."""
    if space.components or any(len(space.factors[index].levels) > 2 for index in space.settable):
        return None
    numeric = space.of_kind("numeric")
    corners = points[np.abs(points[:, numeric]).max(axis=1) > 0.5] if numeric else points
    signs = corners[:, space.settable] * 1.0
    signs[:, space.of_kind("qualitative")] = 2 * corners[:, space.of_kind("qualitative")] - 1
    return signs if np.allclose(np.abs(signs), 1) else None


def resolution_of(signs: Floats) -> int | None:
    """The fewest columns whose product does not cancel; None if there are none, as in a full factorial."""
    if len(np.unique(signs, axis=0)) == 2 ** signs.shape[1]:
        return None
    for length in range(1, signs.shape[1] + 1):
        if any(abs(signs[:, word].prod(axis=1).sum()) > 0.5 for word in combinations(range(signs.shape[1]), length)):
            return length
    return None
