import numpy as np

from chemwidgets import doe, read_table
from chemwidgets.common.tables import to_csv
from tests.cli.examples import invoke


def test_a_search_goes_from_factors_through_its_own_run_sheets(tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.xlsx"
    factors = "--factor", "temp=20:80:5", "--factor", "solvent=THF,DMF", "--constraint", "temp <= 70"
    assert invoke("doe", "suggest", "-r", "cost", *factors, "-n", 4, "-o", first).exit_code == 0
    first.write_bytes(to_csv(read_table(first).assign(cost=[4, 9, "n.d.", 6])))
    asked = invoke("doe", "suggest", first, "-r", "cost", "-o", second)
    assert asked.exit_code
    assert "--word n.d.=failed" in str(asked.exception)
    done = invoke("doe", "suggest", first, "-r", "cost", "-o", second, "--word", "n.d.=failed", "--hold", "solvent=THF")
    assert "lowest cost, the best of 4 results is 4" in done.output
    sheet = read_table(second)
    assert sheet["run"].tolist() == list(range(1, 10))
    assert np.all(sheet["temp"] <= 70)
    assert set(sheet["solvent"][4:]) == {"THF"}


def test_it_suggests_what_python_does(tmp_path):
    screen = doe.example_screen()
    files = {name: tmp_path / f"{name}.csv" for name in ("made", "shelf", "next")}
    files["made"].write_bytes(to_csv(screen[::70]))
    files["shelf"].write_bytes(to_csv(screen.iloc[:, :5]))
    goals = "-r", "yield", "-r", "impurity", "--goal", "max", "--goal", "5", "--bounds", "impurity=0:"
    invoke("doe", "suggest", files["made"], "--candidates", files["shelf"], *goals, "-o", files["next"])
    expected = doe.suggest(
        screen[::70], ["yield", "impurity"], candidates=screen, goal=["max", 5], bounds={"impurity": (0, None)}
    )
    assert read_table(files["next"]).iloc[-5:, :5].to_numpy().tolist() == expected.table.iloc[:, :5].to_numpy().tolist()
