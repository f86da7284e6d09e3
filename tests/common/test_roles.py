import pandas as pd
import pytest

from chemwidgets import InputError, NeedsChoice, read_table
from chemwidgets.common.reading import Clue, Column, Levels, Vocabulary, read_columns

VOCABULARY = Vocabulary(
    ("setting", "result"),
    [
        Clue("setting", "its values repeat", holds=lambda column: column.repeats),
        Clue("result", "it is named so", named=r"\byield\b"),
        Clue("result", "it holds numbers", holds=lambda column: column.is_numeric),
    ],
    single={"result": "roles"},
)
TABLE = pd.DataFrame({"T (K)": [1, 1, 2, 2], "a": [1, 2, 3, 5], "b": [2, 7, 1, 8], "note": list("wxyz")})


def test_a_tie_is_asked_about_and_the_answer_settles_it():
    with pytest.raises(NeedsChoice, match="could be 'a' and 'b'") as asked:
        read_columns(TABLE, VOCABULARY, {"note": "setting"})
    assert "Python" not in asked.value.question
    reading = read_columns(TABLE, VOCABULARY, **{asked.value.option: asked.value.choices["b"]})
    assert reading.frame()[["role", "unit", "source"]].to_numpy().tolist() == [
        ["setting", "K", "guessed"],
        ["not used", "", "guessed"],
        ["result", "", "stated"],
        ["setting", "", "stated"],
    ]
    assert reading.summary() == ["Guessed: T (K) as setting.", "Not used: a."]


def test_an_earlier_clue_wins_a_single_role():
    assert read_columns(TABLE.rename(columns={"a": "RawYield"}), VOCABULARY).columns("result") == ["RawYield"]


@pytest.mark.parametrize("roles", [{"c": "result"}, {"a": "cause"}, {"a": "result", "b": "result"}])
def test_impossible_roles_are_refused(roles):
    with pytest.raises(InputError, match=r"There is no|Only one column"):
        read_columns(TABLE, VOCABULARY, roles)


def test_levels_merge_over_case_spacing_and_unicode_form():
    table = pd.DataFrame({"s": ["THF", "thf", "THF ", "Éther", "E\u0301ther", "Et OH", "EtOH", "EtOH", None]})
    levels = Levels.of(table, "s")
    assert [levels.names[code] for code in levels.codes[:3]] == ["THF"] * 3
    assert (len(levels.names), levels.codes[3], levels.codes[5], levels.codes[8]) == (3, *levels.codes[[4, 6]], -1)
    assert len(Levels.of(table, "s", keep_case=True).names) == 4


def test_numbers_are_levels_as_typed_but_precision_alone_makes_no_level():
    levels = Levels.of(read_table(b"s,y\n7.5,1\n7.50,1\n0.5,1\n0.50,1\n2,1\n2.0,1\n-,1\n3.40,1"), "s")
    assert levels.names == ["0.5", "2", "3.40", "7.5", "7.50"]
    assert levels.codes.tolist() == [3, 4, 0, 0, 1, 1, -1, 2]
    assert (levels.find(3.4), levels.find("7.50")) == (2, 4)


def test_crossing_tells_a_design_from_a_consequence():
    table = pd.DataFrame({"a": [0, 0, 1, 1] * 2, "b": [5, 6] * 4, "c": [0, 0, 1, 1, 0, 1, 1, 1]})
    a, b, c = (Column(table, name) for name in table)
    assert a.crosses(b)
    assert not a.crosses(c)
