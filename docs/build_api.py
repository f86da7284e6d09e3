"""Write docs/api.md from the docstrings: `python -m docs.build_api`."""

import inspect
from importlib import import_module
from pathlib import Path

from chemwidgets import widgets
from chemwidgets.tools import TOOLS

PAGE = Path(__file__).with_name("api.md")
_INTRODUCTION = """# API reference

Each public name, with the first line of its docstring; `help(name)` gives the rest. A `table` is a DataFrame or a path.
Bad input raises `InputError`. A `progress` is called with the fraction done and a message, and cancels by raising
`Cancelled`; `chemwidgets.common.progress.progress_bar()` gives one. `python -m docs.build_api` writes this page.
"""


def _call(name, value):
    parts, by_keyword = [], False
    for parameter in inspect.signature(value).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not by_keyword:
            parts.append("*")
        by_keyword |= parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL)
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        is_plain = isinstance(parameter.default, str | int | float | tuple | None)
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}" if is_plain else "=…"
        parts.append(f"{stars}{parameter.name}{default}")
    return f"{name}({', '.join(parts)})"


def _summary(value):
    return " ".join((value.__doc__ or "").strip().split("\n\n")[0].split())


def _entry(name, value):
    if inspect.isfunction(value):
        return [f"- `{_call(name, value)}` {_summary(value)}"]
    if not inspect.isclass(value):
        return []
    own = {key: member for key, member in vars(value).items() if not key.startswith("_")}
    members = [*inspect.get_annotations(value), *(f"{key}()" if callable(getattr(value, key)) else key for key in own)]
    listed = ", ".join(f"`{member}`" for member in dict.fromkeys(members) if not member.startswith("_"))
    summary = "" if _summary(value).startswith(f"{name}(") else _summary(value)  # a dataclass's made-up docstring
    return [f"- class `{name}` {summary}", *([f"  Has {listed}."] if listed else [])]


def page():
    lines = [_INTRODUCTION]
    package = import_module("chemwidgets")
    lines += [
        "## chemwidgets\n",
        *_entry("read_table", package.read_table),
        f"- `InputError` {_summary(package.InputError)}",
    ]
    for tool in TOOLS:
        module = import_module(f"chemwidgets.{tool.name}")
        lines.append(f"\n## chemwidgets.{tool.name}\n\nSee [{tool.name}.md]({tool.name}.md).\n")
        lines += [line for name in module.__all__ for line in _entry(name, getattr(module, name))]
    lines.append("\n## chemwidgets.widgets\n\nWhat the apps share, and the kit, are in [kit.md](kit.md).\n")
    for tool in TOOLS:
        widget = getattr(widgets, tool.widget)
        lines.append(f"- `{_call(tool.widget, widget.__init__).replace('self, ', '')}` {_summary(widget)}")
    return "\n".join(line.rstrip(" ") for line in lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
