"""A model that is no stack of layers: all that it knows is in its method's own state."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats
from ladder.learning.level import UNRECORDED, Level
from ladder.learning.model import Model
from ladder.learning.predictor import Predictor
from ladder.learning.questions import Outside
from ladder.problem.scales import Scales

STAGE = "stage"  # a dimension with one entry for h_0, and then one for each level


@Model.register  # every trained thing passes `isinstance(…, ladder.Model)`
@dataclass(frozen=True, eq=False)
class StateModel(Predictor):
    """A subclass gives `values`, and its `state` is a dataclass of `described` arrays.

    Arrays whose first dimension is "stage" have a row for h_0 and one for each level, and `truncated` cuts them short.
    """

    scales: Scales
    state: Any = field(repr=False)
    levels: tuple[Level, ...] = ()
    origin: tuple[float, float] = (0.0, 0.0)
    base_record: Level = field(default_factory=Level, repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, model: Predictor, state: Any) -> Self:
        """With the scales, records and settings of `model`, such as the one that `Method.restore` is given."""
        return cls(model.scales, state, model.levels, model.origin, model.base_record, model.settings)

    def values(self, x: Floats) -> Floats:
        """y at a list of points, beyond the trained scales too. x and y are measured from the origin."""
        raise NotImplementedError

    def predict(self, x: ArrayLike, outside: Outside = "raise", early_exit: bool = True) -> Floats:
        given = self.inputs.numbers(x)
        y = self.values(self.served(given, outside) - self.origin[0]) + self.origin[1]
        return y.reshape(self.ruler.arrangement(given) + np.shape(y)[1:])

    def advanced(self, state: Any, level: Level = UNRECORDED) -> Self:
        """With one more level, which left `state`."""
        return replace(self, levels=(*self.levels, level), state=state)

    def truncated(self, depth: int) -> Self:
        levels = self.levels[:depth]
        staged = [each.name for each in fields(self.state) if each.metadata.get("dims", ())[:1] == (STAGE,)]
        cut = {name: getattr(self.state, name)[: len(levels) + 1] for name in staged}
        return replace(self, levels=levels, state=replace(self.state, **cut) if cut else self.state)

    def on_scales(self, scales: Scales) -> Self:
        return replace(self, scales=scales)
