"""What a command asks can be typed back, and no message speaks Python."""

import shlex
from pathlib import Path

import pytest

from chemwidgets import InputError, NeedsChoice
from chemwidgets.cli.options import Wording
from tests.cli.examples import COMMANDS, flags_of, invoke, words_of

CASES = Path(__file__).parents[1] / "cases"
TABLES = {name: [word for word in words_of(name) if word.startswith("in/") and ".csv" in word] for name in COMMANDS}


def answers(words):
    error = invoke(*words).exception
    assert isinstance(error, InputError), error
    assert "Python" not in str(error)
    return [shlex.split("--" + line.partition(": --")[2]) for line in str(error).splitlines()[1:]]


def settle(words, pick, asked=0):
    """Answer each question with its first or its last choice, until the command runs."""
    if (result := invoke(*words)).exit_code == 0:
        return asked
    assert asked < 4, result.exception
    offered = answers(words)
    assert offered, result.exception
    return settle([*words, *offered[pick]], pick, asked + 1)


@pytest.mark.parametrize("pick", [0, -1])
@pytest.mark.parametrize(
    "line",
    [
        "adsorption replay {cases}/adsorption/two_materials.csv --max-points 4",
        "adsorption replay {cases}/adsorption/temperature_no_unit.csv --max-points 4",
        "nudging estimate {cases}/nudging/missing_codes.csv --learner ridge",
        "nudging estimate {cases}/nudging/unequal_chance.csv --learner ridge",
    ],
)
def test_the_answers_that_a_question_offers_settle_it(line, pick):
    assert settle([word.format(cases=CASES) for word in line.split()], pick)


@pytest.mark.parametrize("name", [name for name, tables in TABLES.items() if tables and name != "tga evaluate"])
def test_every_reader_of_tables_can_be_told_the_decimal_mark(desk, name):
    assert "--decimal" in flags_of(name)
    if name.startswith("tga"):
        return  # it has a reader of its own, which asks only about the columns that it uses
    for table in TABLES[name]:
        header, *rows = Path(table).read_text("utf-8-sig").splitlines()
        Path(table).write_text("\n".join([f"{header},cost", *(f'{row},"1,{500 + at}"' for at, row in enumerate(rows))]))
    if (result := invoke(*words_of(name, report=False))).exit_code:
        assert "Decimal comma: --decimal ," in str(result.exception)
        assert invoke(*words_of(name, report=False), "--decimal", ",").exit_code == 0


@pytest.mark.parametrize(("mark", "mean"), [(",", "1.5"), (".", "1500")])
def test_the_decimal_mark_that_is_given_is_the_one_used(tmp_path, mark, mean):
    (tmp_path / "predicted.csv").write_text("Id,Prediction\n1,0.000\n2,0.000\n")
    (tmp_path / "true.csv").write_text("Id;gap\n1;1,500\n2;1,500\n")
    words = ["molecules", "score", tmp_path / "predicted.csv", tmp_path / "true.csv"]
    assert answers(words) == [["--decimal", "."], ["--decimal", ","]]
    assert f"RMSE {mean} " in invoke(*words, "--decimal", mark).stdout
    assert answers(words)  # and it does not outlive its command


@pytest.mark.parametrize(
    ("name", "extra", "words"),
    [
        ("adsorption replay", "--max-points 0", "^--max-points must"),
        ("adsorption replay", "--kernel rq", "--protocol"),
        ("tga fit", "--components 0", "^--components must"),
        ("tga fit", "--role Sample", "^Write --role as COLUMN=VALUE"),
        ("tga fit", "-o out/wood.fds --density 400", "needs --fuel, --conductivity"),
        ("tga generate", "--peak-rate 5 6", "--peak-rate"),
        ("tga train", "--rows 0", "^--rows must"),
    ],
)
def test_a_bad_value_is_named_by_its_option(desk, name, extra, words):
    with pytest.raises(InputError, match=words):
        raise invoke(*words_of(name), *extra.split()).exception


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (
            InputError("No 'time_unit' in time_unit.csv or a/time_unit"),
            "No 'time_unit' in time_unit.csv or a/time_unit",
        ),
        (InputError("It isn't s. Give time_unit=, or one_run."), "It isn't s. Give --time-unit, or --one-run."),
        (InputError('Only time_unit="s" will do.'), "Only --time-unit s will do."),
        (InputError("No order.", "Pass columns=(0, 1, 2) or sheet=."), "No order. Use --columns."),
        (InputError("No file.", "Pass io.StringIO(text)."), "No file."),
        (NeedsChoice("Which?", "columns", {"Usual": (0, 1, 2)}), "Which?\n  Usual: --columns 0 1 2"),
        (NeedsChoice("Which?", "units", {"min": {"t (x)": "min"}}), "Which?\n  min: --unit 't (x)=min'"),
        (NeedsChoice("One?", "one_run", {"Yes": True}), "One?\n  Yes: --one-run"),
        (NeedsChoice("How heavy?", "sample_mass", unit="mg"), "How heavy?\n  Give it with --sample-mass, in mg."),
    ],
)
def test_wording(error, message):
    assert Wording(COMMANDS["tga fit"].params).message(error) == message
