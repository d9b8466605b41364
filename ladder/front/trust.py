"""How far a fit can be trusted: what the same fit does on rows that it has not seen."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

from ladder.errors import LadderWarning
from ladder.experiment.config.settings import Settings
from ladder.experiment.measuring.held_out import Assessment
from ladder.learning.fit_model import by_label, rows_by_label
from ladder.learning.predictor import Predictor
from ladder.problem.ruler import Ruler
from ladder.problem.samples import Samples
from ladder.storage.file_source import hold_out

_SHARE = Settings().holdout


def trial(
    fit: Callable[[Samples], Predictor],
    samples: Samples,
    ruler: Ruler,
    split: str,
    share: float = _SHARE,
    seed: int = 0,
) -> Assessment:
    """Fit without a share of the rows, and assess the model on those."""
    parts = hold_out(samples, share, seed, split, ruler)
    assert parts.held_out is not None
    with warnings.catch_warnings(action="ignore", category=LadderWarning):  # the fit on all rows gives them
        return Assessment(fit(parts.training), parts.training, parts.held_out)


@dataclass(frozen=True, eq=False)
class Fitted:
    """The model of all the samples, and the trials that could be made."""

    model: Predictor
    samples: Samples
    at_random: Assessment | None = None
    backtest: Assessment | None = None
    untried: str = ""  # why a trial is missing

    def by_label(self) -> dict[tuple[str, ...], "Fitted"]:
        """For each model of `by_label`."""
        samples = rows_by_label(self.model, self.samples)
        at_random, backtests = (tried.by_label() if tried else {} for tried in (self.at_random, self.backtest))
        return {
            labels: Fitted(model, samples[labels], at_random.get(labels), backtests.get(labels), self.untried)
            for labels, model in by_label(self.model).items()
        }
