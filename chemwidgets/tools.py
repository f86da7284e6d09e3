"""The list of tools. A new tool adds its entry here and touches nothing else that is shared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tool:
    """`name` names the science package, the widgets folder, the notebook in `apps/` and any module in `cli/`."""

    name: str
    widget: str
    title: str
    summary: str


TOOLS = (
    Tool(
        "doe",
        "DoEWorkbench",
        "DoE workbench",
        "Plan a few runs, model how each factor moves the result, and find the best settings.",
    ),
)
