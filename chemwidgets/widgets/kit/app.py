"""What a tool subclasses: its hooks, and the shell that is drawn around its panels."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from html import escape
from typing import Any, ClassVar, Generic, TypeVar

import ipywidgets

from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import Cancelled, InputError
from chemwidgets.common.files import File, FilePath, Source, atomic_write
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reports import Document
from chemwidgets.common.saved_work import read_work
from chemwidgets.common.scripts import writing_script
from chemwidgets.widgets.kit.controls import Controls
from chemwidgets.widgets.kit.history import History
from chemwidgets.widgets.kit.layout import box
from chemwidgets.widgets.kit.reactive import Pending, tracked
from chemwidgets.widgets.kit.shell import status
from chemwidgets.widgets.kit.shell.keeper import Keeper
from chemwidgets.widgets.kit.shell.opening import Opener
from chemwidgets.widgets.kit.shell.page import Page
from chemwidgets.widgets.kit.shell.python_tab import python_tab
from chemwidgets.widgets.kit.shell.saving import WorkFile, file_names
from chemwidgets.widgets.kit.shell.tabs import Panel, Tabs
from chemwidgets.widgets.kit.shell.toolbar import Toolbar
from chemwidgets.widgets.kit.state import State
from chemwidgets.widgets.kit.views import View, views_in

S = TypeVar("S", bound=State)

_PYTHON_PANEL = "Python"
_OWN_DATA_HINT = "Save work keeps your data and settings in one file. Drop another file here to open it."


class App(ipywidgets.Box, Generic[S]):
    """The shell around a tool's panels: tabs, upload, saved work, undo, errors, progress and themes.

    Subclass it, set the class attributes, and write `python` and, to take files, `read`.

    Parameters
    ----------
    state : State
        The inputs.
    panel : str, optional
        The title of the tab to open on. By default it is the first.

    Attributes
    ----------
    tool : str
        The name that saved work carries, so that no other app opens it.
    title, hint : str
        The heading, and one sentence on what to try first.
    panels : sequence of Panel
        The tabs.
    takes_several_files : bool
        Whether `read` may get more than one file.
    downloads : mapping
        The real data sets on offer, by name.
    error : Exception or None
        What the banner shows.
    history : History
        Has `undo()` and `redo()`.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import App, Finding, Panel, State
    >>> class Decay(State):
    ...     rate: float = 0.1
    >>> class DecayApp(App):
    ...     tool, title, hint = "decay", "Decay", "Read the rate."
    ...     panels = [Panel("Rate", lambda state: Finding(lambda: f"The rate is {state.rate}."))]
    >>> DecayApp(Decay()).panel_titles
    ['Rate', 'Python']
    """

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
        self._seen = state.snapshot()
        self._opener, self._work_file = Opener(self), WorkFile(self.tool, state)
        self._page = Page(state.activity, self.views)
        self._keeper = Keeper(
            self.tool,
            state.activity,
            lambda: (self.data_name, self._work_file.writer(self.panel)),
            self._opener.restore,
        )
        written = type(self).read is not App.read, type(self).report is not App.report
        self._toolbar = Toolbar(self, self._opener, self._work_file, self._page, *written)
        self._strips = {
            name: Controls(lambda: None, inline=True).add_class(f"cw-{name}")
            for name in ("toolbar", "stages", "tabs", "question", "banner", "remarks", "progress")
        }
        self._body = box("cw-body")
        toolbar, stages, tabs, *notices = self._strips.values()
        self._heading = ipywidgets.HTML(_dom_classes=("cw-heading",))
        top = box("cw-top", self._heading, toolbar)
        self.children = (self._page, top, self._keeper, stages, tabs, box("cw-notices", *notices), self._body)
        state.subscribe(self._refresh)
        state.activity.announce()

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        """Turn a user's files into settings. It runs in the background.

        Parameters
        ----------
        files : sequence of File
            What was uploaded, dropped or pasted.
        progress : callable
            Takes the fraction done and a few words, and raises if the user cancels.
        **choices
            The user's answers to each `NeedsChoice` that an earlier call raised.

        Returns
        -------
        mapping
            The new settings, by name. All others return to their defaults.
        """
        raise NotImplementedError

    def carry_over(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """Keep those of the present settings that still apply, as after a file is corrected.

        Parameters
        ----------
        settings : mapping
            What `read` returned.

        Returns
        -------
        mapping
            The settings that replace the work.
        """
        return settings

    def check(self) -> None:
        """Raise `InputError` if saved work that has just been loaded cannot be used. The old work then comes back."""

    def analysis_code(self) -> str:
        """Write the code that gives the numbers on screen, declaring each plotted result as a `variable`.

        Returns
        -------
        str
            Python, to which the shell adds a line for each figure.
        """
        raise NotImplementedError

    def python(self) -> str:
        """Write the code that reproduces what is on screen.

        Returns
        -------
        str
            What the Python tab shows. It also saves the figures of the panel that was last open.
        """
        with writing_script():
            lines = [self.analysis_code().rstrip(), ""]
            for figure in self.figures():
                lines += [figure_code(figure, figure.file_name("png"))] if figure.made_by else []
        return "\n".join(lines).rstrip() + "\n"

    def figures(self) -> list[Figure]:
        """Give the figures of the open panel, or from the Python tab those of the one before.

        Returns
        -------
        list of Figure
            Any that cannot be drawn is left out.
        """
        figures: list[Figure] = []
        for view in views_in(self._tabs.widget(tracked(lambda: self._figures_panel))):
            with suppress(InputError, Cancelled):
                figures += view.figures()
        return figures

    def report(self) -> Callable[[Progress], Document]:
        """Read the state, and return the work of describing the result on screen.

        An app that has it gets a Report button.

        Returns
        -------
        callable
            Takes a progress callback, and returns a document with `save(path)`.
        """
        raise NotImplementedError

    @property
    def shows_example(self) -> bool:
        """Whether `hint` applies. It must not call the user's own data simulated."""
        return True

    @property
    def data_name(self) -> str:
        """What the work is called when it is offered back: by default, the first file or table in the settings."""
        names = filter(None, file_names(tuple(self.state.snapshot().values())))
        return next(names, "the example" if self.shows_example else "your data")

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
        """The views of the open tab, then the shell's own controls.

        :meta private:
        """
        return [*views_in(self._body), *self._strips.values()]

    def save_work(self, path: FilePath) -> None:
        """Write the data and every setting to one JSON file.

        Parameters
        ----------
        path : str or Path
            The file to write.
        """
        with atomic_write(path) as stream:
            stream.writelines(self._work_file.writer(self.panel)(silent))
        self.history.mark_saved()

    def open_work(self, source: Source) -> None:
        """Replace the work with a saved file's. If the file is refused, nothing changes.

        Parameters
        ----------
        source : str, Path or bytes
            What `save_work` or the Save work button wrote.
        """
        self._opener.load_work(read_work(source, self.tool))

    def open_files(self, files: Sequence[File]) -> None:
        """Take data or saved work as an upload does: in the background, asking before work is lost.

        Parameters
        ----------
        files : sequence of File
            Each has a `name`, and its `content` as bytes.
        """
        self._opener.open_files(files)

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
            "toolbar": self._toolbar.fields(),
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
