"""Random constants of the sizes that a formula and its rows make likely."""

import math
from dataclasses import dataclass, field

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.anatomy import Term
from ladder.fitting.law.descent import Landscape

_NEGATIVE_SHARE = 0.35  # in the half of the guesses that may be negative: most formulas are written for positive ones
_BALANCED_SHARES = (0.0, 0.7, 1.0, 1.0)  # of the constants of a guess; each guess has one of these
_MOST_SPEEDS = 20_000  # at which a periodogram is taken
_NEARLY_ALL = 0.8
_SHARPNESS = 4  # a speed is drawn in proportion to this power of the periodogram


@dataclass(frozen=True)
class Guesser:
    landscape: Landscape
    rng: np.random.Generator
    _waves: dict[Term, tuple[Floats, np.ndarray]] = field(default_factory=dict)

    def _decades(self, low: float, high: float, shape: int | tuple[int, ...]) -> Floats:
        return 10 ** self.rng.uniform(low, high, shape)

    def _one_of(self, choices: list[Floats]) -> Floats:
        which = self.rng.integers(len(choices), size=(1, *choices[0].shape))
        return np.take_along_axis(np.stack(choices), which, 0)[0]

    def _by_kind(self, shape: tuple[int, int]) -> Floats:
        """Pure numbers, and sizes and places in the units of an input or of y."""
        x, y, anatomy = self.landscape.x, self.landscape.y, self.landscape.written.anatomy
        x = x[:, anatomy.columns]
        table = np.column_stack([x, x, y])
        column = self.rng.integers(table.shape[1], size=shape)
        value = table[self.rng.integers(len(y), size=shape), column]
        least, width = table.min(axis=0)[column], np.ptp(table, axis=0)[column]
        pure = self._decades(-1.3, 0.7, shape)
        sizes = [
            value * self._decades(-1, 1, shape),
            self._decades(-1, 1, shape) / value,
            width * self._decades(-2, 0, shape),
            self._decades(-0.5, 2, shape) / width,
            np.abs(value) ** self.rng.uniform(-3, 3, shape) * self._decades(-3, 3, shape),
        ]
        outside = width * self._decades(-3, 1, shape)
        guesses = self._one_of([pure, *sizes, value, least - outside, least + width + outside])
        # An exponent is seldom large, unless its input hardly varies.
        return np.where(anatomy.powers & (self.rng.random(shape) < 0.9), pure, guesses)

    def _heard(self, term: Term, with_one: Floats, misses: Floats, count: int) -> Floats:
        """Multiples of an angle, most often those at which the `misses` have a wave."""
        if term not in self._waves:
            angles = np.broadcast_to(term.node.value(self.landscape.x.T, with_one), misses.shape)
            steps = np.arange(1, min(1 + math.pi * self.landscape.resolution, _MOST_SPEEDS))
            speeds = steps / np.ptp(angles)
            phases = np.outer(speeds, angles - angles.min()).astype(np.float32)
            self._waves[term] = speeds, np.cos(phases) + 1j * np.sin(phases)
        speeds, waves = self._waves[term]
        power = np.nan_to_num(np.abs(waves @ misses.astype(np.float32)) ** 2).astype(float)
        odds = power**_SHARPNESS + 1e-300
        return self.rng.choice(speeds, count, p=odds / odds.sum())

    def _balanced(self, term: Term, constants: Floats, misses: Floats) -> Floats:
        """The constant with which its term matters at some row: it matches its rivals there, or is near 1.

        So in exp(a - b*year), b gets a size that suits the span of the years, and then a cancels b*year at one of them.
        """
        count, x = len(constants), self.landscape.x
        odds = misses**2 + np.mean(misses**2) / 2 + 1e-300
        anchors = x[self.rng.choice(len(x), count, p=odds / odds.sum())]
        ends = x[np.concatenate([x.argmin(axis=0), x.argmax(axis=0)])]
        points = np.concatenate([anchors[:, None], np.broadcast_to(ends, (count, *ends.shape))], axis=1)
        inputs, shape = np.moveaxis(points, 2, 0), points.shape[:2]
        with_one = constants.copy()
        with_one[:, term.slots] = 1.0
        unit = np.broadcast_to(term.node.value(inputs, with_one.T[:, :, None]), shape)
        here = unit[:, 0]
        choices = [self._decades(-1.3, 0.7, count) / np.abs(here)]
        if term.node.varies:
            span = np.ptp(unit, axis=1)
            choices.append(self._decades(-0.5, 2, count) ** abs(term.power) / span)
            if term.in_wave:  # up to half a turn from each row to the next
                fastest = math.pi * self.landscape.resolution
                choices = [fastest * self.rng.random(count) / span, fastest ** self.rng.random(count) / span]
                if span[0] > 0 and np.mean(np.isclose(span, span[0])) > _NEARLY_ALL:  # other constants only shift it
                    choices += [self._heard(term, with_one[0], misses, count)] * 2
        rivals = [sign * rival.value(inputs, constants.T[:, :, None]) for sign, rival in term.rivals]
        if term.is_outermost:
            rivals = [np.abs(self.rng.choice(self.landscape.y, (count, 1)))]
        if rivals and not (term.in_wave and term.node.varies):
            rest = np.broadcast_to(sum(rivals), shape)
            choices.append(np.abs(rest[:, 0] / here) * self._decades(-1.5, 1.5, count))
            cancels = rest[:, 0] / here
            choices += [cancels] * (1 if term.node.varies else 3)
        powers = self._one_of(choices)
        return np.sign(powers) * np.abs(powers) ** (1 / term.power)

    def _within_limits(self, constants: Floats) -> Floats:
        """A guess outside its limits is moved to a random place between them, or reflected in the only one."""
        lower, upper = self.landscape.limits
        shares = self.rng.random(constants.shape) ** self.rng.choice([1, 8], constants.shape)
        between = lower + (upper - lower) * shares
        moved = np.where(np.isfinite(between), between, 2 * constants.clip(lower, upper) - constants)
        return np.where((lower <= constants) & (constants <= upper), constants, moved)

    def redrawn(self, constants: Floats, chosen: np.ndarray, misses: Floats) -> Floats:
        """The sets of constants, with the `chosen` entries drawn at random, to explain the `misses` at the rows."""
        count, misses = len(constants), np.nan_to_num(misses / np.abs(misses).max())
        negative = (self.rng.random(constants.shape) < _NEGATIVE_SHARE) & (self.rng.random((count, 1)) < 0.5)
        signs = np.where(negative, -1.0, 1.0)
        constants = np.where(chosen, signs * self._by_kind(constants.shape), constants)
        balanced = chosen & (self.rng.random(constants.shape) < self.rng.choice(_BALANCED_SHARES, (count, 1)))
        for term in self.landscape.written.anatomy.terms:
            slots = [slot for slot in term.slots if slot in self.landscape.nonlinear]
            if not slots:
                continue
            sizes = self._balanced(term, constants, misses)[:, None] * signs[:, slots]
            constants[:, slots] = np.where(balanced[:, slots] & np.isfinite(sizes), sizes, constants[:, slots])
        return self._within_limits(constants)
