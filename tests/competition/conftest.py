import shutil

import numpy as np
import pytest

from chemwidgets import molecules
from chemwidgets.molecules.competition import Competition, create
from tests.competition.classroom import DEADLINE, Clock


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CHEMWIDGETS_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def labelled():
    """A teacher's own table, sorted by its target, each of whose values is unmistakable in any text."""
    table = molecules.example(120, seed=5).drop_duplicates("smiles")
    table.attrs = {"units": {"gap": "eV"}}
    values = 1 + table["smiles"].str.count("n") / 4 + np.random.default_rng(0).random(len(table))
    return table.assign(gap=values.round(9)).sort_values("gap", ignore_index=True)


@pytest.fixture(scope="session")
def made(labelled, tmp_path_factory):
    path = tmp_path_factory.mktemp("competition") / "class.sqlite"
    create(path, labelled, DEADLINE, default_model=False, allow_known_labels=True)
    return path


@pytest.fixture
def path(made, tmp_path):
    return shutil.copy(made, tmp_path / "class #1 100%.sqlite")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def competition(path, clock):
    return Competition(path, clock=clock)


@pytest.fixture
def join(competition):
    return lambda name: competition.sign_in(name, competition.add_teams([name])[name])
