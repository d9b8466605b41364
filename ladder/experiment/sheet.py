"""What the reporting stages work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ladder.experiment.config import Experiment
from ladder.experiment.config.run import Run


@dataclass(frozen=True)
class RunFiles:
    run: Run
    status: str  # done, failed or incomplete; under --until-level, done means trained that far
    samples: Path
    model: Path  # its last level, or under --until-level the last one asked for
    evaluation: Path
    bounds: Path
    log: Path | None = None  # of the job that failed


@dataclass(frozen=True)
class Sheet:
    """An experiment and the files of each of its runs."""

    experiment: Experiment
    runs: tuple[RunFiles, ...]
    command: str = ""  # runs the config again


@dataclass(frozen=True)
class Page:
    sections: Mapping[str, Path]  # each name's section.json, which is missing if its job failed
    left_out: tuple[str, ...]  # experiments that --only did not ask for, and that are not up to date
    logs: Mapping[str, Path] = field(default_factory=dict)  # of the sections whose jobs failed
    command: str = ""  # runs the config again


@dataclass(frozen=True)
class Partial:
    """The runs that --until-level stopped."""

    sheets: tuple[Sheet, ...]
    level: int
    left_out: tuple[str, ...] = ()  # the config's other sections
