"""What the Snakefile and its rules talk to: their paths, inputs, resources and bodies."""

import json
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ladder.experiment.engine import batches
from ladder.experiment.engine.adapter import Snakemake, as_input, for_report, job_failure
from ladder.experiment.engine.batches import Cost, estimate
from ladder.experiment.engine.plan import PATTERNS, Node
from ladder.experiment.engine.progress import say
from ladder.experiment.engine.request import Request, read_request
from ladder.experiment.engine.session import Session, leaving_on_error
from ladder.storage.records import STATE


def _literally(text: str) -> str:
    """A regular expression for it, without the commas and braces that end a wildcard's constraint."""
    return "".join(c if c.isalnum() else f"\\U{ord(c):08x}" for c in text)


def _bring_to_present(paths: Sequence[str]) -> None:
    """Snakemake fails a job whose output is older than an input, as it is if the input is dated in the future."""
    for path in map(Path, paths):
        if path.stat().st_mtime > time.time():
            path.touch()


def _escaped(caption: str) -> str:
    """Snakemake reads a caption as a Jinja template and then as reStructuredText; escaped, it is neither."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(caption.split())) + "\n"


def _flagged_figures(section: Path, captions: Path) -> dict[str, Any]:
    """The section's figures by name, flagged for the report. Their captions go to the folder `captions`."""
    flagged = {}
    for figure in json.loads(section.read_bytes())["figures"]:
        caption = captions / f"{section.parent.name}.{figure['file']}.rst"
        caption.write_text(_escaped(figure["caption"]), encoding="utf-8")
        path = section.with_name(figure["file"])
        flagged[path.name] = for_report(path, caption, section.parent.name, {"figure": path.stem})
    return flagged


class Driver:
    def __init__(self, snakemake: Snakemake, request: Request) -> None:
        self._snakemake, self._session = snakemake, Session(snakemake, request)
        self._costs: dict[str, Cost] = {}  # by run id
        if snakemake.is_main:
            self._session.take_charge()
            for note in self._session.plan.config.notes:
                say(f"Warning: {note}")
            request = replace(request, results=request.results or str(self._session.plan.results))
            request.pass_to_jobs(snakemake)
        self._request = request

    @classmethod
    def of(cls, workflow: Any, config: dict[str, Any]) -> "Driver":
        """Load and check the config, or leave with one message before any job starts."""
        snakemake = Snakemake(workflow)
        with leaving_on_error():
            request = read_request(snakemake, config)
            key = (repr(request), snakemake.placed(str(Path(request.results, STATE))))
            return snakemake.once(key, lambda: cls(snakemake, request))

    def result(self, pattern: str) -> str:
        return str(Path(self._request.results, pattern))

    def log(self, pattern: str) -> str:
        return self.result(f"{STATE}/logs/{pattern}")

    def experiment_names(self) -> str:
        """A regular expression, so that our rules claim no file in a folder of the user's."""
        if not self._snakemake.is_main:  # it is told which job to run
            return "[^/]+"
        return "|".join(map(_literally, self._session.plan.experiments)) or re.escape("/")

    def _node(self, stage: str, wildcards: Any) -> Node:
        with leaving_on_error():
            return self._session.schedule.node(PATTERNS[stage].format_map(dict(wildcards.items())))

    def needs(self, stage: str, name: str | None = None) -> Callable[[Any], list[Any]]:
        """The input function for the stage's input of that name. A stage with no inputs gives no name."""
        return lambda wildcards: self._session.schedule.inputs(self._node(stage, wildcards).inputs.get(name or "", ()))

    def users_files(self, wildcards: Any) -> list[Any]:
        """The config, and the tables and models that it names."""
        config = self._request.config
        named = sorted(self._session.plan.config.input_files())
        return self._session.schedule.users_files([Path(config), *named] if isinstance(config, str) else named)

    @cached_property
    def _captions(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory()

    def figures(self, wildcards: Any) -> list[Any]:
        """The figures and tables that come with the sections. As inputs they matter only to flags such as --report."""
        schedule, inputs = self._session.schedule, []
        for section in schedule.finished_sections():
            path, record = Path(schedule.path(section)), schedule.survey.record(section)
            assert record is not None
            flagged = _flagged_figures(path, Path(self._captions.name))
            others = [name for name in record.files if name not in flagged and name != path.name]
            inputs += [*flagged.values(), *(as_input(str(path.with_name(name))) for name in others)]
        return inputs

    def megabytes(self, stage: str) -> Any:
        return self._resource(stage, lambda cost, attempt: cost.megabytes(attempt=attempt))

    def minutes(self, stage: str) -> Any:
        return self._resource(stage, Cost.minutes)

    def _resource(self, stage: str, amount: Callable[[Cost, int], int]) -> Any:
        """A job may take what its whole run takes. Where nothing limits it, a sweep is spared the estimates."""
        if not self._snakemake.limits_resources:
            return amount(Cost(), 1)
        return lambda wildcards, attempt: amount(self._cost(self._node(stage, wildcards)), attempt)

    def _cost(self, node: Node) -> Cost:
        run_id = node.subject.run_id
        if run_id not in self._costs:
            self._costs[run_id] = estimate(node.subject)
        return self._costs[run_id]

    def run(self, stage: str, wildcards: Any, input: Sequence[str]) -> None:
        """Have a worker call `execute` in the stage's module."""
        _bring_to_present(input)
        error = self._session.run(self._node(stage, wildcards))
        if error:
            raise job_failure(error)

    @staticmethod
    def run_batch(manifest: str, marker: str, threads: int) -> None:
        if not batches.run_batch(manifest, marker, threads):
            raise job_failure("some runs of this batch failed")
