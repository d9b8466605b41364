"""The upkeep of a results folder: above all, removing what is ours and no longer wanted."""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ladder.experiment.engine import ownership
from ladder.experiment.engine.locks import lock_results
from ladder.experiment.engine.plan import PAPER, RUN_STAGES, Node, Plan
from ladder.files import remove_leftovers
from ladder.storage import records
from ladder.storage.migrations import folders
from ladder.storage.records import STATE

_LOCK = re.compile(r"\.(run|[0-9a-f]{12})\.lock")


def bring_up_to_date(results: Path) -> list[str]:
    """The first thing that a command does with a results folder. Returns notes for the user."""
    if not folders.needs_migration(results):
        return []
    with lock_results(results):
        return _copy_notes(results, folders.migrate(results))


@dataclass
class Orphans:
    """What ladder wrote in one folder and the config no longer names."""

    folder: str
    whole: bool  # whether the config names nothing at all there
    paths: list[Path] = field(default_factory=list)  # each record comes after its files
    edited: list[Path] = field(default_factory=list)  # on record but changed since, and so left to the user
    unverified: list[str] = field(default_factory=list)  # among `paths`, but perhaps edited, and so copied first


def _inputs(plan: Plan) -> set[Path]:
    """The files that the config reads. They are never removed, even if we once wrote them."""
    return {path.resolve() for path in plan.config.input_files()}


def _holds_any(results: Path, output: str, files: Collection[Path]) -> bool:
    return bool(files) and any((results / path).resolve() in files for path in ownership.files_of(results, output))


def _in_folder(plan: Plan, folder: str, whole: bool, spare: Collection[Path]) -> Orphans:
    results, found = plan.results, Orphans(folder, whole)
    kept = [record for record in records.in_folder(results, folder) if record.output in plan.nodes]
    kept_paths = {path for record in kept for path in record.paths} | plan.nodes.keys()
    paths: list[str] = []
    unverified: list[str] = []
    for output in records.recorded_outputs(results, folder):
        record = records.read(results, output)
        is_ours = record or ownership.has_damaged_record(results, output)
        if output in plan.nodes or not is_ours or _holds_any(results, output, spare):
            continue
        changed = ownership.unverified(results, output)
        # A run's file cannot be left to the user: its header would have the next clean take it for ours.
        edited = [path for path in changed if record and not records.is_signed(results, path)]
        found.edited += [results / path for path in edited]
        unverified += changed
        paths += [*(path for path in ownership.files_of(results, output) if path not in edited), records.place(output)]
    for path in sorted((results / folder).iterdir()) if folder.partition("/")[0] in ("runs", "data") else ():
        name = f"{folder}/{path.name}"
        is_log = path.suffix == ".log" and records.RUN_FILE.fullmatch(name) and f"{name[:-4]}.nc" not in plan.nodes
        if is_log or records.is_signed(results, name) or (whole and _LOCK.fullmatch(path.name)):
            paths.insert(0, name)
    found.paths = [results / path for path in dict.fromkeys(paths) if path not in kept_paths]
    found.paths = [path for path in found.paths if path.is_file() and path.resolve() not in spare]
    found.unverified = [path for path in dict.fromkeys(unverified) if results / path in found.paths]
    return found


def _folders(results: Path) -> list[str]:
    runs = [f"runs/{path.name}" for path in results.glob("runs/*") if re.fullmatch("[0-9a-f]{12}", path.name)]
    recorded = [path.parent.name for path in results.glob(f"*/.*{records.SUFFIX}")]
    names = {*runs, "data", PAPER, *recorded}
    return sorted(name for name in names if (results / name).is_dir())


def orphans(plan: Plan) -> list[Orphans]:
    named = {output.rpartition("/")[0] for output in plan.nodes}
    spare = _inputs(plan)
    found = (_in_folder(plan, folder, folder not in named, spare) for folder in _folders(plan.results))
    return [each for each in found if each.paths]


def _copy_notes(results: Path, copies: Sequence[Path]) -> list[str]:
    names = [str(path.relative_to(results / records.COPIES)).partition("/")[2] for path in copies]
    return [f"Kept under {results / records.COPIES}, in case you edited them: {' '.join(names)}"] if names else []


def remove(results: Path, found: Orphans) -> list[str]:
    """Like all that remove here, it returns notes for the user."""
    copies = [records.keep_copy(results, path) for path in found.unverified]
    for path in found.paths:
        path.unlink(missing_ok=True)
    if found.whole:
        remove_leftovers([results / found.folder])
        shutil.rmtree(results / STATE / "logs" / found.folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # the user's own files keep it
            (results / found.folder).rmdir()
    return _copy_notes(results, copies)


def _remove_obsolete(plan: Plan, folder: str, spare: Collection[Path]) -> list[Path]:
    """What an experiment of that name wrote when it had another shape, or belonged to another config."""
    results, copies = plan.results, []
    found = records.in_folder(results, folder)
    kept = {path for record in found if record.output in plan.nodes for path in record.paths}
    for output in records.recorded_outputs(results, folder) if folder else ():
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
        copies += _remove_obsolete(plan, folder, spare)
        if folder:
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
        if kept := [path for path in paths if path.resolve() in spare or not os.access(path, os.W_OK)]:
            yield f"{kept[0]} stays, as {'the config reads it' if kept[0].resolve() in spare else 'it is protected'}."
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
