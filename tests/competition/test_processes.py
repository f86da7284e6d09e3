"""Several processes on one file, as in a class."""

import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.competition.classroom import missing_by

# One interpreter forks the students, since importing the package anew for each would take most of the time.
OPENING = """
import multiprocessing, os, signal, sqlite3, sys, time
import pandas as pd
from chemwidgets.common.errors import InputError
from chemwidgets.molecules.competition import Competition, contest
from tests.competition.classroom import Clock

competition = Competition(sys.argv[1], clock=Clock())
team = competition.sign_in("A", sys.argv[2])

def submit(value):
    competition.submit(team, pd.DataFrame({"Id": range(1, competition.n_test + 1), "Prediction": value}))
"""
TOGETHER = """
count = contest._left_today
contest._left_today = lambda *arguments: (count(*arguments), time.sleep(0.03))[0]  # room for a race

def student(value):
    start.wait()
    try:
        submit(value)
        os.write(1, b"counted\\n")
    except InputError as error:
        os.write(1, f"{error}\\n".encode())

fork = multiprocessing.get_context("fork")
start = fork.Barrier(8)
for value in range(8):
    fork.Process(target=student, args=[value]).start()
"""
KILLED = """
class Doomed(sqlite3.Connection):
    def execute(self, sql, *values):
        if sql == "COMMIT" and self.total_changes:
            # More than the cache holds, so that the file itself is half written.
            super().execute("PRAGMA cache_size = 1")
            super().execute("UPDATE test SET value = 0, smiles = hex(zeroblob(20000))")
            os.kill(os.getpid(), signal.SIGKILL)
        return super().execute(sql, *values)

submit(1)
connect = sqlite3.connect
sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Doomed)
submit(2)
"""


def run(script, path, passcode, root):
    command = [sys.executable, "-c", OPENING + script, str(path), passcode]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=300, check=False)


def test_of_eight_simultaneous_submissions_exactly_four_count(competition, path, pytestconfig):
    passcode = competition.add_teams(["A"])["A"]
    done = run(TOGETHER, path, passcode, pytestconfig.rootpath)
    lines = done.stdout.splitlines()
    assert (lines.count("counted"), sum("used today's 4" in line for line in lines)) == (4, 4), done
    assert competition.standing(competition.sign_in("A", passcode)).submissions.index.tolist() == [1, 2, 3, 4]


def test_a_process_killed_mid_submission_loses_only_that_one(competition, path, pytestconfig):
    passcode, next_one, size = competition.add_teams(["A"])["A"], missing_by(path, 0.5), path.stat().st_size
    done = run(KILLED, path, passcode, pytestconfig.rootpath)
    assert done.returncode == -9, done.stderr
    assert path.stat().st_size > 2 * size

    team = competition.sign_in("A", passcode)
    assert competition.standing(team).left_today == 3
    assert competition.submit(team, next_one) == 0.5
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
