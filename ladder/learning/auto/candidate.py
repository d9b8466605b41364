"""One candidate for one chain of a level: a finite set of broken lines, its Gibbs measure and its evidence.

Positions t = |x|/(Rγ_k) lie in [1/β, 1). A member is t_j·(centre_j + η_j·c_j) at knot t_j and linear between
knots, for integers |c_j| ≤ K with |c_(j+1) − c_j| ≤ S. Its prior mass is that of a random walk in log t on the
whole lattice. The centre only says which part of the lattice is kept, so a poor one can lower the evidence but
cannot raise it.
"""

import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs.ramp import RampGibbs, absolute_pair_energies
from ladder.learning.auto import approximation

MAX_REACH = 40


@dataclass(frozen=True)
class Noise:
    """Laplace noise, which is the paper's absolute loss, or Gaussian; its scale is σ·t^power."""

    absolute: bool
    power: float

    def log_normaliser(self, sigma: float) -> float:
        return math.log(2 * sigma) if self.absolute else math.log(math.sqrt(2 * math.pi) * sigma)


@dataclass(frozen=True, eq=False)
class Layout:
    """The knots, and how each point reads them, divided by the noise's growth."""

    knots: Floats
    steps: Floats  # the length in log t of each of the walk's steps, the first from the band's inner edge
    cell: Integers
    left: Floats
    right: Floats

    @classmethod
    def build(cls, t: Floats, knots: Floats, inner: float, shrink: Floats) -> "Layout":
        """`t` is sorted, and lies within the knots unless there is only one."""
        steps = np.diff(np.log(knots), prepend=math.log(inner)).clip(min=1e-12)
        steps[0] += 0.02 * math.log(1 / inner)  # the level below may have missed the edge by more than it knows
        if knots.size == 1:
            return cls(knots, steps, np.zeros(t.size, np.int64), t * shrink, np.zeros(t.size))
        counts = np.diff(np.searchsorted(t, knots[1:-1]), prepend=0, append=t.size)
        gaps = np.diff(knots)
        left = (np.repeat(knots[1:], counts) - t) * np.repeat(knots[:-1] / gaps, counts) * shrink
        return cls(knots, steps, np.repeat(np.arange(gaps.size), counts), left, t * shrink - left)

    def fitted(self, g: Floats) -> Floats:
        return self.left * g[self.cell] + self.right * np.append(g[1:], 0.0)[self.cell]


@dataclass(frozen=True, eq=False)
class Candidate:
    knots: Floats
    centre: Floats
    precision: Floats
    gibbs: RampGibbs
    sigma: float
    radius: float
    variance: Floats  # of each knot's value, by the approximation
    joint: float  # the share of the first knot's value that the band's inner edge takes up
    surprise: float  # what σ and the radius cost, in nats, given the level below
    log_evidence: float

    def values(self, rng: np.random.Generator | None = None) -> Floats:
        """F/t at the knots: the posterior's mean, or with `rng` one exact draw."""
        return self.centre + self.precision * (self.gibbs.mean if rng is None else self.gibbs.sample(rng)[0])


def weigh(
    layout: Layout,
    target: Floats,
    noise: Noise,
    carried: float,
    beliefs: Floats,
    start: tuple[Floats, Floats],
    precision: float | None = None,
    reach: int | None = None,
) -> Candidate:
    """The candidate with these knots. `start` is a guess at the knots' values and at (log σ, log radius)."""
    points, steps = (layout.cell, layout.left, layout.right), layout.steps
    logs = start[1].clip(beliefs[:, 2], beliefs[:, 3])
    centre, surprise = approximation.settle(*points, target, steps, carried, noise.absolute, beliefs, start[0], logs)
    sigma, radius = np.exp(logs)
    sums, squares, _ = approximation.moments(*points, target, centre, np.zeros((2, centre.size)), False)
    _, covariance = approximation.posterior(sums, sigma**-2, steps, carried, radius, centre)
    walk = radius**2 * steps
    walk[0] += carried

    # A lattice as fine as each knot's spread given its neighbours sums the walk's prior to 1 within 1e-8.
    eta = (sums[0] / sigma**2 + 1 / walk + np.append(1 / walk[1:], 0.0)) ** -0.5
    eta = eta if precision is None else np.full(eta.size, precision)
    variance, deviations = covariance[0] / eta**2, 7 if noise.absolute else 5
    change = variance[1:] + variance[:-1] - 2 * covariance[1, :-1] / (eta[1:] * eta[:-1])
    reach = min(math.ceil(deviations * math.sqrt(variance.max())), MAX_REACH) if reach is None else reach
    stride = min(math.ceil(deviations * math.sqrt(change.max(initial=0))), 2 * reach)

    c = np.arange(-reach, reach + 1.0)
    here = eta[:, None, None] * c[:, None]
    there = np.append(eta[1:], 0.0)[:, None, None] * (c[:, None] + np.arange(-stride, stride + 1))
    cells = max(1, centre.size - 1)
    if noise.absolute:
        residual = (target - layout.fitted(centre)) / sigma
        left, right = (
            layout.left * (eta / sigma)[layout.cell],
            layout.right * (eta[-cells:] / sigma)[layout.cell],
        )
        pair, constant = absolute_pair_energies(layout.cell, left, right, residual, cells, reach, stride), 0.0
    else:
        diagonal, off, gradient = (sums / sigma**2)[:, :, None, None]
        own = here * (diagonal * here / 2 - gradient)
        pair, constant = (own + off * here * there)[:cells], squares / (2 * sigma**2)
        if centre.size > 1:
            pair[-1] += there[-2] * (diagonal[-1] * there[-2] / 2 - gradient[-1])
    first = _walk_energy(centre[0] + here[0, :, 0], walk[0], eta[0])
    if centre.size == 1:
        first, pair = first + pair[0, :, 0], pair[:0]
    else:
        rise = np.diff(centre)[:, None, None] + there[:-1] - here[:-1]
        pair += _walk_energy(rise, walk[1:, None, None], eta[1:, None, None])
    gibbs = RampGibbs(first, pair)
    log_evidence = gibbs.log_partition - constant - target.size * noise.log_normaliser(sigma)
    return Candidate(
        layout.knots,
        centre,
        eta,
        gibbs,
        sigma,
        radius,
        covariance[0],
        carried / walk[0],
        surprise,
        log_evidence,
    )


def _walk_energy(rise: Floats, variance: Floats, eta: Floats) -> Floats:
    """−log of a step's prior mass. On a lattice coarser than the walk, the peak's mass is held to 1."""
    return rise**2 / (2 * variance) + np.maximum(np.log(np.sqrt(2 * np.pi * variance) / eta), 0.0)
