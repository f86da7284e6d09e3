"""Salts, conditions, bounds, classes, conflicts and several targets, against answers that are known."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import Crippen
from scipy import optimize, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from chemwidgets import InputError, NeedsChoice, molecules, read_table
from chemwidgets.common.tables.cells import decimal_in_doubt
from chemwidgets.molecules.chemistry.salts import parent_of
from chemwidgets.molecules.chemistry.solvents import solvent_descriptors
from chemwidgets.molecules.learners import penalties

CORES = ["c1ccccc1", "c1ccncc1", "C1CCCCC1", "c1ccsc1", "c1ccc2ccccc2c1", "C1CCOC1", "c1ccc(Cl)cc1", "c1ccc(O)cc1"]
ARMS = ["", "C", "CCC", "CCCCC", "CCO", "CCCCCCC", "CC(O)C", "CC(=O)", "CC(F)(F)", "CCS"]
MALEATE = "OC(=O)/C=C\\C(=O)O"
EVERY_KIND = [{}, {"model": "ridge", "features": ["descriptors", "morgan"]}, {"large": True}]


@pytest.fixture(scope="module")
def amines():
    """Eighty amines, with Crippen's logP and noise of 0.2."""
    smiles = [f"NC{arm}{core}" for core in CORES for arm in ARMS]
    truth = np.array([Crippen.MolLogP(Chem.MolFromSmiles(text)) for text in smiles])
    table = pd.DataFrame({"name": [f"A{row:02}" for row in range(len(smiles))], "smiles": smiles})
    return table.assign(logD=(truth + np.random.default_rng(0).normal(0, 0.2, len(truth))).round(2))


@pytest.fixture(scope="module")
def plain(amines):
    return molecules.train(amines)


def reloaded(model, folder):
    model.save(folder / "model.npz")
    return molecules.load_model(folder / "model.npz")


def run_report_code(model, folder, monkeypatch):
    monkeypatch.chdir(folder)
    exec(molecules.code.model_code(model), found := {})
    return found["model"]


@pytest.mark.parametrize(
    ("form", "parent", "stripped"),
    [
        ("CC[NH3+].[Cl-]", "CCN", "[Cl-]"),
        ("CC[NH3+]", "CCN", "charge"),
        (f"NCCO.{MALEATE}", "NCCO", "O=C(O)C=CC(=O)O"),
        ("Cc1ccc(cc1)S(=O)(=O)O.NCC", "CCN", "Cc1ccc(S(=O)(=O)O)cc1"),
        ("CC(=O)O[Na]", "CC(=O)O", "[Na+]"),
        ("CCN.CCN.OS(=O)(=O)O", "CCN", "O=S(=O)(O)O"),
        ("C[N+](C)(C)C.[Br-].O", "C[N+](C)(C)C", "O.[Br-]"),
        *((same, same, "") for same in ["[Na+].[Cl-]", "c1ccccc1[N+](=O)[O-]", "[Fe+2].[cH-]1cccc1.[cH-]1cccc1"]),
    ],
)
def test_parents(form, parent, stripped):
    found, lost = parent_of(Chem.MolFromSmiles(form))
    assert (Chem.MolToSmiles(found), lost) == (Chem.CanonSmiles(parent), stripped)


@pytest.mark.parametrize("salts", [None, "keep"])
def test_a_salt_is_never_held_out_against_its_base(amines, plain, salts):
    twinned = pd.concat([amines, amines.assign(smiles=amines["smiles"] + ".Cl", name=amines["name"] + "-HCl")])
    model = molecules.train(twinned, salts=salts)
    assert model.rmse == pytest.approx(plain.rmse, rel=0.3)
    for by in ("random", "scaffold"):
        training, test = molecules.split(molecules.load(twinned, salts=salts), by)
        assert not {text.removesuffix(".Cl") for text in training.smiles} & set(test.smiles)
    assert ("Stripped: Cl from 80" in repr(model)) == ("A00-HCl" in model.stripped.index) == (salts is None)


def test_a_counter_ion_moves_no_prediction_and_is_named(plain):
    found = plain.predict(["NCCc1ccco1", f"NCCc1ccco1.{MALEATE}", "[NH3+]CCc1ccco1.[Br-]"])
    assert found["prediction"].tolist() == pytest.approx([found["prediction"][0]] * 3, abs=1e-4)
    assert found["stripped"].tolist() == ["", "O=C(O)C=CC(=O)O", "[Br-]"]
    assert molecules.explain(plain, "Cl.NCCc1ccco1").stripped == "Cl"


