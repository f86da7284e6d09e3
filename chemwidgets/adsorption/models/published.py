"""The model of Mukherjee and co-authors (Digital Discovery, 2023): an isotropic Gaussian process for each species."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from chemwidgets.adsorption.models.gaussian_process import (
    GaussianProcess,
    minimise,
    negative_log_marginal_likelihood,
    negative_log_marginal_likelihood_with_gradient,
    squared_distances,
)
from chemwidgets.adsorption.points import COMPOSITION, PRESSURE, TEMPERATURE, Measurements, Posterior
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.progress import Progress

KERNELS = ("rbf", "rq", "matern")
MOST_TERMS = 3
_NOISE = 1e-4
_TIED_WITHIN = 1e-7
_ZERO_READ_AS = 1e-4
_BOUNDS = (np.log(1e-5), np.log(1e5))
_STARTS_BETWEEN = (np.log(0.03), np.log(100))
_STARTS_SCREENED = 14  # for each setting; the best few are then climbed from


def kernel_terms(kernel: str) -> tuple[str, ...]:
    """The terms of a sum such as "rbf+rq"."""
    terms = tuple(term.strip().lower() for term in str(kernel).split("+"))
    for term in terms:
        require_choice(term, KERNELS, "kernel")
    if len(terms) > MOST_TERMS:
        raise InputError(f"A kernel may add up at most {MOST_TERMS} terms.")
    return terms


def kernel_sums(most_terms: int = MOST_TERMS) -> list[str]:
    """Every different sum of up to so many kernels."""
    require_choice(most_terms, range(1, MOST_TERMS + 1), "number of terms")
    sizes = range(1, most_terms + 1)
    return ["+".join(terms) for size in sizes for terms in combinations_with_replacement(KERNELS, size)]


@dataclass(frozen=True, eq=False)
class _Sum:
    """Unit kernels added up. The settings are the logarithms of each one's length and, for "rq", then its alpha."""

    terms: tuple[str, ...]
    log_settings: Floats

    def of_distances(self, squared: Floats, slopes: list[Floats] | None = None) -> Floats:
        """The covariance. Its derivative by each setting is appended to `slopes`, if that is given."""
        settings, total = iter(np.exp(self.log_settings)), np.zeros_like(squared)
        for term in self.terms:
            scaled = squared / next(settings) ** 2
            if term == "rbf":
                value = _decay(scaled / 2)
                if slopes is not None:
                    slopes.append(value * scaled)
            elif term == "matern":  # 3/2, scikit-learn's default
                distance = np.sqrt(3 * scaled)
                value = (1 + distance) * _decay(distance)
                if slopes is not None:
                    slopes.append(3 * scaled * value / (1 + distance))
            else:
                alpha = next(settings)
                exponent = alpha * np.log1p(scaled / (2 * alpha))
                value = _decay(exponent)
                if slopes is not None:
                    by_length = value * scaled / (1 + scaled / (2 * alpha))
                    slopes += [by_length, by_length / 2 - value * exponent]
            total += value
        return total

    def __call__(self, first: Floats, second: Floats) -> Floats:
        return self.of_distances(squared_distances(first, second))

    def diagonal(self, features: Floats) -> Floats:
        return np.full((1, len(features)), float(len(self.terms)))


def _decay(exponent: Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum(exponent, 80)))  # capped, as subnormal numbers slow the algebra tenfold


def _likeliest_kernel(terms: tuple[str, ...], inputs: Floats, targets: Floats) -> _Sum:
    """Stands in for Mukherjee et al.'s 1,000 restarts: many starts are scored, and only the best are optimised."""
    squared, noise = squared_distances(inputs, inputs), _NOISE * np.eye(len(inputs))
    n_settings = len(terms) + terms.count("rq")

    def objective(log_settings: Floats) -> tuple[float, Floats]:
        slopes: list[Floats] = []
        value, slope = negative_log_marginal_likelihood_with_gradient(
            _Sum(terms, log_settings).of_distances(squared, slopes) + noise, targets
        )
        return value, np.array([np.vdot(slope, each) for each in slopes])

    steps = np.linspace(*_STARTS_BETWEEN, _STARTS_SCREENED * n_settings)
    starts = np.random.default_rng(0).permuted(np.tile(steps[:, None], n_settings), axis=0)
    best = sorted(
        starts,
        key=lambda start: negative_log_marginal_likelihood(_Sum(terms, start).of_distances(squared) + noise, targets),
    )
    found = [minimise(objective, start, [_BOUNDS] * n_settings, 1e-9) for start in best[: n_settings + 1]]
    return _Sum(terms, min(found, key=lambda pair: pair[0])[1])


