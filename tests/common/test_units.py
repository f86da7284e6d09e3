import pytest

from chemwidgets import InputError, read_table
from chemwidgets.common.tables import annotate, append_rows, edit_cells, read_quantity, split_unit, units_of
from chemwidgets.common.units import convert, is_unit, kind_of, same_unit


@pytest.mark.parametrize(
    ("value", "unit", "expected", "wanted"),
    [
        (1, "mPa", 1e-3, "Pa"),
        (1, "MPa", 1e6, "Pa"),
        (1, "Mpa", 1e6, "Pa"),
        (1, "KPA", 1e3, "Pa"),
        (750.062, "mmHg", 1, "bar"),
        (760, "torr", 1, "atm"),
        (14.5038, "psi", 1, "Bar"),
        (22.414, "cm3(STP)/g", 1, "mmol/g"),
        (22.414, "cm^3(STP) g^-1", 1, "mol kg⁻¹"),
        (22.414, "mL STP/g", 1, "mmol g-1"),
        (22.414, "cm³/g STP", 1, "mmol.g−1"),
        (2, "h", 120, "min"),
        (600, "K", 326.85, "°C"),
        (212, "deg F", 100, "℃"),
        (10, "ºC/min", 1 / 6, "K s-1"),
        (5, "wt %", 50, "mg/g"),
        (5, "%", 5, "mol%"),
        (1, "g/100 mL", 10, "mg/ml"),
        (1, "kcal/mol", 4.184, "kJ mol^-1"),
        (250, "µM", 0.25, "mmol/L"),
    ],
)
def test_conversions_agree_with_the_handbook(value, unit, expected, wanted):
    assert convert(value, unit, wanted) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("unit", "wanted"), [("wt%", "mol%"), ("mg/g", "mmol/g"), ("K", "min"), ("mpa", "Pa")])
def test_units_of_different_kinds_are_not_converted(unit, wanted):
    with pytest.raises(InputError, match="cannot be converted"):
        convert(1, unit, wanted)


def test_sameness_is_by_meaning():
    assert same_unit("% (wt)", "wt.%")
    assert same_unit("mmol g-1", "mol/kg")
    assert not same_unit("mg/g", "g/mg")
    assert kind_of("k", any_case=True) == "temperature"
    assert not any(map(is_unit, ["Mg", "Cl", "NA", "Ca/Mg", "k", "1", "/", "THF"]))


@pytest.mark.parametrize(
    ("heading", "parts"),
    [
        ("P / psi", ("P", "psi")),
        ("CO2 uptake (cm3(STP)/g)", ("CO2 uptake", "cm3(STP)/g")),
        ("q / cm^3(STP) g^-1", ("q", "cm^3(STP) g^-1")),
        ("DTG/(%/min)", ("DTG", "%/min")),
        ("Time in min", ("Time", "min")),
        ("acid/base, mol %", ("acid/base", "mol %")),
        ("Ca/Mg", ("Ca/Mg", "")),
    ],
)
def test_a_heading_gives_its_unit(heading, parts):
    assert split_unit(heading) == parts


def test_a_unit_in_a_cell_is_converted_to_the_headings_or_refused():
    assert read_table(b"t (min),y\n30,1\n2 h,2\n90 s,3")["t (min)"].tolist() == [30, 120, 1.5]
    assert units_of(read_table(b"age,y\n34,1\n61,2\n45 years,3")) == {"age": "years"}
    with pytest.raises(InputError, match=r"Row 3 .*'2 kg' is not in min"):
        read_table(b"t (min),y\n30,1\n2 kg,2")
    with pytest.raises(InputError, match=r"Row 4 .*'1 h' has a unit, and most cells have none"):
        read_table(b"t,y\n10,1\n30,2\n1 h,3")


def test_a_typed_quantity_is_converted_or_refused():
    table = read_table("Hold (min),T (°C),n\n1,20,3".encode())
    assert edit_cells(table, 0, 0, [["2h", "600 K"]]).iloc[0].tolist() == pytest.approx([120, 326.85, 3])
    with pytest.raises(InputError, match="has a unit"):
        edit_cells(table, 0, 2, [["2 h"]])
    with pytest.raises(InputError, match="could be 5000 or 5"):
        read_quantity("5,000")


def test_an_inverted_unit_is_not_appended():
    table = read_table(b"q,y\n1,2")
    with pytest.raises(InputError, match="in mg/g in one table and in g/mg"):
        append_rows(annotate(table, units={"q": "mg/g"}), annotate(table, units={"q": "g/mg"}))
