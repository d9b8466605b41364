"""Runs packed into a few cluster submissions, each of which does many jobs without a start-up for each."""

import json
import math
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ladder.experiment.config import Config, Experiment
from ladder.experiment.config.run import Run
from ladder.experiment.engine.freshness import changed_stamps, is_current
from ladder.experiment.engine.locks import lock
from ladder.experiment.engine.plan import STATE, Plan, RunJobs
from ladder.experiment.engine.pool import Pool
from ladder.experiment.engine.progress import Progress, failure_message, say
from ladder.experiment.stages.job import Job
from ladder.gibbs import recursion, tilting
from ladder.storage.files import write_text


def estimate(run: Run) -> tuple[float, float]:
    """Generous guesses at a run's seconds and bytes on one core."""
    depth, tables, plans = run.scales.depth, 2e8, run.task.planned().plans or ()
    seconds = 0.1 * depth + 1e-3 * depth**2 + (1e-6 + 5e-8 * depth if plans else 3e-5) * run.size
    for plan in plans:
        width, budget = plan.design.knots.size, plan.design.budget
        tables = max(tables, tilting.table_bytes(width, budget))
        seconds += 2e-6 * width * budget
        if recursion.affordable(width, budget):
            tables = max(tables, recursion.table_bytes(width, budget))
            seconds += 2e-8 * recursion.states(width, budget)
    return seconds * (2 + depth if run.settings.timing else 1), tables + 300 * run.size


def pack(plan: Plan, pending: Sequence[RunJobs], submissions: int) -> list[Path]:
    """Share the runs out evenly, write each share's manifest, and return the files that mark them as done."""
    shares: list[list[tuple[tuple[float, float], RunJobs]]] = [[] for _ in range(min(submissions, len(pending)))]
    loads = [0.0] * len(shares)
    for cost, each in sorted(((estimate(each.run), each) for each in pending), key=lambda pair: -pair[0][0]):
        lightest = loads.index(min(loads))
        shares[lightest].append((cost, each))
        loads[lightest] += cost[0]
    markers = []
    for share, seconds in zip(shares, loads, strict=True):
        inputs = {path for _, each in share for job in each.jobs for path in job.inputs.values()}
        manifest = {
            "seconds": seconds,
            "bytes": max(cost[1] for cost, _ in share),
            "stamps": {str(path): plan.stamps[path] for path in inputs if path in plan.stamps},
            "runs": [{"run": each.run.to_json(), "jobs": list(map(_job_to_json, each.jobs))} for _, each in share],
        }
        markers.append(plan.results / STATE / "batches" / f"{uuid.uuid4().hex[:12]}.done")
        write_text(markers[-1].with_suffix(".json"), json.dumps(manifest))
    return markers


def _job_to_json(job: Job) -> list[Any]:
    return [job.stage, str(job.output), {name: str(path) for name, path in job.inputs.items()}, job.level]


def _read(manifest: str) -> dict[str, Any]:
    return json.loads(Path(manifest).read_text(encoding="utf-8"))


def megabytes(wildcards: Any, input: Sequence[str], threads: int) -> int:
    return math.ceil(600 + threads * (500 + 1.5 * _read(input[0])["bytes"] / 1e6))


def minutes(wildcards: Any, input: Sequence[str]) -> int:
    return math.ceil(10 + 3 * _read(input[0])["seconds"] / 60)


def _run_jobs(stored: Mapping[str, Any], stamps: Mapping[Path, str], pool: Pool, progress: Progress) -> bool:
    run = Run.from_json(stored["run"])
    alone = Plan(Config(Path(), False, (Experiment("alone", "", (), (), (run,)),)))
    subjects = {job.stage: job.subject for job in alone.jobs.values()}
    for stage, output, inputs, level in stored["jobs"]:
        job = Job(stage, subjects[stage], Path(output), {name: Path(path) for name, path in inputs.items()}, level)
        own = {path: stamps[path] for path in job.inputs.values() if path in stamps}
        # Another batch may share these samples, or be left from a submitter that was killed.
        with lock(job.output.with_name(f".{run.data_id if stage == 'samples' else 'run'}.lock")):
            if changed_stamps(own):
                return False
            if is_current(job):
                continue
            outcome = pool.run(job)
            if changed_stamps(own):  # a later submission has other code or settings
                job.output.unlink(missing_ok=True)
                return False
        for message in outcome.warnings:
            progress.warn(job, message)
        if outcome.error:
            say(failure_message(job))
            return False
    progress.advance()
    return True


def run_batch(manifest: str, marker: str, threads: int) -> bool:
    """Whether every run of the batch finished. One that fails does not stop the rest."""
    stored, pool = _read(manifest), Pool()
    stamps, progress = (
        {Path(path): text for path, text in stored["stamps"].items()},
        Progress(len(stored["runs"]), "runs"),
    )
    with ThreadPoolExecutor(threads) as executor:
        finished = all(list(executor.map(lambda each: _run_jobs(each, stamps, pool, progress), stored["runs"])))
    if finished:
        Path(marker).touch()
    return finished
