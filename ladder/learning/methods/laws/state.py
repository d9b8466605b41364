"""What a model of laws holds: the rows of its scales, and the fit to them, which is made when it is first needed."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from ladder.arrays import Floats, Integers, described
from ladder.errors import LadderError
from ladder.fitting.axes import InputAxes
from ladder.fitting.law.correction import Correction, Process
from ladder.fitting.law.estimation import Estimate, Observations
from ladder.fitting.law.formulas import FormulaLaw
from ladder.fitting.law.law import Law
from ladder.fitting.law.mixture import LawFit
from ladder.fitting.law.plan import Plan
from ladder.fitting.law.posterior import Component
from ladder.fitting.law.rows import Rows
from ladder.fitting.law.solve import fit_laws
from ladder.fitting.law.surfaces import Frame, surfaces
from ladder.fitting.transforms import Kind, Transform
from ladder.problem.samples import Samples

_OF_FIT: Any = {"init": False, "repr": False}


@dataclass(frozen=True, eq=False)
class LawState:
    """The arrays of the fit are made from `fit` when they are read, and are empty where there is none."""

    plan: Plan
    rows: Integers = described("number of rows that h_0 or the level added", "stage")
    x: Floats = described("the inputs", "row", "input")
    y: Floats = described("the labels", "row")
    size: Floats = described("the size of the inputs", "row")
    weight: Floats = described("the copies that the row counts as", "row")
    sigma: Floats = described("the known standard deviation of y, or NaN", "row")

    y_axis: Floats = described("kind (0 linear, 1 logarithmic), unit and shift of y's axis", "axis_part", **_OF_FIT)
    tails: Floats = described("degrees of freedom of Student's noise; infinite for normal noise", "single", **_OF_FIT)
    cell_x: Floats = described("the inputs of a row or cell that was fitted", "cell", "input", **_OF_FIT)
    cell_z: Floats = described("its y, on y's axis", "cell", **_OF_FIT)
    cell_precision: Floats = described("its precision, with its robust weight", "cell", **_OF_FIT)
    cell_count: Floats = described("the rows that it stands for", "cell", **_OF_FIT)
    cell_scatter: Floats = described("their sum of squares about it", "cell", **_OF_FIT)
    law: np.ndarray = described("the formula of the component's law", "component", **_OF_FIT)
    log_weight: Floats = described("logarithm of its weight", "component", **_OF_FIT)
    ratio: Floats = described("variance of its correction, over that of the noise", "component", **_OF_FIT)
    tilt: Floats = described("growth of log(noise) for a standard deviation of y's trend", "component", **_OF_FIT)
    variance: Floats = described("variance of the noise at precision 1", "component", **_OF_FIT)
    freedom: Floats = described("degrees of freedom of that variance", "component", **_OF_FIT)
    log_evidence: Floats = described("log evidence of the rows", "component", **_OF_FIT)
    point: Floats = described("coordinates of its constants", "component", "constant", **_OF_FIT)
    units: Floats = described(
        "where not 0, a formula's constant is this times sinh(coordinate)", "component", "constant", **_OF_FIT
    )
    spread: Floats = described(
        "a square root of the coordinates' covariance", "component", "constant", "direction", **_OF_FIT
    )

    @classmethod
    def empty(cls, plan: Plan) -> "LawState":
        return cls(plan, np.empty(0, int), np.empty((0, len(plan.inputs))), *np.empty((4, 0)))

    @classmethod
    def restored(cls, plan: Plan, arrays: Mapping[str, np.ndarray]) -> "LawState":
        """A file leaves out empty arrays."""
        state = cls.empty(plan)
        vars(state).update(dict.fromkeys(_FIT_FIELDS, np.empty(0)) | dict(arrays))
        return state

    def with_stage(self, samples: Samples, sizes: Floats) -> "LawState":
        weight = np.ones(samples.size) if samples.weight is None else samples.weight
        sigma = np.full(samples.size, np.nan) if samples.sigma is None else samples.sigma
        return LawState(
            self.plan,
            np.append(self.rows, samples.size),
            np.concatenate([self.x, samples.x.reshape(-1, len(self.plan.inputs))]),
            np.append(self.y, samples.y),
            np.append(self.size, sizes),
            np.append(self.weight, weight),
            np.append(self.sigma, sigma),
        )

    def first(self, stages: int) -> "LawState":
        if stages >= self.rows.size:
            return self
        rows, kept = self.rows[:stages], slice(self.rows[:stages].sum())
        return LawState(
            self.plan, rows, self.x[kept], self.y[kept], self.size[kept], self.weight[kept], self.sigma[kept]
        )

    @property
    def samples(self) -> Samples:
        x, sigma = self.x[:, 0] if self.x.shape[1] == 1 else self.x, None if np.isnan(self.sigma).all() else self.sigma
        return Samples(x, self.y, None if (self.weight == 1).all() else self.weight, sigma)

    def _distinct(self) -> Rows:
        if not self.weight.any():
            raise LadderError("there are no rows to fit")
        if np.isnan(self.sigma).any() != np.isnan(self.sigma).all():
            raise LadderError("some rows have a sigma and others have none: give it for all or for none")
        return Rows.of(self.x, self.y, self.size, self.weight, self.samples.sigma)

    @cached_property
    def outcome(self) -> LawFit | str:
        """The fit, or why there is none."""
        try:
            return (
                _unpacked(self, self._distinct())
                if np.size(vars(self).get("law", ()))
                else fit_laws(self._distinct(), self.plan)
            )
        except LadderError as error:
            return str(error)

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in _FIT_FIELDS:
            raise AttributeError(name)
        fit = self.outcome
        vars(self).update(_packed(fit) if isinstance(fit, LawFit) else dict.fromkeys(_FIT_FIELDS, np.empty(0)))
        return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what a file does."""
        return {each.name: getattr(self, each.name) for each in fields(self)}


