"""The compiled loops of the two step samplers.

A cold level's weights span far more than a double's range, and logarithms cost an ``exp`` and a ``log`` per
sum. So a weight is a pair (mantissa, exponent), worth mantissa · BASE^exponent with the mantissa in
[1, BASE), and a sum costs a few comparisons.

These share a file because Numba's cache does not notice an edit to a function in another file.
"""

import math

import numpy as np

from ladder.arrays import Floats, Integers
from ladder.gibbs.jit import compiled

BASE = 2.0**200
LOG_BASE = math.log(BASE)
NOTHING = -1e300  # the exponent of a weight of zero
_NEGLIGIBLE = 1e-280  # a chance that `log_total_if_plain` drops
_PLAIN = 1e-250  # and the least total beside which 3e9 of them are less than rounding
TIE = 1e-9  # at temperature 0, energies this close (relatively, above 1,000) are equal


@compiled
def _from_log(log_weight: float) -> tuple[float, float]:
    if log_weight < -1e200:
        return 1.0, NOTHING
    exponent = np.floor(log_weight / LOG_BASE)
    return math.exp(min(max(log_weight - exponent * LOG_BASE, 0.0), LOG_BASE)), exponent


@compiled
def _shift(gap: float) -> float:
    return 1.0 if gap == 0 else (1 / BASE if gap == 1 else 0.0)


@compiled
def _add(m1: float, e1: float, m2: float, e2: float) -> tuple[float, float]:
    top = e1 if e1 > e2 else e2
    return m1 * _shift(top - e1) + m2 * _shift(top - e2), top


@compiled
def _carry(m: float, e: float) -> tuple[float, float]:
    return (m * (1 / BASE), e + 1) if m >= BASE else (m, e)


@compiled
def _multiply(m1: float, e1: float, m2: float, e2: float) -> tuple[float, float]:
    m, e = _carry(m1 * m2, e1 + e2)
    return _carry(m, e)


@compiled
def _ties(energy: float) -> float:
    return TIE * max(1.0, 1e-3 * energy)


@compiled
def _least(n1: float, e1: float, n2: float, e2: float) -> tuple[float, float]:
    """The sum at temperature 0, of pairs (log of the number of minimisers, their energy)."""
    if e2 == np.inf or e1 < e2 - _ties(e2):
        return n1, e1
    if e1 == np.inf or e2 < e1 - _ties(e1):
        return n2, e2
    return np.logaddexp(n1, n2), min(e1, e2)


@compiled
def cell_energies(cell: Integers, residual: Floats, width: int, budget: int) -> tuple[Floats, float]:
    """E_j(c) − min E_j for c = −budget … budget, and Σ_j min E_j, where E_j(c) = Σ |c − residual|.

    The table is summed outwards from each minimum, so it is most accurate where the weight is.
    """
    size = 2 * budget + 1
    table = np.zeros((width + 1, size))
    slope = np.zeros(width + 1)
    # First the table holds second differences, and `slope` the first difference left of the table.
    for i in range(cell.size):
        j = cell[i]
        r = min(max(residual[i], -budget), budget)
        below = math.floor(r)
        slope[j] -= 1
        table[j, below + budget] += 2 * (1 - (r - below))
        if below < budget:
            table[j, below + budget + 1] += 2 * (r - below)
    best = np.zeros(width + 1)
    rise = np.empty(size)
    for j in range(width + 1):
        if slope[j] == 0:
            continue
        row, step, lowest = table[j], slope[j], 0
        for c in range(size - 1):
            step += row[c]
            rise[c] = step
            if step < 0:
                lowest = c + 1
        row[lowest] = 0.0
        for c in range(lowest, size - 1):
            row[c + 1] = row[c] + rise[c]
        for c in range(lowest, 0, -1):
            row[c - 1] = row[c] - rise[c - 1]
        best[j] = lowest - budget
    floor = 0.0
    for i in range(cell.size):
        floor += abs(best[cell[i]] - residual[i])
    return table, floor


@compiled
def _row_start(p: int, budget: int) -> int:
    """Where the states (p, 0 … budget − p) begin in a packed triangle."""
    return p * (budget + 1) - p * (p - 1) // 2


