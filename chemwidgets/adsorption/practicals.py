"""The exercises of the practical. Each answer is worked out from the example, never stored."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.adsorption.campaign.scoring import relative_errors
from chemwidgets.adsorption.points import mesh
from chemwidgets.common.exercises import Exercise, near

FEED = {"pressure": 1e5, "composition": 0.15}
HOURS_A_POINT = 2


@cache
def _replay(points: int | None = None) -> Campaign:
    return Campaign.from_ground_truth(adsorption.example()).run(points)


def _pac_in_moles() -> float:
    table = adsorption.example()
    table.iloc[:, 4:] = table.iloc[:, 4:] / np.array([44.009, 16.043] * 2)
    return float(Campaign.from_ground_truth(table, protocol="published").step().scores["pac"].iloc[0])


def _is_finished_by_hand(campaign: Campaign) -> bool:
    return not campaign.is_replay and campaign.pending.empty and campaign.reason_to_stop is not None


def _closes_the_gap(results: pd.DataFrame) -> bool:
    campaign = gapped_campaign()
    before = campaign.predict(FEED).iloc[0]
    campaign.tell(results)
    after, truth = campaign.predict(FEED).iloc[0], adsorption.EXAMPLE_MIXTURE.exact(mesh(1e5, 0.15, 300))[0, 0]
    narrowed = after["CO2_high"] - after["CO2_low"] < (before["CO2_high"] - before["CO2_low"]) / 4
    return bool(len(results) <= 3 and narrowed and near(after["CO2"], truth, 0.1))


def pure_isotherms() -> dict[str, pd.DataFrame]:
    """Simulated isotherms of CO2 and of CH4 alone, in the example's solid at 300 K."""
    return adsorption.EXAMPLE_MIXTURE.pure(np.geomspace(1e2, 1e7, 12))


def _working_capacity() -> float:
    full, empty = adsorption.iast(pure_isotherms(), {"pressure": [5e5, 1e5], "composition": 0.5})["CO2"]
    return float(full - empty)


def _noise_floor() -> float:
    """The error of the exact CO2 uptakes, as if they were a prediction."""
    truth = _replay(6).candidates.truth
    return float(relative_errors(adsorption.EXAMPLE_MIXTURE.exact(truth.points), truth.uptakes)[:, 0].mean())


def _leaves_a_fifth(bar: float) -> bool:
    full, empty = adsorption.iast(pure_isotherms(), {"Pressure (bar)": [5, float(bar)], "composition": 0.5})["CO2"]
    return near(empty / full, 0.2, 0.05)


def gapped_campaign() -> Campaign:
    """A finished campaign on a grid like that of Mukherjee et al. (2023): 0.1 Pa, and then nothing below 10 bar."""
    candidates = adsorption.grid([0.1, *np.linspace(1e6, 1e7, 10)], (0.05, 0.95, 10), 300)
    return Campaign(candidates, ["CO2", "CH4"], adsorption.EXAMPLE_MIXTURE).run(14)


active_learning = SimpleNamespace(
    cost=Exercise(
        lambda answer: near(answer, len(adsorption.example()) * HOURS_A_POINT / 24, 0.01),
        "Multiply the number of rows by the hours for each, and divide by 24.",
        "That is one mixture in one solid at one temperature. A screening study has thousands of solids.",
    ),
    error=Exercise(
        lambda answer: near(answer, float(_replay(6).scores["mre"].iloc[1]), 0.01),
        "Take |predicted − true| / (true + 0.001) for each row of CH4, then the mean, times 100.",
        "Relative error weighs a trace at low pressure as much as a full pore, which R² does not.",
    ),
    stop=Exercise(
        lambda answer: answer == _replay().n_points,
        "Make a new replay with the default seed, call .run() with no limit, and read .n_points.",
        "It stopped by its own estimate. The true error is known here only because this is a replay.",
    ),
    floor=Exercise(
        lambda answer: near(answer, _noise_floor(), 0.15),
        "Divide each error bar by 2.776 and by its own uptake. Then take the mean, times 0.8, times 100.",
        "The exact isotherm itself misses the table by about that much. Only longer simulations would lower it.",
    ),
    units=Exercise(
        lambda answer: abs(float(answer) - _pac_in_moles()) <= 0.5,
        "Divide the uptake columns by 44.009 and 16.043, replay that table for one step, and read CO2's pac.",
        "The same model, and another verdict: PAC divides by the logarithm of a quantity that has a unit.",
    ),
    selectivity=Exercise(
        lambda answer: near(answer, _replay().selectivity(FEED)["selectivity"].item(), 0.05),
        "Turn each uptake into moles first. Then divide their ratio by 0.15 / 0.85.",
        "Left in mg/g, it would have come out 2.7 times too high.",
    ),
    batches=Exercise(
        _is_finished_by_hand,
        "While campaign.reason_to_stop is None, tell it the simulated results of campaign.ask(4).",
        "Batches take a few more points than single steps, and far less waiting.",
    ),
    gap=Exercise(
        _closes_the_gap,
        "Simulate at or very near the conditions that you care about: 1e5 Pa and a fraction of 0.15.",
        "A small error on the grid says nothing about conditions that the grid leaves out.",
    ),
    swing=Exercise(
        lambda answer: near(answer, _working_capacity(), 0.01),
        "Give adsorption.iast both pressures, in Pa, and take the difference of the two CO2 uptakes.",
        "What stays in the pores at 1 bar is never delivered, so the strongest binder is not always the best.",
    ),
    vacuum=Exercise(
        _leaves_a_fifth,
        "A fifth of the uptake at 5 bar may stay. Find where the curve has that uptake; it is not a straight line.",
        "That is far below a fifth of the pressure, because the strong pockets hold on. Vacuum costs energy.",
    ),
)
