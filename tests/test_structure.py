import ast
import graphlib
import pkgutil
import re
import subprocess
import sys

import pytest
from commands import ROOT

from ladder.experiment.engine.fingerprint import sources
from ladder.experiment.engine.plan import stage_module
from ladder.learning.methods import BUILT_IN

PARTS = ["config", "job", "sheet", "peers", "measuring", "stages", "engine", "report"]
LAYERS = [
    "gibbs",
    "problem",
    "fitting",
    "learning",
    "theory",
    "storage",
    *(f"experiment.{name}" for name in PARTS),
    "front",
]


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
    place = ROOT.joinpath("ladder", *layer.split("."))
    for path in place.rglob("*.py") if place.is_dir() else [place.with_suffix(".py")]:
        assert not [name for name in imported(path) if name.startswith(tuple(above))], path


def test_import_and_help_load_no_heavy_library():
    loaded = loaded_by("import ladder; from ladder.front.cli import app; app(['--help'], standalone_mode=False)")
    assert "typer" in loaded
    assert not loaded.keys() & {"numpy", "scipy", "numba", "sympy", "pandas", "sklearn", "matplotlib", "snakemake"}


@pytest.mark.parametrize("stage", ["train", "bounds", "figures", "claims"])
def test_a_fingerprint_covers_all_that_its_stage_loads(stage):
    loaded = loaded_by(f"import {stage_module(stage)}")
    files = {file for name, file in loaded.items() if name.startswith("ladder.") and "__init__" not in file}
    assert files <= set(map(str, sources(stage_module(stage))))


@pytest.mark.parametrize("stage", ["samples", "decompose", "train"])
def test_training_depends_on_no_figure_setting_evaluation_or_other_method(stage):
    files = {*sources(stage_module(stage)), *sources("ladder.learning.methods.tight")}
    others = {"report", "engine", "config", "theory", "auto.py", "paper.py", "evaluation.py"}
    assert not [path for path in files if others & set(path.relative_to(ROOT).parts)]


def test_only_the_methods_ask_which_preset_is_running():
    for path in (ROOT / "ladder").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare | ast.Match | ast.Subscript) and "methods" not in path.parts:
                text = ast.unparse(node)
                names = [*(repr(name) for name in BUILT_IN), "FOR_DATA", "[recipe.preset]"]
                assert not ("preset" in text and any(name in text for name in names)), f"{path}: {text}"


def import_graph(package):
    """Imports for typing and inside functions count."""
    paths = {".".join(path.relative_to(package.parent).with_suffix("").parts): path for path in package.rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    return {
        name: {each if each in paths else each.rpartition(".")[0] for each in imported(path)} & paths.keys()
        for name, path in paths.items()
    }


def test_no_files_import_each_other_in_a_circle():
    graph = import_graph(ROOT / "ladder")
    assert "ladder.arrays" in graph["ladder.learning.level"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_circle_through_typing_and_a_function_is_found(tmp_path):
    (package := tmp_path / "p").mkdir()
    (package / "a.py").write_text("if TYPE_CHECKING:\n    from p.b import B")
    (package / "b.py").write_text("def f():\n    from p import a")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(package)).prepare()


def test_the_equations_page_names_what_exists():
    names = re.findall(
        r"`((?:gibbs|problem|learning|theory|experiment)\.[\w.]+)`", (ROOT / "docs/equations.md").read_text()
    )
    assert len(names) > 40
    for name in names:
        assert pkgutil.resolve_name(f"ladder.{name}")


@pytest.mark.parametrize("module", ["estimator", "files"])
def test_fitting_ones_own_data_needs_neither_the_engine_nor_the_report(module):
    graph, reached, waiting = import_graph(ROOT / "ladder"), set(), [f"ladder.front.{module}"]
    while waiting:
        reached.add(name := waiting.pop())
        waiting += graph[name] - reached
    assert "ladder.fitting.solve" in reached
    assert not [name for name in reached if name.startswith(("ladder.experiment.engine", "ladder.experiment.report"))]


def test_only_fitting_knows_a_curve_from_a_law():
    for name, imports in import_graph(ROOT / "ladder").items():
        if not name.startswith(("ladder.fitting", "ladder.storage.migrations")):
            assert not [used for used in imports if used.startswith(("ladder.fitting.curve", "ladder.fitting.law"))], (
                name
            )
