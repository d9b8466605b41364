"""Laws where they fit: the built-in laws compete with the chain by their evidence, and share the curve with it."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.axes import OWN_UNITS
from ladder.fitting.curve import chain, forecast, sanity
from ladder.fitting.curve.curve import INSIDE, Curve
from ladder.fitting.curve.mixture import Mixture
from ladder.fitting.curve.pooling import Candidate, pool, shares
from ladder.fitting.curve.response import CurveProblem
from ladder.fitting.curve.shapes import SHAPES, Shape, ShapeFit, fit_shapes
from ladder.fitting.curve.tabulation import draw, on_axis
from ladder.fitting.curve.views import LOG, PLAIN
from ladder.fitting.law.normal import NormalConstants
from ladder.fitting.solution import COVERAGE, FoundLaw
from ladder.fitting.transforms import HUGE, Transform

_USUAL_EXPONENT = 5.0  # the standard deviation of the prior on a law's exponents
_USUAL_HEADROOM = 0.5  # and on the logarithm of a ceiling over the highest value that the law takes among the rows
_CLEAR_CHANGE = 3.0  # standard errors
_GROWN = 0.7  # of the way from its least size to its greatest
_INFLATION = 1.8  # of a law's standard errors, as the data chose the law too


@dataclass(frozen=True, eq=False)
class _Law:
    fit: ShapeFit
    log_weight: float
    noise: float
    is_level: bool  # whether a constant fits as well, so that the law says nothing


@dataclass(frozen=True, eq=False)
class _Entrant:
    """A law at the curve's nodes. The covariance of its values is `factor` times its transpose."""

    law: _Law
    log_weight: float
    candidate: Candidate
    factor: Floats


def _runs(fit: ShapeFit) -> float:
    """The log odds by which residuals that neighbours share speak against the law."""
    residuals = fit.residuals
    # Fitting a constant lowers the correlation of white noise by about 1/n.
    correlation = float(residuals[1:] @ residuals[:-1]) / (fit.squares + 1e-300) + fit.point.size / residuals.size
    return residuals.size * max(correlation, 0.0) ** 2 / 2


def _headroom(fit: ShapeFit) -> float:
    """The logarithm of a law's ceiling over its value at the largest x, which is 1 in the problem's units.

    A sigmoid whose ceiling is far off only mimics unbounded growth, and would then forecast a turn that nothing shows.
    """
    constants = fit.law.constants(fit.point)
    return float(np.log(constants[0] / fit.shape.function(np.ones(1), *constants)[0]).item())


def _weighed(fits: list[ShapeFit], data: chain.ChainData, gentle_fall: float, from_zero: bool) -> list[_Law]:
    """With evidence in the chain's terms, the most probable first.

    Like the chain's pushes, the constants beyond a law's first two have a prior as wide as their effect on the fit.
    """
    weight = data.precision * data.copies
    whole = weight @ (data.z - weight @ data.z / weight.sum()) ** 2
    simplest = min([whole, *(fit.squares for fit in fits if fit.point.size == 2)])
    laws = []
    for fit in fits:
        evidence, variance = chain.trend_evidence(data, fit.squares, fit.point.size)
        extra = fit.point.size - 2
        if extra:
            evidence -= extra * (math.log(2 * math.pi * (variance + max(simplest - fit.squares, 0) / extra)) / 2 + 1)
        if fit.squares > 1e-12 * whole:  # or the residuals are the arithmetic's
            evidence -= _runs(fit)
        exponents = fit.law.constants(fit.point)[list(fit.shape.formula.powers)] / _USUAL_EXPONENT
        log_prior = fit.shape.log_prior - float(exponents @ exponents) / 2
        if fit.shape.has_ceiling:
            log_prior -= (_headroom(fit) / _USUAL_HEADROOM) ** 2 / 2
        log_prior += fit.shape.from_zero if from_zero else gentle_fall * fit.shape.on_gentle_fall
        is_level = whole - fit.squares <= _CLEAR_CHANGE**2 * variance
        laws.append(_Law(fit, evidence + log_prior, math.sqrt(variance), is_level))
    return sorted(laws, key=lambda law: -law.log_weight)


