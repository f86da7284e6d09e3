import io
import re
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, adsorption
from chemwidgets.adsorption import Campaign, Point, RaspaOracle, SimulationFailed
from chemwidgets.adsorption.io.raspa_files import Template
from chemwidgets.common.errors import InputWarning
from chemwidgets.common.files import File
from tests.adsorption.raspa_samples import GASES, TEMPLATE, program, simulate

POINT = Point(2e6, 0.8, 310.0)


def oracle_for(folder, text=TEMPLATE, gases=GASES, **options):
    (folder / "simulation.input").write_text(text)
    return RaspaOracle(folder, gases, program=program(), **options)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return oracle_for(tmp_path_factory.mktemp("raspa"))(POINT)["output"].content


def test_output_gives_the_conditions_asked_and_loadings_that_agree_with_its_other_units(output):
    row = adsorption.read_raspa(output, GASES).iloc[0]
    assert row[["pressure", "composition", "temperature"]].tolist() == list(POINT)
    moles = np.array(re.findall(rb"loading absolute \[mol/kg framework\] +(\S+) \+/- +(\S+)", output), dtype=float)
    assert moles[:, 0].min() > 0
    for gas, mass, expected in zip(GASES, (16.04, 30.07), moles, strict=True):
        assert row[[f"{gas}_uptake", f"{gas}_error"]].tolist() == pytest.approx(mass * expected, rel=1e-3)


def test_components_are_matched_by_name_before_order(output):
    straight, crossed = (adsorption.read_raspa(output, gases).iloc[0] for gases in (GASES, ["ethane", "CH4"]))
    assert crossed["composition"] == pytest.approx(0.2)
    assert crossed["CH4_uptake"] == straight["methane_uptake"]
    text = Template(TEMPLATE, {}).files(POINT, ["ethane", "x\nRestartFile yes"])["simulation.input"].decode()
    assert re.findall(r"MolFraction (\S+)", text) == ["0.2", "0.8"]
    assert "RestartFile" not in text


def test_a_campaign_runs_raspa_in_parallel_and_keeps_its_outputs(tmp_path):
    campaign = Campaign(adsorption.grid((1e5, 1e7, 4), (0.3, 0.7, 3), 300), GASES, oracle_for(tmp_path))
    campaign.run(4, batch_size=4, n_jobs=2, outputs=tmp_path / "kept")
    kept = adsorption.read_raspa(tmp_path / "kept", GASES)
    assert campaign.results["ethane_uptake"].tolist() == kept["ethane_uptake"].tolist()
    assert (campaign.predict()["ethane"] > 1).all()


def test_the_time_limit_ends_a_run(tmp_path):
    endless = TEMPLATE.replace("NumberOfCycles 25", "NumberOfCycles 2000000000")
    with pytest.raises(SimulationFailed, match=r"time limit of 0\.3 s"):
        oracle_for(tmp_path, endless, time_limit=0.3)(POINT)


def test_a_broken_template_stops_the_campaign_with_raspas_own_words(tmp_path):
    oracle = oracle_for(tmp_path, TEMPLATE.replace("MFI_SI", "NoSuchSolid"))
    campaign = Campaign(adsorption.grid((1e5, 1e7, 4), (0.3, 0.7, 3), 300), GASES, oracle)
    with pytest.warns(InputWarning), pytest.raises(InputError, match=r"all failed.*\n?.*NoSuchSolid"):
        campaign.run()


def test_bad_set_ups_are_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="2 components"):
        oracle_for(tmp_path, gases=["methane"])
    with pytest.raises(InputError, match="ExternalPressure"):
        oracle_for(tmp_path, "hello")
    (tmp_path / "simulation.input").write_text(TEMPLATE)
    with pytest.raises(InputError, match="was not found"):
        RaspaOracle(tmp_path, GASES, program=tmp_path / "absent")


def test_a_downloaded_folder_runs_as_it_is(tmp_path):
    template = Template.of([File("in.txt", TEMPLATE.replace("\n", "\r\n").encode()), File("../notes.def", b"kept")])
    archive = zipfile.ZipFile(io.BytesIO(template.batch(np.array([POINT]), GASES)))
    assert archive.namelist() == ["P2000000_x0.8_T310/notes.def", "P2000000_x0.8_T310/simulation.input"]
    archive.extractall(tmp_path)
    assert adsorption.read_raspa(simulate(next(tmp_path.iterdir())), GASES)["composition"].tolist() == [0.8]


def test_an_unfinished_output_in_a_zip_is_left_out_with_a_note(output):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("a/Output/System_0/output_a.data", output)
        archive.writestr("b/Output/System_0/output_b.data", output[:50_000])
    table = adsorption.read_raspa(stream.getvalue(), GASES)
    assert len(table) == 1
    assert "output_b.data" in table.attrs["notes"][0]


@settings(max_examples=25)
@given(st.floats(0, 1), st.integers(0, 100_000), st.binary(max_size=8), st.booleans())
def test_any_damage_to_an_output_gives_results_or_an_input_error(output, where, length, junk, zipped):
    if zipped:
        with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("output_a.data", output)
        output, length = stream.getvalue(), length % 20
    start = int(where * len(output))
    with suppress(InputError):
        assert len(adsorption.read_raspa(output[:start] + junk + output[start + length :], GASES)) == 1
