"""Databases and predictions on disk: in chunks of plain arrays, or in the trees study's header-less CSV layouts."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice, whole_number
from chemwidgets.common.files import FilePath, atomic_write, make_folder, write_file
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.saved_work import first_fault
from chemwidgets.tga.inverse.databases import LABEL_COLUMNS, MAX_VALUES_IN_MEMORY, Database, Recipe, combine
from chemwidgets.tga.inverse.features import DEFAULT_GRID, Grid
from chemwidgets.tga.inverse.parameters import PREDICTION_COLUMNS, parameter_table
from chemwidgets.tga.physics.kinetics import Method

Layout = Literal["npy", "csv"]

MAX_SIZE = 1_000_000_000
_MANIFEST = "database.json"
_ROWS_READ_AT_ONCE = 1000
_FEWEST_CHUNKS_FOR_WORKERS = {"npy": 200, "csv": 16}  # fewer are done before worker processes have started


class _Manifest(BaseModel):
    format: Literal["chemwidgets-tga-database"] = "chemwidgets-tga-database"
    version: Literal[1] = 1
    size: int
    layout: Layout
    recipe: Recipe

    def rows_of_files(self, folder: Path) -> dict[Path, int]:
        """How many rows each file must have: the features and then the labels of each chunk."""
        chunks = self.recipe.chunks(self.size)
        return {path: rows for number, rows in chunks for path in _paths(folder, number, self.layout)}


def write_database(
    folder: FilePath,
    size: int,
    n_components: int = 3,
    *,
    layout: Layout = "npy",
    n_jobs: int | None = None,
    progress: Progress = silent,
    **recipe: Any,
) -> Path:
    """Generate a database into a folder, at constant memory.

    Called again, it writes only the chunks that are missing, empty or cut short. The rows are those of
    `generate_database`, whatever the number of workers.

    Parameters
    ----------
    folder : str or path
        A new folder, or one that holds this same database.
    size, n_components : int
        The number of materials, and of components in each.
    layout : {'npy', 'csv'}
        'csv' is the trees study's; 'npy' is smaller and faster.
    n_jobs : int, optional
        Worker processes. By default every core, for a large database.
    progress : callable, optional
        Gets the fraction done and a few words.
    **recipe
        The keywords of `Recipe`.

    Returns
    -------
    Path
        The folder.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> len(tga.read_database(tga.write_database("small", 5)))
    5
    """
    require_choice(layout, get_args(Layout), "layout")
    plan = Recipe(n_components, **recipe)
    manifest = _Manifest(size=whole_number(size, "The size", 1, MAX_SIZE), layout=layout, recipe=plan)
    target = _claim(Path(folder), manifest)
    chunks = plan.chunks(manifest.size)
    missing = [
        (number, rows)
        for number, rows in chunks
        if not all(_is_whole(path, rows) for path in _paths(target, number, layout))
    ]
    work, small = partial(_encode, plan, layout), len(missing) < _FEWEST_CHUNKS_FOR_WORKERS[layout]
    made = parallel_map(work, missing, n_jobs=n_jobs, small=small, progress=progress, message="Generating")
    for (number, _), contents in zip(missing, made, strict=True):
        for path, content in zip(_paths(target, number, layout), contents, strict=True):
            write_file(path, content)
    return target


def _claim(folder: Path, manifest: _Manifest) -> Path:
    """Make the folder this database's, unless it holds another."""
    if (found := _read_manifest(folder)) == manifest:
        return folder
    if found or any(folder.glob("features*")) or any(folder.glob("labels*")):
        made_with = f" (size {found.size}, {found.layout}, {asdict(found.recipe)})" if found else ""
        raise InputError(f"{folder} holds another database{made_with}. Repeat its settings, or use a new folder.")
    write_file(make_folder(folder) / _MANIFEST, manifest.model_dump_json(indent=1).encode())
    return folder


def _read_manifest(folder: Path) -> _Manifest | None:
    path = folder / _MANIFEST
    try:
        return _Manifest.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        raise InputError(f"{path} is damaged, or from a newer chemwidgets ({first_fault(error)}).") from error


def _paths(folder: Path, number: int, layout: Layout) -> list[Path]:
    return [folder / f"{kind}-{number:07d}.{layout}" for kind in ("features", "labels")]


def _is_whole(path: Path, rows: int) -> bool:
    """Whether a chunk has all of its rows, which one from a copy that broke off has not."""
    try:
        if path.suffix == ".npy":
            return len(np.load(path, mmap_mode="r", allow_pickle=False)) == rows
        content = path.read_bytes()
    except (FileNotFoundError, EOFError, ValueError, TypeError):
        return False
    return content.count(b"\n") == rows and b"\0" not in content


