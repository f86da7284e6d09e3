"""A class competition on hidden labels, kept in one SQLite file."""

from chemwidgets.molecules.competition.contest import Competition, Standing
from chemwidgets.molecules.competition.making import create
from chemwidgets.molecules.competition.rankings import PRIVATE as PRIVATE
from chemwidgets.molecules.competition.rankings import PUBLIC as PUBLIC
from chemwidgets.molecules.competition.scoring import SCORE_DIGITS as SCORE_DIGITS
from chemwidgets.molecules.competition.secrecy import secret_example
from chemwidgets.molecules.competition.store import Rules as Rules
from chemwidgets.molecules.competition.teams import Team as Team

__all__ = ["Competition", "Standing", "create", "secret_example"]
