"""What an experiment found, in sentences that follow from what its runs are."""

from ladder.experiment.report.findings import comparing, guarantees, overall, trends
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import Measure, measures

NOTHING_FINISHED = "No run finished, so there is nothing to report yet."


def findings(grid: Grid, found: list[Measure] | None = None) -> list[str]:
    """There is always one. The first answers what was asked for: the top scale, a forecast, a shift, or the sweep."""
    if not grid.done.any():
        return [NOTHING_FINISHED]
    main, *others = found or measures(grid)
    top = [each for each in others if each.column == "risk_top"]
    sentences = [
        *(comparing.against_peers(grid, each) for each in top),
        *(overall.size_of_error(grid, each) for each in top if not grid.varied),
        overall.forecast(grid),
        *(sentence for each in others for sentence in trends.along_axes(grid, each)),
        *trends.along_axes(grid, main),
        f"{overall.size_of_error(grid, main)} {overall.backtest(grid)}".strip(),
        overall.exact(grid, main),
        *(overall.shifted(grid, main, each) for each in others if each.column == "risk_shifted"),
        *(comparing.against_peers(grid, each) for each in (main, *others) if each not in top),
        *comparing.peers_left_out(grid),
        *(trends.fitted_rates(grid) if found is None else ()),
        overall.grown(grid),
        overall.intervals(grid),
        overall.exponent(grid),
        *guarantees.certificate(grid),
        guarantees.gain(grid),
    ]
    return list(filter(None, sentences))


def unfinished(grid: Grid) -> str:
    return "" if grid.done.all() else f"{(~grid.done).sum():,} of {grid.done.size:,} runs did not finish."
