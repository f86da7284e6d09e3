"""The card that shows how a table was read, in which each column's role and unit can be changed."""

from collections.abc import Callable
from functools import partial

import ipywidgets

from chemwidgets.common.errors import InputError
from chemwidgets.common.reading import Reading
from chemwidgets.widgets.kit.controls import Controls
from chemwidgets.widgets.kit.fields import Field, Heading, Note, Select, TextBox
from chemwidgets.widgets.kit.layout import box
from chemwidgets.widgets.kit.reactive import tick, tracked

_PAGE_COLUMNS = 40


def reading_card(
    describe: Callable[[], Reading | None],
    on_role: Callable[[str, str], object],
    on_unit: Callable[[str, str], object],
    title: str = "How the table was read",
) -> ipywidgets.Box:
    """Show how each column of a table was read, and let the user change its role and unit.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns the `Reading`, or None to hide the card. It should not raise while a question
        is open, so that the card can be used to answer it.
    on_role, on_unit : callable
        Each gets a column's name, and its new role or unit.
    title : str
        The card's heading.

    Returns
    -------
    ipywidgets.Box
        The card.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import reading_card
    >>> card = reading_card(lambda: None, on_role=print, on_unit=print)
    """
    page = 0

    def turn(to: int) -> None:
        nonlocal page
        page = to
        tick()

    def first_shown(reading: Reading) -> int:
        return first if (first := tracked(lambda: page)) < len(reading.entries) else 0

    def top() -> list[Field] | None:
        try:
            reading = describe()
        except InputError:  # the lines below report it
            return [Heading(title)]
        if reading is None:
            return None
        count = len(reading.entries)
        pages = {at: f"{at + 1} to {min(at + _PAGE_COLUMNS, count)}" for at in range(0, count, _PAGE_COLUMNS)}
        pager = [Select("Columns shown", first_shown(reading), turn, pages)] if len(pages) > 1 else []
        return [Heading(title), *map(Note, reading.notes), *pager]

    def lines() -> list[Field] | None:
        if (reading := describe()) is None:
            return None
        fields: list[Field] = [Heading(words) for words in ("Column", "Role", "Unit", "Why")]
        for name, entry in list(reading.entries.items())[first_shown(reading) :][:_PAGE_COLUMNS]:
            fields += [
                Note(name),
                Select(
                    f"Role of {name}",
                    entry.role,
                    partial(on_role, name),
                    [*dict.fromkeys((*reading.roles, entry.role))],
                ),
                TextBox(f"Unit of {name}", entry.unit, lambda unit, name=name: on_unit(name, unit.strip())),  # type: ignore[misc]
                Note(f"{entry.source.capitalize()}: {entry.why}."),
            ]
        return fields

    return box("cw-reading", Controls(top), Controls(lines).add_class("cw-reading-lines")).add_class("cw-card")
