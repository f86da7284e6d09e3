"""The report of a fit."""

from importlib.metadata import version

import pandas as pd

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import figure_code
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import variable, writing_script
from chemwidgets.common.units import GAS_CONSTANT
from chemwidgets.tga import tables
from chemwidgets.tga.captions import celsius_range
from chemwidgets.tga.code import fit_code, runs_code
from chemwidgets.tga.fitting.mass_curves import MAX_ORDER
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.measured.runs import notes_on

_BY_HAND = ("The parameters were set by hand, not fitted, and so have no confidence intervals.",)


def describe(fit: Fit) -> Document:
    drawn = [fit.plot.masses(), fit.plot.components(), fit.plot.residuals()]
    exhibits = [
        tables.summary(fit.runs),
        tables.intervals(fit),
        tables.parameters(fit, limits=False),
        tables.errors(fit),
    ]
    if len(fit.selection) > 1 and not fit.is_adjusted:
        drawn.append(fit.plot.selection())
        exhibits.append(tables.selection(fit))
    with writing_script():
        variable("result", fit)
        lines = [
            "from chemwidgets import tga\n",
            *runs_code(fit.runs, [run.origin for run in fit.runs]),
            *fit_code(fit.options, fit.material if fit.is_adjusted else None),
            *(figure_code(each, f"figure-{number}.png") for number, each in enumerate(drawn, start=1)),
        ]
    return Document(
        "Pyrolysis kinetics from thermogravimetry",
        fit.caption,
        f"{fit.verdict} The residue is {fit.residue:.1%}.",
        _reading(fit),
        " ".join([_model(fit), *(_BY_HAND if fit.is_adjusted else (_search(fit), _count(fit), _intervals(fit)))]),
        drawn,
        exhibits,
        [*fit.notes, *notes_on(fit.runs)],
        "\n".join(lines) + "\n",
    )


def _reading(fit: Fit) -> pd.DataFrame:
    """Said once, if every file was read alike."""
    first, *others = (run.reading for run in fit.runs)
    return first if all(map(first.equals, others)) else fit.reading


def _model(fit: Fit) -> str:
    rates, count = listing((figures(run.heating_rate) for run in fit.runs), 60), fit.n_components
    reactions = f"{count} independent parallel reactions, each" if count > 1 else "one reaction"
    return (
        f"The mass {'curves' if len(fit.runs) > 1 else 'curve'}, with the main ramp measured at {rates} K/min, "
        f"{'were' if len(fit.runs) > 1 else 'was'} analysed from {celsius_range(fit.window)} with chemwidgets "
        f"{version('chemwidgets')}, relative to each run's mass at the start of that range. Mass loss was modelled as "
        f"{reactions} following dα/dt = A·exp(−E/RT)·(1 − α)ⁿ with R = {GAS_CONSTANT:.5f} J/(mol K), and an inert "
        "residue. The rate law was integrated along each run's measured temperature."
    )


def _search(fit: Fit) -> str:
    order = fit.options["order"]
    orders = (
        f"Each order n was fitted between 0 and {MAX_ORDER:g}"
        if order is None
        else f"The order n was fixed at {order:g}"
    )
    return (
        "E, A and the mass fractions were fitted to all runs at once, with equal weight for each run, by bounded "
        f"Levenberg-Marquardt least squares (Marquardt, 1963). {orders}."
    )


def _count(fit: Fit) -> str:
    if fit.options["n_components"]:
        return "The number of reactions was given, not chosen from the data."
    if len(fit.groups) > 2:
        return (
            "The number of reactions was chosen by cross-validation (Stone, 1974), leaving out one heating programme "
            "at a time: a reaction was kept if it cut the error on the left-out runs by 10%."
        )
    return (
        "The number of reactions was chosen by the Bayesian information criterion (Schwarz, 1978), on the effective "
        "number of independent points."
    )


def _intervals(fit: Fit) -> str:
    linear = (
        "the linearised interval, with the number of points reduced for the lag-one autocorrelation of the residuals"
    )
    if fit.folds:
        return f"Each 95% interval is the wider of the jackknife over heating programmes (Tukey, 1958) and {linear}."
    return f"One heating programme gives no interval for E, A or n. The 95% interval of a fraction is {linear}."
