"""Options of the command line that hold named values."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import pandas as pd

from ladder.dates import is_date, read_dates
from ladder.errors import LadderError, suggestion
from ladder.problem.inputs import Inputs, days_since, label_numbers, labels_of

Model = TypeVar("Model")


def named_values(texts: Sequence[str] | None, example: str) -> dict[str, str]:
    """From texts such as ``a=1,b=2``."""
    found: dict[str, str] = {}
    for part in (part for text in texts or () for part in text.split(",")):
        name, _, value = map(str.strip, part.rpartition("="))
        if not name:
            raise LadderError(f"{part!r} needs a name and a value, as in {example}")
        if name in found:
            raise LadderError(f"{name} is given twice, where one value is needed, as in {example}")
        found[name] = value
    return found


def input_value(text: str, first_date: str | None, date_order: str | None, option: str) -> float:
    """A finite number, or for an input that holds dates, a date as its days since the first."""
    if first_date is not None:
        return float(days_since(first_date, read_dates(pd.Series([text.strip()], [option]), date_order))[0])
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        cause = ": the model was fitted to numbers, not dates" if is_date(text) else ""
        raise LadderError(f"{option} takes finite numbers, not {text!r}{cause}")
    return value


def _value(text: str, inputs: Inputs, place: int, date_order: str | None) -> float:
    labels = inputs.labels_at(place)
    if labels:
        return float(label_numbers(text, labels))
    return input_value(text, inputs.first_date(place), date_order, "--at")


def of_fixed_labels(
    models: Mapping[tuple[str, ...], Model], by: Sequence[str], fixed: Mapping[str, object]
) -> dict[tuple[str, ...], Model]:
    """Those of the `models`, which go `by` some columns, that have the labels that are `fixed`."""
    for place, name in enumerate(by):
        if name in fixed:
            labels = list(dict.fromkeys(key[place] for key in models))
            wanted = str(labels_of(label_numbers(fixed[name], labels), labels))
            models = {key: model for key, model in models.items() if key[place] == wanted}
    return dict(models)


def input_values(texts: Sequence[str], inputs: Inputs, option: str) -> dict[str, float]:
    """The values of some inputs, by name."""
    names, values = inputs.names, {}
    for name, text in named_values(texts, f"{option} {names[0]}={inputs.first_date() or 1}").items():
        if name not in names:
            raise LadderError(f"the model has no input {name!r}. {suggestion(name, names)}")
        values[name] = input_value(text, inputs.first_date(names.index(name)), None, option)
    return values


def point(text: str, inputs: Inputs, date_order: str | None = None) -> list[float]:
    """The value of each input in one --at. One input needs no name."""
    names = inputs.names
    examples = [(*inputs.labels_at(place), inputs.first_date(place) or 1)[0] for place in range(len(names))]
    example = "--at " + ",".join(f"{name}={value}" for name, value in zip(names, examples, strict=True))
    given = {names[0]: text} if len(names) == 1 and "=" not in text else named_values([text], example)
    if unknown := [name for name in given if name not in names]:
        raise LadderError(f"the model has no input {unknown[0]!r}. {suggestion(unknown[0], names)}")
    if missing := [name for name in names if name not in given]:
        raise LadderError(f"--at {text} has no value for {missing[0]}: give every input, as in {example}")
    return [_value(given[name], inputs, place, date_order) for place, name in enumerate(names)]
