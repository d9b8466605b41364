"""The one file that reads or sets Snakemake's internals. tests/workflow/test_adapter.py tests each name it uses."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient, report
from snakemake.logging import logger
from snakemake.settings.enums import RerunTrigger
from snakemake.sourcecache import LocalSourceFile
from snakemake.utils import available_cpu_count

__all__ = ["Snakemake", "WorkflowError", "ancient", "for_report"]

_UNLIMITED_JOBS = 100_000  # as in profiles/default


def for_report(path: Path, caption: Path, category: str, labels: Mapping[str, str]) -> Any:
    """The path, flagged for `snakemake --report`."""
    return report(str(path), caption=LocalSourceFile(str(caption)), category=category, labels=labels)


class Snakemake:
    """The Snakemake process that reads our Snakefile."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_main: bool = workflow.is_main_process  # as against one that was started to run a single job
        self.is_module = not workflow.modifier.is_main_snakefile()  # of someone else's Snakefile

    # Known while the Snakefile is read.

    @property
    def config_files(self) -> list[Path]:
        return list(map(Path, self._workflow.config_settings.configfiles))

    @property
    def config_values(self) -> Mapping[str, Any]:
        """Those after --config."""
        return self._workflow.config_settings.config

    @property
    def snakefile_folder(self) -> Path:
        return Path(self._workflow.basedir)

    @property
    def is_dry_run(self) -> bool:
        return self._workflow.output_settings.dryrun

    @property
    def is_verbose(self) -> bool:
        return self._workflow.output_settings.verbose

    @property
    def submissions(self) -> int | None:
        """How many jobs may be on a cluster at once."""
        return self._workflow.resource_settings.nodes

    @property
    def limits_resources(self) -> bool:
        """Whether a job's memory or time can matter: to a cluster, or under --resources."""
        limited = {name for name in self._workflow.global_resources if not name.startswith("_")}
        return self.submissions is not None or bool(limited)

    def use_all_cores_by_default(self) -> None:
        """`cores: all` in a profile would also cap the threads of cluster jobs, which always come with --jobs."""
        if self._workflow.resource_settings.cores is None and self.submissions is None:
            self._workflow.resource_settings.cores = self._workflow.global_resources["_cores"] = available_cpu_count()

    # Known once Snakemake asks for a job's inputs.

    @property
    def is_executing(self) -> bool:
        """As against drawing a graph or writing a report. A dry run counts."""
        return self._workflow.executor_plugin is not None

    @property
    def is_touching(self) -> bool:
        return self.is_executing and self._workflow.executor_plugin.common_settings.touch_exec

    @property
    def is_writing(self) -> bool:
        return self.is_executing and self.is_main and not (self._workflow.dryrun or self.is_touching)

    @property
    def uses_cluster(self) -> bool:
        return self._workflow.non_local_exec

    @property
    def targets(self) -> list[str]:
        return list(self._workflow.dag_settings.targets)

    @property
    def is_forcing(self) -> bool:
        asked = self._workflow.dag_settings
        return bool(asked.forceall or asked.forcerun or asked.forcetargets)

    @property
    def compares_inputs(self) -> bool:
        """Whether it reruns a job whose list of inputs differs from last time's."""
        return RerunTrigger.INPUT in self._workflow.rerun_triggers

    @property
    def latency(self) -> float:
        """How many seconds a file may take to show."""
        return self._workflow.execution_settings.latency_wait

    def force(self, paths: Iterable[str]) -> None:
        self._workflow.dag.forcefiles.update(paths)

    def omit(self, paths: Iterable[str]) -> None:
        self._workflow.dag.omitfiles.update(paths)

    def lift_rate_limit(self) -> None:
        """Under any limit, each round of jobs starts a timer thread that starts another round, and these pile up."""
        scheduling = self._workflow.scheduling_settings
        if scheduling.max_jobs_per_timespan and scheduling.max_jobs_per_timespan.max_jobs == _UNLIMITED_JOBS:
            scheduling.max_jobs_per_timespan = None
        if scheduling.subsample:  # one round must be able to fill every core
            cores = self._workflow.resource_settings.cores or 0
            scheduling.subsample = max(scheduling.subsample, cores, self.submissions or 0)

    # Known once the graph of jobs is built.

    def count_jobs(self) -> int:
        """Those that this command runs, and that make a file."""
        return sum(bool(job.output) for job in self._workflow.dag.needrun_jobs(exclude_finished=False))

    @staticmethod
    def hide_job_messages() -> None:
        logger.addFilter(
            lambda record: record.levelno >= logging.WARNING and getattr(record, "event", "") != "job_error"
        )
