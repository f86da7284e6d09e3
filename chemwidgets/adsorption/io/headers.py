"""The vocabulary of adsorption tables: what each column holds, and for which gas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from chemwidgets.adsorption.io.gases import is_same_gas
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.reading import NOT_USED, Clue, Column, Vocabulary, fold
from chemwidgets.common.tables import split_unit
from chemwidgets.common.units import kind_of

PRESSURE, TEMPERATURE, FRACTION, UPTAKE, ERROR = "pressure", "temperature", "gas fraction", "uptake", "error bar"
PARTIAL, IDENTIFIER, SERIES = "partial pressure", "identifier", "material or branch"
POINT_ID = "point_id"  # the column of a worksheet that names each candidate
CONDITION_ROLES = (PRESSURE, TEMPERATURE, FRACTION, PARTIAL)
UPTAKE_KINDS = ("mass/mass", "amount/mass", "volume/mass")
SHARE_KINDS = ("ratio", "amount/amount", "volume/volume", "mass/mass")

_LONGEST_NAME = 40
_GAP = r"[\s_.\-]"
_CONDITIONS = {
    PRESSURE: re.compile(rf"(?i)(?:(?:total|external){_GAP}?)?p(?:ress(?:ure)?)?(?:{_GAP}+(\S+))?"),
    TEMPERATURE: re.compile(rf"(?i)(?:external{_GAP}?)?t(?:emp(?:erature)?)?(?:{_GAP}+(\S+))?"),
}
_WORDS = {
    ERROR: r"err(?:or)?s?|sd|std(?:err|ev)?|sigma|uncertainty",
    UPTAKE: r"uptakes?|loadings?|adsorbed|q",
    FRACTION: rf"(?:mole?|molar|mass|weight|wt)?{_GAP}?frac(?:tion)?|composition|x|y",
}
_BY_MASS = re.compile(rf"(?i)(?<![a-z])(?:mass|weight|wt){_GAP}?frac")
_NO_GAS = re.compile(r"(?i)(?<![^\s_])(?:quantity|amount|volume|absolute|excess|total|of|in|n|v|feed|mole?)(?![^\s_])")


@dataclass(frozen=True)
class Heading:
    """What a heading's own words say."""

    role: str | None
    name: str  # what is left of it, which may name a gas
    unit: str = ""  # as in pressure_bar
    by_mass: bool = False
    whole: str = ""  # the name with that unit still on it

    @property
    def gas(self) -> str:
        return _NO_GAS.sub("", self.name).strip(" _")

    def names(self, gas: str) -> bool:
        return fold(gas) in map(fold, (self.name, self.gas, self.whole or self.name))

    def means(self, gas: str) -> bool:
        """Whether it names the gas, in these words or in others, as methane does CH4."""
        return self.names(gas) or is_same_gas(self.gas, gas)


def bare_name(column: str) -> str:
    """A heading less its unit, and less the one that it was given in that one's place."""
    name = split_unit(column)[0]
    return (split_unit(name)[0] if kind_of(split_unit(name)[1], True) else name).strip()


def _without(role: str, name: str) -> str | None:
    """A name less the word for `role` at either end, or None if it has no such word."""
    words = _WORDS[role]
    match = re.fullmatch(rf"(?is)(?:{words})|(.+?){_GAP}+(?:{words})|(?:{words}){_GAP}+(.+)", name)
    return (match[1] or match[2] or "") if match else None


@lru_cache(maxsize=1024)
def read_heading(column: str) -> Heading:
    name = re.sub(r"(?<=[a-z\d])(?=Loading|Uptake)", " ", bare_name(column)[: 3 * _LONGEST_NAME])
    for role, pattern in _CONDITIONS.items():
        match = pattern.fullmatch(name)
        if match and (not match[1] or kind_of(match[1], True) == role or match[1].lower() == "mpa"):
            return Heading(role, "", match[1] or "")
    whole = _by_words(name)
    for gap in list(re.finditer(r"[\s_]+", name))[-3:]:  # as in CO2_uptake_mmol_g
        tail = name[gap.end() :]
        for unit in (tail, "/".join(tail.rsplit("_", 1))):
            if kind_of(unit) in UPTAKE_KINDS:
                return replace(_by_words(name[: gap.start()]), unit=unit, whole=whole.name)
    return whole


