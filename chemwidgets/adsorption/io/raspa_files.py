"""RASPA 2's files: inputs written from the user's own, and loadings read from outputs."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import cast

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.grids import results_table
from chemwidgets.adsorption.points import Measurements, Point
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import MAX_BYTES, File, FilePath, Source, decode, read_file
from chemwidgets.common.tables import annotate

INPUT_NAME = "simulation.input"
_SUPPORTING = (".def", ".cif", ".block")
_MOST_FILES = 2000
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?nan)"
_COMPONENT = re.compile(r"(?im)^[ \t]*Component[ \t]+\d+[ \t]+MoleculeName[ \t]+(\S+).*$")
_ZIP_SIGNATURE = b"PK\x03\x04"


def _order(components: Sequence[str], species: Sequence[str], where: str) -> list[int]:
    """For each species, its component: by name if either name matches, and otherwise in order."""
    if len(components) != len(species):
        raise InputError(f"{where} has {len(components)} components, and the campaign has {listing(species)}.")
    ours, theirs = ([name.casefold() for name in names] for names in (species, components))
    crossed = len(ours) == 2 and (ours[0] == theirs[1] or ours[1] == theirs[0])
    return [1, 0] if crossed else list(range(len(ours)))


def _line(keyword: str) -> re.Pattern[str]:
    return re.compile(rf"(?im)^([ \t]*{keyword})\b.*$")


@dataclass(frozen=True)
class Template:
    """A simulation.input that works, with the files that it needs. Only numbers are ever written into it."""

    text: str
    supporting: Mapping[str, bytes]

    @classmethod
    def of(cls, files: Sequence[File]) -> "Template":
        """The one file that is not a .def, .cif or .block is the input."""
        inputs = [file for file in files if not file.name.lower().endswith(_SUPPORTING)]
        if len(inputs) != 1:
            raise InputError(f"Give one {INPUT_NAME}, with any .def, .cif and .block files that it needs.")
        text = "\n".join(decode(inputs[0]).splitlines()) + "\n"
        if len(_line("ExternalPressure").findall(text)) != 1 or not _COMPONENT.search(text):
            raise InputError(f"{inputs[0].name} needs one ExternalPressure line, and 'Component 0 MoleculeName ...'.")
        names = {PurePosixPath(file.name.replace("\\", "/")).name: file for file in files if file is not inputs[0]}
        return cls(text, {name: file.content for name, file in names.items()})

    @classmethod
    def read(cls, path: FilePath) -> "Template":
        """An input file, or a folder that has a simulation.input, with the .def, .cif and .block files beside it."""
        main = Path(path, INPUT_NAME) if Path(path).is_dir() else Path(path)
        beside = [each for each in sorted(main.parent.glob("*")) if each.suffix.lower() in _SUPPORTING]
        return cls.of([read_file(each) for each in (main, *beside)])

    def files(self, point: Point, species: Sequence[str]) -> dict[str, bytes]:
        """The contents of one point's folder."""
        order = _order(_COMPONENT.findall(self.text), species, "The RASPA template")
        if len(species) == 1 and point.composition != 1:
            raise InputError("To simulate a mixture with RASPA, name both gases as the campaign's species.")
        text = _line("ExternalPressure").sub(rf"\1 {point.pressure:.12g}", self.text)
        if point.temperature is not None:
            text, found = _line("ExternalTemperature").subn(rf"\1 {point.temperature:.12g}", text)
            if not found:
                raise InputError("The RASPA template needs an ExternalTemperature line.")
        fractions = (f"{(point.composition, 1 - point.composition)[gas]:.12g}" for gas in order)
        text = re.sub(r"(?im)^[ \t]*MolFraction\b.*\n", "", text)
        text = _COMPONENT.sub(lambda line: f"{line[0]}\n            MolFraction {next(fractions)}", text)
        return {**self.supporting, INPUT_NAME: text.encode()}

    def batch(self, points: Floats, species: Sequence[str]) -> bytes:
        """A zip with a folder for each point, ready for `simulate`."""
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for point in map(Point.of, points):
                folder = "_".join(
                    f"{mark}{value:.9g}" for mark, value in zip("PxT", point, strict=True) if value is not None
                )
                for name, content in self.files(point, species).items():
                    archive.writestr(f"{folder}/{name}", content)
        return stream.getvalue()


def is_output(file: File) -> bool:
    """Whether a file is meant as RASPA's output, or as a zip of them, rather than as a table."""
    is_zip = file.content.startswith(_ZIP_SIGNATURE) and b"xl/workbook" not in file.content
    return is_zip or file.name.lower().endswith(".data") or b"RASPA" in file.content[:500]


def read_output(file: File, species: Sequence[str]) -> Measurements | None:
    """The conditions and absolute loadings, in mg/g, of one simulation; None if it did not finish."""
    text = decode(file)
    if "Simulation finished" not in text and ("RASPA" in text[:500] or not text):
        return None
    conditions = [re.search(rf"(?m)^External {name}: +{_NUMBER} \[", text) for name in ("Pressure", "temperature")]
    if not (conditions[0] and conditions[1]):
        raise InputError(f"{file.name} is not an output of RASPA 2. Give the .data files of Output/System_0.")
    components = re.findall(r"(?m)^Component \d+ \[(.+)\] \(Adsorbate molecule\)", text)
    order = _order(components, species, file.name)
    fractions = re.findall(rf"(?m)^[ \t]*MolFraction: +{_NUMBER}", text)
    loadings = re.findall(rf"Average loading absolute \[milligram/gram framework\] +{_NUMBER} \+/- +{_NUMBER}", text)
    if not len(fractions) == len(loadings) == len(components):
        raise InputError(f"{file.name} lacks a mole fraction or a loading for some component. Is it a GCMC run?")
    point = [float(conditions[0][1]), float(fractions[order[0]]), float(conditions[1][1])]
    uptakes, errors = np.array(loadings, dtype=float)[order].T
    return Measurements(np.array([point]), uptakes[None], errors[None])


def _outputs_in(source: Source) -> Iterable[File]:
    if isinstance(source, str | Path) and Path(source).is_dir():
        return map(read_file, sorted(Path(source).rglob("output_*.data")))
    file = read_file(source)
    if not file.content.startswith(_ZIP_SIGNATURE):
        return [file]
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            members = [
                each for each in archive.infolist() if re.search(r"(?:^|[/\\])output_[^/\\]*\.data$", each.filename)
            ]
            if len(members) > _MOST_FILES or sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(
                    f"{file.name} has over {_MOST_FILES} outputs or {MAX_BYTES >> 20} MB of them. Split it."
                )
            return [File(member.filename, archive.read(member)) for member in members]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError) as error:
        raise InputError(f"{file.name} is a damaged or locked zip file ({error}). Pack it again.") from error


def read_raspa(sources: Source | Sequence[Source], species: Sequence[str]) -> pd.DataFrame:
    """Results for `Campaign.tell` from RASPA's output files, or from folders or zips that hold them.

    A simulation that has not finished is left out, with a note, so that its point stays pending.
    """
    results, unfinished = Measurements.unknown(np.empty((0, 3)), len(species)), []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        for file in _outputs_in(cast(Source, source)):
            if (found := read_output(file, species)) is None:
                unfinished.append(file.name)
            else:
                results += found
    notes = [f"Not finished, and so left out: {listing(unfinished)}."] if unfinished else []
    if not len(results):
        raise InputError(" ".join(["No finished RASPA output (output_*.data) was found.", *notes]))
    return annotate(results_table(results, species, "mg/g"), notes=notes)
