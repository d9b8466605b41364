"""Beyond the data: lean on a simple forecast wherever the chain cannot tell its own from that.

The evidence rewards following every bend, and so carries the last one outward. On measured curves that bend is more
often chance than not. The simple forecast is the chain with no push, fitted to the curve's latest part: a power law,
or for a gentle curve one that levels off. The constants were chosen on the tuned curves of docs/benchmarks-curves.md.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve.chain import MOST_DAMPING, glide
from ladder.fitting.curve.curve import INSIDE, TAIL_NODES, Curve
from ladder.fitting.label_range import rise_of_share
from ladder.fitting.transforms import LARGEST_LOG, SHARES, Kind

# Lengths are shares of the data's range in log x.
_SHORT_WINDOW = 0.07  # the simple forecast is fitted to about this length, and compared with the chain's over it
LONG_WINDOW = 0.2  # a gentle curve's is also fitted to this length
_HISTORY = 0.3  # over this length, the exponent's rate of decay is measured
_JOIN = 0.015  # a simple forecast is reached over this length, so that the slope is continuous
_LEAST_SIDE = 1.5  # of an asinh axis, which is nearly logarithmic from here on

_CLEAR = 1.7  # standard errors from the chain's own forecast, at which a simple one is half believed
_GENTLE = 0.6  # the size of the exponent at which a curve is half taken to be gentle
_LASTING = 0.8  # the share of the exponent's recent rate of decay that is expected to last
_LEAST_DAMPING = 0.34  # of a gentle fall, for each unit of log x

_REACH = 2.0  # standard errors, at which the lower limit of a share is kept true
_SIGMOID_DOUBT = 0.2  # the standard error, as a share of it, of a rise that a ceiling has shaped
_DRIFT = 0.1  # the share by which the exponent may change, however well it is measured
_MOST_TURN = 0.3  # the exponent is unlikely to wander by more than this share of its size and its scatter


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


_BOTH_ENDS = End(outward=1, span=0.0), End(outward=-1, span=0.0)  # on any axes, where no span is needed


def _heights(curve: Curve, end: End, shares: Floats) -> Floats:
    """z at those shares of the range back from the end."""
    return curve.height(curve.nodes[end.node] - end.outward * end.span * shares)


def _exponents(curve: Curve, end: End) -> Floats:
    """Of |y| on the way out, over the last three stretches, the latest first."""
    return -end.sign * np.diff(_heights(curve, end, np.linspace(0, _HISTORY, 4))) * 3 / (_HISTORY * end.span)


def _small(size: float) -> float:
    """Near 1 below a size of 1, and near 0 above it."""
    return 1 / (1 + min(abs(size), 1e6) ** 4)


def falls_gently(curve: Curve, end: End) -> float:
    """Near 1 for a curve that ends as learning curves do, and near 0 for any other."""
    latest = _exponents(curve, end)[0]
    return _small(latest / _GENTLE) if latest < 0 else 0.0


def _simple(curve: Curve, end: End, distance: Floats, damping: float, window: float) -> Floats:
    """How far z moves under the chain with no push, fitted to the curve within about `window` of its end."""
    heights, weights = _heights(curve, end, SHARES), np.exp(-((SHARES / window) ** 2))
    carried = glide(damping, -SHARES * end.span)
    weights /= weights.sum()
    centred = carried - weights @ carried
    slope = (weights * centred) @ heights / (weights @ centred**2)
    step = weights @ (heights - slope * carried) - heights[0]
    along, last_slope = distance / (_JOIN * end.span), end.outward * curve.slopes[end.node]
    unjoined = ((last_slope - slope) * distance - step * (1 + along)) * np.exp(-along)
    return step + slope * glide(damping, distance) + unjoined


def _moved(curve: Curve, end: End, distance: Floats) -> Floats:
    """How far the forecast moves z at each distance."""
    latest, _, earlier = _exponents(curve, end)
    gentle = _small(latest / _GENTLE) if end.large else 0.0
    shrinkage = max(earlier / latest, 1) if latest else 1.0
    decay = math.log(shrinkage) / (2 / 3 * _HISTORY * end.span)
    least_damping = _LEAST_DAMPING if latest < 0 else 0.0
    damping = min(gentle * max(_LASTING * decay, least_damping), MOST_DAMPING / end.span)
    compared = max(int(np.searchsorted(distance, _SHORT_WINDOW * end.span)), 1)
    by_chain = curve.values[end.tail] - curve.values[end.node]
    moved = by_chain
    for window, belief in ((_SHORT_WINDOW, 1.0), (LONG_WINDOW, gentle)):
        simple = _simple(curve, end, distance, damping, window)
        errors = np.abs(simple - by_chain) / (curve.spread[end.tail] + 1e-100)
        moved = moved + belief * _small(errors[:compared].max() / _CLEAR) * (simple - moved)
    way = np.sign(moved[compared - 1])
    return way * np.maximum.accumulate(np.maximum(way * moved, 0))  # a turn that the data have not made is not forecast


def _beyond(curve: Curve, end: End) -> Curve:
    """The curve with its forecast beyond `end`, in place of the chain's own."""
    values, spread = curve.values.copy(), curve.spread.copy()
    distance = np.abs(curve.nodes[end.tail] - curve.nodes[end.node])
    values[end.tail] = values[end.node] + _moved(curve, end, distance)
    spread[end.tail] = np.hypot(spread[end.tail], _DRIFT * curve.slopes[end.node] * distance)
    return replace(curve.through(values), spread=spread)


