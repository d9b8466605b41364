"""Warnings about samples that do not suit the options."""

import numpy as np

from ladder.fitting.axes import InputAxes
from ladder.fitting.failed_runs import failed_runs
from ladder.fitting.options import DIRECTIONS, NO_LIMITS, Options
from ladder.fitting.region import region_of
from ladder.problem.samples import Samples
from ladder.wording import counted

_COMPARED_ROWS = 300
_CONTRARY = 0.5  # Kendall's τ against the stated direction: three pairs of rows in four


def _against_direction(samples: Samples, options: Options) -> list[str]:
    if options.monotone is None or samples.size < 3:
        return []
    rows = samples[:: 1 + samples.size // _COMPARED_ROWS]
    agreement = np.sign(rows.x[:, None] - rows.x) * np.sign(rows.y[:, None] - rows.y)
    if agreement.sum() * DIRECTIONS[options.monotone] >= -_CONTRARY * np.abs(agreement).sum():
        return []
    trend = "falls" if options.monotone == "increasing" else "rises"
    return [f"monotone is {options.monotone}, but y mostly {trend} with x, so the curve will be nearly flat"]


def _beyond_limits(samples: Samples, options: Options) -> list[str]:
    least, greatest = options.limits or NO_LIMITS
    beyond = np.count_nonzero((samples.y < least) | (samples.y > greatest))
    if not beyond:
        return []
    return [
        f"y lies outside the limits {least:g} to {greatest:g} in {beyond:,} of {samples.size:,} rows, "
        "but the curve and its intervals stay within them"
    ]


def _failed(samples: Samples, options: Options) -> list[str]:
    if options.errors:
        return []
    count = int(failed_runs(samples.x - options.origin[0], samples.y - options.origin[1]).sum())
    if not count:
        return []
    return [
        f"{options.y_name} is {options.origin[1]:g} in {counted(count, 'row')} where the nearest rows are far from it: "
        "such a row is taken for a failed run, and left out"
    ]


def _idle_inputs(samples: Samples, options: Options) -> list[str]:
    """Those of several that never vary, or that vary only together."""
    x, names = samples.x, options.inputs
    if x.ndim == 1:
        return []
    fixed = [index for index in np.flatnonzero(np.ptp(x, axis=0) == 0) if index not in options.labelled]
    notes = [f"every {names[index]} is {x[0, index]:g}, so the data say nothing of its effect" for index in fixed]
    together = region_of(InputAxes.of(x, options.labelled), x).together()
    if together:
        notes.append(
            f"{' and '.join(names[index] for index in together)} move together, so the data can hardly tell their "
            "effects apart: predictions off that line, and optima, are uncertain"
        )
    return notes


def notes_on(samples: Samples, options: Options) -> list[str]:
    checks = (_against_direction, _beyond_limits, _failed, _idle_inputs)
    return [note for check in checks for note in check(samples, options)]
