"""The upkeep of a results folder: above all, removing what is ours and no longer wanted."""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ladder.experiment.engine import ownership
from ladder.experiment.engine.locks import lock_results
from ladder.experiment.engine.plan import PAPER, RUN_STAGES, Node, Plan
from ladder.files import remove_leftovers
from ladder.storage import records
from ladder.storage.migrations import folders as old_folders
from ladder.storage.records import STATE

_LOCK = re.compile(r"\.(run|[0-9a-f]{12})\.lock")


def bring_up_to_date(results: Path) -> list[str]:
    """The first thing that a command does with a results folder. Returns notes for the user."""
    if not old_folders.needs_migration(results):
        return []
    with lock_results(results):
        return _copy_notes(results, old_folders.migrate(results))


@dataclass
class Orphans:
    """What ladder wrote in one folder and the config no longer names."""

    folder: str
    whole: bool  # whether the config names nothing at all there
    paths: list[Path]  # each record comes after its files
    edited: list[Path]  # on record but changed since, and so left to the user
    unverified: list[str]  # among `paths`, but perhaps edited, and so copied first


def _inputs(plan: Plan) -> set[Path]:
    """The files that the config reads. They are never removed, even if we once wrote them."""
    return {path.resolve() for path in plan.config.input_files()}


def _holds_any(results: Path, output: str, files: Collection[Path]) -> bool:
    return bool(files) and any((results / path).resolve() in files for path in ownership.files_of(results, output))


def _without_record(plan: Plan, folder: str, whole: bool) -> list[str]:
    """What its name or header shows to be ours: logs that no job will write again, runs' files and locks."""
    if folder.partition("/")[0] not in ("runs", "data"):
        return []
    paths = []
    for file in sorted((plan.results / folder).iterdir()):
        path = f"{folder}/{file.name}"
        is_log = file.suffix == ".log" and records.RUN_FILE.fullmatch(path)
        is_idle_log = is_log and f"{folder}/{file.stem}.nc" not in plan.nodes
        is_idle_lock = whole and _LOCK.fullmatch(file.name)
        if is_idle_log or is_idle_lock or records.is_signed(plan.results, path):
            paths.append(path)
    return paths


def _in_folder(plan: Plan, folder: str, whole: bool, spare: Collection[Path]) -> Orphans:
    results = plan.results
    candidates = _without_record(plan, folder, whole)
    edited: list[str] = []
    unverified: list[str] = []
    for output in records.recorded_outputs(results, folder):
        record = records.read(results, output)
        is_ours = record or ownership.has_damaged_record(results, output)
        if output in plan.nodes or not is_ours or _holds_any(results, output, spare):
            continue
        for path in ownership.unverified(results, output):
            # A run's file cannot be left to the user: its header would have the next clean take it for ours.
            if record and not records.is_signed(results, path):
                edited.append(path)
            else:
                unverified.append(path)
        candidates += [path for path in ownership.files_of(results, output) if path not in edited]
        candidates.append(records.place(output))

    wanted = _paths_in_use(plan, folder)
    paths = [
        results / path
        for path in dict.fromkeys(candidates)
        if path not in wanted and path not in plan.nodes and (results / path).is_file()
    ]
    paths = [path for path in paths if path.resolve() not in spare]
    to_copy = [path for path in dict.fromkeys(unverified) if results / path in paths]
    return Orphans(folder, whole, paths, [results / path for path in edited], to_copy)


def _paths_in_use(plan: Plan, folder: str) -> set[str]:
    """The files on the records of outputs that the config names."""
    in_use = [record for record in records.in_folder(plan.results, folder) if record.output in plan.nodes]
    return {path for record in in_use for path in record.paths}


def _folders(results: Path) -> list[str]:
    runs = [f"runs/{path.name}" for path in results.glob("runs/*") if re.fullmatch("[0-9a-f]{12}", path.name)]
    recorded = [path.parent.name for path in results.glob(f"*/.*{records.SUFFIX}")]
    names = {*runs, "data", PAPER, *recorded}
    return sorted(name for name in names if (results / name).is_dir())


