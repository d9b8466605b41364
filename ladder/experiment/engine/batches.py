"""Runs packed into a few cluster submissions, each of which does many jobs without a start-up for each."""

import json
import os
import re
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.config.run import Run
from ladder.experiment.engine.costs import Cost, estimate
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.locks import lock
from ladder.experiment.engine.plan import STATE, Node, Plan, RunNodes, run_nodes, upstream
from ladder.experiment.engine.pool import Pool
from ladder.experiment.engine.progress import Progress, failure_message, say
from ladder.experiment.engine.publishing import Order
from ladder.storage.files import write_text

SUBMITTED = "LADDER_SUBMITTED"  # set for the processes that a submitter of batches starts
_FILE = re.compile(r"[0-9a-f]{12}\.(json|log|done)")


def is_submitted(is_main: bool) -> bool:
    """Whether this process is a batch, which has all that it needs in its manifest and reads no config."""
    return not is_main and SUBMITTED in os.environ


def _describe(node: Node) -> dict[str, Any]:
    """The run that the node belongs to, and the run that it grows from if the plan makes that too."""
    run = node.subject
    start = [each for each in upstream([node]) if each.stage == "train" and each.level == run.inherited and run.start]
    return {"run": run.to_json(), "start": _describe(start[0]) if start else None}


def _rebuild(stored: Mapping[str, Any], variant: str = "") -> RunNodes:
    run = Run.from_json(stored["run"])
    start = [_rebuild(stored["start"]).model(run.inherited)] if stored["start"] else []
    return run_nodes(run, variant, start=start)


def _entry(nodes: RunNodes, until_level: int | None) -> dict[str, Any]:
    variant = Path(nodes.bounds.output).stem.removeprefix("bounds")
    return _describe(nodes.model()) | {"variant": variant, "keys": [node.key for node in nodes.until(until_level)]}


def pack(plan: Plan, pending: Sequence[RunNodes], submissions: int) -> list[Path]:
    """Share the runs out evenly, write each share's manifest, and return the files that mark them as done."""
    costs = [estimate(each.bounds.subject) for each in pending]
    shares: list[list[int]] = [[] for _ in range(min(submissions, len(pending)))]
    loads = [0.0] * len(shares)
    for index in sorted(range(len(pending)), key=lambda index: -costs[index].seconds):
        lightest = loads.index(min(loads))
        shares[lightest].append(index)
        loads[lightest] += costs[index].seconds
    markers = []
    for share, seconds in zip(shares, loads, strict=True):
        manifest = {
            "seconds": seconds,
            "bytes": max(costs[index].bytes for index in share),
            "until_level": plan.until_level,
            "runs": [_entry(pending[index], plan.until_level) for index in share],
        }
        markers.append(plan.results / STATE / "batches" / f"{uuid.uuid4().hex[:12]}.done")
        write_text(markers[-1].with_suffix(".json"), json.dumps(manifest))
    return markers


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
        nodes, survey = _rebuild(stored, stored["variant"]).until(self.stored["until_level"]), Survey(self.results)
        if [node.key for node in nodes] != stored["keys"]:
            return f"Run {nodes[0].subject.run_id} was submitted with other code than is here now: submit it again."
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
                return failure_message(node, self.results)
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
        write_text(Path(marker).with_suffix(".log"), "\n".join(failures) + "\n")
    else:
        Path(marker).touch()
    return not failures
