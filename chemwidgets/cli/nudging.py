"""Batch commands of the nudging explorer."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chemwidgets.cli.options import DecimalOption, RolesOption, UnitsOption, by_column
from chemwidgets.cli.outputs import ReportOption, table_writer, writing
from chemwidgets.common.errors import InputError, NeedsChoice, require_choice
from chemwidgets.common.files import make_folder
from chemwidgets.common.progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer(help="Simulate nudging studies and analyse trials.", no_args_is_help=True, rich_markup_mode=None)

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", help="A parameter's value or range, as balance=0.3, linear=false or n_samples=500,2000."),
]
Table = Annotated[Path, typer.Argument(help="A table, with a row for each person.")]
Features = Annotated[list[str] | None, typer.Option(help="Repeat it for each. Default: all that could be.")]
Cluster = Annotated[str | None, typer.Option(help="The column of the groups that were assigned together.")]
NoCluster = Annotated[bool, typer.Option("--no-cluster", help="People were assigned one by one.")]
Blocks = Annotated[
    list[str] | None,
    typer.Option(help="The column of the groups that each had their own chance; or features, to estimate the chance."),
]
NoBlocks = Annotated[bool, typer.Option("--no-blocks", help="Everyone had one chance of the nudge.")]
Missing = Annotated[list[str] | None, typer.Option(help="A code for a gap, as -99 or age=99; or none.")]
Success = Annotated[str | None, typer.Option(help="The outcome's value that counts as a yes.")]
LowerIsBetter = Annotated[bool, typer.Option("--lower-is-better", help="The outcome should fall.")]

_FROM_FEATURES = "features"


@app.command()
def simulate(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder for the studies and their truth.")],
    n: Annotated[int, typer.Option(min=1, help="How many studies.")] = 10,
    related: Annotated[bool, typer.Option(help="Make them share their features, domains and types.")] = False,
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
                table_writer(dataset.table.assign(**nudging.study_labels(dataset.table)))(place / f"study-{number}.csv")
                table_writer(dataset.truth)(place / f"truth-{number}.csv")
                progress(number / n, "Writing studies")
        drawn = [{**dataset.parameters, "true_ate": dataset.ate} for dataset in datasets]
        table_writer(pd.DataFrame(drawn, pd.RangeIndex(1, n + 1, name="study")))(place / "parameters.csv")

    with writing(folder=folder) as outputs:
        generate = nudging.generate_related_datasets if related else nudging.generate_datasets
        datasets = generate(n, seed=seed, **_parameters(settings))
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
    table: Table,
    outcome: str = "outcome",
    treatment: str = "nudge",
    feature: Features = None,
    cluster: Cluster = None,
    no_cluster: NoCluster = False,
    blocks: Blocks = None,
    no_blocks: NoBlocks = False,
    took_up: Annotated[str | None, typer.Option(help="The column that shows who took the nudge up.")] = None,
    missing: Missing = None,
    role: RolesOption = None,
    unit: UnitsOption = None,
    decimal: DecimalOption = None,
    treated: str | None = None,
    control: str | None = None,
    success: Success = None,
    se_type: Annotated[str, typer.Option(help="With clusters: CR2 or CR1.")] = "CR2",
    adjust: bool = False,
    lower_is_better: LowerIsBetter = False,
    learner: str = "stack",
    seed: int = 0,
    output: Annotated[Path | None, typer.Option(help="A CSV file for the rows used, each with its effect.")] = None,
    report: ReportOption = None,
) -> None:
    """Print a trial's average effect, and write the effect for each person."""
    from chemwidgets import nudging, read_table
    from chemwidgets.nudging.io.timing import require_balance

    with writing(output, report=report, inputs=[table]) as outputs, _answers_as_options():
        rows = read_table(table)
        options = _design(rows, cluster, no_cluster, blocks, no_blocks, missing, role, unit)
        options |= {"features": feature, "treated": treated, "control": control, "success": success}
        options |= {"took_up": took_up, "se_type": se_type, "adjust": adjust}
        if not (output or report):  # only those show who responds, and the learner is most of the work
            require_choice(learner, nudging.LEARNERS, "learner")
            average = nudging.average_effect(rows, outcome, treatment, **options)
            require_balance(average.trial)  # the test for variation uses the features
            typer.echo(f"{average}\n{average.variation_verdict}")
            return
        options |= {"higher_is_better": not lower_is_better, "learner": learner, "seed": seed}
        effect = nudging.estimate(rows, outcome, treatment, **options)
        if output:
            people = nudging.People.of(effect.trial.table, effect.trial)
            effects = effect.limits_on(people).rename(columns={"prediction": "effect"})
            outputs.save(output, table_writer(people.by_name(people.beside(effects))))
        outputs.save(report, effect.report)
        typer.echo(effect)


