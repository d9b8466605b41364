"""The first fit of the built-in laws, which settles y's axis and what each row is worth on it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from ladder.arrays import Integers
from ladder.errors import LadderError
from ladder.fitting.axes import InputAxes, linear_axis, natural_axis
from ladder.fitting.discrete import DEEPEST, Likelihood
from ladder.fitting.label_range import LabelRange
from ladder.fitting.law import weighing
from ladder.fitting.law.alone import axes_for
from ladder.fitting.law.bowls import bowls, is_a_bowl, trust_in_rows
from ladder.fitting.law.correction import Correction, Process
from ladder.fitting.law.estimation import Observations, estimate
from ladder.fitting.law.plan import LawPlan
from ladder.fitting.law.posterior import Component
from ladder.fitting.law.rows import MOST_CELLS, LawRows, cells_of
from ladder.fitting.law.surfaces import Frame, Offer, as_share, in_own_units, straight_rate, surfaces
from ladder.fitting.rows import LEAST_DISPERSION, are_counts, are_outcomes
from ladder.fitting.transforms import Kind, Transform, sums

_FIRST_AXIS_ODDS = 2.0  # the logarithm of the prior odds on y's most natural axis, against each other one
_ENOUGH_ROWS = 10  # to overrule a straight trend by showing noise in proportion to y
_NARROW = 4.0  # the most by which the sizes of labels differ, if they are well away from 0
_NEAR_BOUND = 0.03  # of a share's ceiling; so near a bound, noise of one size would be wild on the logit axis

_SPREAD_OF_MEANS = 1.5  # on the log or logit axis, for the priors; labels of 0 and 1 understate it
_UNIT_CORRECTION = 0.03  # its variance on those axes at the ratio 1
_ROUNDS = 12
_SETTLED = 0.02  # the greatest change of the fit in a round, in standard deviations of one label


@dataclass(frozen=True, eq=False)
class Pilot:
    axis: Transform
    starts: list[weighing.Start]
    process: Process  # on the rows or their cells, with less weight on wild rows
    given: Observations  # rows with their own weights, to which a law can be fitted by itself
    tails: float = math.inf  # the degrees of freedom of Student's noise
    likelihood: Likelihood | None = None  # that of counts or outcomes

    @property
    def ratio_unit(self) -> float:
        """A correction is measured by the noise, unless that is as large as a count's is."""
        return 1.0 if self.likelihood is None else _UNIT_CORRECTION / self.process.variance(1.0)


@dataclass(frozen=True, eq=False)
class _Trial:
    """The likeliest law on one axis."""

    axis: Transform
    starts: list[weighing.Start]
    best: Component

    @property
    def log_evidence(self) -> float:
        """In y's own units, so that axes can be compared."""
        seen = self.best.process.seen
        return weighing.evidence(self.best) - np.sum(seen.count * np.log(np.abs(self.axis.stretch(seen.z))))


