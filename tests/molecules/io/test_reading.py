"""What each column is taken for, and the user's own names beside every result."""

import gzip
import io
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from chemwidgets import InputError, NeedsChoice, molecules
from chemwidgets.common.errors import InputWarning
from chemwidgets.common.files import File
from chemwidgets.molecules.io.labelled import read_labels

CASES = Path(__file__).parents[2] / "cases" / "molecules"
NAMES = ["benzene", "acetic acid", "thiophene", "benzoic acid"]
SMILES = ["c1ccccc1", "CC(=O)O", "c1ccsc1", "O=C(O)c1ccccc1"]
AS_TYPED = {
    "candidates.csv": {
        "Compound ID": ["0003", "0010", "0017", "0024"],
        "Name": ["benzene", "thiophene", "mistyped", "furan"],
        "SMILES": ["c1ccccc1", "c1ccsc1", "c1cc", "c1ccoc1"],
    },
    "names.smi": {"smiles": [*SMILES[:3], "OC(=O)c1ccccc1"], "name": NAMES},
    "four.sdf": {"name": NAMES, "smiles": SMILES, "batch": ["000", "001", "002", "003"]},
}


def written(model, source, **options):
    result = molecules.write_predictions(model, source, stream := io.BytesIO(), **options)
    return pd.read_csv(io.BytesIO(stream.getvalue()), dtype=str, keep_default_na=False), result


def records(table, write=Chem.MolToMolBlock):
    return [
        f"dye {row}{write(Chem.MolFromSmiles(smiles))}> <lot>\n{row:03}\n\n> <Eg (eV)>\n{gap}\n\n$$$$\n"
        for row, (smiles, gap) in enumerate(table.itertuples(index=False), 1)
    ]


@pytest.mark.parametrize("name", AS_TYPED)
def test_every_column_comes_back_as_typed(ridge, name):
    own = AS_TYPED[name]
    expected = ridge.predict(own.get("smiles") or own["SMILES"])["prediction"]
    found, (saved, _) = ridge.predict(CASES / name), written(ridge, CASES / name)
    assert found.iloc[:, : len(own)].to_dict("list") == own
    assert saved.iloc[:, :-1].to_dict("list") == own
    assert found["prediction"].equals(expected)
    assert pd.to_numeric(saved["Prediction"]).tolist() == pytest.approx(expected.tolist(), nan_ok=True)
    assert molecules.rank(found, 2).sort_index()[list(own)].to_dict("list") == own


def test_a_molecule_that_cannot_be_read_is_called_what_its_owner_calls_it(ridge):
    assert written(ridge, CASES / "candidates.csv")[1].problems[0].startswith("Compound ID 0017: not valid")
    saved, result = written(ridge, b"Structures\n\nsmiles\nCCO\n\nc1cc\n")
    assert (saved["Row"].tolist(), result.problems[0][:6]) == (["4", "6"], "row 6:")


def test_columns_that_only_pass_through_are_never_in_the_way(ridge):
    content = b'amount,smiles,prediction,chance,n,price\n5 mg,CCO,-0.50,low,3,"1,500"\n2 g,CCN,failed,high,4,2\n'
    ranked = molecules.rank(molecules.rank(ridge.predict(content), 1), 2).sort_index()
    assert ranked[["amount", "your prediction", "your chance", "n"]].iloc[0].tolist() == ["5 mg", "-0.50", "low", 3]
    assert "your your chance" not in ranked
    assert written(ridge, content)[0].iloc[0, -7:-1].tolist() == ["5 mg", "CCO", "-0.50", "low", "3", "1,500"]


def test_columns_of_objects_pass_through(ridge):
    own = pd.DataFrame({"smiles": SMILES, "mol": list(map(Chem.MolFromSmiles, SMILES)), "bits": [[1, 0]] * 4})
    assert ridge.predict(own)[own.columns].equals(own)
    repeated = own[["smiles"]].set_axis([7, 7, 2, 2])
    assert ridge.predict(repeated).index.tolist() == [7, 7, 2, 2]
    assert written(ridge, repeated)[0]["smiles"].tolist() == SMILES


