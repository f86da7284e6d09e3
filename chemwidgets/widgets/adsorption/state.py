"""The dashboard's inputs, and the campaign that follows from them."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.saved_work import SavedFile, SavedTable
from chemwidgets.common.tables import source_name
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.widgets.adsorption.plan import Plan
from chemwidgets.widgets.kit import VIEW, State, background, call_later, derived
from chemwidgets.widgets.kit.runner import Runner, running_loop

_SECONDS_A_FRAME = 0.45
_SECONDS_TO_PAINT = 0.15
_POINTS_PLAYED_PAST_THE_STOP = 20
_MOST_CANDIDATES_TO_LOOK_AHEAD = 10_000  # on a larger grid a fit that nobody wants would be costly


THIS_MATERIAL = "This campaign"
RACE_POINTS, MOST_KERNEL_STEPS = (6, 300), 200

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(ge=0, le=1)]
KernelTrial = tuple[
    Annotated[int, Field(ge=0, le=MOST_KERNEL_STEPS)], Annotated[int, Field(ge=1, le=adsorption.MOST_TERMS)]
]


def prefitted(campaign: Campaign, progress: Progress) -> Campaign:
    """The campaign with its fit and next point worked out, so that views can draw it at once."""
    campaign.work_out(progress)
    return campaign


class CampaignState(State, adsorption.SavedFields):
    """What `Campaign.save` holds, and these."""

    example: Literal["P-X", "P-X-T", "ternary"] | None = None  # which built-in example the table is
    initial: SavedTable | None = None  # the published protocol's start
    template: tuple[SavedFile, ...] = ()  # for RASPA
    components: Mapping[str, str] = {}  # RASPA's names for the gases, where the user has said them
    materials: tuple[SavedFile, ...] = ()  # saved campaigns, to compare with this one
    feed_pressure: Positive | None = None  # bar; these three are None until the user sets them
    regeneration_pressure: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None  # bar
    regeneration_temperature: Positive | None = None  # K

    plan: Annotated[Plan, VIEW] = Plan()
    rewound_to: Annotated[Annotated[int, Field(ge=0)] | None, VIEW] = None  # a number of points
    gas: Annotated[str | None, VIEW] = None
    other_gas: Annotated[str | None, VIEW] = None  # that selectivity is over
    temperature: Annotated[Positive | None, VIEW] = None
    composition: Annotated[Fraction, VIEW] = 0.5
    mixture: Annotated[tuple[Fraction, ...] | None, VIEW] = None  # in its place, for three gases or more
    pressure: Annotated[Positive | None, VIEW] = None  # bar, of a triangle
    log_axes: Annotated[bool, VIEW] = True
    batch_size: Annotated[int, Field(ge=1, le=adsorption.MAX_BATCH), VIEW] = 8
    batch_shown: Annotated[int | None, VIEW] = None  # None is the newest, and 0 all
    upload_note: Annotated[str, VIEW] = ""
    race_points: Annotated[Annotated[int, Field(ge=RACE_POINTS[0], le=RACE_POINTS[1])] | None, VIEW] = None
    kernel_trial: Annotated[KernelTrial | None, VIEW] = None  # steps, and terms in a sum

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
    def isotherms(self) -> dict[str, adsorption.Isotherm]:
        return adsorption.saved_isotherms(self.pure, self.pure_models, self.unit, self.molar_masses)

    def _maker(self, **changes: Any) -> Callable[[], Campaign]:
        """Makes the campaign with no results, and with these settings changed, in any thread."""
        names = "protocol", "kernel", "seed", "unit", "molar_masses", "replay"
        options: dict[str, Any] = {name: getattr(self, name) for name in names} | self.choices
        options |= {"pure": self.isotherms, **changes}
        return partial(Campaign, self._named_table, self.species, **options)

    @derived
    def _blank(self) -> Campaign:
        """Kept apart from the record, so that every state of the campaign shares its remembered fits."""
        return self._maker()()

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
        return lambda progress: prefitted(campaign, progress)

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
    def shown_mixture(self) -> list[float]:
        """Every gas's mole fraction."""
        wanted = self.mixture if len(self.species) > 2 else self.composition
        return list(map(float, self._blank.candidates.mixture_near(wanted)))

    @derived
    def shown_pressure(self) -> float:
        """In Pa."""
        return self._blank.candidates.level_near("pressure", self.pressure and self.pressure * adsorption.BAR)

    @derived
    def section(self) -> dict[str, Any]:
        """The keywords for the conditions of an isotherm on show, among those that vary."""
        mixture = self.shown_mixture if len(self.species) > 2 else self.shown_mixture[0]
        return {
            "composition": mixture if len(self._blank.candidates.mixtures) > 1 else None,
            "temperature": self.shown_temperature if len(self.levels[2]) > 1 else None,
        }

    @derived
    def plane(self) -> dict[str, Any]:
        """The same for a map."""
        candidates = self._blank.candidates
        return {
            "composition": self.shown_mixture if len(self.species) > 3 else None,
            "temperature": self.shown_temperature
            if len(self.levels[2]) > 1 and not candidates.maps_temperature
            else None,
            "pressure": self.shown_pressure if candidates.maps_triangle else None,
        }

    @derived
    def pair(self) -> dict[str, Any]:
        """The keywords for the two gases of a selectivity."""
        if len(self.species) <= 2:
            return {}
        others = [gas for gas in self.species if gas != self.shown_gas]
        return {"of": self.shown_gas, "over": self.other_gas if self.other_gas in others else others[0]}

    @derived
    def swing_options(self) -> dict[str, Any]:
        """The keywords of `adsorption.swing`. Until they are set, it is from about 5 bar to a tenth of that."""
        level_near, bar = self._blank.candidates.level_near, adsorption.BAR
        high = bar * self.feed_pressure if self.feed_pressure else level_near("pressure", 5 * bar)
        feed = {"pressure": high} | {
            f"{gas}_mole_frac": share for gas, share in zip(self.species, self.shown_mixture, strict=False)
        }
        feed |= {} if pd.isna(self.shown_temperature) else {"temperature": self.shown_temperature}
        return {
            "feed": feed,
            "pressure": high / 10 if self.regeneration_pressure is None else bar * self.regeneration_pressure,
            "temperature": self.regeneration_temperature if self.rewound.knows_temperature else None,
            "gas": self.shown_gas,
        }

    @background
    def other_materials(self) -> Callable[[Progress], dict[str, Campaign]]:
        files = self.materials
        return lambda progress: {
            file.name.removesuffix(".json"): prefitted(Campaign.load(file), progress) for file in files
        }

    @derived
    def swing(self) -> adsorption.Swing:
        if not self.materials:
            return adsorption.swing(self.shown, **self.swing_options)
        return adsorption.compare_materials({THIS_MATERIAL: self.shown, **self.other_materials}, **self.swing_options)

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
        options |= {"pure": self.isotherms, "unit": self.unit} if self.pure else {}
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
            return prefitted(campaign, progress)

        def adopt(campaign: Campaign) -> None:
            if self.campaign is not before:  # a setting has changed meanwhile
                self.act(change, then)
                return
            settings = campaign.settings
            self.set(results=settings.results, pending=settings.pending, unit=settings.unit, rewound_to=None)
            if then:
                then(campaign)

        self.activity.run(work, adopt)

    def step(self) -> None:
        """Acquire the next point of a replay."""
        self.act(self._stepper_in_turn())

    def _stepper_in_turn(self) -> Callable[[Campaign, Progress], object]:
        step = self._stepper(self.protocol)

        def in_turn(campaign: Campaign, progress: Progress) -> None:
            with self._stepping:  # a quick click waits for the fit that looks ahead, and finds it remembered
                step(campaign, progress)
                prefitted(campaign, progress)

        return in_turn

    def look_ahead(self) -> None:
        """Fit a replay's next step while the user looks at this one."""
        if not (running_loop() and self.replay) or self.activity.progress:
            return
        with suppress(InputError):
            campaign = self.campaign
            is_small = len(campaign.candidates) <= _MOST_CANDIDATES_TO_LOOK_AHEAD
            if is_small and campaign.is_fitted and self._looked_ahead.get("from") is not campaign:
                self._looked_ahead["from"], work = campaign, partial(self._stepper_in_turn(), campaign.copy())
                call_later(_SECONDS_TO_PAINT, lambda: self._unseen_runner.submit(work, lambda outcome: None))

    @cached_property
    def _looked_ahead(self) -> dict[str, Campaign]:
        return {}

    @cached_property
    def _unseen_runner(self) -> Runner:
        """For work that nobody has asked for yet, so it shows no progress."""
        return Runner(lambda: None)

    @cached_property
    def _stepping(self) -> AbstractContextManager[object]:
        return threading.Lock()

    def _stepper(self, protocol: str) -> Callable[[Campaign, Progress], object]:
        start = self.initial if protocol == "published" else None
        return lambda campaign, _: campaign.step() if campaign.n_points or start is None else campaign.tell(start)

    def play(self, until: int | None = None) -> None:
        """Step until there are `until` points; by default until the stopping rule or, once past it, for a while."""
        if until is None and self.campaign.reason_to_stop:
            until = self.campaign.n_points + _POINTS_PLAYED_PAST_THE_STOP
        step, animated = self._stepper(self.protocol), running_loop() is not None

        def goes_on(campaign: Campaign) -> bool:
            return bool(campaign.next_rows()) and (campaign.n_points < until if until else not campaign.reason_to_stop)

        def frame(campaign: Campaign, progress: Progress) -> None:
            due = time.monotonic() + _SECONDS_A_FRAME
            progress(0.0, "Playing")
            step(campaign, progress)
            while not animated and goes_on(campaign):
                step(campaign, progress)
            prefitted(campaign, silent)  # so that the bar stays as it is
            time.sleep(max(due - time.monotonic(), 0) * animated)

        def shown(campaign: Campaign, *, is_first: bool = True) -> None:
            self.activity.carries_on = not is_first  # Undo takes back the whole of a Play
            if goes_on(campaign):
                self.act(frame, partial(shown, is_first=False))

        self.act(frame, shown)

    def choose(self, point: pd.DataFrame) -> None:
        """Take the free candidate nearest to a point: acquire it in a replay, or else add it to the batch."""

        def change(campaign: Campaign, progress: Progress) -> None:
            if len(campaign.ask_near(point)) and campaign.is_replay:
                campaign.step()

        self.act(change)

    def relearn(self, **changes: Any) -> None:
        """Change the protocol, kernel or seed. A replay starts again; a real campaign keeps every result."""
        protocol = changes.get("protocol", self.protocol)
        changes |= {} if protocol == "published" else {"kernel": None}
        make, step = self._maker(**changes), self._stepper(protocol)

        def restart(progress: Progress) -> pd.DataFrame | None:
            step(campaign := make(), progress)
            return campaign.settings.results

        if self.replay:  # all at once, so that Undo never shows an empty campaign
            self.activity.run(
                restart, lambda results: self.set(**changes, results=results, pending=(), rewound_to=None)
            )
        else:
            self.revise(**changes)

    def revise(self, **changes: Any) -> None:
        """Change settings, unless the campaign cannot have them."""
        with self.batch():
            self.set(**changes)
            _ = self.campaign
