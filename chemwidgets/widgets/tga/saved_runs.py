"""How a run is kept in saved work."""

from typing import Annotated, Literal

from pydantic import BaseModel, PlainSerializer, PlainValidator

from chemwidgets.common.reading import Reading
from chemwidgets.common.saved_work import SavedArray
from chemwidgets.tga import Run


class _Run(BaseModel):
    name: str
    first_mass: float | None
    mass_unit: str
    sample_mass: float | None
    stated_rates: tuple[float, ...]
    instrument: str
    atmosphere: tuple[tuple[float, Literal["inert", "oxidising"]], ...] = ()
    notes: tuple[str, ...]
    source: str = ""
    understood: Reading | None = None
    time: SavedArray
    temperature: SavedArray
    mass: SavedArray


def _load(value: object) -> Run:
    return value if isinstance(value, Run) else Run(**dict(_Run.model_validate(value)))


def _dump(run: Run) -> _Run:
    return _Run.model_validate(run, from_attributes=True)


SavedRun = Annotated[Run, PlainValidator(_load), PlainSerializer(_dump)]
