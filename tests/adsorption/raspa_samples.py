"""A tiny RASPA system, and a way to run a folder as a user would."""

import json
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


def program(version=2):
    name, folder = {2: ("simulate", "raspa"), 3: ("raspa3", "raspa3")}[version]
    found = shutil.which(name) or shutil.which(name, path=Path(__file__).parents[2] / ".tools" / folder / "bin")
    if not found:
        pytest.skip("RASPA is not installed; run .ci/install-adsorption.")
    return Path(found)


def example_3(pattern, folder):
    """One of the examples that come with RASPA 3, cut to a few cycles."""
    (example,) = (program(3).resolve().parents[1] / "share" / "raspa3" / "examples" / "non_basic").glob(pattern)
    shutil.copytree(example, folder)
    settings = json.loads((folder / "simulation.json").read_text())
    settings |= {"NumberOfCycles": 10, "NumberOfInitializationCycles": 5, "RandomSeed": 1}
    (folder / "simulation.json").write_text(json.dumps(settings))
    return folder


def simulate(folder):
    """The output file."""
    if Path(folder, "simulation.json").exists():
        subprocess.run([program(3)], cwd=folder, check=True, capture_output=True)
        return next(Path(folder).glob("output/output_*.txt"))
    environment = os.environ | {"RASPA_DIR": str(program().resolve().parents[1])}
    subprocess.run([program()], cwd=folder, env=environment, check=True, capture_output=True)
    return next(Path(folder).glob("Output/System_0/*.data"))