def orphans(plan: Plan) -> list[Orphans]:
    named = {node.folder for node in plan.nodes.values()}
    spare = _inputs(plan)
    by_folder = [_in_folder(plan, folder, folder not in named, spare) for folder in _folders(plan.results)]
    return [unwanted for unwanted in by_folder if unwanted.paths]


def _copy_notes(results: Path, copies: Sequence[Path]) -> list[str]:
    names = [str(path.relative_to(results / records.COPIES)).partition("/")[2] for path in copies]
    return [f"Kept under {results / records.COPIES}, in case you edited them: {' '.join(names)}"] if names else []


def remove(results: Path, unwanted: Orphans) -> list[str]:
    """Like all that remove here, it returns notes for the user."""
    copies = [records.keep_copy(results, path) for path in unwanted.unverified]
    for path in unwanted.paths:
        path.unlink(missing_ok=True)
    if unwanted.whole:
        remove_leftovers([results / unwanted.folder])
        shutil.rmtree(results / STATE / "logs" / unwanted.folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # the user's own files keep it
            (results / unwanted.folder).rmdir()
    return _copy_notes(results, copies)


def _remove_obsolete(plan: Plan, folder: str, spare: Collection[Path]) -> list[Path]:
    """What an experiment of that name wrote when it had another shape, or belonged to another config."""
    results, copies = plan.results, []
    kept = _paths_in_use(plan, folder)
    for output in records.recorded_outputs(results, folder):
        if output not in plan.nodes and not _holds_any(results, output, spare):
            copies += ownership.remove_output(results, output, kept)
    return copies


def remove_stale_reports(plan: Plan, stale: Iterable[Node]) -> list[str]:
    """If a run stops early or leaves an experiment out, an old summary must not pass for current."""
    results, spare, copies = plan.results, _inputs(plan), []
    outputs = [node.output for node in stale if node.stage not in RUN_STAGES]
    for output in reversed(outputs):
        if _holds_any(results, output, spare):  # it stays until its job replaces it
            copies += [records.keep_copy(results, path) for path in ownership.files_of(results, output)]
        else:
            copies += ownership.remove_output(results, output)
    for folder in dict.fromkeys(output.rpartition("/")[0] for output in outputs):
        if folder:
            copies += _remove_obsolete(plan, folder, spare)
            with contextlib.suppress(OSError):  # it is not empty
                (results / folder).rmdir()
    return _copy_notes(results, copies)


def delete_outputs(plan: Plan, nodes: Sequence[Node], dry_run: bool) -> Iterator[str]:
    """For --delete-all-output. As with Snakemake, a write-protected file stays."""
    results, spare, copies = plan.results, _inputs(plan), []
    verb = "Would delete" if dry_run else "Deleting"
    for node in nodes:
        for path in ownership.foreign(results, node.output, node.beside):
            yield f"{results / path} stays, as ladder has no record of writing it."
        signed = [node.output] if records.is_signed(results, node.output) else []
        paths = [results / path for path in ownership.files_of(results, node.output) or signed]
        kept = [path for path in paths if path.resolve() in spare or not os.access(path, os.W_OK)]
        if kept:
            reason = "the config reads it" if kept[0].resolve() in spare else "it is protected"
            yield f"{kept[0]} stays, as {reason}."
            continue
        yield from (f"{verb} {path}" for path in paths)
        if not dry_run:
            copies += ownership.remove_output(results, node.output)
            for path in signed:
                (results / path).unlink(missing_ok=True)
    yield from _copy_notes(results, copies)


def tidy(results: Path, folders: Iterable[str]) -> None:
    """Remove what killed processes were writing, and the empty log that Snakemake leaves for every job."""
    there = [results / folder for folder in folders if (results / folder).is_dir()]
    remove_leftovers(there)
    of_runs = (path for folder in there for path in folder.glob("*.log"))
    logs = [path for path in of_runs if records.RUN_FILE.fullmatch(str(path.relative_to(results)))]
    for log in (*logs, *(results / STATE / "logs").rglob("*.log")):
        with contextlib.suppress(FileNotFoundError):
            if log.is_file() and log.stat().st_size == 0:
                log.unlink()
