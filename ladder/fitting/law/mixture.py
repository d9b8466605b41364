"""Fitted laws with their weights: predictions, intervals, slopes and draws."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.special import ndtr, ndtri, stdtrit

from ladder.arrays import Floats
from ladder.fitting.axes import InputAxes
from ladder.fitting.discrete import Likelihood
from ladder.fitting.law import poles
from ladder.fitting.law.correction import Process
from ladder.fitting.law.counts import ROOT_AXIS, count_limits
from ladder.fitting.law.law import Law
from ladder.fitting.law.noise import inefficiency
from ladder.fitting.law.posterior import Component, Points
from ladder.fitting.law.profile import OwnConstants
from ladder.fitting.law.rows import LawRows
from ladder.fitting.region import Region, region_of
from ladder.fitting.transforms import LARGEST_LOG, Transform

_BLOCK = 1024  # points at a time, so that memory does not grow with their number
_LIGHTEST = 1e-3  # a component with less weight than this, over the heaviest's, is left out of predictions
_BISECTIONS = 30
_DOUBTED = 0.5  # the probability that a law holds, below which it is said not to
_ROUNDING = 1e-6  # on y's axis; a correction this small mends only the digits of rows that have no noise
_STEEPER = 16  # a law that heads for a pole fades in a quarter of the correction's distance
_STEP = 1e-4  # for slopes, in standard deviations of an input


def in_blocks(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    """The function of each block of rows, joined along the last axis."""
    with np.errstate(all="ignore"):
        return np.concatenate([function(x[at : at + _BLOCK]) for at in range(0, max(len(x), 1), _BLOCK)], axis=-1)


def _limits(weights: Floats, means: Floats, reaches: Floats, coverage: float) -> Floats:
    """The central interval of a mixture. Each component is taken as normal, with its own interval's half-width."""
    tail = (1 - coverage) / 2
    deviations = np.maximum(reaches, 1e-300) / -ndtri(tail)
    mean, ends = np.sum(weights * means, axis=0), []
    for way in (-1, 1):
        limits = way * means + reaches
        inner, outer = np.arcsinh(
            (limits.min(axis=0), limits.max(axis=0))
        )  # so that a vague component costs no accuracy
        for _ in range(_BISECTIONS):
            middle = (inner + outer) / 2
            short = np.sum(weights * ndtr((way * means - np.sinh(middle)) / deviations), axis=0) > tail
            inner, outer = np.where(short, middle, inner), np.where(short, outer, middle)
        ends.append(way * np.maximum(np.sinh(outer), way * mean))
    return np.array(ends)