def _by_words(name: str) -> Heading:
    for role in _WORDS:
        if (gas := _without(role, name)) is not None:
            of_uptake = _without(UPTAKE, gas) if role == ERROR else None
            return Heading(role, gas if of_uptake is None else of_uptake, by_mass=bool(_BY_MASS.search(name)))
    return Heading(None, name)


def _headed(role: str, kinds: str, column: Column) -> bool:
    """A unit outweighs a name: 't (min)' is no temperature, and 'q (kJ/mol)' no uptake."""
    return read_heading(column.name).role == role and (column.kind is None or bool(re.fullmatch(kinds, column.kind)))


def _is_our_own(column: Column) -> bool:
    """Whether it is a part of a campaign's `results` or of its predictions."""
    names = [bare_name(name) for name in column.table.columns.tolist()]
    if column.name == POINT_ID:
        return bool(column.cells.astype(str).str.fullmatch(r"P\d+").any())
    if column.name in ("round", "failure"):
        return all(any(name.endswith(end) for name in names) for end in ("pressure", ("composition", "error")))
    is_prediction = "in_gap" in names and any(name.endswith("_low") for name in names)
    return is_prediction and bool(re.fullmatch(r"in_gap|.+_(?:low|high)", bare_name(column.name)))


def _is_distinct_text(column: Column) -> bool:
    return not (column.is_numeric or column.unit) and column.cells.is_unique and not column.cells.hasnans


HEADED, OUR_OWN, RELATIVE = "its heading says so", "a campaign wrote it", "it is a relative pressure"
_AMOUNTS = r"ratio|(amount|mass|volume)(/(amount|mass|volume|length/length))?"
_KINDS = {
    PRESSURE: "pressure",
    TEMPERATURE: "temperature",
    FRACTION: "|".join(SHARE_KINDS),
    UPTAKE: _AMOUNTS,
    ERROR: _AMOUNTS,
}
VOCABULARY = Vocabulary(
    (*CONDITION_ROLES, UPTAKE, ERROR, IDENTIFIER, SERIES),
    [
        *(Clue(role, HEADED, holds=partial(_headed, role, kinds)) for role, kinds in _KINDS.items()),
        Clue(NOT_USED, OUR_OWN, holds=_is_our_own),
        Clue(NOT_USED, RELATIVE, r"\brel(ative)? p|^p p ?[0oº]?$"),
        Clue(NOT_USED, "it is not the gas's total pressure", r"satur|vapou?r|partial|^p ?(0|o|sat)$|activ|degas"),
        Clue(PRESSURE, "its unit is one of pressure", holds=lambda column: column.kind == PRESSURE),
        Clue(PRESSURE, "it is named like one", r"^(abs(olute)?|equilibrium|eq) p(ress(ure)?)?$"),
        Clue(
            TEMPERATURE,
            "it is named like the adsorbent's",
            r"^(ads(orption)?|analysis|bath|cell|isotherm|measurement|sample) t(emp(erature)?)?$",
            lambda column: column.kind in (None, TEMPERATURE),
        ),
        Clue(IDENTIFIER, "it is named like one", holds=lambda column: column.named_as_identifier),
        Clue(IDENTIFIER, "it numbers the rows", r"^(run|point|sample|index|step|entry)$", lambda each: each.is_unique),
        Clue(IDENTIFIER, "each row has a text of its own", holds=_is_distinct_text),
    ],
    single={PRESSURE: "roles", TEMPERATURE: "roles"},
)


def check_species(species: Sequence[str] | str) -> tuple[str, ...]:
    names = (species.strip(),) if isinstance(species, str) else tuple(str(name).strip() for name in species)
    if not names:
        raise InputError("Name at least one gas.")
    for name in names:
        if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise InputError(f"A gas's name needs 1 to {_LONGEST_NAME} characters on one line, unlike {name[:60]!r}.")
        if name.lower() in (*_CONDITIONS, "composition") or read_heading(f"{name}_uptake").name != name:
            raise InputError(f"{name!r} would be mistaken for another column. Give the gas another name.")
    if len(set(map(fold, names))) < len(names):
        raise InputError(f"Two of {listing(map(repr, names))} have the same name. Name them apart.")
    return names
