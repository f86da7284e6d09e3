"""Giving each column a role, from what the user stated and from a tool's clues."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.reading.evidence import Column
from chemwidgets.common.reading.readings import NOT_USED, Entry, Reading
from chemwidgets.common.tables import notes_of, units_of

_MOST_CHOICES = 40


@dataclass(frozen=True)
class Clue:
    """A column has `role` if its words contain the pattern `named` and if `holds` of it. Either may be left out.

    `why` reads after 'because', as in 'its values repeat'.
    """

    role: str
    why: str
    named: str = ""
    holds: Callable[[Column], object] | None = None

    def fits(self, column: Column) -> bool:
        return bool((not self.named or re.search(self.named, column.words)) and (not self.holds or self.holds(column)))


@dataclass(frozen=True)
class Vocabulary:
    """A tool's roles, and its clues from the strongest to the weakest.

    `single` has the roles that only one column can have, each with the keyword that names that column in a call,
    or with "roles" if there is none.
    """

    roles: tuple[str, ...]
    clues: Sequence[Clue]
    single: Mapping[str, str] = field(default_factory=dict)


def read_columns(
    table: pd.DataFrame,
    vocabulary: Vocabulary,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    *,
    known: Mapping[str, tuple[str, str]] | None = None,
    columns: Mapping[str, Column] | None = None,
) -> Reading:
    """The reading of a table. Each clue in turn gives its role to the columns that fit it and have none yet.

    `roles` and `units` are the user's, by column. `known` has the role and the reason for columns that are settled
    otherwise, as by another keyword. `columns` is the evidence, if the caller wants to use it too.
    If a clue fits several columns and only one can have its role, `NeedsChoice` asks which.
    """
    names, all_roles = table.columns.tolist(), tuple(dict.fromkeys((*vocabulary.roles, NOT_USED)))
    for name in [*(roles or {}), *(units or {}), *(known or {})]:
        require_choice(name, names, "column")
    for role in (roles or {}).values():
        require_choice(role, all_roles, "role")
    unit_of = units_of(table) | dict(units or {})
    stated = {name: (role, "you said so") for name, role in (roles or {}).items()} | dict(known or {})
    found = {name: Entry(role, why, unit_of.get(name, ""), stated=True) for name, (role, why) in stated.items()}
    for role in vocabulary.single:
        if len(holders := [name for name, entry in found.items() if entry.role == role]) > 1:
            raise InputError(f"Only one column can be the {role}, not {listing(map(repr, holders))}.")
    waiting = {
        name: columns[name] if columns else Column(table, name, unit_of.get(name, ""))
        for name in names
        if name not in found
    }
    for clue in vocabulary.clues:
        if clue.role in vocabulary.single and any(entry.role == clue.role for entry in found.values()):
            continue
        fitting = [name for name, column in waiting.items() if clue.fits(column)]
        if clue.role in vocabulary.single and len(fitting) > 1:
            raise _which(clue.role, fitting, vocabulary.single[clue.role], roles or {})
        found |= {name: Entry(clue.role, clue.why, waiting.pop(name).unit) for name in fitting}
    found |= {name: Entry(NOT_USED, "nothing marks a use for it", column.unit) for name, column in waiting.items()}
    return Reading({name: found[name] for name in names}, all_roles, notes_of(table), dict(roles or {}))


def _which(role: str, names: list[str], option: str, given: Mapping[str, str]) -> NeedsChoice:
    choices = {name: {**given, name: role} if option == "roles" else name for name in names[:_MOST_CHOICES]}
    return NeedsChoice(f"Which column is the {role}? It could be {listing(map(repr, names))}.", option, choices)
