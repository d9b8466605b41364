"""Data, ladder decomposition, one training job per level, evaluation, bounds, figures and the report.

There is no `configfile:` directive, as it would merge the shipped experiments into a user's.
"""

from ladder.experiment.engine import batches
from ladder.experiment.engine.adapter import Snakemake
from ladder.experiment.engine.driver import Driver

process = Snakemake(workflow)

if not batches.is_submitted(process.is_main):
    driver = Driver(process, config)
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
            driver.targets,
        localrule: True

    include: "workflow/rules/runs.smk"
    include: "workflow/rules/report.smk"

    onstart:
        driver.begin()

    onsuccess:
        driver.finish()

    onerror:
        driver.salvage()


include: "workflow/rules/batch.smk"