def test_counter_ions_that_are_the_point_are_asked_about(amines, tmp_path):
    some = amines.iloc[::2]
    forms = [
        some.assign(smiles=some["smiles"] + ion, logD=some["logD"] + shift) for ion, shift in [(".Cl", 0), (".I", 3)]
    ]
    with pytest.raises(NeedsChoice) as doubt:
        molecules.train(pd.concat(forms))
    model = molecules.train(pd.concat(forms), **{doubt.value.option: doubt.value.choices["Keep the counter-ions"]})
    found = reloaded(model, tmp_path).predict([f"{amines['smiles'][11]}.{ion}" for ion in ("Cl", "I")])
    assert found["prediction"].diff()[1] == pytest.approx(3, abs=0.4)


SETTINGS = {
    "T (°C)": ([20, 40, 60], [0, 1, 2]),
    "medium": (["water", "Octanol", "oil"], [0, 2, 1]),
    "solvent": (["O", "CCO", "CCCCCC"], [0, 1, 2]),
}


def in_conditions(amines, name):
    some = amines.iloc[::2].drop(columns="name")
    parts = [
        some.assign(**{name: level}, logD=some["logD"] + shift) for level, shift in zip(*SETTINGS[name], strict=True)
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in SETTINGS), *(("solvent", o) for o in EVERY_KIND[1:])]
)
def test_a_condition_is_asked_about_and_learnt(amines, name, options, tmp_path, monkeypatch):
    table, (levels, shifts) = in_conditions(amines, name), SETTINGS[name]
    with pytest.raises(NeedsChoice) as doubt:
        molecules.train(table, "logD", smiles="smiles")
    assert (doubt.value.option, list(doubt.value.choices.values())) == ("conditions", [[name], []])
    model = molecules.train(table, "logD", conditions=[name], **options)
    new = pd.DataFrame({"smiles": amines["smiles"][11], name: levels})
    found = model.predict(new)["prediction"]
    # The network is for a hundred times as many rows, and here gets only forty steps.
    assert (found - found[0]).tolist() == pytest.approx(shifts, abs=1 if "large" in options else 0.2)
    assert model.rmse > 0.15  # the noise, which a structure's other rows would give away
    assert reloaded(model, tmp_path).predict(new)["prediction"].tolist() == pytest.approx(found, abs=1e-4)
    if "large" not in options:
        assert run_report_code(model, tmp_path, monkeypatch).rmse == pytest.approx(model.rmse, rel=1e-3)


def test_conditions_of_new_molecules_are_converted_flagged_or_demanded(amines):
    table = in_conditions(amines, "T (°C)").assign(medium=["water", "oil"] * 60)
    model = molecules.train(table, "logD", conditions=["T", "medium"])
    one = [amines["smiles"][10]]
    new = pd.DataFrame(
        {"smiles": one * 4, "T (K)": [313.15, 500, None, 313.15], "Medium": ["Water ", "oil", "oil", "tar"]}
    )
    found = model.predict(new)
    said = model.predict(one, conditions={"T": 40, "medium": "water"})
    assert found["prediction"][0] == pytest.approx(said["prediction"][0], abs=1e-4)
    assert found["unfamiliar"].tolist() == [False, True, False, True]
    assert found["problem"].tolist() == ["", "", "no number for T (°C)", ""]
    molecules.write_predictions(model, new, written := io.BytesIO())
    assert read_table(written.getvalue())["Prediction"].tolist() == pytest.approx(
        found["prediction"], abs=1e-4, nan_ok=True
    )
    with pytest.raises(InputError, match="needs each molecule's medium"):
        model.predict(one, conditions={"T": 40})


def censored(amines):
    low, high = amines["logD"].quantile([0.1, 0.6]).round(1)
    return amines.assign(logD=[f">{high}" if v > high else f"< {low}" if v < low else v for v in amines["logD"]])


