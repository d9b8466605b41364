"""Data, ladder decomposition, one training job per level, evaluation, bounds, figures and the report.

There is no `configfile:` directive, as it would merge the shipped experiments into a user's.
"""

from ladder.experiment.engine import batches
from ladder.experiment.engine.driver import Driver

driver = Driver.of(workflow, config)
needs, result = driver.needs, driver.result
megabytes, minutes = driver.megabytes, driver.minutes


wildcard_constraints:
    data="[0-9a-f]{12}",
    run="[0-9a-f]{12}",
    level="[0-9]+",
    variant="(-[0-9a-f]{12})?",
    experiment=driver.experiment_names(),
    table="bounds|levels|means|differences|rates",


rule all:
    input:
        result("report.html"),
    localrule: True


include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/batch.smk"
