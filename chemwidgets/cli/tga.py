"""Batch commands for pyrolysis kinetics."""

import inspect
import shlex
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chemwidgets.cli.options import by_column
from chemwidgets.cli.outputs import ReportOption, say_written, table_writer, text_writer, writing
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.files import CannotWrite
from chemwidgets.common.progress import progress_bar, stage

if TYPE_CHECKING:
    from chemwidgets.tga import Run

app = typer.Typer(help="Pyrolysis kinetics from TGA files, and the database pipeline.", no_args_is_help=True)


class Method(StrEnum):
    exact = "exact"
    euler = "euler"


class Layout(StrEnum):
    npy = "npy"
    csv = "csv"


Files = Annotated[list[Path], typer.Argument(help="Instrument files, or a folder of them.")]
Stored = Annotated[Path, typer.Argument(help="A database's folder, or a header-less CSV file of features.")]
Window = Annotated[tuple[float, float] | None, typer.Option(help="From and to, in K. By default, after drying.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Worker processes. By default every core, for large jobs.")]
Predictions = Annotated[Path, typer.Option("--output", "-o", help="In the trees study's layout.")]
Stepping = Annotated[Method | None, typer.Option(help="How curves were made. By default, as the database records.")]


def _read(
    files: list[Path],
    *,
    role: Annotated[list[str] | None, typer.Option(help="A column's role, as Sample=run. Repeat it.")] = None,
    unit: Annotated[list[str] | None, typer.Option(help="A column's unit, as Time=min. Repeat it.")] = None,
    time_unit: Annotated[str | None, typer.Option(help="s, min or h, for files that do not say.")] = None,
    temperature_unit: Annotated[str | None, typer.Option(help="C or K, for files that do not say.")] = None,
    mass_unit: Annotated[str | None, typer.Option(help="mg, % or fraction, for files that do not say.")] = None,
    columns: Annotated[tuple[int, int, int] | None, typer.Option(help="Of time, temperature and mass, from 0.")] = None,
    sample_mass: Annotated[list[str] | None, typer.Option(help="In mg, as 8.2 for all or RUN=8.2 for each.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark, where it is in doubt.")] = None,
    one_run: Annotated[bool, typer.Option("--one-run", help="Rows that go to and fro are one noisy run.")] = False,
    blank: Annotated[
        list[Path] | None, typer.Option(help="A run of the empty crucible, to subtract. Repeat it.")
    ] = None,
) -> list["Run"]:
    from chemwidgets import tga
    from chemwidgets.common.tables import read_quantity

    masses = {run: read_quantity(mass, "mg") for run, _, mass in (each.rpartition("=") for each in sample_mass or ())}
    options: dict[str, Any] = {"time_unit": time_unit, "temperature_unit": temperature_unit, "mass_unit": mass_unit}
    options |= {"columns": columns, "sample_mass": masses.get("", masses), "decimal": decimal, "one_run": one_run}
    if "" in masses and len(masses) > 1:
        raise InputError("Give --sample-mass either once for all runs, or as RUN=MASS for each.")
    try:
        options |= {"roles": by_column(role, "--role"), "units": by_column(unit, "--unit")}
        blanks = {path.resolve() for path in blank or ()}  # they may lie in the folder of samples
        runs = tga.read([path for path in tga.list_sources(files) if path.resolve() not in blanks], **options)
        return list(tga.subtract_blank(runs, tga.read_blank(blank, **options))) if blank else runs
    except tga.NeedsSampleMass as doubt:
        raise InputError(
            f"{doubt.question}\n  Give it in mg: --sample-mass {shlex.quote(f'{doubt.run}=8.2')}"
        ) from doubt


def _inputs(files: list[Path], reading: dict[str, Any]) -> list[Path]:
    return [*files, *(reading["blank"] or ())]


