"""Whether a map in R^p is a diffeomorphism of its ball. This is a search, so it can miss a very small fold."""

from functools import lru_cache
from typing import NoReturn

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.problem.directions import rays
from ladder.problem.maps import Map

_RAYS, _STEPS = 96, 32
_SINGULAR = 1e-9  # the least stretch anywhere, over the least at 0
_DESCENTS, _DESCENT_STEPS = 16, 40
_PAIRS = 512
_ROUNDING = 1e-9


def _point(x: Floats) -> str:
    return "(" + ", ".join(f"{each + 0:.3g}" for each in x.round(12)) + ")"


def _refuse(target: Map, problem: str, where: Floats) -> NoReturn:
    raise LadderError(
        f"the target {target.text} {problem} near x = {_point(where)}: lower x_max or choose another target"
    )


def _least_stretch(target: Map, x: Floats) -> Floats:
    slopes = np.nan_to_num(target.jacobian(x))
    return np.linalg.svd(slopes, compute_uv=False)[:, -1].astype(float)


def _check_smooth(target: Map, grid: Floats, values: Floats, slopes: Floats) -> None:
    """By the mean value theorem, the rise over a step along a ray is set by the slopes at its ends."""
    step = grid[1]
    rates = np.einsum("srij,rj->sri", slopes.reshape(*grid.shape, -1), step)
    mismatch = np.diff(values.reshape(grid.shape), axis=0) - (rates[1:] + rates[:-1]) / 2
    excess = target.sizes(mismatch) - np.maximum(target.sizes(rates[1:]), target.sizes(rates[:-1]))
    if excess.max() > 0:
        _refuse(target, "is not finite, or jumps,", grid[1:].reshape(-1, target.dimension)[excess.argmax()])


def _check_no_flat_point(target: Map, x: Floats) -> None:
    """The Jacobian can also be singular between the points, so its least stretch is followed down from the lowest."""
    stretch, nudge = _least_stretch(target, x), 1e-7 * target.x_max
    limit, x = _SINGULAR * stretch[0], x[np.argsort(stretch)[:_DESCENTS]]
    for _ in range(_DESCENT_STEPS):
        stretch = _least_stretch(target, x)
        if stretch.min() <= limit:
            _refuse(target, "is not invertible: its Jacobian is singular", x[stretch.argmin()])
        nudged = (x[:, None] + nudge * np.eye(target.dimension)).reshape(-1, target.dimension)
        gradient = (_least_stretch(target, nudged).reshape(x.shape) - stretch[:, None]) / nudge
        x = target.into_ball(x - gradient * (stretch / np.maximum((gradient**2).sum(axis=1), 1e-30))[:, None])


def _check_one_to_one(target: Map, x: Floats) -> None:
    """A map can wind round and meet itself with no singular point, so look for f(x) again from far away."""
    rng = np.random.default_rng(0)
    first, guess = (x[rng.choice(len(x), _PAIRS)] for _ in range(2))
    y = target(first)
    second = target.inverse(y, guess)
    meets = target.sizes(target(second) - y) <= _ROUNDING * target.sizes(y)
    if (twice := np.flatnonzero(meets & (target.sizes(second - first) > target.x_max / _STEPS))).size:
        _refuse(target, f"is not invertible: it has one value at {_point(first[twice[0]])} and", second[twice[0]])


@lru_cache(maxsize=64)
def check(target: Map) -> None:
    grid = target.x_max * rays(_RAYS, _STEPS, target.dimension, target.norm)
    x = grid.reshape(-1, target.dimension)  # outwards, so that a fault is named where it starts
    values, slopes = target.formula(x), target.jacobian(x)
    for numbers, problem in ((values, "is not finite"), (slopes, "has a derivative that is not finite")):
        if (bad := ~np.isfinite(numbers).reshape(len(x), -1).all(axis=1)).any():
            _refuse(target, problem, x[bad][0])
    if np.abs(values[0]).max() > 1e-14 * np.abs(values).max():
        raise LadderError(f"the target {target.text} has f(0) = {_point(values[0])}, but f(0) must be 0: subtract it")
    sign = np.linalg.slogdet(slopes).sign
    if (folded := sign * sign[0] <= 0).any() or np.linalg.cond(slopes[0]) > 1 / np.finfo(float).eps:
        _refuse(target, "is not invertible: its Jacobian is singular", x[folded.argmax()])
    _check_smooth(target, grid, values, slopes)
    _check_no_flat_point(target, x)
    _check_one_to_one(target, x)
