"""Every family against enumeration, through the protocol alone."""

import itertools
import math
import tomllib

import numpy as np
import pytest
from commands import ROOT, command, configure, register_layer, summary
from helpers import assert_follows
from scipy.special import logsumexp

from examples.table_layer.table_layer import TableFamily
from ladder.learning.layers import Design, FiniteFamily, find_family

DESIGN = Design(1, (-1.0, 1.0), np.array([-0.3, 0.4]), radius=0.5, precision=0.5, budget=1)
CUBE = list(itertools.product((-1, 0, 1), repeat=3))
FAMILIES = {
    "step": (find_family("step")(DESIGN), [m for m in CUBE if np.abs(m).sum() <= 1]),
    "ramp": (find_family("ramp")(DESIGN), list(itertools.product((-1, 0, 1), repeat=4))),
    "finite": (FiniteFamily([np.sin, np.cos, np.zeros_like, np.sin]), [(0,), (1,), (2,), (3,)]),
    "table": (TableFamily(DESIGN), CUBE),
}


@pytest.mark.parametrize("inverse_temperature", [1.5, math.inf])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_draws_from_its_gibbs_measure(name, inverse_temperature):
    (family, members), rng = FAMILIES[name], np.random.default_rng(0)
    value, residual = np.array([-0.9, -0.8, 0.9]), np.array([-0.6, -0.3, 0.8])
    loss = np.array([np.abs(family.apply(np.array(m, float), value) - residual).sum() for m in members])
    frozen = math.isinf(inverse_temperature)
    log_weights = np.where(loss < loss.min() + 1e-9, 0, -np.inf) if frozen else -inverse_temperature * loss
    draws = [family.draw(value, residual, inverse_temperature, rng) for _ in range(600)]
    assert_follows([draw.weights for draw in draws], members, log_weights)
    assert family.log_size == pytest.approx(math.log(len(members)))
    own = log_weights[members.index(tuple(draws[0].weights))]
    assert draws[0].log_probability == pytest.approx(own - logsumexp(log_weights), abs=1e-9)
    assert frozen or draws[0].log_partition == pytest.approx(logsumexp(log_weights))


def test_the_example_package_trains_through_its_entry_point(tmp_path):
    example = ROOT / "examples/table_layer"
    ((name, target),) = tomllib.loads((example / "pyproject.toml").read_text())["project"]["entry-points"][
        "ladder.layers"
    ].items()
    register_layer(tmp_path / "site", name, target)
    configure(tmp_path, "a: {layer: table, samples: 5000, width: 32, show: [], sweep: {preset: [tight, auto]}}")
    command(tmp_path, "run", PYTHONPATH=f"{tmp_path / 'site'}:{example}")
    runs = summary(tmp_path, "a")
    assert (runs["risk"] < runs["risk_untrained"] / 3).all()
    assert runs["risk"][0] < min(runs["certificate"][0], runs["bound_corrected"][0])
