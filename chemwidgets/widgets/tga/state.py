"""The explorer's inputs, and what follows from them. Temperatures here are in °C, as on screen."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field
from traitlets import Undefined, observe

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga.examples.datasets import EXAMPLE_MATERIAL
from chemwidgets.tga.fitting.fitting import MAX_COMPONENTS
from chemwidgets.tga.fitting.model_free import METHODS
from chemwidgets.tga.measured.runs import MAX_RUNS, SMOOTHING, as_runs
from chemwidgets.tga.measured.windows import Window
from chemwidgets.tga.physics.kinetics import Floats, Method
from chemwidgets.widgets.kit import VIEW, State, background, derived
from chemwidgets.widgets.tga.saved_runs import SavedRun
from chemwidgets.widgets.tga.uploads import Batch, Source

MOST_TRAINING, MOST_TESTED = 3000, 300

Celsius = Annotated[float, Field(ge=-200, le=3000)]
Components = Annotated[tuple[tga.Component, ...], Field(min_length=1, max_length=MAX_COMPONENTS)]
HeatingRate = Annotated[float, Field(ge=0.01, le=1e4)]
Step = tuple[Celsius, HeatingRate, Annotated[float, Field(ge=0, le=1e7)]]  # ramp to, at, then hold for minutes


class TGAState(State):
    # The simulator
    components: Components = EXAMPLE_MATERIAL.components
    heating_rates: Annotated[tuple[HeatingRate, ...], Field(min_length=1, max_length=8)] = (5.0, 10.0, 30.0, 40.0)
    method: Method = "exact"
    component: Annotated[int, Field(ge=0), VIEW] = 0

    # The data. `origin` is "files" if Python can name them all. Work that was saved without its `sources` has only
    # their names in `files`, and the user's answers in `read_options`.
    runs: Annotated[tuple[SavedRun, ...], Field(min_length=1, max_length=MAX_RUNS)]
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
    smoothing: Annotated[float, Field(ge=0, le=200)] = SMOOTHING
    against: Annotated[Literal["temperature", "time"], VIEW] = "temperature"

    # The fit. `adjusted` is declared after the settings that clear it, so that undo and saved work restore it.
    n_components: Annotated[int, Field(ge=1, le=MAX_COMPONENTS)] | None = None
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
    def simulated_range(self) -> Window:
        """20 to 550 °C, or wider in steps of 100 K if a peak needs it."""
        hottest = max(each.peak(max(self.heating_rates))[1] for each in self.components) - ZERO_CELSIUS
        return 20 + ZERO_CELSIUS, min(max(550, 100 * (hottest // 100) + 150), 3000) + ZERO_CELSIUS

    @derived
    def simulations(self) -> list[tga.Simulation]:
        ramps = [tga.ramp(rate, *self.simulated_range) for rate in self.heating_rates]
        return [self.material.simulate(ramp, method=self.method, step=self.simulation_step) for ramp in ramps]

    @derived
    def simulation_step(self) -> float:
        """In K. Only sharp peaks need the finer step, which takes longer to draw."""
        return 1.0 if self.method == "exact" and any(each.peak()[0] > 0.004 for each in self.components) else 2.0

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
    def window(self) -> Window:
        return tga.choose_window(self.used_runs, self.window_choice)

    @derived
    def loss_rates(self) -> list[Floats]:
        return [run.loss_rate(self.smoothing) for run in self.runs]

    @derived
    def fit_options(self) -> dict[str, Any]:
        return {"n_components": self.n_components, "order": self.order, "window": self.window_choice}

    @background
    def best_fit(self) -> Callable[[Progress], tga.Fit]:
        work = partial(tga.fit, self.used_runs, **self.fit_options)
        return lambda progress: work(progress=progress)

    @derived
    def fit(self) -> tga.Fit:
        """The fit on screen: the best one, unless its sliders have been moved."""
        return self.best_fit.with_material(tga.Material(self.adjusted)) if self.adjusted else self.best_fit

    @derived
    def isoconversional(self) -> Callable[[str], pd.DataFrame | str]:
        """Gives the table of a method, or why these runs do not suit it."""
        work = partial(tga.isoconversional, self.used_runs, window=self.window_choice, smoothing=self.smoothing)
        return lambda method: _table_or_reason(partial(work, method))

    @background
    def model_free(self) -> Callable[[Progress], dict[str, pd.DataFrame | str]]:
        by_method = self.isoconversional
        return lambda progress: {method: by_method(method) for method in METHODS}

    @derived
    def programme(self) -> tga.Programme:
        programme = tga.Programme(self.start + ZERO_CELSIUS)
        for to, rate, minutes in self.steps:
            programme = programme.ramp(to + ZERO_CELSIUS, rate).hold(minutes)
        return programme

    @derived
    def forecast(self) -> pd.DataFrame:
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
    def runs_by_both(self) -> pd.DataFrame | str:
        """What the trees and the first-order physics make of the runs, if those have the source's heating rates."""
        comparison = self.comparison
        return _table_or_reason(lambda: comparison.on_runs(self.used_runs, window=self.window_choice))

    def toggle_run(self, position: int) -> None:
        self.left_out = tuple(sorted(set(self.left_out) ^ {position}))

    def add_runs(self, batch: Batch) -> None:
        """More runs of the same material. They replace the example."""
        sources, runs = batch
        if self.origin == "example":
            self.set(runs=by_heating_rate(runs), sources=sources, origin="table", left_out=())
        else:
            every = {"runs": as_runs([*self.runs, *runs]), "sources": (*self.sources, *sources)}
            self.set(**every, origin="table", files=(), read_options=())

    def replace_runs(self, batch: Batch) -> None:
        """Take the runs of files that were read again, in place of their earlier ones."""
        again = {source.name: source for source in batch[0]}
        left_out = {(run.source, run.name) for at, run in enumerate(self.runs) if at in self.left_out}
        order = [again.get(source.name, source) for source in self.sources]
        places = {source.name: at for at, source in enumerate(order)}
        every = as_runs([*(run for run in self.runs if run.source not in again), *batch[1]])
        runs = by_heating_rate(sorted(every, key=lambda run: places.get(run.source, -1)))  # ties fall as in Python
        self.set(
            runs=runs, sources=order, left_out=[at for at, run in enumerate(runs) if (run.source, run.name) in left_out]
        )


def _table_or_reason(work: Callable[[], pd.DataFrame]) -> pd.DataFrame | str:
    try:
        return work()
    except InputError as error:
        return str(error)


def by_heating_rate(runs: Sequence[tga.Run]) -> tuple[tga.Run, ...]:
    return tuple(sorted(runs, key=lambda run: run.heating_rate))
