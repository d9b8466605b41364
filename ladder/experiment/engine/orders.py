"""The order that a worker gets for a job: preparing it, running its stage out of sight, and publishing the files."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.config.start import Start, read_start
from ladder.experiment.engine import fingerprint, ownership
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.plan import RUN_STAGES, Node, Plan, stage_module, upstream
from ladder.experiment.job import Job
from ladder.experiment.sheet import Page, Partial
from ladder.files import temporary_name
from ladder.storage import records

_INCOMPLETE = "incomplete"  # in place of a key, so that what was made without all its inputs is never current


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
        inputs = tuple(needed.output for needed in node.needs)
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
    inputs = records.inputs_hash(records.read(results, output) for output in order.inputs)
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
    old = records.read(results, record.output)
    if old:
        record.former = [name for name in (*old.files, *old.former) if name not in record.files]
    records.write(results, record)
    for name in record.files:
        (staging / name).replace(folder / name)
    for name in record.former:
        (folder / name).unlink(missing_ok=True)
    timed = {name: records.with_time(folder / name, content) for name, content in record.files.items()}
    settled = replace(record, files=timed, former=[])
    if settled != record:
        records.write(results, settled)


def _failure_logs(plan: Plan, sections: Mapping[str, Path]) -> dict[str, Path]:
    """For each section that is missing, the log of the reporting job that failed."""
    survey, logs = Survey(plan.results), {}
    for name in (name for name, path in sections.items() if not path.is_file()):
        log = survey.failure_log(node for node in upstream([plan.sections[name]]) if node.stage not in RUN_STAGES)
        if log:
            logs[name] = log
    return logs


def prepare(node: Node, plan: Plan, patience: float = 0, command: str = "") -> Order:
    """`patience` is how many seconds to wait for runs' files: on a network file system they can show late.

    `command` runs the config again, and is for a page that has failures to report.
    """
    results = plan.results
    if node.stage == "report":
        sections = {name: results / plan.sections[name].output for name in node.subject}
        left_out = tuple(name for name in plan.sections if name not in sections)
        return Order.of(node, results, Page(sections, left_out, _failure_logs(plan, sections), command))
    if node.stage == "figures":
        return Order.of(node, results, Survey(results).sheet(plan, node.subject.name, command))
    if node.stage not in ("summarise", "partial"):
        return Order.of(node, results, node.subject)
    deadline = time.monotonic() + patience
    survey = Survey(results)
    while survey.stale(node.needs) and time.monotonic() < deadline:
        time.sleep(1)
        survey = Survey(results)
    if node.stage == "summarise":
        order = Order.of(node, results, survey.sheet(plan, node.subject.name))
    else:
        names = [experiment.name for experiment in node.subject]
        sheets = tuple(survey.sheet(plan, name, command) for name in names)
        left_out = tuple(name for name in plan.sections if name not in names)
        order = Order.of(node, results, Partial(sheets, plan.until_level or 0, left_out))
    return replace(order, key=_INCOMPLETE) if survey.stale(node.needs) else order
