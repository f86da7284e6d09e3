"""Model terms: their names, their hierarchy, and the columns that they give a model matrix."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from math import prod

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables import split_unit
from chemwidgets.doe.space.factors import Space

Term = tuple[int, ...]
"""A product of factors by their positions, in order: (0, 0, 2) is the first squared, times the third."""

TermSpec = str | Sequence[str]
PRESETS = ("linear", "interaction", "squared", "saturated", "crossed")
"""The names that stand for a whole set of terms in a model."""
CURVATURE = "curvature"
MAX_COEFFICIENTS = 1000
_MAX_ORDER = 10
_MOST_PARSE_STEPS = 1000
_AFTER_NAME = re.compile(r"\s*(?:(?:\^|\*\*)\s*(?P<power>[1-9][0-9]?)|(?P<raised>[²³]))?\s*(?:(?P<end>$)|[*:×·]\s*)")


class Curvature(tuple[int, ...]):
    """The mean of some factors' squares, as one term: all that centre points can show. It lists each factor twice."""

    @classmethod
    def of(cls, factors: Iterable[int]) -> "Curvature":
        return cls(sorted([*factors] * 2))

    @property
    def squares(self) -> list[Term]:
        return [(index, index) for index in self[::2]]


def read_term(text: str, space: Space) -> Term:
    """`parse_term`, for a space that may have a term for its curvature."""
    if text == CURVATURE and space.pooled and text not in space.names:
        return Curvature.of(space.pooled)
    return parse_term(text, space.names)


def parse_term(text: str, names: Sequence[str]) -> Term:
    """Read 'time*temp' or 'time^2'. Names are matched whole, longest first, so they may hold any character."""
    if not isinstance(text, str):
        raise InputError(f"A term is text such as 'time*temp', not {text!r}.")
    if text in names:
        return (names.index(text),)
    spellings = [(form, index) for index, name in enumerate(names) if name in text for form in (name, f"`{name}`")]
    spellings.sort(key=lambda spelling: len(spelling[0]))
    stack: list[tuple[str, Term]] = [(text.strip(), ())]
    for _ in range(_MOST_PARSE_STEPS):
        if not stack:
            break
        rest, term = stack.pop()
        if term and not rest:
            return tuple(sorted(term))
        for spelling, index in spellings:
            match = _AFTER_NAME.match(rest, len(spelling)) if rest.startswith(spelling) else None
            if match and (match["end"] is not None or match.end() < len(rest)):
                longer = term + (index,) * int(match["power"] or {"²": 2, "³": 3, None: 1}[match["raised"]])
                if len(longer) <= _MAX_ORDER:
                    stack.append((rest[match.end() :], longer))
    raise InputError(
        f"Cannot read the term {text[:80]!r}. Give one of {listing(map(repr, PRESETS))}, or a list of terms that join "
        f"up to {_MAX_ORDER} of {listing(map(repr, names))} with * and ^."
    )


def term_name(term: Term, names: Sequence[str]) -> str:
    """'time*temp^2'. Backticks are added only where the plain name would read as another term."""
    if len(term) == 1:
        return names[term[0]]
    if isinstance(term, Curvature):
        return CURVATURE
    plain, letters = _spelt(term, names), "".join(names)
    if ("*" in letters or "^" in letters) and parse_term(plain, names) != term:
        return _spelt(term, [f"`{name}`" for name in names])
    return plain


def _spelt(term: Term, names: Sequence[str]) -> str:
    return "*".join([names[i] if term.count(i) == 1 else f"{names[i]}^{term.count(i)}" for i in dict.fromkeys(term)])


def term_names(terms: Iterable[Term], space: Space) -> list[str]:
    """The names of all but blocks and covariates."""
    return [term_name(term, space.names) for term in terms if term[0] in space.settable]


def in_order(terms: Iterable[Term]) -> list[Term]:
    """By order, with products before powers."""
    return sorted(terms, key=lambda term: (len(term), -len(set(term)), term))


