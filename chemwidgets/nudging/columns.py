"""What a trial's other columns are: clusters, identifiers or features."""

import math
import re

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.nudging.arrays import Integers, Mask
from chemwidgets.nudging.coding import MOST_ARMS, Levels, is_numeric

MOST_DEFAULT_LEVELS = 30
_CHANCE = 1e-4
_PURE_SHARE = 0.9  # of the rows: a few mistyped ones must not hide the clusters
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uu?id|identifier)$|^id[\W_]|^(index|row|unnamed: ?\d+)$)|[a-z]I[dD]$")
_TREATMENT = ("treat", "nudge", "interven", r"(\b|_)arm(\b|_)", "condition", "variant", "assign", "default", "group")
_OUTCOME = ("outcome", r"^y(\b|_)", "respon(ded|se)", "result", "^take.?up", "conver", "success", "enrol", "score")


def is_label(column: pd.Series) -> bool:
    """Whether a column could name groups: it holds text, dates or whole numbers."""
    return column.dtype.kind != "f" or bool((column.dropna().round() == column.dropna()).all())


def fixes_treatment(codes: Integers, treated: Mask) -> bool:
    """Whether the treatment is constant within these groups far more than assigning people one by one explains."""
    known = codes >= 0
    sizes, nudged = np.bincount(codes[known]), np.bincount(codes[known], treated[known])
    sizes, nudged = sizes[sizes > 1], nudged[sizes > 1]
    pure = (nudged == 0) | (nudged == sizes)
    if pure.sum() < 2 or sizes[pure].sum() < _PURE_SHARE * sizes.sum():
        return False
    share = nudged.sum() / sizes.sum()
    if share in (0, 1):
        return False
    log_chance = np.logaddexp(sizes[pure] * np.log(share), sizes[pure] * np.log1p(-share)).sum()
    ways_to_choose_them = math.lgamma(len(pure) + 1) - math.lgamma(pure.sum() + 1) - math.lgamma((~pure).sum() + 1)
    return bool(log_chance + ways_to_choose_them < math.log(_CHANCE))


def restates_treatment(codes: Integers, treated: Mask) -> bool:
    """Whether one arm has a single value that the other lacks, as with a dose or the arm's name."""
    nudged, others = np.unique(codes[treated]), np.unique(codes[~treated])
    return min(len(nudged), len(others)) == 1 and not np.intersect1d(nudged, others).size


def why_not_a_feature(column: pd.Series) -> str | None:
    """The reason to leave a column out of the default features, whatever the treatment."""
    known = column.dropna()
    distinct = known.nunique() if is_numeric(column) else len(Levels.of(known).names)
    if distinct < 2:
        return "it has one value"
    if _IDENTIFIER.search(str(column.name)):
        return "its name marks an identifier"
    if not is_numeric(column):
        many = distinct > min(MOST_DEFAULT_LEVELS, max(len(known) / 2, 2))
        return f"it is a label with {distinct:,} values" if many else None
    if distinct == len(known) > 10 and is_label(known):
        values = known.astype(float)
        if values.max() - values.min() < 2 * distinct:
            return "it numbers the rows"
    return None


def guess_columns(table: pd.DataFrame) -> tuple[str, str]:
    """The likeliest outcome and treatment, by their names and values, for the user to confirm."""
    counts = {name: len(Levels.of(table[name].iloc[:20_000]).names) for name in table.columns}
    arms = [name for name, count in counts.items() if 2 <= count <= MOST_ARMS]
    if not arms:
        raise InputError(f"No column could be the treatment, which has 2 to {MOST_ARMS} values, one for each arm.")
    treatment = max(arms, key=lambda name: (_rank(_TREATMENT, name), -_rank(_OUTCOME, name), -counts[name]))
    measured = [
        name
        for name, count in counts.items()
        if name != treatment and count > 1 and (is_numeric(table[name]) or count == 2)
    ]
    if not measured:
        raise InputError("No column could be the outcome, which holds numbers, or two values such as yes and no.")
    return max(reversed(measured), key=lambda name: _rank(_OUTCOME, name)), treatment


def _rank(words: tuple[str, ...], name: str) -> int:
    """0 for a name with none of the words, and more the earlier its word is listed."""
    return max((len(words) - place for place, word in enumerate(words) if re.search(word, name.casefold())), default=0)
