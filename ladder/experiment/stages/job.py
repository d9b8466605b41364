"""One job of the workflow, and what the stages of a run work on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ladder.learning.task import Task
from ladder.problem.scales import Scales
from ladder.problem.sources import Source, Truth

Subject = TypeVar("Subject")


@dataclass(frozen=True, eq=False)
class Job(Generic[Subject]):
    stage: str  # the rule's name
    subject: Subject
    output: Path
    inputs: dict[str, Path]
    level: int = 0
    about: str = ""  # for messages

    @property
    def log(self) -> Path:
        return self.output.with_suffix(".log")

    @property
    def failed(self) -> bool:
        """Whether its last try failed: only then does the log say anything."""
        try:
            return self.log.stat().st_size > 0
        except FileNotFoundError:
            return False


Step = Job  # its earlier name


@dataclass(frozen=True)
class Sampling:
    source: Source
    scales: Scales
    centre: float  # the x that the scales are measured from
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Assessment:
    """A trained run to be measured, with those of its settings that have the stage's role."""

    task: Task
    truth: Truth | None
    settings: Mapping[str, Any]
