"""The one file that reads or sets Snakemake's internals. tests/workflow/test_adapter.py tests each name it uses."""

import argparse
import logging
import sys
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from snakemake import cli
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.exceptions import WorkflowError
from snakemake.io import ancient, flag, report
from snakemake.path_modifier import PATH_MODIFIER_FLAG
from snakemake.settings.types import SharedFSUsage
from snakemake.sourcecache import LocalSourceFile
from snakemake.utils import available_cpu_count

Made = TypeVar("Made")

WORKING_FOLDER_ADVICE = "Snakemake keeps its own files there: choose another working folder with --directory"
_UNLIMITED_JOBS = 100_000  # as in profiles/default
_OWN_HANDLERS = ("DefaultStreamHandler", "DefaultLogFileHandler")  # as against those of logger plug-ins
_OVERVIEW = ("run_info", "resources_info")  # the events that say once what is about to run


def flag_actions() -> list[argparse.Action]:
    """Each of Snakemake's flags, its plug-ins' too."""
    return [action for action in cli.get_argument_parser()._actions if action.option_strings]


def find_profile(name: str) -> str | None:
    """The user's or the site's profile of that name, even where a folder here that is no profile has the name too."""
    folders = cli.get_appdirs()
    for place in (name, Path(folders.user_config_dir, name), Path(folders.site_config_dir, name)):
        if cli.get_profile_dir(str(place)):
            return str(place)
    return None


def become_snakemake(arguments: list[str]) -> NoReturn:
    sys.argv[1:] = arguments
    sys.exit(cli.main(arguments))


def job_failure(message: str) -> Exception:
    """What a job raises to fail without a traceback."""
    return WorkflowError(message)


def as_input(path: str, old: bool = False) -> Any:
    """A path to which a module's `prefix:` has been applied already. The time of an `old` one triggers nothing."""
    placed = flag(path, PATH_MODIFIER_FLAG)
    return ancient(placed) if old else placed


def for_report(path: Path, caption: Path, category: str, labels: Mapping[str, str]) -> Any:
    """The path, flagged for `snakemake --report`."""
    return report(as_input(str(path)), caption=LocalSourceFile(str(caption)), category=category, labels=labels)


