"""What `ladder fit` says of a fit."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from ladder.experiment.measuring.held_out import Assessment, errors_by_law, scale_of
from ladder.fitting import constants
from ladder.fitting.fit import Fit
from ladder.fitting.measures import RELATIVE_FROM, mean_over, measurable, spans_scales
from ladder.fitting.size import SizeRuler
from ladder.fitting.solution import COVERAGE
from ladder.front.trust import Fitted
from ladder.learning.fit_model import FitModel, explained, fit_of, label_names, law_of, warn_of_doubt, why_empty
from ladder.learning.predictor import Predictor
from ladder.problem.inputs import dates_as_text
from ladder.problem.samples import Samples
from ladder.storage.groups import Labels
from ladder.theory.certificate import Certificate
from ladder.wording import counted

_MOST_IN_FULL = 8  # groups whose laws get a table each
_LEAST_CERTIFIED = 20  # with fewer held-out rows, the bound is most of the clip whatever the errors are


def group_name(labels: Labels) -> str:
    return ", ".join(" ".join(label.split()) or "(empty)" for label in labels)


def in_order(groups: Sequence[Labels]) -> list[Labels]:
    """A column of numbers is sorted as numbers. Words keep the file's order, which may be small, medium, large."""
    keys = []
    for column in zip(*groups, strict=True):
        numbers = pd.to_numeric(pd.Series(column, dtype=object), errors="coerce")
        is_numeric = numbers[[bool(label) for label in column]].notna().all()
        keys.append(numbers.to_numpy(float) if is_numeric else pd.factorize(np.array(column, object))[0])
    return [groups[index] for index in np.lexsort(keys[::-1])] if keys else list(groups)


def _in_column(error: float, relative: bool) -> str:
    """A relative error is a percentage however large, so that a column has one unit."""
    if math.isnan(error):
        return "-"
    return f"{float(f'{100 * math.expm1(error):.3g}'):,g}%" if relative else f"{error:.4g}"


def _amount(error: float, relative: bool) -> str:
    return f"a factor of {math.exp(error):.3g}" if relative and error >= math.log(2) else _in_column(error, relative)


def _error(trial: Assessment) -> str:
    reason = why_empty(trial.model, trial.held_out.x) if np.isnan(trial.predictions).any() else ""
    if reason:
        return f"unknown, as {reason}"
    absolute = f"{trial.error(relative=False):.4g}"
    if trial.relative and not math.isnan(trial.error(trial.relative)):
        return f"{_amount(trial.error(trial.relative), True)} (relative; mean absolute {absolute})"
    return f"{absolute} (mean absolute)"


def _coverage(trials: Sequence[Assessment]) -> str:
    covered = np.concatenate([trial.covered for trial in trials])
    rows = Samples.joined([trial.held_out for trial in trials])
    share = f"{mean_over(covered, rows):.0%}{'' if rows.weight is None else ' by weight'}"
    return f"{COVERAGE:.0%} intervals covered {covered.sum():,.0f} of {rows.size:,} ({share})"


def _farthest(fitted: Fitted, x: np.ndarray) -> float:
    return float(x[fitted.model.ruler.sizes(x).argmax()])


def _x_text(x: float, fitted: Fitted) -> str:
    """As a date if the model's x are dates, and else with the digits that tell timestamps apart."""
    first_date = fitted.model.inputs.first_date()
    if first_date:
        return str(dates_as_text(first_date, np.array(x)))
    return f"{x:.6g}" if spans_scales(fitted.samples.x, fitted.model.origin[0]) else f"{x:.12g}"


def _size_text(model: Predictor) -> str | None:
    """The formula of a row's size, unless that is just |x|."""
    ruler = model.ruler
    return ruler.text if isinstance(ruler, SizeRuler) and not ruler.is_plain else None


def _ranking(fit: Fit, backtest: Assessment | None) -> list[str]:
    """Nothing for a lone law."""
    if len(constants.ranking(fit, {})) == 1:
        return []
    table, relative = constants.ranking(fit, errors_by_law(backtest)), bool(backtest and backtest.relative)
    rows = [f"{weight:8.3f} {_in_column(error, relative):>10}  {law}" for law, weight, error in table.to_numpy()]
    return ["", f"{'weight':>8} {'backtest':>10}  law", *rows]


def _law(fitted: Fitted, heading: str = "") -> list[str]:
    """The best law with its constants and how far it holds, then the ranking if there are several."""
    law = law_of(fitted.model)
    if law is None:
        return []
    fit, table = fit_of(fitted.model), constants.constants(law)
    measured = ", with x and y measured from the origin" if any(fitted.model.origin) else ""
    lines = ["", f"{heading}{fit.solution.headline()}{measured}: y = {law.formula}"]
    verdict = fit.solution.verdict()
    if fit.options.laws and fit.solution.holds() is False:
        lines, verdict = ["", verdict, *lines[1:]], ""
    if law.constants:
        lines += textwrap.indent(pd.DataFrame(constants.in_words(table)).to_string(index=False), "  ").splitlines()
    lines += filter(None, [constants.doubts(table), fit.solution.scatter(), verdict])
    return lines + _ranking(fit, fitted.backtest)


