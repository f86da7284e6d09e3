"""An app on a running event loop, given the messages that its page would send. Its jobs are held until `rest`."""

import asyncio
import threading
import time
from contextlib import contextmanager
from unittest import mock

import ipywidgets

from chemwidgets import adsorption, doe, molecules, nudging, tga
from chemwidgets.common.files import File
from chemwidgets.widgets.kit import Controls, Note, TableView
from chemwidgets.widgets.kit.runner import Runner
from chemwidgets.widgets.kit.views import views_in

_OWN_TABLES = {
    "doe": lambda: doe.example(1),
    "adsorption": lambda: adsorption.example()[::7],
    "tga": lambda: tga.tabulate(tga.example([10])),
    "nudging": lambda: nudging.generate_datasets(1, n_samples=200)[0].table,
    "molecules": lambda: molecules.example(40),
}


def own_file(tool, name="own.csv"):
    """A small table that a tool takes, and that is not its example."""
    return File(name, _OWN_TABLES[tool]().to_csv(index=False).encode())


class Visit:
    def __init__(self, app):
        self.app, self.activity = app, app.state.activity
        self.files = []  # those that the browser has been sent
        self.gate = threading.Event()

    def _shown(self, kind):
        return [view for view in self.app.views() if isinstance(view, kind) and "cw-hidden" not in view._dom_classes]

    def _in_shell(self, view):
        return view not in views_in(self.app.children[-1])

    def fields(self, *kinds):
        """Those of the open panel that can be used, each with its form and key."""
        forms = [form for form in self._shown(Controls) if not self._in_shell(form)]
        found = [(form, key, field) for form in forms for key, field in form.fields.items()]
        return [each for each in found if isinstance(each[2], kinds) and not each[2].disabled]

    def tables(self):
        return self._shown(TableView)

    def shell_field(self, label):
        """The form, key and field of one of the shell's own controls."""
        forms = filter(self._in_shell, self._shown(Controls))
        return next((form, *item) for form in forms for item in form.fields.items() if item[1].label == label)

    def messages(self):
        """The question, the banner and the remarks."""
        forms = filter(self._in_shell, self._shown(Controls))
        return [field.label for form in forms for field in form.fields.values() if isinstance(field, Note)]

    def send(self, view, buffers=(), **message):
        view._handle_custom_msg(message, list(buffers))

    def use(self, control, value=None):
        form, key, _ = self.shell_field(control) if isinstance(control, str) else control
        if isinstance(value, File):
            self.send(form, [memoryview(value.content)], key=key, offset=0)
            value = [{"name": value.name, "size": len(value.content)}]
        self.send(form, key=key, value=value)

    async def open(self, file):
        """Open data, and give the first answer to each question."""
        await self.rest(0)
        self.use("Open data", file)
        while await self.rest() and (question := self.activity.question):
            self.activity.answer(next(iter(question.answers)))

    async def rest(self, patience=60):
        """Let the jobs run, and cancel those that take longer than `patience` in seconds. Says if all ended."""
        self.gate.set()
        deadline, ended = time.monotonic() + patience, True
        while self.activity.progress:
            if time.monotonic() > deadline:
                self.activity.cancel()
                ended = False
            await asyncio.sleep(0.002)
        self.gate.clear()
        return ended


@contextmanager
def visiting(app):
    visit, submit = Visit(app), Runner.submit

    def held(runner, work, publish):
        submit(runner, lambda progress: visit.gate.wait() and (progress(0, ""), work(progress))[1], publish)

    def send(widget, message, buffers=None):
        if message.get("type") == "download":
            visit.files.append(File(message["name"], bytes(buffers[0])))

    before = set(threading.enumerate())
    with mock.patch.object(Runner, "submit", held), mock.patch.object(ipywidgets.Widget, "send", send):
        try:
            yield visit
        finally:
            visit.gate.set()
            for thread in set(threading.enumerate()) - before:
                thread.join(1)


def play(app, scenario):
    """Run `await scenario(visit)`."""
    with visiting(app) as visit:
        return asyncio.run(scenario(visit))
