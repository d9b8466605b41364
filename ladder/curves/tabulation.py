"""The mixture's centre and spread at nodes in the data and far beyond."""

import math
from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.curves import forecast
from ladder.curves.chain import Basis, glide
from ladder.curves.curve import TAIL_NODES, Curve
from ladder.curves.mixture import Member, Mixture, Problem
from ladder.curves.transforms import Kind, Transform, slopes_at
from ladder.curves.views import LOG, PLAIN

_TRIM = 0.2  # the share of the mixture left out at each end of its mean, where a member has run away
_KEPT = 0.95  # the share of the mixture, narrowest first, whose standard errors are averaged
_SLOPE_CALIBRATION = 0.85  # without it, the exponent's 90% intervals hold it 93% of the time on generated curves
_AGREEMENT = 2.0  # standard errors
_CENTRE_ROUNDS = 4
_LEAST_FREEDOM = 2.0  # at 1, a few points get limits that are too wide to say anything
_FLOOR = 0.25  # of the least of positive labels: below it, a member on a plain axis is kept from reaching 0
_ROUGH = 2.0  # effective parameters beyond a law's
_EVEN_NODES = 96
_FARTHEST = 30.0  # in log x: thirteen decades
_LEAST_SIDE = 1.5  # on an asinh axis, which is nearly logarithmic from here on


def _nodes(problem: Problem, mixture: Mixture, axis: Transform) -> Floats:
    """Places on `axis`: even ones, more where the best member has its knots, and ever sparser ones beyond the data."""
    low, high = axis(problem.x[[0, -1]])
    span = (high - low) or 1.0
    best = mixture.members[0]
    coordinate, knots = best.view.coordinate, best.basis.knots
    fine = np.interp(np.arange(3 * knots.size - 2) / 3, np.arange(knots.size), knots)
    x = coordinate.axis.invert(coordinate.start + coordinate.span * fine)
    places = np.concatenate([axis(np.append(-x, x) if coordinate.mirrored else x), np.linspace(low, high, _EVEN_NODES)])
    places = np.unique(places.clip(low, high))
    if places.size == 1:
        inside, steps = places, np.array([0.01, 0.01])
    else:  # as dense as both sets together, but smoothly spaced, as slopes are taken from differences
        inside = np.convolve(
            np.pad(places, 2, "reflect", reflect_type="odd"), [1 / 9, 2 / 9, 3 / 9, 2 / 9, 1 / 9], "valid"
        )
        inside[[0, -1]] = low, high
        steps = np.maximum(np.diff(inside)[[0, -1]], span / 1000)
    below, above = (np.cumsum(np.geomspace(step, _FARTHEST / 6, TAIL_NODES)) for step in steps)
    return np.concatenate([low - below[::-1], inside, high + above])


class _Reader:
    """Reads the states on one coordinate's knots at the table's x."""

    def __init__(self, member: Member, x: Floats) -> None:
        places, knots = member.view.coordinate(x), member.basis.knots
        basis = Basis(knots, places.clip(0, 1))
        self.matrix = np.zeros((x.size, basis.size))
        np.put_along_axis(self.matrix, basis.columns, basis.weights, axis=1)
        self.beyond = {-1: np.flatnonzero(places < 0), 1: np.flatnonzero(places > 1)}
        self.distances = {-1: -places[self.beyond[-1]], 1: places[self.beyond[1]] - 1}


