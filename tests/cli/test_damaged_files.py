import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from chemwidgets import InputError, tga
from chemwidgets.molecules.competition import Competition
from tests.cli.examples import invoke

CUTS = {
    "empty": lambda content: b"",
    "half": lambda content: content[: len(content) // 2],
    "last digits": lambda content: content[:-3],
    "whole lines": lambda content: content[: content.rindex(b"\n", 0, -1) + 1],
    "zeros": lambda content: bytes(len(content)),
}


@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
@pytest.mark.parametrize("layout", ["npy", "csv"])
@pytest.mark.parametrize("kinds", [["features"], ["labels"], ["features", "labels"]], ids="+".join)
def test_a_short_chunk_is_noticed_and_generating_again_repairs_it(tmp_path, layout, kinds, cut):
    generate = ["tga", "generate", tmp_path / "db", "--size", 4, "--layout", layout]
    invoke(*generate)
    whole = {path: path.read_bytes() for path in (tmp_path / "db").iterdir()}
    for path in (tmp_path / "db" / f"{kind}-0000000.{layout}" for kind in kinds):
        path.write_bytes(cut(whole[path]))
    with pytest.raises(InputError, match=f"{kinds[0]}-0000000.{layout} is damaged.*Generate the database again"):
        tga.read_database(tmp_path / "db")
    if "features" in kinds:
        assert "is damaged" in str(invoke("tga", "invert", tmp_path / "db", "-o", tmp_path / "found.csv").exception)
    assert invoke(*generate).exit_code == 0
    assert {path: path.read_bytes() for path in whole} == whole


def test_only_the_damaged_chunk_is_written_again(tmp_path):
    tga.write_database(tmp_path, 501, 1)
    (tmp_path / "labels-0000001.npy").write_bytes(b"")
    first = (tmp_path / "features-0000000.npy").stat().st_ino
    assert len(tga.read_database(tga.write_database(tmp_path, 501, 1))) == 501
    assert (tmp_path / "features-0000000.npy").stat().st_ino == first


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM rules",
        "DELETE FROM test",
        "DROP TABLE baselines",
        "UPDATE rules SET deadline = 'soon'",
        "UPDATE rules SET deadline = '2100-01-01'",
        "UPDATE rules SET per_day = NULL",
        "UPDATE test SET value = 'x' WHERE id = 3",
        "UPDATE teams SET salt = 7",
        "INSERT INTO submissions VALUES (NULL, 1, 'noon', '', x'00', 1.0, 1.0)",
    ],
)
def test_a_competition_with_wrong_content_is_called_damaged(desk, change):
    Competition("out/class.sqlite")
    with closing(sqlite3.connect("out/class.sqlite")) as database, database:
        database.execute(change)
    with pytest.raises(InputError, match=r"class\.sqlite cannot be used: it is damaged"):
        raise invoke("competition", "show", "out/class.sqlite").exception


def test_no_damage_to_a_competitions_bytes_gives_a_traceback(desk):
    competition = Competition("in/class.sqlite")
    team = competition.sign_in("Curie", competition.new_passcode("Curie"))
    competition.submit(team, competition.test_table().assign(Prediction=2.0))
    whole, random, refused = Path("in/class.sqlite").read_bytes(), np.random.default_rng(0), 0
    for trial in range(150):
        content = np.frombuffer(whole, np.uint8).copy()
        content[random.choice(np.flatnonzero(content), 2)] = random.integers(256, size=2)
        (path := Path(f"{trial}.sqlite")).write_bytes(content[: random.integers(len(whole)) if trial < 20 else None])
        try:
            damaged = Competition(path)
            str(damaged.standing(team)), damaged.training_table(), damaged.add_teams(["Hahn"])
        except InputError:
            refused += 1
    assert refused > 20
