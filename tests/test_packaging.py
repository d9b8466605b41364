import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version as installed_version

import pytest
import yaml
from commands import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import ladder

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def planned(folder, *arguments):
    """The commands that make would run in a fresh clone."""
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, folder)
    return subprocess.check_output(["make", "--dry-run", *arguments], cwd=folder, text=True).splitlines()


def test_the_lock_has_a_fitting_version_of_everything_declared():
    lines = (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()[1:]
    locked = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert locked[canonicalize_name(requirement.name)] in requirement.specifier


def test_only_the_minor_version_of_snakemake_that_is_tested_is_allowed():
    (allowed,) = [each.specifier for each in map(Requirement, PROJECT["dependencies"]) if each.name == "snakemake"]
    major, minor, *_ = map(int, installed_version("snakemake").split("."))
    assert [near for near in range(minor - 3, minor + 4) if f"{major}.{near}.0" in allowed] == [minor]


def test_every_dependency_is_tested_at_its_lower_bound(tmp_path):
    (writes_bounds,) = [line for line in planned(tmp_path, "test-lowest") if line.startswith("grep")]
    (tmp_path / ".venv-lowest").mkdir()
    subprocess.run(writes_bounds, shell=True, cwd=tmp_path, check=True)
    pinned = (tmp_path / ".venv-lowest/bounds.txt").read_text().split()
    for requirement in map(Requirement, PROJECT["dependencies"]):
        (lowest,) = [each.version for each in requirement.specifier if each.operator == ">="]
        assert f"{requirement.name}=={lowest}" in pinned


@pytest.mark.parametrize(
    ("target", "installed"),
    [("all", ["."]), ("test", [".", ".[dev]"]), ("lint", [".", ".[dev]"]), ("bench", [".", ".[bench]"])],
)
def test_a_target_installs_only_what_it_needs(tmp_path, target, installed):
    assert [line.split("'")[-2] for line in planned(tmp_path, target) if "pip install" in line] == installed


@pytest.mark.parametrize(
    ("version", "option"), [((3, 11), "--constraint requirements.lock"), ((3, 99), "--prefer-binary")]
)
def test_the_lock_applies_only_where_it_has_wheels(tmp_path, version, option):
    (install,) = [line for line in planned(tmp_path, "install") if "pip install" in line]
    choice = f"import sys; sys.version_info = {version}; " + install.split("'")[1]
    assert subprocess.check_output([sys.executable, "-c", choice], text=True).strip() == option


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == ladder.__version__
