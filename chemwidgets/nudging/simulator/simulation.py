"""Simulated studies, with the truth that a real one hides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_seed, listing, require_choice, whole_number
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.nudging.learners.intervals import Estimate, arm_contrast
from chemwidgets.nudging.simulator.conditional import conditional_effect
from chemwidgets.nudging.simulator.parameters import (
    Parameters,
    Span,
    draw_parameters,
    require_room,
    settings_text,
    spans_for,
)
from chemwidgets.nudging.simulator.stages import STAGES, Draft, Stage, stream

MOST_DATASETS = 100_000
_SWEEPS = 64
_STAGES_BEHIND_CATE = ("draw", "bend", "coarsen")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Printable):
    """One simulated study. `table` is what a researcher would see, and `truth` is what they would not.

    Attributes
    ----------
    draft : Draft
        The study as the last stage of the simulator left it.
    stages : dict
        The functions that made it, by name.
    domain, nudge_type : str or None
        Those of a study from `generate_related_datasets`.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> study = nudging.generate_datasets(1, n_samples=200)[0]
    >>> list(study.truth.columns)
    ['control', 'treated', 'individual_effect', 'cate']
    """

    draft: Draft
    stages: Mapping[str, Stage]
    domain: str | None = None  # of a related study
    nudge_type: str | None = None
    _cates: dict[int, Floats] = field(default_factory=dict)
    _drafts: dict[str, Draft] = field(default_factory=dict)

    plot = Plots(
        "chemwidgets.nudging.plots",
        outcomes="study_outcomes",
        true_effect="true_effect",
        correlations="correlations",
        stage="stage",
    )

    @cached_property
    def caption(self) -> Caption:
        """The study's seed and settings, as they stand under a figure's title."""
        seed, position = self.draft.seed
        name = f"simulated {'related ' * bool(self.domain)}study {position + 1} of seed {seed}"
        return Caption(name, details=(settings_text(self.parameters),))

    @property
    def parameters(self) -> Parameters:
        """The value that each of the twelve parameters took in this study."""
        return self.draft.parameters

    @property
    def features(self) -> list[str]:
        """The names of the feature columns."""
        return list(self.draft.features)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The features, `outcome` and `nudge`."""
        table = pd.DataFrame({**self.draft.features, "outcome": self.draft.outcome, "nudge": self.draft.nudge})
        table.attrs["origin"] = self.caption.data
        if self.domain:
            table.attrs |= {"domain": self.domain, "nudge_type": self.nudge_type}
        return table

    @cached_property
    def correlation(self) -> pd.DataFrame:
        """Of the latent normals: the features, then the outcomes N and C."""
        names = [*self.draft.names, "N", "C"]
        return pd.DataFrame(self.draft.correlation, index=names, columns=names)

    @cached_property
    def potential_outcomes(self) -> pd.DataFrame:
        """`control`, `treated` and their difference, `individual_effect`, all without noise."""
        control, treated = self.draft.control, self.draft.treated
        return pd.DataFrame({"control": control, "treated": treated, "individual_effect": treated - control})

    @property
    def ate(self) -> float:
        """The realised average effect. A cubic moves it away from `nudge_avg`."""
        return float(np.mean(self.draft.treated - self.draft.control))

    @cached_property
    def difference_in_means(self) -> Estimate:
        """The average effect as the study would measure it."""
        return arm_contrast(self.draft.outcome, self.draft.nudge == 1)[0]

    @cached_property
    def truth(self) -> pd.DataFrame:
        """The potential outcomes and `cate`, which is worked out on first use, or is NaN where it cannot be."""
        return self.potential_outcomes.assign(cate=np.nan if self._unknown_stages else self.cate())

    def cate(self, *, sweeps: int = _SWEEPS, progress: Progress = silent) -> Floats:
        """The true conditional effect: the mean effect among people with each row's features.

        It is the best that any model of the features can do.

        Parameters
        ----------
        sweeps : int
            How long to sample. The error falls with its square root.
        progress : callable
            Called now and then with the fraction done and a message.

        Returns
        -------
        array
            One effect for each row of `table`.
        """
        if self._unknown_stages:
            raise InputError(
                f"The conditional effect is not known once {listing(self._unknown_stages)} is replaced. "
                "Score against potential_outcomes['individual_effect'] instead."
            )
        if (sweeps := whole_number(sweeps, "sweeps", 1, 100_000)) not in self._cates:
            self._cates[sweeps] = conditional_effect(self.draft, sweeps, progress)
        return self._cates[sweeps].copy()

    @property
    def _unknown_stages(self) -> list[str]:
        return [name for name in _STAGES_BEHIND_CATE if self.stages[name] is not STAGES[name]]

    def after(self, stage: str) -> Draft:
        """The study part of the way through the simulator.

        Parameters
        ----------
        stage : {"correlate", "draw", "bend", "assign", "add_noise", "coarsen"}
            The last stage to run.

        Returns
        -------
        Draft
            Its `table` has every column that exists by then.
        """
        require_choice(stage, self.stages, "stage")
        if stage not in self._drafts:
            names = list(self.stages)
            so_far = {name: self.stages[name] for name in names[: names.index(stage) + 1]}
            blank = Draft(self.parameters, self.draft.seed, self.draft.correlation, family=self.draft.family)
            self._drafts[stage] = run_stages(blank, so_far)
        return self._drafts[stage]

    def _sections(self) -> Sequence[Section]:
        return [
            f"A simulated study of {len(self.draft.outcome):,} people, with an average effect of {figures(self.ate)}",
            pd.DataFrame({"value": pd.Series(self.parameters, dtype=object)}),
        ]


