"""Boxes that arrange views, and rearrange them as the window narrows."""

import ipywidgets


def box(css_class: str, *children: ipywidgets.Widget) -> ipywidgets.Box:
    return ipywidgets.Box(children, _dom_classes=(css_class,))


def stack(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """Put widgets one below another.

    Parameters
    ----------
    *children : ipywidgets.Widget
        Views, or any other widgets.

    Returns
    -------
    ipywidgets.Box
        The arrangement.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Finding, Text, stack
    >>> page = stack(Finding(lambda: "It works."), Text(lambda: "Here is why."))
    """
    return box("cw-stack", *children)


def columns(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """Put widgets side by side in equal columns, which wrap where they would get too narrow.

    Parameters
    ----------
    *children : ipywidgets.Widget
        Views, or any other widgets.

    Returns
    -------
    ipywidgets.Box
        The arrangement.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Text, columns
    >>> page = columns(Text(lambda: "Before"), Text(lambda: "After"))
    """
    return box("cw-columns", *children)


def sidebar(side: ipywidgets.Widget, *content: ipywidgets.Widget) -> ipywidgets.Box:
    """Put a narrow column of controls beside a stack of content.

    On a phone the controls stay at the foot of the screen while the content scrolls.

    Parameters
    ----------
    side : ipywidgets.Widget
        The controls.
    *content : ipywidgets.Widget
        What they change.

    Returns
    -------
    ipywidgets.Box
        The arrangement.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Controls, Heading, Text, sidebar
    >>> page = sidebar(Controls(lambda: [Heading("Model")]), Text(lambda: "The result"))
    """
    return box("cw-with-sidebar", box("cw-sidebar", side), stack(*content))
