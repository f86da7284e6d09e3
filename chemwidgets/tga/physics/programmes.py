"""Temperature programmes of ramps and holds."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, whole_number
from chemwidgets.tga import checks

MAX_STEPS = 200
_SAMPLES_IN_HOLD = 200


@dataclass(frozen=True)
class Programme:
    """A temperature programme. Chain `ramp` and `hold` to it.

    Parameters
    ----------
    start : float
        The first temperature, in K.
    corners : tuple of (float, float)
        The time (s) and the temperature (K) at the end of each step so far.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.Programme(300).ramp(to=600, rate=10).hold(minutes=30).corners
    ((1800.0, 600.0), (3600.0, 600.0))
    """

    start: float
    corners: tuple[tuple[float, float], ...] = ()  # the time (s) and temperature (K) at the end of each step

    def __post_init__(self) -> None:
        checks.kelvin(self.start, "The starting temperature")
        whole_number(len(self.corners), "The number of steps", 0, MAX_STEPS)

    def ramp(self, to: float, rate: float) -> "Programme":
        """Add a step that heats or cools.

        Parameters
        ----------
        to : float
            The temperature at its end, in K.
        rate : float
            In K/min. It is above 0 for cooling too.

        Returns
        -------
        Programme
            A longer one. This one is unchanged.
        """
        to, rate = checks.kelvin(to, "The end of a ramp"), checks.number(rate, "A heating rate", 1e-4, 1e6, "K/min")
        return self._then(60 * abs(to - self._end[1]) / rate, to)

    def hold(self, minutes: float) -> "Programme":
        """Add a step at the last temperature.

        Parameters
        ----------
        minutes : float
            How long it lasts.

        Returns
        -------
        Programme
            A longer one. This one is unchanged.
        """
        return self._then(60 * checks.number(minutes, "A hold", 0, 1e9, "min"), self._end[1])

    def sample(self, step: float = 1.0) -> tuple[Floats, Floats]:
        """Points along the programme.

        Parameters
        ----------
        step : float
            The most K between two points on a ramp. A hold has 200 points.

        Returns
        -------
        time, temperature : ndarray
            In s and K.
        """
        step = checks.number(step, "step", 0.01, 100, "K")
        if not self.corners:
            raise InputError("The programme has no steps. Add a ramp or a hold.")
        corners = np.array([(0.0, self.start), *self.corners])
        counts = [int(np.ceil(abs(rise) / step - 1e-9)) or _SAMPLES_IN_HOLD for rise in np.diff(corners[:, 1])]
        steps = [np.linspace(corners[at], corners[at + 1], count + 1)[1:] for at, count in enumerate(counts)]
        time, temperature = np.vstack([corners[:1], *steps]).T
        return time, temperature

    @property
    def _end(self) -> tuple[float, float]:
        return self.corners[-1] if self.corners else (0.0, float(self.start))

    def _then(self, seconds: float, temperature: float) -> "Programme":
        return Programme(self.start, (*self.corners, (self._end[0] + seconds, temperature))) if seconds else self


def ramp(rate: float, start: float = 293.15, stop: float = 823.15) -> Programme:
    """A programme of one constant ramp, by default from 20 to 550 °C.

    Parameters
    ----------
    rate : float
        In K/min.
    start, stop : float
        In K.

    Returns
    -------
    Programme
        To which more steps can be chained.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.ramp(10, 300, 600).corners
    ((1800.0, 600.0),)
    """
    return Programme(start).ramp(stop, rate)
