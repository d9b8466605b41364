"""A hash of the code that a job runs, so that an edit to it makes the job's results stale.

Comments, docstrings, layout and imports made only for type checking are left out.
"""

import ast
import contextlib
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ladder.errors import LadderError
from ladder.experiment.engine.user_code import UserCode
from ladder.files import write_text

_CACHE = "code.json"
PACKAGE = Path(__file__).resolve().parents[2]
_ASSETS = ("*.j2", "*.css", "*.js")


@dataclass(frozen=True)
class Code:
    digest: str
    imports: tuple[str, ...]  # dotted names, each of a module or of something in one; a relative one has its dots


def _is_idle(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return getattr(statement.test, "id", None) == "TYPE_CHECKING"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _strip(node: ast.AST, imports: list[str]) -> None:
    """Remove the statements that do nothing, and gather what the others import."""
    if isinstance(node, ast.Import):
        imports += [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        imports += [module, *(f"{module}{'.' if node.module else ''}{alias.name}" for alias in node.names)]
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, name, None)
        if isinstance(block, list):
            block[:] = [statement for statement in block if not _is_idle(statement)]
            for statement in block:
                _strip(statement, imports)


_parsed: dict[str, Code] = {}  # by a hash of the source
_used: dict[str, Code] = {}


@cache
def load_cache(folder: Path) -> None:
    """Parsing the package takes longer than looking through a large results folder, so a run keeps the outcome."""
    with contextlib.suppress(OSError):
        checksum, _, content = (folder / _CACHE).read_bytes().partition(b"\n")
        if checksum == _checksum(content).encode():  # a wrong digest would pass an edit, or retrain for none
            _parsed.update({source: Code(*code) for source, code in json.loads(content).items()})


def _checksum(content: bytes) -> str:
    """As a line of JSON."""
    return f'"{hashlib.sha256(content).hexdigest()}"'


def save_cache(folder: Path) -> None:
    content = json.dumps({source: [code.digest, code.imports] for source, code in _used.items()})
    with contextlib.suppress(OSError):  # it only saves time
        write_text(folder / _CACHE, f"{_checksum(content.encode())}\n{content}")


@cache
def _read(path: Path) -> Code:
    content = path.read_bytes()
    source = hashlib.sha256(content).hexdigest()
    if path.suffix != ".py":
        return Code(source, ())
    if source not in _parsed:
        try:
            tree, imports = ast.parse(content), list[str]()
        except (SyntaxError, ValueError):  # a file of the user's package that nothing imports
            return Code(source, ())
        _strip(tree, imports)
        _parsed[source] = Code(hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), tuple(imports))
    return _used.setdefault(source, _parsed[source])


@cache
def _package_file(dotted: str) -> Path | None:
    """Of this package. Its own __init__ holds only the version and names."""
    base = PACKAGE.parent.joinpath(*dotted.split("."))
    paths = (base.with_suffix(".py"), base / "__init__.py") if dotted.startswith("ladder.") else ()
    return next(filter(Path.is_file, paths), None)


@cache
def sources(module: str) -> tuple[Path, ...]:
    """The module's file, and all that it imports from this package or from the user's own code."""
    in_package = _package_file(module)
    user = None if in_package else UserCode(module)
    waiting: list[Path | None] = [*user.files()] if user else [in_package]
    reached: dict[Path, None] = {}
    while waiting:
        path = waiting.pop()
        if path is None or path in reached:
            continue
        reached[path] = None
        for name in _read(path).imports:
            if name.partition(".")[0] == "ladder":
                waiting.append(_package_file(name))
            elif user and not path.is_relative_to(PACKAGE):
                waiting += user.imported(name, path)
    if module.endswith((".stages.report", ".stages.partial")):
        reached |= {path: None for pattern in _ASSETS for path in (PACKAGE / "experiment" / "report").rglob(pattern)}
    return tuple(reached)


@cache
def fingerprint(*modules: str) -> str:
    digests = sorted({_read(path).digest for module in modules for path in sources(module)})
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


@cache
def users_code(*modules: str) -> Mapping[Path, str]:
    """The digest of each of their sources that lies outside this package."""
    paths = (path for module in modules for path in sources(module))
    return {path: _read(path).digest for path in paths if not path.is_relative_to(PACKAGE)}


def require_unchanged(digests: Mapping[Path, str]) -> None:
    """A worker imports the code later than the plan read it, and each reads a file once."""
    for path, digest in digests.items():
        if _read(path).digest != digest:
            raise LadderError(f"{path} changed after the config was loaded: run again")
