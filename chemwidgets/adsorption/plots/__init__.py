"""The figures of a campaign and of comparisons. Pressures are in bar and temperatures in K.

A `composition` or `temperature` stands for the grid's nearest one, and by default for its middle one.
"""

from chemwidgets.adsorption.plots.learning import convergence, kernels, race
from chemwidgets.adsorption.plots.surfaces import isotherms, maps, selectivity, uptake

__all__ = ["convergence", "isotherms", "kernels", "maps", "race", "selectivity", "uptake"]
