import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

from chemwidgets import InputError, doe
from chemwidgets.doe.examples.reactions import Reaction

CENTRE = {"time": 35, "temp": 75, "catalyst": 3}


@pytest.mark.parametrize("reaction", [Reaction(), Reaction((0.03, 0.01, 0.04), (50, 50, 50), (0, 0, 0))])
def test_the_reaction_follows_its_rate_equations(reaction):
    main, side, decay = reaction.rate_constants(80, 2)
    amounts = solve_ivp(
        lambda t, y: [-(main + side) * y[0], main * y[0] - decay * y[1], side * y[0] + decay * y[1]],
        (0, 30),
        [100, 0, 0],
        rtol=1e-9,
        atol=1e-9,
    )
    assert list(reaction.outcome(30, 80, 2).values()) == pytest.approx(amounts.y[1:, -1])


def test_results_follow_the_seed_however_runs_are_batched():
    together = doe.VirtualLab(3).run(pd.DataFrame([CENTRE] * 4))["yield"].tolist()
    lab = doe.VirtualLab(3)
    assert [lab.run(CENTRE)["yield"].item() for _ in range(4)] == together
    assert len(set(together)) > 1
    assert doe.VirtualLab(4).run(CENTRE)["yield"].item() != together[0]


def test_refused_runs_cost_nothing():
    lab = doe.VirtualLab(budget=6)
    with pytest.raises(InputError, match="6 are left"):
        lab.run(pd.DataFrame([CENTRE] * 7))
    with pytest.raises(InputError, match="temp can be set from 55 to 80"):
        lab.run(CENTRE | {"temp": 120})
    assert lab.remaining == 6


def test_drift_lowers_a_slow_runs_yield_as_the_catalyst_ages():
    slow = pd.DataFrame([{"time": 20, "temp": 55, "catalyst": 3}] * 30)
    loss = doe.VirtualLab(1).run(slow)["yield"] - doe.VirtualLab(1, drift=True).run(slow)["yield"]
    assert loss.iloc[0] == 0
    assert np.corrcoef(loss, np.arange(30))[0, 1] > 0.95


def test_the_reveal_compares_on_one_budget():
    lab = doe.VirtualLab(2, budget=25)
    model = doe.fit(lab.run(doe.design(lab.factors, n_runs=17, responses=["yield"])), "yield", terms="saturated")
    reveal = lab.reveal(doe.optimize(model).settings)
    assert reveal.table["runs"].tolist()[:2] == [17, 25]
    assert reveal.table["true yield"].idxmax() == "Best possible"
    changed = reveal.one_at_a_time[list(CENTRE)].diff().iloc[1:] != 0
    assert (changed.sum(axis=1) == 1).mean() > 0.9
