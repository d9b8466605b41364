"""Dates in text, read by pandas, and never guessed where day and month could be swapped."""

import re
import warnings

import numpy as np
import pandas as pd

from ladder.errors import LadderError

ORDERS = ("dmy", "mdy", "ymd")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_YEAR_NOT_FIRST = r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d\d)(?!\d)"  # 1/3/2024, 01.03.24 and 24-03-01
_COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"  # 20240301
_QUARTER = r"^(\d{4})-?[Qq]([1-4])$"
_FORMS = (
    r"\d{4}[-/.] ?\d{1,2}[-/.] ?\d{1,2}(?!\d)",
    _YEAR_NOT_FIRST,
    r"\d{4}[-/]\d{1,2}$|\d{1,2}[-/]\d{4}$",  # months
    _QUARTER,
    rf"{_COMPACT}T\d\d",
    rf"(?:[a-z]+day,? |[a-z]{{3}},? )?(?:\d+(?:st|nd|rd|th)?[-/. ]*)?(?:{_MONTH})[-/., ]*\d",
)
is_date = re.compile("|".join(_FORMS), re.IGNORECASE).match
is_compact_date = re.compile(_COMPACT).fullmatch
_FIRST_YEAR = 1000  # pandas puts a date that has no year in the year 1
_GIVE_ORDER = "give --date-order (in a config, data.date_order)"


def _in_order(fields: pd.DataFrame, order: str) -> pd.Series:
    """The dates that three numbers make in this order; NaT where they make none."""
    day, month, year = (fields[order.index(part)] for part in "dmy")
    text = year.str.zfill(2) + "-" + month + "-" + day
    with_century = pd.to_datetime(text, format="%Y-%m-%d", errors="coerce").where(year.str.len() == 4)
    return with_century.fillna(pd.to_datetime(text, format="%y-%m-%d", errors="coerce"))


def _first_month(quarter: re.Match[str]) -> str:
    return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"


def _span(dates: pd.Series) -> pd.Timedelta:
    return dates.max() - dates.min()


def _in_one_order(text: pd.Series, fields: pd.DataFrame, order: str | None) -> pd.Series:
    """One order holds for a whole column, so a day above 12 in any row settles it for all."""
    readings = {name: _in_order(fields, name) for name in ([order] if order else ORDERS)}
    possible = {name: dates for name, dates in readings.items() if dates.notna().all()}
    if not possible:
        likeliest = max(readings, key=lambda name: readings[name].count())
        place = readings[likeliest].isna().idxmax()
        cause = "that --date-order gives" if order else "that suits most of the others"
        raise LadderError(f"{place} holds {text[place]!r}, which is no date in the order {likeliest} {cause}")
    # 15/03/24 and 16/03/24 could be a year apart, but a short year seldom comes first, and then changes most slowly.
    if "ymd" in possible and _span(possible["ymd"]) > min(map(_span, possible.values())):
        del possible["ymd"]
    (first, dates), *others = possible.items()
    for second, other_dates in others:
        if (dates != other_dates).any():
            place = (dates != other_dates).idxmax()
            raise LadderError(
                f"{place} holds {text[place]!r}, in which day and month are in doubt: it could be "
                f"{dates[place]:%d %B %Y} or {other_dates[place]:%d %B %Y}. To settle it, {_GIVE_ORDER} as {first} "
                f"or {second}, or write dates as 2024-01-31"
            )
    return dates


def read_dates(text: pd.Series, order: str | None = None) -> np.ndarray:
    """Texts as datetime64, in UTC where they have a time zone.

    Parameters
    ----------
    text : Series of str
        Its index says where each text stands, for the errors.
    order : {"dmy", "mdy", "ymd"}, optional
        That of day, month and year, in dates that are three numbers and do not start with a year of four digits.

    Examples
    --------
    >>> read_dates(pd.Series(["1/3/2024", "13/3/2024 6:00", "2 May 2024"])).astype("datetime64[h]").astype(str).tolist()
    ['2024-03-01T00', '2024-03-13T06', '2024-05-02T00']
    """
    if order not in (None, *ORDERS):
        raise LadderError(f"the order of dates must be one of {', '.join(ORDERS)}, not {order!r}")
    text = text.astype(object)
    spelled = text.where([bool(is_date(cell) or is_compact_date(cell)) for cell in text.tolist()], "")
    spelled = spelled.str.replace(_QUARTER, _first_month, regex=True)
    fields = spelled.str.extract(f"^{_YEAR_NOT_FIRST}(.*)").dropna()
    if len(fields):
        spelled.loc[fields.index] = _in_one_order(text, fields, order).dt.strftime("%Y-%m-%d") + fields[3]
    dates = np.full(len(text), np.datetime64("NaT"), "datetime64[us]")
    with warnings.catch_warnings(action="error", category=FutureWarning):  # older pandas drops unknown time zones
        for form in ("ISO8601", "mixed"):  # the second is slow, and gets only what the first leaves
            unread = np.isnat(dates)
            parsed = pd.to_datetime(spelled[unread], format=form, utc=True, errors="coerce")
            dates[unread] = parsed.dt.tz_localize(None).to_numpy("datetime64[us]")
    wrong = ~(dates >= np.datetime64(str(_FIRST_YEAR)))
    if wrong.any():
        place = text.index[wrong.argmax()]
        raise LadderError(
            f"{place} holds {text[place][:60]!r}, which is not a date with its year, such as 2024-01-31 or "
            "2024-01-31 12:30+01:00"
        )
    return dates
