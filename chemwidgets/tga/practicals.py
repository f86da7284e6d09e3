"""The exercises of the practical. Each answer is worked out from the student's data, never stored."""

from functools import cache
from types import SimpleNamespace

from chemwidgets import tga
from chemwidgets.common.exercises import Exercise, near


@cache
def _fit() -> tga.Fit:
    return tga.fit(tga.example())


def _shift() -> float:
    material = tga.Material([tga.Component.from_peak(0.005, 573.15)])
    slow, fast = (material.simulate(tga.ramp(rate)).as_run().peak_temperature() for rate in (5, 40))
    return fast - slow


def _is_impostor(material: tga.Material) -> bool:
    original = tga.Material([tga.Component.from_peak(0.002, 600)])
    masses = [each.simulate(tga.ramp(5)).mass for each in (original, material)]
    other_energy = material.components[0].E > 1.25 * original.components[0].E
    return len(material.components) == 1 and other_energy and abs(masses[0] - masses[1]).max() < 0.035


kinetics = SimpleNamespace(
    shift=Exercise(
        lambda answer: abs(float(answer) - _shift()) < 1,
        "Simulate tga.ramp(5) and tga.ramp(40), and subtract the temperatures at which .rate is highest.",
        "Faster heating leaves less time at each temperature. The higher E is, the smaller the shift.",
    ),
    impostor=Exercise(
        _is_impostor,
        "A rate of 0.0026 raises E by 30% and narrows the peak. Widen it with an order near 1.4, and move it 3 K down.",
        "One curve cannot tell these two apart. At 40 K/min they differ: try it.",
    ),
    moisture=Exercise(
        lambda answer: abs(float(answer) - 100 * (1 - _fit().errors["dry_mass"].mean())) < 0.4,
        "Take the mass of any run where the curves are level, near 410 K, from 1, and give it in %.",
        "Water is no part of the pyrolysis, so fractions are stated on the dry mass.",
    ),
    kissinger=Exercise(
        lambda answer: near(answer, tga.isoconversional(tga.example(), "kissinger")["E"].iloc[0] / 1000, 0.03),
        "np.polyfit(1 / peaks, np.log(rates / peaks**2), 1)[0] is −E/R, with R = 8.314. Give kJ/mol.",
        "That is the E of the tallest peak alone. It says nothing of the shoulder or the tail.",
    ),
    count=Exercise(
        lambda answer: answer == _fit().n_components,
        "Read result.selection: after which count does held_out_rmse stop falling by a tenth?",
        "The error on the fitted runs always falls with more components. Only a left-out run can say when to stop.",
    ),
    lifetime=Exercise(
        lambda answer: near(answer, _fit().time_to_loss(0.05, 473.15)["time"] / 3600, 0.05),
        "result.time_to_loss takes a fraction and a temperature in K, and gives seconds.",
        "Look at low and high too. The further below the measured range, the wider they get.",
    ),
)