def _follow(member: Member, states: Floats, reader: _Reader) -> tuple[Floats, Floats]:
    """The value of each column of `states`, and beyond each end the spread that pushes still to come will add."""
    knots, prior = member.basis.knots, member.posterior.prior
    values = reader.matrix @ states
    unseen = np.zeros(len(values))
    for outward, end, near in ((-1, 0, 1), (1, knots.size - 1, knots.size - 2)):
        beyond, distance = reader.beyond[outward], np.minimum(reader.distances[outward], 1e12)
        damping, slope = outward * prior.damping, outward * states[2 * end + 1]
        carried = glide(damping, distance)
        values[beyond] += carried[:, None] * slope
        if prior.memory:
            width, inner = abs(knots[end] - knots[near]), outward * states[2 * near + 1]
            push = (slope - inner * math.exp(-damping * width)) / glide(damping, width)
            fading = 1 / prior.memory + 1e-3 * (abs(1 / prior.memory - damping) < 1e-4)
            pushed = (carried - glide(fading, distance)) / (fading - damping)
            values[beyond] += pushed[:, None] * push
            unseen[beyond] = np.abs(pushed) * np.sqrt(2 * fading * distance / 5)
        else:
            unseen[beyond] = carried * np.sqrt(distance / 3)
    return values, member.posterior.push * unseen


def _on_axis(member: Member, z: Floats, x: Floats, axis: Transform, least: float) -> tuple[Floats, Floats]:
    """A member's values on the table's axis, and the derivative of that axis by the member's."""
    view = member.view
    if view.axis == axis and not view.ratio:
        return z, np.ones(z.size)
    if view.axis != PLAIN:
        z = z.clip(-300, 300)
    y, stretch = view.axis.invert(z) * view.divisor(x), view.axis.stretch(z) * view.divisor(x)
    if axis == LOG:  # a line that heads below 0 turns into a slow decay
        short = np.maximum(least - y, 0) / least
        return np.log(np.maximum(y, least)) - np.log1p(short), stretch / np.maximum(y, least) / (1 + short)
    values = axis(y)
    return values, stretch / axis.stretch(values)


def _trimmed(values: Floats, weights: Floats, low: float, high: float) -> Floats:
    """For each column, the weighted mean of the rows between two quantiles."""
    order = np.argsort(values, axis=0)
    shares = np.diff(np.cumsum(weights[order], axis=0).clip(low, high), axis=0, prepend=low)
    return (shares * np.take_along_axis(values, order, axis=0)).sum(axis=0) / (high - low)


def _moments(nodes: Floats, factor: Floats) -> list[Floats]:
    """At each node, the variances of z and of its slope, and their covariance."""
    rise, run = np.empty_like(factor), np.empty_like(nodes)
    np.subtract(factor[2:], factor[:-2], out=rise[1:-1])
    run[1:-1] = nodes[2:] - nodes[:-2]
    rise[0], rise[-1], run[0], run[-1] = rise[1], rise[-2], run[1], run[-2]
    return [np.vecdot(factor, factor), np.vecdot(rise, rise) / run**2, np.vecdot(factor, rise) / run]


def _centre(means: Floats, spreads: Floats, weights: Floats) -> Floats:
    """The members' mean where they agree to within their errors, and their median where one has run away.

    It passes smoothly from one to the other. A trimmed mean, from which it starts, has a kink where two members cross.
    """
    centre = _trimmed(means, weights, _TRIM, 1 - _TRIM)
    scale = _AGREEMENT * np.exp(weights @ np.log(spreads + 1e-100))
    for _ in range(_CENTRE_ROUNDS):
        pull = weights[:, None] / np.hypot(scale, means - centre)
        centre = (pull * means).sum(axis=0) / pull.sum(axis=0)
    return centre


