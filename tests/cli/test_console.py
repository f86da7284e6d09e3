import os
import resource
import subprocess
import sys

import pytest

from chemwidgets.molecules.competition import Competition
from tests.cli.examples import invoke


def add_team(name, **streams):
    words = [sys.executable, "-m", "chemwidgets", "competition", "add-teams", "out/class.sqlite", name]
    return subprocess.run(words, stderr=subprocess.PIPE, text=True, check=False, **streams)


@pytest.mark.parametrize("code_page", ["cp1252", "cp437"])
def test_a_name_outside_the_code_page_still_gets_its_passcode(desk, code_page):
    passcode, name = invoke("competition", "add-teams", "out/class.sqlite", "é化学", charset=code_page).stdout.split()
    assert name == r"é\u5316\u5b66"
    assert Competition("out/class.sqlite").sign_in("é化学", passcode)


def test_passcodes_that_meet_a_closed_pipe_go_to_the_screen(desk):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        result = add_team("Meitner", stdout=pipe)
    assert (result.returncode, len(result.stderr.splitlines())) == (0, 2)
    assert Competition("out/class.sqlite").sign_in("Meitner", result.stderr.split()[-2])


def test_output_that_a_full_disk_loses_is_an_error_after_the_work(desk):
    with (desk / "passcodes.txt").open("wb") as file:
        file.seek(limit := 2**24)
        result = add_team(
            "Hahn", stdout=file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        )
    _, line, error = result.stderr.splitlines()
    assert Competition("out/class.sqlite").sign_in("Hahn", line.split()[0])
    assert (result.returncode, error[:53]) == (1, "Error: The work is done, but what it printed was lost")
