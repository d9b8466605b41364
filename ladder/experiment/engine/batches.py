"""What runs cost, and their packing into a few cluster submissions, each of which does many jobs in one start-up."""

import json
import math
import re
import uuid
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.config.run import Run
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.locks import lock
from ladder.experiment.engine.orders import Order
from ladder.experiment.engine.plan import Node, Plan, RunNodes, run_nodes, upstream
from ladder.experiment.engine.progress import Progress, failure_message, say
from ladder.experiment.engine.worker import Outcome, Pool
from ladder.files import write_text
from ladder.storage import records
from ladder.storage.records import STATE

MARKER = f"{STATE}/batches/{{batch}}.done"
_FILE = re.compile(r"[0-9a-f]{12}\.(json|log|done)")
_FORCED = "forced"  # in place of a key, so that the output stays ours and is no longer current


_TABLE_BYTES = 2e8  # the least that a run is taken to need
_SAMPLE_COPIES = 3.5


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    bytes: float = _TABLE_BYTES

    def megabytes(self, threads: int = 1, attempt: int = 1) -> int:
        """For Snakemake and a worker for each thread. Each retry doubles it, as it does the minutes."""
        return 2 ** (attempt - 1) * math.ceil(600 + threads * (500 + 1.5 * self.bytes / 1e6))

    def minutes(self, attempt: int = 1) -> int:
        return 2 ** (attempt - 1) * math.ceil(10 + 3 * self.seconds / 60)


def estimate(run: Run) -> Cost:
    """Generous guesses for one core."""
    from ladder.gibbs import recursion, tilting  # Numba is slow to load

    depth, tables = run.scales.depth, _TABLE_BYTES
    plans = run.task.planned().plans or ()
    seconds_per_sample = 1e-6 + 5e-8 * depth if plans else 3e-5
    seconds = 0.1 * depth + 1e-3 * depth**2 + seconds_per_sample * run.size
    for plan in plans:
        width, budget = plan.design.knots.size, plan.design.budget
        tables = max(tables, tilting.table_bytes(width, budget))
        seconds += 2e-6 * width * budget
        if recursion.affordable(width, budget):
            tables = max(tables, recursion.table_bytes(width, budget))
            seconds += 4e-8 * recursion.states(width, budget)
    return Cost(seconds * (2 + depth if run.settings.timing else 1), tables + _SAMPLE_COPIES * run.sample_bytes)


@dataclass(frozen=True)
class Packed:
    markers: list[Path]  # each says that a batch is done
    ends: list[Node]  # each run's last job


def _describe(node: Node) -> dict[str, Any]:
    """The run that the node belongs to, and the run that it grows from if the plan makes that too."""
    run = node.subject
    levels = [earlier for earlier in upstream([node]) if earlier.stage == "train"] if run.start else []
    start = [level for level in levels if level.level == run.inherited]
    return {"run": run.to_json(), "start": _describe(start[0]) if start else None}


def _rebuild(stored: Mapping[str, Any], variant: str = "") -> RunNodes:
    run = Run.from_json(stored["run"])
    start = [_rebuild(stored["start"]).model(run.inherited)] if stored["start"] else []
    return run_nodes(run, variant, start=start)


def _entry(run: RunNodes, jobs: Sequence[Node]) -> dict[str, Any]:
    variant = Path(run.bounds.output).stem.removeprefix("bounds")
    return _describe(run.model()) | {"variant": variant, "keys": {node.output: node.key for node in jobs}}


def _by_run(plan: Plan, jobs: Collection[Node]) -> list[tuple[RunNodes, list[Node]]]:
    """A job that runs share goes with the first. The others make it too if they come to it sooner."""
    left, pending = set(jobs), []
    for run in (run for runs in plan.runs.values() for run in runs):
        nodes = [node for node in run.until(None) if node in left]
        if nodes:
            left.difference_update(nodes)
            pending.append((run, nodes))
    return pending