def test_a_dataframe_keeps_its_index_and_its_types(ridge, table):
    own = table.iloc[[5, 3]].assign(lot=["1.10", "1.1"]).rename_axis("entry")
    pd.testing.assert_frame_equal(ridge.predict(own)[own.columns], own)
    assert written(ridge, own)[0][["entry", "lot"]].to_numpy().tolist() == [["5", "1.10"], ["3", "1.1"]]


IDENTIFIERS = st.from_regex(
    r"0{0,3}[0-9]{1,18}|[1-9][0-9]?\.[0-9]0?|[0-9]{1,4}[a-e]|[1-9]e[0-9]|É-[0-9]", fullmatch=True
)
ROWS = st.tuples(IDENTIFIERS, st.sampled_from([*SMILES, "c1cc", ""]), st.sampled_from(["", "\n", ",,\n"]))


@settings(max_examples=25)
@given(st.lists(ROWS, min_size=1, max_size=8, unique_by=lambda row: row[0]), st.sampled_from(["ID", "Compound no"]))
def test_identifiers_of_any_spelling_stay_beside_their_molecules(request, rows, heading):
    ridge = request.getfixturevalue("ridge")  # as an argument, Hypothesis would spell it out
    lines = [f"{above}{name},{smiles},{row}.5\n" for row, (name, smiles, above) in enumerate(rows)]
    content, names = f"{heading},smiles,y\n{''.join(lines)}".encode(), [name for name, *_ in rows]
    expected = ridge.predict([smiles for _, smiles, _ in rows])
    found = ridge.predict(content)
    assert list(map(str, found[heading])) == names == written(ridge, content)[0][heading].tolist()
    assert found["prediction"].equals(expected["prediction"])
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        left_out = molecules.load(content, "y").left_out
    assert left_out.index.tolist() == [name for name, bad in zip(names, expected["problem"], strict=True) if bad]


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("line", ["{1},{0},{2}\n", "{0} {1}\n"])
def test_a_long_file_keeps_its_spellings_to_the_end(ridge, table, tmp_path, line):
    names = [*map(str, range(1, 141)), "007", "1.10", "1.1", "1004b", "1e3", "NA", "-0.50", "12.0", "2,4-D", "x y"]
    cells = [f'"{name}"' if "," in name and "," in line else name for name in names]
    header = "ID,smiles,y\n" if "," in line else "smiles ID\n"
    rows = map(line.format, table["smiles"], cells if "," in line else [f"no. {n}" for n in names], table["gap"])
    (tmp_path / "long").write_text(header + "\n".join(rows))
    names = names if "," in line else [f"no. {name}" for name in names]
    found = ridge.predict(tmp_path / "long")
    assert found["ID"].tolist() == names == written(ridge, tmp_path / "long")[0]["ID"].tolist()
    assert found["prediction"].tolist() == pytest.approx(ridge.predict(table)["prediction"])


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("is_named", [True, False])
def test_misses_the_map_and_rows_left_out_have_the_users_names(table, tmp_path, is_named):
    own = table.assign(ID=[f"{row:04}" for row in range(150)]) if is_named else table.copy()
    own.loc[[3, 140], "smiles"] = "c1cc"
    (tmp_path / "own.csv").write_text(own.to_csv(index=False, lineterminator="\n\n"))
    own.index = own["ID"] if is_named else 3 + 2 * own.index
    data = molecules.load(tmp_path / "own.csv")
    assert data.left_out.index.tolist() == (["0003", "0140"] if is_named else [9, 283])
    assert ("ID 0003: not valid" if is_named else "row 9: not valid") in repr(data)
    misses = molecules.evaluate(*molecules.split(data), model="linear", features="descriptors").table
    assert own.loc[misses.index, "smiles"].tolist() == misses["smiles"].tolist()
    if is_named:
        space = molecules.chemical_space(data)
        assert own.loc[space["ID"], "smiles"].tolist() == space["smiles"].tolist()


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("write", [Chem.MolToMolBlock, Chem.MolToV3KMolBlock])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: gzip.compress(text.replace("\n", "\r\n").encode("cp1252")),
    ],
)
def test_an_sdf_is_learnt_from_and_a_damaged_record_is_named(table, tmp_path, write, save):
    whole = records(table[:30], write)
    whole[4] = "".join(line for at, line in enumerate(whole[4].splitlines(True)) if at not in (7, 8))
    whole[9], whole[20] = "\n" + whole[9], whole[20].replace("dye 21", "Éther")
    (tmp_path / "dyes").write_bytes(save("".join(whole)))
    with pytest.warns(InputWarning, match=r"damaged in record 5 \(dye 5\)\."):
        data = molecules.load(tmp_path / "dyes")
    kept = table[:30].drop(4)
    assert (data.target, data.unit, data.values.tolist()) == ("Eg (eV)", "eV", kept["gap"].tolist())
    assert data.smiles.tolist() == list(map(Chem.CanonSmiles, kept["smiles"]))
    assert data.left_out.index.tolist() == ["dye 5"]
    assert data.names.table().iloc[[8, 19]].to_numpy().tolist() == [["dye 10", "010"], ["Éther", "021"]]


