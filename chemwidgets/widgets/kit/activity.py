"""What is going on in an app beside its settings: jobs, the last error, and a question for the user."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from chemwidgets.common.errors import Cancelled, NeedsChoice, collect_remarks, remark
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.kit.reactive import Outcome, tracked
from chemwidgets.widgets.kit.runner import Runner

T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    """Answered by a button, or else by a number in `unit`, which goes to `on_number`."""

    text: str
    answers: Mapping[str, Callable[[], object]]
    on_number: Callable[[float], object] | None = None
    unit: str = ""

    @classmethod
    def about(cls, doubt: NeedsChoice, settle: Callable[[str, Any], object]) -> "Question":
        """`settle` gets the option in doubt and its value."""
        answers = {words: partial(settle, doubt.option, value) for words, value in doubt.choices.items()}
        return cls(doubt.question, answers, None if answers else partial(settle, doubt.option), doubt.unit)

    def answer(self, answer: str | float) -> None:
        if isinstance(answer, str):
            self.answers[answer]()
        elif self.on_number:
            self.on_number(answer)


class Activity:
    """Reached as `state.activity`. None of it is saved."""

    def __init__(self, batch: Callable[[], AbstractContextManager[None]]) -> None:
        self.error: Exception | None = None
        self.question: Question | None = None
        self.remarks: list[str] = []  # what the reader said of the last file
        self._batch = batch
        self._runners: list[Runner] = []
        self._actions, self._downloads = self.new_runner(), self.new_runner()

    def attempt(self, action: Callable[[], object]) -> None:
        """Do what the user asked, with one redraw. If it fails, nothing changes and the banner says why."""
        with self._batch():
            self.error = None
            try:
                with self._batch(), collect_remarks() as remarks:
                    action()
            except Cancelled:
                pass
            except Exception as error:
                self.error = error
            else:
                self.remarks = remarks or self.remarks

    def run(self, work: Callable[..., T], then: Callable[[T], object]) -> None:
        """Run `work(progress)` in the background, then attempt `then(result)`.

        If it raises `NeedsChoice`, the user is asked, and it runs again with the answer as a keyword.
        """

        remarks: list[str] = []

        def heard(progress: Progress) -> T:
            with collect_remarks() as said:
                result = work(progress)
            remarks.extend(said)
            return result

        def again(option: str, value: object) -> None:
            self.run(partial(work, **{option: value}), then)

        def finish(result: T) -> None:
            self.remarks = []
            remark(*remarks)
            then(result)

        def publish(outcome: Outcome[T]) -> None:
            if isinstance(outcome.error, NeedsChoice):
                self.put(Question.about(outcome.error, again))
            else:
                self.attempt(lambda: finish(outcome.unwrap()))

        with self._batch():
            self._actions.submit(heard, publish)

    def download(self, make: Callable[[Progress], File], send: Callable[[File], object]) -> None:
        """Make a file in the background, beside any other job."""
        with self._batch():
            self._downloads.submit(make, lambda outcome: self.attempt(lambda: send(outcome.unwrap())))

    def ask(self, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
        """Put a question, with a button for each answer and one to cancel."""
        self.put(Question(text, answers))

    def put(self, question: Question | None) -> None:
        with self._batch():
            self.question = question

    def answer(self, answer: str | float | None) -> None:
        """Answer the open question with a button's words or a number; None cancels it."""
        with self._batch():
            question, self.question = self.question, None
            if question and answer is not None:
                question.answer(answer)

    def dismiss_remarks(self) -> None:
        with self._batch():
            self.remarks = []

    @property
    def progress(self) -> tuple[float, str] | None:
        """How far the running job is, or None if there is none."""
        return next((runner.progress for runner in self._runners if runner.progress), None)

    @property
    def running(self) -> bool:
        """Whether a job started with `run` is under way. A view that reads this redraws when it changes."""
        return tracked(lambda: self._actions.progress is not None)

    def cancel(self) -> None:
        with self._batch():
            for runner in self._runners:
                runner.cancel()

    def new_runner(self) -> Runner:
        self._runners.append(Runner(self.announce))
        return self._runners[-1]

    def announce(self) -> None:
        """Redraw, though no setting has changed."""
        with self._batch():
            pass
