"""Draw the picture of docs/idea.md from real runs: `python tools/idea_picture.py docs/idea.png`."""

import sys

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import ladder
from ladder.problem.distribution import PowerLaw
from ladder.problem.rungs import rungs
from ladder.problem.scales import Scales
from ladder.problem.target import make_target

SCALES = Scales(x_max=1.0, beta=2.0, depth=3)
TARGET = make_target("tanh(2*x)", SCALES.x_max)
RUNGS = rungs(TARGET, SCALES.gammas)
COLOURS = colormaps["viridis"](np.linspace(0.85, 0.05, SCALES.depth + 1))
POSITIONS = np.linspace(0, SCALES.x_max, 400, endpoint=False)
DRAWS = 6
TEMPERATURES = {"warm": (1e-3, "darkorange"), "cold": (1e-7, COLOURS[-1])}


def draw_scales(axes: Axes) -> None:
    axes.plot(POSITIONS, TARGET(POSITIONS), color="black")
    for k in range(1, SCALES.depth + 1):
        low, high = SCALES.edges[k - 1 : k + 1]
        axes.axvspan(low, high, color=COLOURS[k], alpha=0.25, linewidth=0)
        axes.text((low + high) / 2, 0.03, f"scale\n{k}", ha="center")
    axes.set(title="1. Cut x into scales", xlabel="x", ylabel="f(x)", xlim=(0, 1), ylim=(0, 1))


def draw_dilations(axes: Axes) -> None:
    for k, gamma in enumerate(SCALES.gammas):
        axes.plot(POSITIONS, TARGET.dilation(gamma, POSITIONS), color=COLOURS[k], label=f"k = {k}, zoom {1 / gamma:g}×")
    axes.set(title="2. Zoomed in, f is nearly a line", xlabel="z", ylabel="dilation k")
    axes.legend(frameon=False)


def draw_rungs(axes: Axes) -> None:
    for k, rung in enumerate(RUNGS, 1):
        before = TARGET.dilation(rung.lower, POSITIONS)
        axes.plot(before, rung.at_position(POSITIONS), color=COLOURS[k], label=f"rung {k}")
    axes.set(title="3. A rung leads from one zoom to the next", xlabel="dilation k − 1", ylabel="what must be added")
    axes.legend(frameon=False)


def draw_layers(axes: Axes) -> None:
    x = PowerLaw(SCALES, 1.0).sample(2000, np.random.default_rng(0))[0]
    settings = {"target": TARGET.text, "depth": SCALES.depth, "width": 16, "budget": 100, "knots": "band"}
    band = np.linspace(SCALES.x_max / SCALES.beta, SCALES.x_max, 400, endpoint=False)
    before = TARGET.dilation(RUNGS[-1].lower, band)
    for name, (temperature, colour) in TEMPERATURES.items():
        for seed in range(DRAWS):
            model = ladder.train(x, TARGET(x), temperature=temperature, seed=seed, **settings)
            layer = model.layer(SCALES.depth, before, band)
            axes.plot(before, layer, color=colour, alpha=0.6, linewidth=1, label=None if seed else f"{name} draws")
    axes.plot(before, RUNGS[-1].at_position(band), color="black", linestyle="dashed", label=f"rung {SCALES.depth}")
    axes.set(title="4. A level draws a layer that fits its scale", xlabel="the layer's input", ylabel="what it adds")
    axes.legend(frameon=False)


if __name__ == "__main__":
    figure = Figure(figsize=(9, 6.4), layout="constrained")
    for draw, panel in zip(
        (draw_scales, draw_dilations, draw_rungs, draw_layers), figure.subplots(2, 2).flat, strict=True
    ):
        draw(panel)
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(sys.argv[1], dpi=110)
