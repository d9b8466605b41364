"""Compiled prediction, for step networks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats
from ladder.gibbs.jit import compiled

_BLOCK = 1024
_MAX_BUCKETS = 1 << 16


@dataclass(frozen=True, eq=False)
class StepTables:
    """Each level's input is cut into equal buckets with at most one knot each, so that finding its cell takes
    one multiplication and one comparison, and agrees exactly with a search."""

    frames: Floats  # per level: first knot, buckets per unit, last bucket, offset into `buckets`
    buckets: Floats  # per bucket: its knot (or ∞), the height below it, the height from it on

    @classmethod
    def build(cls, levels: Sequence[tuple[Floats, Floats]]) -> "StepTables | None":
        """From each level's knots and heights; None if the knots are too uneven."""
        frames, rows, offset = [], [], 0
        for knots, heights in levels:
            rate = 1.25 / np.diff(knots).min() if knots.size > 1 else 1.0
            if not (knots[-1] - knots[0]) * rate < _MAX_BUCKETS:
                return None
            home = ((knots - knots[0]) * rate).astype(int)
            below = np.searchsorted(home, np.arange(home[-1] + 1))
            table = np.column_stack([np.full(below.size, np.inf), heights[below], heights[below + 1]])
            table[home, 0] = knots
            frames.append((knots[0], rate, home[-1], offset))
            rows.append(table.ravel())
            offset += table.size
        return cls(np.array(frames, float), np.concatenate(rows))

    def run(
        self, x: Floats, start: Floats, factor: float, edges: Floats, gammas: Floats, early_exit: bool
    ) -> tuple[Floats, bool]:
        """`factor * start / γ_k` is h_0's output for a point of scale k."""
        y = np.empty(x.size)
        return y, _climb(x, start, float(factor), edges, gammas, self.frames, self.buckets, early_exit, y)


@compiled
def _climb(
    x: Floats,
    start: Floats,
    factor: float,
    edges: Floats,
    gammas: Floats,
    frames: Floats,
    buckets: Floats,
    early_exit: bool,
    y: Floats,
) -> bool:
    # Points go through in blocks, level by level, and leave by compaction: a branch per point would be
    # mispredicted about once each, at more than the cost of its levels. Unsigned indices skip a sign test.
    depth, unserved = len(frames), False
    gamma = np.append(gammas, np.nan)
    scale, climbing, value = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32), np.empty(_BLOCK)
    for first in range(0, x.size, _BLOCK):
        points, starts, out = x[first : first + _BLOCK], start[first:], y[first:]
        size = points.size
        scale[:] = 0
        for k in range(depth + 1):
            edge, above = edges[k], 0
            for i in range(size):
                beyond = not abs(points[i]) < edge
                scale[i] += beyond
                above += beyond
            if above == 0:
                break
        unserved |= above > 0
        count = np.uint64(0)
        for i in range(size):
            value[i] = factor * (starts[i] / gamma[scale[i]])
            climbing[count] = i
            count += np.uint64(scale[i] > 0 or not early_exit)
        for k in range(depth):
            origin, rate, last, offset = frames[k, 0], frames[k, 1], frames[k, 2], np.uint64(frames[k, 3])
            staying = np.uint64(0)
            for place in range(count):
                point = climbing[place]
                u = value[point]
                bucket = (u - origin) * rate
                bucket = bucket if bucket > 0 else 0.0
                row = offset + np.uint64(3) * np.uint64(np.int64(bucket if bucket < last else last))
                height = buckets[row + np.uint64(1) + np.uint64(u >= buckets[row])]
                if early_exit:
                    value[point] = u + height
                    climbing[staying] = point
                    staying += np.uint64(scale[point] > k + 1)
                else:
                    value[point] = u + height * (scale[point] > k)
            if early_exit:
                count = staying
        for i in range(size):
            out[i] = value[i] * gamma[scale[i]]
    return unserved
