"""The explorer's inputs, and what follows from them. Temperatures here are in °C, as on screen."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field
from traitlets import Undefined, observe

from chemwidgets import tga
from chemwidgets.common.errors import InputError, remark, require_choice
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.widgets.kit import VIEW, Pending, State, background, derived
from chemwidgets.widgets.tga.saved_runs import SavedRun
from chemwidgets.widgets.tga.uploads import Batch, Source

MOST_TRAINING, MOST_TESTED = 3000, 300

Result = TypeVar("Result")
Method = Literal["exact", "euler"]
Celsius = Annotated[float, Field(ge=-200, le=3000)]
Components = Annotated[tuple[tga.Component, ...], Field(min_length=1, max_length=tga.MAX_COMPONENTS)]
HeatingRate = Annotated[float, Field(ge=0.01, le=1e4)]
Step = tuple[Celsius, HeatingRate, Annotated[float, Field(ge=0, le=1e7)]]  # ramp to, at, then hold for minutes
Span = tuple[Annotated[float, Field(allow_inf_nan=False)], Annotated[float, Field(allow_inf_nan=False)]]


def _one_of(choices: Collection[str], kind: str) -> AfterValidator:
    def checked(value: str) -> str:
        require_choice(value, choices, kind)
        return value

    return AfterValidator(checked)


class TGAState(State):
    # The simulator
    components: Components = tga.EXAMPLE_MATERIAL.components
    heating_rates: Annotated[tuple[HeatingRate, ...], Field(min_length=1, max_length=8)] = (5.0, 10.0, 30.0, 40.0)
    method: Method = "exact"
    component: Annotated[int, Field(ge=0), VIEW] = 0

    # The data. Work that was saved without its `sources` has only their names in `files`, and the user's
    # answers in `read_options`.
    runs: Annotated[tuple[SavedRun, ...], Field(min_length=1, max_length=tga.MAX_RUNS)]
    origin: Literal["example", "files", "table"] = "table"
    sources: tuple[Source, ...] = ()
    files: tuple[str, ...] = ()
    read_options: tuple[
        tuple[Literal["time_unit", "temperature_unit", "mass_unit", "columns", "decimal"], Any], ...
    ] = ()
    shown_source: Annotated[str, VIEW] = ""
    change_alike: Annotated[bool, VIEW] = True
    left_out: tuple[int, ...] = ()
    window_from: Celsius | None = None
    window_to: Celsius | None = None
    smoothing: Annotated[float, Field(ge=0, le=200)] = tga.SMOOTHING
    against: Annotated[Literal["temperature", "time"], VIEW] = "temperature"
    blanks: tuple[Source, ...] = ()
    blank_runs: Annotated[tuple[SavedRun, ...], Field(max_length=tga.MAX_RUNS)] = ()

    # The evaluation. `limits` are those set by hand: for the position of a run, each step's first and last time in s.
    limits: dict[int, tuple[Span, ...]] = {}  # noqa: RUF012 (a default, never edited in place)
    shown_step: Annotated[int, Field(ge=0), VIEW] = 0
    residue_at: Celsius | None = None
    one_sample: bool = False

    # The fit. `adjusted` is declared after the settings that clear it, so that undo and saved work restore it.
    n_components: Annotated[int, Field(ge=1, le=tga.MAX_COMPONENTS)] | None = None
    order: Annotated[float, Field(ge=0, le=5)] | None = None
    mechanism: Annotated[str, _one_of(tga.MECHANISMS, "mechanism")] | None = None
    scheme: Annotated[str, _one_of(tga.SCHEMES, "scheme")] | None = None
    thermal_lag: Annotated[float, Field(ge=-30, le=30)] | None = None
    master_plot: Annotated[Literal["y", "z"], VIEW] = "y"
    adjusted: Components | None = None
    fitted_component: Annotated[int, Field(ge=0), VIEW] = 0
    shown_run: Annotated[int, Field(ge=0), VIEW] = 0
    isoconversional_method: Literal["friedman", "kas", "ofw", "vyazovkin"] = "friedman"

    # Prediction and export
    start: Celsius = 25.0
    steps: Annotated[tuple[Step, ...], Field(min_length=1, max_length=50)] = ((280.0, 20.0, 60.0), (500.0, 5.0, 0.0))
    storage_temperature: Celsius = 250.0
    loss: Annotated[float, Field(ge=0.01, le=100)] = 10.0  # %
    material_name: str = "SAMPLE"
    fuel: str = ""
    properties: dict[str, float | None] = {}  # noqa: RUF012 (a default, never edited in place)

    # Trees against physics
    training: Annotated[int, Field(ge=20, le=MOST_TRAINING)] = 300
    tested: Annotated[int, Field(ge=5, le=MOST_TESTED)] = 30
    noise: Annotated[float, Field(ge=0, le=20)] = 1.0  # %
    database_method: Method = "exact"
    seed: Annotated[int, Field(ge=0, le=2**31)] = 0
    comparing: Annotated[bool, VIEW] = False

    @observe("n_components", "order", "mechanism", "scheme")
    def _forget_adjustments(self, change: Any) -> None:
        if change.old is not Undefined:
            self.adjusted = None

    def change_model(self, name: str, value: Any) -> None:
        """Set one of the settings that clear the adjustments, and say if it does."""
        had_adjustments = self.adjusted is not None
        self.set(**{name: value})
        if had_adjustments and self.adjusted is None:
            remark("The parameters that you set by hand gave way to the new fit. Undo brings them back.")

    @derived
    def material(self) -> tga.Material:
        return tga.Material(self.components)

    @derived
    def positions(self) -> list[int]:
        """Of the runs in use."""
        return [position for position in range(len(self.runs)) if position not in self.left_out]

    @derived
    def used_raw_runs(self) -> list[tga.Run]:
        if not self.positions:
            raise InputError("Every run is left out. Choose at least one in the Data panel.")
        return [self.runs[position] for position in self.positions]

    @derived
    def used_runs(self) -> list[tga.Run]:
        """With any blank subtracted."""
        runs: list[tga.Run] = self.used_raw_runs
        return tga.subtract_blank(runs, self.blank_runs) if self.blank_runs else runs

    @derived
    def shown(self) -> int:
        """The position of the run that is evaluated, and whose components are drawn."""
        return self.shown_run if self.shown_run in self.positions else next(iter(self.positions), 0)

    @derived
    def _as_found(self) -> tga.Characterisation:
        found: tga.Characterisation = tga.characterise(
            self.used_runs[self.positions.index(self.shown)], smoothing=self.smoothing
        )
        return found

    @derived
    def evaluation(self) -> tga.Characterisation:
        found = self._as_found
        _ = found.proximate, found.temperature_at(0.5)  # worked out once, and not for each move of a limit
        return found.with_limits(self.limits[self.shown]) if self.shown in self.limits else found

    @derived
    def survey_options(self) -> dict[str, Any]:
        residue_at = [] if self.residue_at is None else [round(self.residue_at + ZERO_CELSIUS, 9)]
        return {"residue_at": residue_at, "samples": "All runs" if self.one_sample else None}

    @background
    def survey(self) -> Callable[[Progress], tga.Survey]:
        runs, smoothing, options = self.used_runs, self.smoothing, self.survey_options
        limits = [self.limits.get(at) for at in self.positions]

        def work(progress: Progress) -> tga.Survey:
            results = []
            for done, (run, own) in enumerate(zip(runs, limits, strict=True)):
                progress(done / len(runs), f"Evaluating {run.name}")
                results.append(tga.characterise(run, smoothing=smoothing, time_limits=own))
                results[-1].figures()
            return tga.survey(results, **options)

        return work

    @derived
    def window_choice(self) -> tuple[float | None, float | None]:
        low, high = (None if end is None else end + ZERO_CELSIUS for end in (self.window_from, self.window_to))
        return low, high

    @derived
    def window(self) -> tuple[float, float]:
        return tga.choose_window(self.used_runs, self.window_choice)

    @derived
    def marked_window(self) -> tuple[float, float] | None:
        """The window, if there is one: the raw curves show without it."""
        window = _result_or_reason(lambda: self.window)
        return None if isinstance(window, str) else window

    @derived
    def numbers(self) -> list[int] | None:
        """What legends number the runs in use, if not 1, 2, 3..."""
        return [position + 1 for position in self.positions] if self.left_out else None

    @derived
    def fit_options(self) -> dict[str, Any]:
        window = None if self.window_choice == (None, None) else self.window_choice
        names = ("n_components", "order", "mechanism", "scheme", "thermal_lag")
        return {name: getattr(self, name) for name in names} | {"window": window}

    @derived
    def first_options(self) -> dict[str, Any]:
        """Those of the fit that is shown while other models are tried."""
        if self.mechanism not in (None, "nth order") or self.scheme not in (None, "parallel"):
            return self.fit_options
        return self.fit_options | {
            "mechanism": "nth order",
            "scheme": "parallel",
            "thermal_lag": self.thermal_lag or 0.0,
            "quick": True,
        }

    @background
    def first_fit(self) -> Callable[[Progress], tga.Fit]:
        work = partial(tga.fit, self.used_runs, **self.first_options)
        return lambda progress: work(progress=progress)

    @background
    def best_fit(self) -> Callable[[Progress], tga.Fit]:
        first = self.first_fit  # so that the two do not share the processor
        work, is_same = partial(tga.fit, self.used_runs, **self.fit_options), self.fit_options == self.first_options
        return lambda progress: _warmed(first if is_same else work(progress=progress))

    @derived
    def fit_so_far(self) -> tuple[tga.Fit, bool]:
        """`fit` or, until there is one, the first fit; and whether it is final."""
        try:
            return self.fit, True
        except Pending:
            if self.adjusted:
                raise
            return self.first_fit, False

    @background
    def equivalent(self) -> Callable[[Progress], tga.Equivalent | str]:
        """The first-order reactions for FDS, or why there are none."""
        fit = self.fit
        return lambda progress: _result_or_reason(lambda: tga.first_order_equivalent(fit, progress=progress))

    @derived
    def fit(self) -> tga.Fit:
        """The fit on screen: the best one, unless its sliders have been moved."""
        return self.best_fit.with_material(tga.Material(self.adjusted)) if self.adjusted else self.best_fit

    @background
    def model_free(self) -> Callable[[Progress], dict[str, tga.Energies | str]]:
        """The result of each method, or why these runs do not suit it."""
        work = partial(tga.isoconversional, self.used_runs, window=self.window_choice, smoothing=self.smoothing)

        def every_method(progress: Progress) -> dict[str, tga.Energies | str]:
            results = {}
            for done, (method, name) in enumerate(tga.ISOCONVERSIONAL_METHODS.items()):
                progress(done / len(tga.ISOCONVERSIONAL_METHODS), name)
                results[method] = _result_or_reason(partial(work, method))
            return results

        return every_method

    @derived
    def programme(self) -> tga.Programme:
        programme = tga.Programme(self.start + ZERO_CELSIUS)
        for to, rate, minutes in self.steps:
            programme = programme.ramp(to + ZERO_CELSIUS, rate).hold(minutes)
        return programme

    @derived
    def forecast(self) -> tga.Forecast:
        return self.fit.forecast(self.programme)

    @derived
    def lifetime(self) -> str:
        return tga.describe_lifetime(self.fit, self.loss / 100, self.storage_temperature + ZERO_CELSIUS)

    @derived
    def comparison_options(self) -> dict[str, Any]:
        sizes = {"training": self.training, "test": self.tested}
        return sizes | {"noise": self.noise / 100, "method": self.database_method, "seed": self.seed}

    @background
    def comparison(self) -> Callable[[Progress], tga.Comparison]:
        work = partial(tga.compare, **self.comparison_options)
        return lambda progress: work(progress=progress)

    @derived
    def runs_by_both(self) -> Exhibit | str:
        """What the trees and the first-order physics make of the runs, if those have the trees' heating rates."""
        comparison = self.comparison
        return _result_or_reason(lambda: tga.tables.on_runs(comparison, self.used_runs, self.window_choice))

    def toggle_run(self, position: int) -> None:
        self.left_out = tuple(sorted(set(self.left_out) ^ {position}))

    def set_limits(self, limits: Sequence[tuple[float, float]] | None) -> None:
        """Those of the steps of the run that is shown; None has them found again."""
        others = {at: each for at, each in self.limits.items() if at != self.shown}
        self.limits = others if limits is None else others | {self.shown: tuple(limits)}

    def set_blank(self, batch: Batch) -> None:
        """Subtract these runs of the empty crucible, unless they do not suit the runs in use."""
        if batch[1]:
            tga.subtract_blank(self.used_raw_runs, batch[1])
        self.set(blanks=batch[0], blank_runs=batch[1])

    def add_runs(self, batch: Batch) -> None:
        """More runs of the same material. They replace the example."""
        sources, runs = batch
        if self.origin == "example":
            self.set(runs=by_heating_rate(runs), sources=sources, origin="table", left_out=(), limits={}, adjusted=None)
        else:
            every = {"runs": tga.as_runs([*self.runs, *runs]), "sources": (*self.sources, *sources)}
            if self.blank_runs:
                tga.subtract_blank(runs, self.blank_runs)
            self.set(**every, origin="table", files=(), read_options=())

    def replace_runs(self, batch: Batch) -> None:
        """Take the runs of files that were read again, in place of their earlier ones."""
        again = {source.name: source for source in batch[0]}
        left_out = {(run.source, run.name) for at, run in enumerate(self.runs) if at in self.left_out}
        order = [again.get(source.name, source) for source in self.sources]
        places = {source.name: at for at, source in enumerate(order)}
        every = tga.as_runs([*(run for run in self.runs if run.source not in again), *batch[1]])
        runs = by_heating_rate(sorted(every, key=lambda run: places.get(run.source, -1)))  # ties fall as in Python
        limits = {at: self.limits[old] for at, run in enumerate(runs) for old in self.limits if self.runs[old] is run}
        self.set(
            limits=limits,
            runs=runs,
            sources=order,
            left_out=[at for at, run in enumerate(runs) if (run.source, run.name) in left_out],
        )


def _warmed(fit: tga.Fit) -> tga.Fit:
    """With what it caches already worked out, which for long runs would hold up the panels."""
    _ = fit.verdict
    _result_or_reason(lambda: fit.forecast(tga.ramp(10)))
    return fit


def _result_or_reason(work: Callable[[], Result]) -> Result | str:
    try:
        return work()
    except InputError as error:
        return error.plain


def by_heating_rate(runs: Sequence[tga.Run]) -> tuple[tga.Run, ...]:
    return tuple(sorted(runs, key=lambda run: run.heating_rate))
