"""The merits of Section 1.2: error scale by scale, the cost of a prediction, and serving several users."""

import itertools
from collections.abc import Iterator

import numpy as np

from ladder.experiment.report.figures.grid import MAX_PANELS, Grid
from ladder.experiment.report.figures.style import (
    GREY,
    Plot,
    legend,
    literal,
    log_y_if_it_fits,
    panels,
    pen,
    whole_ticks,
)


def scales(grid: Grid) -> Iterator[Plot]:
    if "profile_error" not in grid.summary:
        return
    places = list(grid.combinations(grid.others))[:MAX_PANELS]
    figure, axes = panels(len(places), sharey=True)
    findings = []
    for panel, (place, title) in zip(axes, places, strict=True):
        x, error, risk = (grid.spread(name, place) for name in ("profile_x", "profile_error", "risk"))
        for i in range(len(risk.mean)):
            panel.plot(x.mean[i], error.mean[i], label=literal(grid.name(i)) or None, **pen(i))
            panel.fill_between(x.mean[i], error.low[i], error.high[i], color=pen(i)["color"], alpha=0.18, linewidth=0)
        panel.set(xscale="log", xlabel="|x|", title=literal(title))
        if len(risk.mean) == 2 and np.allclose(x.mean[0], x.mean[1], rtol=1e-6, atol=0):
            findings.append(
                f"{f'With {title}, the' if title else 'The'} risk is {risk.mean[0]:.2g} for ({grid.name(0)}) and "
                f"{risk.mean[1]:.2g} for ({grid.name(1)}); the first has the lower error in "
                f"{(error.mean[0] < error.mean[1]).sum()} of {error.mean.shape[1]} bins of log|x|."
            )
    figure.supylabel("mean absolute error", fontsize=10)
    log_y_if_it_fits(axes)
    legend(figure)
    caption = f"Error in equal bins of log|x|, so that models with different scales can be compared.{grid.band}"
    yield Plot("scales", figure, caption, [" ".join(findings)] if findings else [])


def speed(grid: Grid) -> Iterator[Plot]:
    if grid.x is None or not {"levels_measured", "levels_per_prediction"} <= set(grid.summary):
        return
    figure, (levels, seconds) = panels(2)
    findings = []
    for index, (line, label) in enumerate(itertools.islice(grid.combinations(grid.others), MAX_PANELS)):
        counted, expected, early, full = (
            grid.spread(name, line)
            for name in (
                "levels_measured",
                "levels_per_prediction",
                "seconds_per_prediction",
                "seconds_per_full_pass",
            )
        )
        whose = literal(f", {label}" * bool(label))
        grid.draw(levels, expected, "closed form, Σ k·p_k", color=GREY)
        grid.draw(levels, counted, f"counted{whose}", **pen(3 * index + 2), linestyle="none")
        grid.draw(seconds, early, f"early exit{whose}", **pen(3 * index))
        grid.draw(seconds, full, f"every level{whose}", **pen(3 * index + 1), linestyle="--")
        ends = [
            f"at {grid.name(i)} a prediction passes {counted.mean[i]:.2f} levels (closed form {expected.mean[i]:.2f}) "
            f"and early exit is {full.mean[i] / early.mean[i]:.1f} times as fast as passing them all"
            for i in grid.order[[0, -1]]
        ]
        findings.append(f"{f'With {label}: ' * bool(label)}A{'; '.join(ends)[1:]}.")
    for panel, words in ((levels, "levels per prediction"), (seconds, "seconds per prediction")):
        grid.label_x(panel)
        panel.set(ylabel=words, ylim=(0, None))
    legend(figure)
    yield Plot(
        "speed",
        figure,
        "Left: the levels that a prediction passes. Right: its processor time, with and without early exit.",
        findings,
    )


def users(grid: Grid) -> Iterator[Plot]:
    if not {"training_seconds", "risk_by_scale"} <= set(grid.summary):
        return
    first, _ = next(grid.combinations(grid.others))
    own, separate, mass, trained, untrained, staged = (
        grid.spread(name, first).mean[0]
        for name in (
            "training_seconds",
            "separate_seconds",
            "probability",
            "risk_by_scale",
            "risk_untrained_by_scale",
            "risk_after_stage",
        )
    )
    k, last = grid.summary["level"].to_numpy(), np.isfinite(own).sum() - 1
    figure, (cost, stopped) = panels(2)
    cost.plot(k, np.cumsum(own), label="one ladder", **pen(0))
    cost.plot(k, np.cumsum(separate), label="a ladder for each user", **pen(1))
    cost.set(xlabel="users served, one per scale", ylabel="training time (s)", ylim=(0, None))
    served = np.cumsum(mass * trained) / np.cumsum(mass)
    stopped.plot(k, served, label="on scales 1 to k", **pen(2))
    stopped.plot(
        k,
        np.cumsum(mass * untrained) / np.cumsum(mass),
        label="the same, untrained",
        color=GREY,
        linestyle="--",
    )
    stopped.plot(k, staged, label="on all scales", **pen(3))
    stopped.set(xlabel="stopped after level k", ylabel="risk")
    log_y_if_it_fits([stopped])
    for panel in (cost, stopped):
        whole_ticks(panel)
    legend(figure, 5)
    middle = last // 2
    finding = (
        f"Serving {last + 1} users from one ladder takes {np.nansum(own):.2f} s, against {np.nansum(separate):.2f} s "
        f"for a ladder each ({np.nansum(separate) / np.nansum(own):.1f} times as long). Stopped after level "
        f"{middle + 1}, it serves {mass[: middle + 1].sum():.0%} of the distribution with risk {served[middle]:.2g}; "
        f"over all scales its risk is then {staged[middle]:.2g}, and {staged[last]:.2g} when finished."
    )
    caption = (
        "Left: processor time to serve the first k users; a ladder of user k's own must train levels 1 to k. One "
        "single-level model per user would cost about as much as the one ladder. Right: what a stopped run predicts."
    )
    yield Plot("users", figure, caption, [finding])
