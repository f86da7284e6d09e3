import io
from pathlib import Path

import pandas as pd
import pytest

from chemwidgets import NeedsChoice, molecules
from chemwidgets.common.files import File
from chemwidgets.molecules.examples import datasets as downloads
from chemwidgets.widgets import MoleculeLab
from chemwidgets.widgets.molecules import state as lab_state
from tests.widgets import driving

CASES = Path(__file__).parents[2] / "cases" / "molecules"


@pytest.fixture(scope="module")
def table():
    return molecules.example(80)


@pytest.fixture
def lab(table):
    return MoleculeLab(table, default_model=False)


def csv(table, name="data.csv"):
    return File(name, table.to_csv(index=False).encode())


def test_the_slider_moves_the_score_without_refitting(lab):
    path, before = lab.state.path, lab.state.evaluation.rmse
    driving.use(lab, "Penalty", 1e5)
    assert lab.state.path is path
    assert lab.state.evaluation.rmse > 2 * before
    assert f"{lab.state.evaluation.rmse:.3g} eV" in driving.words(lab)
    assert all(name in driving.words(lab) for name in ("Linear baseline", "Forest baseline"))
    driving.use(lab, "Choose it by cross-validation", True)
    assert lab.state.evaluation.rmse == before


def test_features_and_models_can_be_chosen(lab):
    with_physics = lab.state.evaluation.rmse
    driving.use(lab, "Features", "Hückel levels")
    assert lab.state.evaluation.rmse > with_physics
    driving.use(lab, "Features", "Morgan counts", fails=True)
    driving.use(lab, "Model", "Support vectors")
    assert list(driving.plots(lab)) == ["Predicted against true"]


def test_a_click_draws_that_molecule(lab):
    driving.plots(lab)["Predicted against true"].layers[0].on_click(3)
    assert lab.state.sides[1].smiles[3] in driving.words(lab)
    lab.panel = "Map"
    for colouring in ("Target", "Misses", "Split"):
        driving.use(lab, "Colour by", colouring)
    driving.plots(lab)["Chemical space, by split"].layers[0].on_click(0)
    assert lab.state.sides[0].smiles[0] in driving.words(lab)


def test_a_typed_smiles_is_answered_and_stays_text(lab):
    lab.panel = "Molecule"
    driving.use(lab, "SMILES", "<b>c1cc")
    assert "Not a molecule yet" in driving.words(lab)
    assert "<b>" not in driving.words(lab)
    driving.use(lab, "SMILES", "c1ccc(s1)-c1ccccn1")
    assert f"{lab.state.model.predict(['c1ccc(s1)-c1ccccn1'])['prediction'][0]:.3g} eV" in driving.words(lab)
    driving.use(lab, "SMILES", "[Na+].[Cl-]")
    assert "unlike the training set" in driving.words(lab)


def test_candidates_are_ranked_and_downloaded_in_their_own_order(lab):
    candidates = molecules.example(12, seed=3)[["smiles"]].assign(Id=range(30, 18, -1))
    candidates.loc[2, "smiles"] = "C("
    lab.panel = "Candidates"
    driving.upload(lab, "Open candidates", csv(candidates))
    expected = lab.state.model.predict(candidates)["prediction"]
    driving.use(lab, "Wanted gap (eV)", expected[5])
    assert driving.tables(lab)["Ranked candidates"].frame.index[[0, -1]].tolist() == ["25", "28"]
    saved = pd.read_csv(io.BytesIO(driving.download(lab, "Download Id,Prediction").content))
    assert saved["Id"].tolist() == candidates["Id"].tolist()
    assert saved["Prediction"].tolist() == pytest.approx(expected.tolist(), nan_ok=True)


@pytest.mark.parametrize("method", ["ridge", "default"])
def test_the_python_gives_the_numbers_on_screen(table, method, monkeypatch):
    name = 'gap"\n); import os #'
    lab = MoleculeLab(table.iloc[:32].rename(columns={"gap": name}))
    state = lab.state
    state.set(method=method, penalty=3.0, split="scaffold", seed=2, candidates=table.iloc[70:][["smiles"]])
    if method == "default":  # ten more fits of it would show nothing that ridge does not
        monkeypatch.setattr(molecules, "learning_curve", lambda *_, **__: None)
        monkeypatch.setattr(molecules, "cross_validate", lambda *_, **__: None)
    found = driving.run_python(lab)
    assert found["evaluation"].rmse == pytest.approx(state.evaluation.rmse)
    assert found["baselines"]["random forest"].rmse == state.baselines["random forest"].rmse
    assert found["explanation"].prediction == pytest.approx(state.explanation.prediction)
    assert found["ranking"]["chance"].tolist() == pytest.approx(state.ranking["chance"].tolist())
    if method == "ridge":
        assert found["curve"].equals(state.curve)
        assert found["cross_validation"].rmse == state.cross_validation.rmse


