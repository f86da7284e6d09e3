"""The files behind the runs. They are kept with what the user said of them, so that they can be read again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from chemwidgets import tga
from chemwidgets.common.errors import NeedsChoice
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import NOT_USED, Reading
from chemwidgets.common.saved_work import SavedFile, SavedTable
from chemwidgets.common.tables import source_name


class Said(BaseModel, frozen=True, extra="forbid"):
    """The keywords of `tga.read` for one file."""

    roles: dict[str, str] = {}
    units: dict[str, str] = {}
    time_unit: str | None = None
    temperature_unit: str | None = None
    mass_unit: str | None = None
    columns: tuple[int, int, int] | None = None
    sample_mass: dict[str, float] = {}
    decimal: Literal[".", ","] | None = None
    one_run: bool = False

    @property
    def keywords(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def also(self, **changes: Any) -> "Said":
        return Said(**self.keywords | changes)

    def with_role(self, reading: Reading, column: str, role: str) -> "Said":
        """The column that had the role takes this one's in exchange, so that no change leaves a signal without one."""
        before, holders = reading.role(column), reading.columns(role)
        changes = {name: each for each in (before, role) if each != NOT_USED for name in reading.columns(each)}
        if role in tga.QUANTITIES and len(holders) == 1:
            changes[holders[0]] = before if before in tga.QUANTITIES else NOT_USED
        roles = self.roles | changes | {column: role}
        units = {name: unit for name, unit in self.units.items() if roles.get(name) in (None, reading.role(name))}
        return self.also(roles=roles, units=units)

    def with_unit(self, column: str, unit: str) -> "Said":
        """An empty unit gives the choice back to the file."""
        return self.also(units={name: each for name, each in (self.units | {column: unit}).items() if each})


@dataclass(frozen=True, eq=False)
class Source:
    """A file, or else a table from Python. Its `name` is the `source` of its runs, and no other has it."""

    name: str
    file: SavedFile | None = None
    table: SavedTable | None = None
    said: Said = field(default_factory=Said)

    @property
    def content(self) -> File | pd.DataFrame:
        return (self.file or File(self.name, b"")) if self.table is None else self.table


Batch = tuple[tuple[Source, ...], list[tga.Run]]


def sources_of(given: Iterable[File | pd.DataFrame], taken: Iterable[str] = ()) -> list[Source]:
    """Named apart from each other, and from the names that are `taken`."""
    names, sources = set(taken), []
    for each in given:
        name = base = each.name if isinstance(each, File) else source_name(each) or "The table"
        copies = 1
        while name in names:
            name = f"{base} ({(copies := copies + 1)})"
        names.add(name)
        if isinstance(each, File):
            sources.append(Source(name, file=each))
        else:  # saved work keeps no index
            sources.append(Source(name, table=each.reset_index() if any(each.index.names) else each))
    return sources


def read_sources(sources: Sequence[Source], progress: Progress, *, is_blank: bool = False, **answers: Any) -> Batch:
    """An answer holds for every file, unless it is about one sample or one curve: then its key names that."""
    read, runs = [], []
    for done, source in enumerate(sources):
        progress(done / len(sources), f"Reading {source.name}")
        said = _answered(source, answers)
        try:
            found = tga.read_source(source.content, **said.keywords, is_blank=is_blank)
        except tga.NeedsSampleMass as doubt:
            raise NeedsChoice(doubt.question, _key(source, doubt.run), unit=doubt.unit) from doubt
        except NeedsChoice as doubt:
            if doubt.option == "one_run":
                raise NeedsChoice(doubt.question, _key(source), doubt.choices) from doubt
            raise
        columns = found[0].reading.index
        roles = {name: role for name, role in said.roles.items() if name in columns}
        read.append(replace(source, said=said.also(roles=roles)))
        runs += [replace(run, source=source.name) for run in found]
    return tuple(read), runs


def _key(source: Source, run: str = "") -> str:
    return f"{source.name}\0{run}"


def _answered(source: Source, answers: Mapping[str, Any]) -> Said:
    shared = {option: value for option, value in answers.items() if option in Said.model_fields}
    own = {key.removeprefix(_key(source)): value for key, value in answers.items() if key.startswith(_key(source))}
    said = source.said
    return said.also(
        **shared | {"roles": said.roles | shared.get("roles", {})},
        one_run=own.pop("", said.one_run),
        sample_mass=said.sample_mass | own,
    )
