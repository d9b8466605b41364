"""Ticks for log axes that never overprint. They are plain text, as Matplotlib is slow to set mathematics."""

import math
from collections.abc import Collection

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, LogFormatter, MaxNLocator, NullLocator

from ladder import wording

_FEWEST = 3
_MOST = {"x": 5, "y": 7}
_PLAIN = (0.01, 100)  # powers of ten in this range are written out


def _is_decade(value: float) -> bool:
    exponent = math.log10(abs(value)) if value else 0
    return math.isclose(exponent, round(exponent), abs_tol=1e-9)


def label(value: float) -> str:
    """For a tick among others that are all powers of ten."""
    if not value or not _is_decade(value) or _PLAIN[0] <= abs(value) <= _PLAIN[1]:
        return wording.number(value, 6)
    return ("−" if value < 0 else "") + wording.power_of_ten(round(math.log10(abs(value))))


def labels(values: Collection[float]) -> list[str]:
    """In one style: 1,000 beside 3,000, and 10³ beside 10⁴."""
    return [label(value) if all(map(_is_decade, values)) else wording.number(value, 6) for value in values]


class _Labels(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return label(x)

    def format_ticks(self, values: list[float]) -> list[str]:
        return labels(values)


def log_ticks(low: float, high: float, most: int) -> np.ndarray:
    """Round values between the two: decades if there are enough, and else 1, 2 and 5 or even steps."""
    decades = np.arange(math.floor(math.log10(low)), min(math.ceil(math.log10(high)), 307) + 1)
    for steps in ([1], [1, 3], [1, 2, 5]):
        ticks = np.outer(10.0**decades, steps).ravel()
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        if ticks.size >= _FEWEST:
            return ticks[:: math.ceil(ticks.size / most)]
    ticks = np.asarray(MaxNLocator(_FEWEST).tick_values(low, high))
    return ticks[(low <= ticks) & (ticks <= high)]


class _Round(Locator):
    def __init__(self, axis: Axis, most: int) -> None:
        self._axis, self._most = axis, most

    def __call__(self) -> list[float]:
        low, high = sorted(self._axis.get_view_interval())
        if self._axis.get_scale() == "log":
            return log_ticks(low, high, self._most).tolist()
        threshold = self._axis.get_transform().linthresh  # type: ignore[attr-defined]
        spans = {sign: (max(near, threshold), far) for sign, near, far in ((-1, -high, -low), (1, low, high))}
        sides = {sign: (near, far) for sign, (near, far) in spans.items() if near < far}
        if not sides:  # the view lies within the part of the axis that is linear
            return list(MaxNLocator(_FEWEST).tick_values(low, high))
        most = self._most // len(sides)
        return sorted([0.0, *(sign * tick for sign, span in sides.items() for tick in log_ticks(*span, most))])


def tidy(axis: Axis, name: str) -> None:
    """`name` is x or y. An axis that was given ticks or labels of its own keeps them."""
    axis.set_minor_locator(NullLocator())
    if not isinstance(axis.get_major_formatter(), LogFormatter):
        return
    # Asking for the limits settles them, which the default locator must still do.
    getattr(axis.axes, f"get_{name}lim")()
    axis.set_major_locator(_Round(axis, _MOST[name]))
    axis.set_major_formatter(_Labels())
