import io
import json
import re
import shutil
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, adsorption
from chemwidgets.adsorption import Campaign, Point, RaspaOracle, SimulationFailed
from chemwidgets.adsorption.io.raspa_inputs import Template
from chemwidgets.common.errors import InputWarning, NeedsChoice
from chemwidgets.common.files import File
from tests.adsorption.raspa_samples import GASES, TEMPLATE, example_3, program, simulate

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
    text = (
        Template(TEMPLATE, {}, {"x\nRestartFile yes": "methane"})
        .files(POINT, ["ethane", "x\nRestartFile yes"])["simulation.input"]
        .decode()
    )
    assert re.findall(r"MolFraction (\S+)", text) == ["0.2", "0.8"]
    assert "RestartFile" not in text


def test_outputs_of_other_gases_are_refused_and_unknown_names_are_asked_about(output):
    for others in (["Xe", "Kr"], ["CH4", "carbon dioxide"], ["methane"]):
        with pytest.raises(InputError, match="is for methane and ethane") as refusal:
            adsorption.read_raspa(output, others)
        assert not isinstance(refusal.value, NeedsChoice)
    with pytest.raises(NeedsChoice) as doubt:
        adsorption.read_raspa(output, ["heavy", "light"])
    answer = doubt.value.choices["light is methane and heavy is ethane"]
    assert adsorption.read_raspa(output, ["heavy", "light"], components=answer)["composition"].item() == pytest.approx(
        0.2
    )
    three = adsorption.read_raspa(output, ["C2H6", "N2", "CH4"]).iloc[0]
    assert three[["C2H6_mole_frac", "N2_mole_frac", "N2_uptake"]].tolist() == pytest.approx([0.2, 0, 0])


def test_published_outputs_with_a_cation_and_over_two_pressures(reference_data):
    folder = reference_data / "adsorption" / "raspa"
    zeolite = adsorption.read_raspa(folder / "cations", ["carbon dioxide"])
    assert zeolite.iloc[0].tolist() == pytest.approx([1e4, 1, 298, 116.509, 5.275], abs=1e-3)
    both = adsorption.read_raspa(folder / "two_pressures", ["CH4"]).sort_values("pressure")
    np.testing.assert_allclose(both[["pressure", "CH4_uptake"]], [[1e4, 0.9683], [1e5, 8.0588]], atol=1e-4)

    template = Template.read(folder / "cations")
    sodium, gas = template.files(Point(5e4, 1.0, 300), ["CO2"])["simulation.input"].decode().split("Component")[1:]
    assert ("MolFraction" in sodium, "MolFraction 1\n" in gas) == (False, True)
    with pytest.raises(InputError, match="1 components that are gases"):
        template.check(["N2", "CO2"])


def test_a_mixture_over_several_pressures_and_then_from_its_restart_files(tmp_path):
    (tmp_path / "simulation.input").write_text(
        TEMPLATE.replace("Pressure 1", "Pressure 1e5 3e6").replace("Temperature 1", "Temperature 300")
    )
    simulate(tmp_path)
    found = adsorption.read_raspa(tmp_path, GASES)
    assert sorted(found["pressure"]) == [1e5, 3e6]

    frozen = TEMPLATE.replace("SwapProbability 1.0", "").replace("RandomSeed", "RestartFile yes\nRandomSeed")
    with pytest.raises(InputError, match="RestartInitial"):
        oracle_for(tmp_path, frozen)
    shutil.copytree(tmp_path / "Restart", tmp_path / "RestartInitial")
    assert oracle_for(tmp_path, frozen)(POINT)["ethane_uptake (mg/g)"] > 10  # which only the restart file can supply


def test_raspa_3_as_an_oracle_and_by_folders(tmp_path):
    template, gases = example_3("*binary_mixture_co2_ch4*", tmp_path / "template"), ["CH4", "carbon dioxide"]
    campaign = Campaign(adsorption.grid((1e5, 2345678, 3), (0.2, 0.9, 2), 310), gases)
    campaign.oracle = RaspaOracle(template, gases, program=program(3))
    campaign.run(2, n_jobs=1, outputs=tmp_path / "kept")
    kept = adsorption.read_raspa(tmp_path / "kept", gases)
    np.testing.assert_allclose(kept, campaign.results.iloc[:, :7], rtol=1e-5)
    text = min((tmp_path / "kept").iterdir()).read_text()
    moles = np.array(re.findall(r"Abs. loading average +(\S+) .*mol/kg", text), dtype=float)  # CO2 is first there
    assert kept.loc[0, ["carbon dioxide_uptake", "CH4_uptake"]].tolist() == pytest.approx(moles * [44, 16.04], rel=1e-3)
    assert len(adsorption.read_raspa([text.encode(), text[:-3000].encode()], gases)) == 1
    campaign.tell(kept, skip_known=True)

    campaign.ask(1)
    batch = Template.read(template).batch(campaign.candidates.points[campaign.pending_rows], gases)
    zipfile.ZipFile(io.BytesIO(batch)).extractall(tmp_path / "batch")
    simulate(next((tmp_path / "batch").iterdir()))
    campaign.tell(adsorption.read_raspa(tmp_path / "batch", gases))
    assert (campaign.n_points, len(campaign.pending)) == (3, 0)


def test_raspa_3_with_a_cation_and_a_restart_file(tmp_path):
    template = example_3("*adsorption_co2_in_lta4a*", tmp_path / "template")
    restart = simulate(template).with_name("restart_298_10000.s0.json")
    settings = json.loads((template / "simulation.json").read_text())
    settings["Systems"][0]["RestartFileName"] = f"output/{restart.name}"
    settings["Components"][0] = {"Name": "sodium", "Type": "Cation", "TranslationProbability": 1}
    (template / "simulation.json").write_text(json.dumps(settings))
    found = RaspaOracle(template, ["CO2"], program=program(3))(Point(5e4, 1.0, 310))
    assert b"9.600000e+01 molecules" in found["output"].content  # the sodium of the restart file
    assert adsorption.read_raspa(found["output"], ["CO2"]).iloc[0, :3].tolist() == [5e4, 1, 310]
    assert 0 < found["CO2_uptake (mg/g)"] != pytest.approx(161.8, abs=0.1)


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
