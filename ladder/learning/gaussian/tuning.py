"""Choosing kernels by the evidence of some hundreds of rows, with Newton's method on the average information."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, cho_solve, lapack
from scipy.special import expit

from ladder.arrays import Floats, Integers
from ladder.learning.gaussian.kernel import (
    KNEE,
    LINEAR,
    NOISE_POWER,
    NUGGET,
    POLAR,
    POLAR_POWER,
    SMOOTH,
    Kernel,
    KernelPoints,
    lengths_of,
)

_SEVERAL_SCALES = 4.0  # the polar part is tried where the middle 90% of the sizes span this factor
_COMMON_LENGTH_SD = 1.2  # of the log of a part's typical length
_OWN_LENGTH_SD = 1.2  # of the log of one input's length over that
_STARTS = ((0.0, 7.0), (-1.0, 4.0), (-2.2, 4.0))  # the log of the lengths over the expected ones, and of the variance
_IDLE = 2.0  # the same for the length of an input that hardly matters
_SECOND_PART = 3.0  # a part that is added to another starts with the log of its variance this much lower
_SKETCHED_ROWS = 160
_OUT_OF_THE_RUNNING = 10.0  # a sketch whose log evidence is this far behind
_MOST_STEPS = 30
_LONGEST_STEP = 3.0
_DAMPINGS = (0.0, *(0.03 * 4.0 ** np.arange(12)))
_MOST_REFUSED = 4  # steps in a row that do not raise the score
_SETTLED = 0.3  # a rise of the log evidence that is not worth another step
_WORTH_A_PART = 2.0  # the rise of the log evidence for which a part is kept
_WORTH_BUMPS = 4.0  # the same for any part against a plane, which is higher as many lengths have been tried
_WORTH_A_KERNEL = 3.0  # that for which an output gets its own kernel, beyond what chance would give


@dataclass(frozen=True, eq=False)
class KernelPrior:
    """A normal distribution of a kernel's parameters, within limits. It matters where the rows are few."""

    mean: Floats
    precision: Floats
    least: Floats
    most: Floats

    @classmethod
    def of(cls, inputs: int, least_knee: float) -> "KernelPrior":
        # The mean, the deviation and the limits of each parameter before the lengths.
        variance = (5.0, 8.0, -15.0, 40.0)
        single = [variance] * 3 + [(1.0, 0.5, 0.0, 3.0), (0.0, 0.4, 0.0, 1.5), (least_knee, 3.0, least_knee, 5.0)]
        mean, deviation, least, most = np.array(single).T
        lengths = np.append(np.full(inputs, math.log(1.5 * math.sqrt(inputs))), np.full(inputs + 1, 0.5))
        parts = [_COMMON_LENGTH_SD**2 + _OWN_LENGTH_SD**2 * np.eye(count) for count in (inputs, inputs + 1)]
        precision = np.linalg.inv(block_diag(np.diag(deviation**2), *parts))
        return cls(np.append(mean, lengths), precision, np.append(least, lengths - 6), np.append(most, lengths + 8))

    def offset(self, kernel: Kernel, free: np.ndarray) -> Floats:
        return np.where(free, kernel.parameters - self.mean, 0.0)


@dataclass(frozen=True, eq=False)
class TuningRows:
    """The rows on which kernels are compared."""

    points: KernelPoints
    y: Floats
    precision: Floats
    prior: KernelPrior

    def of_outputs(self, outputs: Integers) -> "TuningRows":
        return replace(self, y=self.y[:, outputs])

    def first(self, count: int) -> "TuningRows":
        return TuningRows(self.points[:count], self.y[:count], self.precision[:count], self.prior)

    @property
    def inputs(self) -> int:
        return self.points.flat.shape[1]


