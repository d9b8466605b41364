"""How to train: a preset, and whatever the user sets over it."""

from dataclasses import dataclass
from typing import Any

from ladder.errors import LadderError
from ladder.learning.layers import FamilyFactory, find_family
from ladder.learning.level import IN_MEMORY
from ladder.learning.plugins import find_preset
from ladder.problem.scales import Scales

# A number for every level, a formula in k, or one number per level.
Schedule = float | str | tuple[float, ...]
SCHEDULES = ("radius", "precision", "budget", "temperature")
NAMED_TEMPERATURES = ("corollary2", "corrected")


@dataclass(frozen=True)
class Recipe:
    """The training settings, a field for each. None leaves a choice to the method."""

    preset: str = "tight"
    layer: str | FamilyFactory | None = None
    knots: str | None = None
    width: int | None = None
    radius: Schedule | None = None
    precision: Schedule | None = None
    budget: Schedule | None = None
    temperature: Schedule | None = None
    predictor: str = "mean"
    seed: int = 0
    base: str = "exact"
    origin: tuple[float, float] = (0.0, 0.0)
    monotone: str | None = None
    norm: int | str = 2
    chained: bool = True
    revise: bool = True
    draws: int = 1
    M1: float | None = None
    M2: float | None = None
    law: tuple[str, ...] | None = None
    correction: bool = True
    errors: str | None = None
    size: str | None = None
    bounds: tuple[tuple[str, tuple[float | None, float | None]], ...] | None = None
    start: tuple[tuple[str, float], ...] | None = None
    inputs: tuple[str, ...] | None = None
    input_labels: tuple[tuple[str, ...], ...] | None = None
    y_name: str | None = None
    limits: tuple[float | None, float | None] | None = None

    @property
    def method(self) -> Any:
        """The `Method` that the preset names. That class is built on this one, so it cannot be named here."""
        return find_preset(self.preset)

    def get(self, key: str) -> Any:
        """The user's value, or else the method's default."""
        given = getattr(self, key)
        return self.method.defaults.get(key) if given is None else given

    @property
    def layer_name(self) -> str:
        if callable(self.layer):
            return IN_MEMORY
        return self.get("layer") or "step"

    @property
    def factory(self) -> FamilyFactory:
        return self.layer if callable(self.layer) else find_family(self.layer_name)

    def value(self, key: str, level: int, scales: Scales, samples: int, **more: float) -> float | None:
        """The user's `radius`, `precision`, `budget` or `temperature` at one level, if any.

        `more` are further names that a formula may use.
        """
        given = getattr(self, key)
        if given is None:
            return None
        if isinstance(given, tuple):
            if len(given) != scales.depth:
                raise LadderError(f"{key} has {len(given)} values under per_level, but the depth is {scales.depth}")
            given = given[level - 1]
        elif isinstance(given, str):
            from ladder.problem import formula  # SymPy is slow to load

            names = {"k": level, "beta": scales.beta, "gamma": scales.gammas[level], "depth": scales.depth}
            try:
                given = formula.evaluate(given, **names, **more, x_max=scales.x_max, samples=samples, n=samples)
            except LadderError as error:
                named = f" It may also be {' or '.join(NAMED_TEMPERATURES)}." if key == "temperature" else ""
                raise LadderError(f"{key}: {error}{named}") from None
        if not given >= 0 or (key == "precision" and given == 0):
            least = "above 0" if key == "precision" else "at least 0"
            raise LadderError(f"{key} must be {least}, but is {given:g} at level {level}")
        return float(given)
