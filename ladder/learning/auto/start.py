"""What `auto` settles before its first level: the scales, from x alone, and h_0, from the smallest samples."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.errors import MAX_DEPTH, LadderError
from ladder.learning.auto.gaps import runs_blind
from ladder.learning.auto.side import Memory, pack
from ladder.learning.level import Level, tabulate_half_widths
from ladder.learning.model import Model
from ladder.problem.scales import Scales

_BASE_SAMPLES = 12
_SAMPLES_PER_SCALE = 400


def choose_scales(
    x: Floats,
    x_max: float | None = None,
    x_min: float | None = None,
    beta: float | None = None,
    depth: int | None = None,
) -> Scales:
    """Scales that hold the samples, x measured from the origin; whatever is given is kept."""
    size = np.abs(x[x != 0])
    if not size.size:
        raise LadderError("every x is at the origin, so there is nothing to learn from")
    if x_max is None:
        x_max = float(size.max()) * (1 + 1e-9)
    elif size.max() >= x_max:
        raise LadderError(f"the data reach |x| = {size.max():g}, but x_max is {x_max:g}: raise x_max or omit it")
    if beta is not None and depth is not None:
        return Scales(x_max, beta, depth)
    low, high = np.quantile(size, [0.02, 0.98], method="nearest")
    if x_min is None:
        # A stray value very near 0 should not add dozens of empty scales.
        x_min = min(max(float(size.min()), low / 64, x_max * 1e-99) * (1 - 1e-9), x_max / 1.001)
    span = math.log(Scales.spanning(x_min, x_max, 1).beta)
    if beta is not None:
        needed = max(1, math.ceil(span / math.log(Scales(x_max, beta, 1).beta) - 1e-12))
        if needed > MAX_DEPTH:
            raise LadderError(f"at beta = {beta:g} the data span {needed:,} scales, past {MAX_DEPTH}: raise beta")
        return Scales(x_max, beta, needed)
    if depth is None:
        # Every edge costs accuracy, as a level cannot look past it: with few samples β grows from 2 to 16.
        step = np.clip(math.log(high / low) * _SAMPLES_PER_SCALE / size.size, math.log(2), math.log(16))
        depth = min(max(1, round(span / step)), MAX_DEPTH)
        while runs_blind(Scales.spanning(x_min, x_max, depth), size):
            depth -= 1
    return Scales.spanning(x_min, x_max, depth)


def fit_base(x: Floats, y: Floats, scales: Scales, origin: tuple[float, float]) -> Model:
    """The model of no levels: h_0 is the least-absolute-error line through the origin on the smallest samples."""
    blanks = y[x == origin[0]] - origin[1]
    x, y = x[x != origin[0]] - origin[0], y[x != origin[0]] - origin[1]
    size = np.abs(x)
    rank = min(_BASE_SAMPLES, max(3, x.size // 5), x.size) - 1
    chosen = size <= max(np.partition(size, rank)[rank], np.nextafter(scales.x_min, 0))
    ratio, weights = y[chosen] / x[chosen], size[chosen] / size[chosen].max()
    slope = float(np.quantile(ratio, 0.5, weights=weights, method="inverted_cdf"))
    typical = abs(slope) or float(np.abs(ratio).mean()) or float(np.abs(y).max() / size.max()) or 1.0
    if not 1e-100 < typical < 1e100:
        raise LadderError(f"y/x is near {typical:.0e}, and must lie between 1e-100 and 1e100 in size: change the units")
    errors = np.append(blanks, y[chosen] - slope * x[chosen])
    spread = max(1.5 * float(np.median(np.abs(ratio - slope))), 1e-6 * typical)
    memories = [Memory(spread**2 + (0.1 * typical) ** 2, spread, 0.3 * typical, 1.0, 1.0, 1.0, 0.0) for _ in range(2)]
    record = Level(
        count=int(chosen.sum()),
        half_width=np.tile(tabulate_half_widths(errors), 2) / scales.gammas[0],
        noise_power=np.zeros(2),
    )
    return Model(scales, slope, origin=origin, base_record=record, state=pack(memories))
