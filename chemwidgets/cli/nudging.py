"""Batch commands of the nudging explorer."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from chemwidgets.cli.outputs import check_output, write_table
from chemwidgets.common.errors import InputError, require_choice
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
    table: Annotated[Path, typer.Argument(help="A CSV or Excel file, with a row for each person.")],
    outcome: str = "outcome",
    treatment: str = "nudge",
    feature: Annotated[list[str] | None, typer.Option(help="Repeat it for each. Default: all but identifiers.")] = None,
    cluster: Annotated[str | None, typer.Option(help="The column of the groups that were assigned together.")] = None,
    no_cluster: Annotated[bool, typer.Option("--no-cluster", help="People were assigned one by one.")] = False,
    treated: str | None = None,
    control: str | None = None,
    success: Annotated[str | None, typer.Option(help="The outcome's value that counts as a yes.")] = None,
    adjust: bool = False,
    learner: str = "stack",
    seed: int = 0,
    output: Annotated[Path | None, typer.Option(help="A CSV file for the rows used, each with its effect.")] = None,
) -> None:
    """Print a trial's average effect, and write the effect for each person."""
    import pandas as pd

    from chemwidgets import nudging

    check_output(output, table)
    effect = nudging.estimate(
        table,
        outcome,
        treatment,
        features=feature,
        cluster=cluster or (False if no_cluster else None),
        treated=treated,
        control=control,
        success=success,
        adjust=adjust,
        learner=learner,
        seed=seed,
    )
    typer.echo(effect)
    if output:
        write_table(output, pd.concat([effect.trial.table, effect.predict(effect.trial.table)], axis=1))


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
