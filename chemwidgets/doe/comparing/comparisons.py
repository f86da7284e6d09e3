"""Which levels of a factor differ: every pair by Tukey's test, or each against a control by Dunnett's."""

from dataclasses import dataclass, replace
from string import ascii_letters

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_confidence, listing, require_choice
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.doe.comparing.distributions import dunnett, tukey
from chemwidgets.doe.regression.least_squares import decompose
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import level_name
from chemwidgets.doe.space.terms import Basis, Curvature, in_order

_MOST_SETTINGS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """Which levels of a factor differ, as `compare` gives.

    Attributes
    ----------
    model : Model
        The one that the means come from.
    factor : str
        The one whose levels are compared.
    control : str or None
        The level that the others are compared with. None if every pair is.
    confidence : float
        For all the comparisons together.
    means : DataFrame
        Each level's adjusted `mean` in the response's unit, its limits, and `letters`. Levels that share a letter
        cannot be told apart.
    differences : DataFrame
        On the modelled scale, with limits and p-values that hold for all at once.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.compare(doe.fit(doe.example(), "yield", terms="saturated"), "time").means["letters"].to_dict()
    {'20': 'b', '40': 'a', '60': 'a'}
    """

    model: Model
    factor: str
    control: str | None
    confidence: float
    means: pd.DataFrame
    differences: pd.DataFrame

    plot = Plots("chemwidgets.doe.plots", means="level_means", differences="level_differences")

    @property
    def method(self) -> str:
        """The name of the test."""
        return "Tukey's test" if self.control is None else "Dunnett's test"

    @property
    def caption(self) -> Caption:
        """:meta private:"""
        others = ["Other factors are mid-range, or averaged over their levels"] * (len(self.model.factors) > 1)
        return self.model.caption.adding(f"{self.method}, at {percent(self.confidence)} over all comparisons", *others)

    @property
    def verdict(self) -> str:
        """The finding in words."""
        found = self.differences[self.differences["p_value"] < 1 - self.confidence]
        if self.control is not None:
            sides = {"above": found[found["difference"] > 0], "below": found[found["difference"] < 0]}
            parts = [f"{side} it: {listing(rows['level'])}" for side, rows in sides.items() if len(rows)]
            clear = f"Against {self.control}, {self.method} finds these {'; and '.join(parts)}."
            return clear if parts else f"By {self.method}, no level of {self.factor} differs from {self.control}."
        if not len(found):
            return f"By {self.method}, no two levels of {self.factor} differ."
        top = self.means["mean"].idxmax()
        beaten = {*found.loc[found["level"] == top, "against"], *found.loc[found["against"] == top, "level"]}
        tied = [level for level in self.means.index if level != top and level not in beaten]
        rest = f"but cannot be told from {listing(tied)}" if tied else "and clearly above every other"
        highest = f"{self.factor} {top} is highest, at {figures(self.means['mean'].max(), 4)}"
        return f"By {self.method}, {len(found)} of {len(self.differences)} pairs differ. {highest}, {rest}."

    @property
    def notes(self) -> list[str]:
        """What qualifies the finding."""
        model, index = self.model, self.model.space.index(self.factor)
        products = [t for t, (_, _, p) in model.term_tests.items() if index in t and len(t) > 1 and p < 0.05]
        names = listing(model.study.pretty(model.basis.name(term)) for term in products)
        notes = [f"The differences change with other factors ({names}); these are their averages."] * bool(products)
        return notes + [
            f"{self.factor} is confounded with {listing(rivals)}."
            for rivals in [model.rivals.get(self.factor)]
            if rivals
        ]

    def _sections(self) -> list[Section]:
        return [self.verdict, *self.notes, self.means, self.differences]


def comparable(model: Model) -> list[str]:
    """The factors whose levels `compare` can take.

    Parameters
    ----------
    model : Model

    Returns
    -------
    list of str
        The qualitative factors in the model, or its one numeric factor if that has a few settings.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.comparable(doe.fit(doe.example(), "yield", ["temp"]))
    ['temp']
    """
    space, points = model.space, model.study.points
    lone = [
        i for i in space.of_kind("numeric") if len(space.settable) == 1 and len(set(points[:, i])) <= _MOST_SETTINGS
    ]
    used = [index for index in (*space.of_kind("qualitative"), *lone) if (index,) in model.basis.spans]
    return [space.names[index] for index in used] if model.df_residual > len(lone) else []


