"""Loadings from the outputs of RASPA 2 (Output/System_0/*.data) and of RASPA 3 (output/*.txt)."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.gases import match_gases
from chemwidgets.adsorption.io.grids import results_table
from chemwidgets.adsorption.points import Measurements, points_at
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import MAX_BYTES, File, Source, decode, read_file
from chemwidgets.common.tables import annotate

_MOST_FILES = 2000
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?nan)"
_ZIP_SIGNATURE = b"PK\x03\x04"
_OUTPUT_NAME = re.compile(r"(?:^|[/\\])output_[^/\\]*\.(?:data|s\d+\.txt)(?:\.gz)?$")
_VERSION = re.compile(rb"Compiler and run-time data\s+=+\s+RASPA (\d)")


class _Dialect(NamedTuple):
    """Patterns. A component's description runs from its heading to the next, and `is_gas` is sought in both."""

    pressure: str
    temperature: str
    heading: str
    is_gas: str
    fraction: str
    loading: str


_DIALECTS = {
    2: _Dialect(
        rf"(?m)External Pressure: +{_NUMBER} \[",
        rf"(?m)^External temperature: +{_NUMBER} \[",
        r"(?m)^Component \d+ \[(.+)\](?= \(\w+ molecule\))",
        r"\A \(Adsorbate",
        rf"MolFraction: +{_NUMBER}",
        rf"Average loading absolute \[milligram/gram framework\] +{_NUMBER} \+/- +{_NUMBER}",
    ),
    3: _Dialect(
        rf"(?m)^Pressure: +{_NUMBER} \[",
        rf"(?m)^Temperature: +{_NUMBER} \[",
        r"(?m)^Component \d+ \[(.+)\](?=\s+(?:Type|Critical temperature):)",
        r"Swapp?able: +true",
        rf"Mol-fraction: +{_NUMBER}",
        rf"Abs\. loading average +{_NUMBER} \+/- +{_NUMBER} \[mg/g",
    ),
}


def is_output(file: File) -> bool:
    """Whether a file is meant as RASPA's output, or as a zip of them, rather than as a table."""
    is_zip = file.content.startswith(_ZIP_SIGNATURE) and not re.search(rb"xl/workbook|opendocument", file.content)
    return is_zip or bool(_OUTPUT_NAME.search(file.name) or _VERSION.search(file.content[:500]))


def read_output(file: File, species: Sequence[str], components: Mapping[str, str]) -> Measurements | None:
    """The conditions and absolute loadings, in mg/g, of one simulation; None if it did not finish.

    A run of only some of the species counts as one in which the others are absent.
    """
    text, version = "\n".join(decode(file).splitlines()), _VERSION.search(file.content[:500])
    if not (version and int(version[1]) in _DIALECTS):
        if "Compiler and run-time data".startswith(text[:26]) and len(text) < 500:
            return None
        raise InputError(f"{file.name} is not an output of RASPA. Give Output/System_0/*.data, or output/*.txt.")
    if "Simulation finished" not in text:
        return None
    dialect = _DIALECTS[int(version[1])]
    pressures, temperature = re.findall(dialect.pressure, text), re.search(dialect.temperature, text)
    _, *parts = re.split(dialect.heading, text)
    names, descriptions, loadings = parts[::2], parts[1::2], re.findall(dialect.loading, text)
    if int(version[1]) == 3 and len(loadings) < len(names):  # it says that it has finished, and then writes them
        return None
    gases = [place for place, description in enumerate(descriptions) if re.search(dialect.is_gas, description)]
    shares = [float(found[1]) for place in gases if (found := re.search(dialect.fraction, descriptions[place]))]
    if not (
        pressures and temperature and len(loadings) == len(names) and len(shares) == len(gases) and sum(shares) > 0
    ):
        raise InputError(f"{file.name} lacks its conditions, or some gas's mole fraction or loading. Is it a GCMC run?")
    places = match_gases([names[place] for place in gases], species, components, file.name)
    fractions, uptakes, errors = np.zeros((3, 1, max(len(species), 2)))
    fractions[0, places] = np.array(shares) / round(sum(shares), 5)
    uptakes[0, places], errors[0, places] = np.array(loadings, dtype=float)[gases].T
    pressure = _pressure_run(np.array(pressures, dtype=float), [descriptions[place] for place in gases])
    point = points_at([pressure], fractions, [float(temperature[1])])
    return Measurements(point, uptakes[:, : len(species)], errors[:, : len(species)])


def _pressure_run(listed: np.ndarray, descriptions: Sequence[str]) -> float:
    """Each output of a run of RASPA 2 over several pressures lists them all. Its partial pressures tell its own."""
    found = (re.search(rf"Partial pressure: +{_NUMBER} \[Pa", description) for description in descriptions)
    return float(listed[np.argmin(np.abs(listed - sum(float(each[1]) for each in found if each)))])


def _outputs_in(source: Source) -> Iterable[File]:
    if isinstance(source, str | Path) and Path(source).is_dir():
        return (read_file(path) for path in sorted(Path(source).rglob("output_*")) if _OUTPUT_NAME.search(path.name))
    file = read_file(source)
    if not file.content.startswith(_ZIP_SIGNATURE):
        return [file]
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            members = [each for each in archive.infolist() if _OUTPUT_NAME.search(each.filename)]
            if len(members) > _MOST_FILES or sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(
                    f"{file.name} has over {_MOST_FILES} outputs or {MAX_BYTES >> 20} MB of them. Split it."
                )
            return [read_file(File(member.filename, archive.read(member))) for member in members]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError) as error:
        raise InputError(f"{file.name} is a damaged or locked zip file ({error}). Pack it again.") from error


def read_raspa(
    sources: Source | Sequence[Source], species: Sequence[str], *, components: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Results for `Campaign.tell` from the outputs of RASPA 2 or 3.

    Parameters
    ----------
    sources : path, bytes or a list of them
        Output files, or folders or zips that hold them.
    species : sequence of str
        The campaign's gases. RASPA's components are matched to them by name or formula, and cations are left out.
    components : mapping, optional
        RASPA's name for each gas that cannot be matched so, as in `{"A": "methane"}`.

    Returns
    -------
    DataFrame
        Conditions in Pa and K, and absolute loadings in mg/g. A simulation that has not finished is left out, with a
        note, so that its point stays pending.

    Examples
    --------
    With a folder of your own outputs:

    >>> from chemwidgets import adsorption
    >>> results = adsorption.read_raspa("finished-runs/", ["CO2", "CH4"])  # doctest: +SKIP
    """
    results, unfinished = Measurements.none(len(species)), []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        for file in _outputs_in(cast(Source, source)):
            if (found := read_output(file, species, components or {})) is None:
                unfinished.append(file.name)
            else:
                results += found
    notes = [f"Not finished, and so left out: {listing(unfinished)}."] if unfinished else []
    if not len(results):
        raise InputError(" ".join(["No finished RASPA output (output_*.data or output_*.txt) was found.", *notes]))
    return annotate(results_table(results, species, "mg/g"), notes=notes)
