"""Batch commands of the nudging explorer."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from chemwidgets.cli.outputs import ReportOption, check_output, check_report, write_table
from chemwidgets.common.errors import InputError, NeedsChoice, require_choice
from chemwidgets.common.progress import progress_bar

app = typer.Typer(help="Simulate nudging studies and analyse trials.", no_args_is_help=True, rich_markup_mode=None)

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", help="A parameter's value or range, as balance=0.3, linear=false or n_samples=500,2000."),
]


@app.command()
def simulate(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder for the studies and their truth.")],
    n: Annotated[int, typer.Option(min=1, help="How many studies.")] = 10,
    settings: Settings = None,
    seed: int = 0,
) -> None:
    """Write simulated studies as CSV files, with their truth and their parameters."""
    import pandas as pd

    from chemwidgets import nudging

    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Choose another, so that nothing is overwritten.")
    datasets = nudging.generate_datasets(n, seed=seed, **_parameters(settings))
    folder.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        for number, dataset in enumerate(datasets, start=1):
            write_table(folder / f"study-{number}.csv", dataset.table)
            write_table(folder / f"truth-{number}.csv", dataset.truth)
            progress(number / n, "Writing studies")
    drawn = [{**dataset.parameters, "true_ate": dataset.ate} for dataset in datasets]
    write_table(folder / "parameters.csv", pd.DataFrame(drawn, pd.RangeIndex(1, n + 1, name="study")))
    typer.echo(f"Wrote {n} studies to {folder}")


@app.command()
def sweep(
    parameter: str,
    values: Annotated[str, typer.Argument(help="Separated by commas, as 0,0.3,0.6.")],
    output: Annotated[Path, typer.Option(help="A CSV file, with a row for each study.")],
    repeats: int = 20,
    learner: str = "stack",
    settings: Settings = None,
    seed: int = 0,
) -> None:
    """Simulate and analyse many studies at each value of one parameter, on every core."""
    from chemwidgets import nudging

    check_output(output)
    options, steps = _parameters(settings), _numbers(parameter, values)
    with progress_bar() as progress:
        result = nudging.sweep(
            parameter, steps, repeats=repeats, learner=learner, seed=seed, progress=progress, **options
        )
    typer.echo(result)
    write_table(output, result.runs)


@app.command()
def estimate(
    table: Annotated[Path, typer.Argument(help="A table, with a row for each person.")],
    outcome: str = "outcome",
    treatment: str = "nudge",
    feature: Annotated[list[str] | None, typer.Option(help="Repeat it for each. Default: all that could be.")] = None,
    cluster: Annotated[str | None, typer.Option(help="The column of the groups that were assigned together.")] = None,
    no_cluster: Annotated[bool, typer.Option("--no-cluster", help="People were assigned one by one.")] = False,
    blocks: Annotated[str | None, typer.Option(help="The column of the groups that each had their own chance.")] = None,
    no_blocks: Annotated[bool, typer.Option("--no-blocks", help="Everyone had one chance of the nudge.")] = False,
    missing: Annotated[list[str] | None, typer.Option(help="A code for a gap, as -99 or age=99; or none.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="A column's role, as postcode=category.")] = None,
    unit: Annotated[list[str] | None, typer.Option(help="A column's unit, as weight=kg.")] = None,
    treated: str | None = None,
    control: str | None = None,
    success: Annotated[str | None, typer.Option(help="The outcome's value that counts as a yes.")] = None,
    adjust: bool = False,
    learner: str = "stack",
    seed: int = 0,
    output: Annotated[Path | None, typer.Option(help="A CSV file for the rows used, each with its effect.")] = None,
    report: ReportOption = None,
) -> None:
    """Print a trial's average effect, and write the effect for each person."""
    from chemwidgets import nudging, read_table

    check_output(output, table)
    check_report(report, table)
    rows = read_table(table)
    try:
        effect = nudging.estimate(
            rows,
            outcome,
            treatment,
            features=feature,
            cluster=cluster or (False if no_cluster else None),
            blocks=blocks or (False if no_blocks else None),
            treated=treated,
            control=control,
            success=success,
            missing=_codes(missing, rows.columns.tolist()) if missing else None,
            roles=dict(setting.rpartition("=")[::2] for setting in role or ()),
            units=dict(setting.rpartition("=")[::2] for setting in unit or ()),
            adjust=adjust,
            learner=learner,
            seed=seed,
        )
    except NeedsChoice as doubt:
        ways = (f"{words}: {_flags(doubt.option, value)}" for words, value in doubt.choices.items())
        raise InputError("\n  ".join([doubt.question, *ways])) from doubt
    typer.echo(effect)
    if output:
        people = nudging.People.of(effect.trial.table, effect.trial)
        write_table(output, people.by_name(people.beside(effect.fitted.to_frame())))
    if report:
        effect.report(report)


def _flags(option: str, value: Any) -> str:
    """An answer to a question, as it is typed on the command line."""
    if value is False:
        return f"--no-{option}"
    if option == "roles":
        values = [f"{name}={role}" for name, role in value.items()]
    elif isinstance(value, dict):
        values = [f"{name}={code}" for name, codes in value.items() for code in codes]
    else:
        values = [value] if isinstance(value, str) else list(map(str, value)) or ["none"]
    return " ".join(f"--{'role' if option == 'roles' else option}={shlex.quote(text)}" for text in values)


def _codes(settings: list[str], columns: list[str]) -> dict[str, list[float]]:
    codes: dict[str, list[float]] = {}
    for name, _, text in (setting.rpartition("=") for setting in settings if setting != "none"):
        for column in [name] if name else columns:
            codes.setdefault(column, []).extend(_numbers("--missing", text))
    return codes


def _parameters(settings: list[str] | None) -> dict[str, Any]:
    from chemwidgets.nudging import PARAMETERS

    parameters = {}
    for setting in settings or ():
        name, _, text = setting.partition("=")
        require_choice(name, PARAMETERS, "parameter")
        values = _numbers(name, text)
        parameters[name] = values[0] if len(values) == 1 else values
    return parameters


def _numbers(name: str, text: str) -> list[Any]:
    try:
        return list(json.loads(f"[{text.lower()}]"))
    except ValueError as error:
        raise InputError(f"Give {name} as numbers separated by commas, such as 0.1,0.3, not {text!r}.") from error
