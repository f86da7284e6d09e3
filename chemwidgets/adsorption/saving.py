"""A saved campaign. It is a part of the dashboard's saved work, so that each opens the other's files."""

from collections.abc import Mapping

from pydantic import BaseModel, ValidationError

from chemwidgets.adsorption.protocols import ProtocolName
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import FilePath, Source, atomic_write
from chemwidgets.common.saved_work import SavedTable, first_fault, read_work, work_pieces

TOOL = "adsorption"


class Settings(BaseModel):
    table: SavedTable
    species: tuple[str, ...]
    replay: bool = False
    protocol: ProtocolName = "default"
    kernel: str | None = None
    seed: int = 0
    target: float = 5.0
    unit: str | None = None
    molar_masses: Mapping[str, float] = {}
    results: SavedTable | None = None
    pending: tuple[tuple[int, int], ...] = ()


def write_settings(settings: Settings, path: FilePath) -> None:
    from pydantic_core import to_json

    pieces = work_pieces(TOOL, {name: to_json(value) for name, value in settings.model_dump().items()})
    with atomic_write(path) as stream:
        stream.writelines(pieces)


def read_settings(source: Source) -> Settings:
    try:
        return Settings.model_validate(read_work(source, TOOL))
    except ValidationError as error:
        raise InputError(f"The saved campaign is damaged ({first_fault(error)}).") from error
