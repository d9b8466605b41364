"""Modules that have moved still import from their old paths.

`paths/` has a folder for each package that lost modules, and in it a two-line file under each old name. The package
adds that folder to its own `__path__`, so nothing else in the interpreter changes.
"""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path


def old_modules(package: str) -> str:
    """The folder for the `__path__` of a package."""
    return str(Path(__file__).with_name("paths") / package.removeprefix("ladder.").replace(".", "_"))


def forward(old: str, new: str) -> None:
    """Answer the old name with the very module at the new one, and likewise for a package's modules."""
    module = sys.modules[old] = import_module(new)
    for each in pkgutil.iter_modules(getattr(module, "__path__", [])):
        forward(f"{old}.{each.name}", f"{new}.{each.name}")
