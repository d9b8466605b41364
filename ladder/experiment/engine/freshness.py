"""The one judge of what is stale.

An output is current if its record has today's code and settings, its inputs are current and are the very files that
it was made from, and its own files are as they were written. Modification times play no part.
"""

import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ladder.experiment.engine import fingerprint, ownership
from ladder.experiment.engine.plan import Node, Plan, RunNodes, upstream
from ladder.experiment.sheet import RunFiles, Sheet
from ladder.storage import records
from ladder.storage.records import STATE, OutputRecord


class Survey:
    """The state of a results folder. Each output is looked at once, when it is first asked about."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self.damaged: list[str] = []  # files that are missing, not as they were written, or on a damaged record
        self.adopted: list[OutputRecord] = []  # records that were vouched for, with the keys to be written
        self._current: dict[Node, OutputRecord | None] = {}
        fingerprint.load_cache(results / STATE)

    def record(self, node: Node) -> OutputRecord | None:
        """The output's record, if the output is current."""
        if node not in self._current:
            for unjudged in upstream([node], known=self._current):
                inputs = [self._current[needed] for needed in unjudged.needs]
                self._current[unjudged] = self._judge(unjudged, inputs)
        return self._current[node]

    def forget(self, node: Node) -> None:
        """Look again next time, as it has been made since."""
        del self._current[node]

    def is_current(self, node: Node) -> bool:
        return self.record(node) is not None

    def _judge(self, node: Node, inputs: list[OutputRecord | None]) -> OutputRecord | None:
        record = records.read(self.results, node.output)
        if record is None:
            if ownership.has_damaged_record(self.results, node.output):
                self.damaged += ownership.files_of(self.results, node.output)
            return None
        if record.key == records.VOUCHED_FOR and all(inputs):
            record = replace(record, key=node.key, inputs=records.inputs_hash(inputs))
            self.adopted.append(record)
        broken = record.broken(self.results)
        fits = all(inputs) and record.key == node.key and record.inputs == records.inputs_hash(inputs)
        self.damaged += [path for path in broken if fits or (self.results / path).exists()]
        return record if fits and not broken else None

    def stale(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in nodes if not self.is_current(node)]

    def has_failed(self, node: Node) -> bool:
        """Whether its last try failed: only then does its log say anything."""
        try:
            return not self.is_current(node) and os.stat(f"{self.results}/{node.log}").st_size > 0  # noqa: PTH116
        except OSError:
            return False

    def failure_log(self, nodes: Iterable[Node]) -> Path | None:
        """That of the first of them to have failed."""
        return next((self.results / node.log for node in nodes if self.has_failed(node)), None)

    def status(self, run: RunNodes, until_level: int | None = None) -> str:
        if not self.stale([run.model(until_level)] if until_level else [run.evaluation, run.bounds]):
            return "done"
        # Only a job whose inputs are there can have been tried.
        ready = [node for node in self.stale(run.until(until_level)) if all(map(self.is_current, node.needs))]
        return "failed" if any(map(self.has_failed, ready)) else "incomplete"

    def has_appeared(self, node: Node) -> bool:
        """Whether it is current. This is cheap enough to ask again and again: it reads no file until that is made."""
        record = records.read(self.results, node.output)
        return record is not None and record.key == node.key and self.is_current(node)

    def changes(self, node: Node) -> set[str]:
        """Which of its "code", "params" and "input" differ from those that it was made with."""
        record = records.read(self.results, node.output)
        if record is None:
            return set()
        inputs = records.inputs_hash(records.read(self.results, needed.output) for needed in node.needs)
        old_code, _, old_settings = record.key.partition("-")
        code, _, settings = node.key.partition("-")
        differs = {"code": old_code != code, "params": old_settings != settings, "input": record.inputs != inputs}
        return set(filter(differs.get, differs))

    def sheet(self, plan: Plan, name: str, command: str = "") -> Sheet:
        files = []
        for run, nodes in zip(plan.experiments[name].runs, plan.runs[name], strict=True):
            outputs = (nodes.samples, nodes.model(plan.until_level), nodes.evaluation, nodes.bounds)
            status = self.status(nodes, plan.until_level)
            samples, model, evaluation, bounds = (self.results / node.output for node in outputs)
            log = self.failure_log(nodes.until(plan.until_level)) if status == "failed" else None
            files.append(RunFiles(run, status, samples, model, evaluation, bounds, log))
        unfinished = any(run.status != "done" for run in files)
        return Sheet(plan.experiments[name], tuple(files), command if unfinished else "")

    def report(self, plan: Plan, forced: Container[Node] = ()) -> Node:
        """The page also shows experiments that were not asked for, if they are current and not `forced`."""
        staying = {
            name for name, section in plan.sections.items() if self.is_current(section) and section not in forced
        }
        shown = [name for name in plan.sections if name in plan.selected or name in staying]
        page = plan.page(shown)
        if plan.until_level is None or (len(staying) == len(shown) and self.is_current(page)):
            return page
        return plan.partial()

    def damage_notes(self, keep_copies: bool = False) -> list[str]:
        notes = []
        for path in self.damaged:
            there = (self.results / path).is_file()
            note = f"{self.results / path} is {'damaged or edited' if there else 'missing'}, and has to be made again."
            if keep_copies and there:
                note += f" A copy is kept as {records.keep_copy(self.results, path)}."
            notes.append(note)
        return notes

    def other_versions(self) -> Mapping[str, int]:
        """How many current outputs came from each other set of library versions."""
        counts = Counter(record.versions for record in self._current.values() if record)
        return {versions: count for versions, count in counts.items() if versions != records.library_versions()}
