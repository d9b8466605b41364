"""Zeros that are no measurements. A run that fails is often recorded as 0, which has no place on a log axis."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.rows import count_unit

_LEAST_SPAN = 30.0  # the largest label over the smallest; among closer ones, a 0 is a wild row like any other
_MOST_FAILED = 0.1  # of the rows, if more than one
_MOST_JUDGED = 32  # zeros, which then stand for the others
_MOST_SCATTER = 1.0  # of the neighbours' logarithms about their trend, beyond which they contradict nothing
_LEAST_COUNT = 10.0  # steps; a count or a rounded label that is expected to be less may well be 0


def _is_contradicted(place: Floats, places: Floats, log_sizes: Floats, log_least: float) -> bool:
    """Whether the trend of the nearest rows puts the label at `place` clearly above the least that can be told."""
    constants = place.size + 1
    wanted = min(2 * constants + 2, len(places))
    distances = ((places - place) ** 2).sum(axis=1)
    nearest = np.argpartition(distances, wanted - 1)[:wanted]
    centre, level = places[nearest].mean(axis=0), log_sizes[nearest].mean()
    slopes = np.linalg.lstsq(places[nearest] - centre, log_sizes[nearest] - level, rcond=1e-2)[0]
    misses = log_sizes[nearest] - level - (places[nearest] - centre) @ slopes
    scatter = math.sqrt(misses @ misses / (wanted - constants))
    expected = min(level + (place - centre) @ slopes, log_sizes[nearest].max())
    is_beyond = ((place < places.min(axis=0)) | (place > places.max(axis=0))).any()
    ends_a_fall = is_beyond and log_sizes[distances.argmin()] < level
    return bool(scatter < _MOST_SCATTER and expected > log_least + 2 * scatter and not ends_a_fall)


def _blanks(x: Floats) -> np.ndarray:
    """The rows where an input is 0, or is nearest to 0 on its way from one sign to the other."""
    has_both_signs = (x.min(axis=0) < 0) & (x.max(axis=0) > 0)
    return (np.abs(x) == np.abs(x).min(axis=0) * has_both_signs).any(axis=1)


def failed_runs(x: Floats, y: Floats) -> np.ndarray:
    """Which rows are lone zeros that their neighbours contradict, among labels of one sign that span decades.

    A blank, where an input is 0, is real. So are all the zeros if any other one is, as y can then be 0.
    """
    none = np.zeros(y.size, bool)
    if y.all():
        return none
    x = x.reshape(y.size, -1)
    suspect, measured = (y == 0) & ~_blanks(x), y != 0
    if not 0 < suspect.sum() <= max(1, _MOST_FAILED * y.size) or measured.sum() < x.shape[1] + 3:
        return none
    sizes = np.abs(y[measured])
    if y.min() < 0 < y.max() or sizes.max() < _LEAST_SPAN * sizes.min():
        return none
    least = max(sizes.min(), _LEAST_COUNT * count_unit(np.abs(y)))
    places = InputAxes.of(x).standard(x)
    judged = places[suspect][:: 1 + suspect.sum() // _MOST_JUDGED]
    neighbours, log_sizes = places[measured], np.log(sizes)
    contradicted = all(_is_contradicted(place, neighbours, log_sizes, math.log(least)) for place in judged)
    return suspect if contradicted else none