class Snakemake:
    """The Snakemake process that reads our Snakefile."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._has_executed = workflow, False
        self.is_main: bool = workflow.is_main_process  # as against one that was started to run a single job
        self.is_module = not workflow.modifier.is_main_snakefile()  # of someone else's Snakefile
        self.placed: Callable[[str], str] = workflow.modifier.path_modifier.replace_prefix  # by a module's `prefix:`

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Snakemake reads a module again for each `use rule`, and all of them must get the same object."""
        made = vars(self._workflow).setdefault("ladder_objects", {})
        if key not in made:
            made[key] = make()
        return made[key]

    @property
    def graph(self) -> "Graph":
        return Graph(self._workflow)

    @property
    def config_files(self) -> list[Path]:
        return list(map(Path, self._workflow.config_settings.configfiles))

    @property
    def config_values(self) -> Mapping[str, Any]:
        """Those after --config."""
        return self._workflow.config_settings.config

    @property
    def config_pairs(self) -> list[str]:
        """The same as they were typed, KEY=VALUE. Snakemake's reading of them takes `null` for text."""
        return list(self._workflow.config_settings.config_args)

    @property
    def snakefile_folder(self) -> Path:
        return Path(self._workflow.basedir)

    @property
    def is_dry_run(self) -> bool:
        return self._workflow.output_settings.dryrun

    @property
    def submissions(self) -> int | None:
        """How many jobs may be on a cluster at once."""
        return self._workflow.resource_settings.nodes

    @property
    def limits_resources(self) -> bool:
        """Whether a job's memory or time can matter: to a cluster, or under --resources."""
        limited = {name for name in self._workflow.global_resources if not name.startswith("_")}
        return self.submissions is not None or bool(limited)

    def flags_in_force(self) -> set[str]:
        """Of those that ladder refuses. The last two are known only once the Snakefile has been read."""
        storage, remote = self._workflow.storage_settings, self._workflow.remote_execution_settings
        given = {
            "--all-temp": storage.all_temp,
            "--default-storage-provider": storage.default_storage_provider,
            "--export-cwl": any(word.startswith("--export-c") for word in sys.argv),  # Snakemake keeps no trace of it
            "--immediate-submit": remote is not None and remote.immediate_submit,
            "--shared-fs-usage": self.uses_cluster and SharedFSUsage.INPUT_OUTPUT not in storage.shared_fs_usage,
        }
        return {name for name, value in given.items() if value}

    def use_all_cores_by_default(self) -> None:
        """`cores: all` in a profile would also cap the threads of cluster jobs, which always come with --jobs."""
        if self._workflow.resource_settings.cores is None and self.submissions is None:
            self._workflow.resource_settings.cores = self._workflow.global_resources["_cores"] = available_cpu_count()

    def pass_to_jobs(self, values: Mapping[str, str], variables: Iterable[str]) -> None:
        """Write config values and environment variables into each job's command, which no scheduler drops."""
        config = self._workflow.config_settings
        config.config_args = [*config.config_args, *(f"{key}={value}" for key, value in values.items())]
        self._workflow.envvars.update(variables)

    def surround(
        self, building: Callable[[], AbstractContextManager[None]], running: Callable[[], AbstractContextManager[None]]
    ) -> None:
        """Build each graph of jobs inside `building`, and all of an execution inside `running`.

        Unlike `onstart` and its kin, this also holds in a module and under --no-hooks.
        """
        build, execute = self._workflow._build_dag, self._workflow.execute

        def surrounded(*arguments: Any, **options: Any) -> None:
            try:
                with running():
                    if execute(*arguments, **options) is False:  # Snakemake itself would go on to report success
                        raise WorkflowError("The files after --wait-for-files did not come.")
            finally:
                self._has_executed = True

        self._workflow._build_dag, self._workflow.execute = building()(build), surrounded  # type: ignore[operator]

    # Known once Snakemake has begun to build a graph.

    @property
    def is_executing(self) -> bool:
        """As against drawing a graph or writing a report. A dry run counts."""
        return self._workflow.executor_plugin is not None and not self._has_executed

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
    def latency(self) -> float:
        """How many seconds a file may take to show."""
        return self._workflow.execution_settings.latency_wait

    def tune_scheduler(self) -> None:
        """Under any rate limit, each round of jobs starts a timer thread that starts another, and these pile up."""
        scheduling = self._workflow.scheduling_settings
        if scheduling.max_jobs_per_timespan and scheduling.max_jobs_per_timespan.max_jobs == _UNLIMITED_JOBS:
            scheduling.max_jobs_per_timespan = None
        if scheduling.prioritytargets:  # a random sample of the ready jobs would seldom hold them
            scheduling.subsample = None
        elif scheduling.subsample:  # one round must be able to fill every core
            cores = self._workflow.resource_settings.cores or 0
            scheduling.subsample = max(scheduling.subsample, cores, self.submissions or 0)

    def hiding_job_messages(self) -> AbstractContextManager[None]:
        """Unless a flag asks for them."""
        output = self._workflow.output_settings

        def is_shown(record: logging.LogRecord) -> bool:
            event = getattr(record, "event", "")
            if event == "job_error":
                return output.show_failed_logs
            return output.verbose or record.levelno >= logging.WARNING or event in _OVERVIEW

        return self._showing_only(is_shown)

    def hiding_all_is_done(self) -> AbstractContextManager[None]:
        """Snakemake says that everything is up to date whenever it has no job to run."""
        return self._showing_only(lambda record: record.msg != NOTHING_TO_BE_DONE_MSG)

    @contextmanager
    def _showing_only(self, is_shown: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
        """In the terminal and Snakemake's log. Logger plug-ins get every message."""
        handlers = self._workflow.logger_manager.logger.handlers
        handlers = [handler for handler in handlers if handler.name in _OWN_HANDLERS]
        for handler in handlers:
            handler.addFilter(is_shown)
        yield
        for handler in handlers:
            handler.removeFilter(is_shown)


def _output(job: Any) -> str:
    """Its first, by which we know our jobs."""
    return str(job.output[0]) if job.output else ""


class Graph:
    """Snakemake's graph of jobs. Wherever a method takes `ours`, that holds the first outputs of our jobs."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._dag = workflow, workflow.dag

    # What the command asks for.

    @property
    def names_targets(self) -> bool:
        asked = self._workflow.dag_settings
        return bool(asked.targets or asked.target_jobs)

    @property
    def target_files(self) -> set[str]:
        """With those after --forcerun, --prioritize and --until."""
        return set(self._dag.targetfiles)

    @property
    def names_rules(self) -> bool:
        """As targets, or as the only ones that may run."""
        asked = self._workflow.dag_settings
        return bool(asked.target_jobs or asked.allowed_rules or any(map(self._workflow.is_rule, asked.targets)))

    @property
    def given_jobs(self) -> set[str]:
        """The outputs of the job, or the group of jobs, that a process other than the main one is to run."""
        specs, find = self._workflow.dag_settings.target_jobs, self._workflow.get_rule
        return {path.apply_wildcards(spec.wildcards_dict) for spec in specs for path in find(spec.rulename).output}

    @property
    def is_cut(self) -> bool:
        """Whether a flag leaves jobs out by their place in the graph."""
        asked = self._workflow.dag_settings
        return bool(asked.until or asked.omit_from or asked.batch)

    def files_after(self, name: str) -> set[str]:
        """--forcerun stands for all the flags that force."""
        return set({"--forcerun": self._dag.forcefiles, "--prioritize": self._dag.priorityfiles}[name])

    def flags_on(self, path: str) -> set[str]:
        """The flags that name the rule which makes that file."""
        resources, groups = self._workflow.resource_settings, self._workflow.group_settings
        named = {
            "--forcerun": {rule.name for rule in self._dag.forcerules},
            "--prioritize": {rule.name for rule in self._dag.priorityrules},
            "--set-resources": resources.overwrite_resources,
            "--set-threads": resources.overwrite_threads,
            "--groups": groups and groups.overwrite_groups,
            "--consider-ancient": self._workflow.workflow_settings.consider_ancient,
            "--cache": self._workflow.workflow_settings.cache,
        }
        makers = {rule.name for rule in self._workflow.rules if rule.is_producer(path)}
        return {name for name, rules in named.items() if makers.intersection(rules or ())}

    def can_make(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self._dag.rules)

    # Before and while it is built.

    def redirect(self, declared: Callable[[str], str]) -> None:
        """Take each file to be made by the job that declares `declared(file)`."""
        find = self._dag.file2jobs

        async def find_declared(file: str, wildcards_dict: Any = None) -> Any:
            output = declared(file)
            return await (find(file, wildcards_dict) if output == file else find(output))

        self._dag.file2jobs = find_declared
        for files in (self._dag.forcefiles, self._dag.priorityfiles, self._dag.untilfiles, self._dag.omitfiles):
            files.update(list(map(declared, files)))

    def force(self, paths: Iterable[str]) -> None:
        self._dag.forcefiles.update(paths)

    def omit(self, paths: Iterable[str]) -> None:
        self._dag.omitfiles.update(paths)

    def ignore_metadata(self, ours: Container[str]) -> None:
        """Snakemake would rerun a job whose list of inputs has changed, as ours do with what is stale."""
        has_metadata = self._workflow.persistence.has_metadata
        self._workflow.persistence.has_metadata = lambda job: _output(job) not in ours and has_metadata(job)

    # Once it is built.

    def apply_until(self, ours: Container[str]) -> None:
        """Snakemake never starts what follows a job that --until names, even another such, as the next level is."""
        if self._workflow.dag_settings.until or self._dag.omitrules or self._dag.omitfiles:
            self._dag.cleanup()
        for job in filter(lambda job: _output(job) in ours, self._dag.jobs):
            self._dag.untilrules.discard(job.rule.name)
            self._dag.untilfiles.difference_update(job.output)

    def outputs_to_make(self) -> list[str]:
        return [_output(job) for job in self._dag.needrun_jobs(exclude_finished=False) if job.output]

    def replace_jobs(self, outputs: Container[str], markers: Sequence[str]) -> None:
        """Take the jobs of `outputs` out. What needed them waits for the jobs that make `markers`."""
        dag, run = self._dag, self._workflow.async_run
        replaced = {job for job in dag.jobs if _output(job) in outputs}
        waiting = {later for job in replaced for later in dag.depending[job]} - replaced
        for job in replaced:
            dag.delete_job(job, recursive=False)
        self.force(markers)
        for marker in markers:
            batch = run(dag.update(run(dag.file2jobs(marker)), file=marker))
            dag.targetjobs.add(batch)
            for later in waiting:
                dag._dependencies[later][batch].update(batch.output)
                dag.depending[batch][later].update(batch.output)
        dag.cleanup()
        run(dag.update_needrun())

    def forget_files(self) -> None:
        """Snakemake remembers which files were there, and takes one that has gone since for write-protected."""
        self._workflow.iocache.deactivate()

    def delegate_deletion(self, ours: Container[str], delete: Callable[[list[str], bool], None]) -> None:
        """--delete-all-output hands our jobs' outputs to `delete`, with whether it is a dry run."""
        clean = self._dag.clean

        async def clean_the_rest(only_temp: bool = False, dryrun: bool = False) -> None:
            jobs = [job for job in self._dag.jobs if _output(job) in ours]
            if not only_temp:
                delete(list(map(_output, jobs)), dryrun)
            for job in jobs:
                self._dag.delete_job(job, recursive=False)
            await clean(only_temp=only_temp, dryrun=dryrun)

        self._dag.clean = clean_the_rest

    def delegate_changes(self, ours: Container[str], has_changed: Callable[[str, str], bool]) -> None:
        """--list-changes asks `has_changed` about each of our jobs' outputs, and "code", "params" or "input"."""
        changes = self._dag.get_outputs_with_changes

        async def with_ours(kind: Any) -> list[str]:
            jobs = [job for job in self._dag.jobs if _output(job) in ours]
            changed = {path: has_changed(_output(job), str(kind)) for job in jobs for path in job.output}
            of_others = [path for path in await changes(kind) if path not in changed]
            return [*of_others, *filter(changed.get, changed)]

        self._dag.get_outputs_with_changes = with_ours
