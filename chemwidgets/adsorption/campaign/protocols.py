"""Ways to learn: where to start, what model to fit, which point comes next, and when to stop.

A protocol knows the candidates and the results so far. It never holds a true value that was not acquired.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, TypeVar

import numpy as np

from chemwidgets.adsorption.models import acquisition, published
from chemwidgets.adsorption.models.noise import shown_scatter
from chemwidgets.adsorption.models.published import PublishedModel
from chemwidgets.adsorption.models.surrogate import PureGases, Surrogate, Tuning, tune
from chemwidgets.adsorption.points import PRESSURE, TEMPERATURE, Measurements, Posterior
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.threads import one_thread

ProtocolName = Literal["default", "published", "random"]
PROTOCOLS: tuple[ProtocolName, ...] = ("default", "published", "random")
PAC_GOAL = 90.0

_CANDIDATES_REMEMBERED = 300_000  # over all cached fits
# Points after the start before the model's estimate of its error is trusted, by the number of conditions that vary.
_POINTS_TO_EXPLORE = (3, 6, 12, 27)
_POINTS_FOR_A_FURTHER_GAS = 6
_POINTS_FOR_A_STEP = 8
_FITS_THAT_MUST_AGREE = 3
_NEAR_THE_SCATTER = 1.12  # the model's own spread is then half of the simulations' scatter
_PLAIN_SCATTER = 2.5  # times the target
_POINTS_TO_TELL_SCATTER = 150
_BORNE_OUT = 0.5  # the share of the fitted scatter that error bars or repeats must show
_MOST_POINTS_TUNED_ON = 300
_WORK_OF_A_BLOCK = 2e8  # points times the square of the number of results

T = TypeVar("T")
Model = TypeVar("Model", Surrogate, PublishedModel)


class Cache(Generic[T]):
    """The latest few values of a pure function. Unlike `lru_cache`, it can be pickled and asked what it holds."""

    def __init__(self, size: int) -> None:
        self._size, self._values = size, dict[Hashable, T]()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        value = self._values.get(key)
        if value is None:
            value = compute()
            self._values = dict([*self._values.items(), (key, value)][-self._size :])
        return value


@dataclass(frozen=True, eq=False)
class Fit(Generic[Model]):
    model: Model
    posterior: Posterior  # at the candidates


def in_blocks(
    model: Surrogate | PublishedModel, points: Floats, n_results: int, progress: Progress = silent
) -> Posterior:
    """The model at points, a block at a time, so that memory is bounded and the work can be cancelled."""
    size, blocks = int(np.clip(_WORK_OF_A_BLOCK / (n_results + 1) ** 2, 100, 10_000)), []
    for start in range(0, max(len(points), 1), size):
        progress(start / max(len(points), 1), "Predicting")
        blocks.append(vars(model.posterior(points[start : start + size])).values())
    return Posterior(*map(np.concatenate, zip(*blocks, strict=True)))


class Protocol(Generic[Model]):
    n_starting: int

    def __init__(self, grid: Floats, seed: int) -> None:
        self.grid, self.seed = grid, seed
        self._fits: Cache[Fit[Model]] = Cache(max(_CANDIDATES_REMEMBERED // len(grid), 1) + _FITS_THAT_MUST_AGREE)

    def fit(self, results: Measurements, progress: Progress = silent) -> Fit[Model]:
        @one_thread()
        def compute() -> Fit[Model]:
            model = self._model(results, progress)
            return Fit(model, in_blocks(model, self.grid, len(results), progress))

        return self._fits.get(results.to_bytes(), compute)

    def can_fit(self, results: Measurements) -> bool:
        return results.covers_every_species

    def has_cached(self, results: Measurements) -> bool:
        return results.to_bytes() in self._fits

    @one_thread()
    def choose(
        self, results: Measurements, free: Integers, taken: Integers, pending: Integers, count: int, progress: Progress
    ) -> list[int]:
        """`count` of the `free` rows. `taken` are those done, failed or pending."""
        if len(results) >= self.n_starting and self.can_fit(results):
            return self._acquire(results, free, pending, count, progress)
        return self._start(free, taken, count)

    def _start(self, free: Integers, taken: Integers, count: int) -> list[int]:
        return acquisition.spread_out(self._positions, free, taken, count, self.seed)

    @cached_property
    def _positions(self) -> Floats:
        return acquisition.ranks(self.grid)

    def _model(self, results: Measurements, progress: Progress) -> Model:
        raise NotImplementedError

    def _acquire(
        self, results: Measurements, free: Integers, pending: Integers, count: int, progress: Progress
    ) -> list[int]:
        raise NotImplementedError

    def reason_to_stop(self, results: Measurements, target: float, progress: Progress = silent) -> str | None:
        raise NotImplementedError


class DefaultProtocol(Protocol[Surrogate]):
    def __init__(self, grid: Floats, seed: int, pure: PureGases | None) -> None:
        super().__init__(grid, seed)
        self._pure, self._tunings = pure, Cache[Tuning](64)
        self.n_starting = 0 if pure and all(pure.isotherms) else acquisition.STARTING_POINTS

    def can_fit(self, results: Measurements) -> bool:
        known = np.isfinite(results.uptakes).any(axis=0)
        return bool((known | (self._pure.largest > 0 if self._pure else False)).all())

    def _model(self, results: Measurements, progress: Progress) -> Surrogate:
        basis = _tuning_basis(results) if len(results) else results
        return Surrogate(results, self._tunings.get(basis.to_bytes(), lambda: tune(basis, self._pure, progress)))

    def _acquire(
        self, results: Measurements, free: Integers, pending: Integers, count: int, progress: Progress
    ) -> list[int]:
        fit, rng = self.fit(results, progress), np.random.default_rng([self.seed, len(results)])
        return acquisition.most_informative(fit.model, self.grid, fit.posterior, free, pending, count, rng, progress)

    def _has_explored(self, results: Measurements) -> bool:
        varies = np.asarray(self._positions.any(axis=0))
        n_variables = int(varies[[PRESSURE, TEMPERATURE]].sum() + np.delete(varies, [PRESSURE, TEMPERATURE]).any())
        further = _POINTS_FOR_A_FURTHER_GAS * int(varies[3:].sum()) * (self.n_starting > 0)
        spare = len(results) - self.n_starting - _POINTS_TO_EXPLORE[n_variables] - further
        return spare >= 0 and spare >= _POINTS_FOR_A_STEP * self.fit(results).model.n_steps

    def reason_to_stop(self, results: Measurements, target: float, progress: Progress = silent) -> str | None:
        if not self._has_explored(results):
            return None
        # A surface that is not yet resolved looks like scatter, so only error bars or repeats can vouch for scatter.
        posterior, has_searched = self.fit(results).posterior, len(results) >= _POINTS_TO_TELL_SCATTER
        is_shown = shown_scatter(results) >= _BORNE_OUT * posterior.least_error
        for left_out in range(_FITS_THAT_MUST_AGREE):
            if not self.can_fit(earlier := results[: len(results) - left_out]):
                return None
            then = self.fit(earlier, progress).posterior
            is_excused = (is_shown & (then.least_error > _PLAIN_SCATTER * target)) | has_searched
            if (then.expected_error > np.maximum(target, is_excused * _NEAR_THE_SCATTER * then.least_error)).any():
                return None
        if (met := posterior.expected_error <= target).all():
            return f"The estimated error is within the target of {target:g}%."
        size = f"about {posterior.least_error[~met].max():.1f}%"
        if is_shown[~met].all():
            return (
                f"The target of {target:g}% is out of reach: the simulations themselves scatter by {size}. "
                "Run them for longer."
            )
        return (
            f"The target of {target:g}% is out of reach: the model misses the results by {size}, and no error bar or "
            "repeat accounts for that. Repeat a few points to tell noise from detail that the model cannot follow."
        )


def _tuning_basis(results: Measurements) -> Measurements:
    """The results that the slow settings are fitted to. These change only when the results have grown by a twelfth."""
    size = 1
    while (larger := size + max(size // 12, 1)) <= len(results):
        size = larger
    earlier, overall = (np.nan_to_num(each.uptakes).max(axis=0) for each in (results[:size], results))
    if (overall > 2 * earlier).any():
        size = len(results)
    return results[: size : -(-size // _MOST_POINTS_TUNED_ON)]


class RandomProtocol(DefaultProtocol):
    """The default model with points drawn at random: it shows what choosing them is worth."""

    def choose(
        self, results: Measurements, free: Integers, taken: Integers, pending: Integers, count: int, progress: Progress
    ) -> list[int]:
        order = np.random.default_rng(self.seed).permutation(len(self.grid))
        return [int(row) for row in order[np.isin(order, free)][:count]]


class PublishedProtocol(Protocol[PublishedModel]):
    def __init__(self, grid: Floats, seed: int, kernel: str) -> None:
        super().__init__(grid, seed)
        self._terms = published.kernel_terms(kernel)
        self._starting_rows = np.array(published.starting_rows(grid))
        self.n_starting = len(self._starting_rows)

    def _start(self, free: Integers, taken: Integers, count: int) -> list[int]:
        rows = self._starting_rows[np.isin(self._starting_rows, free)][:count]
        if len(rows) == count:
            return [int(row) for row in rows]
        return [*map(int, rows), *super()._start(np.setdiff1d(free, rows), np.append(taken, rows), count - len(rows))]

    def _model(self, results: Measurements, progress: Progress) -> PublishedModel:
        return PublishedModel(results, self.grid, self._terms)

    def _acquire(
        self, results: Measurements, free: Integers, pending: Integers, count: int, progress: Progress
    ) -> list[int]:
        fit = self.fit(results)
        return fit.model.most_uncertain(self.grid, fit.posterior, free, pending, count, progress)

    def reason_to_stop(self, results: Measurements, target: float, progress: Progress = silent) -> str | None:
        if len(results) < self.n_starting:
            return None
        accuracy = published.perceived_accuracy(self.fit(results).posterior, published.betas(self.grid)[1])
        return f"Every PAC has reached {PAC_GOAL:g}%." if (accuracy >= PAC_GOAL).all() else None


def make_protocol(
    name: str, grid: Floats, seed: int, kernel: str | None, pure: PureGases | None
) -> DefaultProtocol | PublishedProtocol:
    require_choice(name, PROTOCOLS, "protocol")
    if name == "published":
        if grid.shape[1] > 3:
            raise InputError("The published protocol is for one gas or two.")
        return PublishedProtocol(grid, seed, kernel or "rbf")
    if kernel is not None:
        raise InputError("Only the published protocol takes a kernel.", 'Add protocol="published", or leave it out.')
    return (DefaultProtocol if name == "default" else RandomProtocol)(grid, seed, pure)
