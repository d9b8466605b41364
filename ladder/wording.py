"""Numbers and lists as people read them."""

import math
import re
from collections.abc import Container, Sequence
from typing import Any

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PLAIN_EXPONENTS = range(-3, 6)  # 0.001 to 999,999 read well without a power of ten
_MOST_DIGITS = 6  # of a mean, however small its error


def power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(_RAISED)}"


def _exponent(value: float, digits: int) -> int:
    """After rounding, so that 9.99 to two digits counts as 10."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def number(value: float, digits: int = 2) -> str:
    """
    >>> number(0.0000957), number(-0.5), number(1234.5), number(12, 3)
    ('9.6×10⁻⁵', '−0.5', '1,200', '12')
    """
    if not math.isfinite(value):
        return "unknown" if math.isnan(value) else "∞" if value > 0 else "−∞"
    exponent = _exponent(value, digits)
    if exponent in _PLAIN_EXPONENTS:
        written = f"{float(f'{value:.{digits}g}'):,.12g}"
    else:
        written = f"{float(f'{value:.{digits - 1}e}'.partition('e')[0]):.12g}×{power_of_ten(exponent)}"
    return written.replace("-", "−")


def plus_minus(mean: float, error: float, digits: int = 2) -> str:
    """With the mean cut at the error's second digit. `digits` is for a mean that has no error.

    >>> plus_minus(2.553e-4, 1.21e-5), plus_minus(-0.4812, 0.031), plus_minus(0.4812, float("nan"))
    ('(2.55 ± 0.12)×10⁻⁴', '−0.481 ± 0.031', '0.48')
    """
    if not (math.isfinite(mean) and 0 < error < math.inf):
        return number(mean, digits)
    exponent = _exponent(max(abs(mean), error), 2)
    last = max(_exponent(error, 2) - 1, exponent - _MOST_DIGITS + 1)
    if error < 10.0**last:
        return number(mean, _MOST_DIGITS)
    shift = 0 if exponent in _PLAIN_EXPONENTS else exponent
    parts = (f"{round(each / 10.0**shift, shift - last):,.{max(shift - last, 0)}f}" for each in (mean, error))
    written = " ± ".join(parts).replace("-", "−")
    return f"({written})×{power_of_ten(shift)}" if shift else written


def between(low: float, high: float, digits: int = 2) -> str:
    ends = number(low, digits), number(high, digits)
    return ends[0] if ends[0] == ends[1] else " to ".join(ends)


def digits_apart(low: float, high: float) -> int:
    """Enough to tell the two from each other.

    >>> between(46.8, 47.1, digits_apart(46.8, 47.1))
    '46.8 to 47.1'
    """
    return next((n for n in range(2, _MOST_DIGITS) if number(low, n) != number(high, n)), _MOST_DIGITS)


def with_interval(
    value: float, low: float, high: float, words: str = "", unit: str = "", level: int = 95, fewest: int = 2
) -> str:
    """
    >>> with_interval(-1.113, -1.121, -1.104), with_interval(34.2, 24.4, 43, " lower", "%")
    ('−1.11 (95% interval −1.12 to −1.1)', '34% lower (95% interval 24 to 43%)')
    """
    digits = max(digits_apart(low, high), fewest)
    return f"{number(value, digits)}{unit}{words} ({level}% interval {between(low, high, digits)}{unit})"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}" if count == 1 else f"{count:,.0f} {noun}s"


def listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def giving_way(name: str, taken: Container[str]) -> str:
    """One of our names, changed if the user has the same for something of theirs.

    >>> giving_way("lower", ["dose", "lower"]), giving_way("upper", ["dose", "lower"])
    ('lower_', 'upper')
    """
    while name in taken:
        name += "_"
    return name


def inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text."""
    risky = (
        isinstance(value, str) and re.match(r"\s*[=+\-@]", value) and not re.fullmatch(r"[+-][\d.]+(e[+-]?\d+)?", value)
    )
    return f"'{value}" if risky else value
