"""The mixture's centre and spread at nodes in the data and far beyond."""

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve.continuation import Continuation
from ladder.fitting.curve.curve import TAIL_NODES, Curve
from ladder.fitting.curve.mixture import Member, Mixture
from ladder.fitting.curve.pooling import Candidate, pool
from ladder.fitting.curve.response import CurveProblem
from ladder.fitting.curve.views import LOG, PLAIN, logarithmic_axis
from ladder.fitting.transforms import HUGE, SHARES, Kind, Transform, slopes_at

_LEAST_FREEDOM = 2.0  # at 1, a few points get limits that are too wide to say anything
_FLOOR = 0.25  # of the least of positive labels: below it, a member on a plain axis is kept from reaching 0
_FARTHEST = 30.0  # in log x: thirteen decades


def _nodes(problem: CurveProblem, mixture: Mixture, axis: Transform) -> Floats:
    """Places on `axis`: even ones, more where the best member has its knots, and ever sparser ones beyond the data."""
    low, high = axis(problem.x[[0, -1]])
    span = (high - low) or 1.0
    best = mixture.members[0]
    coordinate, knots = best.view.coordinate, best.basis.knots
    fine = np.interp(np.arange(3 * knots.size - 2) / 3, np.arange(knots.size), knots)
    x = coordinate.invert(fine)
    places = np.concatenate(
        [axis(np.append(-x, x) if coordinate.mirrored else x), low + (high - low) * SHARES[:-1], [high]]
    )
    places = np.unique(places.clip(low, high))
    if places.size == 1:
        inside, steps = places, np.array([0.01, 0.01])
    else:  # as dense as both sets together, but smoothly spaced, as slopes are taken from differences
        inside = np.pad(places, 2, "reflect", reflect_type="odd")
        for _ in range(2):
            inside = (inside[:-2] + inside[1:-1] + inside[2:]) / 3
        inside[[0, -1]] = low, high
        steps = np.maximum(np.diff(inside)[[0, -1]], span / 1000)
    below, above = (np.cumsum(np.geomspace(step, _FARTHEST / 6, TAIL_NODES)) for step in steps)
    return np.concatenate([low - below[::-1], inside, high + above])


def _on_axis(member: Member, z: Floats, x: Floats, axis: Transform, least: float) -> tuple[Floats, Floats]:
    """A member's values on the table's axis, and the derivative of that axis by the member's."""
    view = member.view
    if view.axis == axis and not view.divided_by:
        return z, np.ones(z.size)
    y = view.labels(z, x)
    values, gain = on_axis(y, axis, least)
    return values, gain * (y if view.axis == LOG else view.axis.stretch(z).clip(-HUGE, HUGE) * view.divisor(x))


def on_axis(y: Floats, axis: Transform, least: float) -> tuple[Floats, Floats]:
    """y on the axis, and the axis's derivative. On a log axis, what heads below `least` turns into a slow decay."""
    if axis == LOG:
        floor = least * _FLOOR
        short = np.maximum(floor - y, 0) / floor
        return np.log(np.maximum(y, floor)) - np.log1p(short), 1 / np.maximum(y, floor) / (1 + short)
    values = axis(y)
    return values, 1 / axis.stretch(values)


def _smoothed(log_noise: Floats, log_size: Floats) -> Floats:
    """A power of the curve's size, times a running mean of what that leaves."""
    size = log_size - log_size.mean()
    trend = size * (size @ log_noise / (size @ size + 1e-9))
    window = np.ones(2 * (size.size // 16) + 1)
    return trend + np.convolve(log_noise - trend, window, "same") / np.convolve(np.ones(size.size), window, "same")


def tabulate(problem: CurveProblem, mixture: Mixture) -> Curve:
    """On the axis on which the noise was learned, unless that is a logarithm and the curve is to have both signs."""
    x, y = problem.x, problem.y
    x_axis = logarithmic_axis(x)
    least = float(np.abs(y).min())
    y_axis = mixture.axis
    if mixture.axis == LOG and y.min() < 0:
        y_axis = Transform(Kind.ASINH, least)
    elif mixture.axis == LOG and problem.crosses_zero:
        y_axis = PLAIN
    nodes = _nodes(problem, mixture, x_axis)
    at = x_axis.invert(nodes)

    knots = {member.view.coordinate: member.basis.knots for member in mixture.members}
    readers = {coordinate: Continuation(knots[coordinate], coordinate(at)) for coordinate in knots}
    candidates = []
    for member in mixture.members:
        states = np.column_stack([member.posterior.mean, member.posterior.factor])
        values, unseen = readers[member.view.coordinate].follow(member.posterior.prior, states)
        mean, gain = _on_axis(member, values[:, 0].copy(), at, y_axis, least)
        values[:, 0] = member.posterior.push * unseen
        candidates.append(Candidate.of(nodes, mean, values * gain[:, None]))
    weights = mixture.weights
    pooled = pool(nodes, candidates, weights)
    centre = pooled.values

    log_noise = np.log(mixture.noise)
    if y_axis != mixture.axis:
        z = y_axis(y) if y.min() < 0 else y_axis(mixture.axis.invert(mixture.response.fitted))
        log_noise += np.log(np.abs(y_axis.invert(z)) / y_axis.stretch(z))
    if problem.sigma is not None:  # a new label is taken to be as precise as those near it
        log_noise = _smoothed(
            log_noise, np.interp(x_axis(x), nodes, centre) if y_axis == LOG else np.log(np.abs(y) + least + 1e-300)
        )
    places = x_axis(x)
    places[x == 0] = np.linspace(-0.5, 0.5, np.count_nonzero(x == 0))  # so that blanks' own noise spans some nodes
    return Curve.on(
        x_axis,
        y_axis,
        nodes=nodes,
        **vars(pooled),
        slopes=slopes_at(nodes, centre),
        noise=np.exp(np.interp(nodes, places, log_noise)),
        quantiles=mixture.quantiles,
        freedom=max(mixture.members[0].posterior.freedom, _LEAST_FREEDOM),
    )


def draw(curve: Curve, problem: CurveProblem, mixture: Mixture, rng: np.random.Generator) -> Floats:
    """z at the curve's nodes, for one exact draw from the mixture."""
    member, at = mixture.members[rng.choice(mixture.weights.size, p=mixture.weights)], curve.x_axis.invert(curve.nodes)
    continuation = Continuation(member.basis.knots, member.view.coordinate(at))
    values, unseen = continuation.follow(member.posterior.prior, member.posterior.draw(rng)[:, None])
    z = values[:, 0] + rng.normal() * member.posterior.push * unseen
    return _on_axis(member, z, at, curve.y_axis, float(np.abs(problem.y).min()))[0].clip(-HUGE, HUGE)
