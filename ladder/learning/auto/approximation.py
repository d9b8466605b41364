"""A Gaussian approximation to one candidate's posterior.

It only proposes: the candidate's radius and temperature, and where to lay its lattice. The evidence, the mean
and the draws come from the lattice.

The unknowns g_0 … g_τ are a random walk from 0: g_0 has variance `carried` + r²·steps[0], and step j has
r²·steps[j]. Point i observes left[i]·g_j + right[i]·g_(j+1), j = cell[i], with noise of scale σ. Every matrix
is tridiagonal, and is held as rows (diagonal, off-diagonal).
"""

import math

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs.jit import compiled


@compiled
def moments(
    cell: Integers, left: Floats, right: Floats, target: Floats, g: Floats, covariance: Floats, absolute: bool
) -> tuple[Floats, float, float]:
    """The weighted least-squares problem about `g`: rows (diagonal, off-diagonal, gradient), Σ w·e², and Σ 1/w.

    For the absolute loss w = 1/√E[e²], which makes the quadratic a tight upper bound on E|e|.
    """
    sums, squares, sizes = np.zeros((3, g.size)), 0.0, 0.0
    i = 0
    while i < cell.size:
        j = cell[i]
        following = min(j + 1, g.size - 1)
        ll = lr = rr = le = re = 0.0
        while i < cell.size and cell[i] == j:
            a, b, w = left[i], right[i], 1.0
            e = target[i] - a * g[j] - b * g[following]
            if absolute:
                spread = a * a * covariance[0, j] + 2 * a * b * covariance[1, j] + b * b * covariance[0, following]
                size = math.sqrt(e * e + abs(spread)) + 1e-100
                w, sizes = 1 / size, sizes + size
            ll, lr, rr = ll + w * a * a, lr + w * a * b, rr + w * b * b
            le, re, squares = le + w * a * e, re + w * b * e, squares + w * e * e
            i += 1
        sums[0, j] += ll
        sums[1, j] += lr
        sums[2, j] += le
        sums[0, following] += rr
        sums[2, following] += re
    return sums, squares, sizes


@compiled
def _factor(
    sums: Floats, weight: float, steps: Floats, carried: float, radius: float, g: Floats, work: Floats
) -> float:
    """Factor the posterior precision into `work` (pivots, multipliers, reduced gradient).

    Returns the log of the Gaussian integral, but for the data's own term at `g`.
    """
    total, link = 0.0, 1 / (carried + radius * radius * steps[0])
    for j in range(g.size):
        rise = g[j] - g[j - 1] if j else g[0]
        onward = 1 / (radius * radius * steps[j + 1]) if j + 1 < g.size else 0.0
        pull = onward * (g[j + 1] - g[j]) if j + 1 < g.size else 0.0
        pivot, gradient = weight * sums[0, j] + link + onward, weight * sums[2, j] - link * rise + pull
        if j:
            pivot -= work[1, j - 1] ** 2 * work[0, j - 1]
            gradient -= work[1, j - 1] * work[2, j - 1]
        work[0, j], work[1, j], work[2, j] = pivot, (weight * sums[1, j] - onward) / pivot, gradient
        total += math.log(link / pivot) + gradient * gradient / pivot - link * rise * rise
        link = onward
    return total / 2


@compiled
def posterior(
    sums: Floats, weight: float, steps: Floats, carried: float, radius: float, g: Floats
) -> tuple[Floats, Floats]:
    """The mean, and the covariance's two central diagonals."""
    work = np.empty((3, g.size))
    _factor(sums, weight, steps, carried, radius, g, work)
    mean, covariance = np.empty(g.size), np.empty((2, g.size))
    shift = variance = 0.0
    for j in range(g.size - 1, -1, -1):
        shift = work[2, j] / work[0, j] - work[1, j] * shift
        covariance[1, j] = -work[1, j] * variance
        variance = 1 / work[0, j] + work[1, j] ** 2 * variance
        mean[j], covariance[0, j] = g[j] + shift, variance
    return mean, covariance


@compiled
def _surprise(logs: Floats, beliefs: Floats) -> float:
    return beliefs[0, 1] * abs(logs[0] - beliefs[0, 0]) + beliefs[1, 1] * abs(logs[1] - beliefs[1, 0])


@compiled
def settle(
    cell: Integers,
    left: Floats,
    right: Floats,
    target: Floats,
    steps: Floats,
    carried: float,
    absolute: bool,
    beliefs: Floats,
    g: Floats,
    logs: Floats,
) -> tuple[Floats, float]:
    """Alternate between the mean `g` and `logs` = (log σ, log r), which is updated in place.

    The rows of `beliefs` hold, for each of those two, an expected value, the nats that a unit of distance from it
    costs, and its least and greatest values. Returns the mean and that cost.
    """
    work, covariance = np.empty((3, g.size)), np.zeros((2, g.size))
    for j in range(g.size):
        covariance[0, j] = math.exp(2 * logs[0])
    for sweep in range(40):
        sums, squares, sizes = moments(cell, left, right, target, g, covariance, absolute)
        best, stride, trial = -np.inf, 1.0 if sweep < 2 else 0.25, logs.copy()
        while stride > 0.01 or stride * stride * cell.size > 0.1:
            moved = False
            for direction in range(-1 if best == -np.inf else 0, 4):
                trial[0], trial[1] = logs[0], logs[1]
                if direction >= 0:
                    axis = direction // 2
                    change = stride * (1 + axis) * (1 - 2 * (direction % 2))
                    trial[axis] = min(max(logs[axis] + change, beliefs[axis, 2]), beliefs[axis, 3])
                weight = math.exp(-trial[0] * (1 if absolute else 2))
                score = _factor(sums, weight, steps, carried, math.exp(trial[1]), g, work)
                score -= cell.size * trial[0] + weight * (squares + sizes) / 2 + _surprise(trial, beliefs)
                if score > best + 1e-3:
                    best, logs[0], logs[1], moved = score, trial[0], trial[1], True
            stride *= 1.0 if moved else 0.5
        weight = math.exp(-logs[0] * (1 if absolute else 2))
        before = g
        g, covariance = posterior(sums, weight, steps, carried, math.exp(logs[1]), g)
        unsettled = 0.0
        for j in range(g.size):
            unsettled = max(unsettled, (g[j] - before[j]) ** 2 / covariance[0, j])
        if unsettled < 0.1 and sweep >= (3 if absolute else 0):
            break
    return g, _surprise(logs, beliefs)
