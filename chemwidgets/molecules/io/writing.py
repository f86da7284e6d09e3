"""Tables of molecules as SDF, or as a list of SMILES."""

import os
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from rdkit import Chem, rdBase

from chemwidgets.common.files import FilePath, write_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.structures.smiles import parse
from chemwidgets.common.tables import as_typed, to_csv
from chemwidgets.common.tables.origin import spell
from chemwidgets.common.tables.writing import with_labels
from chemwidgets.molecules.io.columns import MOLECULE, column_of, identifiers_of, read_roles

Format = Literal["csv", "sdf", "smi"]
_BY_ENDING: dict[str, Format] = {".sdf": "sdf", ".sd": "sdf", ".smi": "smi", ".smiles": "smi"}


def format_for(output: object) -> Format:
    """By a path's ending. Any other ending, and a buffer, gets CSV."""
    return _BY_ENDING.get(Path(output).suffix.casefold(), "csv") if isinstance(output, str | os.PathLike) else "csv"


def _text(cell: Any) -> str:
    return "" if pd.isna(cell) else spell(cell)


def _one_line(cell: Any) -> str:
    return " ".join(_text(cell).split())


def _field(name: str, cell: Any) -> str:
    """A blank line would end the field, and a line of dollars the record."""
    lines = (f" {line}" if line.startswith(("$$$$", ">")) else line for line in _text(cell).splitlines())
    value = "".join(f"{line}\n" for line in lines if line.strip())
    return f">  <{_one_line(name).replace('<', '(').replace('>', ')')}>\n{value}\n"


def _record(smiles: Any, title: Any, fields: dict[Any, Any]) -> str:
    molecule = parse(smiles)
    if isinstance(molecule, str):  # it keeps its place, with no atoms and its text as a field
        molecule, fields = Chem.Mol(), {"unreadable SMILES": smiles, **fields}
    molecule.SetProp("_Name", _one_line(title).replace("$$$$", "$ $ $ $"))
    return Chem.MolToMolBlock(molecule) + "".join(_field(*pair) for pair in fields.items()) + "$$$$\n"


def structures_file(
    table: pd.DataFrame, smiles: str, title: str | None, kind: Format, progress: Progress = silent
) -> bytes:
    """A record or a line for each row, given the columns of structures and of names.

    A record's title is read back as `name`. Any other column of names is a field too, and so keeps its heading.
    """
    if kind == "smi":
        first = [smiles, *filter(None, [title])]
        ordered = table[[*first, *table.columns.drop(first)]]
        lines = [ordered.columns, *ordered.to_numpy(object)]
        return "".join("\t".join(map(_one_line, line)) + "\n" for line in lines).encode()
    fields = table.drop(columns=[smiles, *["name"] * (title == "name")]).to_dict("records") or [{}] * len(table)
    records: list[str] = []
    with rdBase.BlockLogs():
        for parts in zip(table[smiles], table[title] if title else [""] * len(table), fields, strict=True):
            progress(len(records) / len(table), "Laying out structures")
            records.append(_record(*parts))
    return "".join(records).encode()


def molecules_file(table: pd.DataFrame, kind: Format, *, smiles: str | None = None) -> bytes:
    """What `write_molecules` writes, in this format."""
    if kind == "csv":
        return to_csv(as_typed(table))
    reading = read_roles(table, [MOLECULE], smiles=smiles)
    title = next(iter(identifiers_of(reading)), None)
    return structures_file(with_labels(as_typed(table)), column_of(reading, MOLECULE), title, kind)


def write_molecules(table: pd.DataFrame, path: FilePath, *, smiles: str | None = None) -> None:
    """Write a table of molecules, such as predictions or suggestions, with their names and every column.

    Parameters
    ----------
    table : DataFrame
        With a column of SMILES.
    path : path
        Ending in .sdf for records with 2D coordinates, or .smi for lines of SMILES; any other gives CSV.
    smiles : str, optional
        The column of structures, if there are several.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> molecules.write_molecules(molecules.example(3), "three.sdf")
    >>> len(molecules.read_molecules("three.sdf"))
    3
    """
    write_file(path, molecules_file(table, format_for(path), smiles=smiles))
