"""Learn curves, laws and maps scale by scale.

The public names load on first use, so that ``import ladder`` costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"


_HOMES = {
    "LadderError": "ladder.errors",
    "LadderWarning": "ladder.errors",
    "LadderRegressor": "ladder.front.estimator",
    "Model": "ladder.learning.model",
    "Predictor": "ladder.learning.predictor",
    "extend": "ladder.front.growth",
    "load": "ladder.storage.models",
    "save": "ladder.storage.models",
    "snakefile": "ladder.front.launch",
    "train": "ladder.front.api",
}
_PACKAGES = ("gibbs", "problem", "learning", "theory")
__all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _PACKAGES:
        return import_module(f"ladder.{name}")
    raise AttributeError(f"module 'ladder' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
