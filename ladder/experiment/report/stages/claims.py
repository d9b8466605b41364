"""Run the check of every statement in the paper."""

from dataclasses import fields

from ladder.experiment.job import Job
from ladder.storage import netcdf
from ladder.theory.claims import CLAIMS, Verdict


def execute(job: Job[None]) -> None:
    verdicts = [claim.run() for claim in CLAIMS]
    variables = {
        name: netcdf.Variable(("statement",), [getattr(verdict, name) for verdict in verdicts], name.replace("_", " "))
        for name in (field.name for field in fields(Verdict))
    }
    netcdf.write(job.output, "claims", variables, {"paper": "arXiv:2212.14681v2"})
