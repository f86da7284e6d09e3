"""From any model's scores for a yes-or-no target to probabilities, and how good those are."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats

_NEWTON_STEPS, _RIDGE = 30, 1e-3
_MOST_BINS, _ROWS_A_BIN = 10, 20


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 * (1 + np.tanh(logits / 2)))


@dataclass(frozen=True, eq=False)
class Odds:
    """Platt's logistic curve: its intercept and slope, and their covariance."""

    coefficients: Floats
    covariance: Floats

    @classmethod
    def fitted(cls, scores: Floats, answers: Floats) -> "Odds":
        """From held-out scores and the true 0s and 1s."""
        n_yes, n_no = answers.sum(), len(answers) - answers.sum()
        softened = np.where(answers == 1, (n_yes + 1) / (n_yes + 2), 1 / (n_no + 2))  # so that no slope is infinite
        inputs, coefficients = np.column_stack([np.ones(len(scores)), scores]), np.zeros(2)
        # With no signal, leaving out a yes lowers its own score; a falling curve would turn that into false skill.
        inputs[:, 1] *= (scores - scores.mean()) @ softened > 0
        for _ in range(_NEWTON_STEPS):
            chances = _sigmoid(inputs @ coefficients)
            information = (inputs.T * chances * (1 - chances)) @ inputs + _RIDGE * np.eye(2)
            coefficients += np.linalg.solve(information, inputs.T @ (softened - chances) - _RIDGE * coefficients)
        used = inputs.any(axis=0)
        return cls(coefficients, np.linalg.inv(information) * np.outer(used, used))

    def chance(self, scores: Floats) -> Floats:
        return _sigmoid(self.coefficients[0] + self.coefficients[1] * scores)

    def limits(self, scores: Floats, confidence: float) -> tuple[Floats, Floats]:
        """Of the share of yes among molecules with each score."""
        inputs = np.column_stack([np.ones(len(scores)), scores])
        reach = -NormalDist().inv_cdf((1 - confidence) / 2) * np.sqrt(((inputs @ self.covariance) * inputs).sum(axis=1))
        return _sigmoid(inputs @ self.coefficients - reach), _sigmoid(inputs @ self.coefficients + reach)


@dataclass(frozen=True, eq=False)
class Skill:
    """Probabilities beside the true 0s and 1s. A score that needs both classes is NaN without them."""

    chances: Floats
    answers: Floats

    @property
    def share(self) -> float:
        return float(self.answers.mean())

    @property
    def curves(self) -> pd.DataFrame:
        """By falling threshold: the `recall`, the `false alarms` as a share of the no, and the `precision`."""
        counts = pd.DataFrame({"yes": self.answers, "no": 1 - self.answers}).groupby(self.chances).sum()[::-1].cumsum()
        shares = counts / counts.iloc[-1]
        precision = counts["yes"] / counts.sum(axis=1)
        return pd.DataFrame({"recall": shares["yes"], "false alarms": shares["no"], "precision": precision})

    @property
    def roc_auc(self) -> float:
        curves = self.curves
        return float(np.trapezoid(np.r_[0, curves["recall"]], np.r_[0, curves["false alarms"]]))

    @property
    def average_precision(self) -> float:
        curves = self.curves
        return float(np.diff(curves["recall"], prepend=0) @ curves["precision"].to_numpy())

    @property
    def brier(self) -> float:
        return float(np.mean((self.chances - self.answers) ** 2))

    @property
    def reliability(self) -> pd.DataFrame:
        """For equal groups by probability: the mean `predicted`, the share `observed`, and the `molecules`."""
        count = int(np.clip(len(self.chances) // _ROWS_A_BIN, 2, _MOST_BINS))
        groups = filter(len, np.array_split(np.argsort(self.chances, kind="stable"), count))
        rows = [(self.chances[rows].mean(), self.answers[rows].mean(), len(rows)) for rows in groups]
        return pd.DataFrame(rows, columns=["predicted", "observed", "molecules"])


class HasSkill:
    """The scores of a result whose probabilities are judged on molecules that it had not seen."""

    @property
    def skill(self) -> Skill:
        raise NotImplementedError

    @property
    def roc_auc(self) -> float:
        """The chance that a yes gets a higher probability than a no."""
        return self.skill.roc_auc

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve. Guessing gives the share of yes."""
        return self.skill.average_precision

    @property
    def score_in_words(self) -> str:
        """Both scores, for a caption."""
        return f"ROC AUC {self.roc_auc:.3f}, average precision {self.average_precision:.3f}"
