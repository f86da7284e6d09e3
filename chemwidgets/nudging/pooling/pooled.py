"""Several studies as one result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_confidence, listing, require_choice
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource, as_table, label, source_name
from chemwidgets.nudging.io.missing import Missing, codes_by_column, may_hold_codes, require_no_codes
from chemwidgets.nudging.learners.intervals import LEVEL, t_multiplier
from chemwidgets.nudging.learners.random_effects import RandomEffects, prediction_interval
from chemwidgets.nudging.pooling.responders import LeftOut, Responders
from chemwidgets.nudging.pooling.scales import scale_factors
from chemwidgets.nudging.pooling.studies import (
    LAYER_NAMES,
    ByStudy,
    Studies,
    Study,
    naming_study,
    read_studies,
    shared_features,
    study_labels,
    study_tables,
)
from chemwidgets.nudging.trials.averages import Adjustment, AverageEffect, average_of
from chemwidgets.nudging.trials.wording import Wording

_STANDARD = "standard deviations"


@dataclass(frozen=True, eq=False, repr=False)
class Pooled(Result):
    """What `pool` gives. Every effect is in the outcome's unit or, if they were standardised, in standard deviations.

    Attributes
    ----------
    effects : dict of AverageEffect
        Each study analysed alone, by its name.
    studies : list
        Each study's `name`, its `trial` as it was read, and its `labels`, which are its domain and type.
    factors : array
        What each study's outcome was multiplied by, to put it on the common scale.
    standardised : bool
        Whether that scale is in standard deviations.
    higher_is_better : bool
        Which way the outcome should go.
    keywords : dict
        Those with which `pool` gives this result again.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> pooled = nudging.pool(nudging.generate_related_datasets(6, n_samples=300, linear=True))
    >>> round(pooled.ate, 2), round(pooled.tau, 2)
    (0.27, 0.0)
    """

    studies: list[Study]
    effects: Mapping[str, AverageEffect]
    factors: Floats  # which put each study's outcome on the common scale
    standardised: bool
    higher_is_better: bool
    keywords: Mapping[str, Any]  # with which the studies' tables pool as this
    _cache: dict[str, Any] = field(default_factory=dict)

    plot = Plots("chemwidgets.nudging.plots", studies="each_study", responders="responders", left_out="left_out")
    _describe = "chemwidgets.nudging.reporting.report:describe_pooled"

    @cached_property
    def _effects_and_variances(self) -> tuple[Floats, Floats]:
        values, errors = np.array([(each.ate, each.std_error) for each in self.effects.values()]).T * self.factors
        return values, errors**2

    @cached_property
    def _combined(self) -> RandomEffects:
        return RandomEffects.of(*self._effects_and_variances)

    @property
    def ate(self) -> float:
        """The average effect over the studies: their random-effects mean."""
        return self._combined.mean.value

    @property
    def std_error(self) -> float:
        """The standard error of the average."""
        return self._combined.mean.std_error

    @property
    def low(self) -> float:
        """The low end of the average's 95% interval."""
        return self._combined.mean.low

    @property
    def high(self) -> float:
        """The high end of the average's 95% interval."""
        return self._combined.mean.high

    @property
    def p_value(self) -> float:
        """The two-sided p-value of the average's being 0."""
        return self._combined.mean.p_value

    @property
    def tau(self) -> float:
        """The standard deviation of the studies' true effects, by Paule and Mandel's method."""
        return self._combined.spread

    @property
    def q(self) -> float:
        """Cochran's Q: the weighted sum of the squared distances of the studies from their mean."""
        return self._combined.q

    @property
    def i_squared(self) -> float:
        """The share of the studies' scatter that is not chance, from 0 to 1."""
        return 1 - min((len(self.studies) - 1) / self.q, 1) if self.q else 0.0

    @property
    def heterogeneity_p(self) -> float:
        """The p-value of all the studies' having one true effect, from `q`."""
        from scipy.special import chdtrc

        return float(chdtrc(len(self.studies) - 1, self.q))

    @cached_property
    def prediction_interval(self) -> tuple[float, float]:
        """Where the true effect of a new study would lie, 95 times in 100. It is NaN with under three studies."""
        return prediction_interval(*self._effects_and_variances)

    def interval(self, confidence: float = LEVEL) -> tuple[float, float]:
        """The limits of the average, at any confidence.

        Parameters
        ----------
        confidence : float
            The confidence level, between 0 and 1.

        Returns
        -------
        tuple of float
            The low and the high limit.
        """
        margin = t_multiplier(len(self.studies) - 1, confidence) * self.std_error
        return self.ate - margin, self.ate + margin

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each study: its `people`, its own `effect` with `std_error`, `low` and `high`, and its `weight`."""
        index, found = pd.Index(list(self.effects), name="study"), self.effects.values()
        numbers = self.factors[:, None] * [(each.ate, each.std_error, each.low, each.high) for each in found]
        labels = pd.DataFrame([study.labels for study in self.studies], index, LAYER_NAMES).dropna(axis=1, how="all")
        effects = pd.DataFrame(numbers, index, ["effect", "std_error", "low", "high"])
        return labels.assign(people=[each.rows for each in found]).join(effects).assign(weight=self._combined.weights)

    @cached_property
    def features(self) -> list[str]:
        """The features that every study has. Only these say who responds."""
        return shared_features([study.trial for study in self.studies])[0]

    @property
    def reading(self) -> pd.DataFrame:
        """How the columns were read. One that was read in several ways has a row for each."""
        rows = pd.concat([each.reading for each in self.effects.values()]).reset_index()
        return rows.drop_duplicates(["column", "role", "unit"]).set_index("column")

    @property
    def _counted(self) -> str:
        simulated = all(source_name(study.trial.source).startswith("simulated") for study in self.studies)
        return f"{len(self.studies)} {'simulated ' * simulated}studies"

    @cached_property
    def caption(self) -> Caption:
        """The studies and their outcome, as they stand under a figure's title."""
        first, sources = self.studies[0].trial, dict.fromkeys(source_name(study.trial.source) for study in self.studies)
        data = self._counted + (
            f" in {listing(sources, 4)}" if all(sources) and "simulated" not in self._counted else ""
        )
        return Caption(data, label(first.outcome, _STANDARD) if self.standardised else first.outcome_label)

    @property
    def shown_scale(self) -> float:
        """:meta private:"""
        return self._words.scale

    @property
    def _words(self) -> Wording:
        first = self.studies[0].trial
        return Wording(first.outcome, 1, f" {_STANDARD}") if self.standardised else Wording.of(first)

    @property
    def verdict(self) -> str:
        """The average, and how far the studies differ."""
        words = self._words
        average = words.effect(self.ate, self.low, self.high)
        sentences = [f"Over {self._counted}, {average[0].lower()}{average[1:]}"]
        if uneven := [name for name, each in self.effects.items() if each.dropouts.p_value * len(self.effects) < 0.05]:
            sentences.insert(
                0, f"Dropout differs between the arms of {listing(uneven, 4)}, which may bias what follows."
            )
        if self.heterogeneity_p < 1 - LEVEL:
            sentences.append(
                f"Their true effects differ, with a standard deviation of {words.amount(self.tau)} "
                f"(I² = {percent(self.i_squared, 2)})."
            )
        else:
            sentences.append(
                f"There is no clear sign that their true effects differ (I² = {percent(self.i_squared, 2)})."
            )
        if len(self.studies) > 2:
            low, high = map(words.signed, self.prediction_interval)
            sentences.append(f"A new study's effect should lie between {low} and {high}.")
        return " ".join(sentences)

    @property
    def notes(self) -> list[str]:
        """What was left out, and what sets a study apart."""
        notes = [f"Features that every study has: {listing(self.features, 30) or 'none'}."]
        if partial := shared_features([study.trial for study in self.studies])[1]:
            notes.append(f"Not used to say who responds, since only some studies have them: {listing(partial, 30)}.")
        if not any(study.labels for study in self.studies):
            notes.append("No study has a domain or a type of nudge, so each borrows from all others alike.")
        for name, effect in self.effects.items():
            trial = effect.trial
            own = [effect.verdict] * (effect.dropouts.differ or bool(trial.confounding))
            own += [f"Compared{trial.design_words.removeprefix(',')}."] * bool(trial.design_words)
            notes += [f"In {name}: {' '.join(own + trial.notes)}"] if own or trial.notes else []
        return notes

    def _model(self, progress: Progress = silent) -> Responders:
        """The model of who responds, which is fitted on first use."""
        if "model" not in self._cache:
            self._cache["model"] = Responders.of(self.studies, self.factors, self.features, progress)
        model: Responders = self._cache["model"]
        return model

    def validate(self, *, progress: Progress = silent) -> LeftOut:
        """Score the model of who responds on each study in turn, after a fit without that study.

        With over 20 studies, they are left out in 20 random groups.

        Parameters
        ----------
        progress : callable
            Called now and then with the fraction done and a message.

        Returns
        -------
        LeftOut
            What the quarter that was ranked best gains in each study, and over all of them.
        """
        if "left out" not in self._cache:
            model, sign = self._model(stage(progress, 0, 0.4)), 1 if self.higher_is_better else -1
            caption = self.caption.adding(f"{'Higher' if sign > 0 else 'Lower'} is better")
            self._cache["left out"] = model.left_out(sign, caption, self._words, stage(progress, 0.4, 1))
        found: LeftOut = self._cache["left out"]
        return found

    def predict(
        self,
        table: TableSource,
        *,
        study: str | int | None = None,
        domain: str | None = None,
        nudge_type: str | None = None,
        missing: Missing | None = None,
    ) -> pd.Series:
        """The effect on each of some people.

        Parameters
        ----------
        table : DataFrame or path
            The people, with the shared features.
        study : str or int, optional
            The name or the position of the study whose setting they are in. By default it is the study that the
            table is, or was cut from, and failing that a new one.
        domain, nudge_type : str, optional
            Those of a new study. By default they are the table's own, if it has any.
        missing : list of float, optional
            Codes for a gap, beside the studies'. None asks about any number that looks like one.

        Returns
        -------
        Series
            Under the table's index. `prediction` takes the same keywords, and adds limits.

        Examples
        --------
        >>> from chemwidgets import nudging
        >>> studies = nudging.generate_related_datasets(6, n_samples=300)
        >>> len(nudging.pool(studies).predict(studies[0].table, study="study 1"))
        300
        """
        limits = self.prediction(table, study=study, domain=domain, nudge_type=nudge_type, missing=missing)
        return limits["prediction"].rename("effect")

    def prediction(
        self,
        new: TableSource,
        confidence: float = LEVEL,
        *,
        study: str | int | None = None,
        domain: str | None = None,
        nudge_type: str | None = None,
        missing: Missing | None = None,
    ) -> pd.DataFrame:
        """`predict`, with limits for the mean effect among people who have each row's features.

        Parameters
        ----------
        new : DataFrame or path
            The people, with the shared features.
        confidence : float
            The confidence level, between 0 and 1.
        study : str or int, optional
            The name or the position of the study whose setting they are in. None chooses as `predict` does.
        domain, nudge_type : str, optional
            Those of a new study. None takes the table's own, if it has any.
        missing : list of float, optional
            Codes for a gap, beside the studies'. None asks about any number that looks like one.

        Returns
        -------
        DataFrame
            `prediction`, `low` and `high`, under the table's index.
        """
        multiplier, table = t_multiplier(np.inf, checked_confidence(confidence)), as_table(new)
        stated = {layer: text for layer, text in zip(LAYER_NAMES, (domain, nudge_type), strict=True) if text}
        if study is not None and stated:
            raise InputError("Name a study, or the domain and type of a new one, but not both.")
        position = self.position(study) if study is not None else None if stated else self._recognised(table)
        x = self._encoded(table, missing)
        effects, errors = self._model().effects(x, study_labels(table) | stated if position is None else position)
        limits = {"prediction": effects, "low": effects - multiplier * errors, "high": effects + multiplier * errors}
        is_proportion = self.studies[0].trial.is_yes_no and not self.standardised
        return pd.DataFrame(limits, table.index).clip(*((-1, 1) if is_proportion else (None, None)))

    def fitted(self, study: str | int = 0) -> pd.DataFrame:
        """`prediction` for the people of one of the studies.

        Parameters
        ----------
        study : str or int
            Its name or its position.

        Returns
        -------
        DataFrame
            `prediction` and the 95% limits `low` and `high`, for each row in use.
        """
        trial = self.studies[self.position(study)].trial
        return self.prediction(trial.table, study=study, missing=())

    def position(self, study: str | int) -> int:
        """Where a study stands, given its name or its position.

        :meta private:
        """
        names = list(self.effects)
        if isinstance(study, int | np.integer) and str(study) not in names and -len(names) <= study < len(names):
            return int(study) % len(names)
        require_choice(str(study), names, "study")
        return names.index(str(study))

    def _recognised(self, table: pd.DataFrame) -> int | None:
        sources = [study.trial.source for study in self.studies]
        same = [at for at, source in enumerate(sources) if source is table or source.equals(table)]
        same = same or [at for at, source in enumerate(sources) if source_name(source) == source_name(table) != ""]
        return same[0] if len(same) == 1 else None

    def _encoded(self, table: pd.DataFrame, missing: Missing | None) -> Floats:
        if absent := [name for name in self.features if name not in table.columns]:
            raise InputError(
                f"{source_name(table) or 'The table'} lacks {listing(map(repr, absent))}, which the model uses."
            )
        encoder, trials = self._model().encoder, [study.trial for study in self.studies]
        own, coding = codes_by_column(missing, table.columns.tolist()), encoder.coding
        coding = replace(coding, missing={name: (*coding.missing[name], *own.get(name, ())) for name in self.features})
        if missing is None:
            numeric = [
                name for name in self.features if all(each.coding.is_numeric(each.table, name) for each in trials)
            ]
            values = {name: coding.numbers(table, name) for name in numeric}
            doubtful = [name for name in numeric if may_hold_codes(values[name])]
            seen = {name: np.concatenate([coding.numbers(each.table, name) for each in trials]) for name in doubtful}
            require_no_codes(values, seen)
        return replace(encoder, coding=coding).encode(table)

    def _sections(self) -> Sequence[Section]:
        return [self.verdict, self.table, *self.notes]


