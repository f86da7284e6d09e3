"""Parallel first-order reactions that follow any material, for programs that need them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.threads import one_thread
from chemwidgets.tga.fitting.choosing import plain_fits
from chemwidgets.tga.fitting.fitting import MAX_COMPONENTS
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.measured.runs import Run
from chemwidgets.tga.measured.windows import Stretch
from chemwidgets.tga.physics.materials import Material

_RATES = (5, 20, 80)  # K/min, at which a material that has no runs is followed
_GOOD_ENOUGH = 0.002  # RMSE from the model, as a share of the mass
_CLOSE, _CLOSE_EVERYWHERE = 0.01, 0.04
_MOST_SAMPLES = 2000


class Equivalent(NamedTuple):
    """What `first_order_equivalent` gives. `to_fds` takes it.

    Attributes
    ----------
    material : Material
        Parallel reactions of first order.
    from_model : float
        Their RMSE from the model that they follow, as a fraction of the mass.
    from_runs : float
        Their RMSE from the measured runs, or NaN if there are none.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> print(tga.first_order_equivalent(tga.Material([tga.Component(180e3, 30)])).verdict)
    One first-order reaction follows the model to 0.00% of the mass (RMSE).
    """

    material: Material
    from_model: float
    from_runs: float

    @property
    def verdict(self) -> str:
        """How closely the reactions follow, in a sentence."""
        count = len(self.material.components)
        reactions = f"{count} first-order reactions follow" if count > 1 else "One first-order reaction follows"
        runs = f"the runs to {self.from_runs:.2%} and " * bool(np.isfinite(self.from_runs))
        return f"{reactions} {runs}the model to {self.from_model:.2%} of the mass (RMSE)."


def first_order_equivalent(source: Fit | Material, *, progress: Progress = silent) -> Equivalent:
    """The fewest parallel first-order reactions that follow a model to 0.2% of the mass, or else the best of up to 8.

    Parameters
    ----------
    source : Fit or Material
        A fit is followed along its runs' temperatures, and a material at 5, 20 and 80 K/min.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    Equivalent
        The reactions, and their distance from the model and from the runs.

    Raises
    ------
    InputError
        If none comes within 1% (RMSE), and within 4% everywhere.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.first_order_equivalent(tga.EXAMPLE_MATERIAL).from_model < 0.003
    True
    """
    if not isinstance(source, Fit | Material):
        raise InputError("Give the result of tga.fit, or a Material.")
    material = source.material if isinstance(source, Fit) else source
    if material.is_plain and all(each.order == 1 for each in material.components):
        return Equivalent(material, 0.0, source.rmse if isinstance(source, Fit) else np.nan)
    problem, tried = MassCurves(_ideal_stretches(source, material), order=1), []
    with one_thread():
        for solution in plain_fits(problem, MAX_COMPONENTS, progress):
            misfit = problem.misfit(solution.x)
            tried.append((problem.rmse(misfit), float(np.abs(misfit).max()), solution.x))
            if tried[-1][0] < _GOOD_ENOUGH:
                break
    least = min(rmse for rmse, _, _ in tried)
    rmse, worst, x = next(each for each in tried if each[0] <= max(1.1 * least, _GOOD_ENOUGH))
    if rmse > _CLOSE or worst > _CLOSE_EVERYWHERE:
        raise InputError(
            f"No first-order reactions follow this model closely: the best miss it by {rmse:.1%} of the mass, and by "
            f"{worst:.1%} at worst. They would give FDS the wrong burning rate."
        )
    found = problem.material(x)
    return Equivalent(found, rmse, source.with_material(found).rmse if isinstance(source, Fit) else np.nan)


def _ideal_stretches(source: Fit | Material, material: Material) -> list[Stretch]:
    """The model's own curves, as if they had been measured."""
    if isinstance(source, Material):
        return [Stretch(run, 0, len(run.time), 1.0) for run in (each.as_run() for each in source.on_ramps(_RATES))]
    stretches = []
    for each in source.stretches:
        kept = np.union1d(np.arange(0, each.stop, each.stop // _MOST_SAMPLES + 1), [each.first, each.stop - 1])
        run = Run(each.run.time[kept], each.run.temperature[kept], np.ones(len(kept)))
        run, first = replace(run, mass=material.mass_along(run)), int(np.searchsorted(kept, each.first))
        stretches.append(Stretch(run, first, len(kept), max(float(run.mass[first]), 1e-9)))
    return stretches
