"""From a result to its figures, as `result.plot()` and `result.plot.residuals()`, and from a figure to its code."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from types import MethodType
from typing import Any, ParamSpec, TypeVar

from chemwidgets.common.errors import listing
from chemwidgets.common.plotting.figures import Call, Figure
from chemwidgets.common.scripts import call, literal

P = ParamSpec("P")
F = TypeVar("F", bound=Figure)


def figure(function: Callable[P, F]) -> Callable[P, F]:
    """Mark a science's function as one that makes a figure. The figure remembers the call, for the Python tab."""

    @wraps(function)
    def recording(*arguments: P.args, **keywords: P.kwargs) -> F:
        made = function(*arguments, **keywords)
        made.made_by = Call(recording, arguments, keywords)
        return made

    return recording


class Plots:
    """A result's figures: `plot = Plots("chemwidgets.doe.plots", "fit", "residuals")` in its class.

    Each name is a function of that module which takes the result first. The first is the main figure.
    `{"contour": "optimum_contour"}` as keywords gives a function another name.
    """

    def __init__(self, module: str, *names: str, **renamed: str) -> None:
        self._module, self._names = module, dict(zip(names, names, strict=True)) | renamed

    def __get__(self, result: object, owner: type | None = None) -> "BoundPlots":
        module = import_module(self._module)
        return BoundPlots(result, {name: getattr(module, function) for name, function in self._names.items()})


class BoundPlots:
    """Call it for the main figure. `dir()` lists the others."""

    def __init__(self, result: object, functions: dict[str, Callable[..., Any]]) -> None:
        self._result, self._functions = result, functions
        self.__doc__ = _listed(tuple(functions.items()))  # for help(result.plot) and the reference

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return next(iter(self._functions.values()))(self._result, *arguments, **keywords)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._functions:
            raise AttributeError(f"There is no plot {name!r}. Choose from {listing(self._functions, 20)}.")
        return MethodType(self._functions[name], self._result)

    def __dir__(self) -> list[str]:
        return list(self._functions)

    def __repr__(self) -> str:
        return f"Call this for the main figure, or one of: {', '.join(f'.{name}()' for name in self._functions)}"


@cache
def _listed(functions: tuple[tuple[str, Callable[..., Any]], ...]) -> str:
    lines = [f"The figures. `plot()` is `plot.{functions[0][0]}()`.", ""]
    for name, function in functions:
        summary = " ".join((function.__doc__ or "").split("\n\n")[0].split())
        lines += [f"`plot.{name}({', '.join(list(inspect.signature(function).parameters)[1:])})`", f"    {summary}"]
    return "\n".join(lines)


def figure_code(made: Figure, file_name: str) -> str:
    """The line that makes a figure again and saves it, given the variables of the script that is being written."""
    if made.made_by is None:
        raise TypeError(f"{made!r} was not made by a science's public function.")
    function, arguments, keywords = made.made_by
    defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
    given = {name: value for name, value in keywords.items() if value is not defaults.get(name)}
    plots = getattr(arguments[0], "plot", None) if arguments else None
    names = [name for name, own in plots._functions.items() if own is function] if isinstance(plots, BoundPlots) else []
    if names:
        made_again = call(f"{literal(arguments[0])}.plot.{names[0]}", *arguments[1:], **given)
    else:
        made_again = call(f"{function.__module__.split('.')[1]}.plots.{function.__name__}", *arguments, **given)
    return f"{made_again}.save({file_name!r})"
