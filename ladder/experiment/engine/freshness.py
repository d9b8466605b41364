"""Stamps, and which jobs are up to date, by the rule that Snakemake applies: no input is newer than the output."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ladder.experiment.stages.job import Job
from ladder.storage.files import write_text


def modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


def changed_stamps(stamps: Mapping[Path, str]) -> set[Path]:
    return {path for path, text in stamps.items() if not path.is_file() or path.read_text(encoding="utf-8") != text}


def write_stamps(stamps: Mapping[Path, str]) -> None:
    """Only those that changed, as a stamp's time is what makes results stale."""
    for path in changed_stamps(stamps):
        write_text(path, stamps[path])


def is_current(job: Job) -> bool:
    made, times = modified(job.output), map(modified, job.inputs.values())
    return made is not None and all(time is not None and time <= made for time in times)


def stale_outputs(jobs: Iterable[Job], changed: Iterable[Path] = ()) -> set[Path]:
    """The outputs of the jobs that have to run. Each job must come after those that make its inputs."""
    stale = set(changed)
    for job in jobs:
        if not stale.isdisjoint(job.inputs.values()) or not is_current(job):
            stale.add(job.output)
    return stale
