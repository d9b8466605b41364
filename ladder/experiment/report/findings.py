"""What an experiment found, in the few sentences that stay true in any sweep. The tables carry the rest."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.experiment.report import certificates
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.labels import setting
from ladder.experiment.report.measures import Measure, moves, told_target
from ladder.experiment.report.rates import Rate, rates
from ladder.experiment.report.statistics import Comparison, MeanAndError, compare, estimate, mean_of
from ladder.wording import between, capitalised, counted, listed, number, plus_minus, with_interval

MOST_CASES = 3  # that are named one by one; more are counted
_FACTOR_FROM = 2  # a smaller ratio reads better as a percentage
_LARGEST_LOG = 700  # whose exponential is still a float


def findings(grid: Grid, measures: Sequence[Measure]) -> list[str]:
    """There is always one. They start with what the experiment asks about: a forecast, the top scale, or a shift."""
    if not grid.done.any():
        return ["No run finished, so there is nothing to report yet."]
    main, *others = measures
    sentences = [_forecast(grid)]
    for measure in (*others, main):
        sentences += [_size_of_error(grid, measure), _against_peers(grid, measure)]
    sentences += [certificates.proof(grid), *_rates(grid, main), _coverage(grid), certificates.limit(grid)]
    return list(filter(None, sentences))


def opening(case: str, word: str) -> str:
    """A sentence's first word, after the case that it is about if there is one."""
    return f"With {case}, {word}" if case else capitalised(word)


def verdict(comparison: Comparison) -> str:
    """The end of a sentence that has given the first value and then the second."""
    if comparison.sign:
        return f", which is {_size_of_difference(comparison)}"
    if comparison.judged:
        return "; that difference is within the error"
    if comparison.difference.mean == 0:
        return ", which is the same"
    return "; there is no error to judge that difference by"


def _size_of_difference(comparison: Comparison) -> str:
    direction = "lower" if comparison.sign < 0 else "higher"
    if not np.isfinite(comparison.log_ratio.margin):
        gap, margin = abs(float(comparison.difference.mean)), float(comparison.difference.margin)
        return f"{direction} by {with_interval(gap, gap - margin, gap + margin)}"
    size, margin = abs(float(comparison.log_ratio.mean)), float(comparison.log_ratio.margin)
    logs = np.minimum([size, size - margin, size + margin], _LARGEST_LOG)
    if size >= math.log(_FACTOR_FROM):
        factor, low, high = np.exp(logs)
        return with_interval(factor, low, high, f" times {direction}")
    share, low, high = 100 * np.abs(np.expm1(comparison.sign * logs))
    return with_interval(share, low, high, f" {direction}", "%")


def _stated(value: MeanAndError) -> str:
    return plus_minus(float(value.mean), float(value.error))


def _times(ratio: float) -> str:
    """
    >>> _times(1 / 43), _times(1.6), _times(1.01)
    ('43 times lower', '1.6 times higher', 'about the same')
    """
    factor = number(max(ratio, 1 / ratio)) if ratio else "infinitely many"
    if factor == "1":
        return "about the same"
    return f"{factor} times {'lower' if ratio < 1 else 'higher'}"


def _size_of_error(grid: Grid, measure: Measure) -> str:
    """Along the first axis, which is most likely the question, if it has few lines. Otherwise over all settings."""
    if not np.isfinite(measure.values).any():
        return f"The runs that finished have no finite {measure.words}."
    first = next(iter(grid.varied), None)
    cases = grid.line_names(first)
    if len(cases) <= MOST_CASES:
        lines, names = grid.indices(first), grid.point_names(first)
    else:
        cases, lines, names = [""], grid.by_setting[None], grid.setting_names()
    sentences = [_one_line(grid, measure, case, runs, names) for case, runs in zip(cases, lines, strict=True)]
    sentences.append(_against_untrained(grid, measure))
    if grid.is_backtest:
        sentences.append("This is a backtest: the largest rows were held out, and forecast from the others.")
    return " ".join(filter(None, sentences))


def _one_line(grid: Grid, measure: Measure, case: str, runs: Integers, names: Sequence[str]) -> str:
    values = measure.values[runs]
    means = estimate(values)
    known = np.flatnonzero(means.runs)
    if not known.size:
        return ""
    start = f"{opening(case, 'the')} {measure.words} is"
    least, most = int(np.nanargmin(means.mean)), int(np.nanargmax(means.mean))
    if known.size == 1:
        where = f" at {names[least]}" if names[least] else ""
        repeats = f" over {counted(float(means.runs[least]), grid.repeat)}" if means.runs[least] > 1 else ""
        return f"{start} {_stated(means[least])}{where}{repeats}."
    if least == most:
        return f"{start} {_stated(means[least])} throughout."
    sentence = (
        f"{start} least at {names[least]}, {_stated(means[least])}, "
        f"and greatest at {names[most]}, {_stated(means[most])}"
    )
    against_least = compare(values[[least]], values, grid.overlap)
    if not against_least.judged.any():
        return f"{sentence}, with no error to judge by."
    close = [names[point] for point in np.flatnonzero(against_least.judged & (against_least.sign == 0)).tolist()]
    if len(close) == known.size - 1:
        return f"{sentence}, but that is within the error."
    if len(close) > MOST_CASES:
        return f"{sentence}; {len(close):,} others are within the error of the least."
    if close:
        return f"{sentence}; the least is not clearly below {' or '.join(close)}."
    return f"{sentence}."


