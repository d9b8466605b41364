"""Every file that a config asks for, with the job that makes it and the stamps that it depends on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ladder import __version__
from ladder.errors import LadderError, suggestion
from ladder.experiment.config import Config, Experiment
from ladder.experiment.config.run import Run, digest
from ladder.experiment.config.settings import Role
from ladder.experiment.config.sweep import describe
from ladder.experiment.engine.fingerprint import fingerprint
from ladder.experiment.engine.freshness import changed_stamps, stale_outputs
from ladder.experiment.engine.worker import stage_module
from ladder.experiment.stages.job import Assessment, Job, Sampling

STATE = ".ladder"


@dataclass(frozen=True)
class RunJobs:
    """A run's jobs in order: samples, decomposition, levels, evaluation, bounds."""

    run: Run
    jobs: tuple[Job, ...]

    def of(self, stage: str) -> list[Job]:
        return [job for job in self.jobs if job.stage == stage]

    def file(self, stage: str) -> Path:
        return self.of(stage)[-1].output

    def until(self, level: int) -> "RunJobs":
        last = min(level, self.run.scales.depth)
        return replace(self, jobs=self.jobs[: 1 + [job.level for job in self.jobs].index(last)])

    def status(self, stale: set[Path]) -> str:
        waiting = [job for job in self.jobs if job.output in stale]
        return "done" if not waiting else "failed" if any(job.failed for job in waiting) else "incomplete"


@dataclass(frozen=True)
class Sheet:
    """An experiment and the jobs of each of its runs."""

    experiment: Experiment
    runs: tuple[RunJobs, ...]


class Plan:
    def __init__(self, config: Config, only: Sequence[str] = (), until_level: int | None = None) -> None:
        self.config, self.results, self.until_level = config, config.results, until_level
        self.lock_file = self.results / STATE / "lock"
        names = [experiment.name for experiment in config.experiments] + ["paper"] * config.reproduce_paper
        for name in only:
            if name not in names:
                raise LadderError(f"the config has no experiment {name!r}. {suggestion(name, names)}")
        self.selected = [name for name in names if not only or name in only]
        self.jobs: dict[Path, Job] = {}
        self.stamps: dict[Path, str] = {}
        self._variants: dict[str, dict[tuple, RunJobs]] = {}
        self.sheets = {each.name: Sheet(each, tuple(map(self._add_run, each.runs))) for each in config.experiments}
        self.sections = {name: self._add_section(name) for name in names}
        # The report also shows experiments that were not asked for, if they are up to date.
        stale = self.stale() if only else set()
        shown = {name: path for name, path in self.sections.items() if name in self.selected or path not in stale}
        stamp = self._stamp(self.results / STATE / "report.stamp", "report", list(shown), __version__)
        self.report = self._add("report", shown, self.results / "report.html", shown | {"/stamp": stamp}).output

    def _add(self, stage: str, subject: Any, output: Path, inputs: dict[str, Path], level: int = 0) -> Job:
        return self.jobs.setdefault(output, Job(stage, subject, output, inputs, level))

    def _stamp(self, path: Path, stage: str, *settings: Any, plugins: tuple[str, ...] = ()) -> Path:
        self.stamps[path] = f"code {fingerprint(stage_module(stage), *plugins)}\nsettings {digest(settings)}\n"
        return path

    def _code(self, stage: str, *plugins: str) -> Path:
        return self._stamp(self.results / STATE / f"{stage}-{digest(plugins)}.stamp", stage, plugins=plugins)

    def _add_run(self, run: Run) -> RunJobs:
        variants, task, truth = self._variants.setdefault(run.run_id, {}), run.task, run.source.truth
        measured, certified = (run.settings.values_of(role) for role in (Role.EVALUATION, Role.CERTIFICATE))
        if (key := (*measured.values(), *certified.values())) in variants:
            return replace(variants[key], run=run)
        folder, given = self.results / "runs" / run.run_id, run.settings
        about = f"run {run.run_id} ({describe({k: v for k, v in given if k in given.model_fields_set})})"
        jobs: list[Job] = []

        def add(stage: str, subject: Any, output: Path, inputs: dict[str, Path], level: int = 0) -> Path:
            jobs.append(self.jobs.setdefault(output, Job(stage, subject, output, inputs, level, about)))
            return output

        sampling = Sampling(run.source, run.scales, run.recipe.origin[0], run.data_settings)
        stamp = self._code("samples", type(run.source).__module__)
        shared = {"samples": add("samples", sampling, self.results / "data" / f"{run.data_id}.nc", {"stamp": stamp})}
        if task.truth is not None:
            stamp = self._code("decompose")
            shared["decomposition"] = add("decompose", task, folder / "decomposition.nc", {"stamp": stamp})
        inputs = shared | {
            "stamp": self._code("train", type(run.recipe.method).__module__, run.recipe.factory.__module__)
        }
        for level in range(0 if run.recipe.method.fits_base else 1, run.scales.depth + 1):
            inputs = inputs | {"previous": add("train", task, folder / f"level_{level}.nc", inputs, level)}
        # One run can be measured in several ways by one config; the first gets the plain names.
        suffix, model = f"-{digest(key)}" if variants else "", inputs["previous"]
        stamp = self._stamp(folder / f".evaluation{suffix}.stamp", "evaluate", measured)
        inputs = {"model": model, "samples": shared["samples"], "stamp": stamp}
        evaluation = add("evaluate", Assessment(task, truth, measured), folder / f"evaluation{suffix}.nc", inputs)
        stamp = self._stamp(folder / f".bounds{suffix}.stamp", "bounds", certified)
        inputs = shared | {"model": model, "evaluation": evaluation, "stamp": stamp}
        add("bounds", Assessment(task, truth, certified), folder / f"bounds{suffix}.nc", inputs)
        return variants.setdefault(key, RunJobs(run, tuple(jobs)))

    def _add_section(self, name: str) -> Path:
        """The jobs that lead to one section of the report."""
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
        return stale_outputs(self.jobs.values(), changed_stamps(self.stamps))

    def runs(self) -> list[RunJobs]:
        """The runs asked for, each once, and only as far as they are asked for."""
        chosen = {
            each.file("bounds"): each for name in self.selected if name != "paper" for each in self.sheets[name].runs
        }
        return [each if self.until_level is None else each.until(self.until_level) for each in chosen.values()]

    def reporting_jobs(self) -> list[Job]:
        """The jobs asked for that come after the runs, in order."""
        if self.until_level is not None:
            return []
        folders = {self.results / name for name in self.selected}
        return [job for path, job in self.jobs.items() if path.parent in folders or path == self.report]

    def wanted(self) -> list[Job]:
        """Every job asked for, in order."""
        jobs = [job for each in self.runs() for job in each.jobs] + self.reporting_jobs()
        return list(dict.fromkeys(jobs))