def _laws_of_groups(groups: Mapping[Labels, Fitted]) -> list[str]:
    """In full for a few groups, and else a line for each."""
    laws = {labels: law for labels, fitted in groups.items() if (law := law_of(fitted.model)) is not None}
    if len(laws) <= _MOST_IN_FULL:
        return [line for labels in laws for line in _law(groups[labels], f"{group_name(labels)}. ")]
    lines = ["", f"Each group's best law, with {COVERAGE:.0%} intervals:"]
    for labels, law in laws.items():
        doubt = " It does not hold exactly." if fit_of(groups[labels].model).solution.holds() is False else ""
        lines.append(f"  {group_name(labels)}: y = {constants.in_a_line(law)}.{doubt}")
    return lines


def _ranges(groups: Iterable[Fitted]) -> list[str]:
    """What y was taken to stay within: each different decision once."""
    fits = [fitted.model.fit for fitted in groups if isinstance(fitted.model, FitModel)]
    sentences = Counter(fit.y_range.describe(fit.options.y_name) for fit in fits)
    if len(sentences) == 1:
        return [f"Range: {sentence}" for sentence in sentences]
    return [f"Range in {counted(count, 'group')}: {sentence}" for sentence, count in sentences.items()]


def _exponents(fitted: Fitted) -> list[str]:
    """At both ends of the data and in the middle, unless y changes sign, where an exponent has a pole."""
    model, samples = fitted.model, fitted.samples
    if samples.x.ndim > 1 or model.inputs.first_dates:
        return []
    rows = samples[(samples.x != model.origin[0]) & (samples.y != model.origin[1])]
    if np.unique(rows.y > model.origin[1]).size != 1 or not spans_scales(rows.x, model.origin[0]):
        return []
    x = np.unique(np.quantile(rows.x, [0, 0.5, 1], method="nearest"))
    places = zip(x, model.exponent(x, "extrapolate"), strict=True)
    return ["Exponent (d log y / d log x): " + ", ".join(f"{value:.3g} at x = {at:.6g}" for at, value in places) + "."]


def _by_scale(fitted: Fitted, trial: Assessment) -> list[str]:
    model, rows = fitted.model, trial.held_out
    used, scale = scale_of(model, fitted.samples), scale_of(model, rows)
    scales, means = range(1, model.depth + 1), trial.error_by_scale(trial.relative, scales_of=model)
    table = {
        "scale": scales,
        f"{'|x|' if _size_text(model) is None else 'size'} from": [0, *model.scales.edges[1 : model.depth]],
        "to": model.scales.edges[1 : model.depth + 1],
        "rows": [np.count_nonzero(used == k) for k in scales],
        "held-out rows": [np.count_nonzero(scale == k) for k in scales],
        "held-out error": [_in_column(mean, trial.relative) for mean in means],
    }
    return ["", pd.DataFrame(table).query("rows > 0").to_string(index=False, float_format="{:.4g}".format)]


def _certificate(trial: Assessment, delta: float) -> Certificate | None:
    """None if the held-out rows are too few to say much, or carry weights."""
    if measurable(trial.held_out, trial.relative).sum() < _LEAST_CERTIFIED or trial.held_out.weight is not None:
        return None
    # All the rows chose between two kinds of error, so δ is shared between the two.
    found = trial.certificate(delta / 2, trial.relative)
    return found if found.value > 0 else None


def _at_random(trial: Assessment, delta: float) -> list[str]:
    rows = counted(trial.held_out.size, "row")
    lines = ["", f"Held-out error, on {rows} chosen at random: {_error(trial)}.", f"  {_coverage([trial])}."]
    if (found := _certificate(trial, delta)) is not None:
        clip, measured, bound = (_amount(each, trial.relative) for each in (*found.caps, found.measured, found.value))
        lines += [
            f"  Certificate, of another quantity: errors clipped at {clip} average {measured} on these rows,",
            f"  and with probability {1 - delta:.0%} at most {bound} on new ones. It does not bound the error above.",
        ]
    return lines


def _reach(fitted: Fitted, trial: Assessment) -> tuple[str, str, str]:
    """What a backtest holds out, and how far its training rows and its held-out rows go."""
    parts = (trial.training, trial.held_out)
    if (size := _size_text(fitted.model)) is not None:
        seen, asked = (f"{fitted.model.ruler.sizes(part.x).max():.4g}" for part in parts)
        return "rows", f"{size} = {seen}", asked
    both_sides = (
        not fitted.model.inputs.first_dates
        and fitted.samples.x.min() < 0 == fitted.model.origin[0] < fitted.samples.x.max()
    )
    ends = [_farthest(fitted, part.x) for part in parts]
    seen, asked = (f"±{abs(end):.6g}" if both_sides else _x_text(end, fitted) for end in ends)
    return "x", f"x = {seen}", asked


