"""Batch commands of the nudging explorer."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from chemwidgets.cli.options import DecimalOption, by_column
from chemwidgets.cli.outputs import ReportOption, table_writer, writing
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.files import make_folder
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

    def write_studies(place: Path) -> None:
        make_folder(place)
        with progress_bar() as progress:
            for number, dataset in enumerate(datasets, start=1):
                table_writer(dataset.table)(place / f"study-{number}.csv")
                table_writer(dataset.truth)(place / f"truth-{number}.csv")
                progress(number / n, "Writing studies")
        drawn = [{**dataset.parameters, "true_ate": dataset.ate} for dataset in datasets]
        table_writer(pd.DataFrame(drawn, pd.RangeIndex(1, n + 1, name="study")))(place / "parameters.csv")

    with writing(folder=folder) as outputs:
        datasets = nudging.generate_datasets(n, seed=seed, **_parameters(settings))
        outputs.save(folder, write_studies)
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

    options, steps = _parameters(settings), _numbers(parameter, values)
    with writing(output) as outputs:
        with progress_bar() as progress:
            result = nudging.sweep(
                parameter, steps, repeats=repeats, learner=learner, seed=seed, progress=progress, **options
            )
        outputs.save(output, table_writer(result.runs))
        typer.echo(result)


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
    decimal: DecimalOption = None,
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

    with writing(output, report=report, inputs=[table]) as outputs:
        rows = read_table(table)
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
            roles=by_column(role, "--role"),
            units=by_column(unit, "--unit"),
            adjust=adjust,
            learner=learner,
            seed=seed,
        )
        if output:
            people = nudging.People.of(effect.trial.table, effect.trial)
            outputs.save(output, table_writer(people.by_name(people.beside(effect.fitted.to_frame()))))
        outputs.save(report, effect.report)
        typer.echo(effect)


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