def _smoothed(log_noise: Floats, log_size: Floats) -> Floats:
    """A power of the curve's size, times a running mean of what that leaves."""
    size = log_size - log_size.mean()
    trend = size * (size @ log_noise / (size @ size + 1e-9))
    window = np.ones(2 * (size.size // 16) + 1)
    return trend + np.convolve(log_noise - trend, window, "same") / np.convolve(np.ones(size.size), window, "same")


def _logarithmic_ends(x: Floats, x_axis: Transform, log_y: bool, signed_log: bool) -> list[forecast.End]:
    """The ends beyond which a power law is a straight line on the table's axes."""
    low, high = x_axis(x[[0, -1]]).tolist()
    if low == high or not (log_y or signed_log):
        return []
    if x[0] > 0:
        return [forecast.End(1, high - low), forecast.End(-1, high - low, large=False)]
    sides = [forecast.End(1, high), forecast.End(-1, -low, sign=-1 if signed_log else 1)]
    return [end for end in sides if end.span > _LEAST_SIDE]


def tabulate(problem: Problem, mixture: Mixture, rng: np.random.Generator | None) -> Curve:
    x, y = problem.x, problem.y
    x_axis = LOG if x[0] > 0 else Transform(Kind.ASINH, float(np.abs(x[x != 0]).min(initial=1.0)))
    least = float(np.abs(y).min())
    signed_log = mixture.axis == LOG and y.min() < 0
    y_axis = Transform(Kind.ASINH, least) if signed_log else mixture.axis
    nodes = _nodes(problem, mixture, x_axis)
    at = x_axis.invert(nodes)

    by_coordinate = {member.view.coordinate: member for member in mixture.members}
    readers = {coordinate: _Reader(member, at) for coordinate, member in by_coordinate.items()}
    means, moments = [], []
    for member in mixture.members:
        states = np.column_stack([member.posterior.mean, member.posterior.factor])
        values, unseen = _follow(member, states, readers[member.view.coordinate])
        mean, gain = _on_axis(member, values[:, 0].copy(), at, y_axis, least * _FLOOR)
        values[:, 0] = unseen
        means.append(mean.clip(-1e30, 1e30))
        values *= gain[:, None]
        moments.append(_moments(nodes, values.clip(-1e30, 1e30, out=values)))
    weights, own = mixture.weights, np.array(moments).swapaxes(0, 1)
    centre = _centre(np.array(means), np.sqrt(own[0]), weights)
    offsets = np.array(means) - centre
    turns = np.gradient(offsets, nodes, axis=1)
    variances, slope_variances, covariances = own + np.array([offsets**2, turns**2, offsets * turns])
    spread, slope_spread = (_trimmed(np.sqrt(each), weights, 0.0, _KEPT) for each in (variances, slope_variances))
    correlation = weights @ (covariances / (np.sqrt(variances) * np.sqrt(slope_variances) + 1e-300))

    log_noise = np.log(mixture.noise)
    if signed_log:
        log_noise += np.log(np.abs(y) / np.hypot(y, least))
    if problem.sigma is not None:  # a new label is taken to be as precise as those near it
        log_noise = _smoothed(
            log_noise, np.interp(x_axis(x), nodes, centre) if y_axis == LOG else np.log(np.abs(y) + least + 1e-300)
        )
    places = x_axis(x)
    places[x == 0] = np.linspace(-0.5, 0.5, np.count_nonzero(x == 0))  # so that blanks' own noise spans some nodes
    curve = Curve.on(
        x_axis,
        y_axis,
        nodes=nodes,
        values=centre,
        slopes=slopes_at(nodes, centre),
        spread=spread,
        slope_spread=slope_spread,
        correlation=correlation,
        noise=np.exp(np.interp(nodes, places, log_noise)),
        quantiles=mixture.quantiles,
        freedom=max(mixture.members[0].posterior.freedom, _LEAST_FREEDOM),
    )
    extra = np.array([member.posterior.parameters - 2 for member in mixture.members])
    roughness = 1 - float(weights @ np.exp(-((extra / _ROUGH) ** 2)))
    for end in _logarithmic_ends(x, x_axis, y_axis == LOG, signed_log):
        curve = forecast.extrapolate(curve, end, roughness)
    curve = forecast.widening(replace(curve, slope_spread=_SLOPE_CALIBRATION * curve.slope_spread))
    if rng is not None:
        member = mixture.members[rng.choice(weights.size, p=weights)]
        values, unseen = _follow(member, member.posterior.draw(rng)[:, None], readers[member.view.coordinate])
        drawn = _on_axis(member, values[:, 0] + rng.normal() * unseen, at, y_axis, least * _FLOOR)[0]
        curve = curve.through(drawn.clip(-1e30, 1e30))
    return curve
