"""The flat Gaussian process among the peers. It sees all the samples at once, through a few hundred inducing points.

Its kernel is a constant, plus a linear one, plus a squared exponential. The evidence picks the length, the ridge, and
whether the noise is the same everywhere or in proportion to ‖x‖.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.spatial.distance import cdist

from ladder.arrays import Floats

_INDUCING, _CANDIDATES = 600, 1000
_SEARCHED_ROWS = 4000  # the length is chosen on this many
_BLOCK = 2000
_LENGTHS = 2.0 ** np.arange(3, -6.5, -0.5)  # in units of the inputs' greatest distance from their mean
_RIDGES = 10.0 ** np.arange(-15, 0.1, 0.25)  # over the Gram matrix's largest eigenvalue
_PATIENCE = 3  # shorter lengths that are tried after the best


@dataclass(frozen=True, eq=False)
class _Features:
    centres: Floats
    length: float
    root: Floats

    @classmethod
    def of(cls, candidates: Floats, length: float) -> "_Features":
        root, order, rank, _ = lapack.dpstrf(_kernel(candidates, candidates, length), 1e-13, lower=True)
        rank = min(rank, _INDUCING)
        return cls(candidates[order[:rank] - 1], length, root[:rank, :rank])

    def __call__(self, u: Floats) -> Floats:
        white = solve_triangular(self.root, _kernel(u, self.centres, self.length).T, lower=True, check_finite=False)
        return np.column_stack([np.ones(len(u)), u, white.T])


def _kernel(a: Floats, b: Floats, length: float) -> Floats:
    return np.exp(cdist(a, b, "sqeuclidean") / (-2 * length**2))


def _solve(features: _Features, u: Floats, y: Floats, precision: Floats) -> tuple[float, Floats]:
    """The log evidence at the best ridge, with each output's noise profiled out, and the weights there."""
    total: Floats = np.zeros(())
    for start in range(0, len(u), _BLOCK):
        part = slice(start, start + _BLOCK)
        rows = np.hstack([features(u[part]), y[part]]) * np.sqrt(precision[part, None])
        total = total + rows.T @ rows
    outputs = y.shape[1]
    spectrum, vectors = np.linalg.eigh(total[:-outputs, :-outputs])
    projected, squares = vectors.T @ total[:-outputs, -outputs:], total.diagonal()[-outputs:]
    ridges = _RIDGES[:, None] * spectrum.max()
    spectra = np.maximum(spectrum, 0) + ridges
    misfit = np.maximum(squares - (1 / spectra) @ projected**2, 1e-15 * squares + np.finfo(float).tiny)
    volume = np.log(spectra / ridges).sum(axis=1) - np.log(precision).sum()
    evidence = -(len(u) * np.log(misfit).sum(axis=1) + outputs * volume) / 2
    best = evidence.argmax()
    return evidence[best], vectors @ (projected / spectra[best, :, None])


def gaussian_process(x: Floats, y: Floats, weight: Floats | None = None) -> Callable[[Floats], Floats]:
    inputs, labels, rng = x.reshape(len(x), -1), y.reshape(len(y), -1), np.random.default_rng(0)
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + np.finfo(float).tiny
    spread = spread * (np.linalg.norm((inputs - centre) / spread, axis=1).max() or 1.0)
    u, offset, sizes = (inputs - centre) / spread, labels.mean(axis=0), np.linalg.norm(inputs, axis=1)
    weight = np.ones(len(u)) if weight is None else weight
    precisions = [weight, *([weight / sizes**2] if sizes.all() else [])]
    # Far points are rare under a power law, and decide the length, so they are drawn more often.
    order = np.argsort(rng.exponential(size=len(u)) / ((u**2).sum(axis=1) + 1e-12))
    searched = order[:_SEARCHED_ROWS]

    def evidence(features: _Features, precision: Floats) -> float:
        return _solve(features, u[searched], labels[searched] - offset, precision[searched])[0]

    candidates = u[order[:_CANDIDATES]]
    middling = _Features.of(candidates, 1.0)
    precision = max(precisions, key=lambda each: evidence(middling, each))
    tried: list[tuple[float, _Features]] = []
    for length in _LENGTHS:
        features = _Features.of(candidates, length)
        tried.append((evidence(features, precision), features))
        if length < 1 and len(tried) - 1 - np.argmax([score for score, _ in tried]) >= _PATIENCE:
            break
    features = max(tried, key=lambda each: each[0])[1]
    weights = max((_solve(features, u, labels - offset, each) for each in precisions), key=lambda each: each[0])[1]

    def predict(new: Floats) -> Floats:
        points = (new.reshape(len(new), -1) - centre) / spread
        parts = [features(part) @ weights for part in np.array_split(points, 1 + len(points) // _BLOCK)]
        return (offset + np.vstack(parts)).reshape(-1, *y.shape[1:])

    return predict
