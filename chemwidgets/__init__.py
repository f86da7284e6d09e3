"""Live tools for learning from few, costly experiments. Everything loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chemwidgets.tools import TOOLS

if TYPE_CHECKING:
    from chemwidgets.common.errors import InputError as InputError
    from chemwidgets.common.errors import NeedsChoice as NeedsChoice
    from chemwidgets.common.tables import read_table as read_table

_HOMES = {"read_table": "common.tables", "InputError": "common.errors", "NeedsChoice": "common.errors"}
__all__ = list(_HOMES)
_PACKAGES = ["widgets", *(tool.name for tool in TOOLS)]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_PACKAGES]
