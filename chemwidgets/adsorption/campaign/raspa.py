"""An oracle that runs RASPA 2 or 3."""

import atexit
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from chemwidgets.adsorption.campaign.oracles import SimulationFailed
from chemwidgets.adsorption.io.headers import check_species
from chemwidgets.adsorption.io.raspa_inputs import Template
from chemwidgets.adsorption.io.raspa_outputs import read_output
from chemwidgets.adsorption.points import Point
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import FilePath, read_file

_LAST_WORDS = 400  # characters
_PROGRAMS = {2: "simulate", 3: "raspa3"}
_OUTPUTS = {2: "Output/System_0/*.data", 3: "output/output_*.txt"}


class RaspaOracle:
    """An oracle that simulates each point with RASPA, in a scratch folder.

    Parameters
    ----------
    template : path
        A simulation.input (RASPA 2) or simulation.json (RASPA 3) that works, or its folder. Its pressure,
        temperature and mole fractions are replaced.
    species : sequence of str
        The campaign's gases, which are matched to the components by name or formula.
    time_limit : float
        In seconds. A run that takes longer is ended and counts as failed.
    program : path, optional
        By default `simulate` or `raspa3`, as the template needs.
    components : mapping, optional
        RASPA's name for each gas that cannot be matched, as in `{"A": "methane"}`.

    Examples
    --------
    With RASPA installed, and a template of your own:

    >>> from chemwidgets import adsorption
    >>> candidates = adsorption.grid((1e3, 1e6, 10), (0.1, 0.9, 5), 300)
    >>> oracle = adsorption.RaspaOracle("template/", ["CO2", "CH4"])  # doctest: +SKIP
    >>> campaign = adsorption.Campaign(candidates, ["CO2", "CH4"], oracle).run()  # doctest: +SKIP
    """

    def __init__(
        self,
        template: FilePath,
        species: Sequence[str],
        *,
        time_limit: float = 86_400,
        program: FilePath | None = None,
        components: Mapping[str, str] | None = None,
    ) -> None:
        if not time_limit > 0:
            raise InputError("The time limit must be a number of seconds above 0.")
        self.template, self.species = Template.read(template, components), check_species(species)
        self.template.check(self.species)
        self.time_limit, self.program = time_limit, os.fspath(program or _PROGRAMS[self.template.version])
        self._find_program()
        self._scratch_prefix = f"raspa-{secrets.token_hex(4)}-"
        atexit.register(_remove_scratch, self._scratch_prefix)

    def _find_program(self) -> Path:
        found = shutil.which(self.program)
        if found is None:
            raise InputError(
                f"RASPA's program {self.program!r} was not found. Install raspa{self.template.version} from "
                "conda-forge, or give its path."
            )
        return Path(found).resolve()

    def __call__(self, point: Point) -> dict[str, Any]:
        program = self._find_program()  # again, as a worker may be another machine
        with tempfile.TemporaryDirectory(prefix=self._scratch_prefix) as folder:
            for name, content in self.template.files(point, self.species).items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            code, printed = _run(program, folder, self.time_limit)
            output = next(map(read_file, Path(folder).glob(_OUTPUTS[self.template.version])), None)
        # RASPA gives up on some faults with the code 0, so only its output shows whether it finished.
        found = read_output(output, self.species, self.template.components) if output else None
        if found is None:
            raise SimulationFailed(f"RASPA stopped early (code {code}): {printed.strip()[-_LAST_WORDS:]}")
        values = {"uptake": found.uptakes[0], "error": found.errors[0]}
        return {"output": output} | {
            f"{name}_{kind} (mg/g)": float(value)
            for kind, each in values.items()
            for name, value in zip(self.species, each, strict=True)
        }


def _remove_scratch(prefix: str) -> None:
    """An interrupt kills the workers, which leaves their folders."""
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _run(program: Path, folder: str, time_limit: float) -> tuple[int, str]:
    """The program's exit code and what it printed. However this ends, nothing of the program is left running."""
    with subprocess.Popen(
        [program],
        cwd=folder,
        env={"RASPA_DIR": str(program.parents[1]), **os.environ},  # where its own force fields are
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            printed = process.communicate(timeout=time_limit)[0]
        except subprocess.TimeoutExpired:
            raise SimulationFailed(f"RASPA was ended at the time limit of {time_limit:g} s.") from None
        finally:
            if process.poll() is None:
                _end_with_children(process.pid)
    return process.returncode, printed


def _end_with_children(pid: int) -> None:
    """The program is often a script that starts RASPA, which would outlive it."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
