"""A model's variables from any format, as the present format has them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ladder.storage.migrations.fits import curve_state, law_settings, law_state
from ladder.storage.migrations.gaussian import gaussian_state

Arrays = dict[str, np.ndarray]
STATE = "state_"  # begins the name of each variable that a method keeps for itself

# For each preset, what turns the state of format 2 or 3 into that of format 4. It is given the settings too.
_STATES: dict[str, Callable[[Arrays, Mapping[str, Any]], Arrays]] = {
    "auto": curve_state,
    "laws": law_state,
    "gaussian": gaussian_state,
}


def migrated_settings(settings: dict[str, Any], version: int) -> dict[str, Any]:
    """A model's settings, with the meaning that they had in a file of that format `version`."""
    return law_settings(settings) if version < 4 and settings.get("law") else settings


def migrated(stored: Mapping[str, np.ndarray], settings: Mapping[str, Any], version: int) -> Arrays:
    """The variables of one model, from a file of that format `version`."""
    state = {name.removeprefix(STATE): values for name, values in stored.items() if name.startswith(STATE)}
    if version >= 4 or not state or settings["preset"] not in _STATES:
        return dict(stored)
    others = {name: values for name, values in stored.items() if not name.startswith(STATE)}
    state = _STATES[settings["preset"]](state, settings)
    return others | {STATE + name: values for name, values in state.items()}
