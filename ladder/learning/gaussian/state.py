"""What a `gaussian` model holds: h_0, and each level's layer with its errors and its anchors."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ladder.arrays import Floats, described, padded, unpadded
from ladder.learning.gaussian.layer import BumpLayer
from ladder.learning.gaussian.selection import Choice


@dataclass(frozen=True, eq=False)
class Step:
    """h_0 or one level. `State` says what each field is."""

    edge: float
    metric: Floats
    centres: Floats
    weights: Floats
    errors: Floats
    choice: Choice
    variance: Floats
    freedom: float
    anchors: Floats
    anchor_copies: Floats

    @property
    def layer(self) -> BumpLayer:
        return BumpLayer(
            self.metric, self.centres, 2**self.choice.log_length, self.weights, bool(self.choice.pulled_back)
        )

    @property
    def error_layer(self) -> BumpLayer:
        """Its outputs' squares add up to the variance of the layer's value, over the noise's."""
        return replace(self.layer, weights=self.errors)

    def variance_at(self, edge: float) -> Floats:
        """That of the noise at another scale's outer edge, in that scale's units."""
        return self.variance * (edge / self.edge) ** (2 * self.choice.noise_power - 2)


@dataclass(frozen=True, eq=False)
class State:
    """The steps, with NaN after each one's own rows and columns."""

    edge: Floats = described("outer edge of the scale, which is the stage's unit; stage 0 is h_0", "stage")
    metric: Floats = described("the layer's input times this is u", "stage", "coordinate", "coordinate_2")
    centres: Floats = described("u at the centre of each bump", "stage", "centre", "coordinate")
    weights: Floats = described("of each coordinate of u, and then of each bump", "stage", "feature", "coordinate")
    errors: Floats = described("weights whose outputs' squares add up to the variance", "stage", "feature", "error")
    choice: Floats = described(
        "log2 length, log10 ridge, log10 trust, 1 if pulled back, and the noise's power", "stage", "choice"
    )
    variance: Floats = described("of the noise in each output, at the outer edge", "stage", "coordinate")
    freedom: Floats = described("degrees of freedom of that variance", "stage")
    anchors: Floats = described("x of some of the scale's samples", "stage", "anchor", "coordinate")
    anchor_copies: Floats = described("how many samples each anchor stands for", "stage", "anchor")

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "State":
        return cls(**{each.name: padded([getattr(step, each.name) for step in steps]) for each in fields(cls)})

    def steps(self) -> list[Step]:
        found = []
        for stage in range(len(self.edge)):
            values: dict[str, Any] = {name: unpadded(table[stage]) for name, table in vars(self).items()}
            values["choice"] = Choice(*values["choice"].tolist())
            found.append(Step(**values))
        return found
