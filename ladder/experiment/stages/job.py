"""One job of the workflow, and what the stages of a run work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from ladder.learning.task import Task
from ladder.problem.ruler import Ruler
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


Step = Job  # its earlier name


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


Assessment = Measuring  # its earlier name
