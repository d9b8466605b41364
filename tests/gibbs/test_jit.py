import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import ladder
from ladder.gibbs import step_kernels
from ladder.gibbs.jit import compiled

PACKAGE = Path(ladder.__file__).parent
SCRIPT = """
import importlib, sys
for name in sys.argv[1:]:
    print(importlib.import_module(name).__file__)
from ladder.gibbs import step_kernels
print(step_kernels._row_start(2, 5), step_kernels._row_start.stats.cache_path)
"""


def test_every_kernel_file_loads_where_nothing_can_be_written(tmp_path):
    """No user, root included, can make a folder where a file is in the way."""
    shutil.copytree(PACKAGE, tmp_path / "ladder", ignore=shutil.ignore_patterns("__pycache__"))
    sources = list((tmp_path / "ladder").rglob("*.py"))
    (tmp_path / "home").touch()
    for source in sources:
        (source.parent / "__pycache__").touch()
    with_kernels = [path for path in sources if any(word in path.read_text() for word in ("@compiled", "numba import"))]
    modules = [".".join(path.relative_to(tmp_path).with_suffix("").parts) for path in with_kernels]
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-c", SCRIPT, *modules], cwd=tmp_path, env=environment, text=True)
    *files, last = said.splitlines()
    assert len(files) >= 3 and all(file.startswith(str(tmp_path)) for file in files)
    assert last == "11 None"


def test_kernels_are_cached_where_they_can_be():
    assert step_kernels._row_start(2, 5) == 11
    assert list(Path(step_kernels._row_start.stats.cache_path).glob("step_kernels._row_start-*.nbi"))


def double(x):
    return 2 * x


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The folder that holds the compiled `double`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernel = compiled(double)
    kernel(1)
    return Path(kernel.stats.cache_path)


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_damaged_cache_is_made_again(cache, files, kept):
    (path,) = cache.glob(files)
    os.truncate(path, kept)
    first, second = compiled(double), compiled(double)
    assert (first(2), second(3)) == (4, 6)
    assert not first.stats.cache_hits and second.stats.cache_hits


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_cache_that_cannot_be_read_or_written_is_done_without(cache, files):
    (path,) = cache.glob(files)
    path.unlink()
    path.mkdir()  # not even root can put a file in its place
    assert compiled(double)(2) == 4
