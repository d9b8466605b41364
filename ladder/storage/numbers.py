"""Numbers in table cells, with a decimal point or a decimal comma, never guessed where both readings fit."""

import re

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.errors import LadderError

MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "<na>")
_SPACERS = " '\u00a0\u2009\u202f\u2019"


def _pattern(decimal: str) -> str:
    group = f"[{',' if decimal == '.' else '.'}{_SPACERS}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


def looks_numeric(text: pd.Series, decimal: str) -> pd.Series:
    return text.str.fullmatch(_pattern(decimal))


def _decimal_mark(text: pd.Series, fits: dict[str, pd.Series], delimiter: str | None) -> str:
    if fits["."].sum() != fits[","].sum():
        return max(fits, key=lambda mark: fits[mark].sum())
    # Both marks fit as many cells. A point is ordinary but between semicolons, and a comma only there.
    usual, other = (",", ".") if delimiter == ";" else (".", ",")
    doubtful = text[fits["."] & fits[","] & text.str.contains(other, regex=False)]
    if len(doubtful):
        (row, column), value = doubtful.index[0], doubtful.iloc[0]
        raise LadderError(
            f"in row {row}, column {column!r}, the {other!r} of {value!r} could be a decimal mark or separate "
            "thousands: give the decimal mark with --decimal (in a config, data.decimal)"
        )
    return usual


def _plain_numbers(cells: pd.DataFrame) -> Floats | None:
    """The quick way for the usual text file; None if any cell needs a closer look."""
    text = cells.to_numpy(object)
    if re.search(r"[^0-9eE.+ -]", "".join(text.ravel())):
        return None
    try:
        values = np.where(text == "", np.nan, text).astype(float)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def to_numbers(cells: pd.DataFrame, decimal: str | None, delimiter: str | None) -> Floats:
    """The cells as floats, NaN where missing. The index holds the row numbers that errors name."""
    if delimiter not in (None, ";") and decimal != "," and (quick := _plain_numbers(cells)) is not None:
        return quick
    flat = cells.astype(object).stack(future_stack=True)
    typed = flat.map(lambda cell: type(cell) in (int, float)).to_numpy(bool)
    values = np.full(len(flat), np.nan)
    values[typed] = flat[typed].to_numpy(float)
    text = flat.where(~typed, "").map(str).astype(str).str.strip().str.replace("\u2212", "-")
    present = ~text.str.lower().isin(MISSING).to_numpy()
    text = text[present]
    fits = {mark: looks_numeric(text, mark) for mark in ".,"}
    mark = decimal or _decimal_mark(text, fits, delimiter)
    if not fits[mark].all():
        first = int(fits[mark].to_numpy().argmin())
        row, column = text.index[first]
        hint = (
            f" with {mark!r} as the decimal mark (see --decimal)" if any(f.iloc[first] for f in fits.values()) else ""
        )
        raise LadderError(f"row {row}, column {column!r} holds {text.iloc[first][:60]!r}, which is not a number{hint}")
    plain = text.str.replace(f"[^0-9eE+{mark}-]", "", regex=True).str.replace(",", ".")
    values[present] = plain.to_numpy(object).astype(float)
    if np.isinf(values).any():
        row, column = flat.index[int(np.isinf(values).argmax())]
        raise LadderError(f"row {row}, column {column!r} is not finite")
    return values.reshape(cells.shape)
