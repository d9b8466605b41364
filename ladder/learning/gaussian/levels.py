"""Training h_0, and then each level on the labels of its own scale."""

import math

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs.gaussian import GaussianGibbs
from ladder.learning.gaussian.model import GaussianLadder
from ladder.learning.gaussian.selection import Expectation, LevelChoice, LevelRows, select
from ladder.learning.gaussian.state import State, Step
from ladder.learning.level import Level, Record
from ladder.learning.task import Task
from ladder.problem.frame import balanced_units
from ladder.problem.ruler import distances
from ladder.problem.samples import Samples

PULLED_BACK: dict[str | None, float] = {"domain": 0.0, "band": 1.0}  # by the setting `knots`
ANCHORS = 600  # the most inputs of a scale that later levels look back on
_LEAST_ANCHORS = 16  # of a scale far below
_ROWS_PER_WEIGHT = 5  # of h_0; with fewer, a level could not tell its labels' noise from their shape
_ERROR_COLUMNS = 64  # a covariance is kept as this many random columns, which gives a deviation to about 9%
_SMALLEST_SHARE = 0.25  # of h_0's samples; nothing shows that the noise goes on shrinking below them
_NOISE_POWERS = (1.0, 0.5, 0.0)
_ROUNDING = np.finfo(float).eps


def enough_rows(inputs: int) -> int:
    """For the first level."""
    return _ROWS_PER_WEIGHT * (inputs + 1)


def distinct(table: Floats, weight: Floats | None = None) -> tuple[Integers, Floats]:
    """One of each different row, in their sorted order, and the weight of all its copies."""
    order = np.argsort(table[:, 0])
    if not np.diff(table[order, 0]).all():  # sorting by every column is ten times slower
        order = np.lexsort(table.T[::-1])
    is_new = np.append(True, np.diff(table[order], axis=0).any(axis=1))
    return order[is_new], np.bincount(np.cumsum(is_new) - 1, None if weight is None else weight[order]).astype(float)


def as_rows(samples: Samples, task: Task) -> Samples:
    """Tables of x in the scales' frame and of y from the origin, with each label's relative precision as its weight.

    Equal rows become one. A copy tells nothing new of the noise, and the evidence would take it for proof of none.
    """
    if samples.weight is not None:
        samples = samples[samples.weight > 0]
    x = samples.x.reshape(samples.size, task.columns) - task.recipe.origin[0]
    x = task.scales.frame.place(x) if task.scales.frame else x
    y = (samples.y if samples.y.ndim > 1 else samples.y[:, None]) - task.recipe.origin[1]
    if not samples.size:
        return Samples(x, y, np.empty(0))
    sigma = np.ones(len(x)) if samples.sigma is None else samples.sigma
    first, copies = distinct(np.column_stack([x, y, sigma]), samples.weight)
    variance = sigma[first] ** 2
    return Samples(x[first], y[first], copies / copies.mean() * variance.mean() / variance)


def _sizes(rows: Floats, task: Task) -> Floats:
    return np.linalg.norm(rows, task.ruler.norm, axis=1)


def _column_sizes(rows: Floats) -> Floats:
    """Each column may have a unit of its own. One that is all 0 counts as 1."""
    sizes = np.linalg.norm(rows, axis=0)
    return np.where(sizes > 0, sizes, 1.0)


def _least_variance(y: Floats) -> Floats:
    return (_ROUNDING * np.abs(y).max(axis=0)) ** 2 + np.finfo(float).tiny ** 0.5


def _affine(
    edge: float,
    weights: Floats,
    errors: Floats,
    choice: LevelChoice,
    variance: Floats,
    freedom: float,
    evidence: Floats,
) -> Step:
    inputs = len(weights) - 1
    none = np.empty((0, inputs))
    return Step(edge, np.eye(inputs), none, weights, errors, choice, variance, freedom, evidence, none, np.empty(0))


def _first_trained(scale: np.ndarray, x: Floats) -> int:
    """The first scale that has samples, and with those below it has enough different ones; or else the last."""
    needed, occupied = enough_rows(x.shape[1]), np.unique(scale[scale > 0]).tolist()
    enough = (k for k in occupied if distinct(x[scale <= k])[0].size >= needed)
    return next(enough, max(occupied, default=1))


