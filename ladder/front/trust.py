"""How far a fit can be trusted: its errors on rows that it has not seen, beside those of a plain power law."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderWarning
from ladder.experiment.stages.errors import RELATIVE_FROM, decades, errors, mean_over
from ladder.experiment.stages.held_out import COVERAGE
from ladder.experiment.stages.power_law import power_law
from ladder.learning.model import Model
from ladder.problem.samples import Samples
from ladder.storage.file_source import hold_out
from ladder.theory.concentration import clipped_mean_bound

_LEAST_CERTIFIED = 20  # with fewer held-out rows, the bound is most of the clip whatever the errors are

Fit = Callable[[Samples], Model]


@dataclass(frozen=True)
class Certificate:
    """With probability 1 − δ, the mean of min(error, `clip`) on new rows is at most `bound`."""

    clip: float
    measured: float  # that mean on the held-out rows
    bound: float


@dataclass(frozen=True, eq=False)
class Trial:
    """A model that was fitted without some rows, and those rows."""

    model: Model
    training: Samples
    held_out: Samples
    relative: bool

    @classmethod
    def run(cls, fit: Fit, samples: Samples, origin: float, share: float, seed: int, split: str) -> "Trial":
        numbered = hold_out(Samples(samples.x - origin, np.arange(samples.size, dtype=float)), share, seed, split)
        assert numbered.held_out is not None
        training, held_out = (samples[part.y.astype(int)] for part in (numbered.training, numbered.held_out))
        with warnings.catch_warnings(action="ignore", category=LadderWarning):  # the fit on all rows gives them
            return cls(fit(training), training, held_out, decades(samples) >= RELATIVE_FROM)

    def errors_on(self, rows: Samples) -> Floats:
        return errors(self.model.predict(rows.x, "extrapolate"), rows.y, self.relative)

    @property
    def error(self) -> float:
        return mean_over(self.errors_on(self.held_out), self.held_out)

    @property
    def absolute_error(self) -> float:
        rows = self.held_out
        return mean_over(np.abs(self.model.predict(rows.x, "extrapolate") - rows.y), rows)

    @property
    def power_law_error(self) -> float:
        """NaN unless a power law predicts every held-out row."""
        rows = self.held_out
        prediction = power_law(self.training, rows.x, self.model.origin)
        if np.isnan(prediction).any():
            return np.nan
        return mean_over(errors(prediction, rows.y, self.relative), rows)

    @property
    def covered(self) -> int:
        """How many of the held-out rows lie in their intervals."""
        lower, upper = self.model.predict_interval(self.held_out.x, COVERAGE, "extrapolate")
        return int(((lower <= self.held_out.y) & (self.held_out.y <= upper)).sum())

    def certificate(self, delta: float) -> Certificate | None:
        """For rows held out at random. None if they are too few to say much, or carry weights."""
        seen, new = (loss[~np.isnan(loss)] for loss in map(self.errors_on, (self.training, self.held_out)))
        clip = float(seen.max(initial=0))  # so the held-out rows have no say in it
        if new.size < _LEAST_CERTIFIED or not 0 < clip < math.inf or self.held_out.weight is not None:
            return None
        # All the rows chose between two kinds of error, so δ is shared between the two.
        bound = clipped_mean_bound(new, clip, math.log(2 / delta))
        return Certificate(clip, float(np.minimum(new, clip).mean()), bound)


@dataclass(frozen=True, eq=False)
class Fitted:
    """The model of all the samples, and the trials that could be made."""

    model: Model
    samples: Samples
    at_random: Trial | None = None
    backtest: Trial | None = None
    untried: str = ""  # why a trial is missing