def generate_datasets(
    n: int = 1,
    *,
    seed: int = 0,
    stages: Mapping[str, Stage] | None = None,
    progress: Progress = silent,
    **parameters: Any,
) -> list[Dataset]:
    """Simulate independent studies whose truth is known.

    Parameters
    ----------
    n : int
        How many studies.
    seed : int
        Of every draw. With one seed, changing a parameter keeps the rest of the draw.
    stages : dict, optional
        Functions from a `Draft` to a `Draft`, by the name of the stage in `STAGES` that each replaces. None keeps all.
    progress : callable
        Called now and then with the fraction done and a message.
    **parameters
        Any of those below. A value fixes it. A pair is a range from which each study draws its own, without the upper
        end for whole numbers, so 2 to 9 is `(2, 10)`. One that is left out is drawn from its default range.

        - `n_samples`: the people in a study (500 to 4,999).
        - `balance`: the share of them who are nudged (0.2 to 0.8).
        - `nudge_avg`: the average effect, before any cubic (0.05 to 0.5).
        - `noise_frac`: f, where the noise has a standard deviation of f/(1 − f) (0 to 0.99).
        - `control_unique`: 0 if the same traits drive both arms, and 1 if different traits do (0 to 1).
        - `control_precision`: how strongly the control outcome depends on the person (0.2 to 1).
        - `n_features_uncorrelated`: features that are not correlated with each other (2 to 9).
        - `n_features_correlated`: features that are correlated with all the others (0 to 9).
        - `avg_correlation`: how much the features say about each other and the outcomes (0.05 to 0.3).
        - `linear`: if False, every column passes through a random cubic (either).
        - `n_rescale`: features after age and gender that become categories, as far as there are any (0 to 3).
        - `n_layers`: the levels of each of those categories (2 to 4).

    Returns
    -------
    list of Dataset
        Each has the `table` that a researcher would see, and its `truth`.

    Raises
    ------
    InputError
        If any draw from these ranges would be impossible, whatever the seed.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> study = nudging.generate_datasets(10, avg_correlation=0.1, n_samples=1000, balance=0.3)[0]
    >>> int(study.table["nudge"].sum())
    300
    """
    n, seed, spans = whole_number(n, "n", 0, MOST_DATASETS), checked_seed(seed), spans_for(parameters)
    require_room(n, spans)
    for name in stages or {}:
        require_choice(name, STAGES, "stage")
    datasets = []
    for position in range(n):
        progress(position / n, "Simulating studies")
        datasets.append(simulate(spans, seed, position, {**STAGES, **(stages or {})}))
    return datasets


def simulate(spans: Mapping[str, Span], seed: int, position: int, stages: Mapping[str, Stage] = STAGES) -> Dataset:
    """The dataset at one position of the list that a seed gives."""
    parameters = draw_parameters(spans, stream((seed, position), "parameters"))
    return Dataset(run_stages(Draft(parameters, (seed, position)), stages), stages)


def run_stages(draft: Draft, stages: Mapping[str, Stage]) -> Draft:
    for name, stage in stages.items():
        draft = stage(draft)
        if not isinstance(draft, Draft):
            raise InputError(f"The stage {name!r} must return a Draft, such as dataclasses.replace(draft, ...).")
    return draft
