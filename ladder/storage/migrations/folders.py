"""Older results folders.

From format 2 on, each output has its record, and such a folder needs no change. Format 1 had stamps and listings
instead. Here they become records, and no result is changed or removed.
"""

import json
import re
import shutil
from collections import defaultdict
from pathlib import Path, PurePosixPath

from ladder.errors import LadderError
from ladder.storage import records
from ladder.storage.records import STATE, OutputRecord

# A stage's stamp, and what it holds if the code was as released. That code gave today's samples, rungs and weights.
_RELEASED = {
    "samples": ("samples.stamp", b"5f48820222091f99"),
    "decomposition": ("decompose.stamp", b"3d3ea68f1c9f73e8"),
    "model": ("train.stamp", b"9f2001c82be236b1"),
}
_LASTING_PRESETS = ("paper", "tight")
_LASTING_LAYERS = (None, "step", "ramp", "finite")
_OUT_OF_DATE = "format 1"  # in place of a key
_MARKS = ("samples.stamp", "report.stamp")  # a folder of format 1 has at least one
_OTHER_STATE = ("decompose.stamp", "train.stamp", "claims.stamp", "changed")
_RUN_STAMP = re.compile(r"\.(evaluation|bounds)(-[0-9a-f]{12})?\.stamp")
_LISTING = ".files.json"
_TABLES = re.compile(r"(bounds|levels|means|differences|rates)\.(csv|md|tex)")


def needs_migration(results: Path) -> bool:
    return any((results / STATE / name).is_file() for name in _MARKS)


def migrate(results: Path) -> list[Path]:
    """Put a folder of format 1 on record. If this is interrupted, the next call takes up the rest.

    Format 1 kept no checksums, so any of its tables and figures may have been edited. Returns their copies.
    """
    for path in _run_files(results):
        if not _has_record(results, path):
            _put_on_record(results, path, [path], records.VOUCHED_FOR if _can_stay(results, path) else _OUT_OF_DATE)
    copies = []
    for output, paths in _reporting_outputs(results).items():
        if not _has_record(results, output):
            copies += [records.keep_copy(results, path) for path in paths]
            _put_on_record(results, output, paths, _OUT_OF_DATE)
    _remove_stamps(results)
    return copies


def _has_record(results: Path, output: str) -> bool:
    """A later version may have worked in the folder."""
    return (results / records.place(output)).exists()


def _put_on_record(results: Path, output: str, paths: list[str], key: str) -> None:
    files = {PurePosixPath(path).name: records.content_of(results / path) for path in paths}
    records.write(results, OutputRecord(output, key, "", files))


def _holds(path: Path, mark: bytes) -> bool:
    return path.is_file() and mark in path.read_bytes()


def _is_cut_short(path: Path) -> bool:
    """Before the end of its header."""
    return path.stat().st_size < records.HEADER_BYTES and records.CLASSIC_NETCDF.startswith(path.read_bytes()[:4])


def _run_files(results: Path) -> list[str]:
    candidates = (*results.glob("data/*.nc"), *results.glob("runs/*/*.nc"))
    paths = [path.relative_to(results).as_posix() for path in candidates if path.is_file()]
    named_as_ours = filter(records.RUN_FILE.fullmatch, paths)
    return [path for path in named_as_ours if records.is_signed(results, path) or _is_cut_short(results / path)]


def _can_stay(results: Path, path: str) -> bool:
    """Whether the file is whole, and what this version would make. Evaluations and bounds are made again."""
    from ladder.storage import netcdf  # SciPy is slow to load

    for kind, (stamp, released_code) in _RELEASED.items():
        try:
            with netcdf.opened(results / path, kind) as file:
                version, settings = file.text("format_version"), json.loads(file.text("settings"))
        except (LadderError, ValueError):  # of another kind, or damaged
            continue
        is_lasting = settings.get("preset") in _LASTING_PRESETS and settings.get("layer") in _LASTING_LAYERS
        return version == "1" and _holds(results / STATE / stamp, released_code) and (kind != "model" or is_lasting)
    return False


def _reporting_folders(results: Path) -> list[str]:
    experiments = sorted(path.name for path in results.glob(f"{STATE}/experiments/*"))
    return [*experiments, "paper"] if (results / STATE / "claims.stamp").exists() else experiments


def _reporting_names(folder: Path) -> list[str]:
    """What format 1 wrote in an experiment's folder, or in paper/."""
    try:
        names = ["section.json", *json.loads((folder / _LISTING).read_bytes())]
    except (OSError, ValueError):
        names = []
    if _holds(folder / "summary.nc", b"ladder_version"):
        names += ["summary.nc", "summary.csv"]
    else:  # it removed a stale summary in all its forms, and left them in the listing
        names = [name for name in names if not name.startswith("summary.")]
    if _holds(folder / "claims.nc", b"ladder_version"):
        names.append("claims.nc")
    return [name for name in dict.fromkeys(names) if "/" not in name and (folder / name).is_file()]


def _main_file(name: str) -> str:
    """The output of the job that writes this file today."""
    if name.startswith("summary."):
        return "summary.nc"
    if _TABLES.fullmatch(name):
        return f"{PurePosixPath(name).stem}.csv"
    return name if name == "claims.nc" else "section.json"


def _reporting_outputs(results: Path) -> dict[str, list[str]]:
    """The page, the tables and the figures that are on no record, by the output that they go with."""
    outputs = defaultdict(list)
    if _holds(results / "report.html", b"<title>ladder report"):
        outputs["report.html"].append("report.html")
    for folder in _reporting_folders(results):
        recorded = {name for record in records.in_folder(results, folder) for name in record.files}
        for name in _reporting_names(results / folder):
            if name not in recorded:
                outputs[f"{folder}/{_main_file(name)}"].append(f"{folder}/{name}")
    return outputs


def _remove_stamps(results: Path) -> None:
    """Those that mark the format go last."""
    for folder in _reporting_folders(results):
        (results / folder / _LISTING).unlink(missing_ok=True)
    for path in results.glob("runs/*/.*.stamp"):
        if _RUN_STAMP.fullmatch(path.name):
            path.unlink()
    shutil.rmtree(results / STATE / "experiments", ignore_errors=True)
    for name in (*_OTHER_STATE, *_MARKS):
        (results / STATE / name).unlink(missing_ok=True)
