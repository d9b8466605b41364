"""One trained level: the layer that predicts, and apart from it the record of its training."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ladder.arrays import Floats, described
from ladder.learning.layers.protocol import Design
from ladder.problem.rungs import Rung

IDENTITY = "identity"
IN_MEMORY = "in_memory"  # a family passed as a Python object, which no file can name

# The coverages at which `half_width` is tabulated are 1 − exp(−TAIL_GRID).
TAIL_GRID = np.linspace(0.0, 8.0, 33)
_NONE = np.empty(0)


@dataclass(frozen=True)
class Record:
    """What training found. No prediction depends on it."""

    temperature: float = described("temperature lambda_k", default=math.nan)
    count: int = described("N_k, the number of samples in the scale", default=0)
    training_loss: float = described("mean absolute error on the scale's samples", default=math.nan)
    log_size: float = described("log |W_k|", default=0.0)
    log_partition: float = described("log Z_k, where it was computed", default=math.nan)
    information: float = described("iota_k, or log |W_k| where log Z_k is not known", default=0.0)
    log_evidence: float = described("log evidence of the scale's samples", default=math.nan)


def _array(long_name: str, dimension: str) -> Floats:
    return described(long_name, dimension, default_factory=lambda: _NONE)


@dataclass(frozen=True, eq=False)
class Layer:
    """F(·, w), with the half-widths of its prediction intervals."""

    layer: str = described("name of the layer family", default=IDENTITY)
    span: Floats = _array("interval of the layer's input", "end")
    knots: Floats = _array("knots b_j of the layer", "knot")
    weights: Floats = _array("weights of the layer; for a step network the integers m, bias first", "weight")
    width: int = described("width tau", default=0)
    radius: float = described("radius rho_k", default=0.0)
    precision: float = described("precision eta", default=0.0)
    budget: int = described("budget B", default=0)
    half_width: Floats = _array("prediction intervals' half-widths: negative x, then positive", "coverage")
    noise_power: Floats = _array("the half-widths grow as |x| to this power within the scale", "sign")
    family: Any = field(default=None, repr=False)

    def design(self, level: int, rung: Rung | None) -> Design:
        span = (float(self.span[0]), float(self.span[1]))
        return Design(level, span, self.knots, self.radius, self.precision, self.budget, rung)

    def __call__(self, value: Floats, position: Floats) -> Floats:
        """F (eq. 7), where `value` is h_(k−1)(`position`)."""
        if self.family is None:
            return np.zeros_like(value)
        return self.family.apply(self.weights, position if getattr(self.family, "reads_position", False) else value)


_RECORDED = frozenset(each.name for each in fields(Record))


@dataclass(frozen=True, eq=False, init=False)
class Level(Layer):
    """The record's values can also be given and read directly: ``level.count`` is ``level.record.count``."""

    record: Record = field(default_factory=Record)

    def __init__(self, *layer: Any, record: Record | None = None, **values: Any) -> None:
        recorded = {name: values.pop(name) for name in _RECORDED & values.keys()}
        super().__init__(*layer, **values)
        object.__setattr__(self, "record", replace(record or Record(), **recorded))

    @classmethod
    def of(cls, design: Design, name: str, family: Any) -> "Level":
        """A level of the family `name`, still without weights."""
        span, knots = np.array(design.span), design.knots
        return cls(name, span, knots, _NONE, knots.size, design.radius, design.precision, design.budget, family=family)

    def __getattr__(self, name: str) -> Any:
        if name in _RECORDED:
            return getattr(self.record, name)
        raise AttributeError(f"a Level has no attribute {name!r}")


UNRECORDED = Level()  # a level whose method keeps no record of it; training then notes its count


def tabulate_half_widths(residual: Floats) -> Floats:
    """Quantiles of |residual| at the coverages of `TAIL_GRID`, with an exponential tail past the sample's reach."""
    size, reach = np.abs(residual), math.log(residual.size + 1)
    within = np.quantile(size, -np.expm1(-np.minimum(TAIL_GRID, reach)), method="weibull")
    return np.where(TAIL_GRID > 0, within, 0.0) + size.mean() * np.maximum(TAIL_GRID - reach, 0)
