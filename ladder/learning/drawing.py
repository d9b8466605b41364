"""Draw one level from the Gibbs measure on its planned set."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.level import Level, Record, tabulate_half_widths
from ladder.learning.model import Model
from ladder.learning.presets import LevelPlan
from ladder.problem.samples import Samples


@dataclass(frozen=True, eq=False)
class LevelData:
    """One scale's samples as its level sees them, all divided by γ_k."""

    position: Floats  # x/γ_k
    value: Floats  # h_(k−1) there
    residual: Floats  # what F should add
    gamma: float
    samples: int  # n, over all scales

    @classmethod
    def of(cls, below: Model, own: Samples, samples: int) -> "LevelData":
        gamma = float(below.scales.gammas[below.depth + 1])
        position = (own.x - below.origin[0]) / gamma
        value = below.layer_input(position, below.depth + 1)
        return cls(position, value, (own.y - below.origin[1]) / gamma - value, gamma, samples)


def draw_level(plan: LevelPlan, name: str, data: LevelData, rng: np.random.Generator) -> Level:
    """w_k ∝ exp(−ℓ_k/λ_k), with ℓ_k = (γ_k/n) Σ |F − residual|."""
    design, family = plan.design, plan.family
    if family is None:
        return Level(temperature=plan.temperature)
    inverse_temperature = data.gamma / (data.samples * plan.temperature) if plan.temperature else math.inf
    draw = family.draw(data.value, data.residual, inverse_temperature, rng)
    # Eq. 8, on which every bound rests; a user's family could break it unnoticed.
    if not np.abs(family.apply(draw.weights, np.linspace(*design.span, 65))).max() <= design.radius * (1 + 1e-6):
        raise LadderError(f"level {design.level}'s layer exceeds its radius of {design.radius:g}: raise radius")
    known = 0.0 if math.isnan(draw.log_probability) else draw.log_probability
    record = Record(
        plan.temperature,
        log_size=family.log_size,
        log_partition=draw.log_partition,
        information=family.log_size + known,
    )
    return replace(Level.of(design, name, family), weights=np.asarray(draw.weights, float), record=record)


def with_training_errors(level: Level, data: LevelData, below: Level, error: Floats | None = None) -> Level:
    """Record the level's loss, and give it intervals from its errors, or those given, if it has none of its own."""
    error, record = level(data.value, data.position) - data.residual if error is None else error, level.record
    if error.size:
        record = replace(record, count=error.size, training_loss=data.gamma * float(np.abs(error).mean()))
    if math.isnan(record.log_partition) and record.log_size == 0 and record.temperature > 0:  # Z has one term
        total = record.count * record.training_loss if record.count else 0.0
        record = replace(record, log_partition=-total / (data.samples * record.temperature))
    level = replace(level, record=record)
    if level.half_width.size:
        return level
    if error.size:
        return replace(level, half_width=np.tile(tabulate_half_widths(error), 2), noise_power=np.zeros(2))
    return replace(level, half_width=below.half_width, noise_power=below.noise_power)
