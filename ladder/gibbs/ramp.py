"""The Gibbs measure of a piecewise-linear function on a chain of bounded integers."""

import math
from functools import cached_property

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs.jit import compiled

_TIE = 1e-9


class RampGibbs:
    """P(c) ∝ exp(−start[c_0] − Σ_j pair[j, c_j, c_(j+1) − c_j]) on {|c_j| ≤ K, |c_(j+1) − c_j| ≤ S}.

    `start` has shape (2K+1,) and `pair` (width, 2K+1, 2S+1), with zero at the middle of each axis. One
    backward pass of O(width · K · S) gives log Z, the marginals and exact draws. `frozen` asks for the
    uniform measure on the minimisers, ties within 1e-9; `log_partition` is then the log of their number.
    """

    def __init__(self, start: Floats, pair: Floats, frozen: bool = False) -> None:
        self.reach, self.stride = start.size // 2, pair.shape[2] // 2
        self._first, self._moves, self.log_partition = _backward(
            *(_minimisers_only(start, pair) if frozen else (start, pair))
        )

    @cached_property
    def marginals(self) -> Floats:
        """P(c_j = c), of shape (width + 1, 2K + 1)."""
        return _forward(self._first, self._moves)

    @property
    def mean(self) -> Floats:
        return self.marginals @ np.arange(-self.reach, self.reach + 1.0)

    def log_probability(self, path: Integers) -> float:
        states = path + self.reach
        moves = self._moves[np.arange(path.size - 1), states[:-1], np.diff(path) + self.stride]
        return float(np.log(self._first[states[0]]) + np.log(moves).sum())

    def sample(self, rng: np.random.Generator, size: int = 1) -> Integers:
        """`size` independent exact draws, of shape (size, width + 1)."""
        path = [rng.choice(self._first.size, size, p=self._first)]
        for moves in self._moves:
            below = np.cumsum(moves[path[-1]], axis=1)
            move = (below <= rng.random((size, 1)) * below[:, -1:]).sum(axis=1)
            path.append(path[-1] + move - self.stride)
        return np.stack(path, axis=1) - self.reach


def _minimisers_only(start: Floats, pair: Floats) -> tuple[Floats, Floats]:
    """Energies that are 0 along the minimising paths and infinite elsewhere."""
    stride = pair.shape[2] // 2
    rest, allowed = np.zeros(start.size), np.empty_like(pair)
    for j in reversed(range(len(pair))):
        padded = np.pad(rest, stride, constant_values=np.inf)
        total = pair[j] + np.lib.stride_tricks.sliding_window_view(padded, 2 * stride + 1)
        rest = total.min(axis=1)
        allowed[j] = np.where(total <= rest[:, None] * (1 + 1e-12) + _TIE, 0.0, np.inf)
    total = start + rest
    return np.where(total <= total.min() * (1 + 1e-12) + _TIE, 0.0, np.inf), allowed


@compiled
def _normalise(log_weights: Floats) -> float:
    """Turn log-weights into probabilities in place, and return the log of their sum."""
    top, total = -np.inf, 0.0
    for value in log_weights:
        top = max(top, value)
    for i in range(log_weights.size):
        log_weights[i] = math.exp(log_weights[i] - top) if log_weights[i] > top - 50 else 0.0
        total += log_weights[i]
    if total == 0:
        return top
    for i in range(log_weights.size):
        log_weights[i] /= total
    return top + math.log(total)


@compiled
def _backward(start: Floats, pair: Floats) -> tuple[Floats, Floats, float]:
    width, states, moves = pair.shape
    chance = np.empty_like(pair)
    rest, earlier = np.zeros(states), np.empty(states)
    for j in range(width - 1, -1, -1):
        for c in range(states):
            for move in range(moves):
                following = c + move - moves // 2
                chance[j, c, move] = rest[following] - pair[j, c, move] if 0 <= following < states else -np.inf
            earlier[c] = _normalise(chance[j, c])
        rest, earlier = earlier, rest
    for c in range(states):
        rest[c] -= start[c]
    return rest, chance, _normalise(rest)


@compiled
def _forward(first: Floats, chance: Floats) -> Floats:
    width, states, moves = chance.shape
    marginals = np.zeros((width + 1, states))
    for c in range(states):
        marginals[0, c] = first[c]
    for j in range(width):
        for c in range(states):
            for move in range(max(0, moves // 2 - c), min(moves, states + moves // 2 - c)):
                marginals[j + 1, c + move - moves // 2] += marginals[j, c] * chance[j, c, move]
    return marginals


@compiled
def absolute_pair_energies(
    cell: Integers, left: Floats, right: Floats, residual: Floats, width: int, reach: int, stride: int
) -> Floats:
    """The `pair` table of Σ_i |left[i]·c_j + right[i]·c_(j+1) − residual[i]|, j = cell[i], for weights ≥ 0.

    A point that no member can reach adds a term linear in c and costs O(1); any other costs O(stride).
    """
    states, moves = 2 * reach + 1, 2 * stride + 1
    linear = np.zeros((width, 3))
    count, moment = np.zeros((width, moves, states + 1)), np.zeros((width, moves, states + 1))
    for i in range(cell.size):
        j, weight = cell[i], left[i] + right[i]
        if abs(residual[i]) >= weight * reach:
            sign = 1.0 if residual[i] > 0 else -1.0
            linear[j, 0] += abs(residual[i])
            linear[j, 1] -= sign * weight
            linear[j, 2] -= sign * right[i]
            continue
        for move in range(moves):
            # The term is |weight·c − r|; file it under the first c at which it is rising.
            r = residual[i] - right[i] * (move - stride)
            rising = int(min(max(np.ceil(r / weight) + reach, 0.0), states))
            count[j, move, rising] += weight
            moment[j, move, rising] += r
    pair = np.empty((width, states, moves))
    for j in range(width):
        for move in range(moves):
            slope = linear[j, 1] - count[j, move].sum()
            offset = linear[j, 0] + linear[j, 2] * (move - stride) + moment[j, move].sum()
            for c in range(states):
                slope += 2 * count[j, move, c]
                offset -= 2 * moment[j, move, c]
                pair[j, c, move] = offset + slope * (c - reach)
    return pair
