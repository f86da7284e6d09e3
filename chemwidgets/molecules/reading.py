"""Tables of molecules: which column holds the SMILES, and which the target."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.files import read_file
from chemwidgets.common.tables import TableSource, annotate, as_table, notes_of, read_table, split_unit
from chemwidgets.molecules.smiles import parse

_CELLS_TRIED = 40
_PRACTICAL_BIT = re.compile(r"feat_\d{3}")
_NOT_A_TARGET = re.compile(r"(?i)id|index|unnamed: \d+|feat_\d{3}")


def find_smiles_column(table: pd.DataFrame, name: str = "the table") -> str:
    """The column whose cells are most often SMILES. Among equals the longest wins, since "B" and "C" are SMILES too."""
    scores = {}
    for column, dtype in zip(table.columns, table.dtypes, strict=True):
        if dtype.kind in "OU" and len(cells := table[column].dropna()):
            tried = cells.iloc[:: -(-len(cells) // _CELLS_TRIED)]
            lengths = [len(cell) for cell in tried if _is_smiles(cell)]
            named = "smile" in column.casefold()
            if 2 * len(lengths) >= len(tried) or named:
                scores[column] = (named and bool(lengths), sum(lengths) / len(tried))
    if not scores:
        raise InputError(f"No column of {name} holds SMILES, such as c1ccsc1. It has {listing(table.columns)}.")
    return str(max(scores, key=scores.__getitem__))


def _is_smiles(cell: object) -> bool:
    return not isinstance(parse(cell), str)


def named_column(table: pd.DataFrame, name: str) -> str:
    """The column of this name, allowing another letter case or a unit after it."""
    if name not in table.columns:
        alike = [column for column in table.columns if split_unit(column)[0].casefold() == str(name).casefold()]
        name = alike[0] if len(alike) == 1 else name
        require_choice(name, table.columns.tolist(), "column")
    return name


def id_column(table: pd.DataFrame) -> str | None:
    return next((column for column in table.columns if column.casefold() == "id"), None)


def possible_targets(table: pd.DataFrame) -> list[str]:
    """The columns of numbers, apart from identifiers and the practical's bits."""
    return [
        column
        for column, dtype in zip(table.columns, table.dtypes, strict=True)
        if dtype.kind in "iuf" and not _NOT_A_TARGET.fullmatch(column) and table[column].notna().any()
    ]


def find_target_column(table: pd.DataFrame, name: str = "the table") -> str:
    """The only column of numbers, or else the only one that is named for a gap."""
    columns = possible_targets(table)
    if not columns:
        raise InputError(f"There is no column of numbers to learn in {name}. Add one, such as the gap in eV.")
    for candidates in (columns, [column for column in columns if "gap" in column.casefold()]):
        if len(candidates) == 1:
            return candidates[0]
    question = f"Which column of {name} is the target? It could be {listing(map(repr, columns))}."
    raise NeedsChoice(question, "target", {column: column for column in columns[:20]})


def read_molecules(source: TableSource, read: Callable[..., pd.DataFrame] = read_table, **options: Any) -> pd.DataFrame:
    """`read_table`, which also knows a bare list of SMILES, and the name that may follow each after a space."""
    if isinstance(source, pd.DataFrame):
        return as_table(source)
    file = read_file(source)
    table = read(file, **options)
    if "header" not in options and starts_with_data(table):
        table = read(file, **options, header=False)
    if table.shape[1] == 1 and table.dtypes.iloc[0].kind in "OU":
        words = table.iloc[:, 0].astype(object).fillna("").str.partition(" ")
        if (words[2] != "").mean() > 0.5:
            return annotate(pd.DataFrame({"smiles": words[0], "name": words[2]}), notes=notes_of(table))
    return table


def starts_with_data(table: pd.DataFrame) -> bool:
    """With no numbers in a table, its reader cannot tell the first molecule from a header."""
    first_words = [column.partition(" ")[0] for column in table.columns]
    has_numbers = any(dtype.kind in "iuf" for dtype in table.dtypes)
    return (
        not has_numbers
        and not any("smile" in word.casefold() for word in first_words)
        and any(map(_is_smiles, first_words))
    )


def without_practical_bits(table: pd.DataFrame) -> pd.DataFrame:
    """The table less its `feat_001`... columns, which follow from the SMILES."""
    bits = [column for column in table.columns if _PRACTICAL_BIT.fullmatch(column)]
    note = f"The {len(bits)} feat_ columns are set aside: the practical's bits are computed from the SMILES."
    return annotate(table.drop(columns=bits), notes=[note]) if bits else table
