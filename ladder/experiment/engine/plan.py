"""Every file that a config asks for, with what it is made from. The rules and the cluster batches both read this."""

import hashlib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ladder import __version__
from ladder.errors import LadderError, suggestion
from ladder.experiment.config import Config, Experiment, outputs
from ladder.experiment.config.peer_names import find_factory, users_peers
from ladder.experiment.config.run import Run, digest
from ladder.experiment.config.settings import Role
from ladder.experiment.config.start import Start
from ladder.experiment.config.sweep import describe
from ladder.experiment.engine.fingerprint import fingerprint
from ladder.experiment.job import Job, Measuring, Sampling
from ladder.learning import layers, methods
from ladder.learning.plugins import names_code
from ladder.storage.records import STATE

PAPER = "paper"
RUN_STAGES = ("samples", "decompose", "train", "evaluate", "bounds")
# Each stage's main output, inside the results folder.
PATTERNS = {
    "samples": "data/{data}.nc",
    "decompose": "runs/{run}/decomposition.nc",
    "train": "runs/{run}/level_{level}.nc",
    "evaluate": "runs/{run}/evaluation{variant}.nc",
    "bounds": "runs/{run}/bounds{variant}.nc",
    "summarise": "{experiment}/summary.nc",
    "table": "{experiment}/{table}.csv",
    "figures": "{experiment}/section.json",
    "claims": "paper/claims.nc",
    "paper": "paper/section.json",
    "report": "report.html",
}


def stage_module(stage: str) -> str:
    return f"ladder.experiment.stages.{stage}" if stage in RUN_STAGES else f"ladder.experiment.report.stages.{stage}"


@dataclass(eq=False, slots=True)
class Node:
    """A file of the plan. Paths are text, relative to the results folder: a large sweep has very many."""

    stage: str
    output: str
    inputs: Mapping[str, Sequence["Node"]]
    settings: str  # a hash of all that the output depends on, apart from code and inputs
    subject: Any = None  # the run or the experiment
    plugins: tuple[str, ...] = ()  # modules that the stage reaches by name
    level: int = 0
    beside: tuple[str, ...] = field(default=())  # the other files that it may write in the same folder

    @property
    def key(self) -> str:
        return f"{fingerprint(stage_module(self.stage), *self.plugins)}-{self.settings}"

    @property
    def start(self) -> Start | None:
        """The user's model that it grows from, if the plan does not make that."""
        is_first_new_level = self.stage == "train" and self.level == self.subject.inherited + 1
        return self.subject.start if is_first_new_level and not self.inputs["previous"] else None

    @property
    def folder(self) -> str:
        """The results folder itself has no name."""
        return self.output.rpartition("/")[0]

    @property
    def needs(self) -> list["Node"]:
        return [node for nodes in self.inputs.values() for node in nodes]

    @property
    def log(self) -> str:
        """Beside a run's file; but an experiment's folder may hold the user's own logs."""
        name = f"{self.output.rpartition('.')[0]}.log"
        return name if self.stage in RUN_STAGES else f"{STATE}/logs/{name}"

    def describe(self) -> str:
        if self.stage not in RUN_STAGES:
            return self.output
        settings = self.subject.settings
        given = {key: value for key, value in settings if key in settings.model_fields_set}
        return f"{Path(self.output).name} of run {self.subject.run_id} ({describe(given)})"

    def job(self, results: Path, subject: Any = None) -> Job:
        """`subject` is for the reporting stages, where it depends on how far the runs have come."""
        inputs = {name: results / nodes[0].output for name, nodes in self.inputs.items() if len(nodes) == 1}
        if self.start:
            inputs["previous"] = Path(self.start.file)
        subject = _subject(self.stage, self.subject) if self.stage in RUN_STAGES else subject
        return Job(self.stage, subject, results / self.output, inputs, self.level)


def _subject(stage: str, run: Run) -> Any:
    if stage == "samples":
        return Sampling(run.source, run.scales, run.task.ruler, run.data_settings)
    if stage in ("decompose", "train"):
        return run.task
    role = Role.EVALUATION if stage == "evaluate" else Role.CERTIFICATE
    return Measuring(run.task, run.source.truth, run.filled.values_of(role))


