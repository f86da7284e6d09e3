"""A tiny RASPA system, and a way to run a folder as a user would."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

GASES = ["methane", "ethane"]
TEMPLATE = """\
SimulationType MonteCarlo
NumberOfCycles 25
NumberOfInitializationCycles 15
RandomSeed 1
Forcefield ExampleZeolitesForceField
ChargeMethod None
CutOff 6.5

Framework 0
FrameworkName MFI_SI
UnitCells 1 1 1
ExternalTemperature 1
ExternalPressure 1

Component 0 MoleculeName methane
            MoleculeDefinition ExampleDefinitions
            MolFraction 0.5
            TranslationProbability 0.5
            SwapProbability 1.0
Component 1 MoleculeName ethane
            MoleculeDefinition ExampleDefinitions
            TranslationProbability 0.5
            SwapProbability 1.0
"""


def program():
    local = Path(__file__).parents[2] / ".tools" / "raspa" / "bin"
    found = shutil.which("simulate") or shutil.which("simulate", path=local)
    if not found:
        pytest.skip("RASPA is not installed; run .ci/install-adsorption.")
    return Path(found)


def simulate(folder):
    """The output file."""
    environment = os.environ | {"RASPA_DIR": str(program().resolve().parents[1])}
    subprocess.run([program()], cwd=folder, env=environment, check=True, capture_output=True)
    return next(Path(folder).glob("Output/System_0/*.data"))