@dataclass(frozen=True, eq=False)
class Piloting:
    """`y_range` is measured from the origin, as the rows are."""

    rows: LawRows
    plan: LawPlan
    y_range: LabelRange

    def pilot(self) -> Pilot:
        rows = self.rows
        is_discrete = are_counts(rows.y) and rows.y.min() == 0 < rows.y.max() and rows.sigma is None
        is_discrete &= not self.plan.errors and self.y_range.limits[0] == 0
        if self.plan.errors == "counts":
            axes_for(rows, "counts")  # for its errors
            return self._of_discrete()
        if is_discrete and are_outcomes(rows.y):
            return self._of_discrete()
        trial = self._likeliest_trial()
        if is_discrete and self._scatter_as_counts(trial):
            return self._of_discrete()
        return self._of_measurements(trial)

    @cached_property
    def _inputs(self) -> InputAxes:
        return InputAxes.of(self.rows.x)

    @cached_property
    def _cells(self) -> Integers | None:
        return cells_of(self._inputs, self.rows.x) if self.rows.y.size > MOST_CELLS else None

    @cached_property
    def _some(self) -> Integers:
        """The rows of a first fit."""
        return np.arange(self.rows.y.size) if self._cells is None else weighing.representatives(self._cells)

    def _frame(self, axis: Transform, seen: Observations) -> Frame:
        return Frame(self._inputs, self.plan.inputs, axis, seen)

    @cached_property
    def _room(self) -> float:
        """The least distance of a share from a bound, over its ceiling. It is negative if y is no share."""
        y, ceiling = self.rows.y, self.y_range.limits[1]
        if not self.y_range.is_share or self.plan.errors or np.ptp(y) == 0:
            return -1.0
        return float(min(y.min(), ceiling - y.max()) / ceiling)

    def _offers(self, frame: Frame, is_discrete: bool = False) -> list[Offer]:
        offers = surfaces(frame) + bowls(frame)
        if frame.axis.kind == Kind.LOG and not is_discrete:
            return offers
        in_units = in_own_units(frame, every_input=self.y_range.crosses_zero)
        if frame.axis.kind == Kind.LOGIT and is_discrete:
            offers.append(straight_rate((in_units or offers)[0]))
        return offers + in_units

    def _starts(self, frame: Frame, is_discrete: bool = False) -> list[weighing.Start]:
        """The planes, and the other laws if there are rows to spare for them."""
        axis, seen = frame.axis, frame.seen
        if axis.kind == Kind.LOGIT:
            offers = [as_share(offer, axis.unit, axis) for offer in self._offers(frame, is_discrete)]
        elif self._room >= 0 and not is_discrete:
            ceiling = self.y_range.limits[1]
            log_odds = logit((axis.invert(seen.z) / ceiling).clip(_NEAR_BOUND / 2, 1 - _NEAR_BOUND / 2))
            of_odds = self._offers(self._frame(Transform(Kind.LOGIT, ceiling), replace(seen, z=log_odds)))
            offers = [as_share(offer, ceiling, axis) for offer in of_odds] + bowls(frame)
        else:
            offers = self._offers(frame, is_discrete)
        most_constants = max(seen.z.size - 2, frame.input_count + 1)
        return [(offer.law, offer.start) for offer in offers if len(offer.law.names) <= most_constants]

    def _best(self, starts: list[weighing.Start], process: Process, ratio_unit: float = 1.0) -> Component:
        best = weighing.pilot(starts, process, self.plan, ratio_unit)
        if best is None:
            raise LadderError("no built-in law is a finite number at every row")
        return best

    def _axes(self) -> list[Transform]:
        """Those that keep y to its range, the most natural first."""
        y, ceiling = self.rows.y, self.y_range.limits[1]
        if self.plan.errors:
            return axes_for(self.rows, self.plan.errors)[:1]
        if self.y_range.crosses_zero:
            may_be_logged = natural_axis(y).kind == Kind.LOG and y.size >= _ENOUGH_ROWS
            return [natural_axis(y), linear_axis(y)] if may_be_logged else [linear_axis(y)]
        if self._room < 0:
            return [natural_axis(y)]
        axes = [Transform(Kind.LOGIT, ceiling)] if self._room > 0 else []
        return [*axes, linear_axis(y)] if self._room < _NEAR_BOUND else axes

    def _likeliest_trial(self) -> _Trial:
        rows, axes = self.rows[self._some], self._axes()
        trust = 1.0 if self.plan.errors else trust_in_rows(self._frame(axes[0], rows.on(axes[0])))

        def trial_on(axis: Transform) -> _Trial:
            seen = rows.on(axis)
            starts = self._starts(self._frame(axis, seen))
            process = Process(self._inputs, replace(seen, precision=seen.precision * trust))
            return _Trial(axis, starts, self._best(starts, process))

        first, *others = map(trial_on, axes)
        # A response surface is as often a quadratic in y itself. Near 0, that would soon cross it.
        is_narrow = np.abs(rows.y).max() < _NARROW * np.abs(rows.y).min()
        lacks_linear = all(axis.kind != Kind.LINEAR for axis in axes) and not self.plan.errors
        if is_a_bowl(first.best.estimate.law) and is_narrow and lacks_linear:
            linear = trial_on(linear_axis(rows.y))
            others += [linear] if is_a_bowl(linear.best.estimate.law) else []
        return max([first, *others], key=lambda trial: trial.log_evidence + _FIRST_AXIS_ODDS * (trial is first))

    def _of_measurements(self, trial: _Trial) -> Pilot:
        axis, best, tails = trial.axis, trial.best, math.inf
        given = self.rows[self._some].on(axis)
        if not self.plan.errors:
            best, tails = weighing.robust(best, given)
        if self._cells is None:
            return Pilot(axis, trial.starts, best.process, given, tails)
        seen, tails = weighing.summarised(self.rows.on(axis), self._cells, best, is_robust=not self.plan.errors)
        return Pilot(axis, self._starts(self._frame(axis, seen)), Process(self._inputs, seen), seen, tails)

    def _scatter_as_counts(self, trial: _Trial) -> bool:
        rows = self.rows[self._some]
        misses = trial.axis.invert(weighing.mean_at(trial.best, rows.x)) - rows.y
        return bool(rows.weight @ misses**2 >= LEAST_DISPERSION * (rows.weight @ rows.y))

    def _of_discrete(self) -> Pilot:
        """Each round fits the working labels of the last. The best law is chosen first, and again once it settles."""
        rows = self.rows
        is_binary = are_outcomes(rows.y) and not self.plan.errors
        likelihood = Likelihood(Transform(Kind.LOGIT if is_binary else Kind.LOG))
        site = np.unique(rows.x, axis=0, return_inverse=True)[1]
        totals, trials = sums(site, rows.weight * rows.y), sums(site, rows.weight)
        z = likelihood.axis((totals + 1 / 2) / (trials + is_binary))[site]
        rough = Observations(rows.x, z, rows.weight, count=rows.count)[self._some]
        starts = self._starts(replace(self._frame(likelihood.axis, rough), least_spread=_SPREAD_OF_MEANS), True)

        def working(best: Component | None) -> Pilot:
            labels, precision = likelihood.working_labels(rows.y, z)
            seen = Observations(rows.x, labels, rows.weight * precision, known=True, count=rows.count)
            if self._cells is not None:
                seen = seen[self._some] if best is None else weighing.summarised(seen, self._cells, best, False)[0]
            return Pilot(likelihood.axis, starts, Process(self._inputs, seen), seen, likelihood=likelihood)

        pilot = working(None)
        for _ in range(2):
            best = self._best(starts, pilot.process, pilot.ratio_unit)
            for _ in range(_ROUNDS):
                fitted = weighing.mean_at(best, rows.x).clip(-DEEPEST, min(z.max() + 1, DEEPEST))
                change = np.abs(fitted - z) * np.sqrt(likelihood.information(np.maximum(fitted, z)))
                z, likelihood = fitted, likelihood.refitted(rows.y, fitted, rows.weight)
                size = best.correction.ratio / pilot.ratio_unit
                pilot = working(best)
                if change.max() < _SETTLED:
                    break
                process, correction = pilot.process, Correction(size * pilot.ratio_unit)
                fit = estimate(best.estimate.law, process.seen, process.covariance(correction), best.estimate.point)
                best = Component(process, correction, fit)
        return pilot
