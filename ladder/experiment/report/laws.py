"""What is said of a fitted law: its constants, whether it holds, and how it ranks among the others."""

import math

import numpy as np
import pandas as pd

from ladder.experiment.measuring.held_out import COVERAGE, Assessment
from ladder.fitting.measures import mean_error
from ladder.fitting.transforms import Kind
from ladder.learning.methods.laws.model import LawModel
from ladder.wording import listed

_VAGUE = 1e3  # limits of one sign that differ by this factor hardly say how large a constant is
_DOUBTED = 0.5  # the probability that a law holds, below which it is said not to
_ROUNDING = 1e-6  # on y's axis; a correction this small mends only the digits of rows that have no noise


def constants(model: LawModel) -> pd.DataFrame:
    """Those of the best law, by name, with their 90% intervals."""
    found = model.fit.best.estimate
    values = np.column_stack([found.constants, model.fit.constant_limits(COVERAGE)])
    return pd.DataFrame(values, pd.Index(found.law.names, name="name"), ["estimate", "lower", "upper"])


def undetermined(table: pd.DataFrame) -> list[str]:
    """The names in a table of `constants` whose interval is open, or spans a factor of a thousand."""
    small, large = np.sort(table[["lower", "upper"]].abs().to_numpy(), axis=1).T
    one_sign = np.sign(table["lower"]) * np.sign(table["upper"]) > 0
    return list(table.index[np.isinf(large) | (one_sign & (large / _VAGUE > small))])


def ranking(model: LawModel, backtest: Assessment | None) -> pd.DataFrame:
    """Each law's weight, best first, and its own error in the `backtest`. A formula that was left out has weight 0."""
    weights = {law.text: weight for law, weight in model.fit.laws.items()}
    weights |= {text: 0.0 for text in model.state.plan.laws if text not in weights}
    errors = {}
    if backtest is not None:
        assert isinstance(backtest.model, LawModel)
        fit, rows = backtest.model.fit, backtest.held_out
        x = rows.x.reshape(rows.size, -1)
        texts = {law.family: law.text for law in model.fit.laws}
        errors = {
            texts.get(law.family, law.text): mean_error(fit.only(law).predict(x), rows, backtest.relative)
            for law in fit.laws
        }
    backtests = [errors.get(text, math.nan) for text in weights]
    return pd.DataFrame({"law": list(weights), "weight": list(weights.values()), "backtest": backtests})


def holds(model: LawModel) -> bool:
    return model.fit.holding >= _DOUBTED or model.fit.correction_size() < _ROUNDING


def verdict(model: LawModel) -> str:
    """Whether the best law holds, or the correction had to make up for it."""
    fit = model.fit

    def amount(size: float) -> str:
        if fit.axis.kind != Kind.LOG:
            return f"{size * fit.axis.unit:.3g}"
        return f"{100 * math.expm1(size):.2g}%" if size < math.log(2) else f"a factor of {math.exp(size):.3g}"

    scatter = amount(fit.scatter())
    if not model.state.plan.correction:
        return f"With no correction, the law is taken to hold. The rows scatter about it by {scatter}."
    if holds(model):
        return f"The law holds: the rows scatter about it by {scatter}, and need no correction."
    return (
        f"The law does not hold exactly: the correction had to make up for it by {amount(fit.correction_size())}. "
        "The constants' intervals allow for that."
    )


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
    cells = [_with_digits(*row) for row in table.to_numpy()]
    intervals = [f"{lower} to {upper}" for _, lower, upper in cells]
    return {"constant": list(table.index), "estimate": [row[0] for row in cells], f"{COVERAGE:.0%} interval": intervals}
