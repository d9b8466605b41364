"""The values that y can take. This is decided once, before a curve or a law is fitted."""

import json
import math
import re
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.options import NO_LIMITS, Limits, Options
from ladder.fitting.rows import LEAST_DISPERSION, Rows, are_counts, are_outcomes, count_unit

# The words of a column's name that make it a share, and the ceilings that each allows. The first that holds is taken.
_SHARE_WORDS = {
    r"%|percent(ages?)?|pct": (100.0,),
    r"fractions?|probabilit(y|ies)": (1.0,),
    r"acc|accurac(y|ies)": (1.0, 100.0),
}
_CEILINGS = (1.0, 100.0)
_MOST_ROWS = 512  # that are looked at to judge the labels' shape

# Labels flatten towards a bound if enough of them, over enough of each input's range, lie near it.
_NEAR = 0.03  # of the labels' range
_LEAST_NEAR_ROWS = 3
_LEAST_NEAR_SPAN = 0.1

_OVER_POWER_LAW = 0.5  # the log odds by which a line must beat a power law or an exponential,
_OVER_LINE = 3.0  # and by which a bend must beat the line
_LEAST_EXPLAINED = 0.7  # the share of y's variance that a line explains, below which the labels are not straight


_LEAST_IN_DOUBT = 0.2  # of a ceiling; labels that stay below this are not suspected of being a share
_SLOW_GROWTH = 3.0  # the largest label over the smallest; beyond it, a sigmoid must fit best to raise a doubt
_SIGMOID_LEEWAY = 1.2  # over a parabola's misfit, as that has a constant more
_REFUTING_MISFIT = 3.0  # a sigmoid that misses slow growth by this many times a power law's misfit is ruled out,
_REFUTING_ODDS = 5.0  # if the rows are enough to give these log odds


class Reason(StrEnum):
    """Why y has its range. Model files hold these words."""

    GIVEN = "given"
    OUTCOMES = "outcomes"
    NAMED_SHARE = "named share"
    SHOWN_SHARE = "shown share"
    COUNTS = "counts"
    ONE_SIGN = "one sign"
    STRAIGHT = "straight"
    NONE = "none"


_IN_WORDS = {
    Reason.GIVEN: "as limits says",
    Reason.OUTCOMES: "as every value is 0 or 1",
    Reason.NAMED_SHARE: "as its name and its values are those of a share",
    Reason.SHOWN_SHARE: "as its values level off at that ceiling",
    Reason.COUNTS: "as its values are whole numbers, like counts",
    Reason.ONE_SIGN: "as its values keep to that side of 0",
    Reason.STRAIGHT: "as its values head straight for 0",
}


def rise_of_share(rise: Floats, start: float) -> Floats:
    """How far the logarithm of a share rises from `start`, where with no ceiling it would rise by `rise`.

    It sets out at the same pace, and goes on along a sigmoid: the rise goes to its log odds.
    """
    return -np.log(start + (1 - start) * np.exp(-rise / (1 - start)))


@dataclass(frozen=True)
class LabelRange:
    """What y is taken to stay within, in the user's own units and not from the origin."""

    limits: Limits = NO_LIMITS
    reason: Reason = Reason.NONE
    crosses_zero: bool = False  # whether labels of one sign head straight through 0, as no log axis can follow
    doubted_ceiling: float = math.inf  # that y has if it is a share, where nothing says whether it is
    highest_label: float = math.inf  # where there is that doubt

    @property
    def is_share(self) -> bool:
        return self.limits[0] == 0 and self.limits[1] in _CEILINGS

    @property
    def is_in_doubt(self) -> bool:
        return math.isfinite(self.doubted_ceiling)

    def from_origin(self, origin: float) -> Limits:
        return self.limits[0] - origin, self.limits[1] - origin

    def lower_limit(self, lower: Floats, forecast: Floats) -> Floats:
        """That of an interval which spans both readings where a forecast passes a doubted ceiling."""
        ceiling, highest = self.doubted_ceiling, self.highest_label
        rise = np.log(np.maximum(lower / highest, 1))
        as_share = np.minimum(highest * np.exp(rise_of_share(rise, highest / ceiling)), lower)
        doubt = ((forecast - highest) / (ceiling - highest)).clip(0, 1) ** 4  # so that the limit has no jump
        return (1 - doubt) * lower + doubt * as_share

    def describe(self, name: str) -> str:
        """A sentence or two for the user, about the column of this name."""
        least, greatest = self.limits
        if math.isfinite(least) and math.isfinite(greatest):
            extent = f"from {least:g} to {greatest:g}"
        elif math.isfinite(least):
            extent = f"{least:g} or more"
        elif math.isfinite(greatest):
            extent = f"{greatest:g} or less"
        else:
            extent = "any number"
        because = f", {_IN_WORDS[self.reason]}" if self.reason in _IN_WORDS else ""
        text = f"{name} is taken to be {extent}{because}."
        if self.is_in_doubt:
            text += f" The data cannot tell whether it is a share that stops at {self.doubted_ceiling:g}."
        return text

    def doubt(self, name: str, forecast: Floats) -> str | None:
        """What the user should know of forecasts that pass a doubted ceiling, if any does."""
        ceiling = self.doubted_ceiling
        if not self.is_in_doubt or not (forecast > ceiling).any():
            return None
        return (
            f"the forecast passes {ceiling:g}, which it cannot if {name} is a share. The data do not tell, so the "
            f"interval spans both readings: set limits to 0 and {ceiling:g} if it is one, or to 0 and inf if not"
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**values | {"limits": tuple(values["limits"]), "reason": Reason(values["reason"])})


