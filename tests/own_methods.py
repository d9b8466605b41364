"""Methods of a user's own that predict in their own way."""

import dataclasses

import numpy as np

import ladder
from examples.polynomial_method import Polynomial
from ladder.arrays import described
from ladder.learning.level import Level
from ladder.learning.methods import Method


@dataclasses.dataclass(frozen=True)
class Slope:
    slope: float = described("slope")


class Line(ladder.Model):
    def predict(self, x, outside="raise", early_exit=True):
        return (0.25 if self.state is None else self.state.slope) * np.asarray(x)


class Halving(Method):
    """Its model is a `Model` only in name, and keeps no trace of its earlier levels."""

    def start(self, task, samples):
        return Line(task.scales, 1.0, state=Slope(1.0))

    def train_level(self, model, samples, task, rng):
        return dataclasses.replace(model.extended(Level()), state=Slope(model.state.slope / 2))

    def restore(self, model, state):
        return Line(**{**vars(model), "state": Slope(**state) if state else None})


class Stateless(Halving):
    def train_level(self, model, samples, task, rng):
        return dataclasses.replace(model.extended(Level()), state=None)


class Forgetful(Polynomial):
    restore = Method.restore
