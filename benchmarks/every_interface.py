"""Each feature through Python, its widget and its command, from files of a usual size and of ten times that.

Python and the widget are timed once their imports are made, the widget with no browser, as far as the panel with the
result. A command's time is that of its whole process. `python -m benchmarks.every_interface TOOL ...` takes some tools.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from benchmarks import large_inputs as inputs
from benchmarks.measuring import Figure, Row, header, print_table
from chemwidgets import adsorption, doe, molecules, nudging, read_table, tga, widgets
from chemwidgets.common.progress import silent

HEADER = header("Feature", "Usual size; ten times it", "Python (s)", "Widget (s)", "Command (s)", "Growth")
GROWTH = 10
DATA = "data.csv"
_PURE = {"CO2": "CO2.csv", "CH4": "CH4.csv"}
_RANGES = "".join(f" --factor {name}=10:30" for name in "abcdef")
_PROGRAMME = tga.Programme(298.15).ramp(550, 20).hold(60)


@dataclass(frozen=True)
class Feature:
    """`files` makes, for a size, the table in `DATA` or several tables by file name. The others read them."""

    name: str
    size: int
    unit: str
    files: Callable[[int], object]
    python: Callable[[], object]
    widget: Callable[[], object] | None = None
    command: str = ""
    larger: int = 0  # where ten times the work is not ten times the size


def shown(app, panel, **settings):
    with app.state.batch():
        app.state.set(**settings)
        app.panel = panel
    assert (app.panel, app.error) == (panel, None), (app.panel, app.error)
    return app


def with_report(name, size, unit, files, result, app, command=""):
    """A main result, and then the same with its figure, and with its report."""
    yield Feature(name, size, unit, files, lambda: result().verdict, app, command)
    yield Feature(
        "… with its figure",
        size,
        unit,
        files,
        lambda: result().plot().save("figure.png"),
        lambda: app().figures()[0].to_bytes("png"),
    )
    yield Feature(
        "… with its report",
        size,
        unit,
        files,
        lambda: result().report("report.docx"),
        lambda: app().report()(silent).to_bytes("docx"),
        command and f"{command} --report report.docx",
    )


def doe_features():
    def app(panel, **settings):
        return lambda: shown(widgets.DoEWorkbench(DATA), panel, **settings)

    def model():
        return doe.fit(DATA, "yield")

    def suggestion():
        return doe.suggest(DATA, "yield", factors=dict.fromkeys("abcdef", (10, 30))).table

    yield from with_report("Fit", 60, "runs", inputs.experiments, model, app("Model"))
    yield Feature("Optimum", 60, "runs", inputs.experiments, lambda: doe.optimize(model()), app("Optimise"))
    command = f"suggest {DATA} -r yield -o next.csv{_RANGES}"
    yield Feature(
        "Suggest",
        30,
        "results",
        inputs.experiments,
        suggestion,
        app("Suggest", roles=dict.fromkeys("abcdef", "factor")),
        command,
    )
    screened = lambda: doe.screen(DATA, "yield").best  # noqa: E731
    yield Feature("Screen", 6, "factors", inputs.screening_runs, screened, app("Screen"), larger=20)
    comparison = lambda: doe.compare(model(), "solvent").verdict  # noqa: E731
    yield Feature("Compare levels", 36, "runs", inputs.solvent_trials, comparison, app("Compare"))
    split = lambda: doe.fit(DATA, "yield", whole_plots="whole plot").verdict  # noqa: E731
    yield Feature("Split-plot", 32, "runs", inputs.split_plot, split, app("Model", roles={"whole plot": "whole plot"}))


def adsorption_features():
    def truth(candidates):
        return inputs.uptakes(candidates, temperatures=1)

    def campaign(points=12, **options):
        return adsorption.Campaign.from_ground_truth(DATA, **options).run(points)

    def app(panel, **options):
        return lambda: shown(widgets.ActiveLearningDashboard(campaign(**options)), panel)

    def pure(points):
        return {name: inputs.isotherm(gas, points) for gas, name in _PURE.items()}

    def mixed():
        return adsorption.iast(_PURE, DATA)

    replay = f"replay {DATA} --max-points 12"
    yield from with_report("Twelve points", 4000, "candidates", truth, campaign, app("Maps"), replay)
    iast = f"iast {DATA} mixed.csv --pure CO2=CO2.csv --pure CH4=CH4.csv"
    files = lambda points: pure(points) | {DATA: inputs.feeds(1)}  # noqa: E731
    yield Feature("Pure isotherms", 40, "points", files, mixed, command=iast)
    files = lambda rows: pure(40) | {DATA: inputs.feeds(rows)}  # noqa: E731
    yield Feature("IAST", 1000, "feeds", files, mixed, command=iast)
    files = lambda candidates: pure(40) | {DATA: truth(candidates)}  # noqa: E731
    informed = lambda: campaign(pure=_PURE, unit="mg/g").verdict  # noqa: E731
    yield Feature("Twelve points, from IAST", 4000, "candidates", files, informed, app("Maps", pure=_PURE, unit="mg/g"))


def tga_features():
    def app(panel):
        return lambda: shown(widgets.TGAExplorer(DATA), panel)

    def fit():
        return tga.fit(tga.read(DATA))

    def characterised():
        return [tga.characterise(run).steps for run in tga.read(DATA)]

    size = 6000, "samples", inputs.mass_curves
    yield Feature("Characterise", *size, characterised, app("Evaluate"), f"characterise {DATA}")
    yield from with_report("Fit, choosing mechanisms", *size, fit, app("Mechanism"), f"fit {DATA}")
    forecast = f"forecast {DATA} --step 550:20:60"
    yield Feature("Forecast", *size, lambda: fit().forecast(_PROGRAMME), app("Predict"), forecast)
    energies = lambda: tga.isoconversional(tga.read(DATA))  # noqa: E731
    yield Feature("Isoconversional", *size, energies, app("Isoconversional"), f"isoconversional {DATA}")


def nudging_features():
    def app(panel, **settings):
        return lambda: shown(widgets.NudgingExplorer(DATA, **settings), panel)

    def pooled_app():
        return shown(widgets.NudgingExplorer(studies=nudging.study_tables(DATA, "study")), "Pool studies")

    def estimate():
        return nudging.estimate(DATA)

    def blocked():
        return nudging.average_effect(DATA, blocks="site").verdict

    def arms():
        return nudging.compare_arms(DATA, control="control").verdict

    def pooled():
        return nudging.pool(nudging.study_tables(DATA, "study")).validate().verdict

    size, whom = (5000, "people"), app("Whom to nudge", confirmed=True)
    yield from with_report("Each person's effect", *size, inputs.trial, estimate, whom, f"estimate {DATA}")
    command = f"estimate {DATA} --blocks site --learner ridge"
    yield Feature("Blocks", *size, inputs.blocked_trial, blocked, app("Trial", blocks="site"), command)
    yield Feature("Eight arms", *size, inputs.many_arms, arms, app("Arms"), f"arms {DATA} --control control")
    yield Feature("Pool ten studies", *size, inputs.related_studies, pooled, pooled_app, f"pool {DATA} --study study")


def molecules_features():
    def app(panel, target=None, **settings):
        return lambda: shown(widgets.MoleculeLab(DATA, target), panel, **settings)

    def model(**options):
        return molecules.train(DATA, **options)

    def with_untried(count):
        molecules.train(known := inputs.dyes(300)).save("known.npz")
        return {DATA: known, "untried.csv": inputs.untried_dyes(count)}

    def batch():
        return molecules.suggest(molecules.load_model("known.npz"), "untried.csv").verdict

    def lab_batch():
        lab = widgets.MoleculeLab(DATA)
        lab.state.open_candidates(read_table("untried.csv"))
        return shown(lab, "Measure next")

    train = f"train {DATA} model.npz"
    yield from with_report("Train", 200, "molecules", inputs.dyes, model, app("Model"), train)
    solvents = lambda: model(conditions=["solvent"]).verdict  # noqa: E731
    lab, command = app("Model", conditions=("solvent",)), f"{train} --condition solvent"
    yield Feature("Conditions", 210, "rows", inputs.dyes_in_solvents, solvents, lab, command)
    classes = lambda: model(target="colour").verdict  # noqa: E731
    lab, command = app("Model", "colour"), f"{train} --target colour"
    yield Feature("Classes", 200, "molecules", inputs.classed_dyes, classes, lab, command)
    yield Feature(
        "Suggest", 500, "candidates", with_untried, batch, lab_batch, "suggest known.npz untried.csv next.csv"
    )


FEATURES = {
    "doe": doe_features,
    "adsorption": adsorption_features,
    "tga": tga_features,
    "nudging": nudging_features,
    "molecules": molecules_features,
}


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def timed(tool, feature, size, *, warm_up):
    """The seconds through each interface, or None for one that lacks the feature."""

    def command():
        done = subprocess.run(
            [sys.executable, "-m", "chemwidgets", tool, *feature.command.split()], capture_output=True
        )
        assert not done.returncode, done.stderr.decode()

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        tables = feature.files(size)
        for name, table in ({DATA: tables} if isinstance(tables, pd.DataFrame) else tables).items():
            table.to_csv(name, index=False)
        if warm_up:
            (feature.widget or feature.python)()
        return [
            seconds(call) if call else None for call in (feature.python, feature.widget, feature.command and command)
        ]


def run(tools=()):
    for tool in tools or FEATURES:
        for feature in FEATURES[tool]():
            sizes = feature.size, feature.larger or GROWTH * feature.size
            usual, large = (timed(tool, feature, size, warm_up=size == feature.size) for size in sizes)
            yield Row(
                feature.name if feature.name.startswith("…") else f"{tool}: {feature.name}",
                f"{sizes[0]:,}; {sizes[1]:,} {feature.unit}",
                *(
                    "" if first is None else f"{first:.2f}; {second:.2f}"
                    for first, second in zip(usual, large, strict=True)
                ),
                Figure(large[0] / usual[0], "{:.1f}x"),
            )


if __name__ == "__main__":
    print_table(HEADER, run(sys.argv[1:]))
