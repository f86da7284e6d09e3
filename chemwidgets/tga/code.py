"""The Python that gives runs and a fit again, for reports and the app."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from chemwidgets.common.files import File
from chemwidgets.common.scripts import call, literal, needed_file
from chemwidgets.common.tables import table_code
from chemwidgets.tga.io.splitting import is_mixed
from chemwidgets.tga.measured.origins import Origin
from chemwidgets.tga.measured.runs import Run, tabulate
from chemwidgets.tga.physics.materials import Material


def material_code(material: Material) -> str:
    """An expression."""
    return "tga.Material([\n" + "".join(f"    tga.{each!r},\n" for each in material.components) + "])"


def fit_code(options: Mapping[str, Any], adjusted: Material | None = None) -> list[str]:
    """Lines that fit `runs` as `result`."""
    given = "".join(f", {name}={literal(value)}" for name, value in options.items() if value is not None)
    by_hand = [f"result = result.with_material({material_code(adjusted)})"] if adjusted else []
    return [f"result = tga.fit(runs{given})", *by_hand, "print(result)"]


def runs_code(runs: Sequence[Run], origins: Sequence[Origin | None]) -> list[str]:
    """Lines that make `runs`: by the calls that gave them or, if those would not tell them apart, from a table."""
    known = [origin for origin in origins if origin]
    calls = list(dict.fromkeys(known))
    keys = [(origin.file.name if origin.file else "", run.name) for run, origin in zip(runs, known, strict=False)]
    if (
        len(set(keys)) < len(runs)
        or len({origin.file and origin.file.name for origin in calls}) < len(calls)
        or any(len(set(origin.names)) < len(origin.names) for origin in calls)
    ):
        noisy = any(is_mixed(np.column_stack([run.time, run.temperature, run.mass])) for run in runs)
        table = table_code(tabulate(runs))
        return [
            "import pandas as pd",
            table,
            f"runs = tga.read(table, roles={{'run': 'run'}}{', one_run=True' * noisy})",
        ]
    lines = ["# Run this in the folder that holds the files."] * any(origin.file for origin in calls)
    for at, (_, alike) in enumerate(groupby(calls, lambda origin: (bool(origin.file), literal(origin.keywords)))):
        lines.append(f"runs {'+=' if at else '='} {_call_code(list(alike))}")
    if [name for origin in calls for name in origin.names or [""]] != [run.name for run in runs]:
        key, wanted = ("(run.source, run.name)", keys) if len(calls) > 1 else ("run.name", [name for _, name in keys])
        lines += [f"by_name = {{{key}: run for run in runs}}", f"runs = [by_name[name] for name in {wanted!r}]"]
    return lines


def _call_code(alike: Sequence[Origin]) -> str:
    files = [origin.file for origin in alike if origin.file]
    for file in files:
        _declare(file)
    return call("tga.read" if files else "tga.example", *(file.name for file in files), **alike[0].keywords)


def _declare(file: File) -> None:
    needed_file(file.name, lambda progress: file.content)
