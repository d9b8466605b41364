"""Training methods by name. The config's `preset` chooses one, and all that differs between presets is here."""

from ladder.learning.methods.protocol import Method
from ladder.learning.plugins import METHODS_GROUP as ENTRY_POINT_GROUP
from ladder.learning.plugins import PRESETS as BUILT_IN
from ladder.learning.plugins import find_preset

__all__ = ["BUILT_IN", "ENTRY_POINT_GROUP", "FOR_DATA", "Method", "find_method", "preset_for_laws"]

FOR_DATA = "auto"  # the preset for a user's samples, unless they name another


def preset_for_laws(named: str | None) -> str:
    """The preset of a run with a law or several inputs: `laws`, unless the user has named one other than `auto`."""
    return "laws" if named in (None, FOR_DATA) else named


def find_method(name: str) -> Method:
    return find_preset(name)
