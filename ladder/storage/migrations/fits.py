"""The state of `auto` and `laws` in formats 2 and 3.

Format 3 left a law's axes, weights and form to be worked out again when it was read. The rules by which version 0.3.0
did that are kept here, so that no change to `fitting` alters an old model's answers.
"""

import ast
import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ladder.arrays import Floats, Variable, end_to_end
from ladder.fitting.transforms import Kind, Transform
from ladder.problem.formula_text import tree

Arrays = dict[str, np.ndarray]

_OF_NODES = ("nodes", "values", "slopes", "spread", "slope_spread", "correlation", "noise")
_OF_STAGES = ("x_kind", "x_unit", "y_kind", "y_unit", "freedom", "direction", "quantiles", "least_y", "greatest_y")
_OF_CELLS = ("x", "z", "precision", "count", "scatter")
_OF_COMPONENTS = ("log_weight", "ratio", "tilt", "variance", "freedom", "log_evidence", "point", "spread")
# The file has no prior, which only the constants' intervals need. One this much wider than the posterior has no say.
_VAGUE = 1e3


def _joined(fits: list[dict[str, Any]], stages: list[int]) -> Arrays:
    """The fits as format 4 lays them end to end."""
    records = [
        {f"fit_{name}": Variable(("item",) * np.ndim(values), values, "") for name, values in fit.items()}
        for fit in fits
    ]
    arrays = {name: variable.values for name, variable in end_to_end(records, "fit", "_sizes").items()}
    return arrays | {"fitted": np.array(stages)}


def _given_range(least: float, greatest: float) -> str:
    """y had no limits but the user's."""
    reason = "none" if np.isinf([least, greatest]).all() else "given"
    return json.dumps({"limits": [least, greatest], "reason": reason})


def _with_standard_errors(text: str, freedom: float) -> str:
    """A curve's law, in JSON. The file has only each constant's 90% interval, from which the error is worked back."""
    law = json.loads(text)
    for row in law["constants"].values() if law else ():
        row.insert(1, (row[2] - row[1]) / 2 / float(stdtrit(freedom, 0.95)))
    return json.dumps(law)


def curve_state(state: Arrays, settings: Mapping[str, Any]) -> Arrays:
    stages = state["cells"].size
    not_in_format_2 = {"least_y": -np.inf, "greatest_y": np.inf, "law": json.dumps(None)}
    state = {name: np.full(stages, value) for name, value in not_in_format_2.items()} | state
    edges = np.append(0, np.cumsum(state["node_count"])).astype(int)
    fits = []
    for k in range(stages):
        fit = {name: state[name][k] for name in (*_OF_STAGES, "least_x", "greatest_x", "log_evidence", "law")}
        fit |= {name: state[name][edges[k] : edges[k + 1]] for name in _OF_NODES}
        fit["law"] = _with_standard_errors(str(fit["law"]), float(fit["freedom"]))
        origin = settings["origin"][1]
        y_range = _given_range(float(fit["least_y"] + origin), float(fit["greatest_y"] + origin))
        fits.append(fit | {"kind": "curve", "overdispersion": np.nan, "y_range": y_range})
    rows = {name.removeprefix("cell_"): values for name, values in state.items() if name.startswith("cell_")}
    extents = {name: state[name] for name in ("least_x", "greatest_x")}
    return rows | extents | {"rows": state["cells"].astype(int)} | _joined(fits, list(range(stages)))


def _input_axis(values: Floats) -> Transform:
    if (values > 0).all() or (values < 0).all():
        return Transform(Kind.LOG, float(np.sign(values[0])))
    sizes = np.unique(np.abs(values[values != 0]))
    if sizes.size and np.median(sizes) <= 0.1 * sizes[-1]:
        return Transform(Kind.ASINH, float(np.quantile(sizes, 0.05, method="lower")))
    largest = float(np.abs(values).max()) or 1.0
    scaled = values / largest
    return Transform(Kind.LINEAR, largest * (float(scaled.std()) or 1.0), largest * float(scaled.mean()))


def _input_axes(x: Floats) -> Arrays:
    axes = [_input_axis(column) for column in x.T]
    places = np.column_stack([axis(column) for axis, column in zip(axes, x.T, strict=True)])
    return {
        "x_axes": np.array([[axis.kind, axis.unit, axis.shift] for axis in axes], float),
        "x_centre": places.mean(axis=0),
        "x_deviation": np.where(np.ptp(places, axis=0) > 0, places.std(axis=0), 1.0),
    }


def _distinct_rows(state: Arrays) -> Arrays:
    """In order of size. Their weights have a geometric mean of 1, and each is one observation."""
    used = state["weight"] > 0
    table = np.column_stack([state["size"], state["x"], state["y"], np.nan_to_num(state["sigma"])])[used]
    distinct, which = np.unique(table, axis=0, return_inverse=True)
    weight = np.bincount(which.ravel(), state["weight"][used])
    return {
        "row_x": distinct[:, 1:-2],
        "row_y": distinct[:, -2],
        "row_weight": weight / np.exp(np.log(weight).mean()),
        "row_count": np.ones(weight.size),
        "row_sigma": np.empty(0) if np.isnan(state["sigma"]).all() else distinct[:, -1],
    }


