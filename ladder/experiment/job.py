"""One job of the workflow, what the stages of a run work on, and the inputs that several of them read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from ladder.learning.predictor import Predictor
from ladder.learning.task import Task
from ladder.problem.ruler import Ruler
from ladder.problem.rungs import Decomposition
from ladder.problem.scales import Scales
from ladder.problem.sources import Source, Truth

Subject = TypeVar("Subject")


@dataclass(frozen=True, eq=False)
class Job(Generic[Subject]):
    """What a stage is given. It writes `output`, and any other files beside it."""

    stage: str
    subject: Subject
    output: Path
    inputs: Mapping[str, Path] = field(default_factory=dict)
    level: int = 0


@dataclass(frozen=True)
class Sampling:
    source: Source
    scales: Scales
    ruler: Ruler
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Measuring:
    """A trained run to be measured, with those of its settings that have the stage's role."""

    task: Task
    truth: Truth | None
    settings: Mapping[str, Any]


def load_model(path: Path, task: Task) -> Predictor:
    """The user allowed the code that a run needs by naming it in the config."""
    from ladder.storage import models  # SciPy is slow to load

    return models.load(path, allow=(task.recipe.preset, task.recipe.layer_name))


def read_decomposition(job: Job) -> Decomposition | None:
    from ladder.storage import netcdf  # SciPy is slow to load

    if "decomposition" not in job.inputs:
        return None
    return netcdf.read_record(job.inputs["decomposition"], "decomposition", Decomposition)
