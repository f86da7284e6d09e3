"""A fitted material: how well it matches its runs, and what it predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, overload

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_confidence, listing
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.results import Result
from chemwidgets.common.tables import annotate
from chemwidgets.tga.captions import caption_of, celsius_range, describe_programme, marked
from chemwidgets.tga.fitting import caveats
from chemwidgets.tga.fitting.forecasts import Forecast, Forecaster, Model
from chemwidgets.tga.fitting.uncertainty import jackknife_margin
from chemwidgets.tga.measured.runs import Run, Wording, as_runs, describe_reading, notes_on, reading_of
from chemwidgets.tga.measured.windows import Stretch, Window, basis_notes, describe, locate
from chemwidgets.tga.model_free.energies import Energies, isoconversional
from chemwidgets.tga.physics.materials import UNITS, Material, Simulation
from chemwidgets.tga.physics.mechanisms import NTH_ORDER
from chemwidgets.tga.physics.programmes import Programme

_CHECKED_CONVERSIONS = tuple(np.linspace(0.02, 0.98, 49))


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """The kinetics that `fit` found, how well they match the runs, and what they predict.

    Print it, or start from `verdict`, `components`, `plot` and `forecast`.

    Attributes
    ----------
    material : Material
        The fitted reactions.
    stretches : tuple
        The part of each run that was fitted.
    window : (float, float)
        The temperatures that were analysed, in K.
    intervals : DataFrame
        The 95% limits that `components` shows.
    selection : DataFrame
        The errors of each number of components that was tried, as fractions of the dry mass.
    ranking : DataFrame
        The errors of each scheme and mechanism that was tried, and which cannot be told apart.
    notes : tuple of str
        The basis of the mass, and what the runs cannot vouch for.
    folds : tuple of Material
        The refits without each of `groups`.
    groups : tuple of tuple of int
        The positions of the runs that share a heating rate, and so are left out together.
    options : dict
        The keywords that `fit` was given.
    thermal_lag : float
        The seconds by which the sample follows its thermocouple. Every curve includes it.
    fold_lags : tuple of float
        The same for each of `folds`.
    is_adjusted : bool
        Whether the parameters were set by hand, through `with_material`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> result = tga.fit(tga.example(), n_components=3, mechanism="nth order", scheme="parallel")
    >>> result.components["fraction"].round(1).tolist()
    [0.2, 0.4, 0.1]
    """

    material: Material
    stretches: tuple[Stretch, ...]  # the part of each run that was fitted
    window: Window
    intervals: pd.DataFrame
    selection: pd.DataFrame
    ranking: pd.DataFrame
    notes: tuple[str, ...]
    folds: tuple[Material, ...]
    groups: tuple[tuple[int, ...], ...]
    options: Mapping[str, Any]
    thermal_lag: float = 0.0
    fold_lags: tuple[float, ...] = ()
    is_adjusted: bool = False

    plot = Plots("chemwidgets.tga.plots", "masses", "components", "residuals", "selection", "ranking", "master")
    _describe = "chemwidgets.tga.report:describe"

    @cached_property
    def caption(self) -> Caption:
        """The files, the basis, the window and whatever was fixed."""
        names = {"n_components": "components", "thermal_lag": "thermal lag (s)"}
        fixed = {
            names.get(name, name): value for name, value in self.options.items() if name not in ("window", "quick")
        }
        held = [f"{name} = {_words(value)}" for name, value in fixed.items() if value is not None]
        caption, span = caption_of(self.runs, self.wording.of_dry), celsius_range(self.window)
        caption = (
            caption.holding(f"window = {span}") if self.options["window"] else caption.adding(f"Fitted from {span}")
        )
        caption = caption.holding(*(["parameters set by hand"] if self.is_adjusted else held))
        return marked(caption, self.runs, self.window, held, self.is_adjusted and self.material.components)

    @property
    def components(self) -> pd.DataFrame:
        """A row a component: E (J/mol), ln_A, order, fraction and mechanism, with 95% intervals."""
        return annotate(self.material.table.join(self.intervals), units=UNITS | {"E_low": "J/mol", "E_high": "J/mol"})

    @property
    def n_components(self) -> int:
        """The number of reactions."""
        return len(self.material.components)

    @property
    def scheme(self) -> str:
        """How the components are joined: a key of `SCHEMES`."""
        return self.material.scheme

    @property
    def residue(self) -> float:
        """As a fraction of the dry mass."""
        return self.material.residue

    @property
    def runs(self) -> tuple[Run, ...]:
        """The runs that were fitted."""
        return tuple(stretch.run for stretch in self.stretches)

    @property
    def wording(self) -> Wording:
        """What figures and sentences call the runs' signal."""
        return self.runs[0].wording

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of each file: its role, its unit, whether that was stated or guessed, and why."""
        return reading_of(self.runs)

    @cached_property
    def residuals(self) -> tuple[Floats, ...]:
        """Measured less fitted mass along each stretch, as a fraction of the dry mass."""
        return tuple(self._models[0].residual(stretch) for stretch in self.stretches)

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
        """The fitted mass along a run or a programme.

        Drying is not modelled, so the curve is scaled to meet a run where the window begins.

        Parameters
        ----------
        run : Run or Programme
            A run need not be one that was fitted.
        confidence : float, optional
            With a level such as 0.95, the result is the table of `prediction`. None gives the mass alone.

        Returns
        -------
        ndarray or DataFrame
            The mass at each sample: on the basis of `run.mass`, or for a programme as a fraction of the dry mass.
        """
        if confidence is not None:
            return self.prediction(run, confidence)
        return (
            self._forecaster.curves(run).mass if isinstance(run, Programme) else self._masses(run, self._models[:1])[0]
        )

    def prediction(self, new: Run | Programme, confidence: float = 0.95) -> pd.DataFrame:
        """The mass of `predict`, with confidence limits.

        Parameters
        ----------
        new : Run or Programme
            A programme gets the limits of `forecast`, and a run those of the jackknife over heating rates.
        confidence : float
            Of the limits.

        Returns
        -------
        DataFrame
            `prediction`, `low` and `high` at each sample.
        """
        if isinstance(new, Programme):
            mass, low, high = self.forecast(new, confidence).arrays("mass", "low", "high")
        else:
            mass, *refits = self._masses(new, self._models)
            confidence = checked_confidence(confidence)
            margin = jackknife_margin(refits, confidence) if refits else np.nan
            low, high = np.maximum(mass - margin, 0), np.minimum(mass + margin, np.maximum(mass, 1))
        return pd.DataFrame({"prediction": mass, "low": low, "high": high})

    def _masses(self, run: Run, models: Sequence[Model]) -> list[Floats]:
        stretch = locate(as_runs(run)[0], self.window)
        return [stretch.dry_mass * model.on_dry_basis(stretch) for model in models]

    def curves(self, run: Run) -> Simulation:
        """The fitted mass and each component's loss rate along a run.

        Parameters
        ----------
        run : Run
            Whose measured temperature is followed.

        Returns
        -------
        Simulation
            In fractions of the run's dry mass.
        """
        curves = self._models[0].simulate(run)
        dry = max(curves.mass[locate(run, self.window).first], 1e-9)
        return replace(curves, mass=curves.mass / dry, rates=curves.rates / dry)

    def forecast(self, programme: Programme | Run, confidence: float = 0.95) -> Forecast:
        """What the dry material would do on any programme, on the basis of the fit.

        Parameters
        ----------
        programme : Programme or Run
            A run stands for its measured temperatures.
        confidence : float
            Of the band, which widens as the programme leaves what the runs covered.

        Returns
        -------
        Forecast
            A table of `time` (s), `temperature` (K), `mass`, `low`, `high`, `rate` (1/s), and `model_free`: the
            mass by the isoconversional method, or NaN where the runs allow none. It has `notes` and `plot`.

        Examples
        --------
        >>> from chemwidgets import tga
        >>> result = tga.fit(tga.example(), n_components=3, mechanism="nth order", scheme="parallel")
        >>> print(f"{result.forecast(tga.Programme(300).ramp(550, 50).hold(120))['mass'].iloc[-1]:.1f}")
        0.6
        """
        table = self._forecaster.table(programme, checked_confidence(confidence), self.model_free)
        heating = (
            f"the temperatures of {programme.name}" if isinstance(programme, Run) else describe_programme(programme)
        )
        caption = marked(self.caption.holding(f"programme = {heating}"), getattr(programme, "corners", heating))
        forecast = Forecast.of(table, caption, confidence)
        forecast.wording = self.wording
        return forecast

    def time_to_loss(self, loss: float, temperature: float, confidence: float = 0.95) -> pd.Series:
        """How long the dry material takes to lose a share of its mass at one temperature.

        Parameters
        ----------
        loss : float
            A fraction of the dry mass.
        temperature : float
            In K.
        confidence : float
            Of the interval.

        Returns
        -------
        Series
            `time`, `low` and `high`, in s. A limit is 0 or inf where the runs set none. `attrs["notes"]` says how
            far this is from what they covered.

        Examples
        --------
        >>> from chemwidgets import tga
        >>> result = tga.fit(tga.example(), n_components=3, mechanism="nth order", scheme="parallel")
        >>> time, low, high = result.time_to_loss(0.05, 473.15)
        >>> bool(low < tga.EXAMPLE_MATERIAL.time_to_loss(0.05, 473.15) < high)
        True
        """
        return self._forecaster.lifetime(loss, temperature, checked_confidence(confidence))

    @property
    def model_free(self) -> Energies | None:
        """Vyazovkin's E and ln A over the same window, which check the forecasts; None if the runs allow none."""
        return _model_free(self.stretches, self.window) if len(self.groups) > 1 else None

    def with_material(self, material: Material) -> "Fit":
        """Set the parameters by hand.

        Parameters
        ----------
        material : Material
            In place of the fitted one.

        Returns
        -------
        Fit
            The same runs against this material. It has errors, but no intervals.
        """
        notes = (
            "The parameters were set by hand, so they have no intervals.",
            *basis_notes(self.stretches, self.window),
        )
        cleared: dict[str, Any] = {"intervals": self.intervals * np.nan, "folds": (), "fold_lags": ()}
        return replace(self, material=material, notes=notes, is_adjusted=True, **cleared)

    @property
    def verdict(self) -> str:
        """The finding in a sentence or two."""
        mechanisms = dict.fromkeys(each.mechanism for each in self.material.components)
        kind = f" ({listing(mechanisms)})" * (list(mechanisms) != [NTH_ORDER])
        noun = "component" if self.scheme == "parallel" else f"{self.scheme} step"
        words = (
            f"{self.n_components} {noun}{f's{kind} match' if self.n_components > 1 else f'{kind} matches'} "
            f"{len(self.runs)} run{'s' * (len(self.runs) > 1)} to {self.rmse:.2%} of the {self.wording.whole}, "
            f"from {describe(self.window[0])} to {describe(self.window[1])}."
        )
        left_out = f" Refitted with a heating rate left out, this model predicts it to {self.held_out_rmse:.2%}."
        return words + left_out * bool(self.folds)

    @property
    def finding(self) -> str:
        """The verdict, and the residue where the runs measure one."""
        at_rate = " at 5 K/min" * ("competing" in self.scheme)
        return self.verdict + f" The residue{at_rate} is {self.residue:.1%}." * (not self.runs[0].is_calorimetric)

    @property
    def choice(self) -> str:
        """Which model was taken, and which others the runs would allow."""
        mechanisms = listing(dict.fromkeys(each.mechanism for each in self.material.components))
        model = f"{self.n_components} {self.scheme} steps" if self.n_components > 1 else "One step"
        if len(self.ranking) > 1:
            ties = next(caveats.ranking_notes(self.ranking), "Every other model does worse, or needs more steps.")
        elif len(self.groups) == 1:
            ties = "At one heating rate any mechanism fits with some E, so no other was tried."
        else:
            ties = "The model was fixed, so no other was tried."
        return f"{model}: {mechanisms}. {ties}"

    @cached_property
    def _models(self) -> list[Model]:
        """The fit itself, then its folds."""
        return [Model(self.material, self.thermal_lag), *map(Model, self.folds, self.fold_lags)]

    @cached_property
    def _forecaster(self) -> Forecaster:
        errors = None if self.is_adjusted else self._held_out_residuals if self.folds else self.residuals
        return Forecaster(self._models, self.stretches, self.window, errors)

    @cached_property
    def _held_out_residuals(self) -> list[Floats]:
        residuals: list[Floats] = [np.array([np.nan])] * len(self.runs)
        for fold, group in zip(self._models[1:], self.groups, strict=False):
            for position in group:
                residuals[position] = fold.residual(self.stretches[position])
        return residuals

    def _sections(self) -> Sequence[Section]:
        shown = ["E", "E_low", "E_high", "ln_A", "order", "fraction", "peak_temperature"]
        shown += [] if self.material.is_plain else [name for name in ("mechanism", "link") if name in self.components]
        findings: list[Section] = [self.finding, self.components[shown], "E is in J/mol."]
        return [*findings, *self.notes, *notes_on(self.runs), *describe_reading(self.runs)]


@lru_cache(maxsize=1)  # a fit that is adjusted by hand keeps its stretches
def _model_free(stretches: tuple[Stretch, ...], window: Window) -> Energies | None:
    runs = [each.run for each in stretches]
    try:
        return isoconversional(runs, "vyazovkin", window=window, conversions=_CHECKED_CONVERSIONS)
    except InputError:
        return None


def _words(value: Any) -> str:
    return f"{value:g}" if isinstance(value, int | float) else value if isinstance(value, str) else listing(value)


def _root_mean_square(residuals: Sequence[Floats]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(residuals) ** 2)))
