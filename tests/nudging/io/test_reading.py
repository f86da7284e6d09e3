"""Each column gets its right role, or is asked about, and people come back as they were typed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.formula.api import ols

from chemwidgets import InputError, NeedsChoice, nudging, read_table
from chemwidgets.nudging.io.columns import guess_columns

CASES = Path(__file__).parents[2] / "cases" / "nudging"


def trial(rows=400, seed=0):
    random = np.random.default_rng(seed)
    age, nudge = random.integers(18, 80, rows), random.permutation(rows) % 2
    return pd.DataFrame({"age": age, "nudge": nudge, "outcome": nudge * age / 50 + age / 20 + random.normal(size=rows)})


def question(table, **options):
    with pytest.raises(NeedsChoice) as asked:
        nudging.average_effect(table, **options)
    return asked.value


@pytest.fixture(scope="module")
def model():
    return nudging.estimate(trial(), learner="ridge", units={"age": "d"})


def test_the_reading_covers_every_column_and_the_guesses_are_printed():
    table = trial().assign(person=np.arange(400), town="Leeds", ward=np.arange(400) % 4)
    for analyse in (nudging.average_effect, nudging.estimate):
        effect = analyse(table, roles={"ward": "category"}, units={"outcome": "kg"})
        assert effect.reading["role"].tolist() == [
            "feature",
            "treatment",
            "outcome",
            "identifier",
            "not used",
            "category",
        ]
        assert effect.reading["source"].tolist() == ["guessed", "stated", "stated", "guessed", "guessed", "stated"]
        assert "age as feature; person as identifier" in repr(effect)
        assert "Not used: town" in repr(effect)
    assert " kg (95%" in effect.verdict
    assert "ward = 3" in effect.balance.index


def test_codes_for_missing_values():
    table = pd.read_csv(CASES / "missing_codes.csv")
    assert list(question(table).choices.values()) == [[-99], ()]
    for missing, rows in (([-99], table[table["outcome"] != -99]), ((), table)):
        means = rows.groupby("nudge")["outcome"].mean()
        assert nudging.average_effect(table, missing=missing).ate == pytest.approx(means[1] - means[0])
    assert "percentage points" in nudging.average_effect(table, missing=-99).verdict
    with pytest.raises(InputError, match="must be numbers"):
        nudging.average_effect(table, missing=["none"])


@pytest.mark.parametrize(
    ("scale", "codes", "asks"),
    [
        (range(1, 6), [9], True),
        (range(1, 8), [98, 99], True),
        (range(11), [-1], True),
        (range(18, 80), [99], True),
        (range(0, 90_000, 700), [-9], True),
        (range(1, 9), [9], False),
        (range(98), [99], False),
        (range(2), [-1], True),
        (range(-1, 2), [-1], False),
        (range(-6, 9), [-8], False),
        (range(-80, 80), [-88], False),
        (range(1), [99], False),
    ],
)
def test_only_a_code_outside_the_scale_is_asked_about(scale, codes, asks):
    values = np.append(np.resize(scale, 390), np.resize(codes, 10))
    table = trial().assign(answer=values)
    if asks:
        assert question(table).choices["Yes, missing"] == codes
        found = nudging.average_effect(table, missing=codes, adjust=True)
        assert found.ate == pytest.approx(nudging.average_effect(table[:390], adjust=True).ate)
    else:
        assert "answer" in nudging.average_effect(table).features


def test_a_code_among_yes_and_no_is_asked_about():
    table = trial().assign(outcome=np.resize(["yes", "no", "no", "-99"], 400))
    assert nudging.average_effect(table, missing=question(table).choices["Yes, missing"]).rows == 300


def test_an_answer_about_codes_spares_a_column_where_the_number_is_real():
    table = trial().assign(rating=np.resize([1, 2, 3, 4, 5, 99], 400), mark=np.resize(range(101), 400))
    assert question(table).choices["Yes, missing"] == {"rating": [99]}


def test_take_up_is_no_feature_unless_it_is_named():
    table = pd.read_csv(CASES / "take_up.csv")
    right = nudging.average_effect(table, features=["age"], adjust=True)
    opened, slip = table["opened_letter"], table.index == table["nudge"].argmin()
    for spelt in (
        opened,
        opened.where(opened == 1),
        opened * table["age"] / 7,
        np.where(opened | slip, "y", "n"),
    ):
        effect = nudging.average_effect(table.assign(opened_letter=spelt), adjust=True)
        assert (effect.ate, effect.reading.loc["opened_letter", "role"]) == (right.ate, "take-up")
    assert right.ate == pytest.approx(ols("outcome ~ nudge * center(age)", table).fit().params["nudge"])
    assert "opened_letter" in nudging.average_effect(table, features=["opened_letter"]).features


def test_a_qualtrics_export():
    effect = nudging.average_effect(CASES / "survey_export.csv", "Q1", "condition")
    assert (effect.rows, effect.features, effect.reading.loc["ResponseId", "role"]) == (80, [], "identifier")
    table = effect.trial.table.assign(
        **{"Duration (in seconds)": np.arange(80) % 37, "Progress": [100, 100, 90, 90] * 20}
    )
    assert guess_columns(table).columns("treatment", "outcome") == ["condition", "Q1"]
    assert nudging.average_effect(table, "Q1", "condition").features == []


def test_labelled_answers_count_by_their_words_and_scales_by_their_codes(tmp_path):
    table = pd.DataFrame(
        {"nudge": np.arange(60) % 2, "paid": [2, 1, 2, 1, 1, 1] * 10, "rating": [1, 2, 2, 3, 99, 3] * 10}
    )
    labels = {"paid": {1: "Yes", 2: "No"}, "rating": {1: "low", 2: "middling", 3: "high", 99: "refused"}}
    table.to_stata(path := tmp_path / "survey.dta", write_index=False, value_labels=labels)
    assert nudging.average_effect(path, "paid", features=[], blocks=False).ate == pytest.approx(2 / 3)
    options = {"outcome": "rating", "features": [], "blocks": False}
    assert question(path, **options).option == "missing"
    assert nudging.average_effect(path, **options, missing=[99]).ate == pytest.approx(8 / 3 - 3 / 2)


@pytest.mark.parametrize("step", [3, 40, 100_000])
def test_a_sparse_identifier_is_no_feature_whatever_its_name(step):
    numbers = 10_000 + np.random.default_rng(1).integers(1, step + 1, 400).cumsum()
    for layout in (numbers, np.roll(numbers, 150), numbers[:200].repeat(2)):
        assert nudging.average_effect(trial().assign(klant=layout)).features == ["age"]


def test_a_measurement_that_the_file_is_sorted_by_is_asked_about():
    table = (
        trial().sort_values("outcome").assign(loon=np.sort(np.random.default_rng(1).choice(10**6, 400, replace=False)))
    )
    assert (
        "loon" in nudging.average_effect(table, roles=question(table).choices["A measurement"], blocks=False).features
    )


@pytest.mark.parametrize("name", ["paid", "grid", "index", "row", "id", "user_id", "code", "name", "No", "status"])
@pytest.mark.parametrize("values", ["whole", "decimal", "two"])
def test_a_misleading_name_or_a_shuffle_gives_the_same_finding_or_a_question(name, values):
    table = trial()
    table["age"] = {"whole": table["age"], "decimal": table["age"] / 7, "two": table["age"] // 50}[values]
    expected = nudging.average_effect(table, adjust=True).ate
    disguised = table.rename(columns={"age": name}).sample(frac=1, random_state=0).iloc[:, ::-1]
    try:
        effect = nudging.average_effect(disguised, adjust=True)
    except NeedsChoice as doubt:
        effect = nudging.average_effect(disguised, adjust=True, roles=doubt.choices["A measurement"])
    assert effect.ate == pytest.approx(expected)


@pytest.mark.parametrize(
    "labels", [[f"1.{n}" for n in range(1, 21)], [f"{n}.{e}" for n in range(10) for e in ("25", "5")]]
)
def test_clusters_named_like_decimals_are_noticed_and_kept_apart(labels):
    group = np.arange(400) // 20
    text = trial().assign(form=np.array(labels)[group], nudge=group % 2).to_csv(index=False).encode()
    assert question(text).choices["Yes, by form"] == "form"
    assert nudging.average_effect(text, cluster="form").df == pytest.approx(18)


def test_spellings_of_one_level_are_merged_and_named():
    table = trial().assign(town=np.resize(["Liège", "LIE\u0300GE", "Gent", "gent "], 400))
    effect = nudging.average_effect(table)
    assert len(effect.subgroups("town")) == 2
    assert "are one level" in repr(effect)


def test_rows_left_out_are_named():
    lines = ["person,nudge,outcome", "007,0,1", "", "008,1,", "009,0,2", "010,1,3", "011,1,5"]
    assert "Those with no 'outcome': person 008." in nudging.average_effect("\n".join(lines).encode()).notes
    unnamed = "\n".join(line.partition(",")[2] for line in lines).encode()
    assert "Those with no 'outcome': row 4." in nudging.average_effect(unnamed).notes


def test_the_people_to_rank():
    effect = nudging.estimate(CASES / "unequal_chance.csv", blocks="site", learner="ridge")
    ranked = effect.whom_to_nudge(CASES / "people_to_rank.csv")
    assert ranked["person_id"].tolist() == ["00011", "00012", "1004b", "00014"]
    assert ranked["household"].tolist() == ["12.1", "12.10", "13.1", "13.2"]
    assert ranked["effect"][2] == pytest.approx(effect.predict(pd.DataFrame({"site": ["North"], "age": [45]}))[0])


def test_other_people_are_read_in_the_trials_units_and_keep_their_own_rank(model):
    ranked = model.whom_to_nudge(b"rank,age\n,h\nmajor,960\ncaptain,1200\n")
    assert ranked["effect"].tolist() == pytest.approx(model.predict(pd.DataFrame({"age": [40, 50]})).tolist())
    assert (ranked["rank"].tolist(), ranked["rank (yours)"].tolist()) == ([2, 1], ["major", "captain"])
    with pytest.raises(NeedsChoice, match="999"):
        model.predict(pd.DataFrame({"age": [999]}))


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
@settings(max_examples=40)
@given(
    st.lists(
        st.from_regex(r"0{0,2}[1-9][0-9]{0,3}(\.[0-9]0?|[a-d]|e1)?", fullmatch=True),
        min_size=4,
        max_size=9,
        unique=True,
    ),
    st.sampled_from(["id", "who"]),
    st.sets(st.integers(0, 8)),
    st.integers(0, 9),
)
def test_identifiers_come_back_as_typed_beside_their_row(model, names, heading, blanks, bad):
    ages = [np.nan if at == bad else 20 + 5 * at for at in range(len(names))]
    lines = ["\n" * (at in blanks) + f"{name},{'?' if at == bad else ages[at]}" for at, name in enumerate(names)]
    ranked = model.whom_to_nudge(read_table("\n".join([f"{heading},age", *lines]).encode()))
    assert ranked[heading].astype(str).tolist() == names
    assert ranked["effect"].tolist() == pytest.approx(model.predict(pd.DataFrame({"age": ages})).tolist())


@pytest.mark.parametrize(
    ("names", "option"),
    [(["age group", "letter", "paid"], "treatment"), (["credit score", "nudge", "paid"], "outcome")],
)
def test_a_toss_up_between_columns_is_a_question(names, option):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(40, 3)), columns=names)
    with pytest.raises(NeedsChoice) as asked:
        guess_columns(table)
    assert asked.value.option == option
