"""The Python that reproduces the analysis of a trial."""

from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from chemwidgets.common.scripts import call, variable, writing_script
from chemwidgets.common.tables import source_name, table_code, units_of
from chemwidgets.common.tables.origin import Origin
from chemwidgets.nudging.examples.datasets import example, megastudy
from chemwidgets.nudging.io.columns import FEATURE, OUTCOME
from chemwidgets.nudging.pooling.pooled import Pooled
from chemwidgets.nudging.trials.trials import Trial

IMPORTS = "import pandas as pd\n\nfrom chemwidgets import nudging\n"

TableWriter = Callable[[pd.DataFrame, str, Collection[str]], str]


def people_code(table: pd.DataFrame, name: str, measured: Collection[str]) -> str:
    """Python that puts a table in the variable `name`. Columns that are not `measured` stay as they were typed."""
    for built_in in (example, megastudy) if source_name(table).startswith("simulated") else ():
        if table.equals(built_in()):
            return f"{variable(name, table)} = nudging.{built_in.__name__}()"
    # By the units, other people's features are converted to the trial's.
    units = f'\n{name}.attrs["units"] = {units_of(table)!r}' if units_of(table) else ""
    return table_code(table, name, [column for column in table.columns if column not in measured]) + units


def trial_table_code(trial: Trial, write: TableWriter = people_code) -> str:
    return write(trial.source, "table", trial.reading.columns(OUTCOME, FEATURE))


def source_code(table: pd.DataFrame, name: str, measured: Collection[str]) -> str:
    """`people_code` for a report, which comes with no files: a large table is read from its own, if it is unchanged."""
    with writing_script() as script:
        before, code = set(script.files), people_code(table, name, measured)
        if set(script.files) == before or not _is_as_read(table):
            return code
    return (
        f"from chemwidgets import read_table\n\n{name} = read_table({source_name(table)!r})"
        f"  # with any sheet= or decimal= that you gave\nassert len({name}) == {len(table)}"
    )


def _is_as_read(table: pd.DataFrame) -> bool:
    origin = table.attrs.get("origin")
    if not isinstance(origin, Origin) or not origin or origin.rows is None or list(origin.values) != list(table):
        return False
    return all(pd.Series(cells).equals(pd.Series(table[name].to_numpy())) for name, cells in origin.values.items())


def arms_code(trial: Trial, **options: Any) -> str:
    """Python that compares the arms of the variable `table`."""
    with writing_script():
        variable("table", trial.source)
        keywords = {"outcome": trial.outcome, "treatment": trial.treatment, **trial.options, **options}
        return f"arms = {call('nudging.compare_arms', trial.source, **keywords)}"


def studies_code(pooled: Pooled, write: TableWriter = people_code) -> str:
    """Python that puts the tables of these studies in the variable `studies`."""
    lines = ["studies = {}"]
    for number, study in enumerate(pooled.studies, start=1):
        trial, name = study.trial, f"study_{number}"
        lines += [
            write(trial.source, name, trial.reading.columns(OUTCOME, FEATURE)),
            f"studies[{study.name!r}] = {name}",
        ]
    return "\n".join(lines)


def pooled_code(pooled: Pooled) -> str:
    """Python that pools the variable `studies`."""
    with writing_script():
        variable("studies", pooled.studies)
        return f"pooled = {call('nudging.pool', pooled.studies, **pooled.keywords)}"


def effect_code(trial: Trial, **options: Any) -> str:
    """Python that analyses the variable `table` as this trial. With a `learner` among the options it fits one."""
    function = "nudging.estimate" if "learner" in options else "nudging.average_effect"
    keywords = {"outcome": trial.outcome, "treatment": trial.treatment, **trial.options, **options}
    with writing_script():
        variable("table", trial.source)
        return f"effect = {call(function, trial.source, **keywords)}"
