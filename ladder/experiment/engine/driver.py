"""What the Snakefile talks to: it hands jobs to the workers, and says how the run goes."""

import atexit
import gc
import os
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.engine import batches, gallery, housekeeping
from ladder.experiment.engine.adapter import Snakemake, WorkflowError
from ladder.experiment.engine.costs import Cost, estimate
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.locks import end_with_parent
from ladder.experiment.engine.orders import prepare
from ladder.experiment.engine.plan import PATTERNS, RUN_STAGES, STATE, Node
from ladder.experiment.engine.pool import Pool
from ladder.experiment.engine.progress import Progress, failure_message, say
from ladder.experiment.engine.request import load_plan
from ladder.experiment.engine.schedule import Schedule, bring_to_present
from ladder.experiment.engine.worker import Outcome, collect_seldom

_MAX_FAILURES = 10
_BAD_INPUT = 2
_INTERRUPTED = 130
_POLL_SECONDS = 5
_RESUME = "Finished work is kept, and the same command takes up the rest."


@contextmanager
def _leaving_on_error() -> Iterator[None]:
    try:
        yield
    except LadderError as error:
        say(f"Error: {error}")
        sys.exit(_BAD_INPUT)


class Driver:
    def __init__(self, snakemake: Snakemake, config: dict[str, Any]) -> None:
        """Load and check the config, or leave with one message before any job starts."""
        self._snakemake, self._pool, self._progress = snakemake, Pool(), Progress(0)
        self._interrupted = False
        if snakemake.is_main and not snakemake.is_module:
            self._take_charge()
        with _leaving_on_error():
            self.plan = load_plan(snakemake, config)
        for note in self.plan.config.notes if snakemake.is_main else ():
            say(f"Warning: {note}")

    def _take_charge(self) -> None:
        collect_seldom()
        atexit.register(gc.freeze)  # or Python walks the whole graph of jobs once more before it leaves
        if os.environ.get("LADDER_PARENT") == str(os.getppid()):
            end_with_parent(os.getppid())
        signal.signal(signal.SIGINT, self._interrupt)
        self._snakemake.use_all_cores_by_default()
        if not self._snakemake.is_dry_run:
            self._pool.warm_up()

    def _interrupt(self, *_: Any) -> None:
        self._interrupted = True
        if self._snakemake.uses_cluster:
            raise KeyboardInterrupt  # Snakemake cancels the cluster's jobs, and then calls `salvage`
        self._leave_interrupted()

    @staticmethod
    def _leave_interrupted() -> None:
        os.write(2, f"\nInterrupted. {_RESUME}\n".encode())
        os._exit(_INTERRUPTED)  # the workers end with their pipes

    @cached_property
    def _schedule(self) -> Schedule:
        with _leaving_on_error():
            return Schedule(self._snakemake, self.plan)

    @cached_property
    def _captions(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory()

    def result(self, pattern: str) -> str:
        return str(self.plan.results / pattern)

    def log(self, pattern: str) -> str:
        return self.result(f"{STATE}/logs/{pattern}")

    def experiment_names(self) -> str:
        """A regular expression, so that our rules claim no file in a folder of the user's."""
        escaped = ("".join(c if c.isalnum() else f"\\U{ord(c):08x}" for c in name) for name in self.plan.experiments)
        return "|".join(escaped) or re.escape("/")

    def targets(self, wildcards: Any) -> list[Any]:
        return [self._schedule.path(self._schedule.report)]

    def needs(self, stage: str, name: str | None = None) -> Callable[[Any], list[Any]]:
        """The input function for the stage's input of that name. A stage with no inputs gives no name."""

        def inputs(wildcards: Any) -> list[Any]:
            return self._schedule.inputs(self._node(stage, wildcards).inputs.get(name or "", ()))

        return inputs

    def _node(self, stage: str, wildcards: Any) -> Node:
        with _leaving_on_error():
            return self._schedule.node(PATTERNS[stage].format_map(dict(wildcards.items())))

    def megabytes(self, stage: str) -> Any:
        return self._resource(stage, lambda cost, attempt: cost.megabytes(attempt=attempt))

    def minutes(self, stage: str) -> Any:
        return self._resource(stage, Cost.minutes)

    def _resource(self, stage: str, amount: Callable[[Cost, int], int]) -> Any:
        """A job may take what its whole run takes. Where nothing limits it, a sweep is spared the estimates."""
        if not self._snakemake.limits_resources:
            return amount(Cost(), 1)
        return lambda wildcards, attempt: amount(estimate(self._node(stage, wildcards).subject), attempt)

    def figures(self, wildcards: Any) -> list[Any]:
        """Inputs that matter only to `snakemake --report`."""
        sections = [] if self._schedule.executing else self._schedule.report.inputs.get("sections", ())
        paths = [Path(self._schedule.path(each)) for each in sections if self._schedule.survey.is_current(each)]
        return [figure for path in paths for figure in gallery.flagged_figures(path, Path(self._captions.name))]

    def run(self, stage: str, wildcards: Any, input: Sequence[str]) -> None:
        """Have a worker call `execute` in the stage's module."""
        node = self._node(stage, wildcards)
        bring_to_present(input)
        outcome = self._perform(node, patience=self._snakemake.latency)
        if not self._schedule.markers:
            self._progress.advance()
        for message in outcome.warnings:
            self._progress.warn(node, message)
        if outcome.error:
            raise WorkflowError(outcome.error)

    def _perform(self, node: Node, patience: float = 0) -> Outcome:
        try:
            order = prepare(node, self.plan, patience)
        except Exception as error:
            return self._pool.fail(self.plan.results / node.log, Outcome.of(error))
        return self._pool.run(order)

    def begin(self) -> None:
        schedule = self._schedule
        if not schedule.writing:
            return
        if not (self._snakemake.uses_cluster or self._snakemake.is_verbose):
            # A dozen lines for each of thousands of jobs would bury the progress, and `salvage` names the failures.
            self._snakemake.hide_job_messages()
        if self.plan.until_level is None and not self._snakemake.targets:
            housekeeping.remove_stale_reports(self.plan, schedule.survey.stale(schedule.nodes.values()))
        if schedule.markers:
            self._progress = Progress(len(schedule.pending), "runs")
            say(f"Submitting {len(schedule.pending):,} runs in {len(schedule.markers)} batches.")
            threading.Thread(target=self._watch_batches, daemon=True).start()
        else:
            jobs = self._snakemake.count_jobs()
            self._progress = Progress(jobs)
            say(f"Running {jobs:,} jobs; results go to {self.plan.results}.")

    def _watch_batches(self) -> None:
        waiting, until = self._schedule.pending, self.plan.until_level
        while waiting:
            time.sleep(_POLL_SECONDS)
            survey, before = Survey(self.plan.results), len(waiting)
            waiting = [each for each in waiting if not survey.has_finished(each, until)]
            if len(waiting) < before:
                self._progress.advance(before - len(waiting))

    def finish(self) -> None:
        schedule, results = self._schedule, self.plan.results
        if not schedule.writing:
            say("ladder goes by what files hold and not by their times, so --touch makes nothing current.")
            return
        schedule.tidy()
        batches.withdraw(results)
        if Survey(results).is_current(schedule.report):
            say(f"Done. Open {schedule.path(schedule.report)}")
        elif schedule.markers and not schedule.targets:
            say("Some of the cluster's results have not shown here yet. The same command takes them up.")
        else:
            say(f"Done. The results are in {results}.")

    def salvage(self) -> None:
        """After a failure: summarise the runs that finished, mark the others, and say what went wrong."""
        if self._interrupted:
            self._leave_interrupted()
        schedule, results = self._schedule, self.plan.results
        if not schedule.writing:
            return
        schedule.tidy()
        survey = Survey(results)
        failed = [node for node in schedule.wanted if survey.has_failed(node)]
        for node in survey.stale(schedule.wanted) if failed or schedule.markers else ():
            if node.stage not in RUN_STAGES and node not in failed:
                self._perform(node)
        for node in failed[:_MAX_FAILURES]:
            say(failure_message(node, results))
        if len(failed) > _MAX_FAILURES:
            say(f"… and {len(failed) - _MAX_FAILURES} more; `ladder status --runs` lists them.")
        say(f"Not everything finished. {_RESUME}")
