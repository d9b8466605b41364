"""The axes on which a careful user would fit a general regressor."""

from collections.abc import Callable

import numpy as np

from ladder.arrays import Floats

Fit = Callable[[Floats, Floats, Floats | None], Callable[[Floats], Floats]]

_LOG_FROM = 10.0  # positive values that differ by this factor


def _suits_log(values: Floats) -> np.ndarray:
    """For each column."""
    return (values.min(axis=0) > 0) & (values.max(axis=0) >= _LOG_FROM * values.min(axis=0))


def on_even_axes(fit: Fit) -> Callable[..., Callable[[Floats], Floats]]:
    """The same regressor, on the logarithm of each column of x or y that is positive and spans a decade."""

    def fit_there(x: Floats, y: Floats, weight: Floats | None = None) -> Callable[[Floats], Floats]:
        log_x, log_y, least = _suits_log(x), _suits_log(y), x.min(axis=0)

        def inputs(points: Floats) -> Floats:
            """A new x that has no logarithm counts as the least that was seen."""
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.where(log_x, np.log(np.where(points > 0, points, least)), points)

        predict = fit(inputs(x), np.where(log_y, np.log(np.where(log_y, y, 1)), y), weight)

        def outputs(points: Floats) -> Floats:
            values = predict(inputs(points))
            return np.where(log_y, np.exp(np.where(log_y, values, 0)), values)

        return outputs

    return fit_there
