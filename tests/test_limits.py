"""Input past the stated limits is refused by name, within a cap on memory and on processor time."""

import subprocess
import sys

import pytest

SCRIPT = """
import gzip, io, resource, zipfile
import numpy as np, pandas as pd
from chemwidgets import InputError, adsorption, doe, molecules, nudging, read_table, tga

megabyte = b"1,2\\n" * 2**18
workbook = io.BytesIO()
with zipfile.ZipFile(workbook, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
    archive.writestr("xl/worksheets/sheet1.xml", bytes(201 * 2**20))
wide = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 101))).add_prefix("x")
cases = {
    "4 GB once unpacked": lambda: read_table(gzip.compress(megabyte) * 4096),
    "the same to an instrument reader": lambda: tga.read(gzip.compress(megabyte) * 4096),
    "a workbook that unpacks too far": lambda: read_table(workbook.getvalue()),
    "too many cells": lambda: read_table(megabyte * 70),
    "one very long row above many short ones": lambda: read_table(b"1," * 4000 + b"1\\n" + megabyte),
    "too many terms": lambda: doe.fit(wide, "x100", list(wide)[:100], "saturated"),
    "too many runs": lambda: doe.design({f"x{i}": (0, 1) for i in range(30)}, "full factorial"),
    "too many people": lambda: nudging.generate_datasets(1, n_samples=10**10),
    "too large a grid": lambda: adsorption.grid(pressure=np.arange(1, 10**5), composition=np.linspace(0.1, 0.9, 10**5)),
    "too long a SMILES": lambda: molecules.draw("C" * 10**6),
}
with open("/proc/self/statm") as sizes:
    in_use = int(sizes.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for name, case in cases.items():
    try:
        case()
    except InputError as error:
        print(name, "->", str(error)[:200])
    else:
        raise SystemExit(f"{name} was accepted")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
def test_oversize_input_is_refused_under_a_cap():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(result.stdout.splitlines()) == 10
