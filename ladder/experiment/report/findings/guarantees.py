"""What the bounds say, each beside the quantity that it bounds."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ladder.experiment.report import certificates
from ladder.experiment.report.findings.comparing import MOST_LINES
from ladder.experiment.report.findings.overall import span
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import ROUNDING, without_rounding
from ladder.experiment.report.statistics import mean_of
from ladder.experiment.report.wording import between, counted
from ladder.theory.table import KINDS

_NAMED = {
    "certificate": "The certificate, computed from each trained model,",
    "bound_corrected": "The corrected bound on the mean risk",
    "bound_eq24": "The paper's bound on the chained risk (eq. 24)",
    "bound_printed": "The paper's bound on the risk (eq. 29)",
}


def _one_kind(grid: Grid, subject: str, own: np.ndarray, start: str) -> str:
    """`own` marks the runs whose certificate is a limit on `subject`."""
    values = np.where(own, grid.column("certificate"), np.nan)
    measured = np.where(own, without_rounding(grid, "certificate_measured"), np.nan)
    confidence = 1 - max(grid.experiment.runs[index].settings.delta for index in np.flatnonzero(own))
    sentence = (
        f"{start} certificate, a limit that holds with probability {100 * confidence:.6g}%, is {span(grid, values)}. "
        f"It is a limit on {subject}"
    )
    if not np.isfinite(measured).any():
        return f"{sentence}."
    sentence += f", which measures {span(grid, measured)}"
    if (measured > 0).any():
        ratios = values[measured > 0] / measured[measured > 0]
        sentence += f"; the certificate is {between(ratios.min(), ratios.max())} times that"
    return f"{sentence}."


def certificate(grid: Grid) -> Iterator[str]:
    """A finding for each thing that the runs' certificates are limits on, and for each reason to have none."""
    if "certificate_covers" not in grid.summary:
        return
    subjects = certificates.subjects(grid)
    kinds = list(filter(None, dict.fromkeys(subjects)))
    for subject in kinds[:MOST_LINES]:
        own = subjects == subject
        start = "The" if own.sum() == grid.done.sum() else f"In {counted(own.sum(), 'run')} the"
        yield _one_kind(grid, subject, own, start)
    if others := np.isin(subjects, kinds[MOST_LINES:]).sum():
        yield f"The table of bounds has the certificates of {counted(others, 'more run')}, and what they are limits on."
    for reason, count in Counter(certificates.why_none(grid)).items():
        which = "" if count == grid.done.sum() else f" for {counted(count, 'run')}"
        yield f"There is no certificate{which}, as {reason}."


def _margin(grid: Grid, name: str) -> str:
    """In the case where a bound is least: how far it lies above what it bounds, and whether it says anything."""
    bounded = KINDS[name].bounds if name in KINDS else "certificate_measured"
    bounds, measured, untrained = (mean_of(grid.values(each)) for each in (name, bounded, "risk_untrained"))
    known = np.isfinite(bounds) & (measured > ROUNDING * untrained)
    if not known.any():
        return ""
    line = min(np.flatnonzero(known.any(1)), key=lambda i: np.nanmedian(bounds[i]))
    ratios, case = bounds[line, known[line]] / measured[line, known[line]], grid.line_names()[line]
    sentence = f"{_NAMED[name]} is {between(ratios.min(), ratios.max())} times what it bounds"
    sentence += f" with {case}, the choice that makes it smallest." if case else "."
    if name == "certificate" and not certificates.all_on_risk(grid):
        return sentence
    sentence += (
        f" It is below the risk before training at {(bounds[line] < untrained[line]).sum()} of "
        f"{counted(np.isfinite(bounds[line]).sum(), 'setting')}."
    )
    if name in KINDS and (unmet := grid.values(f"{name}_unmet")[line][known[line]] != "").any():
        sentence += f" Its conditions are not met at {unmet.any((-2, -1)).sum()} of them, so it promises nothing there."
    return sentence


def margins(grid: Grid) -> list[str]:
    return list(filter(None, (_margin(grid, name) for name in _NAMED)))
