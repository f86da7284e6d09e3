"""Batch commands for active learning. A campaign lives in one JSON file, which the dashboard opens too."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chemwidgets.cli.options import DecimalOption, RolesOption, UnitsOption, by_column
from chemwidgets.cli.outputs import ReportOption, say_written, table_writer, text_writer, writing
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import CannotWrite, check_writable, make_folder, read_file, sole_use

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
Only = Annotated[list[str] | None, typer.Option(help="COLUMN=LEVEL, for one material; COLUMN= takes all for repeats.")]
PressureUnit = Annotated[str | None, typer.Option(help="The unit of a pressure whose heading has none.")]
Isotherms = Annotated[list[str] | None, typer.Option(help="GAS=FILE, a pure isotherm; repeat it for each file.")]
Components = Annotated[list[str] | None, typer.Option(help="GAS=NAME, where RASPA calls a gas otherwise.")]


def _isotherms(pairs: Isotherms) -> dict[str, Any]:
    files: dict[str, list[Path]] = {}
    for pair in pairs or ():
        gas, _, path = pair.partition("=")
        if not path:
            raise InputError(f"Write --pure as GAS=FILE, not {pair!r}.")
        files.setdefault(gas, []).append(Path(path))
    return files


def _choices(roles: RolesOption, units: UnitsOption, only: Only, pressure_unit: PressureUnit) -> dict[str, Any]:
    """The keywords that these options stand for."""
    if wrong := [pair for pair in only or () if "=" not in pair]:
        raise InputError(f"Write --only as COLUMN=LEVEL, not {wrong[0]!r}.")
    return {
        "roles": by_column(roles, "--role"),
        "units": by_column(units, "--unit"),
        "only": {column: level or None for column, level in (pair.split("=", 1) for pair in only or ())},
        "pressure_unit": pressure_unit,
    }


def _refuse_to_replace(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise InputError(f"{path} exists, and may hold results. Choose another name, or delete it.")


@contextmanager
def _changing(campaign: Path) -> Iterator["Campaign"]:
    """The campaign in a file, which no other command may change until the block ends."""
    from chemwidgets.adsorption import Campaign

    if not campaign.is_file():
        raise InputError(f"There is no campaign {campaign}. Start one with chemwidgets adsorption new.")
    check_writable(campaign)
    with sole_use(campaign):
        yield Campaign.load(campaign)


@app.command()
def new(
    campaign: Saved,
    gas: Annotated[list[str], typer.Option(help="A gas's name; give it for each gas, up to four.")],
    pressure: Annotated[Range, typer.Option(help="Lowest and highest in Pa, and how many, log-spaced.")],
    composition: Annotated[Range, typer.Option(help="The same for the first of two gases' mole fraction.")] = (
        0.02,
        0.98,
        13,
    ),
    divisions: Annotated[int, typer.Option(help="With three gases or more, the steps in each one's fraction.")] = 8,
    pure: Isotherms = None,
    temperature: Annotated[Range, typer.Option(help="The same in K.")] = (298, 298, 1),
    target: Target = 5.0,
    seed: int = 0,
) -> None:
    """Start a campaign on a grid."""
    from chemwidgets import adsorption

    _refuse_to_replace(campaign)
    with writing(campaign) as outputs:
        mixtures = adsorption.simplex(gas, divisions) if len(gas) > 2 else composition if len(gas) > 1 else None
        candidates, isotherms = adsorption.grid(pressure, mixtures, temperature), _isotherms(pure)
        outputs.save(campaign, adsorption.Campaign(candidates, gas, target=target, seed=seed, pure=isotherms).save)
    typer.echo(f"Wrote {campaign}, with {len(candidates):,} candidates.")


@app.command()
def ask(
    campaign: Saved,
    output: Annotated[Path, typer.Argument(help="A CSV file to fill in, or with --template a zip of RASPA folders.")],
    points: int = 8,
    template: Annotated[Path | None, typer.Option(help="A simulation.input or simulation.json that works.")] = None,
    components: Components = None,
) -> None:
    """Write the next batch of points to simulate."""
    from chemwidgets.adsorption.io.raspa_inputs import Template

    _refuse_to_replace(output)
    with writing(output) as outputs, _changing(campaign) as loaded:
        rows, batch = loaded.next_rows(points), loaded.ask(points)
        if template is None:
            write = table_writer(loaded.worksheet.loc[batch.index])
        else:
            inputs = Template.read(template, by_column(components, "--components"))
            write = text_writer(inputs.batch(loaded.candidates.points[rows], loaded.species))
        if outputs.save(output, write):  # points that nobody was given must not be pending
            outputs.save(campaign, loaded.save)
    typer.echo(f"Wrote {len(rows)} points to {output}.")


@app.command()
def tell(
    campaign: Saved,
    results: Annotated[list[Path], typer.Argument(help="Tables, or RASPA's outputs: files, folders or zips.")],
    repeats: Annotated[str, typer.Option(help="Where a point has a result: keep both, or replace it.")] = "keep",
    components: Components = None,
    roles: RolesOption = None,
    units: UnitsOption = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
    decimal: DecimalOption = None,
    report: ReportOption = None,
) -> None:
    """Add results. Those that the campaign already holds are skipped."""
    from chemwidgets import adsorption
    from chemwidgets.adsorption.io.raspa_outputs import is_output
    from chemwidgets.common.tables import notes_of

    choices = _choices(roles, units, only, pressure_unit)
    options: dict[str, Any] = {"skip_known": True, "repeats": repeats}
    with writing(report=report, inputs=[campaign, *results]) as outputs:
        simulations = [path for path in results if path.is_dir() or is_output(read_file(path))]
        with _changing(campaign) as loaded:
            for path in results:
                if path not in simulations:
                    loaded.tell(path, **options, **choices)
            notes: tuple[str, ...] = ()
            if simulations:
                table = adsorption.read_raspa(
                    simulations, loaded.species, components=by_column(components, "--components")
                )
                loaded.tell(table, **options)
                notes = tuple(notes_of(table))
            outputs.save(campaign, loaded.save)
        outputs.save(report, loaded.report)
        typer.echo("\n".join([*notes, str(loaded)]))


@app.command()
def run(
    campaign: Saved,
    template: Annotated[Path, typer.Argument(help="A simulation.input or simulation.json that works, or its folder.")],
    max_points: MaxPoints = None,
    batch_size: Annotated[int, typer.Option(help="Simulations to run side by side.")] = 4,
    jobs: Jobs = None,
    time_limit: Annotated[float, typer.Option(help="Seconds for one simulation.")] = 86_400,
    program: Annotated[str | None, typer.Option(help="RASPA's executable; by default simulate or raspa3.")] = None,
    components: Components = None,
    folder: Annotated[Path | None, typer.Option("--outputs", help="A folder in which to keep RASPA's outputs.")] = None,
    report: ReportOption = None,
) -> None:
    """Run RASPA until the campaign stops. The file is saved after every point; run again to resume."""
    from chemwidgets import adsorption
    from chemwidgets.common.progress import progress_bar

    with writing(report=report, folder=folder, inputs=[campaign, template]) as outputs, _changing(campaign) as loaded:
        loaded.oracle = adsorption.RaspaOracle(
            template,
            loaded.species,
            time_limit=time_limit,
            program=program,
            components=by_column(components, "--components"),
        )
        options: dict[str, Any] = {"batch_size": batch_size, "checkpoint": campaign, "outputs": folder, "n_jobs": jobs}
        try:
            with progress_bar() as progress:
                loaded.run(max_points, **options, progress=progress)
        except CannotWrite as failure:
            if failure.path != campaign:
                raise InputError(f"{failure.plain} The results so far are in {campaign}.") from failure
            outputs.rescue(failure, campaign, loaded.save)
        else:
            outputs.save(report, loaded.report)
        typer.echo(loaded)


@app.command()
def predict(
    campaign: Saved,
    output: Annotated[Path, typer.Argument(help="A CSV file.")],
    conditions: Annotated[Path | None, typer.Option(help="A table of conditions to use instead.")] = None,
    roles: RolesOption = None,
    units: UnitsOption = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
    decimal: DecimalOption = None,
    confidence: Annotated[float, typer.Option(help="The share of new simulations within the limits.")] = 0.95,
    report: ReportOption = None,
) -> None:
    """Write the uptakes and their intervals at every candidate."""
    from chemwidgets.adsorption import Campaign

    _refuse_to_replace(output)
    choices = _choices(roles, units, only, pressure_unit)
    with writing(output, report=report, inputs=[campaign, conditions]) as outputs:
        loaded = Campaign.load(campaign)
        outputs.save(output, table_writer(loaded.prediction_table(conditions, confidence=confidence, **choices)))
        outputs.save(report, loaded.report)
    say_written(output, report)


@app.command()
def iast(
    feed: Annotated[Path, typer.Argument(help="A table of pressures and mole fractions.")],
    output: Annotated[Path, typer.Argument(help="A CSV file.")],
    pure: Annotated[list[str], typer.Option(help="GAS=FILE, a pure isotherm; repeat it for each file.")],
    model: Annotated[str | None, typer.Option(help="Such as Langmuir or spline; by default the best.")] = None,
    unit: Annotated[str | None, typer.Option("--uptake-unit", help="That of the result, and of bare uptakes.")] = None,
    roles: RolesOption = None,
    units: UnitsOption = None,
    pressure_unit: PressureUnit = None,
    decimal: DecimalOption = None,
) -> None:
    """Write a mixture's uptakes by ideal adsorbed solution theory, from pure isotherms alone."""
    from chemwidgets import adsorption
    from chemwidgets.adsorption.io.sheets import beside
    from chemwidgets.common.tables import annotate, notes_of, units_of

    _refuse_to_replace(output)
    with writing(output, inputs=[feed]) as outputs:
        table, choices = adsorption.open_table(feed), _choices(roles, units, None, pressure_unit)
        found = adsorption.iast(isotherms := _isotherms(pure), table, model=model, unit=unit, **choices)
        columns = {name: found[name].to_numpy() for name in (*isotherms, "extrapolated")}
        outputs.save(output, table_writer(annotate(beside(table, columns), units=units_of(found))))
        typer.echo("\n".join([*notes_of(found), f"Rows that need extrapolation: {found['extrapolated'].sum()}."]))
    say_written(output)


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
    roles: RolesOption = None,
    units: UnitsOption = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
    decimal: DecimalOption = None,
    report: ReportOption = None,
) -> None:
    """Learn a table whose every value is known, and report the errors."""
    from chemwidgets.adsorption import Campaign
    from chemwidgets.common.progress import progress_bar

    if export is not None:
        _refuse_to_replace(export / "training.csv", export / "mean.csv")
    choices = _choices(roles, units, only, pressure_unit)
    with writing(report=report, folder=export, inputs=[table, initial]) as outputs:
        campaign = Campaign.from_ground_truth(
            table, protocol=protocol, kernel=kernel, initial=initial, target=target, seed=seed, **choices
        )
        with progress_bar() as progress:
            campaign.run(max_points, progress=progress)
        outputs.save(export, lambda folder: campaign.export(make_folder(folder)))
        outputs.save(report, campaign.report)
        typer.echo(campaign)


@app.command()
def kernels(
    table: Truth,
    steps: Annotated[int, typer.Option(help="Points that each kernel acquires after the start.")] = 20,
    most_terms: int = 3,
    initial: Initial = None,
    jobs: Jobs = None,
    roles: RolesOption = None,
    units: UnitsOption = None,
    only: Only = None,
    pressure_unit: PressureUnit = None,
    decimal: DecimalOption = None,
) -> None:
    """Rank every sum of kernels for the published protocol."""
    from chemwidgets.adsorption import compare_kernels
    from chemwidgets.common.progress import progress_bar

    choices = _choices(roles, units, only, pressure_unit)
    with progress_bar() as progress:
        ranking = compare_kernels(
            table, steps, most_terms=most_terms, initial=initial, n_jobs=jobs, progress=progress, **choices
        )
    typer.echo(ranking.round(3).to_string())
