"""SDF and MOL files, V2000 or V3000, as tables of text: a row for each record, with its name, SMILES and fields."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase

from chemwidgets.common.errors import InputError, listing, warn
from chemwidgets.common.tables import annotate
from chemwidgets.common.tables.origin import with_origin

_END_OF_RECORD = re.compile(r"(?m)^\$\$\$\$.*\n?")
_COUNTS_LINE = re.compile(r"(?m)^[ \d]{6,}V[23]000[ \r]*$")
_HEADER_LINES = 3
_NO_ATOMS = "\n\n\n  0  0  0  0  0  0  0  0  0  0999 V2000\nM  END\n"


def is_sdf(name: str, top: str) -> bool:
    """By the file's name or, for pasted text, by a counts line that closes the first header."""
    header = "\n".join(top.split("\n", _HEADER_LINES + 1)[: _HEADER_LINES + 1])
    named = name.casefold().removesuffix(".gz").endswith((".sdf", ".sd", ".mol"))
    return "\nM  END" in top if named else _COUNTS_LINE.search(header) is not None and '"' not in header


def read_sdf(name: str, blocks: Iterable[str]) -> pd.DataFrame:
    """`blocks` are the file's text, cut anywhere. A damaged record keeps its row, with no SMILES."""
    titles, structures, fields = [], [], []
    with rdBase.BlockLogs():
        for record in _records(blocks):
            title, smiles, found = _read_record(record)
            titles.append(title or None)
            structures.append(smiles)
            fields.append(found)
    if not any(structures):
        raise InputError(f"No record of {name} holds a structure that can be read. Export it again as SDF.")
    table = pd.DataFrame(fields, index=range(len(fields)), dtype=object)
    table.insert(0, _unused(table, "smiles", "structure"), structures)
    if any(titles):
        table.insert(0, _unused(table, "name", "title"), titles)
    damaged = [
        f"{number} ({title})" if title else number
        for number, (title, smiles) in enumerate(zip(titles, structures, strict=True), 1)
        if smiles is None
    ]
    if damaged:
        note = f"{name} is damaged in record {listing(damaged)}. Export it again, or it counts as having no structure."
        warn(note)
        table = annotate(table, notes=[note])
    return with_origin(table, name, np.arange(1, len(table) + 1), {})


def _unused(table: pd.DataFrame, *names: str) -> str:
    taken = {column.casefold() for column in table.columns}
    return next((name for name in names if name not in taken), f"{names[-1]} of the record")


def _records(blocks: Iterable[str]) -> Iterator[str]:
    """Cut here, since RDKit's own supplier can lose the record that follows a damaged one."""
    rest = ""
    for block in blocks:
        *records, rest = _END_OF_RECORD.split(rest + block.replace("\r\n", "\n").replace("\r", "\n"))
        yield from filter(str.strip, records)
    if rest.strip():
        yield rest


def _read_record(record: str) -> tuple[str, str | None, dict[str, str | None]]:
    """Its title, its SMILES (None if it is damaged) and its fields."""
    counts = list(_COUNTS_LINE.finditer(record))
    if counts:  # a blank title is often lost, and a blank line often added
        above = ([""] * _HEADER_LINES + record[: counts[0].start()].split("\n")[:-1])[-_HEADER_LINES:]
        record = "\n".join([*above, record[counts[0].start() :]])
    title = record.partition("\n")[0].strip()
    if len(counts) > 1:  # two records have run together, so no field can be trusted
        return title, None, {}
    if (molecule := _parsed(record)) is not None:
        fields = _fields(molecule)
        return title, _smiles(molecule), fields
    start = re.search(r"(?m)^>", record)
    salvaged = _parsed(_NO_ATOMS + record[start.start() :]) if start else None
    return title, None, {} if salvaged is None else _fields(salvaged)


def _parsed(record: str) -> Chem.Mol | None:
    supplier = Chem.SDMolSupplier()
    supplier.SetData(f"{record}\n$$$$\n", sanitize=False, removeHs=False)
    supplier.SetProcessPropertyLists(False)
    return next(supplier, None)


def _fields(molecule: Chem.Mol) -> dict[str, str | None]:
    return {name: molecule.GetProp(name).strip() or None for name in molecule.GetPropNames()}


def _smiles(molecule: Chem.Mol) -> str:
    """A structure that makes no chemical sense is written as drawn, so that parsing it gives the reason."""
    try:
        sound = Chem.RemoveHs(molecule)
        Chem.AssignStereochemistry(sound, cleanIt=True, force=True)
    except (Chem.MolSanitizeException, RuntimeError):
        sound = molecule
    return Chem.MolToSmiles(sound)