def _against_untrained(grid: Grid, measure: Measure) -> str:
    """A method that is not told the target starts from a guess, so only a sweep that moves its h_0 calls for this."""
    if measure.untrained is None:
        return ""
    before, after = mean_of(measure.untrained[grid.by_setting]), mean_of(measure.values[grid.by_setting])
    ratios = after / np.where(before > 0, before, np.nan)
    if moves(before) and np.isfinite(ratios).any():
        best, worst, names = np.nanargmin(ratios), np.nanargmax(ratios), grid.setting_names()
        return (
            f"But the sweep also moves the {measure.words} before training, from "
            f"{between(np.nanmin(before), np.nanmax(before))}. Against that, it is {_times(ratios[best])} at best "
            f"({names[best]}) and {_times(ratios[worst])} at worst ({names[worst]})."
        )
    told = grid.told_target[grid.by_setting[:, 0, 0]] & np.isfinite(before + after)
    if not told.any():
        return ""
    sentence = f"Before training it is {between(before[told].min(), before[told].max())}"
    if told.size == 1 and np.isfinite(ratios[0]):
        return f"{sentence}, so training left it {_times(ratios[0])}."
    raised = np.count_nonzero(after > before)
    if raised:
        return f"{sentence}, and training raised it in {raised:,} of {counted(told.size, 'setting')}."
    return f"{sentence}."


def _against_peers(grid: Grid, measure: Measure) -> str:
    """Against whichever peer does best at each setting."""
    if not measure.peers:
        return ""
    ladder, peers = measure.values[grid.by_setting], np.array(list(measure.peers.values()))[:, grid.by_setting]
    # A peer that has no value on some run, as when it predicts below 0 for a relative error, is not the best.
    whole = (np.isfinite(peers) | ~np.isfinite(ladder)).all((-2, -1))
    means = np.where(whole, np.nan_to_num(mean_of(peers), nan=np.inf), np.inf)
    usable = np.flatnonzero(np.isfinite(means).any(0))
    if not usable.size:
        return ""
    best = means.argmin(0)[usable]
    comparison = compare(peers[best, usable], ladder[usable], grid.overlap)
    rivals = f"the best of {len(peers)} other regressors" if len(peers) > 1 else "the other regressor"
    if usable.size == 1:
        sentence = (
            f"{opening(grid.setting_names()[usable[0]], 'the')} {measure.words} of {rivals}, "
            f"{list(measure.peers)[best[0]]}, is {_stated(comparison.first[0])}. "
            f"The ladder's is {_stated(comparison.second[0])}{verdict(comparison[0])}."
        )
    else:
        sentence = f"Against {rivals}, the ladder's {measure.words} is {_tally(comparison, grid.noun)}."
    return sentence + told_target(grid)


def _tally(comparison: Comparison, noun: str) -> str:
    """Such as "clearly lower in 3 and within the error in 1 of 4 settings"."""
    if not comparison.judged.any():
        lower = (comparison.difference.mean < 0).sum()
        return f"lower in {lower:,} of {counted(comparison.sign.size, noun)}, with no error to judge by"
    counts = {
        "clearly lower": (comparison.sign < 0).sum(),
        "clearly higher": (comparison.sign > 0).sum(),
        "within the error": (comparison.judged & (comparison.sign == 0)).sum(),
        "without an error to judge by": (~comparison.judged).sum(),
    }
    parts = [f"{words} in {count:,}" for words, count in counts.items() if count]
    return f"{listed(parts)} of {counted(comparison.sign.size, noun)}"


def _rates(grid: Grid, measure: Measure) -> Iterator[str]:
    """Where width or depth changes the problem, a rate would pass that change off as their benefit."""
    lines = [rate for rate in rates(grid, [measure]) if rate.points > 2 and not rate.peer]
    for against in dict.fromkeys(rate.against for rate in lines):
        along = [rate for rate in lines if rate.against == against]
        if len(along) <= MOST_CASES:
            yield " ".join(_one_rate(rate) for rate in along if against == "samples" or not rate.moves_untrained)


def _one_rate(rate: Rate) -> str:
    slope, start = rate.slope, f"{opening(setting(rate.setting), 'the')} {rate.measure.words}"
    if rate.turns:
        return f"{start} turns, and so has no rate: it is least at {rate.against}={rate.best}."
    if not abs(slope.mean) > slope.margin:
        return f"{start} has no clear rate against {rate.against}."
    direction = "falls" if slope.mean < 0 else "rises"
    if abs(rate.last.mean - slope.mean) > rate.last.margin + slope.margin:
        return (
            f"{start} {direction} with {rate.against}, but at no one rate: {number(float(slope.mean))} over the whole "
            f"sweep, and {number(float(rate.last.mean))} at its end."
        )
    value = with_interval(float(slope.mean), float(slope.lower), float(slope.upper))
    return f"{start} {direction} with {rate.against} at a rate of {value}."


def shares(grid: Grid, values: Floats) -> str:
    """The range of the settings' means, as percentages."""
    means = mean_of(values[grid.by_setting])
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (np.nanmin(means), np.nanmax(means))))


def _forecast(grid: Grid) -> str:
    if not grid.has("error_forecast"):
        return ""
    factors = [run.settings.forecast for run in grid.experiment.runs if run.settings.forecast]
    sentence = (
        f"Beyond its samples, out to {between(min(factors), max(factors))} times as far, the forecast is "
        f"off by {grid.span(grid.column('error_forecast'))} on average."
    )
    if grid.has("coverage_forecast"):
        sentence += f" Its 90% interval holds {shares(grid, grid.column('coverage_forecast'))} of the new labels there."
    return sentence


def _coverage(grid: Grid) -> str:
    if not grid.has("coverage_heldout"):
        return ""
    return f"The 90% prediction intervals hold {shares(grid, grid.column('coverage_heldout'))} of the held-out rows."
