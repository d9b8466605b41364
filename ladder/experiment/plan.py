"""Every file that a config asks for, with the step that makes it and the stamps that it depends on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ladder import __version__
from ladder.errors import LadderError, suggestion
from ladder.experiment.config import Config, Experiment
from ladder.experiment.fingerprint import fingerprint
from ladder.experiment.freshness import changed_stamps, stale_outputs
from ladder.experiment.run import Run, digest
from ladder.experiment.step import Step

STATE = ".ladder"


@dataclass(frozen=True)
class RunSteps:
    """A run's steps in order: samples, decomposition, levels, evaluation, bounds."""

    run: Run
    steps: tuple[Step[Run], ...]

    def of(self, stage: str) -> list[Step[Run]]:
        return [step for step in self.steps if step.stage == stage]

    def file(self, stage: str) -> Path:
        return self.of(stage)[-1].output

    def until(self, level: int) -> "RunSteps":
        last = min(level, self.run.scales.depth)
        return replace(self, steps=self.steps[: 1 + [step.level for step in self.steps].index(last)])

    def status(self, stale: set[Path]) -> str:
        waiting = [step for step in self.steps if step.output in stale]
        return "done" if not waiting else "failed" if any(step.failed for step in waiting) else "incomplete"


@dataclass(frozen=True)
class Sheet:
    """An experiment and the steps of each of its runs."""

    experiment: Experiment
    runs: tuple[RunSteps, ...]


class Plan:
    def __init__(self, config: Config, only: Sequence[str] = (), until_level: int | None = None) -> None:
        self.config, self.results, self.until_level = config, config.results, until_level
        self.lock_file = self.results / STATE / "lock"
        names = [experiment.name for experiment in config.experiments] + ["paper"] * config.reproduce_paper
        for name in only:
            if name not in names:
                raise LadderError(f"the config has no experiment {name!r}. {suggestion(name, names)}")
        self.selected = [name for name in names if not only or name in only]
        self.steps: dict[Path, Step] = {}
        self.stamps: dict[Path, str] = {}
        self._variants: dict[str, dict[tuple, RunSteps]] = {}
        self.sheets = {each.name: Sheet(each, tuple(map(self._add_run, each.runs))) for each in config.experiments}
        self.sections = {name: self._add_section(name) for name in names}
        # The report also shows experiments that were not asked for, if they are up to date.
        stale = self.stale() if only else set()
        shown = {name: path for name, path in self.sections.items() if name in self.selected or path not in stale}
        stamp = self._stamp(self.results / STATE / "report.stamp", "report", list(shown), __version__)
        self.report = self._add("report", shown, self.results / "report.html", shown | {"/stamp": stamp}).output

    def _add(self, stage: str, subject: Any, output: Path, inputs: dict[str, Path], level: int = 0) -> Step:
        return self.steps.setdefault(output, Step(stage, subject, output, inputs, level))

    def _stamp(self, path: Path, stage: str, *settings: Any, layer: str | None = None) -> Path:
        self.stamps[path] = f"code {fingerprint(stage, layer)}\nsettings {digest(settings)}\n"
        return path

    def _code(self, stage: str, layer: str | None = None) -> Path:
        name = stage if layer is None else f"{stage}-{digest(layer)}"
        return self._stamp(self.results / STATE / f"{name}.stamp", stage, layer=layer)

    def _add_run(self, run: Run) -> RunSteps:
        settings, variants = run.settings, self._variants.setdefault(run.run_id, {})
        measured = (settings.evaluation_points, settings.timing)
        if (key := (*measured, settings.delta, settings.holdout)) in variants:
            return replace(variants[key], run=run)
        folder = self.results / "runs" / run.run_id
        steps = [
            self._add("samples", run, self.results / "data" / f"{run.data_id}.nc", {"stamp": self._code("samples")})
        ]
        shared = {"samples": steps[0].output}
        if run.rows is None:
            steps.append(self._add("decompose", run, folder / "decomposition.nc", {"stamp": self._code("decompose")}))
            shared["decomposition"] = steps[-1].output
        inputs = shared | {"stamp": self._code("train", run.recipe.layer)}  # type: ignore[arg-type]
        for level in range(0 if run.auto else 1, run.scales.depth + 1):
            steps.append(self._add("train", run, folder / f"level_{level}.nc", inputs, level))
            inputs = inputs | {"below": steps[-1].output}
        inputs = shared | {"model": steps[-1].output}
        # One run can be measured in several ways by one config; the first gets the plain names.
        suffix = f"-{digest(key)}" if variants else ""
        for stage, name, own in (("evaluate", "evaluation", measured), ("bounds", "bounds", key)):
            stamp = self._stamp(folder / f".{name}{suffix}.stamp", stage, own)
            steps.append(self._add(stage, run, folder / f"{name}{suffix}.nc", inputs | {"stamp": stamp}))
            inputs = inputs | {"evaluation": steps[-1].output}
        return variants.setdefault(key, RunSteps(run, tuple(steps)))

    def _add_section(self, name: str) -> Path:
        """The steps that lead to one section of the report."""
        folder, state = self.results / name, self.results / STATE / "experiments" / name
        if name == "paper":
            claims = self._add("claims", None, folder / "claims.nc", {"stamp": self._code("claims")}).output
            return self._add(
                "paper", None, folder / "section.json", {"claims": claims, "stamp": self._code("paper")}
            ).output
        sheet = self.sheets[name]
        experiment, finals = sheet.experiment, [each.file("bounds") for each in sheet.runs]
        axes = [(axis.name, list(axis.columns.items())) for axis in experiment.axes]
        runs = hashlib.sha256(
            repr([(each.run, final.name) for each, final in zip(sheet.runs, finals, strict=True)]).encode()
        )
        stamp = self._stamp(state / "summary.stamp", "summarise", axes, runs.hexdigest())
        summary = self._add("summarise", sheet, folder / "summary.nc", {str(f): f for f in finals} | {"stamp": stamp})
        stamp = self._stamp(state / "figures.stamp", "figures", experiment.description, experiment.show)
        return self._add("figures", sheet, folder / "section.json", {"summary": summary.output, "stamp": stamp}).output

    def stale(self) -> set[Path]:
        """What would have to be made again, whether or not the stamps have been written yet."""
        return stale_outputs(self.steps.values(), changed_stamps(self.stamps))

    def runs(self) -> list[RunSteps]:
        """The runs asked for, each once, and only as far as they are asked for."""
        chosen = {
            each.file("bounds"): each for name in self.selected if name != "paper" for each in self.sheets[name].runs
        }
        return [each if self.until_level is None else each.until(self.until_level) for each in chosen.values()]

    def reporting_steps(self) -> list[Step]:
        """The steps asked for that come after the runs, in order."""
        if self.until_level is not None:
            return []
        folders = {self.results / name for name in self.selected}
        return [step for path, step in self.steps.items() if path.parent in folders or path == self.report]

    def wanted(self) -> list[Step]:
        """Every step asked for, in order."""
        steps = [step for each in self.runs() for step in each.steps] + self.reporting_steps()
        return list(dict.fromkeys(steps))
