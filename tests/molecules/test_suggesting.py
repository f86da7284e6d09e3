import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from chemwidgets import InputError, molecules


@pytest.fixture(scope="module")
def pool():
    return molecules.example(120, seed=4).set_axis(range(500, 620))


@pytest.fixture(scope="module")
def first(table):
    return molecules.train(table.iloc[:40])


@pytest.mark.parametrize("kind", ["first", "ridge"])
def test_each_goal_finds_what_it_seeks(request, pool, kind):
    model, gaps = request.getfixturevalue(kind), pool["gap"]
    found = {
        goal: gaps[molecules.suggest(model, pool[["smiles"]], 6, goal).index] for goal in ("max", "min", gaps.median())
    }
    assert found["max"].mean() > gaps.quantile(0.8)
    assert found["min"].mean() < gaps.quantile(0.2)
    assert (found[gaps.median()] - gaps.median()).abs().mean() < (gaps - gaps.median()).abs().mean()


def test_what_is_measured_repeated_or_unreadable_is_passed_over(first, table, pool):
    new = pool["smiles"].iloc[:3].tolist()
    batch = molecules.suggest(first, [Chem.CanonSmiles(table["smiles"][0]), "?", *new, f"{new[0]}.Cl"], n=10)
    assert sorted(batch.index) == [2, 3, 4]
    assert len(batch.notes) == 3
    assert type(batch.table) is pd.DataFrame
    assert batch["prediction"].tolist() == pytest.approx(first.predict(batch["smiles"])["prediction"], abs=1e-4)


def test_a_batch_does_not_fill_with_near_copies(first):
    series = [f"c1ccc(s1)-c1ccc(B(F)F)c({'C' * length})c1" for length in range(6, 12)]
    others = ["c1ccc(s1)-c1ccc(P(=O)(O)O)cc1", "c1ccc(o1)-c1c(I)c(I)c(I)s1"]
    batch = molecules.suggest(first, series + others, 3, "informative")
    assert batch["smiles"].isin(series).sum() == 1


@pytest.mark.parametrize(("options", "words"), [({"goal": "lowest"}, "no goal"), ({"n": 0}, "size of the batch")])
def test_bad_requests_are_explained(first, pool, options, words):
    with pytest.raises(InputError, match=words):
        molecules.suggest(first, pool, **options)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_small_process_is_refitted_with_the_unwanted_half_drawn_in(sign):
    table = molecules.example(60)
    model = molecules.train(table.assign(gap=table["smiles"].str.count("o|se")))
    process, known = model.predictor.learner, model.known.with_features(model.predictor.features)
    before, after = (sign * each.predict(known) for each in (process, process.favouring(sign)))
    middle = np.median(before)
    assert after == pytest.approx(np.maximum(before, (before + middle) / 2), abs=0.2)


def test_a_search_refits_the_orbitals_where_they_matter():
    model, new = (
        molecules.train(molecules.example(100)),
        molecules.load(molecules.example(200, seed=9), features="rdkit"),
    )
    process, truth = model.predictor.learner, (new.values - model.predictor.offset) / model.predictor.scale
    before, after = (molecules.rmse(each.predict(new.molecules), truth) for each in (process, process.favouring(-1)))
    assert after < 0.9 * before
