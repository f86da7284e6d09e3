import numpy as np
import pytest
from scipy import integrate, stats

from chemwidgets import InputError
from chemwidgets.common.acquisition import (
    Belief,
    greedy_batch,
    log_expected_approach,
    log_expected_improvement,
)


@pytest.mark.parametrize("z", [-900, -40, -5, -0.3, 0, 0.4, 6])
def test_expected_improvement_matches_quadrature_far_into_the_tail(z):
    scale = 1 / max(-z, 1)
    area, _ = integrate.quad(lambda gain: gain * np.exp(gain * z - gain**2 / 2), 0, 60 * scale)
    exact = np.log(2 * area) + stats.norm.logpdf(z)
    assert log_expected_improvement(1 + 2 * z, 2, 1) == pytest.approx(exact, abs=1e-6)


def test_hopeless_and_certain_candidates_still_rank():
    assert (np.diff(log_expected_improvement(-np.logspace(0, 9, 200), 1, 0)) < 0).all()
    assert np.exp(log_expected_improvement([3.0, -3.0], 0, 1)) == pytest.approx([2, 0])


@pytest.mark.parametrize(("mean", "sd", "miss"), [(5, 1, 0.5), (2, 1, 1), (9, 0.5, 2), (4, 2, 1e-5), (5.2, 0.05, 1)])
def test_approach_to_a_target_matches_quadrature(mean, sd, miss):
    value = stats.norm(mean, sd)
    exact, _ = integrate.quad(lambda y: (miss - abs(y - 5)) * value.pdf(y), 5 - miss, 5 + miss, points=[5], epsabs=0)
    assert log_expected_approach(mean, sd, 5, miss) == pytest.approx(np.log(exact), abs=1e-5)


def smooth_belief(mean, noise=0.0):
    x = np.linspace(0, 1, len(mean))
    joint = np.exp(-(((x[:, None] - x) / 0.2) ** 2))
    return Belief(mean, joint.diagonal(), joint.__getitem__, noise), joint


def test_believing_is_conditioning():
    belief, joint = smooth_belief(np.zeros(30), noise=0.1)
    seen = [3, 17, 4, 3]
    for position in seen:
        belief.believe(position)
    exact = joint - joint[:, seen] @ np.linalg.solve(joint[np.ix_(seen, seen)] + 0.1 * np.eye(4), joint[seen])
    assert belief.variance == pytest.approx(exact.diagonal(), abs=1e-7)


@pytest.mark.parametrize(("aim", "best", "first"), [("max", 5, 100), ("min", -5, 0), (7.0, -1, 70)])
def test_a_batch_starts_where_the_aim_points(aim, best, first):
    batch = greedy_batch(smooth_belief(np.linspace(0, 10, 101))[0], 4, aim, best)
    assert batch[0] == first
    assert len(set(batch)) == 4


def test_a_batch_spreads_and_leaves_out_what_is_pending_or_barred():
    batch = greedy_batch(smooth_belief(np.zeros(101))[0], 3, "informative", 0, pending=[0], allowed=np.arange(101) < 90)
    assert batch.max() < 90
    assert np.diff(np.sort([0, *batch])).min() > 15
    assert sorted(greedy_batch(smooth_belief(np.zeros(3))[0], 9, "max", 0, pending=[1])) == [0, 2]


def test_an_unknown_aim_is_refused():
    with pytest.raises(InputError, match="no goal 'most'"):
        greedy_batch(smooth_belief(np.zeros(3))[0], 1, "most", 0)