def test_sdf_records_that_run_together_or_stop_short_are_not_mistaken(ridge, table):
    first, second, third, last = records(table[:4])
    content = File("a.sdf", (first.replace("$$$$\n", "") + second + third + last[:200]).encode())
    with pytest.warns(InputWarning, match=r"record 1 \(dye 1\) and 3 \(dye 4\)"):
        assert ridge.predict(content)["prediction"].notna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("CCO", {"smiles": ["CCO"]}),
        ("c1cc\nCCO\nCCN\n", {"smiles": ["c1cc", "CCO", "CCN"]}),
        (
            "ClCCCl 1,2-dichloroethane\nCC(Cl)Cl 1,1-dichloroethane",
            {"name": ["1,2-dichloroethane", "1,1-dichloroethane"]},
        ),
        ("CCO compound 1\nCCN compound 2\n", {"name": ["compound 1", "compound 2"]}),
        ("SMILES Title\n# kept cold\nCCO ethyl alcohol\nCCN\n", {"SMILES": ["CCO", "CCN"]}),
        ("smiles\tname\nCCO\tethanol\n\tlost\nCCN\tan amine\n", {"name": ["ethanol", "lost", "an amine"]}),
        ("Compound SMILES\nCCO\nCCN\n", {"Compound SMILES": ["CCO", "CCN"]}),
        ("CCO 007\nCCN 1.10\n", {"column 2": ["007", "1.10"]}),
        ("CCO ethanol 1.5\nCCN ethylamine 2.5\n", {"column 3": [1.5, 2.5]}),
        ("CCO,ethanol\nCCN,ethylamine\n", {"column 2": ["ethanol", "ethylamine"]}),
    ],
)
def test_lists_of_smiles_as_people_write_them(ridge, content, expected):
    assert ridge.predict(content.encode())[list(expected)].to_dict("list") == expected


def test_the_reading_has_every_column_and_survives_saving(table, tmp_path):
    own = table[:30].assign(name=[f"dye {n}" for n in range(30)], grade="B", temperature=25)
    model = molecules.train(own.rename(columns={"gap": "y"}), units={"y": "meV"}, model="linear", features="huckel")
    assert model.reading["role"].tolist() == ["molecule", "target", "identifier", "not used", "not used"]
    assert model.unit == "meV"
    assert "y as target" in repr(model)
    assert "Not used: grade and temperature." in repr(model)
    model.save(tmp_path / "model.npz")
    assert molecules.load_model(tmp_path / "model.npz").reading.equals(model.reading)
    earlier = molecules.load_model(Path(__file__).with_name("linear-v1.npz"))
    assert earlier.predict(["c1ccsc1"])["prediction"][0] == pytest.approx(3.01664, abs=1e-4)
    assert earlier.reading["role"].to_dict() == {"smiles": "molecule", "gap": "target"}


