"""Results folders of format 1, which has no records. Its stamps and its files' own headers stand in for them."""

import json
import re
import shutil
from pathlib import Path

from ladder.errors import LadderError
from ladder.experiment.engine.plan import STATE, Node
from ladder.learning import layers, methods

# What format 1 wrote in a stage's stamp if its code was as released. That code gave today's samples and weights.
_RELEASED_CODE = {"samples": "5f48820222091f99", "decompose": "3d3ea68f1c9f73e8", "train": "9f2001c82be236b1"}
_KINDS = {"samples": "samples", "decompose": "decomposition", "train": "model"}
_LISTING = ".files.json"
_STAMP = re.compile(r"\.(evaluation|bounds)(-[0-9a-f]{12})?\.stamp")


def is_used_in(results: Path) -> bool:
    return (results / STATE / "samples.stamp").is_file() or (results / STATE / "report.stamp").is_file()


def _holds(path: Path, mark: bytes) -> bool:
    return path.is_file() and mark in path.read_bytes()


def can_keep(results: Path, node: Node) -> bool:
    """Whether the output is whole, and what this release would make. Evaluations and bounds are always made again."""
    from ladder.storage import netcdf  # SciPy is slow to load

    if node.stage not in _RELEASED_CODE:
        return False
    recipe = node.subject.recipe
    built_in = recipe.preset in methods.BUILT_IN and recipe.layer_name in layers.BUILT_IN
    if not (built_in and _holds(results / STATE / f"{node.stage}.stamp", _RELEASED_CODE[node.stage].encode())):
        return False
    try:
        with netcdf.opened(results / node.output, _KINDS[node.stage]) as file:
            return file.text("format_version") == "1"
    except LadderError:
        return False


def stamps(folder: Path) -> list[Path]:
    """Those in a run's folder."""
    return [path for path in folder.glob(".*.stamp") if _STAMP.fullmatch(path.name)]


def experiments(results: Path) -> list[str]:
    return sorted(path.name for path in results.glob(f"{STATE}/experiments/*"))


def reporting_files(results: Path, folder: str) -> list[str]:
    """What it wrote in an experiment's folder, in paper/ or, for "", in the results folder itself."""
    here = results / folder
    if not folder:
        return ["report.html"] if is_used_in(results) and _holds(here / "report.html", b"<title>ladder report") else []
    if not (results / STATE / ("claims.stamp" if folder == "paper" else f"experiments/{folder}")).exists():
        return []
    try:
        names = [_LISTING, "section.json", *json.loads((here / _LISTING).read_bytes())]
    except (OSError, ValueError):
        names = []
    if _holds(here / "summary.nc", b"ladder_version"):
        names += ["summary.nc", "summary.csv"]
    else:  # it removed a stale summary in all its forms, and left them in the listing
        names = [name for name in names if not name.startswith("summary.")]
    if _holds(here / "claims.nc", b"ladder_version"):
        names.append("claims.nc")
    return [f"{folder}/{name}" for name in dict.fromkeys(names) if "/" not in name and (here / name).is_file()]


def remove_reporting_files(results: Path, folder: str) -> None:
    for path in reporting_files(results, folder):
        (results / path).unlink()
    if folder == "paper":
        (results / STATE / "claims.stamp").unlink(missing_ok=True)
    elif folder:
        shutil.rmtree(results / STATE / "experiments" / folder, ignore_errors=True)
