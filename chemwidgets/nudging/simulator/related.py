"""Related studies, which are the more alike the more they share of a domain and a type of nudge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, cast

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_seed, whole_number
from chemwidgets.common.progress import Progress, silent
from chemwidgets.nudging.simulator.correlations import random_correlation
from chemwidgets.nudging.simulator.parameters import (
    Parameter,
    Parameters,
    Span,
    draw_parameters,
    require_room,
    spans_for,
)
from chemwidgets.nudging.simulator.simulation import MOST_DATASETS, Dataset, run_stages
from chemwidgets.nudging.simulator.stages import STAGES, Draft, stream

LAYERS = {
    "n_nudge_domain": Parameter("Domains", "Fields such as health or finance", (3, 3), (1, 100), whole=True),
    "n_nudge_type": Parameter("Nudge types", "Kinds such as defaults or reminders", (3, 3), (1, 100), whole=True),
    "nudge_domain_variation": Parameter("Weight of the domain", "Beside the base layer's 1", (0.2, 0.2), (0, 1e6)),
    "nudge_type_variation": Parameter("Weight of the type", "Beside the base layer's 1", (0.5, 0.5), (0, 1e6)),
    "dataset_variation": Parameter("Weight of the study", "Beside the base layer's 1", (0.5, 0.5), (0, 1e6)),
}
_LAYERED = ("nudge_avg", "noise_frac", "control_unique", "control_precision")
_OWN = ("n_samples", "balance")


def generate_related_datasets(
    n: int = 30,
    *,
    n_nudge_domain: int = 3,
    n_nudge_type: int = 3,
    nudge_domain_variation: float = 0.2,
    nudge_type_variation: float = 0.5,
    dataset_variation: float = 0.5,
    sizes: Sequence[int] = (),
    seed: int = 0,
    progress: Progress = silent,
    **parameters: Any,
) -> list[Dataset]:
    """Simulate studies that measure the same features, and in which a nudge works in related ways.

    A study's correlation matrix is the weighted mean of a base layer, its domain's, its type's and its own.

    Parameters
    ----------
    n : int
        How many studies. They are dealt evenly among the domains and the types.
    n_nudge_domain, n_nudge_type : int
        How many domains and types there are.
    nudge_domain_variation, nudge_type_variation, dataset_variation : float
        The weights of those layers and of the study's own. The base has 1.
    sizes : list of int
        The people in the first few studies, in place of `n_samples`. By default all follow `n_samples`.
    seed : int
        Of every draw.
    progress : callable
        Called with the fraction done and a message.
    **parameters
        As for `generate_datasets`. Those of the nudge and the noise are drawn layer by layer; the size and the
        balance, for each study; and the rest once for all.

    Returns
    -------
    list of Dataset
        Each has its `domain` and `nudge_type`, and so do the `attrs` of its table.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> studies = nudging.generate_related_datasets(4, n_samples=200)
    >>> studies[1].domain, studies[1].nudge_type
    ('domain 2', 'type 2')
    """
    n, seed, spans = whole_number(n, "n", 0, MOST_DATASETS), checked_seed(seed), spans_for(parameters)
    domains = whole_number(n_nudge_domain, "The number of domains", 1, 100)
    types = whole_number(n_nudge_type, "The number of nudge types", 1, 100)
    weights = [1, nudge_domain_variation, nudge_type_variation, dataset_variation]
    if not all(isinstance(weight, Real) and 0 <= weight <= 1e6 for weight in weights):
        raise InputError(f"The layers' weights must be numbers from 0 up, not {weights[1:]}.")
    require_room(n, spans)
    own_spans = [spans_for(parameters | {"n_samples": size}) for size in sizes[:n]]
    for each in own_spans:
        require_room(len(own_spans), each)
    family, datasets = _Family(spans, seed, np.array(weights, dtype=float), {}), []
    for position in range(n):
        progress(position / n, "Simulating studies")
        # Both change from one study to the next, and every pairing comes up in turn.
        domain, kind = position % domains, (position + position // np.lcm(domains, types)) % types
        datasets.append(
            family.study(position, domain, kind, own_spans[position] if position < len(own_spans) else spans)
        )
    return datasets


@dataclass(frozen=True, eq=False)
class _Family:
    spans: Mapping[str, Span]
    seed: int
    weights: Floats
    layers: dict[tuple[str, int], tuple[Parameters, Floats]]

    def study(self, position: int, domain: int, kind: int, spans: Mapping[str, Span]) -> Dataset:
        places = ("base", 0), ("domain", domain), ("type", kind), ("study", position)
        drawn, matrices = zip(*(self._layer(*place) for place in places), strict=True)
        # The base is these parameters' whole range, so it has a say only where no other layer does.
        shares = np.append(0, self.weights[1:]) if self.weights[1:].any() else self.weights
        own: Mapping[str, Any] = draw_parameters(spans, stream((self.seed, position), "parameters"))
        given = drawn[0] | {name: own[name] for name in _OWN}
        for name in _LAYERED:
            given[name] = float(np.clip(np.average([layer[name] for layer in drawn], weights=shares), *spans[name]))
        matrix = np.average(matrices, axis=0, weights=self.weights)
        draft = Draft(cast(Parameters, given), (self.seed, position), matrix, family=self.seed)
        return Dataset(run_stages(draft, STAGES), STAGES, f"domain {domain + 1}", f"type {kind + 1}")

    def _layer(self, name: str, number: int) -> tuple[Parameters, Floats]:
        if (name, number) not in self.layers:
            drawn = draw_parameters(self.spans, stream((self.seed, number), f"{name} parameters"))
            base = drawn if name == "base" else self._layer("base", 0)[0]
            shape = base["n_features_uncorrelated"], base["n_features_correlated"], base["avg_correlation"]
            self.layers[name, number] = drawn, random_correlation(*shape, stream((self.seed, number), f"{name} matrix"))
        return self.layers[name, number]
