"""Real designed experiments, offered as downloads."""

from chemwidgets.common.downloads import RemoteFile

_DOENUT = "https://raw.githubusercontent.com/ellagale/doenut/4a920de30c1c51f7041c73e8abacd402eb545188/docs/data"
_CREDIT = "Cao et al., ACS Nano 2018, 12, 7434, as given in DoENUT (MIT licence, Ella Gale and Oliver Matthews)."

REAL_DATA = {
    "Solar cells, first experiment": RemoteFile(
        "solar_cells_1.csv",
        f"{_DOENUT}/solar_cells_1.csv",
        "26aa4549440222ad91e3baca855b8879e8e68d84efbb133ca39d671025786eaa",
        _CREDIT,
    ),
    "Solar cells, second experiment": RemoteFile(
        "solar_cells_2.csv",
        f"{_DOENUT}/solar_cells_2.csv",
        "93c5ad6f341ee76382b0b4b173f3e4999e6520ddb61dd67d4a5ce9977bd3e3a3",
        _CREDIT,
    ),
}
