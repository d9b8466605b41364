"""Figure 1, Example 2 and the claims table."""

import pandas as pd

from ladder.experiment.job import Job
from ladder.experiment.report.figures import paper
from ladder.experiment.report.section import Section
from ladder.experiment.report.tables.paper import claim_finding, claim_table, example_table
from ladder.storage import netcdf


def execute(job: Job[None]) -> None:
    stored = netcdf.read(job.inputs["claims"], "claims")
    claims = pd.DataFrame({name: variable.values for name, variable in stored.items()})
    section = Section(job.output, "The figure, the example and the statements of arXiv:2212.14681v2.")
    section.findings.append(claim_finding(claims))
    for plot in (paper.figure_1(), paper.example_2(), paper.ratio_map()):
        section.add_plot(plot)
    for table in (claim_table(claims), example_table()):
        table.write(job.output.parent)
        section.add_table(table, unfolded=True)
    section.write()
