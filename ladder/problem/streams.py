"""Random streams that depend on the seed, their use and the level, and on nothing else."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    SAMPLES = 0
    TRAINING = 1
    HELD_OUT = 2
    TIMING = 3
    FORECAST = 4
    TARGET = 5
    QUADRATURE = 6
    REVISION = 7


Stage = Stream  # its earlier name


def stream(seed: int, stage: Stream, level: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stage), level)))
