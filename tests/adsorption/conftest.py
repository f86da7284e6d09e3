import pytest

from chemwidgets import adsorption


@pytest.fixture(scope="session")
def truth():
    """A small ground truth, laid out as by Mukherjee et al."""
    table = adsorption.example()
    return table[table["Pressure(Pa)"].isin(table["Pressure(Pa)"].unique()[::3])].iloc[::2].reset_index(drop=True)


@pytest.fixture
def candidates():
    return adsorption.grid((1e3, 1e7, 13), (0.05, 0.95, 7), 300)