@dataclass(frozen=True, eq=False)
class WeightedLaws:
    """x has a column for component input throughout."""

    rows: LawRows
    axis: Transform  # y's
    components: tuple[Component, ...]  # heaviest first
    log_weights: Floats
    tails: float  # the degrees of freedom of Student's noise; infinite for normal noise
    left_out: Mapping[str, str]  # why each formula that is not among the components could not be fitted
    own_constants: OwnConstants | None = None  # of the best law by itself; a model of format 3 has none
    likelihood: Likelihood | None = None  # where built-in laws were fitted to counts or outcomes

    @property
    def process(self) -> Process:
        return self.components[0].process

    @property
    def inputs(self) -> InputAxes:
        return self.process.inputs

    @cached_property
    def region(self) -> Region:
        return region_of(self.inputs, self.rows.x)

    @cached_property
    def laws(self) -> dict[Law, float]:
        """The weight of each law, heaviest first."""
        weights: dict[Law, float] = {}
        for component, weight in zip(self.components, np.exp(self.log_weights), strict=True):
            weights[component.estimate.law] = weights.get(component.estimate.law, 0.0) + float(weight)
        return dict(sorted(weights.items(), key=lambda pair: -pair[1]))

    def only(self, law: Law) -> "WeightedLaws":
        chosen = [index for index, component in enumerate(self.components) if component.estimate.law is law]
        log_weights = self.log_weights[chosen] - np.logaddexp.reduce(self.log_weights[chosen])
        components = tuple(self.components[index] for index in chosen)
        return WeightedLaws(self.rows, self.axis, components, log_weights, self.tails, {}, likelihood=self.likelihood)

    @cached_property
    def best(self) -> Component:
        """The heaviest component of the heaviest law."""
        return self.only(next(iter(self.laws))).components[0]

    def holds(self) -> bool:
        """Whether the best law more probably needs no correction than one."""
        of_best = self.only(self.best.estimate.law)
        uncorrected = [component.correction.ratio == 0 for component in of_best.components]
        return float(np.exp(of_best.log_weights) @ uncorrected) >= _DOUBTED or self.correction_size() < _ROUNDING

    def correction_size(self) -> float:
        """The root mean square of the best law's correction at the rows, on y's axis."""
        of_best, points = self.only(self.best.estimate.law), Points(self.process, self.process.seen.x)
        mean = np.exp(of_best.log_weights) @ [component.corrected_by(points) for component in of_best.components]
        return float(np.sqrt(np.mean(mean**2)))

    @cached_property
    def constants(self) -> OwnConstants:
        """Those of the best law. In a model of format 3 they are the ones that were fitted with the correction."""
        if self.own_constants is not None:
            return self.own_constants
        fit = self.best.estimate
        spread = fit.spread * math.sqrt(inefficiency(self.tails))
        return OwnConstants(fit, self.process.seen, spread, math.sqrt(fit.variance), 0, self.best.covariance)

    @cached_property
    def _used(self) -> tuple[Component, ...]:
        return self.components[: np.sum(self.log_weights >= self.log_weights[0] + math.log(_LIGHTEST))]

    def beyond_pole(self, x: Floats) -> np.ndarray:
        """Which points lie past a pole of the best law. Nothing is said of them."""
        if math.isinf(self.process.fading):
            return np.zeros(len(x), bool)
        return poles.beyond(self.best.estimate, self.process.seen.x, x)

    def _say(self, points: Points) -> Floats:
        """The share of its weight that each component keeps at each point.

        A law that runs away to a pole would drag the average with it, and leave a peak where it drops out. So unless it
        is the best law, it fades as it leaves the rows in that direction.
        """
        says = {self.best.estimate.law: 1.0 * ~self.beyond_pole(points.x)}
        for fit in (component.estimate for component in self._used):
            if fit.law not in says:
                ends = math.isfinite(self.process.fading) and poles.lies_ahead(fit, self.process, points.x)
                says[fit.law] = np.where(ends, points.nearness**_STEEPER, 1.0) * says[self.best.estimate.law]
        return np.array([says[component.estimate.law] for component in self._used])

    def _shares(self, means: Floats, say: Floats) -> tuple[Floats, Floats]:
        """The weights at each point, which leave out the laws that are undefined there, and the means with no NaN."""
        defined = np.isfinite(means) & (say > 0)
        weights = np.exp(self.log_weights[: len(means), None]) * defined * say
        stand_in = np.take_along_axis(means, defined.argmax(axis=0)[None], 0)
        return weights / weights.sum(axis=0), np.where(defined, means, np.where(defined.any(axis=0), stand_in, np.nan))

    def _off_axis(self, x: Floats) -> np.ndarray:
        """Which values a built-in law cannot take: 0 or the other sign, where the rows had one sign."""
        return self.inputs.logged & (x * self.rows.x[0] <= 0) & (self.best.estimate.law.prior is not None)

    def _points(self, x: Floats) -> Points:
        nearest = self.rows.x[np.abs(self.rows.x).argmin(axis=0), range(x.shape[1])] if self._off_axis(x).any() else x
        return Points(self.process, np.where(self._off_axis(x), nearest, x))

    def on_axis(self, x: Floats) -> Floats:
        """The prediction on y's axis."""

        def mean(block: Floats) -> Floats:
            points = self._points(block)
            weights, means = self._shares(
                np.array([component.mean(points) for component in self._used]), self._say(points)
            )
            return np.sum(weights * means, axis=0)

        return in_blocks(mean, x)

    def _beyond_axis(self, x: Floats, y: Floats, errors: Floats) -> Floats:
        """`y`, except where the best formula has crossed 0: there, that formula alone, moved by standard `errors`."""
        fit = self.best.estimate
        law, crossed = fit.law.beyond_axis(), np.isnan(y[0])
        if law is not None and crossed.any():
            with np.errstate(all="ignore"):
                crossed &= ~self.beyond_pole(x)
                values, jacobian = law.evaluate(fit.point, x[crossed])
                y[:, crossed] = values + errors[:, None] * np.linalg.norm(jacobian @ fit.spread, axis=1)
        return y

    @property
    def _least(self) -> float:
        """That y can be."""
        return 0.0 if self.axis == ROOT_AXIS else -math.inf

    def predict(self, x: Floats) -> Floats:
        return self._beyond_axis(x, self.axis.invert(self.on_axis(x))[None], np.zeros(1))[0].clip(self._least)

    def _row_errors(self, places: Floats) -> Floats:
        """The noise of a new row, over a component's scale. A known sigma is carried on by its trend."""
        rows, typical = self.rows, 1 / math.sqrt(np.mean(self.rows.weight / self.rows.count))
        if rows.sigma is None:
            return np.full(len(places), typical)
        logs = np.log(rows.errors(self.axis))
        trend = logs.mean() + places @ self.inputs.slopes(rows.x, logs)
        return np.exp(trend.clip(logs.min(), logs.max()))

    def _reach(self, component: Component, variances: Floats, coverage: float) -> Floats:
        return stdtrit(component.estimate.freedom, (1 + coverage) / 2) * np.sqrt(inefficiency(self.tails) * variances)

    def _new_counts(self, x: Floats, coverage: float) -> Floats:
        lower, upper = self.interval(x, coverage, of_label=False)
        means = np.maximum(self.predict(x), (lower + upper) / 2)
        scatter = np.exp(self.log_weights) @ [component.estimate.variance for component in self.components]
        doubt = (upper - lower) / 2 / ndtri((1 + coverage) / 2)
        return count_limits(means, scatter * means + doubt**2, coverage)

    def interval(self, x: Floats, coverage: float, of_label: bool) -> Floats:
        """The lower and the upper limits of the surface, or of a new measurement."""
        if of_label and self.axis == ROOT_AXIS:
            return self._new_counts(x, coverage)

        def limits(block: Floats) -> Floats:
            points = self._points(block)
            noise = self._row_errors(points.places) * (of_label and self.likelihood is None)
            means, reaches = [], []
            for component in self._used:
                errors = component.errors(points)
                quantile = stdtrit(min(component.estimate.freedom, self.tails), (1 + coverage) / 2)
                scatter = quantile * errors.scale * noise
                means.append(component.mean(points))
                reaches.append(np.hypot(self._reach(component, errors.variances(), coverage), scatter))
            ends = _limits(*self._shares(np.array(means), self._say(points)), np.nan_to_num(reaches), coverage)
            return np.where(self._off_axis(block).any(axis=1), [[-np.inf], [np.inf]], ends)

        if of_label and self.likelihood is not None:
            lower, upper = in_blocks(limits, x).clip(-LARGEST_LOG, LARGEST_LOG)
            spread = (upper - lower) / 2 / ndtri((1 + coverage) / 2)
            return self.likelihood.label_limits((lower + upper) / 2, spread, coverage)
        errors = np.array([-1, 1]) * self._reach(self.best, np.ones(1), coverage)
        return np.sort(self._beyond_axis(x, self.axis.invert(in_blocks(limits, x)), errors), axis=0).clip(self._least)

    def _steps(self, x: Floats, column: int) -> tuple[Floats, Floats]:
        """A point on each side of x along one input, as the two halves of one array, and the distance between them."""
        step, axis = np.zeros(x.shape), self.inputs.axes[column]
        along = np.abs(x[:, column]) if self.inputs.logged[column] else axis.stretch(axis(x[:, column]))
        along = np.where(along, along, np.abs(self.rows.x[:, column]).min())
        step[:, column] = _STEP * self.inputs.deviation[column] * along
        return np.concatenate([x - step, x + step]), 2 * step[:, column]

    def derivative(self, x: Floats) -> Floats:
        """By each input, in the shape of x; 0 for an input of labels."""
        slopes = np.zeros(x.shape)
        for column in self.inputs.numeric:
            sides, distance = self._steps(x, column)
            slopes[:, column] = np.diff(self.predict(sides).reshape(2, -1), axis=0)[0] / distance
        return slopes

    def derivative_interval(self, x: Floats, coverage: float) -> Floats:
        """The limits of each derivative, given the prediction."""

        def limits(block: Floats, column: int) -> Floats:
            sides, distance = self._steps(block, column)
            points, before, after = self._points(sides), slice(len(block)), slice(len(block), None)
            across = self.process.correlation(points.places[before], points.places[after])
            rises, reaches = [], []
            for component in self._used:
                errors, mean = component.errors(points), component.mean(points)
                variances = errors.variances().reshape(2, -1).sum(axis=0) - 2 * errors.between(before, after, across)
                rises.append(mean[after] - mean[before])
                reaches.append(self._reach(component, variances.clip(0), coverage))
            ends = _limits(
                *self._shares(np.array(rises), self._say(points)[:, before]), np.nan_to_num(reaches), coverage
            )
            return np.sort(ends * self.axis.stretch(self.on_axis(block)) / distance, axis=0)

        ends = np.zeros((2, *x.shape))
        for column in self.inputs.numeric:
            ends[..., column] = in_blocks(partial(limits, column=column), x)
        return ends

    def draws(self, x: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Surfaces that the rows allow, on y's axis, one to a row."""
        points, weights = self._points(x), np.exp(self.log_weights[: len(self._used)])
        among = self.process.correlation(points.places[:, None], points.places)
        counts = np.diff(np.round(count * np.cumsum(weights) / weights.sum()), prepend=0).astype(int)
        drawn, roots = [], {}
        for component, number in zip(self._used, counts, strict=True):
            if not number:
                continue
            with np.errstate(all="ignore"):
                errors, mean = component.errors(points), component.mean(points)
            deviations = rng.normal(size=(number, errors.of_law.shape[1])) @ errors.of_law.T
            if errors.variance:
                if errors.variance not in roots:  # laws under the same size of correction share this slow step
                    covariance = errors.variance * among - errors.explained.T @ errors.explained
                    lower, order, rank, _ = dpstrf(covariance, lower=True)
                    roots[errors.variance] = np.tril(lower)[np.argsort(order), :rank].T
                root = roots[errors.variance]
                deviations += errors.scale * (rng.normal(size=(number, len(root))) @ root)
            student = stdtrit(component.estimate.freedom, 0.95) / ndtri(0.95) * math.sqrt(inefficiency(self.tails))
            drawn.append(mean + student * deviations)
        return np.concatenate(drawn)
