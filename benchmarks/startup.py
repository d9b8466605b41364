"""What a new user waits for: `ladder fit` on 100 rows, the first time after installing."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import ladder
from benchmarks.measure import Goal, show

ROUNDS = 7
_IMPORTS = ("-c", "import pandas, scipy, xarray")
_FIT = ("-m", "ladder", "fit", "rows.csv", "--x", "x", "--y", "y", "-o", "model.nc")


def _cpu_seconds(arguments: Sequence[str], folder: Path) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _first_time(rows: pd.DataFrame) -> dict[str, float]:
    """With a new copy of the package, which has no bytecode and nothing compiled by Numba."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(Path(ladder.__file__).parent, folder / "ladder", ignore=shutil.ignore_patterns("__pycache__"))
        rows.to_csv(folder / "rows.csv", index=False)
        return {"imports": _cpu_seconds(_IMPORTS, folder), "fit": _cpu_seconds(_FIT, folder)}


def run() -> Iterator[Goal]:
    x = np.geomspace(1, 1e4, 100)
    rows = pd.DataFrame({"x": x, "y": np.log1p(x) * np.random.default_rng(0).normal(1, 0.05, x.size)})
    times = pd.DataFrame([_first_time(rows) for _ in range(ROUNDS)])
    times["ratio"] = times["fit"] / times["imports"]
    show(f"CPU seconds in {ROUNDS} rounds", times.agg(["min", "median", "max"]).reset_index(names="of the rounds"))
    yield Goal("a first fit over importing pandas, SciPy and xarray", times["ratio"].median(), most=3)
