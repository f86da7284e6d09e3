"""Several processes on one file, as in a class."""

import multiprocessing
import os
import signal
import sqlite3
import time
from contextlib import closing
from functools import partial

from chemwidgets.common.errors import InputError
from chemwidgets.molecules.competition import contest
from tests.competition.classroom import missing_by

FORK = multiprocessing.get_context("fork")  # as the server starts its kernels


def exit_codes(*jobs):
    processes = [FORK.Process(target=job, daemon=True) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
    return [process.exitcode for process in processes]


def test_of_eight_simultaneous_submissions_exactly_four_count(competition, join, path, monkeypatch):
    team, start, refusals, count = join("A"), FORK.Barrier(8), FORK.SimpleQueue(), contest._left_today

    def count_and_leave_room_for_a_race(*arguments):
        left = count(*arguments)
        time.sleep(0.03)
        return left

    def student(predictions):
        start.wait()
        try:
            competition.submit(team, predictions)
        except InputError as error:
            refusals.put(str(error))

    monkeypatch.setattr(contest, "_left_today", count_and_leave_room_for_a_race)
    assert exit_codes(*(partial(student, missing_by(path, miss)) for miss in range(8))) == [0] * 8
    assert competition.standing(team).submissions.index.tolist() == [1, 2, 3, 4]
    assert all("used today's 4" in refusals.get() for _ in range(4))


class KilledAtCommit(sqlite3.Connection):
    def execute(self, sql, *values):
        if sql == "COMMIT" and self.total_changes:
            # More than the cache holds, so that the file itself is half written.
            super().execute("PRAGMA cache_size = 1")
            super().execute("UPDATE test SET value = 0, smiles = hex(zeroblob(20000))")
            os.kill(os.getpid(), signal.SIGKILL)
        return super().execute(sql, *values)


def test_a_process_killed_mid_submission_loses_only_that_one(competition, join, path):
    team, lost, size = join("A"), missing_by(path, 0.5), path.stat().st_size

    def student():
        competition.submit(team, missing_by(path, 1))
        sqlite3.connect = partial(sqlite3.connect, factory=KilledAtCommit)
        competition.submit(team, lost)

    assert exit_codes(student) == [-signal.SIGKILL]
    assert path.stat().st_size > 2 * size
    assert competition.standing(team).left_today == 3
    assert competition.submit(team, lost) == 0.5
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
