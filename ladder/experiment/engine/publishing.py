"""Running a stage out of sight, and then putting what it wrote in place and on record."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.config.start import Start, read_start
from ladder.experiment.engine import fingerprint, ownership, records
from ladder.experiment.engine.plan import Node, stage_module
from ladder.experiment.stages.job import Job
from ladder.files import temporary_name

_START = "start.nc"


@dataclass(frozen=True)
class Order:
    """A job, with what its record will say."""

    job: Job
    results: Path
    output: str
    key: str
    inputs: tuple[str, ...]
    log: str
    users_code: Mapping[Path, str]  # each file's digest, as the key has it
    start: Start | None  # a model of the user's that the job reads

    @classmethod
    def of(cls, node: Node, results: Path, subject: Any = None) -> "Order":
        inputs = tuple(each.output for each in node.needs)
        code = fingerprint.users_code(*node.plugins)
        return cls(node.job(results, subject), results, node.output, node.key, inputs, node.log, code, node.start)


def _with_private_start(job: Job, start: Start, copy: Path) -> Job:
    """The job, reading a copy that is known to be the model that its run's id stands for."""
    shutil.copyfile(start.file, copy)
    recipe = job.subject.recipe
    try:
        is_same = read_start(str(copy), (recipe.preset, recipe.layer_name)).content == start.content
    except LadderError:
        is_same = False
    if not is_same:
        raise LadderError(f"{start.file} changed after the config was loaded: run again")
    return replace(job, inputs={**job.inputs, "previous": copy})


def carry_out(order: Order) -> None:
    job, results = order.job, order.results
    inputs = records.inputs_hash(records.read(results, each) for each in order.inputs)
    staging = temporary_name(job.output)
    staging.mkdir(parents=True, exist_ok=True)
    try:
        if order.start:
            job = _with_private_start(job, order.start, staging / _START)
        import_module(stage_module(job.stage)).execute(replace(job, output=staging / job.output.name))
        (staging / _START).unlink(missing_ok=True)
        fingerprint.require_unchanged(order.users_code)
        files = {path.name: records.content_of(path) for path in sorted(staging.iterdir())}
        _publish(
            staging, results, records.OutputRecord(order.output, order.key, inputs, files, records.library_versions())
        )
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _publish(staging: Path, results: Path, record: records.OutputRecord) -> None:
    """The record goes first, so that a kill at any point leaves no file of ours without one."""
    folder = (results / record.output).parent
    ownership.refuse(results, ownership.foreign(results, record.output, record.files))
    if old := records.read(results, record.output):
        record.former = [name for name in (*old.files, *old.former) if name not in record.files]
    records.write(results, record)
    for name in record.files:
        (staging / name).replace(folder / name)
    for name in record.former:
        (folder / name).unlink(missing_ok=True)
    timed = {name: records.with_time(folder / name, content) for name, content in record.files.items()}
    if (settled := replace(record, files=timed, former=[])) != record:
        records.write(results, settled)
