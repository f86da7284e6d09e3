"""Which columns of a block hold time, temperature and mass."""

from collections.abc import Sequence
from functools import partial
from itertools import permutations

import numpy as np

from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.reading import NOT_USED, Clue, Column, Reading, Vocabulary, read_columns
from chemwidgets.common.tables import split_unit
from chemwidgets.common.tables.cells import is_number, read_number
from chemwidgets.common.units import convert
from chemwidgets.tga.io.headings import (
    HEAT_RELEASE,
    QUANTITIES,
    Quantity,
    Signal,
    find_unit,
    names_heat_flow,
    names_heat_release,
    names_other_signal,
    quantity_of,
    read_heading,
)
from chemwidgets.tga.io.instrument_text import Block
from chemwidgets.tga.io.options import ROLES, Options

_STEADY = 8  # times fewer distinct values than a rival has, which marks a setting and no signal


def _is_headed(quantity: Quantity, column: Column) -> bool:
    return (signal := read_heading(column.name)) is not None and signal.quantity == quantity


VOCABULARY = Vocabulary(
    ROLES,
    [
        *(Clue(each, "its heading says so", holds=partial(_is_headed, each)) for each in QUANTITIES),
        Clue(HEAT_RELEASE, "its heading says so", holds=lambda column: names_heat_release(column.name)),
        Clue(NOT_USED, "it holds another signal", holds=lambda column: names_other_signal(column.name)),
    ],
)


def signal_of(name: str, quantity: Quantity) -> Signal:
    """What a heading adds to the knowledge that its column holds this quantity."""
    if (signal := read_heading(name)) and signal.quantity == quantity:
        return signal
    unit = find_unit(split_unit(name)[1])
    return Signal(quantity, unit if unit and quantity_of(unit) == quantity else None, 0)


def measures(reading: Reading) -> list[str]:
    """The columns of mass or, in a microcalorimeter's file, of heat release."""
    return reading.columns("mass") or reading.columns(HEAT_RELEASE)


def is_complete(reading: Reading) -> bool:
    return all(map(reading.columns, QUANTITIES[:2])) and bool(measures(reading))


def curves_of(reading: Reading) -> list[tuple[str, str, str]]:
    """The columns of each curve. Runs that stand side by side may share their time or their temperature."""
    times, temperatures, masses = reading.columns("time"), reading.columns("temperature"), measures(reading)
    times, temperatures = (each * len(masses) if len(each) == 1 else each for each in (times, temperatures))
    return list(zip(times, temperatures, masses, strict=True))


def read_signals(file: str, block: Block, options: Options) -> Reading:
    """The roles that the user and the headings give, with only the best column of each signal."""
    roles, units = (
        {name: said[name] for name in block.positions if name in said} for said in (options.roles, options.units)
    )
    reading = read_columns(block.table, VOCABULARY, roles, units)
    for quantity in QUANTITIES:
        reading = _best(reading, block, quantity)
    if any(reading.entries[name].stated for name in reading.columns(HEAT_RELEASE)):
        reading = _set_aside(reading, reading.columns("mass"), "you chose the heat release")
    elif reading.columns("mass"):
        reading = _set_aside(reading, reading.columns(HEAT_RELEASE), "the mass is read in its place")
    if not is_complete(reading):
        return reading
    times, masses = reading.columns("time"), measures(reading)
    side_by_side = len(times) > 1 or len({block.headings.get(name) for name in masses}) == 1
    if len(masses) > 1 and not (side_by_side or reading.entries[masses[0]].stated):
        if options.columns is not None:
            return _by_position(file, reading, block, options.columns)
        at = block.positions
        choices = {name: (at[times[0]], at[reading.columns("temperature")[0]], at[name]) for name in masses}
        raise NeedsChoice(f"Which column of {file} holds the sample's mass?", "columns", choices)
    for quantity in QUANTITIES[:2]:
        if len(rivals := reading.columns(quantity)) not in (1, len(masses)):
            if reading.entries[rivals[0]].stated:
                raise InputError(f"{file} needs one column of {quantity}, or one for each mass, not {listing(rivals)}.")
            if options.columns is not None:
                return _by_position(file, reading, block, options.columns)
            if not all(_agree(block, rivals[0], name, quantity) for name in rivals[1:]):
                raise _which(f"Which column of {file} holds the sample's {quantity}?", quantity, rivals, options)
            reading = _set_aside(reading, rivals[1:], f"it repeats {rivals[0]}")
    return reading


