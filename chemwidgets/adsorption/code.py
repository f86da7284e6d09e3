"""The Python that makes a campaign, and comparisons on its table, again."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.examples.simulated import example
from chemwidgets.adsorption.io.columns import made_in_python
from chemwidgets.adsorption.io.grids import CONDITIONS
from chemwidgets.adsorption.points import mesh
from chemwidgets.common.scripts import call, variable, writing_script
from chemwidgets.common.tables import label, source_name, split_unit, table_code, units_of

_SPACES: tuple[Literal["P-X", "P-X-T", "ternary"], ...] = ("P-X", "P-X-T", "ternary")


class CampaignCode:
    """`text` leaves the candidates in `table` and the campaign, with its results so far, in `campaign`."""

    def __init__(self, campaign: Campaign) -> None:
        variable("campaign", campaign)
        campaign = campaign.copy()
        settings = campaign.settings
        self._table, built_in = campaign.candidates.sheet.source, _built_in(campaign)
        stated = {} if built_in else units_of(self._table)
        hidden_units = {name: unit for name, unit in stated.items() if unit != split_unit(name)[1]}
        self._reading: dict[str, Any] = {
            "species": list(campaign.species),
            "molar_masses": settings.molar_masses,
            "roles": settings.roles,
            "units": hidden_units | dict(settings.units),
            "only": settings.only,
        }
        maker = "Campaign.from_ground_truth" if campaign.is_replay else "Campaign"
        learning = {name: getattr(settings, name) for name in ("protocol", "kernel", "seed", "target", "unit")}
        lines = [
            "import pandas as pd\n\nfrom chemwidgets import adsorption\n",
            f"table = {built_in}" if built_in else table_code(self._table, "table", campaign.candidates.sheet.labels),
        ]
        self._pure = dict(campaign.pure)
        for place, (gas, isotherm) in enumerate(self._pure.items(), 1):
            options = {"gas": gas, "unit": isotherm.unit, "molar_masses": settings.molar_masses}
            with writing_script():
                lines.append(table_code(isotherm.table, variable(f"points_{place}", isotherm.table)))
                fit = call("adsorption.fit_isotherm", isotherm.table, isotherm.model, **options)
            lines.append(f"{variable(f'pure_{place}', isotherm)} = {fit}")
        lines.append(f"campaign = {self._on_table(maker, **learning)}")
        if not built_in or campaign.data_name != source_name(self._table):
            lines.append(f"campaign.data_name = {campaign.data_name!r}")
        if settings.results is not None:
            lines.append("\n# The points so far. campaign.run() or campaign.ask() would choose its own.")
            lines.append(_with_units(settings.results, "results"))
        if settings.results is not None or settings.pending:
            results = "None" if settings.results is None else "results"
            lines.append(f"campaign = campaign.restored({results}, {list(settings.pending)!r})")
        self.text = "\n".join(lines)

    def _on_table(self, function: str, *arguments: Any, **keywords: Any) -> str:
        with writing_script():
            variable("table", self._table)
            for place, isotherm in enumerate(self._pure.values(), 1):
                variable(f"pure_{place}", isotherm)
            return call(f"adsorption.{function}", self._table, *arguments, **keywords, pure=self._pure, **self._reading)

    def comparison(self, name: str, function: str, size: int, initial: pd.DataFrame | None, **keywords: Any) -> str:
        """Lines that leave in `name` what `race` or `compare_kernels` gives for the same table."""
        with writing_script():
            start = [] if initial is None else [_with_units(initial, "initial")]
            if initial is not None:
                variable("initial", initial)
            return "\n".join([*start, f"{name} = {self._on_table(function, size, initial=initial, **keywords)}"])


def _with_units(table: pd.DataFrame, name: str) -> str:
    """Code for a table, with its units in the column names."""
    units = units_of(table)
    return table_code(table.rename(columns=lambda column: label(column, units.get(column))), name)


def _built_in(campaign: Campaign) -> str | None:
    """The call of `example` or `grid` that gives the candidates, if one does."""
    candidates = campaign.candidates
    table, levels = candidates.sheet.source, candidates.levels
    if made_in_python(table) and campaign.species[:2] == ("CO2", "CH4") and "CH4_Error" in table:
        for space in _SPACES:
            if table.equals(example(space)):
                return call("adsorption.example", space)
    if not set(table.columns) <= set(CONDITIONS) or any(vars(candidates.sheet.choices).values()):
        return None
    is_full = np.prod([float(len(each)) for each in levels]) == len(candidates)
    if not (is_full and np.array_equal(mesh(*levels), candidates.points, equal_nan=True)):
        return None
    return call("adsorption.grid", **{name: each for name, each in levels._asdict().items() if name in table})
