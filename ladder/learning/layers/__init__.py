"""Layer families by name: the built-in ones, and those that other packages register."""

from functools import lru_cache
from importlib.metadata import entry_points

from ladder.errors import LadderError, suggestion
from ladder.learning.layers.finite import FiniteFamily, multiples_of_rung
from ladder.learning.layers.protocol import Design, Draw, FamilyFactory, LayerFamily
from ladder.learning.layers.ramp import RampFamily
from ladder.learning.layers.step import StepFamily

__all__ = ["Design", "Draw", "FamilyFactory", "FiniteFamily", "LayerFamily", "find_family"]

BUILT_IN: dict[str, FamilyFactory] = {"step": StepFamily, "ramp": RampFamily, "finite": multiples_of_rung}
ENTRY_POINT_GROUP = "ladder.layers"


@lru_cache
def find_family(name: str) -> FamilyFactory:
    """Only installed entry points are ever imported, so neither a config nor a model file can run code."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    registered = entry_points(group=ENTRY_POINT_GROUP)
    if name not in registered.names:
        raise LadderError(
            f"no layer family is named {name!r}. {suggestion(name, [*BUILT_IN, *registered.names])} "
            f"A package adds one with an entry point in the group {ENTRY_POINT_GROUP!r}."
        )
    return registered[name].load()