@pytest.mark.parametrize("options", EVERY_KIND[:2])
def test_bounds_beat_dropping_them_and_taking_them_as_values(amines, options, tmp_path):
    table = censored(amines)
    is_bound = table["logD"].map(lambda cell: isinstance(cell, str))
    as_values = table.assign(logD=table["logD"].map(lambda cell: float(str(cell).strip("<> "))))
    fits = [molecules.train(each, **options) for each in (table, table[~is_bound], as_values)]
    ours, *others = (
        molecules.rmse(fit.predict(amines[is_bound])["prediction"], amines["logD"][is_bound]) for fit in fits
    )
    assert ours < min(others)
    assert fits[0].rmse == pytest.approx(molecules.train(amines, **options).rmse, rel=0.45)
    assert reloaded(fits[0], tmp_path).predict(amines).equals(fits[0].predict(amines))


@pytest.mark.usefixtures("_either_way")
def test_bounds_are_read_however_they_are_written(amines, tmp_path):
    table, path = censored(amines), tmp_path / "data.csv"
    expected = molecules.load(table)
    assert np.bincount(expected.sides + 1).min() > 5
    relations = np.array(["'='", "'>'", "'<'"])[expected.sides]
    texts = [
        table.to_csv(index=False),
        table.assign(logD=table["logD"].astype(str).str.replace(".", ",").str.replace(">", "≥")).to_csv(
            index=False, sep=";"
        ),
        amines[["smiles"]].assign(relation=relations, logD=expected.values).to_csv(index=False),
    ]
    with warnings.catch_warnings(action="ignore"):
        read_first = read_table(texts[0].encode())
    for source in [*texts, read_first]:
        if isinstance(source, str):
            path.write_text(source, "utf-8")
        found = molecules.load(path if isinstance(source, str) else source)
        assert (found.values.tolist(), found.sides.tolist()) == (expected.values.tolist(), expected.sides.tolist())
        assert "missing" not in " ".join(found.columns.notes)


def test_numbers_beside_bounds_are_read_as_any_others_are():
    def load(*cells, more=""):
        return molecules.load(
            "\n".join(["smiles;IC50;other", *(f"CCCO;{cell};{more}" for cell in cells)]).encode(), "IC50"
        )

    with pytest.raises(NeedsChoice, match=r"1\.5 or 1500"):
        load("1.500", ">30", "12")
    with decimal_in_doubt(","):
        assert load("1.500", ">30", "12").values.tolist() == [1500, 30, 12]
    assert load("1.500", ">10.000", "12", more="0,25").values.tolist() == [1500, 10000, 12]
    data = load("1,5 uM", ">30 uM", "12 uM")
    assert (data.values.tolist(), data.sides.tolist(), data.unit) == ([1.5, 30, 12], [0, 1, 0], "uM")


def test_a_score_counts_a_prediction_on_the_wrong_side_of_a_bound():
    predicted = pd.DataFrame({"Id": [4, 3, 2, 1], "Prediction": [np.nan, 1.0, 2.5, 0.5]})
    truth = pd.DataFrame({"Id": [1, 5, 2, 3, 4], "y": ["1", None, "2", ">3", "<0"]})
    related = pd.DataFrame({"Id": truth["Id"], "relation": list("===><"), "y": [1, None, 2, 3, 0]})
    best = optimize.minimize_scalar(
        lambda sd: -2 * stats.norm.logpdf(0.5, scale=sd) - stats.norm.logsf(2, scale=sd), bounds=(0.1, 9)
    )
    for table in (truth, truth.to_csv(index=False).encode(), related):
        score = molecules.score(predicted, table)
        assert (score.n_scored, score.n_bounds, score.n_blank) == (3, 1, 1)
        assert score.rmse == pytest.approx(best.x, rel=1e-3)


@pytest.mark.parametrize("words", [("no", "yes"), (-1, 1), ("non-toxic", "toxic"), ("red", "blue")])
def test_probabilities_are_scored_against_classes(words):
    chances, hits = np.array([0.9, 0.4, 0.7, 0.6, 0.1]), [1, 1, 1, 0, 0]
    predicted = pd.DataFrame({"Prediction": chances, "predicted class": np.array(words)[1 * (chances > 0.5)]})
    truth = pd.DataFrame({"result": np.array(words)[hits]})
    score = molecules.score(predicted, truth, "result")
    assert score.rmse**2 == pytest.approx(metrics.brier_score_loss(hits, chances))
    assert score.roc_auc == pytest.approx(metrics.roc_auc_score(hits, chances))
    if "red" in words:
        with pytest.raises(InputError, match="could be probabilities of"):
            molecules.score(predicted[["Prediction"]], truth, "result")


