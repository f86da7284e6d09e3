"""Regular two-level fractions: those of least aberration, and those of the user's own generators.

A factor's column is a number whose bits name the basic factors that it is the product of.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from math import comb

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, listing
from chemwidgets.doe.space.terms import parse_term

_BEAM_CELLS = 2**19  # designs kept at each size x runs²
_LENGTHS = range(3, 9)  # of the words that are counted
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_GENERATOR = re.compile(r"\s*(?P<factor>.+?)\s*=\s*(?P<sign>[-+−]?)\s*(?P<word>.+?)\s*")


def _parities(n_basic: int) -> Integers:
    """[column, run]: 1 where the column is at its other level than in the first run."""
    numbers = np.arange(2**n_basic)
    return np.asarray(np.bitwise_count(numbers[:, None] & numbers) % 2, dtype=np.intp)


def _word_counts(weights: Integers, n_factors: int) -> Integers:
    """MacWilliams's identity: the words of each length, from how many factors each run changes from the first."""
    krawtchouk = np.array(
        [
            [sum((-1) ** s * comb(w, s) * comb(n_factors - w, j - s) for s in range(j + 1)) for j in _LENGTHS]
            for w in range(n_factors + 1)
        ]
    )
    offsets = np.arange(len(weights))[:, None] * (n_factors + 1)
    tally = np.bincount((weights + offsets).ravel(), minlength=len(weights) * (n_factors + 1))
    return np.asarray(tally.reshape(len(weights), -1) @ krawtchouk // weights.shape[1])


def _grown(n_factors: int, n_basic: int, *, even: bool) -> tuple[list[int], list[int]]:
    """Add a column at a time, keeping the designs with the fewest short words. Returns the best one's, and its columns.

    An `even` design uses up the products of odd length first. It starts worse, but is the best for many factors.
    """
    parities, n_runs = _parities(n_basic), 2**n_basic
    designs = (2 ** np.arange(n_basic))[None]
    counts: Integers = np.zeros((1, len(_LENGTHS)), dtype=np.intp)
    for size in range(n_basic + 1, n_factors + 1):
        allowed = np.tile(
            parities[:, -1] == 1 if even and size <= n_runs // 2 else np.arange(n_runs) > 0, (len(designs), 1)
        )
        np.put_along_axis(allowed, designs, values=False, axis=1)
        parent, column = np.nonzero(allowed)
        counts = _word_counts(parities[designs].sum(axis=1)[parent] + parities[column], size)
        counts, first = np.unique(counts, axis=0, return_index=True)  # sorted, and one of each pattern
        kept = first[: max(_BEAM_CELLS // n_runs**2, 4)]
        designs = np.column_stack([designs[parent[kept]], column[kept]])
    return counts[0].tolist(), designs[0].tolist()


@lru_cache(maxsize=64)
def _least_aberration(n_factors: int, n_basic: int) -> tuple[list[int], list[int]]:
    return min(_grown(n_factors, n_basic, even=even) for even in (False, True))


def _signs(columns: Sequence[int], n_basic: int) -> Floats:
    """Each column as the product of its basic factors, in standard order."""
    basic = 2.0 * (np.arange(2**n_basic)[:, None] >> np.arange(n_basic) & 1) - 1
    return np.column_stack([basic[:, column >> np.arange(n_basic) & 1 == 1].prod(axis=1) for column in columns])


def least_aberration(n_factors: int, n_runs: int) -> tuple[Floats, float]:
    """The fraction in `n_runs`, a power of two, with the fewest short words found; and its resolution."""
    n_basic = n_runs.bit_length() - 1
    counts, columns = _least_aberration(n_factors, n_basic)
    resolution = next((length for length, count in zip(_LENGTHS, counts, strict=True) if count), np.inf)
    return _signs(columns, n_basic), resolution


def generated(names: Sequence[str], generators: Sequence[str], most_runs: int) -> Floats:
    """The fraction of generators such as 'D=ABC', 'E=-BC' or 'time = temp*dose'."""
    words: dict[int, tuple[float, Sequence[int]]] = {}
    # The letter I is the identity's, unless the generators show that it is a factor's.
    letters = _LETTERS if any("I" in text for text in generators) else _LETTERS.replace("I", "")
    for text in generators:
        match = _GENERATOR.fullmatch(text[:300])
        left, word = (_factors_of(match[side], names, letters) if match else () for side in ("factor", "word"))
        if not (match and len(left) == 1 and len(word) == len(set(word)) > 1):
            key = listing((f"{letter} is {name}" for letter, name in zip(letters, names, strict=False)), 12)
            raise InputError(f"Cannot read the generator {text[:80]!r}. Write one such as D=ABC, where {key}.")
        if left[0] in words:
            raise InputError(f"{names[left[0]]!r} has two generators. Keep one.")
        words[left[0]] = -1.0 if match["sign"] in ("-", "−") else 1.0, word
    basic = [index for index in range(len(names)) if index not in words]
    if circular := [names[index] for _, word in words.values() for index in word if index in words]:
        raise InputError(f"{circular[0]!r} has a generator, so it cannot stand in one. Write out its own factors.")
    if 2 ** len(basic) > most_runs:
        raise InputError(f"Those generators leave {2 ** len(basic):,} runs; the limit is {most_runs:,}. Add another.")
    words |= {index: (1.0, [index]) for index in basic}
    columns = [sum(2 ** basic.index(part) for part in words[index][1]) for index in range(len(names))]
    if twins := [name for name, column in zip(names, columns, strict=True) if columns.count(column) > 1]:
        raise InputError(f"{listing(map(repr, twins))} have the same generator, so they could never be told apart.")
    return _signs(columns, len(basic)) * [words[index][0] for index in range(len(names))]


def _factors_of(word: str, names: Sequence[str], letters: str) -> Sequence[int]:
    """By the factors' own names, or else by a letter for each place."""
    plain = re.sub(r"[\s*×·:]", "", word)
    with suppress(InputError):
        return parse_term(word, names)
    alphabet = names if set(plain) <= set(names) else letters[: len(names)]
    return [alphabet.index(letter) for letter in plain] if set(plain) <= set(alphabet) else ()
