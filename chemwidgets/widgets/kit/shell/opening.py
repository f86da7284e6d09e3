"""Taking data or saved work in place of the present work: read in the background, asked about, then all or nothing."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.files import File, read_file
from chemwidgets.common.progress import Progress
from chemwidgets.common.saved_work import Work, looks_like_work, read_work
from chemwidgets.common.tables import read_table, sheet_names

if TYPE_CHECKING:
    from chemwidgets.widgets.kit.app import App

T = TypeVar("T")


def read_upload(file: File, **choices: Any) -> pd.DataFrame:
    r"""Read an uploaded table inside `App.read`. Where a workbook has several sheets, the app asks which to take.

    Parameters
    ----------
    file : File
        One of the files that `App.read` was given.
    **choices
        Keywords of `read_table`. Pass on those that `App.read` was given, which are the user's answers.

    Returns
    -------
    DataFrame
        The table, with its units and notes.

    Examples
    --------
    >>> from chemwidgets.common.files import File
    >>> from chemwidgets.widgets.kit import read_upload
    >>> read_upload(File("runs.csv", b"solvent;yield\nTHF;61,5\nDMF;74,0"))["yield"].tolist()
    [61.5, 74.0]
    """
    if "sheet" not in choices and len(sheets := sheet_names(file)) > 1:
        raise NeedsChoice(f"Which sheet of {file.name} holds the data?", "sheet", {name: name for name in sheets})
    return read_table(file, **choices)


class Opener:
    def __init__(self, app: "App[Any]") -> None:
        self._app = app

    def open_files(self, files: Sequence[File]) -> None:
        app, name = self._app, files[0].name
        if not any(map(looks_like_work, files)):
            self._open(name, partial(app.read, files), self._load_data)
        elif len(files) == 1:
            self._open(name, partial(self._read_work, files[0]), self.load_work)
        else:
            raise InputError("Open saved work on its own, and then add any other files.")

    def download(self, name: str) -> None:
        """Ask, and then fetch and open a real data set."""
        remotes = self._app.downloads[name]

        def fetch(progress: Progress, **choices: Any) -> Mapping[str, Any]:
            files = [read_file(remote.fetch(progress=progress)) for remote in remotes]
            return self._app.read(files, progress, **choices)

        credit = " ".join(dict.fromkeys(remote.credit for remote in remotes))
        question = f"Download {name} from the internet? {credit}"
        self._app.state.activity.ask(question, {"Download": partial(self._open, name, fetch, self._load_data)})

    def restore(self, file: File, done: Callable[[], None]) -> None:
        """Open a copy that the browser kept, which is still unsaved work."""

        def load(work: Work) -> None:
            self.load_work(work, is_saved=False)
            done()

        self._open("the earlier work", partial(self._read_work, file), load)

    def load_work(self, work: Work, *, is_saved: bool = True) -> None:
        app = self._app

        def load() -> None:
            app.state.replace(work.settings)
            app.check()
            if work.panel in [*app.panel_titles, *(panel.title for panel in app.panels)]:
                app.panel = work.panel
            if is_saved:
                app.history.mark_saved()

        self._replace(load, "That work")

    def _read_work(self, file: File, progress: Progress) -> Work:
        """With its tables and arrays already built, which is too slow for the kernel's own thread."""
        work, declared = read_work(file, self._app.tool), self._app.state.declared
        for done, name in enumerate(names := [name for name in work.settings if name in declared]):
            progress(done / len(names), "Opening")
            with suppress(InputError):  # it is refused once it is set
                work.settings[name] = declared[name].validate(None, work.settings[name])
        return work

    def _load_data(self, settings: Mapping[str, Any]) -> None:
        self._replace(lambda: self._app.state.replace(self._app.carry_over(settings)), "That data")

    def _open(self, name: str, read: Callable[..., T], load: Callable[[T], None]) -> None:
        activity = self._app.state.activity

        def confirm(content: T) -> None:
            if self._app.history.unsaved:
                activity.ask(f"Replace your unsaved work with {name}?", {"Replace": partial(load, content)})
            else:
                load(content)

        activity.run(read, confirm)

    def _replace(self, load: Callable[[], None], what: str) -> None:
        state = self._app.state
        with state.batch():
            try:
                load()
            except InputError as error:
                refusal = f"{what} cannot be opened, and yours is unchanged. {error.plain}"
                raise InputError(refusal, error.python) from error
            self._app.history.mark_new_work()
            state.activity.leave_work()
            state.retry()
