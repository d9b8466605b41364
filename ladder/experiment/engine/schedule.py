"""Telling Snakemake what our own survey found, so that its view of modification times decides nothing."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.engine import batches, ownership
from ladder.experiment.engine.adapter import Snakemake, as_input
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.plan import PATTERNS, RUN_STAGES, Node, Plan, downstream, upstream
from ladder.experiment.engine.progress import say
from ladder.experiment.engine.request import BATCHED, refuse_flags, refuse_in_batches
from ladder.storage import records

_DEFAULT_SUBMISSIONS = 4
_MAX_SUBMISSIONS = 1000


class Places:
    """An output is a job's first file, named from the results folder. A path is named from the working folder."""

    def __init__(self, plan: Plan) -> None:
        self._here = str(Path.cwd())
        self._prefix = str(plan.results / "_")[:-1]
        self._full_prefix = self._in_full(f"{self._prefix}_")[:-1]
        self._outputs = {output: output for output in (*plan.nodes, PATTERNS["report"])}
        for node in plan.nodes.values():
            self._outputs |= {f"{node.folder}/{name}": node.output for name in node.beside}

    def _in_full(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._here, path))  # noqa: PTH118 (there are very many, and Path is slow)

    def path(self, output: str) -> str:
        return self._prefix + output

    def inside(self, path: str) -> str:
        """Its name from the results folder, or "" if it lies elsewhere."""
        full = self._in_full(path)
        return full.removeprefix(self._full_prefix) if full.startswith(self._full_prefix) else ""

    def output(self, path: str) -> str:
        """The output of the job that makes this file, however its path is spelled, or "" if no job of ours does."""
        return self._outputs.get(self.inside(path), "")

    def __contains__(self, path: object) -> bool:
        return bool(self.output(str(path)))


