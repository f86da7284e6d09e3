import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import Ridge

from chemwidgets import InputError, molecules

SAVED = Path(__file__).with_name("io")


def drawn(plot):
    return plot.layers[0].x, plot.layers[0].y


@pytest.mark.parametrize("kind", ["default", "ridge"])
def test_a_loaded_model_has_the_same_held_out_figure_verdict_and_limits(kind, request, tmp_path):
    model = request.getfixturevalue(kind)
    model.save(tmp_path / "model.npz")
    loaded = molecules.load_model(tmp_path / "model.npz")
    true, predicted = drawn(loaded.plot())
    assert molecules.rmse(predicted, true) == pytest.approx(model.rmse)
    assert model.rmse > molecules.rmse(model.predict(model.smiles)["prediction"], model.values)
    assert (loaded.verdict, loaded.caption) == (model.verdict, model.caption)
    assert "simulated" in loaded.caption.data
    pd.testing.assert_frame_equal(*(each.prediction(["c1ccsc1"], 0.8) for each in (loaded, model)))
    assert "load_model('model.npz')" in loaded.document().python


def test_the_held_out_rows_of_a_network_are_the_right_molecules(table):
    model = molecules.train(table.assign(name=[f"m{at}" for at in range(len(table))]), large=True)
    true, predicted = drawn(model.plot())
    assert molecules.rmse(predicted, true) == pytest.approx(model.rmse)
    worst = molecules.exhibits.held_out_misses(model).frame
    assert worst["smiles"].tolist() == [table["smiles"][int(name[1:])] for name in worst.index]
    assert "large=True" in model.document().python


def test_a_forest_of_the_first_format_predicts_the_same_and_shows_what_it_can(tmp_path):
    expected, model = pd.read_csv(SAVED / "forest-v1.csv"), molecules.load_model(SAVED / "forest-v1.npz")
    model.save(tmp_path / "again.npz")
    for each in (model, molecules.load_model(tmp_path / "again.npz")):
        found = each.predict(expected["smiles"])[["prediction", "high"]]
        assert found.to_numpy() == pytest.approx(expected[["prediction", "high"]].to_numpy(), abs=1e-5)
    assert [layer.kind for layer in model.plot().layers] == ["fill"]
    usual, narrow = (model.prediction(["c1ccsc1"], level).eval("high - low")[0] for level in (0.95, 0.6827))
    assert usual / narrow == pytest.approx(1.96, abs=1e-3)
    model.report(tmp_path / "report.html")
    assert "Train it again" in (tmp_path / "report.html").read_text("utf-8")


def test_a_forest_that_loops_is_refused():
    arrays = dict(np.load(SAVED / "forest-v1.npz"))
    arrays["learner.forest.children"][1] = 0
    np.savez(stream := io.BytesIO(), **arrays)
    with pytest.raises(InputError, match="damaged"):
        molecules.load_model(stream.getvalue())


def test_intervals_cover_as_often_as_asked_and_rank_knows_their_level(ridge):
    fresh = molecules.example(400, seed=5)
    found = ridge.predict(fresh, confidence=0.6)
    assert 0.48 < fresh["gap"].between(found["low"], found["high"]).mean() < 0.72
    chances = (molecules.rank(each, 2, tolerance=0.2)["chance"].mean() for each in (found, ridge.predict(fresh)))
    assert next(chances) == pytest.approx(next(chances), rel=0.1)


def test_a_target_of_noise_gets_no_praise(table):
    noise = table.assign(gap=np.random.default_rng(0).normal(size=len(table)))
    assert "no better than guessing" in molecules.train(noise, model="ridge", features="huckel").verdict


def test_the_code_of_a_report_takes_any_heading_and_an_own_estimator(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = table[:40].set_axis(["Dye", 'E"g$'], axis=1)
    model = molecules.train(own, model=Ridge(alpha=2.0), features="huckel", name="dyes")
    exec(model.document().python, found := {"Ridge": Ridge})
    assert (found["model"].verdict, found["model"].caption) == (model.verdict, model.caption)


def test_the_report_of_a_wide_file_shows_the_target_and_reads_the_file(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bits = pd.DataFrame({f"feat_{bit:03}": 0 for bit in range(1, 257)}, range(40))
    bits.join(table[:40]).to_csv("wide.csv", index=False)
    model = molecules.train("wide.csv", model="ridge", features="huckel")
    document = model.document()
    assert document.reading.index.tolist() == ["feat_001, feat_002 and 254 more", "smiles", "gap"]
    assert table["smiles"][0] not in document.python
    exec(document.python, found := {})
    assert found["model"].verdict == model.verdict


def test_evaluations_and_curves_plot_their_own_numbers(sides):
    evaluation = molecules.evaluate(*sides, model="ridge", penalty=1.0)
    curve = molecules.learning_curve(*sides, model="ridge", penalty=1.0, sizes=[30, 60])
    assert drawn(evaluation.plot.residuals())[1] == pytest.approx(evaluation.errors)
    assert drawn(curve.plot())[1] == pytest.approx(curve["rmse"])
    assert curve.plot().y.label == "Test RMSE (eV)"


def test_a_drawing_saves_in_three_formats(tmp_path):
    drawing = molecules.plots.structure("C[C@H](N)C(=O)[O-]", "$alanine$ <b>")
    for kind in ("png", "svg", "pdf"):
        drawing.save(tmp_path / f"drawing.{kind}")
    with Image.open(tmp_path / "drawing.png") as picture:
        assert round(picture.info["dpi"][0]) == 300
        assert (np.asarray(picture)[..., :3] == (255, 0, 0)).all(axis=-1).any()  # oxygen
    assert all(text in (tmp_path / "drawing.svg").read_text("utf-8") for text in (">N<", "$alanine$ &lt;b&gt;"))
    assert b"/Subtype /Image" not in (tmp_path / "drawing.pdf").read_bytes()
