"""A class competition on hidden labels, kept in one SQLite file. See docs/competition.md."""

from chemwidgets.molecules.competition.contest import Competition, Standing
from chemwidgets.molecules.competition.making import create
from chemwidgets.molecules.competition.rankings import PRIVATE, PUBLIC
from chemwidgets.molecules.competition.scoring import SCORE_DIGITS
from chemwidgets.molecules.competition.secrecy import secret_example
from chemwidgets.molecules.competition.store import Rules
from chemwidgets.molecules.competition.teams import Team

__all__ = ["PRIVATE", "PUBLIC", "SCORE_DIGITS", "Competition", "Rules", "Standing", "Team", "create", "secret_example"]