@dataclass(frozen=True, slots=True)
class RunNodes:
    samples: Node
    decomposition: Sequence[Node]  # one or none
    levels: Sequence[Node]
    evaluation: Node
    bounds: Node

    def model(self, until_level: int | None = None) -> Node:
        """Its last level, or the last that is asked for."""
        asked = [node for node in self.levels if until_level is None or node.level <= until_level]
        return (asked or self.levels[:1])[-1]

    def until(self, level: int | None) -> list[Node]:
        """In order, and with a `level` no further than that."""
        if level is None:
            return [self.samples, *self.decomposition, *self.levels, self.evaluation, self.bounds]
        return [self.samples, *self.decomposition, *(node for node in self.levels if node.level <= level)]


def _modules(name: str, built_in: Mapping[str, str], find: Callable[[str], Any]) -> list[str]:
    """The module that defines it, and the one that its name says, which may only pass it on."""
    if name in built_in:
        return [built_in[name].partition(":")[0]]
    return [find(name).__module__, *([name.partition(":")[0]] if names_code(name) else [])]


def _peer_modules(run: Run) -> tuple[str, ...]:
    """Those of the user's own peers. scikit-learn is one of the numerical libraries, whose versions rerun nothing."""
    modules = [module for name in users_peers(run.settings.peers) for module in _modules(name, {}, find_factory)]
    return tuple(module for module in modules if module.partition(".")[0] != "sklearn")


def run_nodes(
    run: Run, variant: str = "", add: Callable[[Node], Node] = lambda node: node, start: Sequence[Node] = ()
) -> RunNodes:
    """A run's jobs and their inputs by name. `add` may answer with an equal node that it already has.

    `start` is the level that the run grows from, if the plan makes it.
    """
    recipe, run_id = run.recipe, run.run_id
    plugins = (
        *_modules(recipe.preset, methods.BUILT_IN, methods.find_method),
        *_modules(recipe.layer_name, layers.BUILT_IN, layers.find_family),
    )

    def node(
        stage: str, settings: str, level: int = 0, reaches: tuple[str, ...] = (), **inputs: Sequence[Node]
    ) -> Node:
        output = PATTERNS[stage].format(run=run_id, level=level, variant=variant)
        return add(Node(stage, output, inputs, settings, run, plugins + reaches, level))

    output, source = PATTERNS["samples"].format(data=run.data_id), type(run.source).__module__
    samples = [add(Node("samples", output, {}, run.data_id, run, (source,)))]
    decomposition = [node("decompose", run_id)] if recipe.method.needs_target else []
    levels: list[Node] = []
    trained = f"{run_id}-{run.start.content}" if run.start else run_id
    first_level = 0 if recipe.method.fits_base and not run.start else run.inherited + 1
    for level in range(first_level, run.scales.depth + 1):
        previous = levels[-1:] or start
        levels.append(node("train", trained, level, previous=previous, samples=samples, decomposition=decomposition))
    measured, certified = (run.digest_of(role) for role in (Role.EVALUATION, Role.CERTIFICATE))
    evaluation = node("evaluate", measured, reaches=_peer_modules(run), model=levels[-1:], samples=samples)
    bounds = node("bounds", certified, model=levels[-1:], samples=samples, decomposition=decomposition)
    return RunNodes(samples[0], decomposition, levels, evaluation, bounds)


def _names(stems: Iterable[str], forms: Iterable[str]) -> tuple[str, ...]:
    return tuple(stem + form for stem in stems for form in forms)


