"""Real molecules of the Harvard Clean Energy Project, offered as downloads."""

import hashlib

import pandas as pd

from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.files import File, read_file
from chemwidgets.common.tables import annotate

_GITHUB = "https://raw.githubusercontent.com"
_CEP = "Molecules of the Harvard Clean Energy Project (Hachmann et al., J. Phys. Chem. Lett. 2011, 2, 2241)"
_UNITS = {"xTB gap": "eV", "lumo": "eV", "dipm": "D", "PCE": "%"}

REAL_DATA = {
    "CEP, 25,000 semi-empirical gaps": RemoteFile(
        "cep_xtb_25k.csv",
        f"{_GITHUB}/aspuru-guzik-group/Tartarus/277dfc74d7222aa0f1fb0ecedb95ef04a77a13b7/datasets/hce.csv",
        "55a634816ad939e7b9b903eb9c2cc3d3217512c37ea8a59332fa091d4fcc79c8",
        f"{_CEP}, as given in Tartarus (Apache-2.0). The gaps are semi-empirical (xTB), not DFT.",
    ),
    "CEP, 30,000 efficiencies": RemoteFile(
        "cep_pce_30k.csv",
        f"{_GITHUB}/HIPS/neural-fingerprint/d26dae3a293a736261fee307b28b37e548c5f218"
        "/data/2015-06-02-cep-pce/cep-processed.csv",
        "99c3def57a412e0ac3922194d0605b6a8a9056938706a44bc4ba1d35fe8bc8c0",
        f"{_CEP}, as given by Duvenaud et al., NIPS 2015 (MIT licence). The efficiencies are computed, in percent.",
    ),
}


def described(table: pd.DataFrame, file: File) -> pd.DataFrame:
    """If the file is one of these, its table with the credit and units. A semi-empirical gap is named as one."""
    digest = hashlib.sha256(read_file(file).content).hexdigest()
    remote = next((remote for remote in REAL_DATA.values() if remote.sha256 == digest), None)
    if remote is None:
        return table
    table = table.rename(columns={"gap": "xTB gap"})
    return annotate(table, units={name: unit for name, unit in _UNITS.items() if name in table}, notes=[remote.credit])
