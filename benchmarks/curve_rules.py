"""What each of `auto`'s rules earns: a measure on the curves that it is for, with the rule and without it."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean

import ladder
from benchmarks import curve_awkward, curve_families, curve_rough
from benchmarks.curve_data import FURTHER_SETS, SETS, learning_cases, set_cases
from benchmarks.curve_public import own_errors
from benchmarks.measure import Goal, keep, show

_SEED = 0  # of the curves on which the constants were chosen
_TABLES, _ROUGH_CURVES, _FAMILY_CURVES = 400, 40, 25
_CLEARLY = 1.03  # the factor by which a measure must grow without a rule


@dataclass(frozen=True)
class Rule:
    name: str
    measure: str
    without: dict[str, Any]  # by their names in `ladder.fitting.curve`, the values that switch it off


def _always(value: Any) -> Callable[..., Any]:
    return lambda *_: value


RULES = (
    Rule("the sanity prior", "wild tables", {"sanity.log_prior": lambda values, *_: np.zeros(values.shape[:-1])}),
    Rule("y's own units as a last resort", "wild tables", {"sanity.is_wild": _always(False)}),
    Rule("the likelihood of counts", "sparse counts", {"solve._unit_of_counts": _always(None)}),
    Rule("rounding as noise", "sparse counts", {"response.CurveProblem.rounding": np.zeros(1)}),
    Rule("the mean of tied labels", "wild tables", {"response._DISCRETE": 2}),
    Rule("the prior against no noise", "families", {"chain._RATIO_DECAY": 0, "chain._NOISE_LEAN": 0}),
    Rule("the trimmed mean", "families", {"pooling._TRIM": 0}),
    Rule("noise that grows or drifts", "uneven misses", {"noise._GROWTH_SPREAD": 0}),
    Rule("even noise on a log axis", "even noise", {"response._ADDITIVE_PRIOR": -1e9}),
    Rule("hiding spikes from the first fit", "wild labels", {"noise._SPIKE": 1e99}),
    Rule("leaving out wild labels", "wild labels", {"noise._WILD": 1e9}),
    Rule("absolute loss", "heavy tails", {"noise.bend": _always(math.inf)}),
    Rule("the laws", "families", {"lawful.SHAPES": ()}),
    Rule("doubting a distant ceiling", "families", {"lawful._USUAL_HEADROOM": 1e9}),
    Rule("runs in a law's residuals", "learning", {"lawful._runs": _always(0.0)}),
    Rule("doubting laws on a gentle fall", "learning", {"forecast.falls_gently": _always(0.0)}),
    Rule("a law's wider errors", "families' misses", {"lawful._INFLATION": 1}),
    Rule("the simple forecast", "largest", {"forecast._CLEAR": 1e-9}),
    Rule("levelling off", "learning", {"forecast._GENTLE": 1e-9}),
    Rule("its least damping", "learning", {"forecast._LEAST_DAMPING": 0}),
    Rule("its measured damping", "learning", {"forecast._LASTING": 0}),
    Rule("the exponent's drift", "largest's misses", {"forecast._DRIFT": 0}),
    Rule("the cap on a forecast's doubt", "families' widths", {"forecast._MOST_TURN": 1e9}),
)


def _wild_tables() -> float:
    """How many come within a factor of ten of a limit."""
    found = np.array([curve_awkward.absurdity(table) for table in curve_awkward.tables(_TABLES, _SEED)])
    return float((10 * found > [curve_awkward.MOST_EXCURSION, curve_awkward.MOST_WIDTH]).any(axis=1).sum())


def _awkward(*kinds: str) -> float:
    """The geometric mean of the errors at the rows and between them, over the labels' range."""
    errors = []
    for table in curve_awkward.tables(_TABLES, _SEED):
        if any(kind in table.kind for kind in kinds):
            fitted = ladder.LadderRegressor().fit(table.x, table.y)
            errors.append(np.abs(fitted.predict(table.between) - table.truth).mean() / np.ptp(table.y))
    return float(gmean(np.add(errors, 1e-4)))


