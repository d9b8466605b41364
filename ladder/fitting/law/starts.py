"""The search for a formula's best constants, from the data alone."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.fitting.law.descent import Fits, Landscape
from ladder.fitting.law.estimation import Observations
from ladder.fitting.law.guesses import Guesser
from ladder.fitting.law.plan import Hints
from ladder.fitting.law.preference import Preference
from ladder.fitting.law.written import Written
from ladder.fitting.transforms import Transform

SEARCHED_ROWS = 256
_DESCENDED_ROWS = 4096
_GUESSES = 300  # for each constant that is not linear, up to
_MOST_GUESSES = 1500
_DESCENDED = 24  # of the best guesses, and as many of the others: a narrow optimum looks poor until it is reached
_PARENTS = 6
_IDLE_ROUNDS = 6  # a search ends after one for each constant that is not linear, or after this many
_MOST_ROUNDS = 30
_STEPS, _LAST_STEPS = 15, 150
_ROUGH, _FINE = 1e-4, 1e-10  # relative gains in the sum of squares
_ALIKE = 1e-3  # likewise
_SHORT_STEP = 0.1  # a quantile; rows at uneven steps can show a wave that is faster than their usual step
_FINALISTS = 8


def _some_rows(seen: Observations, most: int) -> tuple[Integers, Floats]:
    """Rows for the search, and their precisions. Unusual ones, as on a narrow peak, are likelier and count for less."""
    if seen.z.size <= most:
        return np.arange(seen.z.size), seen.precision
    unusual = np.abs(seen.z - np.median(seen.z))
    odds = 1 + unusual / (unusual.mean() or 1.0)
    chosen = np.sort(np.random.default_rng(0).choice(odds.size, most, replace=False, p=odds / odds.sum()))
    return chosen, seen.precision[chosen] / odds[chosen]


def _distinct(fits: Fits) -> Fits:
    """The best of each run of fits whose sums of squares are alike, best first."""
    fits = fits.ranked()
    return fits[np.diff(np.log(fits.squares), prepend=-np.inf) > _ALIKE]


def _of_each_sign(fits: Fits) -> Fits:
    """The first fit with each pattern of signs. One long valley would otherwise crowd the others out."""
    return fits[np.sort(np.unique(fits.constants < 0, axis=0, return_index=True)[1])]


@dataclass(frozen=True)
class _Search:
    landscape: Landscape
    rng: np.random.Generator

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self.landscape, self.rng)

    @property
    def _guess_count(self) -> int:
        return min(_GUESSES * len(self.landscape.nonlinear), _MOST_GUESSES)

    def _descended(self, guesses: Floats) -> Fits:
        fits = self.landscape.project(guesses).ranked()
        others = self.rng.permutation(np.arange(_DESCENDED, fits.squares.size))[:_DESCENDED]
        return self.landscape.descend(fits[:_DESCENDED] + fits[others], _STEPS, _ROUGH)

    def afresh(self, known: Floats) -> Fits:
        """From guesses of the constants that are NaN in `known`."""
        constants = np.tile(np.nan_to_num(known, nan=1.0), (self._guess_count, 1))
        chosen = np.broadcast_to(np.isnan(known), constants.shape)
        misses = self.landscape.z - np.median(self.landscape.z)
        return self._descended(self._guesser.redrawn(constants, chosen, misses))

    def _varied(self, parents: Fits) -> Fits:
        """From good fits with some of their constants drawn again, most often for the rows that the best one misses."""
        count, parts = self._guess_count // 2, self.landscape.written.anatomy.parts
        nonlinear = self.landscape.free & ~self.landscape.written.anatomy.linear
        parts = parts[(parts & nonlinear).any(axis=1)] & nonlinear
        first, second = parts[self.rng.integers(len(parts), size=(2, count))]
        chosen = first | (second & (self.rng.random((count, 1)) < 0.5))
        constants = parents.constants[self.rng.integers(parents.squares.size, size=count)]
        misses = self.landscape.misses(parents.constants[:1])[0]
        return self._descended(self._guesser.redrawn(constants, chosen, misses))

    def improved(self, fits: Fits, known: Floats) -> Fits:
        """`fits` and those of further rounds, until several have gained nothing."""
        idle = 0
        for _ in range(_MOST_ROUNDS):
            parents = _distinct(fits)[:_PARENTS]
            if not parents.squares.size:
                fits, idle = self.afresh(known), idle + 1
            else:
                fits = self.landscape.descend(parents, _STEPS, _ROUGH) + fits.ranked()[1:] + self._varied(parents)
                idle = 0 if fits.squares.min() < parents.squares[0] * (1 - _ALIKE) else idle + 1
            if idle >= min(_IDLE_ROUNDS, len(self.landscape.nonlinear)):
                break
        return fits.ranked()


def _candidates(landscape: Landscape, hints: Hints, seeds: Floats, rng: np.random.Generator) -> Fits:
    """Fits from the `seeds`, from the user's start and from guesses, best first."""
    unknown = np.where(landscape.free, np.nan, seeds[0] if len(seeds) else np.nan)
    if not landscape.nonlinear:
        return landscape.descend(landscape.project(np.nan_to_num(unknown)[None]), _STEPS, _ROUGH).ranked()
    search = _Search(landscape, rng)
    fits = landscape.descend(landscape.project(seeds), _STEPS, _ROUGH) + search.afresh(unknown)
    if hints.start:
        fits += search.afresh(np.where(landscape.free, hints.values(landscape.written.constants), unknown))
    return search.improved(fits, unknown)


