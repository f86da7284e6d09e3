"""The workbench's inputs, and the models that follow from them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import Levels, Reading
from chemwidgets.common.saved_work import SavedTable
from chemwidgets.common.tables import annotate, append_rows, join_rows, match_columns
from chemwidgets.widgets.doe.forms import LabForm, PlanForm, Recipe, factor_cells, factor_table, lines_of
from chemwidgets.widgets.doe.search.state import SearchState
from chemwidgets.widgets.kit import VIEW, background, derived

_MOSTLY_FILLED = 0.9
_LARGE_CELLS = 20_000
_QUICK_RUNS, _QUICK_CELLS = 1000, 1_000_000  # a fit of no more takes under half a second


def settings_for(table: pd.DataFrame) -> dict[str, Any]:
    """The settings that start work on a table. A run sheet brings its plan, and any other table implies one."""
    doe.check_size(table)
    roles = doe.Roles(table.reset_index(drop=True))
    settings: dict[str, Any] = {"table": roles.table}
    if table.size > _LARGE_CELLS and not roles.doubt:  # so that the guessing need not hold up the page
        guessed = {name: entry for name, entry in roles.reading.entries.items() if not entry.stated}
        settings["guesses"] = {name: (entry.role, entry.why) for name, entry in guessed.items()}
    if plan := doe.sheet_plan(table):
        return settings | {"plan": PlanForm.of_sheet(plan, table), "plan_factors": factor_table(plan.factors)}
    return settings if doe.is_example(table) else settings | planning(PlanForm(), doe.implied_plan(roles))


def planning(form: PlanForm, plan: doe.Plan) -> dict[str, Any]:
    return {"plan": form.for_table(plan), "plan_factors": factor_table(plan.factors)}


def roles_of(table: pd.DataFrame, stated: Mapping[str, str], guesses: Mapping[str, tuple[str, str]]) -> doe.Roles:
    given = {name: role for name, role in stated.items() if name in table.columns}
    kept = {name: guess for name, guess in guesses.items() if name in table.columns and name not in given}
    return doe.Roles(table, given, kept)


def _nested_q2(runs: doe.Study, recipe: Recipe, hierarchy: bool, progress: Progress) -> float:
    scale: dict[str, Any] = {"transform": recipe.transform, "bounds": recipe.bounds}
    try:
        if recipe.search == "screen":
            return doe.screen(runs, **scale, progress=progress).cross_validate(progress=progress)
        start = doe.fullest_model(runs, runs.readable_terms(recipe.pinned), hierarchy=hierarchy, **scale)
    except InputError:  # the search cannot be repeated on the runs as they are now
        return np.nan
    pinned = [term for term in recipe.pinned if term in start.terms]
    return doe.autotune(start, pinned=pinned, progress=progress).cross_validate(progress=progress)


class DoEState(SearchState):
    table: SavedTable
    roles: Mapping[str, doe.Role] = {}  # as the user stated them
    guesses: Mapping[str, tuple[doe.Role, str]] = {}  # each role with its reason, kept from before the table changed
    match_case: Mapping[str, bool] = {}
    recipes: Mapping[str, Recipe] = {}  # by response
    excluded: tuple[int, ...] = ()  # row positions
    hierarchy: bool = True
    second_table: SavedTable | None = None  # waiting to be joined or appended
    column_match: Mapping[str, str | None] = {}

    goals: Mapping[str, doe.Goal | None] = {}  # by response; None for no goal
    fixed: Mapping[str, float | str] = {}  # factors that the optimum must hold
    constraints: str = ""  # one a line
    confirmed_at: Mapping[str, float | str] = {}  # the settings of the verifying run
    confirmation: Mapping[str, float | None] = {}  # its results

    plan: PlanForm = PlanForm()
    plan_factors: SavedTable = factor_table(doe.EXAMPLE_FACTORS)
    lab: LabForm | None = None

    response: Annotated[str | None, VIEW] = None
    settings: Annotated[Mapping[str, float | str], VIEW] = {}  # where the profiler and the maps are sliced
    axes: Annotated[Mapping[str, str], VIEW] = {}  # the factor for "x", "y" and "panels"
    replicates: Annotated[doe.Replicates, VIEW] = "drop"
    map_kind: Annotated[Literal["Desirability", "Sweet spot", "Design space"], VIEW] = "Desirability"
    next_lab: Annotated[LabForm, VIEW] = LabForm()
    compared: Annotated[str | None, VIEW] = None  # the factor whose levels are
    control: Annotated[str | None, VIEW] = None
    rows_to_delete: Annotated[str, VIEW] = ""
    effect_size: Annotated[float, VIEW] = 2.0  # for the power, in standard deviations of the noise

    @derived
    def _roles(self) -> doe.Roles:
        return roles_of(self.table, self.roles, self.guesses)

    @derived
    def reading(self) -> Reading:
        """How the table is read, with the likeliest role for any column that is being asked about."""
        reading = self._roles.reading
        for name, (role, why) in self._roles.known.items():
            reading = reading.assign(name, role, why)
        return reading

    @derived
    def column_roles(self) -> dict[str, doe.Role]:
        return self._roles.by_column

    def columns_with(self, *roles: doe.Role) -> list[str]:
        return [name for name, role in self.column_roles.items() if role in roles]

    @property
    def text_columns(self) -> list[str]:
        """Those that hold names, to be shown as they were typed."""
        return self.columns_with("label", "block", "whole plot", "qualitative factor")

    @derived
    def shown_response(self) -> str:
        self._roles.settled()
        chosen = (
            self.response if self.response in self.columns_with("response") else doe.likely_response(self.column_roles)
        )
        if chosen is None:
            raise InputError("No column is a response. In Data, give one that role, or add a file of results.")
        return chosen

    @derived
    def sheet_plan(self) -> doe.Plan | None:
        return doe.sheet_plan(self.table)

    def recipe_for(self, response: str) -> Recipe:
        """As chosen. Until then, a filled run sheet has the model that it was planned for."""
        if recipe := self.recipes.get(response):
            return recipe
        planned = self.sheet_plan and self.table[response].notna().mean() >= _MOSTLY_FILLED and self.sheet_plan.terms
        return Recipe(planned or "linear", bounds=doe.guess_bounds(self.table, response, self.columns_with("response")))

    @derived
    def recipe(self) -> Recipe:
        return self.recipe_for(self.shown_response)

    @derived
    def study_options(self) -> dict[str, Any]:
        """The keywords of `doe.fit` that all responses share."""
        self._roles.settled()
        return {
            "factors": self.columns_with(*doe.FACTOR_ROLES),
            "roles": self.column_roles,
            "match_case": {name: apart for name, apart in self.match_case.items() if name in self.table.columns},
            "exclude": [row for row in self.excluded if row < len(self.table)],
        }

    @derived
    def study(self) -> doe.Study:
        return self.study_of(self.shown_response)

    @derived
    def _outcomes(self) -> dict[str, dict[str, Any]]:
        """Kept apart from the terms, so that a change of those does not code the runs again."""
        usual = Recipe().outcome_options()
        return {name: own for name, recipe in self.recipes.items() if (own := recipe.outcome_options()) != usual}

    def study_of(self, response: str) -> doe.Study:
        return doe.study(self.table, response, **self.study_options, **self._outcomes.get(response, {}))

    def _fitting(self, runs: doe.Study) -> Callable[[Progress], doe.Model]:
        recipe, hierarchy = self.recipe_for(runs.response), self.hierarchy
        nested = self.nested_scores[runs.response] if recipe.search else None

        def fit(progress: Progress) -> doe.Model:
            progress(0, f"Fitting {runs.name}")
            terms = runs.readable_terms(recipe.terms)
            model = doe.fit_study(runs, terms, hierarchy=hierarchy, transform=recipe.transform, bounds=recipe.bounds)
            model = model if nested is None else model.searched(nested)
            progress(0.5, "Testing the terms")
            model.term_tests  # noqa: B018 - worked out here, and kept
            return model

        return fit

    def _is_slow(self, runs: doe.Study) -> bool:
        """Other fits are made at once, so that a toggled term repaints with no wait."""
        terms, count = self.recipe_for(runs.response).terms, len(runs.rows)
        return count > _QUICK_RUNS and count * runs.n_coefficients(runs.readable_terms(terms)) > _QUICK_CELLS

    @derived
    def _searched(self) -> dict[str, Recipe]:
        """The responses whose terms a search chose, each with all that the search depends on."""
        responses = self.columns_with("response")
        return {
            name: replace(each, terms=()) for name, each in self.recipes.items() if each.search and name in responses
        }

    @background
    def nested_scores(self) -> Callable[[Progress], dict[str, float]]:
        """The nested Q² of each of those searches, on the runs as they are now."""
        searches = {}
        for name, recipe in self._searched.items():
            with suppress(InputError):  # it is reported once that response is looked at
                searches[name] = partial(_nested_q2, self.study_of(name), recipe, self.hierarchy)
        return lambda progress: {name: search(progress) for name, search in searches.items()}

    @derived
    def model(self) -> doe.Model:
        """The model of the response that is shown."""
        return self._slow_model if self._is_slow(self.study) else self._fitting(self.study)(silent)

    @background
    def _slow_model(self) -> Callable[[Progress], doe.Model]:
        return self._fitting(self.study)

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
        pinned = self.study.readable_terms(pinned)
        return doe.fullest_model(self.study, pinned, hierarchy=self.hierarchy, transform=transform, bounds=bounds)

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

    @derived
    def needs_screening(self) -> bool:
        return doe.needs_screening(self.study)

    @background
    def screening(self) -> Callable[[Progress], doe.Screening]:
        runs, (_, transform, bounds) = self.study, self._tuning_options
        return lambda progress: doe.screen(runs, transform=transform, bounds=bounds, progress=progress)

    @derived
    def all_pairs(self) -> doe.Comparison:
        """Of the factor that was chosen, where that still applies."""
        if not (factors := doe.comparable(self.model)):
            raise InputError("The model has no qualitative factor, or no error to judge one by. See Model.")
        return doe.compare(self.model, self.compared if self.compared in factors else factors[0])

    @derived
    def comparison(self) -> doe.Comparison:
        if self.control not in self.all_pairs.means.index:
            return self.all_pairs
        return doe.compare(self.model, self.all_pairs.factor, control=self.control)

    @derived
    def studies(self) -> dict[str, doe.Study]:
        """The runs of each response that has a goal."""
        return {name: self.study_of(name) for name in self._aimed_at}

    @derived
    def models(self) -> dict[str, doe.Model]:
        return self._slow_models if any(map(self._is_slow, self.studies.values())) else self._fitting_each()(silent)

    @background
    def _slow_models(self) -> Callable[[Progress], dict[str, doe.Model]]:
        return self._fitting_each()

    def _fitting_each(self) -> Callable[[Progress], dict[str, doe.Model]]:
        fits = {name: self._fitting(runs) for name, runs in self.studies.items()}
        return lambda progress: {name: fit(progress) for name, fit in fits.items()}

    @derived
    def active_goals(self) -> dict[str, doe.Goal]:
        """The goals chosen. Unasked, the likeliest response is maximised and anything like an impurity minimised."""
        responses, first = self.columns_with("response"), doe.likely_response(self.column_roles)
        usual = {
            name: doe.Goal("min" if doe.is_unwanted(name) else "max")
            for name in responses
            if name == first or doe.is_unwanted(name)
        }
        return {name: goal for name in responses if (goal := self.goals.get(name, usual.get(name)))}

    @derived
    def _aimed_at(self) -> list[str]:
        return list(self.active_goals)

    @derived
    def optimum_options(self) -> dict[str, Any]:
        """The keywords of `doe.optimize`. A lone goal with no limits is simply pursued as far as it goes."""
        goals = self.active_goals
        lone = next((goal for goal in goals.values() if len(goals) == 1 and goal.low is goal.high is None), None)
        return {
            "goal": goals if lone is None else lone.target if lone.goal == "target" else lone.goal,
            "fixed": {name: value for name, value in self.fixed.items() if name in self.study_options["factors"]},
            "constraints": lines_of(self.constraints),
        }

    @background
    def optimum(self) -> Callable[[Progress], doe.Optimum]:
        models, options = list(self.models.values()), self.optimum_options
        return lambda progress: doe.optimize(models[0] if len(models) == 1 else models, **options, progress=progress)

    @derived
    def design_options(self) -> dict[str, Any]:
        """The keywords of `doe.augment` if the plan adds to the runs, else of `doe.design`."""
        return self.plan.augment_options() if self.plan.augmenting else self.plan.design_options(self.plan_factors)

    @background
    def design(self) -> Callable[[Progress], doe.Design]:
        make: Callable[..., doe.Design] = doe.design
        if self.plan.augmenting and self.plan.how == "tell apart":
            make = self.screening.next_runs
        elif self.plan.augmenting:
            make = partial(doe.settle if self.plan.how == "settle" else doe.augment, self.model)
        options = self.design_options
        return lambda progress: make(**options, progress=progress)

    @derived
    def open_lab(self) -> doe.VirtualLab:
        """The lab to look at. Runs are made on one of their own, since they spend its budget."""
        return (self.lab or self.next_lab).open()

    @background
    def reveal(self) -> Callable[[Progress], doe.Reveal]:
        lab, final = self.open_lab, self.lab.final if self.lab else None
        return lambda progress: lab.reveal(final or {})

    @derived
    def _implied_plan(self) -> doe.Plan:
        return doe.implied_plan(self._roles)

    @property
    def plan_is_implied(self) -> bool:
        """Whether the factors and responses under Plan are the table's own, and not typed in or a run sheet's."""
        if self.sheet_plan:
            return False
        implied = planning(self.plan, self._implied_plan)
        return bool(
            self.plan == implied["plan"]
            and factor_cells(self.plan_factors).equals(factor_cells(implied["plan_factors"]))
        )

    @contextmanager
    def _plan_following(self) -> Iterator[None]:
        """Around a change to the table or its reading, which an implied plan follows."""
        follows = self.plan_is_implied
        with self.batch():
            yield
            if follows:
                self.set(**planning(self.plan, self._implied_plan))

    def settle(self, option: str, value: Any) -> None:
        if option == "renamed":
            self.table = doe.match_plan(self.table, value)
        elif option == "success":  # it is asked of whichever response has that value
            name = next(name for name in self.columns_with("response") if value in Levels.of(self.table, name).names)
            self.recipes = {**self.recipes, name: replace(self.recipe_for(name), success=value)}
        else:
            with self._plan_following():
                super().settle(option, value)

    def undoing(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A run that the lab has made stays made."""
        then, now = settings.get("lab"), self.lab
        if then and now and then.used < now.used and (then.seed, then.budget) == (now.seed, now.budget):
            return settings | {"lab": replace(then, used=now.used, verified=now.verified)}
        return settings

    def revise(self, **changes: Any) -> None:
        """Change the shown response's recipe, such as `revise(terms="saturated", transform="log")`."""
        self.recipes = {**self.recipes, self.shown_response: replace(self.recipe, **changes)}

    @derived
    def chosen_terms(self) -> list[str]:
        """The terms asked for, whether or not they can all be fitted."""
        runs = self.study
        return runs.term_names(runs.readable_terms(self.recipe.terms), hierarchy=self.hierarchy)

    def toggle_term(self, name: str) -> None:
        """Add a term, or drop it. With hierarchy, the terms that are built on it go too."""
        terms = self.study.toggled(self.chosen_terms, name, hierarchy=self.hierarchy)
        dropped = set(self.chosen_terms) - set(terms)
        self.revise(terms=terms, pinned=tuple(text for text in self.recipe.pinned if text not in dropped))

    def toggle_run(self, row: int) -> None:
        """Exclude the run at a position in the table, or restore it."""
        self.excluded = tuple(sorted(set(self.excluded) ^ {int(row)}))

    def move(self, factor: str, value: float | str) -> None:
        """Set one factor for the profiler and the maps. The rest of a mixture makes room."""
        self.settings = self.study.moved(self.point, factor, value)

    def _guesses_to_keep(self) -> Mapping[str, tuple[doe.Role, str]]:
        """A guess that the user has worked with stands, so that an edit changes no other column's role."""
        if self._roles.doubt:
            return self.guesses
        return {
            name: (self.column_roles[name], entry.why)
            for name, entry in self.reading.entries.items()
            if not entry.stated and (entry.role != "not used" or self.table[name].nunique() > 1)
        }

    def set_table(self, table: pd.DataFrame) -> None:
        """Take the same table, edited or extended."""
        doe.check_size(table)
        with self._plan_following():
            self.set(table=table, guesses=self._guesses_to_keep())

    def delete_rows(self, positions: Collection[int]) -> None:
        """Remove some runs for good, by their positions in the table."""
        kept = [row for row in range(len(self.table)) if row not in positions]
        with self.batch():
            self.excluded = tuple(at for at, row in enumerate(kept) if row in self.excluded)
            self.set_table(self.table.iloc[kept].reset_index(drop=True))

    def set_role(self, column: str, role: doe.Role) -> None:
        rivals: dict[str, doe.Role] = dict.fromkeys(
            self.columns_with(role) if role in doe.SINGLE_ROLES else [], "not used"
        )
        with self._plan_following():
            self.set(roles={**self.roles, **rivals, column: role}, guesses=self._guesses_to_keep())

    def set_unit(self, column: str, unit: str) -> None:
        with self._plan_following():
            self.table = annotate(self.table, units={column: unit.strip()})

    def offer(self, second: pd.DataFrame) -> None:
        """Hold a second table, with a proposed match of its columns, until it is joined or appended."""
        self.set(second_table=second, column_match=match_columns(self.table, second))

    def join(self, second: pd.DataFrame) -> None:
        """Add a table's columns, row by row."""
        with self.batch():
            self.set_table(join_rows(self.table, second))
            self.set(second_table=None, column_match={})

    def append(self, second: pd.DataFrame, match: Mapping[str, str | None] | None = None) -> None:
        """Add a table's runs. A factor that either table lacks is set aside, so that it costs no run."""
        doe.check_size(table := append_rows(self.table, second, match))
        roles = doe.guess_roles(second) | self.column_roles
        aside = [name for name in table.attrs["partial_columns"] if roles.get(name) in doe.DESIGN_ROLES]
        notes = [
            f"{name!r} is in only one of the two tables, so it is not used and every run counts." for name in aside
        ]
        guesses = {**self._guesses_to_keep(), **dict.fromkeys(aside, ("not used", "only one of the tables has it"))}
        stated = {name: role for name, role in self.roles.items() if name not in aside}
        with self._plan_following():
            self.set(table=annotate(table, notes=notes), roles=stated, guesses=guesses)
            self.set(second_table=None, column_match={})
