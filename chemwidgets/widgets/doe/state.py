"""The workbench's inputs, and the models that follow from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.common.tables import annotate, append_rows, join_rows, match_columns
from chemwidgets.doe.averaged import Replicates
from chemwidgets.doe.fitting import fit_study, fullest_model
from chemwidgets.doe.roles import Role, guess_bounds, likely_response
from chemwidgets.doe.studies import Study, study
from chemwidgets.doe.terms import parents, parse_term, readable_terms
from chemwidgets.widgets.kit import VIEW, State, background, derived


@dataclass(frozen=True)
class Recipe:
    """How one response is modelled. A number as the transform is a Box-Cox power."""

    terms: str | tuple[str, ...] = "linear"
    pinned: tuple[str, ...] = ()
    transform: Literal["log", "logit"] | float | None = None
    bounds: tuple[float | None, float | None] = (None, None)


def settings_for(table: pd.DataFrame) -> dict[str, Any]:
    """The settings that start work on a table."""
    return {"table": table.reset_index(drop=True), "roles": doe.guess_roles(table)}


class DoEState(State):
    table: SavedTable
    roles: Mapping[str, Role] = {}
    recipes: Mapping[str, Recipe] = {}  # by response
    excluded: tuple[int, ...] = ()  # row positions
    hierarchy: bool = True
    second_table: SavedTable | None = None  # waiting to be joined or appended
    column_match: Mapping[str, str | None] = {}

    response: Annotated[str | None, VIEW] = None
    settings: Annotated[Mapping[str, float | str], VIEW] = {}  # where the profiler and the maps are sliced
    axes: Annotated[Mapping[str, str], VIEW] = {}  # the factor for "x", "y" and "panels"
    replicates: Annotated[Replicates, VIEW] = "drop"

    @derived
    def column_roles(self) -> dict[str, Role]:
        """A role for every column: the one chosen, or else a guess."""
        columns = self.table.columns.tolist()
        roles = self.roles if set(columns) <= set(self.roles) else doe.guess_roles(self.table) | dict(self.roles)
        return {name: roles[name] for name in columns}

    def columns_with(self, *roles: Role) -> list[str]:
        return [name for name, role in self.column_roles.items() if role in roles]

    @derived
    def shown_response(self) -> str:
        chosen = self.response if self.response in self.columns_with("response") else likely_response(self.column_roles)
        if chosen is None:
            raise InputError("No column is a response. In Data, give one that role, or add a file of results.")
        return chosen

    def recipe_for(self, response: str) -> Recipe:
        return self.recipes.get(response) or Recipe(bounds=guess_bounds(self.table, response))

    @derived
    def recipe(self) -> Recipe:
        return self.recipe_for(self.shown_response)

    @derived
    def study_options(self) -> dict[str, Any]:
        """The keywords of `doe.fit` that all responses share."""
        return {
            "factors": self.columns_with("factor", "qualitative factor"),
            "qualitative": self.columns_with("qualitative factor"),
            "blocks": next(iter(self.columns_with("block")), None),
            "exclude": [row for row in self.excluded if row < len(self.table)],
        }

    @derived
    def study(self) -> Study:
        return study(self.table, self.shown_response, **self.study_options)

    def fit(self, runs: Study) -> doe.Model:
        recipe = self.recipe_for(runs.response)
        terms = readable_terms(recipe.terms, runs.space)
        return fit_study(runs, terms, hierarchy=self.hierarchy, transform=recipe.transform, bounds=recipe.bounds)

    @derived
    def model(self) -> doe.Model:
        """The model of the response that is shown."""
        return self.fit(self.study)

    @derived
    def point(self) -> dict[str, float | str]:
        """A setting for every factor: the one chosen, kept within the studied range, or else the middle."""
        runs, space = self.study, self.study.space
        chosen: dict[str, float | str] = {}
        for index in space.settable:
            factor = space.factors[index]
            value = self.settings.get(factor.name)
            if value in factor.levels:
                chosen[factor.name] = str(value)
            elif isinstance(value, float) and not factor.levels:
                chosen[factor.name] = float(np.clip(value, *runs.studied_range(index)))
        return space.settings(runs.point(chosen))

    @derived
    def _tuning_options(self) -> tuple[Any, ...]:
        """Kept apart from the terms, so that loading a step of the path does not start the search again."""
        return self.recipe.pinned, self.recipe.transform, self.recipe.bounds

    @derived
    def tuning_start(self) -> doe.Model:
        pinned, transform, bounds = self._tuning_options
        pinned = readable_terms(pinned, self.study.space)
        return fullest_model(self.study, pinned, hierarchy=self.hierarchy, transform=transform, bounds=bounds)

    @derived
    def pinned(self) -> list[str]:
        return [term for term in self.recipe.pinned if term in self.tuning_start.terms]

    @background
    def tuning(self) -> Callable[[Progress], doe.Tuning]:
        start, pinned = self.tuning_start, self.pinned
        return lambda progress: doe.autotune(start, pinned=pinned, progress=progress)

    @background
    def nested_q2(self) -> Callable[[Progress], float]:
        tuning = self.tuning
        return lambda progress: tuning.cross_validate(progress=progress)

    def revise(self, **changes: Any) -> None:
        """Change the shown response's recipe, such as `revise(terms="saturated", transform="log")`."""
        self.recipes = {**self.recipes, self.shown_response: replace(self.recipe, **changes)}

    @derived
    def chosen_terms(self) -> list[str]:
        """The terms asked for, whether or not they can all be fitted."""
        runs = self.study
        return runs.term_names(readable_terms(self.recipe.terms, runs.space), hierarchy=self.hierarchy)

    def toggle_term(self, name: str) -> None:
        """Add a term, or drop it. With hierarchy, the terms that are built on it go too."""
        names = self.study.space.names
        term = parse_term(name, names)
        chosen = {text: parse_term(text, names) for text in self.chosen_terms}
        if term not in chosen.values():
            self.revise(terms=(*chosen, name))
            return
        kept = [
            text for text, other in chosen.items() if other != term and not (self.hierarchy and term in parents(other))
        ]
        self.revise(terms=tuple(kept), pinned=tuple(text for text in self.recipe.pinned if text in kept))

    def toggle_run(self, row: int) -> None:
        """Exclude the run at a position in the table, or restore it."""
        self.excluded = tuple(sorted(set(self.excluded) ^ {int(row)}))

    def move(self, factor: str, value: float | str) -> None:
        """Set one factor for the profiler and the maps. The rest of a mixture makes room."""
        space, index = self.study.space, self.study.space.index(factor)
        moved = space.sweep(self.study.point(self.point), index, np.array([space.coded_value(index, value)]))
        self.settings = space.settings(moved[0])

    def set_role(self, column: str, role: Role) -> None:
        rivals = self.columns_with(role) if role in ("block", "run order") else []
        self.set(roles=self.column_roles | dict.fromkeys(rivals, "not used") | {column: role})

    def set_unit(self, column: str, unit: str) -> None:
        self.table = annotate(self.table, units={column: unit.strip()})

    def offer(self, second: pd.DataFrame) -> None:
        """Hold a second table, with a proposed match of its columns, until it is joined or appended."""
        self.set(second_table=second, column_match=match_columns(self.table, second))

    def join(self, second: pd.DataFrame) -> None:
        """Add a table's columns, row by row."""
        table = join_rows(self.table, second)
        self.set(table=table, roles=doe.guess_roles(table) | self.column_roles, second_table=None, column_match={})

    def append(self, second: pd.DataFrame, match: Mapping[str, str | None] | None = None) -> None:
        """Add a table's runs. A factor that either table lacks is set aside, so that it costs no run."""
        table = append_rows(self.table, second, match)
        roles = doe.guess_roles(table) | self.column_roles
        needed: Sequence[Role] = ("factor", "qualitative factor", "block")
        aside = [name for name in table.attrs["partial_columns"] if roles[name] in needed]
        notes = [
            f"{name!r} is in only one of the two tables, so it is not used and every run counts." for name in aside
        ]
        roles |= dict.fromkeys(aside, "not used")
        self.set(table=annotate(table, notes=notes), roles=roles, second_table=None, column_match={})
