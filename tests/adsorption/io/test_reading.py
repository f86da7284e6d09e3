import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import NeedsChoice
from chemwidgets.common.tables import to_csv


@pytest.mark.parametrize(
    "text",
    [
        "Pressure(Pa),Temperature(K),Xe_mole_frac,Kr_mole_frac,Xe_uptake,Kr_uptake\n2e5,298.15,0.2,0.8,7,3",
        "P [kPa];T (°C);x_Xe;q Xe;q Kr\n200;25;0,2;7;3",
        "pressure_bar,temp,Kr fraction (%),Xe,Kr,Xe sd\n2,298.15,80,7,3,",
        "P,T,composition,Loading Xe,Loading Kr\nMPa,K,,mg/g,mg/g\n0.2,298.15,0.2,7,3",
    ],
)
def test_headers_as_people_write_them(text):
    campaign = Campaign.from_ground_truth(text.encode())
    assert campaign.species == ("Xe", "Kr")
    np.testing.assert_allclose(campaign.candidates.points, [[2e5, 0.2, 298.15]])
    assert campaign.candidates.truth.uptakes.tolist() == [[7, 3]]


def test_a_files_pressure_needs_a_unit():
    text = b"pressure,uptake\n1,2\n2,3"
    with pytest.raises(NeedsChoice):
        Campaign.from_ground_truth(text)
    assert Campaign.from_ground_truth(text, pressure_unit="bar").candidates.points[:, 0].tolist() == [1e5, 2e5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "is the pressure"),
        ("P (psig),uptake\n1,2", "'psig'"),
        ("Relative Pressure (p/p°),uptake\n0.1,2", "relative pressure"),
        ("P (bar),x_A (wt%),A,B_uptake\n1,20,1,1", "molar mass of A"),
        ("run,P (bar),uptake\n007,1,2\n008,2,-3", "in run 008 it is -3"),
        ("P (bar),uptake\n1,2\n\n,3", "row 4 it is empty"),
        ("P (bar),T (K),uptake\n1,0,2", "from 10 to"),
        ("P (bar),x_A,A,B_uptake\n1,20,1,1", "unit %"),
        ("P (bar),x_A,x_B,A,B\n1,0.2,0.3,1,1", "1 less"),
        ("P (bar),A_uptake,B_uptake\n1,1,1", "mole fraction of A"),
        ("P (bar),x_A,x_B\n1,0.5,0.5", "needs the uptakes of A"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        Campaign.from_ground_truth(text.encode())


def test_rows_that_are_left_out_are_noted():
    campaign = Campaign.from_ground_truth(b"P (bar),uptake\n0,0\n1,2\n1,2.1\n2,3")
    assert len(campaign.candidates) == 2
    assert [note.split(": ")[1] for note in campaign.candidates.notes] == ["row 2.", "row 4."]


def test_a_huge_grid_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="limit of 250,000"):
        adsorption.grid((1, 1e7, 5000), (0, 1, 100_000), (200, 400, 1000))


@pytest.mark.parametrize("name", ["=1+1", "n-butane", "CO₂ (dry)", "<b>"])
def test_a_worksheet_filled_in_reads_back_whatever_the_gas_is_called(name, candidates):
    campaign = Campaign(candidates, [name, "N2"])
    campaign.ask(2)
    text = to_csv(campaign.worksheet.fillna(2.0))
    assert b",=" not in text
    campaign.tell(text)
    assert (campaign.n_points, len(campaign.pending)) == (2, 0)


CELLS = st.sampled_from([0, 0, 1e-300, 1e-9, 0.3, 0.7, 1, 300, 1e6, 1e25, np.nan, -1, np.inf, "abc"])


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 1e-12, 1, 1e5, 1e11]),
            st.sampled_from([0, 0.3, 1]),
            st.sampled_from([10, 300, 5000]),
            *[CELLS] * 4,
        ),
        max_size=4,
    ),
    st.sampled_from(["default", "published"]),
)
@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
def test_any_table_gives_a_model_or_an_input_error(rows, protocol):
    table = pd.DataFrame(rows, columns=["pressure", "x_A", "T", "A", "B_uptake", "A_error", "B_error"])
    with suppress(InputError):
        campaign = Campaign.from_ground_truth(table, protocol=protocol).run()
        assert not campaign.predict().isna().any(axis=None)


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["P (bar)", "T", "x", "x_A", "A", "q", "error", "A sd", "B_uptake"]) | st.text(max_size=6))
)
def test_any_headers_give_a_campaign_or_an_input_error(names):
    with suppress(InputError):
        assert Campaign(pd.DataFrame([[0.5] * (len(names) + 1)], columns=["p/Pa", *names])).species


@settings(max_examples=40)
@given(
    key=st.sampled_from(["table", "species", "replay", "kernel", "seed", "target", "unit", "results", "pending"]),
    value=st.sampled_from(
        [None, -1, True, "rq", [], ["A"], [[99, 1]], [[0, -5]], {"columns": [], "units": {}, "notes": []}]
    ),
)
def test_any_damage_to_a_saved_campaign_opens_or_is_an_input_error(key, value, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "campaign.json"
    Campaign(adsorption.grid((1, 1e5, 3)), "A", initial={"pressure": 1, "A": 2}, pressure_unit="Pa").save(path)
    work = json.loads(path.read_text())
    work["settings"][key] = value
    with suppress(InputError):
        assert Campaign.load(json.dumps(work).encode()).verdict
