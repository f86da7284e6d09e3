"""Figures of several studies together."""

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import Plot, figure
from chemwidgets.nudging.plots.forms import distribution, forest
from chemwidgets.nudging.pooling.pooled import Pooled
from chemwidgets.nudging.pooling.responders import LeftOut
from chemwidgets.nudging.trials.wording import scaled


@figure
def each_study(pooled: Pooled) -> Plot:
    """Each study's effect, then their average and the range in which a new study's effect should lie.

    Parameters
    ----------
    pooled : Pooled
        From `pool`, on which this figure is `plot.studies`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.pool(nudging.generate_related_datasets(3, n_samples=200)).plot.studies()
    <Plot 'The studies and their average'>
    """
    ends = {"Average": (pooled.low, pooled.high), "A new study": pooled.prediction_interval}
    summary = pd.DataFrame(ends, ["low", "high"]).T.assign(effect=pooled.ate).dropna() * pooled.shown_scale
    rows = pd.concat([scaled(pooled.table, pooled.shown_scale, "effect"), summary])
    x = f"Effect on {pooled.caption.response}"
    plot = forest("The studies and their average", x, rows, "effect", name="Study")
    plot.points(summary["effect"], np.arange(len(summary))[::-1], "Pooled", colour=1, marker="diamond", size=11)
    return plot.captioned(pooled.caption.adding("Random effects"))


@figure
def responders(pooled: Pooled, study: str | int = 0) -> Plot:
    """A histogram of the effects that the pooled model expects for the people of one study.

    Parameters
    ----------
    pooled : Pooled
        From `pool`.
    study : str or int
        Its name or its position.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.pool(nudging.generate_related_datasets(3, n_samples=200)).plot.responders("study 2")
    <Plot 'Estimated effects in study 2'>
    """
    name = list(pooled.effects)[pooled.position(study)]
    effects, own = pooled.shown_scale * pooled.fitted(name)["prediction"], pooled.table["effect"][name]
    plot = distribution(f"Estimated effects in {name}", f"Effect on {pooled.caption.response}", {"effect": effects})
    return plot.rule(x=pooled.shown_scale * own, name="Its own average", colour=1).captioned(pooled.caption)


@figure
def left_out(model: Pooled | LeftOut) -> Plot:
    """What the best quarter gains in each study, when it is chosen by a model of the other studies.

    Parameters
    ----------
    model : Pooled or LeftOut
        From `pool`, or from its `validate`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.pool(nudging.generate_related_datasets(3, n_samples=200)).plot.left_out()
    <Plot 'Each study, left out'>
    """
    scores = model.validate() if isinstance(model, Pooled) else model
    if not scores.ranks_people:
        raise InputError(scores.verdict)
    rows = scaled(scores.table, scores.shown_scale, "top_quarter_gain")
    plot = forest("Each study, left out", "Top quarter's gain over the average", rows, "top_quarter_gain")
    return plot.rule(x=scores.shown_scale * scores.gain.value, name="Mean", colour=1).captioned(scores.caption)
