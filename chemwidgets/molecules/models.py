"""A trained model, and what it says of new molecules."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, NeedsChoice, checked_confidence, listing
from chemwidgets.common.files import FilePath
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import Reading
from chemwidgets.common.results import Result
from chemwidgets.common.structures.smiles import parse
from chemwidgets.common.tables import TableSource, annotate, label, split_unit, typed, units_of
from chemwidgets.molecules.chemistry.conditions import Conditions
from chemwidgets.molecules.chemistry.features import Molecules, map_chunks, parse_all, parse_chunk
from chemwidgets.molecules.chemistry.fragments import Similarity, fingerprints
from chemwidgets.molecules.io.columns import IDENTIFIER, MOLECULE, column_of, named_column, read_roles
from chemwidgets.molecules.io.labelled import describe_left_out
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.model_files import save_models
from chemwidgets.molecules.io.reading import beside, with_plain_numbers, with_row_numbers
from chemwidgets.molecules.io.targets import Classes, as_written
from chemwidgets.molecules.learners.bounds import root_mean_square
from chemwidgets.molecules.learners.intervals import LEVEL
from chemwidgets.molecules.learners.probabilities import HasSkill, Skill
from chemwidgets.molecules.learners.trained import NUMBERS, STRIPPED, Trained
from chemwidgets.molecules.logarithms import error_factors, explained
from chemwidgets.molecules.wording import amount, bare, error_in_words, measurements

MOST_REMEMBERED = 100_000
_LEAST_USEFUL_R2, _LEAST_USEFUL_AUC = 0.1, 0.6
SHARING = "A model's file holds its training structures and their values, so sharing it shares them."


class Model(Trained, Result):
    """A trained model. Its verdict, `rmse`, `r2` and main figure rest on molecules that were held out of the fit.

    Attributes
    ----------
    target, unit, source : str
        The heading and the unit of what is predicted, and the training table's name.
    method : str
        How it predicts, in words.
    n_molecules, n_structures : int
        How many rows it was trained on, and how many different structures they hold.
    smiles, values, sides : ndarray
        The training rows, as a `Dataset` has them. Of more than 100,000, a sample is kept.
    left_out : DataFrame
        The rows that could not be used, each with its `problem`.
    held_out : object
        Its `predictions` are for the training rows at the positions `rows`, each made without that molecule.
    recipe, predictor, conditions, columns, names, findings : object
        The settings, the fitted numbers, and what was read from the table.
    model_file, table_file, is_one_of_several : str, str, bool
        Where the model came from, for the code in its report.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40), model="ridge", penalty=1)
    >>> model.target, model.unit, model.n_molecules
    ('gap', 'eV', 40)
    """

    plot = Plots("chemwidgets.molecules.plots", "held_out", "residuals", "spread", "candidate")
    _describe = "chemwidgets.molecules.report:describe"

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the training table: its role, its unit, whether stated or guessed, and why."""
        return self.columns.frame()

    @property
    def rmse(self) -> float:
        """The error on training molecules that were held out in turn; what to expect of others like them."""
        return self.predictor.calibration.rmse

    @property
    def r2(self) -> float:
        """The share of the variance that is predicted in the held-out molecules, on the model's own scale."""
        if self.predictor.is_log:
            return explained(self._factors)
        rows = self.held_out.rows if len(self.held_out.rows) else slice(None)
        variance = root_mean_square(None, self.values[rows], self.sides[rows]) ** 2
        return 1 - self.rmse**2 / variance if variance else float("nan")

    @property
    def _factors(self) -> tuple[float, float]:
        rows = self.held_out.rows
        return error_factors(self.held_out.predictions, self.values[rows], self.sides[rows])

    @property
    def classes(self) -> Classes:
        """Your words for no and for yes; none for a target of numbers."""
        return self.predictor.classes

    @property
    def stripped(self) -> pd.DataFrame:
        """The training rows that are modelled as their parent, and what was stripped from each."""
        return self.findings.stripped

    @property
    def conflicts(self) -> pd.DataFrame:
        """The training rows of each structure whose values disagree, the worst `conflict` first."""
        return self.findings.conflicts

    @property
    def score_in_words(self) -> str:
        """The held-out RMSE and R², for a caption."""
        return error_in_words(self.rmse, self.unit, self.r2, is_log=self.predictor.is_log)

    @property
    def label(self) -> str:
        """The target's heading with its unit."""
        return label(self.target, self.unit)

    @property
    def response(self) -> str:
        """What `prediction` is."""
        return f"probability that {self.target} is {self.classes[1]!r}" if self.classes else self.label

    @property
    def caption(self) -> Caption:
        """What figures say of the data and the model.

        :meta private:
        """
        return Caption(self.source, self.label, details=(f"Model: {self.method}",))

    @property
    def _on_held_out(self) -> str:
        rows = len(self.held_out.rows)
        tested = measurements(rows, self.held_out.n_structures) if rows else "molecules"
        return f"On {tested} that were held out of its fit"

    @property
    def verdict(self) -> str:
        """How well it predicts molecules that it has not seen, in a sentence."""
        error = f"an RMSE of {amount(self.rmse, self.unit)}"
        opening = f"{self._on_held_out}, the model predicts {bare(self.target, self.unit)} with {error}"
        if self.predictor.is_log:
            own, constant = (figures(factor, 2) for factor in self._factors)
            return (
                f"{self._on_held_out}, the model predicts {bare(self.target, self.unit)} typically within a factor of "
                f"{own}. Guessing one value for all would be out by a factor of {constant}."
            )
        if np.isnan(self.r2):
            return f"{opening}, but their values are all the same, so there is nothing to learn."
        if self.r2 < _LEAST_USEFUL_R2:
            return f"{opening} (R² {self.r2:.2f}), which is little or no better than guessing the mean."
        guess = amount(self.rmse / np.sqrt(1 - self.r2) if self.r2 < 1 else self.values.std(), self.unit)
        return f"{opening} (R² {self.r2:.3f}). Guessing the mean would give {guess}."

    @property
    def notes(self) -> list[str]:
        """What was guessed, left out, stripped or in conflict, and what the error does not cover."""
        unsaved = "This model's file kept the size of its held-out errors, but not the predictions. Train it again "
        return [
            *self.columns.notes,
            *filter(None, [describe_left_out(self.left_out)]),
            *self.findings.notes,
            *([] if len(self.held_out.rows) else [f"{unsaved}to see them."]),
            "The error holds for molecules like those in training. For new skeletons, test on a scaffold split.",
            SHARING,
        ]

    def predict(
        self,
        molecules: Iterable[str] | TableSource,
        *,
        smiles: str | None = None,
        roles: Mapping[str, str] | None = None,
        conditions: Mapping[str, Any] | None = None,
        confidence: float = LEVEL,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """Predict the target of new molecules, with intervals.

        Parameters
        ----------
        molecules : list of str, DataFrame or path
            SMILES, or any table, SDF or list of them.
        smiles : str, optional
            The column of structures. None finds it by its content.
        roles : dict, optional
            Roles by column, such as ``{'lot': 'identifier'}``, where the guess is wrong.
        conditions : dict, optional
            For each of the model's conditions that the table lacks: one value, or one for each molecule.
        confidence : float
            The share of true values that the intervals should hold.
        progress : callable, optional
            Called with the share that is done and a message.

        Returns
        -------
        DataFrame
            A row for each molecule, in order. After the table's own columns as typed come `prediction`, `low` and
            `high` in the target's unit, `unfamiliar`, and `problem`: why the numbers are NaN. If any molecule is
            predicted as its parent, `stripped` says what it lost. A `Classifier` gives probabilities, and the
            `predicted class`.

        Examples
        --------
        >>> from chemwidgets import molecules
        >>> model = molecules.train(molecules.example(60), model="ridge")
        >>> model.predict(["Nc1cccs1.Cl", "Nc1cccs1"])["stripped"].tolist()
        ['Cl', '']
        """
        work = partial(self.predictor, confidence=checked_confidence(confidence))
        table, given, settings = self.questions(molecules, smiles, roles, conditions)
        parts = map_chunks(work, given.to_numpy(object), settings, self.predictor.features, progress, "Predicting")
        found = pd.concat(list(parts))
        found = found if (found[STRIPPED] != "").any() else found.drop(columns=STRIPPED)
        found = found.set_axis(given.index) if table is None else beside(table, found)
        if confidence != LEVEL:
            found.attrs = {**found.attrs, "confidence": confidence}  # for `rank`
        if self.predictor.is_log:
            found.attrs = {**found.attrs, "is_log": True}
        if self.classes:
            found.attrs = {**found.attrs, "classes": list(self.classes)}
        return annotate(found, units=dict.fromkeys(NUMBERS, self.unit) if self.unit and not self.classes else {})

    def questions(
        self,
        molecules: Iterable[str] | TableSource,
        smiles: str | None = None,
        roles: Mapping[str, str] | None = None,
        conditions: Mapping[str, Any] | None = None,
    ) -> tuple[pd.DataFrame | None, pd.Series, Conditions]:
        """What `predict` is asked: the table to hand back, if it is no mere list; its SMILES; and their conditions.

        :meta private:
        """
        if (given := _listed(molecules)) is not None:
            return None, given, self.conditions_of(pd.DataFrame(index=given.index), conditions)
        table = ChunkedTable(cast(TableSource, molecules), as_text=True).whole()
        reading, settings = self.read_candidates(table, smiles, roles), self.conditions_of(table, conditions)
        given = table[column_of(reading, MOLECULE)]
        if not isinstance(molecules, pd.DataFrame):
            table = with_plain_numbers(table if reading.columns(IDENTIFIER) else with_row_numbers(table))
        return table, given, settings

    def condition_columns(self, table: pd.DataFrame) -> dict[str, str]:
        """For each of the model's conditions that a table has, its column there.

        :meta private:
        """
        found: dict[str, str] = {}
        for condition in self.conditions.columns:
            for name in (condition.name, split_unit(condition.name)[0]):
                with suppress(InputError):
                    found.setdefault(condition.name, named_column(table, name))
        return found

    def conditions_of(self, table: pd.DataFrame, stated: Mapping[str, Any] | None = None) -> Conditions:
        """The conditions of each row of a table, from its columns or as `stated`, in the model's units.

        :meta private:
        """
        own = pd.DataFrame(columns=[condition.name for condition in self.conditions.columns])
        if stated and not self.conditions:
            raise InputError("This model was trained with no conditions, so it cannot take any.")
        said, columns = {named_column(own, name): value for name, value in (stated or {}).items()}, {}
        headings = self.condition_columns(table)
        for condition in self.conditions.columns:
            name = condition.name
            if name in said:
                if np.isscalar(said[name]):
                    condition.require_readable(said[name])
                columns[name] = np.full(len(table), said[name], object) if np.isscalar(said[name]) else list(said[name])
                if len(columns[name]) != len(table):
                    raise InputError(f"There are {len(columns[name])} values of {name} for {len(table)} molecules.")
            elif name in headings:
                unit = units_of(table).get(headings[name], "") if condition.kind == "number" and condition.unit else ""
                columns[name] = condition.in_own_unit(typed(table, headings[name]), unit)
            else:
                raise InputError(
                    f"The model needs each molecule's {name}. Add that column.",
                    f"Or pass conditions={{{name!r}: {condition.usual!r}}}.",
                )
        return Conditions.of(self.conditions.columns, columns)

    def prediction(self, new: Iterable[str] | TableSource, confidence: float = LEVEL) -> pd.DataFrame:
        """What `predict` gives, under the name that every tool's result has.

        Parameters
        ----------
        new : list of str, DataFrame or path
            The molecules.
        confidence : float
            The share of true values that the intervals should hold.

        Returns
        -------
        DataFrame
            A row for each.
        """
        return self.predict(new, confidence=confidence)

    def read_candidates(
        self, table: pd.DataFrame, smiles: str | None = None, roles: Mapping[str, str] | None = None
    ) -> Reading:
        """How a table to predict is read. A choice among columns of SMILES that was made in training holds.

        :meta private:
        """
        read = partial(read_roles, table, [MOLECULE], roles=roles, conditions=self.condition_columns(table).values())
        try:
            return read(smiles=smiles)
        except NeedsChoice as doubt:
            chosen = column_of(self.columns, MOLECULE)
            if chosen not in doubt.choices or not doubt.choices.keys() <= self.columns.entries.keys():
                raise
        return read(smiles=chosen)

    @cached_property
    def known(self) -> Molecules:
        """The training molecules, parsed.

        :meta private:
        """
        return parse_all(self.smiles, (), self.predictor.salts, self.conditions)[0]

    @cached_property
    def _similarity(self) -> Similarity:
        return Similarity(fingerprints(self.known.graphs))

    def nearest(self, smiles: str, count: int = 3, *, conditions: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """The training molecules that are most like one of yours, each listed once.

        Parameters
        ----------
        smiles : str
            The molecule.
        count : int
            How many to list.
        conditions : dict, optional
            As for `predict`. A molecule's value is the one under these conditions, if it has one.

        Returns
        -------
        DataFrame
            Their `smiles`, `value` and `similarity`, which runs from 0 to 1 for the same counts of fragments.
        """
        molecule, (problem,) = parse_chunk([smiles], (), self.predictor.salts)
        if problem:
            raise InputError(f"That SMILES cannot be read: {problem}.")
        similarity = self._similarity(fingerprints(molecule.graphs))[0]
        differences = np.zeros(len(similarity), int)
        if conditions:
            asked = self.conditions_of(pd.DataFrame(index=[0]), conditions)
            differences += sum(known != own for known, own in zip(self.conditions.cells, asked.cells, strict=True))
        order = np.lexsort((differences, -similarity))
        rows = order[~pd.Index(self.known.graphs.identities[order]).duplicated()][:count]
        values = as_written(self.values[rows], self.sides[rows], self.classes)
        found = pd.DataFrame({"smiles": self.smiles[rows], "value": values, "similarity": similarity[rows]})
        return found.assign(conditions=list(map(self.conditions.in_words, rows))) if self.conditions else found

    def save(self, path: FilePath) -> None:
        """Write the model as plain arrays, for `load_model`.

        The file holds the training structures and their values (of more than 100,000, a sample), with their
        conditions and the table's name and headings. Whoever gets the file can read them.

        Parameters
        ----------
        path : path
            Such as `model.npz`.
        """
        save_models([self], path)

    def _sections(self) -> list[Section]:
        count = measurements(self.n_molecules, self.n_structures)
        notes = *filter(None, [describe_left_out(self.left_out)]), *self.findings.notes
        given = listing(column.name for column in self.conditions.columns)
        trained = f"Trained on {count}{f', allowing for {given}' * bool(given)}. {self._held_out_score}."
        return [f"{self.label}: {self.method}", trained, *self.columns.summary(), *notes, SHARING]

    @property
    def _held_out_score(self) -> str:
        factor = f", or typically a factor of {figures(self._factors[0], 2)}" if self.predictor.is_log else ""
        return f"Held-out RMSE: {amount(self.rmse, self.unit)}{factor}"


class Classifier(HasSkill, Model):
    """A model of yes or no. Its `prediction` is the probability of `classes[1]`, and `rmse` is that of those.

    Attributes
    ----------
    target, unit, source : str
        The heading and the unit of what is predicted, and the training table's name.
    method : str
        How it predicts, in words.
    n_molecules, n_structures : int
        How many rows it was trained on, and how many different structures they hold.
    smiles, values, sides : ndarray
        The training rows, as a `Dataset` has them. Of more than 100,000, a sample is kept.
    left_out : DataFrame
        The rows that could not be used, each with its `problem`.
    held_out : object
        Its `predictions` are for the training rows at the positions `rows`, each made without that molecule.
    recipe, predictor, conditions, columns, names, findings : object
        The settings, the fitted numbers, and what was read from the table.
    model_file, table_file, is_one_of_several : str, str, bool
        Where the model came from, for the code in its report.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> table = molecules.example(60).assign(gap=lambda rows: rows["gap"] < rows["gap"].median())
    >>> molecules.train(table, "gap", model="ridge", penalty=1).predict(["c1ccsc1"]).columns[-1]
    'predicted class'
    """

    plot = Plots("chemwidgets.molecules.plots", "roc", "precision_recall", "calibration", "spread", "candidate")

    @property
    def skill(self) -> Skill:
        """Of the held-out probabilities: `roc_auc`, `average_precision`, `brier`, `curves` and `reliability`."""
        return Skill(self.held_out.predictions, self.values[self.held_out.rows])

    @property
    def _held_out_score(self) -> str:
        return f"It gives the probability of {self.classes[1]!r}. Held out: {self.score_in_words}"

    @property
    def verdict(self) -> str:
        """How well it tells the classes apart in molecules that it has not seen, in a sentence."""
        no, yes = self.classes
        opening = f"{self._on_held_out}, the model tells {self.target} {yes!r} from {no!r} with a ROC AUC of"
        if not self.roc_auc >= _LEAST_USEFUL_AUC:
            return f"{opening} {self.roc_auc:.2f}, which is little or no better than guessing."
        return (
            f"{opening} {self.roc_auc:.3f}. Its average precision is {self.average_precision:.3f}, "
            f"where {percent(self.skill.share)} are {yes!r}."
        )


def model_of(trained: Trained) -> Model:
    return (Classifier if trained.predictor.classes else Model)(**vars(trained))


def _listed(molecules: Any) -> pd.Series | None:
    """The SMILES of a list or a Series; None for a table."""
    if isinstance(molecules, pd.Series):
        return molecules
    if (
        isinstance(molecules, Iterable)
        and not isinstance(molecules, pd.DataFrame | str | bytes)
        and not hasattr(molecules, "read")
    ):
        return pd.Series(list(molecules), dtype=object)
    if isinstance(molecules, str) and not Path(molecules[:255]).exists() and not isinstance(parse(molecules), str):
        raise InputError(f"A lone string is taken as a path. For one molecule, give a list: [{molecules!r}].")
    return None
