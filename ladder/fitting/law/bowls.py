"""The built-in laws that have a lowest or highest point: a trend in some inputs, and a bowl in the others.

The inputs along which the rows turn are *tuned*, as a learning rate is. The bowl's bottom moves with the *other* ones.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.linalg import block_diag

from ladder.arrays import Floats
from ladder.fitting.law.forms import BuiltInLaw, Constant, Definition
from ladder.fitting.law.law import Law
from ladder.fitting.law.noise import likeliest_noise
from ladder.fitting.law.surfaces import Frame, Offer, curved_trend, plane
from ladder.fitting.transforms import Kind

_RIDGE = 1e-3  # on the quadratic's second-order terms, so that one which the rows cannot tell is 0
_ROBUST_ROUNDS = 8
_DIVERGED = 1e-3  # the weight of a row that lies some fifty times the noise from the quadratic
_CLEAR = 4.0  # standard errors of a curvature
_FAR_SIDE = 0.12  # the least share of the rows that lie on each side of a turn

# Standard deviations of the priors. An input is measured in its own standard deviations.
_BOTTOM = 1.5
_DRIFT = 0.7  # of the bottom, with each other input
_LOG_DEPTH = 2.0  # about the spread of y over e
_SHEAR = 0.7
_SKEW = 0.3
_DEEPENING = 0.25  # of the depth's logarithm, with each other input
_LOG_FLARE, _MEAN_LOG_FLARE = 1.0, 0.5


class _Shape(Enum):
    ON_AXES = auto()  # a quadratic on the inputs' axes, which for most is in their logarithms
    IN_UNITS = auto()  # a quadratic in the inputs themselves
    FLEXIBLE = auto()  # lopsided by any amount, and of a depth that changes with the other inputs


@dataclass(frozen=True)
class _Quadratic:
    """level + slopes·u + uᵀ·curvature·u/2, in standard places u."""

    slopes: Floats
    curvature: Floats
    errors: Floats  # the standard error of the curvature along each input
    trust: Floats  # the share of its weight that each row kept
    tamed: Floats  # z, with each row that lost weight moved as far towards the quadratic

    @classmethod
    def through(cls, places: Floats, z: Floats, precision: Floats) -> "_Quadratic":
        """By least squares, with less weight on wild rows."""
        count = places.shape[1]
        first, second = np.triu_indices(count)
        design = np.column_stack([np.ones(z.size), places, places[:, first] * places[:, second]])
        ridge = np.diag(np.r_[np.full(1 + count, _RIDGE**2), np.full(first.size, _RIDGE)])
        weights = given = precision / precision.mean()
        for _ in range(_ROBUST_ROUNDS):
            inverse = np.linalg.inv(design.T * weights @ design + ridge)
            coefficients = inverse @ (design.T * weights @ (z - z.mean()))
            residuals = z - z.mean() - design @ coefficients
            variance = weights @ residuals**2 / max(z.size - design.shape[1], 1)
            weights = given * likeliest_noise(residuals * np.sqrt(given)).weights
        upper = np.zeros((count, count))
        upper[first, second] = coefficients[1 + count :]
        errors = 2 * np.sqrt(variance * inverse.diagonal()[1 + count :][first == second])
        trust = weights / given
        return cls(coefficients[1 : 1 + count], upper + upper.T, errors, trust, z - (1 - trust.clip(max=1)) * residuals)

    def __neg__(self) -> "_Quadratic":
        return replace(self, slopes=-self.slopes, curvature=-self.curvature)

    def tuned(self, places: Floats) -> tuple[list[int], float]:
        """The inputs along which it has a lowest point among these rows, and their curvatures' sum.

        Each is judged with those before it at their best, or the length of a slanting valley would pass for a bowl.
        """
        slopes, curvature = self.slopes + places @ self.curvature, self.curvature
        columns: list[int] = []
        total = 0.0
        while True:
            falls, rises = np.quantile(slopes, [_FAR_SIDE, 1 - _FAR_SIDE], axis=0)
            turns = (falls < 0) & (rises > 0) & (curvature.diagonal() > _CLEAR * self.errors)
            turns[columns] = False
            if not turns.any():
                return columns, total
            column = int(np.where(turns, curvature.diagonal(), 0).argmax())
            columns.append(column)
            total += curvature[column, column]
            following = curvature[column] / curvature[column, column]
            slopes = slopes - np.outer(slopes[:, column], following)
            curvature = curvature - np.outer(curvature[column], following)


@dataclass(frozen=True)
class _Part:
    """Some of a bowl's constants, with their prior and their start."""

    constants: list[Constant]
    mean: Floats
    deviations: Floats
    start: Floats


