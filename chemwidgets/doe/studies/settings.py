"""The settings that a model is asked about, and the table that it answers with."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.tables import TableSource, as_table, as_typed
from chemwidgets.doe.space.factors import Settings, Space
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN
from chemwidgets.doe.studies.coded_runs import Study, beside

SettingsSource = TableSource | Settings | pd.Series


def settings_table(settings: SettingsSource, space: Space) -> pd.DataFrame:
    """Settings as a table, whether they come as one or as a single point."""
    if isinstance(settings, Mapping | pd.Series):
        settings = pd.DataFrame(dict(settings), index=None if any(map(np.ndim, dict(settings).values())) else [0])
    return as_table(settings, [factor.name for factor in space.factors if not factor.levels])


def predictions_for(
    source: SettingsSource, settings: pd.DataFrame, figures: Mapping[str, Any], runs: Study
) -> pd.DataFrame:
    """The figures, after the user's own columns if the settings came as a table. All but measurements are as typed."""
    if isinstance(source, Mapping | pd.Series):
        table = pd.DataFrame(figures, index=settings.index)
    else:
        measured = {runs.response, *(factor.name for factor in runs.space.factors if not factor.levels)}
        own = as_typed(settings, [name for name in settings.columns.tolist() if name not in measured])
        table = beside(own.drop(columns=PLAN_COLUMN) if PLAN_COLUMN in own.columns else own, figures)
    units = {name: runs.unit for name in ("prediction", "low", "high") if name in figures}
    table.attrs = {"units": table.attrs.get("units", {}) | units}
    return table