def ends(curve: Curve) -> list[End]:
    """The ends beyond which a power law is a straight line on the curve's axes."""
    low, high = curve.nodes[[TAIL_NODES, -1 - TAIL_NODES]].tolist()
    if low == high:
        return []
    if curve.x_kind == Kind.LOG:
        return [End(1, high - low), End(-1, high - low, large=False)]
    sides = [End(1, high), End(-1, -low, sign=-1 if curve.y_kind == Kind.ASINH else 1)]
    return [end for end in sides if end.span > _LEAST_SIDE]


def extrapolate(curve: Curve) -> Curve:
    """A curve whose z is log|y| far from 0, with forecasts in place of the chain's own."""
    for end in ends(curve):
        curve = _beyond(curve, end)
    return curve


def _capped(spread: Floats, first: float, most: Floats | float) -> Floats:
    """With its growth from `first` held below `most`."""
    return first + (spread - first) / np.hypot(1, (spread - first) / (most + 1e-100))


def restrained(curve: Curve) -> Curve:
    """A curve whose z is log|y| far from 0, with no more doubt beyond the data than a wandering exponent explains."""
    spread, slope_spread = curve.spread.copy(), curve.slope_spread.copy()
    for end in ends(curve):
        node, tail = end.node, end.tail
        usual = abs(curve.slopes[node]) + np.std(curve.slopes[INSIDE])
        turn = slope_spread[node] + _MOST_TURN * usual
        spread[tail] = _capped(spread[tail], spread[node], turn * np.abs(curve.nodes[tail] - curve.nodes[node]))
        slope_spread[tail] = _capped(slope_spread[tail], slope_spread[node], turn)
    return replace(curve, spread=spread, slope_spread=slope_spread)


def as_share(curve: Curve, ceiling: float) -> Curve:
    """A curve whose z is log y, with forecasts that rise no faster than a sigmoid does towards the ceiling.

    That sigmoid keeps up the curve's greatest pace so far, so a curve that levels off by itself is left as it is.
    """
    values, spread = curve.values.copy(), curve.spread.copy()
    for end in _BOTH_ENDS:
        start = math.exp(np.clip(values[end.node] - math.log(ceiling), -LARGEST_LOG, -1e-9))
        rise = values[end.tail] - values[end.node]
        steps = np.abs(np.diff(curve.nodes[end.tail], prepend=curve.nodes[end.node]))
        unchecked = np.cumsum(np.maximum.accumulate(np.diff(rise, prepend=0) / steps) * steps)
        shortfall = np.outer([0, _REACH], spread[end.tail])
        centre, lower = np.minimum(rise - shortfall, rise_of_share(np.maximum(unchecked - shortfall, 0), start))
        values[end.tail] = values[end.node] + centre
        spread[end.tail] = np.hypot(
            (centre - lower) / _REACH, _SIGMOID_DOUBT * np.minimum(rise - centre, centre.clip(min=0))
        )
    return replace(curve.through(values), spread=spread)


def saturating(curve: Curve) -> Curve:
    """The curve with forecasts that bend to approach its limits, where they would run into them."""
    if np.isinf(curve.height_limits).all():
        return curve
    values = curve.values.copy()
    for end in _BOTH_ENDS:
        moved = values[end.tail] - values[end.node]
        room = np.abs(np.where(moved < 0, *curve.height_limits) - values[end.node])
        used = np.minimum(np.abs(moved) / (room + 1e-100), 1e50)
        values[end.tail] = values[end.node] + moved / (1 + used**4) ** (1 / 4)
    return curve.through(values)


def widening(curve: Curve) -> Curve:
    """The curve with a standard error that never falls on the way out."""
    spread = curve.spread.copy()
    for outward in (spread[TAIL_NODES::-1], spread[-1 - TAIL_NODES :]):
        np.maximum.accumulate(outward, out=outward)
    return replace(curve, spread=spread)
