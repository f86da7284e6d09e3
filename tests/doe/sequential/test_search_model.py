from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from chemwidgets.doe.sequential.gaussian_process import _Evidence, fit_process
from chemwidgets.doe.sequential.problem.dimensions import Dimension

RNG = np.random.default_rng(0)
DIMENSIONS = [
    Dimension("temp", low=20, high=80),
    Dimension("ligand", levels=tuple("abcde"), features=RNG.normal(size=(5, 2)) / 2),
    Dimension("base", levels=tuple("xyz")),
]


def points(count):
    return np.column_stack([RNG.uniform(20, 80, count), RNG.integers(5, size=count), RNG.integers(3, size=count)])


POINTS, NEW = points(25), points(700)
RESULTS = 50 + 10 * np.sin(POINTS[:, 0] / 15) * (1 + POINTS[:, 1] / 3) + RNG.normal(size=25)
PROCESS = fit_process(DIMENSIONS, POINTS, RESULTS, 1.0, RNG)


@pytest.mark.parametrize("kernel", PROCESS.members, ids=lambda kernel: type(kernel).__name__)
def test_the_evidence_is_the_normal_density_and_its_gradient_is_exact(kernel):
    evidence, members = _Evidence(kernel, POINTS, PROCESS.values), PROCESS.members[kernel]
    prior = stats.multivariate_normal(evidence.prior_mean, np.linalg.inv(evidence.prior_precision))
    covariances = replace(PROCESS, members={kernel: members}).kernel(POINTS, POINTS)
    exact = [
        -stats.multivariate_normal(cov=covariance + np.exp(settings[-1]) * np.eye(25)).logpdf(PROCESS.values)
        - prior.logpdf(settings)
        for settings, covariance in zip(members, covariances, strict=True)
    ]
    assert np.ptp([evidence.move_to(settings) for settings in members] - np.array(exact)) < 0.01
    numerical = optimize.approx_fprime(members[0], evidence.move_to, 1e-6)
    evidence.move_to(members[0])
    assert evidence.slopes()[0] == pytest.approx(numerical, abs=1e-3)
    assert evidence.move_to(members.mean(axis=0)) < optimize.minimize(evidence.move_to, evidence.prior_mean).fun + 0.1


def test_the_posterior_has_the_moments_of_the_mixture():
    both = np.vstack([POINTS, NEW[:6]])
    means, seconds = [], []
    for kernel, (_, noise) in zip(PROCESS.kernel(both, both), PROCESS.variances, strict=True):
        gain = kernel[25:, :25] @ np.linalg.inv(kernel[:25, :25] + noise * np.eye(25))
        means.append(gain @ PROCESS.values)
        seconds.append(kernel[25:, 25:] - gain @ kernel[:25, 25:] + np.outer(means[-1], means[-1]))
    mean, posterior = np.mean(means, axis=0), PROCESS.at(NEW[:6])
    covariance = (np.mean(seconds, axis=0) - np.outer(mean, mean)) * PROCESS.scale**2
    assert posterior.mean == pytest.approx(PROCESS.centre + PROCESS.scale * mean, abs=0.01)
    assert posterior.covariance(np.arange(6)) == pytest.approx(covariance, abs=0.01)
    assert posterior.variance == pytest.approx(covariance.diagonal(), abs=0.01)


def test_the_quick_screen_agrees_with_the_model():
    (rough_mean, rough_sd), (mean, variance) = PROCESS.screen(NEW), PROCESS.predict(NEW)
    assert np.abs(rough_mean - mean).mean() < 0.05 * PROCESS.scale
    assert np.median(rough_sd / np.sqrt(variance)) == pytest.approx(1, abs=0.25)


def test_the_left_out_error_is_that_of_predicting_each_result_from_the_rest():
    errors = []
    for left in range(25):
        rest = replace(PROCESS, points=np.delete(POINTS, left, axis=0), values=np.delete(PROCESS.values, left))
        errors.append(rest.at(POINTS[[left]]).means - PROCESS.values[left])
    assert PROCESS.left_out_error == pytest.approx(np.mean(np.square(errors)) * PROCESS.scale**2)


def test_limits_hold_across_a_cliff_with_heavy_tails_and_uneven_noise():
    dimensions, held = [Dimension("a"), Dimension("b")], []
    for rng in map(np.random.default_rng, range(12)):
        x = rng.random((220, 2))
        results = np.where(x.sum(axis=1) > 0.8, 1 + x[:, 0], 0.05) * np.exp(0.15 * rng.standard_t(3, 220))
        _, low, high = fit_process(dimensions, x[:20], results[:20], 1.0, rng).limits(x[20:], 0.95)
        held.append(np.mean((low <= results[20:]) & (results[20:] <= high)))
    assert 0.93 < np.mean(held) < 0.98
