"""How large a table of runs may be."""

import pandas as pd

from chemwidgets.common.errors import InputError

MAX_ROWS = 50_000
MAX_COLUMNS = 300


def check_size(table: pd.DataFrame, *, columns: bool = True) -> None:
    """Refuse a table that is too large to be an experiment, before any work is spent on it.

    Parameters
    ----------
    table : DataFrame
        The runs.
    columns : bool
        Whether to check the columns too, as is needed where their roles are to be guessed.

    Raises
    ------
    InputError
        Past 50,000 rows or 300 columns.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.check_size(doe.example())
    """
    if len(table) > MAX_ROWS:
        raise InputError(f"The table has {len(table):,} rows; the limit is {MAX_ROWS:,}. Average the repeats.")
    if columns and table.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"The table has {table.shape[1]:,} columns; the limit is {MAX_COLUMNS}. Keep the factors and responses.",
            "Or name them in factors=.",
        )