def test_two_columns_of_molecules_are_asked_about_once(table):
    own = table[:30].assign(solvent=["O", "CCO", "CC#N"] * 10)
    with pytest.raises(NeedsChoice) as asked:
        molecules.train(own)
    assert (asked.value.option, list(asked.value.choices)) == ("smiles", ["smiles", "solvent"])
    model = molecules.train(own, smiles="smiles", model="linear", features="huckel")
    assert model.predict(own)["prediction"].equals(model.predict(own["smiles"])["prediction"])
    with pytest.raises(NeedsChoice):
        model.predict(own.rename(columns={"solvent": "product"}))


def test_what_only_looks_like_a_second_molecule_or_target_raises_no_question(table):
    own = table[:30].rename(columns={"gap": "y"}).assign(phase=["I", "II", "III"] * 10, cid=np.arange(30) * 7 + 100)
    labels = read_labels(own.assign(canonical=own["smiles"].map(Chem.CanonSmiles)).to_csv().encode())
    assert (labels.target, labels.smiles.tolist()) == ("y", own["smiles"].tolist())


@pytest.mark.parametrize(
    "columns",
    [{"Eg": 1.5, "gap error": 0.1}, {"optical gap": 1.5, "redox gap": 1.7, "PCE": 3}, {"mass": 80, "IC50": ">10"}],
)
def test_every_plausible_target_is_offered(table, columns):
    varied = {name: [cell, 2.25, cell] * 10 for name, cell in columns.items()}
    with pytest.raises(NeedsChoice) as asked:
        read_labels(table[:30][["smiles"]].assign(**varied).to_csv(index=False).encode())
    assert list(asked.value.choices) == list(columns)


HEADINGS = ["ID", "name", "smiles", "index", "No", "code", "x", "refractive index", "solvent", "Unnamed: 0", "lot no"]


@settings(max_examples=40)
@given(st.permutations(HEADINGS), st.randoms(use_true_random=False), st.booleans())
def test_misleading_names_and_any_order_give_the_same_data_or_a_question(table, headings, random, with_mass):
    own = table[:30].assign(label=[f"d{n}" for n in range(30)], count=np.arange(30) + 1)
    own = own.assign(mass=own["smiles"].str.len() * 7.123) if with_mass else own
    own = own.set_axis(headings[: own.shape[1]], axis=1)
    own = own.iloc[random.sample(range(30), 30), random.sample(range(own.shape[1]), own.shape[1])]
    try:
        labels = read_labels(own.to_csv(index=False).encode())
    except NeedsChoice as doubt:
        labels = read_labels(own.to_csv(index=False).encode(), **{doubt.option: doubt.choices[headings[1]]})
        assert with_mass
    assert sorted(zip(labels.smiles, labels.values, strict=True)) == sorted(table[:30].itertuples(index=False))


@pytest.mark.parametrize(
    "names", [{"Compound ID": ["1.1", "1.10", "007", "7"]}, {"Id": ["1.1", "1.10", "007", "7"]}, {}]
)
def test_scores_match_rows_by_what_the_user_typed(ridge, names):
    own = pd.DataFrame(names | {"smiles": SMILES})
    molecules.write_predictions(ridge, own.to_csv(index=False).encode(), stream := io.BytesIO())
    truth = own.assign(y=ridge.predict(SMILES)["prediction"] + 0.25)[::-1][[*(names or ["smiles"]), "y"]]
    assert molecules.score(stream.getvalue(), truth.to_csv(index=False).encode()).rmse == pytest.approx(0.25)


@pytest.mark.parametrize(
    "truth",
    [b"gap\n1.5\n2.5", b"name,gap\nb,1.5\na,2.5", b"ID,gap\n2.0,2.5\n1.0,1.5", b"Compound no,gap\n2,2.5\n1,1.5"],
)
def test_the_practicals_ids_meet_answers_by_identifier_or_else_in_order(truth):
    assert molecules.score(b"Id,Prediction\n1,1.75\n2,2.75", truth).rmse == 0.25


def test_an_id_that_was_retyped_is_not_matched():
    with pytest.raises(InputError, match="lack the Id 007"):
        molecules.score(b"Id,Prediction\n7,1.5\n8,2.5", b"Id,gap\n007,1.5\n8,2.5")
