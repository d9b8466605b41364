"""Every model of a small ladder of finite families, for joint risk minimisation and for exact expectations."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.learning.layers import FiniteFamily
from ladder.learning.level import IN_MEMORY, Level
from ladder.learning.model import Model

MAX_MODELS = 100_000


def member(base: Model, families: Sequence[FiniteFamily], indices: Sequence[int]) -> Model:
    """`base`, a model of no levels, with the chosen function at each level."""
    for family, index in zip(families, indices, strict=False):
        base = base.extended(Level(layer=IN_MEMORY, weights=np.array([index]), family=family))
    return base


def loss_tables(base: Model, families: Sequence[FiniteFamily], x: Floats, y: Floats) -> list[Floats]:
    """``tables[k-1][w_1, …, w_k]`` is ℓ_k(w_1^k, s), the paper's loss of eq. 9 averaged over all the samples."""
    sizes = [len(family.functions) for family in families]
    if math.prod(sizes) > MAX_MODELS:
        raise LadderError(f"{math.prod(sizes):,} models are too many to enumerate; the limit is {MAX_MODELS:,}")
    scale, tables = base.scales.index(x), []
    for k in range(1, len(families) + 1):
        gamma, own = base.scales.gammas[k], scale == k
        table = np.empty(sizes[:k])
        for indices in itertools.product(*map(range, sizes[:k])):
            output = member(base, families, indices).output(x[own] / gamma, k)
            table[indices] = np.abs(gamma * output - y[own]).sum() / x.size
        tables.append(table)
    return tables


def joint_minimisers(base: Model, families: Sequence[FiniteFamily], x: Floats, y: Floats) -> list[Model]:
    """All the models of least training loss, over every level at once: the rival of eq. 30."""
    total = np.zeros(())
    for table in loss_tables(base, families, x, y):
        total = total[..., None] + table
    return [member(base, families, best.tolist()) for best in np.argwhere(total <= total.min() + 1e-12 * total.max())]
