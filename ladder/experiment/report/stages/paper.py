"""Figure 1, Example 2 and the claims table."""

import pandas as pd

from ladder.experiment.report.export import write_table
from ladder.experiment.report.figures import paper
from ladder.experiment.report.section import Section
from ladder.experiment.stages.job import Job
from ladder.storage import netcdf
from ladder.theory.bounds import example2_ratio

_HOLDS = "holds means that the cases tried gave no violation; it is not a proof"


def execute(job: Job[None]) -> None:
    claims = pd.DataFrame({name: each.values for name, each in netcdf.read(job.inputs["claims"], "claims").items()})
    claims["note"] = [_HOLDS if verdict == "holds" else "" for verdict in claims["verdict"]]
    failed = claims[claims["verdict"] == "fails"]
    section = Section(job.output, "The figure, the example and the statements of arXiv:2212.14681v2.", {})
    section.findings.append(
        f"Of {len(claims)} statements checked, {len(failed)} fail as printed: {', '.join(failed['statement'])}. "
        f"The corrected forms of {(failed['corrected_verdict'] == 'holds').sum()} of them pass the same checks."
    )
    for plot in (paper.figure_1(), paper.example_2(), paper.ratio_map()):
        section.add_plot(plot)
    caption = (
        f"Every statement, run as a check: {_HOLDS}. The ratio is the left side over the right, so above 1 is a "
        "violation. The last column repeats the check with a wrong constant, to show that it can fail."
    )
    write_table(claims, job.output.with_name("claims"))
    section.add_table("claims", caption, claims, [name for name in claims if name != "note"])
    values = {
        "computed from Example 2's formula": example2_ratio(10, 20),
        "printed in the paper": paper.PRINTED_RATIO,
        "with the denominator's sum from k = 0": example2_ratio(10, 20, first=0),
        "computed, with eq. 29's factor 4 (16Λ)": 16 * example2_ratio(10, 20),
    }
    example = pd.DataFrame({"quantity": list(values), "value": list(values.values())})
    write_table(example, job.output.with_name("example_2"))
    section.add_table(
        "example_2",
        "Λ at R/ε = 10 and d = 20.",
        example,
    )
    section.write()
