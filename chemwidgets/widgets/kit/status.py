"""The strip above the panels: a question, an error in plain words, or a job's progress."""

import logging
from functools import partial

from chemwidgets.common.errors import Cancelled, InputError
from chemwidgets.widgets.kit.activity import Activity
from chemwidgets.widgets.kit.fields import Button, Field, Note, ProgressBar, Select
from chemwidgets.widgets.kit.state import State

_MOST_BUTTONS = 6


def question_fields(activity: Activity) -> list[Field]:
    if activity.question is None:
        return []
    answers = list(activity.question.answers)
    choices: list[Field] = [Button(words, partial(activity.answer, words), primary=True) for words in answers]
    if len(answers) > _MOST_BUTTONS:
        choices = [Select("Choose", None, activity.answer, answers)]
    return [Note(activity.question.text), *choices, Button("Cancel", partial(activity.answer, None))]


def error_fields(state: State, error: Exception | None) -> list[Field]:
    if error is None:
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
    return [ProgressBar(message, fraction), Button("Cancel", activity.cancel)]


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"Something went wrong inside the app ({type(error).__name__}: {error}). Your work is unchanged."


def log_fault(error: Exception | None) -> None:
    """Keep the traceback of an error that is not the user's."""
    if error is not None and not isinstance(error, InputError | Cancelled):
        logging.getLogger("chemwidgets").error("Unexpected error in an app", exc_info=error)
