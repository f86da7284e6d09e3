"""Batch commands for active learning. A campaign lives in one JSON file, which the dashboard opens too."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chemwidgets.cli.outputs import ReportOption, check_report, write_table
from chemwidgets.common.errors import InputError, NeedsChoice

if TYPE_CHECKING:
    from chemwidgets.adsorption import Campaign

app = typer.Typer(help="Active learning of gas adsorption.", no_args_is_help=True, rich_markup_mode=None)

Saved = Annotated[Path, typer.Argument(help="The campaign's JSON file.")]
Truth = Annotated[Path, typer.Argument(help="A table with the true uptakes at every candidate.")]
Initial = Annotated[Path | None, typer.Option(help="A table of results to start from.")]
Target = Annotated[float, typer.Option(help="Stop at this estimated mean relative error, in %.")]
MaxPoints = Annotated[int | None, typer.Option(help="Acquire this many points instead of using the stopping rule.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Worker processes; by default one a core.")]
Range = tuple[float, float, int]
Roles = Annotated[list[str] | None, typer.Option("--role", help="COLUMN=ROLE, such as 'Feed=gas fraction'.")]
Units = Annotated[list[str] | None, typer.Option("--unit", help="COLUMN=UNIT, such as Temperature=C.")]
Only = Annotated[list[str] | None, typer.Option(help="COLUMN=LEVEL, for one material; COLUMN= takes all for repeats.")]
PressureUnit = Annotated[str | None, typer.Option(help="The unit of a pressure whose heading has none.")]
_FLAGS = {"roles": "--role", "units": "--unit", "only": "--only", "pressure_unit": "--pressure-unit"}


@contextmanager
def _choices(roles: Roles, units: Units, only: Only, pressure_unit: PressureUnit) -> Iterator[dict[str, Any]]:
    """The keywords that these options stand for. A question within the block names the options that answer it."""
    choices: dict[str, Any] = {"pressure_unit": pressure_unit}
    for keyword, pairs in (("roles", roles), ("units", units), ("only", only)):
        if wrong := [pair for pair in pairs or () if "=" not in pair]:
            raise InputError(f"Write {_FLAGS[keyword]} as COLUMN=VALUE, not {wrong[0]!r}.")
        choices[keyword] = {column: value or None for column, value in (pair.split("=", 1) for pair in pairs or ())}
    try:
        yield choices
    except NeedsChoice as doubt:
        if doubt.option not in _FLAGS:
            raise
        ways = [_as_options(_FLAGS[doubt.option], value) for value in doubt.choices.values()]
        raise InputError(f"{doubt.question} Give {' or '.join(ways)}.") from doubt


def _as_options(flag: str, value: Any) -> str:
    words = [value] if isinstance(value, str) else [f"{column}={said or ''}" for column, said in value.items()]
    return " ".join(f"{flag} {quote(word)}" for word in words)


def _refuse_to_replace(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise InputError(f"{path} exists, and may hold results. Choose another name, or delete it.")


def _show(campaign: "Campaign", report: Path | None) -> None:
    typer.echo(campaign)
    if report is not None:
        campaign.report(report)


@app.command()
def new(
    campaign: Saved,
    gas: Annotated[list[str], typer.Option(help="A gas's name; give it twice for a mixture.")],
    pressure: Annotated[Range, typer.Option(help="Lowest and highest in Pa, and how many, log-spaced.")],
    composition: Annotated[Range, typer.Option(help="The same for the first gas's mole fraction.")] = (0.02, 0.98, 13),
    temperature: Annotated[Range, typer.Option(help="The same in K.")] = (298, 298, 1),
    target: Target = 5.0,
    seed: int = 0,
) -> None:
    """Start a campaign on a grid."""
    from chemwidgets import adsorption

    _refuse_to_replace(campaign)
    candidates = adsorption.grid(pressure, composition if len(gas) > 1 else None, temperature)
    adsorption.Campaign(candidates, gas, target=target, seed=seed).save(campaign)
    typer.echo(f"Wrote {campaign}, with {len(candidates):,} candidates.")


@app.command()
def ask(
    campaign: Saved,
    output: Annotated[Path, typer.Argument(help="A CSV file to fill in, or with --template a zip of RASPA folders.")],
    points: int = 8,
    template: Annotated[Path | None, typer.Option(help="A simulation.input that works.")] = None,
) -> None:
    """Write the next batch of points to simulate."""
    from chemwidgets.adsorption import Campaign
    from chemwidgets.adsorption.io.raspa_files import Template
    from chemwidgets.common.files import write_file

    _refuse_to_replace(output)
    loaded = Campaign.load(campaign)
    rows, batch = loaded.next_rows(points), loaded.ask(points)
    if template is None:
        write_table(output, loaded.worksheet.loc[batch.index])
    else:
        write_file(output, Template.read(template).batch(loaded.candidates.points[rows], loaded.species))
    loaded.save(campaign)
    typer.echo(f"Wrote {len(rows)} points to {output}.")


@app.command()
def tell(
    campaign: Saved,
    results: Annotated[list[Path], typer.Argument(help="Tables, or RASPA's outputs: files, folders or zips.")],
    roles: Roles = None,
    units: Units = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
    report: ReportOption = None,
) -> None:
    """Add results. Those that the campaign already holds are skipped."""
    from chemwidgets import adsorption
    from chemwidgets.adsorption.io.raspa_files import is_output
    from chemwidgets.common.files import read_file
    from chemwidgets.common.tables import notes_of

    check_report(report, campaign, *results)
    loaded = adsorption.Campaign.load(campaign)
    outputs = [path for path in results if path.is_dir() or is_output(read_file(path))]
    with _choices(roles, units, only, pressure_unit) as choices:
        for path in results:
            if path not in outputs:
                loaded.tell(path, skip_known=True, **choices)
    if outputs:
        table = adsorption.read_raspa(outputs, loaded.species)
        loaded.tell(table, skip_known=True)
        typer.echo("".join(f"{note}\n" for note in notes_of(table)), nl=False)
    loaded.save(campaign)
    _show(loaded, report)


@app.command()
def run(
    campaign: Saved,
    template: Annotated[Path, typer.Argument(help="A RASPA simulation.input that works, or its folder.")],
    max_points: MaxPoints = None,
    batch_size: Annotated[int, typer.Option(help="Simulations to run side by side.")] = 4,
    jobs: Jobs = None,
    time_limit: Annotated[float, typer.Option(help="Seconds for one simulation.")] = 86_400,
    program: Annotated[str, typer.Option(help="RASPA's executable.")] = "simulate",
    outputs: Annotated[Path | None, typer.Option(help="A folder in which to keep RASPA's outputs.")] = None,
    report: ReportOption = None,
) -> None:
    """Run RASPA until the campaign stops. The file is saved after every point; run again to resume."""
    from chemwidgets import adsorption
    from chemwidgets.common.progress import progress_bar

    check_report(report, campaign, template)
    loaded = adsorption.Campaign.load(campaign)
    loaded.oracle = adsorption.RaspaOracle(template, loaded.species, time_limit=time_limit, program=program)
    with progress_bar() as progress:
        loaded.run(
            max_points, batch_size=batch_size, checkpoint=campaign, outputs=outputs, n_jobs=jobs, progress=progress
        )
    _show(loaded, report)


@app.command()
def predict(
    campaign: Saved,
    output: Annotated[Path, typer.Argument(help="A CSV file.")],
    conditions: Annotated[Path | None, typer.Option(help="A table of conditions to use instead.")] = None,
    roles: Roles = None,
    units: Units = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
    confidence: Annotated[float, typer.Option(help="The share of new simulations within the limits.")] = 0.95,
    report: ReportOption = None,
) -> None:
    """Write the uptakes and their intervals at every candidate."""
    from chemwidgets.adsorption import Campaign

    _refuse_to_replace(output)
    check_report(report, campaign, *filter(None, [conditions]))
    loaded = Campaign.load(campaign)
    with _choices(roles, units, only, pressure_unit) as choices:
        write_table(output, loaded.prediction_table(conditions, confidence=confidence, **choices))
    if report is not None:
        loaded.report(report)


@app.command()
def replay(
    table: Truth,
    protocol: Annotated[str, typer.Option(help="default, published or random.")] = "default",
    kernel: Annotated[str | None, typer.Option(help="For the published protocol, such as rq or rbf+rbf.")] = None,
    initial: Initial = None,
    target: Target = 5.0,
    max_points: MaxPoints = None,
    seed: int = 0,
    export: Annotated[Path | None, typer.Option(help="A folder for training.csv and mean.csv.")] = None,
    roles: Roles = None,
    units: Units = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
    report: ReportOption = None,
) -> None:
    """Learn a table whose every value is known, and report the errors."""
    from chemwidgets.adsorption import Campaign
    from chemwidgets.common.progress import progress_bar

    check_report(report, table, *filter(None, [initial]))
    if export is not None:
        _refuse_to_replace(export / "training.csv", export / "mean.csv")
    with _choices(roles, units, only, pressure_unit) as choices:
        campaign = Campaign.from_ground_truth(
            table, protocol=protocol, kernel=kernel, initial=initial, target=target, seed=seed, **choices
        )
    with progress_bar() as progress:
        campaign.run(max_points, progress=progress)
    if export is not None:
        campaign.export(export)
    _show(campaign, report)


@app.command()
def kernels(
    table: Truth,
    steps: Annotated[int, typer.Option(help="Points that each kernel acquires after the start.")] = 20,
    most_terms: int = 3,
    initial: Initial = None,
    jobs: Jobs = None,
    roles: Roles = None,
    units: Units = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
) -> None:
    """Rank every sum of kernels for the published protocol."""
    from chemwidgets.adsorption import compare_kernels
    from chemwidgets.common.progress import progress_bar

    with _choices(roles, units, only, pressure_unit) as choices, progress_bar() as progress:
        ranking = compare_kernels(
            table, steps, most_terms=most_terms, initial=initial, n_jobs=jobs, progress=progress, **choices
        )
    typer.echo(ranking.round(3).to_string())
