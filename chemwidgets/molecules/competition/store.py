"""The competition's file. Every kernel and command opens it for one short transaction at a time."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import atomic_write

_APPLICATION_ID = int.from_bytes(b"chwc")
_FORMAT_VERSION = 2
_PATIENCE_SECONDS = 30
_DAMAGED = "it is damaged, or is cut short. Put a copy in its place, or make a new competition"
_REASONS = {
    "SQLITE_BUSY": "another program is holding it. Try again",
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR": "the disk failed, or is full",
    "SQLITE_READONLY": "it or its folder is read-only",
    "SQLITE_CANTOPEN": "it or its folder is read-only, is not yours, or is on a full disk",
}
# Which values are only bounds: `part` names their table, and `side` is 1 if the truth lies above, or -1 below.
_BOUNDS = "TABLE bounds (part TEXT NOT NULL, place INTEGER NOT NULL, side INTEGER NOT NULL, PRIMARY KEY (part, place))"
# Times are ISO text in UTC. The rollback journal, unlike WAL, leaves one file that can be copied whole.
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {_FORMAT_VERSION};
CREATE TABLE rules (title TEXT, target TEXT, unit TEXT, per_day INTEGER, offers_default INTEGER, simulated INTEGER,
                    deadline TEXT);
CREATE TABLE training (smiles TEXT NOT NULL, value REAL NOT NULL);
CREATE TABLE test (id INTEGER PRIMARY KEY, smiles TEXT NOT NULL, value REAL NOT NULL, is_public INTEGER NOT NULL);
CREATE {_BOUNDS};
CREATE TABLE baselines (name TEXT PRIMARY KEY, public REAL NOT NULL, private REAL NOT NULL);
CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE, salt BLOB NOT NULL,
                    digest BLOB NOT NULL, chosen INTEGER REFERENCES submissions);
CREATE TABLE submissions (id INTEGER PRIMARY KEY, team INTEGER NOT NULL REFERENCES teams, time TEXT NOT NULL,
                          description TEXT NOT NULL, digest BLOB NOT NULL, public REAL NOT NULL, private REAL NOT NULL,
                          UNIQUE (team, digest));
"""

Rows = Iterable[tuple[Any, ...]]
_found_whole: dict[Path, tuple[int, int]] = {}  # the size and the time of change that each file had then


@dataclass(frozen=True)
class Rules:
    """What the teacher chose. Students may see all of it."""

    title: str
    target: str
    unit: str
    per_day: int
    offers_default: bool
    simulated: bool
    deadline: datetime


def read_rules(database: sqlite3.Connection) -> Rules:
    title, target, unit, per_day, default, simulated, deadline = database.execute("SELECT * FROM rules").fetchone()
    return Rules(title, target, unit, per_day, bool(default), bool(simulated), datetime.fromisoformat(deadline))


def rows_of(database: sqlite3.Connection, part: Literal["training", "test"], columns: str) -> list[Any]:
    """These columns of each row in order, and last its side: 0 unless its value is a bound."""
    joined = f"{part} LEFT JOIN bounds ON part = '{part}' AND place = {part}.rowid"
    return database.execute(f"SELECT {columns}, IFNULL(side, 0) FROM {joined} ORDER BY {part}.rowid").fetchall()


def require_unused(path: Path) -> None:
    """A journal that is left from an earlier file of this name would be played back into the new one."""
    for taken in (path, path.with_name(f"{path.name}-journal")):
        if taken.exists():
            raise InputError(f"{taken.name} already exists, and is never overwritten. Choose another name.")
    if not path.resolve().parent.is_dir():
        raise InputError(f"Cannot write {str(path)!r}. Give the name of a file in a folder that exists.")


def write_new(path: Path, rules: Rules, training: Rows, test: Rows, bounds: Rows, baselines: Rows) -> None:
    """Make the file whole or not at all, readable by its owner alone."""
    with closing(sqlite3.connect(":memory:")) as database, atomic_write(path) as stream:
        with database:
            database.executescript(_SCHEMA)
            stored = (*astuple(rules)[:-1], rules.deadline.isoformat())
            database.execute("INSERT INTO rules VALUES (?, ?, ?, ?, ?, ?, ?)", stored)
            database.executemany("INSERT INTO training VALUES (?, ?)", training)
            database.executemany("INSERT INTO test VALUES (NULL, ?, ?, ?)", test)
            database.executemany("INSERT INTO bounds VALUES (?, ?, ?)", bounds)
            database.executemany("INSERT INTO baselines VALUES (?, ?, ?)", baselines)
        Path(stream.name).chmod(0o600)
        stream.write(database.serialize())
        require_unused(path)


@contextmanager
def transaction(path: Path, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """All of the block or none of it. A writer holds the lock from the start, so what it reads stays true."""
    if not path.is_file():
        raise InputError(f"There is no competition file {path.name}. Make one with chemwidgets competition create.")
    try:
        opened = sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=_PATIENCE_SECONDS, isolation_level=None, uri=True)
        with closing(opened) as database:
            database.execute("PRAGMA temp_store = MEMORY")
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            _check_format(database, path.name)
            _check_content(database, path)
            yield database
            database.execute("COMMIT")
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's own message may quote the damaged bytes
        code = getattr(error, "sqlite_errorname", "")
        reason = next((words for name, words in _REASONS.items() if code.startswith(name)), _DAMAGED)
        raise InputError(f"The competition file {path.name} cannot be used: {reason}. Nothing was changed.") from error


def _check_format(database: sqlite3.Connection, name: str) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{name} is not a competition. Make one with chemwidgets competition create.")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > _FORMAT_VERSION:
        raise InputError(f"{name} was made by a newer chemwidgets. Upgrade chemwidgets to open it.")
    if version == 1:  # it had no bounds; the file itself stays as it is
        database.execute(f"CREATE TEMP {_BOUNDS}")


def _check_content(database: sqlite3.Connection, path: Path) -> None:
    """Look through the whole file, once after each change. SQLite would hand back much damage as data."""
    status = path.stat()
    if _found_whole.get(path) != (state := (status.st_size, status.st_mtime_ns)):
        if not _is_whole(database):
            raise sqlite3.DatabaseError
        _found_whole[path] = state


def _is_whole(database: sqlite3.Connection) -> bool:
    if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        return False
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(_SCHEMA)
        for (table,) in model.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            columns = model.execute("SELECT name, lower(type) FROM pragma_table_info(?)", [table]).fetchall()
            as_declared = " AND ".join(f"typeof({name}) = '{kind}'" for name, kind in columns if name != "chosen")
            count = f"SELECT COUNT(*), TOTAL({as_declared}) FROM {table}"
            rows, sound = database.execute(count).fetchone()
            if sound < rows or (not rows and table not in ("teams", "submissions", "bounds")):
                return False
    times = database.execute("SELECT deadline FROM rules UNION ALL SELECT time FROM submissions").fetchall()
    try:
        return all(datetime.fromisoformat(time).tzinfo for (time,) in times)
    except ValueError:
        return False
