import os
import shutil
import subprocess
import sys
from pathlib import Path

import ladder

PACKAGE = Path(ladder.__file__).parent
SCRIPT = """
import importlib, sys
for name in sys.argv[1:]:
    print(importlib.import_module(name).__file__)
from ladder.gibbs import step_kernels
print(step_kernels._row_start(2, 5), step_kernels._row_start.stats.cache_path)
"""


def run_a_copy(folder, writable):
    """No user, root included, can make a folder where a file is in the way."""
    shutil.copytree(PACKAGE, folder / "ladder", ignore=shutil.ignore_patterns("__pycache__"))
    sources = list((folder / "ladder").rglob("*.py"))
    (folder / "home").touch()
    if not writable:
        for source in sources:
            (source.parent / "__pycache__").touch()
    with_kernels = [path for path in sources if any(word in path.read_text() for word in ("@compiled", "numba import"))]
    modules = [".".join(path.relative_to(folder).with_suffix("").parts) for path in with_kernels]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "PYTHONPATH": str(folder)}
    said = subprocess.check_output([sys.executable, "-c", SCRIPT, *modules], cwd=folder, env=environment, text=True)
    *files, last = said.splitlines()
    assert len(files) >= 3 and all(file.startswith(str(folder)) for file in files)
    return last


def test_every_kernel_file_loads_where_nothing_can_be_written(tmp_path):
    assert run_a_copy(tmp_path, writable=False) == "11 None"


def test_kernels_are_cached_where_they_can_be(tmp_path):
    assert run_a_copy(tmp_path, writable=True) == f"11 {tmp_path}/ladder/gibbs/__pycache__"
