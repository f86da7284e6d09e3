"""Making a competition from a labelled table."""

import secrets
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers, Mask
from chemwidgets.common.errors import InputError, warn, whole_number
from chemwidgets.common.files import FilePath, read_file
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource, notes_of
from chemwidgets.molecules.analysis.evaluation import baselines
from chemwidgets.molecules.analysis.splits import SplitKind, split
from chemwidgets.molecules.competition.contest import Competition
from chemwidgets.molecules.competition.scoring import scores
from chemwidgets.molecules.competition.secrecy import SECRET_NOTE, require_secret_labels
from chemwidgets.molecules.competition.store import Rules, require_unused, write_new
from chemwidgets.molecules.competition.times import in_words, read_deadline, utc_now
from chemwidgets.molecules.examples.simulation import NOTE
from chemwidgets.molecules.io.labelled import Dataset, Labels, dataset_of, describe_left_out, read_labels
from chemwidgets.molecules.learners.recipes import BASELINES

MAX_ROWS = 100_000  # so that the lab can open both files
_FEWEST_TRAINING, _FEWEST_SCORED = 40, 10
_MOST_PER_DAY = 1_000


def create(
    path: FilePath,
    table: TableSource,
    deadline: str | datetime,
    *,
    title: str = "Class competition",
    target: str | None = None,
    smiles: str | None = None,
    rows: int | None = None,
    by: SplitKind = "random",
    test_share: float = 0.4,
    public_share: float = 0.5,
    per_day: int = 4,
    default_model: bool = True,
    allow_known_labels: bool = False,
    progress: Progress = silent,
) -> Competition:
    """Split a table in secret, score both baselines, and write the competition to a new file.

    Only the SMILES and the target are kept, since another column could give the target away.

    Parameters
    ----------
    path : path
        The SQLite file to make. Whoever can read it has the answers.
    table : DataFrame or path
        Molecules with their values, which may include bounds such as '>3'.
    deadline : str or datetime
        Such as '2030-05-17 17:00', in this computer's time zone unless it states one.
    title : str
        The lab's heading.
    target, smiles : str, optional
        The two columns. None finds them by their content.
    rows : int, optional
        The size of a random sample to use. None takes them all, up to 100,000.
    by : {'random', 'scaffold'}
        As for `split`.
    test_share, public_share : float
        The share of rows that is hidden, and the share of those that the leaderboard scores.
    per_day : int
        Submissions for each team in a UTC day.
    default_model : bool
        Whether the lab offers the default model, or only scikit-learn's.
    allow_known_labels : bool
        Whether to accept values that chemwidgets itself gives out, for a practice round.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Competition
        With no teams yet.

    Examples
    --------
    >>> from chemwidgets.molecules import competition
    >>> contest = competition.create("class.sqlite", competition.secret_example(80), "2100-05-17 17:00Z")
    >>> contest.test_table().columns.tolist()
    ['Id', 'smiles']
    """
    path, now = Path(path), utc_now()
    require_unused(path)
    if (closes := read_deadline(deadline, now)) <= now:
        raise InputError(f"The deadline {in_words(closes)} has passed. Give one in the future.")
    if not (0 < test_share < 1 and 0 < public_share < 1):
        raise InputError("The test share and the public share must each lie between 0 and 1.")
    per_day = whole_number(per_day, "The submissions a day", 1, _MOST_PER_DAY)
    source = read_file(table) if hasattr(table, "read") else table  # type: ignore[arg-type]  # it is read twice

    labels = read_labels(source, target, smiles, conditions=(), salts="strip", progress=stage(progress, 0, 0.1))
    data = _sample(labels, rows, stage(progress, 0.1, 0.5))
    training, test, is_public = _secret_split(data, by, test_share, public_share)
    if not allow_known_labels:
        require_secret_labels(source, data)
    fitted = baselines(training, test, progress=stage(progress, 0.5, 1))

    notes = notes_of(source) if isinstance(source, pd.DataFrame) else ()
    simulated = NOTE in notes or SECRET_NOTE in notes
    write_new(
        path,
        Rules(title, data.target, data.unit, per_day, default_model, simulated, closes),
        zip(training.smiles, training.values.tolist(), strict=True),
        zip(test.smiles, test.values.tolist(), is_public.tolist(), strict=True),
        [*_bounds("training", training), *_bounds("test", test)],
        [
            (BASELINES[name], *scores(each.predictions, test.values, test.sides, is_public))
            for name, each in fitted.items()
        ],
    )
    if left_out := describe_left_out(data.left_out):
        warn(left_out)
    return Competition(path)


def _bounds(part: str, data: Dataset) -> list[tuple[str, int, int]]:
    return [(part, place, side) for place, side in enumerate(data.sides.tolist(), 1) if side]


def _sample(labels: Labels, rows: int | None, progress: Progress) -> Dataset:
    """So many rows, or all of them, parsed. Those that are left out keep their names."""
    count = len(labels.values)
    if not 0 < (count if rows is None else min(rows, count)) <= MAX_ROWS:
        raise InputError(f"A competition takes 1 to {MAX_ROWS:,} rows of the {count:,}. Choose how many with --rows.")
    return dataset_of(labels.take(np.sort(_secret_order(count)[:rows])), ["bits"], progress=progress)


def _secret_order(count: int) -> Integers:
    return np.random.default_rng(secrets.randbits(128)).permutation(count)


def _secret_split(
    data: Dataset, by: SplitKind, test_share: float, public_share: float
) -> tuple[Dataset, Dataset, Mask]:
    """The training and test molecules, both shuffled, and which of the latter are public."""
    too_few = InputError(
        f"A competition needs at least {_FEWEST_TRAINING} training, {_FEWEST_SCORED} public and {_FEWEST_SCORED} "
        f"private molecules with exact values, and these shares of {len(data):,} do not give that. "
        f"Add molecules, or change the shares. {describe_left_out(data.left_out)}".strip()
    )
    if len(data) < _FEWEST_TRAINING + 2 * _FEWEST_SCORED:
        raise too_few
    sides = split(data, by, test_share=test_share, seed=secrets.randbits(63))
    training, test = (side.take(_secret_order(len(side))) for side in sides)
    private, public = split(test, test_share=public_share, seed=secrets.randbits(63))
    n_exact = min(np.count_nonzero(part.sides == 0) for part in (private, public))
    if len(training) < _FEWEST_TRAINING or n_exact < _FEWEST_SCORED:
        raise too_few
    return training, test, np.isin(test.rows, public.rows)
