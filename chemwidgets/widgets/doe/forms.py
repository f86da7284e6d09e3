"""Groups of the workbench's inputs, as they are saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import read_quantity, split_unit, typed
from chemwidgets.common.tables.cells import read_number

_FACTOR_COLUMNS = ["factor", "low", "high", "unit", "step", "levels"]
_SPARE_RUNS = 4  # for the mean and the noise


@dataclass(frozen=True)
class Recipe:
    """How one response is modelled. A number as the transform is a Box-Cox power.

    `search` is what chose the terms. It stands until the user starts from a preset again.
    """

    terms: str | tuple[str, ...] = "linear"
    pinned: tuple[str, ...] = ()
    transform: Literal["log", "logit"] | float | None = None
    bounds: tuple[float | None, float | None] = (None, None)
    family: doe.Family | None = None
    trials: Annotated[int, Field(ge=1)] | None = None
    success: str | None = None
    search: Literal["autotune", "screen"] | None = None

    def outcome_options(self) -> dict[str, Any]:
        """The keywords of `doe.study` that say what kind of response it is."""
        family = self.family or (None if self.transform is None else "normal")
        return {"family": family, "trials": self.trials if family == "binomial" else None, "success": self.success}


@dataclass(frozen=True)
class PlanForm:
    """The choices of `doe.design`, and of `doe.augment` for when it is `augmenting`. None leaves one to them."""

    kind: str | None = None
    n_runs: int | None = 20
    aim: doe.Aim | None = None
    terms: str | None = None
    centre_points: int | None = None
    replicates: int = 1
    blocks: int = 1
    responses: str = "yield (%)"  # one a line, as are the constraints
    constraints: str = ""
    mixture: tuple[str, ...] = ()
    total: float = 100.0
    seed: int = 0
    generators: str = ""
    hard_to_change: tuple[str, ...] = ()
    whole_plots: int | None = None

    augmenting: bool = False
    how: doe.Augmentation | Literal["settle", "tell apart"] = "best next"
    n_more: int = 4
    distance: float = 1.0

    @classmethod
    def of_sheet(cls, plan: doe.Plan, sheet: pd.DataFrame) -> "PlanForm":
        """The form that made a run sheet, as far as the sheet tells."""
        blocks = sheet[plan.block].nunique() if plan.block in sheet.columns else 1
        known = {name: value for name, value in plan.choices.items() if name in cls.__dataclass_fields__}
        known |= {
            "generators": "\n".join(known.get("generators", ())),
            "hard_to_change": tuple(known.get("hard_to_change", ())),
        }
        form = cls(
            n_runs=None if plan.choices else len(sheet),
            blocks=max(blocks, 1),
            responses="\n".join(plan.responses),
            constraints="\n".join(plan.constraints),
            mixture=tuple(factor.name for factor in plan.factors if factor.kind == "component"),
        )
        return replace(form, total=plan.total if form.mixture else form.total, **known)

    def for_table(self, plan: doe.Plan) -> "PlanForm":
        """With the responses and the mixture that a table implies, and a budget that can fit its factors."""
        mixture = tuple(factor.name for factor in plan.factors if factor.kind == "component")
        needed = sum(max(len(factor.levels) - 1, 1) for factor in plan.factors) + _SPARE_RUNS
        return replace(
            self,
            n_runs=self.n_runs and max(self.n_runs, needed),
            responses="\n".join(plan.responses) or "response",
            mixture=mixture,
            total=plan.total if mixture else self.total,
        )

    def design_options(self, factors: pd.DataFrame) -> dict[str, Any]:
        made = factors_from(factors)
        mixture = [factor.name for factor in made if factor.name in self.mixture]
        options = {
            name: getattr(self, name)
            for name in ("kind", "n_runs", "aim", "terms", "centre_points", "replicates", "blocks", "seed")
        }
        options |= {"responses": lines_of(self.responses), "constraints": lines_of(self.constraints)}
        if self.generators.strip() and self.kind == "fractional factorial":
            options["generators"] = lines_of(self.generators.replace(",", "\n").replace(";", "\n"))
        if hard := [factor.name for factor in made if factor.name in self.hard_to_change]:
            options |= {"hard_to_change": hard, "whole_plots": self.whole_plots}
        return {"factors": made, **options} | ({"mixture": mixture, "total": self.total} if mixture else {})

    def augment_options(self) -> dict[str, Any]:
        if self.how in ("settle", "tell apart"):
            return {"seed": self.seed}
        return {
            "how": self.how,
            "n_runs": self.n_more,
            "terms": self.terms,
            "distance": self.distance,
            "seed": self.seed,
        }


@dataclass(frozen=True)
class LabForm:
    """A virtual lab, the budget that is spent, every verifying run, and the settings that the student ended on."""

    seed: int = 0
    budget: int = 30
    drift: bool = False
    used: int = 0
    final: dict[str, float | str] | None = None
    verified: tuple[dict[str, float | str], ...] = ()  # the number, settings, predicted yield and results of each

    def open(self) -> doe.VirtualLab:
        return doe.VirtualLab(self.seed, self.budget, drift=self.drift, used=self.used)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def factor_table(factors: Sequence[doe.Factor]) -> pd.DataFrame:
    """Factors as the table in which a plan is typed."""
    rows = [
        (f.name, np.nan, np.nan, None, np.nan, "; ".join(f.levels))
        if f.levels
        else (f.name, float(f.low), float(f.high), f.unit, f.step or np.nan, None)
        for f in factors
    ]
    return pd.DataFrame(rows, columns=_FACTOR_COLUMNS)


def factor_cells(table: pd.DataFrame) -> pd.DataFrame:
    """The table of factors as text, so that what is typed into it is read by its row and not by its column."""
    return pd.DataFrame({name: typed(table, name) for name in table.columns}, dtype=object).fillna("")


def read_factor_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """The typed table with its ranges and steps as numbers, each converted to the unit of its row."""
    rows = []
    for name, low, high, unit, step, levels in factor_cells(cells).itertuples(index=False):
        own = unit or split_unit(name)[1]
        try:
            ends = [read_quantity(text, own) if text else np.nan for text in (low, high)]
            # A step is a difference, so 1 K is 1 °C.
            size = read_quantity(step, own) - read_quantity(_zeroed(step), own) if step else np.nan
        except InputError as error:
            raise InputError(f"In the row of {name or 'the new factor'}: {error}") from error
        rows.append((name or None, *ends, unit or None, float(f"{size:.12g}"), levels or None))
    return pd.DataFrame(rows, columns=_FACTOR_COLUMNS)


def _zeroed(quantity: str) -> str:
    number = read_number(quantity)
    return f"0 {number.unit}" if number else "0"


def check_factor_table(table: pd.DataFrame) -> None:
    if table.columns.tolist() != _FACTOR_COLUMNS:
        raise InputError(f"The table of factors needs the columns {', '.join(_FACTOR_COLUMNS)}.")


def factors_from(table: pd.DataFrame) -> list[doe.Factor]:
    """The rows that have a name. Levels, parted by semicolons or else commas, make a factor qualitative."""
    check_factor_table(table)
    factors = []
    for name, low, high, unit, step, levels in table.astype(object).where(table.notna(), None).itertuples(index=False):
        if name is None:
            continue
        if levels is not None:
            parts = str(levels).split(";" if ";" in str(levels) else ",")
            factors.append(doe.Factor(str(name), levels=tuple(part.strip() for part in parts if part.strip())))
        elif isinstance(low, int | float) and isinstance(high, int | float) and not isinstance(step, str):
            factors.append(doe.Factor(str(name), low, high, str(unit or ""), step=step))
        else:
            raise InputError(f"Give {name!r} numbers for low and high, or levels such as 'THF; DMF'.")
    return factors
