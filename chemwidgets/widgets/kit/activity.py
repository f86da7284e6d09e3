"""What is going on in an app beside its settings: jobs, the last error, and a question for the user."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from chemwidgets.common.errors import Cancelled, InputError, NeedsChoice, collect_remarks, remark
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.kit.reactive import Outcome, Pending, tracked
from chemwidgets.widgets.kit.runner import Runner, running_loop

T = TypeVar("T")

_SECONDS_TO_NOTICE = 0.7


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


class _Busy(Exception):
    """An action wants to start a job while another is under way."""


class Activity:
    """Reached as `state.activity`. None of it is saved.

    Jobs run one at a time. An action that would start a second is put off whole, so that it sees the first's result.
    """

    def __init__(self, batch: Callable[[], AbstractContextManager[None]]) -> None:
        self.error: Exception | None = None
        self.remarks: list[str] = []  # what the reader said of the last file
        self.carries_on = False  # set by a job that continues the last one, so that both are one step to undo
        self._batch = batch
        self._questions: list[Question] = []
        self._runners: list[Runner] = []
        self._actions, self._downloads = self.new_runner(), self.new_runner()
        self._actions_waiting: deque[Callable[[], object]] = deque()
        self._downloads_waiting: deque[Callable[[], object]] = deque()
        self._unready: list[Callable[[], object]] = []
        self._attempts = 0
        self._noticed_at = 0.0  # when the user can have seen the error of a job

    def attempt(self, action: Callable[[], object]) -> None:
        """Do what the user asked, with one redraw. If it fails, nothing changes and the banner says why."""
        with self._batch():
            self._set_error(None)
            self._try(action)
            self._noticed_at = 0.0  # the user is waiting for this answer

    def when_ready(self, action: Callable[[], object]) -> None:
        """Attempt an action at once or, if it needs a `background` value that is not ready, when that is.

        Parameters
        ----------
        action : callable
            It may be called several times, so it must read such values before it changes anything.

        Examples
        --------
        >>> from chemwidgets.widgets.kit import State
        >>> State().activity.when_ready(lambda: print("ready"))
        ready
        """

        def patiently() -> None:
            try:
                action()
            except Pending:
                self._unready.append(patiently)

        self.attempt(patiently)

    def resume(self) -> None:
        """Try again what `when_ready` has put off."""
        waiting, self._unready = self._unready, []
        for action in waiting:
            self._try(action)

    def _set_error(self, error: Exception | None) -> None:
        """A refusal that gives way before it can have been seen, as during a drag, stays as a remark."""
        if isinstance(self.error, InputError) and time.monotonic() < self._noticed_at:
            self.remarks = list(dict.fromkeys([*self.remarks, self.error.plain]))
        self.error, self._noticed_at = error, time.monotonic() + _SECONDS_TO_NOTICE if running_loop() else 0.0

    def _try(self, action: Callable[[], object]) -> None:
        self._attempts += 1
        try:
            with self._batch(), collect_remarks() as remarks:
                action()
            self.remarks = list(dict.fromkeys(self.remarks + remarks))
        except _Busy:
            self._actions_waiting.append(action)
        except Cancelled:
            pass
        except Exception as error:
            self._set_error(error)
        finally:
            self._attempts -= 1

    def _finish(self, action: Callable[[], object]) -> None:
        """The end of a job or of a question, after which whatever has waited goes ahead."""
        with self._batch():
            self._try(action)
            while self._actions_waiting and not (self._actions.progress or self._questions):
                self._try(self._actions_waiting.popleft())
            while self._downloads_waiting and not self._downloads.progress:
                self._downloads_waiting.popleft()()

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

        def land(outcome: Outcome[T]) -> None:
            then(outcome.unwrap())
            remark(*remarks)

        def publish(outcome: Outcome[T]) -> None:
            if isinstance(outcome.error, NeedsChoice):
                self.put(Question.about(outcome.error, again))
            else:
                self._finish(partial(land, outcome))

        with self._batch():
            if not self._actions.progress:
                # Their answers would act on work that this job is about to change.
                self.remarks += [f"Left undone, for want of an answer: {each.text}" for each in self._questions]
                self._questions = []
                self._actions.submit(heard, publish)
            elif self._attempts:
                raise _Busy
            else:
                self._actions_waiting.append(partial(self.run, work, then))

    def download(self, make: Callable[[Progress], File], send: Callable[[File], object]) -> None:
        """Make a file in the background, beside any other job and after any earlier download."""
        start = partial(self._downloads.submit, make, lambda outcome: self._finish(lambda: send(outcome.unwrap())))
        with self._batch():
            if self._downloads.progress:
                self._downloads_waiting.append(start)
            else:
                start()

    @property
    def question(self) -> Question | None:
        """The one on screen. An earlier one comes back once it is answered."""
        return self._questions[-1] if self._questions else None

    def ask(self, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
        """Put a question, with a button for each answer and one to cancel."""
        self.put(Question(text, answers))

    def put(self, question: Question) -> None:
        with self._batch():
            self._questions = [*(each for each in self._questions if each.text != question.text), question]

    def answer(self, answer: str | float | None) -> None:
        """Answer the open question with a button's words or a number; None cancels it."""
        if self._questions:
            question = self._questions.pop()
            self._finish(lambda: None if answer is None else question.answer(answer))

    def dismiss_remarks(self) -> None:
        with self._batch():
            self.remarks = []

    @property
    def n_waiting(self) -> int:
        return len(self._actions_waiting) + len(self._downloads_waiting) + len(self._unready)

    @property
    def progress(self) -> tuple[float, str] | None:
        """How far the running job is, or None if there is none."""
        return next((runner.progress for runner in self._runners if runner.progress), None)

    @property
    def running(self) -> bool:
        """Whether a job started with `run` is under way. A view that reads this redraws when it changes."""
        return tracked(lambda: self._actions.progress is not None)

    def cancel(self) -> None:
        """Stop the job whose progress is shown, and every slow value. What waits behind a job goes ahead."""
        with self._batch():
            jobs = [runner for runner in (self._actions, self._downloads) if runner.progress]
            for runner in [*self._runners[2:], *jobs[:1]]:
                runner.cancel()

    def leave_work(self) -> None:
        """The work has been replaced, so neither a job nor a download that was meant for the old may land on it."""
        with self._batch():
            if self._unready:
                self.remarks, self._unready = [*self.remarks, "A download or edit of the earlier work was dropped."], []
            self._actions.cancel()

    def new_runner(self) -> Runner:
        self._runners.append(Runner(self.announce))
        return self._runners[-1]

    def announce(self) -> None:
        """Redraw, though no setting has changed."""
        with self._batch():
            pass
