"""Tables in, and `Id,Prediction` files out."""

import gzip
import io
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, molecules
from chemwidgets.common.errors import Cancelled, InputWarning, NeedsChoice
from chemwidgets.molecules.io import labelled as datasets

SAVED_AS = {
    "plain": lambda t: t.to_csv(index=False).encode(),
    "gzip": lambda t: gzip.compress(t.to_csv(index=False).encode()),
    "with an index": lambda t: t.to_csv().encode(),
    "European": lambda t: t.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("utf-8-sig"),
    "Unicode text": lambda t: t.to_csv(index=False, sep="\t").encode("utf-16"),
    "titled": lambda t: ("Gaps at 25 °C\n\n" + t.to_csv(index=False) + "\n\n").encode("cp1252"),
    "no header": lambda t: t.to_csv(index=False, header=False).encode(),
    "spaces": lambda t: t.to_csv(index=False, sep=" ").encode(),
    "old Mac line ends": lambda t: t.to_csv(index=False, lineterminator="\r").encode(),
    "empty rows": lambda t: t.to_csv(index=False, lineterminator="\n").replace("\n", "\n,\n").encode(),
    "files joined": lambda t: (t[:100].to_csv(index=False) + t[100:].to_csv(index=False)).encode(),
    "in a code fence": lambda t: f"```csv\n{t.to_csv(index=False)}```\n".encode(),
    "a mean below": lambda t: (t.to_csv(index=False) + "\nMean,1.5\n").encode(),
    "remarks of two lines": lambda t: t.assign(remark="made,\nand then lost").to_csv(index=False).encode(),
    "other names": lambda t: (
        t.set_axis(["structure", "Eg"], axis=1).assign(grade="B").iloc[:, ::-1].to_csv(index=False).encode()
    ),
}


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_rows(table, tmp_path, way):
    (tmp_path / "data").write_bytes(SAVED_AS[way](table))
    labels = datasets.read_labels(tmp_path / "data")
    assert list(zip(labels.smiles, labels.values, strict=True)) == list(table.itertuples(index=False, name=None))


@pytest.mark.usefixtures("_either_way")
def test_a_fault_late_in_a_file_is_named_by_its_place(table, tmp_path):
    def read_with(cell, first=""):
        cells = [f"{gap}{first}" for gap in table["gap"]]
        cells[140] = cell
        (tmp_path / "data").write_text("smiles,gap\n" + "".join(map("{},{}\n".format, table["smiles"], cells)))
        return datasets.read_labels(tmp_path / "data")

    with pytest.warns(InputWarning, match=r"'failed' in row 142"):
        assert np.isnan(read_with("failed").values).nonzero()[0].tolist() == [140]
    with pytest.raises(InputError, match="Line 142 of data has more cells"):
        read_with("1,5")
    with pytest.raises(InputError, match="mixes the units eV and meV"):
        read_with("1500 meV", " eV")


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("line", ["{}\n", "{} compound\n"])
def test_a_bare_list_loses_no_molecule(ridge, table, tmp_path, line):
    (tmp_path / "list.smi").write_text("".join(map(line.format, table["smiles"])))
    molecules.write_predictions(ridge, tmp_path / "list.smi", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert found["smiles"].tolist() == table["smiles"].tolist()
    assert found["Prediction"].tolist() == pytest.approx(ridge.predict(table)["prediction"])


@pytest.mark.usefixtures("_either_way")
def test_predictions_keep_their_ids_and_are_scored_by_them(ridge, table, tmp_path):
    test = table.assign(Id=np.arange(150) * 2 + 5)
    test.loc[[1, 100], "smiles"] = ["C(", None]
    test[["Id", "smiles"]].to_csv(tmp_path / "test.csv", index=False)
    written = molecules.write_predictions(ridge, tmp_path / "test.csv", tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert (lines[0], lines[2], lines[101], len(lines)) == ("Id,Prediction", "7,", "205,", 151)
    assert (written.n_unreadable, written.problems[1]) == (2, "Id 205: no SMILES")
    score = molecules.score(tmp_path / "out.csv", test.iloc[::-1])
    errors = (ridge.predict(test)["prediction"] - test["gap"]).dropna()
    assert (score.rmse, score.n_scored, score.n_blank) == (pytest.approx(np.sqrt((errors**2).mean())), 148, 2)


def test_an_id_stays_text(ridge):
    molecules.write_predictions(
        ridge, pd.DataFrame({"id": ["=1+1"], "smiles": ["CC"]}), out := io.BytesIO(), details=True
    )
    assert out.getvalue().startswith(b"id,smiles,Prediction,low,high,unfamiliar,problem,stripped\n'=1+1,CC,")


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"Id,Prediction\n1,2", "lack the Id 2"), (b"Id,Prediction\n1,2\n1,3", "repeated"), (b"Id,y\n1,2", "Prediction")],
)
def test_a_malformed_submission_is_explained(content, words):
    with pytest.raises(InputError, match=words):
        molecules.score(content, pd.DataFrame({"gap": [1.0, 2.0]}))


@pytest.mark.usefixtures("_either_way")
def test_a_failed_or_cancelled_job_leaves_the_old_file(ridge, table, tmp_path):
    def cancel(fraction, message):
        raise Cancelled

    (tmp_path / "cut.gz").write_bytes(gzip.compress(pd.concat([table] * 200).to_csv().encode())[:-500])
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match="damaged"):
        datasets.read_labels(tmp_path / "cut.gz")
    with pytest.raises(Cancelled):
        molecules.write_predictions(ridge, table, tmp_path / "out.csv", progress=cancel)
    assert {path.name for path in tmp_path.iterdir()} == {"cut.gz", "out.csv"}
    assert (tmp_path / "out.csv").read_text() == "old"


def test_a_doubtful_target_is_asked_for_and_limits_are_stated(table, monkeypatch):
    with pytest.raises(NeedsChoice, match="'a' and 'b'"):
        molecules.load(table[["smiles"]].assign(a=1.0, b=2.0))
    assert molecules.load(table.rename(columns={"gap": "Gap (eV)"}), "gap").unit == "eV"
    monkeypatch.setattr(datasets, "MAX_TRAINING_ROWS", 100)
    with pytest.raises(InputError, match="limit of 100 rows"):
        molecules.train(table)


CELLS = st.sampled_from(
    ["smiles", "gap", "Id", "Prediction", "CC", "c1ccsc1", "C C", "1", "2,5", "", "nan", '"', "é", "1e999"]
)


@settings(max_examples=80)
@given(st.lists(st.lists(CELLS, max_size=4), max_size=6), st.sampled_from(",;\t "))
def test_any_table_gives_a_result_or_an_input_error(ridge, rows, separator):
    content = "\n".join(map(separator.join, rows)).encode()
    for read in (
        molecules.load,
        lambda c: molecules.write_predictions(ridge, c, io.BytesIO()),
        lambda c: molecules.score(c, c),
    ):
        with suppress(InputError), warnings.catch_warnings(action="ignore", category=UserWarning):
            assert repr(read(content))
