"""Generate a run's samples, or split its data file."""

import warnings

from ladder.errors import LadderWarning
from ladder.experiment.job import Job, Sampling
from ladder.problem.scales import empty_scales_message
from ladder.storage.samples import write_samples


def execute(job: Job[Sampling]) -> None:
    sampling, split = job.subject, job.subject.source.read()
    by_scale = split.training.by_scale(sampling.scales, sampling.ruler)
    note = empty_scales_message([part.size for part in by_scale[1:]])
    if note and sampling.source.truth is not None:  # a curve from data alone runs smoothly through a gap
        warnings.warn(note, LadderWarning, stacklevel=1)
    write_samples(job.output, by_scale, split.held_out, sampling.settings)
