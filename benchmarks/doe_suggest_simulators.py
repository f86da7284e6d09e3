"""Simulated searches, on which the priors of `doe.suggest` were chosen. No real table plays any part in them.

Each gives a complete table whose last column is the response, and descriptors for the levels that have some.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit


def _standard(values):
    return (values - values.mean()) / (values.std() or 1)


def _grid(sizes):
    return np.indices(sizes).reshape(len(sizes), -1).T


def _trend(x, rng):
    """Over 0 to 1: a steady rise, a rise that levels off, a hump or a wave."""
    x = x if rng.random() < 0.5 else 1 - x
    shapes = x, 1 - np.exp(-3 * x), -((x - rng.uniform(0.25, 0.8)) ** 2), np.sin(rng.uniform(4, 8) * x + rng.normal())
    return _standard(shapes[rng.choice(4, p=[0.35, 0.2, 0.3, 0.15])])


def _effects(draw, weights, rng, interplay):
    """Main effects, with products of two and of three factors that are larger where the main effects are."""
    total = _standard(sum(weight * draw(at) for at, weight in enumerate(weights)))
    for order, size in (2, interplay), (3, interplay / 2):
        groups = combinations(range(len(weights)), order)
        products = (rng.normal() * np.prod([weights[at] ** 0.7 * draw(at) for at in group], axis=0) for group in groups)
        total = total + size * _standard(sum(products))
    return _standard(total)


def reaction(rng, trends=False):
    """Reagents and a few settings. Yield is conversion times selectivity, and some reagents do not work at all."""
    while True:
        levels = [rng.integers(8, 20), *rng.integers(3, 9, rng.integers(1, 5))]
        sizes = [*levels, *rng.integers(3, 5, rng.integers(0, 3))]
        if 700 < np.prod(sizes) < 4500 and len(sizes) > 2:
            break
    codes = _grid(sizes)
    features = [rng.normal(size=(count, 5)) * [1.5, 1.2, 1, 0.7, 0.5] for count in levels]
    telling = rng.choice([0, 0.3, 0.6, 0.8], len(levels))  # the share of a reagent's effect that its descriptors give

    if trends:  # as in a linear free-energy relationship
        telling = rng.choice([0, 0.6, 0.9], len(levels))

    def draw(at):
        if at >= len(levels):
            return _trend(codes[:, at] / (sizes[at] - 1), rng)
        along = features[at] @ rng.normal(size=5)
        smooth = _standard(along if trends else np.sin(along / 2.5 + rng.uniform(0, 6)))
        own = _standard(rng.normal(size=sizes[at]))
        return _standard(np.sqrt(telling[at]) * smooth + np.sqrt(1 - telling[at]) * own)[codes[:, at]]

    weights = rng.lognormal(0, 0.55, len(sizes)) * np.where(np.arange(len(sizes)) < len(levels), 1, 0.6)
    weights[0] *= 1.5
    interplay = rng.uniform(0.3, 0.8)
    rate = rng.uniform(-2, 0.7) + rng.uniform(1.2, 2.4) * _effects(draw, weights, rng, interplay)
    selectivity = expit(rng.uniform(0.8, 2.5) + _effects(draw, weights, rng, interplay))
    works = (rng.random(sizes[0]) > rng.choice([0, 0.15, 0.3])) | (np.arange(sizes[0]) < 2)
    true = 100 * -np.expm1(-np.exp(rate)) * selectivity * np.where(works[codes[:, 0]], 1, 0.02)
    measured = true * rng.lognormal(0, rng.uniform(0.03, 0.1), len(true)) + rng.normal(-0.5, 1, len(true))
    table = pd.DataFrame({f"x{at}": codes[:, at] for at in range(len(sizes))})
    descriptors = {}
    for at, known in enumerate(features):
        table[f"x{at}"] = [f"level {code}" for code in codes[:, at]]
        descriptors[f"x{at}"] = pd.DataFrame(known, [f"level {code}" for code in range(len(known))])
    return table.assign(**{"yield": measured.clip(0, 100).round(1)}), descriptors


def _surface(x, rng):
    weights = rng.lognormal(0, 0.5, x.shape[1])
    smooth = _effects(lambda at: _trend(x[:, at], rng), weights, rng, rng.uniform(0.3, 1))
    peak = np.exp(-(((x - x[rng.integers(len(x))]) / rng.uniform(0.25, 0.6)) ** 2).sum(axis=1))
    return _standard(smooth + rng.uniform(0, 1) * _standard(peak))


def process(rng):
    """A grid of settings, with a noisy response that may be skewed."""
    while not 400 < np.prod(sizes := rng.integers(3, 11, rng.integers(3, 6))) < 2500:
        pass
    x = _grid(sizes) / (sizes - 1)
    latent = _surface(x, rng) + rng.normal(0, rng.uniform(0.1, 0.45), len(x))
    response = np.exp(rng.uniform(0.1, 0.6) * latent) if rng.random() < 0.5 else np.logaddexp(0, 2 * latent + 2)
    return pd.DataFrame(x).add_prefix("x").assign(strength=response), {}


def blend(rng):
    """A few hundred mixtures, many of which lack some components, with a response that spans a decade or more."""
    count, parts = rng.integers(150, 500), rng.integers(3, 7)
    shares = rng.dirichlet(np.ones(parts), count) * (rng.random((count, parts)) < rng.uniform(0.5, 1))
    shares = shares[shares.sum(axis=1) > 0]
    shares = np.unique((shares / shares.sum(axis=1, keepdims=True)).round(2), axis=0)
    latent = _surface(shares, rng) + rng.normal(0, rng.uniform(0.1, 0.35), len(shares))
    return pd.DataFrame(shares).add_prefix("x").assign(strength=np.exp(rng.uniform(0.3, 1.1) * latent)), {}


def limited(rng):
    """Power laws in each setting, until a limit on some of them together is passed and the response falls away."""
    while not 400 < np.prod(sizes := rng.integers(3, 11, rng.integers(3, 6))) < 2500:
        pass
    x = _grid(sizes) / (sizes - 1)
    powers = rng.normal(0, 0.8, len(sizes))
    response = np.prod((1 + 2 * x) ** powers, axis=1)
    for _ in range(rng.integers(1, 3)):
        load = _standard(x @ (powers + rng.normal(0, 0.8, len(sizes))))
        response *= 1 - rng.uniform(0.4, 0.9) * expit(rng.uniform(2, 8) * (load - rng.uniform(0, 1.8)))
    response *= rng.lognormal(0, rng.uniform(0.03, 0.25), len(x))
    return pd.DataFrame(x).add_prefix("x").assign(strength=response), {}


def scheffe(rng):
    """Mixtures of a few components at a time, which blend nearly linearly, with some synergy in pairs."""
    count, parts = rng.integers(150, 500), rng.integers(3, 7)
    is_present = rng.random((count, parts)).argsort(axis=1) < rng.integers(2, parts + 1, (count, 1))
    shares = rng.dirichlet(np.ones(parts), count) * is_present
    shares = np.unique((shares / shares.sum(axis=1, keepdims=True)).round(2), axis=0)
    synergy = np.triu(rng.normal(0, rng.uniform(1, 4), (parts, parts)), 1)
    latent = _standard(shares @ rng.normal(size=parts) + ((shares @ synergy) * shares).sum(axis=1))
    latent += rng.normal(0, rng.uniform(0.05, 0.3), len(shares))
    return pd.DataFrame(shares).add_prefix("x").assign(strength=np.exp(rng.uniform(0.2, 1) * latent)), {}


def _with_mishaps(values, rng):
    """Errors with Student's tails, and now and then a run that goes wrong."""
    errors = np.exp(rng.uniform(0.02, 0.1) * rng.standard_t(4, len(values)).clip(-8, 4))
    return values * errors * np.where(rng.random(len(values)) < 0.03, rng.random(len(values)), 1)


