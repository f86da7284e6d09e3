"""Effects in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.tables import split_unit
from chemwidgets.nudging.trials.compliers import ComplierEffect
from chemwidgets.nudging.trials.dropouts import Dropouts
from chemwidgets.nudging.trials.trials import Trial


@dataclass(frozen=True)
class Wording:
    """Effects on one outcome. They are multiplied by `scale`, and followed by `unit`."""

    outcome: str
    scale: float = 1
    unit: str = ""

    @classmethod
    def of(cls, trial: Trial) -> "Wording":
        unit = trial.reading.unit(trial.outcome)
        if trial.is_yes_no or unit == "%":  # or a difference would be read as a relative change
            return cls(trial.outcome, trial.shown_scale, " percentage points")
        return cls(trial.outcome, 1, "" if unit in ("", split_unit(trial.outcome)[1]) else f" {unit}")

    def amount(self, value: float) -> str:
        return figures(self.scale * value) + self.unit

    def signed(self, value: float) -> str:
        return "+" * bool(value >= 0) + self.amount(value)

    def span(self, low: float, high: float) -> str:
        return f"{figures(self.scale * low)} to {figures(self.scale * high)}"

    def change(self, value: float, low: float, high: float, interval: str = "95% interval") -> str:
        """Such as 'lowers y by 2 (95% interval 1 to 3)': the verb has the sign, and so no number does."""
        verb, ends = ("raises", (low, high)) if value > 0 else ("lowers", (-high, -low))
        return f"{verb} {self.outcome} by {self.amount(abs(value))} ({interval} {self.span(*ends)})"

    def effect(self, value: float, low: float, high: float) -> str:
        if low <= 0 <= high:
            return f"No clear effect on {self.outcome}: {self.signed(value)} (95% interval {self.span(low, high)})."
        return f"The nudge {self.change(value, low, high)}."

    def dropouts(self, found: Dropouts, among_stayers: float) -> str:
        finding = f"No clear effect on {self.outcome}"
        if found.low * found.high > 0:
            finding = f"The nudge still {'raises' if found.low > 0 else 'lowers'} {self.outcome}"
        return (
            f"Dropout differs between the arms: {dropout_rates(found)}. {finding} once that is allowed for: "
            f"with 95% confidence, Lee's bounds put the effect between {self.signed(found.low)} and "
            f"{self.signed(found.high)}. The difference among those who stayed, "
            f"{self.signed(among_stayers)}, may be biased."
        )

    def compliers(self, found: ComplierEffect) -> str:
        if found.is_weak or np.isnan(found.ate):
            return "The offer moved take-up too little to show the effect of taking it up."
        opening = f"Among the {percent(abs(found.share), 2)} whose take-up it changed, taking it up"
        if found.low <= 0 <= found.high:
            interval = self.span(found.low, found.high)
            return f"{opening} has no clear effect: {self.signed(found.ate)} (95% interval {interval})."
        return f"{opening} {self.change(found.ate, found.low, found.high)}."


def scaled(frame: pd.DataFrame, scale: float, *columns: str) -> pd.DataFrame:
    """A table of results as it is shown, with these columns and their errors and limits multiplied by `scale`."""
    return frame.assign(
        **{name: scale * frame[name] for name in (*columns, "std_error", "low", "high") if name in frame}
    )


def dropout_rates(found: Dropouts) -> str:
    return f"{percent(found.treated)} of the nudged and {percent(found.control)} of the others have no outcome"