def test_the_python_tab_offers_many_candidates_as_the_file_that_it_reads(lab, tmp_path):
    names = pd.DataFrame({f"note {at}": "x" for at in range(130)}, range(40)).assign(
        code=[f"{n:04}" for n in range(40)]
    )
    lab.panel = "Candidates"
    driving.upload(lab, "Open candidates", csv(names.assign(smiles=molecules.example(40, seed=2)["smiles"]), "new.csv"))
    assert driving.download(lab, "Download predictions").name == "new_gap-ev_predictions.csv"
    drawn = {figure.file_name("png") for figure in lab.figures()}
    lab.panel = "Python"
    assert driving.download(lab, "Download candidates.csv").name == "candidates.csv"
    assert len(drawn) == 3
    assert all(name in lab.python() for name in drawn)
    assert driving.run_python(lab)["ranking"]["code"].tolist() == lab.state.ranking["code"].tolist()


def test_a_hidden_default_cannot_be_brought_back(lab):
    driving.use(lab, "Model", "Default (Hückel-based)", fails=True)
    lab.state.method = "default"
    assert lab.state.model.recipe.model == "ridge"


def test_an_upload_asks_for_the_target_and_shows_what_was_left_out(lab, table):
    other = table.rename(columns={"gap": "a"}).assign(b=table["gap"] ** 2)
    other.loc[4, "smiles"] = "c1cc"
    driving.upload(lab, "Open data", csv(other))
    driving.use(lab, "b")
    lab.panel = "Data"
    assert lab.state.data.target == "b"
    assert driving.tables(lab)["Rows left out"].frame.index.tolist() == [6]


@pytest.mark.parametrize("name", ["candidates.csv", "names.smi", "four.sdf"])
def test_candidates_come_back_as_typed_on_screen_in_files_and_in_python(lab, name, tmp_path):
    lab.panel = "Candidates"
    driving.upload(lab, "Open candidates", CASES / name)
    lab.save_work(tmp_path / "work.json")
    lab.open_work(tmp_path / "work.json")
    molecules.write_predictions(lab.state.model, CASES / name, written := io.BytesIO())
    assert driving.download(lab, "Download predictions").content == written.getvalue()
    expected = pd.read_csv(io.BytesIO(written.getvalue()), dtype=str).drop(columns="Prediction")
    for ranking in (
        driving.tables(lab)["Ranked candidates"].frame.reset_index(),
        molecules.rank(lab.state.model.predict(CASES / name), *lab.state.goal[:1], tolerance=lab.state.goal[1]),
    ):
        assert sorted(ranking[expected.columns].to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
        assert ranking.filter(like="chance").iloc[:, -1].dropna().is_monotonic_decreasing


def test_two_columns_of_smiles_are_asked_about_and_the_card_changes_the_rest(table, tmp_path):
    own = table.iloc[:40].set_axis(["dye", "Eg"], axis=1).assign(solvent=["CCO", "CC#N"] * 20)
    own = own.assign(code=[f"{n:04}" for n in range(40)], title=[f"dye {n}" for n in range(40)])
    lab = MoleculeLab(own, default_model=False)
    assert isinstance(lab.error, NeedsChoice)
    driving.use(lab, "dye")
    assert "code 00" in driving.words(lab)
    lab.panel = "Data"
    driving.use(lab, "Role of code", "not used")
    driving.use(lab, "Unit of Eg", "meV")
    lab.panel = "Candidates"
    driving.upload(lab, "Open candidates", csv(own.iloc[:5]))
    driving.use(lab, "dye")
    lab.save_work(tmp_path / "work.json")
    lab = MoleculeLab(table, default_model=False)
    lab.open_work(tmp_path / "work.json")
    driving.open_every_panel(lab)
    assert (lab.state.evaluation.table.index.name, lab.state.data.unit) == ("title", "meV")
    found = driving.run_python(lab)
    assert found["model"].reading.equals(lab.state.model.reading)
    assert found["ranking"]["code"].tolist() == lab.state.ranking["code"].tolist()


def test_a_role_that_leaves_no_target_can_be_taken_back(lab):
    lab.panel = "Data"
    driving.use(lab, "Role of gap", "not used", fails=True)
    driving.use(lab, "Role of gap", "target")
    assert lab.state.data.reading.loc["gap", "source"] == "stated"


def test_too_many_rows_are_refused(lab, table, monkeypatch):
    monkeypatch.setattr(lab_state, "MAX_ROWS", 50)
    driving.upload(lab, "Open data", csv(table), fails=True)
    assert "chemwidgets molecules" in str(lab.error)


def test_the_downloads_match_their_checksums_and_say_what_they_are(lab, reference_data):
    for remote in downloads.REAL_DATA.values():
        file = File(remote.name, (reference_data / "molecules" / f"{remote.name}.gz").read_bytes())
        assert downloads.described(pd.DataFrame({"gap": [1.0]}), file).attrs == {
            "units": {"xTB gap": "eV"},
            "notes": (remote.credit,),
        }
