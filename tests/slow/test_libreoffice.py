"""A run sheet that real LibreOffice has filled in, sorted and saved gives the model of its runs."""

import json
import os
import secrets
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from chemwidgets import doe, read_table

pytestmark = pytest.mark.slow

SYSTEM_PYTHON = "/usr/bin/python3"
LOCALE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>{}</value></prop></item></oor:items>"""
# Without its plan, a guess would take the first for a response, and a spreadsheet the lots for a date and a number.
FACTORS = {"yield of step 1 (%)": (10, 20), "temperature (°C)": (-5.5, 42.25), "lot": ["1-2", "007"]}


def fill_in(sheet, heading, cells, copies, locale):
    if not shutil.which("soffice") or subprocess.run([SYSTEM_PYTHON, "-c", "import uno"], check=False).returncode:
        pytest.skip("This needs LibreOffice Calc and python3-uno; run .ci/install-slow.")
    (profile := sheet.parent / "profile" / "user").mkdir(parents=True)
    (profile / "registrymodifications.xcu").write_text(LOCALE.format(locale))
    pipe = f"chemwidgets{secrets.token_hex(4)}"
    options = ["--headless", f"-env:UserInstallation={profile.parent.as_uri()}", f"--accept=pipe,name={pipe};urp;"]
    with subprocess.Popen(["soffice", *options], process_group=0) as office:
        try:
            script = Path(__file__).with_name("fill_in.py")
            subprocess.run(
                [SYSTEM_PYTHON, script, pipe, sheet, heading, json.dumps(cells), *copies], check=True, timeout=300
            )
            office.wait(60)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(office.pid, signal.SIGKILL)


@pytest.mark.parametrize(("locale", "mark"), [("en-US", "."), ("de-DE", ",")])
def test_a_run_sheet_survives(tmp_path, locale, mark):
    design = doe.design(FACTORS, "rotatable composite", blocks=2, responses=["purity"])
    design.save(sheet := tmp_path / "plan.xlsx")
    runs = design.run_sheet()
    order, _, first, second, lot = design.table.columns
    noise = np.random.default_rng(0).normal(0, 0.2, len(runs))
    runs["purity"] = (40 + 2 * runs[first] - 0.3 * runs[second] + 4 * (runs[lot] == "007") + noise).round(3)
    cells = [f"{value:.3f}".replace(".", mark) for value in runs["purity"]]
    cells[1] = f"=2*{runs['purity'][1] / 2}".replace(".", mark)
    copies = [tmp_path / "filled.xlsx", tmp_path / "filled.ods"]
    fill_in(sheet, "purity", cells, copies, locale)

    expected = doe.fit(runs, "purity")
    for copy in copies:
        table = read_table(copy)
        assert table["purity"].tolist() == pytest.approx(sorted(runs["purity"]))
        assert table.sort_values(order)[lot].tolist() == runs[lot].tolist()
        model = doe.fit(copy, "purity")
        assert model.reading.to_numpy().tolist() == expected.reading.to_numpy().tolist()
        # The slopes are per half of the planned range, which the axial runs pass, so only the plan can give them.
        slopes = model.coefficients["estimate"][list(FACTORS)].tolist()
        assert slopes == pytest.approx([2 * 5, -0.3 * 23.875, 4 / 2], abs=0.2)
        assert model.coefficients.to_numpy() == pytest.approx(expected.coefficients.to_numpy(), nan_ok=True)
