"""The strip above the panels: a question, an error in plain words, or a job's progress."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import partial

from chemwidgets.common.errors import Cancelled, InputError, NeedsChoice
from chemwidgets.common.tables import label
from chemwidgets.widgets.kit.activity import Activity, Question
from chemwidgets.widgets.kit.fields import Button, Field, Note, Number, ProgressBar, Select
from chemwidgets.widgets.kit.reactive import Pending
from chemwidgets.widgets.kit.runner import release_memory
from chemwidgets.widgets.kit.state import State

_MOST_BUTTONS = 6
_MOST_REMARKS = 8
_TRY_LESS = "Your work is unchanged. Try less data or a smaller job."


def question_fields(state: State, error: Exception | None) -> list[Field]:
    """The question that an action has put; or else the one that keeps a view from drawing, which has no Cancel."""
    activity = state.activity
    if activity.question:
        return [*_asking(activity.question, activity.answer), Button("Cancel", partial(activity.answer, None))]
    if isinstance(error, NeedsChoice):
        question = Question.about(error, state.settle)
        return _asking(question, question.answer)
    return []


def _asking(question: Question, answer: Callable[[str | float], None]) -> list[Field]:
    answers = list(question.answers)
    choices: list[Field] = [Button(words, partial(answer, words), primary=True) for words in answers]
    if len(answers) > _MOST_BUTTONS:
        choices = [Select("Choose", None, answer, answers)]
    elif question.on_number:
        choices = [Number(label("Answer", question.unit), None, answer)]
    return [Note(question.text), *choices]


def remark_fields(activity: Activity) -> list[Field]:
    shown, others = activity.remarks[:_MOST_REMARKS], len(activity.remarks) - _MOST_REMARKS
    more = [f"There are {others} more such notes."] if others > 0 else []
    return [*map(Note, shown + more), Button("Noted", activity.dismiss_remarks)] if shown else []


def error_fields(state: State, error: Exception | None) -> list[Field]:
    if error is None or isinstance(error, NeedsChoice):
        return []
    if isinstance(error, Cancelled):
        return [Note("Cancelled. What is dimmed is out of date."), Button("Run again", state.retry)]
    # Any action clears an action's error, so the button has nothing else to do.
    dismiss = [Button("Dismiss", lambda: None)] if error is state.activity.error else []
    return [Note(explain(error)), *dismiss]


def progress_fields(activity: Activity) -> list[Field]:
    if activity.progress is None:
        return []
    fraction, message = activity.progress
    waiting = f" ({activity.n_waiting} more to follow)" if activity.n_waiting else ""
    return [ProgressBar(message + waiting, fraction), Button("Cancel", activity.cancel)]


def explain(error: Exception) -> str:
    if isinstance(error, Pending):
        return "That is still being worked out. Try again when the progress bar has gone."
    if isinstance(error, InputError):
        return error.plain
    if isinstance(error, MemoryError):
        return f"That needs more memory than this app may use. {_TRY_LESS}"
    if isinstance(error, BrokenExecutor):
        return f"That job was stopped, most likely because it needed more memory than this app may use. {_TRY_LESS}"
    return f"Something went wrong inside the app ({type(error).__name__}: {error}). Your work is unchanged."


def log_fault(error: Exception | None) -> None:
    """Keep the traceback of an error that is not the user's, but not the memory of work that ran out of it."""
    if isinstance(error, MemoryError):
        release_memory(error)
    elif error is not None and not isinstance(error, InputError | Cancelled | Pending):
        logging.getLogger("chemwidgets").error("Unexpected error in an app", exc_info=error)
