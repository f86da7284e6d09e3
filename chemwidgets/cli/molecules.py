"""`chemwidgets molecules ...`: train, predict and score on files of any length."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from chemwidgets.cli.options import DecimalOption, RolesOption, UnitsOption, by_column
from chemwidgets.cli.outputs import ReportOption, writing
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import progress_bar, stage

app = typer.Typer(help="Learn a property of molecules from their SMILES.", no_args_is_help=True)

Smiles = Annotated[str | None, typer.Option(help="The column of SMILES. By default it is found by its content.")]
Target = Annotated[str | None, typer.Option(help="The column of true values. By default, the gap or the only one.")]
Identifier = Annotated[str | None, typer.Option(help="The column that names the molecules. By default it is found.")]


class Salts(StrEnum):
    STRIP = "strip"
    KEEP = "keep"


Conditions = Annotated[
    list[str] | None, typer.Option("--condition", help="A condition that the table lacks, as NAME=VALUE. Repeat it.")
]


def _roles(identifier: str | None, roles: list[str] | None = None) -> dict[str, str]:
    return by_column(roles, "--role") | ({} if identifier is None else {identifier: "identifier"})


@app.command()
def train(
    table: Annotated[Path, typer.Argument(help="SMILES and values, such as train.csv.gz, or an SDF.")],
    output: Annotated[Path, typer.Argument(help="Where the model goes, such as model.npz.")],
    target: Annotated[list[str] | None, typer.Option(help="The column to learn. Repeat it for several.")] = None,
    smiles: Smiles = None,
    identifier: Identifier = None,
    conditions: Annotated[
        list[str] | None, typer.Option("--condition", help="A column such as a solvent, or 'none'. Repeat it.")
    ] = None,
    salts: Annotated[Salts | None, typer.Option(help="By default they are stripped to their parents.")] = None,
    log: Annotated[bool | None, typer.Option(help="Model the logarithm. By default the data decide.")] = None,
    roles: RolesOption = None,
    units: UnitsOption = None,
    model: Annotated[str, typer.Option(help="default, linear, ridge, 'random forest'...")] = "default",
    features: Annotated[str | None, typer.Option(help="With commas: bits, morgan, descriptors, huckel, rdkit.")] = None,
    penalty: Annotated[float | None, typer.Option(help="By default it is cross-validated.")] = None,
    seed: int = 0,
    decimal: DecimalOption = None,
    report: ReportOption = None,
) -> None:
    """Train a model and save it. Its file holds the training structures and their values."""
    from chemwidgets import molecules

    targets: Any = target if target and len(target) > 1 else next(iter(target or ()), None)
    sets = None if features is None else features.replace(",", " ").split()
    with writing(output, report=report, inputs=[table]) as outputs:
        if output.suffix.casefold() in (".csv", ".gz", ".tsv", ".xlsx", ".sdf", ".smi"):
            raise InputError(
                f"{output.name} is named like a table. The second argument is the model, such as model.npz."
            )
        with progress_bar() as progress:
            trained = molecules.train(
                table,
                targets,
                smiles=smiles,
                roles=_roles(identifier, roles),
                units=by_column(units, "--unit"),
                conditions=[] if conditions == ["none"] else conditions or None,
                salts=salts and salts.value,
                log=log,
                model=model,
                features=sets,
                penalty=penalty,
                seed=seed,
                progress=progress,
            )
            outputs.save(output, trained.save)
            outputs.save(report, trained.report)
            progress(1.0, "Done")
        typer.echo(trained)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model that train saved.")],
    table: Annotated[Path, typer.Argument(help="SMILES, such as test.csv.gz, or an SDF.")],
    output: Annotated[Path, typer.Argument(help="Where the predictions go: a .csv, .sdf or .smi file.")],
    smiles: Smiles = None,
    identifier: Identifier = None,
    conditions: Conditions = None,
    details: Annotated[bool, typer.Option("--details", help="Add the interval, the flag and any problem.")] = False,
    decimal: DecimalOption = None,
) -> None:
    """Write the table with a prediction for every row. The practical's files give Id,Prediction."""
    from chemwidgets import molecules

    def write(path: Path) -> None:
        with progress_bar() as progress:
            loaded = molecules.load_model(model, progress=stage(progress, 0, 0))
            written = molecules.write_predictions(
                loaded,
                table,
                path,
                smiles=smiles,
                roles=_roles(identifier),
                conditions=by_column(conditions, "--condition"),
                details=details,
                progress=progress,
            )
            progress(1.0, "Saved")
        typer.echo(written)

    with writing(output, inputs=[model, table]) as outputs:
        outputs.save(output, write)


@app.command()
def suggest(
    model: Annotated[Path, typer.Argument(help="A model that train saved.")],
    candidates: Annotated[Path, typer.Argument(help="The molecules that could be measured.")],
    output: Annotated[Path, typer.Argument(help="Where the batch goes: a .csv, .sdf or .smi file.")],
    n: Annotated[int, typer.Option("--count", "-n", help="How many to choose.")] = 10,
    goal: Annotated[str, typer.Option(help="max, min, informative, a value to hit, or a class.")] = "max",
    target: Annotated[str | None, typer.Option(help="Which to use, of a model with several targets.")] = None,
    smiles: Smiles = None,
    conditions: Conditions = None,
    decimal: DecimalOption = None,
) -> None:
    """Choose a diverse batch of molecules to measure next."""
    from chemwidgets import molecules
    from chemwidgets.common.tables.cells import is_number, read_quantity

    with writing(output, inputs=[model, candidates]) as outputs:
        with progress_bar() as progress:
            loaded = molecules.load_model(model, progress=stage(progress, 0, 0))
            chosen = molecules.model_for(loaded, target)
            aim = read_quantity(goal, chosen.unit) if is_number(goal) else goal
            held = by_column(conditions, "--condition")
            batch = molecules.suggest(chosen, candidates, n, aim, smiles=smiles, conditions=held, progress=progress)
            progress(1.0, "Chosen")
        outputs.save(output, lambda path: molecules.write_molecules(batch, path, smiles=batch.column))
        typer.echo("\n".join([batch.verdict, *batch.notes]))


@app.command()
def score(
    predictions: Annotated[Path, typer.Argument(help="A file with a column Prediction.")],
    truth: Annotated[Path, typer.Argument(help="The true values, by identifier, by SMILES or else in order.")],
    target: Target = None,
    decimal: DecimalOption = None,
) -> None:
    """Print the RMSE of a file of predictions."""
    from chemwidgets import molecules

    with progress_bar() as progress:
        result = molecules.score(predictions, truth, target, progress=progress)
        progress(1.0, "Scored")
    typer.echo(result)
