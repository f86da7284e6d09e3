"""The buttons above every panel."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.saved_work import MAX_BYTES
from chemwidgets.widgets.kit.fields import Button, Download, Field, Select, Upload
from chemwidgets.widgets.kit.shell.opening import Opener
from chemwidgets.widgets.kit.shell.page import Page
from chemwidgets.widgets.kit.shell.saving import WorkFile

if TYPE_CHECKING:
    from chemwidgets.widgets.kit.app import App

_REPORT_KINDS = {"html": "Web page", "docx": "Word document"}


@dataclasses.dataclass
class Toolbar:
    app: "App[Any]"
    opener: Opener
    work_file: WorkFile
    page: Page
    takes_data: bool
    has_report: bool

    def fields(self) -> list[Field]:
        app, history = self.app, self.app.history
        fields: list[Field] = []
        if self.takes_data:
            fields += [
                Upload("Open data", app.open_files, app.takes_several_files, primary=True, help="Or drop a file here"),
                Upload("Paste cells here", app.open_files, paste=True),
            ]
        if app.downloads:
            fields.append(Select("Real data", None, self.opener.download, list(app.downloads)))
        if self.has_report:
            fields.append(Button("Report", self._ask_report))
        busy = app.state.activity.running  # the job's result would land on other work than it was made from
        why = "Wait for the job, or cancel it" if busy else ""
        return [
            *fields,
            Upload("Open work", app.open_files, max_bytes=MAX_BYTES),
            Download("Save work", self._saved_work),
            Button("Undo", history.undo, disabled=busy or not history.can_undo, help=why),
            Button("Redo", history.redo, disabled=busy or not history.can_redo, help=why),
        ]

    def _saved_work(self) -> Callable[[Progress], File]:
        app = self.app
        write, settings = self.work_file.writer(app.panel), app.state.snapshot()

        def make(progress: Progress) -> File:
            file = File(f"{app.tool}-work.json", b"".join(write(progress)))
            progress(1.0, "Saving")  # after a cancel it must not count as saved
            app.history.mark_saved(settings)
            return file

        return make

    def _ask_report(self) -> None:
        activity = self.app.state.activity
        answers = {
            words: partial(activity.when_ready, partial(self._send_report, kind))
            for kind, words in _REPORT_KINDS.items()
        }
        activity.ask("Which kind of report?", answers)

    def _send_report(self, kind: str) -> None:
        describe, python = self.app.report(), self.app.python()

        def make(progress: Progress) -> File:
            document = dataclasses.replace(describe(progress), python=python)
            return File(document.caption.file_name("report", kind), document.to_bytes(kind))

        self.page.download(make)
