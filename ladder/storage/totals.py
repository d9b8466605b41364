"""Rows of totals, which are no measurements."""

import re
import warnings
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning

CHOICES = ("keep", "drop")
_WORD = r"(?:(?:grand|sub)[- ]?)?(?:total[es]?|totaal|totaux|sum|summe|somme|suma|gesamt|gesamtergebnis|Σ|合計|合计)"
is_total = re.compile(rf"\W*{_WORD}\W*", re.IGNORECASE).fullmatch
names_total = re.compile(rf"(?<!\w){_WORD}(?!\w)", re.IGNORECASE).search  # `North Total`, but also `total protein`
_ROUNDING = 2e-3  # a sum may be off by this share, where rounded values are shown
_FAR = 0.1  # no rounding puts a sum off by this share
_LEAST_SUMMED = 3  # rows, for a total with no label
_LEAST_SERIES = 3  # a group with this many rows is a curve of its own, whatever its name
_CHANCE = 1e-3  # a sum that real rows would give less often than this is too exact


def has_letters(column: pd.Series) -> bool:
    """Whether it is more than plain numbers, which is quick to tell of a long column."""
    return bool("".join(column.tolist()).encode().translate(None, b"0123456789+-.,eE"))


def _is_sum(row: Floats, others: Floats) -> bool:
    """Whether a column after the first is summed; a total's x may be anything. One row must be repeated whole."""
    summed = np.isclose(np.nansum(others, axis=0), row, rtol=_ROUNDING, atol=0) & (row != 0)
    return bool(summed.all() if len(others) < 2 else summed[-max(len(row) - 1, 1) :].any())


def labelled_totals(values: Floats, texts: Mapping[int, pd.Series], groups: Collection[int]) -> np.ndarray:
    """Which rows a label marks as totals.

    `sum` and `total` also name real things, such as a way of pooling. So the label must stand on a sum of other rows,
    or be the one such label, in the last row.

    Parameters
    ----------
    values : array of shape (rows, columns)
        The columns of numbers that are read.
    texts : mapping of Series
        The table's columns as text, by their positions.
    groups : collection of int
        Those of them that tell curves apart.
    """
    totals = np.zeros(len(values), bool)
    for position, column in texts.items():
        if not has_letters(column):
            continue
        labels = [label for label in column.unique() if names_total(label)]
        if position in groups:
            labels = [label for label in labels if (column == label).sum() < _LEAST_SERIES]
        marked = column.isin(labels).to_numpy()
        rows = np.flatnonzero(marked)
        if not 0 < len(rows) <= len(values) / 2:
            continue
        grand_total = np.nansum(values[~marked], axis=0)
        for start, row in zip([0, *(rows + 1)], rows, strict=False):
            is_grand = np.isclose(grand_total, values[row], rtol=_ROUNDING, atol=0)[-1]
            totals[row] |= is_grand or _is_sum(values[row], values[start:row])
        totals[-1] |= rows.tolist() == [len(values) - 1] and bool(is_total(column.iloc[-1]))
    return totals


def _last_digit(values: Floats) -> float:
    """The greatest power of ten of which all are multiples."""
    top = int(np.log10(np.abs(values).max()))
    for power in range(top, top - 12, -1):
        if np.allclose(values / 10.0**power, np.round(values / 10.0**power), rtol=0, atol=1e-3):
            break
    return 10.0**power


def _chance_of_sum(values: Floats) -> float:
    """How often a real last row would be the sum of the others, as exactly as this one is. It is 0 if it is no sum.

    Its x must hit the sum among all values with as few digits. Its y must hit the sum too, within the range that a
    straight line through the others leaves open: that comes by itself where y is proportional to x.
    """
    others, last = values[:-1], values[-1]
    sums = np.nansum(others, axis=0)
    others = others[~np.isnan(others).any(axis=1)]
    if len(others) < _LEAST_SUMMED or not sums.all():
        return 0.0
    if not np.allclose(last, sums, rtol=_FAR, atol=0):  # as in most tables, which need not wait for the digits
        return 0.0
    digits = np.array([_last_digit(column[~np.isnan(column)]) for column in values.T])
    rounding = np.maximum(_ROUNDING * np.abs(sums), np.where(digits < 1, digits * np.sqrt(len(others)) / 2, 0))
    misses = np.abs(last - sums)
    if (misses > rounding).any():
        return 0.0
    if np.allclose(others[-1], others[:-1].sum(axis=0), rtol=2 * _ROUNDING, atol=misses + digits / 2):
        return 1.0  # a series that doubles: the row before is a sum too
    x, y = others[:, 0], others[:, -1]
    slope = np.cov(x, y)[0, 1] / x.var(ddof=1) if np.ptp(x) else 0.0
    scatter = np.linalg.norm(y - y.mean() - slope * (x - x.mean()))
    open_range = scatter + abs(y.mean() + slope * (last[0] - x.mean()) - last[-1])
    windows = np.maximum(2 * misses, digits)
    return float(windows[0] / abs(sums[0]) * windows[-1] / max(open_range, windows[-1]))


def unlabelled_total(table: pd.DataFrame, choice: str | None) -> list[int]:
    """The rows to leave out: the last or the first, if it is the sum of the others and `choice` is "drop".

    With no choice it stays, with a warning, or is refused if it is too exact for chance. The index numbers the rows.
    """
    whole = table.dropna().index
    if table.shape[1] < 2 or whole.empty:
        return []
    for ordered in (table.loc[: whole[-1]], table.loc[whole[0] :][::-1]):
        chance = _chance_of_sum(ordered.to_numpy())
        if not chance:
            continue
        row = int(ordered.index[-1])
        if choice == "drop":
            return [row]
        if chance < _CHANCE:
            raise LadderError(
                f"row {row} is the sum of the others, too exactly for chance. If it is a total, leave it out with "
                "--totals drop; if it is a measurement, give --totals keep (in a config, data.totals)"
            )
        if chance < 1:
            advice = "if it is a total, give --totals drop (in a config, data.totals)"
            warnings.warn(f"row {row} is used, though it is the sum of the others: {advice}", LadderWarning, 2)
    return []