def pretty(name: str, space: Space) -> str:
    """A term's name for people: 'time × temp²', without the factors' units unless those tell them apart."""
    short = {full: split_unit(full)[0] or full for full in space.names}
    if len(set(short.values())) == len(short):
        for full in sorted(short, key=len, reverse=True):
            name = name.replace(full, short[full])
    return re.sub(r"\^([23])(?!\d)", lambda match: {"2": "²", "3": "³"}[match[1]], name).replace("*", " × ")


def parents(term: Term, components: Collection[int]) -> set[Term]:
    """Every lower term that this one is built from. A blend's terms need none without a component."""
    if isinstance(term, Curvature):
        return set()
    lower = {parent for order in range(1, len(term)) for parent in combinations(term, order)}
    blending = set(components).intersection(term)
    return {parent for parent in lower if blending.intersection(parent)} if blending else lower


def n_columns(terms: Iterable[Term], space: Space) -> int:
    """How many coefficients some terms have, without the intercept."""
    widths = [max(len(factor.levels) - 1, 1) for factor in space.factors]
    return sum(prod(widths[index] for index in term) for term in terms)


def _squares(space: Space, curved: Iterable[int]) -> list[Term]:
    apart = [index for index in curved if space.factors[index].kind == "numeric" and index not in space.pooled]
    return [*((index, index) for index in apart), *([Curvature.of(space.pooled)] if space.pooled else [])]


def preset_terms(preset: str, space: Space, curved: Iterable[int]) -> list[Term]:
    """Only the `curved` factors are squared. A mixture gets Scheffé's terms, which other factors add to or cross."""
    process = [index for index in space.settable if index not in space.components]
    terms: list[Term] = [(index,) for index in space.settable]
    if preset == "crossed" and space.is_mixture_process:
        blends, settings = ([*combinations(part, 1), *combinations(part, 2)] for part in (space.components, process))
        return [*blends, *(tuple(sorted(blend + setting)) for blend in blends for setting in settings)]
    if preset != "linear":
        terms += combinations(space.components, 2)
    if preset in ("interaction", "saturated", "crossed"):
        terms += combinations(process, 2)
    if preset in ("squared", "saturated"):
        terms += _squares(space, curved)
    return terms


def is_absorbed(term: Term, others: Collection[Term], space: Space) -> bool:
    """Whether some terms hold its product with every component of a mixture, and so its sum, the term itself."""
    return bool(space.components) and all(tuple(sorted((*term, part))) in others for part in space.components)


def _listed_terms(texts: Sequence[str], space: Space, curved: Iterable[int]) -> set[Term]:
    curves = CURVATURE in texts and CURVATURE not in space.names  # with more runs, it stands for every square
    terms = {parse_term(text, space.names) for text in texts if text not in ("Intercept", curves and CURVATURE)}
    terms.update(_squares(space, curved) if curves else ())
    for term in terms:
        for index in set(term):
            factor = space.factors[index]
            if (index in space.nuisance and len(term) > 1) or (factor.levels and term.count(index) > 1):
                raise InputError(f"{term_name(term, space.names)!r} is no term: {factor.name!r} is {factor.kind}.")
    return terms


def resolve_terms(spec: TermSpec, space: Space, curved: Iterable[int], *, hierarchy: bool = True) -> tuple[Term, ...]:
    """The terms that a preset or a list of names stands for, with blocks and covariates first and then by order."""
    if isinstance(spec, str) and spec in PRESETS:
        terms = set(preset_terms(spec, space, curved))  # each has its parents already
    else:
        terms = _listed_terms([spec] if isinstance(spec, str) else spec, space, curved)
        if hierarchy:
            terms |= {parent for term in terms for parent in parents(term, space.components)}
    # Where one block column lies within another, the finer comes first and accounts for both.
    fixed = [(index,) for index in sorted(space.nuisance, key=lambda index: -len(space.factors[index].levels))]
    terms = (terms | {(index,) for index in space.components}) - set(fixed)
    if space.is_mixture_process:
        terms -= {term for term in terms if is_absorbed(term, terms, space)}
    return (*fixed, *in_order(terms))


