"""Methods and layer families by name: built in, registered as entry points, or written `module:Class`."""

import sys
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ladder.errors import LadderError, suggestion

# Named, not imported, so that an edit to one method makes no other method's results stale.
PRESETS = {
    "paper": "ladder.learning.methods.paper:Paper",
    "tight": "ladder.learning.methods.tight:Tight",
    "gaussian": "ladder.learning.methods.gaussian:Gaussian",
    "auto": "ladder.learning.methods.auto:Auto",
    "laws": "ladder.learning.methods.auto:Laws",
}
METHODS_GROUP = "ladder.methods"

# The names that the user has written in this process, in settings or as allowed.
_trusted: set[str] = set()


def names_code(name: str) -> bool:
    """Whether the name says what to import, where the others are looked up among what is installed."""
    return ":" in name


def require_allowed(name: str, allowed: Collection[str]) -> None:
    """A model file may come from anyone, so it must not choose what is imported."""
    if names_code(name) and name not in allowed:
        raise LadderError(
            f"this model needs {name!r}, and importing that runs its code. If you trust it, pass that name to "
            "--allow, or in Python to ladder.load(path, allow=[…])"
        )


def trust(names: Collection[str]) -> None:
    _trusted.update(names)


def require_trusted(trained_with: Mapping[str, Any]) -> None:
    """To grow a model takes its method and its layer family, even where loading it took neither."""
    for key in ("preset", "layer"):
        require_allowed(str(trained_with.get(key)), _trusted)


def find(name: str, what: str, built_in: Mapping[str, str], group: str) -> Any:
    if name in built_in:
        return resolve_name(built_in[name])
    if names_code(name):
        trust([name])
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))  # last, so that a user's file cannot hide a library
        try:
            return resolve_name(name)
        except Exception as error:
            raise LadderError(f"the {what} {name!r} cannot be imported: {type(error).__name__}: {error}") from None
    from importlib.metadata import entry_points  # slow to load, and seldom needed

    registered = entry_points(group=group)
    if name not in registered.names:
        raise LadderError(
            f"no {what} is named {name!r}. {suggestion(name, [*built_in, *registered.names])} Name your own as "
            f"module:Class, or register it with an entry point in the group {group!r}."
        )
    return registered[name].load()


class Preset:
    """What a preset's name must lead to. `Method` is the subclass to build on."""


@lru_cache
def find_preset(name: str) -> Any:
    method_class = find(name, "preset", PRESETS, METHODS_GROUP)
    if not (isinstance(method_class, type) and issubclass(method_class, Preset)):
        raise LadderError(f"the preset {name!r} is not a subclass of ladder.learning.methods.Method")
    return method_class()
