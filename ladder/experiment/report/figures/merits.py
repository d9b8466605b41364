"""The merits of Section 1.2: error scale by scale, the cost of a prediction, and serving several users."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from ladder.arrays import Floats
from ladder.experiment.report.figures.pens import peer_pen, series_pens
from ladder.experiment.report.figures.sweep import MAX_PANELS, XAxis, panels_left_out, runs_behind
from ladder.experiment.report.findings import MOST_CASES, opening, verdict
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.measures import by_peer, main_measure, peers_to_draw, told_target
from ladder.experiment.report.statistics import SEEDS, compare, estimate, mean_of
from ladder.fitting.plots.style import (
    GREY,
    NotDrawn,
    Plot,
    folded,
    legend,
    log_y_if_it_fits,
    panels,
    pen,
    whole_ticks,
)
from ladder.wording import counted, number


def _banded(axes: Axes, x: Floats, values: Floats, **style: object) -> None:
    """The mean over the seeds, in a band of one standard error."""
    means = estimate(values)
    (line,) = axes.plot(x, means.mean, **style)  # type: ignore[arg-type]
    if (means.error > 0).any():
        ends = (means.mean - means.error, means.mean + means.error)
        axes.fill_between(x, *ends, color=line.get_color(), alpha=0.18, linewidth=0)


def scales(grid: Grid) -> Iterator[Plot]:
    if not grid.has("profile_error"):
        raise NotDrawn("a known target")
    # The x axis is |x| here, so the sweep's first axis gives the lines, whether or not it has numbers.
    first = next(iter(grid.varied), None)
    titles, names = grid.line_names(first), grid.point_names(first)
    figure, axes = panels(min(len(titles), MAX_PANELS), sharey=True)
    middles, errors = mean_of(grid.values("profile_x", first)), grid.values("profile_error", first)
    runs = grid.indices(first)[:, :MAX_PANELS]
    pens = series_pens([grid.preset_of(line) for line in runs.swapaxes(0, 1)])
    lines, headings = grid.labels.cases([first] if first else []), grid.labels.cases(grid.others(first))
    peers = by_peer(grid, "profile_error_peer")
    peers = {peer: peers[peer] for peer in peers_to_draw(grid, [main_measure(grid)]) if peer in peers}
    for panel, heading, of_panel, x, error in zip(axes, headings, runs, middles, errors, strict=False):
        for i, style in enumerate(pens):
            _banded(panel, x[i], error[i], label=folded(lines[i] or grid.labels.word("ladder"), 60), **style)
        for peer, values in peers.items():
            i = int(np.isfinite(values[of_panel]).any((1, 2, 3)).argmax())
            label = folded(grid.labels.word(peer), 60)
            _banded(panel, x[i], np.moveaxis(values[of_panel[i]], -1, 0), label=label, **peer_pen(peer))
        panel.set(xlabel=folded(grid.labels.word("x", "|x|"), 44), title=folded(heading, 44))
        if np.isfinite(x).any():
            panel.set_xscale("log")
    for panel in axes[::3]:
        panel.set_ylabel(folded(grid.labels.word("risk", "mean absolute error"), 40))
    log_y_if_it_fits(axes)
    legend(figure)
    caption = "Error in equal bins of log|x|, so that models with different scales can be compared."
    caption += runs_behind(grid, grid.column("risk")) + panels_left_out(len(titles))
    if peers:
        caption += " The other regressors are on the samples of the first line that has them." * (len(names) > 1)
        caption += told_target(grid)
    if len(names) > MAX_PANELS:
        caption += f" These are the first {MAX_PANELS} of {len(names):,} lines."
    yield Plot("scales", figure, caption)


def speed(grid: Grid) -> Iterator[Plot]:
    if grid.x is None or not (grid.has("levels_measured") and grid.has("levels_per_prediction")):
        raise NotDrawn("a swept setting, generated samples and timing: true")
    figure, (levels, seconds) = panels(2)
    x, names, titles = XAxis(grid.x, grid.labels), grid.point_names(), grid.line_names()
    columns = ("levels_measured", "levels_per_prediction", "seconds_per_prediction", "seconds_per_full_pass")
    findings = []
    for line, title in enumerate(titles[:MAX_PANELS]):
        passed, expected, early, full = (grid.values(name)[line : line + 1] for name in columns)
        whose = folded(f", {grid.labels.cases(grid.others())[line]}" if title else "", 50)
        x.draw(levels, expected, "expected from the distribution of x", color=GREY)
        x.draw(levels, passed, f"counted{whose}", **pen(3 * line + 2), linestyle="none")
        x.draw(seconds, early, f"early exit{whose}", **pen(3 * line))
        x.draw(seconds, full, f"every level{whose}", **pen(3 * line + 1), linestyle="--")
        timed = [i for i in (x.joined if x.joined.size else x.named) if np.isfinite(passed[0, i]).any()]
        for i in dict.fromkeys(timed[:1] + timed[-1:]) if line < MOST_CASES else ():
            times = compare(full[0, i], early[0, i])
            findings.append(
                f"With {', '.join(filter(None, [title, names[i]]))}, a prediction passes {mean_of(passed[0, i]):.2f} "
                f"levels ({mean_of(expected[0, i]):.2f} expected). Through every level it takes "
                f"{number(1e9 * float(times.first.mean))} ns, and leaving early "
                f"{number(1e9 * float(times.second.mean))} ns{verdict(times)}."
            )
    for panel, words in ((levels, "levels per prediction"), (seconds, "seconds per prediction")):
        x.finish(panel, 3.5)
        panel.set(ylabel=words, ylim=(0, None))
    legend(figure)
    caption = "Left: the levels that a prediction passes. Right: its processor time, with and without early exit."
    caption += runs_behind(grid, grid.column("levels_measured"))
    if len(titles) > MAX_PANELS:
        caption += f" These are the first {MAX_PANELS} of {len(titles):,} lines."
    yield Plot("speed", figure, caption, findings)


def users(grid: Grid) -> Iterator[Plot]:
    if not (grid.has("training_seconds") and grid.has("risk_by_scale")):
        raise NotDrawn("a known target and timing: true")
    timed = np.isfinite(grid.column("training_seconds")[:, 0])[grid.by_setting].sum(SEEDS)
    first = int(np.flatnonzero(timed)[0])
    runs = grid.by_setting[first]
    depth = grid.experiment.runs[runs[0, 0]].scales.depth

    def by_level(name: str) -> Floats:
        return np.moveaxis(grid.column(name)[runs], -1, 0)[:depth]

    shared, separate, mass = (
        by_level(name).cumsum(0) for name in ("training_seconds", "separate_seconds", "probability")
    )
    served, untrained = (
        (by_level("probability") * by_level(name)).cumsum(0) / np.where(mass > 0, mass, np.nan)
        for name in ("risk_by_scale", "risk_untrained_by_scale")
    )
    staged, k = by_level("risk_after_stage"), np.arange(1.0, depth + 1)
    figure, (cost, stopped) = panels(2)
    _banded(cost, k, shared, label="one ladder", **pen(0))
    _banded(cost, k, separate, label="a ladder for each user", **pen(1))
    cost.set(xlabel="users served, one per scale", ylabel="training time (s)", ylim=(0, None))
    _banded(stopped, k, served, label="on scales 1 to k", **pen(2))
    _banded(stopped, k, untrained, label="the same, before training", color=GREY, linestyle="--")
    _banded(stopped, k, staged, label="on all scales", **pen(3))
    stopped.set(xlabel="stopped after level k", ylabel="risk")
    log_y_if_it_fits([stopped])
    for panel in (cost, stopped):
        whole_ticks(panel)
    legend(figure, 5)
    middle, times, name = (depth - 1) // 2, compare(separate[-1], shared[-1]), grid.setting_names()[first]
    part, whole, finished = (number(float(mean_of(risks))) for risks in (served[middle], staged[middle], staged[-1]))
    findings = [
        f"{opening(name, 'training')} a ladder for each of {counted(depth, 'user')} takes "
        f"{number(float(times.first.mean))} s, and one ladder for them all {number(float(times.second.mean))} s"
        f"{verdict(times)}.",
        f"Stopped after level {middle + 1}, the ladder serves {mean_of(mass[middle]):.0%} of the inputs with risk "
        f"{part}. Over all scales its risk is then {whole}, and {finished} when finished.",
    ]
    caption = (
        "Left: processor time to serve the first k users; a ladder of user k's own must train levels 1 to k. One "
        "single-level model per user would cost about as much as the one ladder. Right: what a stopped run predicts. "
        f"It shows {counted(timed[first], 'run')}{f' with {name}' if name else ''}"
        f"{', as the mean ± one standard error' if timed[first] > 1 else ''}."
    )
    yield Plot("users", figure, caption, findings)
