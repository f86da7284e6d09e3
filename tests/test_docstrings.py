"""Every public name has a numpydoc docstring, and every example in a docstring runs."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

from chemwidgets.common.plotting.accessors import BoundPlots
from docs import public

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [path for path in sorted(ROOT.glob("chemwidgets/**/*.py")) if ">>> " in path.read_text("utf-8")]
PUBLIC = {
    f"{home}.{name}": value
    for home, module in public.modules().items()
    for name, value in public.names(module).items()
    if inspect.isroutine(value) or inspect.isclass(value)
}
PUBLIC_DOCSTRINGS = {value.__doc__ for value in PUBLIC.values()}


def described(doc, *sections):
    entries = [entry for section in sections for entry in doc[section] if entry.desc]
    return {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}


def parameters(value):
    return [name for name in inspect.signature(value).parameters if name not in ("self", "cls") and name[0] != "_"]


def function_faults(function):
    doc = NumpyDocString(inspect.getdoc(function) or "")
    if not any(doc["Summary"]):
        yield "has no summary"
    if missing := [name for name in parameters(function) if name not in described(doc, "Parameters")]:
        yield f"does not describe {missing}"
    if unknown := described(doc, "Parameters") - set(inspect.signature(function).parameters):
        takes_any = any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())
        yield from [] if takes_any else [f"has no parameters {sorted(unknown)}"]
    if inspect.signature(function).return_annotation not in (None, "None") and not doc["Returns"] + doc["Yields"]:
        yield "does not say what it returns"


def class_faults(cls):
    doc = NumpyDocString(inspect.cleandoc(vars(cls).get("__doc__") or ""))
    if not any(doc["Summary"]) or cls.__doc__.startswith(f"{cls.__name__}("):
        yield "has no summary"
    is_ours = getattr(cls.__init__, "__module__", "").startswith("chemwidgets")
    wanted = public.fields(cls) or (parameters(cls.__init__) if is_ours and not doc["Attributes"] else [])
    if missing := [name for name in wanted if name not in described(doc, "Parameters", "Attributes")]:
        yield f"does not describe {missing}"
    for name, member in public.members(cls).items():
        if isinstance(member, BoundPlots):
            for plot in dir(member):
                yield from (f".{name}.{plot} {fault}" for fault in function_faults(member._functions[plot]))
        elif inspect.isfunction(member) or inspect.ismethod(member):
            yield from (f".{name} {fault}" for fault in function_faults(member))
        elif not inspect.getdoc(member):
            yield f".{name} has no summary"


@pytest.mark.parametrize("name", PUBLIC, ids=lambda name: name.removeprefix("chemwidgets."))
def test_public_name_is_described(name):
    value = PUBLIC[name]
    faults = list(class_faults(value) if inspect.isclass(value) else function_faults(value))
    if ">>> " not in "".join(NumpyDocString(inspect.cleandoc(value.__doc__ or ""))["Examples"]):
        faults.append("has no Examples section")
    if faults:
        pytest.fail("; ".join(faults), pytrace=False)


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.relative_to(ROOT / "chemwidgets").as_posix())
def test_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(module):
        if example.docstring in PUBLIC_DOCSTRINGS:
            example.globs = {"__name__": "__main__"}  # as when it is pasted into a fresh notebook
        runner.run(example)
    assert runner.tries
    assert not runner.failures
