"""A Sphinx extension that gives each public module a page, on which autodoc shows its docstrings."""

import inspect
import sys
from functools import cached_property
from pathlib import Path

from sphinx.pycode import ModuleAnalyzer
from sphinx.util import logging

from docs import public

FOLDER = Path(__file__).with_name("generated")


def _kind(member):
    if isinstance(member, property | cached_property):
        return "property"
    return "method" if inspect.isfunction(member) or inspect.ismethod(member) else "attribute"


def _entry(home, name, value):
    if inspect.isclass(value):
        members = public.members(value).items()
        return [f".. autoclass:: {home}.{name}", *(f"\n   .. auto{_kind(each)}:: {key}" for key, each in members)]
    if inspect.isroutine(value):
        return [f".. autofunction:: {home}.{name}"]
    return [f".. py:data:: {name}", "", *(f"   {line}" for line in _constant_doc(name, value))]


def _constant_doc(name, value):
    """The string below its definition, which autodoc does not find once a package has imported the name."""
    for home, module in list(sys.modules.items()):
        if home.startswith("chemwidgets") and any(each is value for each in vars(module).values()):
            for (owner, defined), lines in ModuleAnalyzer.for_module(home).find_attr_docs().items():
                if not owner and name.endswith(defined) and getattr(module, defined) is value:
                    return lines
    logging.getLogger(__name__).warning("The public constant %s has no docstring.", name)
    return []


def _page(home, module):
    names = {name: value for name, value in public.names(module).items() if not inspect.ismodule(value)}
    lines = [home, "=" * len(home), "", inspect.getdoc(module), "", f".. currentmodule:: {home}", ""]
    lines += [".. autosummary::", "   :signatures: none", ""]
    lines += [f"   {name}" for name, value in names.items() if inspect.isclass(value) or inspect.isroutine(value)]
    for name, value in names.items():
        lines += ["", *_entry(home, name, value)]
    return "\n".join(lines) + "\n"


def _write_pages(app):
    FOLDER.mkdir(exist_ok=True)
    for old in FOLDER.iterdir():
        old.unlink()
    for home, module in public.modules().items():
        (FOLDER / f"{home}.rst").write_text(_page(home, module), encoding="utf-8")


def _list_pages(app, name, source):
    if name == "reference":
        pages = [f"{FOLDER.name}/{home}" for home in public.modules()]
        source[0] += "\n".join(["\n```{toctree}", ":maxdepth: 1", *pages, "```\n"])


def setup(app):
    app.connect("builder-inited", _write_pages)
    app.connect("source-read", _list_pages)
