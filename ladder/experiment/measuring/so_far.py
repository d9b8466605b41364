"""What a model that --until-level stopped achieves, on the scales that it reaches."""

import numpy as np

from ladder.experiment.config.run import Run
from ladder.experiment.measuring.held_out import Assessment
from ladder.learning.evaluation import measure_risk, untrained
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples
from ladder.problem.sources import Split


def _against_target(model: Predictor, run: Run, training: Samples) -> dict[str, float]:
    truth, points = run.truth, run.settings.evaluation_points
    trained, before = (
        measure_risk(predict, truth.function, truth.distribution, points, model.depth).overall
        for predict in (model.predict, untrained(model, run.task, training))
    )
    served = truth.distribution.probabilities[: model.depth].sum()
    return {"risk": trained, "risk_untrained": before, "share_served": served}


def _on_held_out(model: Predictor, run: Run, training: Samples, rows: Samples) -> dict[str, float]:
    """A model that has all its levels answers for every row, also beyond its scales."""
    whole = model.depth == run.scales.depth
    served, known = (whole | ~model.beyond_reach(part.x) for part in (rows, training))
    so_far = Assessment(model, training, rows[served])
    return {
        "error_heldout": so_far.error(relative=False),
        "error_relative_heldout": so_far.error(relative=True),
        "y_decades": Assessment(model, training, rows).decades,  # of all the rows, as in the finished report
        "rows_heldout": served.sum(),
        "share_served": np.append(served, known).mean(),
    }


def measure_so_far(model: Predictor, run: Run, split: Split) -> dict[str, float]:
    if split.held_out is None:
        return _against_target(model, run, split.training)
    return _on_held_out(model, run, split.training, split.held_out)