@pytest.mark.parametrize("words", [("non-toxic", "Toxic"), ("insoluble", "soluble"), ("BBB-", "BBB+")])
def test_the_class_that_says_yes_is_predicted_though_it_is_the_commoner(amines, words):
    assert molecules.load(amines.assign(logD=np.array(words)[1 * (amines.index > 20)])).classes == words


def test_a_target_that_spans_decades_is_modelled_as_its_logarithm(amines, tmp_path):
    noisy = amines["logD"] + np.random.default_rng(0).normal(0, 0.1, len(amines))
    known, new = amines.assign(logD=noisy)[amines.index % 4 > 0], amines["smiles"][::4]
    model, by_hand = molecules.train(known.assign(logD=10 ** known["logD"])), molecules.train(known)
    found, expected = reloaded(model, tmp_path).predict(new), by_hand.predict(new)
    numbers = ["prediction", "low", "high"]
    assert np.log10(found[numbers]).to_numpy() == pytest.approx(expected[numbers].to_numpy(), abs=0.01)
    assert f"factor of {10**by_hand.rmse:.2g}." in model.verdict
    assert model.r2 == pytest.approx(by_hand.r2, abs=1e-3)
    assert model.rmse == pytest.approx(molecules.rmse(model.held_out.predictions, model.values[model.held_out.rows]))
    chances = molecules.rank(found, 55, tolerance=45)["chance"], molecules.rank(expected, 1.5, tolerance=0.5)["chance"]
    assert (chances[0] - chances[1]).abs().max() < 0.02
    tested, in_logs = (
        molecules.evaluate(*molecules.split(molecules.load(known.assign(logD=values))))
        for values in (10 ** known["logD"], known["logD"])
    )
    assert (tested.factor, tested.r2) == pytest.approx((10**in_logs.rmse, in_logs.r2), rel=1e-2)
    for goal, same in (("min", "min"), (100, 2)):
        assert molecules.suggest(model, new, 3, goal).index.equals(molecules.suggest(by_hand, new, 3, same).index)


@pytest.mark.parametrize("options", EVERY_KIND[1:], ids=["ridge", "network"])
def test_every_kind_of_model_takes_the_logarithm(amines, options, tmp_path):
    noisy = amines.assign(logD=amines["logD"] + np.random.default_rng(0).normal(0, 0.1, len(amines)))
    potencies = noisy.assign(logD=np.exp(2 * noisy["logD"]))
    model, by_hand = reloaded(molecules.train(potencies, **options), tmp_path), molecules.train(noisy, **options)
    found, expected = (each.predict(amines["smiles"][:9])[["prediction", "low"]] for each in (model, by_hand))
    assert np.log(found).to_numpy() / 2 == pytest.approx(expected.to_numpy(), abs=0.02)
    assert "logarithmic" in model.method


def test_paths_and_baselines_share_the_scale_and_the_user_can_set_it(amines):
    potencies = amines.assign(logD=10 ** amines["logD"])
    sides, in_logs = (molecules.split(molecules.load(each, features="morgan")) for each in (potencies, amines))
    path, by_hand = (molecules.penalty_path(*each, features="morgan") for each in (sides, in_logs))
    assert path.at().predictions == pytest.approx(10 ** by_hand.at().predictions)
    tested = molecules.evaluate(*sides, model="ridge", features="morgan")
    assert tested.predictions == pytest.approx(path.at().predictions)
    assert not molecules.train(potencies, log=False, model="ridge", penalty=1).predictor.is_log
    with pytest.raises(InputError, match="Only positive"):
        molecules.load(amines.assign(logD=amines["logD"] - 2), log=True)


@pytest.mark.parametrize("codes", [(1, 2), (0, 100)])
def test_any_two_whole_codes_are_classes(amines, codes):
    is_high = amines["logD"] > amines["logD"].median()
    coded = amines.assign(logD=np.where(is_high, *codes[::-1]))
    model, same = (molecules.train(each, model="ridge", penalty=1) for each in (coded, amines.assign(logD=1 * is_high)))
    found = model.predict(amines["smiles"])
    assert found["prediction"].equals(same.predict(amines["smiles"])["prediction"])
    assert set(found["predicted class"]) == set(map(str, codes))
    assert molecules.score(found[["prediction"]].set_axis(["Prediction"], axis=1), coded[["logD"]]).roc_auc > 0.9
    assert molecules.score(pd.DataFrame({"Prediction": coded["logD"]}), coded[["logD"]]).rmse == 0


