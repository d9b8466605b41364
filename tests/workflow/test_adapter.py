"""What we assume of Snakemake's internals, and that one file alone assumes it."""

import ast
import operator
import re
from pathlib import Path

import pytest
from commands import ROOT
from inline import plan_of
from snakemake.api import SnakemakeApi
from snakemake.settings import types

from ladder.experiment.engine import adapter
from ladder.experiment.engine.plan import PATTERNS

ADAPTER = Path(adapter.__file__)
RULE_FILES = [ROOT / "Snakefile", *ROOT.glob("workflow/rules/*.smk")]
# The adapter's names for Snakemake's objects, and the way to each from the workflow.
HOLDERS = {
    "self._workflow": "",
    "workflow": "",
    "self._dag": "dag",
    "dag": "dag",
    "asked": "dag_settings",
    "config": "config_settings",
    "groups": "group_settings",
    "output": "output_settings",
    "remote": "remote_execution_settings",
    "resources": "resource_settings",
    "scheduling": "scheduling_settings",
    "storage": "storage_settings",
}
SNAKEFILE = """
from ladder.experiment.engine.adapter import Snakemake
process = Snakemake(workflow)

def instruct(wildcards):
    process.graph.force(["forced"])
    process.graph.omit(["omitted"])
    return ["forced", "omitted", "kept", "missing"]

rule all:
    input: instruct

rule make:
    output: touch("{name}")
"""


def names_relied_on():
    nodes = ast.walk(ast.parse(ADAPTER.read_text(encoding="utf-8")))
    chains = {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}
    return sorted(
        {
            f"{way}{chain.removeprefix(holder)}".lstrip(".")
            for chain in chains
            for holder, way in HOLDERS.items()
            if re.fullmatch(rf"{holder}(\.\w+)+", chain)
        }
    )


@pytest.fixture(scope="module")
def workflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter")
    (folder / "Snakefile").write_text(SNAKEFILE)
    (folder / "forced").touch()
    (folder / "kept").touch()
    with SnakemakeApi(types.OutputSettings(dryrun=True)) as api:
        loaded = api.workflow(
            types.ResourceSettings(cores=3),
            types.ConfigSettings(config={"depth": 2}),
            snakefile=folder / "Snakefile",
            workdir=folder,
        )
        limit = types.SchedulingSettings(max_jobs_per_timespan=types.MaxJobsPerTimespan(100_000, "1s"), subsample=2)
        loaded.dag().execute_workflow("dryrun", scheduling_settings=limit)
        return loaded._workflow


@pytest.mark.parametrize("name", names_relied_on())
def test_snakemake_has_each_name_that_the_adapter_relies_on(workflow, name):
    operator.attrgetter(name)(workflow)


def test_jobs_and_rules_have_the_names_that_it_relies_on(workflow):
    job = next(job for job in workflow.dag.jobs if job.output)
    for holder, thing in {"job": job, "batch": job, "rule": job.rule, "path": job.rule.output[0]}.items():
        names = set(re.findall(rf"\b{holder}\.(\w[\w.]*)", ADAPTER.read_text(encoding="utf-8")))
        assert operator.attrgetter(*names)(thing)


def test_the_names_mean_what_the_adapter_takes_them_to(workflow):
    """test_flags.py and test_cluster.py show the rest at work."""
    process = adapter.Snakemake(workflow)
    assert len(names_relied_on()) > 80
    assert process.is_main and process.is_executing and process.is_dry_run
    assert not (process.is_module or process.is_writing or process.is_touching or process.uses_cluster)
    assert process.config_values == {"depth": 2} and not (process.limits_resources or process.flags_in_force())
    assert set(process.graph.outputs_to_make()) == {"forced", "missing"}
    process.tune_scheduler()
    assert (workflow.scheduling_settings.max_jobs_per_timespan, workflow.scheduling_settings.subsample) == (None, 3)


def test_no_other_file_imports_snakemake_or_looks_into_its_workflow():
    for path in {*ROOT.glob("ladder/**/*.py"), *RULE_FILES} - {ADAPTER}:
        text = path.read_text(encoding="utf-8")
        assert not re.search(r"(?m)^\s*(from|import) snakemake|\b_?workflow\.(?!md\b)\w", text), path


def test_each_rule_shows_its_stage_inputs_and_threads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = plan_of("reproduce_paper: true\nexperiments: {a: {}}")
    inputs = {node.stage: set(node.inputs) for node in (*plan.nodes.values(), plan.page([]))}
    inputs["report"] |= set(plan.partial().inputs)
    shown = {}
    for rule in re.split(r"(?m)^rule ", "".join(path.read_text(encoding="utf-8") for path in RULE_FILES))[1:]:
        if stage := re.search(r'driver\.run\("(\w+)"', rule):
            assert set(re.findall(r'\w\("(\w+)"[,)]', rule)) == {stage[1]} and "threads:" in rule
            shown[stage[1]] = set(re.findall(r'needs\("\w+", "(\w+)"', rule))
    assert shown == inputs and shown.keys() == PATTERNS.keys()
