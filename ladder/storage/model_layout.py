"""A model as the variables of a file, and back. docs/results.md describes them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ladder.arrays import Variable, padded, stored_fields, unpadded, variables_of
from ladder.errors import LadderError
from ladder.learning.layers import find_family
from ladder.learning.level import IDENTITY, IN_MEMORY, Level, Record
from ladder.learning.methods import Method, find_method
from ladder.learning.model import Model
from ladder.learning.plugins import require_allowed
from ladder.learning.predictor import Predictor
from ladder.problem.rungs import Rung
from ladder.problem.scales import Scales
from ladder.problem.target import Target, any_target, make_target
from ladder.storage.migrations.format_1_models import BAND_RAMP, BandRamp
from ladder.storage.migrations.models import STATE

_LEVEL_FIELDS = [*stored_fields(Level), *stored_fields(Record)]
_BASE_FIELDS = ("half_width", "noise_power")


def level_variables(model: Predictor) -> dict[str, Variable]:
    variables = {}
    for field in _LEVEL_FIELDS:
        dims, values = field.metadata["dims"], [getattr(level, field.name) for level in model.levels]
        column = padded(values or [np.empty(0)])[: len(values)] if dims else np.array(values, field.type)
        variables[field.name] = Variable(("level", *dims), column, field.metadata["long_name"])
    return variables


def _as_stack(model: Predictor) -> Model:
    """A file has a stack's h_0 and frames whatever it holds. Other models leave them empty."""
    return Model(model.scales, 0.0) if Model not in type(model).__mro__ else cast(Model, model)


def _require_restore(model: Predictor) -> None:
    """Without it, the file would be loaded as a stack of layers, and predict something else."""
    preset = model.settings.get("preset")
    if preset is None or type(find_method(preset)).restore is Method.restore:
        raise LadderError(f"this model predicts in its own way, so to be saved its method, {preset}, needs a restore")


def base_formula(model: Predictor) -> str:
    """That of h_0, if it has one."""
    target = _as_stack(model).exact_base
    return "" if target is None else target.text


def code_names(models: Iterable[Predictor]) -> set[str]:
    """The methods and layer families of models in memory, whose code has therefore been allowed already."""
    return {name for model in models for name in [model.settings.get("preset", ""), *(k.layer for k in model.levels)]}


def model_variables(model: Predictor) -> dict[str, Variable]:
    """All of a model but its settings and the formula of its h_0, which are attributes."""
    if any(level.layer == IN_MEMORY for level in model.levels):
        raise LadderError("a layer family given as a Python object cannot be saved: name it as module:Class")
    stack = _as_stack(model)
    variables = {
        "x_max": Variable((), float(model.scales.x_max), "R, the end of the last scale"),
        "beta": Variable((), float(model.scales.beta), "ratio between scales"),
        "depth": Variable((), model.scales.depth, "d, the number of scales, trained or not"),
        "slope": Variable((), float(stack.slope), "slope of h_0 at 0"),
        "origin": Variable(("axis",), np.array(model.origin, float), "the point from which x and y are measured"),
        **level_variables(model),
    }
    base = variables_of(model.base_record)
    for name in _BASE_FIELDS:
        values = padded([base[name].values])[0]
        variables[f"base_{name}"] = Variable((f"base_{name}_item",), values, f"h_0: {base[name].long_name}")
    if stack.frames:
        ends, depths = zip(*((frame.x_max, frame.depth) for frame in stack.frames), strict=True)
        variables["frame_x_max"] = Variable(("inherited",), np.array(ends, float), "R when this level was trained")
        variables["frame_depth"] = Variable(("inherited",), depths, "d when this level was trained")
    if model.dilations is None:
        _require_restore(model)
    if model.state is None and model.dilations is None:
        variables[STATE] = Variable((), 1, "its method predicts in its own way, and keeps no state")
    if model.state is not None:
        variables |= {STATE + name: each for name, each in model.state_variables().items()}
    return variables


def model_from(
    stored: Mapping[str, np.ndarray], settings: Mapping[str, Any], exact_base: str = "", allow: Collection[str] = ()
) -> Predictor:
    """The reverse of `model_variables`."""
    scales = Scales(float(stored["x_max"]), float(stored["beta"]), int(stored["depth"]))
    earlier = zip(stored.get("frame_x_max", ()), stored.get("frame_depth", ()), strict=True)
    frames = tuple(Scales(float(x_max), scales.beta, int(depth)) for x_max, depth in earlier)
    trained_in = [*frames, *[scales] * (len(stored.get("layer", ())) - len(frames))]
    model = Model(
        scales,
        float(stored["slope"]),
        make_target(exact_base, scales.x_max) if exact_base else None,
        tuple(_level(stored, k, frame, settings, allow) for k, frame in enumerate(trained_in, 1)),
        (float(stored["origin"][0]), float(stored["origin"][1])),
        Level(**{name: unpadded(stored[f"base_{name}"]) for name in _BASE_FIELDS}),  # type: ignore[arg-type]
        settings,
        frames=frames,
    )
    if state := {name.removeprefix(STATE): values for name, values in stored.items() if name.startswith(STATE)}:
        require_allowed(settings["preset"], allow)
        return find_method(settings["preset"]).restore(model, {name: each for name, each in state.items() if name})
    return model


def _level(
    stored: Mapping[str, np.ndarray], k: int, scales: Scales, settings: Mapping[str, Any], allow: Collection[str]
) -> Level:
    values: dict[str, Any] = {}
    for field in _LEVEL_FIELDS:
        convert: Any = unpadded if field.metadata["dims"] else field.type
        values[field.name] = convert(stored[field.name][k - 1])
    level = Level(**values)
    if level.layer == IDENTITY:
        return level
    if level.layer == BAND_RAMP:
        return replace(level, family=BandRamp(level.knots))
    require_allowed(level.layer, allow)
    target, ends = settings.get("target"), scales.gammas[[k - 1 if settings.get("chained", True) else 0, k]]
    function = any_target(target, scales.x_max) if target else None
    rung = Rung(function, *ends.tolist()) if isinstance(function, Target) else None
    return replace(level, family=find_family(level.layer)(level.design(k, rung)))