def _backtest(fitted: Fitted, trial: Assessment) -> list[str]:
    largest, seen, asked = _reach(fitted, trial)
    rival, compared = trial.power_law_error(trial.relative), "  No plain power law fits these rows."
    if not math.isnan(rival):
        compared = f"  A plain power law: {_amount(rival, trial.relative)}."
    return [
        "",
        f"Backtest on the largest {largest}: fitted up to {seen}, "
        f"and tested on {counted(trial.held_out.size, 'row')} up to {asked}.",
        f"  {'Error' if fitted.at_random else 'Held-out error'}: {_error(trial)}.",
        *([] if label_names(fitted.model) else [compared]),  # each label has its own
        f"  {_coverage([trial])}.",
    ]


def _forecast(fitted: Fitted, x: float) -> tuple[str, str]:
    """And its interval for a new y."""
    model = fitted.model
    limits = model.predict_interval(x, COVERAGE, "extrapolate") if model.has_intervals else ()
    forecast = explained(model, np.array([x]), model.predict(x, "extrapolate"))
    warn_of_doubt(model, forecast)
    return f"{forecast:.4g}", " to ".join(f"{each:.4g}" for each in limits) or "-"


def lines_for_one(fitted: Fitted, delta: float, to: float | None = None) -> list[str]:
    lines = _ranges([fitted]) + _exponents(fitted) + _law(fitted)
    if fitted.at_random is not None:
        if fitted.model.depth > 1:
            lines += _by_scale(fitted, fitted.at_random)
        lines += _at_random(fitted.at_random, delta)
    if fitted.backtest is not None:
        lines += _backtest(fitted, fitted.backtest)
    if label_names(fitted.model):
        lines += ["", _group_table(fitted.by_label(), label_names(fitted.model), to)]
    if fitted.untried:
        what = "There is no backtest" if fitted.at_random else "Nothing could be held out, so the error is unknown"
        lines += ["", f"{what}: {fitted.untried}."]
    if to is not None and not label_names(fitted.model):
        value, interval = _forecast(fitted, to)
        lines += ["", f"Forecast at x = {_x_text(to, fitted)}: {value} ({COVERAGE:.0%} interval {interval})."]
    return lines


def _group_row(fitted: Fitted, relative: bool, to: float | None) -> dict[str, str]:
    row = {"rows": f"{fitted.samples.size:,}"}
    if fitted.samples.x.ndim == 1 and not fitted.model.inputs.first_dates:
        row["last exponent"] = f"{fitted.model.exponent(_farthest(fitted, fitted.samples.x), 'extrapolate'):.3g}"
    if (trial := fitted.at_random) is not None:
        row["held-out error"] = _in_column(trial.error(relative), relative)
    if (trial := fitted.backtest) is not None:
        row["backtest"] = _in_column(trial.error(relative), relative)
        row["power law"] = _in_column(trial.power_law_error(relative), relative)
    if to is not None:
        at = _x_text(to, fitted) if fitted.model.inputs.first_dates else f"{to:g}"
        row[f"y at {at}"], row[f"{COVERAGE:.0%} interval"] = _forecast(fitted, to)
    return row


def _are_relative(groups: Iterable[Fitted]) -> bool:
    """One kind of error for all the groups, by the rule of the workflow's report."""
    spans = [trial.decades for fitted in groups for trial in (fitted.at_random, fitted.backtest) if trial]
    return bool(spans and np.median(spans) >= RELATIVE_FROM)


def _group_table(groups: Mapping[Labels, Fitted], by: Sequence[str], to: float | None) -> str:
    names = pd.DataFrame([[group_name((label,)) for label in labels] for labels in groups], columns=list(by))
    relative = _are_relative(groups.values())
    figures = pd.DataFrame(_group_row(fitted, relative, to) for fitted in groups.values()).fillna("-")
    return pd.concat([names, figures], axis=1).to_string(index=False)


def lines_for_groups(groups: Mapping[Labels, Fitted], by: Sequence[str], to: float | None = None) -> list[str]:
    at_random = [each.at_random for each in groups.values() if each.at_random]
    backtests = [each.backtest for each in groups.values() if each.backtest]
    trials, relative = at_random + backtests, _are_relative(groups.values())
    lines = ["", _group_table(groups, by, to), ""]
    if trials:
        lines.append(f"Errors are {'relative, as y spans decades' if relative else 'mean absolute'}.")
    if at_random:
        lines.append(f"On rows held out at random, {_coverage(at_random)}.")
    if backtests:
        lines.append(f"In the backtest on the largest x, {_coverage(backtests)}.")
    if compared := [trial for trial in backtests if not math.isnan(trial.power_law_error(relative))]:
        wins = sum(trial.error(relative) < trial.power_law_error(relative) for trial in compared)
        lines.append(f"There the curve beat a plain power law in {wins:,} of {counted(len(compared), 'group')}.")
    if untried := [each.untried for each in groups.values() if not (each.at_random or each.backtest)]:
        lines.append(f"Nothing could be held out of {counted(len(untried), 'group')}; in the first, {untried[0]}.")
    return lines + _ranges(groups.values()) + _laws_of_groups(groups)
