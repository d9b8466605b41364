"""Training methods by name. The config's `preset` chooses one, and all that differs between presets is here."""

from ladder.learning.methods.protocol import Method
from ladder.learning.preset_names import BUILT_IN, ENTRY_POINT_GROUP, find_preset

__all__ = ["BUILT_IN", "ENTRY_POINT_GROUP", "FOR_DATA", "Method", "find_method"]

FOR_DATA = "auto"  # the preset for a user's samples, unless they name another


def find_method(name: str) -> Method:
    return find_preset(name)
