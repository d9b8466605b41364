"""Numbers in table cells, with a decimal point or a decimal comma, never guessed in silence where both readings fit."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.dates import is_date
from ladder.errors import LadderError, LadderWarning

SURE_MARK = "\u2396"  # the decimal key's symbol stands for the mark in a workbook's own numbers, which is not in doubt
_GROUPING = {".": ", '\u00a0\u2009\u202f\u2019", ",": ". '\u00a0\u2009\u202f\u2019"}
_FORM = r"[-+−]?(?=[{0}]?[0-9])(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{1}][0-9]{{3}})+)(?:[{0}][0-9]*)?(?:[eE][-+−]?[0-9]+)?"
_PATTERNS = {mark: _FORM.format(mark + SURE_MARK, grouping) for mark, grouping in _GROUPING.items()}
# Words for a missing value, dashes, and spreadsheets' error values in any language.
_PATTERNS["missing"] = r"(?i:|n/?a|nan|null|none|#n/?[adv]|<na>)|[-\u2010-\u2015−]+|#[^\sa-z]+[!?]|Err:\d+"
is_number = re.compile(f"{_PATTERNS['.']}|{_PATTERNS[',']}").fullmatch
_is_time = re.compile(r"\d{1,3}:\d\d").match
is_word = re.compile(rf"(?!(?:{'|'.join(_PATTERNS.values())})(?<!,)\Z)").match  # `1,` is half of `1, 2`


def _readable(text: pd.Series) -> pd.DataFrame:
    """Whether each cell is a number with either mark, or missing. A long column has few shapes, each tested once."""
    joined = "\0".join(text.tolist()).translate(str.maketrans("23456789", "11111111"))
    codes, shapes = pd.factorize(np.fromiter(joined.split("\0"), object))
    found = {name: pd.Series(shapes, dtype=object).str.fullmatch(f"(?:{each})") for name, each in _PATTERNS.items()}
    return pd.DataFrame(found, dtype=bool).iloc[codes[: len(text)]].set_axis(text.index)


def _decimal_mark(text: pd.Series, readable: pd.DataFrame, table: pd.DataFrame, delimiter: str | None) -> str:
    """The column's own cells decide, then the table's other columns of numbers, and last the delimiter."""
    doubtful = text[readable["."] & readable[","]]
    if readable["."].sum() != readable[","].sum() or (doubtful := doubtful[doubtful.str.contains("[.,]")]).empty:
        return readable[[".", ","]].sum().idxmax()
    columns = (_readable(table[name]) for name in table)
    fitting = [[mark for mark in ".," if (column[mark] | column["missing"]).all()] for column in columns]
    if len(shown := {marks[0] for marks in fitting if len(marks) == 1}) == 1:
        return shown.pop()
    usual, other = (",", ".") if delimiter == ";" else (".", ",")
    unusual = doubtful.str.contains(other, regex=False)
    row, fix = unusual.idxmax(), "give the decimal mark with --decimal (in a config, data.decimal)"
    doubt = f"in row {row}, column {text.name!r}, the mark in {text[row]!r} could be decimal or separate thousands"
    if unusual.any() or (shown and delimiter != ","):
        raise LadderError(f"{doubt}: {fix}")
    if delimiter not in (",", ";"):
        warnings.warn(f"{doubt}. It is taken as decimal; to be sure, {fix}", LadderWarning, stacklevel=2)
    return usual


def are_missing(text: pd.Series) -> np.ndarray:
    return _readable(text)["missing"].to_numpy()


def _advice(cell: str, mark: str, has_numbers: bool) -> str:
    """The end of the sentence that refuses this cell."""
    if is_number(cell):
        return f" with {mark!r} as the decimal mark (see --decimal)"
    if is_date(cell):
        return ". Only x may be a date, in every row, and a model takes dates only if it was fitted to dates"
    if _is_time(cell):
        return ". Give a time with its date, or a duration as a number, such as the minutes since a start"
    if has_numbers:
        return ". If it stands for a missing value, name it with --missing (in a config, data.missing)"
    if re.match(r"\W*\d", cell):
        return ". Write the numbers alone, and their unit in the heading"
    return ". If the column holds labels, fit a curve for each with --by (in a config, data.by)"


def column_of_numbers(
    text: pd.Series, table: pd.DataFrame, decimal: str | None, delimiter: str | None, unused: np.ndarray
) -> Floats:
    """A column of `table` as floats, NaN where missing. The index holds the row numbers that errors name.

    The `unused` rows may hold any text, which counts as missing.
    """
    readable = _readable(text)
    mark = decimal or _decimal_mark(text, readable, table, delimiter)
    if (wrong := ~readable[mark] & ~readable["missing"] & ~unused).any():
        row = wrong.idxmax()
        hint = _advice(text[row], mark, has_numbers=readable[[".", ","]].any(axis=None))
        raise LadderError(f"row {row}, column {text.name!r} holds {text[row][:60]!r}, which is not a number{hint}")
    plain = "\0".join(text.tolist()).translate(str.maketrans(f"{mark}{SURE_MARK}−", "..-", _GROUPING[mark]))
    return np.where(readable[mark], np.fromiter(plain.split("\0"), object), np.nan).astype(float)


def without_values(values: Floats, missing: Sequence[str]) -> Floats:
    """With NaN for the numbers among `missing`, however the file spells them, and in single precision too."""
    codes = pd.to_numeric(pd.Series(missing, dtype=object), errors="coerce").to_numpy(float)
    with np.errstate(over="ignore"):
        return np.where(np.isin(values, [*codes, *codes.astype(np.float32)]), np.nan, values)