def _plane(rows: Samples, untrained: np.ndarray, task: Task, least_size: float, power: float) -> tuple[float, Step]:
    """The least-squares plane under noise that grows as that power of the size, with its deviance."""
    edge, (count, inputs) = task.scales.x_min, rows.x.shape
    z, y = rows.x / edge, rows.y / edge
    root = (np.sqrt(np.asarray(rows.weight)) / np.maximum(_sizes(z, task), least_size / edge) ** power)[:, None]
    # Too few rows cannot place the plane, so it passes through 0, and merely stretches the directions that they miss.
    design = np.column_stack([np.full(count, float(count > inputs)), z])
    guess = np.zeros((1 + inputs, y.shape[1]))
    if count <= inputs == y.shape[1]:
        guess[1:] = np.diag(_column_sizes(y) * math.sqrt(inputs) / np.linalg.norm(_column_sizes(z)))
    units = _column_sizes(root * design) if count > inputs else np.ones(1 + inputs)
    inverse = np.linalg.pinv(root * design / units, rtol=1e-12) / units[:, None]
    weights = guess + inverse @ (root * (y - design @ guess))
    squares, freedom = (root * (y - design @ weights)) ** 2, max(count - inputs - 1, 1)
    variance = squares.sum(axis=0) / freedom + _least_variance(y)
    deviance = np.log(2 * math.pi * variance * (edge / root) ** 2) + squares / variance
    errors = np.linalg.qr(np.vstack([inverse.T, np.zeros((1 + inputs, 1 + inputs))])).R.T
    choice, evidence = LevelChoice(pulled_back=1.0, noise_power=power), -deviance[untrained].sum(axis=0) / 2
    return float(deviance.sum()), _affine(edge, weights, errors, choice, variance, freedom, evidence)


def start(task: Task, samples: Samples) -> GaussianLadder:
    """h_0 is a plane through the innermost scales' samples. It takes in as many scales as give it enough."""
    scale = task.scales.index(task.ruler.sizes(samples.x))
    first_trained = _first_trained(scale, samples.x.reshape(samples.size, -1))
    rows = as_rows(samples[scale <= first_trained], task)
    sizes = _sizes(rows.x, task)
    untrained = task.scales.index(sizes) < first_trained
    least_size = max(task.scales.x_min, float(np.quantile(sizes, _SMALLEST_SHARE)))
    step = min((_plane(rows, untrained, task, least_size, power) for power in _NOISE_POWERS), key=lambda fit: fit[0])[1]
    state = State.starting(
        step, task.scales.frame, first_trained=first_trained, least_size=least_size, y_rank=samples.y.ndim
    )
    return GaussianLadder(task.scales, state, origin=task.recipe.origin, base_record=Level(count=rows.size))


def _informed(model: GaussianLadder) -> list[Step]:
    """The levels with samples that the next one builds on."""
    return [step for step in model.steps if step.anchor_copies.size and model.chained]


def _anchors(model: GaussianLadder) -> Samples:
    """Inputs of the earlier scales, labelled by the model so far. Below the last two, each scale gives half as many."""
    x, copies = [model.steps[0].anchors], [np.empty(0)]
    for below, step in enumerate(reversed(_informed(model))):
        kept = step.anchor_copies[: max(ANCHORS >> max(below - 1, 0), _LEAST_ANCHORS)]
        x.append(step.anchors[: kept.size])
        copies.append(kept * step.anchor_copies.sum() / kept.sum())
    inputs = np.vstack(x)
    return Samples(inputs, model.at(inputs), np.concatenate(copies))


def _expectation(model: GaussianLadder, task: Task, edge: float, count: int, y: Floats) -> Expectation:
    """From the last level that had samples, with its noise carried out to this `edge`."""
    placed, informed, base = PULLED_BACK.get(task.recipe.knots), _informed(model), model.steps[0]
    variance: Floats | None
    if informed:
        choice, variance = informed[-1].choice, informed[-1].variance_at(edge)
    else:  # what h_0 took for noise includes the map's bend, so it is heeded only where the labels are few
        choice, variance = base.choice, base.variance_at(edge) if count < enough_rows(task.columns) else None
    choice = choice._replace(pulled_back=choice.pulled_back if placed is None else placed)
    # After h_0 alone the two placings are one, and fewer outputs than inputs cannot tell where a point is.
    may_turn = placed is None and bool(informed) and y.shape[1] >= task.columns
    return Expectation(choice, variance, _least_variance(y), may_turn)


