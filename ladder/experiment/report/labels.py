"""The words in an experiment's figures: its own `labels`, and the config's keys where it gives none."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ladder.experiment.config.sweep import Axis, Label, describe, text

_MILLION = 10**6
_ABSENT_BY_DEFAULT = ("start_from", "test_distribution", "forecast", "monotone", "limits", "data")


def _key_and_value(key: str, value: Any) -> str:
    if key in _ABSENT_BY_DEFAULT and value == text(None):
        return f"no {key}"
    if isinstance(value, int) and value >= _MILLION and float(f"{value:.2g}") == value:
        return f"{key}={value:.2g}".replace("e+0", "e")
    return f"{key}={text(value)}"


def setting(values: Mapping[str, Any]) -> str:
    """Keys at their defaults go unsaid, unless all are.

    >>> setting({"samples": 1_000_000, "width": "default"}), setting({"start_from": "default"})
    ('samples=1e6', 'no start_from')
    """
    given = {key: value for key, value in values.items() if value != text(None)}
    return ", ".join(_key_and_value(key, value) for key, value in (given or values).items())


def varying(axis: Axis, index: int) -> dict[str, Label]:
    """The values at one point, less the keys that are the same all along the axis."""
    own = {key: value for key, value in axis.at(index).items() if len(set(axis.columns[key])) > 1}
    return own or axis.at(index)


class Labels:
    def __init__(self, given: Mapping[str, str | Sequence[str]] | None = None) -> None:
        self._given, self._used = given or {}, set[str]()

    def word(self, key: str, default: str | None = None) -> str:
        """For a measure, a swept key, a column of a file or a regressor."""
        if isinstance(own := self._given.get(key), str):
            self._used.add(key)
            return own
        return key if default is None else default

    def lists_points(self, axis: Axis) -> bool:
        return not isinstance(self._given.get(axis.name, ""), str)

    def point(self, axis: Axis, index: int) -> str:
        """The experiment's own name for one value of an axis, or else nothing."""
        if self.lists_points(axis):
            self._used.add(axis.name)
            return self._given[axis.name][index]
        return self.word(describe(axis.at(index)), "") or self.word(text(axis.labels[index]), "")

    def cases(self, axes: Sequence[Axis]) -> list[str]:
        """A name for each combination of the axes' points, with the last axis varying fastest."""
        names = []
        for places in itertools.product(*(range(len(axis.points)) for axis in axes)):
            own = []
            values: dict[str, Label] = {}
            for axis, index in zip(axes, places, strict=True):
                if name := self.point(axis, index):
                    own.append(name)
                else:
                    values |= {self.word(key): value for key, value in varying(axis, index).items()}
            names.append(", ".join(filter(None, [*own, setting(values)])))
        return names

    def unused(self) -> list[str]:
        return [key for key in self._given if key not in self._used]
