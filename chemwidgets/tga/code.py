"""The Python that gives runs and a fit again, for reports and the app."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from chemwidgets.common.files import File
from chemwidgets.common.scripts import call, literal, needed_file
from chemwidgets.common.tables import table_code
from chemwidgets.tga.io.splitting import is_mixed
from chemwidgets.tga.measured.characterising import Characterisation
from chemwidgets.tga.measured.origins import Origin
from chemwidgets.tga.measured.runs import Run, tabulate
from chemwidgets.tga.measured.surveys import Survey
from chemwidgets.tga.physics.materials import Material


def material_code(material: Material) -> str:
    """An expression."""
    return "tga.Material([\n" + "".join(f"    tga.{each!r},\n" for each in material.components) + "])"


def fit_code(options: Mapping[str, Any], adjusted: Material | None = None) -> list[str]:
    """Lines that fit `runs` as `result`."""
    given = "".join(f", {name}={literal(value)}" for name, value in options.items() if value is not None)
    by_hand = ["best = result", f"result = best.with_material({material_code(adjusted)})"] if adjusted else []
    return [f"result = tga.fit(runs{given})", *by_hand, "print(result)"]


def evaluation_code(result: Characterisation, run: str) -> str:
    """An expression, given one for its run."""
    limits = "" if result.time_limits is None else f", time_limits={list(result.time_limits)!r}"
    return f"tga.characterise({run}, smoothing={result.smoothing!r}{limits})"


def survey_code(survey: Survey) -> str:
    """An expression, given its `runs`."""
    each = [evaluation_code(result, f"runs[{at}]") for at, result in enumerate(survey.results)]
    is_alike = len({(result.smoothing, result.time_limits) for result in survey.results}) == 1
    results = f"[{evaluation_code(survey[0], 'run')} for run in runs]" if is_alike else f"[{', '.join(each)}]"
    options = {"residue_at": survey.residue_at, "samples": survey.given_samples}
    return f"tga.survey({results}{''.join(f', {name}={list(value)!r}' for name, value in options.items() if value)})"


def can_call(runs: Sequence[Run], origins: Sequence[Origin | None]) -> bool:
    """Whether the calls that gave these runs are known, and would tell them apart."""
    calls = list(dict.fromkeys(filter(None, origins)))
    return (
        len(set(_keys(runs, origins))) == len(runs)
        and len({origin.file and origin.file.name for origin in calls}) == len(calls)
        and all(len(set(origin.names)) == len(origin.names) for origin in calls)
    )


def blank_code(blanks: Sequence[Origin]) -> str:
    """The line that subtracts these blanks from `runs`."""
    return f"runs = tga.subtract_blank(runs, {' + '.join(_call_code([each], 'tga.read_blank') for each in blanks)})"


def runs_code(runs: Sequence[Run], origins: Sequence[Origin | None]) -> list[str]:
    """Lines that make `runs`: by the calls that gave them or, if those would not tell them apart, from a table."""
    if not can_call(runs, origins):
        noisy = any(is_mixed(np.column_stack([run.time, run.temperature, run.mass])) for run in runs)
        table = table_code(tabulate(runs))
        return [
            "import pandas as pd",
            table,
            f"runs = tga.read(table, roles={{'run': 'run'}}{', one_run=True' * noisy})",
        ]
    calls = list(dict.fromkeys(filter(None, origins)))
    keys = _keys(runs, origins)
    lines = ["# Run this in the folder that holds the files."] * any(origin.file for origin in calls)
    for at, (_, alike) in enumerate(groupby(calls, lambda origin: (bool(origin.file), literal(origin.keywords)))):
        lines.append(f"runs {'+=' if at else '='} {_call_code(list(alike))}")
    if [name for origin in calls for name in origin.names or [""]] != [run.name for run in runs]:
        key, wanted = ("(run.source, run.name)", keys) if len(calls) > 1 else ("run.name", [name for _, name in keys])
        lines += [f"by_name = {{{key}: run for run in runs}}", f"runs = [by_name[name] for name in {wanted!r}]"]
    return lines


def _keys(runs: Sequence[Run], origins: Sequence[Origin | None]) -> list[tuple[str, str]]:
    return [(each.file.name if each.file else "", run.name) for run, each in zip(runs, origins, strict=True) if each]


def _call_code(alike: Sequence[Origin], reader: str = "tga.read") -> str:
    files = [origin.file for origin in alike if origin.file]
    for file in files:
        _declare(file)
    return call(reader if files else "tga.example", *(file.name for file in files), **alike[0].keywords)


def _declare(file: File) -> None:
    needed_file(file.name, lambda progress: file.content)