def compare(model: Model, factor: str, control: float | str | None = None, *, confidence: float = 0.95) -> Comparison:
    """Compare the levels of a factor, allowing for the model's other terms and for the number of comparisons.

    Parameters
    ----------
    model : Model
        Any kind. A split-plot's comparisons use the error that belongs to them.
    factor : str
        A factor in the model. A numeric one, of up to 12 settings, is fitted again with those as levels.
    control : str or float, optional
        With it, each level is compared with this one by Dunnett's test. Without, every pair is by Tukey's.
    confidence : float
        For all the comparisons together, between 0 and 1.

    Returns
    -------
    Comparison
        Its `verdict`, `means` and `differences`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> doe.compare(model, "catalyst", control=2).verdict
    "Against 2, Dunnett's test finds these above it: 4."
    """
    require_choice(factor, model.factors, "factor")
    index, confidence = model.space.index(factor), checked_confidence(confidence)
    model = model if model.space.factors[index].levels else _with_levels(model, index)
    if (index,) not in model.basis.spans:
        raise InputError(f"{factor} is not in the model, so its levels cannot differ. Add it.")
    levels = np.array(model.space.factors[index].levels, dtype=object)
    points = model.space.sweep(model.study.point(average=True), index, np.arange(len(levels), dtype=float))
    rows = model.basis.matrix(points)
    if control is None:
        against, level = np.triu_indices(len(levels), 1)
    else:
        base = int(model.space.coded_value(index, control))
        level, against = np.delete(np.arange(len(levels)), base), np.full(len(levels) - 1, base)
    loadings = model.noise * rows @ model.whitened.r_inverse
    covariance, centres = loadings @ loadings.T, rows @ model.estimates
    errors = np.sqrt(covariance[level, level] + covariance[against, against] - 2 * covariance[level, against])
    df = np.full(len(level), model.test_degrees(model.basis.spans[index,]))
    if not (errors > 0).all() or np.isnan(df).any():
        raise InputError(
            f"The model leaves no error to judge the levels of {factor} by. Use fewer terms, or repeat runs."
        )
    if control is None:
        largest = tukey(len(levels))
    else:
        directions = (loadings[level] - loadings[against]) / errors[:, None]
        largest = dunnett(directions @ directions.T)
    gaps, p_values, margins = centres[level] - centres[against], np.empty(len(level)), np.empty(len(level))
    for each in np.unique(df):
        p_values[df == each] = largest.tail(np.abs(gaps / errors)[df == each], each)
        margins[df == each] = largest.limit(confidence, each) * errors[df == each]
    differences = pd.DataFrame(
        {"level": levels[level], "against": levels[against], "difference": gaps, "std_error": errors}
        | {"low": gaps - margins, "high": gaps + margins, "p_value": p_values}
    )

    alike = np.ones((len(levels),) * 2, dtype=bool)
    alike[level, against] = alike[against, level] = p_values >= 1 - confidence
    low, high = model.limits(points, np.inf, confidence)
    letters = _letters(alike, np.argsort(-centres)) if control is None else np.where(alike[base], "a", "")
    columns = {"mean": model.transform.inverse(centres), "low": low, "high": high, "letters": letters}
    means = pd.DataFrame(columns, pd.Index(levels, name=factor))
    return Comparison(model, factor, None if control is None else levels[base], confidence, means, differences)


def _with_levels(model: Model, index: int) -> Model:
    """The model with a numeric factor's settings as levels, which take the place of its powers."""
    runs, factor = model.study, model.space.factors[index]
    settings, codes = np.unique_inverse(runs.points[:, index].round(10))
    if factor.kind == "component" or len(settings) > _MOST_SETTINGS:
        raise InputError(f"{factor.name} has no few levels to compare. See its profile instead.")
    names = tuple(level_name(float(f"{value:.8g}")) for value in runs.space.natural(index, settings))
    factors = tuple(replace(f, levels=names, step=None) if f is factor else f for f in runs.space.factors)
    points = runs.points.copy()
    points[:, index] = codes
    runs = replace(runs, space=replace(runs.space, factors=factors, pooled=()), points=points)
    fixed = [term for term in model.basis.terms if term[0] in runs.space.nuisance]
    terms = {
        tuple(sorted([*(other for other in term if other != index), *[index] * (index in term)]))
        for term in model.basis.terms
        if term not in fixed and not isinstance(term, Curvature)
    }
    fit = decompose(Basis(runs.space, (*fixed, *in_order(terms))), points)
    return replace(model, study=runs, decomposition=fit, asked=(), chosen_by=None)


def _letters(alike: Mask, order: np.ndarray) -> list[str]:
    """A letter for each of enough groups that any two levels that are alike share one, and no others do."""
    alike, groups = alike[np.ix_(order, order)], []
    covered = np.zeros_like(alike)
    while (open_pairs := np.argwhere(alike & ~covered)).size:
        group = np.isin(np.arange(len(alike)), open_pairs[0])
        fitting = alike[group].all(axis=0)
        for level in np.flatnonzero(fitting):
            if fitting[level]:
                fitting &= alike[level]
        covered |= np.outer(fitting, fitting)
        groups.append(fitting)
    names = [ascii_letters[at % 52] + (str(at // 52) if at >= 52 else "") for at in range(len(groups))]
    return ["".join(name for name, group in zip(names, groups, strict=True) if group[at]) for at in np.argsort(order)]
