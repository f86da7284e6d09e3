import os
import tempfile
from pathlib import Path

import joblib
import pytest

from tests.adsorption import raspa_samples
from tests.cli import examples


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    with joblib.parallel_config(n_jobs=1):
        examples.make_inputs(folder := tmp_path_factory.mktemp("commands") / "in")
    return folder


@pytest.fixture
def desk(inputs, monkeypatch, request):
    """The working folder of the examples. It is not in `tmp_path`, which no other user may enter."""
    if "adsorption run" in request.node.name:
        monkeypatch.setenv("PATH", str(raspa_samples.program().parent), prepend=os.pathsep)
    with tempfile.TemporaryDirectory() as name, joblib.parallel_config(n_jobs=1):
        examples.lay_out(folder := Path(name).resolve(), inputs)
        folder.chmod(0o755)
        monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: folder / "home")
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            yield folder
