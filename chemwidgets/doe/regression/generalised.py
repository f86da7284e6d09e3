"""Logistic and Poisson models, by maximum likelihood, or with Firth's penalty where that has no maximum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrik, chdtrc, expit, gammaln, pdtrik, xlogy

from chemwidgets.common.arrays import Floats
from chemwidgets.doe.regression import verdicts
from chemwidgets.doe.regression.least_squares import left_out_errors
from chemwidgets.doe.regression.linear_model import SIGNIFICANCE, USABLE_SCORE, Interval, f_tail
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.terms import Term

_MOST_STEPS = 25  # a likelihood that has a maximum is climbed in far fewer
_MOST_PENALISED_STEPS = 100
_LONGEST_STEP = 5.0  # on the scale of the link
_OVERDISPERSED = 0.01  # a p-value
_MOST_RATIO_TESTS = 40


@dataclass(frozen=True, eq=False)
class _Likelihood:
    """Of `observed` shares of `trials`, or of counts, with the canonical link."""

    binomial: bool
    matrix: Floats
    observed: Floats
    trials: Floats

    def moments(self, link: Floats) -> tuple[Floats, Floats]:
        """Each run's mean, and its weight."""
        link = link.clip(-30, 30 if self.binomial else 300)
        mean = expit(link) if self.binomial else np.exp(link)
        return mean, self.trials * mean * (expit(-link) if self.binomial else 1)

    def value(self, estimates: Floats, *, penalised: bool) -> float:
        """Its logarithm, less what does not depend on the estimates."""
        link = self.matrix @ estimates
        plain = self.trials @ (
            self.observed * link - (np.logaddexp(0, link) if self.binomial else self.moments(link)[0])
        )
        if not penalised:
            return float(plain)
        return float(plain + np.linalg.slogdet((self.matrix.T * self.moments(link)[1]) @ self.matrix)[1] / 2)

    def maximum(self, *, penalised: bool, start: Floats | None = None, held: range = range(0)) -> Floats | None:
        """By Newton's method, with the `held` coefficients at 0. None if the estimates run off to infinity."""
        if start is None:
            smoothed = (self.trials * self.observed + 0.5) / (self.trials + self.binomial)
            start = np.linalg.lstsq(self.matrix, np.log(smoothed / (1 - smoothed if self.binomial else 1)))[0]
        free = np.array([column not in held for column in range(len(start))])
        estimates, columns = start * free, self.matrix[:, free]
        height = self.value(estimates, penalised=penalised)
        for _ in range(_MOST_PENALISED_STEPS if penalised else _MOST_STEPS):
            mean, weights = self.moments(self.matrix @ estimates)
            pull = self.trials * (self.observed - mean)
            if penalised:
                leverage = (np.linalg.qr(self.matrix * np.sqrt(weights)[:, None])[0] ** 2).sum(axis=1)
                pull = pull + leverage * (0.5 - self.binomial * mean)
                weights = weights + leverage * (weights / self.trials if self.binomial else 0)
            step = np.zeros(len(start))
            try:
                step[free] = np.linalg.solve((columns.T * weights) @ columns, pull @ columns)
            except np.linalg.LinAlgError:  # the weights of separated runs have vanished
                break
            if (reach := np.abs(self.matrix @ step).max()) < (1e-6 if penalised else 1e-7):
                return np.asarray(estimates + step)
            step *= min(1, _LONGEST_STEP / reach)
            for _ in range(20):
                if (higher := self.value(estimates + step, penalised=penalised)) >= height - 1e-9 * (1 + abs(height)):
                    break
                step /= 2
            estimates, height = estimates + step, higher
        return estimates if penalised else None


