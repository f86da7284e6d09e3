"""Lists of SMILES, as in a .smi file: one on each line, and then perhaps a space and a name."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.structures.smiles import is_meant_as_smiles
from chemwidgets.common.tables import annotate
from chemwidgets.common.tables.cells import is_number
from chemwidgets.common.tables.origin import with_origin

_LINES_TRIED = 20
_HEADING = re.compile(r"[^\W\d]+")


@dataclass(frozen=True)
class SmilesList:
    """Everything after a line's first space is the name, whatever spaces and commas it holds."""

    headings: tuple[str, ...]
    header_line: int  # 0 if there is none
    notes: tuple[str, ...]

    @classmethod
    def starting(cls, top: str) -> "SmilesList | None":
        """None unless a text that starts so is such a list. One with further columns is an ordinary table."""
        entries = [(number, line.strip()) for number, line in enumerate(top.splitlines(), 1) if _is_entry(line)]
        start = next((at for at, (_, line) in enumerate(entries[:_LINES_TRIED]) if line.lower().startswith("smile")), 0)
        start *= not any(is_meant_as_smiles(line.split()[0]) for _, line in entries[:start])
        first = entries[start][1].split() if entries else [""]
        has_header = len(first) <= 2 and bool(_HEADING.fullmatch(first[0])) and not is_meant_as_smiles(first[0])
        lines = [line for _, line in entries[start + has_header :]]
        are_smiles = [is_meant_as_smiles(line.split()[0]) for line in lines[:_LINES_TRIED]]
        if 2 * sum(are_smiles) <= len(are_smiles) or not are_smiles[0]:
            return None
        named = [line for line in lines if len(line.split(maxsplit=1)) > 1]
        if _are_columns(named[:_LINES_TRIED]) if named else has_header and len(first) > 1:
            return None
        given = tuple(dict.fromkeys(first)) if has_header else ()
        spare = ("smiles", "title" if "name" in given else "name")
        notes = tuple(f"Above the list, left out: line {number} ({line[:40]!r})." for number, line in entries[:start])
        return cls(given + spare[len(given) : 1 + bool(named)], entries[start][0] * has_header, notes)

    def table(self, file_name: str, text: str, first_line: int = 1) -> pd.DataFrame:
        """The entries in a stretch of whole lines, as text."""
        lines = enumerate(text.splitlines(), first_line)
        entries = {number: line.strip() for number, line in lines if number > self.header_line and _is_entry(line)}
        width = len(self.headings)
        cells = [[*line.split(maxsplit=width - 1), None][:width] for line in entries.values()]
        table = annotate(pd.DataFrame(cells, columns=self.headings, dtype=object), notes=self.notes)
        return with_origin(table, file_name, np.fromiter(entries, np.intp), {})


def _is_entry(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("#", "```"))


def _are_columns(lines: list[str]) -> bool:
    """Whether what follows the SMILES is laid out as cells. 'compound 1' and 'compound 2' are names."""
    names = [line.split(maxsplit=1)[1] for line in lines]
    if all("\t" in line for line in lines) or any("\t" in name or name.startswith((",", ";", "|")) for name in names):
        return True
    words = [name.split() for name in names]
    if 2 * sum(is_number(name) or is_meant_as_smiles(name) for name in names) > len(names):
        return True
    end_in_numbers = 2 * sum(is_number(each[-1]) for each in words) > len(words)
    is_numbering = all(each[-1].isdecimal() for each in words) and len({each[0] for each in words}) == 1
    return end_in_numbers and len(set(map(len, words))) == 1 and not is_numbering
