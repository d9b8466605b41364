"""Everything in one page that opens offline."""

import base64
import json
import platform
from importlib.metadata import version
from typing import Any

import jinja2

from ladder import __version__
from ladder.experiment.stages.job import Job
from ladder.experiment.stages.sheet import Page
from ladder.storage.files import write_text

_LIBRARIES = ("snakemake", "numpy", "scipy", "numba", "sympy", "xarray", "scikit-learn", "matplotlib")


def execute(job: Job[Page]) -> None:
    sections: dict[str, Any] = {}
    for name, path in job.subject.sections.items():
        missing = {"findings": ["This section could not be made; see the log in its folder."]}
        sections[name] = json.loads(path.read_bytes()) if path.is_file() else missing
        for figure in sections[name].get("figures", ()):
            figure["data"] = base64.b64encode(path.with_name(figure["file"]).read_bytes()).decode()
    versions = {"ladder": __version__, "Python": platform.python_version()} | {
        name: version(name) for name in _LIBRARIES
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ladder.experiment.report", "."), autoescape=True, trim_blocks=True
    )
    write_text(job.output, environment.get_template("report.html.j2").render(sections=sections, versions=versions))
