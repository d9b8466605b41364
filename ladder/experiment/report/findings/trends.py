"""What each axis of a sweep does to the error."""

import math
from collections.abc import Iterator

import numpy as np

from ladder.arrays import Floats
from ladder.experiment.config.sweep import Axis
from ladder.experiment.report.findings.comparing import MOST_LINES, factors, judgement, opening, stated, verdict
from ladder.experiment.report.grid import Grid, is_group, numbers
from ladder.experiment.report.labels import setting
from ladder.experiment.report.measures import Measure
from ladder.experiment.report.rates import Rate, rates
from ladder.experiment.report.statistics import compare, estimate, mean_of
from ladder.wording import between, listed, number, with_interval

_MOST_NAMES = 4  # of an axis's other values, in one sentence


def _two_points(axis: Axis, means: Floats) -> tuple[int, int] | None:
    """Those to compare, of the points with a finished run: the two ends of numbers, or the two best of names."""
    known, places = np.flatnonzero(np.isfinite(means)), numbers(axis)
    along = known[np.isfinite(places[known])]
    if along.size > 1:
        return int(along[places[along].argmin()]), int(along[places[along].argmax()])
    if known.size > 1:
        best, next_best = known[np.argsort(means[known], kind="stable")[:2]]
        return int(next_best), int(best)
    return None


def _one_line(grid: Grid, axis: Axis, measure: Measure, case: str, values: Floats) -> str:
    found, names, places = estimate(values), grid.point_names(axis), numbers(axis)
    if (pair := _two_points(axis, found.mean)) is None:
        return ""
    first, second = pair
    sentence = (
        f"{opening(case, 'the')} {measure.words} is {stated(found[first])} at {names[first]} and "
        f"{stated(found[second])} at {names[second]}{verdict(compare(values[first], values[second], grid.overlap))}."
    )
    rest = [i for i in np.argsort(found.mean) if i not in pair and found.runs[i]]
    if between_ends := [i for i in rest if np.isfinite(places[i])]:
        least = between_ends[0]
        if (compare(values[list(pair)], values[[least]], grid.overlap).sign < 0).all():
            sentence += f" It is least at {names[least]}, {stated(found[least])}, clearly below both ends."
    if named := [f"{stated(found[i])} at {names[i]}" for i in rest if np.isnan(places[i])]:
        more = [f"higher at {len(named) - _MOST_NAMES:,} more"] if len(named) > _MOST_NAMES else []
        sentence += f" It is {listed(named[:_MOST_NAMES] + more)}."
    return sentence


def _many_lines(grid: Grid, axis: Axis, measure: Measure, values: Floats) -> str:
    """One pair of points for them all; names are ranked by their mean rank in the lines."""
    means = mean_of(values)
    ranks = np.where(np.isfinite(means), means.argsort(1).argsort(1), np.nan)
    if (pair := _two_points(axis, mean_of(ranks, 0))) is None:
        return ""
    first, second = pair
    both = np.isfinite(means[:, first] + means[:, second])
    if not both.any():
        return ""
    found, names = compare(values[both, first], values[both, second], grid.overlap), grid.point_names(axis)
    positive = both & (means[:, first] > 0)
    size = factors(means[positive, second] / means[positive, first]) if positive.any() else "compared with 0"
    rest = listed([other.name for other in grid.others(axis)])
    return (
        f"Over the values of {rest}, the {measure.words} at {names[second]} is {size} at {names[first]}. "
        f"{judgement(found, 'case')}"
    )


def along_axes(grid: Grid, measure: Measure) -> Iterator[str]:
    """In the config's order, as the first axis is most likely the question."""
    for axis in grid.varied:
        if is_group(axis):
            continue
        values, cases = measure.values[grid.indices(axis)], grid.line_names(axis)
        if len(cases) > MOST_LINES or (axis is not grid.varied[0] and len(cases) > 2):
            yield _many_lines(grid, axis, measure, values)
        else:
            lines = (_one_line(grid, axis, measure, case, own) for case, own in zip(cases, values, strict=True))
            yield " ".join(filter(None, lines))


def _beside_theory(rate: Rate) -> str:
    gap = rate.slope.mean - rate.theory
    how = (
        "is within the error of" if abs(gap) <= rate.slope.margin else "is slower than" if gap > 0 else "is faster than"
    )
    return f"That {how} the theory's {number(rate.theory)}, the rate of {rate.theory_of}."


def _one_rate(rate: Rate) -> str:
    slope, against = rate.slope, rate.against
    start = f"{opening(setting(rate.setting), 'the')} {rate.measure.words}"
    if not slope.margin > 0:
        return f"{start} has a rate of {number(float(slope.mean))} against {against}, with no error to judge it by."
    value = with_interval(float(slope.mean), float(slope.lower), float(slope.upper))
    if abs(slope.mean) <= slope.margin:
        sentence = f"{start} has no clear rate against {against}: {value}."
    else:
        sentence = (
            f"{start} {'falls' if slope.mean < 0 else 'rises'} with {against} at a rate of {value}: "
            f"doubling {against} multiplies it by {number(2 ** float(slope.mean), 3)}."
        )
    if not math.isnan(rate.theory):
        sentence += f" {_beside_theory(rate)}"
    if abs(rate.last.mean - slope.mean) > rate.last.margin + slope.margin:
        sentence += f" It is no single power: between the last two points the rate is {number(float(rate.last.mean))}."
    return sentence


def fitted_rates(grid: Grid) -> Iterator[str]:
    """Two points make a comparison, which `along_axes` has stated, and three a rate."""
    found = [rate for rate in rates(grid) if rate.points > 2]
    for against in dict.fromkeys(rate.against for rate in found):
        own = [rate for rate in found if rate.against == against and rate.measure is found[0].measure and not rate.peer]
        slopes = [float(rate.slope.mean) for rate in own]
        if len(own) <= MOST_LINES:
            yield from map(_one_rate, own)
        else:
            falling = sum(bool(rate.slope.upper < 0) for rate in own)
            yield (
                f"Against {against}, the fitted rate of the {own[0].measure.words} is "
                f"{between(min(slopes), max(slopes))}, and is clearly below 0 in {falling:,} of {len(own):,} cases."
            )
        peers: dict[str, list[float]] = {}
        for rate in found:
            if rate.against == against and rate.peer:
                peers.setdefault(rate.peer, []).append(round(float(rate.slope.mean), 2) + 0.0)
        if peers:
            parts = [f"{between(min(each), max(each))} for {peer}" for peer, each in peers.items()]
            yield f"The other regressors' rates are {listed(parts)}."