_FIT_FIELDS = [each.name for each in fields(LawState) if not each.init]


def _packed(fit: LawFit) -> dict[str, np.ndarray]:
    seen, estimates = fit.process.seen, [each.estimate for each in fit.components]
    most = max(each.point.size for each in estimates)

    def padded(parts: list[Floats]) -> Floats:
        return np.array([np.pad(part, (0, most - len(part))) for part in parts])

    return {
        "y_axis": np.array([fit.axis.kind, fit.axis.unit, fit.axis.shift], float),
        "tails": np.array([fit.tails]),
        "cell_x": seen.x,
        **{f"cell_{name}": getattr(seen, name) + np.zeros(seen.z.size) for name in _CELL_PARTS},
        "law": np.array([each.law.text for each in estimates]),
        "log_weight": fit.log_weights,
        **{name: np.array([getattr(each.correction, name) for each in fit.components]) for name in ("ratio", "tilt")},
        **{name: np.array([getattr(each, name) for each in estimates]) for name in _ESTIMATE_PARTS},
        "point": padded([each.point for each in estimates]),
        "units": padded([getattr(each.law, "units", 0 * each.point) for each in estimates]),
        "spread": padded([each.spread for each in estimates]),
    }


_CELL_PARTS = ("z", "precision", "count", "scatter")
_ESTIMATE_PARTS = ("variance", "freedom", "log_evidence")


def _unpacked(state: LawState, rows: Rows) -> LawFit:
    plan, inputs = state.plan, InputAxes.of(rows.x)
    axis = Transform(Kind(int(state.y_axis[0])), *state.y_axis[1:].tolist())
    cells = {name: getattr(state, f"cell_{name}") for name in _CELL_PARTS}
    process = Process(inputs, Observations(state.cell_x, known=rows.sigma is not None, **cells))
    texts = state.law.tolist()
    laws: dict[str, Law] = {}
    if not plan.laws:
        laws = {law.text: law for law in surfaces(Frame(inputs, plan.inputs, axis, process.seen))}
    for formula in (formula for formula in plan.formulas if formula.text in texts):
        units = state.units[texts.index(formula.text), : len(formula.names)] if formula.names else np.empty(0)
        laws[formula.text] = FormulaLaw(formula, axis, units, plan.hints.limits(formula.names))
    components = []
    for index, text in enumerate(texts):
        count = len(laws[text].names)
        point, spread = np.empty(0), np.empty((0, 0))
        if count:
            point, spread = state.point[index, :count], state.spread[index, :count, :count]
        variance, freedom, log_evidence = (float(getattr(state, name)[index]) for name in _ESTIMATE_PARTS)
        found = Estimate(laws[text], point, spread, variance, freedom, log_evidence)
        components.append(Component(process, Correction(float(state.ratio[index]), float(state.tilt[index])), found))
    return LawFit(rows, axis, tuple(components), state.log_weight, float(state.tails[0]), {})
