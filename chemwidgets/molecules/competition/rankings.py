"""The tables of a competition: leaderboards, and lists of submissions."""

import sqlite3
from datetime import datetime

import pandas as pd

from chemwidgets.common.tables import annotate
from chemwidgets.molecules.competition.times import in_words

PUBLIC, PRIVATE = "Public RMSE", "Private RMSE"

# A team's entry is the submission that it chose, or else its best in public; never its best in private.
_SUBMISSIONS = """
SELECT teams.name, ROW_NUMBER() OVER (PARTITION BY team ORDER BY submissions.id), time, description, public, private,
       1 = ROW_NUMBER() OVER (PARTITION BY team ORDER BY submissions.id IS chosen DESC, public, submissions.id)
FROM submissions JOIN teams ON team = teams.id ORDER BY submissions.id
"""


class Scores:
    """Every score at one moment. Private scores are dropped at once unless `revealed`, so no table can hold them."""

    def __init__(self, database: sqlite3.Connection, unit: str, *, revealed: bool) -> None:
        rows = [
            (team, number, in_words(datetime.fromisoformat(time)), *rest)
            for team, number, time, *rest in database.execute(_SUBMISSIONS)
        ]
        columns = ["Team", "Number", "Time", "Description", PUBLIC, PRIVATE, "Final entry"]
        submissions = pd.DataFrame(rows, columns=columns).astype({PUBLIC: float, PRIVATE: float, "Final entry": bool})
        baselines = pd.DataFrame(list(database.execute("SELECT * FROM baselines")), columns=["Team", PUBLIC, PRIVATE])
        hidden = [] if revealed else [PRIVATE]
        self._submissions, self._baselines = submissions.drop(columns=hidden), baselines.drop(columns=hidden)
        self._teams = [name for (name,) in database.execute("SELECT name FROM teams ORDER BY key")]
        self._unit = unit

    def submissions(self, team: str | None = None) -> pd.DataFrame:
        """All of them, or one team's by number."""
        table = self._submissions
        if team is not None:
            table = table[table["Team"] == team].drop(columns="Team").set_index("Number")
        return self._with_unit(table)

    def leaderboard(self) -> pd.DataFrame:
        """Each team's best public score."""
        return self._ranked(self._submissions.sort_values(PUBLIC, kind="stable").drop_duplicates("Team"), [PUBLIC])

    def final_ranking(self) -> pd.DataFrame:
        """Each team's entry, by its private score."""
        return self._ranked(self._submissions[self._submissions["Final entry"]], [PRIVATE, PUBLIC])

    def _ranked(self, entries: pd.DataFrame, scores: list[str]) -> pd.DataFrame:
        """Baselines stand among the teams but take no rank. Teams with no submission come last."""
        counts, ranked = self._submissions["Team"].value_counts(), entries[scores[0]]
        ranks, to_beat = ranked.rank(method="min").astype(int).tolist(), self._baselines[scores[0]].min()
        columns = ["Team", *scores]
        rows = [
            (rank, team, *values, int(counts[team]), "yes" if values[0] < to_beat else "no")
            for rank, (team, *values) in zip(ranks, entries[columns].itertuples(index=False), strict=True)
        ]
        rows += [(None, *baseline, None, "") for baseline in self._baselines[columns].itertuples(index=False)]
        rows += [(None, team, *[None] * len(scores), 0, "no") for team in self._teams if team not in counts]
        table = pd.DataFrame(rows, columns=["Rank", *columns, "Submissions", "Beats both baselines"])
        table = table.astype({"Rank": "Int64", "Submissions": "Int64"}).sort_values(scores[0], kind="stable")
        return self._with_unit(table.set_index("Rank"))

    def _with_unit(self, table: pd.DataFrame) -> pd.DataFrame:
        return annotate(table, units={name: self._unit for name in (PUBLIC, PRIVATE) if self._unit and name in table})
