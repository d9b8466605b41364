"""Training h_0, and then each level on the labels of its own scale."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.learning.gaussian.model import GaussianLadder
from ladder.learning.gaussian.selection import Choice, Expectation, Measure, Rows, select
from ladder.learning.gaussian.state import State, Step
from ladder.learning.level import Level, Record
from ladder.learning.task import Task
from ladder.problem.ruler import distances
from ladder.problem.samples import Samples

PULLED_BACK: dict[str | None, float] = {"domain": 0.0, "band": 1.0}  # by the setting `knots`
ANCHORS = 600  # the most inputs of a scale that later levels look back on
_LEAST_ANCHORS = 16  # of a scale far below
_ERROR_COLUMNS = 64  # a layer's covariance is kept as this many random columns, which gives a deviation to about 9%
_NOISE_POWERS = (1.0, 0.5, 0.0)
_ROUNDING = np.finfo(float).eps


def _as_rows(samples: Samples, task: Task) -> Samples:
    """Those with weight, measured from the origin, with x and y of shape (n, p), and with weights in any case."""
    x, y = (
        each.reshape(-1, task.columns) - centre
        for each, centre in zip((samples.x, samples.y), task.recipe.origin, strict=True)
    )
    rows = Samples(x, y, np.ones(len(x)) if samples.weight is None else samples.weight, samples.sigma)
    return rows if samples.weight is None else rows[samples.weight > 0]


def _sizes(rows: Floats, task: Task) -> Floats:
    return np.linalg.norm(rows, task.ruler.norm, axis=1)


def _column_sizes(rows: Floats) -> Floats:
    """Each column of y may have a unit of its own. One that is all 0 counts as 1."""
    sizes = np.linalg.norm(rows, axis=0)
    return np.where(sizes > 0, sizes, 1.0)


def _least_variance(y: Floats) -> Floats:
    return (_ROUNDING * np.abs(y).max(axis=0)) ** 2 + np.finfo(float).tiny


def _linear(edge: float, weights: Floats, variance: Floats, freedom: float, choice: Choice, errors: Floats) -> Step:
    none = np.empty((0, len(weights)))
    return Step(edge, np.eye(len(weights)), none, weights, errors, choice, variance, freedom, none, np.empty(0))


def start(task: Task, samples: Samples) -> GaussianLadder:
    """h_0 is the least-squares linear map on the samples up to the end of the first scale that has any."""
    rows, p, edge = _as_rows(samples, task), task.columns, task.scales.x_min
    sizes = _sizes(rows.x, task)
    scale = task.scales.index(sizes)
    rows = rows[(sizes > 0) & (scale <= max(1, scale[sizes > 0].min(initial=task.scales.depth)))]
    z, y, copies = rows.x / edge, rows.y / edge, np.asarray(rows.weight)
    size, fits = _sizes(z, task), []
    # Where too few samples leave directions unseen, each coordinate is only stretched, so the map can be undone.
    guess = np.diag(_column_sizes(y) * math.sqrt(p) / np.linalg.norm(_column_sizes(z)))
    for power in _NOISE_POWERS:
        root = (np.sqrt(copies) / size**power)[:, None]
        inverse = np.linalg.pinv(root * z)
        weights = guess + inverse @ (root * (y - z @ guess))
        freedom = max(copies.sum() - p, 1)
        variance = ((root * (y - z @ weights)) ** 2).sum(axis=0) / freedom + _least_variance(np.vstack([y, guess]))
        deviance = freedom * np.log(variance).sum() + 2 * p * power * copies @ np.log(size)
        errors = np.linalg.qr(np.vstack([inverse.T, np.zeros((p, p))])).R.T
        fits.append(
            (deviance, _linear(edge, weights, variance, freedom, Choice(pulled_back=1.0, noise_power=power), errors))
        )
    step = min(fits, key=lambda fit: fit[0])[1]
    return GaussianLadder(task.scales, State.of([step]), origin=task.recipe.origin, base_record=Level(count=rows.size))


def _informed(model: GaussianLadder) -> list[Step]:
    """The levels with samples that the next one builds on."""
    return [step for step in model.steps if step.anchor_copies.size and model.chained]


def _anchors(model: GaussianLadder) -> Samples:
    """Inputs of the earlier scales, labelled by the model so far. Below the last two, each scale gives half as many."""
    x, copies = [model.steps[0].anchors], [np.empty(0)]
    for below, step in enumerate(reversed(_informed(model))):
        own = step.anchor_copies[: max(ANCHORS >> max(below - 1, 0), _LEAST_ANCHORS)]
        x.append(step.anchors[: own.size])
        copies.append(own * step.anchor_copies.sum() / own.sum())
    inputs = np.vstack(x)
    return Samples(inputs, model.values(inputs), np.concatenate(copies))


def _expectation(model: GaussianLadder, task: Task, edge: float, y: Floats) -> Expectation:
    """From the last level that had samples, with its noise carried out to this `edge`."""
    placed, informed = PULLED_BACK.get(task.recipe.knots), _informed(model)
    choice = informed[-1].choice if informed else Choice(noise_power=model.steps[0].choice.noise_power)
    choice = choice._replace(pulled_back=choice.pulled_back if placed is None else placed)
    variance = informed[-1].variance_at(edge) if informed else None
    # After h_0 alone, the layer's input is a linear map of x, and the two placings are one.
    return Expectation(choice, variance, _least_variance(y), may_turn=placed is None and bool(informed))


def _without_samples(model: GaussianLadder, edge: float) -> GaussianLadder:
    """The identity. As rungs grow by about β a level, it is taken to be off by β times what the last level added."""
    last, p = model.steps[-1], model.ruler.columns
    variance, missed = last.variance_at(edge), model.scales.beta * model.records[-1].radius
    errors = np.eye(p) * missed / model.scales.x_max / math.sqrt(variance.mean())
    step = _linear(edge, np.zeros((p, p)), variance, last.freedom, last.choice._replace(pulled_back=1.0), errors)
    return model.advanced(State.of([*model.steps, step]), Level(radius=missed))


def _metric(value: Floats, z: Floats) -> Floats:
    """The linear map that best takes a layer's inputs back to x, scaled to put them in the unit ball."""
    units = _column_sizes(value)
    back = np.linalg.lstsq(value / units, z)[0] / units[:, None]
    return back / (np.linalg.norm(value @ back, axis=1).max() or 1.0)


