"""Results folders of format 1, which has no records. Its stamps and its files' own headers stand in for them."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ladder.errors import LadderError
from ladder.experiment.engine.plan import STATE, Node
from ladder.learning import layers, methods

# What format 1 wrote in a stage's stamp if its code was as released. That code gave today's samples and weights.
_RELEASED_CODE = {"samples": "5f48820222091f99", "decompose": "3d3ea68f1c9f73e8", "train": "9f2001c82be236b1"}
_KINDS = {"samples": "samples", "decompose": "decomposition", "train": "model"}
_LISTING = ".files.json"
_STAMP = re.compile(r"\.(evaluation|bounds)(-[0-9a-f]{12})?\.stamp")


def format_1_in(results: Path) -> "Remains":
    """What format 1 left in a results folder. In any other folder, every answer is empty."""
    return Remains(results)


def _holds(path: Path, mark: bytes) -> bool:
    return path.is_file() and mark in path.read_bytes()


@dataclass(frozen=True)
class Remains:
    results: Path

    def exist(self) -> bool:
        return any((self.results / STATE / name).is_file() for name in ("samples.stamp", "report.stamp"))

    def can_keep(self, node: Node) -> bool:
        """Whether the output is whole, and what this release would make. Evaluations and bounds are made again."""
        from ladder.storage import netcdf  # SciPy is slow to load

        if node.stage not in _RELEASED_CODE:
            return False
        recipe, stamp = node.subject.recipe, self.results / STATE / f"{node.stage}.stamp"
        built_in = recipe.preset in methods.BUILT_IN and recipe.layer_name in layers.BUILT_IN
        if not (built_in and _holds(stamp, _RELEASED_CODE[node.stage].encode())):
            return False
        try:
            with netcdf.opened(self.results / node.output, _KINDS[node.stage]) as file:
                return file.text("format_version") == "1"
        except LadderError:
            return False

    def stamps(self, folder: str) -> list[Path]:
        """Those in a run's folder."""
        return [path for path in (self.results / folder).glob(".*.stamp") if _STAMP.fullmatch(path.name)]

    def experiments(self) -> list[str]:
        return sorted(path.name for path in self.results.glob(f"{STATE}/experiments/*"))

    def reporting_files(self, folder: str) -> list[str]:
        """What it wrote in an experiment's folder, in paper/ or, for "", in the results folder itself."""
        here = self.results / folder
        if not folder:
            return ["report.html"] if self.exist() and _holds(here / "report.html", b"<title>ladder report") else []
        if not (self.results / STATE / ("claims.stamp" if folder == "paper" else f"experiments/{folder}")).exists():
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

    def forget(self, folder: str) -> None:
        """Once its reporting files are gone, nothing else in that folder is format 1's."""
        if folder == "paper":
            (self.results / STATE / "claims.stamp").unlink(missing_ok=True)
        elif folder:
            shutil.rmtree(self.results / STATE / "experiments" / folder, ignore_errors=True)
