"""The Python that reproduces the analysis of a trial."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from chemwidgets.common.scripts import call, variable, writing_script
from chemwidgets.common.tables import source_name, table_code, units_of
from chemwidgets.nudging.examples.datasets import example
from chemwidgets.nudging.io.columns import FEATURE, OUTCOME
from chemwidgets.nudging.trials.trials import Trial

IMPORTS = "import pandas as pd\n\nfrom chemwidgets import nudging\n"


def people_code(table: pd.DataFrame, name: str, measured: Collection[str]) -> str:
    """Python that puts a table in the variable `name`. Columns that are not `measured` stay as they were typed."""
    if source_name(table).startswith("simulated") and table.equals(example()):
        return f"{variable(name, table)} = nudging.example()"
    # By the units, other people's features are converted to the trial's.
    units = f'\n{name}.attrs["units"] = {units_of(table)!r}' if units_of(table) else ""
    return table_code(table, name, [column for column in table.columns if column not in measured]) + units


def trial_table_code(trial: Trial) -> str:
    return people_code(trial.source, "table", trial.reading.columns(OUTCOME, FEATURE))


def effect_code(trial: Trial, **options: Any) -> str:
    """Python that analyses the variable `table` as this trial. With a `learner` among the options it fits one."""
    function = "nudging.estimate" if "learner" in options else "nudging.average_effect"
    keywords = {"outcome": trial.outcome, "treatment": trial.treatment, **trial.options, **options}
    with writing_script():
        variable("table", trial.source)
        return f"effect = {call(function, trial.source, **keywords)}"