def _encode(recipe: Recipe, layout: Layout, chunk: tuple[int, int]) -> list[bytes]:
    database, contents = recipe.draw(chunk), []
    for values, digits in ((database.features, 9), (database.labels.to_numpy(), 17)):  # enough to read back exactly
        stream = io.BytesIO()
        if layout == "npy":
            np.save(stream, values)
        else:
            line = b",".join([b"%%.%dg" % digits] * values.shape[1]) + b"\n"  # lighter on memory than np.savetxt
            stream.writelines(line % tuple(row.tolist()) for row in values)
        contents.append(stream.getvalue())
    return contents


class StoredDatabase:
    """A database on disk. Iterating over it gives a `Database` for each block, so it may be larger than memory.

    Parameters
    ----------
    path : str or path
        A folder from `write_database`, a folder of the trees study's CSV files, or one file of features.
    labels : str or path, optional
        The labels of one file of features. None finds them by its name.
    grid : Grid
        Of files that were not written here, and so do not record it.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> [len(block) for block in tga.StoredDatabase(tga.write_database("small", 5))]
    [5]
    """

    def __init__(self, path: FilePath, labels: FilePath | None = None, *, grid: Grid = DEFAULT_GRID) -> None:
        path = Path(path)
        self.name = path.resolve().name
        manifest = _read_manifest(path if path.is_dir() else path.parent)
        self.method: Method = manifest.recipe.method if manifest else "exact"
        self.grid = manifest.recipe.grid if manifest else grid
        self._rows = manifest.rows_of_files(path if path.is_dir() else path.parent) if manifest else {}
        if not path.is_dir():
            self.files = [path]
        elif manifest:
            self.files = list(self._rows)[::2]
            if not all(file.exists() and _labels_of(file).exists() for file in self.files):
                raise InputError(f"The database in {path} is unfinished. Generate it again to complete it.")
        else:
            self.files = sorted(path.glob("features*.csv"), key=lambda file: (len(file.name), file.name))
        if not self.files or not self.files[0].is_file():
            raise InputError(f"There is no database at {path}. Give its folder, or a file of features.")
        if labels is not None and len(self.files) > 1:
            raise InputError("A file of labels goes with one file of features, not with a folder.")
        self._labels = [_labels_of(file) if labels is None else Path(labels) for file in self.files]

    @property
    def paths(self) -> list[Path]:
        """The files of features and of labels."""
        return [*self.files, *self._labels]

    def map(
        self, inverse: Callable[..., pd.DataFrame], *, progress: Progress = silent, **options: Any
    ) -> Iterator[pd.DataFrame]:
        """Invert each block of features in turn. No labels are needed.

        Parameters
        ----------
        inverse : callable
            `invert`, or the `predict` of some `Trees`.
        progress : callable, optional
            Gets the share done and a few words.
        **options
            Are passed on to `inverse`.

        Returns
        -------
        iterator of DataFrame
            A table for each block, which `write_predictions` takes.
        """
        self._require_whole(self.files)
        for done, file in enumerate(self.files):
            shown, before = stage(progress, done / len(self.files), (done + 1) / len(self.files)), 0.0
            for features, share in self._features_in(file):
                yield inverse(features, progress=stage(shown, before, share), **options)
                before = share

    def __iter__(self) -> Iterator[Database]:
        for file, labels_file in zip(self.files, self._labels, strict=True):
            if labels_file == file or not labels_file.is_file():
                raise InputError(
                    f"The labels of {file.name} are missing. Put them beside it as labels..., or name them."
                )
            self._require_whole([file, labels_file])
            labels = (block for block, _ in _blocks(labels_file))
            for features, _ in self._features_in(file):
                block = next(labels, np.empty((0, 0)))
                if block.shape != (len(features), len(LABEL_COLUMNS)) or not np.isfinite(block).all():
                    raise InputError(f"{labels_file.name} must have 18 numbers for each row of {file.name}.")
                yield Database(features, pd.DataFrame(block, columns=LABEL_COLUMNS), self.grid)
            if next(labels, None) is not None:
                raise InputError(f"{labels_file.name} has more rows than {file.name}.")

    def _require_whole(self, files: Iterable[Path]) -> None:
        for file in files:
            if file in self._rows and not _is_whole(file, self._rows[file]):
                raise InputError(
                    f"{file} is damaged: it does not hold its {self._rows[file]:,} rows. "
                    "Generate the database again, with the same settings, to repair it."
                )

    def _features_in(self, file: Path) -> Iterator[tuple[Floats, float]]:
        row = 1
        for block, share in _blocks(file):
            try:
                features = self.grid.check(block, row)
            except InputError as error:
                raise InputError(f"{file.name}: {error}") from error
            yield features, share
            row += len(block)


