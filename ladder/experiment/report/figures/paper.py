"""The paper's Figure 1 and Example 2."""

import numpy as np
from matplotlib.colors import TwoSlopeNorm

from ladder.fitting.plots.style import COLOURS, GREY, Plot, panels, pen
from ladder.problem.rungs import rungs
from ladder.problem.scales import Scales
from ladder.problem.target import make_target
from ladder.theory.bounds import example2_ratio, theorem4_factor

PRINTED_RATIO = 0.2648
_LINE_STYLES = ("solid", "dotted", "dashed", "dashdot", (0, (10, 4)))
_STEEP = 10.0


def figure_1() -> Plot:
    figure, (axes,) = panels()
    for k, rung in enumerate(rungs(make_target("tanh(x)", 1.0), Scales(1.0, 2.0, 5).gammas)):
        u = np.linspace(*rung.domain, 401)
        axes.plot(u, rung(u), linestyle=_LINE_STYLES[k], color=COLOURS[k], label=f"k = {k + 1}")
    axes.set(xlabel="x", ylabel="ψₖ(x)")
    axes.legend(handlelength=4)
    caption = (
        "The paper's Figure 1: the rungs ψ_k of tanh at γ_k = 2^(k−5), computed by inversion, in the line styles of "
        "its caption. The axis range is ours: each rung is drawn on its domain for R = 1."
    )
    return Plot("figure_1", figure, caption)


def example_2() -> Plot:
    figure, (axes,) = panels()
    depths, computed = range(1, 41), example2_ratio(10, 20)
    axes.plot(depths, [example2_ratio(10, d) for d in depths], color=COLOURS[0], label="Example 2's formula")
    axes.plot(
        depths,
        [example2_ratio(10, d, first=0) for d in depths],
        color=GREY,
        linestyle=":",
        label="with the denominator from k = 0",
    )
    axes.plot(20, computed, linestyle="none", label=f"computed: {computed:.4f}", **pen(0))
    axes.plot(20, PRINTED_RATIO, linestyle="none", marker="x", color=COLOURS[1], label=f"printed: {PRINTED_RATIO}")
    axes.set(xlabel="depth d", ylabel="Λ at R/ε = 10")
    axes.legend()
    finding = (
        f"Example 2 compares the samples that the ladder's bound (eq. 29) needs with those that training all levels at "
        f"once needs (eq. 30). Its formula gives a ratio Λ of {computed:.4f}, where the paper prints {PRINTED_RATIO}. "
        f"With eq. 29's factor 4, which Λ leaves out, the ratio is {16 * computed:.2f}."
    )
    return Plot(
        "example_2",
        figure,
        "Λ is the ratio of the samples that eq. 29 needs to those that eq. 30 needs, without constants.",
        [finding],
    )


def ratio_map() -> Plot:
    spans, depths = np.geomspace(2, 1e12, 45), np.unique(np.geomspace(1, 200, 40).round().astype(int))
    tanh = make_target("tanh(x)", 1.0)
    factor = np.array([[theorem4_factor(span ** (1 / d), _STEEP, tanh.c1r) for span in spans] for d in depths])
    constants = {"Λ": 1.0, "16Λ": 16.0, "16Λ / factor²": 16 / np.where(factor > 0, factor, np.nan) ** 2}
    figure, axes = panels(6, size=(3.5, 2.7), sharex=True, sharey=True)
    shares = []
    for row, (growth, radii) in enumerate(((1.0, "ρₖ ∝ βᵏ"), (0.0, "equal ρₖ"))):
        plain = np.array([[example2_ratio(span, d, growth) for span in spans] for d in depths])
        for panel, (title, constant) in zip(axes[3 * row :], constants.items(), strict=False):
            logs = np.log10(plain * constant)
            mesh = panel.pcolormesh(
                spans,
                depths,
                logs,
                cmap="PuOr_r",
                norm=TwoSlopeNorm(0, -2, 2),
                shading="gouraud",
                rasterized=True,
            )
            if np.nanmin(logs) < -1e-9 < 1e-9 < np.nanmax(logs):
                panel.contour(spans, depths, logs, [0], colors="black", linewidths=1)
            panel.set(xscale="log", yscale="log", title=f"{title}, {radii}", facecolor="#bbbbbb")
            panel.grid(False)
            shares.append((logs < -1e-9).mean())
    for panel in axes[3:]:
        panel.set_xlabel("range R/ε")
    for panel in axes[::3]:
        panel.set_ylabel("depth d")
    figure.colorbar(mesh, ax=axes, label="log₁₀ of the ratio; below 0, eq. 29 wins", extend="both")
    caption = (
        "Where eq. 29 beats eq. 30 (purple; the solid line is a tie). Left: Λ as Example 2 defines it. Middle: with "
        f"eq. 29's factor 4. Right: also with Theorem 4's factor as printed, for tanh at α = {_STEEP:g}; grey is where "
        "it is not positive. The top row has Example 2's radii, and the bottom row equal radii."
    )
    finding = (
        f"With Example 2's radii, eq. 29 beats eq. 30 on {shares[0]:.0%} of the map without its factor 4 and on "
        f"{shares[1]:.0%} with it. With equal radii it does on {shares[4]:.0%}, and on {shares[5]:.0%} with "
        "Theorem 4's factor too."
    )
    return Plot("lambda_map", figure, caption, [finding])
