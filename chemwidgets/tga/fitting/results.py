"""A fitted material: how well it matches its runs, and what it predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import checked_confidence
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.results import Result
from chemwidgets.common.tables import annotate
from chemwidgets.tga.captions import CaptionedTable, caption_of, celsius_range, describe_programme
from chemwidgets.tga.fitting.uncertainty import jackknife_margin
from chemwidgets.tga.measured.runs import Run, as_runs, describe_reading, notes_on, reading_of
from chemwidgets.tga.measured.windows import Stretch, Window, basis_notes, describe, locate
from chemwidgets.tga.physics.materials import UNITS, Material, Simulation
from chemwidgets.tga.physics.programmes import Programme


class Forecast(CaptionedTable):
    """The table that `Fit.forecast` gives."""

    plot = Plots("chemwidgets.tga.plots", mass="forecast_mass", temperature="forecast_temperature")  # type: ignore[assignment]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """`selection` holds the errors of each count tried. `folds` are the refits without each of `groups` of runs.

    `options` are the keywords that `fit` was given.
    """

    material: Material
    stretches: tuple[Stretch, ...]  # the part of each run that was fitted
    window: Window
    intervals: pd.DataFrame
    selection: pd.DataFrame
    notes: tuple[str, ...]
    folds: tuple[Material, ...]
    groups: tuple[tuple[int, ...], ...]
    options: Mapping[str, Any]
    is_adjusted: bool = False

    plot = Plots("chemwidgets.tga.plots", "masses", "components", "residuals", "selection")
    _describe = "chemwidgets.tga.report:describe"

    @cached_property
    def caption(self) -> Caption:
        """The files, the basis, the window and whatever was fixed."""
        fixed = {"components": self.options["n_components"], "order": self.options["order"]}
        held = [f"{name} = {value:g}" for name, value in fixed.items() if value is not None]
        caption, span = caption_of(self.runs, "Mass (% of dry)"), celsius_range(self.window)
        caption = (
            caption.holding(f"window = {span}") if self.options["window"] else caption.adding(f"Fitted from {span}")
        )
        return caption.holding(*(["parameters set by hand"] if self.is_adjusted else held))

    @property
    def components(self) -> pd.DataFrame:
        """A row a component, coolest peak first: E (J/mol), ln_A, order and fraction, and their 95% intervals."""
        return annotate(self.material.table.join(self.intervals), units=UNITS | {"E_low": "J/mol", "E_high": "J/mol"})

    @property
    def n_components(self) -> int:
        return len(self.material.components)

    @property
    def residue(self) -> float:
        """As a fraction of the dry mass."""
        return self.material.residue

    @property
    def runs(self) -> tuple[Run, ...]:
        return tuple(stretch.run for stretch in self.stretches)

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of each file: its role, its unit, whether that was stated or guessed, and why."""
        return reading_of(self.runs)

    @cached_property
    def residuals(self) -> tuple[Floats, ...]:
        """Measured less fitted mass along each stretch, as a fraction of the dry mass."""
        return tuple(_residual(self.material, stretch) for stretch in self.stretches)

    @property
    def rmse(self) -> float:
        """Over every sample in the window, as a fraction of the dry mass."""
        return _root_mean_square(self.residuals)

    @property
    def held_out_rmse(self) -> float:
        """The same when each heating rate is predicted by a fit to the others; NaN if there is only one."""
        return _root_mean_square(self._held_out_residuals)

    @property
    def errors(self) -> pd.DataFrame:
        """A row a run. `dry_mass` is the basis, as a fraction of the run's first mass."""
        columns = {
            "heating_rate": [run.heating_rate for run in self.runs],
            "dry_mass": [stretch.dry_mass for stretch in self.stretches],
            "rmse": [_root_mean_square([each]) for each in self.residuals],
            "held_out_rmse": [_root_mean_square([each]) for each in self._held_out_residuals],
        }
        table = pd.DataFrame(columns, index=pd.Index([run.name for run in self.runs], name="run"))
        return annotate(table, units={"heating_rate": "K/min"})

    @overload
    def predict(self, run: Run | Programme, confidence: None = None) -> Floats: ...
    @overload
    def predict(self, run: Run | Programme, confidence: float) -> pd.DataFrame: ...
    def predict(self, run: Run | Programme, confidence: float | None = None) -> Floats | pd.DataFrame:
        """The mass at each of a run's samples, on the same basis as `run.mass`, or along a programme.

        Drying is not modelled, so the curve is scaled to meet the run where the window begins.
        With a `confidence`, it gives the table of `prediction`.
        """
        return self._masses(run, [self.material])[0] if confidence is None else self.prediction(run, confidence)

    def prediction(self, new: Run | Programme, confidence: float = 0.95) -> pd.DataFrame:
        """`predict` with confidence limits of the curve, by the jackknife. They are NaN after one heating rate."""
        mass, *refits = self._masses(new, [self.material, *self.folds])
        low, high = _limits(mass, refits, confidence)
        return pd.DataFrame({"prediction": mass, "low": low, "high": high})

    def _masses(self, heating: Run | Programme, materials: Sequence[Material]) -> list[Floats]:
        if isinstance(heating, Programme):
            return [material.simulate(heating).mass for material in materials]
        stretch = locate(as_runs(heating)[0], self.window)
        return [stretch.dry_mass * _dry_basis_mass(material, stretch) for material in materials]

    def curves(self, run: Run) -> Simulation:
        """Mass and each component's loss rate along a run, as fractions of its dry mass."""
        curves = self.material.simulate(run)
        dry = _mass_at_start(curves.mass, locate(run, self.window))
        return replace(curves, mass=curves.mass / dry, rates=curves.rates / dry)

    def forecast(self, programme: Programme | Run, confidence: float = 0.95) -> Forecast:
        """Mass (with its confidence band, low to high) and loss rate of the dry material along any programme."""
        curves = self.material.simulate(programme)
        low, high = _limits(curves.mass, [fold.simulate(programme).mass for fold in self.folds], confidence)
        columns = {"time": curves.time, "temperature": curves.temperature, "mass": curves.mass}
        table = pd.DataFrame(columns | {"low": low, "high": high, "rate": curves.rate})
        heating = (
            f"the temperatures of {programme.name}" if isinstance(programme, Run) else describe_programme(programme)
        )
        table = annotate(table, units={"time": "s", "temperature": "K", "rate": "1/s"})
        return Forecast.of(table, self.caption.holding(f"programme = {heating}"), confidence)

    def time_to_loss(self, loss: float, temperature: float, confidence: float = 0.95) -> pd.Series:
        """The `time` in s, with `low` and `high`, to lose a fraction of the dry mass at a fixed temperature (K)."""
        confidence = checked_confidence(confidence)
        time = self.material.time_to_loss(loss, temperature)
        others = [fold.time_to_loss(loss, temperature) for fold in self.folds]
        factor = float("nan")
        if others and np.isfinite([time, *others]).all():
            factor = float(np.exp(min(float(jackknife_margin(np.log(others), confidence)), 100)))
        return pd.Series({"time": time, "low": time / factor, "high": time * factor})

    def with_material(self, material: Material) -> "Fit":
        """The same runs against parameters set by hand, which have no intervals."""
        notes = (
            "The parameters were set by hand, so they have no intervals.",
            *basis_notes(self.stretches, self.window),
        )
        return replace(
            self, material=material, intervals=self.intervals * np.nan, notes=notes, folds=(), is_adjusted=True
        )

    @property
    def verdict(self) -> str:
        """The finding in a sentence or two."""
        words = (
            f"{self.n_components} component{'s match' if self.n_components > 1 else ' matches'} "
            f"{len(self.runs)} run{'s' * (len(self.runs) > 1)} to {self.rmse:.2%} of the dry mass, "
            f"from {describe(self.window[0])} to {describe(self.window[1])}."
        )
        return words + (f" A heating rate left out is predicted to {self.held_out_rmse:.2%}." if self.folds else "")

    @cached_property
    def _held_out_residuals(self) -> list[Floats]:
        residuals: list[Floats] = [np.array([np.nan])] * len(self.runs)
        for fold, group in zip(self.folds, self.groups, strict=False):
            for position in group:
                residuals[position] = _residual(fold, self.stretches[position])
        return residuals

    def _sections(self) -> Sequence[Section]:
        shown = ["E", "E_low", "E_high", "ln_A", "order", "fraction", "peak_temperature"]
        findings: list[Section] = [self.verdict, self.components[shown], f"Residue {self.residue:.1%}. E is in J/mol."]
        return [*findings, *self.notes, *notes_on(self.runs), *describe_reading(self.runs)]


def _limits(mass: Floats, refits: Sequence[Floats], confidence: float) -> tuple[Floats, Floats]:
    confidence = checked_confidence(confidence)
    margin = jackknife_margin(refits, confidence) if refits else np.nan
    return np.maximum(mass - margin, 0), np.minimum(mass + margin, np.maximum(mass, 1))


def _mass_at_start(mass: Floats, stretch: Stretch) -> float:
    return max(float(mass[stretch.first]), 1e-9)


def _dry_basis_mass(material: Material, stretch: Stretch) -> Floats:
    """Along a whole run, as a fraction of the mass at the start of its stretch."""
    mass = material.mass_along(stretch.run)
    return mass / _mass_at_start(mass, stretch)


def _residual(material: Material, stretch: Stretch) -> Floats:
    return stretch.mass - _dry_basis_mass(material, stretch)[stretch.samples]


def _root_mean_square(residuals: Sequence[Floats]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(residuals) ** 2)))
