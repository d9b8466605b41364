"""Ticks for log axes that never overprint. They are plain text, as Matplotlib is slow to set mathematics."""

import math

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator, LogFormatter, MaxNLocator, NullLocator

from ladder.experiment.report import wording

_FEWEST = 3
_MOST = {"x": 5, "y": 7}
_PLAIN = (0.01, 100)  # powers of ten in this range are written out


def label(value: float, position: object = None) -> str:
    exponent = math.log10(abs(value)) if value else 0.5
    if not _PLAIN[0] <= abs(value) <= _PLAIN[1] and math.isclose(exponent, round(exponent)):
        return ("−" if value < 0 else "") + wording.power_of_ten(round(exponent))
    return wording.number(value, 6)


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
    axis.set_major_formatter(FuncFormatter(label))
