"""Beyond positive data: lean on a plain power law wherever the chain cannot tell its own forecast from that.

The evidence rewards following every bend, and so carries the last one outward. On measured curves that bend is more
often chance than not. The constants were chosen on the tuned half of docs/benchmarks-curves.md.
"""

from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.learning.methods.auto.curve import TAIL_NODES, Curve

_WINDOW = 0.06  # the plain exponent is the chord over this share of the data's range,
_WINDOW_GROWTH = 0.15  # and over this share of the distance beyond them
_STRETCHES = 6  # of the range, over which the exponent is compared with its past
_RETURN = 0.2  # an exponent steeper than the whole range's returns to that over this share of the range
_FLATTENED = 0.3  # a fall that has lost this share of its steepest exponent is taken to be nearing a floor:
_FLOOR_LOSS = 0.3  # it loses this share of its exponent at once,
_FLOOR_DAMPING = 2.0  # and the rest at this rate in log x
_DOUBT = 0.3  # an exponent within this many standard errors of 0 is halved or more
_CLEAR = 1.5  # standard errors, at which the chain's departure from the plain forecast is half believed
_JOIN = 0.02  # the share of the range over which the forecast leaves the chain, so that the slope is continuous
_NOISE_DOUBT = 0.4  # the noise itself is extrapolated, and is allowed to grow by this share
_LEAST_TURN = 0.5


def _plain(curve: Curve, end: int, outward: int, distance: Floats, span: float) -> Floats:
    """The plain forecast at each distance from node `end`."""

    def back(length: Floats) -> Floats:
        return curve.height(curve.nodes[end] - outward * np.minimum(length, span))

    last, window = curve.values[end], np.minimum(_WINDOW * span + _WINDOW_GROWTH * distance, span)
    slope = (last - back(window)) / window
    past = -np.diff(back(np.linspace(0, span, _STRETCHES + 1))) * _STRETCHES / span
    latest, whole, flattened = past[0], past.mean(), 0.0
    if outward > 0 and latest * whole > 0 and abs(latest) > abs(whole):
        slope += (slope - whole) * np.expm1(-distance / (_RETURN * span))
    if outward > 0 and latest < 0:
        flattened = min((1 - latest / past.min()) / _FLATTENED, 1.0)
    slope *= slope**2 / (slope**2 + (_DOUBT * curve.slope_spread[end]) ** 2 + 1e-300)
    damping = _FLOOR_DAMPING * flattened + 1e-12
    return last - slope * (1 - _FLOOR_LOSS * flattened) * np.expm1(-damping * distance) / damping


def _capped(spread: Floats, most: Floats | float) -> Floats:
    return spread / np.hypot(1, spread / (most + 1e-100))


def temper(curve: Curve, below: bool) -> Curve:
    """For a curve on a log axis of y, above the data and perhaps `below` them."""
    span = float(curve.nodes[-1 - TAIL_NODES] - curve.nodes[TAIL_NODES])
    if span == 0:
        return curve
    values, noise = curve.values.copy(), curve.noise.copy()
    spread, slope_spread = curve.spread.copy(), curve.slope_spread.copy()
    seen = curve.slopes[TAIL_NODES:-TAIL_NODES]
    ends = [(-1 - TAIL_NODES, 1, slice(-TAIL_NODES, None)), (TAIL_NODES, -1, slice(TAIL_NODES))]
    for end, outward, tail in ends[: 1 + below]:
        distance = np.abs(curve.nodes[tail] - curve.nodes[end])
        departure = values[tail] - _plain(curve, end, outward, distance, span)
        clarity = np.minimum(np.abs(departure) / (_CLEAR * spread[tail] + 1e-100), 1e6)
        values[tail] += departure / (1 + clarity**4) * np.expm1(-((distance / (_JOIN * span)) ** 2))
        # The chain lets the exponent wander without bound; it is unlikely to go much further than it has been.
        turn = 2 * slope_spread[end] + _LEAST_TURN * (abs(curve.slopes[end]) + np.std(seen))
        spread[tail] = spread[end] + _capped(spread[tail] - spread[end], turn * distance)
        slope_spread[tail] = slope_spread[end] + _capped(slope_spread[tail] - slope_spread[end], turn)
        noise[tail] *= 1 - _NOISE_DOUBT * np.expm1(-distance / (_WINDOW * span))
    return replace(curve.through(values), spread=spread, slope_spread=slope_spread, noise=noise)
