import joblib
import pytest

from chemwidgets import molecules


@pytest.fixture(autouse=True)
def _no_worker_processes():
    with joblib.parallel_config(n_jobs=1):
        yield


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