@pytest.mark.parametrize("codes", [(1, 2), (0, 1), ("inactive", "active")])
def test_suggestions_seek_the_class_that_is_named(amines, codes):
    table = amines.assign(logD=np.where(amines["logD"] > amines["logD"].median(), codes[1], codes[0]))
    model = molecules.train(table[::2], model="ridge", features="rdkit", penalty=1)
    for code in codes:
        assert set(molecules.suggest(model, table["smiles"][1::2], 3, code)["predicted class"]) == {str(code)}
    with pytest.raises(InputError, match="no goal 7"):
        molecules.suggest(model, table["smiles"], goal=7)


def test_a_few_erratic_molecules_do_not_spoil_the_effect_of_a_condition(amines):
    rng, steps = np.random.default_rng(0), np.tile(np.arange(4.0), len(amines))
    table = amines.loc[amines.index.repeat(4)].assign(T=steps)
    noise = np.where(table.index % 10 == 0, 1.5, 0.02) * rng.standard_normal(len(table))
    model = molecules.train(table.assign(logD=table["logD"] + 0.1 * steps + noise), "logD", conditions=["T"])
    new = [f"NCCCCC{core}" for core in CORES]
    cold, hot = (model.predict(new, conditions={"T": value})["prediction"].to_numpy() for value in (0, 3))
    assert hot - cold == pytest.approx(0.3, abs=0.03)


def test_curves_and_neighbours_count_a_molecule_in_many_conditions_once(amines):
    table = pd.concat([amines[:60].assign(T=step, logD=amines["logD"] + step / 10) for step in range(5)])
    data, ridge = molecules.load(table, "logD", conditions=["T"]), {"model": "ridge", "penalty": 1}
    curve = molecules.learning_curve(*molecules.split(data), **ridge)
    assert curve.counted == "measurements"
    assert (curve.index[1:] / curve.index[:-1]).min() > 1.35
    nearest = molecules.explain(molecules.train(data, **ridge), amines["smiles"][0], conditions={"T": 3}).nearest
    assert nearest["smiles"].is_unique
    assert nearest["value"][0] == pytest.approx(amines["logD"][0] + 0.3)


def test_salt_twins_count_as_one_molecule(amines, tmp_path):
    twinned = pd.concat([amines, amines.assign(smiles=amines["smiles"] + ".Cl")])[["smiles", "logD"]]
    model = reloaded(molecules.train(twinned), tmp_path)
    assert model.verdict.startswith("On 160 measurements of 80 molecules")
    assert "Trained on 160 measurements of 80 molecules" in str(model)


def test_solvent_scales_follow_the_known_order():
    """By refractive index, by permittivity, and by Kamlet and Taft's α and β."""
    orders = [
        ["O", "CCO", "ClC(Cl)Cl", "Cc1ccccc1"],
        ["CCCCCC", "CCOCC", "ClCCl", "CC(C)=O", "CC#N", "O"],
        ["CCOCC", "ClC(Cl)Cl", "CCO", "OCC(F)(F)F"],
        ["CCCCCC", "c1ccccc1", "CC#N", "C1CCOC1", "CS(C)=O"],
    ]
    for scale, solvents in enumerate(orders):
        assert (np.diff([solvent_descriptors(each)[scale] for each in solvents]) > 0).all()


def test_a_sum_of_parts_keeps_its_scale_though_it_spans_decades(amines):
    carbons = amines["smiles"].str.lower().str.replace("cl", "").str.count("c")
    model = molecules.train(amines.assign(logD=(carbons - carbons.quantile(0.06)).clip(0) + 0.01))
    assert "logarithmic" not in model.method


def test_a_long_path_and_the_map_can_be_cancelled(amines, monkeypatch):
    data = molecules.load(amines, features="morgan")
    monkeypatch.setattr(penalties, "_QUICK_RIDGE_CELLS", 0)

    def cancel(fraction, message):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        penalties.fit_path(data, ["morgan"], 0, None, cancel)
    with pytest.raises(TimeoutError):
        molecules.chemical_space(data, progress=cancel)


def yes_or_no(amines, words):
    return amines.assign(logD=[words[value > amines["logD"].quantile(0.6)] for value in amines["logD"].tolist()])