@dataclass(frozen=True, eq=False)
class _Bowl:
    """What the rows suggest of a bowl. For a `peak`, the quadratic is that of −z."""

    frame: Frame
    quadratic: _Quadratic
    tuned: list[int]
    peak: bool

    @cached_property
    def others(self) -> list[int]:
        return [column for column in range(self.frame.input_count) if column not in self.tuned]

    @cached_property
    def _curvature(self) -> Floats:
        return self.quadratic.curvature[np.ix_(self.tuned, self.tuned)]

    @cached_property
    def _bottom(self) -> Floats:
        """A row for each tuned input: its best standard place at the others' centre, then its slope with each."""
        pulls = np.column_stack([self.quadratic.slopes, self.quadratic.curvature[:, self.others]])
        return -np.linalg.solve(self._curvature, pulls[self.tuned])

    @cached_property
    def trend_frame(self) -> Frame:
        """The other inputs, against what z would be at the bottom."""
        seen = self.frame.seen
        places = self.frame.inputs.standard(seen.x)
        gaps = places[:, self.tuned] - self._bottom[:, 0] - places[:, self.others] @ self._bottom[:, 1:].T
        heights = np.sum(gaps @ self._curvature * gaps, axis=1) / 2
        z = self.quadratic.tamed + (heights if self.peak else -heights)
        at_bottom = replace(seen, x=seen.x[:, self.others], z=z)
        symbols = [self.frame.symbols[column] for column in self.others]
        return Frame(self.frame.inputs.of_columns(self.others), symbols, self.frame.axis, at_bottom, self.frame.spread)

    def _parts(self, shape: _Shape) -> dict[str, _Part]:
        """In the order of the form's point, as they are at the centre of the other inputs."""
        frame, tuned, others = self.frame, self.tuned, self.others
        own, other = frame.inputs.deviation[tuned], frame.inputs.deviation[others]
        centre = frame.inputs.centre[tuned]
        root = np.linalg.cholesky(self._curvature / np.outer(own, own) / 2)
        earlier, later = np.triu_indices(len(tuned), 1)
        unit = 1.0 if frame.is_logarithmic else frame.axis.unit

        def about_zero(names: list[str], deviations: Floats, start: Floats | float = 0.0) -> _Part:
            zeros = np.zeros(len(names))
            return _Part([Constant(name) for name in names], zeros, deviations.ravel(), zeros + np.ravel(start))

        parts = {
            "bottoms": _Part(
                list(map(self._bottom_constant, tuned)), centre, _BOTTOM * own, centre + own * self._bottom[:, 0]
            ),
            "drifts": about_zero(
                [f"b{column + 1}{along + 1}" for column in tuned for along in others],
                _DRIFT * own[:, None] / other,
                self._bottom[:, 1:] * own[:, None] / other,
            ),
            "depths": _Part(
                [Constant(f"h{column + 1}", logged=True, unit=unit) for column in tuned],
                np.log(frame.spread / own**2) - 1,
                np.full(len(tuned), _LOG_DEPTH),
                2 * np.log(root.diagonal()),
            ),
            "shears": about_zero(
                [f"c{first + 1}{second + 1}" for first, second in combinations(tuned, 2)],
                _SHEAR * own[earlier] / own[later],
                root[later, earlier] / root[earlier, earlier],
            ),
        }
        if shape is _Shape.FLEXIBLE:
            parts["skews"] = about_zero([f"s{column + 1}" for column in tuned], _SKEW / own)
            parts["deepening"] = about_zero([f"g{column + 1}" for column in others], _DEEPENING / other)
        if shape is _Shape.FLEXIBLE and frame.is_logarithmic:
            mean = np.array([_MEAN_LOG_FLARE])
            parts["flare"] = _Part([Constant("p", logged=True)], mean, np.array([_LOG_FLARE]), mean)
        return parts

    def _bottom_constant(self, column: int) -> Constant:
        axis, name = self.frame.inputs.axes[column], f"m{column + 1}"
        if axis.kind == Kind.LINEAR:
            return Constant(name, unit=axis.unit, shift=axis.shift)
        return Constant(name, logged=axis.kind == Kind.LOG)

    def _from_centre(self, parts: dict[str, _Part]) -> Floats:
        """The matrix that moves the bottoms and depths from the other inputs' centre to where their places are 0."""
        ends = np.cumsum([len(part.constants) for part in parts.values()])
        where = {name: slice(end - len(parts[name].constants), end) for name, end in zip(parts, ends, strict=True)}
        matrix, centre = np.eye(ends[-1]), self.frame.inputs.centre[self.others]
        matrix[where["bottoms"], where["drifts"]] = -np.kron(np.eye(len(self.tuned)), centre)
        if "deepening" in parts:
            matrix[where["depths"], where["deepening"]] = -centre
        return matrix

    def _gap_text(self, column: int, shape: _Shape) -> str:
        """A tuned input's distance from the bottom, as a formula."""
        frame, number = self.frame, column + 1
        axis, symbol = frame.inputs.axes[column], frame.symbols[column]
        drifts = {along: f"b{number}{along + 1}" for along in self.others}
        if axis.kind == Kind.LOG:
            factors = [f"m{number}", *(frame.power(along, name) for along, name in drifts.items())]
            ratio = f"{'-' * (axis.unit < 0)}{symbol}/{'/'.join(factors)}"
            return {
                _Shape.ON_AXES: f"log({ratio})",
                _Shape.IN_UNITS: f"{ratio} - 1",
                _Shape.FLEXIBLE: f"(({ratio})**s{number} - 1)/s{number}",
            }[shape]
        gap = (
            f"({symbol} - m{number})/{axis.unit:.6g}"
            if axis.kind == Kind.LINEAR
            else f"{frame.place(column)} - m{number}"
        )
        gap += "".join(f" - {name}*{frame.place(along)}" for along, name in drifts.items())
        return f"(exp(s{number}*({gap})) - 1)/s{number}" if shape is _Shape.FLEXIBLE else gap

    def _text(self, trend: str, shape: _Shape) -> str:
        gaps = {column: self._gap_text(column, shape) for column in self.tuned}
        squares = []
        for index, column in enumerate(self.tuned):
            shears = [f"c{column + 1}{later + 1}*({gaps[later]})" for later in self.tuned[index + 1 :]]
            squares.append(f"h{column + 1}*({' + '.join([gaps[column], *shears])})**2")
        factors = (
            [self.frame.power(column, f"g{column + 1}") for column in self.others] if shape is _Shape.FLEXIBLE else []
        )
        height = "*".join([*factors, f"({' + '.join(squares)})"])
        if not self.frame.is_logarithmic:
            return f"{trend} {'-' if self.peak else '+'} {height}"
        factor = f"(1 + {height}/p)**p" if shape is _Shape.FLEXIBLE else f"exp{height}"
        return f"({trend}){'/' if self.peak else '*'}{factor}"

    def offer(self, trend: Offer, shape: _Shape) -> Offer:
        base, parts = trend.law.definition, self._parts(shape)
        matrix = self._from_centre(parts)
        mean = matrix @ np.concatenate([part.mean for part in parts.values()])
        root = matrix * np.concatenate([part.deviations for part in parts.values()])
        start = matrix @ np.concatenate([part.start for part in parts.values()])
        arguments = {
            "tuned": self.tuned,
            "peak": self.peak,
            "logged": self.frame.inputs.logged[self.tuned].tolist(),
            "in_units": shape is _Shape.IN_UNITS,
            "flexible": shape is _Shape.FLEXIBLE,
            "flared": "flare" in parts,
            "trend": [base.form, base.arguments, len(base.constants)],
        }
        definition = Definition(
            self._text(base.text, shape),
            "bowl",
            arguments,
            base.constants + [constant for part in parts.values() for constant in part.constants],
            base.prior_mean + mean.tolist(),
            block_diag(base.prior_root, root).tolist(),
        )
        return Offer(BuiltInLaw(definition, self.frame.inputs), np.r_[trend.start, start])


