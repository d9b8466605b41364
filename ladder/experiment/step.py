"""One job of the workflow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

Subject = TypeVar("Subject")


@dataclass(frozen=True, eq=False)
class Step(Generic[Subject]):
    stage: str  # a module of ladder.experiment.stages
    subject: Subject  # the run, the experiment or whatever else the stage works on
    output: Path
    inputs: dict[str, Path]
    level: int = 0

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
