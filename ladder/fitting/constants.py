"""A fit's laws as tables: the best one's constants, and how it ranks among the others."""

import math
import warnings
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from ladder.errors import LadderError, LadderWarning
from ladder.fitting.fit import Fit
from ladder.fitting.solution import COVERAGE, FoundLaw, RankedLaw, check_interval
from ladder.wording import listed

_COLUMNS = ["estimate", "standard_error", "lower", "upper"]
_VAGUE = 1e3  # limits of one sign that differ by this factor hardly say how large a constant is


def _table(rows: Mapping[str, list[float]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="name"), _COLUMNS, dtype=float)


def constants(law: FoundLaw) -> pd.DataFrame:
    """By name, with their standard errors and 90% intervals."""
    return _table(law.constants)


def with_derived(fit: Fit, derive: str | Sequence[str] | None, coverage: float) -> pd.DataFrame:
    """The constants of the fit's best law, and a row for each formula of them, under its text."""
    check_interval(coverage)
    if fit.law is None:
        raise LadderError("the data follow none of the built-in laws, so there are no constants: give law")
    texts = [derive] if isinstance(derive, str) else list(derive or ())
    table = _table(fit.solution.constants(texts, coverage))
    for text in table.index[table["estimate"].isna()]:
        warnings.warn(f"{text} is not a number at the fitted constants", LadderWarning, stacklevel=3)
    return table


def undetermined(table: pd.DataFrame) -> list[str]:
    """The names in a table of `constants` whose interval is open, or spans a factor of a thousand."""
    small, large = np.sort(table[["lower", "upper"]].abs().to_numpy(), axis=1).T
    one_sign = np.sign(table["lower"]) * np.sign(table["upper"]) > 0
    return list(table.index[np.isinf(large) | (one_sign & (large / _VAGUE > small))])


def ranking(fit: Fit, errors: Mapping[Hashable, float]) -> pd.DataFrame:
    """Each law's weight, best first, and as `backtest` its family's error. A formula left out has weight 0."""
    laws = fit.solution.laws
    fitted = {law.formula for law in laws}
    laws += [RankedLaw(text, 0.0, family=text) for text in fit.options.laws if text not in fitted]
    rows = [(law.formula, law.weight, errors.get(law.family, math.nan)) for law in laws]
    return pd.DataFrame(rows, columns=["law", "weight", "backtest"])


def doubts(table: pd.DataFrame) -> str:
    """A sentence on the constants that the data do not determine, or nothing."""
    names = undetermined(table)
    return f"The data do not determine {listed(names)}." if names else ""


def _with_digits(estimate: float, lower: float, upper: float) -> list[str]:
    """With four digits, or as many more as tell the limits apart."""
    width = upper - lower
    digits = (
        2 + math.log10(abs(estimate) / width) if estimate and 0 < width < math.inf and math.isfinite(estimate) else 0
    )
    return [f"{value:.{min(max(math.ceil(digits), 4), 12)}g}" for value in (estimate, lower, upper)]


def in_words(table: pd.DataFrame) -> dict[str, list[str]]:
    """A table of `constants` as columns of text under their headings."""
    cells = [_with_digits(*row) for row in table[["estimate", "lower", "upper"]].to_numpy()]
    intervals = [f"{lower} to {upper}" for _, lower, upper in cells]
    return {
        "constant": list(table.index),
        "estimate": [row[0] for row in cells],
        "standard error": [f"{error:.3g}" for error in table["standard_error"]],
        f"{COVERAGE:.0%} interval": intervals,
    }


def in_a_line(law: FoundLaw) -> str:
    """The formula, with its constants and their intervals."""
    names, estimates, _, intervals = in_words(constants(law)).values()
    values = [f"{name} = {value} ({ends})" for name, value, ends in zip(names, estimates, intervals, strict=True)]
    return f"{law.formula}, with {listed(values)}" if values else law.formula
