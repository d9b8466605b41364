"""The axes on which laws are fitted: logarithmic for values of one sign, and linear about 0 for the rest."""

from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.transforms import Kind, Transform

OWN_UNITS = Transform(Kind.LINEAR)
_TOGETHER = 1e-2  # a direction in which the inputs spread less than this, over the widest, is given no slope
_CROWDED = 0.1  # of the largest size; if half of the sizes are no more than this, a linear axis cannot tell them apart
_SMALL = 0.05  # the quantile of the sizes at which such an axis turns logarithmic


def linear_axis(values: Floats) -> Transform:
    """On which the values have mean 0 and, if they vary, standard deviation 1."""
    largest = float(np.abs(values).max()) or 1.0  # so that no square overflows
    scaled = values / largest
    return Transform(Kind.LINEAR, largest * (float(scaled.std()) or 1.0), largest * float(scaled.mean()))


def natural_axis(values: Floats) -> Transform:
    """The logarithm if the values have one sign."""
    if (values > 0).all() or (values < 0).all():
        return Transform(Kind.LOG, float(np.sign(values[0])))
    return linear_axis(values)


def input_axis(values: Floats) -> Transform:
    """As `natural_axis`, but doses such as 0, 0.1, 1, 10, 100 get an axis that is linear only near 0."""
    axis, sizes = natural_axis(values), np.unique(np.abs(values[values != 0]))
    if axis.kind == Kind.LINEAR and sizes.size and np.median(sizes) <= _CROWDED * sizes[-1]:
        return Transform(Kind.ASINH, float(np.quantile(sizes, _SMALL, method="lower")))
    return axis


@dataclass(frozen=True)
class InputAxes:
    """An axis for each input, and the centre and the standard deviation of the rows along it."""

    axes: tuple[Transform, ...]
    centre: Floats
    deviation: Floats
    labelled: tuple[int, ...] = ()  # the inputs whose values only number some labels

    @classmethod
    def of(cls, x: Floats, labelled: tuple[int, ...] = ()) -> "InputAxes":
        axes = tuple(OWN_UNITS if index in labelled else input_axis(column) for index, column in enumerate(x.T))
        return cls.along(axes, x, labelled)

    @classmethod
    def along(cls, axes: tuple[Transform, ...], x: Floats, labelled: tuple[int, ...] = ()) -> "InputAxes":
        places = np.column_stack([axis(column) for axis, column in zip(axes, x.T, strict=True)])
        return cls(axes, places.mean(axis=0), np.where(np.ptp(places, axis=0) > 0, places.std(axis=0), 1.0), labelled)

    @property
    def numeric(self) -> list[int]:
        return [index for index in range(len(self.axes)) if index not in self.labelled]

    def of_columns(self, columns: list[int]) -> "InputAxes":
        return InputAxes(tuple(self.axes[column] for column in columns), self.centre[columns], self.deviation[columns])

    @property
    def logged(self) -> np.ndarray:
        return np.array([axis.kind == Kind.LOG for axis in self.axes])

    def places(self, x: Floats) -> Floats:
        places = np.empty(x.shape)
        for column, axis in enumerate(self.axes):
            places[:, column] = axis(x[:, column])
        return places

    def standard(self, x: Floats) -> Floats:
        """Places from the centre, in standard deviations."""
        return (self.places(x) - self.centre) / self.deviation

    def invert(self, standard: Floats) -> Floats:
        places = standard * self.deviation + self.centre
        places[:, self.labelled] = places[:, self.labelled].round()
        return np.column_stack([axis.invert(column) for axis, column in zip(self.axes, places.T, strict=True)])

    def slopes(self, x: Floats, z: Floats) -> Floats:
        """Those of the least-squares plane through z, in standard places. Inputs that move together share theirs."""
        standard = self.standard(x)
        return np.linalg.lstsq(standard - standard.mean(axis=0), z - z.mean(), rcond=_TOGETHER)[0]
