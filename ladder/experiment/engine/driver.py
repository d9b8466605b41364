"""What the Snakefile talks to: the checked plan, the lock, the workers and the messages."""

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger

from ladder.errors import LadderError
from ladder.experiment.config import load_config
from ladder.experiment.engine import batches
from ladder.experiment.engine.freshness import changed_stamps, is_current, write_stamps
from ladder.experiment.engine.locks import end_with_parent, lock
from ladder.experiment.engine.plan import STATE, Plan
from ladder.experiment.engine.pool import Pool
from ladder.experiment.engine.progress import Progress, failure_message, say
from ladder.experiment.stages.job import Job
from ladder.storage.files import remove_leftovers

REQUEST = "LADDER_REQUEST"  # how `ladder run` passes its arguments; Snakemake's own loader would misread a config
_MAX_FAILURES = 10


def is_batched(workflow: Any) -> bool:
    """Whether the profile asks for the runs to go to a cluster in batches."""
    return str(workflow.config_settings.config.get("batched")).lower() == "true"


def start(workflow: Any) -> "Driver":
    """Load and check the config, or leave with one message before any job starts."""
    try:
        return Driver(workflow)
    except LadderError as error:
        say(f"Error: {error}")
        sys.exit(2)


def _load_plan(workflow: Any) -> Plan:
    request, given = json.loads(os.environ.get(REQUEST, "{}")), workflow.config_settings
    files = [Path(file) for file in ([request["config"]] if request else given.configfiles)]
    if len(files) > 1:
        raise LadderError("give one config file; configs are never merged")
    default = Path("config.yaml") if Path("config.yaml").is_file() else Path(workflow.basedir, "config.yaml")
    overrides = [f"{key}={json.dumps(value)}" for key, value in given.config.items() if key != "batched"]
    config = load_config(files[0] if files else default, [*overrides, *request.get("set", [])])
    return Plan(config, request.get("only", ()), request.get("until_level"))


