"""A column's distinct values, however each was spelt."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.errors import require_choice
from chemwidgets.common.tables.cells import TEXT_GAPS, is_gap, read_number
from chemwidgets.common.tables.origin import spell, spellings

_FEW_LEVELS = 30
# 5.0 is 5 and 0.50 is 0.5, but lot 1.10 is not lot 1.1, nor 007 7.
_MERE_PRECISION = re.compile(r"-?(?:0[.,]\d+|(?:0|[1-9]\d*)[.,]0+)")


def fold(text: str, *, keep_case: bool = False) -> str:
    """Text with its spacing, Unicode form and case evened out, for comparing."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text)
    # A space between digits may be all that tells "1 12" from "11 2".
    plain = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(plain.split())) if not plain.isalnum() else plain
    return plain if keep_case else plain.casefold()


@dataclass(frozen=True, eq=False)
class Levels:
    """`names` are in order, each as it was most often typed. `codes` gives each row's level, and -1 for a gap.

    `merged` has the spellings of each level that had several.
    """

    names: list[str]
    codes: NDArray[np.intp]
    merged: dict[str, list[str]]

    @classmethod
    def of(cls, table: pd.DataFrame, name: str, *, keep_case: bool = False) -> "Levels":
        """Spellings that differ only in spacing, Unicode form or (unless `keep_case`) case are one level."""
        column = table[name]
        ordered = column.dtype.kind in "iufbM" or isinstance(column.dtype, pd.CategoricalDtype)
        codes, values = pd.factorize(column if ordered else column.astype(object).map(spell, "ignore"), sort=True)
        texts = [spell(value).strip() for value in values.tolist()]
        if column.dtype.kind == "f" or (column.dtype.kind in "iu" and len(texts) > _FEW_LEVELS):
            codes, texts = _respelt(codes, texts, spellings(table, [name]).get(name, {}))
        elif ordered and column.dtype.kind != "O":
            return cls(texts, codes, {})
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        groups: dict[str, list[int]] = {}
        for code, text in enumerate(texts):
            if counts[code] and text not in TEXT_GAPS:
                groups.setdefault(fold(text, keep_case=keep_case), []).append(code)
        levels, names, merged = np.full(len(texts) + 1, -1), [], {}
        for level, group in enumerate(groups.values()):
            for code in group:
                levels[code] = level
            names.append(texts[max(group, key=counts.__getitem__)])
            if len(group) > 1 and len(ways := list(dict.fromkeys(texts[code] for code in group))) > 1:
                merged[names[-1]] = ways
        return cls(names, levels[codes], merged)

    def find(self, value: object, kind: str = "level") -> int:
        """The code of a level that the user named: as spelt, or else in another case, or else as the same number."""
        text = spell(value).strip()
        for key in (str, fold, _number):
            found = [code for code, name in enumerate(self.names) if key(name) == key(text)]
            if len(found) == 1:
                return found[0]
        require_choice(text, self.names, kind)
        return self.names.index(text)

    def among(self, words: Collection[str]) -> int | None:
        """The code of the one level that is among these lower-case words, if just one is."""
        found = [code for code, name in enumerate(self.names) if name.casefold() in words]
        return found[0] if len(found) == 1 else None

    def notes(self, column: str) -> list[str]:
        """A sentence for each level that had several spellings."""
        return [f"In {column!r}, {' and '.join(map(repr, ways))} are one level." for ways in self.merged.values()]


def _number(text: str) -> float:
    return number.with_point if (number := read_number(text)) else float("nan")


def _respelt(codes: NDArray[np.intp], texts: list[str], typed: dict[int, str]) -> tuple[NDArray[np.intp], list[str]]:
    """The levels of a column of numbers, split where cells were typed as different names. Words go last."""
    own = {text for text in set(typed.values()) if not (_MERE_PRECISION.fullmatch(text) or is_gap(text))}
    keys = {row: (int(codes[row]) % (len(texts) + 1), text) for row, text in typed.items() if text in own}
    order = {key: code for code, key in enumerate(sorted({*enumerate(texts), *keys.values()}))}
    codes = np.array([*(order[key] for key in enumerate(texts)), -1])[codes]
    codes[list(keys)] = [order[key] for key in keys.values()]
    return codes, [text for _, text in order]