@dataclass(frozen=True)
class Basis:
    """Terms as columns. A qualitative factor gives a term one column for each level after the first."""

    space: Space
    terms: tuple[Term, ...]

    def __post_init__(self) -> None:
        if (count := n_columns(self.terms, self.space)) > MAX_COEFFICIENTS:
            raise InputError(f"That is {count} coefficients; the limit is {MAX_COEFFICIENTS}. Use fewer terms.")

    @property
    def has_intercept(self) -> bool:
        """A mixture has none: its components already add up to a constant."""
        return not self.space.components

    @cached_property
    def part_names(self) -> list[str]:
        """The columns that products are formed from: each numeric factor, and each contrast."""
        return [name for factor in self.space.factors for name in factor.column_names]

    @cached_property
    def part_owners(self) -> list[int]:
        return [index for index, factor in enumerate(self.space.factors) for _ in factor.column_names]

    @cached_property
    def products(self) -> list[list[Term]]:
        """For each term, its columns as products of parts."""
        parts: list[list[int]] = [[] for _ in self.space.factors]
        for part, owner in enumerate(self.part_owners):
            parts[owner].append(part)
        return [
            [Curvature(parts[index][0] for index in term)]
            if isinstance(term, Curvature)
            else list(product(*(parts[index] for index in term)))
            for term in self.terms
        ]

    @cached_property
    def columns(self) -> list[Term]:
        intercept: list[Term] = [()] if self.has_intercept else []
        return intercept + [column for columns in self.products for column in columns]

    @cached_property
    def spans(self) -> dict[Term, range]:
        """Where each term's columns stand."""
        spans, start = {}, int(self.has_intercept)
        for term, columns in zip(self.terms, self.products, strict=True):
            spans[term] = range(start, start := start + len(columns))
        return spans

    @cached_property
    def column_names(self) -> list[str]:
        return [self.column_name(column) for column in self.columns]

    def column_name(self, column: Term) -> str:
        return term_name(column, self.part_names) if column else "Intercept"

    def name(self, term: Term) -> str:
        return term_name(term, self.space.names)

    def is_fixed(self, term: Term) -> bool:
        """Blocks, covariates and a mixture's linear terms are part of every model."""
        return len(term) == 1 and self.space.factors[term[0]].kind in ("block", "covariate", "component")

    @cached_property
    def _part_table(self) -> Integers:
        columns = [() if isinstance(column, Curvature) else column for column in self.columns]
        order = max([1, *map(len, columns)])
        padded = [column + (-1,) * (order - len(column)) for column in columns]  # -1: the ones
        return np.array(padded, dtype=np.intp).reshape(-1, order).T

    @cached_property
    def curvature_column(self) -> int | None:
        return next((at for at, column in enumerate(self.columns) if isinstance(column, Curvature)), None)

    def matrix(self, points: Floats) -> Floats:
        """The model matrix at some points."""
        parts = points
        if any(factor.levels for factor in self.space.factors):
            parts = np.column_stack(
                [
                    factor.contrasts[np.nan_to_num(values).astype(int)] + 0 * values[:, None]
                    if factor.levels
                    else values
                    for factor, values in zip(self.space.factors, points.T, strict=True)
                ]
            )
        parts = np.vstack([parts.T, np.ones(len(points))])
        matrix: Floats = parts[self._part_table[0]]
        for further in self._part_table[1:]:
            matrix *= parts[further]
        if (at := self.curvature_column) is not None:
            matrix[at] = (parts[list(self.columns[at][::2])] ** 2).mean(axis=0)
        return matrix.T
