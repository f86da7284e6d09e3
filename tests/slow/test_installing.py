"""Installing with pip, away from the checkout. The git URL gives the last commit, and the wheel the working tree."""

import json
import subprocess
import sys
import urllib.request
import venv
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from chemwidgets.cli.bundled import PRACTICALS
from chemwidgets.tools import TOOLS
from tests.browser import harness

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# From the list that Google publishes in googlecolab/backend-info.
COLAB = {
    "ipykernel": "6.17.1",
    "ipython": "7.34.0",
    "ipywidgets": "7.7.1",
    "jupyter-client": "7.4.9",
    "jupyter-server": "2.20.0",
    "matplotlib": "3.10.0",
    "notebook": "6.5.7",
    "numpy": "2.1.3",
    "pandas": "2.2.3",
    "psutil": "5.9.5",
    "pyzmq": "27.0.2",
    "requests": "2.32.4",
    "scikit-learn": "1.6.1",
    "scipy": "1.16.3",
    "tornado": "6.6",
    "traitlets": "5.7.1",
}


def output_of(*command):
    return subprocess.run(command, cwd=ROOT.anchor, check=True, stdout=subprocess.PIPE, text=True).stdout


def pip_install(python, *arguments):
    return output_of(python, "-m", "pip", "install", "--quiet", "--no-compile", *arguments)


def new_python(folder):
    venv.create(folder / "venv", with_pip=True)
    return folder / "venv" / "bin" / "python"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    [path] = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module", params=["wheel", "git"])
def python(request, tmp_path_factory):
    python = new_python(tmp_path_factory.mktemp(request.param))
    pip_install(python, request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{ROOT.as_uri()}")
    return python


@pytest.fixture
def installed(python, tmp_path):
    """Options that run the installed package, out of the checkout's reach."""
    (tmp_path / "jupyter_server_config.json").write_text('{"ServerApp": {"allow_root": true, "ip": "127.0.0.1"}}')
    return {"python": python, "cwd": tmp_path, "env": {"PYTHONPATH": "", "JUPYTER_CONFIG_DIR": str(tmp_path)}}


def test_it_serves_every_app(python, installed):
    assert "serve" in output_of(python.with_name("chemwidgets"), "--help")
    with harness.serving(**installed) as server, harness.open_browser(light=True) as browser:
        page = harness.new_page(browser)
        for tool in TOOLS:
            page.goto(server.url)
            page.get_by_role("link", name=tool.title).click()
            harness.wait_for_app(page)
            expect(page.locator(".cw-chart .axis .tick").first).to_be_attached()
            assert harness.layout_faults(page) == [], tool.name


def test_lab_opens_every_practical(installed):
    with (
        harness.running("chemwidgets", "lab", "--no-browser", "--port", harness.free_port(), **installed) as server,
        urllib.request.urlopen(server.url.replace("/lab?", "/api/contents?")) as response,
    ):
        names = {entry["name"] for entry in json.load(response)["content"]}
    assert names == {path.name for path in PRACTICALS.glob("*.ipynb")}


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="Colab's versions are not built for this Python.")
def test_it_leaves_the_kernel_of_colab_alone(wheel, tmp_path):
    python = new_python(tmp_path)
    pip_install(python, *(f"{name}=={version}" for name, version in COLAB.items()))
    report = json.loads(pip_install(python, "--dry-run", "--report", "-", wheel, "numpy<2.3"))
    replaced = {canonicalize_name(each["metadata"]["name"]) for each in report["install"]} & COLAB.keys()
    assert replaced == {"ipywidgets", "numpy"}  # bqplot needs the one, and pydoe the other
