import json
import os
import subprocess
import sys
import urllib.request

from chemwidgets.cli.bundled import PRACTICALS, copy_practicals
from tests.browser import harness

NAMES = sorted(path.name for path in PRACTICALS.glob("*.ipynb"))


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)


def test_importing_the_package_and_its_commands_loads_no_science():
    code = "import sys, chemwidgets, chemwidgets.cli.main; print({'numpy', 'pandas', 'ipywidgets'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


def test_serve_says_what_to_upgrade_before_it_imports_jupyter(tmp_path):
    for name, version in {"ipykernel": "6.17.1", "jupyter_client": "7.4.9", "jupyter_server": "2.100rc1"}.items():
        (tmp_path / f"{name}.py").write_text("raise ImportError")
        (tmp_path / f"{name}-{version}.dist-info").mkdir()
        (tmp_path / f"{name}-{version}.dist-info" / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    result = python("-m", "chemwidgets", "serve", "--no-browser", PYTHONPATH=str(tmp_path))
    assert result.returncode == 1
    assert result.stderr.startswith("Error: The server needs newer packages than ipykernel 6.17.1 and jupyter-client 7")
    assert ' -m pip install "ipykernel>=7.4" "jupyter-client>=8.10"\n' in result.stderr


def test_bad_input_is_one_line_and_no_traceback():
    result = python("-m", "chemwidgets", "serve", "dough")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: There is no tool 'dough'.")


def test_solutions_are_copied_only_on_request_and_nothing_is_overwritten(tmp_path):
    (tmp_path / NAMES[0]).write_text("my answers")
    assert [path.name for path in copy_practicals(tmp_path, solutions=False)] == NAMES[1:]
    assert not any('"solution"' in path.read_text("utf-8") for path in tmp_path.iterdir())
    assert copy_practicals(tmp_path, solutions=True) == [tmp_path / "solutions" / name for name in NAMES]
    assert (tmp_path / NAMES[0]).read_text() == "my answers"


def test_lab_opens_jupyterlab_on_the_practicals(tmp_path):
    (tmp_path / "jupyter_server_config.json").write_text('{"ServerApp": {"allow_root": true, "ip": "127.0.0.1"}}')
    arguments = "lab", tmp_path / "class", "--no-browser", "--port", harness.free_port()
    with (
        harness.running("chemwidgets", *arguments, env={"JUPYTER_CONFIG_DIR": str(tmp_path)}) as server,
        urllib.request.urlopen(server.url.replace("/lab?", "/api/contents?")) as response,
    ):
        assert sorted(entry["name"] for entry in json.load(response)["content"]) == NAMES
