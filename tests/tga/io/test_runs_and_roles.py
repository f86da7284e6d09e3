"""Which rows are one run, which column is which, and what is asked."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, NeedsChoice, read_table, tga
from chemwidgets.common.files import File
from chemwidgets.common.tables import to_xlsx

CASE = Path(__file__).parents[2] / "cases/tga/four_runs_sorted_by_time.csv"
TIME, TEMPERATURE, MASS = "Time (s)", "Temperature (K)", "Mass (mg)"


def curve(rate=10, mg=10.0, start=0.0, **labels):
    kelvin = np.linspace(400, 700, 61)
    mass = mg * (1 - 0.8 / (1 + np.exp((540 + rate - kelvin) / 25)))
    return pd.DataFrame({**labels, TIME: start + 60 * (kelvin - 400) / rate, TEMPERATURE: kelvin, MASS: mass.round(5)})


def mixed(*curves):
    return pd.concat(curves).sort_values(TIME, kind="stable", ignore_index=True)


def saved(table, name="runs.csv"):
    return File(name, table.to_csv(index=False).encode())


def rates(runs):
    return {run.name: round(run.heating_rate, 1) for run in runs}


def question(*sources, **options):
    with pytest.raises(NeedsChoice) as raised:
        tga.read(*sources, **options)
    return raised.value


@pytest.mark.parametrize("load", [Path, pd.read_csv, read_table])
def test_four_runs_sorted_by_time(load):
    runs = tga.read(load(CASE))
    assert rates(runs) == {"2 K/min": 2, "5 K/min": 5, "10 K/min": 10, "20 K/min": 20}
    assert [len(run.time) for run in runs] == [300] * 4
    assert runs[0].reading["role"].tolist() == ["run", "time", "temperature", "mass"]


@pytest.mark.parametrize(
    "table",
    [
        pd.read_csv(CASE).drop(columns="Run"),
        mixed(curve(10), curve(10, mg=10.1)),
        mixed(curve(10), curve(10, mg=10.1, start=7)),
        mixed(curve(10), curve(11, mg=7)).sample(frac=1, random_state=0),
    ],
    ids=["four rates", "replicates", "replicates out of step", "shuffled"],
)
def test_mixed_runs_with_no_label_are_asked_about(table):
    assert question(saved(table)).option == "one_run"
    assert len(tga.read(saved(table), one_run=True)) == 1


def test_noise_steps_and_a_rounded_clock_leave_one_run():
    table, random = curve(), np.random.default_rng(0)
    table[MASS] += random.normal(0, 0.03, 61)
    table[TIME] = table[TIME] // 60 * 60
    table = table.assign(Segment=np.arange(61) // 20, Gas=random.choice([19.9, 20.0], 61), Sample="resin")
    (run,) = tga.read(saved(table))
    assert run.reading["role"].tolist()[3:] == ["not used"] * 3


def test_two_columns_may_label_the_runs_together():
    table = mixed(*(curve(rate, mg, β=rate, cup=cup) for rate in (5, 10) for cup, mg in (("a", 10), ("b", 6))))
    assert rates(tga.read(saved(table))) == {"5, a": 5, "5, b": 5, "10, a": 10, "10, b": 10}


def test_a_label_typed_once_or_in_two_spellings():
    table = pd.concat([curve(5, Lot="Éther"), curve(10, Lot="thf")], ignore_index=True)
    once = table.assign(Lot=table["Lot"].where(table[TIME] == 0))
    table.loc[70, "Lot"] = "THF "
    for each in (once, mixed(table)):
        for roles in ({}, {"Lot": "run"}):
            assert rates(tga.read(saved(each), roles=roles)) == {"Éther": 5, "thf": 10}


def test_runs_under_one_clock():
    first, second = curve(5, Cup="a"), curve(10, 4, start=5000, Cup="b")
    table = pd.concat([first, second])
    assert list(rates(tga.read(saved(table.drop(columns="Cup")))).values()) == [5, 10]
    assert [run.name for run in tga.read(saved(table.assign(**{TEMPERATURE: 600})))] == ["a", "b"]


def test_isothermal_runs_are_told_apart_by_their_temperature():
    table = mixed(*(curve(rate).assign(**{TEMPERATURE: kelvin}) for rate, kelvin in ((5, 550), (10, 570))))
    assert [run.name for run in tga.read(saved(table))] == ["550", "570"]


def test_sheets_name_their_runs_and_rows():
    second = curve(10)
    second.loc[3, MASS] = np.nan
    runs = tga.read(File("book.xlsx", to_xlsx({"slow": curve(5), "fast": second})))
    assert rates(runs) == {"slow": 5, "fast": 10}
    assert runs[1].notes == ("Left out for a missing value: row 5 of sheet 'fast'.",)


NAMES = st.sampled_from(["00011", "11", "1.1", "1.10", "1004b", "1e3", "2 K/min", "a, b", 'x"y', "Éther", "5 %", "-3"])


@settings(max_examples=40, derandomize=True)
@given(
    st.lists(NAMES, min_size=3, max_size=3, unique=True),
    st.sampled_from(["Run", "x", "Time", "Heating rate (K/min)", "Sample mass (mg)", "Temperature", "Segment"]),
    st.sampled_from(["stacked", "by time", "shuffled"]),
    st.integers(0, 1000),
)
def test_labels_come_back_as_typed_whatever_the_heading_and_the_order(names, heading, order, seed):
    random, wanted = np.random.default_rng(seed), dict(zip(names, (2, 5, 20), strict=True))
    table = pd.concat([curve(rate, **{heading: name}) for name, rate in wanted.items()])
    table = {"stacked": table, "by time": mixed(table), "shuffled": table.sample(frac=1, random_state=seed)}[order]
    lines = table[random.permutation(table.columns)].to_csv(index=False).splitlines()
    for junk in ("", ",,,", "paused"):
        lines.insert(random.integers(2, len(lines)), junk)
    assert rates(tga.read("\n".join(lines).encode())) == wanted


@pytest.mark.parametrize("column", [TIME, TEMPERATURE, MASS])
@pytest.mark.parametrize("name", ["Run", "Value", "Sample", "Time", "Temp", "Weight", "Heat flow"])
def test_a_misleading_name_gives_the_same_run_or_none(column, name):
    with suppress(InputError):
        (run,) = tga.read(saved(curve().rename(columns={column: name})))
        assert (run.heating_rate, run.mass[-1]) == pytest.approx((10, 0.2), rel=0.02)


def test_a_setting_is_not_taken_for_the_signal_that_it_is_named_like():
    table = curve(**{"Sample mass (mg)": 10, "Onset temperature (K)": 520, "Hold time (s)": 60})
    (run,) = tga.read(saved(table))
    assert run.reading["role"].tolist() == ["not used"] * 3 + ["time", "temperature", "mass"]
    asked = question(saved(table.rename(columns={MASS: "Left (mg)"})))
    assert (
        tga.read(saved(table.rename(columns={MASS: "Left (mg)"})), roles=asked.choices["Left (mg)"])[0].mass[-1] < 0.3
    )


def test_two_temperatures_are_asked_about_unless_they_agree():
    table = curve().assign(**{"Temperature (°C)": curve()[TEMPERATURE] - 273.15})
    assert rates(tga.read(saved(table))) == {"runs.csv": 10}
    table["Temperature (°C)"] *= 1.1
    (run,) = tga.read(saved(table), roles=question(saved(table)).choices["Temperature (°C)"])
    assert run.heating_rate == pytest.approx(11)


def test_unknown_headings_are_asked_about_one_by_one():
    table = curve().set_axis(["Czas (s)", "Piec (K)", "Próbka (mg)"], axis=1).assign(Gaz=20)
    roles = {}
    for name in ("Czas (s)", "Próbka (mg)"):
        roles = question(saved(table), roles=roles).choices[name]
    assert rates(tga.read(saved(table), roles=roles)) == {"runs.csv": 10}


def test_roles_and_units_overrule_the_file_and_are_checked():
    (run,) = tga.read(saved(curve()), units={TIME: "min"})
    assert (run.heating_rate, run.reading.loc[TIME, "unit"]) == (pytest.approx(10 / 60), "min")
    for options, words in [
        ({"units": {TIME: "mg"}}, "no unit of time"),
        ({"units": {"Tim (s)": "s"}}, "Did you mean 'Time"),
        ({"roles": {TIME: "clock"}}, "no role 'clock'"),
    ]:
        with pytest.raises(InputError, match=words):
            tga.read(saved(curve()), **options)


def test_each_sample_is_asked_for_its_own_mass():
    files = [saved(curve(mg=mg).assign(**{MASS: lambda t: t[MASS] - t[MASS][0]}), f"{mg}.csv") for mg in (4, 9)]
    asked = question(files, sample_mass={"4.csv": 4})
    assert (asked.option, asked.choices, asked.unit, asked.question[:5]) == ("sample_mass", {}, "mg", "9.csv")
    assert "more than 4 mg" in question(files, sample_mass=4).question
    runs = tga.read(files, sample_mass={"4.csv": 4, "9.csv": 9})
    assert [run.mass[-1] for run in runs] == pytest.approx([0.2, 0.2], abs=0.01)


def test_a_fit_has_a_row_for_each_column_of_each_file():
    table = pd.concat([curve(5, Gas=20), curve(10, Gas=20)])
    result = tga.fit(tga.read(saved(table, "a.csv"), saved(curve(20), "b.csv")), n_components=1)
    assert result.reading.groupby("file").size().to_dict() == {"a.csv": 4, "b.csv": 3}
    assert result.reading.loc[("a.csv", "Gas"), "role"] == "not used"
    assert "Not used: Gas." in str(result)
    assert "Mass (mg) as mass" in str(result)


def test_data_frames_as_pandas_reads_them():
    text = curve().to_csv(index=False, header=False)
    with_units = read_table(f"Time,Temperature,Mass\n[s],[K],[mg]\n{text}".encode())
    units_below = pd.concat([pd.DataFrame([["[s]", "[K]", "[mg]"]]), curve().set_axis(range(3), axis=1)])
    two_levels = curve().set_axis(pd.MultiIndex.from_arrays([["Time", "Temp", "TG"], ["s", "K", "mg"]]), axis=1)
    tables = [with_units, units_below.set_axis(["Time", "Temp", "TG"], axis=1), two_levels, curve().set_index(TIME)]
    for run in tga.read(tables):
        assert (len(run.time), run.heating_rate) == (61, pytest.approx(10))


def test_a_row_with_many_gaps_is_named_too():
    lines = curve().to_csv(index=False).splitlines()
    lines[4:5] = ["", "90,,"]
    assert tga.read("\n".join(lines).encode())[0].notes == ("Left out for a missing value: row 6.",)


def test_a_row_of_means_and_a_mistyped_label_are_left_out_by_name():
    table = mixed(curve(5, Run="a"), curve(10, Run="b"))
    table.loc[8, "Run"] = "bb"
    table.loc[len(table)] = ["Mean", *table.iloc[:, 1:].mean()]
    runs = tga.read(saved(table))
    assert rates(runs) == {"a": 5, "b": 10}
    assert runs[0].notes == ("Left out for being a summary: row 124.", "Left out for want of a run's name: row 10.")


def test_old_excel_and_open_document_workbooks_in_a_folder(tmp_path):
    import odfdo
    import xlwt

    rows = [[TIME, TEMPERATURE, MASS], *curve().to_numpy().tolist()]
    book = xlwt.Workbook()
    sheet = book.add_sheet("Run")
    for (row, column), cell in np.ndenumerate(np.array(rows, object)):
        sheet.write(row, column, cell)
    book.save(str(tmp_path / "a.xls"))
    document, table = odfdo.Document("spreadsheet"), odfdo.Table("Run")
    table.set_values(rows)
    document.body.clear()
    document.body.append(table)
    document.save(tmp_path / "b.ods")
    assert rates(tga.read(tmp_path)) == {"a.xls": 10, "b.ods": 10}


def test_a_brief_run_within_a_long_one():
    table = mixed(curve(2, Cup="slow"), curve(100, Cup="fast")[::6])
    assert rates(tga.read(saved(table))) == {"slow": 2, "fast": 100}
