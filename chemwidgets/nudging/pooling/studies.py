"""Reading several studies, so that they share their features and the scale of their outcome."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import NOT_USED, Levels, fold
from chemwidgets.common.tables import TableSource, as_table, source_name
from chemwidgets.nudging.io.coding import Coding
from chemwidgets.nudging.io.columns import CATEGORY, FEATURE, guess_columns
from chemwidgets.nudging.io.reading import MOST_ROWS, read_trial
from chemwidgets.nudging.io.timing import require_balance
from chemwidgets.nudging.simulator.simulation import Dataset
from chemwidgets.nudging.trials.encoding import Encoder
from chemwidgets.nudging.trials.trials import Trial

MOST_STUDIES = 200
LAYER_NAMES = ("domain", "nudge_type")
_HEADINGS = {"domain": ("domain", "nudgedomain", "nudge_domain"), "nudge_type": ("nudge_type", "nudgetype", "type")}
_STUDY_HEADINGS = ("study", "study_id", "studyid", "trial", "experiment")
_FEWEST_ROWS = 4
_MAIN = ("outcome", "treatment")
_COLUMN_OPTIONS = ("cluster", "blocks")

Studies = Iterable[Dataset | TableSource] | Mapping[str, Dataset | TableSource] | TableSource
ByStudy = Mapping[str, str] | Iterable[str] | str | None


@dataclass(frozen=True, eq=False)
class Study:
    """`labels` has its domain and its type, where they are known."""

    name: str
    trial: Trial
    labels: Mapping[str, str]


def study_tables(studies: Studies, study: str | None = None) -> dict[str, pd.DataFrame]:
    """Each study's table by its name, from what `pool` takes."""
    given: Any = studies
    if isinstance(given, pd.DataFrame | str | bytes) or not isinstance(given, Iterable) or hasattr(given, "read"):
        tables = _parted(as_table(cast(TableSource, given)), study)
    else:
        sources = list(given.values() if isinstance(given, Mapping) else given)
        _require_count(len(sources))
        read = [each.table if isinstance(each, Dataset) else as_table(each) for each in sources]
        names = list(map(str, given)) if isinstance(given, Mapping) else list(map(source_name, read))
        if not all(names) or len(set(names)) < len(names) or any(name.startswith("simulated") for name in names):
            names = [f"study {number}" for number in range(1, len(read) + 1)]
        tables = dict(zip(names, read, strict=True))
    if (rows := sum(map(len, tables.values()))) > MOST_ROWS:
        raise InputError(f"The studies have {rows:,} rows in all, and the limit is {MOST_ROWS:,}.")
    return tables


def _require_count(count: int) -> None:
    if not 2 <= count <= MOST_STUDIES:
        raise InputError(f"Pooling takes 2 to {MOST_STUDIES} studies, not {count:,}.")


def _parted(table: pd.DataFrame, column: str | None) -> dict[str, pd.DataFrame]:
    column = column or study_column(table)
    if column is None:
        raise InputError(
            "Give a table for each study, or one table with a column called study.", "Or name that column as study=."
        )
    require_choice(column, table.columns.tolist(), "column")
    levels = Levels.of(table, column)
    if (levels.codes < 0).any():
        raise InputError(f"{(levels.codes < 0).sum():,} rows have no {column!r}. Fill it in, or delete them.")
    _require_count(len(levels.names))
    if stray := [repr(levels.names[code]) for code in np.flatnonzero(np.bincount(levels.codes) < _FEWEST_ROWS)]:
        raise InputError(f"Too few rows have {listing(stray)} as their {column!r} to make a study. Is it misspelt?")
    return {name: table[levels.codes == code].drop(columns=column) for code, name in enumerate(levels.names)}


def study_column(table: pd.DataFrame) -> str | None:
    """The column that parts a table into studies, if one is so named and has several values."""
    column = _headed(table, _STUDY_HEADINGS)
    return column if column and 1 < table[column].nunique() <= MOST_STUDIES else None


