"""The words in an experiment's figures: its own `labels`, and the config's keys where it gives none."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ladder.experiment.config.sweep import Axis, Label, describe, text
from ladder.wording import listed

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
    values = axis.at(index)
    return {key: value for key, value in values.items() if len(set(axis.columns[key])) > 1} or values


class Labels:
    """It notes which of the given labels the figures have used, and which could not be set as mathematics."""

    def __init__(self, given: Mapping[str, str | Sequence[str]]) -> None:
        self._given = given
        self._used: set[str] = set()
        self._unreadable: dict[str, None] = {}

    def _use(self, key: str, label: str) -> str:
        from ladder.fitting.plots.style import mathematics  # Matplotlib is slow to load, and no table needs it

        self._used.add(key)
        try:
            return mathematics(label)
        except ValueError:
            self._unreadable[f"“{label}”"] = None
            return label

    def word(self, key: str, default: str | None = None) -> str:
        """For a measure, a swept key, a column of a file or a regressor."""
        label = self._given.get(key)
        if isinstance(label, str):
            return self._use(key, label)
        return key if default is None else default

    def lists_points(self, axis: Axis) -> bool:
        return not isinstance(self._given.get(axis.name, ""), str)

    def point(self, axis: Axis, index: int) -> str:
        """The experiment's own name for one value of an axis, or else nothing."""
        if self.lists_points(axis):
            return self._use(axis.name, self._given[axis.name][index])
        values = axis.at(index)
        return self.word(describe(values), "") or self.word(", ".join(map(text, values.values())), "")

    def cases(self, axes: Sequence[Axis]) -> list[str]:
        """A name for each combination of the axes' points, with the last axis varying fastest."""
        names = []
        for places in itertools.product(*(range(len(axis.points)) for axis in axes)):
            labelled = []
            values: dict[str, Label] = {}
            for axis, index in zip(axes, places, strict=True):
                labelled.append(self.point(axis, index))
                if not labelled[-1]:
                    values |= {self.word(key): value for key, value in varying(axis, index).items()}
            names.append(", ".join(filter(None, [*labelled, setting(values)])))
        return names

    def notes(self) -> Iterator[str]:
        """For the page, once the figures are drawn."""
        unused = [key for key in self._given if key not in self._used]
        if unused:
            yield f"No figure has anything for these labels to name: {listed(unused)}."
        if self._unreadable:
            yield f"Matplotlib cannot read the $…$ in {listed(list(self._unreadable))}, so it is drawn as plain text."
