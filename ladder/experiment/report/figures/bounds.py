"""The bounds along a sweep, beside what they bound."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ladder.experiment.report.figures.grid import MAX_PANELS, Grid
from ladder.experiment.report.figures.style import GREY, Plot, legend, literal, log_y_if_it_fits, panels, pen
from ladder.theory.table import KINDS

_ROUNDING = 1e-10  # of the untrained risk; a realizable class can be learned exactly
_NAMED = {
    "certificate": "The certificate",
    "bound_corrected": "The corrected bound",
    "bound_eq24": "Eq. 24",
    "bound_printed": "Eq. 29",
}


def _margin(grid: Grid, name: str, places: list[tuple[dict[str, int], str]]) -> str:
    """In the panel where a bound is least: how far it lies above what it bounds, and whether it says anything."""
    sentences = []
    for place, title in places:
        bounded = KINDS[name].bounds if name in KINDS else "risk"
        bound, measured, untrained = (grid.spread(each, place).mean for each in (name, bounded, "risk_untrained"))
        if (known := np.isfinite(bound) & (measured > _ROUNDING * untrained)).any():
            ratio = bound[known] / measured[known]
            low, high = (f"{float(f'{end:.2g}'):,g}" for end in (ratio.min(), ratio.max()))
            sentence = (
                f"{_NAMED[name]}{f' ({title})' * bool(title)} is {low} to {high} times what it bounds, and beats the "
                f"untrained risk at {(bound < untrained).sum()} of {np.isfinite(bound).sum()} settings."
            )
            sentences.append((np.nanmedian(bound), np.median(ratio), sentence))
    return min(sentences)[-1] if sentences else ""


def bounds(grid: Grid) -> Iterator[Plot]:
    if grid.x is None or "risk" not in grid.summary:
        return
    places = list(grid.combinations(grid.others))[:MAX_PANELS]
    figure, axes = panels(len(places), size=(3.8, 4.0), sharey=True)
    titles = {"certificate": "Certificate"} | {name: KINDS[name].title for name in reversed(KINDS)}
    for panel, (place, title) in zip(axes, places, strict=True):
        grid.draw(panel, grid.spread("risk", place), "measured risk", color="black", marker="o", linewidth=2)
        grid.draw(panel, grid.spread("risk_untrained", place), "untrained", color=GREY, linestyle="--")
        for index, (name, label) in enumerate(titles.items()):
            if np.isfinite((found := grid.spread(name, place)).mean).any():
                style: dict[str, Any] = pen(index) | ({"color": GREY} if index == 6 else {})
                grid.draw(panel, found, label, **style, linestyle="-" if index < 2 else ":")
        grid.label_x(panel)
        panel.set_title(literal(title))
    figure.supylabel("risk, or a bound on it", fontsize=10)
    log_y_if_it_fits(axes)
    drawn = np.concatenate([np.asarray(line.get_ydata(), float) for panel in axes for line in panel.lines])
    real = drawn[drawn > _ROUNDING * float(grid.summary["risk_untrained"].min())]
    if axes[0].get_yscale() == "log" and real.size and axes[0].get_ylim()[0] < real.min() / 100:
        axes[0].set_ylim(real.min() / 10, real.max() * 2)
    legend(figure, 5)
    caption = (
        "Measured risk and the bounds; the paper's are dotted, and each is drawn only where it is defined. A bound "
        "says something where it is under the untrained risk. Judge each in the panel of its own schedule: "
        f"corollary2 for eqs. 24 and 29, corrected for the corrected bound. The certificate holds in all.{grid.band}"
    )
    finding = " ".join(filter(None, (_margin(grid, name, places) for name in _NAMED)))
    yield Plot("bounds", figure, caption, [finding + " Each is given where it is least." * (len(places) > 1)])