def is_a_bowl(law: Law) -> bool:
    return isinstance(law, BuiltInLaw) and "bowl" in law.family


def _suggested(frame: Frame) -> _Bowl | None:
    places = frame.inputs.standard(frame.seen.x)
    quadratic = _Quadratic.through(places, frame.seen.z, frame.seen.precision)
    (hollow, upwards), (humped, downwards) = quadratic.tuned(places), (-quadratic).tuned(places)
    if not (hollow or humped):
        return None
    if upwards > downwards:
        return _Bowl(frame, quadratic, hollow, peak=False)
    return _Bowl(frame, -quadratic, humped, peak=True)


def trust_in_rows(frame: Frame) -> Floats | float:
    """The share of its weight with which each row starts. A run that diverged would hide the bowl from a first fit."""
    bowl = _suggested(frame)
    return 1.0 if bowl is None else np.where(bowl.quadratic.trust < _DIVERGED, bowl.quadratic.trust, 1.0)


def bowls(frame: Frame) -> list[Offer]:
    """One of each shape, or none if the rows turn along no input."""
    bowl = _suggested(frame)
    if bowl is None:
        return []
    trend = curved_trend(bowl.trend_frame) if bowl.others else plane(bowl.trend_frame)
    has_logs = frame.inputs.logged[bowl.tuned].any()
    return [bowl.offer(trend, shape) for shape in _Shape if has_logs or shape is not _Shape.IN_UNITS]
