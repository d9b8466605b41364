"""Starting values for a formula's constants, found from the data alone."""

import math

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.estimation import Covariance, Estimate, Observations, estimate
from ladder.fitting.law.formulas import Formula, FormulaLaw, costs, spaced_rows
from ladder.fitting.law.plan import Hints
from ladder.fitting.transforms import Transform

_SEARCHED_ROWS = 64
_CHAINS, _PROPOSALS, _ROUNDS = 16, 24, 4  # each chain keeps the best of its proposals; rounds are for each constant
_NEGATIVE_SHARE = 0.35
_AGREEING = 4  # starts that must reach the least sum of squares before the other chains are passed over
_TIE = 1e-3  # relative
_TOLERANCE, _MOST_STEPS = 1e-9, 2000
_FIRST_STEPS = 100
_BEYOND = 10.0  # times the largest row's inputs
_UNDEFINED_LOG_ODDS = 7.0  # against constants with which a formula is undefined there, and so cannot forecast


def _guesses(formula: Formula, x: Floats, y: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Random constants of the kinds that formulas have: pure numbers, and numbers in the units of an input or of y."""
    shape = (count, len(formula.names))

    def decades(low: float, high: float) -> Floats:
        return 10 ** rng.uniform(low, high, shape)

    table = np.column_stack([x, x, y])
    column = rng.integers(table.shape[1], size=shape)
    seen = table[rng.integers(len(y), size=shape), column]
    least, width = table.min(axis=0)[column], np.ptp(table, axis=0)[column]
    pure = decades(-1.3, 0.7)
    sizes = [pure, seen * decades(-1, 1), decades(-1, 1) / seen, width * decades(-2, 0), decades(-0.5, 2) / width]
    sizes.append(np.abs(seen) ** rng.uniform(-3, 3, shape) * decades(-3, 3))
    places = [seen, least - width * decades(-3, 1), least + width * (1 + decades(-3, 1))]
    kinds = np.stack(sizes + places)
    guesses = np.take_along_axis(kinds, rng.integers(len(kinds), size=(1, *shape)), 0)[0]
    # An exponent is seldom large, unless its input hardly varies.
    return np.where(np.array(formula.powers, bool) & (rng.random(shape) < 0.9), pure, guesses)


def _within(constants: Floats, limits: tuple[Floats, Floats] | None, rng: np.random.Generator) -> Floats:
    """A guess that lies outside its limits is moved to a random place between them, or reflected in the only one."""
    if limits is None:
        return constants
    lower, upper = limits
    between = lower + (upper - lower) * rng.random(constants.shape) ** rng.choice([1, 8], constants.shape)
    moved = np.where(np.isfinite(between), between, 2 * constants.clip(lower, upper) - constants)
    return np.where((lower <= constants) & (constants <= upper), constants, moved)


def _search(formula: Formula, axis: Transform, seen: Observations, hints: Hints) -> tuple[Floats, np.ndarray]:
    """The best constants of several random searches, best first, and which searches began from the user's start."""
    some = spaced_rows(seen.z.size, _SEARCHED_ROWS)
    x, z, precision = seen.x[some], seen.z[some], seen.precision[some]
    y, weights, limits = axis.invert(z), np.sqrt(precision) / axis.stretch(z), hints.limits(formula.names)
    free = len(formula.names) - sum(formula.linear)
    chains = np.arange(_CHAINS if free else 1)
    given = np.array([hints.start.get(name, np.nan) for name in formula.names])
    started = (chains % 2 == 0) & ~np.isnan(given).all()
    positive = (chains % 4 < 2)[:, None, None]  # most formulas are written for positive constants
    rng = np.random.default_rng(0)
    best, least = np.zeros((chains.size, given.size)), np.full(chains.size, np.inf)
    for _ in range(max(1, _ROUNDS * free)):
        shape = (chains.size, _PROPOSALS, given.size)
        guesses = _guesses(formula, x, y, chains.size * _PROPOSALS, rng).reshape(shape)
        guesses *= np.where((rng.random(shape) < _NEGATIVE_SHARE) & ~positive, -1, 1)
        nudged = best[:, None] * np.exp(rng.normal(size=shape) * 10 ** rng.uniform(-2, 0, shape))
        redrawn = (rng.random(shape) < 1 / max(free, 1)) | np.isinf(least)[:, None, None]
        proposals = _within(np.where(redrawn, guesses, nudged), limits, rng)
        proposals = np.where(started[:, None, None] & ~np.isnan(given), given, proposals)
        proposals, values = formula.project(np.concatenate(proposals), x, y, weights)
        if limits is not None:
            proposals = proposals.clip(*limits)
            values = np.broadcast_to(formula.function(*x.T, *proposals.T[:, :, None])[0], values.shape)
        misfits = costs(values, z, precision, axis).reshape(shape[:2])
        better = misfits.min(axis=1) < least
        best[better] = proposals.reshape(shape)[chains, misfits.argmin(axis=1)][better]
        least = np.minimum(least, misfits.min(axis=1))
    order = [chain for chain in np.argsort(least) if np.isfinite(least[chain])]
    return best[order], started[order]


def _ties(found: list[tuple[float, bool, Estimate]]) -> list[tuple[bool, Estimate]]:
    """Those with the least sum of squares, each after whether it began from the user's start."""
    least = min((cost for cost, _, _ in found), default=math.inf)
    return [(started, each) for cost, started, each in found if cost <= least * (1 + _TIE)]


def first_estimate(formula: Formula, axis: Transform, seen: Observations, hints: Hints) -> Estimate | None:
    """The weighted least-squares fit, or None if no constants were found with which every row is defined."""
    covariance, limits = Covariance(np.sqrt(seen.precision)), hints.limits(formula.names)

    def fitted(constants: Floats, steps: int) -> Estimate:
        law = FormulaLaw.around(formula, axis, constants, limits)
        return estimate(law, seen, covariance, law.point(constants), _TOLERANCE, steps)

    def squares(each: Estimate) -> float:
        misses = each.law.evaluate(each.point, seen.x)[0] - seen.z
        return float(seen.precision @ (misses**2 + _TOLERANCE**2))

    def forecasts(each: Estimate) -> bool:
        return not np.isnan(formula.function(*_BEYOND * seen.x[-1:].T, *each.constants)[0]).any()

    found: list[tuple[float, bool, Estimate]] = []
    ties = []
    with np.errstate(all="ignore"):
        for constants, started in zip(*_search(formula, axis, seen, hints), strict=True):
            if math.isfinite((each := fitted(constants, _FIRST_STEPS)).log_evidence):
                found.append((squares(each), started, each))
                ties = _ties(found)
            if len(ties) >= _AGREEING and not hints.start and any((each.constants > 0).all() for _, each in ties):
                break
        if not ties:
            return None
        if not hints.start and not any(forecasts(each) for _, each in ties):
            most = squares(ties[0][1]) * math.exp(2 * _UNDEFINED_LOG_ODDS / seen.z.size)
            ties = _ties([fit for fit in found if fit[0] < most and fit[2].converged and forecasts(fit[2])]) or ties
        # A formula may give one curve from several sets of constants: take the user's, or else the positive ones.
        _, chosen = min(ties, key=lambda tie: (not tie[0], np.sum(tie[1].constants < 0)))
        return fitted(chosen.constants, _MOST_STEPS)
