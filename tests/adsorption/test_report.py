import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from chemwidgets import InputError, adsorption
from chemwidgets.adsorption import Campaign


@pytest.fixture
def campaign():
    return Campaign.from_ground_truth(adsorption.example().iloc[::9]).run(7)


def test_limits_are_log_normal_quantiles_in_both_layouts(campaign):
    usual, narrow = campaign.predict(), campaign.predict(confidence=0.5)
    widths = [np.log(each["CH4_high"] / each["CH4"]) for each in (usual, narrow)]
    np.testing.assert_allclose(widths[1] / widths[0], norm.ppf(0.75) / 1.96)
    np.testing.assert_array_equal(campaign.prediction(None, 0.5).loc["CH4", "low"], narrow["CH4_low"])


def test_a_finished_grid_is_100_percent():
    finished = Campaign.from_ground_truth(adsorption.example().iloc[::500]).run()
    assert finished.verdict.startswith("5 of 5 points (100%).")


@pytest.mark.parametrize("make", ["document", "maps", "isotherms", "selectivity", "convergence"])
def test_results_that_arrive_meanwhile_are_in_no_part_of_a_report_or_figure(campaign, make, monkeypatch):
    def contents():
        made = campaign.document() if make == "document" else getattr(campaign.plot, make)()
        grids = made.figures if make == "document" else [made]
        words = [made.finding, made.method, made.python, len(made.tables[1].frame)] if make == "document" else []
        return words, [(grid.caption, [layer.y.tobytes() for plot in grid for layer in plot.layers]) for grid in grids]

    expected, copy = contents(), Campaign.copy

    def copy_and_then_gain_a_result(self):
        copied = copy(self)
        if self is campaign:
            campaign.step()
        return copied

    monkeypatch.setattr(Campaign, "copy", copy_and_then_gain_a_result)
    assert contents() == expected
    assert campaign.n_points > 7


def test_captions_name_the_data_and_what_is_held():
    campaign = Campaign.from_ground_truth(adsorption.example("P-X-T")).step()
    caption = campaign.plot.isotherms(composition=0.2, temperature=268).caption
    assert caption.data == "Simulated example P-X-T"
    assert caption.held == ("265 K", "CO2 fraction 0.212", "6 points (default protocol)")
    with pytest.raises(InputError, match="no gas 'N2'"):
        campaign.plot("N2")


def test_a_pure_gas_has_an_isotherm_for_its_main_figure_and_a_report_once_it_has_results():
    campaign = Campaign(adsorption.grid((1e3, 1e6, 8)), ["argon"])
    with pytest.raises(InputError, match="nothing to report"):
        campaign.document()
    campaign.tell({"pressure": [1e3, 1e5, 1e6], "argon": [0.1, 5, 9]})
    assert campaign.plot().title == "argon isotherm"
    assert [figure.title for figure in campaign.document().figures] == ["Isotherms", "Convergence"]


def test_comparisons_are_tables_that_plot():
    table = adsorption.example().iloc[::20]
    race, ranking = adsorption.race(table, 7), adsorption.compare_kernels(table, 0, most_terms=1, n_jobs=1)
    default = race[race["protocol"] == "default"]
    assert type(default) is pd.DataFrame
    assert race.plot().layers[0].y.tolist() == default["worst_mre"].tolist()
    assert ranking.plot().y.categories[-1] == ranking["mean_mre"].idxmin()
    assert pickle.loads(pickle.dumps(ranking)).plot().caption.data == "Simulated example P-X"
