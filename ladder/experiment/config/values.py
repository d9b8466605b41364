"""The kinds of value that a setting takes, and the messages for their misuse."""

import math
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from keyword import iskeyword
from numbers import Integral, Real
from typing import Annotated, Any, TypeVar, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from ladder.errors import MAX_DIMENSION, MAX_LAWS, MAX_WIDTH, LadderError, suggestion
from ladder.fitting import spelling
from ladder.problem.formula_text import RESERVED_NAMES, tree

_BOOLEAN = TypeAdapter(bool)
_MAX_MESSAGE = 700  # characters; a message may quote what was typed, and that can be a whole file


@contextmanager
def within(place: str) -> Iterator[None]:
    """Start any error with where in the config it arose."""
    try:
        yield
    except LadderError as error:
        raise LadderError(brief(f"{place}: {error}")) from None


def brief(message: str) -> str:
    half = _MAX_MESSAGE // 2
    return message if len(message) <= _MAX_MESSAGE else f"{message[:half]} … {message[-half:]}"


def number(value: Any) -> float:
    """`1e3`, `1000` and `"1000.0"` are one number."""
    try:
        if isinstance(value, Real | str) and not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value) + 0.0  # so that -0 is 0
    except (ValueError, OverflowError):
        pass
    advice = "; to try several, list them under sweep" if isinstance(value, list) else ""
    raise ValueError(f"must be a number, not {reprlib.repr(value)}{advice}")


def whole(value: Any) -> int:
    parsed = number(value)
    if not parsed.is_integer():
        raise ValueError(f"must be a whole number, not {value}")
    return int(value) if isinstance(value, Integral) or str(value).isdigit() else int(parsed)


def _as_text(value: Any) -> Any:
    """A constant density may be given as a number."""
    return str(value) if type(value) in (int, float) else value


def formula(text: str, parse: Callable[[str], object] = tree) -> str:
    try:
        parse(text)
    except LadderError as error:
        raise ValueError(f"cannot be read: {error}") from None
    return text


def _target(value: Any) -> str | tuple[str, ...]:
    several = isinstance(value, list | tuple)
    texts = [_as_text(item) for item in (value if several else [value])]
    if not (texts and all(isinstance(text, str) for text in texts)):
        raise ValueError(f"must be a formula, or a list of them, not {reprlib.repr(value)}")
    if len(texts) > MAX_DIMENSION:
        raise ValueError(f"has {len(texts)} formulas, past the limit of {MAX_DIMENSION} dimensions")
    return tuple(map(formula, texts)) if several else formula(texts[0])


def _norm(value: Any) -> int | str:
    known: dict[str, int | str] = {"1": 1, "2": 2, "inf": "inf", ".inf": "inf", "infinity": "inf"}
    text = str(value).lower().removesuffix(".0")
    if text not in known:
        raise ValueError(f"must be 1, 2 or inf, not {reprlib.repr(value)}")
    return known[text]


def _peers(value: Any) -> bool | tuple[str, ...]:
    """True or false in any of YAML's spellings, or else one name or a list of them."""
    with suppress(ValidationError):
        return _BOOLEAN.validate_python(value)
    names = [value] if isinstance(value, str) else value
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise ValueError(f"must be true, false or a list of names, not {reprlib.repr(value)}")
    return tuple(dict.fromkeys(names))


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
            return formula(value.strip())
        raise


def _number_or_formula(value: Any) -> float | str:
    try:
        parsed = number(value)
    except ValueError:
        if isinstance(value, str):
            return formula(value.strip())
        raise
    if parsed < 0:
        raise ValueError(f"must be at least 0, not {parsed:g}")
    return parsed


def _width(value: Any) -> int | str | None:
    if value is None:
        return None
    parsed = _number_or_formula(value)
    if isinstance(parsed, str):
        return parsed
    if not 1 <= whole(value) <= MAX_WIDTH:
        raise ValueError(f"must be {'at least 1' if parsed < 1 else f'at most {MAX_WIDTH}'}, not {parsed:.15g}")
    return whole(value)


def _parameters(value: Any) -> dict[str, float] | None:
    if not isinstance(value, Mapping | None):
        raise ValueError("must be a mapping of names to numbers, such as {a: 1}")
    parameters = {}
    for name, item in (value or {}).items():
        if not (str(name).isascii() and str(name).isidentifier()) or iskeyword(name) or name in RESERVED_NAMES:
            raise ValueError(f"cannot have the name {name!r}: use one word that means nothing else in a formula")
        try:
            parameters[name] = number(item)
        except ValueError as error:
            raise ValueError(f"has {name}, which {error}") from None
    return dict(sorted(parameters.items())) or None


