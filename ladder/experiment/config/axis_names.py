"""What an axis of a sweep may be called, given that it becomes a dimension of summary.nc."""

import re
from collections.abc import Collection

from ladder.errors import LadderError

# No list may grow, or a config that was accepted would be refused. Where an axis has the name of a value that is
# not listed here, summary.nc gives the value another name.
_RESULTS = re.compile(r"bin|peer|status|run_id|(level|risk|bound|error|rows|profile|certificate|chained)(_.*)?")
_SETTINGS = re.compile(
    "alpha|base|beta|budget|data|delta|depth|distribution|evaluation_points|holdout|knots|layer|noise|origin|precision|"
    "predictor|preset|radius|samples|seed|target|temperature|timing|width|x_max|x_min"
)
# A group's axis is also a column of the tables, so it keeps clear of these too.
_LATER_SETTINGS = re.compile("data_seed|forecast|monotone|noise_sd|parameters|peers|split|start_from|test_distribution")
_COLUMNS = re.compile(r"runs|y_decades|exponent_.*|(levels|coverage|dilation|probability)(_.*)?")


def check_zip_name(name: str, own_keys: Collection[str], other_keys: Collection[str]) -> None:
    """`other_keys` are those that the experiment's other axes sweep."""
    if not str(name).isidentifier() or name in other_keys or (_SETTINGS.fullmatch(name) and name not in own_keys):
        raise LadderError(f"{name!r} cannot name a zip axis: use one word that is not another setting")
    if _RESULTS.fullmatch(name):
        raise LadderError(f"{name!r} cannot name a zip axis, as the summary has values of that name")


def suits_groups(column: str) -> bool:
    """Whether the axis of a file's groups can be named after the column that holds them."""
    return column.isidentifier() and not any(
        each.fullmatch(column) for each in (_RESULTS, _SETTINGS, _LATER_SETTINGS, _COLUMNS)
    )
