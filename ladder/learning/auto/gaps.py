"""Stretches of |x| with no samples, where the evidence cannot tell a sound curve from a wild one."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.learning.auto.side import Line
from ladder.problem.scales import Scales

GAP = 1.5  # the ratio of a stretch's ends at which it counts as a gap
_NODES = 9


def runs_blind(scales: Scales, size: Floats) -> bool:
    """Whether a scale ends in a gap, which its level would have to cross without seeing the other side."""
    last = np.zeros(scales.depth + 1)
    np.maximum.at(last, scales.index(size), size)
    return bool((GAP * np.maximum.accumulate(last)[1:-1] < scales.edges[1:-1]).any())


def lonely(t: Floats) -> np.ndarray:
    """Which of the sorted samples lack two near neighbours on each side to be judged against."""
    padded = np.pad(t, 2, mode="reflect")
    return (padded[4:] > GAP * t) | (t > GAP * padded[:-4])


def _power_law(t: Floats, start: float, end: float) -> Floats:
    """From `start` to `end` over geometrically spaced t; a straight line if they differ in sign."""
    if np.sign(start) * np.sign(end) > 0:
        return np.geomspace(start, end, t.size)
    return np.interp(t, t[[0, -1]], [start, end])


def bridge(line: Line, samples: Floats, below: Line) -> Line:
    """`line`, with a power law across each gap between the sorted `samples`.

    A gap at the band's start joins the level `below`. One at its end keeps the exponent that came before it, held
    between 0 and 2.
    """
    inner = line.t[0]
    stops = np.concatenate([[inner], samples, [1.0]])
    t, v = line.t, line.v
    for i in np.flatnonzero(stops[1:] > GAP * stops[:-1]):
        low, high = stops[i : i + 2]
        start, end = np.interp([low, high], t, v)
        if i == 0:
            start = inner * below.v[-1]
        elif i == samples.size:
            back = low / min(2, 1 / inner)
            earlier = np.interp(back, t, v) if back >= inner else inner * below(back / inner)
            exponent = math.log(start / earlier) / math.log(low / back) if np.sign(start) * np.sign(earlier) > 0 else 1
            end = start * (high / low) ** min(max(exponent, 0), 2)
        nodes = np.geomspace(low, high, _NODES)
        v = np.concatenate([v[t < low], _power_law(nodes, start, end), v[t > high]])
        t = np.concatenate([t[t < low], nodes, t[t > high]])
    return Line(t, v)
