"""Fitted laws as a file's variables, and back. Nothing is fitted or chosen again when they are read."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from ladder.arrays import Floats, Variable
from ladder.fitting.axes import InputAxes
from ladder.fitting.discrete import Likelihood
from ladder.fitting.law.correction import Correction, Process
from ladder.fitting.law.estimation import Estimate, Observations
from ladder.fitting.law.forms import BuiltInLaw, Constant, Definition
from ladder.fitting.law.formulas import FormulaLaw
from ladder.fitting.law.law import Law
from ladder.fitting.law.mixture import WeightedLaws
from ladder.fitting.law.posterior import Component
from ladder.fitting.law.profile import OwnConstants
from ladder.fitting.law.rows import LawRows
from ladder.fitting.law.written import Written
from ladder.fitting.transforms import Kind, Transform

_AXIS = "kind (0 linear, 1 logarithmic, 2 asinh, 4 square root), unit and shift"
_CELL_PARTS = {
    "z": "y of a row or cell that was fitted, on y's axis",
    "precision": "its precision, with its robust weight",
    "count": "the observations that it stands for",
    "scatter": "their sum of squares about it",
}


def _axis_numbers(axis: Transform) -> list[float]:
    return [float(axis.kind), axis.unit, axis.shift]


def _axis(numbers: Floats) -> Transform:
    kind, unit, shift = numbers.tolist()
    return Transform(Kind(int(kind)), unit, shift)


def _description(law: Law) -> dict[str, Any]:
    if isinstance(law, BuiltInLaw):
        return asdict(law.definition)
    assert isinstance(law, FormulaLaw)
    limits = law.limits and [end.tolist() for end in law.limits]
    assert isinstance(law.formula.function, Written)
    labels = law.formula.function.labels
    return {"text": law.text, "names": law.names, "units": law.units.tolist(), "limits": limits, "labels": labels}


def _law(description: dict[str, Any], names: tuple[str, ...], inputs: InputAxes, axis: Transform) -> Law:
    if "form" in description:
        description["constants"] = [Constant(**constant) for constant in description["constants"]]
        return BuiltInLaw(Definition(**description), inputs)
    labels = {  # JSON's keys are text
        int(column): {int(code): label for code, label in of_column.items()}
        for column, of_column in description["labels"].items()
    }
    hinted = frozenset(name.partition("[")[0] for name in description["names"])
    written = Written(description["text"], names, labels, hinted)
    limits = description["limits"] and (np.array(description["limits"][0]), np.array(description["limits"][1]))
    return FormulaLaw(written.formula(), axis, np.array(description["units"]), limits)


def _component_variables(mixture: WeightedLaws, laws: list[Law]) -> dict[str, Variable]:
    estimates = [component.estimate for component in mixture.components]
    corrections = [component.correction for component in mixture.components]
    shifts = [np.zeros(0) if component.shift is None else component.shift for component in mixture.components]
    most = max(estimate.point.size for estimate in estimates)

    def column(values: Any, long_name: str, *dims: str) -> Variable:
        return Variable(("component", *dims), np.array(values), long_name)

    def padded(array: Floats) -> Floats:
        return np.pad(array, (0, most - len(array)))

    return {
        "law_index": column([laws.index(e.law) for e in estimates], "which of the laws the component has, from 0"),
        "log_weight": column(mixture.log_weights, "logarithm of its weight"),
        "ratio": column([c.ratio for c in corrections], "variance of its correction, over that of the noise"),
        "tilt": column([c.tilt for c in corrections], "growth of log(noise) for a standard deviation of y's trend"),
        "variance": column([e.variance for e in estimates], "variance of the noise at precision 1"),
        "freedom": column([e.freedom for e in estimates], "degrees of freedom of that variance"),
        "log_evidence": column([e.log_evidence for e in estimates], "log evidence of the rows"),
        "point": column([padded(e.point) for e in estimates], "coordinates of its constants", "constant"),
        "shift": column(list(map(padded, shifts)), "their change under the correction, if it fades", "constant"),
        "spread": column([padded(e.spread) for e in estimates], "a root of their covariance", "constant", "direction"),
    }


def _own_variables(constants: OwnConstants | None) -> dict[str, Variable]:
    if constants is None:
        return {}
    fit, seen, square = constants.estimate, constants.seen, ("own_constant", "own_direction")
    counted = np.empty(0) if seen.counted is None else seen.counted
    return {
        "own_point": Variable(square[:1], fit.point, "coordinates of the constants of the best law by itself"),
        "own_spread": Variable(square, constants.spread, "a root of their covariance"),
        "own_textbook_spread": Variable(square, fit.spread, "the same, were the law true and the noise normal"),
        "own_variance": Variable((), fit.variance, "variance of that noise at precision 1"),
        "own_freedom": Variable((), fit.freedom, "degrees of freedom of that variance"),
        "own_deviation": Variable((), constants.deviation, "standard deviation of that law's residuals"),
        "own_lightened": Variable((), constants.lightened, "number of rows that lost weight in its fit"),
        "own_x": Variable(("own_row", "input"), seen.x, "the inputs of a row on which its likelihood is measured"),
        "own_z": Variable(("own_row",), seen.z, "its y, on y's axis"),
        "own_precision": Variable(("own_row",), seen.precision, "its precision, with its robust weight"),
        "own_counted": Variable(("own_row",), counted, "its y, if the errors are those of counts"),
    }


def _own_constants(arrays: Mapping[str, np.ndarray], law: Law) -> OwnConstants | None:
    if "own_x" not in arrays:
        return None
    point, nothing = arrays.get("own_point", np.empty(0)), np.empty((0, 0))
    variance, freedom = float(arrays["own_variance"]), float(arrays["own_freedom"])
    fit = Estimate(law, point, arrays.get("own_textbook_spread", nothing), variance, freedom, 0.0)
    seen = Observations(arrays["own_x"], arrays["own_z"], arrays["own_precision"], counted=arrays.get("own_counted"))
    deviation, lightened = float(arrays["own_deviation"]), int(arrays["own_lightened"])
    return OwnConstants(fit, seen, arrays.get("own_spread", nothing), deviation, lightened)


def variables(mixture: WeightedLaws) -> dict[str, Variable]:
    laws, inputs, rows, seen = list(mixture.laws), mixture.inputs, mixture.rows, mixture.process.seen
    sigma = np.empty(0) if rows.sigma is None else rows.sigma
    overdispersion = math.nan if mixture.likelihood is None else mixture.likelihood.overdispersion
    cells = {
        f"cell_{name}": Variable(("cell",), np.broadcast_to(getattr(seen, name), seen.z.size), long_name)
        for name, long_name in _CELL_PARTS.items()
    }
    return {
        "laws": Variable(("law",), [json.dumps(_description(law)) for law in laws], "each law, in JSON"),
        "y_axis": Variable(("axis_part",), _axis_numbers(mixture.axis), f"{_AXIS} of y's axis"),
        "x_axes": Variable(
            ("input", "axis_part"), list(map(_axis_numbers, inputs.axes)), f"{_AXIS} of an input's axis"
        ),
        "x_centre": Variable(("input",), inputs.centre, "mean of the rows along that axis"),
        "x_deviation": Variable(("input",), inputs.deviation, "their standard deviation"),
        "labelled": Variable(("label_input",), np.array(inputs.labelled, int), "the inputs that hold labels, from 0"),
        "tails": Variable((), mixture.tails, "degrees of freedom of Student's noise; infinite for normal noise"),
        "row_x": Variable(("row", "input"), rows.x, "the inputs of each different row"),
        "row_y": Variable(("row",), rows.y, "its y"),
        "row_weight": Variable(("row",), rows.weight, "its weight"),
        "row_count": Variable(("row",), rows.count, "the observations that it stands for"),
        "row_sigma": Variable(("row",), sigma, "the known standard deviation of its y"),
        "cell_x": Variable(("cell", "input"), seen.x, "the inputs of a row or cell that was fitted"),
        "length": Variable((), mixture.process.length, "of the correction, in the inputs' standard deviations"),
        "fading": Variable((), mixture.process.fading, "distance beyond the rows in which it fades, likewise"),
        "overdispersion": Variable((), overdispersion, "of counts or outcomes about a built-in law; else NaN"),
        **cells,
        **_own_variables(mixture.own_constants),
        **_component_variables(mixture, laws),
    }


def _estimate(arrays: Mapping[str, np.ndarray], index: int, law: Law) -> Estimate:
    count = len(law.names)
    point, spread = np.empty(0), np.empty((0, 0))
    if count:
        point, spread = arrays["point"][index, :count], arrays["spread"][index, :count, :count]
    variance, freedom, log_evidence = (float(arrays[name][index]) for name in ("variance", "freedom", "log_evidence"))
    return Estimate(law, point, spread, variance, freedom, log_evidence)


def restored(arrays: Mapping[str, np.ndarray], names: tuple[str, ...]) -> WeightedLaws:
    """`names` are those of the inputs."""
    axis = _axis(arrays["y_axis"])
    labelled = tuple(map(int, arrays.get("labelled", ())))
    inputs = InputAxes(tuple(map(_axis, arrays["x_axes"])), arrays["x_centre"], arrays["x_deviation"], labelled)
    rows = LawRows(arrays["row_x"], arrays["row_y"], arrays["row_weight"], arrays["row_count"], arrays.get("row_sigma"))
    cells = {name: arrays[f"cell_{name}"] for name in _CELL_PARTS}
    seen = Observations(arrays["cell_x"], known=rows.sigma is not None, **cells)
    process = Process(inputs, seen, float(arrays["length"]), float(arrays["fading"]))
    laws = [_law(json.loads(text), names, inputs, axis) for text in arrays["laws"]]
    components = []
    for index, law_index in enumerate(arrays["law_index"]):
        correction = Correction(float(arrays["ratio"][index]), float(arrays["tilt"][index]))
        fit = _estimate(arrays, index, laws[law_index])
        shift = arrays["shift"][index, : fit.point.size] if "shift" in arrays else np.zeros(0)
        components.append(Component(process, correction, fit, shift if shift.any() else None))
    own_constants = _own_constants(arrays, laws[0])
    tails, overdispersion = float(arrays["tails"]), float(arrays["overdispersion"])
    likelihood = None if math.isnan(overdispersion) else Likelihood(axis, overdispersion)
    return WeightedLaws(rows, axis, tuple(components), arrays["log_weight"], tails, {}, own_constants, likelihood)
