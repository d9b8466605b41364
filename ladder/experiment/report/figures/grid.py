"""How a summary's dimensions map onto a figure: an x axis, lines, panels, and seeds for the band."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ladder.arrays import Floats
from ladder.experiment.config import Experiment
from ladder.experiment.config.sweep import Axis, describe, text
from ladder.experiment.report.figures.style import fits_log, literal, log_x, whole_ticks

MAX_PANELS = 12
_SYMBOLS = {
    "samples": "n",
    "alpha": "α",
    "beta": "β",
    "depth": "d",
    "width": "τ",
    "temperature": "λ",
    "precision": "η",
    "radius": "ρ",
    "budget": "B",
    "x_max": "R",
    "x_min": "ε",
}


@dataclass(frozen=True)
class Spread:
    """Over the seeds."""

    mean: Floats
    low: Floats
    high: Floats


def _number(label: object) -> float:
    try:
        return float(str(label))
    except ValueError:
        return np.nan


def _numbers(axis: Axis) -> Floats:
    """The axis's first key as numbers, NaN for a name; all NaN if they do not tell its points apart."""
    values = np.array([_number(label) for label in next(iter(axis.columns.values()))])
    known = values[np.isfinite(values)]
    return values if np.unique(known).size == known.size and 2 * known.size > values.size else values * np.nan


class Grid:
    def __init__(self, summary: xr.Dataset, experiment: Experiment) -> None:
        self.summary, self.experiment = summary, experiment
        varied = [axis for axis in experiment.axes if axis.name != "seed" and len(axis.points) > 1]
        self.x = next((axis for axis in varied if np.isfinite(_numbers(axis)).any()), varied[0] if varied else None)
        if self.x is None and experiment.axes:
            self.x = max(experiment.axes, key=lambda axis: len(axis.points))
        self.others = [axis for axis in varied if axis is not self.x]
        self.seeds = summary.sizes.get("seed", 1) if self.x is None or self.x.name != "seed" else 1
        self.numbers = np.zeros(1) if self.x is None else _numbers(self.x)
        self.categorical = not np.isfinite(self.numbers).any()
        self.log = fits_log(self.numbers[self.numbers != 0]) and (self.x is not None and self.x.name != "seed")
        # Names, and a zero on a log axis, have no place along it.
        self.places = (
            np.arange(self.numbers.size, dtype=float)
            if self.categorical
            else np.where(self.log & (self.numbers == 0), np.nan, self.numbers)
        )
        placed = np.flatnonzero(np.isfinite(self.places))
        self.order = placed[np.argsort(self.places[placed])]

    @staticmethod
    def combinations(axes: Sequence[Axis]) -> Iterator[tuple[dict[str, int], str]]:
        """Each combination of the axes' points, with its label."""
        for indices in itertools.product(*(range(len(axis.points)) for axis in axes)):
            pairs = list(zip(axes, indices, strict=True))
            values = {key: value for axis, i in pairs for key, value in axis.at(i).items()}
            given = {key: value for key, value in values.items() if value != text(None)}
            yield {axis.name: i for axis, i in pairs}, describe(given or values)

    def name(self, index: int | np.integer) -> str:
        """One point of the x axis, in words."""
        return "" if self.x is None else describe(self.x.at(index))

    def spread(self, name: str, where: dict[str, int]) -> Spread:
        """The values at `where`, along the x axis first and then along any dimension of their own."""
        values = self.summary[name].isel(where)
        along = "x" if self.x is None else self.x.name
        values = values.expand_dims(along) if self.x is None else values
        rest = [axis.name for axis in self.experiment.axes if axis.name in values.dims and axis.name != along]
        values = values.transpose(along, ...)
        return Spread(
            *(getattr(values, how)(rest).to_numpy() if rest else values.to_numpy() for how in ("mean", "min", "max"))
        )

    def draw(self, axes: Axes, spread: Spread, label: str, **style: Any) -> None:
        x, order = self.places[self.order], self.order
        if self.categorical:
            errors = np.abs([spread.mean - spread.low, spread.high - spread.mean])
            axes.errorbar(x, spread.mean, errors, label=label, **{"marker": "_", **style, "linestyle": "none"})
            return
        axes.plot(x, spread.mean[order], label=label, **style)
        if self.seeds > 1:
            axes.fill_between(x, spread.low[order], spread.high[order], color=style["color"], alpha=0.18, linewidth=0)

    def label_x(self, axes: Axes) -> None:
        assert self.x is not None
        key, *along = self.x.columns
        label = f"{key} {_SYMBOLS.get(key, '')}".strip() + f", with its {' and '.join(along)}" * bool(along)
        axes.set_xlabel(self.x.name if self.categorical else label)
        if self.categorical:
            labels = [
                literal(text(label)).replace(", ", "\n" if len(self.x.columns) > 1 else ", ") for label in self.x.labels
            ]
            slant: dict[str, Any] = (
                {"rotation": 20, "ha": "right"} if sum(len(label.split("\n")[0]) for label in labels) > 40 else {}
            )
            axes.set_xticks(self.places, labels, **slant)
            axes.set_xlim(-0.5, len(labels) - 0.5)
        elif self.log:
            log_x(axes, self.places[self.order])
        elif all(isinstance(label, int) for label in self.x.columns[key]):
            whole_ticks(axes)

    @property
    def band(self) -> str:
        shape = "bars span" if self.categorical else "a band spans"
        return (
            f" Each point is the mean of {self.seeds} seeds, and {shape} their least to their greatest."
            if self.seeds > 1
            else ""
        )
