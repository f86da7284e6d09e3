"""The apps, each a widget for a notebook. Each loads on first use."""

from importlib import import_module
from typing import Any

from chemwidgets.tools import TOOLS

_HOMES = {tool.widget: tool.name for tool in TOOLS}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
