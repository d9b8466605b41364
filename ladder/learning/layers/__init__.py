"""Layer families by name."""

from functools import lru_cache

from ladder.learning import plugins
from ladder.learning.layers.finite import FiniteFamily
from ladder.learning.layers.protocol import Design, Draw, FamilyFactory, LayerFamily

__all__ = ["Design", "Draw", "FamilyFactory", "FiniteFamily", "LayerFamily", "find_family"]

BUILT_IN = {
    "step": "ladder.learning.layers.step:StepFamily",
    "ramp": "ladder.learning.layers.ramp:RampFamily",
    "finite": "ladder.learning.layers.finite:multiples_of_rung",
}
ENTRY_POINT_GROUP = "ladder.layers"


@lru_cache
def find_family(name: str) -> FamilyFactory:
    return plugins.find(name, "layer family", BUILT_IN, ENTRY_POINT_GROUP)