class Plan:
    """`nodes` has each file after those that it is made from. The report comes apart, from `page` or `partial`."""

    def __init__(self, config: Config, only: Sequence[str] = (), until_level: int | None = None) -> None:
        self.config, self.results, self.until_level = config, config.results, until_level
        self.experiments = {experiment.name: experiment for experiment in config.experiments}
        names = [*self.experiments, *([PAPER] if config.reproduce_paper else [])]
        for name in only:
            if name not in names:
                raise LadderError(f"the config has no experiment {name!r}. {suggestion(name, names)}")
        self.selected = [name for name in names if not only or name in only]
        self.nodes: dict[str, Node] = {}
        self._variants: dict[str, dict[str, RunNodes]] = {}
        self.runs = {experiment.name: list(map(self._add_run, experiment.runs)) for experiment in config.experiments}
        self.sections = {name: self._add_paper() if name == PAPER else self._add_experiment(name) for name in names}

    def _add(self, node: Node) -> Node:
        return self.nodes.setdefault(node.output, node)

    def _add_run(self, run: Run) -> RunNodes:
        """One run can be measured in several ways by one config; the first gets the plain names."""
        variants = self._variants.setdefault(run.run_id, {})
        way = run.digest_of(Role.EVALUATION | Role.CERTIFICATE)
        if way not in variants:
            start = [self.nodes[_start_output(run.start.identity)]] if run.start and not run.start.content else []
            variants[way] = run_nodes(run, f"-{way}" if variants else "", self._add, start)
        return variants[way]

    def _add_paper(self) -> Node:
        claims = self._add(Node("claims", PATTERNS["claims"], {}, ""))
        beside = _names(outputs.PAPER_TABLES, outputs.TABLE_FORMS) + _names(outputs.PAPER_FIGURES, outputs.FIGURE_FORMS)
        return self._add(Node("paper", PATTERNS["paper"], {"claims": [claims]}, "", beside=beside))

    def _add_experiment(self, name: str) -> Node:
        experiment = self.experiments[name]

        def node(stage: str, settings: str, beside: tuple[str, ...], table: str = "", **inputs: list[Node]) -> Node:
            output = PATTERNS[stage].format(experiment=name, table=table)
            return self._add(Node(stage, output, inputs, settings, experiment, beside=beside))

        runs = list(dict.fromkeys(node for run in self.runs[name] for node in (run.evaluation, run.bounds)))
        forms = outputs.TABLE_FORMS
        summary = [node("summarise", _describe(experiment), _names(["summary"], forms), runs=runs)]
        tables = [
            node("table", "", _names([stem], forms), stem, summary=summary) for stem in outputs.tables(experiment)
        ]
        pictures = _names(outputs.figures(experiment), outputs.FIGURE_FORMS)
        beside = pictures + _names(outputs.fit_tables(experiment), forms)
        shown = [experiment.description, experiment.show, experiment.show_is_given, experiment.labels, experiment.notes]
        return node("figures", digest(shown), beside, summary=summary, tables=tables)

    def page(self, shown: Sequence[str]) -> Node:
        settings = digest([list(self.sections), list(shown), __version__])
        return Node(
            "report", PATTERNS["report"], {"sections": [self.sections[name] for name in shown]}, settings, shown
        )

    def partial(self) -> Node:
        """The report of runs that stop at `until_level`."""
        chosen = [self.experiments[name] for name in self.selected if name != PAPER]
        described = [(experiment.name, experiment.description, _describe(experiment)) for experiment in chosen]
        settings = digest([self.until_level, described])
        levels = list(dict.fromkeys(run.model(self.until_level) for run in self.selected_runs()))
        return Node("partial", PATTERNS["report"], {"levels": levels}, settings, chosen)

    def selected_runs(self) -> list[RunNodes]:
        chosen = {run.bounds: run for name in self.selected if name != PAPER for run in self.runs[name]}
        # A grown run has no level of its own below a low limit.
        return [run for run in chosen.values() if self.until_level is None or run.levels[0].level <= self.until_level]


def _start_output(identity: str) -> str:
    run, level = identity.split("/")
    return PATTERNS["train"].format(run=run, level=level)


def _describe(experiment: Experiment) -> str:
    """A hash of what a summary shows of its experiment, apart from the runs' results."""
    axes = [(axis.name, axis.columns) for axis in experiment.axes]
    runs = [(run.run_id, run.rows and vars(run.rows)) for run in experiment.runs]
    return hashlib.sha256(repr([experiment.shared_settings, axes, runs]).encode()).hexdigest()[:12]


def upstream(nodes: Iterable[Node], known: Container[Node] = ()) -> Iterator[Node]:
    """The nodes and all that they are made from, each once and after its inputs. The search stops at `known`."""
    done, waiting = set(), list(nodes)
    while waiting:
        node = waiting[-1]
        if node in done or node in known:
            waiting.pop()
            continue
        missing = [needed for needed in node.needs if needed not in done and needed not in known]
        if missing:
            waiting += reversed(missing)
        else:
            done.add(waiting.pop())
            yield node


def downstream(nodes: Iterable[Node], ordered: Iterable[Node]) -> set[Node]:
    """The nodes and all that is made from them. `ordered` has each node after its inputs."""
    reached = set(nodes)
    if reached:
        for node in ordered:
            if not reached.isdisjoint(node.needs):
                reached.add(node)
    return reached