@compiled
def advance(before: Floats, energy: Floats, budget: int) -> Floats:
    """One cell of the budget recursion on the triangle of (rise p, fall q), in (mantissa, exponent) rows."""
    after = np.empty_like(before)
    own_m, own_e = np.empty(energy.size), np.empty(energy.size)
    for i in range(energy.size):  # reversed, so that a row reads it forwards
        own_m[i], own_e[i] = _from_log(-energy[energy.size - 1 - i])
    risen_m, risen_e = np.ones(budget + 1), np.full(budget + 1, NOTHING)
    fallen_m, fallen_e = np.empty(budget + 1), np.empty(budget + 1)
    for p in range(budget + 1):
        start, length = _row_start(p, budget), budget + 1 - p
        old_m, old_e, new_m, new_e = before[0, start:], before[1, start:], after[0, start:], after[1, start:]
        cell_m, cell_e = own_m[budget - p :], own_e[budget - p :]
        m, e = 1.0, NOTHING
        for q in range(length):
            fallen_m[q], fallen_e[q] = m, e
            m, e = _add(m, e, old_m[q], old_e[q])
        # Short loops on few arrays are the ones that the compiler vectorises.
        for q in range(length):
            risen_m[q], risen_e[q] = _add(risen_m[q], risen_e[q], old_m[q], old_e[q])
        for q in range(length):
            fallen_m[q], fallen_e[q] = _add(risen_m[q], risen_e[q], fallen_m[q], fallen_e[q])
        for q in range(length):
            new_m[q], new_e[q] = _multiply(fallen_m[q], fallen_e[q], cell_m[q], cell_e[q])
    return after


@compiled
def log_total_if_plain(energy: Floats, budget: int) -> float:
    """The whole recursion's total in plain doubles, or NaN if they cannot hold it.

    With each cell's weights scaled to add up to 1, a state holds a chance, so no loss is ever magnified. Only the
    values p − q that this cell or the one before allows are visited, and in a cold level they are few.
    """
    chances = np.zeros(_row_start(budget + 1, budget))
    chances[0] = total = 1.0
    log_scale, lowest, highest = 0.0, 0, 0
    for cell in energy:
        own = np.exp(-cell)
        log_scale += math.log(own.sum())
        own /= own.sum()
        own[own < _NEGLIGIBLE] = 0.0
        allowed = np.flatnonzero(own) - budget
        low, high = min(lowest, allowed[0]), max(highest, allowed[-1])
        risen, total = np.zeros(budget + 1), 0.0
        for p in range(budget + 1):
            row, fallen = chances[_row_start(p, budget) :], 0.0
            for q in range(max(p - high, 0), min(p - low, budget - p) + 1):
                risen[q] += row[q]
                chance = (risen[q] + fallen) * own[p - q + budget]
                fallen += row[q]
                row[q] = chance if chance > _NEGLIGIBLE else 0.0
                total += row[q]
        if total < _PLAIN:
            return math.nan
        lowest, highest = allowed[0], allowed[-1]
    return log_scale + math.log(total)


@compiled
def advance_frozen(before: Floats, energy: Floats, budget: int) -> Floats:
    """`advance` at temperature 0, in (log count, energy) rows."""
    after = np.empty_like(before)
    risen_n, risen_e = np.zeros(budget + 1), np.full(budget + 1, np.inf)
    for p in range(budget + 1):
        start = _row_start(p, budget)
        fallen_n, fallen_e = 0.0, np.inf
        for q in range(budget + 1 - p):
            old_n, old_e = before[0, start + q], before[1, start + q]
            risen_n[q], risen_e[q] = _least(risen_n[q], risen_e[q], old_n, old_e)
            n, e = _least(risen_n[q], risen_e[q], fallen_n, fallen_e)
            after[0, start + q], after[1, start + q] = n, e + energy[p - q + budget]
            fallen_n, fallen_e = _least(fallen_n, fallen_e, old_n, old_e)
    return after


@compiled
def relative_weights(first: Floats, second: Floats, frozen: bool) -> tuple[Floats, float]:
    """The weights of some states as plain numbers, and the log of the factor taken out of them."""
    weights = np.zeros(first.size)
    if frozen:
        least = second.min()
        limit, top = least + _ties(least), -np.inf
        for i in range(first.size):
            if second[i] <= limit:
                top = max(top, first[i])
        for i in range(first.size):
            if second[i] <= limit:
                weights[i] = math.exp(first[i] - top)
        return weights, top
    top = second.max()
    for i in range(first.size):
        weights[i] = first[i] * _shift(top - second[i])
    return weights, top * LOG_BASE


