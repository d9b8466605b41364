"""A hash of the code that a job runs, so that an edit to it makes the job's results stale.

Comments, docstrings, layout and imports made only for type checking are left out.
"""

import ast
import contextlib
import hashlib
import json
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ladder.storage.files import write_text

_CACHE = "code.json"
PACKAGE = Path(__file__).resolve().parents[2]
_INSTALLED = ("site-packages", "dist-packages")
_ASSETS = ("*.j2", "*.css", "*.js")


@dataclass(frozen=True)
class Code:
    digest: str
    imports: tuple[str, ...]  # dotted names, each of a module or of something in one


def _is_idle(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return getattr(statement.test, "id", None) == "TYPE_CHECKING"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _strip(node: ast.AST, imports: list[str]) -> None:
    """Remove the statements that do nothing, and gather what the others import."""
    if isinstance(node, ast.Import):
        imports += [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        if isinstance(block := getattr(node, name, None), list):
            block[:] = [statement for statement in block if not _is_idle(statement)]
            for statement in block:
                _strip(statement, imports)


_parsed: dict[str, Code] = {}  # by a hash of the source
_used: dict[str, Code] = {}


@cache
def load_cache(folder: Path) -> None:
    """Parsing the package takes longer than looking through a large results folder, so a run keeps what it found."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        _parsed.update({source: Code(*code) for source, code in json.loads((folder / _CACHE).read_bytes()).items()})


def save_cache(folder: Path) -> None:
    write_text(folder / _CACHE, json.dumps({source: [code.digest, code.imports] for source, code in _used.items()}))


@cache
def _read(path: Path) -> Code:
    content = path.read_bytes()
    source = hashlib.sha256(content).hexdigest()
    if path.suffix != ".py":
        return Code(source, ())
    if source not in _parsed:
        tree, imports = ast.parse(content), list[str]()
        _strip(tree, imports)
        _parsed[source] = Code(hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), tuple(imports))
    return _used.setdefault(source, _parsed[source])


@cache
def _file(dotted: str, root: Path) -> Path | None:
    if dotted == "ladder":  # its own __init__ holds only the version and names
        return None
    base = root.joinpath(*dotted.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


def _outside(module: str) -> tuple[list[Path], Path | None]:
    """The files of a user's module or package, and the folder in which its imports are followed."""
    top = Path(str(sys.modules[module.partition(".")[0]].__file__))
    files, root = (sorted(top.parent.rglob("*.py")), top.parents[1]) if top.stem == "__init__" else ([top], top.parent)
    return files, None if root.name in _INSTALLED else root


@cache
def sources(module: str) -> tuple[Path, ...]:
    """The module's file, and all that it imports from this package or from the user's own folder."""
    own = _file(module, PACKAGE.parent) if module.startswith("ladder.") else None
    waiting, root = ([own], None) if own else _outside(module)
    seen: dict[Path, None] = {}
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen[path] = None
            for name in _read(path).imports:
                home = PACKAGE.parent if name.partition(".")[0] == "ladder" else root
                if home and (found := _file(name, home)):
                    waiting.append(found)
    if module.endswith((".stages.report", ".stages.partial")):
        seen |= {path: None for pattern in _ASSETS for path in (PACKAGE / "experiment" / "report").rglob(pattern)}
    return tuple(seen)


@cache
def fingerprint(*modules: str) -> str:
    digests = sorted({_read(path).digest for module in modules for path in sources(module)})
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
