"""`chemwidgets molecules ...`: train, predict and score on files of any length."""

from pathlib import Path
from typing import Annotated

import typer

from chemwidgets.cli.outputs import check_output
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import progress_bar, stage

app = typer.Typer(help="Learn a property of molecules from their SMILES.", no_args_is_help=True)

Smiles = Annotated[str | None, typer.Option(help="The column of SMILES. By default it is found by its content.")]
Target = Annotated[str | None, typer.Option(help="The column of true values. By default, the gap or the only one.")]


@app.command()
def train(
    table: Annotated[Path, typer.Argument(help="SMILES and values, such as train.csv.gz.")],
    output: Annotated[Path, typer.Argument(help="Where the model goes, such as model.npz.")],
    target: Target = None,
    smiles: Smiles = None,
    model: Annotated[str, typer.Option(help="default, linear, ridge, 'random forest'...")] = "default",
    features: Annotated[str | None, typer.Option(help="With commas: bits, morgan, descriptors, huckel.")] = None,
    penalty: Annotated[float | None, typer.Option(help="By default it is cross-validated.")] = None,
    seed: int = 0,
) -> None:
    """Train a model and save it."""
    from chemwidgets import molecules

    check_output(output, table)
    if output.suffix.casefold() in (".csv", ".gz", ".tsv", ".xlsx"):
        raise InputError(f"{output.name} is named like a table. The second argument is the model, such as model.npz.")
    sets = None if features is None else features.replace(",", " ").split()
    with progress_bar() as progress:
        trained = molecules.train(
            table, target, smiles=smiles, model=model, features=sets, penalty=penalty, seed=seed, progress=progress
        )
        trained.save(output)
        progress(1.0, "Saved")
    typer.echo(trained)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model that train saved.")],
    table: Annotated[Path, typer.Argument(help="SMILES, such as test.csv.gz.")],
    output: Annotated[Path, typer.Argument(help="Where the Id,Prediction file goes.")],
    smiles: Smiles = None,
    details: Annotated[bool, typer.Option("--details", help="Add the interval, the flag and any problem.")] = False,
) -> None:
    """Write Id,Prediction for every row."""
    from chemwidgets import molecules

    check_output(output, model, table)
    with progress_bar() as progress:
        loaded = molecules.load_model(model, progress=stage(progress, 0, 0))
        written = molecules.write_predictions(loaded, table, output, smiles=smiles, details=details, progress=progress)
        progress(1.0, "Saved")
    typer.echo(written)


@app.command()
def score(
    predictions: Annotated[Path, typer.Argument(help="An Id,Prediction file.")],
    truth: Annotated[Path, typer.Argument(help="The true values, by Id or else in order.")],
    target: Target = None,
) -> None:
    """Print the RMSE of a file of predictions."""
    from chemwidgets import molecules

    with progress_bar() as progress:
        result = molecules.score(predictions, truth, target, progress=progress)
        progress(1.0, "Scored")
    typer.echo(result)
