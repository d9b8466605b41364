"""Quasi-random directions in R^p."""

import numpy as np

from ladder.arrays import Floats

_PRIMES = (2, 3, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59)  # without 5, whose root spaces the sizes


def spread_directions(count: int, dimension: int, norm: float, rng: np.random.Generator) -> Floats:
    """Points of size 1. Each has a uniform direction, and together they are more even than independent ones.

    They are the multiples of the primes' square roots, modulo 1 and shifted at random, taken as normal scores.
    """
    from scipy.special import ndtri  # slow to load, and one dimension does without it

    normal = ndtri((np.outer(np.arange(count), np.sqrt(_PRIMES[:dimension])) + rng.random(dimension)) % 1)
    return normal / np.linalg.norm(normal, norm, axis=1, keepdims=True)


def rays(count: int, steps: int, dimension: int, norm: float) -> Floats:
    """Equal steps from 0 to the edge of the unit ball, along the axes and `count` other directions: [step, ray, :]."""
    axes = np.eye(dimension)
    directions = np.vstack([axes, -axes, spread_directions(count, dimension, norm, np.random.default_rng(0))])
    return np.linspace(0, 1, steps + 1)[:, None, None] * directions
