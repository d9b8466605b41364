"""The other regressors that a config can name. `stages/comparison.py` fits them."""

from typing import Any

from ladder.errors import LadderError, suggestion
from ladder.learning import plugins

SLOW_PEER = "neural network"
PEER_NAMES = (
    "line through 0",
    "isotonic",
    "boosting",
    "5 neighbours",
    "spline of y/x",
    "spline of log(y/x)",
    "linear interpolation",
    "power law",
    "gaussian process",
    SLOW_PEER,
)


def chosen_peers(given: bool | tuple[str, ...], on_file: bool) -> tuple[str, ...]:
    """A file has peers even where none are asked for."""
    if given is False:
        return tuple(name for name in PEER_NAMES if on_file and name != SLOW_PEER)
    return PEER_NAMES if given is True else given


def find_regressor(name: str) -> Any:
    """A new regressor in scikit-learn's manner, from a name written module:Class."""
    if not plugins.names_code(name):
        raise LadderError(
            f"no peer is named {name!r}. {suggestion(name, PEER_NAMES)} Name a scikit-learn regressor as module:Class."
        )
    found = plugins.find(name, "peer", {}, "")
    try:
        regressor = found()
    except TypeError as error:
        raise LadderError(f"the peer {name!r} must be a class or function that needs no arguments: {error}") from None
    if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
        raise LadderError(f"the peer {name!r} is no regressor: it needs fit and predict")
    return regressor
