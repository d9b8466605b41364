"""Telling Snakemake what our own survey found, so that its view of modification times decides nothing."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.engine import batches, fingerprint, housekeeping, ownership, records
from ladder.experiment.engine.adapter import Snakemake, ancient
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.locks import lock_results
from ladder.experiment.engine.plan import RUN_STAGES, STATE, Node, Plan, RunNodes, upstream
from ladder.experiment.engine.progress import say
from ladder.experiment.engine.request import BATCHED
from ladder.experiment.engine.status import first_notes

_DEFAULT_SUBMISSIONS = 4
_MAX_SUBMISSIONS = 1000


class Schedule:
    """Made when Snakemake first asks for a job's inputs. Only then is it known what kind of command this is."""

    def __init__(self, snakemake: Snakemake, plan: Plan) -> None:
        self._snakemake, self._plan = snakemake, plan
        self.executing, self.touching, self.writing = (
            snakemake.is_executing,
            snakemake.is_touching,
            snakemake.is_writing,
        )
        # With only stale jobs in its graph, Snakemake has nothing to misjudge, and a large finished sweep costs
        # nothing. It needs the whole graph to force jobs, or if it compares each job's inputs with last time's.
        self._forcing = snakemake.is_forcing
        self._lean = self.executing and not self._forcing and not snakemake.compares_inputs
        self._lock = lock_results(plan.results) if self.writing else None
        self.survey = Survey(plan.results)
        self.report = self.survey.report(plan)
        self.nodes = {**plan.nodes, self.report.output: self.report}
        self.targets = self._targets()
        wanted = set(upstream(self.targets or [self.report]))
        self.wanted = [node for node in self.nodes.values() if node in wanted and not self._is_past_limit(node)]
        self.markers: list[Path] = []
        self.pending: list[RunNodes] = []
        self.batched: set[Node] = set()
        if snakemake.is_main and not self.touching:
            self._instruct()

    def path(self, node: Node) -> str:
        return str(self._plan.results / node.output)

    def _targets(self) -> list[Node]:
        """The files of ours that the command names."""
        named = (os.path.relpath(target, self._plan.results) for target in self._snakemake.targets)
        return [self.nodes[name] for name in named if name in self.nodes]

    def _is_past_limit(self, node: Node) -> bool:
        if self._plan.until_level is None or node.stage in ("samples", "decompose", "partial"):
            return False
        return node.stage != "train" or node.level > self._plan.until_level

    def _instruct(self) -> None:
        plan, snakemake = self._plan, self._snakemake
        stale = self.survey.stale(self.nodes.values())
        if self.executing:
            # A parent's rules, or a rule named as a target, can ask for any of our files.
            anything = snakemake.is_module or len(self.targets) < len(snakemake.targets)
            ownership.refuse_clashes(plan.results, stale if anything else self.survey.stale(self.wanted))
            for note in first_notes(self.survey.damage_notes(keep_copies=self.writing)):
                say(note)
        if self.writing:
            self._prepare_folder()
            snakemake.lift_rate_limit()
        snakemake.force(map(self.path, stale))
        if self.targets:
            snakemake.omit(self.path(node) for node in self.nodes.values() if self._is_past_limit(node))
        if self.writing and self._wants_batches():
            self._pack()

    def _prepare_folder(self) -> None:
        results = self._plan.results
        for record in self.survey.adopted:
            records.write(results, record)
        for node in self.wanted:
            _ = node.key  # the code as it is now, whatever is edited while the jobs run
        fingerprint.save_cache(results / STATE)
        batches.withdraw(results)
        self.tidy()

    def tidy(self) -> None:
        housekeeping.tidy(self._plan.results, {STATE, *(node.output.rpartition("/")[0] for node in self.wanted)})

    def _wants_batches(self) -> bool:
        """A run's file that is asked for by name, or forced, has to be a job that Snakemake knows."""
        asked = str(self._snakemake.config_values.get(BATCHED)).lower()
        if self._forcing or any(node.stage in RUN_STAGES for node in self.targets):
            return False
        return asked == "true" or (self._snakemake.uses_cluster and asked != "false")

    def _pack(self) -> None:
        plan, wanted = self._plan, set(self.survey.stale(self.wanted))
        runs = {each.bounds: each for nodes in plan.runs.values() for each in nodes}.values()
        self.pending = [
            each for each in runs if wanted.intersection(each.until(plan.until_level)[-2:]) - {each.samples}
        ]
        submissions = min(self._snakemake.submissions or _DEFAULT_SUBMISSIONS, _MAX_SUBMISSIONS)
        self.markers = batches.pack(plan, self.pending, submissions)
        os.environ[batches.SUBMITTED] = "1"
        self.batched = {node for each in self.pending for node in each.until(plan.until_level) if node in wanted}

    def node(self, output: str) -> Node:
        if output not in self.nodes:
            raise LadderError(
                f"the config names no {self._plan.results / output}; `ladder status --runs` lists its runs"
            )
        return self.nodes[output]

    def inputs(self, nodes: Sequence[Node]) -> list[Any]:
        """What a rule is told of some of its inputs."""
        if self.touching:  # there is nothing for it to do
            return []
        paths = [str(marker) for marker in self.markers] if self.batched.intersection(nodes) else []
        for node in nodes:
            if self.survey.is_current(node):
                paths += [] if self._lean else [self.path(node) if self._forcing else ancient(self.path(node))]
            elif node not in self.batched:
                paths.append(self.path(node))
        return paths


def bring_to_present(paths: Sequence[str]) -> None:
    """Snakemake fails a job whose output is older than an input, as it is if the input is dated in the future."""
    for path in map(Path, paths):
        if path.stat().st_mtime > time.time():
            path.touch()
