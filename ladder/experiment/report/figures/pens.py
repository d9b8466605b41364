"""Each method's colour and marker. They follow from its name alone, so every figure of a report has the same."""

import colorsys
import zlib
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex, to_rgb

from ladder.fitting.plots.style import MARKERS

Pen = dict[str, Any]

# The presets' colours are after Okabe and Ito. All stand out from white, and from the page in its dark theme.
PENS = {
    "auto": ("#0072B2", "o"),
    "laws": ("#2F4FB0", "s"),
    "paper": ("#D55E00", "s"),
    "tight": ("#008A64", "o"),
    "gaussian": ("#B5478C", "o"),
    "gaussian process": ("#A87400", "D"),
    "neural network": ("#C2183C", "X"),
    "boosting": ("#00879E", "P"),
    "linear interpolation": ("#6A4FC8", "^"),
    "spline of y/x": ("#8C564B", "v"),
    "spline of log(y/x)": ("#758500", "<"),
    "5 neighbours": ("#85744F", ">"),
    "isotonic": ("#6B2D73", "p"),
    "power law": ("#000000", "*"),
    "line through 0": ("#46637A", "h"),
}
CERTIFICATE_PEN: Pen = {"color": "#222222", "marker": "d", "linewidth": 1.2}
_MIXED = "#222222"  # a line whose runs have several presets
_VARIANTS = ((1.0, "-"), (0.6, (0, (5, 1.5, 1, 1.5))), (0.25, (0, (1, 1))))  # the brightness, and the dashes
_DARK_PART = 0.62  # of plasma; the rest is too pale for a line


def method_pen(name: str) -> Pen:
    """For a preset or a peer."""
    if name in PENS:
        colour, marker = PENS[name]
        return {"color": colour, "marker": marker}
    hue, marker_index = divmod(zlib.crc32(name.encode()), len(MARKERS))
    return {"color": to_hex(colorsys.hls_to_rgb(hue % 360 / 360, 0.33, 0.7)), "marker": MARKERS[marker_index]}


def peer_pen(name: str) -> Pen:
    """Thin and hollow, so that the ladder's own lines stand out."""
    return method_pen(name) | {"linewidth": 1.1, "markerfacecolor": "none", "markersize": 5}


def _variant(preset: str, rank: int) -> Pen:
    pen, (brightness, dashes) = method_pen(preset), _VARIANTS[rank]
    colour = brightness * np.array(to_rgb(pen["color"]))
    return {"color": to_hex(tuple(colour)), "marker": MARKERS[rank + 1], "linestyle": dashes} if rank else pen


def series_pens(presets: Sequence[str | None]) -> list[Pen]:
    """For lines of these presets, where None stands for several.

    A few lines of one preset get shades of its colour. More cannot be told apart that way, and get a gradient.
    """
    ranks = [presets[:index].count(preset) for index, preset in enumerate(presets)]
    if None not in presets and max(ranks) < len(_VARIANTS):
        return [_variant(str(preset), rank) for preset, rank in zip(presets, ranks, strict=True)]
    if len(presets) == 1:
        return [{"color": _MIXED, "marker": "o"}]
    colours = matplotlib.colormaps["plasma"](np.linspace(0, _DARK_PART, len(presets)))
    if len(presets) > len(MARKERS):
        return [{"color": to_hex(colour), "marker": "o", "markersize": 3} for colour in colours]
    return [{"color": to_hex(colour), "marker": marker} for colour, marker in zip(colours, MARKERS, strict=False)]
