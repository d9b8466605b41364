import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from ladder import memory
from ladder.errors import LadderError, require_memory
from ladder.gibbs import StepGibbs, recursion, step_kernels
from ladder.learning.layers import Design
from ladder.learning.layers.ramp import RampFamily
from ladder.learning.layers.step import StepFamily


def peak_bytes(work):
    """Numba's arrays come from Python's allocator too, so they are traced."""
    work()  # compiling allocates
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("inverse_temperature", [50.0, math.inf])
@pytest.mark.parametrize(
    ("kind", "width", "budget"),
    [(RampFamily, 2, 150), (RampFamily, 32, 200), (StepFamily, 4, 500), (StepFamily, 16, 20_000)],
)
def test_a_family_states_the_memory_that_its_draw_takes(kind, width, budget, inverse_temperature, monkeypatch):
    monkeypatch.setattr(step_kernels, "log_total_if_plain", lambda *_: math.nan)  # the worst case, which it states
    family = kind(Design(1, (-1.0, 1.0), np.linspace(-1, 1, width + 2)[1:-1], 1.0, 1 / budget, budget))
    value = np.linspace(-1, 1, 100)
    peak = peak_bytes(lambda: family.draw(value, value / 10, inverse_temperature, np.random.default_rng(0)))
    assert 0.45 * family.draw_bytes < peak <= family.draw_bytes


@pytest.mark.parametrize("width", [2, 14, 64])
def test_the_recursion_states_the_memory_that_its_draw_takes(width):
    peak = peak_bytes(lambda: StepGibbs([], [], width, 300, 1.0).sample(np.random.default_rng(0), 1, "recursion"))
    assert 0.45 * recursion.table_bytes(width, 300) < peak <= 1.05 * recursion.table_bytes(width, 300)


def test_falling_back_on_the_recursion_is_refused_where_it_would_not_fit(monkeypatch):
    monkeypatch.setattr(memory, "cgroup_limits", lambda: (2 * 10**8,))
    with pytest.raises(LadderError, match=r"0\.1 GB \(half of the container's"):
        StepGibbs([0, 1], [2e3, -2e3], 1, 2000, math.inf).sample(np.random.default_rng(0))
    require_memory(10**8, "")


@pytest.mark.parametrize(
    ("membership", "files", "limits"),
    [
        ("0::/job/step\n", {"job/step/memory.max": "max\n", "job/memory.max": "4000\n"}, (4000,)),
        ("0::/\n", {"memory.max": "700\n"}, (700,)),
        ("5:cpu:/a\n4:memory:/docker/a\n0::/\n", {"memory/memory.limit_in_bytes": "900\n"}, (900,)),
        ("0::/\n", {}, ()),
    ],
)
def test_the_limits_of_control_groups_are_read(tmp_path, membership, files, limits):
    assert memory.cgroup_limits(tmp_path / "not_linux") == ()
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": membership}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory.cgroup_limits(tmp_path) == limits


def test_a_large_ramp_is_refused_under_ulimit_when_the_config_is_checked():
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))\n"
        "from ladder.experiment.config.run import resolve\n"
        "from ladder.experiment.config.settings import Settings\n"
        "resolve(Settings(preset='paper')); resolve(Settings(layer='ramp')); print('accepted')\n"
        "resolve(Settings(layer='ramp', budget=5000))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "accepted\n"
    assert "ulimit -v) is the limit: level 1 is a ramp with a budget of 5,000" in done.stderr
