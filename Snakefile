"""Data, ladder decomposition, one training job per level, evaluation, bounds, figures and the report.

There is no `configfile:` directive, as it would merge the shipped experiments into a user's.
"""

from ladder.experiment.engine import batches
from ladder.experiment.engine.driver import is_batched, start


wildcard_constraints:
    data="[0-9a-f]{12}",
    run="[0-9a-f]{12}",
    level="[0-9]+",
    variant="(-[0-9a-f]{12})?",
    experiment="(?!paper/)[^/]+",


if is_batched(workflow):

    include: "workflow/rules/batch.smk"


# A submitted batch has all that it needs in its manifest, and does not read the config again.
if workflow.is_main_process or not is_batched(workflow):
    driver = start(workflow)
    needs, result = driver.needs, driver.path

    rule all:
        input:
            driver.targets(),
        default_target: True
        localrule: True

    if not is_batched(workflow):

        include: "workflow/rules/runs.smk"

    include: "workflow/rules/report.smk"

    onstart:
        driver.begin()

    onsuccess:
        driver.finish()

    onerror:
        driver.salvage()
