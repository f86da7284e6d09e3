"""The saved-work file: one JSON object with a format version, a tool's name and its settings."""

import base64
import io
import json
import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, ValidationError
from pydantic_core import to_json

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, Source, decode, read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import annotate, notes_of, source_name, units_of
from chemwidgets.common.tables.origin import spellings, spreadsheet_rows, with_origin

FORMAT_VERSION = 1
MAX_BYTES = 1024 * 2**20  # the largest table that can be read, once spelt out as JSON
_VALUES_A_STEP = 20_000
_PLACEHOLDER = secrets.token_hex(16)
_long_lists: ContextVar[list[Iterator[list[Any]]] | None] = ContextVar("long_lists", default=None)


class Work(BaseModel):
    """`settings` are plain JSON values, and `panel` is the tab that was open."""

    format: Literal["chemwidgets"]
    version: int = Field(ge=1)
    tool: str
    panel: str = ""
    settings: dict[str, Any]


def work_pieces(tool: str, settings: Mapping[str, bytes], panel: str = "") -> list[bytes]:
    """The file in pieces, one for each setting (given as JSON), so that a copy can be updated in part."""
    opening = json.dumps({"format": "chemwidgets", "version": FORMAT_VERSION, "tool": tool, "panel": panel})
    pieces = [f'{opening[:-1]}, "settings": {{'.encode()]
    for position, (name, value) in enumerate(settings.items()):
        pieces += [f"{',' if position else ''}\n{json.dumps(name)}: ".encode(), value]
    return [*pieces, b"\n}}\n"]


def dump_in_steps(dump: Callable[[], bytes], progress: Progress = silent) -> bytes:
    """What `dump`, a call of pydantic, returns, with each long column or array written a few values at a time.

    In one call, pydantic would stop every other thread for seconds, and hold each cell as a Python object.
    """
    lists: list[Iterator[list[Any]]] = []
    token = _long_lists.set(lists)
    try:
        opening, *rest = re.split(rf'"{_PLACEHOLDER}(\d+)"'.encode(), dump())
    finally:
        _long_lists.reset(token)
    stream = io.BytesIO()
    stream.write(opening)
    for done, (number, following) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
        for step, values in enumerate(lists[int(number)]):
            progress(done / len(lists), "Saving")
            stream.writelines([b"," if step else b"[", to_json(values, inf_nan_mode="strings")[1:-1]])
        stream.writelines([b"]", following])
    return stream.getvalue()


def _listed(values: Any, as_list: Callable[[Any], Any] = np.ndarray.tolist) -> Any:
    """An array or column as a list, or a placeholder if `dump_in_steps` will write it."""
    lists = _long_lists.get()
    if lists is None or values.size <= _VALUES_A_STEP:
        return as_list(values)
    rows, step = getattr(values, "iloc", values), max(_VALUES_A_STEP * len(values) // values.size, 1)
    lists.append(as_list(rows[start : start + step]) for start in range(0, len(values), step))
    return f"{_PLACEHOLDER}{len(lists) - 1}"


def looks_like_work(file: File) -> bool:
    """Whether a file is meant as saved work, whole or damaged."""
    opening = file.content[:400].replace(b"\0", b"").decode("ascii", "ignore")  # whatever its encoding
    return opening.lstrip().startswith("{") and '"chemwidgets"' in opening


def read_work(source: Source, tool: str) -> Work:
    """A file that `tool` saved."""
    file = read_file(source, max_bytes=MAX_BYTES)
    try:
        envelope = Work.model_validate_json(decode(file))
    except ValidationError as error:
        raise InputError(f"{file.name} is damaged, or is not saved chemwidgets work.", first_fault(error)) from error
    if envelope.version > FORMAT_VERSION:
        raise InputError(f"{file.name} was saved by a newer chemwidgets. Upgrade chemwidgets to open it.")
    if envelope.tool != tool:
        raise InputError(f"{file.name} belongs to the {envelope.tool!r} tool. Open it there.")
    return envelope


def first_fault(error: ValidationError) -> str:
    """A validation error in one line."""
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))


class _Column(BaseModel):
    name: str
    kind: Literal["float", "int", "text", "category"]
    values: list[int | float | str | None]
    categories: list[int | float | str] | None = None

    def series(self) -> pd.Series:
        dtypes: dict[str, Any] = {"float": float, "int": "int64", "text": object}
        return pd.Series(self.values, dtype=dtypes.get(self.kind) or pd.CategoricalDtype(self.categories))


class _Table(BaseModel):
    columns: list[_Column]
    units: dict[str, str]
    notes: list[str]
    source: str = ""
    rows: list[int] | None = None
    spellings: dict[str, dict[int, str]] = {}
    codes: dict[str, dict[str, float]] = {}


def _dump_column(name: str, column: pd.Series) -> dict[str, Any]:
    saved: dict[str, Any] = {"name": name}
    if isinstance(column.dtype, pd.CategoricalDtype):
        saved |= {"kind": "category", "categories": column.cat.categories.tolist()}
    elif column.dtype.kind in "iuf":
        saved["kind"] = "float" if column.dtype.kind == "f" or column.hasnans else "int"
    else:
        saved["kind"] = "text"

    def as_list(part: pd.Series) -> list[Any]:
        cells = part.astype(object).map(str, na_action="ignore") if saved["kind"] == "text" else part
        return cells.astype(object).where(cells.notna(), None).tolist()

    return saved | {"values": _listed(column, as_list)}


def _dump_table(table: pd.DataFrame) -> dict[str, Any]:
    columns = [_dump_column(str(name), column) for name, column in table.items()]
    rows = spreadsheet_rows(table)
    origin = {
        "source": source_name(table),
        "rows": None if rows is None else _listed(rows),
        "spellings": spellings(table),
        "codes": table.attrs.get("codes"),
    }
    saved = {"columns": columns, "units": units_of(table), "notes": list(notes_of(table))}
    return saved | {name: value for name, value in origin.items() if value}


def _load_table(value: object) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    saved = _Table.model_validate(value)
    if (
        len({len(values) for values in (saved.rows, *(each.values for each in saved.columns)) if values is not None})
        > 1
    ):
        raise ValueError("the columns differ in length")
    try:
        columns = {column.name: column.series() for column in saved.columns}
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from error
    table = annotate(pd.DataFrame(columns).infer_objects(), units=saved.units, notes=saved.notes)
    table.attrs["codes"] = saved.codes
    return with_origin(table, saved.source, None if saved.rows is None else np.array(saved.rows), saved.spellings)


def _load_array(value: Any) -> NDArray[np.float64]:
    try:
        return np.asarray(value, dtype=float)
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from error


class _File(BaseModel):
    name: str
    base64: str


def _load_file(value: object) -> File:
    if isinstance(value, File):
        return value
    saved = _File.model_validate(value)
    return File(saved.name, base64.b64decode(saved.base64, validate=True))


def _dump_file(file: File) -> dict[str, str]:
    return {"name": file.name, "base64": base64.b64encode(file.content).decode()}


SavedTable = Annotated[pd.DataFrame, PlainValidator(_load_table), PlainSerializer(_dump_table)]
"""A DataFrame that is saved with its units, notes and origin, and without its index."""

SavedArray = Annotated[NDArray[np.float64], PlainValidator(_load_array), PlainSerializer(lambda array: _listed(array))]
"""An array of floats."""

SavedFile = Annotated[File, PlainValidator(_load_file), PlainSerializer(_dump_file)]
"""An uploaded file, byte for byte."""
