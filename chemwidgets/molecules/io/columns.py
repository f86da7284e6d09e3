"""Which column of a table holds the molecules, which the target, and which their names."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.reading import NOT_USED, Clue, Column, Reading, Vocabulary, read_columns
from chemwidgets.common.structures.smiles import parse
from chemwidgets.common.tables import annotate, source_name, split_unit, units_of
from chemwidgets.common.tables.cells import BOUND, is_number
from chemwidgets.molecules.chemistry.conditions import Kind, canonical
from chemwidgets.molecules.io.targets import says_yes_or_no, side_of

MOLECULE, TARGET, IDENTIFIER = "molecule", "target", "identifier"
CONDITION, RELATION = "condition", "relation"
_KEYWORDS = {MOLECULE: "smiles", TARGET: "target"}
_BY_HEADING, _BY_VARIETY = "its heading is one for names", "its text differs from row to row"
_CELLS_TRIED = 40
_PRACTICAL_BIT = re.compile(r"feat_\d{3}")
_MEASUREMENT = re.compile(r"[<>≤≥~]=? ?-?\d.*|-?\d+[.,]\d+")
_NAMES = r"\b(?:name|title|label|cas|compound|cmpd|cpd|mol|molecule|sample|entry|inchi ?key)\b|id$"
_COUNTERS = r"^(?:index|idx|[cs]id|column 1|compound|cmpd|cpd|mol|molecule|sample|entry|run|number)$"
_NOT_THE_GAP_ITSELF = re.compile(
    r"\b(?:err|error|std|sd|stdev|uncertainty|pred|predicted|prediction|calc|calculated)\b"
)


class Evidence(Column):
    """What tells molecules, measurements and names apart."""

    @cached_property
    def sample(self) -> list[str]:
        """Some of its cells, if it holds text."""
        if self.cells.dtype.kind not in "OU":
            return []
        return [cell for cell in _spread(self.cells.dropna()) if isinstance(cell, str)]

    @cached_property
    def molecules(self) -> list[bool]:
        """For each SMILES in the sample, whether it is organic."""
        lettered = (cell for cell in self.sample if cell.lower() != cell.upper())  # numbers need no parsing
        return [verdict for verdict in map(_is_organic, lettered) if verdict is not None]

    @property
    def is_mostly_smiles(self) -> bool:
        return 0 < len(self.sample) <= 2 * len(self.molecules)

    @property
    def holds_molecules(self) -> bool:
        """Grades such as 'B' and 'III' are SMILES too, so some must be organic, unless the heading vouches for them."""
        if "smile" in self.words:
            return bool(self.molecules)
        return self.is_mostly_smiles and any(self.molecules)

    @cached_property
    def is_measured(self) -> bool:
        """Numbers; or measurements that were kept as text, for their heading or for the likes of '>10' among them."""
        if self.is_numeric:
            return len(self.values) > 0
        if self.has_bounds:
            return True
        count = sum(bool(_MEASUREMENT.fullmatch(cell)) for cell in self.sample)
        are_lots = count == len(self.sample) and not (
            self.named_as_identifier or re.search("[<>≤≥]", "".join(self.sample))
        )
        return 4 * count > len(self.sample) and not are_lots

    @cached_property
    def has_bounds(self) -> bool:
        """Whether it is of numbers, and was kept as text for the likes of '>10' among them."""
        is_numbers = 2 * sum(bool(BOUND.match(cell)) or is_number(cell) for cell in self.sample) > len(self.sample)
        return is_numbers and any(BOUND.match(str(cell)) for cell in self.cells.dropna().unique())

    @property
    def holds_relations(self) -> bool:
        """Whether it says '=', '>' or '<' of the numbers beside it."""
        if not self.sample or None in map(side_of, self.sample):
            return False
        return any(map(side_of, self.cells.dropna().unique()))

    @property
    def as_condition(self) -> Kind:
        return "number" if self.is_numeric else "SMILES" if self.holds_solvents else "level"

    @property
    def holds_solvents(self) -> bool:
        """Whether it holds structures, however small. Grades 'B' and 'C' are none."""
        distinct = [str(cell) for cell in self.cells.dropna().unique()]
        readable = [cell for cell in distinct if canonical(cell)]
        return 5 * len(readable) >= 4 * len(distinct) and any(
            len(cell) > 1 and "C" in cell.upper() for cell in readable
        )

    @property
    def could_identify(self) -> bool:
        """Whether its cells could be names. Decimals could only if, like 12.1 and 12.10, they count."""
        if self.is_whole or not self.is_measured:
            return bool(self.sample) or self.is_measured
        decimals = filter(_MEASUREMENT.fullmatch, self.sample or map(str, _spread(self.cells.dropna())))
        return self.distinct == self.count and all(re.fullmatch(r"[1-9]\d*\.\d\d?", cell) for cell in decimals)

    @property
    def tells_rows_apart(self) -> bool:
        if (
            not self.sample
            or self.has_bounds
            or any(_MEASUREMENT.fullmatch(cell) or len(cell) > 100 for cell in self.sample)
        ):
            return False
        return self.cells.nunique() >= 0.9 * len(self.cells) and not self.is_mostly_smiles

    def repeats_molecules_of(self, other: "Evidence") -> bool:
        """Whether it is another spelling of the other column, as a canonical form is."""
        pairs = _spread(self.table[[self.name, other.name]].dropna()).itertuples(index=False)
        forms = [(canonical(first), canonical(second)) for first, second in pairs]
        same = [first == second for first, second in forms if first and second]
        return bool(same) and all(same)


@lru_cache(maxsize=1_000)  # each change of a role reads the same cells again
def _is_organic(cell: str) -> bool | None:
    """None for text that is no SMILES."""
    if isinstance(parsed := parse(cell), str):
        return None
    return parsed.GetNumAtoms() > 2 and any(atom.GetSymbol() == "C" for atom in parsed.GetAtoms())


def _spread(rows: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    return rows.iloc[:: len(rows) // _CELLS_TRIED + 1]


def _clues(columns: Mapping[str, Evidence]) -> list[Clue]:
    def is_a_respelling(column: Evidence) -> bool:
        if not column.holds_molecules:
            return False
        fullest_first = sorted(
            (each for each in columns.values() if each.holds_molecules), key=lambda each: -each.cells.count()
        )
        return any(map(column.repeats_molecules_of, fullest_first[: fullest_first.index(column)]))

    def is_the_gap(column: Evidence) -> bool:
        gaps = [each for each in columns.values() if "gap" in each.words and each.is_measured]
        return gaps == [column] and column.distinct > 1 and not _NOT_THE_GAP_ITSELF.search(column.words)

    clues = [
        (NOT_USED, "the practical's bits follow from the SMILES", "", lambda c: is_practicals_bit(c.name)),
        (NOT_USED, "another column has the same structures", "", is_a_respelling),
        (MOLECULE, "its cells are SMILES", "", lambda c: c.holds_molecules),
        (MOLECULE, "it is named for SMILES", "smile", lambda c: not c.is_measured),
        (MOLECULE, "its cells are SMILES, though short", "", lambda c: c.is_mostly_smiles),
        (NOT_USED, "only one column of SMILES can be the molecule", "", lambda c: c.holds_molecules),
        (IDENTIFIER, "it numbers the rows", "", lambda c: c.numbers_rows),
        (IDENTIFIER, _BY_HEADING, "", lambda c: c.named_as_identifier and c.could_identify),
        (IDENTIFIER, _BY_HEADING, _NAMES, lambda c: c.sample and not c.is_measured),
        (IDENTIFIER, "it has a whole number for each row", _COUNTERS, lambda c: c.is_whole and c.is_unique),
        (IDENTIFIER, _BY_VARIETY, "", lambda c: c.tells_rows_apart),
        (TARGET, "it is the only column of numbers that is named for a gap", "", is_the_gap),
        (TARGET, "no other column has measurements that vary", "", lambda c: c.is_measured and c.distinct > 1),
        (TARGET, "it says yes or no, and no column has measurements", "", lambda c: says_yes_or_no(c.cells)),
        (TARGET, "no other column has numbers", "", lambda c: c.is_measured),
    ]
    return [Clue(*clue) for clue in clues]


def read_roles(
    table: pd.DataFrame,
    needs: Collection[str] = (MOLECULE, TARGET),
    *,
    smiles: str | None = None,
    target: str | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    conditions: Collection[str] | None = None,
) -> Reading:
    """The reading of a table that `needs` these roles filled. `NeedsChoice` asks where two columns could fill one."""
    if not isinstance(target, str | None):
        raise InputError("This takes one target at a time.", "Only train takes a list of them.")
    stated = {MOLECULE: smiles, TARGET: target}
    known = {named_column(table, name): (role, "you said so") for role, name in stated.items() if name is not None}
    unit_of = units_of(table) | dict(units or {})
    columns = {name: Evidence(table, name, unit_of.get(name, "")) for name in table.columns}
    is_both = None not in stated.values() and len(known) == 1
    if is_both or (target is not None and columns[named_column(table, target)].holds_molecules):
        raise InputError(f"{target!r} cannot be both the SMILES and the target. Choose a column of numbers.")
    for name in [conditions] if isinstance(conditions, str) else conditions or ():
        if (column := named_column(table, name)) in known and known[column][0] != CONDITION:
            raise InputError(f"{column!r} cannot be both the {known[column][0]} and a condition.")
        known[column] = CONDITION, "you said so"
    clues = [clue for clue in _clues(columns) if clue.role in needs or clue.role not in _KEYWORDS]
    vocabulary = Vocabulary((*needs, IDENTIFIER, CONDITION, RELATION), clues, _KEYWORDS | {RELATION: "roles"})
    reading = read_columns(table, vocabulary, roles, units, known=known, columns=columns)
    name = source_name(table) or "the table"
    if MOLECULE in needs and not reading.columns(MOLECULE):
        raise InputError(f"No column of {name} is taken for SMILES, such as c1ccsc1. It has {listing(table.columns)}.")
    if TARGET in needs and not reading.columns(TARGET):
        counters = [
            each for each in reading.columns(IDENTIFIER) if columns[each].is_measured and not columns[each].numbers_rows
        ]
        other_way = f", or make {listing(map(repr, counters))} the target" if counters else ""
        raise InputError(
            f"There is no column of numbers to learn in {name}. Add one, such as the gap in eV{other_way}."
        )
    return _with_relation(reading, columns) if TARGET in needs and not reading.columns(RELATION) else reading


def _with_relation(reading: Reading, columns: Mapping[str, Evidence]) -> Reading:
    """A column of '=' and '>' speaks of the numbers after it or, if there are none, of those before it."""
    names = list(columns)
    at = names.index(column_of(reading, TARGET))
    is_followed = any(columns[name].is_measured for name in names[at + 2 : at + 3])
    for name in [*names[:at][-1:], *([] if is_followed else names[at + 1 : at + 2])]:
        if not reading.entries[name].stated and columns[name].holds_relations:
            return reading.assign(name, RELATION, "it says which of the values beside it are bounds")
    return reading


def is_practicals_bit(name: str) -> bool:
    return _PRACTICAL_BIT.fullmatch(name) is not None


def read_what_is_clear(table: pd.DataFrame, needs: Sequence[str] = (MOLECULE, TARGET), **stated: Any) -> Reading:
    """`read_roles` for a card on which to settle the rest: a role that is in doubt, or has no column, is left open."""
    offered = (*needs, *((CONDITION, RELATION) if TARGET in needs else ()), IDENTIFIER, NOT_USED)
    for fewer in (needs, *([role] for role in needs)):
        with suppress(InputError):
            return replace(read_roles(table, fewer, **stated), roles=offered)
    return replace(read_roles(table, (), **stated), roles=offered)


def column_of(reading: Reading, role: str) -> str:
    (name,) = reading.columns(role)
    return name


def identifiers_of(reading: Reading) -> list[str]:
    """The columns that name the molecules. The first is the one that messages use."""

    def rank(name: str) -> tuple[bool, ...]:
        entry = reading.entries[name]
        return not entry.stated, entry.why != _BY_HEADING, entry.why == _BY_VARIETY

    return sorted(reading.columns(IDENTIFIER), key=rank)


def named_column(table: pd.DataFrame, name: str) -> str:
    """The column of this name, allowing another letter case or a unit after it."""
    if name not in table.columns:
        alike = [column for column in table.columns if split_unit(column)[0].casefold() == str(name).casefold()]
        name = alike[0] if len(alike) == 1 else name
        require_choice(name, table.columns.tolist(), "column")
    return name


def is_practicals(table: pd.DataFrame) -> bool:
    """Whether a table is laid out as a file of the practical or of a competition, which get just `Id,Prediction`."""
    others = {name for name in table.columns if not is_practicals_bit(name)}
    if len(others) < table.shape[1]:
        return others <= {"Id", "smiles", "gap"}
    return others == {"Id", "smiles"} and all(re.fullmatch(r"[1-9]\d*", str(cell)) for cell in _spread(table["Id"]))


def without_practical_bits(table: pd.DataFrame) -> pd.DataFrame:
    """The table less its `feat_001`... columns, which follow from the SMILES."""
    bits = [column for column in table.columns if is_practicals_bit(column)]
    note = f"The {len(bits)} feat_ columns are set aside: the practical's bits are computed from the SMILES."
    return annotate(table.drop(columns=bits), notes=[note]) if bits else table
