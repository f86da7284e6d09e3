"""Layouts written here after each maker's structure, with the variations that their software offers."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, tga
from chemwidgets.common.errors import NeedsChoice
from chemwidgets.common.files import File
from chemwidgets.common.tables import to_xlsx

SECONDS = np.arange(60) * 30.0
CELSIUS = 30 + SECONDS / 3
MG = np.round(8 - 6 / (1 + np.exp((330 - CELSIUS) / 30)), 5)
MINUTES, PERCENT, FLOW = SECONDS / 60, 100 * MG / MG[0], np.full(60, 40.0)


def rows(*columns, sep=",", part=slice(None), width=0):
    return "".join(sep.join(f"{value:{width}.6f}" for value in row) + "\n" for row in np.column_stack(columns)[part])


def mettler_curve(values, unit):
    return (
        "Curve Name:\n  resin\nCurve Values:\n"
        + "".join(f"{name:>15}" for name in ("Index", "t", "Ts", "Tr", "Value"))
        + "\n"
        + "".join(f"{name:>15}" for name in ("", "[s]", "[°C]", "[°C]", unit))
        + "\n"
        + rows(np.arange(60), SECONDS, CELSIUS, CELSIUS + 4, values, sep="", width=15)
        + "\nResults:\n  Step -12.5 %  -1.0 mg  at 300.1 °C\nSample:\n  resin, 8.0000 mg\n"
    )


def trios_step(title, part, start=0):
    heading = f"[step]\n{title}\nTime\tTemperature\tWeight\tWeight\tDeriv. Weight\nmin\t°C\t%\tmg\t%/°C\n"
    return heading + rows(MINUTES - start, CELSIUS, PERCENT, MG, FLOW, sep="\t", part=part) + "\n"


PLAIN = "Time (s),Temperature (°C),Mass (mg)\n" + rows(SECONDS, CELSIUS, MG)
PERKINELMER = (
    "Sample Weight:\t8.000 mg\nTemperature:\t 30.00 °C\n1)\tHeat from 30.00°C to 620.00°C at 20.00°C/min\n"
    "1) TGA Temperature Scan\n\tTime\tUnsubtracted\tBaseline\tProgram\tSample\tSample\n"
    "\t\tWeight\tWeight\tTemperature\tTemperature\tPurge Flow\n"
)
for _title, _part in (("", slice(25)), ("2) TGA Isothermal\n", slice(25, None))):
    _lines = rows(MINUTES, MG, 0 * MG, CELSIUS + 5, CELSIUS, FLOW, sep="\t", part=_part).splitlines()
    PERKINELMER += _title + "".join(f"\t{line} \n" for line in _lines)

LAYOUTS = {
    "plain": PLAIN,
    "an open quote in a remark": '#REMARK:,"new cup\n' + PLAIN,
    "spaces under a padded title": "Resin    2024\nTime/s Temp/°C Mass/mg\n" + rows(SECONDS, CELSIUS, MG, sep=" "),
    "units in a row of their own": "time,Temp,mass\n[s],[K],[mg]\n" + rows(SECONDS, CELSIUS + 273.15, MG),
    "names with suffixes": "weight_pct,time_min,temp_C\n" + rows(PERCENT, MINUTES, CELSIUS),
    "hours, Fahrenheit and grams": "t/h;T/°F;m/g\n" + rows(SECONDS / 3600, CELSIUS * 1.8 + 32, MG, sep=";"),
    "spaces": "Time (s) Temp (degC) Weight (mg)\n" + rows(SECONDS, CELSIUS, MG, sep=" "),
    "German, decimal commas": (
        "Zeit/min\tTemperatur/°C\tMasse/%\n" + rows(MINUTES, CELSIUS, PERCENT, sep="\t")
    ).replace(".", ","),
    "micrograms": "Time\tTemp.\tDTA\tTG\tDTG\nmin\tCel\tuV\tug\tug/min\n"
    + rows(MINUTES, CELSIUS, FLOW, 1000 * MG, FLOW, sep="\t"),
    "furnace and sample": "Time (s),Furnace Temperature (°C),Sample Temperature (°C),Mass flow (ml/min),TG (mg)\n"
    + rows(SECONDS, CELSIUS + 9, CELSIUS, FLOW, MG),
    "loss in percent": "Time (s),Temp (°C),Mass loss (%)\n" + rows(SECONDS, CELSIUS, 100 - PERCENT),
    "newest row first": "Time (s),Temp (°C),Mass (mg)\n" + rows(SECONDS, CELSIUS, MG, part=slice(None, None, -1)),
    "NETZSCH, change in mg": "#FORMAT:NETZSCH5\n#SAMPLE MASS /mg:7,99973\n#SEG. 1:30°C/20,0(K/min)/620°C\n\n"
    "##Temp./øC;Time/min;DSC/(mW/mg);Mass/mg;Segment\n"
    + rows(CELSIUS, MINUTES, FLOW, MG - MG[0], FLOW, sep=";").replace(".", ","),
    "NETZSCH, tabs": "#FORMAT:\tNETZSCH5\n#RANGE:\t30/20.0(K/min)/620\n##Temp./°C\tTime/min\tDTG/(%/min)\tMass/%\n"
    + rows(CELSIUS, MINUTES, FLOW, PERCENT, sep="\t"),
    "Q series": "CLOSED\nSize\t8.0000\tmg\nNsig\t4\nSig1\tTime (min)\nSig2\tSample Purge Flow (mL/min)\n"
    "Sig3\tWeight (mg)\nSig4\tTemperature (°C)\n"
    "TempCal\t2\tpts\t22.0\t22.0\t356.1\t358.0\nStartOfData\n-3.0\t1.0\t0.0\t0.0\n"
    + rows(MINUTES, FLOW, MG, CELSIUS, sep="\t")
    + "-1.0\t25.0\t0.0\t0.0\n",
    "TRIOS": "Filename\tresin\n"
    + trios_step("Ramp 20.00 °C/min to 300 °C", slice(30))
    + trios_step("Ramp", slice(30, None)),
    "TRIOS, a clock for each step": trios_step("Ramp", slice(30))
    + trios_step("Ramp", slice(30, None), start=MINUTES[29]),
    "Mettler, mass second": mettler_curve(FLOW, "[mW]") + mettler_curve(MG, "[mg]") + mettler_curve(FLOW, "[mgmin^-1]"),
    "Mettler, in mg and in %": mettler_curve(MG, "[mg]") + mettler_curve(PERCENT, "[%]"),
    "PerkinElmer": PERKINELMER,
}


def assert_is_the_run(run):
    assert run.time == pytest.approx(SECONDS, abs=0.01)
    assert run.temperature == pytest.approx(CELSIUS + 273.15)
    assert run.mass == pytest.approx(MG / MG[0], abs=1e-6)
    assert run.heating_rate == pytest.approx(20, rel=1e-4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_run(layout, encoding):
    (run,) = tga.read(File("5K.txt", LAYOUTS[layout].replace("\n", "\r\n").encode(encoding)))
    assert_is_the_run(run)


def test_tables_workbooks_folders_and_buffers(tmp_path):
    table = pd.read_csv(io.StringIO(PLAIN))
    (tmp_path / "steps.xlsx").write_bytes(to_xlsx({"Ramp": table[:30], "More": table[30:]}))
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    runs = tga.read(table, tmp_path, [io.StringIO(PLAIN)])
    assert len(runs) == 3
    for run in runs:
        assert_is_the_run(run)


def test_several_runs_in_one_table():
    runs = tga.example()
    for back, run in zip(tga.read(tga.tabulate(runs)), runs, strict=True):
        assert back.mass == pytest.approx(run.mass)
    wide = "Time (s),Temp (°C),Mass (mg),Time (s),Temp (°C),Mass (mg)\n" + rows(
        SECONDS, CELSIUS, MG, SECONDS / 2, CELSIUS, MG
    )
    assert [run.heating_rate for run in tga.read(wide.encode())] == pytest.approx([20, 40])
    shared = "##Temp./°C;Time/s;Mass/%;Time/s;Mass/%\n" + rows(CELSIUS, SECONDS, MG, SECONDS / 2, MG, sep=";")
    assert [run.heating_rate for run in tga.read(shared.encode())] == pytest.approx([20, 40])


def test_what_a_file_does_not_state_is_asked():
    content, answers = rows(CELSIUS, MINUTES, MG).encode(), {}
    for option, words in [
        ("columns", "Temperature, time, mass"),
        ("time_unit", "Minutes"),
        ("temperature_unit", "°C"),
        ("mass_unit", "mg"),
    ]:
        with pytest.raises(NeedsChoice) as question:
            tga.read(content, **answers)
        assert question.value.option == option
        answers[option] = question.value.choices[words]
    assert_is_the_run(*tga.read(content, **answers))


def test_a_stated_unit_wins_over_the_option():
    assert_is_the_run(*tga.read(PLAIN.encode(), time_unit="min", temperature_unit="K"))


def test_two_masses_are_asked_about():
    content = ("Time (s),Temp (°C),Mass A (mg),Mass B (mg)\n" + rows(SECONDS, CELSIUS, MG + 1, MG)).encode()
    with pytest.raises(NeedsChoice) as question:
        tga.read(content)
    assert_is_the_run(*tga.read(content, columns=question.value.choices["Mass B (mg)"]))


def test_heat_release_is_read_as_conversion():
    (run,) = tga.read(("Time (s),Temp (°C),HRR (W/g)\n" + rows(SECONDS, CELSIUS, SECONDS / 10)).encode())
    assert run.mass == pytest.approx(1 - (SECONDS / SECONDS[-1]) ** 2, abs=1e-6)
    assert (run.is_calorimetric, run.reading.loc["HRR (W/g)", "role"]) == (True, "heat release")


@pytest.mark.parametrize("headings", ["Time,Temp (°C),HRR (W/g)\ns,-,-", "Time,Temp,HRR\ns,°C,W/g"])
def test_a_row_of_units_may_have_dashes(headings):
    (run,) = tga.read(f"{headings}\n{rows(SECONDS, CELSIUS, SECONDS / 10)}".encode())
    assert (run.is_calorimetric, run.time[-1], run.temperature[0]) == (True, SECONDS[-1], CELSIUS[0] + 273.15)


@pytest.mark.parametrize(("offset", "slope", "stop"), [(0, 0, 900), (12, 0.02, 900), (-6, -0.01, 900), (9, 0, 680)])
def test_the_baseline_of_a_heat_release_rate_is_taken_off(offset, slope, stop):
    kelvin = np.arange(350.0, stop)
    peak = 150 * np.exp(-(((kelvin - 650) / 30) ** 2))
    rate = peak + offset + slope * (kelvin - 350) + np.random.default_rng(0).normal(0, 0.2, len(kelvin))
    (run,) = tga.read(("Time (s),Temp (K),HRR (W/g)\n" + rows(kelvin - 350, kelvin, rate)).encode())
    assert run.first_mass == pytest.approx(np.trapezoid(peak), rel=0.01)
    assert 1 - run.mass == pytest.approx((np.cumsum(peak) - peak / 2) / np.trapezoid(peak), abs=0.005)


def test_rows_left_out_are_named():
    lines = PLAIN.splitlines()
    lines[5] = "120,n/a,7.9"
    (run,) = tga.read("\n".join([*lines[:-1], lines[-1][:14]]).encode())
    assert len(run.time) == 58
    assert run.notes == ("Left out for a missing value: rows 6 and 61.",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Temp (°C),Mass (mg)\n" + rows(CELSIUS, MG), "no column of time"),
        ("Time (s),Temp (°C),DSC (mW)\n" + rows(SECONDS, CELSIUS, MG), "looks like a DSC run"),
        ("Time (s),Temp (°C),HRR (W/g)\n" + rows(SECONDS, CELSIUS, -MG), "releases no heat"),
        ("Time (s),Temp (°C),TG (mg)\n" + rows(SECONDS, CELSIUS, MG - MG[0]), "sample_mass"),
        ("Time (s),Temp (K),Mass (mg)\n" + rows(SECONDS, CELSIUS, MG), "Check their unit"),
        ("Time (s),Temp (°C),Mass (mg)\n" + rows(SECONDS, CELSIUS).replace("\n", ",\n"), "mass in The data is empty"),
        ("words\n" * 30_000, "mostly text"),
        ("\n" * 3_000_001, "limit"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_used_says_why(text, words):
    with pytest.raises(InputError, match=words):
        tga.read(text.encode())


def test_a_programme_is_recovered_from_a_noisy_temperature():
    programme = tga.Programme(300).ramp(378, 20).hold(20).ramp(800, 10).hold(10).ramp(400, 30)
    curves = tga.Material([tga.Component.from_peak(0.003, 600)]).simulate(programme)
    run = tga.Run(
        curves.time, curves.temperature + np.random.default_rng(0).normal(0, 0.3, len(curves.time)), curves.mass
    )
    assert [segment.kind for segment in run.segments] == ["heating", "hold", "heating", "hold", "cooling"]
    assert run.heating_rate == pytest.approx(10, rel=0.002)


_JUNK = st.sampled_from(
    [b"", b"\n", b",", b";", b"\t", b'"', b"-", b"e999", b"\0", b"nan", b"0", b"\nSig1\t", b"1,2,3\n"]
)


@settings(max_examples=400)
@given(
    st.sampled_from(list(LAYOUTS.values())),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 400), _JUNK), max_size=5),
)
def test_a_damaged_file_gives_runs_or_an_input_error(text, edits):
    content = text.encode()
    for place, length, junk in edits:
        at = int(place**3 * len(content))
        content = content[:at] + junk + content[at + length % 23 ** (1 + length % 2) :]
    with suppress(InputError):
        for run in tga.read(content, mass_unit="mg"):
            assert np.isfinite([run.heating_rate, *run.loss_rate()]).all()


@given(st.one_of(st.binary(), st.text('0123456789.,;-e \t\n"').map(str.encode)))
def test_any_bytes_give_runs_or_an_input_error(content):
    with suppress(InputError):
        assert tga.read(content, columns=(0, 1, 2), time_unit="s", temperature_unit="C", mass_unit="mg")


def test_a_temperature_difference_and_a_mass_lost_are_not_taken_for_temperature_and_mass():
    rows = "".join(f"{at},{-at / 200},{30 + 10 * at},{at * 1.6:.1f}\n" for at in range(51))
    (run,) = tga.read(f"Time (min),Delta T (°C),T (°C),Mass lost (%)\n{rows}".encode())
    assert (run.heating_rate, run.mass[-1]) == pytest.approx((10, 0.2))
