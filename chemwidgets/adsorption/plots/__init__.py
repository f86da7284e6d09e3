"""The figures of a campaign and of comparisons. Pressures are in bar and temperatures in K.

Each is also a method of its result, as in `campaign.plot.maps()`.
"""

from chemwidgets.adsorption.plots.learning import convergence, kernels, race
from chemwidgets.adsorption.plots.materials import heat, pure, pure_isotherm, swing
from chemwidgets.adsorption.plots.surfaces import conditions_at as conditions_at
from chemwidgets.adsorption.plots.surfaces import isotherms, maps, selectivity, uptake

__all__ = [
    "convergence",
    "heat",
    "isotherms",
    "kernels",
    "maps",
    "pure",
    "pure_isotherm",
    "race",
    "selectivity",
    "swing",
    "uptake",
]