class Driver:
    def __init__(self, workflow: Any) -> None:
        if workflow.is_main_process and os.environ.get("LADDER_PARENT") == str(os.getppid()):
            end_with_parent(os.getppid())
        self._workflow, self._pool, self._progress = workflow, Pool(), Progress(0)
        if not workflow.output_settings.dryrun:
            self._pool.warm_up()
        self.plan = plan = _load_plan(workflow)
        self._markers: list[Path] = []
        self._in_batches: set[Path] = set()
        # Stamps are written only when jobs start, so that a dry run changes nothing. Until then a new file
        # stands in for those that differ.
        self._changed, self._stand_in = changed_stamps(plan.stamps), plan.results / STATE / "changed"
        self._ran: list[Job] = []
        if workflow.is_main_process:
            try:
                self._lock = lock(plan.lock_file, patience=0.5)
                self._stand_in.touch()
            except OSError as error:
                raise LadderError(f"the results folder {plan.results} cannot be written: {error.strerror}") from None
            self._notice_deleted_files()
        if is_batched(workflow):
            stale = plan.stale()
            self._pending = [each for each in plan.runs() if each.status(stale) != "done"]
            self._markers = batches.pack(plan, self._pending, min(workflow.resource_settings.nodes or 4, 1000))
            self._in_batches = {job.output for each in self._pending for job in each.jobs}

    def _notice_deleted_files(self) -> None:
        """An experiment's figures and tables vary, so its section.json stands for them all."""
        for name in self.plan.selected:
            if (section := self.plan.sections[name]).is_file():
                files = json.loads(section.read_text(encoding="utf-8")).get("files", [])
                if not all((section.parent / file).is_file() for file in files):
                    section.unlink()

    def path(self, pattern: str) -> str:
        return str(self.plan.results / pattern)

    def _paths(self, paths: Sequence[Path]) -> list[str]:
        kept = [self._stand_in if path in self._changed else path for path in paths if path not in self._in_batches]
        return list(map(str, kept + (self._markers if len(kept) < len(paths) else [])))

    def targets(self) -> list[str]:
        return self._paths([job.output for job in self.plan.wanted()])

    def needs(self, stage: str, name: str | None = None) -> Callable[[Any], list[str]]:
        """The input function for the rule's input of that name, or for all of them."""

        def of(wildcards: Any) -> list[str]:
            output = Path(self._workflow.get_rule(stage).output[0].apply_wildcards(dict(wildcards.items())))
            if output not in self.plan.jobs:
                say(f"Error: the config names no {output}; `ladder status --runs` lists its runs")
                sys.exit(2)
            return self._paths([path for key, path in self.plan.jobs[output].inputs.items() if name in (None, key)])

        return of

    def run(self, output: Sequence[str]) -> None:
        """Run the job that makes `output` in a worker."""
        job = self.plan.jobs[Path(output[0])]
        outcome = self._pool.run(job)
        self._ran.append(job)
        if not self._markers:
            self._progress.advance()
        for message in outcome.warnings:
            self._progress.warn(job, message)
        if outcome.error:
            raise WorkflowError(outcome.error)

    def begin(self) -> None:
        if not (self._markers or self._workflow.output_settings.verbose):
            # A dozen lines for each of thousands of jobs would bury the progress, and `salvage` names the failures.
            logger.addFilter(
                lambda record: record.levelno >= logging.WARNING and getattr(record, "event", "") != "job_error"
            )
        write_stamps(self.plan.stamps)
        plan, stale = self.plan, self.plan.stale()
        folders = {path.parent for path in stale if path.parent.is_dir()}
        remove_leftovers(folders)
        # If this run stops early or leaves an experiment out, a summary of the earlier config or code must not
        # be left to pass for current.
        for job in self._out_of_date(stale):
            job.output.unlink(missing_ok=True)
            if job.stage == "summarise":
                for suffix in (".csv", ".md", ".tex"):
                    job.output.with_suffix(suffix).unlink(missing_ok=True)
        jobs = sum(job.rule.name != "all" for job in self._workflow.dag.needrun_jobs())
        self._progress = Progress(len(self._pending), "runs") if self._markers else Progress(jobs)
        if self._markers:
            say(f"Submitting {len(self._pending):,} runs in {len(self._markers)} batches.")
            threading.Thread(target=self._watch_batches, daemon=True).start()
        else:
            say(f"Running {jobs:,} jobs; results go to {plan.results}.")

    def _out_of_date(self, stale: set[Path]) -> list[Job]:
        folders = {self.plan.results, *(self.plan.results / name for name in self.plan.sections)}
        return [job for path, job in self.plan.jobs.items() if path in stale and path.parent in folders]

    def _watch_batches(self) -> None:
        waiting = self._pending
        while waiting:
            time.sleep(5)
            before, waiting = len(waiting), [each for each in waiting if not all(map(is_current, each.jobs))]
            if len(waiting) < before:
                self._progress.advance(before - len(waiting))

    def _remove_empty_logs(self) -> None:
        """Snakemake leaves one for every job."""
        for job in self._ran:
            if not job.failed:
                job.log.unlink(missing_ok=True)

    def finish(self) -> None:
        self._remove_empty_logs()
        for marker in self._markers:
            for suffix in (".json", ".log", ".done"):
                marker.with_suffix(suffix).unlink(missing_ok=True)
        current = self.plan.report not in self.plan.stale()
        say(f"Done. Open {self.plan.report}" if current else f"Done. The results are in {self.plan.results}.")

    def salvage(self) -> None:
        """After a failure: summarise the runs that finished, mark the others, and say what went wrong."""
        self._remove_empty_logs()
        stale = self.plan.stale()
        failed = [job for job in self.plan.wanted() if job.output in stale and job.failed]
        needed = {Path(file) for job in self._workflow.dag.jobs for file in job.output}
        if failed or self._markers:
            for job in self.plan.reporting_jobs():
                if job.output in stale and job.output in needed and job not in failed:
                    self._pool.run(job)
        for job in failed[:_MAX_FAILURES]:
            say(failure_message(job))
        if len(failed) > _MAX_FAILURES:
            say(f"… and {len(failed) - _MAX_FAILURES} more; `ladder status --runs` lists them.")
        say("Not everything finished. Finished work is kept, and the same command takes up the rest.")
