"""From measurements to a `Fit`. Here, and nowhere else, a curve or a law is chosen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ladder.fitting.curve.cells import KEPT_WHOLE, summarise
from ladder.fitting.curve.solve import solve_curve
from ladder.fitting.failed_runs import failed_runs
from ladder.fitting.fit import Fit
from ladder.fitting.label_range import label_range
from ladder.fitting.law.plan import LawPlan
from ladder.fitting.law.solve import solve_laws
from ladder.fitting.names import check_input_count
from ladder.fitting.options import Options
from ladder.fitting.rows import Batch, Rows
from ladder.problem.samples import Samples


def check(options: Options) -> None:
    """Raise `LadderError` for options that no rows could mend."""
    check_input_count(len(options.inputs))
    LawPlan.of(options).check()


def _without_failed_runs(rows: Rows) -> Rows:
    failed = failed_runs(rows.x, rows.y)
    return rows[~failed] if failed.any() else rows


def keep(samples: Samples, options: Options, share: float = 1.0) -> Batch:
    """What a fit needs of these samples, which are this `share` of all that it will get."""
    if samples.weight is not None:
        samples = samples[samples.weight > 0]
    if any(options.origin):
        samples = replace(samples, x=samples.x - options.origin[0], y=samples.y - options.origin[1])
    rows = Rows.of(samples)
    if rows.size and not options.want_law:
        # A summary of many rows would blur their zeros, so the failed ones go first.
        rows = summarise(_without_failed_runs(rows) if rows.size > KEPT_WHOLE else rows, share)
    return Batch(rows, samples.x.min(axis=0, initial=np.inf), samples.x.max(axis=0, initial=-np.inf))


def solve(batches: Sequence[Batch], options: Options) -> Fit:
    """The fit to all that was kept.

    Parameters
    ----------
    batches : sequence of Batch
        From `keep`, under options with the same origin, inputs and laws.
    options : Options
        A formula or several inputs get a law, and one input alone a curve.

    Examples
    --------
    >>> x = np.geomspace(1, 100, 20)
    >>> options = Options(laws=("a*x**b",), limits=(0, 1e5))
    >>> solve([keep(Samples(x, 3 * x**2), options)], options).predict(np.array([5.0, 1e3])).round(1).tolist()
    [75.0, 100000.0]
    """
    batch = Batch.joined(batches)
    if not options.errors:  # given errors let no row lose weight
        batch = replace(batch, rows=_without_failed_runs(batch.rows))
    y_range = label_range(batch.rows, options)
    solution = solve_laws(batch.rows, options, y_range) if options.want_law else solve_curve(batch, options, y_range)
    return Fit(solution, options, y_range)