class KernelTrial:
    """One kernel's exact evidence on the pilot, with each output's constant integrated out and its best noise."""

    def __init__(self, kernel: Kernel, pilot: TuningRows) -> None:
        self.kernel, self.pilot, points = kernel, pilot, pilot.points
        self._parts = {
            part: covariance(points, points)
            for part, covariance in ((SMOOTH, kernel.smooth), (POLAR, kernel.polar))
            if kernel.variances[part]
        }
        self._noise = kernel.noise(points) / pilot.precision
        covariance = kernel.variances[LINEAR] * points.flat @ points.flat.T
        for part_covariance in self._parts.values():
            covariance += part_covariance
        np.fill_diagonal(covariance, covariance.diagonal() * (1 + NUGGET) + self._noise)
        self._root = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
        solved = cho_solve((self._root, True), np.column_stack([np.ones(len(points)), pilot.y]), check_finite=False)
        self._constant = solved[:, 0]
        self._weights = solved[:, 1:] - np.outer(self._constant, solved[:, 1:].sum(axis=0) / self._constant.sum())
        self._freedom = len(points) - 1
        self._variance = (self._weights * pilot.y).sum(axis=0) / self._freedom

    @property
    def noise_sd(self) -> float:
        """The least among the outputs."""
        return math.sqrt(self._variance.min())

    @cached_property
    def free(self) -> np.ndarray:
        """Which parameters have any effect."""
        free = np.ones(len(self.kernel.parameters), bool)
        free[SMOOTH] = free[lengths_of(SMOOTH, self.pilot.inputs)] = SMOOTH in self._parts
        free[POLAR] = free[POLAR_POWER] = free[lengths_of(POLAR, self.pilot.inputs)] = POLAR in self._parts
        return free

    @cached_property
    def evidence(self) -> Floats:
        """Its logarithm for each output, but for a constant. It is −∞ where rounding has spoiled it."""
        with np.errstate(all="ignore"):
            volume = 2 * np.log(self._root.diagonal()).sum() + np.log(self._constant.sum())
            evidence = -(self._freedom * np.log(self._variance) + volume) / 2
        return np.where(np.isfinite(evidence), evidence, -np.inf)

    @cached_property
    def score(self) -> float:
        """The log of the evidence times the prior."""
        offset = self.pilot.prior.offset(self.kernel, self.free)
        return float(self.evidence.sum() - offset @ self.pilot.prior.precision @ offset / 2)

    def _derivatives(self, inverse: Floats) -> tuple[Floats, Floats]:
        """With C′ the covariance's derivative by each parameter: the trace of inverse·C′, and C′ times the weights."""
        kernel, points, weights = self.kernel, self.pilot.points, self._weights
        traces, pushes = np.zeros(len(self.free)), np.zeros((len(self.free), *weights.shape))
        flat = points.flat * math.sqrt(kernel.variances[LINEAR])
        traces[LINEAR], pushes[LINEAR] = (flat * (inverse @ flat)).sum(), flat @ (flat.T @ weights)
        knee = 2 * kernel.parameters[KNEE]
        by_knee = 2 * kernel.parameters[NOISE_POWER] * (expit(knee - 2 * points.log_size) - expit(knee))
        for index, rate in ((NOISE_POWER, kernel.log_growth(points)), (KNEE, by_knee)):
            traces[index] = inverse.diagonal() @ (rate * self._noise)
            pushes[index] = (rate * self._noise)[:, None] * weights
        for part, covariance in self._parts.items():
            nugget, u = NUGGET * covariance.diagonal(), kernel.coordinates(points, part)
            traces[part] = np.vdot(inverse, covariance) + inverse.diagonal() @ nugget
            pushes[part] = covariance @ weights + nugget[:, None] * weights
            if part == SMOOTH:  # the pin only adds constants, so the lengths act through the stationary covariance
                at_pin = kernel.variances[SMOOTH] * np.exp(-0.5 * (u**2).sum(axis=1))
                covariance = covariance + at_pin[:, None] + (at_pin - kernel.variances[SMOOTH])
            product = inverse * covariance
            sums, pushed = product.sum(axis=1), covariance @ weights
            if part == POLAR:
                log_size = points.log_size[:, None]
                traces[POLAR_POWER] = 2 * sums @ points.log_size
                pushes[POLAR_POWER] = log_size * pushed + covariance @ (log_size * weights)
            lengths = lengths_of(part, self.pilot.inputs)
            traces[lengths] = 2 * (sums @ u**2 - (u * (product @ u)).sum(axis=0))
            column = u.T[:, :, None]
            once, twice = _times(covariance, column * weights), _times(covariance, column**2 * weights)
            pushes[lengths] = column**2 * pushed - 2 * column * once + twice
        return traces, pushes

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """For each output, the gradient of its log evidence, and the average information, which stands for its bend."""
        inverse = lapack.dpotri(self._root, lower=True)[0].T
        inverse = inverse + inverse.T - np.diag(inverse.diagonal())
        inverse -= np.outer(self._constant, self._constant / self._constant.sum())
        traces, pushes = self._derivatives(inverse)
        gains = np.einsum("anj,nj->ja", pushes, self._weights) / self._variance[:, None]
        information = pushes.transpose(2, 0, 1) @ _times(inverse, pushes).transpose(2, 1, 0)
        information /= self._variance[:, None, None]
        information -= gains[:, :, None] * gains[:, None] / self._freedom  # the noise's variance moves too
        return (gains - traces) / 2, information / 2

    def newton(self, outputs: slice = slice(None)) -> tuple[np.ndarray, Floats, Floats]:
        """Which parameters can move, and by those the gradient and the curvature of the outputs' score."""
        prior, parameters = self.pilot.prior, self.kernel.parameters
        gradient = self.slopes[0][outputs].sum(axis=0) - prior.precision @ prior.offset(self.kernel, self.free)
        moves = self.free & np.where(gradient > 0, parameters < prior.most, parameters > prior.least)
        curvature = self.slopes[1][outputs].sum(axis=0) + prior.precision
        return moves, gradient[moves], curvature[np.ix_(moves, moves)]

    @cached_property
    def fitted(self) -> float:
        """How many parameters the rows have decided, rather than the prior."""
        moves, _, curvature = self.newton()
        left_to_prior = np.linalg.lstsq(curvature, self.pilot.prior.precision[np.ix_(moves, moves)])[0]
        return float(np.clip(moves.sum() - left_to_prior.trace(), 0, moves.sum()))


