"""Beyond the data: lean on a simple forecast wherever the chain cannot tell its own from that.

The evidence rewards following every bend, and so carries the last one outward. On measured curves that bend is more
often chance than not. The simple forecast is a plain power law, or for a gentle curve one that levels off.
The constants were chosen on the tuned curves of docs/benchmarks-curves.md.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.curves.chain import glide
from ladder.curves.curve import TAIL_NODES, Curve

# Lengths are shares of the data's range in log x.
_WINDOW = 0.07  # the plain exponent is the chord over this length
_JOIN = 0.015  # and is reached over this one, so that the slope is continuous
_RETURN = 0.15  # over this, an exponent steeper than the whole range's returns to that
_JUDGED = 0.2  # over this, the two forecasts are compared
_JUDGED_LAW = 0.4  # or over this, where the data follow a law
_STRETCHES = 6  # of the range, over which the exponent is compared with its past
_LEVEL = 0.35  # standard errors, within which the slope at the end does not say which way the curve goes
_CLEAR = 1.4  # standard errors, at which the chain's departure from the plain forecast is half believed

# A gentle curve levels off as fast as it has done so far, within these limits on the damping per unit of log x.
_LEAST_DAMPING_OF_FALL = 0.3
_MOST_DAMPING = 2.0
_WIDE = 6.0  # over a range of log x wider than this, both limits are less in proportion
_LEVELLING_WINDOW = 0.19  # its fit forgets the curve over this length,
_LEVELLING_PLACES = 97  # and reads it at this many places
_LEVELLING_CLEAR = 3.0  # standard errors from the chain's forecast, at which it is half believed
_GENTLE_FALL, _GENTLE_RISE = -0.6, 0.3  # the exponents at which it is, too
_TURNED = 0.7  # and the standard errors by which the slope at the very end goes the other way
_STRAIGHT = 0.15  # a law whose exponent varies by less than this share is a power law, and does not level off
_FLATTENED = 0.2  # a rise levels off only once it has lost this share of its steepest exponent

_DISAGREEMENT = 0.5  # the share of the chain's departure from the plain forecast that is added to the standard error,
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


def _heights(curve: Curve, end: End, shares: Floats) -> Floats:
    """Of |y|, at those shares of the range back from the end."""
    return end.sign * curve.height(curve.nodes[end.node] - end.outward * end.span * shares)


def _exponents(curve: Curve, end: End) -> Floats:
    """Outward, over each stretch of the range, the latest first."""
    return -np.diff(_heights(curve, end, np.linspace(0, 1, _STRETCHES + 1))) * _STRETCHES / end.span


def _last_exponent(curve: Curve, end: End) -> float:
    """Outward, at the end itself."""
    return float(end.sign * end.outward * curve.slopes[end.node])


def _way(curve: Curve, end: End, past: Floats) -> float:
    """The sign with which z moves outward: that of its slope at the end, or if that is level, the last stretch's."""
    leeway = np.sign(past[0]) * _LEVEL * curve.slope_spread[end.node]
    return end.sign * float(np.sign(_last_exponent(curve, end) + leeway))


def _joining(curve: Curve, end: End, distance: Floats, step: float, exponent: float) -> Floats:
    """What takes the curve, with no corner, to a forecast that starts `step` above it with that exponent."""
    at_end, rate = _last_exponent(curve, end), 1 / (_JOIN * end.span)
    risen = 1 - (1 + rate * distance) * np.exp(-rate * distance)
    return step * risen + (at_end - exponent) * distance * np.exp(-rate * distance)


def _plain(curve: Curve, end: End, past: Floats, distance: Floats) -> Floats:
    """How far the plain forecast has moved z at each distance."""
    latest, whole = past[0], past.mean()
    exponent = -np.diff(_heights(curve, end, np.array([0, _WINDOW])))[0] / (_WINDOW * end.span)
    steeper = end.large and latest * whole > 0 and abs(latest) > abs(whole)
    lasting = whole if steeper else exponent
    moved = lasting * distance + (exponent - lasting) * glide(1 / (_RETURN * end.span), distance)
    at_end = _last_exponent(curve, end)
    return end.sign * (moved + (at_end - exponent) * glide(1 / (_JOIN * end.span), distance))


