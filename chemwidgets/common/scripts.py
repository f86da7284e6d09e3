"""Writing the Python that reproduces a result, and keeping track of its variables and of the files that it needs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress

_LINE_LENGTH = 100


@dataclass
class Script:
    """`files` makes each file that the code reads, by its name."""

    variables: dict[int, tuple[str, object]] = field(default_factory=dict)
    files: dict[str, Callable[[Progress], File]] = field(default_factory=dict)


_script: ContextVar[Script | None] = ContextVar("script", default=None)


@contextmanager
def writing_script() -> Iterator[Script]:
    """Note what the code that is written within the block declares. An inner block adds to the outer."""
    script = _script.get() or Script()
    token = _script.set(script)
    try:
        yield script
    finally:
        _script.reset(token)


def variable(name: str, value: object) -> str:
    """Declare that in the code `name` holds `value`, and return the name. `literal` then writes the name for it."""
    if script := _script.get():
        script.variables[id(value)] = name, value
    return name


def needed_file(name: str, make: Callable[[Progress], bytes]) -> str:
    """Declare that the code reads this file, and return its name as a literal. An app offers it as a download."""
    if script := _script.get():
        script.files[name] = lambda progress: File(name, make(progress))
    return repr(name)


def literal(value: Any) -> str:
    """Python for a value: its variable if it has one, or else plain data, or a science's public dataclass."""
    if (script := _script.get()) and id(value) in script.variables:
        return script.variables[id(value)][0]
    if isinstance(value, np.ndarray | np.generic):
        return literal(value.tolist())
    if isinstance(value, float) and not np.isfinite(value):
        return f"float({str(value)!r})"
    if value is None or isinstance(value, str | int | float | range):
        return repr(value)
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{literal(key)}: {literal(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(literal, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, pd.DataFrame):
        return f"pd.DataFrame({literal(value.to_dict('list'))})"
    if is_dataclass(value):
        given = ((each.name, literal(getattr(value, each.name)), each.default) for each in fields(value) if each.init)
        keywords = (f"{name}={text}" for name, text, default in given if default is MISSING or text != literal(default))
        return f"{public_name(type(value))}({', '.join(keywords)})"
    raise TypeError(f"No variable of the code holds this {type(value).__name__}.")


def public_name(value: Any) -> str:
    """Such as 'doe.Goal', for a class or a function that a science exports."""
    return f"{value.__module__.split('.')[1]}.{value.__name__}"


def call(function: str, /, *arguments: Any, **keywords: Any) -> str:
    """Python for a call with these values. Keywords that are None or an empty mapping are left out.

    >>> call("doe.fit", "runs.csv", "yield", terms=["time"], blocks=None)
    "doe.fit('runs.csv', 'yield', terms=['time'])"
    """
    parts = [
        *map(literal, arguments),
        *(f"{name}={literal(value)}" for name, value in keywords.items() if _is_given(value)),
    ]
    line = f"{function}({', '.join(parts)})"
    return line if len(line) <= _LINE_LENGTH else f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"


def _is_given(value: object) -> bool:
    return value is not None and not (isinstance(value, Mapping) and not value)
