"""The simulator's twelve parameters: what each may be, and how a range is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypedDict, cast

import numpy as np

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.nudging.simulator.correlations import require_reachable

MOST_CELLS = 100_000_000

Span = tuple[float, float]
"""The least and the greatest value that can be drawn."""


class Parameters(TypedDict):
    """What was drawn for one dataset. `n_layers` has an entry for each categorical column."""

    n_features_uncorrelated: int
    n_features_correlated: int
    avg_correlation: float
    n_samples: int
    nudge_avg: float
    control_unique: float
    control_precision: float
    linear: bool
    balance: float
    noise_frac: float
    n_rescale: int
    n_layers: list[int]


@dataclass(frozen=True)
class Parameter:
    """`default` and `allowed` include both ends."""

    label: str
    meaning: str
    default: Span
    allowed: Span
    whole: bool = False


PARAMETERS = {
    "n_features_uncorrelated": Parameter(
        "Independent features", "Features that are not correlated with each other", (2, 9), (0, 100), whole=True
    ),
    "n_features_correlated": Parameter(
        "Correlated features", "Features that are correlated with all the others", (0, 9), (0, 100), whole=True
    ),
    "avg_correlation": Parameter(
        "Average correlation", "How much the features say about each other and the outcomes", (0.05, 0.3), (0, 1)
    ),
    "n_samples": Parameter("People", "The rows of the study", (500, 4999), (4, 10_000_000), whole=True),
    "nudge_avg": Parameter("Nudge strength", "The average effect, before any cubic", (0.05, 0.5), (-1e6, 1e6)),
    "control_unique": Parameter(
        "Control uniqueness", "0: the same traits drive both arms. 1: different traits do", (0, 1), (0, 1)
    ),
    "control_precision": Parameter(
        "Control precision", "Scales how strongly the control outcome depends on the person", (0.2, 1), (0, 1e6)
    ),
    "linear": Parameter("Linear", "If not, every column passes through a random cubic", (0, 1), (0, 1), whole=True),
    "balance": Parameter("Share nudged", "The share of people in the treated arm", (0.2, 0.8), (0, 1)),
    "noise_frac": Parameter("Noise fraction", "The noise has a standard deviation of f/(1 − f)", (0, 0.99), (0, 1)),
    "n_rescale": Parameter(
        "Categorical features", "Features after age and gender that become categories", (0, 3), (0, 200), whole=True
    ),
    "n_layers": Parameter("Levels a category", "The levels of each categorical feature", (2, 4), (2, 1000), whole=True),
}
"""The simulator's parameters by name, each with its label, its meaning, its usual range and its limits."""


def spans_for(settings: Mapping[str, Any]) -> dict[str, Span]:
    """A span for each parameter. Refuses settings of which any draw would be impossible, whatever the seed."""
    for name in settings:
        require_choice(name, PARAMETERS, "parameter")
    spans = {name: _span(name, settings.get(name)) for name in PARAMETERS}
    independent, correlated, rows = spans["n_features_uncorrelated"], spans["n_features_correlated"], spans["n_samples"]
    if spans["noise_frac"][1] == 1:
        raise InputError("The noise fraction must be below 1, where it would be infinite.", "Lower noise_frac.")
    for balance in spans["balance"]:
        if not 0 < round(rows[0] * balance) < rows[0]:
            raise InputError(
                f"Nudging a share of {balance:g} leaves an arm of {rows[0]:g} people empty.", "Move balance toward 0.5."
            )
    require_reachable(spans["avg_correlation"][1], int(independent[1]), int(correlated[0]))
    return spans


def settings_text(settings: Mapping[str, Any]) -> str:
    """The simulator's settings for a caption, such as 'Simulated with people 500, linear yes'."""

    def spelt(name: str, value: Any) -> str:
        words = (("no", "yes")[int(each)] if name == "linear" else figures(each) for each in np.ravel(value))
        return (" to " if isinstance(value, tuple) else "/").join(dict.fromkeys(words)) or "none"

    parts = (f"{PARAMETERS[name].label.lower()} {spelt(name, value)}" for name, value in settings.items())
    return f"Simulated with {', '.join(parts)}"


def require_room(n: int, spans: Mapping[str, Span]) -> None:
    """Refuse to hold more than `MOST_CELLS` numbers at once."""
    rows, columns = np.mean(spans["n_samples"]), 2 + sum(np.mean(spans[name]) for name in list(PARAMETERS)[:2])
    if n * rows * columns > MOST_CELLS:
        raise InputError(
            f"{n:,} datasets of {rows:,.0f} rows and {columns:.0f} columns pass the limit of {MOST_CELLS:,} numbers. "
            "Lower n_samples, or make them a few at a time with different seeds."
        )


def _span(name: str, setting: Any) -> Span:
    parameter = PARAMETERS[name]
    if setting is None:
        return parameter.default
    setting = setting.tolist() if isinstance(setting, np.ndarray | np.generic) else setting
    ends = list(setting) if isinstance(setting, Sequence) else [setting, setting]
    if len(ends) != 2 or not all(isinstance(end, Real | np.bool_) for end in ends):
        raise InputError(f"{name} takes a number, or a pair (low, high) to draw from, not {setting!r}.")
    low, high = sorted(ends) if name == "linear" else ends
    if low > high:
        raise InputError(f"{name} has its ends the wrong way round: write ({high}, {low}).")
    if parameter.whole and (low % 1 or high % 1):
        raise InputError(f"{name} takes {'True or False' if name == 'linear' else 'whole numbers'}, not {setting!r}.")
    if parameter.whole and high > low and name != "linear":
        high -= 1
    least, most = parameter.allowed
    if not least <= low <= high <= most:
        raise InputError(f"{name} must be from {least:,.0f} to {most:,.0f}, not {setting!r}.")
    return float(low), float(high)


def draw_parameters(spans: Mapping[str, Span], random: np.random.Generator) -> Parameters:
    """Each parameter uses one random number, fixed or not, so that changing one leaves the others as they were."""

    def draw(name: str) -> Any:
        low, high = spans[name]
        return int(low + (high - low + 1) * random.random()) if PARAMETERS[name].whole else random.uniform(low, high)

    drawn = {name: draw(name) for name in PARAMETERS if name != "n_layers"}
    spare_columns = max(drawn["n_features_uncorrelated"] + drawn["n_features_correlated"] - 2, 0)
    drawn["linear"] = bool(drawn["linear"])
    drawn["n_rescale"] = min(drawn["n_rescale"], spare_columns)
    drawn["n_layers"] = [draw("n_layers") for _ in range(drawn["n_rescale"])]
    return cast(Parameters, drawn)