def _levelling(curve: Curve, end: End, past: Floats, distance: Floats) -> Floats:
    """The same for a curve that levels off: the chain with no push, fitted to the curve's latest part."""
    latest, _, earlier = past[:3]
    so_far = math.log(max(earlier / (latest or math.inf), 1)) / (2 * end.span / _STRETCHES)
    narrowing = min(_WIDE / end.span, 1)
    least = _LEAST_DAMPING_OF_FALL if latest < 0 else 0.0
    damping = min(max(so_far, least * narrowing), _MOST_DAMPING * narrowing)
    shares = np.linspace(0, 1, _LEVELLING_PLACES)
    heights, weights = _heights(curve, end, shares), np.exp(-((shares / _LEVELLING_WINDOW) ** 2))
    carried = glide(damping, -shares * end.span)
    weights /= weights.sum()
    centred = carried - weights @ carried
    exponent = float((weights * centred) @ heights / (weights @ centred**2))
    step = float(weights @ (heights - exponent * carried) - heights[0])
    return end.sign * (exponent * glide(damping, distance) + _joining(curve, end, distance, step, exponent))


def _small(size: float) -> float:
    """Near 1 below a size of 1, and near 0 above it."""
    return 1 / (1 + min(abs(size), 1e6) ** 4)


def _may_level_off(curve: Curve, end: End, past: Floats, roughness: float) -> float:
    """Near 1 for a gentle curve, and near 0 for a steep one, one that has turned, or a power law throughout."""
    latest = past[0]
    gentle = _small(latest / (_GENTLE_FALL if latest < 0 else _GENTLE_RISE))
    backwards = max(-np.sign(latest) * _last_exponent(curve, end), 0)
    unturned = _small(backwards / (_TURNED * curve.slope_spread[end.node] + 1e-100))
    if latest < 0:
        lasting = _small(np.ptp(past) / np.abs(past).max() / _STRAIGHT) * (1 - roughness)
    else:
        lasting = _small((1 - latest / (past.max() + 1e-100)) / _FLATTENED)
    return gentle * unturned * (1 - lasting)


def _forecast(curve: Curve, end: End, past: Floats, distance: Floats, roughness: float) -> tuple[Floats, Floats]:
    """How far z moves, and how far the chain's own forecast is from the plain one."""
    chained = curve.values[end.tail] - curve.values[end.node]
    judged = distance <= max((_JUDGED * roughness + _JUDGED_LAW * (1 - roughness)) * end.span, distance[0])

    def errors_from_chain(other: Floats) -> float:
        return float(np.max(np.abs(other - chained) / (curve.spread[end.tail] + 1e-100), where=judged, initial=0))

    plain = _plain(curve, end, past, distance)
    moved = chained + _small(errors_from_chain(plain) / _CLEAR) * (plain - chained)
    if end.large:
        levelling = _levelling(curve, end, past, distance)
        belief = _may_level_off(curve, end, past, roughness) * _small(errors_from_chain(levelling) / _LEVELLING_CLEAR)
        moved += belief * (levelling - moved)
    return moved, chained - plain


def _capped(spread: Floats, most: Floats | float) -> Floats:
    """Of the spread at an end and then beyond it, the rest, with its growth held below `most`."""
    growth = spread[1:] - spread[0]
    return spread[0] + growth / np.hypot(1, growth / (most + 1e-100))


def extrapolate(curve: Curve, end: End, roughness: float) -> Curve:
    """`roughness` is near 0 where the data follow a law with no push, and near 1 where they clearly do not."""
    node, tail, from_end = end.node, end.tail, slice(end.node, None, end.outward)
    values, noise = curve.values.copy(), curve.noise.copy()
    spread, slope_spread = curve.spread.copy(), curve.slope_spread.copy()
    distance = np.abs(curve.nodes[tail] - curve.nodes[node])

    past = _exponents(curve, end)
    moved, departure = _forecast(curve, end, past, distance, roughness)
    values[tail] = values[node] + moved
    # A turn that the data have not made is not forecast.
    way = _way(curve, end, past)
    turned = moved - way * np.maximum.accumulate(np.maximum(way * moved, 0))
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