def _identity(model: GaussianLadder, edge: float, count: int) -> GaussianLadder:
    """As rungs grow by about β a level, it is taken to be off by β times what the last level added."""
    last, inputs = model.steps[-1], model.ruler.columns
    variance, missed = last.variance_at(edge), model.scales.beta * model.records[-1].radius
    errors = np.eye(1 + inputs)[:, 1:] * missed / model.scales.x_max / math.sqrt(variance.mean())
    weights, choice = np.zeros((1 + inputs, variance.size)), last.choice._replace(pulled_back=1.0)
    step = _affine(edge, weights, errors, choice, variance, last.freedom, np.zeros(variance.size))
    return model.advanced(model.state.with_steps([*model.steps, step]), Level(radius=missed, count=count))


def _metric(value: Floats, z: Floats) -> Floats:
    """The linear map that best takes a layer's inputs back to x in balanced units, and into the unit ball."""
    units = _column_sizes(value)
    back = np.linalg.lstsq(value / units, z / balanced_units(z))[0] / units[:, None]
    return back / (np.linalg.norm(value @ back, axis=1).max() or 1.0)


def error_columns(gibbs: GaussianGibbs, rng: np.random.Generator) -> Floats:
    """Columns whose outer products add up to the weights' covariance over σ²: exactly, or on average if it is large."""
    features = len(gibbs.mean)
    white = np.linalg.qr(rng.standard_normal((features, min(features, _ERROR_COLUMNS))))[0]
    return gibbs.coloured(white * math.sqrt(features / white.shape[1]))


def train_level(model: GaussianLadder, samples: Samples, task: Task, rng: np.random.Generator) -> GaussianLadder:
    k, labelled = model.depth + 1, as_rows(samples, task)
    edge, count = float(model.scales.edges[k]), labelled.size
    if not count or k < model.first_trained:
        return _identity(model, edge, samples.size)
    anchors = _anchors(model)
    z, y = np.vstack([labelled.x, anchors.x]) / edge, np.vstack([labelled.y, anchors.y]) / edge
    value = model.layer_input(z, k)
    metrics = [_metric(value, z), _metric(z, z)]
    rows = LevelRows(
        np.stack([value @ metrics[0], z @ metrics[1]], axis=1),
        y - model.constant_below(k) / edge - value,
        np.maximum(_sizes(z, task), model.state.least_size / edge),
        np.append(np.ones(count), np.asarray(anchors.weight)),
        np.append(np.asarray(labelled.weight), np.ones(anchors.size)),
    )
    measure = select(
        rows[:count], rows[count:], task.recipe.get("width"), _expectation(model, task, edge, count, y), rng
    )
    kept, gibbs = rng.permutation(count)[:ANCHORS], measure.gibbs
    unseen = np.zeros((len(gibbs.mean), 1))
    unseen[0] = math.sqrt(measure.basis.unseen(len(z)) / 10**measure.choice.log_ridge)
    errors = np.hstack([error_columns(gibbs, rng), unseen])
    weights = gibbs.draw(measure.variance, rng) if task.recipe.predictor == "draw" else gibbs.mean
    step = Step(
        edge,
        metrics[int(measure.choice.pulled_back)],
        measure.basis.centres,
        measure.basis.plain(weights),
        measure.basis.plain(errors),
        measure.choice,
        measure.variance,
        measure.freedom,
        gibbs.log_partitions(measure.variance) - count * math.log(edge),
        labelled.x[kept],
        np.full(kept.size, count / kept.size),
    )
    push = step.weights[0] + step.layer(value[:count], z[:count])
    loss = edge * float(np.average(distances(push, rows.residual[:count]), weights=labelled.weight))
    evidence = float(step.evidence.sum())
    record = Record(count=samples.size, training_loss=loss, log_partition=evidence, log_evidence=evidence)
    radius = model.scales.x_max * float(np.linalg.norm(push, axis=1).max())
    level = Level(width=len(step.centres), radius=radius, record=record)
    return model.advanced(model.state.with_steps([*model.steps, step]), level)
