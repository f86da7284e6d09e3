"""Which mechanism: the ranking of the models, and master plots."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from chemwidgets.common.errors import require_choice
from chemwidgets.common.plotting import Axis, Colour, Plot, figure
from chemwidgets.tga.fitting.master_plots import CONVERSIONS, MasterKind, measured_master, model_master
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.physics.mechanisms import AVRAMI, PROUT_TOMPKINS, Law

_REFERENCES = {
    "First order": Law(),
    "Second order": Law(order=2),
    "Avrami-Erofeev, n = 2": Law(AVRAMI, 2),
    "Contracting volume": Law("contracting volume"),
    "1D diffusion": Law("1D diffusion"),
    "3D diffusion": Law("3D diffusion"),
    "Prout-Tompkins": Law(PROUT_TOMPKINS, initial_conversion=1e-3),
}
_STANDINGS: dict[str, Colour] = {"chosen": 0, "cannot be told apart": 1, "needs more steps": 2, "worse": "muted"}


@figure
def ranking(fit: Fit) -> Plot:
    """The error of each scheme and mechanism that was tried: on a left-out rate, if there are three or more.

    Parameters
    ----------
    fit : Fit
        As `tga.fit` gives it.

    Returns
    -------
    Plot
        A bar for each model, coloured by its standing.
    """
    table, is_tested = fit.ranking.iloc[::-1], len(fit.groups) > 2
    names = [
        (mechanism if scheme == "parallel" else scheme) + f" ({count}{', lag' * bool(lag)})"
        for scheme, mechanism, count, lag in table[["scheme", "mechanism", "n_components", "thermal_lag"]].to_numpy()
    ]
    x = Axis(f"RMSE, {'rate left out' if is_tested else 'fitted'} (%)", include=(0,))
    plot = Plot(
        "Error by model", x, Axis("Model (components)", categories=names), height=max(200, 70 + 22 * len(names))
    )
    errors = 100 * table["held_out_rmse" if is_tested else "rmse"].to_numpy()
    for standing, colour in _STANDINGS.items():
        if len(rows := np.flatnonzero(table["standing"] == standing)):
            plot.bars(rows, errors[rows], standing.capitalize(), colour=colour, horizontal=True)
    return plot.captioned(replace(fit, is_adjusted=False).caption)


@figure
def master(fit: Fit, kind: Literal["y", "z"] = "y") -> Plot:
    """The runs' own rate law among those of the mechanisms. It takes the whole loss as one step, with one E.

    Parameters
    ----------
    fit : Fit
        As `tga.fit` gives it.
    kind : {"y", "z"}
        "y" draws f(α), and "z" draws f(α)·g(α), each relative to its value at half conversion.

    Returns
    -------
    Plot
        Against conversion.
    """
    require_choice(kind, get_args(MasterKind), "kind of master plot")
    E, measured = measured_master(fit, kind)
    top = max(2.5 if kind == "y" else 1.6, min(1.1 * float(np.nanmax(measured, initial=0)), 6))
    label = "f(α) / f(0.5)" if kind == "y" else "f(α)·g(α), relative to α = 0.5"
    plot = Plot(f"Master plot {kind}(α)", Axis("Conversion α", limits=(0, 1)), Axis(label, limits=(0, top)), height=380)
    fine = np.linspace(0.02, 0.98, 97)
    for colour, (name, law) in enumerate(_REFERENCES.items()):
        plot.line(fine, model_master(law, fine, kind), name, colour=colour, width=1.2)
    if fit.n_components == 1:
        fitted = model_master(fit.material.components[0].law, fine, kind)
        plot.line(fine, fitted, "Fitted", colour="ink", width=2, dashed=True)
    plot.points(np.tile(CONVERSIONS, len(measured)), measured.ravel(), "Runs", colour="ink", size=5)
    return plot.captioned(fit.caption.adding(f"The whole loss is taken as one step, with E = {E / 1000:.0f} kJ/mol"))
