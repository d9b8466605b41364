"""What each solver leaves: the answers that a `Fit` is made from."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NoReturn, Self

import numpy as np

from ladder.arrays import Floats, Variable
from ladder.errors import LadderError
from ladder.fitting.region import Region

COVERAGE = 0.9  # of an interval, where none is asked for

Interval = tuple[Floats, Floats]  # the lower limits, and the upper


def check_interval(coverage: float, of: str = "label") -> None:
    if of not in ("label", "curve"):
        raise LadderError(f"of must be 'label' or 'curve', not {of!r}")
    if not 0 < coverage < 1:
        raise LadderError(f"an interval's coverage must lie between 0 and 1, as 0.9 does, not {coverage}")


@dataclass(frozen=True)
class FoundLaw:
    """The most probable law of a fit."""

    formula: str  # in the data's own units, with x and y measured from the origin
    constants: dict[str, list[float]]  # by name: the estimate, its standard error, and the limits of its 90% interval
    share: float  # of the weight that this law has
    lawful: float  # and that all the laws have
    normal: dict[str, list] | None = None  # for a curve's law: the fields of `NormalConstants`


@dataclass(frozen=True)
class RankedLaw:
    formula: str
    weight: float
    family: Hashable  # the same for this law on other rows, though a formula may hold numbers from its rows


@dataclass(frozen=True)
class Effort:
    """What a solver can tell of its own work, for a level's record."""

    log_evidence: float
    pieces: int = 0
    push: float = 0.0


class Solution(ABC):
    """x and y are measured from the origin. x has shape (n,) for one input and (n, p) for several, as slopes do."""

    kind: ClassVar[str]  # what a file calls it
    can_draw: ClassVar[bool] = False  # whether it has `draws`

    @abstractmethod
    def predict(self, x: Floats) -> Floats: ...

    @abstractmethod
    def interval(self, x: Floats, coverage: float, of: str) -> Interval:
        """For a new "label", or for the "curve" itself."""

    @abstractmethod
    def derivative(self, x: Floats) -> Floats: ...

    @abstractmethod
    def exponent(self, x: Floats) -> Floats: ...

    @abstractmethod
    def exponent_interval(self, x: Floats, coverage: float) -> Interval: ...

    @abstractmethod
    def extrapolates(self, x: Floats) -> np.ndarray: ...

    @abstractmethod
    def invert(self, y: Floats) -> Floats:
        """For one input. Raises `SeveralCrossings`."""

    @abstractmethod
    def invert_interval(self, y: Floats, coverage: float, of: str) -> Interval: ...

    @property
    @abstractmethod
    def region(self) -> Region:
        """That of the data."""

    @abstractmethod
    def variables(self) -> dict[str, Variable]:
        """All that it needs to answer, for a file."""

    def draws(self, x: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Surfaces that the rows allow, one to a row, on any scale that rises with y. x has a column for each input."""
        raise NotImplementedError

    @property
    def parts(self) -> "list[Solution]":
        """If it is an average, the likeliest fit of each law that counts in it."""
        return []

    @property
    def has_relative_errors(self) -> bool:
        """Whether it was fitted to the logarithm of y."""
        return False

    @property
    def effort(self) -> Effort | None:
        return None

    @property
    def remarks(self) -> list[str]:
        """What the user should be warned of, once it is fitted."""
        return []

    @property
    def law(self) -> FoundLaw | None:
        return None

    def constants(self, derive: Sequence[str], coverage: float) -> dict[str, list[float]]:
        """As those of its `law`, at this coverage, and with a row for each formula of them."""
        return {}

    @property
    def errors(self) -> str | None:
        """The kind under which its law was fitted: constant, relative or counts."""
        return None

    @property
    def residual_sd(self) -> float | None:
        """About its law alone: in y's units, in log y, or as a multiple of sigma or of Poisson's."""
        return None

    def scatter(self) -> str:
        """The kind and the size of the errors about its law, in a sentence or two."""
        return ""

    def why_empty(self, x: Floats) -> str:
        """Why it predicts NaN at some of these points, or nothing."""
        return ""

    @property
    def laws(self) -> list[RankedLaw]:
        """Best first."""
        return []

    def only(self, law: RankedLaw) -> Self:
        """The solution under one of its `laws`."""
        return self

    def by_label(self) -> dict[tuple[int, ...], "Solution"]:
        """If some inputs hold labels: under each label's numbers, the solution in the other inputs."""
        return {}

    def headline(self) -> str:
        """The words that bring in its law's formula."""
        return ""

    def holds(self) -> bool | None:
        """Whether its law is true of the rows. None if that was not tested."""
        return None

    def verdict(self) -> str:
        """How far its law accounts for the rows, in a sentence or two."""
        return ""


@dataclass(frozen=True)
class NoSolution(Solution):
    """It stands for a fit that could not be made, as on too few rows. It predicts NaN, and refuses the rest."""

    reason: str
    kind = "none"

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise LadderError(self.reason)

    invert = invert_interval = _refuse

    @property
    def region(self) -> Region:
        self._refuse()

    def predict(self, x: Floats) -> Floats:
        return np.full(len(x), np.nan)

    def interval(self, x: Floats, coverage: float, of: str) -> Interval:
        return self.predict(x), self.predict(x)

    def derivative(self, x: Floats) -> Floats:
        return np.full(x.shape, np.nan)

    exponent = derivative

    def exponent_interval(self, x: Floats, coverage: float) -> Interval:
        return self.derivative(x), self.derivative(x)

    def extrapolates(self, x: Floats) -> np.ndarray:
        return np.ones(len(x), bool)

    def variables(self) -> dict[str, Variable]:
        return {"reason": Variable((), self.reason, "why there is no fit")}

    @classmethod
    def restored(cls, arrays: Mapping[str, np.ndarray], inputs: tuple[str, ...]) -> Self:
        return cls(str(arrays["reason"]))