def _named_ceiling(name: str, highest: float) -> float | None:
    """Words are told apart in such names as val_acc, top1Acc and "Yield (%)", so `accidents` is no share."""
    words = re.findall(r"%|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    for pattern, ceilings in _SHARE_WORDS.items():
        if any(re.fullmatch(pattern, word.lower()) for word in words):
            return next((ceiling for ceiling in ceilings if highest <= ceiling), None)
    return None


def _flatten_towards(bound: float, x: Floats, y: Floats) -> bool:
    near = np.abs(y - bound) <= _NEAR * np.ptp(y)
    if near.sum() < _LEAST_NEAR_ROWS or near.all():
        return False
    places = InputAxes.of(x).places(x)
    return bool((np.ptp(places[near], axis=0) >= _LEAST_NEAR_SPAN * np.ptp(places, axis=0)).all())


def _fitted(terms: Floats, z: Floats, weights: Floats) -> Floats:
    """By weighted least squares on a constant and the terms."""
    design = np.column_stack([np.ones(z.size), terms])
    return design @ np.linalg.lstsq(design * weights[:, None], z * weights)[0]


def _scaled(x: Floats) -> Floats:
    return x / np.maximum(np.abs(x).max(axis=0), 1e-300)


def _standardised(x: Floats) -> Floats:
    scaled = _scaled(x)
    return (scaled - scaled.mean(axis=0)) / np.maximum(scaled.std(axis=0), 1e-300)


def _log_evidence(misses: Floats, weights: Floats, constants: int) -> float:
    """Schwarz's approximation, for a shape with so many constants."""
    size = misses.size
    if size <= constants:
        return -math.inf
    variance = (np.sum((weights * misses) ** 2) + 1e-24 * np.sum(weights**2)) / (size - constants)
    return float(np.log(weights).sum() - (size * math.log(variance) + constants * math.log(size)) / 2)


def _head_through_zero(x: Floats, labels: Floats) -> bool:
    """Whether labels of 0 or more follow a line, or a fall that steepens, towards a 0 that x can reach."""
    y, constants = labels / labels.max(), x.shape[1] + 1
    plain, even = _standardised(x), np.ones(y.size)
    line = _fitted(plain, y, even)
    if y.size <= constants or line.var() <= _LEAST_EXPLAINED * y.var():
        return False
    at_zero = np.linalg.lstsq(np.column_stack([even, _scaled(x)]), line)[0][0]
    falls, spans_zero = at_zero > y.mean(), ((x.min(axis=0) < 0) & (x.max(axis=0) > 0)).any()
    if not (falls or spans_zero or at_zero < -1e-9):
        return False
    bent = np.column_stack([plain, line**2])
    parabola = _fitted(bent, y, even)
    has_rows_for_bends = y.size > constants + 3
    steepens = has_rows_for_bends and falls and y.min() < 1 / 2 and (parabola - line) @ line**2 < 0
    variance, unit = np.var(y - (parabola if steepens else line)), count_unit(labels) / labels.max()
    if unit and variance > LEAST_DISPERSION * unit * y.mean():
        return False

    axes = InputAxes.of(x)
    logged, log_y = axes.standard(x), np.log(np.maximum(y, 1e-300))
    crossing, staying = [], []
    for weights in [even, 1 / y] if y.min() > 1e-12 else [even]:  # for noise of one size, and in proportion to y
        crossing.append(_log_evidence(y - _fitted(plain, y, weights), weights, constants))
        rivals = [np.exp(_fitted(terms, log_y, y * weights).clip(-99, 99)) for terms in (plain, logged)]
        if (np.ptp(axes.places(x), axis=0)[axes.logged] > 1).any():  # over a narrower range, a logarithm is a line
            rivals.append(_fitted(logged, y, weights))
        staying += [_log_evidence(y - rival, weights, constants) + _OVER_POWER_LAW for rival in rivals]
        if has_rows_for_bends:
            of_parabola = _log_evidence(y - _fitted(bent, y, weights), weights, constants + 1)
            if steepens:
                crossing.append(of_parabola)
            else:
                staying.append(of_parabola - _OVER_LINE)
            cubic = _fitted(np.column_stack([bent, line**3]), y, weights)
            staying.append(_log_evidence(y - cubic, weights, constants + 2) - _OVER_LINE)
    return max(crossing) > max(staying)


def _may_be_a_share(ceiling: float, x: Floats, y: Floats) -> bool:
    """Whether labels near enough to a ceiling, for it to matter, allow a sigmoid that stops there."""
    inside = y > 0
    x, share = x[inside], y[inside] / ceiling
    if not _LEAST_IN_DOUBT <= share.max(initial=0) < 1:
        return False
    axes = _standardised(x), InputAxes.of(x).standard(x)
    log_odds, slope = np.log(share / (1 - share)), share * (1 - share)
    sigmoids = [1 / (1 + np.exp(-_fitted(terms, log_odds, slope).clip(-99, 99))) for terms in axes]
    power_law = np.exp(_fitted(axes[1], np.log(share), share).clip(-99, 99))
    line = _fitted(axes[0], share, np.ones(share.size))
    bounded = min(np.linalg.norm(share - fitted) for fitted in sigmoids) + 1e-12
    unbounded = min(np.linalg.norm(share - fitted) for fitted in (power_law, line)) + 1e-12
    if share.max() > _SLOW_GROWTH * share.min():  # such growth would show a sigmoid's bend
        parabola = _fitted(np.column_stack([axes[0], line**2]), share, np.ones(share.size))
        return bool(bounded < unbounded and bounded < _SIGMOID_LEEWAY * np.linalg.norm(share - parabola))
    freedom = share.size - x.shape[1] - 1
    return bool(bounded < _REFUTING_MISFIT * unbounded or freedom * math.log(bounded / unbounded) < _REFUTING_ODDS)


def _some_distinct_rows(rows: Rows, origin: tuple[float, float]) -> tuple[Floats, Floats]:
    """x, with a column for each input, and y. The least and the greatest y are among them."""
    table = np.unique(np.column_stack([rows.y + origin[1], rows.x]), axis=0)
    table = table[np.linspace(0, len(table) - 1, min(len(table), _MOST_ROWS)).astype(int)]
    return table[:, 1:], table[:, 0]


def _of_labels(x: Floats, y: Floats, options: Options) -> LabelRange:
    if y.min() < 0 < y.max() or not y.any():
        return LabelRange()
    sign, size = (1, y) if y.max() > 0 else (-1, -y)
    one_side = (0.0, math.inf) if sign > 0 else (-math.inf, 0.0)
    if are_outcomes(y):
        return LabelRange((0.0, 1.0), Reason.OUTCOMES)
    highest = float(y.max())
    named = _named_ceiling(options.y_name, highest) if sign > 0 else None
    if named:
        return LabelRange((0.0, named), Reason.NAMED_SHARE)
    ceiling = next((ceiling for ceiling in _CEILINGS if 0 < highest <= ceiling), None)
    if ceiling and _flatten_towards(ceiling, x, y):
        return LabelRange((0.0, ceiling), Reason.SHOWN_SHARE)

    flatten = _flatten_towards(0.0, x, y)
    if not flatten and _head_through_zero(x, size):
        return LabelRange(NO_LIMITS, Reason.STRAIGHT, crosses_zero=True)
    if options.laws and not (flatten or are_counts(y)):  # the user's formula may cross 0 where no row does
        return LabelRange()
    reason = Reason.COUNTS if are_counts(y) else Reason.ONE_SIGN
    is_sparse = reason == Reason.COUNTS and y.min() == 0
    if ceiling and not options.laws and not is_sparse and _may_be_a_share(ceiling, x, y):
        return LabelRange(one_side, reason, doubted_ceiling=ceiling, highest_label=highest)
    return LabelRange(one_side, reason)


def label_range(rows: Rows, options: Options) -> LabelRange:
    """The range that the user gave, or else the one that the labels and their column's name suggest.

    Parameters
    ----------
    rows : Rows
        Measured from the options' origin.
    options : Options
        Their `limits`, `y_name`, `origin` and `laws` count.
    """
    suggested = LabelRange()
    if rows.size:
        with np.errstate(all="ignore"):
            suggested = _of_labels(*_some_distinct_rows(rows, options.origin), options)
    if options.limits is None:
        return suggested
    least, greatest = options.limits
    return LabelRange(options.limits, Reason.GIVEN, suggested.crosses_zero and least < 0 < greatest)
