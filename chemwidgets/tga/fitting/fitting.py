"""Kinetics from measured runs: one set of reactions for all of them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, require_choice, whole_number
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.threads import one_thread
from chemwidgets.tga import checks
from chemwidgets.tga.fitting import caveats
from chemwidgets.tga.fitting.candidates import Candidate, ranking
from chemwidgets.tga.fitting.choosing import Chooser, Wanted
from chemwidgets.tga.fitting.mass_curves import MAX_ORDER, MassCurves
from chemwidgets.tga.fitting.peak_search import FRACTION, LN_E, ORDER, PEAK, arrhenius_of
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.fitting.scheme_curves import LONGEST_LAG
from chemwidgets.tga.fitting.uncertainty import independent_points, jackknife_margin, linear_margin
from chemwidgets.tga.measured.runs import Run, as_runs
from chemwidgets.tga.measured.windows import WindowChoice, basis_notes, choose_window, rate_groups, stretches_of
from chemwidgets.tga.physics.mechanisms import AVRAMI, SHAPE_PARAMETERS, mechanism_named
from chemwidgets.tga.physics.schemes import FOLLOWING_ORDERS, SCHEMES

MAX_COMPONENTS = 8
_CALIBRATION = 0.007  # of E, which goes as T²: what an error of 2 K in every run would do


def fit(
    runs: Run | Iterable[Run],
    *,
    n_components: int | None = None,
    order: float | None = None,
    mechanism: str | Sequence[str] | None = None,
    scheme: str | None = None,
    thermal_lag: float | None = None,
    window: WindowChoice = None,
    quick: bool = False,
    progress: Progress = silent,
) -> Fit:
    """Fit reactions to the mass curves of all runs at once.

    Whatever is not given is chosen by leaving out one heating rate at a time. Parallel reactions of nth order stand
    unless another model is clearly better.

    Parameters
    ----------
    runs : Run or list of Run
        Of one material, best at three or more heating rates.
    n_components : int, optional
        The number of reactions, at most 8.
    order : float, optional
        The n of every reaction. Alone, it also keeps them parallel and of nth order.
    mechanism : str or list of str, optional
        A key of `MECHANISMS`, or a short name such as "avrami" or "D3": one for all, or one for each parallel
        reaction from the coolest up.
    scheme : str, optional
        A key of `SCHEMES`, such as "parallel", "consecutive" or "competing".
    thermal_lag : float, optional
        The seconds by which the sample follows its thermocouple. By default it is tried only where four or more heating
        rates reach about 40 K/min, since slower ones cannot tell it from E.
    window : (float, float), optional
        In K. By default, from the end of drying to the end of heating.
    quick : bool
        Whether to search for components in half the time, at the risk of a somewhat worse fit. The app shows such a fit
        first.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    Fit
        With `components`, `verdict`, `notes`, `plot`, `forecast` and `report`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.fit(tga.example(), mechanism="nth order", scheme="parallel").n_components
    3
    """
    runs, wanted = as_runs(runs), _checked(n_components, order, mechanism, scheme, thermal_lag)
    chosen_window = choose_window(runs, window)
    stretches = stretches_of(runs, chosen_window)
    problem, groups = MassCurves(stretches, wanted.order), rate_groups(stretches)
    with one_thread():
        chooser = Chooser(
            problem.hasty() if quick else problem, groups, wanted, progress, has_yields=not runs[0].is_calorimetric
        )
        chosen, counts, others = chooser.with_lag(unlagged := chooser.choice())
        best = chosen.polished()
        intervals, ranked = _intervals(best), ranking(chosen, unlagged.best, others)
        selection = pd.DataFrame(
            [(each.count, each.rmse, each.held_out_rmse) for each in counts],
            columns=["n_components", "rmse", "held_out_rmse"],
        )
    notes = [
        *basis_notes(stretches, chosen_window),
        *caveats.head_start_notes(best.material, stretches),
        *caveats.design_notes(runs, groups),
        *caveats.lag_notes(best.lag, runs),
        *caveats.ranking_notes(ranked),
        *caveats.bound_notes(best.problem, best.solution.x),
        *caveats.identifiability_notes(intervals),
    ]
    options = {
        "n_components": wanted.n_components,
        "order": wanted.order,
        "mechanism": wanted.mechanisms if len(wanted.mechanisms) > 1 else next(iter(wanted.mechanisms), None),
        "scheme": wanted.scheme,
        "thermal_lag": wanted.lag,
        "window": None if window is None or all(end is None for end in window) else tuple(window),
        "quick": bool(quick) or None,
    }
    return Fit(
        best.material,
        stretches,
        chosen_window,
        intervals,
        selection.set_index("n_components"),
        ranked,
        tuple(notes),
        tuple(map(best.problem.material, best.folds)),
        tuple(map(tuple, groups)),
        options,
        best.lag,
        tuple(map(best.problem.lag, best.folds)),
    )


def _checked(count: Any, order: Any, mechanism: Any, scheme: Any, lag: Any) -> Wanted:
    count = None if count is None else whole_number(count, "n_components", 1, MAX_COMPONENTS)
    given = [] if mechanism is None else mechanism if isinstance(mechanism, list | tuple) else [mechanism]
    mechanisms = tuple(map(mechanism_named, given))
    if scheme is not None:
        require_choice(scheme := str(scheme).lower(), SCHEMES, "scheme")
    if len(mechanisms) > 1:
        if count not in (None, len(mechanisms)) or scheme not in (None, "parallel"):
            raise InputError("A list of mechanisms needs as many components, in parallel.")
        count, scheme = whole_number(len(mechanisms), "The number of mechanisms", 1, MAX_COMPONENTS), "parallel"
    if order is not None:
        if lacking := [name for name in mechanisms if "order" not in SHAPE_PARAMETERS.get(name, ())]:
            raise InputError(f"The mechanism {lacking[0]!r} has no order to fix. Leave the order empty.")
        limits = FOLLOWING_ORDERS if "consecutive" in (scheme or "") else (0.3 * (AVRAMI in mechanisms), MAX_ORDER)
        order = checks.number(order, "The order", *limits)
    lag = None if lag is None else checks.number(lag, "The thermal lag", -LONGEST_LAG, LONGEST_LAG, "s")
    return Wanted(count, order, mechanisms, scheme, lag)


def _intervals(candidate: Candidate) -> pd.DataFrame:
    """The wider of the jackknife over heating rates and the linear interval, widened for correlation."""
    problem, solution, table = candidate.problem, candidate.solution, candidate.material.table
    lower, upper = problem.bounds(solution.x)
    points = independent_points(problem.by_run(solution.residual))
    margin = linear_margin(problem.with_firm_total(solution), (lower < solution.x) & (solution.x < upper), points)
    problem.rows(margin)[:, LN_E] = np.hypot(problem.rows(margin)[:, LN_E], _CALIBRATION)
    if candidate.folds:
        margin = np.maximum(margin, jackknife_margin(candidate.folds))
    else:
        problem.rows(margin)[:, [LN_E, ORDER]] = np.nan
    margins, middle = problem.rows(margin), problem.rows(solution.x)
    offset = table["ln_A"].to_numpy() - arrhenius_of(middle)[1]
    has_own_order = [each.has_order for each in candidate.material.components]
    ends: dict[str, dict[str, Any]] = {}
    for end, sign in (("low", -1), ("high", 1)):
        moved = np.clip(middle + sign * margins, problem.rows(lower), problem.rows(upper))
        # The peak is pinned far more tightly than E, so ln A follows E along the line on which the peak stays put.
        E, ln_A = arrhenius_of(np.column_stack([moved[:, LN_E], (middle - sign * np.minimum(margins, 20))[:, PEAK]]))
        order, fraction = np.where(has_own_order, moved[:, ORDER], np.nan), np.minimum(moved[:, FRACTION], 1)
        ends[end] = {"E": E, "ln_A": ln_A + offset, "order": order, "fraction": fraction}
    return pd.DataFrame({f"{name}_{end}": ends[end][name] for name in ends["low"] for end in ends}, table.index)
