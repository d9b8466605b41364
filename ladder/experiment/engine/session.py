"""One command's work on a results folder: the lock, clearing the way, the jobs, and how it all ended."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from ladder.errors import LadderError
from ladder.experiment.engine import batches, fingerprint, housekeeping
from ladder.experiment.engine.adapter import WORKING_FOLDER_ADVICE, Snakemake
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.locks import end_with_parent, lock_results
from ladder.experiment.engine.orders import prepare
from ladder.experiment.engine.plan import RUN_STAGES, Node, Plan
from ladder.experiment.engine.progress import Progress, failure_message, say
from ladder.experiment.engine.request import Request, refuse_flags
from ladder.experiment.engine.schedule import Places, Schedule
from ladder.experiment.engine.status import first_notes
from ladder.experiment.engine.worker import Outcome, Pool, collect_seldom
from ladder.files import require_writable
from ladder.storage import records
from ladder.storage.records import STATE

_MAX_FAILURES = 10
_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130
_POLL_SECONDS = 5
_RESUME = "Finished work is kept, and the same command takes up the rest."


@contextmanager
def leaving_on_error() -> Iterator[None]:
    try:
        yield
    except (LadderError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(_BAD_INPUT)


def _leave_interrupted() -> NoReturn:
    os.write(2, f"\nInterrupted. {_RESUME}\n".encode())
    os._exit(_INTERRUPTED)  # the workers end with their pipes


class Session:
    """In a process that runs a single job, it loads the config only if that job asks for it. A batch never does."""

    def __init__(self, snakemake: Snakemake, request: Request) -> None:
        self._snakemake, self._request = snakemake, request
        self._pool, self._progress, self._held = Pool(), Progress(0), ExitStack()
        self._schedule: Schedule | None = None
        self._asked_for: set[str] = set()  # files that come beside an output, as a figure does
        self._is_built = self._interrupted = False

    def take_charge(self) -> None:
        """In the main process, before the config is read."""
        snakemake = self._snakemake
        refuse_flags(snakemake.flags_in_force())
        require_writable(Path(".snakemake"), WORKING_FOLDER_ADVICE)
        snakemake.surround(self._building, self._running)
        if snakemake.is_module:  # the process is the parent's
            return
        collect_seldom()
        atexit.register(gc.freeze)  # or Python walks the whole graph of jobs once more before it leaves
        if os.environ.get("LADDER_PARENT") == str(os.getppid()):
            end_with_parent(os.getppid())
        signal.signal(signal.SIGINT, self._interrupt)
        snakemake.use_all_cores_by_default()
        if not snakemake.is_dry_run:
            self._pool.warm_up()

    def _interrupt(self, *_: Any) -> None:
        self._interrupted = True
        if self._snakemake.uses_cluster:
            raise KeyboardInterrupt  # Snakemake cancels the cluster's jobs, and then fails
        _leave_interrupted()

    @cached_property
    def plan(self) -> Plan:
        with leaving_on_error():
            return self._request.load(self._snakemake)

    @cached_property
    def _places(self) -> Places:
        return Places(self.plan)

    @property
    def schedule(self) -> Schedule:
        """A parent workflow that needs none of our files never asks for it, and so takes no lock."""
        if self._schedule is None:
            with leaving_on_error():
                self._schedule = self._open()
        return self._schedule

    def _open(self) -> Schedule:
        snakemake, results = self._snakemake, self.plan.results
        if snakemake.is_main:
            for note in housekeeping.bring_up_to_date(results):
                say(note)
        if snakemake.is_writing:
            self._held.enter_context(lock_results(results))
        schedule = Schedule(snakemake, self.plan, self._places)
        if not snakemake.is_main:
            return schedule
        if snakemake.is_touching:
            if schedule.out_of_date():
                self._held.enter_context(snakemake.hiding_all_is_done())
            return schedule
        schedule.instruct()
        if schedule.executing:
            for note in first_notes(schedule.survey.damage_notes(keep_copies=schedule.writing)):
                say(note)
        if schedule.writing:
            for record in schedule.survey.adopted:
                records.write(results, record)
            for node in schedule.nodes.values():
                _ = node.key  # the code as it is now, whatever is edited while the jobs run
            fingerprint.save_cache(results / STATE)
            batches.withdraw(results)
            snakemake.tune_scheduler()
            schedule.submit_early()
            if self._is_built:  # a parent's checkpoint has only now led to our files
                self._clear_the_way(schedule)
        return schedule

    def _declared(self, path: str) -> str:
        output = self._places.output(path)
        if not output:
            return path
        if self._places.inside(path) != output:
            self._asked_for.add(path)
        return self._places.path(output)

    @contextmanager
    def _building(self) -> Iterator[None]:
        graph, self._schedule, self._is_built = self._snakemake.graph, None, False
        with leaving_on_error():
            refuse_flags(self._snakemake.flags_in_force())
            graph.redirect(self._declared)
            yield
            self._is_built = True
            schedule = self._schedule
            if schedule is not None:
                graph.delegate_deletion(self._places, self._delete)
                graph.delegate_changes(self._places, self._has_changed)
                schedule.settle()
                if schedule.writing:
                    self._clear_the_way(schedule)
                    self._announce(schedule)

    def _nodes_at(self, paths: list[str]) -> list[Node]:
        return [self.schedule.node(self._places.output(path)) for path in paths]

    def _has_changed(self, path: str, kind: str) -> bool:
        return kind in self.schedule.survey.changes(*self._nodes_at([path]))

    def _delete(self, paths: list[str], dry_run: bool) -> None:
        results = self.plan.results
        with leaving_on_error(), lock_results(results) if results.is_dir() and not dry_run else nullcontext():
            if not dry_run:
                batches.withdraw(results)
            for note in housekeeping.delete_outputs(self.plan, self._nodes_at(paths), dry_run):
                say(note)

    def _clear_the_way(self, schedule: Schedule) -> None:
        """Snakemake would delete a job's outputs without a copy, so we remove them first."""
        snakemake, plan = self._snakemake, self.plan
        is_whole = snakemake.is_module or (plan.until_level is None and not snakemake.graph.names_targets)
        stale = schedule.survey.stale(schedule.nodes.values()) if is_whole else []
        for note in housekeeping.remove_stale_reports(plan, dict.fromkeys([*schedule.jobs, *stale])):
            say(note)
        self._tidy(schedule)
        snakemake.graph.forget_files()

    def _tidy(self, schedule: Schedule) -> None:
        housekeeping.tidy(self.plan.results, {STATE, *(node.folder for node in schedule.nodes.values())})

    def _announce(self, schedule: Schedule) -> None:
        if schedule.batches.markers:
            self._progress = Progress(len(schedule.batches.ends), "runs")
            threading.Thread(target=self._watch_batches, args=(schedule.batches.ends,), daemon=True).start()
        elif schedule.jobs and not self._snakemake.is_module:
            self._progress = Progress(len(schedule.jobs))
            say(f"Running {len(schedule.jobs):,} jobs; results go to {self.plan.results}.")
        if schedule.jobs and not (self._snakemake.is_module or self._snakemake.uses_cluster):
            # A dozen lines for each of thousands of jobs would bury the progress, and `_salvage` names the failures.
            self._held.enter_context(self._snakemake.hiding_job_messages())

    def _watch_batches(self, waiting: list[Node]) -> None:
        while waiting:
            time.sleep(_POLL_SECONDS)
            survey, before = Survey(self.plan.results), len(waiting)
            waiting = [node for node in waiting if not survey.has_appeared(node)]
            if len(waiting) < before:
                self._progress.advance(before - len(waiting))

    def run(self, node: Node) -> str:
        """Have a worker do the job. Returns what went wrong, if anything did."""
        outcome = self._perform(node, patience=self._snakemake.latency)
        if not self.schedule.batches.markers:
            self._progress.advance()
        for message in outcome.warnings:
            self._progress.warn(node, message)
        return outcome.error

    def _perform(self, node: Node, patience: float = 0) -> Outcome:
        try:
            order = prepare(node, self.plan, patience, self._request.command())
        except Exception as error:
            return self._pool.fail(self.plan.results / node.log, Outcome.of(error))
        return self._pool.run(order)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self._held, leaving_on_error():
            try:
                yield
            except Exception:
                if self._interrupted:
                    _leave_interrupted()
                if self._is_built and self._schedule is not None and self._schedule.writing:
                    self._salvage(self._schedule)
                raise
            if self._schedule is None:
                return
            if self._schedule.writing:
                self._finish(self._schedule)
            elif self._snakemake.is_touching and self._schedule.out_of_date():
                say(
                    f"Out of date or missing: {len(self._schedule.out_of_date()):,} of ladder's results. They go by "
                    "what files hold and not by their times, so --touch makes none of them current: run without it."
                )

    def _finish(self, schedule: Schedule) -> None:
        """Snakemake is content once its jobs have ended. We look at what they made."""
        results = self.plan.results
        schedule.note_jobs()
        survey = Survey(results) if schedule.jobs else schedule.survey
        if schedule.jobs:
            self._tidy(schedule)
            batches.withdraw(results)
        late = survey.stale(schedule.jobs)
        if late:
            say(f"{schedule.path(late[0])} is not up to date: its inputs were left out, or have not shown here yet.")
            say(f"Not everything finished. {_RESUME}")
            sys.exit(_FAILED)
        for path in sorted(self._asked_for):
            if not Path(path).exists() and survey.is_current(*self._nodes_at([path])):
                raise LadderError(f"{path} is not among the figures that its experiment has")
        if schedule.report in schedule.jobs:
            say(f"Done. Open {schedule.path(schedule.report)}")
        elif schedule.jobs:
            say(f"Done. The results are in {results}.")

    def _salvage(self, schedule: Schedule) -> None:
        """After a failure: summarise the runs that finished, mark the others, and say what went wrong."""
        results = self.plan.results
        schedule.note_jobs()
        self._tidy(schedule)
        survey = Survey(results)
        failed = [node for node in schedule.jobs if survey.has_failed(node)]
        if failed or schedule.batches.markers:
            for node in survey.stale(schedule.jobs):
                if node.stage not in RUN_STAGES and node not in failed:
                    self._perform(node)
        for node in failed[:_MAX_FAILURES]:
            say(failure_message(node, results))
        if len(failed) > _MAX_FAILURES:
            say(f"… and {len(failed) - _MAX_FAILURES} more; `ladder status --runs` lists them.")
        say(f"Not everything finished. {_RESUME}")