def _times(matrix: Floats, stack: Floats) -> Floats:
    """`matrix @ stack`, as one product."""
    return np.tensordot(matrix, stack, (1, 1)).transpose(1, 0, 2)


def _stepped(trial: KernelTrial) -> KernelTrial:
    """One step, damped until it raises the score. The same trial if none does."""
    (moves, gradient, curvature), prior, refused = trial.newton(), trial.pilot.prior, 0
    for damping in _DAMPINGS:
        step = np.linalg.lstsq(curvature + damping * np.eye(len(gradient)), gradient)[0]
        if np.abs(step).max() > _LONGEST_STEP / 2**refused:
            continue
        parameters = trial.kernel.parameters.copy()
        parameters[moves] = np.clip(parameters[moves] + step, prior.least[moves], prior.most[moves])
        moved = KernelTrial(Kernel(parameters), trial.pilot)
        if moved.score > trial.score:
            return moved
        refused += 1
        if refused == _MOST_REFUSED or gradient @ step < _SETTLED:
            break
    return trial


def _climbed(trial: KernelTrial) -> KernelTrial:
    for _ in range(_MOST_STEPS):
        before, trial = trial.score, _stepped(trial)
        if trial.score - before < _SETTLED:
            break
    return trial


def _start(pilot: TuningRows, part: int, log_length: Floats | float, log_variance: float) -> KernelTrial:
    """With the smooth or the polar part alone."""
    parameters = pilot.prior.mean.copy()
    parameters[[SMOOTH, POLAR]] = -np.inf
    parameters[part] = log_variance
    parameters[lengths_of(part, pilot.inputs)] += log_length
    return KernelTrial(Kernel(parameters), pilot)


def _one_short(inputs: int) -> Floats:
    """For each input, the logs of lengths over the expected ones, where only that input matters."""
    return np.where(np.eye(inputs), _STARTS[-1][0], _IDLE)


