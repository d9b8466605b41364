"""Training methods by name. The config's `preset` chooses one, and all that differs between presets is here."""

from functools import lru_cache

from ladder.errors import LadderError
from ladder.learning import plugins
from ladder.learning.methods.protocol import Method

__all__ = ["FOR_DATA", "Method", "find_method"]

# Named, not imported, so that an edit to one method makes no other method's results stale.
BUILT_IN = {
    "paper": "ladder.learning.methods.paper:Paper",
    "tight": "ladder.learning.methods.tight:Tight",
    "auto": "ladder.learning.methods.auto:Auto",
}
ENTRY_POINT_GROUP = "ladder.methods"
FOR_DATA = "auto"  # the preset for a user's samples, unless they name another


@lru_cache
def find_method(name: str) -> Method:
    found = plugins.find(name, "preset", BUILT_IN, ENTRY_POINT_GROUP)
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise LadderError(f"the preset {name!r} is not a subclass of ladder.learning.methods.Method")
    return found()
