"""An app that uses every part of the kit, with the data that is known to trouble the widget stack."""

import threading
import time
from typing import Annotated

import numpy as np
import pandas as pd

from chemwidgets import InputError
from chemwidgets.common.files import File
from chemwidgets.common.saved_work import SavedArray, SavedFile, SavedTable
from chemwidgets.widgets import kit

MARKUP = "<img src=x onerror=alert(1)>"


class SampleState(kit.State):
    table: SavedTable = pd.DataFrame({MARKUP: [1.0, 2.0], "name": ["=1+1", MARKUP]})
    handles: SavedArray = np.array([[1, 2], [1, 2]])
    clicked: tuple[float, ...] = ()
    file: SavedFile | None = None
    seconds: float = 0.0
    choice: Annotated[str, kit.VIEW] = "b"
    added: tuple[str, ...] = ()
    budget: float = 10.0
    ticked: bool = True
    material: str = "oak"

    def __init__(self):
        super().__init__()
        self.gate = threading.Event()  # while it is clear, `held` work cannot end
        self.gate.set()

    def held(self, result):
        def work(progress):
            while not self.gate.wait(0.01):
                progress(0, "Held")
            return result

        return work

    def add(self, name):
        self.activity.run(self.held((*self.added, name)), self.setter("added"))

    @kit.background
    def fitted(self):
        if self.material == "glass":
            raise InputError("Glass cannot be fitted.")
        return self.held(self.material)

    @kit.background
    def slept(self):
        seconds = self.seconds

        def sleep(progress):
            start = time.monotonic()
            while (elapsed := time.monotonic() - start) < seconds:
                progress(elapsed / seconds, "Sleeping")
                time.sleep(0.01)
            return seconds

        return sleep

    def drag(self, index, x, y):
        handles = self.handles.copy()
        handles[:, index] = x, y
        self.handles = handles


def charts(state):
    def clicked(*where):
        state.clicked = where

    rng = np.random.default_rng(0)
    axis = kit.Axis("x", limits=(0, 3))
    return kit.stack(
        kit.Stats(
            lambda: {"Clicked": " ".join(f"{v:.1f}" for v in state.clicked), "Handle": f"{state.handles[0, 0]:.2f}"}
        ),
        kit.columns(
            kit.Chart(
                lambda: kit.Plot("Map", "x", "y", on_click=clicked).map(
                    [0, 10], [5], [[np.nan, 1]], "z", limits=(0, 1 + state.handles[0, 0])
                )
            ),
            kit.Chart(
                lambda: kit.Plot("Log", kit.Axis("p", log=True), "y").points([0, 1e-3, 1, 1e6], [4, 4, 4, 4], MARKUP)
            ),
            kit.Chart(lambda: kit.Plot("Drag", axis, axis).points(*state.handles, size=14, on_drag=state.drag)),
            kit.Chart(lambda: kit.Plot("Cloud", "x", "y").points(*rng.normal(size=(2, 100_000)), on_click=clicked)),
        ),
    )


def forms(state):
    return kit.sidebar(
        kit.Controls(
            lambda: [
                kit.Number("Seconds", state.seconds, state.setter("seconds"), low=0),
                kit.Select("Choice", state.choice, state.setter("choice"), ["a", "b", f"after {state.seconds}"]),
                kit.Button("Divide by zero", lambda: (state.set(seconds=9), 1 / 0)),
                kit.Button("Keep the kernel busy", lambda: time.sleep(1.5)),
                kit.Upload("Small", lambda files: state.set(file=files[0]), max_bytes=100),
                kit.Download("Back again", lambda: state.file),
            ]
        ),
        kit.Finding(lambda: f"Slept {state.slept:g} s"),
        kit.Text(lambda: f"{len(state.file.content)} bytes in {state.file.name}" if state.file else None),
        kit.TableView(lambda: kit.Table("Cells", state.table, on_edit=state.setter("table"))),
    )


def queues(state):
    def export():
        name = state.fitted
        return [kit.Download("Export", lambda: File("export.txt", name.encode()))]

    return kit.sidebar(
        kit.Controls(
            lambda: [
                kit.Button("Hold", state.gate.clear),
                kit.Button("Release", state.gate.set),
                kit.Upload("Upload results", lambda files: state.add(files[0].name)),
                kit.Button("Ask", lambda: state.add(f"asked after {len(state.added)}")),
                kit.Download("Slow file", lambda: state.held(File("slow.txt", b"slow"))),
                kit.Slider("Budget", state.budget, state.setter("budget"), 0, 100),
                kit.Checkbox("Ticked", state.ticked, state.setter("ticked")),
                kit.Select("Material", state.material, state.setter("material"), ["oak", "ash", "glass"]),
            ]
        ),
        kit.Stats(lambda: {"Added": ", ".join(state.added)}),
        kit.Controls(export),
        kit.TableView(
            lambda: kit.Table(
                "Fit",
                pd.DataFrame({"of": [state.fitted, *state.added]}),
                on_edit=lambda table: state.set(added=tuple(table["of"].dropna())),
            )
        ),
        kit.Chart(lambda: kit.Plot(f"Bars of {state.fitted}", "", "y").bars(["a", "b"], [1, state.budget])),
    )


class SampleApp(kit.App):
    tool, title, hint = "sample", "Sample", "Try everything."
    panels = (kit.Panel("Charts", charts), kit.Panel("Forms", forms), kit.Panel("Queues", queues))

    def __init__(self):
        super().__init__(SampleState())

    def read(self, files, progress, **choices):
        return {"file": files[0]} if files[0].name.endswith(".bin") else {"table": kit.read_upload(files[0], **choices)}

    def python(self):
        return f"seconds = {self.state.seconds}"
