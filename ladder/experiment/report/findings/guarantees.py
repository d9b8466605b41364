"""What the bounds say, each beside the quantity that it bounds."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ladder.arrays import Floats
from ladder.experiment.report import certificates
from ladder.experiment.report.findings.comparing import MOST_LINES
from ladder.experiment.report.findings.overall import span
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import ROUNDING, without_rounding
from ladder.experiment.report.statistics import mean_of
from ladder.theory.table import KINDS
from ladder.wording import between, counted

_HELPED = "that training helped"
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
    holdout = np.where(own, grid.column("certificate_holdout"), np.nan)
    beside = ""
    if not np.array_equal(holdout, values, equal_nan=True) and np.isfinite(holdout).any():
        beside = f" A plain bound on the same, from held-out samples, is {span(grid, holdout)}."
    if not np.isfinite(measured).any():
        return f"{sentence}.{beside}"
    sentence += f", which measures {span(grid, measured)}"
    limits, means = mean_of(values[grid.by_setting]), mean_of(measured[grid.by_setting])
    if (means > 0).any():  # of the settings' means, as every other range is
        ratios = limits[means > 0] / means[means > 0]
        sentence += f"; the certificate is {between(ratios.min(), ratios.max())} times that"
    return f"{sentence}.{beside}"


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


def _proves(grid: Grid, proven: np.ndarray, values: Floats, claim: str) -> str:
    """A predicate on the runs that have one of `values`, of which `proven` marks those that prove the claim."""
    known = np.isfinite(values)
    if proven.sum() in (0, known.sum()):
        runs = "" if known.sum() == 1 else f" in {'all' if proven.any() else 'any of the'} {known.sum():,} runs"
        return f"{'proves' if proven.any() else 'does not prove'} {claim}{runs}"
    return f"proves {claim} in {proven.sum():,} of {counted(known.sum(), 'run')}"


def gain(grid: Grid) -> str:
    if not grid.has("certificate_gain"):
        return ""
    gains = grid.column("certificate_gain")
    measured = np.where(np.isfinite(gains), grid.column("certificate_gain_measured"), np.nan)
    return (
        f"On held-out samples the model's error is below h_0's by {span(grid, measured)}, and the certified gain, a "
        f"lower limit on that, is {span(grid, gains)}. A gain above 0 is needed, so it "
        f"{_proves(grid, gains > 0, gains, _HELPED)}."
    )


def in_brief(grid: Grid) -> str:
    """For the top of the page: what the certificates prove. Under noise, only the gain can show learning."""
    limits = np.where(certificates.on_other_error(grid), np.nan, grid.column("certificate"))
    gains = np.where(np.isfinite(limits), np.nan, grid.column("certificate_gain"))
    sentences = []
    if np.isfinite(limits).any():
        proof = _proves(grid, limits < grid.column("risk_untrained"), limits, _HELPED)
        sentences.append(f"The certificate limits the risk to {span(grid, limits)}, and {proof}.")
    if np.isfinite(gains).any():
        sentences.append(f"The certificate of the gain over h_0 {_proves(grid, gains > 0, gains, _HELPED)}.")
    if not sentences and grid.has("certificate"):
        sentences.append(f"The certificate limits a clipped error to {span(grid, grid.column('certificate'))}.")
    return " ".join(sentences)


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
    if name == "certificate" and certificates.on_other_error(grid)[grid.indices()[line]].any():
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
