"""A planned design: its runs, what they will be able to tell, and the sheet to take to the bench."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import fdtri, ncfdtr

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.files import FilePath, write_file
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.tables import annotate, split_unit, to_csv, to_xlsx, units_of
from chemwidgets.doe.planning.classical import resolution_of, two_level_signs
from chemwidgets.doe.regression.effects import Plane, plane
from chemwidgets.doe.regression.least_squares import Decomposition, decompose
from chemwidgets.doe.space.factors import Settings, Space
from chemwidgets.doe.space.regions import Region
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN, Plan, with_plan
from chemwidgets.doe.space.terms import MAX_COEFFICIENTS, Basis, Term, n_columns, resolve_terms, term_names
from chemwidgets.doe.space.whole_plots import WholePlots

ROMAN = dict(enumerate(["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X"], start=1))
_MOST_FACTORS_FOR_TRIPLES = 8
_VARIANCE_RATIO = 1.0  # in planning a split-plot, whole plots are taken to vary as much as their runs


@dataclass(frozen=True, eq=False, repr=False)
class Design(Printable):
    """Runs to make, in random order, as `design`, `augment` and `settle` give.

    Where runs are added to an experiment, the power, aliases and variance count the earlier runs too.

    Attributes
    ----------
    kind : str
        The name of the design.
    reason : str
        Why it suits the factors and the budget.
    basis : Basis
        The model that it is judged for. `terms` names its terms.
    region : Region
        The coded settings that the ranges and constraints allow.
    points : array
        The coded runs: any earlier usable ones, then the new ones.
    n_runs : int
        How many new runs there are.
    plan : Plan
        The factors, responses and constraints that the run sheet records.
    earlier : DataFrame or None
        The table that these runs add to.
    plots : WholePlots or None
        Each run's whole plot, in a split-plot.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> plan = doe.design({"time (min)": (20, 60), "temp (°C)": (55, 75)}, "full factorial")
    >>> plan.n_runs, plan.terms
    (7, ['time', 'temp', 'time*temp'])
    """

    kind: str
    reason: str
    basis: Basis
    region: Region
    points: Floats
    n_runs: int
    plan: Plan
    earlier: pd.DataFrame | None = None
    plots: WholePlots | None = None

    plot = Plots("chemwidgets.doe.plots", "power", "variance")

    @property
    def caption(self) -> Caption:
        """:meta private:"""
        return Caption(f"Planned {self.kind} of {self.n_runs} {'runs' if self.earlier is None else 'more runs'}")

    @property
    def space(self) -> Space:
        """:meta private:"""
        return self.basis.space

    @cached_property
    def layout(self) -> Layout:
        """:meta private:"""
        return Layout(self.space, self.points)

    @property
    def terms(self) -> list[str]:
        """The model that the design is judged for."""
        return term_names(self.basis.terms, self.space)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The new runs in the order to make them, in natural units."""
        points = self.points[-self.n_runs :]
        settings = self.space.decode(points)
        settings = settings.apply(lambda c: c.map(lambda v: float(f"{v:.10g}")) if c.dtype.kind == "f" else c)
        done = 0 if self.earlier is None else len(self.earlier)
        columns: dict[str, Integers] = {self.plan.order: np.arange(1, self.n_runs + 1) + done}
        if self.plan.block:
            columns[self.plan.block] = self.space.natural(len(self.space.factors) - 1, points[:, -1])
        if self.plots:
            columns[self.plots.name] = self._plot_labels(self.plots.name, self.plots.codes[-self.n_runs :])
        table = pd.concat([pd.DataFrame(columns), settings], axis=1)
        return annotate(table, units={factor.name: factor.unit for factor in self.space.factors if factor.unit})

    def _plot_labels(self, name: str, codes: Integers) -> Integers:
        """Numbered on from the highest number that the earlier runs use."""
        used = [] if self.earlier is None else pd.to_numeric(self.earlier[name], errors="coerce").dropna().tolist()
        return np.asarray(codes - codes.min() + int(max(used, default=0)) + 1)

    def run_sheet(self) -> pd.DataFrame:
        """Give the table to fill in at the bench.

        Returns
        -------
        DataFrame
            Every run, with empty cells for the results and a column by which the filled sheet is recognised.
        """
        sheet, units = self.table.copy(), units_of(self.table)
        if self.earlier is not None:
            units = units_of(self.earlier) | units
            sheet = pd.concat([self.earlier.drop(columns=PLAN_COLUMN, errors="ignore"), sheet], ignore_index=True)
        for response in self.plan.responses:
            if response not in sheet.columns:
                name, unit = split_unit(response)
                sheet[name], units[name] = np.nan, unit
        return annotate(with_plan(sheet, self.plan), units=units)

    def save(self, path: FilePath) -> None:
        """Write the run sheet to a file.

        Parameters
        ----------
        path : str or Path
            Ending in .xlsx or .csv.
        """
        writers: dict[str, Callable[[pd.DataFrame], bytes]] = {".xlsx": to_xlsx, ".csv": to_csv}
        require_choice(suffix := Path(path).suffix.lower(), writers, "kind of run sheet ending in")
        write_file(path, writers[suffix](self.run_sheet()))

    @cached_property
    def decomposition(self) -> Decomposition:
        """:meta private:"""
        return decompose(self.basis, self.points)

    @cached_property
    def _whitened(self) -> Decomposition:
        fit = self.decomposition
        return fit.with_rows(self.plots.scaled(fit.matrix, _VARIANCE_RATIO, -0.5)) if self.plots else fit

    @cached_property
    def df_whole_plots(self) -> int:
        """The degrees of freedom that a split-plot leaves for the error between its whole plots."""
        return len(self.plots.spectrum(self.decomposition.q)[0]) if self.plots else 0

    def _degrees(self, span: range) -> int:
        """Of the error that some columns are tested by."""
        if not self.plots:
            return self.df_residual
        columns = self.decomposition.matrix[:, span]
        between = np.allclose(
            self.plots.sums(columns)[self.plots.codes], columns * self.plots.sizes[self.plots.codes, None]
        )
        return self.df_whole_plots if between else self.df_residual - self.df_whole_plots

    @property
    def df_residual(self) -> int:
        """How many runs are left over to estimate the noise from."""
        return int(np.subtract(*self.decomposition.matrix.shape))

    @property
    def d_efficiency(self) -> float:
        """The determinant of XᵀX to the power 1/p, over the runs. It is 1 for an orthogonal two-level design."""
        if self.decomposition.aliases:
            return 0.0
        return float(np.exp(np.log(self.decomposition.r.diagonal() ** 2).mean()) / len(self.points))

    @cached_property
    def resolution(self) -> int | None:
        """Of a two-level fraction, found from its runs; None for any other design."""
        signs = two_level_signs(self.points, self.space)
        found = None if signs is None else resolution_of(signs)
        return found if found and found >= 3 else None  # below that, it is no fraction

    @cached_property
    def aliases(self) -> pd.DataFrame:
        """For each term up to second order, those that it cannot be told from, and those it is correlated with."""
        space = self.space
        curved = self.layout.curved
        terms = list(dict.fromkeys([*self.basis.terms, *resolve_terms("saturated", space, curved)]))
        terms = terms if n_columns(terms, space) <= MAX_COEFFICIENTS else list(self.basis.terms)
        shown = len(terms)
        if len(space.settable) <= _MOST_FACTORS_FOR_TRIPLES and self.resolution:
            terms += [term for term in combinations(space.settable, 3) if term not in terms]
        every = Basis(space, tuple(terms))
        columns = every.matrix(self.points)
        columns = columns - columns.mean(axis=0)
        lengths = np.linalg.norm(columns, axis=0)
        columns /= np.where(lengths > 1e-9, lengths, np.inf)
        starts = [span.start for span in every.spans.values()]
        overlap = np.abs(columns.T @ columns)
        overlap = np.maximum.reduceat(np.maximum.reduceat(overlap, starts, axis=0), starts, axis=1)
        names = np.array([every.name(term) for term in terms], dtype=object)
        rows = []
        for position, row in enumerate(overlap[:shown]):
            others = np.arange(len(terms)) != position
            whole, partial = others & (row > 1 - 1e-9), others & (row > 1e-6) & (row <= 1 - 1e-9)
            confounded = [*names[whole]] if row[position] else ["Intercept"]
            rows.append((", ".join(confounded), listing(names[partial], 4), row[partial].max(initial=0)))
        index = pd.Index(names[:shown], name="term")
        return pd.DataFrame(rows, index=index, columns=["confounded_with", "correlated_with", "largest_correlation"])

    def power(self, effect: float, noise: float = 1.0) -> pd.Series:
        """Find each term's chance of being significant at the 5% level, if it is real.

        Parameters
        ----------
        effect : float
            How far the term moves the response, in the response's unit. That is from low to high for a factor or
            product, from the centre to an end for a square, and between two levels for a qualitative factor.
        noise : float
            The standard deviation of replicates, in the same unit. In a split-plot, whole plots are taken to scatter by
            as much again.

        Returns
        -------
        Series
            A chance from 0 to 1 for each term.
        """
        if not (effect > 0 and noise > 0):
            raise InputError("The effect and the noise must both be above 0.")
        fit, powers = self._whitened, {}
        for term, span in fit.basis.spans.items():
            if fit.basis.is_fixed(term):
                continue
            precision = np.linalg.inv(fit.covariance[span.start : span.stop, span.start : span.stop])
            signal = min(shape @ precision @ shape for shape in self._unit_effects(term, len(span)))
            critical = fdtri(len(span), df := self._degrees(span), 0.95)
            centrality = min(signal * (effect / noise) ** 2, 1e5)
            powers[fit.basis.name(term)] = 1 - ncfdtr(len(span), df, centrality, critical)
        return pd.Series(powers, name="power", dtype=float).rename_axis("term")

    def _unit_effects(self, term: Term, width: int) -> Sequence[Floats]:
        """Coefficients with which a term moves the response by 1; the hardest to detect sets its power."""
        if len(term) == 1 and width > 1:
            return [(a - b)[1:] / 2 for a, b in combinations(np.eye(width + 1), 2)]
        blend = sum(index in self.space.components for index in term)
        size = blend**blend if blend else 1.0 if len(set(term)) < len(term) else 0.5
        return list(size * np.eye(width))

    def prediction_variance(self, table: pd.DataFrame) -> Floats:
        """Find how precise the fitted mean will be at some settings.

        Parameters
        ----------
        table : DataFrame
            A row of settings for each point, in the factors' own units.

        Returns
        -------
        array of float
            Each variance, as a multiple of the noise variance.
        """
        return self._whitened.variance_at(self.decomposition.basis.matrix(self.space.encode(table)))

    def variance_map(self, x: str, y: str, settings: Settings | None = None) -> tuple[Plane, Floats]:
        """The same over two factors, as [row of y, column of x]; NaN where a constraint forbids.

        :meta private:
        """
        grid = plane(self.layout, x, y, settings)
        variance = self._whitened.variance_at(self.decomposition.basis.matrix(grid.points))
        allowed = self.region.meets_constraints(grid.points)
        return grid, grid.shape(np.where(allowed, variance, np.nan))

    @property
    def summary(self) -> str:
        """The kind of design and its size, in a sentence."""
        resolution = f", resolution {ROMAN.get(self.resolution, self.resolution)}" if self.resolution else ""
        count = f"{self.n_runs} runs" if self.earlier is None else f"{self.n_runs} more runs"
        count += f" in {len(set(self.plots.codes[-self.n_runs :]))} whole plots" if self.plots else ""
        return f"{self.kind[0].upper()}{self.kind[1:]}{resolution}: {count}."

    @property
    def notes(self) -> list[str]:
        """What to know before starting."""
        notes = []
        if self.decomposition.aliases:
            notes.append(f"These runs cannot estimate {listing(self.decomposition.aliases)} beside the other terms.")
        if self.df_residual == 0:
            notes.append("No run is left over to estimate the noise. Add centre points or a replicate.")
        elif self.plots and self.df_whole_plots < 2:
            notes.append("Too few whole plots are left over to test what is hard to change. Add a replicate.")
        new = self.points[-self.n_runs :]
        for index in self.space.of_kind("numeric"):
            if np.abs(new[:, index]).max() > 1 + 1e-9:
                low, high = self.space.natural(index, np.array([new[:, index].min(), new[:, index].max()]))
                notes.append(
                    f"{self.space.names[index]} goes beyond its range, from {figures(low, 4)} to {figures(high, 4)}."
                )
        return notes

    def _sections(self) -> list[Section]:
        return [self.summary, self.reason, *self.notes, self.table]
