"""The method behind each preset's name."""

from functools import lru_cache
from typing import Any

from ladder.errors import LadderError
from ladder.learning import plugins

# Named, not imported, so that an edit to one method makes no other method's results stale.
BUILT_IN = {
    "paper": "ladder.learning.methods.paper:Paper",
    "tight": "ladder.learning.methods.tight:Tight",
    "gaussian": "ladder.learning.methods.gaussian:Gaussian",
    "auto": "ladder.learning.methods.auto:Auto",
    "laws": "ladder.learning.methods.auto:Laws",
}
ENTRY_POINT_GROUP = "ladder.methods"


class Preset:
    """What a preset's name must lead to. `Method` is the subclass to build on."""


@lru_cache
def find_preset(name: str) -> Any:
    found = plugins.find(name, "preset", BUILT_IN, ENTRY_POINT_GROUP)
    if not (isinstance(found, type) and issubclass(found, Preset)):
        raise LadderError(f"the preset {name!r} is not a subclass of ladder.learning.methods.Method")
    return found()
