"""Who responds, learnt across studies. Each borrows most from those of its own domain and type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.reading import fold
from chemwidgets.nudging.learners.intervals import UNKNOWN, Estimate, mean
from chemwidgets.nudging.learners.layers import Labels, Layers, Terms, fit_layers
from chemwidgets.nudging.learners.random_effects import RandomEffects
from chemwidgets.nudging.pooling.studies import Study, shared_encoder
from chemwidgets.nudging.trials.encoding import Encoder
from chemwidgets.nudging.trials.wording import Wording

_QUARTER = 0.25
_MOST_REFITS = 20  # past that, studies are left out a few at a time, or the work would grow with their square


@dataclass(frozen=True, eq=False, repr=False)
class LeftOut(Printable):
    """What `Pooled.validate` gives: how well each study is predicted by a model of all the others.

    Attributes
    ----------
    table : DataFrame
        For each study, its `people`, its `predicted` and its `measured` average effect, and the `top_quarter_gain`
        with `std_error`, `low` and `high`: how far the effect in the quarter ranked best exceeds that average.
    gain : Estimate
        The random-effects mean of those gains, in the outcome's unit.
    caption : Caption
        The studies and their outcome, as they stand under a figure's title.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.pool(nudging.generate_related_datasets(4, n_samples=200)).validate().table["people"].tolist()
    [200, 200, 200, 200]
    """

    table: pd.DataFrame
    gain: Estimate
    caption: Caption
    _words: Wording

    plot = Plots("chemwidgets.nudging.plots", "left_out")

    @property
    def shown_scale(self) -> float:
        """:meta private:"""
        return self._words.scale

    @property
    def ranks_people(self) -> bool:
        """Whether the features gave the model anything to rank by."""
        return not np.isnan(self.gain.value)

    @property
    def verdict(self) -> str:
        """Whether the other studies tell who responds in one that was left out, in words."""
        gain, words = self.gain, self._words
        if not self.ranks_people:
            return "The studies share no feature by which to say who responds."
        finding = "tell" if gain.low > 0 else "do not clearly tell"
        return (
            f"The other studies {finding} who responds in one that was left out: its best quarter gains "
            f"{words.amount(gain.value)} over its average (95% interval {words.span(gain.low, gain.high)})."
        )

    def _sections(self) -> Sequence[Section]:
        return [self.verdict, self.table]


@dataclass(frozen=True, eq=False)
class Responders:
    """A layered regression of each study's doubly robust scores, which are in units of `scale`."""

    studies: list[Study]
    encoder: Encoder
    terms: Terms
    x: list[Floats]
    scores: list[Floats]
    scale: float
    precisions: Floats
    crosses: Floats
    fit: Layers

    @classmethod
    def of(cls, studies: list[Study], factors: Floats, features: list[str], progress: Progress) -> "Responders":
        """`factors` put each study's outcome on the common scale."""
        encoder, stacked = shared_encoder(studies, features)
        labels = [folded(study.labels) for study in studies]
        terms, trials = Terms.of(stacked, labels), [study.trial for study in studies]
        x = np.split(stacked, np.cumsum([len(trial.y) for trial in trials])[:-1])
        scale = float(np.median(factors * [trial.y.std() for trial in trials])) or 1.0
        scores, precisions, crosses = [], [], []
        for position, trial in enumerate(trials):
            step = stage(progress, position / len(trials), (position + 1) / len(trials))
            own, columns = trial.scores(step) * factors[position] / scale, terms(x[position])
            # With clusters, every row counts for as little as it does towards the average.
            noise = max(own.var(), len(own) * np.nan_to_num(mean(own, trial.design.units).std_error) ** 2, 1e-6)
            scores.append(own)
            precisions.append(columns.T @ columns / noise)
            crosses.append(columns.T @ own / noise)
        moments = np.array(precisions), np.array(crosses)
        return cls(studies, encoder, terms, x, scores, scale, *moments, fit_layers(*moments, labels, terms.kinds))

    def effects(self, x: Floats, study: int | Mapping[str, str]) -> tuple[Floats, Floats]:
        """The effects and their standard errors in the study at this position, or in a new one with these labels."""
        if isinstance(study, int):
            means, covariance = self.fit.means[study], self.fit.covariances[study]
        else:
            means, covariance = self.fit.unseen(folded(study))
        terms = self.terms(x)
        return self.scale * terms @ means, self.scale * np.sqrt(np.maximum((terms @ covariance * terms).sum(axis=1), 0))

    def left_out(self, sign: int, caption: Caption, words: Wording, progress: Progress) -> LeftOut:
        labels, rows = [folded(study.labels) for study in self.studies], {}
        slopes: dict[int, Floats] = {}
        folds = np.random.default_rng(0).permutation(len(labels)) % _MOST_REFITS
        for held in range(folds.max() + 1):
            progress(held / (folds.max() + 1), "Leaving each study out")
            rest = np.flatnonzero(folds != held)
            fit = fit_layers(self.precisions[rest], self.crosses[rest], [labels[at] for at in rest], self.terms.kinds)
            slopes |= {at: fit.unseen(labels[at])[0] for at in np.flatnonzero(folds == held).tolist()}
        for position, study in enumerate(self.studies):
            predicted = self.scale * self.terms(self.x[position]) @ slopes[position]
            scores, benefit = self.scale * self.scores[position], sign * predicted
            # People who tie at the cut are chosen in part, so that the order of the rows plays none.
            ranks = [
                pd.Series(benefit.round(12)).rank(method=end, ascending=False).to_numpy() for end in ("min", "max")
            ]
            chosen = np.clip((_QUARTER * len(scores) - ranks[0] + 1) / (ranks[1] - ranks[0] + 1), 0, 1)
            gain = mean(sign * (scores - scores.mean()) * (chosen / _QUARTER - 1), study.trial.design.units)
            row = {"people": len(scores), "predicted": predicted.mean(), "measured": scores.mean()}
            rows[study.name] = row | gain.row("top_quarter_gain")
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("study")
        ranked = table[table["std_error"] > 1e-9 * self.scale]
        if len(ranked) < 2:
            return LeftOut(table, UNKNOWN, caption, words)
        overall = RandomEffects.of(ranked["top_quarter_gain"].to_numpy(), ranked["std_error"].to_numpy() ** 2).mean
        # The studies rank each other, so a fluke that two of them share counts twice.
        return LeftOut(table, replace(overall, std_error=overall.std_error * np.sqrt(2)), caption, words)


def folded(labels: Mapping[str, str]) -> Labels:
    return {layer: fold(text) for layer, text in labels.items()}
