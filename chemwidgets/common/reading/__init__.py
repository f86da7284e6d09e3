"""What each column of a user's table is for. Each tool gives only its vocabulary."""

from chemwidgets.common.reading.evidence import Column
from chemwidgets.common.reading.levels import Levels, fold
from chemwidgets.common.reading.readings import NOT_USED, Entry, Reading
from chemwidgets.common.reading.rows import RowNames
from chemwidgets.common.reading.vocabulary import Clue, Vocabulary, read_columns

__all__ = ["NOT_USED", "Clue", "Column", "Entry", "Levels", "Reading", "RowNames", "Vocabulary", "fold", "read_columns"]
