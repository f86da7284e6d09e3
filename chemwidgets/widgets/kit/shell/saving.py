"""The work as a file. A setting is written out again only when it has changed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from functools import partial
from typing import Any

import pandas as pd
from pydantic import BaseModel

from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.saved_work import dump_in_steps, work_pieces
from chemwidgets.common.tables import source_name
from chemwidgets.widgets.kit.state import State


class WorkFile:
    def __init__(self, tool: str, state: State) -> None:
        self._tool, self._state = tool, state
        self._dumped: dict[str, tuple[Any, bytes]] = {}

    def writer(self, panel: str) -> Callable[[Progress], list[bytes]]:
        """The work of writing the file, in pieces, from the state as it is now. It can run in any thread."""
        return partial(self._pieces, self._state.snapshot(), panel)

    def _pieces(self, settings: Mapping[str, Any], panel: str, progress: Progress) -> list[bytes]:
        dumped = {name: self._dump(name, value, progress) for name, value in settings.items()}
        return work_pieces(self._tool, dumped, panel)

    def _dump(self, name: str, value: Any, progress: Progress) -> bytes:
        known = self._dumped.get(name)
        if known is None or known[0] is not value:
            text = dump_in_steps(partial(self._state.declared[name].dump, value), progress)
            known = self._dumped[name] = value, text
        return known[1]


def file_names(setting: object) -> Iterator[str]:
    """Those of the files and tables in a setting, at any depth."""
    if isinstance(setting, File):
        yield setting.name
    elif isinstance(setting, pd.DataFrame):
        yield source_name(setting)
    elif isinstance(setting, tuple):
        for part in setting:
            yield from file_names(part)
    elif isinstance(setting, BaseModel) or is_dataclass(setting):
        yield from file_names(tuple(getattr(setting, "__dict__", {}).values()))
