"""`chemwidgets doe ...`: the next runs of a search, from a workbook of the results so far."""

from pathlib import Path
from typing import Annotated, Any

import typer

from chemwidgets.cli.options import DecimalOption, RolesOption, by_column
from chemwidgets.cli.outputs import ReportOption, say_written, writing
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import format_of

app = typer.Typer(help="Choose the next experiments.", no_args_is_help=True)

Responses = Annotated[list[str], typer.Option("--response", "-r", help="The column to improve. Repeat it for several.")]
Goals = Annotated[list[str] | None, typer.Option("--goal", help="max, min or a target; one for each response.")]
Levels = Annotated[
    list[Path] | None, typer.Option("--structures", help="Levels with SMILES or descriptors. Repeat it.")
]
Words = Annotated[list[str] | None, typer.Option("--word", help="What a word means: WORD=failed, zero or pending.")]
Batch = Annotated[int, typer.Option("--batch", "-n", help="How many runs in a batch.")]


def _number_or_text(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _factor(name: str, text: str) -> tuple[Any, ...] | list[str]:
    ends = tuple(map(_number_or_text, text.split(":")))
    if len(ends) > 1 and all(isinstance(end, float) for end in ends):
        return ends
    if "," not in text:
        raise InputError(f"Give {name!r} a range as LOW:HIGH or LOW:HIGH:STEP, or levels with commas between them.")
    return [level.strip() for level in text.split(",")]


@app.command()
def suggest(
    response: Responses,
    results: Annotated[Path | None, typer.Argument(help="The runs so far. Leave it out for a first batch.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The run sheet, as .xlsx or .csv.")] = None,
    candidates: Annotated[Path | None, typer.Option(help="A table with a row for each run that could be made.")] = None,
    factors: Annotated[
        list[str] | None, typer.Option("--factor", help="In place of candidates: temp=40:80:5, or solvent=THF,DMF.")
    ] = None,
    n: Batch = 5,
    goal: Goals = None,
    pareto: Annotated[bool, typer.Option("--pareto", help="Extend the Pareto front of several responses.")] = False,
    bounds: Annotated[list[str] | None, typer.Option(help="What a response cannot pass, as yield=0:100.")] = None,
    margin: Annotated[float | None, typer.Option(help="The gain that would be worth more runs.")] = None,
    constraints: Annotated[list[str] | None, typer.Option("--constraint", help="Such as 'time + temp <= 120'.")] = None,
    mixture: Annotated[list[str] | None, typer.Option(help="A factor that is a component. Repeat it.")] = None,
    total: Annotated[float, typer.Option(help="What the components add up to.")] = 1.0,
    fixed: Annotated[list[str] | None, typer.Option("--hold", help="A factor to hold, as temp=60.")] = None,
    veto: Annotated[Path | None, typer.Option(help="A table of runs not to propose.")] = None,
    structures: Levels = None,
    words: Words = None,
    roles: RolesOption = None,
    seed: int = 0,
    decimal: DecimalOption = None,
    report: ReportOption = None,
) -> None:
    """Suggest the next batch. The run sheet has the results so far and the new runs: fill it in, and call again."""
    from chemwidgets import doe, read_table

    if output is not None:
        format_of(output, ("xlsx", "csv"), "run sheet")
    limits: Any = {
        name: [end or None for end in ends.split(":")] for name, ends in by_column(bounds, "--bounds").items()
    }
    meanings: Any = by_column(words, "--word")
    with writing(output, report=report, inputs=[results, candidates, veto, *(structures or ())]) as outputs:
        suggestion = doe.suggest(
            results,
            response,
            candidates=candidates,
            factors={name: _factor(name, text) for name, text in by_column(factors, "--factor").items()} or None,
            n=n,
            goal=list(map(_number_or_text, goal)) if goal else None,
            pareto=pareto,
            bounds=limits or None,
            margin=margin,
            constraints=constraints or (),
            mixture=mixture or False,
            total=total,
            fixed={name: _number_or_text(text) for name, text in by_column(fixed, "--hold").items()} or None,
            veto=() if veto is None else read_table(veto),
            structures=structures or None,
            words=meanings or None,
            roles=by_column(roles, "--role") or None,
            seed=seed,
        )
        outputs.save(output, suggestion.save)
        outputs.save(report, suggestion.report)
        typer.echo(suggestion)
    say_written(output, report)
