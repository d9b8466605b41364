"""The kinds of value that a law's settings and `limits` take. Each is a tuple, so that equal recipes are equal keys."""

import math
import reprlib
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from ladder.errors import MAX_LAWS
from ladder.experiment.config.values import formula, number

Ends = tuple[float | None, float | None]


def _laws(value: Any) -> tuple[str, ...]:
    texts = [value] if isinstance(value, str) else value
    if not (isinstance(texts, list | tuple) and texts and all(isinstance(text, str) for text in texts)):
        raise ValueError(f"must be a formula, or a list of them, not {reprlib.repr(value)}")
    if len(texts) > MAX_LAWS:
        raise ValueError(f"has {len(texts)} formulas, past the limit of {MAX_LAWS}")
    return tuple(dict.fromkeys(formula(" ".join(text.split())) for text in texts))


def _by_name(value: Any, parse: Callable[[Any], Any], example: str) -> tuple[tuple[str, Any], ...] | None:
    """A mapping, or the pairs as which a model file holds one."""
    try:
        given = value if isinstance(value, Mapping) else dict(() if value is None else value)
    except (TypeError, ValueError):
        raise ValueError(f"must be a mapping such as {example}, not {reprlib.repr(value)}") from None
    parsed = {}
    for name, each in given.items():
        try:
            parsed[str(name)] = parse(each)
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
    """Two open ends are no limits."""
    ends = (None, None) if value is None else _ends(value.tolist() if hasattr(value, "tolist") else value, "limit", "")
    return None if ends == (None, None) else ends


Limits = Annotated[Ends | None, BeforeValidator(_limits)]
Laws = Annotated[tuple[str, ...], BeforeValidator(_laws)]
Bounds = Annotated[
    tuple[tuple[str, Ends], ...] | None, BeforeValidator(lambda value: _by_name(value, _ends, "{E: [0, null]}"))
]
Starts = Annotated[
    tuple[tuple[str, float], ...] | None, BeforeValidator(lambda value: _by_name(value, number, "{alpha: 0.3}"))
]
