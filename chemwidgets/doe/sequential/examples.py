"""Complete screens to search: one simulated, and one real as a download."""

from itertools import product

import numpy as np
import pandas as pd

from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import checked_seed
from chemwidgets.common.tables import annotate
from chemwidgets.common.tables.origin import with_origin

REAL_SCREENS = {
    "Direct arylation, a complete screen": RemoteFile(
        "direct_arylation.csv",
        "https://raw.githubusercontent.com/b-shields/edbo/9b41eac3f6d9e520547702fd5b0c7ef6441625a4"
        "/experiments/data/direct_arylation/experiment_index.csv",
        "2e07b31fdc537098feb11cbf53dacdbaeffcb946b565144d77edaeb8d97bddfd",
        "Shields et al., Nature 590 (2021) 89, as given in EDBO (MIT licence, Benjamin J. Shields).",
    )
}

# Each ligand's SMILES, with made-up scores from 0 to 1 for its bulk and for how strongly it donates.
_LIGANDS = {
    "PPh3": ("c1ccccc1P(c1ccccc1)c1ccccc1", 0.25, 0.25),
    "P(2-furyl)3": ("o1cccc1P(c1ccco1)c1ccco1", 0.1, 0.05),
    "P(o-tol)3": ("Cc1ccccc1P(c1ccccc1C)c1ccccc1C", 0.6, 0.3),
    "dppe": ("c1ccccc1P(c1ccccc1)CCP(c1ccccc1)c1ccccc1", 0.15, 0.35),
    "PBu3": ("CCCCP(CCCC)CCCC", 0.1, 0.8),
    "PCy3": ("C1CCCCC1P(C1CCCCC1)C1CCCCC1", 0.45, 0.9),
    "PtBu3": ("CC(C)(C)P(C(C)(C)C)C(C)(C)C", 0.6, 1.0),
    "CyJohnPhos": ("C1CCCCC1P(C1CCCCC1)c1ccccc1-c1ccccc1", 0.62, 0.7),
    "JohnPhos": ("CC(C)(C)P(C(C)(C)C)c1ccccc1-c1ccccc1", 0.72, 0.72),
    "SPhos": ("COc1cccc(OC)c1-c1ccccc1P(C1CCCCC1)C1CCCCC1", 0.78, 0.8),
    "RuPhos": ("CC(C)Oc1cccc(OC(C)C)c1-c1ccccc1P(C1CCCCC1)C1CCCCC1", 0.86, 0.82),
    "XPhos": ("CC(C)c1cc(C(C)C)c(c(c1)C(C)C)-c1ccccc1P(C1CCCCC1)C1CCCCC1", 1.0, 0.75),
}
_BASES = {"KOAc": 0.1, "NEt3": 0.25, "K2CO3": 0.5, "K3PO4": 0.7, "NaOtBu": 1.0}  # strength
_SOLVENTS = {"toluene": 0.0, "dioxane": 0.35, "MeCN": 0.75, "DMF": 1.0}  # polarity
_TEMPERATURES = (50, 70, 90, 110)


def example_screen(seed: int = 0) -> pd.DataFrame:
    """A simulated cross-coupling, run at every combination of 12 ligands, 5 bases, 4 solvents and 4 temperatures.

    The reagents are real, but their effects are made up.

    Parameters
    ----------
    seed : int
        Of the noise in the results.

    Returns
    -------
    DataFrame
        960 rows, with each ligand's SMILES, `temp` in °C, and `yield` and `impurity` in %.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.example_screen().shape
    (960, 7)
    """
    rng = np.random.default_rng(checked_seed(seed))
    table = pd.DataFrame(
        product(_LIGANDS, _BASES, _SOLVENTS, _TEMPERATURES), columns=["ligand", "base", "solvent", "temp"]
    )
    table.insert(1, "ligand SMILES", [_LIGANDS[name][0] for name in table["ligand"]])
    bulk, donation = np.array([_LIGANDS[name][1:] for name in table["ligand"]]).T
    strength, polarity = table["base"].map(_BASES).to_numpy(), table["solvent"].map(_SOLVENTS).to_numpy()
    heat = (table["temp"].to_numpy() - 80) / 30
    # A weak base needs a polar solvent, which competes with the ligand. Heat and a strong base spoil the product.
    activity = 2.2 * donation - 7 * (bulk - 0.8) ** 2 - 3.5 * (strength + 0.35 * polarity - 0.95) ** 2
    rate = np.exp(activity - 1.3 * polarity - 1.0 + 1.1 * heat)
    spoiling = np.exp(-2.6 + 1.2 * heat + 2.2 * (strength - 0.6) + 1.2 * polarity)
    converted, kept = -100 * np.expm1(-rate), 1 / (1 + spoiling)
    measured = {
        "yield": (converted * kept + rng.normal(0, 1.5, len(table))).clip(0, 100).round(1),
        "impurity": (converted * (1 - kept) * rng.lognormal(0, 0.06, len(table))).clip(0, 100).round(1),
    }
    units = {"temp": "°C", "yield": "%", "impurity": "%"}
    table = annotate(table.assign(**measured), units=units, notes=["This screen is simulated."])
    return with_origin(table, "Simulated coupling", None, {})
