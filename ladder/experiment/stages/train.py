"""Train one level, from the file of the level below and the samples of its own scale. The last may revise all."""

from ladder.experiment.job import Job, load_model, read_decomposition
from ladder.learning.task import Task
from ladder.learning.training import climb, grow, refine, revise, start
from ladder.storage import models
from ladder.storage.samples import read_scale, read_split


def execute(job: Job[Task]) -> None:
    task = job.subject.planned(read_decomposition(job))
    if job.level == 0:
        model = start(task, read_split(job.inputs["samples"]).training)
    else:
        samples = read_scale(job.inputs["samples"], job.level)
        previous = load_model(job.inputs["previous"], task) if "previous" in job.inputs else start(task)
        if job.level == task.inherited + 1 and "start_from" in task.settings:
            previous = grow(previous, task, samples)
            if previous.frontier < previous.reach:
                previous = refine(previous, read_scale(job.inputs["samples"], previous.depth), task)
        model = climb(previous, samples, task)
        if job.level == task.scales.depth and not task.inherited and task.recipe.method.revises(task):
            model = revise(model, read_split(job.inputs["samples"]).training, task)
    models.save(model, job.output)