def pool(
    studies: Studies,
    outcome: str = "outcome",
    treatment: str = "nudge",
    *,
    study: str | None = None,
    domains: ByStudy = None,
    nudge_types: ByStudy = None,
    standardise: bool | None = None,
    leave_out: Sequence[str] = (),
    adjust: Adjustment = False,
    higher_is_better: bool = True,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    progress: Progress = silent,
    **shared: Any,
) -> Pooled:
    """Pool several two-arm studies: their average effect, how they differ, and who responds.

    Parameters
    ----------
    studies : list or dict of DataFrame, path or Dataset; or one table
        From 2 to 200 studies, each with a row for each person. A dict's keys name them.
    outcome, treatment : str
        The columns of what was measured, and of the arms.
    study : str, optional
        The column that tells the studies of one table apart. None looks for one called "study" or the like.
    domains, nudge_types : list, dict by study, or str, optional
        Each study's field and its kind of nudge, or the column that holds them. Studies that share these borrow most
        from each other. None takes columns called "domain" and "nudge_type", if there are any.
    standardise : bool, optional
        Give each study's effect in standard deviations of its outcome. None asks if the scales seem to differ.
    leave_out : list of str
        Columns that are no features, in whichever studies have them.
    adjust : bool or "impute"
        Adjust each study's average for its features: on complete rows or, with "impute", on every row.
    higher_is_better : bool
        Which way the outcome should go.
    options : dict by study, optional
        Keywords for single studies, such as `{"Leeds": {"blocks": "ward", "outcome": "paid"}}`.
    progress : callable
        Called now and then with the fraction done and a message.
    **shared
        Keywords of `estimate` that say how every study is to be read: `blocks`, `cluster`, `missing` and so on. A
        column of blocks or clusters counts in the studies that have it.

    Returns
    -------
    Pooled
        The average, the spread between the studies, and a model of who responds.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> pooled = nudging.pool(nudging.generate_related_datasets(4, n_samples=500, noise_frac=0.2, linear=True))
    >>> pooled.table["effect"].round(2).tolist()
    [0.41, 0.14, 0.28, 0.28]
    """
    tables = study_tables(studies, study)
    shared |= {"leave_out": [leave_out] if isinstance(leave_out, str) else list(leave_out)} if leave_out else {}
    if all(source_name(table).startswith("simulated") and "domain" in table.attrs for table in tables.values()):
        shared = {"cluster": False, "blocks": False, "missing": ()} | shared  # the simulator leaves nothing in doubt
        standardise = bool(standardise)
    shared, labels = (
        {"outcome": outcome, "treatment": treatment} | shared,
        {"domain": domains, "nudge_type": nudge_types},
    )
    read, effects = read_studies(tables, labels, shared, options or {}, progress), {}
    for each in read:
        with naming_study(each.name, {}):
            effects[each.name] = average_of(each.trial, adjust, progress)
            if not effects[each.name].std_error:
                raise InputError("The outcome does not vary within the arms, so the study cannot be weighted.")
    keywords = {"domains": _labels(read, "domain"), "nudge_types": _labels(read, "nudge_type"), **shared}
    keywords |= {"standardise": standardise, "adjust": adjust, "higher_is_better": higher_is_better, "options": options}
    return Pooled(read, effects, scale_factors(read, standardise), bool(standardise), bool(higher_is_better), keywords)


def _labels(studies: list[Study], layer: str) -> dict[str, str]:
    return {study.name: study.labels[layer] for study in studies if layer in study.labels}
