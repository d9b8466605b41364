"""Theorem 1 in several dimensions, which the paper leaves open."""

import itertools
from collections.abc import Iterator
from functools import lru_cache

from ladder.problem.map_rungs import MapDecomposition, measure_map
from ladder.problem.maps import Random, make_map
from ladder.theory.claims.claim import Case, Check, Claim

# The nearly linear maps come nearest to the bound, as their M1 is near 1 and their bend is the same everywhere.
_TARGETS: tuple[tuple[str, ...] | Random, ...] = (
    ("x1 + 0.3*sin(2*x2)", "x2 - 0.2*x1**2"),
    ("x1 + x2**2/1e4", "x2"),
    ("x1 + x1**2/1e4", "x2 + x1*x3/1e4", "x3"),
    Random(2, 3.0, 0),
    Random(4, 1.0, 0),
    Random(8, 1.0, 0),
)
_SCALES = ([1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0], [0.001, 0.3, 0.31, 1.0])


@lru_cache
def _decompositions() -> list[tuple[MapDecomposition, list[float], str]]:
    maps = []
    for given, norm, gammas in itertools.product(_TARGETS, (1.0, 2.0, float("inf")), _SCALES):
        target = make_map(given, 1.0, norm)
        maps.append((measure_map(target, gammas), gammas, f"{target.text}, p = {target.dimension}, norm {norm:g}"))
    return maps


OUR_EXTENSION = "Theorem 1 in R^p"  # the one check that is not of a statement in the paper


def _lipschitz(factor: float) -> Iterator[Case]:
    for facts, gammas, inputs in _decompositions():
        for measured, bound, (lower, upper) in zip(
            facts.lipschitz, facts.lipschitz_bound, itertools.pairwise(gammas), strict=True
        ):
            yield Case(measured, factor * bound / 3, f"{inputs}, γ from {lower} to {upper}")


CLAIMS = [
    Claim(
        OUR_EXTENSION,
        Check(
            "Our extension, with C1 = M1M2: each rung's Lipschitz constant, in 2 to 8 dimensions and three norms.",
            _lipschitz,
            1,
            0.99,
        ),
    )
]
