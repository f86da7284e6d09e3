"""The toolkit that every app is built from, and that you can build your own from: see docs/kit.md."""

from chemwidgets.common.plotting import Axis, Plot, PlotGrid
from chemwidgets.widgets.kit.app import App
from chemwidgets.widgets.kit.charts.chart import Chart, ChartGrid
from chemwidgets.widgets.kit.controls import Controls
from chemwidgets.widgets.kit.fields import (
    Button,
    Checkbox,
    Chips,
    Download,
    Field,
    Heading,
    Note,
    Number,
    Select,
    Slider,
    TextBox,
    Upload,
)
from chemwidgets.widgets.kit.layout import columns, sidebar, stack
from chemwidgets.widgets.kit.reactive import Pending
from chemwidgets.widgets.kit.reading_card import reading_card
from chemwidgets.widgets.kit.runner import call_later
from chemwidgets.widgets.kit.shell.opening import read_upload
from chemwidgets.widgets.kit.shell.tabs import Panel
from chemwidgets.widgets.kit.state import VIEW, State, background, derived
from chemwidgets.widgets.kit.tables import Table, TableView
from chemwidgets.widgets.kit.text import Code, Finding, Pictures, Stats, Text
from chemwidgets.widgets.kit.transfer import table_file

__all__ = [
    "VIEW",
    "App",
    "Axis",
    "Button",
    "Chart",
    "ChartGrid",
    "Checkbox",
    "Chips",
    "Code",
    "Controls",
    "Download",
    "Field",
    "Finding",
    "Heading",
    "Note",
    "Number",
    "Panel",
    "Pending",
    "Pictures",
    "Plot",
    "PlotGrid",
    "Select",
    "Slider",
    "State",
    "Stats",
    "Table",
    "TableView",
    "Text",
    "TextBox",
    "Upload",
    "background",
    "call_later",
    "columns",
    "derived",
    "read_upload",
    "reading_card",
    "sidebar",
    "stack",
    "table_file",
]