@dataclass(frozen=True, eq=False, repr=False)
class GeneralisedModel(Model):
    """A logistic or Poisson `Model`, as `fit` gives for a two-valued response, or with `family` or `trials`.

    Coefficients are log odds, or log ratios of counts. Residuals, R² and Q² are in chances or counts.

    Attributes
    ----------
    study, decomposition, transform, hierarchy, asked, chosen_by
        As for `Model`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> runs = doe.example().assign(cracks=lambda table: (table["impurity"] / 3).round())
    >>> model = doe.fit(runs, "cracks", ["time", "temp"], family="poisson")
    >>> round(model.predict({"time": 60, "temp": 75})["prediction"].item())
    13
    """

    is_ordinary = False
    usable_score = 0.1  # passes and fails are noisy even where their chances are known

    @cached_property
    def _likelihood(self) -> _Likelihood:
        runs = self.study
        return _Likelihood(runs.family == "binomial", self.decomposition.matrix, runs.observed, runs.trials)

    @cached_property
    def _unpenalised(self) -> Floats | None:
        return self._likelihood.maximum(penalised=False)

    @property
    def separated(self) -> bool:
        """Whether some settings always, or never, gave a success, so that Firth's penalty is needed."""
        return self._unpenalised is None

    @cached_property
    def estimates(self) -> Floats:
        """The coded coefficients as an array, on the scale of the log odds or the log count."""
        return np.asarray(self._likelihood.maximum(penalised=True) if self.separated else self._unpenalised)

    @property
    def weights(self) -> Floats:
        """The inverse of each run's variance, on the scale of the link.

        :meta private:
        """
        return self._moments[1]

    @property
    def working_response(self) -> Floats:
        """The weighted response whose least-squares fit, to the weighted model matrix, gives these estimates.

        :meta private:
        """
        penalty = self.separated * self.whitened.leverage * (0.5 - self._likelihood.binomial * self.fitted)
        return self.whitened.matrix @ self.estimates + self.whitened_residuals + penalty / np.sqrt(self.weights)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        return self._likelihood.moments(self.decomposition.matrix @ self.estimates)

    @cached_property
    def values(self) -> Floats:
        """Each run's share of successes, or its count."""
        return self.study.observed

    @property
    def fitted(self) -> Floats:
        return self._moments[0]

    @cached_property
    def residuals(self) -> Floats:
        """Each run's share or count, less its fitted value."""
        return self.values - self.fitted

    def misses(self, observed: Floats, mean: Floats) -> Floats:
        return observed - self.transform.inverse(mean)

    def whiten(self, values: Floats) -> Floats:
        return np.asarray((values.T * np.sqrt(self.weights)).T)

    @cached_property
    def whitened_residuals(self) -> Floats:
        """Pearson's.

        :meta private:
        """
        return np.asarray(self.study.trials * self.residuals / np.sqrt(self.weights))

    @cached_property
    def dispersion(self) -> float:
        """The variance as a multiple of what chance alone gives: 1, unless the runs clearly scatter more."""
        pearson = float(self.whitened_residuals @ self.whitened_residuals)
        single = self._likelihood.binomial and self.study.trials.max() == 1  # one trial cannot scatter more
        clear = not single and self.df_residual and chdtrc(self.df_residual, pearson) < _OVERDISPERSED
        return pearson / self.df_residual if clear else 1.0

    @property
    def noise(self) -> float:
        return float(np.sqrt(self.dispersion))

    def degrees(self, rows: Floats) -> Floats | float:
        return self.test_degrees(range(0))

    def test_degrees(self, span: range) -> float:
        return self.df_residual if self.dispersion > 1 else np.inf

    @cached_property
    def term_tests(self) -> dict[Term, tuple[float, int, float]]:
        """Wald's chi-square; under separation, where that has no power, the penalised likelihood ratio.

        :meta private:
        """
        if not self.separated or len(self.basis.terms) > _MOST_RATIO_TESTS:
            return self.wald_tests
        likelihood, tests = self._likelihood, {}
        top = likelihood.value(self.estimates, penalised=True)
        for term, span in self.basis.spans.items():
            without = np.asarray(likelihood.maximum(penalised=True, start=self.estimates / 2, held=span))
            gain = max(2 * (top - likelihood.value(without, penalised=True)), 0)
            tests[term] = (
                gain,
                len(span),
                f_tail(len(span), self.test_degrees(span), gain / len(span) / self.dispersion),
            )
        return tests

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """In coded units: estimate, std_error, p_value, and the 95% interval from low to high."""
        table = super().coefficients
        for term, span in self.basis.spans.items() if self.separated else ():
            if len(span) == 1:
                table.iloc[span.start, 2] = self.term_tests[term][2]
        return table

    @cached_property
    def left_out_errors(self) -> Floats:
        """Each run's share or count, less its prediction from the other runs."""
        return self.values - self._likelihood.moments(self._left_out_links)[0]

    @property
    def _left_out_links(self) -> Floats:
        """By one Newton step from the fit to all runs."""
        leverage = self.whitened.leverage
        shifts = leverage * left_out_errors(self.whitened_residuals, leverage) / np.sqrt(self.weights)
        return self.decomposition.matrix @ self.estimates - shifts

    @cached_property
    def _deviances(self) -> Floats:
        observed, fitted = self.values, self.fitted
        rest = xlogy(1 - observed, (1 - observed) / (1 - fitted)) if self._likelihood.binomial else fitted - observed
        return np.asarray(2 * self.study.trials * np.maximum(xlogy(observed, observed / fitted) + rest, 0))

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood that the model loses beside one that passes through every run."""
        return float(self._deviances.sum())

    @cached_property
    def studentised_residuals(self) -> Floats:
        """Deviance residuals, over their standard errors."""
        signed = np.sign(self.residuals) * np.sqrt(self._deviances / self.dispersion)
        return np.asarray(signed * np.sqrt(left_out_errors(np.ones(self.n_runs), self.whitened.leverage)))

    @property
    def aic(self) -> float:
        trials = self.study.trials
        counts = trials * self.values
        ways = gammaln(trials + 1) - gammaln(trials - counts + 1) if self._likelihood.binomial else 0
        constant = float(np.sum(ways - gammaln(counts + 1)))
        return 2 * len(self.estimates) - 2 * (self._likelihood.value(self.estimates, penalised=False) + constant)

    def n_new(self, interval: Interval) -> float:
        """A single pass or fail has no useful limits, so a chance's are always those of the chance itself.

        :meta private:
        """
        return np.inf if self._likelihood.binomial else super().n_new(interval)

    def limits(self, points: Floats, n_new: float, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """Those of the mean, and for new runs their own scatter too: each side's two distances add in squares.

        :meta private:
        """
        low, high = super().limits(points, np.inf, confidence)
        if np.isinf(n_new):
            return low, high
        mean, tail = self.transform.inverse(self.basis.matrix(points) @ self.estimates), (1 - confidence) / 2
        trials = n_new * round(float(np.median(self.study.trials)))
        counts = [
            bdtrik(q, trials, mean) if self._likelihood.binomial else pdtrik(q, trials * mean) for q in (tail, 1 - tail)
        ]
        below, above = (np.sqrt(self.dispersion) * (np.ceil(count) / trials - mean) for count in counts)
        ends = mean - np.hypot(mean - low, below), mean + np.hypot(high - mean, above)
        return np.maximum(ends[0], 0), np.minimum(ends[1], self.transform.high)

    @property
    def residual_scale(self) -> str:
        return self.study.label

    @property
    def limits_are_for(self) -> str:
        return "the true value" if self._likelihood.binomial else "a new run"

    @property
    def usable(self) -> bool:
        """Whether some term is significant and `expected_q2` is above 0.1."""
        tests = (p for term, (_, _, p) in self.term_tests.items() if len(term) > 1 or term[0] in self.space.settable)
        return super().usable and any(p < SIGNIFICANCE for p in tests)

    @cached_property
    def verdict(self) -> str:
        """The finding in words."""
        kind, q2 = "Logistic" if self._likelihood.binomial else "Poisson", self.expected_q2
        skill = "predicts well" if q2 > USABLE_SCORE and not self.unsettled else "predicts the trend"
        score = f"{verdicts.q2_finding(self)}: {skill if self.usable else 'predicts poorly'}."
        parts = [
            f"{kind} model of {'the ' * self._likelihood.binomial}{self.study.name}.",
            verdicts.significant_terms(self),
            verdicts.quality(self) if np.isnan(q2) else score,
            verdicts.curvature_finding(self),
            verdicts.weakest_term(self),
        ]
        return " ".join(filter(None, parts))

    @cached_property
    def notes(self) -> list[str]:
        """What was left out or cannot be told, and why."""
        own = []
        if self.separated:
            own.append(
                "At some settings every run came out alike (separation), so the runs cannot say how steep the change "
                "is. Firth's penalty keeps the estimates finite."
            )
        if round(self.dispersion, 1) > 1:
            own.append(
                f"The runs vary {self.dispersion:.1f} times as much as chance explains, so every error is widened."
            )
        return [*own, *verdicts.notes(self)]
