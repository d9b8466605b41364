"""What a law with unknown constants offers to the code that fits it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats


@dataclass(frozen=True)
class ConstantsPrior:
    """A Gaussian on a law's point. `root` times a standard normal vector is a draw's distance from `mean`."""

    mean: Floats
    root: Floats


class Law(ABC):
    """y as a function of the inputs, seen on y's axis.

    The optimiser moves a *point*, which has one coordinate for each constant. A coordinate is the constant itself or
    an increasing function of it, such as the logarithm of an amplitude.
    """

    @property
    @abstractmethod
    def text(self) -> str: ...

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """Those of the constants."""

    @property
    def family(self) -> Hashable:
        """What is the same for this law on other rows. A built-in law's text may hold numbers from its rows."""
        return self.text

    @property
    def prior(self) -> ConstantsPrior | None:
        """Without one, the rows alone decide."""
        return None

    @property
    def bounds(self) -> tuple[Floats, Floats] | None:
        """The least and the greatest point."""
        return None

    @abstractmethod
    def evaluate(self, point: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The law at each row of x, and its derivatives by the point, (n, constants). NaN where it is undefined."""

    @abstractmethod
    def constants(self, point: Floats) -> Floats: ...

    @abstractmethod
    def rates(self, point: Floats) -> Floats:
        """The derivative of each constant by its coordinate."""

    def divisors(self, point: Floats, x: Floats) -> Floats:
        """A row for each part of the law at whose zero it has a pole that the constants place."""
        return np.empty((0, len(x)))

    def beyond_axis(self) -> "Law | None":
        """The same law in y's own units, if it may cross 0 where its axis cannot."""
        return None
