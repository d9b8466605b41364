"""Comparisons in words. One is stated only if it clears its error; otherwise the words say that it does not."""

import math
from collections.abc import Iterator

import numpy as np

from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import Measure, told_target
from ladder.experiment.report.statistics import Comparison, Estimate, compare, mean_of
from ladder.wording import between, capitalised, counted, listed, number, plus_minus, with_interval

MOST_LINES = 3  # cases that get a sentence each; more are counted
_FACTOR_FROM = 2  # a smaller ratio reads better as a percentage
_LARGEST_LOG = 700  # whose exponential is still a float


def stated(found: Estimate) -> str:
    return plus_minus(float(found.mean), float(found.error))


def opening(case: str, word: str) -> str:
    """A sentence's first word, after the case that it is about if there is one."""
    return f"With {case}, {word}" if case else capitalised(word)


def _size(found: Comparison) -> str:
    direction = "lower" if found.sign < 0 else "higher"
    if not np.isfinite(found.log_ratio.margin):
        gap, margin = abs(float(found.difference.mean)), float(found.difference.margin)
        return f"{direction} by {with_interval(gap, gap - margin, gap + margin)}"
    size, margin = abs(float(found.log_ratio.mean)), float(found.log_ratio.margin)
    logs = np.minimum([size, size - margin, size + margin], _LARGEST_LOG)
    if size >= math.log(_FACTOR_FROM):
        factor, low, high = np.exp(logs)
        return with_interval(factor, low, high, f" times {direction}")
    share, low, high = 100 * np.abs(np.expm1(found.sign * logs))
    return with_interval(share, low, high, f" {direction}", "%")


def verdict(found: Comparison) -> str:
    """The end of a sentence that has given the first value and then the second."""
    if found.sign:
        return f", which is {_size(found)}"
    if found.judged:
        return "; that difference is within the error"
    if found.difference.mean == 0:
        return ", which is the same"
    if found.difference.runs > 1:
        return "; every seed gives that same difference, so there is no error to judge it by"
    return "; one pair of runs cannot tell that difference from chance"


def factors(ratios: np.ndarray) -> str:
    """Goes before what the ratios are to. None reads as a tiny fraction."""
    if 0 < ratios.min() <= ratios.max() < 1 / _FACTOR_FROM:
        return f"{between(1 / ratios.max(), 1 / ratios.min())} times lower than"
    digits = 3 if "1" in (number(ratios.min()), number(ratios.max())) else 2  # or 1.04 would read as 1
    return f"{between(ratios.min(), ratios.max(), digits)} times as large as"


def tally(signs: np.ndarray, judged: np.ndarray, noun: str) -> str:
    """Such as "clearly lower in 3 and within the error in 1 of 4 cases"."""
    counts = {
        "clearly lower": (signs < 0).sum(),
        "clearly higher": (signs > 0).sum(),
        "within the error": (judged & (signs == 0)).sum(),
        "without an error to judge by": (~judged).sum(),
    }
    parts = [f"{words} in {count:,}" for words, count in counts.items() if count]
    return f"{listed(parts)} of {counted(signs.size, noun)}"


def judgement(found: Comparison, noun: str) -> str:
    """A sentence on several comparisons."""
    if (found.difference.runs < 2).all():
        return "One pair of runs cannot tell such a difference from chance."
    return f"It is {tally(found.sign, found.judged, noun)}."


def _h_0_alone(grid: Grid, measure: Measure, settings: np.ndarray, peer_means: np.ndarray) -> str:
    """What being told the target earns before any training. `peer_means` has a column for each of `settings`."""
    told = grid.told_target[grid.by_setting[settings, 0, 0]]
    if not told.any() or measure.untrained is None:
        return told_target(grid) if told.any() else ""
    runs, peer_means = grid.by_setting[settings[told]], peer_means[:, told]
    before, after = mean_of(measure.untrained[runs]), mean_of(measure.values[runs])
    beaten = (np.isfinite(peer_means) & (before < peer_means)).sum(0)
    sentence = (
        f"{told_target(grid)} With no training at all, h_0 alone has a {measure.words} of "
        f"{between(before.min(), before.max())}, which is lower than that of {between(beaten.min(), beaten.max())} "
        "of them."
    )
    if (worse := (after > before) & (before > 0)).any():
        where = "" if worse.all() else f" in {worse.sum():,} of {counted(worse.size, 'setting')}"
        sentence += f" Training made it worse{where}: {factors(after[worse] / before[worse])} before."
    return sentence


def against_peers(grid: Grid, measure: Measure) -> str:
    """Against whichever peer does best at each setting."""
    if not measure.peers:
        return ""
    own, theirs = measure.values[grid.by_setting], np.array(list(measure.peers.values()))[:, grid.by_setting]
    # A peer that has no value on some run, as when it predicts below 0 for a relative error, is not the best.
    whole = (np.isfinite(theirs) | ~np.isfinite(own)).all((-2, -1))
    means = np.where(whole, np.nan_to_num(mean_of(theirs), nan=np.inf), np.inf)
    usable = np.flatnonzero(np.isfinite(means).any(0))
    if not usable.size:
        return ""
    best, names = means.argmin(0)[usable], list(measure.peers)
    found = compare(theirs[best, usable], own[usable], grid.overlap)
    others = counted(len(names), "other regressor")
    caveat = _h_0_alone(grid, measure, usable, means[:, usable])
    if usable.size == 1:
        return (
            f"{opening(grid.setting_names()[usable[0]], 'the')} best of {others} on the same samples, "
            f"{names[best[0]]}, has a {measure.words} of {stated(found.first[0])}. The ladder has "
            f"{stated(found.second[0])}{verdict(found[0])}.{caveat}"
        )
    commonest, ratios = np.bincount(best), found.second.mean / np.where(found.first.mean > 0, found.first.mean, np.nan)
    size = factors(ratios[np.isfinite(ratios)]) if np.isfinite(ratios).any() else "compared with"
    sentence = f"The ladder's {measure.words} is {size} that of the best of {others} on the same samples."
    sentence += f" {judgement(found, 'setting')}"
    return f"{sentence} The best is {names[commonest.argmax()]}, in {commonest.max():,} of {usable.size:,}.{caveat}"


def peers_left_out(grid: Grid) -> Iterator[str]:
    if "peer_left_out" not in grid.summary:
        return
    by_reason: dict[str, list[str]] = {}
    for peer, reasons in zip(grid.summary["peer"].values, grid.column("peer_left_out").T, strict=True):
        if given := list(filter(None, reasons)):
            which = "" if len(given) == grid.done.sum() else f" of {counted(len(given), 'run')}"
            why = "; or ".join(list(dict.fromkeys(each.rstrip(".") for each in given))[:MOST_LINES])
            by_reason.setdefault(f"{which}: {why}", []).append(f"“{peer}”")
    for reason, peers in by_reason.items():
        yield f"{'The regressor' if len(peers) == 1 else 'Each of'} {listed(peers)} is left out{reason}."
