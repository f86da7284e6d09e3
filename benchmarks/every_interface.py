"""Each batch command and each widget, on a small and a large input.

A command's baseline is the same work in a Python that is already running, which is what a script's call costs.
A widget's is the Python call that gives the result on its panel.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
import time

from typer.testing import CliRunner

from benchmarks import large_inputs
from benchmarks.large_inputs import SEED, written
from benchmarks.measuring import Result
from chemwidgets import adsorption, doe, molecules, nudging, tga, widgets
from chemwidgets.cli.main import app
from chemwidgets.tools import TOOLS

SMALL = {
    "doe": ("18 runs", lambda: doe.example(SEED)),
    "adsorption": ("2,499 candidates", adsorption.example),
    "tga": ("2,400 samples", lambda: tga.tabulate(tga.example(seed=SEED))),
    "nudging": ("1,000 people", lambda: nudging.generate_datasets(1, n_samples=1000, seed=SEED)[0].table),
    "molecules": ("300 molecules", lambda: molecules.example(300, seed=SEED)),
}
# In order, as each may need what an earlier one wrote. {a|b} is a for the small input, and b for the large.
COMMANDS = {
    "adsorption": [
        "replay {table} --max-points 12",
        "new c.json --gas CO2 --gas CH4 --pressure 1e2 1e7 {25|100} --temperature 250 400 {1|77}",
        "ask c.json batch.csv",
        "tell c.json {results}",
        "predict c.json uptakes.csv",
    ],
    "tga": [
        "fit {table}",
        "isoconversional {table}",
        "generate db --size {30|600} --components 2",
        "train db",
        "predict trees.npz db",
        "invert db",
        "evaluate prediction.csv db",
    ],
    "nudging": [
        "estimate {table} --output effects.csv",
        "simulate studies --n {2|10} --set n_samples={500|5000}",
        "sweep noise_frac 0.1,0.5 --repeats {2|12} --set n_samples=1000 --output sweep.csv",
    ],
    "molecules": [
        "train {table} model.npz",
        "predict model.npz {table} predictions.csv",
        "score predictions.csv {table}",
    ],
}
RESULTS = {
    "doe": ("Optimise", lambda path: doe.optimize(doe.fit(path, "yield"))),
    "adsorption": ("Maps", lambda path: adsorption.Campaign.from_ground_truth(path).step().suggest()),
    "tga": ("Fit", lambda path: tga.fit(tga.read(path))),
    "nudging": ("Trial", lambda path: nudging.average_effect(path)),
    "molecules": ("Model", lambda path: molecules.evaluate(*molecules.split(molecules.load(path)))),
}


def as_command(words):
    subprocess.run([sys.executable, "-m", "chemwidgets", *words], capture_output=True, check=True)


def in_this_python(words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def seconds_for_each(inputs, call):
    times = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        for each in inputs:
            start = time.perf_counter()
            call(each)
            times.append(time.perf_counter() - start)
    return times


def filled_in(line, is_large, paths):
    def word(text):
        before, _, choice = text.partition("{")
        return before + choice[:-1].split("|")[is_large] if "|" in choice else text.format(**paths)

    return [word(text) for text in line.split()]


def timed_widget(tool, size, path, *, warm_up):
    panel, call = RESULTS[tool.name]

    def opened(path):
        widget = getattr(widgets, tool.widget)(path)
        widget.panel = panel
        assert widget.error is None, widget.error

    if warm_up:
        opened(path)
    ours, baseline = (seconds_for_each([path], work)[0] for work in (opened, call))
    return Result(f"`{tool.widget}`, {size}, to its {panel} panel", ours, baseline, "the Python call", "s")


def timed_commands(tool, is_large, paths):
    lines = [[tool.name, *filled_in(line, is_large, paths)] for line in COMMANDS.get(tool.name, [])]
    if not is_large:
        seconds_for_each(lines, in_this_python)  # to make the imports
    times = (seconds_for_each(lines, call) for call in (as_command, in_this_python))
    for words, command, call in zip(lines, *times, strict=True):
        yield Result(f"`{' '.join(words[:2])}`, {'large' if is_large else 'small'}", command, call, "in Python", "s")


def run():
    results = large_inputs.uptakes().sample(30, random_state=SEED)
    with tempfile.TemporaryDirectory() as folder:
        for tool in TOOLS:
            for is_large, (size, make) in enumerate([SMALL[tool.name], large_inputs.LARGE[tool.name]]):
                told = results if is_large else results.assign(**{"Temperature(K)": 250})
                paths = {"table": written(make(), folder, tool.name), "results": written(told, folder, "results")}
                yield timed_widget(tool, size, paths["table"], warm_up=not is_large)
                yield from timed_commands(tool, is_large, paths)
