"""A method that is no stack of layers: one polynomial, fitted by least squares to all the scales so far.

From this folder, set `preset: polynomial_method:Polynomial` in a config, or pass it to `ladder.train`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from ladder import Predictor
from ladder.arrays import Floats, described
from ladder.learning.methods import Method
from ladder.learning.state_model import StateModel
from ladder.learning.task import Task
from ladder.problem.samples import Samples

TERMS = 6


@dataclass(frozen=True)
class Sums:
    unit: Floats = described("x is divided by this")
    normal: Floats = described("the normal equations, with their right side last", "stage", "term", "column")


class PolynomialModel(StateModel):
    def values(self, x: Floats) -> Floats:
        normal = self.state.normal[-1]
        return legvander(x / self.state.unit, TERMS - 1) @ np.linalg.lstsq(normal[:, :-1], normal[:, -1])[0]


class Polynomial(Method[PolynomialModel]):
    def start(self, task: Task, samples: Samples | None) -> PolynomialModel:
        return PolynomialModel(task.scales, Sums(np.array(task.scales.x_max), np.zeros((1, TERMS, TERMS + 1))))

    def train_level(self, model: PolynomialModel, samples: Samples, task: Task, rng: object) -> PolynomialModel:
        sums: Sums = model.state
        terms = legvander(samples.x / sums.unit, TERMS - 1)
        total = sums.normal[-1] + terms.T @ np.column_stack([terms, samples.y])
        return model.advanced(Sums(sums.unit, np.concatenate([sums.normal, [total]])))

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> PolynomialModel:
        return PolynomialModel.of(model, Sums(**state))
