"""A chemist's own tables in the lab, and files that must not replace them."""

import json

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from chemwidgets import InputError, molecules
from chemwidgets.common.files import File
from chemwidgets.widgets import MoleculeLab
from chemwidgets.widgets.kit import Pending
from chemwidgets.widgets.molecules import state as lab_state
from tests.widgets import driving


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(molecules.example(50).to_dict("list")).rename(columns={"gap": "Gap (eV)"})


@pytest.fixture
def lab(table):
    return MoleculeLab(table, default_model=False)


def csv(table, name="data.csv"):
    return File(name, table.to_csv(index=False).encode())


def test_a_corrected_table_keeps_the_settings_and_another_does_not(lab, table):
    settings = {"method": "lasso", "features": ("huckel",), "seed": 3, "wanted": 1.5}
    lab.state.set(**settings, candidates=table[["smiles"]].head(3))
    driving.upload(lab, "Open data", csv(table.iloc[1:]))
    driving.use(lab, "Replace")
    assert {name: getattr(lab.state, name) for name in settings} == settings
    assert (len(lab.state.table), len(lab.state.candidates)) == (49, 3)
    lab.open_files([csv(table.rename(columns={"Gap (eV)": "logS"}))])
    lab.state.activity.answer("Replace")
    assert (lab.state.data.target, lab.state.wanted, lab.state.candidates) == ("logS", None, None)


def test_a_submission_or_candidates_given_to_open_data_replace_nothing(lab, table):
    before = lab.state.table
    driving.upload(lab, "Open data", File("ours.csv", b"Id,Prediction\n1,2.5\n2,1.5\n"), fails=True)
    assert "file of predictions" in lab.error.plain
    driving.upload(lab, "Open data", csv(table[["smiles"]].assign(Id=range(1, 51))), fails=True)
    assert "Open candidates" in lab.error.plain
    driving.upload(lab, "Open data", csv(table.rename(columns={"Gap (eV)": "Prediction"})))
    assert "holds predictions" in lab.state.activity.question.text
    assert lab.state.table is before


@pytest.mark.parametrize("bad", [{"method": "magic"}, {"features": ["magic"]}, {"features": []}, {"target": "magic"}])
def test_saved_work_with_a_bad_value_is_refused(lab, table, tmp_path, bad):
    MoleculeLab(table.head(30), default_model=False).save_work(path := tmp_path / "work.json")
    work = json.loads(path.read_text("utf-8"))
    path.write_text(json.dumps(work | {"settings": work["settings"] | bad}), "utf-8")
    with pytest.raises(InputError, match="unchanged"):
        lab.open_work(path)
    assert len(lab.state.data) == 50


def test_28_molecules_give_curves_and_python_that_runs(table):
    lab = MoleculeLab(table.head(28), default_model=False)
    lab.panel = "Curves"
    assert lab.error is None
    assert "22 molecules are too few for cross-validation" in driving.words(lab)
    assert driving.run_python(lab)["evaluation"].rmse == lab.state.evaluation.rmse


def test_the_fragments_of_the_path_are_drawn_and_units_are_said_once(lab):
    lab.state.features = ("morgan",)
    assert "Gap (eV) " not in lab.figures()[0].title
    lab.panel = "Curves"
    for smiles, atoms, fragment in lab.state.path.fragments.values():
        assert Chem.MolFromSmiles(smiles).GetNumAtoms() > max(atoms)
        assert Chem.MolFromSmiles(fragment, sanitize=False).GetNumAtoms() == len(atoms)
    assert sum(figure.title.endswith("in orange") for figure in lab.figures()) == 6


def test_a_solvent_is_asked_about_and_reaches_every_panel(table):
    parts = [
        table.assign(solvent=name, **{"Gap (eV)": table["Gap (eV)"] + at}) for at, name in enumerate(["water", "oil"])
    ]
    lab = MoleculeLab(pd.concat(parts, ignore_index=True), default_model=False)
    driving.use(lab, "Use solvent")
    lab.panel = "Molecule"
    driving.use(lab, "solvent", "water")
    in_water = lab.state.explanation.prediction
    driving.use(lab, "solvent", "oil")
    assert lab.state.explanation.prediction - in_water == pytest.approx(1, abs=0.1)
    lab.state.open_candidates(molecules.example(12, seed=2)[["smiles"]])
    driving.open_every_panel(lab)
    lab.panel = "Measure next"
    found = driving.run_python(lab)
    assert found["batch"].index.tolist() == lab.state.suggestions.index.tolist()
    assert found["ranking"]["chance"].tolist() == pytest.approx(lab.state.ranking["chance"].tolist())


@pytest.mark.parametrize("kind", ["classes", "bounds"])
def test_classes_and_bounds_reach_every_panel_the_report_and_saved_work(table, kind, tmp_path):
    gaps = table["Gap (eV)"]
    high = gaps > gaps.median()
    values = np.where(high, "yes", "no") if kind == "classes" else gaps.astype(str).mask(high, f">{gaps.median()}")
    lab = MoleculeLab(table, default_model=False)
    driving.upload(lab, "Open data", csv(pd.DataFrame({"smiles": table["smiles"], "result": values})))
    assert ("ROC curve" in driving.plots(lab)) == (kind == "classes")
    lab.state.open_candidates(molecules.example(12, seed=2)[["smiles"]])
    before = lab.state.evaluation.rmse
    lab.save_work(tmp_path / "work.json")
    lab.open_work(tmp_path / "work.json")
    driving.open_every_panel(lab)
    assert driving.run_python(lab)["evaluation"].rmse == pytest.approx(before)
    assert driving.report(lab, "Web page")[1]


def test_a_quick_model_stands_in_while_the_default_is_fitted(table, monkeypatch):
    def unfinished(state):
        raise Pending

    monkeypatch.setattr(lab_state, "_QUICK_ROWS", 40)
    monkeypatch.setattr(lab_state.MoleculeState, "evaluation", property(unfinished))
    assert "Quick model" in driving.words(MoleculeLab(table))


def test_thousands_beside_bounds_survive_saved_work(tmp_path):
    cells = ["1.500", ">30.000", *(f"{row},5" for row in range(28))]
    molecules.example(30).assign(gap=cells).to_csv(tmp_path / "assay.csv", sep=";", index=False)
    MoleculeLab(tmp_path / "assay.csv", default_model=False).save_work(tmp_path / "work.json")
    lab = MoleculeLab(default_model=False)
    lab.open_work(tmp_path / "work.json")
    assert lab.state.data.values[:3].tolist() == [1500, 30_000, 0.5]
