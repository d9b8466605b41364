"""How large the errors are, whatever was swept."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.experiment.report.findings.comparing import opening, stated, tally, verdict
from ladder.experiment.report.grid import Grid, is_group
from ladder.experiment.report.measures import Measure, has_exponents
from ladder.experiment.report.statistics import compare, estimate, mean_of
from ladder.wording import between, counted, digits_apart, number, with_interval


def setting_means(grid: Grid, values: Floats) -> Floats:
    """Of the settings that have one."""
    means = mean_of(values[grid.by_setting])
    return means[np.isfinite(means)]


def span(grid: Grid, values: Floats) -> str:
    """One setting's mean with its error, or the range of several settings' means."""
    found = estimate(values[grid.by_setting])
    found = found[found.runs > 0]
    return stated(found[0]) if found.mean.size == 1 else between(found.mean.min(), found.mean.max())


def shares(grid: Grid, name: str) -> str:
    means = setting_means(grid, grid.column(name))
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (means.min(), means.max())))


def _against_untrained(values: Floats, untrained: Floats) -> str:
    """For one setting."""
    found = compare(untrained, values)
    before, after = float(found.first.mean), float(found.second.mean)
    if found.judged:
        return f" Before training it is {stated(found.first)} and after it {stated(found.second)}{verdict(found)}."
    # Both are exact for the model that was trained, so they can be compared without an error.
    if math.isclose(before, after, rel_tol=0.01):
        return " Training left it as it was."
    effect = "cut" if after < before else "raised"
    by = f" by a factor of {number(max(before / after, after / before))}" if before * after > 0 else ""
    return f" Training {effect} it{by}, from {number(before)}."


def _one_setting(grid: Grid, measure: Measure, index: int) -> str:
    runs = grid.by_setting[index]
    values = measure.values[runs]
    found = estimate(values)
    sentence = f"{opening(grid.setting_names()[index], 'the')} model's {measure.words} is {stated(found)}"
    if found.runs > 1:
        low, high = np.nanmin(values), np.nanmax(values)
        sentence += f" over {counted(float(found.runs), grid.repeat)}, "
        sentence += f"which give {between(low, high, digits_apart(low, high))}" if found.error else "which all agree"
    sentence += f". That is {measure.meaning}."
    return sentence if measure.untrained is None else sentence + _against_untrained(values, measure.untrained[runs])


def size_of_error(grid: Grid, measure: Measure) -> str:
    found, names = estimate(measure.values[grid.by_setting]), grid.setting_names()
    known = np.flatnonzero(found.runs)
    if not known.size:
        return f"The runs that finished have no finite {measure.words}."
    if known.size == 1:
        return _one_setting(grid, measure, known[0])
    least, most = np.nanargmin(found.mean), np.nanargmax(found.mean)
    noun = "group" if all(map(is_group, grid.varied)) else "setting"
    sentence = f"Over {counted(known.size, noun)} the {measure.words} "
    if least == most:
        sentence += f"is {stated(found[least])} throughout."
    else:
        sentence += f"ranges from {stated(found[least])} ({names[least]}) to {stated(found[most])} ({names[most]})."
    if known.size == 2 and len(grid.varied) == 1 and noun == "setting":
        sentence = ""  # the comparison along the axis has given both
    if measure.untrained is not None:
        runs = grid.by_setting[known]
        trained = compare(measure.untrained[runs], measure.values[runs])
        if trained.judged.any():
            counts = tally(trained.sign, trained.judged, noun)
            return f"{sentence} Against the untrained model, the {measure.words} is {counts}.".lstrip()
        raised = (trained.difference.mean > 0).sum()
        lowered = (trained.difference.mean < 0).sum()
        sentence += f" Training lowered the {measure.words} in {counted(lowered, noun)} and raised it in {raised:,}."
    return sentence.lstrip()


def exact(grid: Grid, measure: Measure) -> str:
    if not (count := ((measure.values == 0) & (grid.column(measure.column) > 0)).sum()):
        return ""
    return f"In {counted(count, 'run')} the {measure.words} is 0 but for rounding. It counts as 0, and in no rate."


def shifted(grid: Grid, main: Measure, other: Measure) -> str:
    runs = grid.by_setting[np.isfinite(mean_of((main.values + other.values)[grid.by_setting]))]
    sentence = f"When x comes from the test distribution, the risk is {span(grid, other.values)}"
    if other.untrained is not None and np.isfinite(other.untrained).any():
        sentence += f" ({span(grid, other.untrained)} before training)"
    found = compare(main.values[runs], other.values[runs])
    if len(runs) == 1:
        if not found.judged[0]:
            return f"{sentence}, against {stated(found.first[0])} unshifted."
        before, after = stated(found.first[0]), stated(found.second[0])
        return f"{sentence}. It goes from {before} unshifted to {after}{verdict(found[0])}."
    if found.judged.any():
        return f"{sentence}. Against the unshifted risk it is {tally(found.sign, found.judged, 'setting')}."
    return f"{sentence}, against {span(grid, main.values)} unshifted."


def forecast(grid: Grid) -> str:
    if not grid.has("error_forecast"):
        return ""
    runs = [grid.experiment.runs[i] for i in np.flatnonzero(np.isfinite(grid.column("error_forecast")))]
    factors = [run.settings.forecast for run in runs if run.settings.forecast]
    sentence = (
        f"Beyond its samples, out to {between(min(factors), max(factors))} times as far, the forecast is "
        f"off by {span(grid, grid.column('error_forecast'))} on average."
    )
    if not grid.has("coverage_forecast"):
        return sentence
    return f"{sentence} Its 90% interval holds {shares(grid, 'coverage_forecast')} of the new labels there."


def backtest(grid: Grid) -> str:
    splits = {run.settings.split for run in grid.experiment.runs if run.settings.data is not None}
    if "largest" not in splits:
        return ""
    start = "This is a backtest" if len(splits) == 1 else "With split=largest, this is a backtest"
    return f"{start}: the rows of largest x were held out, so their error is that of a forecast."


def grown(grid: Grid) -> str:
    inherited = grid.column("levels_inherited")
    if not grid.has("risk_new_scales") or not (inherited > 0).any():
        return ""
    kept = inherited[inherited > 0]
    return (
        f"The ladder was grown from a saved model of depth {between(kept.min(), kept.max())}, whose levels were not "
        f"trained again. On the new scales its risk is {span(grid, grid.column('risk_new_scales'))}."
    )


def exponent(grid: Grid) -> str:
    """Splits share their rows, so the interval is the fits' own, and not the spread between them."""
    if not has_exponents(grid):
        return ""
    values, lower, upper = (setting_means(grid, grid.column(f"exponent_last{end}")) for end in ("", "_lower", "_upper"))
    start = "Where the training rows end, y changes as x to the power"
    if values.size == lower.size == upper.size == 1:
        return f"{start} {with_interval(values[0], lower[0], upper[0], level=90)}."
    return f"{start} {between(values.min(), values.max())}. The table of runs has the intervals."


def intervals(grid: Grid) -> str:
    if not grid.has("coverage_heldout"):
        return ""
    return f"The 90% prediction intervals hold {shares(grid, 'coverage_heldout')} of the held-out rows."