def coupling(rng):
    """Reagents in families, a few of which decide the yield. The slowest step sets the rate, and the best runs go to
    completion. Descriptors are many and correlated, and say more of a reagent's family than of its worth."""
    while True:
        levels = [rng.integers(7, 16), *rng.integers(3, 9, rng.integers(2, 5))]
        sizes = [*levels, *[3] * rng.integers(0, 3)]
        if 700 < np.prod(sizes) < 4500:
            break
    codes, descriptors, traits = _grid(sizes), {}, []
    for at, count in enumerate(levels):
        traits.append(rng.normal(size=(4, 4))[rng.integers(4, size=count)] + 0.6 * rng.normal(size=(count, 4)))
        known = traits[at] @ rng.normal(size=(4, 20)) + rng.normal(size=(count, 20))
        descriptors[f"x{at}"] = pd.DataFrame(known, [f"level {code}" for code in range(count)])
    telling = rng.choice([0.1, 0.5, 0.85], len(levels))

    def draw(at):
        if at >= len(levels):
            return _trend(codes[:, at] / 2, rng)
        shared, own = _standard(traits[at] @ rng.normal(size=4)), rng.normal(size=sizes[at])
        effect = _standard(np.sqrt(telling[at]) * shared + np.sqrt(1 - telling[at]) * own)
        return _standard(-np.exp(-0.5 * effect))[codes[:, at]]  # many will do, and a few are dead

    weights = rng.lognormal(0, 0.7, len(sizes)) * np.where(np.arange(len(sizes)) < len(levels), 1, 0.6)
    weights[0] *= 2
    steps = [rng.uniform(1.2, 2.5) * _effects(draw, weights, rng, rng.uniform(0.2, 0.7)) for _ in range(2)]
    rate = _standard(-np.logaddexp(-steps[0], -steps[1] - rng.uniform(0, 3))) * rng.uniform(1.3, 2.8)
    true = 100 * expit(rate - np.quantile(rate, 0.99) + rng.uniform(1, 2.5))
    measured = _with_mishaps(true, rng) * 0.95 + rng.normal(-1, 1, len(true))
    table = pd.DataFrame({f"x{at}": codes[:, at] for at in range(len(sizes))})
    for name in descriptors:
        table[name] = "level " + table[name].astype(str)
    return table.assign(**{"yield": measured.clip(0, 100).round(1)}), descriptors


