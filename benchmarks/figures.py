"""Saving every figure of every app's example, and writing each report, once the imports are done."""

from functools import partial

from benchmarks.measuring import Result, median_ms
from chemwidgets import widgets
from chemwidgets.common.plotting import FIGURE_FORMATS
from chemwidgets.common.progress import silent
from chemwidgets.common.reports import REPORT_FORMATS
from chemwidgets.tools import TOOLS


def write_report(app, kind):
    return app.report()(silent).to_bytes(kind)


def run():
    for tool in TOOLS:
        app, figures = getattr(widgets, tool.widget)(), {}
        for title in app.panel_titles[:-1]:
            app.panel = title
            figures |= {figure.title: figure for figure in app.figures()}
        for kind in FIGURE_FORMATS:
            times = {title: median_ms(partial(figure.to_bytes, kind), 1) for title, figure in figures.items()}
            slowest = max(times, key=times.get)
            yield Result(f"{tool.name}, slowest of {len(times)} as {kind}: {slowest}", times[slowest], at_most=500)
        for kind in REPORT_FORMATS:
            time = median_ms(partial(write_report, app, kind), 1)
            yield Result(f"{tool.name}, report as {kind}", time, at_most=3000)
