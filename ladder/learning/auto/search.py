"""One level of the `auto` preset: a chain for each sign of x, or one that both share."""

import math
from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.learning.auto.any_family import fit_any_family
from ladder.learning.auto.chain import HABIT, Choice, Fixed, Search, tame
from ladder.learning.auto.gaps import bridge
from ladder.learning.auto.side import Line, Memory, State, pack, unpack
from ladder.learning.drawing import LevelData
from ladder.learning.layers.band_ramp import BAND_RAMP
from ladder.learning.level import TAIL_GRID, Level, tabulate_half_widths
from ladder.learning.model import Model
from ladder.learning.recipe import Recipe

MAX_WIDTH = 256
SIGNS = (-1.0, 1.0)
_PRIOR_POINTS = 10


def fit_level(model: Model, data: LevelData, recipe: Recipe, rng: np.random.Generator) -> tuple[Level, State]:
    scales, record = model.scales, model.records[-1]
    memories = unpack(model.state)
    if recipe.layer_name != "ramp":
        return fit_any_family(model, data, recipe, rng), model.state
    if not data.position.size:
        return Level(), pack([_idle(memory, scales.beta) for memory in memories])

    below = [_shape(model, sign) for sign in SIGNS]
    order = np.argsort(np.abs(data.position), kind="stable")
    positive = data.position[order] > 0
    t = (np.abs(data.position[order]) / scales.x_max).clip(1 / scales.beta, 1)
    raw = (np.sign(data.position) * (data.value + data.residual))[order] / scales.x_max
    masks, v = (~positive, positive), raw.copy()
    for mask in masks:
        v[mask] = tame(t[mask], raw[mask])
    choices = _choose(t, v, masks, below, memories, _fixed(model, data, recipe))
    pooled, source = choices[0] is choices[1], rng if recipe.predictor == "draw" else None

    knots, weights, widths, after = [], [], [], []
    for sign, choice, mask, old, memory in zip(SIGNS, choices, masks, below, memories, strict=True):
        if not (pooled and sign > 0):
            chosen = np.ones(t.size, bool) if pooled else mask
            line = old if choice is None else bridge(choice.line(source), t[chosen], old)
            width = (
                record.half_width.reshape(2, -1)[int(sign > 0)]
                if choice is None
                else scales.x_max * _half_widths(t[chosen], raw[chosen] - line(t[chosen]), choice)
            )
        layer = Line.combine([(1.0, line), (-1.0, old)])
        knots.append(sign * scales.x_max * layer.t[:: int(sign)])
        weights.append(sign * scales.x_max * layer.v[:: int(sign)])
        widths.append(width)
        found = _idle(memory, scales.beta) if choice is None else choice.memory
        after.append(replace(found, pooled=float(pooled), seen=memory.seen + mask.sum()))

    best = [choice.options[0] for choice in choices[: 2 - pooled] if choice is not None]
    sets = [option.candidate for option in best if option.candidate is not None]
    level = Level(
        width=max((each.knots.size - 1 for each in sets), default=0),
        radius=scales.x_max * max((each.radius for each in sets), default=0.0),
        precision=scales.x_max * min((float(each.precision.min()) for each in sets), default=0.0),
        budget=max((each.gibbs.reach for each in sets), default=0),
        temperature=max(option.sigma for option in best) * scales.x_max * data.gamma / data.samples,
        log_size=math.nan,
        information=math.nan,
        log_evidence=sum(option.log_evidence for option in best) - t.size * math.log(scales.x_max * data.gamma),
        half_width=np.concatenate(widths),
        noise_power=np.array([memory.power for memory in after]),
    )
    if not np.concatenate(weights).any():
        return level, pack(after)
    return replace(level, layer=BAND_RAMP, knots=np.concatenate(knots), weights=np.concatenate(weights)), pack(after)


def _choose(
    t: Floats,
    v: Floats,
    masks: tuple[np.ndarray, np.ndarray],
    below: list[Line],
    memories: list[Memory],
    fixed: Fixed,
) -> list[Choice | None]:
    """Each sign's choice: the same object if they share a chain, and None for a sign with no samples."""
    known = [line for line, memory in zip(below, memories, strict=True) if memory.seen] or below
    mean = Line.combine([(1 / len(known), line) for line in known])
    shared = Search(t, v, mean, Memory.merge(*memories), fixed).choose()
    if any(memory.seen == 0 and not mask.any() for memory, mask in zip(memories, masks, strict=True)):
        return [shared, shared]  # a sign never seen mirrors the other
    apart = [
        Search(t[mask], v[mask], line, _newcomer(memory, line), fixed).choose() if mask.any() else None
        for mask, line, memory in zip(masks, below, memories, strict=True)
    ]
    habit = HABIT if memories[0].pooled else -HABIT
    return [shared, shared] if shared.score + habit >= sum(each.score for each in apart if each) else apart


def _newcomer(memory: Memory, line: Line) -> Memory:
    """A sign's first samples owe nothing to the mirror image that it had until now."""
    return memory if memory.seen else replace(memory, variance=memory.variance + line.v[-1] ** 2)


def _idle(memory: Memory, beta: float) -> Memory:
    return replace(memory, variance=memory.variance + memory.radius**2 * math.log(beta))


def _shape(model: Model, sign: float) -> Line:
    """h_(k−1) over the band, without the knots at which it does not bend."""
    x_max, inner = model.scales.x_max, 1 / model.scales.beta
    knots = model.levels and np.concatenate([level.knots for level in model.levels])
    t = np.union1d(np.clip(sign * np.asarray(knots) / x_max, inner, 1), [inner, 1.0])
    t = t[np.append(np.diff(t) > 1e-12, True)]
    v = sign * model.output(sign * x_max * t, model.depth) / x_max
    chord = v[:-2] + (v[2:] - v[:-2]) * (t[1:-1] - t[:-2]) / (t[2:] - t[:-2])
    bent = np.concatenate([[True], np.abs(v[1:-1] - chord) > 1e-13 * np.abs(v).max(), [True]])
    return Line(t[bent], v[bent])


def _fixed(model: Model, data: LevelData, recipe: Recipe) -> Fixed:
    def given(key: str, unit: float) -> float | None:
        value = recipe.value(key, model.depth + 1, model.scales, data.samples)
        return None if value is None else value / unit

    x_max, budget = model.scales.x_max, given("budget", 1.0)
    return Fixed(
        max_width=recipe.width or MAX_WIDTH,
        even_knots=recipe.knots not in (None, "quantile"),
        sigma=given("temperature", x_max * data.gamma / data.samples),
        radius=given("radius", x_max),
        precision=given("precision", x_max),
        reach=None if budget is None else int(budget),
    )


def _half_widths(t: Floats, error: Floats, choice: Choice) -> Floats:
    """Quantiles of the errors, widened for what the fit absorbed, and led by the prior while they are few."""
    best, count = choice.options[0], t.size
    used = 0.0 if best.candidate is None else min(best.candidate.knots.size, count / 2)
    observed = tabulate_half_widths(error / t**best.noise.power) * math.sqrt((count + used) / (count - used))
    expected = TAIL_GRID * math.sqrt((choice.memory.sigma**2 + choice.memory.variance) / 2)
    return (count * observed + _PRIOR_POINTS * expected) / (count + _PRIOR_POINTS)
