"""Using an app as a person would, with no browser."""

import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import ipywidgets

from chemwidgets.common.files import File
from chemwidgets.common.progress import silent
from chemwidgets.common.scripts import writing_script
from chemwidgets.widgets.kit import Chart, ChartGrid, Controls, TableView


def _shown(app, kind):
    return [view for view in app.views() if isinstance(view, kind) and "cw-hidden" not in view._dom_classes]


def find_field(app, label):
    for controls in _shown(app, Controls):
        for field in controls.fields.values():
            if field.label == label and type(field).__name__ not in ("Heading", "Note"):
                return controls, field
    raise LookupError(f"No control {label!r} in the panel {app.panel!r}; the banner shows {app.error!r}")


def use(app, label, value=None, *, fails=False):
    """Press a button, or give a control a value: for a list or chips, an option's words."""
    controls, field = find_field(app, label)
    assert not field.disabled
    controls.use(field, lambda: value)
    assert (app.error is not None) == fails, repr(app.error)


def upload(app, label, *files, fails=False):
    """Give an upload button paths or `File`s."""
    use(
        app, label, [f if isinstance(f, File) else File(Path(f).name, Path(f).read_bytes()) for f in files], fails=fails
    )


def download(app, label):
    file = find_field(app, label)[1].make()
    return file(silent) if callable(file) else file


def plots(app):
    charts = _shown(app, Chart) + [chart for grid in _shown(app, ChartGrid) for chart in grid.charts]
    return {chart.plot.title: chart.plot for chart in charts}


def tables(app):
    return {view.table.title: view.table for view in _shown(app, TableView)}


def words(app):
    """The HTML of the open panel's text and figures."""
    return "\n".join(view.value for view in _shown(app, object) if isinstance(getattr(view, "value", None), str))


def open_every_panel(app):
    for title in app.panel_titles:
        app.panel = title
        assert app.error is None, f"{title}: {app.error!r}"


def write_script(app, folder):
    """The app's code, with the files that it needs put in a folder."""
    with writing_script() as script:
        code = app.python()
    for name, make in script.files.items():
        (folder / name).write_bytes(make(silent).content)
    return code


def run_python(app):
    """The variables that the app's own code leaves."""
    variables = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        exec(write_script(app, Path(folder)), variables)
    return variables


def sent_files(action):
    """The files that an action sends to the browser, by name."""
    sent = {}

    def send(widget, message, buffers=None):
        if message.get("type") == "download":
            sent[message["name"]] = bytes(buffers[0])

    with mock.patch.object(ipywidgets.Widget, "send", send):
        action()
    return sent


def report(app, kind="Word document"):
    """The name and the content of what the Report button gives."""
    use(app, "Report")
    [file] = sent_files(lambda: use(app, kind)).items()
    return file
