"""Long jobs on a real Dask scheduler with two worker processes, on loopback."""

import os
import time

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from joblib import parallel_config
from typer.testing import CliRunner

from chemwidgets import adsorption, molecules, nudging
from chemwidgets.cli.main import app
from chemwidgets.common.parallel import on_cluster, parallel_map


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


def assert_ran_there(cluster, job):
    """Return the job's result, having checked that the scheduler saw its tasks."""
    before = cluster.scheduler.n_tasks
    result = job()
    assert cluster.scheduler.n_tasks > before
    return result


def test_tga_commands_write_the_same_files(cluster, tmp_path):
    def generate_and_invert(folder, *options):
        generate = ["generate", folder / "db", "--size", 1200, "--components", 1]
        for arguments in (generate, ["invert", folder / "db", "--output", folder / "prediction.csv"]):
            result = CliRunner().invoke(app, ["tga", *map(str, arguments), *options], catch_exceptions=False)
            assert result.exit_code == 0, result.output
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    there = assert_ran_there(
        cluster, lambda: generate_and_invert(tmp_path / "a", "--scheduler", cluster.scheduler_address)
    )
    assert there == generate_and_invert(tmp_path / "b", "--jobs", "1")


def predicted_molecules():
    table = molecules.example()
    return molecules.train(table.head(150), "gap", model="ridge", penalty=1).predict(list(table["smiles"]) * 5)


def adsorption_batches():
    table = adsorption.example()
    campaign = adsorption.Campaign(
        table.iloc[::9], species=["CO2", "CH4"], oracle=lambda point: {"CO2": point.pressure**0.5, "CH4": 1}
    )
    return campaign.run(max_points=8, batch_size=4).history


JOBS = {
    "molecules": predicted_molecules,
    "sweep": lambda: nudging.sweep("noise_frac", [0.1, 0.5], repeats=2, n_samples=200).runs,
    "kernels": lambda: adsorption.compare_kernels(adsorption.example(), 1, most_terms=1),
    "batches": adsorption_batches,
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_results_equal_a_local_run(cluster, job):
    with on_cluster(cluster.scheduler_address):
        there = assert_ran_there(cluster, job)
    with parallel_config(n_jobs=1):
        pd.testing.assert_frame_equal(there, job(), check_exact=True)


def test_a_worker_killed_midway_loses_nothing(cluster):
    def slow_total(block):
        time.sleep(0.1)
        return os.getpid(), block.sum()

    blocks, totals = [pd.Series(range(size, 10_000)) for size in range(30)], []
    with on_cluster(cluster.scheduler_address):
        for worker, total in parallel_map(slow_total, blocks):
            totals.append(total)
            if len(totals) == 5:
                psutil.Process(worker).kill()
    assert totals == [block.sum() for block in blocks]
