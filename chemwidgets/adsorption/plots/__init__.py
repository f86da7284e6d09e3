"""The figures of a campaign and of comparisons. Pressures are in bar and temperatures in K.

A `composition`, `temperature` or `pressure` (Pa) stands for the grid's nearest one, and by default for its middle one.
"""

from chemwidgets.adsorption.plots.learning import convergence, kernels, race
from chemwidgets.adsorption.plots.materials import heat, pure, pure_isotherm, swing
from chemwidgets.adsorption.plots.surfaces import conditions_at, isotherms, maps, selectivity, uptake

__all__ = [
    "conditions_at",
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
