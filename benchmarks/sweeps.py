"""What the workflow costs a sweep of small runs, from the command's start to the finished report."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.measure import Goal, race, show

CORES = 2


def _resident(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):  # one of them has just ended
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return 0


def _sweep(runs: int, samples: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        experiment = f"{{depth: 4, width: 16, samples: {samples}, sweep: {{seed: {{count: {runs}}}}}}}"
        Path(folder, "config.yaml").write_text(f"experiments: {{sweep: {experiment}}}")
        start, peak = time.perf_counter(), 0
        command = [sys.executable, "-m", "ladder", "run", "--cores", str(CORES)]
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, _resident(process))
            time.sleep(0.2)
        seconds = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"the sweep failed:\n{log.read()}")
        jobs = len([*Path(folder).rglob("*.nc")])
    return {"runs": runs, "samples": samples, "jobs": jobs, "seconds": seconds, "peak MB": peak / 1e6}


def _interpreters(count: int) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(subprocess.check_call, [[sys.executable, "-c", "import xarray"]] * count))


def run() -> Iterator[Goal]:
    _sweep(2, 1000)  # compile the kernels
    small, many, larger = _sweep(100, 1000), _sweep(1000, 1000), _sweep(100, 10_000)
    few, more = _sweep(4, 10**6), _sweep(4, 10**7)  # where the samples, not the jobs, set the time
    (baseline,) = race(lambda: _interpreters(int(small["jobs"])), rounds=1)
    show(f"On {CORES} cores", pd.DataFrame([small, many, larger, few, more]))
    print(f"One interpreter that imports xarray for each of {small['jobs']} jobs: {baseline:.0f} s\n")
    yield Goal("100 runs, times as fast as an interpreter per job", baseline / small["seconds"], least=8)
    yield Goal("time per run at 1,000 runs over that at 100", many["seconds"] / small["seconds"] / 10, most=1.5)
    yield Goal("peak memory at 1,000 runs over that at 100", many["peak MB"] / small["peak MB"], most=2)
    yield Goal("time for 1e4 samples over that for 1e3", larger["seconds"] / small["seconds"], most=12)
    yield Goal("time for 1e7 samples over that for 1e6", more["seconds"] / few["seconds"], most=12)
