"""`adsorption run` as a process of its own, with a RASPA that never finishes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from chemwidgets.adsorption import Campaign, RaspaOracle
from chemwidgets.adsorption.campaign.oracles import SimulationFailed
from chemwidgets.adsorption.points import Point
from tests.cli.examples import invoke, words_of


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def started(desk):
    """Lists the simulations' process ids. Each is the child of a script, as RASPA often is."""
    (pids := desk / "pids").touch()
    Path("in/raspa").write_text(f"#!/bin/sh\nsleep 600 &\necho $! >> {pids}\nwait\n")
    Path("in/raspa").chmod(0o755)
    return lambda: list(map(int, pids.read_text().split()))


@contextmanager
def running(started, jobs):
    words = [*words_of("adsorption run", report=False), "--max-points", "12", "--batch-size", "4", "--jobs", str(jobs)]
    words += ["--program", "in/raspa"]
    Path("scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(Path("scratch").resolve())}
    command = [sys.executable, "-m", "chemwidgets", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment, process_group=0) as run:
        try:
            wait_for(lambda: len(started()) >= jobs or run.poll() is not None)
            yield run, psutil.Process(run.pid).children(recursive=True)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)


@pytest.mark.parametrize("jobs", [1, 2])
def test_sigterm_ends_every_simulation_and_leaves_the_points_pending(started, jobs):
    with running(started, jobs) as (run, children):
        run.terminate()
        assert run.wait(120) == 130
        wait_for(lambda: not any(map(is_alive, children)))
        printed = run.stderr.read()
    assert printed.endswith("Stopped.\n")
    assert "Traceback" not in printed
    assert len(started()) == jobs
    assert not list(Path("scratch").glob("**/simulation.input"))
    campaign = Campaign.load("out/campaign.json")
    assert (len(campaign.results), len(campaign.pending)) == (6, 4)


def test_nothing_else_changes_a_campaign_during_a_run_and_a_killed_run_leaves_no_lock(started, monkeypatch):
    monkeypatch.setattr("chemwidgets.common.files._LOCK_SECONDS", 0.1)
    with running(started, 1):
        before = Path("out/campaign.json").read_bytes()
        for name in ("adsorption tell", "adsorption ask", "adsorption run"):
            assert "in use by another command" in str(invoke(*words_of(name)).exception)
        assert Path("out/campaign.json").read_bytes() == before
        assert invoke("adsorption", "predict", "out/campaign.json", "out/meanwhile.csv").exit_code == 0
    assert invoke(*words_of("adsorption tell")).exit_code == 0
    assert Campaign.load("out/campaign.json").n_points == 6 + 12


def test_results_that_two_commands_tell_at_once_are_both_kept(desk):
    header, *rows = Path("in/isotherm.csv").read_text().splitlines()
    for part in (0, 1):
        Path(f"{part}.csv").write_text("\n".join([header, *rows[part::2]]))
    tell = [sys.executable, "-m", "chemwidgets", "adsorption", "tell", "out/campaign.json"]
    tellers = [subprocess.Popen([*tell, f"{part}.csv"]) for part in (0, 1)]
    n_told = sum(6 for teller in tellers if teller.wait(120) == 0)  # on a busy machine one may be refused
    assert Campaign.load("out/campaign.json").n_points == 6 + n_told > 6


def test_the_time_limit_ends_what_the_program_started(started):
    oracle = RaspaOracle("in/simulation.input", ["methane"], time_limit=1, program="in/raspa")
    with pytest.raises(SimulationFailed, match="time limit"):
        oracle(Point(1e5, 1.0, 300))
    with suppress(psutil.NoSuchProcess):
        simulations = [psutil.Process(pid) for pid in started()]
        wait_for(lambda: not any(map(is_alive, simulations)))
