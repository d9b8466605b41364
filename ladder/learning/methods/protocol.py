"""What a training method provides. docs/extending.md walks through an example."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from ladder.arrays import Floats
from ladder.learning.plugins import Preset
from ladder.learning.predictor import Predictor
from ladder.learning.presets import LevelPlan
from ladder.learning.recipe import Recipe
from ladder.learning.task import Task
from ladder.problem.ruler import Ruler
from ladder.problem.rungs import Decomposition
from ladder.problem.samples import Samples
from ladder.problem.scales import GivenScales, Scales

Trained = TypeVar("Trained", bound=Predictor)


class Method(Preset, Generic[Trained]):
    """One way to train a ladder. A subclass gives `start` and `train_level`; the rest have defaults."""

    needs_target: ClassVar[bool] = False
    # Whether `start` reads the samples. If so, h_0 is a job of its own, level_0.nc.
    fits_base: ClassVar[bool] = True
    # Whether its draws are exact. If not, a run reports no certificate.
    exact: ClassVar[bool] = True
    # The largest p and q for which it learns a map from R^p to R^q. Above 1, x and y can be tables.
    most_dimensions: ClassVar[int] = 1
    # Whether it heeds `law` and the settings that go with it, and takes x of shape (n, p) with y of shape (n,).
    fits_laws: ClassVar[bool] = False
    gives_fit: ClassVar[bool] = False  # whether its models may hold a `Fit`, with a law or an optimum to report
    # Whether it heeds `chained: false`.
    unchains: ClassVar[bool] = False
    # What it takes for a setting that is not given. Giving the same value changes no run's id.
    defaults: ClassVar[Mapping[str, Any]] = {}
    # The settings that have no effect on it, and so none on the id.
    ignores: ClassVar[tuple[str, ...]] = ()
    # Raised when the method is replaced by another of the same name, to give its runs new ids.
    revision: ClassVar[int] = 0

    def check(self, task: Task) -> None:
        """Raise `LadderError` for settings that it cannot serve. This runs while the config loads."""

    def ruler(self, recipe: Recipe, columns: int) -> Ruler:
        """What gives an x of that many columns its size. Its models' `ruler` must be the same."""
        return Ruler(recipe.origin[0], columns, float(recipe.norm))

    def choose_scales(self, x: Floats, given: GivenScales) -> Scales:
        """The scales for a user's samples, with x measured from the origin; of several inputs, x is their size."""
        return given.holding(x)

    def scales_for_table(self, x: Floats, ruler: Ruler, given: GivenScales) -> Scales:
        """The same from x as it was given, where no target is known. Only here may the scales get a `frame`."""
        return self.choose_scales(ruler.along(x), given)

    def plan(self, task: Task, facts: Decomposition | None = None) -> tuple[LevelPlan, ...] | None:
        """Each level's set and temperature, if they are fixed before any sample is seen.

        With plans a run gets the paper's bounds, and a certificate from its training samples. Without, it gets a
        certificate from held-out samples.
        """
        return None

    def notes(self, task: Task, samples: Samples) -> list[str]:
        """Warnings about samples that break the method's assumptions."""
        return []

    def start(self, task: Task, samples: Samples | None) -> Trained:
        """h_0: the model of no levels. `samples` are all the training samples if `fits_base`."""
        raise NotImplementedError

    def train_level(self, model: Trained, samples: Samples, task: Task, rng: np.random.Generator) -> Trained:
        """`model` with one more level, from the samples of that level's scale alone. They may carry weights."""
        raise NotImplementedError

    def revises(self, task: Task) -> bool:
        """Whether `revise` is to be called after the last level. It is not for a grown ladder."""
        return False

    def revise(self, model: Trained, samples: Samples, task: Task, rng: np.random.Generator) -> Trained:
        """The finished `model`, improved by all the training samples together."""
        raise NotImplementedError

    def grow(self, model: Trained, task: Task, samples: Samples) -> Trained:
        """A trained `model` on the task's larger scales, with no level added yet. `samples` are the new scales'."""
        return model.on_scales(task.scales)

    def refine(self, model: Trained, samples: Samples, task: Task) -> Trained:
        """`model` with more samples of its last scale. Only one whose `frontier` lies in that scale is given any."""
        raise NotImplementedError

    def restore(self, model: Predictor, state: Mapping[str, np.ndarray]) -> Predictor:
        """A loaded model, given the arrays of the `state` that it was saved with."""
        return model
