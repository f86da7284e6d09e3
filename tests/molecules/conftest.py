import joblib
import pytest

from chemwidgets import molecules
from chemwidgets.common.tables import long_files
from chemwidgets.molecules.chemistry import features
from chemwidgets.molecules.io import large_files


@pytest.fixture(autouse=True)
def _no_worker_processes():
    with joblib.parallel_config(n_jobs=1):
        yield


@pytest.fixture(params=["whole", "in chunks"])
def _either_way(request, monkeypatch):
    if request.param == "in chunks":
        monkeypatch.setattr(long_files, "_BLOCK_BYTES", 500)
        monkeypatch.setattr(large_files, "_BLOCK_BYTES", 500)
        monkeypatch.setattr(features, "CHUNK_ROWS", 10)


@pytest.fixture(scope="package")
def table():
    return molecules.example(150)


@pytest.fixture(scope="package")
def data(table):
    return molecules.load(table, features=molecules.FEATURES)


@pytest.fixture(scope="package")
def sides(data):
    return molecules.split(data)


@pytest.fixture(scope="package")
def default(table):
    return molecules.train(table)


@pytest.fixture(scope="package")
def ridge(data):
    return molecules.train(data, model="ridge")
