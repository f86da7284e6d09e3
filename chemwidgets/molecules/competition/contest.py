"""A running competition: what students and the teacher can do, and the rules that bind them."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import FilePath, write_file
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.tables import TableSource, annotate, to_csv, to_xlsx
from chemwidgets.molecules.competition import teams
from chemwidgets.molecules.competition.rankings import Scores
from chemwidgets.molecules.competition.scoring import read_predictions, scores
from chemwidgets.molecules.competition.store import Rules, read_rules, rows_of, transaction
from chemwidgets.molecules.competition.teams import Team
from chemwidgets.molecules.competition.times import in_words, read_deadline, utc_now
from chemwidgets.molecules.io.targets import as_written

_LONGEST_DESCRIPTION = 120


@dataclass(frozen=True, eq=False, repr=False)
class Standing(Printable):
    """All that one student may see at one moment.

    Attributes
    ----------
    rules : Rules
        The `title`, `target`, `unit`, submissions `per_day` and `deadline`.
    leaderboard : DataFrame
        Each team's best public RMSE, among the baselines.
    final_ranking : DataFrame or None
        The private RMSE of each team's entry; None until the deadline.
    team, submissions : Team, DataFrame or None
        The team that is signed in, and its own scores.
    left_today : int
        How many more submissions it may make in this UTC day.
    chosen : int or None
        The number of the submission that it made its final entry.

    Examples
    --------
    >>> from chemwidgets.molecules import competition
    >>> contest = competition.create("spring.sqlite", competition.secret_example(80), "2100-05-17 17:00Z")
    >>> contest.standing().is_closed
    False
    """

    rules: Rules
    leaderboard: pd.DataFrame
    final_ranking: pd.DataFrame | None  # None until the deadline
    team: Team | None = None
    submissions: pd.DataFrame | None = None
    left_today: int = 0
    chosen: int | None = None  # the number of the submission that the team made its final entry

    @property
    def is_closed(self) -> bool:
        """Whether the deadline has passed."""
        return self.final_ranking is not None

    @property
    def timing(self) -> str:
        """The deadline, in a sentence."""
        return f"Submissions {'closed' if self.is_closed else 'close'} at {in_words(self.rules.deadline)}."

    def _sections(self) -> list[Section]:
        table = self.leaderboard if self.final_ranking is None else self.final_ranking
        shown = table.reset_index().astype(object)
        return [self.rules.title, self.timing, shown.where(shown.notna(), "").set_index("Rank")]


class Competition:
    """The competition in a file. Any number of processes may have it open; no method returns a hidden label.

    Parameters
    ----------
    path : path
        A file that `create` made.
    clock : callable
        Gives the present time, in UTC.

    Examples
    --------
    >>> from chemwidgets.molecules import competition
    >>> contest = competition.create("autumn.sqlite", competition.secret_example(80), "2100-05-17 17:00Z")
    >>> team = contest.sign_in("Curie", contest.add_teams(["Curie"])["Curie"])
    >>> contest.submit(team, contest.test_table().assign(Prediction=2.0)) > 0
    True
    """

    def __init__(self, path: FilePath, *, clock: Callable[[], datetime] = utc_now) -> None:
        self.path = Path(path).resolve()
        self._clock = clock
        with transaction(self.path) as database:
            self.n_test: int = database.execute("SELECT COUNT(*) FROM test").fetchone()[0]

    def training_table(self) -> pd.DataFrame:
        """The molecules that students learn from.

        Returns
        -------
        DataFrame
            `smiles` and the target, with any bound written as '>3'.
        """
        with transaction(self.path) as database:
            rules, rows = read_rules(database), rows_of(database, "training", "smiles, value")
        smiles, values, sides = zip(*rows, strict=True)
        table = pd.DataFrame({"smiles": smiles, rules.target: as_written(np.array(values), np.array(sides), ())})
        return annotate(table, units={rules.target: rules.unit} if rules.unit else {})

    def test_table(self) -> pd.DataFrame:
        """The molecules that students predict.

        Returns
        -------
        DataFrame
            `Id` and `smiles`.
        """
        with transaction(self.path) as database:
            rows = database.execute("SELECT id, smiles FROM test ORDER BY id").fetchall()
        return pd.DataFrame(rows, columns=["Id", "smiles"])

    def sign_in(self, name: str, passcode: str) -> Team:
        """Check a team's passcode.

        Parameters
        ----------
        name, passcode : str
            Letter case and hyphens in the passcode do not matter.

        Returns
        -------
        Team
            It is valid until the team gets a new passcode.
        """
        with transaction(self.path) as database:
            return teams.sign_in(database, name, passcode)

    def standing(self, team: Team | None = None) -> Standing:
        """The leaderboards and, for a team that is still signed in, its own submissions.

        Parameters
        ----------
        team : Team, optional
            From `sign_in`.

        Returns
        -------
        Standing
            It prints as the leaderboard.
        """
        with transaction(self.path) as database:
            rules, now = read_rules(database), self._clock()
            is_closed = now >= rules.deadline
            found = Scores(database, rules.unit, revealed=is_closed)
            own: tuple[Any, ...] = ()
            if team and teams.is_signed_in(database, team):
                left = 0 if is_closed else _left_today(database, team, rules, now)
                own = team, found.submissions(team.name), left, _chosen(database, team)
        return Standing(rules, found.leaderboard(), found.final_ranking() if is_closed else None, *own)

    def revision(self) -> tuple[object, ...]:
        """A value that is quick to get, and changes whenever a `standing` would.

        :meta private:
        """
        with transaction(self.path) as database:
            rules, now = read_rules(database), self._clock()
            latest = database.execute("SELECT MAX(id) FROM submissions").fetchone()
            entries = database.execute("SELECT salt, chosen FROM teams ORDER BY id").fetchall()
        return rules, now >= rules.deadline, now.date(), latest, *entries

    def submit(self, team: Team, predictions: TableSource, description: str = "") -> float:
        """Score predictions for the test molecules. A submission that is refused does not count.

        Parameters
        ----------
        team : Team
            From `sign_in`.
        predictions : DataFrame or path
            With the columns `Id` and `Prediction`, and a row for every test molecule.
        description : str
            A note that the team will see beside the score.

        Returns
        -------
        float
            The public RMSE, in the target's unit.
        """
        values = read_predictions(predictions, self.n_test)
        with transaction(self.path) as database:
            hidden, is_public, sides = np.array(rows_of(database, "test", "value, is_public")).T
        public, private = scores(values, hidden, sides, is_public == 1)
        digest = hashlib.sha256(values.tobytes()).digest()
        description = "".join(filter(str.isprintable, description[:_LONGEST_DESCRIPTION]))

        with transaction(self.path, writing=True) as database:
            rules, now = read_rules(database), self._clock()
            _require_may_act(database, team, rules, now)
            if database.execute(
                "SELECT 1 FROM submissions WHERE team = ? AND digest = ?", [team.id, digest]
            ).fetchone():
                raise InputError("Your team has already submitted these very predictions, so they were not counted.")
            if not _left_today(database, team, rules, now):
                raise InputError(
                    f"Your team has used today's {rules.per_day} submissions. There are more at 00:00 UTC."
                )
            row = [team.id, now.isoformat(), description, digest, public, private]
            database.execute("INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        return public

    def choose(self, team: Team, number: int | None) -> None:
        """Make one of a team's submissions its final entry.

        Parameters
        ----------
        team : Team
            From `sign_in`.
        number : int or None
            Counted from 1. None goes back to its best public score.
        """
        with transaction(self.path, writing=True) as database:
            _require_may_act(database, team, read_rules(database), self._clock())
            own = database.execute("SELECT id FROM submissions WHERE team = ? ORDER BY id", [team.id]).fetchall()
            if number is not None and not 1 <= number <= len(own):
                raise InputError(f"Your team has no submission {number}. It has made {len(own)}.")
            chosen = None if number is None else own[number - 1][0]
            database.execute("UPDATE teams SET chosen = ? WHERE id = ?", [chosen, team.id])

    def add_teams(self, names: Iterable[str]) -> dict[str, str]:
        """Add all of these teams, or none if a name is taken.

        Parameters
        ----------
        names : list of str
            Each has up to 60 characters.

        Returns
        -------
        dict
            The passcode of each, which cannot be had again.
        """
        with transaction(self.path, writing=True) as database:
            return {name: teams.add_team(database, name) for name in ([names] if isinstance(names, str) else names)}

    def new_passcode(self, name: str) -> str:
        """Replace a team's passcode, which signs out everyone who used the old one.

        Parameters
        ----------
        name : str
            The team.

        Returns
        -------
        str
            The new passcode.
        """
        with transaction(self.path, writing=True) as database:
            return teams.new_passcode(database, name)

    def set_deadline(self, deadline: str | datetime, *, reopen: bool = False) -> None:
        """Move the deadline; 'now' closes the competition.

        Parameters
        ----------
        deadline : str or datetime
            Such as '2030-05-17 17:00', in this computer's time zone unless it states one.
        reopen : bool
            Needed once it has passed, since teams have then seen their private scores.
        """
        with transaction(self.path, writing=True) as database:
            now = self._clock()
            closes = read_deadline(deadline, now)
            if closes < now:  # a slip in the year would show the private ranking, and that cannot be taken back
                raise InputError(f"{in_words(closes)} has passed. To close the competition at once, give 'now'.")
            if now >= read_rules(database).deadline and not reopen:
                raise InputError(
                    "The competition has closed, so teams may have seen their private scores. "
                    "To open it again all the same, add --reopen."
                )
            database.execute("UPDATE rules SET deadline = ?", [closes.isoformat()])

    def results(self) -> dict[str, pd.DataFrame]:
        """The teacher's tables, by title. They too have no private score before the deadline.

        Returns
        -------
        dict
            Any final ranking, the public leaderboard and every submission, as DataFrames.
        """
        with transaction(self.path) as database:
            rules = read_rules(database)
            is_closed = self._clock() >= rules.deadline
            found = Scores(database, rules.unit, revealed=is_closed)
        final = {"Final ranking": found.final_ranking()} if is_closed else {}
        return final | {"Public leaderboard": found.leaderboard(), "Submissions": found.submissions()}

    def export(self, path: FilePath) -> None:
        """Write the `results` as a workbook, or the first of them as CSV.

        Parameters
        ----------
        path : path
            Ending in .xlsx or .csv.
        """
        suffix, tables = Path(path).suffix.casefold(), self.results()
        if suffix not in (".xlsx", ".csv") or Path(path).resolve() == self.path:
            raise InputError(f"Cannot export to {Path(path).name}. Name a new file that ends in .xlsx or .csv.")
        write_file(path, to_xlsx(tables) if suffix == ".xlsx" else to_csv(next(iter(tables.values()))))


def _require_may_act(database: sqlite3.Connection, team: Team, rules: Rules, now: datetime) -> None:
    if not teams.is_signed_in(database, team):
        raise InputError("Your team's passcode has changed. Sign in with the new one.")
    if now >= rules.deadline:
        raise InputError(f"The competition closed at {in_words(rules.deadline)}, so nothing was changed.")


def _left_today(database: sqlite3.Connection, team: Team, rules: Rules, now: datetime) -> int:
    today = "SELECT COUNT(*) FROM submissions WHERE team = ? AND substr(time, 1, 10) = ?"
    return max(rules.per_day - int(database.execute(today, [team.id, now.date().isoformat()]).fetchone()[0]), 0)


def _chosen(database: sqlite3.Connection, team: Team) -> int | None:
    count = "SELECT COUNT(*) FROM submissions JOIN teams ON team = teams.id WHERE team = ? AND submissions.id <= chosen"
    return database.execute(count, [team.id]).fetchone()[0] or None
