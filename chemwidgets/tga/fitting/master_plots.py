"""Master plots. With E known, rates at any heating fall on one curve of f(α), which shows the mechanism."""

from typing import Literal

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.model_free.energies import courses_of
from chemwidgets.tga.model_free.slices import integrals
from chemwidgets.tga.physics.mechanisms import Law

MasterKind = Literal["y", "z"]
CONVERSIONS = np.linspace(0.05, 0.95, 19)
_HALF_SLICE = 0.02


def measured_master(fit: Fit, kind: MasterKind) -> tuple[float, Floats]:
    """The E that was used, which is model-free if it can be, and a row a run with its value at `CONVERSIONS`."""
    main = max(fit.material.components, key=lambda each: each.fraction)
    E = main.E if fit.model_free is None else float(np.clip(fit.model_free["E"].median(), 2e4, 1e6))
    courses, ln_A = courses_of(fit.stretches)[0], E / (R * fit.window[1])
    values = 1 / integrals(courses, CONVERSIONS[:, None] + [-_HALF_SLICE, _HALF_SLICE]).exposures(E, ln_A)
    if kind == "z":
        for row, (stretch, conversion, _) in zip(values, courses, strict=True):
            history, samples = stretch.run.history
            exposure = np.r_[0, np.cumsum(history.exposures(E, ln_A))][samples][stretch.samples]
            row *= np.interp(CONVERSIONS, conversion, exposure)
    return E, values / (values[:, [len(CONVERSIONS) // 2]] + 1e-300)


def model_master(law: Law, conversions: Floats, kind: MasterKind) -> Floats:
    """The same for a mechanism."""
    left = 1 - np.append(conversions, 0.5)
    values = law.rate(left)
    if kind == "z":
        exposures = law.scale * np.geomspace(1e-5, 1e7, 3000)
        values = values * np.interp(-left, -law.remaining(exposures), exposures)
    return np.asarray(values[:-1] / values[-1])
