"""The dashboard's inputs, and the campaign that follows from them."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any

import pandas as pd

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress
from chemwidgets.common.saved_work import SavedFile, SavedTable
from chemwidgets.common.tables import source_name
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.widgets.kit import VIEW, State, background, call_later, derived
from chemwidgets.widgets.kit.runner import Runner, running_loop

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
            adsorption.spaced("pressure", adsorption.BAR * low, adsorption.BAR * high, count),
            adsorption.spaced("composition", *self.composition) if all(gases) else None,
            adsorption.spaced("temperature", *self.temperature),
        )
        masses = {name: mass for name, mass in zip(gases, self.molar_masses, strict=True) if name and mass}
        return Campaign(candidates, [name for name in gases if name], unit=self.unit, molar_masses=masses)


def prefitted(campaign: Campaign) -> Campaign:
    """The campaign with its fit and next point worked out, so that views can draw it at once."""
    campaign.next_rows()
    if campaign.has_model:
        _ = campaign.verdict
    return campaign


class CampaignState(State, adsorption.SavedFields):
    """What `Campaign.save` holds, and these."""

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
        return adsorption.saved_choices(self.table, self.species, self.unit, self.roles, self.units, self.only)

    @derived
    def _named_table(self) -> pd.DataFrame:
        """Saved work may hold an example without its name."""
        name = adsorption.EXAMPLE_NAMES.get(self.example or "")
        return with_origin(self.table.copy(), name, None, {}) if name and not source_name(self.table) else self.table

    @derived
    def _blank(self) -> Campaign:
        """Kept apart from the record, so that every state of the campaign shares its remembered fits."""
        return Campaign(
            self._named_table,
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
    def rewound(self) -> Campaign:
        campaign, size = self.campaign, self.rewound_to
        return campaign if size is None or size >= campaign.n_points else campaign.rewound(size)

    @background
    def _fitted(self) -> Callable[[Progress], Campaign]:
        campaign = self.rewound
        return lambda progress: prefitted(campaign)

    @derived
    def shown(self) -> Campaign:
        """The campaign at the position of the slider."""
        campaign = self.rewound
        return campaign if campaign.is_fitted or not campaign.has_model else self._fitted

    @derived
    def shown_gas(self) -> str:
        return self.gas if self.gas is not None and self.gas in self.species else self.species[0]

    @derived
    def levels(self) -> tuple[Floats, Floats, Floats]:
        return self._blank.candidates.levels

    @derived
    def shown_temperature(self) -> float:
        return self._blank.candidates.level_near("temperature", self.temperature)

    @derived
    def shown_composition(self) -> float:
        return self._blank.candidates.level_near("composition", self.composition)

    @derived
    def section(self) -> dict[str, Any]:
        """The keywords for the conditions on show, among those that vary."""
        _, compositions, temperatures = self.levels
        return {
            "composition": self.shown_composition if len(compositions) > 1 else None,
            "temperature": self.shown_temperature if len(temperatures) > 1 else None,
        }

    @background
    def _scoring(self) -> Callable[[Progress], Campaign]:
        campaign = self.campaign

        def score(progress: Progress) -> Campaign:
            campaign.compute_history(progress=progress)
            return campaign

        return score

    @derived
    def scored(self) -> Campaign:
        """The whole campaign, once its history is at hand."""
        return self.campaign if self.campaign.is_scored else self._scoring

    @derived
    def replay_options(self) -> dict[str, Any]:
        """What another replay needs in order to read the table alike."""
        options = {"species": list(self.species), "molar_masses": dict(self.molar_masses), **self.choices}
        return {name: value for name, value in options.items() if value}

    @background
    def race(self) -> Callable[[Progress], adsorption.Race]:
        table, points, seed, kernel, initial = self._named_table, self.race_points, self.seed, self.kernel, self.initial
        choices = self.replay_options
        return lambda progress: adsorption.race(
            table, points or 1, seed=seed, kernel=kernel or "rbf", initial=initial, progress=progress, **choices
        )

    @background
    def kernel_ranking(self) -> Callable[[Progress], adsorption.KernelRanking]:
        table, initial, (steps, terms) = self._named_table, self.initial, self.kernel_trial or (0, 1)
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
            return prefitted(campaign)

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
                prefitted(campaign)

        def look_ahead(campaign: Campaign) -> None:
            if running_loop() and len(campaign.candidates) <= _MOST_CANDIDATES_TO_LOOK_AHEAD:
                work = partial(in_turn, campaign.copy())
                call_later(_SECONDS_TO_PAINT, lambda: self._unseen_runner.submit(work, lambda outcome: None))

        self.act(in_turn, look_ahead)

    @cached_property
    def _unseen_runner(self) -> Runner:
        """For work that nobody has asked for yet, so it shows no progress."""
        return Runner(lambda: None)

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
            prefitted(campaign)
            time.sleep(max(due - time.monotonic(), 0) * animated)

        self.act(frame, lambda campaign: self.play(until) if goes_on(campaign) else None)

    def choose(self, point: pd.DataFrame) -> None:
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
