"""The chain's value anywhere: among the knots, and carried on beyond them."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.curve.chain import KnotBasis, PushPrior, glide


class Continuation:
    """Reads states on `knots` at `places`, which may lie outside them."""

    def __init__(self, knots: Floats, places: Floats) -> None:
        basis = KnotBasis(knots, places.clip(0, 1))
        self._knots, self._matrix = knots, np.zeros((places.size, basis.size))
        np.put_along_axis(self._matrix, basis.columns, basis.weights, axis=1)
        beyond = {-1: np.flatnonzero(places < 0), 1: np.flatnonzero(places > 1)}
        distances = np.minimum(np.abs(places - places.clip(0, 1)), 1e12)
        self._ends = [(outward, rows, distances[rows]) for outward, rows in beyond.items() if rows.size]

    def follow(self, prior: PushPrior, states: Floats) -> tuple[Floats, Floats]:
        """The values of each column of `states`, and beyond the knots the spread that unit pushes to come will add."""
        knots = self._knots
        values = self._matrix @ states
        unseen = np.zeros(len(values))
        for outward, beyond, distance in self._ends:
            end, near = (0, 1) if outward < 0 else (knots.size - 1, knots.size - 2)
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
        return values, unseen
