"""Following each peak of the loss rate from one heating rate to the next."""

from collections.abc import Sequence

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.measured.steps import Curve
from chemwidgets.tga.model_free.slices import Course

_SAME_CONVERSION = 0.15
_LEAST_SHARE = 0.04  # of the loss: a smaller peak is moved by drift, and by its neighbours


def followed_peaks(courses: Sequence[Course], smoothing: float) -> list[tuple[float, Floats]]:
    """For each peak, its mean conversion, and its temperature (K) in each run, or NaN where it does not show.

    A peak's height and temperature change with the heating rate, but the conversion at which it comes hardly does.
    """
    found = [_peaks(course, smoothing) for course in courses]
    reference = max(found, key=len)[:, 0]
    followed = np.full((len(reference), len(courses), 2), np.nan)
    for run, peaks in enumerate(found):
        distances = np.abs(peaks[:, :1] - reference)
        for at, nearest in enumerate(distances.argmin(axis=0) if len(peaks) else ()):
            if distances[nearest].argmin() == at and distances[nearest, at] < _SAME_CONVERSION:
                followed[at, run] = peaks[nearest]
    return [(float(np.nanmean(each[:, 0])), each[:, 1]) for each in followed]


def _peaks(course: Course, smoothing: float) -> Floats:
    """A row a peak within the stretch: its conversion and its temperature."""
    stretch, curve = course.stretch, Curve(course.stretch.run, smoothing)
    steps = [curve.step(*limits) for limits in curve.find_peaks(stretch.time[0], stretch.time[-1])]
    rows = [
        (
            np.interp(step.peak_time, stretch.time, course.conversion),
            stretch.run.peak_temperature((step.from_temperature, step.to_temperature), smoothing),
        )
        for step in steps
        if step.from_temperature + 2 < step.peak_temperature < step.to_temperature - 2
        and step.loss > _LEAST_SHARE * course.loss * stretch.dry_mass
    ]
    return np.array(rows).reshape(-1, 2)