def cloud(rng):
    """Settings as a past campaign left them: in clumps and along edges, with skewed ranges and a few that matter."""
    count, factors = rng.integers(150, 600), rng.integers(3, 7)
    centres = rng.random((rng.integers(4, 12), factors)) ** rng.uniform(1, 2.5, factors)
    which = rng.choice(len(centres), count, p=rng.dirichlet(np.ones(len(centres))))
    spreads = rng.uniform(0.03, 0.3, centres.shape) * (rng.random(centres.shape) < 0.8)
    x = np.unique((centres[which] + spreads[which] * rng.normal(size=(count, factors))).clip(0, 1).round(2), axis=0)
    weights = rng.lognormal(0, 1, factors)
    latent = _effects(lambda at: _trend(x[:, at], rng), weights, rng, rng.uniform(0.2, 0.7))
    return pd.DataFrame(x).add_prefix("x").assign(strength=_with_mishaps(np.logaddexp(0, 1.5 * latent + 1), rng)), {}


def plate(rng):
    """Each reagent multiplies the yield by its worth, and some pairs do not go together. Worth may fall off a cliff in
    one descriptor. Descriptors are skewed, as counts are, and each level of one factor has a noise of its own."""
    while True:
        levels = [rng.integers(7, 23), *rng.integers(3, 10, rng.integers(2, 5))]
        sizes = [*levels, *[3] * rng.integers(0, 3)]
        if 250 < np.prod(sizes) < 4500:
            break
    codes, descriptors, traits = _grid(sizes), {}, []
    for at, count in enumerate(levels):
        traits.append(rng.normal(size=(4, 3))[rng.integers(4, size=count)] + 0.5 * rng.normal(size=(count, 3)))
        known = traits[at] @ rng.normal(size=(3, 24)) / 2 + 0.4 * rng.normal(size=(count, 24))
        known = np.where(rng.random(24) < 0.5, np.maximum(known, 0).round(), known)
        descriptors[f"x{at}"] = pd.DataFrame(known, [f"level {code}" for code in range(count)])
    telling = rng.choice([0, 0.5, 0.8, 0.95], len(levels))

    def draw(at):
        if at >= len(levels):
            return _trend(codes[:, at] / 2, rng)
        shared, own = _standard(traits[at] @ rng.normal(size=3)), rng.normal(size=sizes[at])
        return _standard(np.sqrt(telling[at]) * shared + np.sqrt(1 - telling[at]) * own)[codes[:, at]]

    depths = rng.beta(1.5, 2, len(sizes)) * np.where(np.arange(len(sizes)) < len(levels), 1, 0.7)
    depths[rng.integers(2)] = rng.uniform(0.8, 1)
    true = np.ones(len(codes))
    for at, depth in enumerate(depths):
        true *= 1 - depth * expit(rng.uniform(1, 5) * (draw(at) - rng.uniform(-0.3, 1)))
    for first, second in rng.permutation(list(combinations(range(len(sizes)), 2)))[: rng.integers(2, 7)]:
        true *= 1 - rng.uniform(0.2, 0.9) * expit(3 * (draw(first) * draw(second) - 0.6))
    true = -np.expm1(-rng.uniform(0.5, 3) * true / true.max())
    scatter = rng.uniform(0.03, 0.1) * rng.lognormal(0, 0.5, sizes[1])[codes[:, 1]]
    true *= np.exp(scatter * rng.normal(size=len(true)) * (1.5 - true / true.max()))
    measured = _with_mishaps(true, rng)
    measured = measured / np.quantile(measured, 0.998) * rng.uniform(70, 100) + rng.choice([0, 0, 8])
    table = pd.DataFrame({f"x{at}": codes[:, at] for at in range(len(sizes))})
    for name in descriptors:
        table[name] = "level " + table[name].astype(str)
    measured = (measured + rng.normal(-0.5, 1, len(true))).clip(0, 100).round(2)
    return table.assign(**{"yield": measured}), descriptors if rng.random() < 0.75 else {}


