"""The process's algebra, against plain solves and against sampling."""

import numpy as np
import pytest
from scipy import optimize, stats

from chemwidgets.molecules.chemistry.features import parse_all
from chemwidgets.molecules.learners import bounds, posterior
from chemwidgets.molecules.learners.gaussian_process import fit_gaussian_process
from chemwidgets.molecules.learners.posterior import Observations, blocks_of, condition_on, tune


def smooth(x, length=1.0):
    return np.exp(-(((x[:, None] - x) / length) ** 2) / 2)


def conditioned(kernel, seen, groups, noise):
    def strips(progress):
        return [kernel[block, : block.stop].astype(np.float32) for block in blocks_of(groups)]

    return condition_on(strips, seen, groups, noise)


def test_blocks_give_the_weights_and_held_out_predictions_of_refitting(monkeypatch):
    monkeypatch.setattr(posterior, "_BLOCK_ROWS", 7)
    rng = np.random.default_rng(0)
    kernel, values, groups = smooth(rng.normal(size=40)), rng.normal(size=40), np.sort(rng.integers(0, 15, 40))
    weights, _, left_out = conditioned(kernel, Observations.of(values, np.zeros(40, int)), groups, 0.1)
    covariance = kernel + 0.1001 * np.eye(40)
    assert weights == pytest.approx(np.linalg.solve(covariance, values), abs=1e-3)
    for own in (groups == group for group in np.unique(groups)):
        expected = covariance[own][:, ~own] @ np.linalg.solve(covariance[~own][:, ~own], values[~own])
        assert left_out[own] == pytest.approx(expected, abs=1e-3)


def test_bounds_give_the_mean_that_rejection_sampling_does():
    kernel, values, sides = smooth(np.array([0, 0.5, 1, 3])), np.array([0.5, 0.2, 0.8, -0.3]), np.array([1, 1, -1, -1])
    weights, *_ = conditioned(kernel, Observations.of(values, sides), np.arange(4), 0.2)
    rng = np.random.default_rng(0)
    drawn = rng.multivariate_normal(np.zeros(4), kernel, 400_000)
    kept = drawn[(sides * (drawn + rng.normal(0, 0.2**0.5, drawn.shape) - values) > 0).all(axis=1)]
    assert kernel @ weights == pytest.approx(kept.mean(axis=0), abs=0.03)


def test_tuning_reaches_the_variances_that_a_general_optimiser_does():
    rng = np.random.default_rng(0)
    kernels = np.array([smooth(rng.uniform(0, 30, 120)) for _ in range(2)])
    values = rng.multivariate_normal(np.zeros(120), kernels[0] + 0.05 * np.eye(120), method="cholesky")
    prior = np.log([0.03, 0.03, 0.1])

    def negative_log_posterior(logs):
        covariance = np.tensordot(np.exp(logs), [*kernels, np.eye(120)], 1) + 1
        return ((logs - prior) ** 2).sum() / 18 - stats.multivariate_normal.logpdf(values, cov=covariance)

    tuned = tune(kernels.astype(np.float32), Observations.of(values, np.zeros(120, int)), 12)
    expected = np.exp(optimize.minimize(negative_log_posterior, prior).x)
    assert [*tuned.variances, tuned.noise] == pytest.approx(expected, rel=0.03)


def test_the_error_of_censored_values_is_scipys():
    truth = np.random.default_rng(0).normal(0, 2, 2000)
    values, sides = truth.clip(max=0.5), (truth > 0.5).astype(int)
    data = stats.CensoredData.right_censored(values, sides == 1)
    assert bounds.root_mean_square(None, values, sides) == pytest.approx(stats.norm.fit(data)[1], rel=1e-3)
    assert bounds.root_mean_square(0 * truth, values, sides) == pytest.approx(stats.norm.fit(data, floc=0)[1], rel=1e-3)
    assert stats.ks_2samp(bounds.plausible_errors(0 * truth, values, sides), -truth).pvalue > 0.05


def test_the_covariance_of_training_molecules_follows_from_their_kernel(table):
    molecules, _ = parse_all(table["smiles"][:30].to_numpy(), ["rdkit"])
    process, _ = fit_gaussian_process(molecules, table["gap"][:30].to_numpy() - 2, np.zeros(30, int), np.arange(30))
    prior = process.kernels.combined(process.kernels.known, process.variances).astype(float)
    expected = prior - prior @ np.linalg.solve(prior + np.diag(process.noise + 1e-4 * prior.diagonal()), prior)
    assert process.covariance(molecules.take(np.arange(9))) == pytest.approx(expected[:9, :9], abs=1e-4)
