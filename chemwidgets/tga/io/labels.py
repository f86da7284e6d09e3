"""The runs in one table, and the columns that label them. The curves decide; a heading only breaks a tie."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import NeedsChoice, listing
from chemwidgets.common.reading import NOT_USED, Levels, Reading
from chemwidgets.common.tables.annotations import words_of
from chemwidgets.common.tables.cells import clean_text
from chemwidgets.tga.io import splitting
from chemwidgets.tga.io.instrument_text import Block
from chemwidgets.tga.io.options import Options
from chemwidgets.tga.io.splitting import Piece
from chemwidgets.tga.measured.runs import MAX_RUNS

_NAMES_A_RUN = re.compile(r"\b(?:run|sample|specimen|experiment|test|replicate|file|name|id)\b")
_CHANGES_WITH_RUN = "a new run begins wherever it changes"
_MOST_CANDIDATES = 12
_ROWS_COUNTED = 2000


class Labeller:
    """Parts a curve, which holds the `complete` rows of a block, into runs."""

    def __init__(
        self, file: str, block: Block, reading: Reading, curve: Floats, complete: Integers, options: Options
    ) -> None:
        self.file, self.block, self.reading, self.options = file, block, reading, options
        self.curve, self.complete = curve, complete
        self._levels: dict[str, Levels] = {}

    def runs(self) -> list[tuple[str, Piece]]:
        """Each with its label, which may be ''. Afterwards `reading` has the columns that gave the labels."""
        if stated := self.reading.columns("run"):
            pieces = self._split_by(stated)
            self._require_unmixed(pieces)
            return self._labelled(pieces, stated)
        pieces = splitting.split(self.curve, np.arange(len(self.curve)))
        if any(splitting.is_mixed(piece.curve) for piece in pieces):
            names, why = self._untangling(), "it parts the rows into smooth curves"
        else:
            names, why = self._hidden(pieces), _CHANGES_WITH_RUN
        if names:
            pieces = self._split_by(names)
        else:
            self._require_unmixed(pieces)
            why = _CHANGES_WITH_RUN
            names = list(splitting.naming_labels(pieces, self._candidates)) if len(pieces) > 1 else []
        for name in names:
            if self.reading.role(name) == NOT_USED:
                self.reading = self.reading.assign(name, "run", why)
        return self._labelled(pieces, names)

    @cached_property
    def _names(self) -> list[str]:
        """The spare columns that have few values, with those named like a label first."""
        spare = [name for name in self.reading.columns(NOT_USED) if name not in self.reading.given]
        few = [name for name in spare if len(set(self.block.sample[name])) <= MAX_RUNS + 1]
        return sorted(few, key=lambda name: not _is_named(name))[:_MOST_CANDIDATES]

    @cached_property
    def _candidates(self) -> dict[str, Integers]:
        return {name: self._codes(name) for name in self._names if 1 < len(self._levels_of(name).names) <= MAX_RUNS}

    def _levels_of(self, name: str) -> Levels:
        if name not in self._levels:
            codes, cells = pd.factorize(self.block.table[name])
            typed = [clean_text(cell) if isinstance(cell, str) else cell for cell in cells.tolist()]
            # Each spelling once, and enough of the rows to tell which is usual.
            shown = np.r_[np.arange(len(typed) + 1), codes[:: len(codes) // _ROWS_COUNTED + 1]]
            levels = Levels.of(pd.DataFrame({name: pd.Series([*typed, None], dtype=object).iloc[shown]}), name)
            self._levels[name] = replace(levels, codes=levels.codes[: len(typed) + 1][codes])
        return self._levels[name]

    def _codes(self, name: str) -> Integers:
        codes = self._levels_of(name).codes
        filled = np.flatnonzero(codes >= 0)
        if 0 < len(filled) <= min(MAX_RUNS, len(codes) / 4):  # typed once at the top of each run, or in merged cells
            codes = np.append(-1, codes[filled])[np.searchsorted(filled, np.arange(len(codes)), "right")]
        return codes[self.complete]

    def _parts(self, names: list[str]) -> list[Integers]:
        return splitting.groups(map(self._codes, names))

    def _untangling(self) -> list[str]:
        ways = [list(names) for names in splitting.untangling_labels(self.curve, self._candidates)]
        if not ways:  # isothermal runs may have no label but their temperature
            held = self.reading.columns("temperature")[:1]
            few = len(set(self.block.sample[held[0]])) <= MAX_RUNS
            found = few and splitting.untangling_labels(self.curve, {held[0]: self._codes(held[0])})
            return held if found and splitting.start_together(self.curve, self._parts(held)) else []
        if len(ways) == 1 and (
            all(map(_is_named, ways[0])) or splitting.start_together(self.curve, self._parts(ways[0]))
        ):
            return ways[0]
        answers = {listing(names): dict.fromkeys(names, "run") for names in ways}
        answers["None of these"] = {name: NOT_USED for names in ways for name in names}
        raise self.options.ask(f"{self.file} seems to hold several runs, mixed. Which column names them?", answers)

    def _hidden(self, pieces: list[Piece]) -> list[str]:
        """A label of runs that the clock and the furnace do not tell apart."""
        if any(splitting.has_jump(piece.curve) for piece in pieces):
            for name in self._candidates:
                if len(parts := self._parts([name])) > len(pieces) and (
                    splitting.jump_between(self.curve, parts) or splitting.are_smoother(self.curve, parts, pieces)
                ):
                    return [name]
        for name in filter(_is_named, self._names):
            if len(parts := self._parts([name])) > len(pieces) and splitting.start_together(self.curve, parts):
                answers = {"Separate runs": {name: "run"}, "Parts of one run": {name: NOT_USED}}
                raise self.options.ask(
                    f"The curve in {self.file} carries on where {name!r} changes. What does it name?", answers
                )
        return []

    def _split_by(self, names: list[str]) -> list[Piece]:
        pieces = [piece for part in self._parts(names) for piece in splitting.split(self.curve, part)]
        return sorted(pieces, key=lambda piece: piece.rows.min())

    def _require_unmixed(self, pieces: list[Piece]) -> None:
        if not self.options.one_run and any(splitting.is_mixed(piece.curve) for piece in pieces):
            raise NeedsChoice(
                f"The rows of {self.file} go to and fro as if several runs were mixed, and no column tells them apart. "
                "Add a column that names each row's run, or save each run to a file of its own. Or is it one run?",
                "one_run",
                {"It is one run": True},
            )

    def _labelled(self, pieces: list[Piece], names: list[str]) -> list[tuple[str, Piece]]:
        codes = {name: self._codes(name) for name in names}
        for name in names:
            self.reading = self.reading.with_notes(*self._levels_of(name).notes(name))
        return [
            (", ".join(self._levels_of(name).names[codes[name][piece.rows].max()] for name in names), piece)
            for piece in pieces
        ]


def _is_named(name: str) -> bool:
    return _NAMES_A_RUN.search(words_of(name)) is not None
