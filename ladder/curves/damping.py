"""The damping at which the chain needs no push at all.

With no push, z = a + b·e^(−κt). On one view or another that is a power law with a floor or an offset, a logarithm, or
an exponential approach to a limit. No fixed list of dampings comes close enough to clean data that follow such a law.
"""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.curves.chain import MOST_DAMPING, Basis, Observations, Prior, glide

_ZOOMED = np.linspace(-1, 1, 33)
_SEARCHED = _ZOOMED * math.asinh(MOST_DAMPING)  # asinh κ
_ZOOMS = 2
_USUAL_DAMPING = 5.0  # the scale of κ's Cauchy prior
_ODDS = 0.15  # of a law against all the listed dampings together
_STEP = 1.5  # standard errors between the three dampings that stand for κ's posterior
_VAGUEST = 3.0  # a standard error of κ at which the listed dampings serve as well
_LEAST_COUNT = 5
_HOPELESS = 30.0  # in the sum of squares, over the noise's variance


def priors(basis: Basis, seen: Observations, noise: float) -> list[Prior]:
    """Around the best κ, if its law fits about as well as a curve that leaves this `noise`."""
    count, weight = seen.copies.sum(), seen.precision * seen.copies
    if count < _LEAST_COUNT:
        return []
    z = seen.z - weight @ seen.z / weight.sum()
    gram, pull, total = basis.gram(weight), basis.gather(weight * z), weight @ z**2
    shares = basis.gather(weight) / weight.sum()

    def squares(dampings: Floats) -> Floats:
        column = dampings[:, None]
        values = glide(column, basis.knots - (column < 0))  # from the end at which nothing grows
        states = np.empty((dampings.size, basis.size))
        states[:, ::2], states[:, 1::2] = values, 1 - column * values
        states[:, ::2] -= (states @ shares)[:, None]
        return total - (states @ pull) ** 2 / (np.vecdot(states @ gram, states) + 1e-300)

    searched = _SEARCHED
    for _ in range(1 + _ZOOMS):
        best = int(squares(np.sinh(searched)).argmin())
        if best in (0, searched.size - 1):
            return []
        damping, searched = math.sinh(searched[best]), searched[best] + (searched[1] - searched[0]) * _ZOOMED
    step = 0.01 * math.hypot(1, damping)
    before, least, after = squares(damping + step * np.arange(-1.0, 2.0))
    bend = before - 2 * least + after
    if bend <= 0:
        return []
    damping -= step * (after - before) / (2 * bend)
    least = max(least - (after - before) ** 2 / (8 * bend), 1e-14 * total)
    variance = max(least / (count - 3), 1.0 if seen.known else 0.0)
    error = step * math.sqrt(2 * variance / bend)
    if least > (count + _HOPELESS) * noise**2 or not 0 < error < _VAGUEST:
        return []
    density = 1 / (math.pi * _USUAL_DAMPING * (1 + (damping / _USUAL_DAMPING) ** 2))
    log_weight = math.log(_ODDS * density * _STEP * error)
    return [Prior(damping + side * _STEP * error, 1.0, log_weight) for side in (-1, 0, 1)]
