"""The size of the integer ℓ1 ball {m ∈ Z^(width+1) : |m|_1 ≤ budget}, which is the paper's W_k."""

import math
from functools import lru_cache


@lru_cache(maxsize=4096)
def ball_size(width: int, budget: int) -> int:
    """Σ_i 2^i C(width+1, i) C(budget, i): choose i non-zero weights, their signs and their sizes."""
    total = term = 1
    for i in range(min(width + 1, budget)):
        term = term * 2 * (width + 1 - i) * (budget - i) // (i + 1) ** 2
        total += term
    return total


def log_ball_size(width: int, budget: int) -> float:
    return math.log(ball_size(width, budget))