def _headed(table: pd.DataFrame, headings: Iterable[str]) -> str | None:
    folded = {fold(name): name for name in table.columns}
    return next((folded[heading] for heading in headings if heading in folded), None)


def study_labels(table: pd.DataFrame) -> dict[str, str]:
    """A study's `domain` and `nudge_type`, from the table's `attrs` or from columns that have one value."""
    labels = {layer: str(table.attrs[layer]) for layer in LAYER_NAMES if table.attrs.get(layer)}
    for layer, headings in _HEADINGS.items():
        if (column := _headed(table, headings)) and len(names := Levels.of(table, column).names) == 1:
            labels[layer] = names[0]
    return labels


def guess_study_columns(
    tables: Mapping[str, pd.DataFrame], options: Mapping[Any, Mapping[Any, Any]] | None = None
) -> dict[str, dict[str, Any]]:
    """The `options` for `pool`, with each study's outcome and treatment added. At a toss-up, `NeedsChoice` asks.

    A later study takes an earlier one's columns, if it has them.
    """
    found: dict[str, dict[str, Any]] = {}
    for name, table in tables.items():
        stated = (options or {}).get(name, {})
        taken = [column for column, role in (stated.get("roles") or {}).items() if role not in _MAIN]
        free = table.drop(columns=taken, errors="ignore")
        said = {key: own for each in found.values() for key in _MAIN if (own := each[key]) in free.columns} | {**stated}
        with naming_study(name, options or {}):
            reading = guess_columns(free, said.get("outcome"), said.get("treatment"))
        found[name] = said | {role: reading.columns(role)[0] for role in _MAIN}
    return found


@contextmanager
def naming_study(name: str, options: Mapping[str, Mapping[str, Any]]) -> Iterator[None]:
    """Have errors say which study they are of, and questions be answered for that study alone."""
    try:
        yield
    except NeedsChoice as doubt:
        own = dict(options.get(name, {}))
        answers = {words: {**options, name: own | {doubt.option: value}} for words, value in doubt.choices.items()}
        raise NeedsChoice(f"In {name}: {doubt.question}", "options", answers) from doubt
    except InputError as error:
        raise InputError(f"In {name}: {error.plain}", error.python) from error


def read_studies(
    tables: Mapping[str, pd.DataFrame],
    labels: Mapping[str, ByStudy],
    shared: Mapping[str, Any],
    options: Mapping[str, Mapping[str, Any]],
    progress: Progress,
) -> list[Study]:
    """`shared` are keywords of `read_trial` for every study, and `options` those of single ones."""
    for name in options:
        require_choice(name, tables, "study")
    stated, studies = {layer: _by_study(given, tables, layer) for layer, given in labels.items()}, []
    for position, (name, table) in enumerate(tables.items()):
        progress(position / len(tables), "Reading the studies")
        with naming_study(name, options):
            trial = read_study(table, **_defaults(table, shared, tables) | dict(options.get(name, {})))
            require_balance(trial)
        found = study_labels(table) | {layer: given[name] for layer, given in stated.items() if name in given}
        studies.append(Study(name, trial, {layer: text for layer, text in found.items() if text.strip()}))
    for layer in LAYER_NAMES:
        _require_one_label({name: tables[name] for name in tables if name not in stated.get(layer, {})}, layer)
    return studies


def _require_one_label(tables: Mapping[str, pd.DataFrame], layer: str) -> None:
    """A column that labels other studies, and nearly this one, holds a slip."""
    columns = {name: column for name, table in tables.items() if (column := _headed(table, _HEADINGS[layer]))}
    found = {name: Levels.of(tables[name], column).names for name, column in columns.items()}
    for name, labels in found.items():
        if len(labels) > 1 and any(len(others) == 1 for others in found.values()):
            raise InputError(
                f"In {name}: {columns[name]!r} holds {listing(map(repr, labels))}, but a study has just one. "
                "Correct it, or rename the column if it describes people."
            )