def _constant_names(text: str, inputs: list[str]) -> list[str]:
    """In the order in which they are written. `e` was Euler's number."""
    nodes = list(ast.walk(tree(text)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    named = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    named.sort(key=lambda node: (node.lineno, node.col_offset))
    numbered = ["x"] if len(inputs) == 1 else [f"x{number + 1}" for number in range(len(inputs))]
    known = {"pi", "e", *numbered, *(unicodedata.normalize("NFKC", name) for name in inputs)}
    return list(dict.fromkeys(node.id for node in named if node.id not in known))


def _with_euler_spelt_out(text: str, inputs: list[str]) -> str:
    """`e` was Euler's number wherever it stood, unless a column had that name. Now it is so only as a power's base."""
    return text if "e" in inputs else re.sub(r"(?<![\w.])e\b(?!\s*(\*\*|\^))", "exp(1)", text)


def law_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    laws = [_with_euler_spelt_out(text, settings["inputs"] or []) for text in settings["law"]]
    return {**settings, "law": laws}


def _formula(text: str, index: int, state: Arrays, settings: Mapping[str, Any]) -> dict[str, Any]:
    names = _constant_names(text, settings["inputs"] or [""] * state["x"].shape[1])
    bounds, limits = dict(settings["bounds"] or ()), None
    if bounds.keys() & set(names):
        ends = [bounds.get(name, (None, None)) for name in names]
        lower = [-np.inf if end is None else end for end, _ in ends]
        limits = [lower, [np.inf if end is None else end for _, end in ends]]
    units = state["units"][index, : len(names)].tolist() if names else []
    text = _with_euler_spelt_out(text, settings["inputs"] or [])
    return {"text": text, "names": names, "units": units, "limits": limits, "labels": {}}


def _built_in(text: str, index: int, state: Arrays) -> dict[str, Any]:
    """Its text tells which law it is."""
    kind, unit, shift = state["y_axis"].tolist()
    inputs = range(1, state["x"].shape[1] + 1)
    slopes: list[dict[str, Any]] = [{"name": f"a{number}"} for number in inputs]
    is_plane = not text.lstrip("-1/(").startswith("E")
    separate = text.lstrip("-1/(").removeprefix("E").lstrip(" +-(").startswith("A1*")
    amplitudes = [f"A{number}" for number in inputs] if separate else ["A"]
    arguments: dict[str, Any] = {}
    if is_plane and kind == Kind.LOG:
        form, constants = "plane", [{"name": "A", "logged": True}, *slopes]
    elif is_plane:
        form = "plane"
        constants = [{"name": "A", "unit": unit, "shift": shift}, *(slope | {"unit": unit} for slope in slopes)]
    elif kind == Kind.LOG:
        form, blended = "floored", "**(1/k)" in text
        arguments = {"separate": separate, "blended": blended, "ceiling": text.lstrip("-").startswith("1/")}
        constants = [{"name": name, "logged": True} for name in ("E", *amplitudes)] + slopes
        constants += [{"name": "k", "logged": True}] * blended
    else:
        form = "signed"
        arguments = {"separate": separate, "signs": [-1.0 if f" - {name}*" in text else 1.0 for name in amplitudes]}
        constants = [{"name": "E", "unit": unit, "shift": shift}]
        constants += [{"name": name, "logged": True, "unit": unit} for name in amplitudes] + slopes
    count = len(constants)
    point, spread = state["point"][index, :count], state["spread"][index, :count, :count]
    prior = {"prior_mean": point.tolist(), "prior_root": (_VAGUE * spread).tolist()}
    return {"text": text, "form": form, "arguments": arguments, "constants": constants} | prior


def _law_fit(state: Arrays, settings: Mapping[str, Any]) -> dict[str, Any]:
    fit: dict[str, Any] = {"y_range": _given_range(-np.inf, np.inf)}
    if "law" not in state:
        return fit | {"kind": "none", "reason": "this level has too few rows for the law"}
    of_components = state["law"].tolist()
    texts, laws = list(dict.fromkeys(of_components)), []
    for text in texts:
        index = of_components.index(text)
        laws.append(_formula(text, index, state, settings) if settings["law"] else _built_in(text, index, state))
    fit |= {"kind": "law", "corrected": settings["correction"], "y_axis": state["y_axis"], "tails": state["tails"][0]}
    fit |= {"length": 2.0, "fading": np.inf, "overdispersion": np.nan}
    fit |= {"laws": [json.dumps(law) for law in laws], "law_index": [texts.index(text) for text in of_components]}
    fit |= {name: state[name] for name in _OF_COMPONENTS if name in state}
    fit |= {f"cell_{name}": state[f"cell_{name}"] for name in _OF_CELLS}
    rows = _distinct_rows(state)
    return fit | rows | _input_axes(rows["row_x"])


def law_state(state: Arrays, settings: Mapping[str, Any]) -> Arrays:
    columns = settings.get("dimension") or 1
    x = state.get("x", np.empty((0, columns)))
    x = x[:, 0] if columns == 1 else x
    by_stage = np.split(x, np.cumsum(state["rows"])[:-1])
    rows: Arrays = {name: state[name] for name in ("rows", "y", "weight", "sigma") if name in state}
    rows |= {"x": x, "count": np.ones(len(x))}
    rows["least_x"] = np.array([part.min(axis=0, initial=np.inf) for part in by_stage])
    rows["greatest_x"] = np.array([part.max(axis=0, initial=-np.inf) for part in by_stage])
    return rows | _joined([_law_fit(state, settings)], [state["rows"].size - 1])
