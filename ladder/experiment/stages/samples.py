"""Generate a run's samples, or split its data file."""

import warnings

import numpy as np

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.run import Run, held_out_rows, read_data
from ladder.experiment.step import Step
from ladder.learning.auto.assumptions import broken_assumptions
from ladder.problem.distribution import label
from ladder.problem.scales import empty_scales_message
from ladder.problem.streams import Stage, stream
from ladder.storage.samples import write_samples


def execute(step: Step[Run]) -> None:
    run, settings, held_out, notes = step.subject, step.subject.settings, None, []
    if settings.data is None:
        rng = stream(settings.seed, Stage.SAMPLES)
        x, counts = run.distribution.sample(settings.samples, rng)
        y = label(run.target, x, settings.noise, rng)
    else:
        x, y, rows = read_data(settings.data)
        if rows != run.rows:
            raise LadderError(f"{settings.data.file} changed after the config was loaded: run again")
        notes, held = broken_assumptions(x, y, settings.origin), held_out_rows(x.size, settings)
        held_out, scale = (x[held], y[held]), run.scales.index(x[~held] - settings.origin[0])
        order, counts = (
            np.argsort(scale, kind="stable"),
            np.bincount(scale, minlength=run.scales.depth + 1)[1:],
        )
        x, y = x[~held][order], y[~held][order]
    for note in filter(None, [*notes, empty_scales_message(counts)]):
        warnings.warn(note, LadderWarning, stacklevel=1)
    write_samples(step.output, x, y, counts, run.data_settings, held_out)
