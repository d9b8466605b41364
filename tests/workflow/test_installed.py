"""The package as a wheel installs it, away from any checkout."""

import json
import re
import shutil
import sys
import zipfile

import pytest
from commands import ROOT, command, levels, summary
from forked import snakemake

SNAKEMAKE = [sys.executable, "-P", "-m", "snakemake"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command(ROOT, "build", "-t", "wheel", "-d", folder, program=[sys.executable, "-m", "hatchling"])
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return {"PYTHONPATH": str(folder / "site")}


def test_the_wheel_carries_the_workflow(tmp_path, site):
    command(tmp_path, "init", **site)
    said = command(tmp_path, "run", "--only", "main", "--set", "depth=1", "--set", "experiments.main.show=[]", **site)
    assert f"{site['PYTHONPATH']}/ladder/_workflow" in said
    assert summary(tmp_path, "main")["status"][0] == "done" and (tmp_path / "results/report.html").is_file()


def test_a_parent_workflow_passes_its_config_and_depends_on_our_tables(tmp_path, site):
    folder = shutil.copytree(ROOT / "examples/parent_workflow", tmp_path / "parent")

    def installed(*arguments):
        return command(folder, "--cores", 2, *arguments, program=SNAKEMAKE, **site)

    snakemake(folder, "--cores", 2, "--force-use-threads")
    assert (folder / "narrowest.txt").read_text() == "32\n" and not (folder / "results/main").exists()
    assert "Nothing to be done" in snakemake(folder, "--cores", 2)

    snakemake(folder, "--report", "all.zip")
    with zipfile.ZipFile(folder / "all.zip") as report:
        assert [name for name in report.namelist() if name.endswith("risk.png")]
        page = report.read(next(name for name in report.namelist() if name.endswith("report.html"))).decode()
    caption = json.loads((folder / "results/widths/section.json").read_text())["figures"][0]["caption"]
    assert re.match(r"[A-Za-z ]{12,}", caption)[0] in page

    trained, config = levels(folder), folder / "config.yaml"
    config.write_text(config.read_text().replace("[4, 32]", "[4]").replace("0.001", "0.1"))
    installed("results/widths/summary.nc")  # with a process for each job, as Snakemake does by default
    snakemake(folder, "narrowest.txt", "--cores", 2, "--force-use-threads")
    assert (folder / "narrowest.txt").read_text() == "4\n" and levels(folder) == trained
