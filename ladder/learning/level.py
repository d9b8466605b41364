"""One trained level: its layer, and what its training found."""

import math
from dataclasses import dataclass, field

import numpy as np

from ladder.arrays import Floats, described
from ladder.learning.layers import Design, LayerFamily
from ladder.problem.rungs import Rung

IDENTITY = "identity"
BAND_RAMP = "band_ramp"  # the `auto` preset's layer: linear between knots in x/γ_k
IN_MEMORY = "in_memory"  # a family passed as a Python object, which no file can name

# The coverages at which `half_width` is tabulated are 1 − exp(−TAIL_GRID).
TAIL_GRID = np.linspace(0.0, 8.0, 33)


def _array(long_name: str, dimension: str) -> Floats:
    return described(long_name, dimension, default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Level:
    layer: str = described("name of the layer family", default=IDENTITY)
    span: Floats = _array("interval of the layer's input", "end")
    knots: Floats = _array("knots b_j of the layer", "knot")
    weights: Floats = _array("weights of the layer; for a step network the integers m, bias first", "weight")
    width: int = described("width tau", default=0)
    radius: float = described("radius rho_k", default=0.0)
    precision: float = described("precision eta", default=0.0)
    budget: int = described("budget B", default=0)
    temperature: float = described("temperature lambda_k", default=math.nan)
    count: int = described("N_k, the number of samples in the scale", default=0)
    training_loss: float = described("mean absolute error on the scale's samples", default=math.nan)
    log_size: float = described("log |W_k|", default=0.0)
    log_partition: float = described("log Z_k, where it was computed", default=math.nan)
    information: float = described("iota_k, or log |W_k| where log Z_k is not known", default=0.0)
    log_evidence: float = described("log evidence of the chosen candidate", default=math.nan)
    half_width: Floats = _array("prediction intervals' half-widths: negative x, then positive", "coverage")
    noise_power: Floats = _array("the half-widths grow as |x| to this power within the scale", "sign")
    memory: Floats = _array("what the auto preset hands to the next level", "memory_item")
    family: LayerFamily | None = field(default=None, repr=False)

    def design(self, level: int, rung: Rung | None) -> Design:
        span = (float(self.span[0]), float(self.span[1]))
        return Design(level, span, self.knots, self.radius, self.precision, self.budget, rung)

    def __call__(self, value: Floats, position: Floats) -> Floats:
        """F (eq. 7), where `value` is h_(k−1)(`position`)."""
        if self.layer == BAND_RAMP:
            return np.interp(position, self.knots, self.weights)
        return np.zeros_like(value) if self.family is None else self.family.apply(self.weights, value)


def tabulate_half_widths(residual: Floats) -> Floats:
    """Quantiles of |residual| at the coverages of `TAIL_GRID`, with an exponential tail past the sample's reach."""
    size, reach = np.abs(residual), math.log(residual.size + 1)
    within = np.quantile(size, -np.expm1(-np.minimum(TAIL_GRID, reach)), method="weibull")
    return np.where(TAIL_GRID > 0, within, 0.0) + size.mean() * np.maximum(TAIL_GRID - reach, 0)
