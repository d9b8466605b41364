"""The settings of one run: their names, defaults and limits, and the messages for their misuse."""

import math
import reprlib
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
)

from ladder.errors import MAX_DEPTH, MAX_SAMPLES, MAX_WIDTH, LadderError, suggestion


def number(value: Any) -> float:
    """`1e3`, `1000` and `"1000.0"` are one number."""
    try:
        if isinstance(value, Real | str) and not isinstance(value, bool) and math.isfinite(parsed := float(value)):
            return parsed + 0.0
    except (ValueError, OverflowError):
        pass
    advice = "; to try several, list them under sweep" if isinstance(value, list) else ""
    raise ValueError(f"must be a number, not {reprlib.repr(value)}{advice}")


def whole(value: Any) -> int:
    parsed = number(value)
    if not parsed.is_integer():
        raise ValueError(f"must be a whole number, not {value}")
    return int(value) if isinstance(value, Integral) or str(value).isdigit() else int(parsed)


def _schedule(value: Any) -> float | str | tuple[float, ...] | None:
    if value is None:
        return None
    if (
        isinstance(value, Mapping)
        and set(value) == {"per_level"}
        and isinstance(value["per_level"], list | tuple | np.ndarray)
    ):
        return tuple(map(number, value["per_level"]))
    if isinstance(value, Mapping | list | tuple | np.ndarray):
        raise ValueError("must be a number, a formula in k, or {per_level: [...]}; a list belongs under sweep")
    try:
        return number(value)
    except ValueError:
        if isinstance(value, str):
            return value.strip()
        raise


def _pair(value: Any) -> tuple[float, float]:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != 2:
        raise ValueError(f"must be two numbers, [x, y], not {reprlib.repr(value)}")
    return number(value[0]), number(value[1])


Number = Annotated[float, BeforeValidator(number)]
Whole = Annotated[int, BeforeValidator(whole)]
Schedule = Annotated[
    float | str | tuple[float, ...] | None,
    PlainValidator(_schedule),
    PlainSerializer(lambda value: {"per_level": list(value)} if isinstance(value, tuple) else value),
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DataFile(Strict):
    file: str
    x: str
    y: str
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    encoding: str | None = None


class Settings(Strict):
    """docs/config.md explains each key. Changing a default here changes which runs users' configs name."""

    target: str = "tanh(x)"
    x_max: Number = Field(default=1.0, ge=1e-100, le=1e100)
    beta: Number = Field(default=2.0, gt=1)
    x_min: Number | None = Field(default=None, gt=0)
    depth: Whole = Field(default=5, ge=1, le=MAX_DEPTH)
    alpha: Number = Field(default=2.0, ge=0, le=1000)
    distribution: str | None = None
    samples: Whole = Field(default=100_000, ge=1, le=MAX_SAMPLES)
    noise: Number = Field(default=0.0, ge=0, le=1e6)
    seed: Whole = Field(default=0, ge=0)

    data: DataFile | None = None
    holdout: Number = Field(default=0.2, gt=0, le=0.9)
    origin: Annotated[tuple[float, float], BeforeValidator(_pair)] = (0.0, 0.0)

    preset: Literal["paper", "tight", "auto"] = "tight"
    base: Literal["exact", "linear"] = "exact"
    layer: str | None = None
    knots: Literal["paper", "domain", "band", "quantile"] | None = None
    width: Whole | None = Field(default=None, ge=1, le=MAX_WIDTH)
    radius: Schedule = None
    precision: Schedule = None
    budget: Schedule = None
    temperature: Schedule = None
    predictor: Literal["mean", "draw"] = "mean"

    delta: Number = Field(default=0.05, gt=0, lt=1)
    evaluation_points: Whole = Field(default=4096, ge=64, le=10**6)
    timing: bool = False


KEYS = tuple(Settings.model_fields)
WHOLE_KEYS = ("depth", "samples", "seed", "width", "budget", "evaluation_points")
RIVALS = (("beta", "x_min"), ("alpha", "distribution"), ("precision", "budget"))

Parsed = TypeVar("Parsed", bound=BaseModel)
_COMPARISONS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def check_keys(given: Mapping[Any, Any], known: tuple[str, ...]) -> None:
    for key in given:
        if key not in known:
            raise LadderError(f"{key!r} is not a known key. {suggestion(key, known)}")


def validate(model: type[Parsed], given: Mapping[str, Any]) -> Parsed:
    """`given` as a `model`, or one sentence on the first thing wrong with it. A null value means the default."""
    check_keys(given, tuple(model.model_fields))
    if isinstance(data := given.get("data"), Mapping):
        check_keys(data, tuple(DataFile.model_fields))
    try:
        return model(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
    key, context, shown = ".".join(map(str, first["loc"])), first.get("ctx", {}), reprlib.repr(first["input"])
    if first["type"] == "value_error":
        raise LadderError(f"{key} {context['error']}")
    if first["type"] == "missing":
        raise LadderError(f"{key} is required")
    if first["type"] == "literal_error":
        raise LadderError(f"{key} must be {context['expected']}, not {shown}")
    for name in _COMPARISONS.keys() & context.keys():
        raise LadderError(f"{key} must be {_COMPARISONS[name]} {context[name]:g}, not {number(first['input']):g}")
    wanted = "a mapping such as {file: f.csv, x: a, y: b}" if first["type"] == "model_type" else None
    raise LadderError(f"{key} must be {wanted or first['msg'].removeprefix('Input should be ')}, not {shown}")


def overlay(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """`above` over `below`. Of two keys that say one thing, such as beta and x_min, the upper one wins."""
    merged = dict(below)
    for pair in RIVALS:
        if any(above.get(key) is not None for key in pair):
            for key in pair:
                merged.pop(key, None)
    return merged | dict(above)