def _errors(measure: Measure, rng: np.random.Generator) -> Floats:
    """Columns whose outer products add up to the weights' covariance over σ²: exactly, or on average if it is large."""
    features = len(measure.gibbs.mean)
    white = np.linalg.qr(rng.standard_normal((features, min(features, _ERROR_COLUMNS))))[0]
    return measure.basis.plain(measure.gibbs.coloured(white * math.sqrt(features / white.shape[1])))


def train_level(model: GaussianLadder, samples: Samples, task: Task, rng: np.random.Generator) -> GaussianLadder:
    k, own = model.depth + 1, _as_rows(samples, task)
    edge = float(model.scales.edges[k])
    if not own.size:
        return _without_samples(model, edge)
    anchors = _anchors(model)
    z, y = (np.vstack(each) / edge for each in ((own.x, anchors.x), (own.y, anchors.y)))
    value = model.layer_input(z, k)
    metrics = [_metric(value, z), _metric(z, z)]
    precision = np.ones(len(z))
    if own.sigma is not None:
        precision[: own.size] = (own.sigma**2).mean() / own.sigma**2
    rows = Rows(
        np.stack([value @ metrics[0], z @ metrics[1]], axis=1),
        y - value,
        _sizes(z, task),
        np.append(np.asarray(own.weight), np.asarray(anchors.weight)),
        precision,
    )
    data = rows[: own.size]
    measure = select(data, rows[own.size :], task.recipe.get("width"), _expectation(model, task, edge, y), rng)
    kept = rng.permutation(own.size)[:ANCHORS]
    errors, gibbs = _errors(measure, rng), measure.gibbs
    weights = gibbs.draw(measure.variance, rng) if task.recipe.predictor == "draw" else gibbs.mean
    step = Step(
        edge,
        metrics[int(measure.choice.pulled_back)],
        measure.basis.centres,
        measure.basis.plain(weights),
        errors,
        measure.choice,
        measure.variance,
        measure.freedom,
        own.x[kept],
        data.copies[kept] * data.copies.sum() / data.copies[kept].sum(),
    )
    push = step.layer(value[: own.size], z[: own.size])
    log_partition = gibbs.log_partition(measure.variance) - data.copies.sum() * task.columns * math.log(edge)
    loss = edge * float(np.average(distances(push, data.residual), weights=data.copies))
    record = Record(count=own.size, training_loss=loss, log_partition=log_partition, log_evidence=log_partition)
    radius = model.scales.x_max * float(np.linalg.norm(push, axis=1).max())
    return model.advanced(State.of([*model.steps, step]), Level(width=len(step.centres), radius=radius, record=record))
