"""How a table was understood: a role and a unit for each column, and on what grounds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from chemwidgets.common.errors import NeedsChoice, listing

NOT_USED = "not used"


@dataclass(frozen=True)
class Entry:
    """One column. It is `stated` if the user, or a file of our own, gave its role. `why` reads after 'because'."""

    role: str
    why: str
    unit: str = ""
    stated: bool = False
    unit_is_guessed: bool = False

    @property
    def source(self) -> str:
        return "stated" if self.stated and not self.unit_is_guessed else "guessed"


@dataclass(frozen=True, eq=False)
class Reading:
    """An entry for every column of a table. `roles` are those that a column could have, and `notes` the reader's."""

    entries: Mapping[str, Entry]
    roles: tuple[str, ...]
    notes: tuple[str, ...] = ()
    given: Mapping[str, str] = field(default_factory=dict)  # the `roles=` of the call, which an answer adds to

    def role(self, column: str) -> str:
        return self.entries[column].role

    def unit(self, column: str) -> str:
        return self.entries[column].unit

    def columns(self, *roles: str) -> list[str]:
        """Those with any of these roles, in the table's order."""
        return [name for name, entry in self.entries.items() if entry.role in roles]

    def assign(self, column: str, role: str, why: str, *, stated: bool = False) -> "Reading":
        return self._with(column, replace(self.entries[column], role=role, why=why, stated=stated))

    def with_unit(self, column: str, unit: str, guessed_because: str = "") -> "Reading":
        entry = self.entries[column]
        why = f"{entry.why}; in {unit} because {guessed_because}" if guessed_because else entry.why
        return self._with(column, replace(entry, unit=unit, why=why, unit_is_guessed=bool(guessed_because)))

    def with_notes(self, *notes: str) -> "Reading":
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def _with(self, column: str, entry: Entry) -> "Reading":
        return replace(self, entries={**self.entries, column: entry})

    def ask(self, question: str, answers: Mapping[str, Mapping[str, str]]) -> NeedsChoice:
        """A question that `roles=` settles. `answers` maps the words for each to the roles that it gives, by column."""
        return NeedsChoice(question, "roles", {words: {**self.given, **roles} for words, roles in answers.items()})

    def frame(self) -> pd.DataFrame:
        """A row for each column: its role, its unit, whether that was stated or guessed, and why."""
        rows = [(entry.role, entry.unit, entry.source, entry.why) for entry in self.entries.values()]
        return pd.DataFrame(rows, pd.Index(list(self.entries), name="column"), ["role", "unit", "source", "why"])

    def summary(self) -> list[str]:
        """What was guessed and what was left unused, in a sentence each."""
        guessed: dict[str, list[str]] = {}
        for name, entry in self.entries.items():
            if entry.source == "guessed" and entry.role != NOT_USED:
                guessed.setdefault(entry.role, []).append(
                    f"{name} (in {entry.unit})" if entry.unit_is_guessed else name
                )
        roles = "; ".join(f"{listing(names)} as {role}" for role, names in guessed.items())
        unused = listing(self.columns(NOT_USED))
        return [f"{opening}: {text}." for opening, text in (("Guessed", roles), ("Not used", unused)) if text]
