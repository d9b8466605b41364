"""Each method's colour, marker and dashes. They follow from its name alone, so all figures have the same."""

import colorsys
import itertools
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from ladder.fitting.plots.style import DASHES, MARKERS, SHADES

Pen = dict[str, Any]

# The presets' colours are after Okabe and Ito. All stand out from white, and from the page in its dark theme.
# For print, no two have both the same marker and the same dashes; a preset's line is solid.
PENS = {
    "auto": ("#0072B2", "o", 0),
    "laws": ("#2F4FB0", "D", 0),
    "paper": ("#D55E00", "s", 0),
    "tight": ("#008A64", "^", 0),
    "gaussian": ("#B5478C", "v", 0),
    "gaussian process": ("#A87400", "D", 1),
    "polar process": ("#B0561A", "s", 3),
    "polynomial": ("#2E7D32", "o", 4),
    "neural network": ("#C2183C", "X", 2),
    "boosting": ("#00879E", "P", 3),
    "linear interpolation": ("#6A4FC8", "^", 4),
    "spline of y/x": ("#8C564B", "v", 2),
    "spline of log(y/x)": ("#758500", "<", 3),
    "5 neighbours": ("#85744F", ">", 4),
    "isotonic": ("#6B2D73", "p", 1),
    "power law": ("#000000", "*", 2),
    "line through 0": ("#46637A", "h", 3),
}
CERTIFICATE_PEN: Pen = {"color": "#222222", "marker": "d", "linewidth": 1.2}
_MIXED = "#222222"  # a line whose runs have several presets
_BRIGHTNESS = (1.0, 0.6, 0.25)  # of the first lines of one preset


def method_pen(name: str) -> Pen:
    """For a preset or a peer."""
    if name in PENS:
        colour, marker, dashes = PENS[name]
    else:
        code = zlib.crc32(name.encode())
        colour = to_hex(colorsys.hls_to_rgb(code % 360 / 360, 0.33, 0.7))
        marker, dashes = MARKERS[code // 360 % len(MARKERS)], 1 + code // 3600 % (len(DASHES) - 1)
    return {"color": colour, "marker": marker, "linestyle": DASHES[dashes]}


def peer_pen(name: str) -> Pen:
    """Thin and hollow, so that the ladder's own lines stand out."""
    return method_pen(name) | {"linewidth": 1.1, "markerfacecolor": "none", "markersize": 5}


def _variant(preset: str, rank: int) -> Pen:
    pen = method_pen(preset)
    colour = _BRIGHTNESS[rank] * np.array(to_rgb(pen["color"]))
    return pen | {"color": to_hex(tuple(colour)), "linestyle": DASHES[rank]}


def series_pens(presets: Sequence[str | None]) -> list[Pen]:
    """For lines of these presets, where None stands for several.

    A few lines of one preset get shades of its colour. More cannot be told apart that way, and get a gradient.
    """
    ranks = [presets[:index].count(preset) for index, preset in enumerate(presets)]
    if None not in presets and max(ranks) < len(_BRIGHTNESS):
        return [_variant(str(preset), rank) for preset, rank in zip(presets, ranks, strict=True)]
    if len(presets) == 1:
        return [{"color": _MIXED, "marker": "o"}]
    colours = SHADES(np.linspace(0, 1, len(presets)))
    styles = zip(colours, itertools.cycle(MARKERS), itertools.cycle(DASHES))
    return [{"color": to_hex(colour), "marker": marker, "linestyle": dashes} for colour, marker, dashes in styles]
