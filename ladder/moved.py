"""Modules that have moved still import from their old paths."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_PACKAGE = "ladder.experiment."
_NEW_PARENTS = {
    "config": "run settings sweep yaml_text",
    "engine": "batches driver fingerprint freshness housekeeping locks plan pool progress worker",
    "stages": "held_out peers timing",
    "report": "export figures section summary stages.claims stages.figures stages.paper stages.report stages.summarise",
}
_MOVES = {old: f"{parent}.{old}" for parent, names in _NEW_PARENTS.items() for old in names.split()}
_MOVES["step"] = "stages.job"


def new_path(name: str) -> str | None:
    """Where the module of that old name is now, if it has moved."""
    for old, new in _MOVES.items():
        if name == _PACKAGE + old or name.startswith(f"{_PACKAGE}{old}."):
            return name.replace(_PACKAGE + old, _PACKAGE + new, 1)
    return None


class Forwarder:
    """An import hook that answers an old path with the very module at the new one."""

    def find_spec(self, name: str, *search: object) -> ModuleSpec | None:
        if not name.startswith(_PACKAGE) or new_path(name) is None:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(str(new_path(module.__name__)))
