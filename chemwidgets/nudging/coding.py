"""Reading a trial's arms and its outcome, however they were written down."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.nudging.arrays import Floats, Integers

MOST_ARMS = 30
LARGEST_NUMBER = 1e100  # whose square is still a number

_NO = {"0", "no", "n", "false", "f"}
_YES = {"1", "yes", "y", "true", "t"}
_CONTROL = _NO | {"control", "controls", "ctrl", "placebo", "untreated", "baseline", "none", "holdout", "off"}
_TREATED = _YES | {"treated", "treatment", "treat", "nudge", "nudged", "intervention", "on"}


def spelling(value: object) -> str:
    """A cell as text, with 1.0 written as 1."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values in order, ignoring case and padding. `codes` is -1 where a cell is empty."""

    names: list[str]
    codes: Integers

    @classmethod
    def of(cls, column: pd.Series) -> "Levels":
        numeric = is_numeric(column)
        codes, values = pd.factorize(column if numeric else column.astype(object).map(spelling, "ignore"), sort=True)
        spellings = [spelling(value) for value in values.tolist()]
        keys = pd.Series([text.casefold() or None for text in spellings], dtype=object)
        merged = pd.factorize(keys)[0]
        names = [spellings[position] for position in np.flatnonzero(keys.notna() & ~keys.duplicated())]
        return cls(names, np.append(merged, -1)[codes])

    def find(self, value: object, kind: str) -> int:
        """The code of a value that the user named."""
        keys, key = [name.casefold() for name in self.names], spelling(value).casefold()
        if key not in keys:
            require_choice(value, self.names, kind)
        return keys.index(key)

    def among(self, words: set[str]) -> int | None:
        """The code of the one value that is among these words, if just one is."""
        found = [code for code, name in enumerate(self.names) if name.casefold() in words]
        return found[0] if len(found) == 1 else None


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iufb"


def numbers(column: pd.Series) -> Floats:
    """A numeric column as floats, with NaN where it is empty."""
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if (wild := np.flatnonzero(np.abs(values) > LARGEST_NUMBER)).size:
        raise InputError(f"Column {column.name!r} holds {values[wild[0]]:g} in row {wild[0] + 1}. Correct or clear it.")
    return values


def choose_arms(levels: Levels, column: str, treated: object, control: object) -> tuple[int, int]:
    """The codes of the treated and the control arm: those named, or those that the words leave no doubt of."""
    count = len(levels.names)
    if not 2 <= count <= MOST_ARMS:
        raise InputError(
            f"{column!r} has {count:,} different values, and a treatment needs 2 to {MOST_ARMS}. "
            "Choose the column that says which arm each person was in."
        )
    kind = f"arm in {column!r} called"
    nudged = None if treated is None else levels.find(treated, kind)
    base = None if control is None else levels.find(control, kind)
    if nudged is not None and nudged == base:
        raise InputError(f"treated and control are both {levels.names[nudged]!r}. Choose two different arms.")
    # N and F mean no only beside a yes: beside C, they may be Nudge and Framing.
    words = _CONTROL if levels.among(_TREATED) is not None else _CONTROL - {"n", "f"}
    if base is None and (usual := levels.among(words)) != nudged:
        base = usual
    if count == 2 and nudged is None:
        nudged = _lone_treated(levels) if base is None else 1 - base
    if nudged is None:
        raise _which("treated", f"Which value of {column!r} is the nudge?", levels, but=base)
    if base is None and count > 2:
        raise _which("control", f"Which value of {column!r} is the comparison?", levels, but=nudged)
    return nudged, 1 - nudged if base is None else base


def _lone_treated(levels: Levels) -> int | None:
    return levels.among(_TREATED - {"1"})  # beside 2 rather than 0, a 1 could mean either


def _which(option: str, question: str, levels: Levels, but: int | None = None) -> NeedsChoice:
    names = [name for code, name in enumerate(levels.names) if code != but]
    message = f"{question} Choose from {listing(map(repr, names))}. In Python, pass {option}=..."
    return NeedsChoice(message, option, {name: name for name in names})


def outcome_values(column: pd.Series, success: object) -> Floats:
    """Numbers as they are, and a yes/no column as 1 and 0."""
    if is_numeric(column) and success is None:
        return numbers(column)
    levels = Levels.of(column)
    if success is not None:
        yes = levels.find(success, f"value in {column.name!r} called")
    elif len(levels.names) != 2:
        raise InputError(
            f"The outcome {column.name!r} must hold numbers or two values such as yes and no, "
            f"but it holds {listing(repr(name[:40]) for name in levels.names[:100]) or 'nothing'}."
        )
    elif (word := levels.among(_YES)) is not None and levels.among(_NO) is not None:
        yes = word
    else:
        raise _which("success", f"Which value of {column.name!r} counts as a yes?", levels)
    return np.where(levels.codes < 0, np.nan, levels.codes == yes)