def relative_uncertainties(posterior: Posterior) -> Floats:
    """|σ / mean| of log10 uptake: Mukherjee et al.'s measure of doubt."""
    return np.asarray(posterior.spread / np.maximum(np.abs(np.log(np.maximum(posterior.uptake, 1e-300))), 1e-300))


def perceived_accuracy(posterior: Posterior, beta: float) -> Floats:
    """PAC: the percentage of points whose doubt ratio is at most `beta`, for each species."""
    return np.asarray(100 * (relative_uncertainties(posterior) <= beta).mean(axis=0))


def betas(grid: Floats) -> tuple[float, float]:
    """The strict threshold that Mukherjee et al. only log, and the one by which they stop."""
    return (0.02, 0.05) if len(np.unique(grid[:, TEMPERATURE])) > 1 else (0.01, 0.02)


def starting_rows(grid: Floats) -> list[int]:
    """The candidates nearest to Mukherjee et al.'s start: 9 x 6 points, or 5 x 6 x 3 with temperature."""
    from scipy.spatial import KDTree

    scaled = np.nan_to_num(np.column_stack([np.log(grid[:, PRESSURE]), grid[:, COMPOSITION:]]))
    varies = np.ptp(scaled, axis=0) > 0
    scaled = (scaled - scaled.min(axis=0)) / np.where(varies, np.ptp(scaled, axis=0), 1)
    sizes = np.where(varies, (5, 6, 3) if varies[TEMPERATURE] else (9, 6, 1), 1)
    wanted = np.reshape(np.meshgrid(*(np.linspace(0, 1, size) for size in sizes), indexing="ij"), (3, -1)).T
    return list(dict.fromkeys(KDTree(scaled).query(wanted)[1].tolist()))


class PublishedModel:
    def __init__(self, results: Measurements, grid: Floats, terms: tuple[str, ...]) -> None:
        levels = [np.log10(np.unique(grid[:, column])) for column in (PRESSURE, TEMPERATURE)]
        self._scalings = [(each.mean(), each.std(ddof=1)) if len(each) > 1 else None for each in levels]
        self._processes, self._means, self._deviations = [], [], []
        for uptakes in results.uptakes.T:
            known = np.isfinite(uptakes)
            targets = np.log10(np.where(uptakes == 0, _ZERO_READ_AS, uptakes)[known])
            self._means.append(targets.mean())
            self._deviations.append(targets.std() if np.ptp(targets) else 1.0)
            inputs, targets = self._inputs(results.points[known]), (targets - self._means[-1]) / self._deviations[-1]
            self._processes.append(GaussianProcess(_likeliest_kernel(terms, inputs, targets), inputs, targets, _NOISE))

    def _inputs(self, points: Floats) -> Floats:
        logs = np.log10(points[:, [PRESSURE, TEMPERATURE]]).T
        scaled = [(log - scaling[0]) / scaling[1] for log, scaling in zip(logs, self._scalings, strict=True) if scaling]
        return np.column_stack([*scaled, (points[:, COMPOSITION] - 0.5) * 25 / 12])

    def posterior(self, points: Floats) -> Posterior:
        inputs = self._inputs(points)
        mean, variance = np.concatenate([process.predict(inputs) for process in self._processes], axis=1)
        uptake = 10 ** np.clip(mean.T * self._deviations + self._means, -100, 100)
        spread = np.sqrt(variance.T) * self._deviations * np.log(10)
        return Posterior(uptake, spread, np.zeros_like(spread), np.ones_like(spread))

    def covariance(self, points: Floats) -> Floats:
        """Of ln uptake, for every species at every point."""
        from scipy.linalg import block_diag

        pairs = zip(self._processes, np.log(10) * np.array(self._deviations), strict=True)
        return np.asarray(block_diag(*(size**2 * process.covariance(self._inputs(points)) for process, size in pairs)))

    def most_uncertain(
        self, grid: Floats, posterior: Posterior, free: Integers, pending: Integers, count: int, progress: Progress
    ) -> list[int]:
        """The point of largest σ of the species with the larger doubt ratio. In a batch, σ allows for earlier ones."""
        process = self._processes[np.argmax(relative_uncertainties(posterior).max(axis=0))]
        inputs, chosen = self._inputs(grid), list[int]()
        for done in range(count):
            progress(done / count, "Choosing points")
            seen = np.vstack([process.features, inputs[pending], inputs[chosen]])
            variance = GaussianProcess(process.kernel, seen, np.zeros(len(seen)), _NOISE).predict(inputs[free])[1][0]
            tied = free[variance >= variance.max() * (1 - _TIED_WITHIN)]
            # Mirror-image compositions tie, and rounding decided for Mukherjee et al. This rule chooses alike.
            chosen.append(int(tied[np.argmax(posterior.uptake[tied].sum(axis=1))]))
            free = free[free != chosen[-1]]
        return chosen