def flow(rng):
    """A product that forms and then reacts on, by Arrhenius's law, so that the best runs lie along a ridge."""
    count, factors = rng.integers(150, 900), rng.integers(4, 7)
    x = rng.random((count, factors))
    x = np.unique((x * (steps := rng.choice([3, 4, 6, 10, 50], factors))).round() / steps, axis=0)
    time, heat, excess = 1 + rng.uniform(3, 10) * x[:, 0], x[:, 1] - 0.5, 1 + rng.uniform(1, 4) * x[:, 2]
    others = [sum(rng.normal(0, 0.4) * _trend(column, rng) for column in x.T[3:]) for _ in range(2)]
    forming = np.exp(rng.uniform(1, 4) * heat + others[0]) * excess * time
    forming *= rng.lognormal(0, 0.7) / np.median(forming)
    lost = np.exp(rng.uniform(2, 6) * heat + others[1]) * excess ** rng.uniform(0, 2) * time
    lost *= rng.lognormal(-1, 0.8) / np.median(lost)
    true = forming * (np.exp(-lost) - np.exp(-forming)) / (forming - lost)
    measured = 90 * _with_mishaps(true, rng) + rng.normal(0, 0.7, len(x))
    return pd.DataFrame(x).add_prefix("x").assign(**{"yield": measured.clip(0, 100).round(2)}), {}


