"""A hash of the code that a stage runs, so that an edit to it makes the stage's results stale."""

import hashlib
import inspect
import re
from functools import cache
from pathlib import Path

from ladder.learning.layers import BUILT_IN, find_family

PACKAGE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(r"^\s*from ladder\b([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _file(dotted: str) -> Path | None:
    base = PACKAGE.joinpath(*dotted.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def _imports(path: Path) -> set[Path]:
    found = set()
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        if module:  # the package's own __init__ holds only the version
            found |= {_file(dotted) for dotted in (module, *(f"{module}.{n}" for n in re.findall(r"\w+", names)))}
    return {each for each in found if each is not None}


def sources(stage: str) -> list[Path]:
    """The stage's module and all that it imports from this package."""
    seen, waiting = set(), [PACKAGE / "experiment" / "stages" / f"{stage}.py"]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _imports(path)
    return sorted(seen) + ([PACKAGE / "experiment" / "report.html.j2"] if stage == "report" else [])


@cache
def fingerprint(stage: str, layer: str | None = None) -> str:
    """`layer` adds the source of the package that provides that family."""
    files = sources(stage)
    if layer is not None and layer not in BUILT_IN:
        top = Path(inspect.getfile(__import__(find_family(layer).__module__)))
        files += sorted(top.parent.rglob("*.py")) if top.name == "__init__.py" else [top]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]
