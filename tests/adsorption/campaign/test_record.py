"""Results that come back late, rounded, twice or wrong."""

from pathlib import Path

import numpy as np
import pytest

from chemwidgets import InputError, NeedsChoice, adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import Cancelled, InputWarning

UPTAKES = ["CO2_uptake", "CH4_uptake"]


@pytest.fixture
def campaign():
    campaign = Campaign(adsorption.grid((1234, 1.049e6, 7), (0.1, 0.9, 4), 298.15), ["CO2", "CH4"])
    campaign.ask(6)
    return campaign


def filled(campaign):
    sheet = campaign.worksheet
    sheet[UPTAKES] = adsorption.EXAMPLE_MIXTURE.exact(campaign.candidates.points[campaign.pending_rows])
    return sheet


@pytest.mark.parametrize("blanks", ["failed", "pending"])
def test_a_half_filled_sheet_and_then_the_full_one(campaign, blanks):
    full = filled(campaign)
    half = full.copy()
    half.loc[half.index[3:], UPTAKES] = np.nan
    half.loc[half.index[0], "CH4_uptake"] = np.nan
    campaign.tell(half, blanks=blanks)
    assert len(campaign.pending) == 3 * (blanks == "pending")
    campaign.tell(full, skip_known=True, repeats="ask")
    campaign.tell(half.tail(3))
    assert (len(campaign.results), campaign.n_points, "failure" in campaign.results) == (6, 6, False)


@pytest.mark.parametrize(("digits", "columns"), [(3, []), (2, ["point_id"])])
def test_rounded_conditions_answer_their_points(campaign, digits, columns):
    sheet, asked = filled(campaign), campaign.pending.to_numpy()
    rounded = sheet[[*columns, *UPTAKES]].assign(
        **{"P (bar)": [float(f"{each / 1e5:.{digits}g}") for each in sheet["pressure"]], "T (K)": 298},
        y_CO2=sheet["composition"].round(digits),
    )
    campaign.tell(rounded)
    assert campaign.pending.empty
    np.testing.assert_allclose(campaign.measurements.points, asked, rtol=1e-3)


def test_an_identifier_does_not_override_other_conditions(campaign):
    campaign.tell(filled(campaign).head(1).assign(pressure=1251.3))
    assert (campaign.results["pressure"].item(), len(campaign.pending)) == (1251.3, 6)


def test_a_wrong_result_is_flagged_and_can_be_replaced_or_removed(campaign):
    right = filled(campaign)
    campaign.tell(right.assign(CO2_uptake=right["CO2_uptake"] * [1, 1, 1, 1, 1, 10]))
    with pytest.raises(NeedsChoice, match="1 of these points"):
        campaign.tell(right, skip_known=True, repeats="ask")
    replaced = campaign.copy()
    replaced.tell(right, skip_known=True, repeats="replace")
    with pytest.warns(InputWarning, match="Results 6 and 7 .* 10-fold"):
        campaign.tell(right.tail(1))
    assert "10-fold" in campaign.notes[-1]
    campaign.remove(5)
    assert campaign.results.equals(replaced.results)
    with pytest.raises(InputError, match="0 to 5"):
        campaign.remove(6)


def test_batches_stay_apart(campaign):
    second = campaign.ask(3)
    assert [len(rows) for rows in campaign.batches.values()] == [6, 3]
    assert adsorption.tables.pending(campaign, 2).frame.index.tolist() == sorted(second.index)


def test_a_large_batch_can_be_cancelled(campaign):
    def cancel(fraction, message):
        if message == "Choosing points" and fraction > 0.2:
            raise Cancelled

    campaign.tell(filled(campaign))
    with pytest.raises(Cancelled):
        campaign.ask(10, progress=cancel)
    assert campaign.pending.empty


def test_one_level_cannot_span_a_range():
    with pytest.raises(InputError, match="cannot span"):
        adsorption.grid(1e5, temperature=(273, 323, 1))


def test_a_campaign_that_0_1_0_saved_keeps_its_runs_and_its_predictions():
    campaign = Campaign.load(Path(__file__).with_name("saved") / "failed_and_pending-v1.json")
    assert (len(campaign.results), campaign.n_points, campaign.pending.index.tolist()) == (10, 8, [0, 13])
    predicted = campaign.predict({"pressure": 1e5, "composition": 0.5}).iloc[0]
    assert predicted[["CO2", "CO2_low", "CH4"]].tolist() == pytest.approx([82.9696, 75.7518, 3.25583], rel=1e-4)