class Schedule:
    """Made when Snakemake first asks for a job's inputs. Only then is it known what kind of command this is.

    We say which files have to be made. Which of those the command asks for is Snakemake's to work out.
    """

    def __init__(self, snakemake: Snakemake, plan: Plan, places: Places) -> None:
        self._snakemake, self._plan, self._places, self._graph = snakemake, plan, places, snakemake.graph
        self.executing, self.writing = snakemake.is_executing, snakemake.is_writing
        self._touching = snakemake.is_touching
        # With only stale jobs in its graph, Snakemake has nothing to misjudge, and a large finished sweep costs
        # nothing. It needs the whole graph to cut it, or to order the jobs of a group.
        self._lean = self.executing and snakemake.is_main and not self._graph.is_cut
        one_of_stage = {node.stage: node for node in (*plan.nodes.values(), plan.page([]))}
        self._flags = {stage: self._graph.flags_on(self.path(node)) for stage, node in one_of_stage.items()}
        self._targets = list(filter(None, map(places.output, self._graph.target_files)))
        self.survey = Survey(plan.results)
        self._forced = downstream(self._named_by("--forcerun"), plan.nodes.values()) if snakemake.is_main else set()
        self.report = self.survey.report(plan, self._forced)
        self.nodes = {**plan.nodes, self.report.output: self.report}
        if "--forcerun" in self._flags["report"] or self.path(self.report) in self._graph.files_after("--forcerun"):
            self._forced.add(self.report)
        # The report shows these too, but --only keeps every flag from them.
        self._left_out = {section for name, section in plan.sections.items() if name not in plan.selected}
        self.jobs: dict[Node, None] = {}  # those that the command runs, in order, once Snakemake has said so
        self.batches = batches.Packed([], [])
        self._batched: set[Node] = set()  # left out of the graph from the start
        self._graph.ignore_metadata(places)

    def path(self, node: Node) -> str:
        return self._places.path(node.output)

    def node(self, output: str) -> Node:
        if output not in self.nodes:
            raise LadderError(f"the config names no {self._places.path(output)}; `ladder status --runs` lists its runs")
        return self.nodes[output]

    def _named_by(self, flag: str) -> list[Node]:
        """By their files or by their rules. A rule stands for none of the jobs that --only leaves out."""
        plan, files = self._plan, set(map(self._places.output, self._graph.files_after(flag)))
        named = [node for node in plan.nodes.values() if node.output in files]
        stages = {stage for stage, given in self._flags.items() if flag in given}
        if stages:
            roots = [plan.sections[name] for name in plan.selected]
            roots += [plan.nodes[output] for output in self._targets if output in plan.nodes]
            named += [node for node in upstream(roots) if node.stage in stages]
        return named

    def _is_past_limit(self, node: Node) -> bool:
        if self._plan.until_level is None or node.stage in ("samples", "decompose", "partial"):
            return False
        return node.stage != "train" or node.level > self._plan.until_level

    def _is_due(self, node: Node) -> bool:
        return not self.survey.is_current(node) or node in self._forced

    def out_of_date(self) -> list[Node]:
        """Of all that the report is made from."""
        return self.survey.stale(upstream([self.report]))

    def instruct(self) -> None:
        """Refuse what cannot be done, and have Snakemake force the jobs that are due."""
        graph, due = self._graph, list(filter(self._is_due, self.nodes.values()))
        refuse_flags(set().union(*self._flags.values()))
        # A parent's rules, or a rule named as a target, can ask for any of our files.
        anything = self._snakemake.is_module or graph.names_rules
        roots = [self.nodes[output] for output in self._targets] + ([] if graph.names_targets else [self.report])
        reached = set(due if anything else upstream(roots))
        wanted = [node for node in due if node in reached and not self._is_past_limit(node)]
        if self.executing:
            ownership.refuse_clashes(self._plan.results, wanted)
        graph.force(map(self.path, due))
        if self._targets:
            graph.omit(self.path(node) for node in self.nodes.values() if self._is_past_limit(node))
        if not (anything or graph.is_cut or graph.target_files):
            # Nothing selects among the jobs, so Snakemake is spared a graph of thousands that it will not run.
            self._batched = set(self._to_batch(wanted))

    def _to_batch(self, jobs: Iterable[Node]) -> list[Node]:
        asked = str(self._snakemake.config_values.get(BATCHED)).lower()
        is_wanted = asked == "true" or (self._snakemake.uses_cluster and asked != "false")
        chosen = [node for node in jobs if node.stage in RUN_STAGES]
        if not (self.writing and is_wanted and chosen):
            return []
        stages = dict.fromkeys(node.stage for node in chosen)
        grouped = any("--groups" in self._flags[stage] for stage in stages)
        if grouped or not self._graph.can_make(self._places.path(batches.MARKER.format(batch="any"))):
            return []
        for stage in stages:
            refuse_in_batches(self._flags[stage], stage)
        return chosen

    def submit_early(self) -> None:
        """The batches that the graph will name as inputs need their manifests first."""
        self._pack(self._batched)

    def _pack(self, nodes: Collection[Node]) -> None:
        if nodes:
            submissions = min(self._snakemake.submissions or _DEFAULT_SUBMISSIONS, _MAX_SUBMISSIONS)
            urgent = set(upstream(self._named_by("--prioritize")))
            self.batches = batches.pack(self._plan, nodes, submissions, urgent)
            batches.outdate(self._plan.results, filter(self.survey.is_current, nodes))

    def note_jobs(self) -> None:
        """Read from the graph which of our jobs the command runs."""
        outputs = set(map(self._places.output, self._graph.outputs_to_make()))
        self.jobs |= {node: None for node in self.nodes.values() if node.output in outputs or node in self._batched}

    def settle(self) -> None:
        """Once the graph is built: put batches in the place of the runs' jobs, where that is wanted."""
        self._graph.apply_until(self._places)
        self.note_jobs()
        chosen = [] if self._batched else self._to_batch(self.jobs)
        if chosen:
            self._pack(set(chosen))
            self._graph.replace_jobs(set(map(self.path, chosen)), list(map(str, self.batches.markers)))
        if self.batches.markers:
            say(f"Submitting {len(self.batches.ends):,} runs in {len(self.batches.markers)} batches.")

    def inputs(self, nodes: Sequence[Node]) -> list[Any]:
        """What a rule is told of some of its inputs."""
        if self._touching:  # there is nothing for it to do
            return []
        if not self._snakemake.is_main:  # the main process has decided what runs
            given = self._graph.given_jobs
            return [as_input(path, old=path not in given) for path in map(self.path, nodes)]
        paths = []
        if self._batched.intersection(nodes):
            paths += [as_input(str(marker)) for marker in self.batches.markers]
        for node in nodes:
            if node in self._batched:
                continue
            if self._is_due(node):
                paths.append(as_input(self.path(node)))
            elif not (self._lean or node in self._left_out):
                paths.append(as_input(self.path(node), old=True))
        return paths

    def finished_sections(self) -> list[Node]:
        """For a command that runs no job."""
        sections = () if self.executing else self.report.inputs.get("sections", ())
        return [node for node in sections if self.survey.is_current(node) and node not in self._left_out]

    def users_files(self, files: Iterable[Path]) -> list[Any]:
        """Inputs for flags such as --archive and --list-untracked. A job checks their contents for itself."""
        paths = [] if self.executing else list(map(str, files))
        ours = [path for path in paths if path in self._places or records.RUN_FILE.fullmatch(self._places.inside(path))]
        return [as_input(path, old=True) for path in paths if path not in ours]
