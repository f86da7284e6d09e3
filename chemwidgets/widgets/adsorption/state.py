"""The dashboard's inputs, and the campaign that follows from them."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.adsorption.campaign import slices
from chemwidgets.adsorption.campaign.protocols import ProtocolName
from chemwidgets.adsorption.campaign.saving import saved_choices
from chemwidgets.adsorption.io.grids import spaced
from chemwidgets.adsorption.io.sheets import Conditions
from chemwidgets.adsorption.points import COMPOSITION, TEMPERATURE, Floats
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.saved_work import SavedFile, SavedTable
from chemwidgets.widgets.kit import VIEW, State, background, call_later, derived
from chemwidgets.widgets.kit.runner import running_loop

_SECONDS_A_FRAME = 0.45
_SECONDS_TO_PAINT = 0.15
_POINTS_PLAYED_PAST_THE_STOP = 20
_MOST_CANDIDATES_TO_LOOK_AHEAD = 10_000  # on a larger grid a fit that nobody wants would be costly


@dataclass(frozen=True)
class Plan:
    """The form for a new campaign. Ranges are (low, high, count), with pressures in bar."""

    gases: tuple[str, str] = ("CO2", "N2")
    molar_masses: tuple[float | None, float | None] = (None, None)
    unit: str = "mg/g"
    pressure: tuple[float, float, int] = (0.01, 50.0, 25)
    composition: tuple[float, float, int] = (0.05, 0.95, 13)
    temperature: tuple[float, float, int] = (298.0, 298.0, 1)

    def campaign(self) -> Campaign:
        gases = [name.strip() for name in self.gases]
        low, high, count = self.pressure
        candidates = adsorption.grid(
            spaced("pressure", 1e5 * low, 1e5 * high, count),
            spaced("composition", *self.composition) if all(gases) else None,
            spaced("temperature", *self.temperature),
        )
        masses = {name: mass for name, mass in zip(gases, self.molar_masses, strict=True) if name and mass}
        return Campaign(candidates, [name for name in gases if name], unit=self.unit, molar_masses=masses)


def warmed(campaign: Campaign) -> Campaign:
    """The campaign with its fit and next point worked out, so that views can draw it at once."""
    campaign.next_rows()
    if campaign.has_model:
        _ = campaign.summary
    return campaign


class CampaignState(State):
    # What `Campaign.save` holds too.
    table: SavedTable
    species: tuple[str, ...]
    roles: Mapping[str, str] | None = None
    units: Mapping[str, str] = {}
    only: Mapping[str, str | None] = {}
    replay: bool = False
    protocol: ProtocolName = "default"
    kernel: str | None = None
    seed: int = 0
    target: float = 5.0
    unit: str | None = None
    molar_masses: Mapping[str, float] = {}
    results: SavedTable | None = None
    pending: tuple[tuple[int, int], ...] = ()

    example: str | None = None  # which built-in example the table is
    initial: SavedTable | None = None  # the published protocol's start
    template: tuple[SavedFile, ...] = ()  # for RASPA

    plan: Annotated[Plan, VIEW] = Plan()
    rewound_to: Annotated[int | None, VIEW] = None  # a number of points
    gas: Annotated[str | None, VIEW] = None
    temperature: Annotated[float | None, VIEW] = None
    composition: Annotated[float, VIEW] = 0.5
    log_axes: Annotated[bool, VIEW] = True
    batch_size: Annotated[int, VIEW] = 8
    upload_note: Annotated[str, VIEW] = ""
    race_points: Annotated[int | None, VIEW] = None  # None until it is asked for
    kernel_trial: Annotated[tuple[int, int] | None, VIEW] = None  # steps, and terms in a sum

    @derived
    def choices(self) -> dict[str, Any]:
        """The keywords that say how the table is read."""
        return saved_choices(self.table, self.species, self.unit, self.roles, self.units, self.only)

    @derived
    def _blank(self) -> Campaign:
        """Kept apart from the record, so that every state of the campaign shares its remembered fits."""
        return Campaign(
            self.table,
            self.species,
            protocol=self.protocol,
            kernel=self.kernel,
            seed=self.seed,
            unit=self.unit,
            molar_masses=self.molar_masses,
            replay=self.replay,
            **self.choices,
        )

    @derived
    def campaign(self) -> Campaign:
        """The whole campaign. Treat it as read-only, and change a copy."""
        campaign = self._blank.restored(self.results, self.pending)
        campaign.target = self.target
        return campaign

    @derived
    def _rewound(self) -> Campaign:
        campaign, size = self.campaign, self.rewound_to
        return campaign if size is None or size >= campaign.n_points else campaign.rewound(size)

    @background
    def _fitted(self) -> Callable[[Progress], Campaign]:
        campaign = self._rewound
        return lambda progress: warmed(campaign)

    @derived
    def shown(self) -> Campaign:
        """The campaign at the position of the slider."""
        campaign = self._rewound
        return campaign if campaign.is_fitted or not campaign.has_model else self._fitted

    @derived
    def shown_gas(self) -> int:
        return self.species.index(self.gas) if self.gas in self.species else 0

    @derived
    def levels(self) -> list[Floats]:
        return self._blank.candidates.levels

    def _level_near(self, column: int, value: float | None) -> float:
        levels = self.levels[column]
        return float(levels[len(levels) // 2 if value is None else np.argmin(np.abs(levels - value))])

    @derived
    def shown_temperature(self) -> float:
        return self._level_near(TEMPERATURE, self.temperature)

    @derived
    def shown_composition(self) -> float:
        return self._level_near(COMPOSITION, self.composition)

    @derived
    def plane(self) -> tuple[Floats, Floats, slices.Slice]:
        return slices.plane(self.shown, self.shown_temperature)

    @derived
    def isotherm(self) -> slices.Slice:
        return slices.isotherm(self.shown, self.shown_composition, self.shown_temperature)

    @background
    def _scored(self) -> Callable[[Progress], pd.DataFrame]:
        campaign = self.campaign
        return lambda progress: campaign.compute_history(progress=progress)

    @derived
    def history(self) -> pd.DataFrame:
        return self.campaign.history if self.campaign.is_scored else self._scored

    @derived
    def replay_options(self) -> dict[str, Any]:
        """What another replay needs in order to read the table alike."""
        options = {"species": list(self.species), "molar_masses": dict(self.molar_masses), **self.choices}
        return {name: value for name, value in options.items() if value}

    @background
    def race(self) -> Callable[[Progress], pd.DataFrame]:
        table, points, seed, kernel, initial = self.table, self.race_points, self.seed, self.kernel, self.initial
        choices = self.replay_options
        return lambda progress: adsorption.race(
            table, points or 1, seed=seed, kernel=kernel or "rbf", initial=initial, progress=progress, **choices
        )

    @background
    def kernel_ranking(self) -> Callable[[Progress], pd.DataFrame]:
        table, initial, (steps, terms) = self.table, self.initial, self.kernel_trial or (0, 1)
        choices = self.replay_options
        return lambda progress: adsorption.compare_kernels(
            table, steps, most_terms=terms, initial=initial, progress=progress, **choices
        )

    def act(self, change: Callable[..., object], then: Callable[[Campaign], object] | None = None) -> None:
        """Change a copy of the campaign in the background, and then make that the campaign.

        `change` gets the copy, `progress`, and by keyword the answers to any questions that it raised.
        """
        before = self.campaign

        def work(progress: Progress, **answers: Any) -> Campaign:
            change(campaign := before.copy(), progress, **answers)
            return warmed(campaign)

        def adopt(campaign: Campaign) -> None:
            if self.campaign is before:  # else an undo or a new setting came first, and stands
                settings = campaign.settings
                self.set(results=settings.results, pending=settings.pending, unit=settings.unit, rewound_to=None)
                if then:
                    then(campaign)

        self.activity.run(work, adopt)

    def step(self) -> None:
        """Acquire the next point of a replay. The step after it is then fitted while the user looks."""
        step = self._stepper()

        def in_turn(campaign: Campaign, progress: Progress) -> None:
            with self._stepping:  # a quick second click waits for that fit, and finds it remembered
                step(campaign, progress)
                warmed(campaign)

        def look_ahead(campaign: Campaign) -> None:
            if running_loop() and len(campaign.candidates) <= _MOST_CANDIDATES_TO_LOOK_AHEAD:
                spare = threading.Thread(target=in_turn, args=(campaign.copy(), silent), daemon=True)
                call_later(_SECONDS_TO_PAINT, spare.start)

        self.act(in_turn, look_ahead)

    @cached_property
    def _stepping(self) -> AbstractContextManager[object]:
        return threading.Lock()

    def _stepper(self) -> Callable[[Campaign, Progress], object]:
        start = self.initial if self.protocol == "published" else None
        return lambda campaign, _: campaign.step() if campaign.n_points or start is None else campaign.tell(start)

    def play(self, until: int | None = None) -> None:
        """Step until there are `until` points; by default until the stopping rule or, once past it, for a while."""
        if until is None and self.campaign.reason_to_stop:
            until = self.campaign.n_points + _POINTS_PLAYED_PAST_THE_STOP
        step, animated = self._stepper(), running_loop() is not None

        def goes_on(campaign: Campaign) -> bool:
            return bool(campaign.next_rows()) and (campaign.n_points < until if until else not campaign.reason_to_stop)

        def frame(campaign: Campaign, progress: Progress) -> None:
            due = time.monotonic() + _SECONDS_A_FRAME
            progress(0.0, "Playing")
            step(campaign, progress)
            while not animated and goes_on(campaign):
                step(campaign, progress)
            warmed(campaign)
            time.sleep(max(due - time.monotonic(), 0) * animated)

        self.act(frame, lambda campaign: self.play(until) if goes_on(campaign) else None)

    def choose(self, point: Conditions) -> None:
        """Take the free candidate nearest to a point: acquire it in a replay, or else add it to the batch."""

        def change(campaign: Campaign, progress: Progress) -> None:
            if len(campaign.ask_near(point)) and campaign.is_replay:
                campaign.step()

        self.act(change)

    def relearn(self, **changes: Any) -> None:
        """Change the protocol, kernel or seed. A replay starts again; a real campaign keeps every result."""
        with self.batch():
            self.set(**changes)
            if self.protocol != "published":
                self.kernel = None
            if self.replay:
                self.set(results=None, pending=(), rewound_to=None)
                self.step()
