"""Which names are public. The reference shows them, and the tests hold their docstrings to numpydoc."""

import inspect
from importlib import import_module

from chemwidgets.common.plotting.accessors import BoundPlots
from chemwidgets.tools import TOOLS

_PACKAGES = [
    "chemwidgets",
    *(f"chemwidgets.{tool.name}" for tool in TOOLS),
    "chemwidgets.widgets",
    "chemwidgets.widgets.kit",
]


def modules():
    """Each package by name, followed by the modules among its public names."""
    found = {}
    for name in _PACKAGES:
        found[name] = import_module(name)
        found |= {f"{name}.{key}": value for key, value in names(found[name]).items() if inspect.ismodule(value)}
    return found


def names(module):
    """What a module lists in `__all__`, or else the functions and classes that it defines."""
    if hasattr(module, "__all__"):
        return {name: getattr(module, name) for name in module.__all__}
    return {
        name: value
        for name, value in vars(module).items()
        if name[0] != "_" and callable(value) and getattr(value, "__module__", "").startswith(module.__name__)
    }


def is_plumbing(value):
    return ":meta private:" in (inspect.getdoc(value) or "")


def members(cls):
    """The methods and properties that this project gives a class. Its fields are in the class's own docstring."""
    ours = {name for base in cls.__mro__ if base.__module__.startswith("chemwidgets") for name in vars(base)}
    found = {name: getattr(cls, name, None) for name in sorted(ours - set(fields(cls))) if name[0] != "_"}
    return {name: value for name, value in found.items() if _is_member(value) and not is_plumbing(value)}


def fields(cls):
    """The public fields of a dataclass or a named tuple."""
    declared = getattr(cls, "_fields", None) or inspect.signature(cls).parameters if _has_fields(cls) else ()
    return [name for name in declared if name[0] != "_"]


def _has_fields(cls):
    return hasattr(cls, "__dataclass_fields__") or hasattr(cls, "_fields")


def _is_member(value):
    return inspect.isroutine(value) or isinstance(value, property | BoundPlots)
