"""The explorer's inputs, and what follows from them. Temperatures here are in °C, as on screen."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field
from traitlets import Undefined, observe

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.widgets.kit import VIEW, State, background, derived
from chemwidgets.widgets.tga.saved_runs import SavedRun
from chemwidgets.widgets.tga.uploads import Batch, Source

MOST_TRAINING, MOST_TESTED = 3000, 300

Result = TypeVar("Result")
Method = Literal["exact", "euler"]
Celsius = Annotated[float, Field(ge=-200, le=3000)]
Components = Annotated[tuple[tga.Component, ...], Field(min_length=1, max_length=tga.MAX_COMPONENTS)]
HeatingRate = Annotated[float, Field(ge=0.01, le=1e4)]
Step = tuple[Celsius, HeatingRate, Annotated[float, Field(ge=0, le=1e7)]]  # ramp to, at, then hold for minutes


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

    # The fit. `adjusted` is declared after the settings that clear it, so that undo and saved work restore it.
    n_components: Annotated[int, Field(ge=1, le=tga.MAX_COMPONENTS)] | None = None
    order: Annotated[float, Field(ge=0, le=5)] | None = None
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

    @observe("runs", "left_out", "window_from", "window_to", "n_components", "order")
    def _forget_adjustments(self, change: Any) -> None:
        if change.old is not Undefined:
            self.adjusted = None

    @derived
    def material(self) -> tga.Material:
        return tga.Material(self.components)

    @derived
    def positions(self) -> list[int]:
        """Of the runs in use."""
        return [position for position in range(len(self.runs)) if position not in self.left_out]

    @derived
    def used_runs(self) -> list[tga.Run]:
        if not self.positions:
            raise InputError("Every run is left out. Choose at least one in the Data panel.")
        return [self.runs[position] for position in self.positions]

    @derived
    def window_choice(self) -> tuple[float | None, float | None]:
        low, high = (None if end is None else end + ZERO_CELSIUS for end in (self.window_from, self.window_to))
        return low, high

    @derived
    def window(self) -> tuple[float, float]:
        return tga.choose_window(self.used_runs, self.window_choice)

    @derived
    def numbers(self) -> list[int] | None:
        """What legends number the runs in use, if not 1, 2, 3..."""
        return [position + 1 for position in self.positions] if self.left_out else None

    @derived
    def fit_options(self) -> dict[str, Any]:
        window = None if self.window_choice == (None, None) else self.window_choice
        return {"n_components": self.n_components, "order": self.order, "window": window}

    @background
    def best_fit(self) -> Callable[[Progress], tga.Fit]:
        work = partial(tga.fit, self.used_runs, **self.fit_options)
        return lambda progress: work(progress=progress)

    @derived
    def fit(self) -> tga.Fit:
        """The fit on screen: the best one, unless its sliders have been moved."""
        return self.best_fit.with_material(tga.Material(self.adjusted)) if self.adjusted else self.best_fit

    @background
    def model_free(self) -> Callable[[Progress], dict[str, tga.Energies | str]]:
        """The result of each method, or why these runs do not suit it."""
        work = partial(tga.isoconversional, self.used_runs, window=self.window_choice, smoothing=self.smoothing)
        return lambda progress: {name: _result_or_reason(partial(work, name)) for name in tga.ISOCONVERSIONAL_METHODS}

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

    def add_runs(self, batch: Batch) -> None:
        """More runs of the same material. They replace the example."""
        sources, runs = batch
        if self.origin == "example":
            self.set(runs=by_heating_rate(runs), sources=sources, origin="table", left_out=())
        else:
            every = {"runs": tga.as_runs([*self.runs, *runs]), "sources": (*self.sources, *sources)}
            self.set(**every, origin="table", files=(), read_options=())

    def replace_runs(self, batch: Batch) -> None:
        """Take the runs of files that were read again, in place of their earlier ones."""
        again = {source.name: source for source in batch[0]}
        left_out = {(run.source, run.name) for at, run in enumerate(self.runs) if at in self.left_out}
        order = [again.get(source.name, source) for source in self.sources]
        places = {source.name: at for at, source in enumerate(order)}
        every = tga.as_runs([*(run for run in self.runs if run.source not in again), *batch[1]])
        runs = by_heating_rate(sorted(every, key=lambda run: places.get(run.source, -1)))  # ties fall as in Python
        self.set(
            runs=runs, sources=order, left_out=[at for at, run in enumerate(runs) if (run.source, run.name) in left_out]
        )


def _result_or_reason(work: Callable[[], Result]) -> Result | str:
    try:
        return work()
    except InputError as error:
        return str(error)


def by_heating_rate(runs: Sequence[tga.Run]) -> tuple[tga.Run, ...]:
    return tuple(sorted(runs, key=lambda run: run.heating_rate))