def read_study(table: pd.DataFrame, leave_out: Iterable[str] = (), **keywords: Any) -> Trial:
    """One study, as `pool` reads it. Columns in `leave_out` are no features, but keep any other role."""
    roles = dict(keywords.pop("roles", None) or {})
    said = [keywords.get(option) for option in (*_MAIN, *_COLUMN_OPTIONS, "took_up")]
    named = [name for each in said for name in (each if isinstance(each, list | tuple) else [each])]
    free = [name for name in leave_out if name in table and name not in named]
    unused = {name: NOT_USED for name in free if roles.get(name, FEATURE) in (FEATURE, CATEGORY)}
    trial = read_trial(table, roles=roles | unused, **keywords)
    for layer in study_labels(table):
        if (column := _headed(table, _HEADINGS[layer])) and trial.reading.role(column) == NOT_USED:
            why = f"it is no feature, but gives the study's {layer.replace('_', ' ')}"
            trial = replace(trial, reading=trial.reading.assign(column, NOT_USED, why))
    return trial


def _defaults(table: pd.DataFrame, shared: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """The shared keywords, without a cluster or a block that only other studies have."""
    keywords = dict(shared)
    for option in _COLUMN_OPTIONS:
        column = keywords.get(option)
        if isinstance(column, str) and column not in table and any(column in other for other in tables.values()):
            del keywords[option]
    return keywords


def _by_study(given: ByStudy, tables: Mapping[str, pd.DataFrame], layer: str) -> dict[str, str]:
    if isinstance(given, str):
        for name, table in tables.items():
            if given not in table.columns or len(Levels.of(table, given).names) != 1:
                raise InputError(f"{name} needs a column {given!r} with one value, to give its {layer}.")
        return {name: Levels.of(table, given).names[0] for name, table in tables.items()}
    if given is None or isinstance(given, Mapping):
        for name in given or {}:
            require_choice(str(name), tables, "study")
        return {str(name): str(label or "") for name, label in (given or {}).items()}
    if len(given := list(given)) != len(tables):
        raise InputError(f"Give one {layer} for each of the {len(tables)} studies, not {len(given)}.")
    return {name: "" if label is None else str(label) for name, label in zip(tables, given, strict=True)}


def shared_features(trials: list[Trial]) -> tuple[list[str], list[str]]:
    """The features that every study has, though in some they may not vary; and those that only some have."""

    def has(trial: Trial, name: str) -> bool:
        return name in trial.features or (name in trial.table.columns and trial.table[name].nunique() == 1)

    names = list(dict.fromkeys(name for trial in trials for name in trial.features))
    shared = [name for name in names if all(has(trial, name) for trial in trials)]
    return shared, [name for name in names if name not in shared]


def shared_encoder(studies: list[Study], features: list[str]) -> tuple[Encoder, Floats]:
    """One encoding for all the studies, in the units of the first, and their features one above the other."""
    trials = [study.trial for study in studies]
    units = {name: unit for trial in trials[::-1] for name, unit in trial.coding.units.items() if name in features}
    columns = {}
    for name in features:
        numeric = [trial.coding.is_numeric(trial.table, name) for trial in trials]
        worded = [study.name for study in studies if study.trial.table[name].dtype.kind not in "iufb"]
        if worded and any(numeric):
            raise InputError(
                f"{name!r} holds words in {listing(worded, 3)} and numbers in {studies[numeric.index(True)].name}. "
                "Write it in one way, or leave it out of the features."
            )
        if all(numeric):
            parts = [replace(trial.coding, units=units).numbers(trial.table, name) for trial in trials]
            columns[name] = pd.Series(np.concatenate(parts))
        else:
            levels = (trial.coding.levels(trial.table, name) for trial in trials)
            columns[name] = pd.Series(np.concatenate([np.array([*each.names, None])[each.codes] for each in levels]))
    stacked = pd.DataFrame(columns, range(sum(len(trial.y) for trial in trials)))
    missing = {name: {code for trial in trials for code in trial.coding.missing.get(name, ())} for name in features}
    encoder = Encoder.of(stacked, features, Coding({}, (), {}, None, features))
    return replace(encoder, coding=Coding(missing, (), units, None, features)), encoder.encode(stacked)