def _labels_of(features: Path) -> Path:
    return features.with_name(features.name.replace("features", "labels", 1))


def _blocks(path: Path) -> Iterator[tuple[Floats, float]]:
    """Rows of numbers from an array file or a header-less CSV file, and the share of the file read so far."""
    try:
        if path.suffix == ".npy":
            values = np.load(path, mmap_mode="r", allow_pickle=False)
            for stop in range(_ROWS_READ_AT_ONCE, len(values) + _ROWS_READ_AT_ONCE, _ROWS_READ_AT_ONCE):
                yield np.array(values[stop - _ROWS_READ_AT_ONCE : stop], dtype=float), min(stop / len(values), 1)
            return
        with (
            path.open("rb") as stream,
            pd.read_csv(stream, header=None, dtype=float, chunksize=_ROWS_READ_AT_ONCE) as blocks,
        ):
            for block in blocks:
                yield block.to_numpy(), stream.tell() / path.stat().st_size
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path.name} as rows of comma-separated numbers with no header: {error}"
        ) from error


def read_database(
    path: FilePath,
    labels: FilePath | None = None,
    *,
    rows: int | None = None,
    grid: Grid = DEFAULT_GRID,
    progress: Progress = silent,
) -> Database:
    """Read a stored database into memory.

    Parameters
    ----------
    path : str or path
        A folder from `write_database`, a folder of the trees study's CSV files, or one file of features.
    labels : str or path, optional
        The labels of one file of features. None finds them by its name.
    rows : int, optional
        Read only so many. None reads all.
    grid : Grid
        Of files that were not written here, and so do not record it.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    Database
        With `features`, `labels` and `truth`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> len(tga.read_database(tga.write_database("small", 5), rows=2))
    2
    """
    stored = StoredDatabase(path, labels, grid=grid)
    most = MAX_VALUES_IN_MEMORY // stored.grid.size
    wanted = most + 1 if rows is None else whole_number(rows, "rows", 1, most)
    parts: list[Database] = []
    count = 0
    for part in stored:
        progress(min(count / wanted if rows else len(parts) / len(stored.files), 1), "Reading the database")
        parts.append(Database(part.features[: wanted - count], part.labels[: wanted - count], part.grid))
        if (count := count + len(parts[-1])) == wanted:
            break
    if count > most:
        raise InputError(f"{path} has more than the {most:,} rows that fit in memory. Read part of it.", "Give rows=.")
    return combine(parts)


def write_predictions(tables: pd.DataFrame | Iterable[pd.DataFrame], path: FilePath) -> None:
    """Write the trees study's prediction.csv: ln A, E and Y of three components, with no header.

    Parameters
    ----------
    tables : DataFrame or iterable of DataFrame
        As `invert` or `StoredDatabase.map` gives them.
    path : str or path
        The file to write.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.write_predictions(tga.generate_database(2).truth, "prediction.csv")
    >>> len(tga.read_predictions("prediction.csv"))
    2
    """
    with atomic_write(path) as stream:
        for table in [tables] if isinstance(tables, pd.DataFrame) else tables:
            np.savetxt(stream, table[PREDICTION_COLUMNS].to_numpy(), fmt="%.10g", delimiter=",")


def read_predictions(path: FilePath) -> pd.DataFrame:
    """Read a file that `write_predictions` wrote.

    Parameters
    ----------
    path : str or path
        Nine columns with no header: ln A, E and Y of three components.

    Returns
    -------
    DataFrame
        As `invert` would give it.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.write_predictions(tga.generate_database(2, n_components=1).truth, "prediction.csv")
    >>> tga.read_predictions("prediction.csv")["Y1"].tolist()
    [1.0, 1.0]
    """
    values = np.concatenate([block for block, _ in _blocks(Path(path))])
    if values.ndim != 2 or values.shape[1] != len(PREDICTION_COLUMNS):
        raise InputError(f"{Path(path).name} must have 9 columns: ln A, E and Y of three components.")
    return parameter_table(*np.split(np.nan_to_num(values), 3, axis=1))
