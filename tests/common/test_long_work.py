import hashlib
import http.server
import os
import threading
import time
from functools import partial

import psutil
import pytest
import scipy.linalg  # noqa: F401  (its pool of threads must be loaded before any is counted)
from threadpoolctl import threadpool_info, threadpool_limits

from chemwidgets import InputError
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import Cancelled
from chemwidgets.common.files import atomic_write
from chemwidgets.common.parallel import parallel_map, run_in_process
from chemwidgets.common.progress import progress_bar, stage
from chemwidgets.common.threads import one_thread


def test_parallel_results_keep_their_order_and_report_progress():
    seen = []
    results = parallel_map(
        abs, [-3, 2, -1, 0], n_jobs=2, progress=stage(lambda fraction, _: seen.append(fraction), 0.5, 1)
    )
    assert list(results) == [3, 2, 1, 0]
    assert seen == [0.5, 0.625, 0.75, 0.875, 1]


def test_items_are_read_only_a_little_ahead_of_a_slow_consumer():
    taken = []
    results = parallel_map(abs, (taken.append(item) or item for item in range(10_000)), n_jobs=2)
    next(results)
    time.sleep(1)
    assert len(taken) < 100
    results.close()


def test_a_cancel_ends_work_that_cannot_poll(tmp_path):
    marker = tmp_path / "pid"

    def work():
        (tmp_path / "partial").write_text(str(os.getpid()))
        (tmp_path / "partial").rename(marker)
        time.sleep(600)

    def cancel_once_started(fraction, message):
        if marker.exists():
            raise Cancelled

    with pytest.raises(Cancelled):
        run_in_process(work, progress=cancel_once_started)
    assert not psutil.pid_exists(int(marker.read_text()))


def test_the_terminal_bar_shows_the_message(capsys):
    with progress_bar() as progress:
        progress(1, "Counting")
    assert "100%" in (shown := capsys.readouterr().err)
    assert "Counting" in shown


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_then_fail():
        with atomic_write(tmp_path / "work") as stream:
            stream.write(b"new")
            raise Cancelled

    (tmp_path / "work").write_text("old")
    with pytest.raises(Cancelled):
        write_then_fail()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"work": "old"}


def test_downloads_are_checked_cached_and_explained_when_offline(tmp_path, monkeypatch):
    monkeypatch.setenv("CHEMWIDGETS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "data.csv").write_bytes(b"a\n1\n")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/data.csv"
        good = RemoteFile("data.csv", url, hashlib.sha256(b"a\n1\n").hexdigest(), "")
        tampered = RemoteFile("data.csv", url, "0" * 64, "")
        assert good.fetch().read_bytes() == b"a\n1\n"
        with pytest.raises(InputError, match="checksum"):
            tampered.fetch()
        server.shutdown()
    assert good.fetch().read_bytes() == b"a\n1\n"
    with pytest.raises(InputError, match="offline"):
        tampered.fetch()


def test_the_limit_on_threads_lasts_until_the_last_of_overlapping_jobs_ends():
    def sizes():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert sizes() == {1}
        second.__exit__(None, None, None)
        assert sizes() == {2}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")  # loky's, as it is stopped
def test_stopping_one_job_costs_another_none_of_its_results():
    def slowly(number):
        time.sleep(0.02)
        return number

    kept, stopped = (parallel_map(slowly, range(40), n_jobs=2) for _ in range(2))
    first = next(kept), next(stopped)
    stopped.close()
    assert [first[0], *kept] == list(range(40))
