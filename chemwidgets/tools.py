"""The list of tools. A new tool adds its entry here and touches nothing else that is shared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tool:
    """`name` names the science package, the widgets folder, the notebook in `apps/` and any module in `cli/`."""

    name: str
    widget: str
    title: str
    summary: str
    preload: tuple[str, ...] = ()  # slow imports that the app makes lazily, which a server can make once for all


TOOLS = (
    Tool(
        "doe",
        "DoEWorkbench",
        "DoE workbench",
        "Plan a few runs, model how each factor moves the result, and find the best settings.",
        ("openpyxl", "pydoe", "xlsxwriter"),
    ),
    Tool(
        "adsorption",
        "ActiveLearningDashboard",
        "Active learning of adsorption",
        "Map how a gas mixture adsorbs from a few dozen simulations, each chosen to teach the most.",
        ("scipy.optimize",),
    ),
    Tool(
        "tga",
        "TGAExplorer",
        "TGA explorer",
        "Drop instrument files and get pyrolysis kinetics with error bars, ready for a fire model.",
        ("scipy.optimize",),
    ),
    Tool(
        "nudging",
        "NudgingExplorer",
        "Nudging explorer",
        "Simulate a study or open a real trial, and find who an intervention works for.",
        ("sklearn.ensemble",),
    ),
    Tool(
        "molecules",
        "MoleculeLab",
        "Molecule lab",
        "Predict HOMO-LUMO gaps from SMILES, compare models, and see which fragments matter.",
        ("sklearn.ensemble", "sklearn.linear_model"),
    ),
)
