"""The flat Gaussian processes among the peers. Each sees all the samples, through a few hundred inducing points.

The kernel is a constant, plus a linear one, plus a squared exponential. The evidence picks the length, the ridge, and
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
_STRETCHES = (0.1, 0.3, 1.0)  # of log‖x‖ against the direction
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


def _fit(
    u: Floats, labels: Floats, precisions: list[Floats], chances: Floats
) -> tuple[float, Callable[[Floats], Floats]]:
    """The log evidence and the predictor, for u in about the unit ball. `chances` weigh the draw of inducing points."""
    order = np.argsort(np.random.default_rng(0).exponential(size=len(u)) / chances)
    searched, offset = order[:_SEARCHED_ROWS], labels.mean(axis=0)

    def evidence(features: _Features, precision: Floats) -> float:
        return _solve(features, u[searched], labels[searched] - offset, precision[searched])[0]

    candidates = u[order[:_CANDIDATES]]
    middling = _Features.of(candidates, 1.0)
    precision = max(precisions, key=lambda option: evidence(middling, option))
    tried: list[tuple[float, _Features]] = []
    for length in _LENGTHS:
        features = _Features.of(candidates, length)
        tried.append((evidence(features, precision), features))
        if length < 1 and len(tried) - 1 - np.argmax([score for score, _ in tried]) >= _PATIENCE:
            break
    features = max(tried, key=lambda pair: pair[0])[1]
    score, weights = max(
        (_solve(features, u, labels - offset, option) for option in precisions), key=lambda pair: pair[0]
    )

    def predict(points: Floats) -> Floats:
        return offset + np.vstack(
            [features(part) @ weights for part in np.array_split(points, 1 + len(points) // _BLOCK)]
        )

    return score, predict


def gaussian_process(x: Floats, y: Floats, weight: Floats | None = None) -> Callable[[Floats], Floats]:
    inputs = x.reshape(len(x), -1)
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + np.finfo(float).tiny
    spread = spread * (np.linalg.norm((inputs - centre) / spread, axis=1).max() or 1.0)
    u, sizes = (inputs - centre) / spread, np.linalg.norm(inputs, axis=1)
    weight = np.ones(len(u)) if weight is None else weight
    precisions = [weight, *([weight / sizes**2] if sizes.all() else [])]
    # Far points are rare under a power law, and decide the length, so they are drawn more often.
    predict = _fit(u, y.reshape(len(y), -1), precisions, (u**2).sum(axis=1) + 1e-12)[1]
    return lambda new: predict((new.reshape(len(new), -1) - centre) / spread).reshape(-1, *y.shape[1:])


def polar_process(x: Floats, y: Floats, weight: Floats | None = None) -> Callable[[Floats], Floats]:
    """The same process for y/‖x‖, on log‖x‖ and the direction. The evidence also weighs the one against the other."""
    inputs = x.reshape(len(x), -1)
    used = inputs.any(axis=1)
    sizes = np.linalg.norm(inputs[used], axis=1)
    weight = np.ones(sizes.size) if weight is None else weight[used]
    ratios, middle = y.reshape(len(y), -1)[used] / sizes[:, None], np.log(sizes).mean()

    def polar(points: Floats, stretch: float) -> Floats:
        size = np.maximum(np.linalg.norm(points, axis=1, keepdims=True), np.finfo(float).eps * sizes.min())
        return np.hstack([stretch * (np.log(size) - middle), points / size])

    precisions = [weight, weight * (sizes / sizes.max()) ** 2]
    fits = {
        stretch: _fit(polar(inputs[used], stretch), ratios, precisions, np.ones(sizes.size)) for stretch in _STRETCHES
    }
    best = max(fits, key=lambda stretch: fits[stretch][0])

    def predict(new: Floats) -> Floats:
        points = new.reshape(len(new), -1)
        return (np.linalg.norm(points, axis=1, keepdims=True) * fits[best][1](polar(points, best))).reshape(
            -1, *y.shape[1:]
        )

    return predict
