"""The polynomial among the peers. On a smooth target without noise, nothing is more accurate."""

import math
from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.linalg import solve_triangular

from ladder.arrays import Floats, Integers
from ladder.gibbs.gaussian import Squares

_MOST_DEGREE, _MOST_TERMS = 40, 500
_BLOCK = 2000
_DEPENDENT = 1e-11  # a term that adds less than this share of itself repeats the earlier ones


def _exponents(inputs: int, most_terms: int) -> Integers:
    """A row for each term, by rising total degree, up to the last degree that fits whole."""
    top = max(d for d in range(_MOST_DEGREE + 1) if d <= 1 or math.comb(inputs + d, d) <= most_terms)
    terms = (term for degree in range(top + 1) for term in combinations_with_replacement(range(inputs), degree))
    return np.array([np.bincount(np.array(term, int), minlength=inputs) for term in terms])


def _terms(u: Floats, exponents: Integers) -> Floats:
    values = np.ones((len(u), len(exponents)))
    for column, degrees in zip(u.T, exponents.T, strict=True):
        values *= chebvander(column, degrees.max())[:, degrees]
    return values


def _best_degree(u: Floats, y: Floats, precision: Floats, exponents: Integers) -> tuple[float, Floats]:
    """The least total error on rows that are left out one at a time, and the weights that have it."""
    blocks, squares = np.array_split(np.arange(len(u)), 1 + len(u) // _BLOCK), Squares.none(len(exponents), y.shape[1])
    for rows in blocks:
        squares = squares.with_rows(_terms(u[rows], exponents), y[rows], precision[rows], np.ones(rows.size))
    design, labels = squares.factor[:, : squares.features], squares.factor[:, squares.features :]
    usable = np.logical_and.accumulate(np.abs(design.diagonal()) > _DEPENDENT * np.linalg.norm(design, axis=0))
    counts = [count for count in np.bincount(exponents.sum(axis=1)).cumsum() if usable[count - 1]]
    errors, most, spread = np.zeros(len(counts)), counts[-1], y.std(axis=0) + np.finfo(float).tiny
    for rows in blocks:
        white = solve_triangular(design[:most, :most], _terms(u[rows], exponents[:most]).T, trans="T").T
        leverage = precision[rows, None] * np.cumsum(white**2, axis=1)
        for index, count in enumerate(counts):
            misses = np.linalg.norm((y[rows] - white[:, :count] @ labels[:count]) / spread, axis=1)
            errors[index] += (misses / np.maximum(1 - leverage[:, count - 1], np.finfo(float).eps)).sum()
    best = counts[errors.argmin()]
    return float(errors.min()), solve_triangular(design[:best, :best], labels[:best])


def polynomial(x: Floats, y: Floats, weight: Floats | None = None) -> Callable[[Floats], Floats]:
    """Least squares on products of Chebyshev's polynomials. The noise is constant or in proportion to ‖x‖."""
    inputs, labels = x.reshape(len(x), -1), y.reshape(len(y), -1)
    varies, sizes = np.ptp(inputs, axis=0) > 0, np.linalg.norm(inputs, axis=1)
    least, width = inputs.min(axis=0)[varies], np.ptp(inputs, axis=0)[varies]

    def in_cube(points: Floats) -> Floats:
        return 2 * (points.reshape(len(points), -1)[:, varies] - least) / width - 1

    exponents = _exponents(int(varies.sum()), min(len(x) // 2, _MOST_TERMS))
    weight = np.ones(len(x)) if weight is None else weight
    precisions = [weight, *([weight / sizes**2] if sizes.all() else [])]
    fits = [_best_degree(in_cube(x), labels, precision, exponents) for precision in precisions]
    weights = min(fits, key=lambda fit: fit[0])[1]

    def predict(new: Floats) -> Floats:
        parts = np.array_split(in_cube(new), 1 + len(new) // _BLOCK)
        values = [_terms(part, exponents[: len(weights)]) @ weights for part in parts]
        return np.vstack(values).reshape(-1, *y.shape[1:])

    return predict
