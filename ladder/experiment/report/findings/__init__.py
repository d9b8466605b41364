"""What an experiment found, in sentences that follow from what its runs are."""

from ladder.experiment.report.findings import comparing, guarantees, overall, trends
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import Measure, measures

NOTHING_FINISHED = "No run finished, so there is nothing to report yet."


def findings(grid: Grid, found: list[Measure] | None = None) -> list[str]:
    """There is always one. The first answers what was asked for: a forecast, a shift, or else the sweep's question."""
    if not grid.done.any():
        return [NOTHING_FINISHED]
    main, *others = found or measures(grid)
    sentences = [
        overall.forecast(grid),
        *(sentence for each in others for sentence in trends.along_axes(grid, each)),
        *trends.along_axes(grid, main),
        overall.size_of_error(grid, main),
        overall.exact(grid, main),
        *(overall.shifted(grid, main, each) for each in others),
        comparing.against_peers(grid, main),
        *(trends.fitted_rates(grid) if found is None else ()),
        overall.grown(grid),
        overall.intervals(grid),
        overall.exponent(grid),
        *guarantees.certificate(grid),
    ]
    return list(filter(None, sentences))


def unfinished(grid: Grid) -> str:
    if grid.done.all():
        return ""
    return f"{(~grid.done).sum():,} of {grid.done.size:,} runs did not finish; `ladder status` names their logs."
