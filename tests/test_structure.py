import ast
import pkgutil
import re
import subprocess
import sys

import pytest
from commands import ROOT

from ladder.experiment.fingerprint import sources

LAYERS = ["gibbs", "problem", "learning", "theory", "storage", "experiment", "front"]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which fingerprints do not follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def loaded_by(code):
    report = (
        "import sys; print(*(f'{name}={getattr(m, \"__file__\", None)}' for name, m in sys.modules.items()), sep='\\n')"
    )
    said = subprocess.check_output([sys.executable, "-c", f"{code}\n{report}"], text=True)
    return dict(line.split("=", 1) for line in said.splitlines() if "=" in line)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_down(layer):
    above = [f"ladder.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    for path in (ROOT / "ladder" / layer).rglob("*.py"):
        assert not [name for name in imported(path) if name.startswith(tuple(above))], path


def test_import_and_help_load_no_heavy_library():
    loaded = loaded_by("import ladder; from ladder.front.cli import app; app(['--help'], standalone_mode=False)")
    assert "typer" in loaded
    assert not loaded.keys() & {"numpy", "scipy", "numba", "sympy", "pandas", "sklearn", "matplotlib", "snakemake"}


@pytest.mark.parametrize("stage", ["train", "bounds", "figures", "claims"])
def test_a_fingerprint_covers_all_that_its_stage_loads(stage):
    loaded = loaded_by(f"import ladder.experiment.stages.{stage}")
    files = {file for name, file in loaded.items() if name.startswith("ladder.") and "__init__" not in file}
    assert files <= set(map(str, sources(stage)))


def test_an_edit_to_a_figure_or_to_evaluation_retrains_nothing():
    assert not [path for path in sources("train") if "figures" in path.parts or path.stem == "evaluation"]


def test_the_equations_page_names_what_exists():
    names = re.findall(
        r"`((?:gibbs|problem|learning|theory|experiment)\.[\w.]+)`", (ROOT / "docs/equations.md").read_text()
    )
    assert len(names) > 40
    for name in names:
        assert pkgutil.resolve_name(f"ladder.{name}")