class Contest:
    """The laws against the chain's curve. With x of both signs, a law is of |x|, and is even or odd."""

    def __init__(self, curve: Curve, problem: CurveProblem, mixture: Mixture) -> None:
        self._curve, self._problem, self._mixture = curve, problem, mixture
        view, response = mixture.members[0].view, mixture.response
        self._two_sided = bool(problem.x[0] < 0)
        if response.axis == LOG:
            self._odd = bool(problem.y.min() < 0)
        else:
            self._odd = self._two_sided and not view.coordinate.mirrored
        self._data = chain.ChainData(
            response.labels * (np.sign(problem.x) if self._odd and response.axis != LOG else 1.0),
            np.exp(-2 * response.log_noise),
            problem.copies * response.robust,
            problem.sigma is not None,
            rounding=problem.rounding / response.axis.stretch(response.labels),
        )
        self._entrants: list[_Entrant] = []
        if response.axis in (LOG, PLAIN) and problem.most_push == math.inf:
            with np.errstate(all="ignore"):
                fits = self._fitted(self._plausible_shapes())
                self._admit(_weighed(fits, self._data, self._gentle_fall(), from_zero=problem.x[0] == 0))
        self._weights = shares(np.array([mixture.log_weight, *(entrant.log_weight for entrant in self._entrants)]))
        self._centre = self._pooled()
        if self._entrants and sanity.is_wild(self._centre, problem.x, problem.y):
            self._entrants, self._weights, self._centre = [], np.ones(1), curve

    def _fitted(self, shapes: tuple[Shape, ...], x_unit: float = 1.0, y_unit: float = 1.0) -> list[ShapeFit]:
        data, axis = self._data, Transform(self._mixture.axis.kind, y_unit)
        x = np.abs(x_unit * self._problem.x)
        return fit_shapes(x, axis.invert(data.z), axis, data.precision * data.copies + 1e-200, shapes)

    def _plausible_shapes(self) -> tuple[Shape, ...]:
        """To save time, growth to a ceiling is tried only on a curve that ends near its greatest size."""
        sizes = np.abs(self._curve.y_axis.invert(self._curve.values[INSIDE]))
        has_grown = sizes[-1] - sizes.min() > _GROWN * np.ptp(sizes)
        return tuple(shape for shape in SHAPES if has_grown or not shape.has_ceiling)

    def _gentle_fall(self) -> float:
        ends = forecast.ends(self._curve) if self._curve.y_axis == LOG and not self._two_sided else []
        return forecast.falls_gently(self._curve, ends[0]) if ends else 0.0

    def _admit(self, laws: list[_Law]) -> None:
        best = self._mixture.log_weight
        for law in laws:
            has_a_chance = shares(np.array([best, law.log_weight]))[1] > 0
            entrant = self._tabulated(law) if has_a_chance else None
            if entrant is not None:
                self._entrants.append(entrant)
                best = max(best, entrant.log_weight)

    def _tabulated(self, law: _Law) -> _Entrant | None:
        """None if the law has a pole among the data, or turns too late for them to show it."""
        from scipy.special import log_ndtr  # slow to load, and a saved curve answers without it

        curve, problem, fit = self._curve, self._problem, law.fit
        at = curve.x_axis.invert(curve.nodes)
        sizes = np.abs(at) if self._two_sided else np.maximum(at, 0)
        y, jacobian = replace(fit.law, axis=OWN_UNITS).evaluate(fit.point, sizes[:, None])
        y = y * np.sign(at) if self._odd else y
        factor = jacobian @ fit.spread * law.noise * _INFLATION
        first, last = curve.nodes[INSIDE][[0, -1]]
        beyond = curve.nodes >= last - forecast.LONG_WINDOW * (last if self._two_sided else last - first)
        defined, steps = np.isfinite(y + factor.sum(axis=1)), np.diff(y[beyond])
        if not defined[INSIDE].all() or ((steps > 0).any() and (steps < 0).any()):
            return None
        least = max(curve.least_y, 0) if curve.y_axis == LOG else curve.least_y
        margins = np.minimum(y - least, curve.greatest_y - y) / (np.linalg.norm(factor, axis=1) + 1e-300)
        log_prior = log_ndtr(np.nanmin(margins[beyond], initial=np.inf))  # that the forecast keeps within the limits

        z, gain = on_axis(y, curve.y_axis, float(np.abs(problem.y).min()) if (y < 0).any() else 1e-300)
        # Where the law has no value, the chain goes on from it.
        defined &= self._two_sided | (at >= 0)
        z = curve.values + np.interp(curve.nodes, curve.nodes[defined], (z - curve.values)[defined])
        factor = np.where(defined[:, None], factor * gain[:, None], 0)
        candidate = Candidate.of(curve.nodes, z, factor)
        candidate = replace(candidate, spread=np.where(defined, candidate.spread, curve.spread))
        tabulated = replace(curve, spread=candidate.spread).through(candidate.values)
        log_weight = law.log_weight + float(log_prior) + sanity.log_prior_of_law(tabulated, problem.x, problem.y)
        return _Entrant(law, log_weight, candidate, factor) if math.isfinite(log_weight) else None

    def _pooled(self) -> Curve:
        curve = self._curve
        if not self._entrants:
            return curve
        of_chain = Candidate(curve.values, curve.spread, curve.slope_spread, curve.correlation)
        pooled = pool(curve.nodes, [of_chain, *(entrant.candidate for entrant in self._entrants)], self._weights)
        log_ratios = np.log([entrant.law.noise / self._mixture.scale for entrant in self._entrants])
        at_blanks = (self._problem.x == 0).any() & (np.abs(curve.nodes) < 1)  # which scatter alike about any fit
        noise = curve.noise * np.exp(np.where(at_blanks, 0.0, self._weights[1:] @ log_ratios))
        return replace(curve, **vars(pooled), noise=noise).through(pooled.values)

    def curve(self, rng: np.random.Generator | None = None) -> Curve:
        """The centre of the chain and the laws; or with `rng`, a draw from one of them."""
        return self._centre if rng is None else self._centre.through(self._draw(rng))

    def _draw(self, rng: np.random.Generator) -> Floats:
        chosen = rng.choice(self._weights.size, p=self._weights)
        if chosen == 0:
            return draw(self._curve, self._problem, self._mixture, rng)
        entrant = self._entrants[chosen - 1]
        return (entrant.candidate.values + entrant.factor @ rng.normal(size=entrant.factor.shape[1])).clip(-HUGE, HUGE)

    def winner(self, x_unit: float, y_unit: float) -> FoundLaw | None:
        """The problem's units are these, in the data's own."""
        best = int(self._weights.argmax()) - 1
        if best < 0 or self._entrants[best].law.is_level:
            return None
        law = self._entrants[best].law
        refitted = self._fitted((law.fit.shape,), x_unit, y_unit)
        if not refitted:
            return None  # its constants are beyond a double's range in those units
        fit, text = refitted[0], refitted[0].law.text
        spread = _INFLATION * law.noise * fit.spread
        normal = NormalConstants(list(fit.law.names), fit.law.units.tolist(), fit.point.tolist(), spread.tolist())
        if self._two_sided or x_unit < 0:
            text = re.sub(r"\bx\b", "abs(x)", text)
        if self._odd:
            text = f"{'-' if x_unit < 0 else ''}sign(x)*({text})"
        constants = normal.table(COVERAGE, self._curve.freedom)
        return FoundLaw(text, constants, float(self._weights[1 + best]), float(1 - self._weights[0]), vars(normal))
