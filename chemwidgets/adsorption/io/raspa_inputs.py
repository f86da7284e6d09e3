"""RASPA's inputs, written from one of the user's own: simulation.input for RASPA 2, simulation.json for RASPA 3."""

import io
import json
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from chemwidgets.adsorption.io.gases import match_gases
from chemwidgets.adsorption.points import Point
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File, FilePath, decode, read_file

INPUT_NAMES = {2: "simulation.input", 3: "simulation.json"}
_SUPPORTING = (".def", ".cif", ".block", ".json")
_RESTARTS = "RestartInitial/System_0"
_RESTART = re.compile(r"(restart_.+_\d+\.\d+\.\d+)_([\d.]+)_(\d+\.?\d*(?:e[-+]\d+)?)")  # then temperature and pressure
_COMPONENT = re.compile(r"(?im)^([ \t]*Component[ \t]+\d+[ \t]+MoleculeName[ \t]+(\S+).*)$")


def _line(keyword: str, value: str = "") -> re.Pattern[str]:
    return re.compile(rf"(?im)^([ \t]*{keyword})\b[ \t]*{value}.*$")


def _base_name(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).name


def _is_input(file: File) -> bool:
    name = _base_name(file.name).lower()
    if name.endswith(".json"):
        return b'"systems"' in file.content.lower()
    return not (name.endswith(_SUPPORTING) or _RESTART.fullmatch(name))


def _key(settings: Mapping[str, Any], name: str) -> str:
    """RASPA 3 takes a keyword in any case."""
    return next((key for key in settings if key.lower() == name.lower()), name)


def _value(settings: Mapping[str, Any], name: str) -> Any:
    return settings.get(_key(settings, name))


