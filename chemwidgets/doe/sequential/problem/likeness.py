"""What makes two levels alike: their structures, or the user's own descriptors. RDKit loads only for structures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import fold
from chemwidgets.common.tables import TableSource, as_table, split_unit, typed
from chemwidgets.common.tables.cells import read_number
from chemwidgets.common.tables.identifiers import names_identifier
from chemwidgets.doe.sequential.problem.dimensions import Dimension
from chemwidgets.doe.space.levels import capitals_matter

LevelTables = TableSource | Sequence[TableSource] | Mapping[str, Any]
"""A table with a row for each level, or several; or a mapping from level to SMILES or numbers; or either by factor."""

_SMILES_SYMBOLS = re.compile(
    r"(?:\[[^\]\s]+\]|Cl|Br|[BCNOPSFIbcnops])(?:\[[^\]\s]+\]|Cl|Br|[BCNOPSFIbcnops\d()=#/\\.%-])*"
)
_MERE_ZEROS = re.compile(r"^(?:(-?\d+)\.|(-?0\.\d*[1-9]))0+$")  # 5.0 is 5 and 0.50 is 0.5, but lot 1.10 is not 1.1
_ABSENT = ("none", "no", "-", "–", "blank", "neat")
_SHARE_THAT_PARSE = 0.7
_MOST_CHECKED = 30
# Size, shape, polarity, and the groups that set a reagent's electronic character.
_DESCRIPTORS = (
    "CalcExactMolWt CalcNumHeavyAtoms CalcTPSA CalcFractionCSP3 CalcNumAromaticRings CalcNumAliphaticRings "
    "CalcNumRotatableBonds CalcNumHBD CalcNumHBA CalcNumHeteroatoms CalcHallKierAlpha CalcKappa2"
)
_GROUPS = (
    "[#7]",
    "[#8]",
    "[F,Cl,Br,I]",
    "[#15,#16]",
    "[CX4;H0,H1]",
    "[#7,#8,#15]-a",
    "[#7,#8,#15]-[CX4]",
    "[-]",
    "*=,#*",
)


@dataclass(frozen=True)
class Structure:
    canonical: str
    descriptors: tuple[float, ...]


@lru_cache(maxsize=50_000)
def structure_of(smiles: str) -> Structure | str:
    """A structure, or else the reason that there is none."""
    from rdkit import Chem, rdBase
    from rdkit.Chem import rdMolDescriptors, rdPartialCharges

    from chemwidgets.common.structures.smiles import parse

    molecule: Any = parse(smiles)
    if isinstance(molecule, str):
        return molecule
    with rdBase.BlockLogs():
        rdPartialCharges.ComputeGasteigerCharges(molecule)
    charges = np.nan_to_num([atom.GetDoubleProp("_GasteigerCharge") for atom in molecule.GetAtoms()]).clip(-2, 2)
    descriptors = (
        *(getattr(rdMolDescriptors, name)(molecule) for name in _DESCRIPTORS.split()),
        *rdMolDescriptors.CalcCrippenDescriptors(molecule),
        *(len(molecule.GetSubstructMatches(Chem.MolFromSmarts(group))) for group in _GROUPS),
        charges.min(),
        charges.max(),
        max(atom.GetAtomicNum() for atom in molecule.GetAtoms()),
    )
    return Structure(Chem.MolToSmiles(molecule), descriptors)


def are_smiles(heading: str, cells: Sequence[str]) -> bool:
    """Whether a column's distinct cells are structures. Lone symbols such as B, C and CO need the heading to say so."""
    cells = [cell for cell in cells[:_MOST_CHECKED] if cell.casefold() not in _ABSENT]
    likely, named = list(filter(_SMILES_SYMBOLS.fullmatch, cells)), "smiles" in heading.casefold()
    least = 1 if named else max(_SHARE_THAT_PARSE * len(cells), 1)
    if len(likely) < least or not (named or any(len(cell) > 2 for cell in likely)):
        return False
    return sum(isinstance(structure_of(cell), Structure) for cell in likely) >= least


@dataclass
class LevelNames:
    """The levels of a factor as they are met. Spellings of one name are one level, and so are SMILES of a structure."""

    factor: str
    as_smiles: bool = False
    is_closed: bool = False  # whether a new level is refused
    names: list[str] = field(default_factory=list)
    _known: dict[str, list[int]] = field(default_factory=dict)

    def _key(self, text: str) -> str:
        if self.as_smiles and isinstance(structure := structure_of(text), Structure):
            return f"\0{structure.canonical}"
        return fold(_MERE_ZEROS.sub(r"\1\2", text.removesuffix(".") or text))

    def find(self, text: str) -> int | None:
        key = self._key(text)
        alike = self._known.get(key, [])
        return next((at for at in alike if key[:1] == "\0" or not capitals_matter(text, self.names[at])), None)

    def add(self, text: str) -> int:
        """The position of this level, which is added if it is new."""
        if (found := self.find(text)) is not None:
            return found
        if self.is_closed:
            require_choice(text, self.names, f"level of {self.factor!r} called")
        self._known.setdefault(self._key(text), []).append(len(self.names))
        self.names.append(text)
        return len(self.names) - 1

    @classmethod
    def of(cls, heading: str, levels: Sequence[str]) -> "LevelNames":
        names = cls(heading, are_smiles(heading, levels))
        for level in levels:
            names.add(level)
        return names


