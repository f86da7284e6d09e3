"""How many people does a study need?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_seed, whole_number
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.nudging.learners.intervals import LEVEL, arm_contrast
from chemwidgets.nudging.simulator.parameters import Span, settings_text, spans_for
from chemwidgets.nudging.simulator.simulation import simulate
from chemwidgets.nudging.simulator.stages import Draft, noise_sd, stream

MOST_SIMULATED_PEOPLE = 20_000
ANALYSES = {"plain": "Difference in means", "adjusted": "Adjusted for the features"}
_POPULATION = 100_000
_MULTIPLES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 3 / 2, 2)
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


@dataclass(frozen=True, eq=False, repr=False)
class PowerPlan(Printable):
    """What `plan_power` gives.

    Attributes
    ----------
    ate : float
        The true average effect that is to be detected.
    power : float
        The wanted chance of detecting it.
    needed, needed_adjusted : int
        The people in both arms together, for a difference in means and for an analysis that adjusts for the features.
    curve : DataFrame
        At each size, the share of simulated trials that detected the effect, as `plain` and `adjusted`. The 95% limits
        of each share are in `plain_low`, `plain_high` and so on.
    caption : Caption
        The settings, as they stand under the figure's title.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.plan_power(nudge_avg=0.3, noise_frac=0.5, linear=True, sizes=[200], repeats=10).needed
    891
    """

    ate: float
    power: float
    needed: int
    needed_adjusted: int
    curve: pd.DataFrame
    caption: Caption = Caption("simulated trials")  # noqa: RUF009

    plot = Plots("chemwidgets.nudging.plots", curves="power_curves")

    @property
    def notes(self) -> list[str]:
        """Says so if the curves stop short of the size that is needed."""
        return [f"The curves stop at {self.curve.index[-1]:,} people."] if self.needed > self.curve.index[-1] else []

    @property
    def verdict(self) -> str:
        """The people needed, in words."""
        return (
            f"To detect an average effect of {figures(self.ate)} in {percent(self.power)} of trials you need about "
            f"{self.needed:,} people, or {self.needed_adjusted:,} if you adjust for the features."
        )

    def _sections(self) -> Sequence[Section]:
        return [self.verdict, *self.notes, self.curve]


def people_needed(effect: float, variance: float, power: float, together: float = 1) -> int:
    """For a two-sided test at 5%, where a trial of n people has a squared standard error of `variance`/n.

    `together` people are assigned at once.
    """
    _require_detectable(effect, math.sqrt(variance), power)
    # The last term allows for the t test's having to estimate the variance.
    people = variance * ((_Z + NormalDist().inv_cdf(power)) / effect) ** 2 + together * _Z**2 / 2
    return math.ceil(max(people, 4 * together))


def people_needed_for_rates(
    effect: float, rate: float, share: float, power: float, design_effect: float, together: float
) -> int:
    """The same for a yes/no outcome, whose variance moves with the effect. The controls have this `rate` of yeses."""
    _require_detectable(effect, 1, power)
    if not -1e-9 <= rate + effect <= 1 + 1e-9:
        raise InputError(
            f"The controls' rate is {percent(rate)}, so it cannot change by {figures(100 * effect)} percentage points.",
            "Give the effect as a proportion: 0.05 is five points.",
        )
    nudged, pooled = min(max(rate + effect, 0), 1), rate + share * effect
    if_none = math.sqrt(pooled * (1 - pooled) / (share * (1 - share)))
    if_real = math.sqrt(nudged * (1 - nudged) / share + rate * (1 - rate) / (1 - share))
    people = design_effect * ((_Z * if_none + NormalDist().inv_cdf(power) * if_real) / effect) ** 2
    people = max(people + (together - 1) * _Z**2 / 2, 4 * together)
    return math.ceil(share * people) + math.ceil((1 - share) * people)


def _require_detectable(effect: float, spread: float, power: float) -> None:
    if not isinstance(power, Real) or not 0.05 < power < 1:
        raise InputError(f"The power must lie between 0.05 and 1, such as 0.8, not {power!r}.")
    if not isinstance(effect, Real) or not 1e-9 * spread < abs(effect) < math.inf:
        raise InputError(f"No number of people can detect an effect of {effect!r}.")


def plan_power(
    *,
    power: float = 0.8,
    sizes: Sequence[int] | None = None,
    repeats: int = 200,
    seed: int = 0,
    progress: Progress = silent,
    **parameters: Any,
) -> PowerPlan:
    """Find how many people a simulated study needs, and check that by running many trials of each size.

    To plan from a pilot of your own, use `AverageEffect.people_needed`.

    Parameters
    ----------
    power : float
        The wanted chance of a significant result, in a two-sided test at 5%.
    sizes : list of int, optional
        The sizes of trial to run, up to 20,000 people. None takes seven around the answer.
    repeats : int
        How many trials to run at each size.
    seed : int
        The people are drawn from the population behind `generate_datasets(1, seed=seed, **parameters)`.
    progress : callable
        Called now and then with the fraction done and a message.
    **parameters
        As for `generate_datasets`. `n_samples` is ignored.

    Returns
    -------
    PowerPlan
        The people needed, and the power at each size.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.plan_power(nudge_avg=0.1, noise_frac=0.5, linear=True, sizes=[500], repeats=10).needed
    8010
    """
    repeats, seed = whole_number(repeats, "repeats", 1, 10_000), checked_seed(seed)
    spans = spans_for(parameters | {"n_samples": _POPULATION})
    population = simulate(spans, seed, 0)
    given, draft = population.parameters, population.draft
    if given["nudge_avg"] == 0 and given["linear"]:
        raise InputError("With a nudge strength of 0 there is no average effect to detect.")
    errors = [arm_contrast(draft.outcome, draft.nudge == 1, None, x)[0].std_error for x in (None, _features(draft))]
    needed, adjusted = (people_needed(population.ate, _POPULATION * error**2, power) for error in errors)
    # Each arm's regression spends a person on each coefficient.
    adjusted += 2 * len(draft.features)
    fewest = math.ceil((len(draft.features) + 3) / min(given["balance"], 1 - given["balance"]))
    if sizes is None:
        middle = min(max(needed, fewest), MOST_SIMULATED_PEOPLE / max(_MULTIPLES))
        sizes = [max(round(middle * multiple), fewest) for multiple in _MULTIPLES]
    sizes = sorted({whole_number(size, "Each of sizes", fewest, MOST_SIMULATED_PEOPLE) for size in sizes})
    task = partial(_detections, spans, seed, repeats)
    shares = np.reshape(list(parallel_map(task, sizes, progress=progress, message="Simulating trials")), (-1, 2))
    curve = pd.DataFrame(index=pd.Index(sizes, name="people"))
    for name, share in zip(ANALYSES, shares.T, strict=True):
        centre, shrink = share + _Z**2 / (2 * repeats), 1 + _Z**2 / repeats  # Wilson's interval
        margin = _Z * np.sqrt(share * (1 - share) / repeats + _Z**2 / (4 * repeats**2))
        curve[name] = share
        curve[f"{name}_low"], curve[f"{name}_high"] = (centre - margin) / shrink, (centre + margin) / shrink
    settings = settings_text({name: value for name, value in given.items() if name != "n_samples"})
    details = f"{repeats:,} of each size, tested two-sided at 5%", settings
    caption = Caption(f"simulated trials of seed {seed}", details=details)
    return PowerPlan(population.ate, power, needed, max(adjusted, fewest), curve, caption)


def _features(draft: Draft) -> np.ndarray:
    return np.array(list(draft.features.values()), dtype=float).reshape(-1, len(draft.outcome)).T


def _detections(spans: Mapping[str, Span], seed: int, repeats: int, size: int) -> list[float]:
    """The share of trials in which each analysis finds a significant effect of the right sign."""
    population, random = simulate(spans, seed, 0), stream((seed, size), "trials")
    draft, sign = population.draft, np.sign(population.ate)
    features, treated = _features(draft), np.arange(size) < round(size * draft.parameters["balance"])
    detected = []
    for _ in range(repeats):
        rows = random.integers(_POPULATION, size=size)
        y = np.where(treated, draft.treated[rows], draft.control[rows])
        y += noise_sd(draft.parameters) * random.standard_normal(size)
        found = [arm_contrast(y, treated, None, x)[0] for x in (None, features[rows])]
        detected.append([sign * each.value > each.margin for each in found])
    return [float(share) for share in np.mean(detected, axis=0)]
