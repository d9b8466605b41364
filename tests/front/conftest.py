import io
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import sample

from ladder.front.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command line, in a folder with d.csv. It gives what was printed, or the error if `status` is not 0."""
    monkeypatch.chdir(tmp_path)
    x, y = sample(size=400, noise=0.02)
    pd.DataFrame({"in": [*x, 0.5], "out": [*y, None]}).to_csv("d.csv", index=False)

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["ladder", *line.split()])
        with pytest.raises(SystemExit) as left:
            main()
        said = capsys.readouterr()
        assert left.value.code == status, said.err
        return said.err if status else said.out

    return run


@pytest.fixture
def ask(run):
    return lambda line: pd.read_csv(io.StringIO(run(line)))


@pytest.fixture
def write(run):
    """Writes t.csv."""
    return lambda **columns: pd.DataFrame(columns).to_csv("t.csv", index=False)


@pytest.fixture
def noisy():
    """Factors with this relative noise."""
    rng = np.random.default_rng(0)
    return lambda size, noise=0.01: np.exp(rng.normal(0, noise, size))
