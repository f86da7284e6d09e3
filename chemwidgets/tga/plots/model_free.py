"""E against conversion."""

from collections.abc import Iterable

import numpy as np

from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.tga.model_free.energies import ISOCONVERSIONAL_METHODS, Energies


@figure
def energies(result: Energies, others: Iterable[Energies] = ()) -> Plot:
    """One method's E against conversion, with its confidence band.

    Parameters
    ----------
    result : Energies
        As `isoconversional` gives it.
    others : list of Energies
        The results of other methods, to draw beside it.

    Returns
    -------
    Plot
        In kJ/mol.
    """
    # An interval at either end of the conversion can be many times E, so the estimates set the axis.
    others = list(others)
    estimates = np.concatenate([[0], *(table.arrays("E")[0] / 1000 for table in (result, *others))])
    limits = 1.1 * np.nanmin(estimates), 1.2 * np.nanmax(estimates)
    y = Axis("E (kJ/mol)", limits=limits if limits[1] > 0 and result.method != "kissinger" else None, include=(0,))
    plot = Plot("Activation energy against conversion", Axis("Conversion", limits=(0, 1)), y, height=380)
    for table in (result, *others):
        E, low, high = (table[name] / 1000 for name in ("E", "low", "high"))
        name, colour = ISOCONVERSIONAL_METHODS[table.method], list(ISOCONVERSIONAL_METHODS).index(table.method)
        if len(table) == 1 or table.method == "kissinger":
            plot.error_bars(table.index, low, high).points(
                table.index, E, name, colour="ink", marker="diamond", size=10
            )
            continue
        plot.line(table.index, E, name, colour=colour, width=3 if table is result else 1.2)
        if table is result and low.notna().any():
            plot.band(table.index, low, high, f"{percent(table.confidence)} confidence interval", colour=colour)
    return plot.captioned(result.caption)
