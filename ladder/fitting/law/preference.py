"""Which constants to report, of several sets that fit the rows about equally well."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.descent import Fits, Landscape
from ladder.fitting.law.expression import FormulaNode

# Log odds against a set of constants.
_UNUSABLE = 7.0  # that have run off, or give the formula a pole among the rows or an end soon after them
_FAST = 2.0  # for each factor of e in the speed of a wave
_NEGATIVE = 0.02  # for each negative constant
_PHASE = 0.002  # for each half turn in a phase
_FAR = 1.0  # that is far from the user's start

_LARGE_POWER = 30.0  # an exponent that has run off, so that its power only imitates an exponential or a step
_NEAR = 0.2  # a relative distance from the start, within which the user is taken to have asked for these constants
_BEYOND = 10.0  # times the largest row's inputs
_MOST_DECADES = 280  # from 1
_TIDYINGS = 6


def out_of_range(constants: Floats) -> np.ndarray:
    """Which constants have run into the range of a double."""
    return (constants != 0) & (np.abs(np.log10(np.abs(constants) + (constants == 0))) > _MOST_DECADES)


@dataclass(frozen=True)
class Preference:
    landscape: Landscape
    start: Floats  # the user's, with NaN for the constants that it leaves out

    def _at_rows(self, node: FormulaNode, constants: Floats) -> Floats:
        x = self.landscape.x
        return np.broadcast_to(node.value(x.T, constants.T[:, :, None]), (len(constants), len(x)))

    def _unusable(self, constants: Floats) -> np.ndarray:
        anatomy = self.landscape.written.anatomy
        beyond = self.landscape.x[-1].copy()
        beyond[anatomy.columns] *= _BEYOND
        unusable = out_of_range(constants).any(axis=1) | np.isnan(anatomy.root.value(beyond, constants.T))
        unusable |= (np.abs(constants[:, anatomy.powers]) > _LARGE_POWER).any(axis=1)
        for divisor in anatomy.divisors:
            values = self._at_rows(divisor, constants)
            unusable |= (values.min(axis=1) < 0) & (values.max(axis=1) > 0)
        return unusable

    def _half_turns(self, constants: Floats) -> Floats:
        """For each constant that is a phase, the change in it that is half a turn; NaN for the others."""
        half_turns = np.full(constants.shape, np.nan)
        for angle in self.landscape.written.anatomy.angles:
            slots = sorted(angle.constants)
            _, *slopes = angle.with_slopes(self.landscape.x.T, constants.T[:, :, None], slots)
            for slot, slope in zip(slots, slopes, strict=True):
                slope = np.abs(np.broadcast_to(slope, (len(constants), self.landscape.z.size)))
                is_phase = ((slope == 0) | (slope == slope.max(axis=1, keepdims=True))).all(axis=1)
                half_turns[is_phase, slot] = math.pi / slope.max(axis=1)[is_phase]
        return half_turns

    def _log_odds_against(self, fits: Fits) -> Floats:
        constants = fits.constants
        against = _UNUSABLE * self._unusable(constants)
        for angle in self.landscape.written.anatomy.angles:
            against = against + _FAST * np.log(math.pi + np.ptp(self._at_rows(angle, constants), axis=1))
        given = ~np.isnan(self.start)
        if given.any():
            sizes = np.abs(constants) + np.abs(self.start)
            distances = np.nan_to_num(np.abs(constants - self.start) / sizes)[:, given]
            is_asked_for = (distances < _NEAR).all(axis=1) & given[self.landscape.nonlinear].any()
            against = np.where(is_asked_for, 0.0, against) + _FAR * distances.mean(axis=1)
        phases = np.abs(constants) / self._half_turns(constants)
        against = against + _PHASE * np.nansum(phases, axis=1)
        against += _NEGATIVE * np.sum((constants < 0) & np.isnan(phases), axis=1)
        return against + self.landscape.z.size / 2 * np.log(fits.squares)

    def ordered(self, fits: Fits) -> Fits:
        """The likeliest first."""
        return fits[np.argsort(self._log_odds_against(fits), kind="stable")]

    def _images(self, constants: Floats) -> Floats:
        """The set with one or two signs changed, and with a phase moved by half turns. Some may give the same curve."""
        nonlinear = self.landscape.nonlinear
        changes = [[], nonlinear, *map(list, itertools.combinations_with_replacement(nonlinear, 2))]
        changes = [slots for slots in changes if not slots or (constants[slots] < 0).any() or len(nonlinear) < 4]
        images = np.tile(constants, (len(changes), 1))
        for image, slots in zip(images, changes, strict=True):
            image[slots] = -constants[slots]
        mirrored, half_turns = [images], self._half_turns(constants[None])[0]
        for slot, turns in itertools.product(np.flatnonzero(np.isfinite(half_turns)), (-1, 0, 1)):
            moved = images.copy()
            moved[:, slot] -= (np.round(images[:, slot] / half_turns[slot]) + turns) * half_turns[slot]
            mirrored.append(moved)
        return np.concatenate(mirrored)

    def _in_order(self, constants: Floats) -> Floats:
        """With terms that could change places sorted by their first constant that is not linear."""
        anatomy, ordered = self.landscape.written.anatomy, constants.copy()
        for slots in anatomy.twins:
            key = slots[:, np.argmin(anatomy.linear[slots[0]])]
            ordered[slots] = constants[slots[np.argsort(constants[key])]]
        lower, upper = self.landscape.limits
        return ordered if ((lower <= ordered) & (ordered <= upper)).all() else constants

    def tidied(self, best: Fits) -> Floats:
        """The plainest constants that give the curve of this one fit: positive, with small phases, and in order."""
        for _ in range(_TIDYINGS):
            before = best.constants[0]
            best = self.ordered(best + self.landscape.project(self._images(before)).ranked())[:1]
            if np.array_equal(before[self.landscape.nonlinear], best.constants[0, self.landscape.nonlinear]):
                break
        is_free = self.landscape.free.all() and np.isnan(self.start).all()
        return self._in_order(best.constants[0]) if is_free else best.constants[0]