def _columns(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value or ()


def _words(value: Any) -> tuple[str, ...]:
    """One or several. YAML reads some, such as -999, as numbers."""
    listed = value if isinstance(value, list | tuple) else [] if value is None else [value]
    if any(isinstance(item, bool) or not isinstance(item, str | int | float) for item in listed):
        raise ValueError(f"must be a number, a word in quotes, or a list of them, not {reprlib.repr(value)}")
    return tuple(map(str, listed))


def _own_labels(value: Any) -> dict[str, str | tuple[str, ...]]:
    if not isinstance(value, Mapping | None):
        raise ValueError(f"must be a mapping, such as {{risk: mean error}}, not {reprlib.repr(value)}")
    labels: dict[str, str | tuple[str, ...]] = {}
    for key, given in (value or {}).items():
        name = str(key).lower() if isinstance(key, bool) else str(key)
        words = _words(given)
        if not words or not all(map(str.strip, words)):
            raise ValueError(f"gives no words for {name!r}")
        labels[name] = words if isinstance(given, list) else words[0]
    return labels


def _names(value: Any) -> str | tuple[str, ...]:
    """A list of one is that name."""
    names = value if isinstance(value, list | tuple) else [value]
    if not (names and all(isinstance(name, str) for name in names)):
        raise ValueError(f"must be a column's name, or a list of them, not {reprlib.repr(value)}")
    return tuple(names) if len(names) > 1 else names[0]


def _pair(value: Any) -> tuple[float, float]:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != 2:
        raise ValueError(f"must be two numbers, [x, y], not {reprlib.repr(value)}")
    return number(value[0]), number(value[1])


Number = Annotated[float, BeforeValidator(number)]
Whole = Annotated[int, BeforeValidator(whole)]
Formula = Annotated[str, AfterValidator(formula), BeforeValidator(_as_text)]
Formulas = Annotated[str | tuple[str, ...], BeforeValidator(_target)]
Peers = Annotated[bool | tuple[str, ...], BeforeValidator(_peers)]
Norm = Annotated[int | str, BeforeValidator(_norm)]
NumberOrFormula = Annotated[float | str, BeforeValidator(_number_or_formula)]
Width = Annotated[int | str | None, BeforeValidator(_width)]
Parameters = Annotated[dict[str, float] | None, BeforeValidator(_parameters)]
Names = Annotated[str | tuple[str, ...], BeforeValidator(_names)]
ColumnNames = Annotated[tuple[str, ...], BeforeValidator(_columns)]
Words = Annotated[tuple[str, ...], BeforeValidator(_words)]
OwnLabels = Annotated[dict[str, str | tuple[str, ...]], BeforeValidator(_own_labels)]
Pair = Annotated[tuple[float, float], BeforeValidator(_pair)]
Schedule = Annotated[
    float | str | tuple[float, ...] | None,
    PlainValidator(_schedule),
    PlainSerializer(lambda value: {"per_level": list(value)} if isinstance(value, tuple) else value),
]


Ends = tuple[float | None, float | None]


def _laws(value: Any) -> tuple[str, ...]:
    texts = [value] if isinstance(value, str) else value
    if not (isinstance(texts, list | tuple) and texts and all(isinstance(text, str) for text in texts)):
        raise ValueError(f"must be a formula, or a list of them, not {reprlib.repr(value)}")
    if len(texts) > MAX_LAWS:
        raise ValueError(f"has {len(texts)} formulas, past the limit of {MAX_LAWS}")
    return tuple(dict.fromkeys(formula(" ".join(text.split()), spelling.tree) for text in texts))


def _by_name(value: Any, parse: Callable[[Any], Any], example: str) -> tuple[tuple[str, Any], ...] | None:
    """A mapping, or the pairs as which a model file holds one."""
    try:
        given = value if isinstance(value, Mapping) else dict(() if value is None else value)
    except (TypeError, ValueError):
        raise ValueError(f"must be a mapping such as {example}, not {reprlib.repr(value)}") from None
    parsed = {}
    for name, item in given.items():
        try:
            parsed[str(name)] = parse(item)
        except ValueError as error:
            raise ValueError(f"has {name}, which {error}") from None
    return tuple(sorted(parsed.items())) or None


def _ends(value: Any, what: str = "bound", advice: str = "; to fix a constant, write its value in the formula") -> Ends:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError(f"must be a lower and an upper {what}, not {reprlib.repr(value)}")
    lower, upper = (
        None if end in (None, "", open_end, str(open_end)) else number(end)
        for end, open_end in zip(value, (-math.inf, math.inf), strict=True)
    )
    if lower is not None and upper is not None and lower >= upper:
        raise ValueError(f"needs a lower {what} below its upper one{advice}")
    return lower, upper


def _limits(value: Any) -> Ends | None:
    """Two open ends say that y may be any number. With no limits at all, the labels decide."""
    return None if value is None else _ends(value.tolist() if hasattr(value, "tolist") else value, "limit", "")


Limits = Annotated[Ends | None, BeforeValidator(_limits)]
Laws = Annotated[tuple[str, ...], BeforeValidator(_laws)]
Bounds = Annotated[
    tuple[tuple[str, Ends], ...] | None, BeforeValidator(lambda value: _by_name(value, _ends, "{E: [0, null]}"))
]
Starts = Annotated[
    tuple[tuple[str, float], ...] | None, BeforeValidator(lambda value: _by_name(value, number, "{alpha: 0.3}"))
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


Parsed = TypeVar("Parsed", bound=BaseModel)
_COMPARISONS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def check_keys(given: Mapping[Any, Any], known: tuple[str, ...]) -> None:
    for key in given:
        if key not in known:
            raise LadderError(f"{key!r} is not a known key. {suggestion(key, known)}")


def validate(model: type[Parsed], given: Mapping[str, Any]) -> Parsed:
    """`given` as a `model`, or one sentence on the first thing wrong with it. A null value means the default."""
    check_keys(given, tuple(model.model_fields))
    for key, value in given.items():
        for kind in get_args(model.model_fields[key].annotation) if isinstance(value, Mapping) else ():
            if isinstance(kind, type) and issubclass(kind, Strict):
                check_keys(value, tuple(kind.model_fields))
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
    broken = _COMPARISONS.keys() & context.keys()
    if broken:
        name = broken.pop()
        raise LadderError(f"{key} must be {_COMPARISONS[name]} {context[name]:.15g}, not {number(first['input']):.15g}")
    wanted = "a mapping such as {file: f.csv, x: a, y: b}" if first["type"] == "model_type" else None
    raise LadderError(f"{key} must be {wanted or first['msg'].removeprefix('Input should be ')}, not {shown}")