def pack(plan: Plan, jobs: Collection[Node], submissions: int, urgent: Container[Node] = ()) -> Packed:
    """Share the jobs out evenly, run by run, and write each share's manifest. `urgent` jobs' runs come first."""
    pending = _by_run(plan, jobs)
    costs = [estimate(run.bounds.subject) for run, _ in pending]
    shares: list[list[int]] = [[] for _ in range(min(submissions, len(pending)))]
    loads = [0.0] * len(shares)
    can_wait = [not any(node in urgent for node in nodes) for _, nodes in pending]
    for index in sorted(range(len(pending)), key=lambda index: (can_wait[index], -costs[index].seconds)):
        lightest = loads.index(min(loads))
        shares[lightest].append(index)
        loads[lightest] += costs[index].seconds
    markers = []
    for share, seconds in zip(shares, loads, strict=True):
        manifest = {
            "seconds": seconds,
            "bytes": max(costs[index].bytes for index in share),
            "runs": [_entry(*pending[index]) for index in share],
        }
        markers.append(plan.results / MARKER.format(batch=uuid.uuid4().hex[:12]))
        write_text(markers[-1].with_suffix(".json"), json.dumps(manifest))
    return Packed(markers, [nodes[-1] for _, nodes in pending])


def outdate(results: Path, nodes: Iterable[Node]) -> None:
    """A batch skips what is current, so a forced output has to stop being so. A retry then skips what is done."""
    for record in filter(None, [records.read(results, node.output) for node in nodes]):
        records.write(results, replace(record, key=_FORCED))


def withdraw(results: Path) -> None:
    """Batches left by a killed submitter stop when their manifests go, as their config may be out of date."""
    for path in results.glob(f"{STATE}/batches/*"):
        if _FILE.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _read(manifest: str | Path) -> dict[str, Any]:
    return json.loads(Path(manifest).read_bytes())


def _cost(manifest: str) -> Cost:
    stored = _read(manifest)
    return Cost(stored["seconds"], stored["bytes"])


def megabytes(wildcards: Any, input: Sequence[str], threads: int, attempt: int = 1) -> int:
    return _cost(input[0]).megabytes(threads, attempt)


def minutes(wildcards: Any, input: Sequence[str], attempt: int = 1) -> int:
    return _cost(input[0]).minutes(attempt)


class _Batch:
    def __init__(self, manifest: Path) -> None:
        self.manifest, self.stored, self.results = manifest, _read(manifest), manifest.parents[2]
        self.pool, self.progress = Pool(), Progress(len(self.stored["runs"]), "runs")

    def finish(self, stored: Mapping[str, Any]) -> str:
        """Take one run through its jobs. Returns what went wrong, if anything did."""
        run, survey = _rebuild(stored, stored["variant"]), Survey(self.results)
        nodes = [node for node in run.until(None) if node.output in stored["keys"]]
        if {node.output: node.key for node in nodes} != stored["keys"]:
            return f"Run {run.bounds.subject.run_id} was submitted with other code than is here now: submit it again."
        for node in upstream(reversed(nodes)):
            # Another batch may share these samples, or be left from a submitter that was killed.
            name = f".{node.subject.data_id if node.stage == 'samples' else 'run'}.lock"
            with lock((self.results / node.output).with_name(name)):
                if not self.manifest.exists():
                    return "A later run has taken over from this batch."
                if survey.is_current(node):
                    continue
                outcome = self.pool.run(Order.of(node, self.results))
                survey.forget(node)
            for message in outcome.warnings:
                self.progress.warn(node, message)
            if outcome.error:
                return failure_message(node, self.results, outcome.error)
        self.progress.advance()
        return ""


def run_batch(manifest: str, marker: str, threads: int) -> bool:
    """Whether every run of the batch finished. One that fails does not stop the rest."""
    try:
        batch = _Batch(Path(manifest))
        with ThreadPoolExecutor(threads) as executor:
            failures = list(dict.fromkeys(filter(None, executor.map(batch.finish, batch.stored["runs"]))))
    except (LadderError, OSError) as error:
        failures = [f"Error: {error}"]
    if failures:
        say("\n".join(failures))
        Pool.fail(Path(marker).with_suffix(".log"), Outcome(error="\n".join(failures)))
    else:
        Path(marker).touch()
    return not failures
