"""Figures of a yes-or-no model's probabilities for molecules that it had not seen."""

import numpy as np

from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.molecules.analysis.evaluation import ClassEvaluation
from chemwidgets.molecules.models import Classifier

Judged = Classifier | ClassEvaluation


def _share(name: str) -> Axis:
    return Axis(name, include=(0, 1))


def _classes(result: Judged) -> tuple[str, ...]:
    return tuple(map(repr, result.classes if isinstance(result, Classifier) else result.test.classes))


@figure
def roc(result: Judged) -> Plot:
    """The share of each class that is called yes, as the threshold on the probability falls.

    Parameters
    ----------
    result : Classifier or ClassEvaluation
        The model, or its test.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    curves, (no, yes) = result.skill.curves, _classes(result)
    plot = Plot("ROC curve", _share(f"Share of {no} called {yes}"), _share(f"Share of {yes} found"))
    plot.line(np.r_[0, curves["false alarms"]], np.r_[0, curves["recall"]], f"AUC {result.roc_auc:.3f}")
    return plot.rule(name="Guessing").captioned(result.caption.adding(result.score_in_words))


@figure
def precision_recall(result: Judged) -> Plot:
    """How many of those called yes really are, against how many of the yes are found.

    Parameters
    ----------
    result : Classifier or ClassEvaluation
        The model, or its test.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    curves, (_, yes) = result.skill.curves, _classes(result)
    plot = Plot("Precision and recall", _share(f"Recall: share of {yes} found"), _share("Precision"))
    steps = np.r_[0, curves["recall"]].repeat(2)[1:-1], curves["precision"].to_numpy().repeat(2)
    plot.line(*steps, f"Average precision {result.average_precision:.3f}")
    return plot.rule(y=result.skill.share, name="Guessing").captioned(result.caption.adding(result.score_in_words))


@figure
def calibration(result: Judged) -> Plot:
    """For groups of molecules with like probabilities, the share that really are yes, with Wilson's 95% interval.

    Parameters
    ----------
    result : Classifier or ClassEvaluation
        The model, or its test.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    groups, (_, yes) = result.skill.reliability, _classes(result)
    predicted, observed, pull = groups["predicted"], groups["observed"], 1.96**2 / groups["molecules"]
    middle, reach = (
        (observed + pull / 2) / (1 + pull),
        np.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull),
    )
    plot = Plot("Calibration", _share(f"Predicted probability of {yes}"), _share(f"Share that are {yes}"))
    plot.error_bars(predicted, middle - reach, middle + reach, "95% interval", colour="muted")
    plot.points(predicted, observed, "Groups of molecules").rule(name="Calibrated")
    return plot.captioned(result.caption.adding(f"Brier score {result.skill.brier:.3f}"))
