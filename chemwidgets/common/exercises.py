"""Self-checking exercises for the practicals."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any


@dataclass(frozen=True, repr=False)
class Feedback:
    """What a student reads after a check. `correct` is None while there is no answer."""

    correct: bool | None
    message: str

    def __repr__(self) -> str:
        return f"{_VERDICTS[self.correct][0]} {self.message}".strip()

    def _repr_html_(self) -> str:
        colour = _VERDICTS[self.correct][1]
        return f'<div style="border-left:4px solid {colour};padding:4px 10px">{escape(repr(self))}</div>'


_VERDICTS = {True: ("Correct.", "#009e73"), False: ("Not yet.", "#d55e00"), None: ("No answer yet.", "#888888")}


@dataclass(frozen=True)
class Exercise:
    """A question's check, its hint, and what the right answer teaches."""

    is_right: Callable[[Any], bool]
    hint: str
    lesson: str = ""

    def check(self, answer: object) -> Feedback:
        """Judge an answer. It never raises, so a practical runs to its end unsolved."""
        if answer is None or answer is Ellipsis:
            return Feedback(None, "Replace the ... with your answer. A wrong one earns a hint.")
        try:
            correct = bool(self.is_right(answer))
        except (TypeError, ValueError, AttributeError, LookupError):
            return Feedback(False, f"That is not the kind of answer asked for. Hint: {self.hint}")
        return Feedback(correct, self.lesson if correct else f"Hint: {self.hint}")


def near(answer: float, truth: float, share: float = 0.03) -> bool:
    """Whether an answer is within this share of the truth."""
    return abs(float(answer) - truth) <= share * abs(truth)
