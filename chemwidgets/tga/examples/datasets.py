"""A simulated example, and real runs offered as downloads."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import checked_seed
from chemwidgets.tga.measured.runs import Run, set_origin
from chemwidgets.tga.physics.components import Component
from chemwidgets.tga.physics.kinetics import ln_A_for_peak
from chemwidgets.tga.physics.materials import Material
from chemwidgets.tga.physics.programmes import ramp

EXAMPLE_MATERIAL = Material(
    Component(E, ln_A_for_peak(E, peak), fraction, order)
    for E, peak, fraction, order in [(115e3, 555, 0.24, 1.4), (205e3, 615, 0.44, 1), (150e3, 680, 0.13, 2)]
)
"""The wood-like material of three components from which the example's runs are simulated."""
_RATES = (5, 10, 30, 40)
_MOISTURE = Component(55e3, ln_A_for_peak(55e3, 335), 0.05)

_MACFP = "https://raw.githubusercontent.com/MaCFP/matl-db/14b73ea959d3e6a74966a044ba5965aef0a38952"


def example(heating_rates: Iterable[float] = _RATES, *, seed: int = 0) -> list[Run]:
    """Simulated runs of a damp, wood-like material, with a balance's noise and drift and a thermocouple's offset.

    `EXAMPLE_MATERIAL` holds the true kinetics of the dry material.

    Parameters
    ----------
    heating_rates : list of float
        In K/min.
    seed : int
        Of the noise.

    Returns
    -------
    list of Run
        One at each rate, from 300 to 900 K.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> [run.name for run in tga.example([5, 20])]
    ['simulated 5 K/min', 'simulated 20 K/min']
    """
    damp = EXAMPLE_MATERIAL.components
    material = Material(
        [_MOISTURE, *(replace(each, fraction=each.fraction * (1 - _MOISTURE.fraction)) for each in damp)]
    )
    heating_rates, random, runs = tuple(heating_rates), np.random.default_rng(checked_seed(seed)), []
    for rate in heating_rates:
        curves = material.simulate(ramp(rate, 300, 900), step=1)
        drift = random.normal(0, 0.002) * np.linspace(0, 1, len(curves.time))
        mass = 8 * (curves.mass + drift + random.normal(0, 1e-4, len(curves.time)))
        temperature = curves.temperature + random.normal(0, 0.3)
        runs.append(
            Run(curves.time, temperature, mass, f"simulated {rate:g} K/min", mass_unit="mg", instrument="simulated")
        )
    set_origin(runs, None, {"heating_rates": None if heating_rates == _RATES else heating_rates, "seed": seed or None})
    return runs


def _macfp(folder: str, laboratory: str, hashes: dict[str, str]) -> list[RemoteFile]:
    credit = f"Measured by {laboratory}, for the MaCFP Condensed Phase Working Group (MIT licence)."
    return [RemoteFile(name, f"{_MACFP}/{folder}/{name}", sha256, credit) for name, sha256 in hashes.items()]


REAL_DATA = {
    "PMMA at four rates": _macfp(
        "PMMA/Calibration_Data/FSRI",
        "the UL Fire Safety Research Institute",
        {
            "FSRI_TGA_N2_10K_1.csv": "26c8d8397f19a46a87ec4497ef4bd3f56d43b387152b565c7602ab5190e87210",
            "FSRI_TGA_N2_20K_1.csv": "84e015b3adb2f71711162f374e7693e801b6ec78be25915dc14e41e5346b9a5f",
            "FSRI_TGA_N2_30K_1.csv": "ca994585b48ae8c6301ad61cd0dc1e22a5990116fe993ed3d9a2655ec79737cd",
            "FSRI_TGA_N2_3K_1.csv": "f3a8e02046edb5427f337d1fe4e946282e32b31531a8500fac1dfc009deb1396",
        },
    ),
    "Pine wood at six rates": _macfp(
        "Wood/Calibration_Data/TUBS",
        "Technische Universität Braunschweig",
        {
            "TUBS_Wood_TGA_N2_10K_R1.csv": "18ed375f5cf14602027a8a3c3bd53d176ca935db1a4df7c48eb4da9f207f9acb",
            "TUBS_Wood_TGA_N2_20K_R1.csv": "e8b39c23a8e7fbebb5e171930641b5a18a248c52f9c9f2dc456f672c3720b341",
            "TUBS_Wood_TGA_N2_30K_R1.csv": "da091f99f4b55f605c1ba1d1b20b7aee99afff34dc448d04bc531de4ec8db698",
            "TUBS_Wood_TGA_N2_40K_R1.csv": "8616c77d201c4ce8149863104e090990b5d6a1623d10addc38f07361120623b6",
            "TUBS_Wood_TGA_N2_50K_R1.csv": "9c013e3c8f3d811e2339858c3871e4760afebb481295cbdd0f52a819fe1e90d0",
            "TUBS_Wood_TGA_N2_5K_R1.csv": "c48c02e7e9c740c60e1040994c5f91975de8149abff2cc643ab56276992b3620",
        },
    ),
}
