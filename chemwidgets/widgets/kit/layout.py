"""Boxes that arrange views, and rearrange them as the window narrows."""

import ipywidgets


def box(css_class: str, *children: ipywidgets.Widget) -> ipywidgets.Box:
    return ipywidgets.Box(children, _dom_classes=(css_class,))


def stack(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """One below another."""
    return box("cw-stack", *children)


def columns(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """Side by side in equal columns, wrapping where they would get too narrow."""
    return box("cw-columns", *children)


def sidebar(side: ipywidgets.Widget, *content: ipywidgets.Widget) -> ipywidgets.Box:
    """A narrow column of controls beside a stack of content."""
    return box("cw-with-sidebar", box("cw-sidebar", side), stack(*content))
