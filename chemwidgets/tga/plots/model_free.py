"""E against conversion."""

from collections.abc import Iterable

from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.tga.fitting.model_free import METHODS, Energies


@figure
def energies(result: Energies, others: Iterable[Energies] = ()) -> Plot:
    """One method's E with its confidence band, and beside it the results of `others`."""
    # An interval at either end of the conversion can be many times E, so the estimates set the axis.
    top = 1.5 * result["E"].quantile(0.9) / 1000
    y = Axis("E (kJ/mol)", limits=(0, top) if top > 0 and len(result) > 1 else None, include=(0,))
    plot = Plot("Activation energy against conversion", Axis("Conversion", limits=(0, 1)), y, height=380)
    for table in (result, *others):
        E, low, high = (table[name] / 1000 for name in ("E", "low", "high"))
        name, colour = METHODS[table.method], list(METHODS).index(table.method)
        if len(table) == 1:
            plot.error_bars(table.index, low, high).points(
                table.index, E, name, colour="ink", marker="diamond", size=10
            )
            continue
        plot.line(table.index, E, name, colour=colour, width=3 if table is result else 1.2)
        if table is result and low.notna().any():
            plot.band(table.index, low, high, f"{percent(table.confidence)} confidence interval", colour=colour)
    return plot.captioned(result.caption)