def _rough(trouble: str) -> float:
    """The mean relative error at the rows."""
    curves = [each for each in curve_rough.generate(_SEED, _ROUGH_CURVES) if each.trouble == trouble]
    fits = [ladder.LadderRegressor().fit(each.x, each.y).predict(each.x) / each.truth for each in curves]
    return float(np.mean([np.abs(ratios - 1).mean() for ratios in fits]))


def _uneven_misses() -> float:
    """The share of the labels outside their 90% intervals, in the worst third of each curve."""
    misses = []
    for curve in (each for each in curve_rough.generate(_SEED, _ROUGH_CURVES) if each.trouble == "uneven noise"):
        lower, upper = ladder.LadderRegressor().fit(curve.x, curve.y).predict_interval(curve.x, 0.9)
        misses.append(max(third.mean() for third in np.array_split((curve.y < lower) | (upper < curve.y), 3)))
    return float(np.mean(misses))


def _sparse_misses() -> float:
    """The share of new counts outside their 90% intervals where the mean is above 1, when most counts are 0."""
    rng, x, misses = np.random.default_rng(_SEED), np.geomspace(1, 1e4, 100), []
    mean = 20 * (x / x[-1]) ** 2
    for _ in range(_ROUGH_CURVES):
        counts, new = rng.poisson(mean, (2, x.size))
        lower, upper = ladder.LadderRegressor().fit(x, counts).predict_interval(x, 0.9)
        misses.append(((new < lower) | (upper < new))[mean > 1].mean())
    return float(np.mean(misses))


def _families() -> dict[str, float]:
    found = pd.DataFrame(
        {"family": name, **curve_families.score(curve)}
        for name in curve_families.FAMILIES
        for curve in curve_families.draw(name, _FAMILY_CURVES, _SEED)
    )
    means = found.groupby("family").mean()
    return {"error": gmean(means["ladder"]), "misses": 1 - means["cover"].mean(), "widths": gmean(means["width"])}


def _largest(folder: Path) -> dict[str, float]:
    cases = set_cases(tuple(each for each in SETS + FURTHER_SETS if each.tuned), folder)
    found = pd.DataFrame(own_errors(c) for c in cases if c.setting == "largest")
    return {"error": gmean(found["log"]), "misses": 1 - found["cover"].mean()}


def _learning(folder: Path) -> float:
    found = pd.DataFrame({"setting": case.setting, **own_errors(case)} for case in learning_cases(folder) if case.tuned)
    return float(gmean(found.groupby("setting")["rmsle"].mean()))


def _measures(folder: Path | None) -> dict[str, Callable[[], float]]:
    measures: dict[str, Callable[[], float]] = {name: partial(_rough, name) for name in curve_rough.TROUBLES}
    measures |= {
        "wild tables": _wild_tables,
        "even noise": partial(_awkward, ", even", "folded"),
        "uneven misses": _uneven_misses,
        "sparse counts": _sparse_misses,
        "families": lambda: _families()["error"],
        "families' misses": lambda: _families()["misses"],
        "families' widths": lambda: _families()["widths"],
    }
    if folder is not None:
        measures |= {
            "learning": partial(_learning, folder),
            "largest": lambda: _largest(folder)["error"],
            "largest's misses": lambda: _largest(folder)["misses"],
        }
    return measures


def run(folder: Path | None) -> Iterator[Goal]:
    """Without the folder of public curves, the rules that are measured on them are passed over."""
    measures, rows = _measures(folder), []
    rules = [rule for rule in RULES if rule.measure in measures]
    usual = {name: measures[name]() for name in dict.fromkeys(rule.measure for rule in rules)}
    for rule in rules:
        with ExitStack() as stack:
            for name, value in rule.without.items():
                stack.enter_context(patch(f"ladder.fitting.curve.{name}", value))
            rows.append((rule.name, rule.measure, usual[rule.measure], measures[rule.measure]()))
    table = pd.DataFrame(rows, columns=["rule", "measure", "with", "without"])
    show("Each rule's measure", table)
    if folder is not None:
        keep(table, "curves_rules")
    for name, _, with_it, without in rows:
        yield Goal(f"without {name}, its measure grows by a factor of", without / (with_it or 1.0), least=_CLEARLY)
