"""Words that results, figures and the lab share."""

from chemwidgets.common.formatting import figures


def amount(value: float, unit: str) -> str:
    """A value to three figures, with its unit if it has one."""
    return f"{figures(value)} {unit}".strip()


def capitalised(name: str) -> str:
    """A row's name for the start of a title. A heading of the user's keeps its case."""
    return f"R{name[1:]}" if name.startswith("row ") else name
