"""`chemwidgets competition ...`: the teacher's side of a class competition."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from chemwidgets.cli.console import printing_failure
from chemwidgets.cli.options import DecimalOption
from chemwidgets.cli.outputs import table_writer, writing
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import progress_bar

if TYPE_CHECKING:
    from chemwidgets.molecules.analysis.splits import SplitKind
    from chemwidgets.molecules.competition import Competition

app = typer.Typer(help="Run a class competition on hidden labels.", no_args_is_help=True)

CompetitionFile = Annotated[Path, typer.Argument(help="The competition's file, such as class.sqlite.")]
_SIMULATED_ROWS = 2_000
_DEADLINE = "Such as '2030-05-17 17:00', in this computer's time zone unless an offset such as +01:00 follows."


def _open(file: Path) -> "Competition":
    from chemwidgets.molecules.competition import Competition

    return Competition(file)


def _print_passcodes(passcodes: dict[str, str]) -> None:
    typer.echo("Hand these out now: only their hashes are kept.", err=True)
    typer.echo(lines := "\n".join(f"{passcode}  {name}" for name, passcode in passcodes.items()))
    if printing_failure():  # they cannot be had again
        typer.echo(lines, err=True)


@app.command()
def create(
    file: CompetitionFile,
    deadline: Annotated[str, typer.Option(help=_DEADLINE)],
    table: Annotated[Path | None, typer.Argument(help="SMILES and values that students cannot look up.")] = None,
    simulated: Annotated[bool, typer.Option("--simulated", help="In place of a table, simulate secret gaps.")] = False,
    title: str = "Class competition",
    target: Annotated[str | None, typer.Option(help="The column to predict. By default, the gap.")] = None,
    smiles: Annotated[str | None, typer.Option(help="The column of SMILES. By default it is found.")] = None,
    rows: Annotated[int | None, typer.Option(min=1, help="Use only so many rows, taken at random.")] = None,
    split: Annotated[str, typer.Option(help="random, or scaffold to test on skeletons not in training.")] = "random",
    test_share: Annotated[float, typer.Option(help="The share of molecules whose values are hidden.")] = 0.4,
    public_share: Annotated[float, typer.Option(help="The share of those that the leaderboard scores.")] = 0.5,
    per_day: Annotated[int, typer.Option(help="Submissions that a team may make in a UTC day.")] = 4,
    default_model: Annotated[bool, typer.Option(help="Offer the default model in the lab.")] = True,
    allow_known_labels: Annotated[
        bool, typer.Option("--allow-known-labels", help="Take labels that chemwidgets can simulate or download.")
    ] = False,
    decimal: DecimalOption = None,
) -> None:
    """Make a competition, and write its training and test files beside it."""
    from chemwidgets.molecules import competition
    from chemwidgets.molecules.competition.store import require_unused

    if simulated == (table is not None):
        raise InputError("Give the competition's new file, and then either a labelled table or --simulated.")
    handouts = [file.parent / f"{file.stem}-{side}.csv" for side in ("train", "test")]
    for path in (file, *handouts):
        require_unused(path)

    def write(path: Path) -> None:
        with progress_bar() as progress:
            competition.create(
                path,
                table or competition.secret_example(rows or _SIMULATED_ROWS),
                deadline,
                title=title,
                target=target,
                smiles=smiles,
                rows=rows,
                by=cast("SplitKind", split),
                test_share=test_share,
                public_share=public_share,
                per_day=per_day,
                default_model=default_model,
                allow_known_labels=allow_known_labels,
                progress=progress,
            )
            progress(1.0, "Saved")

    with writing(file, *handouts) as outputs:
        if saved := outputs.save(file, write):
            made = _open(saved)
            tables = dict(zip(handouts, (made.training_table(), made.test_table()), strict=True))
            for path, handout in tables.items():
                outputs.save(path, table_writer(handout))
    for path, handout in tables.items():
        typer.echo(f"Wrote {len(handout):,} molecules to {path}, for students.")
    typer.echo(f"The answers are in {file}: keep it to yourself. Next, add teams with add-teams.\n\n{made.standing()}")


@app.command()
def add_teams(
    file: CompetitionFile,
    names: Annotated[list[str] | None, typer.Argument(help="The teams' names.")] = None,
    names_file: Annotated[Path | None, typer.Option("--from", help="A text file with a name on each line.")] = None,
) -> None:
    """Add teams, and print a passcode for each."""
    from chemwidgets.common.files import decode, read_file

    lines = decode(read_file(names_file)).splitlines() if names_file else []
    if not (teams := [*(names or []), *filter(str.strip, lines)]):
        raise InputError("Give the teams' names, or a file of them with --from.")
    _print_passcodes(_open(file).add_teams(teams))


@app.command()
def passcode(file: CompetitionFile, team: str) -> None:
    """Give a team a new passcode. The old one stops working at once."""
    _print_passcodes({team: _open(file).new_passcode(team)})


@app.command()
def deadline(
    file: CompetitionFile,
    when: Annotated[str, typer.Argument(help=f"{_DEADLINE} Or 'now', to close it.")],
    reopen: Annotated[bool, typer.Option("--reopen", help="Even though the private ranking has been shown.")] = False,
) -> None:
    """Change the deadline."""
    competition = _open(file)
    competition.set_deadline(when, reopen=reopen)
    typer.echo(competition.standing().timing)


@app.command()
def show(file: CompetitionFile) -> None:
    """Print the leaderboard or, after the deadline, the final ranking."""
    typer.echo(_open(file).standing())


@app.command()
def export(
    file: CompetitionFile,
    output: Annotated[Path, typer.Argument(help="An .xlsx for every table, or a .csv for the ranking alone.")],
) -> None:
    """Write the results. Private scores are in them only after the deadline."""
    competition = _open(file)
    with writing(output, inputs=[file]) as outputs:
        outputs.save(output, competition.export)
    typer.echo(f"Wrote {output}. {competition.standing().timing}")
