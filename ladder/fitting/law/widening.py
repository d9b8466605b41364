"""The errors of a law's own constants, where the rows depart from the law by a smooth correction."""

import math
from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.alone import LIGHT, LawAlone, with_textbook_errors
from ladder.fitting.law.estimation import Observations
from ladder.fitting.law.formulas import spaced_rows
from ladder.fitting.law.mixture import WeightedLaws
from ladder.fitting.law.noise import inefficiency
from ladder.fitting.law.posterior import Component, Points
from ladder.fitting.law.profile import OwnConstants
from ladder.fitting.law.rows import MOST_CELLS

_UNSEEN = 2.0  # the fit takes up about half of a smooth misfit, so its variance is this times what is left


def _widening(alone: LawAlone, weights: Floats, component: Component) -> Floats:
    """The covariance of the law's own point if `component` describes the rows, in the units of its textbook spread.

    The point moves by B·e when the rows move by e, with B = (JᵀWJ)⁻¹JᵀW. So its covariance is BΣBᵀ, where Σ is that of
    the noise and the correction. `weights` is W at the component's rows or cells.
    """
    fit, process, correction = alone.estimate, component.process, component.correction
    same = np.eye(fit.point.size)
    if not (correction.ratio or correction.tilt):
        return same
    effects = fit.law.evaluate(fit.point, process.seen.x)[1] @ fit.spread * np.sqrt(weights / fit.variance)[:, None]
    scaled = effects * process.scale(correction.tilt, process.places)[:, None]
    pulls = scaled * np.sqrt(weights)[:, None]
    variance = _seen_share(component) * process.variance(correction.ratio)
    of_rows = scaled.T @ scaled + variance * pulls.T @ process.correlations @ pulls
    untold = same - effects.T @ effects  # what a prior settles, or nothing does
    return untold + of_rows * component.estimate.variance / fit.variance


def _seen_share(component: Component) -> float:
    """The share of the correction's variance that is in proportion to the misfit which the rows show.

    The process puts much of its variance into trends that the law itself could follow. A forecast must allow for
    those, but to a constant they are part of the law, and would make its interval several times too wide.
    """
    process, correction = component.process, component.correction
    if not correction.ratio:
        return 1.0
    shown = component.corrected_by(Points(process, process.seen.x)) / process.scale(correction.tilt, process.places)
    expected = process.variance(correction.ratio) * component.estimate.variance * (1 - process.correlations.mean())
    return min(_UNSEEN * float(np.mean(shown**2)) / expected, 1.0) if expected > 0 else 1.0


def _root_of(covariance: Floats, least: float) -> Floats:
    """With no variance below `least`."""
    variances, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(variances.clip(least))


def with_constants(mixture: WeightedLaws, alone: LawAlone, weights: Floats) -> WeightedLaws:
    """The mixture with the constants of its best law, whose fit by itself is `alone`."""
    fit, seen, of_best = alone.estimate, alone.seen, mixture.only(alone.estimate.law)
    holds = of_best.holds()
    chosen = [index for index, part in enumerate(of_best.components) if holds == (part.correction.ratio == 0)] or [0]
    widenings = [_widening(alone, weights, of_best.components[index]) for index in chosen]
    shares = np.exp(of_best.log_weights[chosen] - of_best.log_weights[chosen].max())
    covariance = widenings[0] if holds else np.tensordot(shares / shares.sum(), widenings, 1)
    spread = (
        fit.spread @ _root_of(covariance, least=0.0 if holds else 1.0) * math.sqrt(inefficiency(alone.tails.freedom))
    )
    if seen.z.size > MOST_CELLS:  # a profile needs only the shape of the valley, which some exact rows give
        some = spaced_rows(seen.z.size, MOST_CELLS)
        share = seen.precision.sum() / seen.precision[some].sum()
        seen = Observations(seen.x[some], alone.z[some], share * alone.information[some], known=True)
        fit = replace(fit, spread=with_textbook_errors(fit.law, fit.point, seen).spread * math.sqrt(fit.variance))
    lightened = np.sum(alone.given.count * (alone.tails.weights < LIGHT))
    return replace(mixture, own_constants=OwnConstants(fit, seen, spread, alone.deviation, int(lightened)))
