"""A quick, working example of every batch command. A new command needs a line here, and is then tested for each fault.

Inputs are in `in/`, from `make_inputs`. Whatever a command writes or changes is in `out/`, and `--report` is added
wherever there is one.
"""

import shlex
import shutil

import typer
from typer.testing import CliRunner

from chemwidgets import adsorption, molecules, nudging, tga
from chemwidgets.cli.main import app
from chemwidgets.molecules import competition
from tests.adsorption.raspa_samples import TEMPLATE

EXAMPLES = {
    "doe suggest": "-r yield --factor temp=40:80:5 --factor solvent=THF,DMF -n 2 -o out/next.xlsx",
    "adsorption new": "out/new.json --gas CO2 --pressure 1e3 1e6 9",
    "adsorption ask": "out/campaign.json out/batch.csv --points 2",
    "adsorption tell": "out/campaign.json in/isotherm.csv",
    "adsorption run": "out/campaign.json in/simulation.input --max-points 7 --batch-size 1",
    "adsorption predict": "in/campaign.json out/uptakes.csv",
    "adsorption iast": "in/isotherm.csv out/mixed.csv --pure methane=in/isotherm.csv --uptake-unit mg/g",
    "adsorption replay": "in/isotherm.csv --max-points 5 --export out/export",
    "adsorption kernels": "in/isotherm.csv --steps 0 --most-terms 1",
    "tga characterise": "in/runs.csv -o out/steps.csv",
    "tga forecast": "in/ramps.csv --step 550:20:10 -o out/forecast.csv",
    "tga fit": "in/runs.csv --components 1 -o out/kinetics.csv",
    "tga isoconversional": "in/runs.csv",
    "tga features": "in/runs.csv -o out/features.csv",
    "tga generate": "out/database --size 3",
    "tga train": "in/database --classifier-trees 1 --regressor-trees 1 -o out/trees.npz",
    "tga predict": "in/trees.npz in/database -o out/prediction.csv",
    "tga invert": "in/database -o out/prediction.csv",
    "tga evaluate": "in/prediction.csv in/database",
    "nudging simulate": "out/studies --n 1 --set n_samples=100",
    "nudging sweep": "balance 0.5 --repeats 2 --learner ridge --set n_samples=100 --output out/sweep.csv",
    "nudging estimate": "in/trial.csv --learner ridge --output out/effects.csv",
    "nudging arms": "in/trial.csv --output out/arms.csv",
    "nudging pool": "in/studies.csv --output out/pooled.csv",
    "molecules train": "in/dyes.csv out/model.npz --model ridge --penalty 1 --features bits",
    "molecules predict": "in/model.npz in/dyes.csv out/predictions.csv",
    "molecules suggest": "in/process.npz in/untried.csv out/batch.csv -n 2",
    "molecules score": "in/predictions.csv in/dyes.csv",
    "competition create": "out/new.sqlite in/dyes.csv --deadline 2100-01-01T12:00 --allow-known-labels",
    "competition add-teams": "out/class.sqlite Łódź",
    "competition passcode": "out/class.sqlite Curie",
    "competition deadline": "out/class.sqlite 2101-01-01T12:00",
    "competition show": "in/class.sqlite",
    "competition export": "in/class.sqlite out/results.xlsx",
}
COMMANDS = {
    f"{tool} {name}": command
    for tool, group in typer.main.get_command(app).commands.items()
    for name, command in getattr(group, "commands", {}).items()
}
CHANGED_IN_PLACE = ("campaign.json", "class.sqlite")


def flags_of(name):
    return {flag for parameter in COMMANDS[name].params for flag in (*parameter.opts, *parameter.secondary_opts)}


def words_of(name, *, report=True):
    wants_report = report and "--report" in flags_of(name)
    return [*name.split(), *shlex.split(EXAMPLES.get(name, "")), *["--report", "out/report.html"] * wants_report]


def invoke(*words, **options):
    return CliRunner(**options).invoke(app, list(map(str, words)))


def make_inputs(folder):
    folder.mkdir()
    rows = [f"{pressure},300,{100 * pressure / (pressure + 1e5)}" for pressure in (2**power for power in range(10, 22))]
    (folder / "isotherm.csv").write_text("\n".join(["pressure (Pa),temperature (K),methane_uptake (mg/g)", *rows]))
    grid = adsorption.grid((1e3, 1e7, 20), None, (300, 300, 1))
    known = adsorption.Campaign(grid, ["methane"], oracle=lambda point: point.pressure**0.3).run(6)
    known.save(folder / "campaign.json")
    (folder / "simulation.input").write_text(TEMPLATE.partition("Component 1")[0])

    tga.tabulate(tga.example([5, 10, 30, 40])).to_csv(folder / "runs.csv", index=False)
    tga.tabulate(tga.example([5, 20]))[::6].to_csv(folder / "ramps.csv", index=False)
    database = tga.read_database(tga.write_database(folder / "database", 6, 1))
    tga.train_trees([database], classifier_trees=1, regressor_trees=1).save(folder / "trees.npz")
    tga.write_predictions(database.truth, folder / "prediction.csv")

    nudging.example()[:100].to_csv(folder / "trial.csv", index=False)
    nudging.example()[:100].assign(study=["A", "B"] * 50).to_csv(folder / "studies.csv", index=False)

    molecules.example(100).to_csv(dyes := folder / "dyes.csv", index=False)
    model = molecules.train(dyes, model="ridge", penalty=1, features=["bits"])
    model.save(folder / "model.npz")
    molecules.train(molecules.example(30)).save(folder / "process.npz")
    molecules.example(10, seed=1)[["smiles"]].to_csv(folder / "untried.csv", index=False)
    molecules.write_predictions(model, dyes, folder / "predictions.csv")
    competition.create(folder / "class.sqlite", dyes, "2100-01-01T12:00", allow_known_labels=True).add_teams(["Curie"])


def lay_out(folder, inputs):
    """Give a folder its `in/` and its `out/`."""
    shutil.copytree(inputs, folder / "in")
    (folder / "out").mkdir()
    for name in CHANGED_IN_PLACE:
        shutil.copy(inputs / name, folder / "out")