@pytest.mark.parametrize(
    "words", [("no", "Yes"), (0, 1), (False, True), (-1, 1), ("inactive", "active"), ("BBB-", "BBB+")]
)
def test_two_classes_are_read_however_they_are_written(amines, words):
    data = molecules.load(yes_or_no(amines, {False: words[0], True: words[1]}), "logD")
    assert data.classes == tuple(map(str, words))
    assert data.values.tolist() == (amines["logD"] > amines["logD"].quantile(0.6)).tolist()


@pytest.mark.parametrize("options", [*EVERY_KIND[:2], {"model": LogisticRegression(), "features": "descriptors"}])
def test_yes_or_no_is_classified(amines, options, tmp_path):
    table = yes_or_no(amines, {False: "no", True: "yes"})
    model = molecules.train(table, **options)
    truth, chances = model.values[model.held_out.rows], model.held_out.predictions
    assert model.roc_auc == pytest.approx(metrics.roc_auc_score(truth, chances))
    assert model.average_precision == pytest.approx(metrics.average_precision_score(truth, chances))
    assert model.roc_auc > 0.9
    assert chances.mean() == pytest.approx(truth.mean(), abs=0.02)
    found = model.predict(["NCc1ccncc1", "NCCCCCCCCCc1ccccc1", "[Fe]", "?"])
    assert found["predicted class"][[0, 1, 3]].tolist() == ["no", "yes", ""]
    assert (np.diff(np.c_[np.zeros(3), found[["low", "prediction", "high"]][:3], np.ones(3)]) >= 0).all()
    assert molecules.rank(found, "yes").index[0] == found["prediction"].idxmax()
    if not options:
        assert reloaded(model, tmp_path).predict(table).equals(model.predict(table))
        assert [figure.title for figure in model.document().figures][:2] == ["ROC curve", "Precision and recall"]


def test_noise_is_not_classified(amines):
    model = molecules.train(amines.assign(logD=np.random.default_rng(1).permutation(80) % 2))
    assert "no better than guessing" in model.verdict
    with pytest.raises(InputError, match="two classes"):
        molecules.train(amines.assign(logD=["low", "mid", "high", "top"] * 20), "logD")


@pytest.mark.parametrize("options", [EVERY_KIND[0], EVERY_KIND[2]])
def test_conflicting_duplicates_are_named(amines, options):
    extra = [("again", "c1ccccc1CN.Cl", 3.4), ("agrees", amines["smiles"][1], amines["logD"][1] + 0.05)]
    model = molecules.train(pd.concat([amines, pd.DataFrame(extra, columns=amines.columns)]), **options)
    assert model.conflicts.index.tolist() == ["A00", "again"]
    assert "for name A00 and 3.4 for name again" in repr(model)


def test_several_targets_are_trained_predicted_saved_and_reported(amines, plain, tmp_path):
    table = amines.assign(greasy=np.where(amines["logD"] > 2, "yes", "no"))
    table.loc[:4, "greasy"] = None
    models = molecules.train(table, ["logD", "greasy"])
    assert (models["logD"].rmse, models["greasy"].n_molecules) == (plain.rmse, 75)
    found = reloaded(models, tmp_path).predict(amines[["name", "smiles"]])
    assert found["logD prediction"].tolist() == pytest.approx(plain.predict(amines)["prediction"], abs=1e-4)
    molecules.write_predictions(models, amines, tmp_path / "out.csv")
    assert {"logD Prediction", "greasy predicted class"} < set(read_table(tmp_path / "out.csv"))
    assert "greasy" in models.document().finding


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("ending", ["sdf", "smi"])
def test_predictions_as_structures_come_back_with_their_names_and_fields(amines, plain, ending, tmp_path):
    table = amines.iloc[:25].assign(lot=[f"{row:04}" for row in range(25)], remark="a\n\n$$$$\nb")
    molecules.write_predictions(plain, table, path := tmp_path / f"out.{ending}")
    found = molecules.read_molecules(path, as_text=True)
    assert found[["name", "lot"]].to_numpy().tolist() == table[["name", "lot"]].to_numpy().tolist()
    assert found["smiles"].map(Chem.CanonSmiles).tolist() == table["smiles"].map(Chem.CanonSmiles).tolist()
    assert found["Prediction"].astype(float).tolist() == pytest.approx(plain.predict(table)["prediction"], abs=1e-4)
    if ending == "sdf":
        assert [record.GetProp("_Name") for record in Chem.SDMolSupplier(str(path))] == table["name"].tolist()


def test_a_model_says_that_it_holds_its_training_data(plain):
    assert "holds its training structures" in repr(plain)
