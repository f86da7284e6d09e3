"""A fitted material: how well it matches its runs, and what it predicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.tables import annotate
from chemwidgets.tga.fitting.uncertainty import jackknife_margin
from chemwidgets.tga.measured.runs import Run, as_runs, describe_reading, notes_on, reading_of
from chemwidgets.tga.measured.windows import Stretch, Window, basis_notes, describe, locate
from chemwidgets.tga.physics.kinetics import Floats
from chemwidgets.tga.physics.materials import UNITS, Material, Simulation
from chemwidgets.tga.physics.programmes import Programme


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Printable):
    """`selection` holds the errors of each count tried. `folds` are the refits without each of `groups` of runs."""

    material: Material
    stretches: tuple[Stretch, ...]  # the part of each run that was fitted
    window: Window
    intervals: pd.DataFrame
    selection: pd.DataFrame
    notes: tuple[str, ...]
    folds: tuple[Material, ...]
    groups: tuple[tuple[int, ...], ...]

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

    def predict(self, run: Run | Programme) -> Floats:
        """The mass at each of a run's samples, on the same basis as `run.mass`, or along a programme.

        Drying is not modelled, so the curve is scaled to meet the run where the window begins.
        """
        if isinstance(run, Programme):
            return self.material.simulate(run).mass
        stretch = locate(as_runs(run)[0], self.window)
        return stretch.dry_mass * _on_dry_basis(self.material, stretch).mass

    def curves(self, run: Run) -> Simulation:
        """Mass and each component's loss rate along a run, as fractions of its dry mass."""
        return _on_dry_basis(self.material, locate(run, self.window))

    def forecast(self, programme: Programme) -> pd.DataFrame:
        """Mass (with its 95% band, low to high) and loss rate of the dry material along any programme."""
        curves = self.material.simulate(programme)
        margin = jackknife_margin([fold.simulate(programme).mass for fold in self.folds]) if self.folds else np.nan
        low, high = (np.clip(curves.mass + sign * margin, 0, 1) for sign in (-1, 1))
        columns = {"time": curves.time, "temperature": curves.temperature, "mass": curves.mass}
        table = pd.DataFrame(columns | {"low": low, "high": high, "rate": curves.rate})
        return annotate(table, units={"time": "s", "temperature": "K", "rate": "1/s"})

    def time_to_loss(self, loss: float, temperature: float) -> pd.Series:
        """The `time` in s, with `low` and `high`, to lose a fraction of the dry mass at a fixed temperature (K)."""
        time = self.material.time_to_loss(loss, temperature)
        others = [fold.time_to_loss(loss, temperature) for fold in self.folds]
        factor = float("nan")
        if others and np.isfinite([time, *others]).all():
            factor = float(np.exp(min(float(jackknife_margin(np.log(others))), 100)))
        return pd.Series({"time": time, "low": time / factor, "high": time * factor})

    def with_material(self, material: Material) -> "Fit":
        """The same runs against parameters set by hand, which have no intervals."""
        notes = (
            "The parameters were set by hand, so they have no intervals.",
            *basis_notes(self.stretches, self.window),
        )
        return replace(self, material=material, intervals=self.intervals * np.nan, notes=notes, folds=())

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


def _on_dry_basis(material: Material, stretch: Stretch) -> Simulation:
    """The curves along a whole run, as fractions of the mass at the start of its stretch."""
    curves = material.simulate(stretch.run)
    dry = max(float(curves.mass[stretch.first]), 1e-9)
    return replace(curves, mass=curves.mass / dry, rates=curves.rates / dry)


def _residual(material: Material, stretch: Stretch) -> Floats:
    mass = material.mass_along(stretch.run)
    return stretch.mass - mass[stretch.samples] / max(float(mass[stretch.first]), 1e-9)


def _root_mean_square(residuals: Sequence[Floats]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(residuals) ** 2)))
