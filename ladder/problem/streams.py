"""Random streams that depend on the seed, the stage and the level, and on nothing else."""

from enum import IntEnum

import numpy as np


class Stage(IntEnum):
    SAMPLES = 0
    TRAINING = 1
    HELD_OUT = 2
    TIMING = 3


def stream(seed: int, stage: Stage, level: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stage), level)))