@dataclass(frozen=True)
class Template:
    """An input that works, with the files that it needs. Only numbers are ever written into it.

    `components` has RASPA's name for any of a campaign's gases that it cannot be matched to by name or formula.
    """

    text: str
    supporting: Mapping[str, bytes]
    components: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, files: Sequence[File], components: Mapping[str, str] | None = None) -> "Template":
        """From the input, and any .def, .cif, .block, .json and restart files."""
        inputs = list(filter(_is_input, files))
        if len(inputs) > 1:  # such as a script that runs it
            inputs = [file for file in inputs if _base_name(file.name) in INPUT_NAMES.values()]
        if len(inputs) != 1:
            raise InputError("Give one simulation.input or simulation.json, with the files that it needs.")
        text = "\n".join(decode(inputs[0]).splitlines()) + "\n"
        supporting = {_base_name(file.name): file.content for file in files if not _is_input(file)}
        template = cls(text, supporting, dict(components or {}))
        if template.version == 2 and inputs[0].name.lower().endswith(".json"):
            raise InputError(f"{inputs[0].name} must be plain JSON, which begins with {{.")
        if template.version == 2 and (len(_line("ExternalPressure").findall(text)) != 1 or not _COMPONENT.search(text)):
            raise InputError(f"{inputs[0].name} needs one ExternalPressure line, and 'Component 0 MoleculeName ...'.")
        return template

    @classmethod
    def read(cls, path: FilePath, components: Mapping[str, str] | None = None) -> "Template":
        """From an input file, or a folder that has one, with the files beside it and its restart files."""
        main = Path(path)
        if main.is_dir():
            found = [main / name for name in INPUT_NAMES.values() if (main / name).exists()]
            if len(found) != 1:
                raise InputError(f"{main} must hold either a simulation.input or a simulation.json. Or name the file.")
            main = found[0]
        beside = [each for each in sorted(main.parent.glob("*")) if each.suffix.lower() in _SUPPORTING]
        restarts = [*main.parent.glob(f"{_RESTARTS}/restart_*"), *main.parent.glob("output/restart_*.json")]
        given = read_file(main)
        restarts = [each for each in sorted(restarts) if each.suffix != ".json" or each.stem.encode() in given.content]
        return cls.of([given, *(file for file in map(read_file, beside + restarts) if not _is_input(file))], components)

    @property
    def version(self) -> int:
        """RASPA's."""
        return 3 if self.text.lstrip().startswith("{") else 2

    def files(self, point: Point, species: Sequence[str]) -> dict[str, bytes]:
        """The contents of one point's folder, by their paths in it."""
        if len(species) == 1 and point.composition != 1:
            raise InputError("To simulate a mixture with RASPA, name both gases as the campaign's species.")
        return (self._files_2 if self.version == 2 else self._files_3)(point, species)

    def check(self, species: Sequence[str]) -> None:
        """Refuse a template that does not suit these gases, or ask which is which."""
        self.files(Point(1.0, 1.0 if len(species) < 3 else np.eye(len(species))[0], None), species)

    def _fractions(self, gases: Sequence[str], point: Point, species: Sequence[str]) -> list[float]:
        if len(gases) != len(species):
            raise InputError(
                f"The RASPA template has {len(gases)} components that are gases ({listing(gases) or 'none'}), "
                f"and the campaign has {listing(species)}."
            )
        places = match_gases(gases, species, self.components, "The RASPA template")
        return [float(f"{point.fractions[place]:.12g}") for place in places]

    def _files_2(self, point: Point, species: Sequence[str]) -> dict[str, bytes]:
        text = _line("ExternalPressure").sub(rf"\1 {point.pressure:.12g}", self.text)
        if point.temperature is not None:
            text, found = _line("ExternalTemperature").subn(rf"\1 {point.temperature:.12g}", text)
            if not found:
                raise InputError("The RASPA template needs an ExternalTemperature line.")
        top, *rest = _COMPONENT.split(text)
        headings, names, bodies = rest[::3], rest[1::3], rest[2::3]
        gases = [place for place, body in enumerate(bodies) if not _line("ExtraFrameworkMolecule", "yes").search(body)]
        for place, fraction in zip(
            gases, self._fractions([names[each] for each in gases], point, species), strict=True
        ):
            body = re.sub(r"(?im)^[ \t]*MolFraction\b.*\n", "", bodies[place])
            bodies[place] = f"\n            MolFraction {fraction:.12g}{body}"
        text = top + "".join(map("".join, zip(headings, bodies, strict=True)))
        files = {name: content for name, content in self.supporting.items() if not _RESTART.fullmatch(name)}
        if _line("RestartFile", "yes").search(text):
            files |= self._restart_2(point)
        return files | {INPUT_NAMES[2]: text.encode()}

    def _restart_2(self, point: Point) -> dict[str, bytes]:
        """The restart file of the nearest pressure, under the name that RASPA looks for at this point."""
        restarts = list(filter(None, map(_RESTART.fullmatch, self.supporting)))
        if not restarts:
            raise InputError(f"The RASPA template has 'RestartFile yes', so it needs its file from {_RESTARTS}.")
        nearest = min(restarts, key=lambda name: abs(np.log((float(name[3]) + 1e-30) / point.pressure)))
        name = f"{nearest[1]}_{point.temperature or float(nearest[2]):f}_{point.pressure:g}"
        return {f"{_RESTARTS}/{name}": self.supporting[nearest[0]]}

    def _files_3(self, point: Point, species: Sequence[str]) -> dict[str, bytes]:
        try:
            settings = json.loads(self.text)
            (system,) = _value(settings, "Systems")
            gases = [each for each in _value(settings, "Components") if _is_swapped(each)]
            names, restart = [str(_value(each, "Name")) for each in gases], _value(system, "RestartFileName")
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"simulation.json must be JSON with one system and its components ({error}).") from error
        system[_key(system, "ExternalPressure")] = float(f"{point.pressure:.12g}")
        if point.temperature is not None:
            system[_key(system, "ExternalTemperature")] = float(f"{point.temperature:.12g}")
        for gas, fraction in zip(gases, self._fractions(names, point, species), strict=True):
            gas[_key(gas, "MolFraction")] = fraction
        if restart:
            name = system[_key(system, "RestartFileName")] = _base_name(str(restart))
            if not {name, f"{name}.json"} & set(self.supporting):
                raise InputError(f"The RASPA template needs its restart file, {name}.")
        settings.pop(_key(settings, "RestartFromBinaryFile"), None)  # it would carry on at the old conditions
        return {**self.supporting, INPUT_NAMES[3]: json.dumps(settings, indent=2).encode()}

    def batch(self, points: Floats, species: Sequence[str]) -> bytes:
        """A zip with a folder for each point, ready for RASPA."""
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for point in map(Point.of, points):
                folder = "_".join(
                    mark + "-".join(f"{each:.9g}" for each in np.ravel(value))
                    for mark, value in zip("PxT", point, strict=True)
                    if value is not None
                )
                for name, content in self.files(point, species).items():
                    archive.writestr(f"{folder}/{name}", content)
        return stream.getvalue()


def _is_swapped(component: Mapping[str, Any]) -> bool:
    """A cation, or a molecule whose number is fixed, is no gas."""
    swaps = (value for key, value in component.items() if "swap" in key.lower())
    return str(_value(component, "Type")).lower() != "cation" and any(swaps)
