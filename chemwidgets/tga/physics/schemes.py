"""How reactions are joined: side by side, one after another, or competing for one reactant.

Each reaction has a link to the one listed before it. One that "follows" consumes that one's solid product, and one
that "competes" draws on that one's reactant, by the same f(α).
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.physics.mechanisms import Law

Link = Literal["parallel", "follows", "competes"]

SCHEMES = {
    "parallel": "independent reactions",
    "consecutive": "A → B → C",
    "competing": "A → B or A → C",
    "consecutive-competing": "A → B, then B → C or B → D",
    "competing-consecutive": "A → B or A → C, then C → D",
}
"""The name and the solids of each. Every step may also give off gas."""

FOLLOWING_ORDERS = (0.5, 3.0)
_MOST_ITERATIONS = 60


def scheme_of(links: Sequence[Link]) -> str:
    """Its key in `SCHEMES`."""
    words = {"follows": "consecutive", "competes": "competing"}
    return "-".join(dict.fromkeys(words[link] for link in links if link != "parallel")) or "parallel"


def chains(links: Sequence[Link]) -> list[slice]:
    """The sets of reactions that do not affect each other."""
    return _cut(links, ("parallel",))


def _cut(links: Sequence[Link], before: tuple[Link, ...]) -> list[slice]:
    starts = [at for at, link in enumerate(links) if link in before]
    return [slice(*ends) for ends in pairwise([*starts, len(links)])]


@lru_cache(maxsize=64)
def routes(links: tuple[Link, ...]) -> Floats:
    """A row for each way through all the reactions, with 1 for those that it takes."""
    found: list[tuple[int, ...]] = [()]
    for rivals in _cut(links, ("parallel", "follows")):
        first, is_fed = rivals.start, links[rivals.start] != "follows"
        found = [
            longer
            for route in found
            for longer in (
                [(*route, at) for at in range(first, rivals.stop)] if is_fed or first - 1 in route else [route]
            )
        ]
    return np.array([np.isin(np.arange(len(links)), route) for route in found], dtype=float)


def react(laws: Sequence[Law], links: Sequence[Link], gained: Floats) -> tuple[Floats, Floats]:
    """The extent of each reaction, and what is left of its reactant, at the start and after each interval.

    `gained` has a row a reaction, and the exposure of each interval along its last axis.
    """
    extents = np.empty((*gained.shape[:-1], gained.shape[-1] + 1))
    left = np.empty_like(extents)
    for rivals in _cut(links, ("parallel", "follows")):
        first, total = rivals.start, gained[rivals].sum(axis=0)
        if links[first] == "follows":
            left[rivals] = _intermediate(np.diff(extents[first - 1]), total, laws[first].order)
            used = extents[first - 1] - left[first]
        else:
            left[rivals] = laws[first].remaining(running_total(total))
            used = 1 - left[first]
        is_alone = rivals.stop == first + 1
        extents[rivals] = used if is_alone else running_total(np.diff(used) * gained[rivals] / (total + 1e-300))
    return extents, left


def running_total(steps: Floats) -> Floats:
    """Along the last axis, from 0."""
    totals = np.zeros((*steps.shape[:-1], steps.shape[-1] + 1))
    np.cumsum(steps, axis=-1, out=totals[..., 1:])
    return totals


def _intermediate(made: Floats, gained: Floats, order: float) -> Floats:
    """The amount of a solid that is `made` in each interval, and meanwhile reacts.

    At first order each interval has an exact solution, however stiff. Other orders are linearised about the last
    estimate of the whole curve until it settles, which needs no loop over time.
    """
    amount, slope = _decay(made, gained), max(order, 1.0)
    for _ in range(0 if order == 1 else _MOST_ITERATIONS):
        mean = np.maximum((amount[..., 1:] + amount[..., :-1]) / 2, 1e-14)
        loss = gained * mean ** (order - 1)
        amount, before = _decay(made + (slope - 1) * loss * mean, slope * loss), amount
        if np.abs(amount - before).max() < 1e-7:
            break
    return np.maximum(amount, 0)


def _decay(made: Floats, gained: Floats) -> Floats:
    """The recurrence of first-order decay with a steady supply, as one bidiagonal system."""
    from scipy.linalg.lapack import dtbtrs

    gained = gained + 1e-30
    lost = -np.expm1(-gained)
    supply, bands = (
        np.zeros((*made.shape[:-1], made.shape[-1] + 1)),
        np.zeros((*made.shape[:-1], made.shape[-1] + 1, 2)),
    )
    supply[..., 1:], bands[..., :-1, 1] = made * lost / gained, lost - 1
    amount: Floats = dtbtrs(bands.reshape(-1, 2).T, supply.reshape(-1, 1), uplo="L", diag="U")[0]
    return amount.reshape(supply.shape)
