"""The other regressors that a config can name. `peers/comparison.py` fits them."""

from typing import Any

from ladder.errors import LadderError, suggestion
from ladder.learning import plugins

_ON_REQUEST = ("polar process", "polynomial", "neural network")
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
    *_ON_REQUEST,
)


def chosen_peers(given: bool | tuple[str, ...], on_file: bool) -> tuple[str, ...]:
    """A file has peers even where none are asked for."""
    if given is False:
        return tuple(name for name in PEER_NAMES if on_file and name not in _ON_REQUEST)
    return PEER_NAMES if given is True else given


def users_peers(given: bool | tuple[str, ...]) -> list[str]:
    """Those that are not ours."""
    return [name for name in chosen_peers(given, on_file=False) if name not in PEER_NAMES]


def find_factory(name: str) -> Any:
    """The class or function that a name written module:Class stands for."""
    if not plugins.names_code(name):
        raise LadderError(
            f"no peer is named {name!r}. {suggestion(name, PEER_NAMES)} Name a scikit-learn regressor as module:Class."
        )
    return plugins.find(name, "peer", {}, "")


def find_regressor(name: str) -> Any:
    """A new regressor in scikit-learn's manner."""
    factory = find_factory(name)
    try:
        regressor = factory()
    except TypeError as error:
        raise LadderError(f"the peer {name!r} must be a class or function that needs no arguments: {error}") from None
    except Exception as error:
        raise LadderError(f"the peer {name!r} cannot be made: {type(error).__name__}: {error}") from None
    if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
        raise LadderError(f"the peer {name!r} is no regressor: it needs fit and predict")
    return regressor