def _with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the options of `_read`, which the command gets as `**reading`."""
    *own, _ = inspect.signature(command).parameters.values()
    _, *shared = inspect.signature(_read).parameters.values()
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return command


@app.command()
@_with_reading_options
def characterise(
    files: Files,
    step: Annotated[list[str] | None, typer.Option(help="A step's limits in K, as 400:650. Repeat it.")] = None,
    residue_at: Annotated[list[float] | None, typer.Option(help="A temperature in K. Repeat it.")] = None,
    smoothing: Annotated[float, typer.Option(help="Of rates, in K.")] = 11.0,
    one_sample: Annotated[bool, typer.Option("--one-sample", help="All runs are replicates.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .csv file with a row a run.")] = None,
    plot: Annotated[Path | None, typer.Option(help="The steps, or the overlay, as .png, .svg or .pdf.")] = None,
    report: ReportOption = None,
    **reading: Any,
) -> None:
    """Evaluate a run or a folder of samples: losses, steps, residues and proximate analysis."""
    from chemwidgets import tga
    from chemwidgets.common.files import format_of
    from chemwidgets.common.formatting import cell_text
    from chemwidgets.common.plotting import FIGURE_FORMATS

    require_choice(output.suffix.lower() if output else ".csv", (".csv",), "kind of output")
    if plot:
        format_of(plot, FIGURE_FORMATS, "figure")
    limits = [_numbers(each, "--step", 2, "400:650") for each in step] if step else None
    with writing(output, plot, report=report, inputs=_inputs(files, reading)) as outputs:
        results = [tga.characterise(run, limits=limits, smoothing=smoothing) for run in _read(files, **reading)]
        survey = tga.survey(results, residue_at=residue_at or (), samples="All runs" if one_sample else None)
        result = survey if len(results) > 1 else results[0]
        every, replicates = tga.tables.evaluations(survey).frame, tga.tables.replicates(survey).frame
        outputs.save(output, table_writer(every))
        outputs.save(plot, lambda path: result.plot().save(path))
        outputs.save(report, result.report)
        tables = [every.T.to_string(float_format=cell_text)]
        tables += [replicates.to_string(float_format=cell_text, index=False)] * bool(len(replicates))
        typer.echo("\n".join([result.verdict, *tables, *result.notes]))
    say_written(output, plot, report)


@app.command()
@_with_reading_options
def forecast(
    files: Files,
    step: Annotated[list[str], typer.Option(help="Ramp to K, at K/min, then hold for min, as 550:20:60. Repeat it.")],
    start: Annotated[float, typer.Option(help="In K.")] = 298.15,
    loss: Annotated[
        float | None, typer.Option(help="Also the time to lose this fraction at the last step's K.")
    ] = None,
    window: Window = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .csv file of the curve.")] = None,
    **reading: Any,
) -> None:
    """Fit runs, and forecast a programme by the model and without one."""
    from chemwidgets import tga

    require_choice(output.suffix.lower() if output else ".csv", (".csv",), "kind of output")
    programme, steps = tga.Programme(start), [_numbers(each, "--step", 3, "550:20:60") for each in step]
    for to, rate, minutes in steps:
        programme = programme.ramp(to, rate).hold(minutes)
    with writing(output, inputs=_inputs(files, reading)) as outputs:
        runs = _read(files, **reading)
        with progress_bar() as progress:
            result = tga.fit(runs, window=window, progress=progress)
        curve = result.forecast(programme)
        outputs.save(output, table_writer(tga.tables.forecast(curve).frame))
        lifetime = [] if loss is None else [tga.describe_lifetime(result, loss, steps[-1][0])]
        typer.echo("\n".join([result.verdict, tga.describe_outcome(curve), *lifetime]))
    say_written(output)


def _numbers(text: str, option: str, count: int, example: str) -> Any:
    with suppress(ValueError):
        if len(numbers := tuple(map(float, text.split(":")))) == count:
            return numbers
    raise InputError(f"{option} takes {count} numbers, as in {example}, not {text!r}.")


@app.command()
@_with_reading_options
def fit(
    files: Files,
    components: Annotated[int | None, typer.Option(help="By default, chosen from the data.")] = None,
    order: Annotated[float | None, typer.Option(help="Fix every reaction order.")] = None,
    mechanism: Annotated[
        list[str] | None, typer.Option(help="Such as avrami or D3: once for all, or once for each.")
    ] = None,
    scheme: Annotated[
        str | None, typer.Option(help="parallel, consecutive, competing, or the last two joined by -.")
    ] = None,
    thermal_lag: Annotated[float | None, typer.Option(help="In s. By default, fitted if it helps.")] = None,
    window: Window = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .csv, .json or .fds file.")] = None,
    report: ReportOption = None,
    fuel: Annotated[str | None, typer.Option(help="For FDS: the gas species released.")] = None,
    density: Annotated[float | None, typer.Option(help="For FDS, in kg/m3.")] = None,
    conductivity: Annotated[float | None, typer.Option(help="For FDS, in W/(m K).")] = None,
    specific_heat: Annotated[float | None, typer.Option(help="For FDS, in kJ/(kg K).")] = None,
    emissivity: Annotated[float | None, typer.Option(help="For FDS.")] = None,
    heat_of_reaction: Annotated[float | None, typer.Option(help="For FDS, in kJ/kg.")] = None,
    **reading: Any,
) -> None:
    """Fit reactions to runs of one material, choosing their number, mechanisms and scheme."""
    from chemwidgets import tga
    from chemwidgets.common.formatting import cell_text

    suffix = output.suffix.lower() if output else ".csv"
    require_choice(suffix, (".csv", ".json", ".fds"), "kind of output")
    fds: dict[str, Any] = {"fuel": fuel, "density": density, "conductivity": conductivity, "emissivity": emissivity}
    fds |= {"specific_heat": specific_heat, "heat_of_reaction": heat_of_reaction}
    missing = [f"--{name.replace('_', '-')}" for name, value in fds.items() if value is None]
    if suffix == ".fds" and missing:
        raise InputError(f"FDS also needs {listing(missing)}, which TGA does not measure. Give your material's values.")
    with writing(output, report=report, inputs=_inputs(files, reading)) as outputs:
        runs = _read(files, **reading)
        with progress_bar() as progress:
            model: dict[str, Any] = {"mechanism": mechanism or None, "scheme": scheme, "thermal_lag": thermal_lag}
            result = tga.fit(runs, n_components=components, order=order, window=window, progress=progress, **model)
        outputs.save(report, result.report)
        errors = result.errors.drop(columns=["dry_mass"] * runs[0].is_calorimetric)
        tables = [errors, *[result.ranking] * (len(result.ranking) > 1)]
        words = [str(result), *(table.to_string(float_format=cell_text) for table in tables)]
        if output and suffix == ".fds":
            try:
                tga.check_fds(result, **fds)
                equivalent = tga.first_order_equivalent(result)
            except InputError:
                typer.echo("\n".join(words))  # the fit itself is not lost
                raise
            outputs.save(output, text_writer(tga.to_fds(equivalent, name=output.stem, **fds)))
            words.append(f"{equivalent.verdict} Your FDS input also needs a &REAC or &SPEC line for {fuel}.")
        elif output:
            outputs.save(output, text_writer(tga.to_json(result) if suffix == ".json" else tga.to_csv(result)))
        typer.echo("\n".join(words))
    say_written(report, output)


@app.command()
@_with_reading_options
def isoconversional(
    files: Files,
    method: Annotated[str, typer.Option(help="friedman, kas, ofw, vyazovkin or kissinger.")] = "friedman",
    window: Window = None,
    smoothing: Annotated[float, typer.Option(help="Of rates, in K.")] = 11.0,
    **reading: Any,
) -> None:
    """Print E against conversion as CSV."""
    from chemwidgets import tga
    from chemwidgets.common.tables import to_csv
    from chemwidgets.tga.measured.runs import describe_reading, notes_on

    runs = _read(files, **reading)
    typer.echo("\n".join([*notes_on(runs), *describe_reading(runs)]), err=True)
    table = tga.isoconversional(runs, method, window=window, smoothing=smoothing)
    typer.echo(to_csv(table).decode("utf-8-sig"), nl=False)


@app.command()
@_with_reading_options
def features(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("features.csv"),
    window: Window = None,
    **reading: Any,
) -> None:
    """Resample runs at 5, 10, 30 and 40 K/min to one row of the 1,064 features."""
    from chemwidgets import tga

    with writing(output, inputs=_inputs(files, reading)) as outputs:
        rates = tga.to_features(_read(files, **reading), window=window)[0]
        outputs.save(output, text_writer(",".join(f"{rate:.9g}" for rate in rates) + "\n"))
    say_written(output)


@app.command()
def generate(
    folder: Annotated[Path, typer.Argument(help="Run the command again to finish or repair a database.")],
    size: Annotated[int, typer.Option(help="The number of materials.")] = 10_000,
    components: int = 3,
    seed: int = 0,
    noise: Annotated[float, typer.Option(help="Its standard deviation, as a share of each curve's peak.")] = 0.0,
    method: Annotated[Method, typer.Option(help="euler reproduces the trees study's curves.")] = Method.exact,
    layout: Annotated[Layout, typer.Option(help="csv is the trees study's; npy is smaller and faster.")] = Layout.npy,
    peak_rate: Annotated[tuple[float, float], typer.Option(help="Limits, in 1/s.")] = (0.001, 0.01),
    peak_celsius: Annotated[tuple[float, float], typer.Option(help="Limits of the peak temperature.")] = (100, 500),
    celsius: Annotated[tuple[float, float], typer.Option(help="Start and end of each experiment.")] = (20, 550),
    step: Annotated[float, typer.Option(help="Between samples, in K.")] = 2.0,
    heating_rate: Annotated[list[float] | None, typer.Option(help="In K/min; repeat it. Default: 5 10 30 40.")] = None,
    jobs: Jobs = None,
) -> None:
    """Generate a database of random materials and their curves."""
    from chemwidgets import tga

    grid = tga.Grid(*celsius, step, tuple(heating_rate or tga.Grid().heating_rates))
    recipe: dict[str, Any] = {"seed": seed, "noise": noise, "method": method.value, "grid": grid}
    recipe |= {"peak_rate": peak_rate, "peak_celsius": peak_celsius, "layout": layout.value}
    with writing(folder=folder), progress_bar() as progress:
        try:
            tga.write_database(folder, size, components, n_jobs=jobs, progress=progress, **recipe)
        except CannotWrite as failure:
            raise InputError(
                f"Cannot write {failure.path}: {failure.reason}. "
                f"What is done is kept in {folder}. Put that right, and run the same command to finish it."
            ) from failure
    typer.echo(f"{folder} holds {size:,} materials.")


@app.command()
def train(
    databases: Annotated[list[Path], typer.Argument(help="A database for each count of components.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("trees.npz"),
    rows: Annotated[int | None, typer.Option(help="Use only so many rows of each.")] = None,
    classifier_trees: int = 100,
    regressor_trees: int = 20,
    classifier_depth: int = 100,
    regressor_depth: int = 50,
    seed: int = 0,
    jobs: Jobs = None,
) -> None:
    """Train the trees: the classifier of the count, and the regressors of ln A and E."""
    from chemwidgets import tga

    with writing(output, inputs=[file for path in databases for file in tga.StoredDatabase(path).paths]) as outputs:
        with progress_bar() as progress:
            trees = tga.train_trees(
                [tga.read_database(path, rows=rows, progress=stage(progress, 0, 0.05)) for path in databases],
                classifier_trees=classifier_trees,
                regressor_trees=regressor_trees,
                classifier_depth=classifier_depth,
                regressor_depth=regressor_depth,
                seed=seed,
                n_jobs=jobs,
                progress=stage(progress, 0.05, 1),
            )
        outputs.save(output, trees.save)
        typer.echo(trees)
    say_written(output)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="What train wrote.")],
    database: Stored,
    output: Predictions = Path("prediction.csv"),
    jobs: Jobs = None,
) -> None:
    """Predict parameters with the trees."""
    from chemwidgets import tga

    trees = tga.load_trees(model)
    stored = tga.StoredDatabase(database, grid=trees.grid)
    if stored.grid != trees.grid:
        raise InputError(f"{model} was trained on other temperatures or heating rates than {database} holds.")
    with writing(output, inputs=[model, *stored.paths]) as outputs, progress_bar() as progress:
        predictions = partial(stored.map, trees.predict, n_jobs=jobs, progress=progress)
        outputs.save(output, lambda path: tga.write_predictions(predictions(), path))
    say_written(output)


@app.command()
def invert(
    database: Stored, output: Predictions = Path("prediction.csv"), method: Stepping = None, jobs: Jobs = None
) -> None:
    """Find parameters by fitting the physics. The trees study's own databases need --method euler."""
    from chemwidgets import tga

    stored = tga.StoredDatabase(database)
    options = {"method": method.value if method else stored.method, "grid": stored.grid}
    with writing(output, inputs=stored.paths) as outputs, progress_bar() as progress:
        predictions = partial(stored.map, tga.invert, n_jobs=jobs, progress=progress, **options)
        outputs.save(output, lambda path: tga.write_predictions(predictions(), path))
    say_written(output)


@app.command()
def evaluate(
    predictions: Annotated[Path, typer.Argument(help="What predict or invert wrote.")],
    database: Stored,
    labels: Annotated[Path | None, typer.Option(help="The file of labels, if not named like the features.")] = None,
    method: Stepping = None,
) -> None:
    """Score predictions against a database's labels and curves."""
    from chemwidgets import tga

    stored = tga.StoredDatabase(database, labels)
    with progress_bar() as progress:
        chosen = method.value if method else stored.method
        result = tga.evaluate(tga.read_predictions(predictions), stored, method=chosen, progress=progress)
    typer.echo(result)
