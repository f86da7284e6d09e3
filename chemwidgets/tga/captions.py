"""The words by which figures and tables name their runs, and a table that carries them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self
from zlib import crc32

import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga.measured.runs import Run
from chemwidgets.tga.physics.programmes import Programme

SIMULATED_MATERIAL = Caption("Simulated material")
_LONGEST_LABEL = 22
_LONGEST_LIST = 50


@dataclass(frozen=True)
class MarkedCaption(Caption):
    """Its files' names have a `mark` after the data's: a short code for what they are too short to tell apart."""

    mark: str = ""

    def file_name(self, title: str, ending: str) -> str:
        return super().file_name(title, ending).replace("_", f"_{self.mark}_", 1)


def marked(caption: Caption, *settings: object) -> MarkedCaption:
    """With a mark that changes with any of these settings. A list of runs counts by their data."""

    def text(setting: object) -> str:
        if isinstance(setting, Sequence) and setting and all(isinstance(each, Run) for each in setting):
            return repr([(run.name, len(run.time), f"{run.mass.mean():.7f}") for run in setting])
        return repr(setting)

    code = crc32("".join([getattr(caption, "mark", ""), *map(text, settings)]).encode(errors="replace"))
    return MarkedCaption(caption.data, caption.response, caption.held, caption.details, f"{code % 16**5:05x}")


class CaptionedTable(pd.DataFrame):
    """A result that is a DataFrame. Whatever is computed from it is a plain one."""

    _metadata: ClassVar[list[str]] = ["caption", "confidence"]
    caption: Caption
    confidence: float

    @classmethod
    def of(cls, table: pd.DataFrame, caption: Caption, confidence: float) -> Self:
        """Make this kind of result from a plain table.

        Parameters
        ----------
        table : DataFrame
            Its columns, with their units and notes.
        caption : Caption
            How figures and downloads name it.
        confidence : float
            Of its limits.

        Returns
        -------
        DataFrame
            Of this class.
        """
        result = cls(table)
        result.attrs, result.caption, result.confidence = table.attrs, caption, confidence
        return result

    def arrays(self, *names: str) -> list[Floats]:
        """Columns as arrays, which is quicker than taking each as a Series.

        Parameters
        ----------
        *names : str
            Of the columns.

        Returns
        -------
        list of ndarray
            In that order.
        """
        values = self.to_numpy()
        return [values[:, self.columns.get_loc(name)].astype(float) for name in names]


def caption_of(runs: Sequence[Run], response: str = "") -> Caption:
    """It names their files and their measured heating rates."""
    names = dict.fromkeys("Simulated runs" if run.instrument == "simulated" else run.source or run.name for run in runs)
    rates = listing((figures(run.heating_rate) for run in runs), 12)
    data = listing(names)
    if len(data) > _LONGEST_LIST and len(names) > 1:
        data = f"{next(iter(names))} and {len(names) - 1} more"
    return Caption(data, response, details=(f"Measured at {rates} K/min",))


def run_labels(runs: Sequence[Run], numbers: Sequence[int] | None = None) -> list[str]:
    """Each run by its number and measured rate, since a file's name may be long, or wrong; or by its own label."""

    def label(run: Run) -> str:
        is_labelled = bool(run.source) and not run.name.startswith(run.source.partition(" (")[0])
        return (
            run.name[:_LONGEST_LABEL] if is_labelled or not run.heating_rate else f"{figures(run.heating_rate)} K/min"
        )

    return [f"{number}: {label(run)}" for number, run in zip(numbers or range(1, len(runs) + 1), runs, strict=True)]


def celsius_range(window: tuple[float, float]) -> str:
    return f"{window[0] - ZERO_CELSIUS:.0f} to {window[1] - ZERO_CELSIUS:.0f} °C"


def describe_programme(programme: Programme) -> str:
    """Such as '25 °C, 20 K/min to 280 °C, 60 min hold'."""
    steps, (then, before) = [f"{figures(programme.start - ZERO_CELSIUS, 4)} °C"], (0.0, programme.start)
    for time, kelvin in programme.corners:
        minutes = (time - then) / 60
        ramp = f"{figures(abs(kelvin - before) / minutes, 4)} K/min to {figures(kelvin - ZERO_CELSIUS, 4)} °C"
        steps.append(f"{figures(minutes, 4)} min hold" if kelvin == before else ramp)
        then, before = time, kelvin
    return ", ".join(steps if len(steps) <= 8 else [*steps[:7], f"{len(steps) - 7} more steps"])
