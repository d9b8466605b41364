"""Removing what is ours and no longer wanted."""

import contextlib
import re
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ladder.compat.format_1_folders import format_1_in
from ladder.experiment.engine import ownership, records
from ladder.experiment.engine.plan import PAPER, RUN_STAGES, STATE, Node, Plan
from ladder.storage.files import remove_leftovers

_LOCK = re.compile(r"\.(run|[0-9a-f]{12})\.lock")


@dataclass
class Orphans:
    """What ladder wrote in one folder and the config no longer names."""

    folder: str
    whole: bool  # whether the config names nothing at all there
    paths: list[Path] = field(default_factory=list)  # each record comes after its files
    edited: list[Path] = field(default_factory=list)  # on record but changed since, and so left to the user


def _in_folder(plan: Plan, folder: str, whole: bool, spare: Collection[Path]) -> Orphans:
    results, found = plan.results, Orphans(folder, whole)
    kept = [record for record in records.in_folder(results, folder) if record.output in plan.nodes]
    kept_paths = {path for record in kept for path in record.paths} | plan.nodes.keys()
    paths = format_1_in(results).reporting_files(folder) if whole else []
    for output in records.recorded_outputs(results, folder):
        if output in plan.nodes or (results / output).resolve() in spare:
            continue
        if record := records.read(results, output):
            edited = ownership.altered(results, record)
            found.edited += [results / path for path in edited]
            paths += [*(path for path in record.paths if path not in edited), records.place(output)]
        elif ownership.is_cut_short(results, output):
            paths += [*ownership.usual_files(results, output), records.place(output)]
    for path in sorted((results / folder).iterdir()) if folder.partition("/")[0] in ("runs", "data") else ():
        name = f"{folder}/{path.name}"
        is_log = path.suffix == ".log" and ownership.RUN_FILE.fullmatch(name) and f"{name[:-4]}.nc" not in plan.nodes
        if is_log or ownership.is_signed(results, name) or (whole and _LOCK.fullmatch(path.name)):
            paths.insert(0, name)
    found.paths = [results / path for path in dict.fromkeys(paths) if path not in kept_paths]
    found.paths = [path for path in found.paths if path.is_file() and path.resolve() not in spare]
    found.paths += format_1_in(results).stamps(folder) if whole else []
    return found


def _folders(results: Path) -> list[str]:
    runs = [f"runs/{path.name}" for path in results.glob("runs/*") if re.fullmatch("[0-9a-f]{12}", path.name)]
    recorded = [path.parent.name for path in results.glob(f"*/.*{records.SUFFIX}")]
    names = {*runs, "data", PAPER, *recorded, *format_1_in(results).experiments()}
    return sorted(name for name in names if (results / name).is_dir())


def orphans(plan: Plan) -> list[Orphans]:
    """A model that a `start_from` names is never among them."""
    named = {output.rpartition("/")[0] for output in plan.nodes}
    spare = {path.resolve() for path in plan.config.start_files()}
    found = (_in_folder(plan, folder, folder not in named, spare) for folder in _folders(plan.results))
    return [each for each in found if each.paths]


def remove(results: Path, found: Orphans) -> None:
    for path in found.paths:
        path.unlink(missing_ok=True)
    if found.whole:
        format_1_in(results).remove_reporting_files(found.folder)
        remove_leftovers([results / found.folder])
        shutil.rmtree(results / STATE / "logs" / found.folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # the user's own files keep it
            (results / found.folder).rmdir()


def remove_obsolete(plan: Plan, folder: str) -> None:
    """What an experiment of that name wrote when it had another shape, or belonged to another config."""
    format_1_in(plan.results).remove_reporting_files(folder)
    found = records.in_folder(plan.results, folder)
    kept = {path for record in found if record.output in plan.nodes for path in record.paths}
    for output in records.recorded_outputs(plan.results, folder):
        if output not in plan.nodes:
            ownership.remove_output(plan.results, output, kept)


def remove_stale_reports(plan: Plan, stale: Iterable[Node]) -> None:
    """If a run stops early or leaves an experiment out, an old summary must not pass for current."""
    folders = set()
    for node in stale:
        if node.stage not in RUN_STAGES:
            ownership.remove_output(plan.results, node.output)
            folders.add(node.output.rpartition("/")[0])
    if "" in folders:
        format_1_in(plan.results).remove_reporting_files("")
    for folder in folders - {""}:
        remove_obsolete(plan, folder)
        with contextlib.suppress(OSError):  # it is not empty
            (plan.results / folder).rmdir()


def tidy(results: Path, folders: Iterable[str]) -> None:
    """Remove what killed processes were writing, and the empty log that Snakemake leaves for every job."""
    there = [results / folder for folder in folders if (results / folder).is_dir()]
    remove_leftovers(there)
    of_runs = (path for folder in there for path in folder.glob("*.log"))
    logs = [path for path in of_runs if ownership.RUN_FILE.fullmatch(str(path.relative_to(results)))]
    for log in (*logs, *(results / STATE / "logs").rglob("*.log")):
        with contextlib.suppress(FileNotFoundError):
            if log.is_file() and log.stat().st_size == 0:
                log.unlink()
