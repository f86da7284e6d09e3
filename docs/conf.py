"""Sphinx's settings. The pages are plain Markdown, so the contents and the reference are added here."""

import sys
from pathlib import Path

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS.parent))

project = html_title = "chemwidgets"
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_copybutton",
    "docs.reference",
]
exclude_patterns = ["_build"]
html_theme = "furo"
html_show_copyright = html_show_sourcelink = False
myst_heading_anchors = 4
default_role = "literal"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autosummary_generate = numpydoc_show_class_members = False
copybutton_exclude = ".linenos, .gp, .go"

_TOOLS = {
    "next-experiment": "The next best experiment",
    "doe": "Design of experiments",
    "adsorption": "Gas adsorption",
    "tga": "TGA kinetics",
    "nudging": "Nudging trials",
    "molecules": "Molecules",
}


def _pages_of(tool):
    order = {"tutorial": 0, "how-to": 1, "methods": 3}
    names = sorted((page.stem for page in (DOCS / tool).glob("*.md")), key=lambda name: (order.get(name, 2), name))
    return [f"{tool}/{name}" for name in names]


_CONTENTS = {
    "Start": ["install"],
    **{title: _pages_of(tool) for tool, title in _TOOLS.items()},
    "In every tool": ["tables", "results", "teaching", "commands", "cluster"],
    "Reference": ["reference", "benchmarks", "changelog"],
    "For developers": ["kit", "architecture", "contributing"],
}


def _add_contents(app, name, source):
    if name == "index":
        for caption, pages in _CONTENTS.items():
            source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```\n"])


def _link_within_site(app, name, source):
    source[0] = source[0].replace("](../CHANGELOG.md", "](changelog.md")


def setup(app):
    app.connect("source-read", _link_within_site)
    app.connect("source-read", _add_contents)
