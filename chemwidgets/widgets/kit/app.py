"""The shell that every app shares: toolbar, tabs, banners, saved work, undo and the Python behind the screen."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from html import escape
from typing import Any, ClassVar, Generic, TypeVar

import ipywidgets
import pandas as pd

from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import Cancelled, InputError, NeedsChoice
from chemwidgets.common.files import File, FilePath, Source, atomic_write, read_file
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.saved_work import MAX_BYTES, Work, looks_like_work, read_work, work_pieces
from chemwidgets.common.scripts import writing_script
from chemwidgets.common.tables import read_table, sheet_names, source_name
from chemwidgets.widgets.kit import status
from chemwidgets.widgets.kit.controls import Controls
from chemwidgets.widgets.kit.fields import Button, Download, Field, Select, Upload
from chemwidgets.widgets.kit.history import History
from chemwidgets.widgets.kit.keeper import Keeper
from chemwidgets.widgets.kit.layout import box
from chemwidgets.widgets.kit.page import Page
from chemwidgets.widgets.kit.python_tab import python_tab
from chemwidgets.widgets.kit.reactive import Pending, tracked
from chemwidgets.widgets.kit.state import State
from chemwidgets.widgets.kit.tabs import Panel, Tabs
from chemwidgets.widgets.kit.views import View, views_in

S = TypeVar("S", bound=State)
T = TypeVar("T")

_PYTHON_PANEL = "Python"
_REPORT_KINDS = {"html": "Web page", "docx": "Word document"}
_OWN_DATA_HINT = "Save work keeps your data and settings in one file. Drop another file here to open it."


def read_upload(file: File, **choices: Any) -> pd.DataFrame:
    """`read_table` for `App.read`: it has the app ask which sheet, where a workbook has several."""
    if "sheet" not in choices and len(sheets := sheet_names(file)) > 1:
        raise NeedsChoice(f"Which sheet of {file.name} holds the data?", "sheet", {name: name for name in sheets})
    return read_table(file, **choices)


class App(ipywidgets.Box, Generic[S]):
    """Subclass it: set the class attributes, and write `python` and, to take files, `read`."""

    tool: ClassVar[str]  # names the saved work
    title: str
    hint: ClassVar[str]  # one sentence on what to try first
    panels: Sequence[Panel[S]]
    takes_several_files: ClassVar[bool] = False
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = {}  # real data sets, by name

    def __init__(self, state: S, *, panel: str | None = None) -> None:
        super().__init__(_dom_classes=("cw-app",))
        self.state = state
        self.history = History(state)
        self.error: Exception | None = None  # what the banner shows
        self._tabs = Tabs([*self.panels, Panel(_PYTHON_PANEL, lambda _: python_tab(self.python))], state, panel)
        self._figures_panel = self.panels[0].title  # the last before the Python tab
        self._dumped: dict[str, tuple[Any, bytes]] = {}
        self._seen = state.snapshot()
        self._keeper = Keeper(self.tool, state.activity, self._pieces, lambda: self.data_name, self._restore)
        self._strips = {
            name: Controls(lambda: None, inline=True).add_class(f"cw-{name}")
            for name in ("toolbar", "stages", "tabs", "question", "banner", "remarks", "progress")
        }
        self._body = box("cw-body")
        toolbar, stages, tabs, *notices = self._strips.values()
        self._heading = ipywidgets.HTML(_dom_classes=("cw-heading",))
        top = box("cw-top", self._heading, toolbar)
        self._page = Page(state.activity, self.views)
        self.children = (
            self._page,
            top,
            self._keeper,
            stages,
            tabs,
            box("cw-notices", *notices),
            self._body,
        )
        state.subscribe(self._refresh)
        state.activity.announce()

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        """The settings that a user's files give. It runs in the background; `choices` answer `NeedsChoice`."""
        raise NotImplementedError

    def carry_over(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """What `read` gave, with those of the present settings that still apply, as after a file is corrected."""
        return settings

    def check(self) -> None:
        """Raise `InputError` if saved work that has just been loaded cannot be used. The old work then comes back."""

    def analysis_code(self) -> str:
        """Code that gives the numbers on screen, and declares each result that is plotted as a `variable`."""
        raise NotImplementedError

    def python(self) -> str:
        """Code that reproduces what is on screen, and saves the figures of the panel that was last open."""
        with writing_script():
            lines = [self.analysis_code().rstrip(), ""]
            for figure in self.figures():
                lines += [figure_code(figure, figure.file_name("png"))] if figure.made_by else []
        return "\n".join(lines).rstrip() + "\n"

    def figures(self) -> list[Figure]:
        """Those of the open panel, or from the Python tab of the one before. Any that cannot be drawn is left out."""
        figures: list[Figure] = []
        for view in views_in(self._tabs.widget(tracked(lambda: self._figures_panel))):
            with suppress(InputError, Cancelled):
                figures += view.figures()
        return figures

    def report(self) -> Callable[[Progress], Document]:
        """Write it to get a Report button: read the state, and return the work of describing the result on screen."""
        raise NotImplementedError

    @property
    def shows_example(self) -> bool:
        """Whether `hint` applies. It must not call the user's own data simulated."""
        return True

    @property
    def data_name(self) -> str:
        """What the work is called when it is offered back: by default, the file of its first table."""
        tables = (value for value in self.state.snapshot().values() if isinstance(value, pd.DataFrame))
        return next(filter(None, map(source_name, tables)), "the example" if self.shows_example else "your data")

    @property
    def panel(self) -> str:
        """The title of the open tab. Set it to open another that applies."""
        return self._tabs.title

    @panel.setter
    def panel(self, title: str) -> None:
        with self.state.batch():
            self._tabs.open(title)
            self._keeper.refresh()

    @property
    def panel_titles(self) -> list[str]:
        """The titles of the tabs that apply now, in every stage."""
        return self._tabs.offered

    def views(self) -> list[View[Any]]:
        """The views of the open tab, then the shell's own controls."""
        return [*views_in(self._body), *self._strips.values()]

    def save_work(self, path: FilePath) -> None:
        """Write the data and every setting to one JSON file."""
        with atomic_write(path) as stream:
            stream.writelines(self._pieces())
        self.history.mark_saved()

    def open_work(self, source: Source) -> None:
        """Replace the work with a saved file's. If the file is refused, nothing changes."""
        self._open_work(read_work(source, self.tool))

    def open_files(self, files: Sequence[File]) -> None:
        """Take data or saved work as an upload does: in the background, asking before work is lost."""
        name = files[0].name
        if looks_like_work(files[0]):
            self._open(name, lambda progress: read_work(files[0], self.tool), self._open_work)
        else:
            self._open(name, partial(self.read, files), self._open_data)

    def _open(self, name: str, read: Callable[..., T], replace: Callable[[T], None]) -> None:
        def confirm(content: T) -> None:
            if self.history.unsaved:
                answers = {"Replace": partial(replace, content)}
                self.state.activity.ask(f"Replace your unsaved work with {name}?", answers)
            else:
                replace(content)

        self.state.activity.run(read, confirm)

    def _open_data(self, settings: Mapping[str, Any]) -> None:
        self._replace(lambda: self.state.replace(self.carry_over(settings)))

    def _open_work(self, work: Work, *, is_saved: bool = True) -> None:
        def load() -> None:
            self.state.replace(work.settings)
            self.check()
            self.panel = work.panel if work.panel in self._tabs else self.panel
            if is_saved:
                self.history.mark_saved()

        self._replace(load)

    def _download(self, name: str) -> None:
        def fetch(progress: Progress, **choices: Any) -> Mapping[str, Any]:
            files = [read_file(remote.fetch(progress=progress)) for remote in self.downloads[name]]
            return self.read(files, progress, **choices)

        credit = " ".join(dict.fromkeys(remote.credit for remote in self.downloads[name]))
        question = f"Download {name} from the internet? {credit}"
        self.state.activity.ask(question, {"Download": partial(self._open, name, fetch, self._open_data)})

    def _restore(self, file: File, done: Callable[[], None]) -> None:
        def restore(work: Work) -> None:
            self._open_work(work, is_saved=False)
            done()

        self._open("the earlier work", lambda progress: read_work(file, self.tool), restore)

    def _replace(self, load: Callable[[], None]) -> None:
        with self.state.batch():
            try:
                load()
            except InputError as error:
                refusal = f"That work cannot be opened, and yours is unchanged. {error.plain}"
                raise InputError(refusal, error.python) from error
            self.history.mark_new_work()
            self.state.activity.cancel_action()  # a job on the old work must not land on the new
            self.state.retry()

    def _pieces(self) -> list[bytes]:
        for name, value in self.state.snapshot().items():
            if name not in self._dumped or self._dumped[name][0] is not value:
                self._dumped[name] = (value, self.state.declared[name].dump(value))
        return work_pieces(self.tool, {name: dumped for name, (_, dumped) in self._dumped.items()}, self.panel)

    def _saved_file(self) -> File:
        file = File(f"{self.tool}-work.json", b"".join(self._pieces()))
        self.history.mark_saved()
        return file

    def _ask_report(self) -> None:
        answers = {words: partial(self._send_report, kind) for kind, words in _REPORT_KINDS.items()}
        self.state.activity.ask("Which kind of report?", answers)

    def _send_report(self, kind: str) -> None:
        describe, python = self.report(), self.python()

        def make(progress: Progress) -> File:
            document = dataclasses.replace(describe(progress), python=python)
            return File(document.caption.file_name("report", kind), document.to_bytes(kind))

        self._page.download(make)

    def _toolbar(self) -> list[Field]:
        fields: list[Field] = []
        if type(self).read is not App.read:
            fields += [
                Upload(
                    "Open data", self.open_files, self.takes_several_files, primary=True, help="Or drop a file here"
                ),
                Upload("Paste cells here", self.open_files, paste=True),
            ]
        if self.downloads:
            fields.append(Select("Real data", None, self._download, list(self.downloads)))
        if type(self).report is not App.report:
            fields.append(Button("Report", self._ask_report))
        return [
            *fields,
            Upload("Open work", self.open_files, max_bytes=MAX_BYTES),
            Download("Save work", self._saved_file),
            Button("Undo", self.history.undo, disabled=not self.history.can_undo),
            Button("Redo", self.history.redo, disabled=not self.history.can_redo),
        ]

    def _refresh(self) -> None:
        state, activity = self.state, self.state.activity
        self.history.record()
        self._tabs.update()
        if self.panel != _PYTHON_PANEL:
            self._figures_panel = self.panel
        elif self._figures_panel not in self.panel_titles:
            self._figures_panel = self.panel_titles[0]
        panel = self._tabs.widget(self.panel)
        views = list(views_in(panel))
        for view in views:  # all first, or the browser would paint each view apart, and slow the kernel meanwhile
            view.prepare()
        errors = [view.refresh(activity) for view in views]
        self._body.children = (panel,)
        hint = self.hint if self.shows_example else _OWN_DATA_HINT
        self._heading.value = f"<h1>{escape(self.title)}</h1><p>{escape(hint)}</p>"

        error = activity.error or next((error for error in errors if error and not isinstance(error, Pending)), None)
        if error is not self.error:
            status.log_fault(error)
        self.error = error
        stages, tabs = self._tabs.rows(partial(setattr, self, "panel"))
        fields = {
            "toolbar": self._toolbar(),
            "tabs": tabs,
            "stages": stages,
            "question": status.question_fields(state, error),
            "remarks": status.remark_fields(activity),
            "banner": status.error_fields(state, error),
            "progress": status.progress_fields(activity),
        }
        for name, strip in self._strips.items():
            strip.activity = activity
            strip.draw(fields[name])

        seen, self._seen = self._seen, state.snapshot()
        if any(seen[name] is not value for name, value in self._seen.items()):
            self._keeper.keep()