def _best(landscape: Landscape, hints: Hints, seeds: Floats, rng: np.random.Generator) -> Floats:
    """The few likeliest sets of constants, best first; none if the formula was undefined with every guess."""
    preference = Preference(landscape, hints.values(landscape.written.constants))
    fits = _candidates(landscape, hints, seeds, rng)
    if not fits.squares.size:
        return fits.constants
    fits = _distinct(fits)[:_FINALISTS] + _of_each_sign(preference.ordered(fits))[:_FINALISTS]
    fits = preference.ordered(landscape.descend(fits, _LAST_STEPS, _FINE))
    return np.vstack([preference.tidied(fits[:1]), fits.constants[1:]])


def _landscape(written: Written, axis: Transform, seen: Observations, hints: Hints, most_rows: int) -> Landscape:
    rows, precision = _some_rows(seen, most_rows)
    count = len(written.constants)
    limits = hints.limits(written.constants) or (np.full(count, -math.inf), np.full(count, math.inf))
    steps = [np.diff(np.unique(seen.x[:, column])) for column in written.anatomy.columns]
    resolution = max((gaps.sum() / np.quantile(gaps, _SHORT_STEP) for gaps in steps if gaps.size), default=1.0)
    return Landscape(written, axis, seen.x[rows], seen.z[rows], precision, limits, np.ones(count, bool), resolution)


def search(
    written: Written,
    axis: Transform,
    seen: Observations,
    hints: Hints,
    seeds: Floats | None = None,
    free: np.ndarray | None = None,
) -> Floats:
    """Sets of constants with the least weighted sum of squares, best first.

    `seeds` are tried among the guesses. The constants that are not `free` keep the values of the first seed.
    """
    rng = np.random.default_rng(0)
    seeds = np.empty((0, len(written.constants))) if seeds is None else seeds
    with np.errstate(all="ignore"):
        landscape = _landscape(written, axis, seen, hints, SEARCHED_ROWS)
        return _best(landscape if free is None else replace(landscape, free=free), hints, seeds, rng)


def descended(written: Written, axis: Transform, seen: Observations, hints: Hints, starts: Floats) -> Floats:
    """The fits from these `starts` alone, best first."""
    with np.errstate(all="ignore"):
        landscape = _landscape(written, axis, seen, hints, _DESCENDED_ROWS)
        fits = landscape.descend(landscape.project(starts), _LAST_STEPS, _FINE)
        return Preference(landscape, hints.values(written.constants)).ordered(fits.ranked()).constants
