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
    """One simulated study. `table` is what a researcher would see, and `truth` what they would not."""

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
        seed, position = self.draft.seed
        name = f"simulated {'related ' * bool(self.domain)}study {position + 1} of seed {seed}"
        return Caption(name, details=(settings_text(self.parameters),))

    @property
    def parameters(self) -> Parameters:
        return self.draft.parameters

    @property
    def features(self) -> list[str]:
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

    @property
    def difference_in_means(self) -> Estimate:
        """The average effect as the study would measure it."""
        return arm_contrast(self.draft.outcome, self.draft.nudge == 1)[0]

    @cached_property
    def truth(self) -> pd.DataFrame:
        """The potential outcomes and `cate`, which is worked out on first use, or is NaN where it cannot be."""
        return self.potential_outcomes.assign(cate=np.nan if self._unknown_stages else self.cate())

    def cate(self, *, sweeps: int = _SWEEPS, progress: Progress = silent) -> Floats:
        """E[treated − control | features] for each row: the best that any model of the features can do."""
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
        """The dataset as that stage of the pipeline left it."""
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
    """Simulate `n` independent studies. `PARAMETERS` lists the twelve keywords and their default ranges.

    A value fixes a parameter. A pair is a range to draw from for each dataset, without its upper end for integers.
    `stages` replaces steps of the pipeline by name; `STAGES` has the usual ones.

    >>> study = generate_datasets(10, avg_correlation=0.1, n_samples=1000, balance=0.3)[0]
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