def _rugged(x, rng):
    """A positive response with a cliff, fine structure that looks like noise, and more scatter on one side."""
    latent = _surface(x, rng) + rng.uniform(0, 0.4) * _standard(
        np.cos(x @ rng.normal(0, 7, (x.shape[1], 12)) + rng.uniform(0, 7, 12)).sum(axis=1)
    )
    edge = expit(rng.uniform(2, 10) * (_standard(x @ rng.normal(size=x.shape[1])) - rng.uniform(-0.3, 1.5)))
    latent += rng.uniform(0.05, 0.3) * (0.5 + edge) * rng.standard_t(4, len(x)).clip(-8, 4)
    return np.exp(rng.uniform(0.25, 0.9) * latent) * (1 - rng.uniform(0, 0.95) * edge)


def _pursued(x, response, count, rng):
    """The rows that a past search made: a spread-out start, and then rounds near the best so far."""
    rows = list(rng.choice(len(x), int(count * rng.uniform(0.2, 0.6)), replace=False))
    while len(rows) < count:
        leader = rng.choice(np.array(rows)[np.argsort(-response[rows])[:8]])
        distances = ((x - x[leader]) ** 2).sum(axis=1) * rng.lognormal(0, 0.6, len(x))
        distances[rows] = np.inf
        rows += list(np.argsort(distances)[:10])
    return pd.DataFrame(x[rows]).add_prefix("x").assign(strength=response[rows]), {}


def campaign(rng):
    """What a self-driving lab leaves: settings that crowd round the best ones, and a rugged response."""
    x = np.unique(rng.uniform(-0.1, 1.1, (4000, rng.integers(3, 7))).clip(0, 1).round(2), axis=0)
    return _pursued(x, _rugged(x, rng), rng.integers(120, 400), rng)


def formulation(rng):
    """The same for mixtures, on the edges and faces of the simplex, where a little of a component may do much."""
    parts = rng.integers(3, 7)
    shares = rng.dirichlet(np.full(parts, rng.uniform(0.25, 1)) * rng.lognormal(0, 0.4, parts), 3000)
    shares = np.unique(shares.round(2), axis=0)
    return _pursued(shares, _rugged(shares ** rng.uniform(0.3, 1, parts), rng), rng.integers(120, 300), rng)


def rugged_grid(rng):
    """Every combination of a few settings, with a rugged response."""
    while not 300 < np.prod(sizes := rng.integers(3, 11, rng.integers(3, 6))) < 2000:
        pass
    x = _grid(sizes) / (sizes - 1)
    return pd.DataFrame(x).add_prefix("x").assign(strength=_rugged(x, rng)), {}


def thresholds(rng):
    """Mixtures or settings that work only past sharp thresholds, so that the response spans decades. Its noise is
    large and heavy-tailed, and grows or shrinks with the response."""
    parts = rng.integers(3, 7)
    x = rng.dirichlet(np.full(parts, 0.5), 3000) if rng.random() < 0.6 else rng.random((3000, parts))
    x = np.unique(x.round(2), axis=0)
    true = np.exp(rng.uniform(0.1, 0.5) * _surface(x, rng))
    for _ in range(rng.integers(1, 4)):
        load = _standard(np.sqrt(x) @ (rng.normal(size=parts) * rng.lognormal(0, 1, parts)))
        true *= 1 - rng.uniform(0.7, 0.99) * expit(rng.uniform(4, 20) * (load - rng.uniform(-0.5, 1.2)))
    scatter = rng.uniform(0.05, 0.3) * (true / true.mean()) ** rng.uniform(-0.25, 0.25)
    return _pursued(x, true * np.exp((scatter * rng.standard_t(3, len(x))).clip(-3, 1)), rng.integers(120, 300), rng)


FAMILIES = {
    "plate": plate,
    "coupling": coupling,
    "reaction": reaction,
    "reaction with trends": lambda rng: reaction(rng, trends=True),
    "flow": flow,
    "process": process,
    "limited": limited,
    "rugged grid": rugged_grid,
    "campaign": campaign,
    "cloud": cloud,
    "formulation": formulation,
    "thresholds": thresholds,
    "blend": blend,
    "scheffe": scheffe,
}