@app.command()
def arms(
    table: Table,
    outcome: str = "outcome",
    treatment: str = "nudge",
    control: Annotated[str | None, typer.Option(help="The arm with which the others are compared.")] = None,
    feature: Features = None,
    cluster: Cluster = None,
    no_cluster: NoCluster = False,
    blocks: Blocks = None,
    no_blocks: NoBlocks = False,
    missing: Missing = None,
    role: RolesOption = None,
    unit: UnitsOption = None,
    decimal: DecimalOption = None,
    success: Success = None,
    adjust: bool = False,
    lower_is_better: LowerIsBetter = False,
    output: Annotated[Path | None, typer.Option(help="A CSV file, with a row for each arm.")] = None,
    report: ReportOption = None,
) -> None:
    """Compare every arm of a trial with its control."""
    from chemwidgets import nudging, read_table

    with writing(output, report=report, inputs=[table]) as outputs, _answers_as_options():
        rows = read_table(table)
        options = _design(rows, cluster, no_cluster, blocks, no_blocks, missing, role, unit)
        options |= {"features": feature, "control": control, "success": success}
        found = nudging.compare_arms(
            rows, outcome, treatment, adjust=adjust, higher_is_better=not lower_is_better, **options
        )
        outputs.save(output, table_writer(found.table))
        outputs.save(report, found.report)
        typer.echo(found)


@app.command()
def pool(
    tables: Annotated[list[Path], typer.Argument(help="A table for each study, or one with a column of studies.")],
    outcome: str = "outcome",
    treatment: str = "nudge",
    study: Annotated[str | None, typer.Option(help="The column that tells the studies of one table apart.")] = None,
    standardise: Annotated[bool | None, typer.Option(help="Pool in standard deviations of each outcome.")] = None,
    cluster: Cluster = None,
    no_cluster: NoCluster = False,
    blocks: Blocks = None,
    no_blocks: NoBlocks = False,
    missing: Missing = None,
    role: RolesOption = None,
    decimal: DecimalOption = None,
    treated: str | None = None,
    control: str | None = None,
    success: Success = None,
    lower_is_better: LowerIsBetter = False,
    output: Annotated[Path | None, typer.Option(help="A CSV file, with a row for each study.")] = None,
    report: ReportOption = None,
) -> None:
    """Pool several studies. Columns called domain and nudge_type say which are most alike."""
    from chemwidgets import nudging

    with writing(output, report=report, inputs=tables) as outputs, _answers_as_options():
        studies = nudging.study_tables(tables if len(tables) > 1 else tables[0], study)
        shared: dict[str, Any] = {
            "treated": treated,
            "control": control,
            "success": success,
            "standardise": standardise,
        }
        shared |= _design(next(iter(studies.values())), cluster, no_cluster, blocks, no_blocks, missing, role, None)
        pooled = nudging.pool(studies, outcome, treatment, higher_is_better=not lower_is_better, **shared)
        scores = pooled.validate()
        outputs.save(output, table_writer(pooled.table))
        outputs.save(report, pooled.report)
        typer.echo(f"{pooled}\n{scores.verdict}")


def _design(
    table: "pd.DataFrame",
    cluster: str | None,
    no_cluster: bool,
    blocks: list[str] | None,
    no_blocks: bool,
    missing: list[str] | None,
    roles: list[str] | None,
    units: list[str] | None,
) -> dict[str, Any]:
    """The keywords that say how a trial was run."""
    estimated = blocks == [_FROM_FEATURES] and _FROM_FEATURES not in table.columns
    named = blocks[0] if blocks and len(blocks) == 1 else blocks
    return {
        "cluster": cluster or (False if no_cluster else None),
        "blocks": estimated or named or (False if no_blocks else None),
        "missing": _codes(missing, table.columns.tolist()) if missing else None,
        "roles": by_column(roles, "--role"),
        "units": by_column(units, "--unit"),
    }


@contextmanager
def _answers_as_options() -> Iterator[None]:
    """An option holds for every study, and a chance that follows the features is `--blocks features`."""
    try:
        yield
    except NeedsChoice as doubt:
        asked = doubt.__cause__ if isinstance(doubt.__cause__, NeedsChoice) else doubt
        estimated = {words: _FROM_FEATURES for words, said in asked.choices.items() if said is True}
        choices = asked.choices | (estimated if asked.option == "blocks" else {})
        raise NeedsChoice(doubt.question, asked.option, choices, asked.unit) from doubt


def _codes(settings: list[str], columns: list[str]) -> list[float] | dict[str, list[float]]:
    if not any("=" in setting for setting in settings):
        return [code for setting in settings if setting != "none" for code in _numbers("--missing", setting)]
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