@compiled
def retreat(before: Floats, rise: Integers, fall: Integers, uniform: Floats, budget: int, frozen: bool) -> None:
    """Move each draw, in place, from its state to one in the row `before`."""
    first, second = np.empty(budget + 1), np.empty(budget + 1)
    for draw in range(rise.size):
        p, q = rise[draw], fall[draw]
        for i in range(p + q + 1):
            state = _row_start(i, budget) + q if i <= p else _row_start(p, budget) + i - p - 1
            first[i], second[i] = before[0, state], before[1, state]
        weights, _ = relative_weights(first[: p + q + 1], second[: p + q + 1], frozen)
        left, chosen = uniform[draw] * weights.sum(), 0
        for i in range(weights.size):
            if weights[i] > 0 and left >= 0:
                chosen = i
                left -= weights[i]
        if chosen <= p:
            rise[draw] = chosen
        else:
            fall[draw] = chosen - p - 1


@compiled
def stopping_chances(energy: Floats, tilt: float) -> Floats:
    """The chain with weights exp(−Σ E_j(c_j) − tilt · Σ |c_j − c_(j−1)|), as a walk.

    Entry [0, j, c] is the chance that cell j's value is c, given that it is at most c and that the value
    before is at least c. Entry [1, j, c] is its mirror image.
    """
    cells, size = energy.shape
    stop = np.empty((2, cells, size))
    rest_m, rest_e = np.ones(size), np.zeros(size)
    here_m, here_e = np.empty(size), np.empty(size)
    decay_m, decay_e = _from_log(-tilt)
    for j in range(cells - 1, -1, -1):
        m, e = 1.0, NOTHING
        for c in range(size):
            own_m, own_e = (1.0, 0.0) if energy[j, c] == 0 else _from_log(-energy[j, c])
            own_m, own_e = _multiply(own_m, own_e, rest_m[c], rest_e[c])
            here_m[c], here_e[c] = own_m, own_e
            m, e = _add(m, e, own_m, own_e)
            stop[0, j, c] = own_m * _shift(e - own_e) / m
            rest_m[c], rest_e[c] = m, e
            m, e = _multiply(m, e, decay_m, decay_e)
        m, e = 1.0, NOTHING
        for c in range(size - 1, -1, -1):
            rest_m[c], rest_e[c] = _add(rest_m[c], rest_e[c], m, e)
            m, e = _add(m, e, here_m[c], here_e[c])
            stop[1, j, c] = here_m[c] * _shift(e - here_e[c]) / m
            m, e = _multiply(m, e, decay_m, decay_e)
    return stop


@compiled
def _propose(stop: Floats, uniform: Floats, steps: Integers) -> int:
    """Fill `steps` with a draw from the tilted chain, and return its norm; give up once past the budget."""
    budget = stop.shape[2] // 2
    c, norm = budget, 0
    for j in range(steps.size):
        down, up = stop[0, j, c], stop[1, j, c]
        # The weights are log-concave in c, so `down` and `up` never both underflow.
        rises = uniform[2 * j] * (up + down * (1 - up)) < down * (1 - up)
        start, side, direction = c, int(rises), 1 if rises else -1
        c += side
        going = 1 - stop[side, j, c]
        while going > uniform[2 * j + 1] and 0 <= c + direction <= 2 * budget:
            c += direction
            going *= 1 - stop[side, j, c]
        steps[j] = c - start
        norm += abs(c - start)
        if norm > budget:
            break
    return norm


@compiled
def try_proposals(stop: Floats, tilt: float, uniform: Floats) -> tuple[Integers, Floats]:
    """One proposal per row of `uniform`, and the log of its chance of acceptance."""
    budget = stop.shape[2] // 2
    steps = np.zeros((uniform.shape[0], stop.shape[1]), np.int64)
    log_chance = np.empty(uniform.shape[0])
    for i in range(uniform.shape[0]):
        norm = _propose(stop, uniform[i], steps[i])
        log_chance[i] = tilt * (norm - budget) if norm <= budget else -np.inf
    return steps, log_chance