def _worth(trial: KernelTrial) -> float:
    """The polar part must earn its place, as smoothness is the commoner case."""
    return trial.score - _WORTH_A_PART * (trial.free[POLAR] + (trial.free[POLAR] and trial.free[SMOOTH]))


def _sum(smooth: KernelTrial, polar: KernelTrial) -> KernelTrial:
    """Both parts, with the noise of the one that fits better."""
    better, worse, part = (smooth, polar, POLAR) if smooth.score > polar.score else (polar, smooth, SMOOTH)
    parameters = np.where(better.free, better.kernel.parameters, worse.kernel.parameters)
    parameters[part] -= _SECOND_PART
    return KernelTrial(Kernel(parameters), smooth.pilot)


def _sketches(pilot: TuningRows, tries_polar: bool) -> list[KernelTrial]:
    """The best kernel of each form."""
    smooth = _climbed(max((_start(pilot, SMOOTH, *start) for start in _STARTS), key=_worth))
    # A quick change along one input among several looks like noise from every start that treats them alike.
    alone = max((_start(pilot, SMOOTH, lengths, _STARTS[1][1]) for lengths in _one_short(pilot.inputs)), key=_worth)
    if alone.score > smooth.score - _WORTH_A_PART:
        smooth = max(smooth, _climbed(alone), key=_worth)
    if not tries_polar:
        return [smooth]
    polar = _climbed(_start(pilot, POLAR, *_STARTS[0]))
    return [smooth, polar, _climbed(_sum(smooth, polar))]


def _best(pilot: TuningRows, tries_polar: bool, *known: Kernel) -> KernelTrial:
    """Kernels are sketched on a part of the rows, which costs far less, and the best is finished on all."""
    if len(pilot.y) <= _SKETCHED_ROWS * 1.25:
        return max(
            [*_sketches(pilot, tries_polar), *(_climbed(KernelTrial(kernel, pilot)) for kernel in known)], key=_worth
        )
    sketches = sorted(_sketches(pilot.first(_SKETCHED_ROWS), tries_polar), key=_worth, reverse=True)
    kernels = [sketch.kernel for sketch in sketches if _worth(sketch) > _worth(sketches[0]) - _OUT_OF_THE_RUNNING]
    trials = [KernelTrial(kernel, pilot) for kernel in (*kernels, *known)]
    if not known:  # fine detail can pass for noise in fewer rows
        trials.append(_start(pilot, SMOOTH, *_STARTS[1]))
    return _climbed(max(trials, key=_worth))


def plane_if_enough(trial: KernelTrial) -> KernelTrial:
    """Without its bumps, unless they earn their place: they would follow some of the noise."""
    parameters = trial.kernel.parameters.copy()
    parameters[[SMOOTH, POLAR]] = -np.inf
    parameters[LINEAR] = trial.pilot.prior.mean[LINEAR]
    plane = _climbed(KernelTrial(Kernel(parameters), trial.pilot))
    return plane if plane.score > _worth(trial) - _WORTH_BUMPS else trial


def _wants_its_own(shared: KernelTrial, output: int) -> bool:
    """A score test: whether Newton's step for that output alone promises more than its parameters would cost."""
    _, gradient, curvature = shared.newton(slice(output, output + 1))
    return bool(gradient @ np.linalg.lstsq(curvature, gradient)[0] / 2 > _WORTH_A_KERNEL + shared.fitted)


def choose_kernels(pilot: TuningRows) -> list[tuple[Integers, KernelTrial]]:
    """Sets of outputs, each with its kernel. Outputs share one unless their labels say otherwise."""
    low, high = np.quantile(pilot.points.log_size, [0.05, 0.95])
    outputs, shared = np.arange(pilot.y.shape[1]), _best(pilot, high - low > math.log(_SEVERAL_SCALES))
    apart = np.array([len(outputs) > 1 and _wants_its_own(shared, output) for output in outputs.tolist()])
    if not apart.any():
        return [(outputs, shared)]
    groups = [*outputs[apart, None], *([] if apart.all() else [outputs[~apart]])]
    return [(group, _best(pilot.of_outputs(group), shared.free[POLAR], shared.kernel)) for group in groups]
