"""The state of a `gaussian` model of format 3."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def gaussian_state(state: dict[str, np.ndarray], settings: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Its map took 0 to 0, every level was trained and frozen, and its noise could shrink to nothing at the origin."""
    weights, errors = state["weights"], state["errors"]
    no_error = np.where(np.isnan(errors[:, :1]), np.nan, 0.0)
    return state | {
        "weights": np.concatenate([np.zeros_like(weights[:, :1]), weights], axis=1),
        "errors": np.concatenate([no_error, errors], axis=1),
        "evidence": np.zeros_like(state["variance"]),
        "first_trained": np.array(1),
        "least_size": np.array(0.0),
        "y_rank": np.array(1 if weights.shape[2] == 1 else 2),
        "bend_by_output": np.array(0),
    }
