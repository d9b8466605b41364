"""The plain power law that a curve has to beat."""

import numpy as np

from ladder.arrays import Floats
from ladder.problem.samples import Samples


def _product_of_powers(training: Samples, x: Floats) -> Floats:
    """NaN unless each input, and y, keeps one sign."""
    inputs, signs = np.concatenate([training.x, x]), np.sign(training.y)
    if not ((inputs * np.sign(inputs[0]) > 0).all() and (signs * signs[0] > 0).all()):
        return np.full(len(x), np.nan)
    logs = np.log(np.abs(inputs))
    design = np.column_stack([np.ones(len(logs)), logs - logs[: training.size].mean(axis=0)])
    trust = np.sqrt(np.ones(training.size) if training.weight is None else training.weight)
    powers = np.linalg.lstsq(design[: training.size] * trust[:, None], np.log(np.abs(training.y)) * trust, 1e-6)[0]
    with np.errstate(over="ignore"):
        return signs[0] * np.exp(design[training.size :] @ powers)


def power_law(training: Samples, x: Floats, origin: tuple[float, float]) -> Floats:
    """y = a·|x|^b on each side of the origin, by least squares on log axes. NaN on a side where none can be fitted.

    Of several inputs, it is a product of such powers.
    """
    if x.ndim > 1:
        return _product_of_powers(training, x)
    seen_x, seen_y, x = training.x - origin[0], training.y - origin[1], x - origin[0]
    prediction = np.full(x.size, np.nan)
    for side in (-1, 1):
        rows, asked = (side * seen_x > 0) & (seen_y != 0), side * x > 0
        signs = np.unique(np.sign(seen_y[rows]))
        if signs.size != 1 or np.ptp(logs := np.log(side * seen_x[rows])) == 0:
            continue
        trust = None if training.weight is None else np.sqrt(training.weight[rows])
        line = np.polynomial.Polynomial.fit(logs, np.log(np.abs(seen_y[rows])), 1, w=trust)
        with np.errstate(over="ignore"):
            prediction[asked] = signs[0] * np.exp(line(np.log(side * x[asked])))
    return prediction + origin[1]