@dataclass
class Known:
    """What is known of a factor's levels, by their positions."""

    smiles: dict[int, str] = field(default_factory=dict)
    descriptors: dict[str, dict[int, float]] = field(default_factory=dict)

    def take(self, table: pd.DataFrame, positions: Sequence[int | None]) -> int:
        """Add the columns of a table, whose rows describe the levels at these positions. Returns how many told."""
        taken = 0
        for name in table.columns:
            cells = zip(positions, table[name].tolist(), strict=True)
            filled = {at: cell for at, cell in cells if at is not None and pd.notna(cell)}
            if table[name].dtype.kind in "iufb" and not names_identifier(name):
                self.descriptors.setdefault(name, {}).update(filled)
            elif are_smiles(name, list(map(str, filled.values()))):
                self.smiles |= {at: str(cell).strip() for at, cell in filled.items()}
            else:
                continue
            taken += 1
        return taken


def take_tables(source: LevelTables, names: Mapping[str, LevelNames], known: Mapping[str, Known]) -> None:
    """Give each factor what these tables say of its levels. The column that names the levels is found by its cells."""
    for factor, table in _tables(source, list(names)):
        factors, taken = [factor] if factor else list(names), 0
        cells = {key: typed(table, key) for key in table.columns.tolist()}
        for name in factors:
            found = {key: [names[name].find((cell or "").strip()) for cell in column] for key, column in cells.items()}
            counts = {key: len(set(rows) - {None}) for key, rows in found.items()}
            if counts[key := max(counts, key=counts.__getitem__)] > (0 if factor else 1):
                taken += known[name].take(table.drop(columns=key), found[key])
        if not taken:
            levels = listing((repr(level) for name in factors for level in names[name].names), 5)
            raise InputError(
                "A table of structures or descriptors needs a column that names the levels of a factor"
                f"{f', such as {levels}' if levels else ''}, and beside it a column of SMILES or columns of numbers."
            )


def _tables(source: LevelTables, factors: list[str]) -> Iterator[tuple[str | None, pd.DataFrame]]:
    if isinstance(source, Mapping) and any(
        isinstance(each, Mapping | pd.DataFrame) or key in factors for key, each in source.items()
    ):
        by_name = {split_unit(name)[0]: name for name in factors} | {name: name for name in factors}
        for name, each in source.items():
            require_choice(name, by_name, "factor with levels called")
            yield by_name[name], _as_level_table(each)
    else:
        yield from (
            (None, _as_level_table(each)) for each in (source if isinstance(source, list | tuple) else [source])
        )


def _as_level_table(source: Any) -> pd.DataFrame:
    if isinstance(source, Mapping | pd.Series):
        rows = {level: np.atleast_1d(value).tolist() for level, value in source.items()}
        source = pd.DataFrame.from_dict(rows, orient="index").add_prefix("SMILES or descriptor ")
    table = as_table(source)
    is_named = table.index.name is not None or (
        not isinstance(table.index, pd.RangeIndex) and table.index.dtype.kind not in "iu"
    )
    return table.assign(**{"\0": table.index}) if is_named or table.shape[1] == 1 else table


def with_likeness(dimension: Dimension, known: Known, progress: Progress) -> tuple[Dimension, list[str]]:
    """The dimension with its features and structures, and a note on any level that lacks what the others have."""
    levels, notes, blocks, smiles = dimension.levels, [], [], {}
    found: dict[int, tuple[float, ...]] = {}
    for at, text in known.smiles.items():
        progress(at / len(levels), "Describing the structures")
        if isinstance(structure := structure_of(text), Structure):
            found[at], smiles[levels[at]] = structure.descriptors, text
        elif text.casefold() not in _ABSENT:
            notes.append(
                f"The SMILES of {dimension.at(at)} cannot be read ({structure}), so it is like no other level."
            )
    if found:
        blocks.append(pd.DataFrame.from_dict(found, orient="index").reindex(range(len(levels))).to_numpy(float))
    if known.descriptors:
        blocks.append(pd.DataFrame(known.descriptors).reindex(range(len(levels))).to_numpy(float))
    if not blocks and all(numbers := list(map(read_number, levels))):
        amounts = np.array([number.with_point for number in numbers if number])
        blocks.append(Dimension(dimension.name).spanning(amounts).scaled(amounts)[:, None])
    if not (blocks := [block for block in map(_standardised, blocks) if block.size]):
        return replace(dimension, smiles=smiles), notes
    features = np.hstack(blocks) / np.sqrt(len(blocks))
    undescribed = np.isnan(features).all(axis=1)
    features = np.where(undescribed[:, None], np.nan, np.nan_to_num(features))
    lacking = [levels[at] for at in np.flatnonzero(undescribed) if at not in known.smiles]
    if lacking := [level for level in lacking if level.casefold() not in _ABSENT]:
        notes.append(f"No structure or descriptor is given for {listing(map(repr, lacking))} in {dimension.name!r}.")
    return replace(dimension, features=features, smiles=smiles), notes


def _standardised(block: Floats) -> Floats:
    """The columns that vary, scaled so that the squared distance between two rows averages 1."""
    block = np.where(np.isfinite(block), block, np.nan)
    varied = block[:, np.fmax.reduce(block) - np.fmin.reduce(block) > 1e-9 * np.fmax.reduce(np.abs(block))]
    if not varied.size:
        return varied
    scores = (varied - np.nanmean(varied, axis=0)) / np.nanstd(varied, axis=0, ddof=1)
    return np.asarray(scores / np.sqrt(2 * varied.shape[1]))
