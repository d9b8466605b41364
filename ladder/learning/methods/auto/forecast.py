"""Beyond the data: lean on a plain power law wherever the chain cannot tell its own forecast from that.

The evidence rewards following every bend, and so carries the last one outward. On measured curves that bend is more
often chance than not. The constants were chosen on the tuned curves of docs/benchmarks-curves.md.
"""

from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.learning.methods.auto.chain import glide
from ladder.learning.methods.auto.curve import TAIL_NODES, Curve

# Lengths are shares of the data's range in log x.
_WINDOW = 0.07  # the plain exponent is the chord over this length
_JOIN = 0.015  # and is reached over this one, so that the slope is continuous
_RETURN = 0.15  # over this, an exponent steeper than the whole range's returns to that
_JUDGED = 0.2  # over this, the two forecasts are compared
_JUDGED_LAW = 0.4  # or over this, where the data follow a law
_STRETCHES = 6  # of the range, over which the exponent is compared with its past
_FLATTENED = 0.3  # a fall that has lost this share of its steepest exponent is taken to go on flattening:
_FADING_SHARE = 0.55  # it loses this share of what is left,
_FADING_RATE = 4.0  # at this rate in log x
_CLEAR = 1.4  # standard errors, at which the chain's departure from the plain forecast is half believed

_DISAGREEMENT = 0.5  # the share of that departure that is added to the standard error,
_MOST_DISAGREEMENT = 1.5  # up to this many standard errors
_DRIFT = 0.03  # the share by which a rough curve's exponent may change, however well it is measured
_MOST_TURN = 0.35  # of the exponent's size and of its scatter in the data: it is unlikely to wander further
_NOISE_DOUBT = 0.3  # the noise itself is extrapolated, and is allowed to grow by this share


@dataclass(frozen=True)
class End:
    """An end of the data, on axes that are logarithmic there."""

    outward: int  # the sign of the way out along t
    span: float  # of the data that lead up to it
    sign: int = 1  # of z as |y| grows
    large: bool = True  # whether |x| grows on the way out

    @property
    def node(self) -> int:
        return -1 - TAIL_NODES if self.outward > 0 else TAIL_NODES

    @property
    def tail(self) -> slice:
        """The nodes beyond it, nearest first."""
        return slice(self.node + self.outward, None, self.outward)


def _plain(curve: Curve, end: End, distance: Floats, roughness: float) -> Floats:
    """How far the plain forecast has moved z at each distance."""
    lengths = end.span * np.append(np.linspace(0, 1, _STRETCHES + 1), _WINDOW)
    heights = end.sign * curve.height(curve.nodes[end.node] - end.outward * lengths)
    past = -np.diff(heights[:-1]) * _STRETCHES / end.span
    latest, whole = past[0], past.mean()
    exponent = (heights[0] - heights[-1]) / lengths[-1]

    steeper = end.large and latest * whole > 0 and abs(latest) > abs(whole)
    lasting = whole if steeper else exponent
    flattening = roughness * min((1 - latest / past.min()) / _FLATTENED, 1.0) if end.large and latest < 0 else 0.0
    fading = _FADING_RATE * flattening
    moved = lasting * ((1 - _FADING_SHARE) * distance + _FADING_SHARE * glide(fading, distance))
    moved += (exponent - lasting) * glide(fading + 1 / (_RETURN * end.span), distance)
    at_end = end.sign * end.outward * curve.slopes[end.node]
    return end.sign * (moved + (at_end - exponent) * glide(1 / (_JOIN * end.span), distance))


def _capped(spread: Floats, most: Floats | float) -> Floats:
    """Of the spread at an end and then beyond it, the rest, with its growth held below `most`."""
    growth = spread[1:] - spread[0]
    return spread[0] + growth / np.hypot(1, growth / (most + 1e-100))


def temper(curve: Curve, end: End, roughness: float) -> Curve:
    """`roughness` is near 0 where the data follow a law with no push, and near 1 where they clearly do not."""
    node, tail, from_end = end.node, end.tail, slice(end.node, None, end.outward)
    values, noise = curve.values.copy(), curve.noise.copy()
    spread, slope_spread = curve.spread.copy(), curve.slope_spread.copy()
    distance = np.abs(curve.nodes[tail] - curve.nodes[node])

    departure = values[tail] - values[node] - _plain(curve, end, distance, roughness)
    judged = distance <= max((_JUDGED * roughness + _JUDGED_LAW * (1 - roughness)) * end.span, distance[0])
    clarity = np.max(np.abs(departure) / (_CLEAR * spread[tail] + 1e-100), where=judged, initial=0)
    values[tail] -= departure / (1 + min(clarity, 1e6) ** 4)
    # A turn that the data have not made is not forecast.
    steps = np.diff(values[from_end])
    turned = np.cumsum(np.where(steps * steps[0] < 0, steps, 0))
    values[tail] -= turned

    exponent = abs(curve.slopes[node])
    turn = 2 * slope_spread[node] + _MOST_TURN * (exponent + np.std(curve.slopes[TAIL_NODES:-TAIL_NODES]))
    unsettled = np.minimum(np.abs(departure), _MOST_DISAGREEMENT * spread[tail])
    doubt = np.hypot(_DISAGREEMENT * np.hypot(unsettled, turned), _DRIFT * roughness * exponent * distance)
    spread[tail] = np.hypot(spread[tail], doubt)
    spread[tail] = _capped(spread[from_end], turn * distance)
    slope_spread[tail] = _capped(slope_spread[from_end], turn)
    noise[tail] *= 1 - _NOISE_DOUBT * np.expm1(-distance / (_WINDOW * end.span))
    return replace(curve.through(values), spread=spread, slope_spread=slope_spread, noise=noise)


def widening(curve: Curve) -> Curve:
    """The curve with a standard error that never falls on the way out."""
    spread = curve.spread.copy()
    for outward in (spread[TAIL_NODES::-1], spread[-1 - TAIL_NODES :]):
        np.maximum.accumulate(outward, out=outward)
    return replace(curve, spread=spread)
