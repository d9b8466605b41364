"""A smooth function at very many points, by look-up: the leading bits of a double already are its logarithm."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ladder.arrays import Floats

WORTHWHILE = 100_000  # points, below which building the table costs more than it saves
_BLOCK = 16_384  # points at a time, so that the work stays in the processor's cache
_MOST_BUCKETS = 1 << 14
_TOLERANCE = 1e-9  # relative; a bucket that misses it is left to the function itself
_MAGNITUDE = (1 << 63) - 1


@dataclass(frozen=True, eq=False)
class Lookup:
    """A parabola for each sign of x and each bucket of |x|, in the bits of x that the bucket leaves over."""

    function: Callable[[Floats], Floats]
    shift: int
    first: int
    coefficients: Floats  # highest power first; NaN where the function itself must answer

    @classmethod
    def of(cls, function: Callable[[Floats], Floats], least: float, greatest: float) -> "Lookup":
        """For |x| from `least` to `greatest`."""
        low, high = np.array([least, greatest]).view(np.int64).tolist()
        shift = max(((high - low) // _MOST_BUCKETS).bit_length(), 2)
        first, quarter = (low >> shift) - 1, 1 << (shift - 2)
        starts = np.arange(first, (high >> shift) + 2) << shift
        with np.errstate(over="ignore", invalid="ignore"):
            start, check, middle, end = (
                function(np.outer((starts + step * quarter).view(float), [1.0, -1.0]).ravel()) for step in (0, 1, 2, 4)
            )
            square = (end - 2 * middle + start) / (8.0 * quarter**2)
            linear = (middle - start) / (2.0 * quarter) - 2.0 * quarter * square
            close = np.abs(start + quarter * (linear + quarter * square) - check) <= _TOLERANCE / 2 * np.abs(check)
        close[[0, 1, -2, -1]] = False  # all that is out of range lands here
        return cls(function, shift, first, np.array([square, linear, np.where(close, start, np.nan)]))

    def __call__(self, x: Floats) -> Floats:
        y, bits = np.empty(x.size), np.ascontiguousarray(x).view(np.int64)
        square, linear, constant = self.coefficients
        for start in range(0, x.size, _BLOCK):
            block, out = bits[start : start + _BLOCK], y[start : start + _BLOCK]
            bucket = block & _MAGNITUDE
            bucket >>= self.shift
            bucket -= self.first
            bucket += bucket
            bucket -= block >> 63
            along = (block & ((1 << self.shift) - 1)).astype(float)
            square.take(bucket, mode="clip", out=out)
            out *= along
            out += linear.take(bucket, mode="clip")
            out *= along
            out += constant.take(bucket, mode="clip")
        missed = np.flatnonzero(np.isnan(y))
        y[missed] = self.function(x[missed])
        return y