def complete(file: str, block: Block, reading: Reading, options: Options) -> Reading:
    """The reading of a block whose headings leave a signal unnamed, from the user's answers; or the question."""
    if options.columns is not None:
        return _by_position(file, reading, block, options.columns)
    numeric = [name for name in block.positions if _distinct(block, name)]
    missing = [quantity for quantity in QUANTITIES if not reading.columns(quantity)]
    if "mass" in missing and (flows := [name for name in numeric if names_heat_flow(name)]):
        others = [name for name in reading.columns(NOT_USED) if name in numeric and not names_other_signal(name)]
        if not others:
            raise InputError(
                f"{file} looks like a DSC run: it has heat flow ({flows[0]!r}) and no column of mass. This tool needs "
                "the mass from a TGA or STA, or the heat release rate from a microcalorimeter."
            )
    if len(numeric) == 3 and len(missing) > 1 and not reading.given:
        choices = {
            ", ".join(order).capitalize(): tuple(block.positions[numeric[order.index(each)]] for each in QUANTITIES)
            for order in permutations(QUANTITIES)
        }
        raise NeedsChoice(f"{file} does not name its columns. Which order are they in?", "columns", choices)
    unused = [name for name in reading.columns(NOT_USED) if name in numeric and name not in reading.given]
    free = [name for name in unused if not names_other_signal(name) and _could_hold(name, missing[0])]
    advice = "headed as in 'Time (min)', 'Temperature (°C)' and 'Mass (mg)'"
    if free and len(unused) >= len(missing):
        question = f"Which column of {file} holds the {missing[0]}? If none does, export all three, {advice}."
        raise _which(question, missing[0], free, options)
    among = f" among {listing(repr(name[:40]) for name in block.headings)}" if block.headings else ""
    raise InputError(f"{file} has no column of {listing(missing)}{among}. Export all three, {advice}.")


def _could_hold(name: str, quantity: Quantity) -> bool:
    unit = find_unit(split_unit(name)[1])
    return unit is None or quantity_of(unit) == quantity


def _which(question: str, role: str, names: list[str], options: Options) -> NeedsChoice:
    return options.ask(question, {name: {name: role} for name in names})


def _distinct(block: Block, name: str) -> int:
    return sum(map(is_number, set(block.sample[name])))


def _best(reading: Reading, block: Block, quantity: Quantity) -> Reading:
    names = reading.columns(quantity)
    if stated := [name for name in names if reading.entries[name].stated]:
        return _set_aside(reading, [name for name in names if name not in stated], f"you chose {listing(stated)}")
    in_its_unit = [
        name for name in reading.columns(NOT_USED) if signal_of(name, quantity).unit and name not in reading.given
    ]
    rivals = [*names, *(name for name in in_its_unit if not names_other_signal(name))]
    if len(rivals) > 1:
        counts = {name: _distinct(block, name) for name in rivals}
        # A steady temperature may be the sample's, so it gives way only to one that is named as well.
        peers = {
            name: [other for other in rivals if quantity != "temperature" or _rank(other) <= _rank(name)]
            for name in names
        }
        steady = [name for name in names if _STEADY * counts[name] < max(1, *(counts[each] for each in peers[name]))]
        reading = _set_aside(reading, steady, "it hardly changes along a run")
    if names := reading.columns(quantity):
        best = min(names, key=_rank)
        worse = [name for name in names if _rank(name) > _rank(best)]
        reading = _set_aside(reading, worse, f"{best} is the better measure of {quantity}")
    return reading


def _rank(name: str) -> float:
    return signal.rank if (signal := read_heading(name)) else np.inf


def _agree(block: Block, first: str, second: str, quantity: Quantity) -> bool:
    """Whether two columns are one signal, perhaps in two units."""
    ours, theirs = (
        np.array([number.with_point if (number := read_number(cell)) else np.nan for cell in block.sample[name]])
        for name in (first, second)
    )
    theirs = convert(theirs, signal_of(second, quantity).unit or "", signal_of(first, quantity).unit or "")
    known = np.isfinite(ours + theirs)
    return bool(known.any() and np.abs(ours - theirs)[known].max() <= 1e-3 * np.ptp(ours[known]))


def _set_aside(reading: Reading, names: list[str], why: str) -> Reading:
    for name in names:
        reading = reading.assign(name, NOT_USED, why)
    return reading


def _by_position(file: str, reading: Reading, block: Block, positions: Sequence[int]) -> Reading:
    names = {at: name for name, at in block.positions.items()}
    for quantity, at in zip(QUANTITIES, positions, strict=True):
        if at not in names:
            raise InputError(f"{file} has nothing in the column that was given for its {quantity}.")
        if quantity not in reading.given.values():
            reading = _set_aside(reading, reading.columns(quantity), f"you chose {names[at]}")
            reading = reading.assign(names[at], quantity, "you said so", stated=True)
    if not is_complete(reading):
        raise InputError(f"One column of {file} was given two roles. Give each signal a column of its own.")
    return reading
