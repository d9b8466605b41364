"""`ladder fit` and `ladder predict`."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.config.settings import Settings
from ladder.experiment.config.values import validate
from ladder.experiment.stages import held_out
from ladder.front.api import train
from ladder.learning.methods import FOR_DATA
from ladder.problem.samples import Samples
from ladder.storage import models
from ladder.storage.file_source import hold_out
from ladder.storage.tables import Dialect, read_columns, read_pairs


def fit_file(
    data: Path,
    columns: tuple[str, str],
    dialect: Dialect,
    settings: dict[str, Any],
    output: Path,
    plot: Path | None,
) -> None:
    checked = validate(Settings, settings)
    if plot is not None and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise LadderError(f"the plot must be a .png, .pdf or .svg file, not {plot.name!r}")
    if output.resolve() == data.resolve() or output.is_dir():
        raise LadderError(
            f"the model cannot be saved as {output}, which is {'a folder' if output.is_dir() else 'the data'}"
        )
    if output.exists() and output.suffix.lower() != ".nc":
        raise LadderError(f"the model would overwrite {output}, which is not a .nc file: choose another name")
    x, y, skipped = read_pairs(data, *columns, dialect)
    print(f"Rows: {x.size:,} used, {skipped:,} skipped for a missing value.")
    split = hold_out(Samples(x, y), checked.holdout, checked.seed)
    old, new = split.training, split.held_out
    assert new is not None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LadderWarning)  # the fit on all rows gives them
        trial = train(old.x, old.y, preset=FOR_DATA, **settings)
    found = held_out.assess(trial, new.x, new.y)
    certificate, covers = held_out.certify(trial, (old.x, old.y), (new.x, new.y), checked.delta)

    model = train(x, y, preset=FOR_DATA, **settings)
    by_scale, counts = held_out.mean_by_scale(model, new.x, np.abs(trial.predict(new.x, "extrapolate") - new.y))
    table = {
        "scale": range(1, model.depth + 1),
        "|x| from": model.scales.edges[:-1],
        "to": model.scales.edges[1:],
        "rows": [level.count for level in model.levels],
        "cells": [level.width for level in model.levels],
        "training error": [level.training_loss for level in model.levels],
        "held-out rows": counts,
        "held-out error": by_scale,
    }
    print(f"\n{pd.DataFrame(table).to_string(index=False, float_format='{:.4g}'.format, na_rep='-')}\n")
    print(f"Held-out error (mean absolute): {found.error_heldout:.4g}, on {found.rows_heldout:,} rows.")
    print(f"90% intervals covered {found.coverage_heldout:.0%} of them.")
    print(
        f"Certificate for the model without those rows: with probability {1 - checked.delta:.0%}, "
        f"{certificate:.4g} bounds {covers}."
    )
    models.save(replace(model, settings={**model.settings, "columns": list(columns)}), output)
    print(f"Saved the model, trained on all rows, as {output}.")
    if plot is not None:
        from ladder.experiment.report.figures.data_fit import data_fit
        from ladder.experiment.report.figures.style import save

        save(data_fit(model, x, y, columns).figure, [plot])
        print(f"Saved the plot as {plot}.")


def predict_file(
    path: Path, data: Path, column: str, dialect: Dialect, coverage: float | None, with_x: bool, allow: list[str]
) -> None:
    model, x = models.load(path, allow), read_columns(data, [column], dialect)[:, 0]
    table = ({"x": x} if with_x else {}) | {
        "prediction": model.predict(x, "extrapolate"),
        "extrapolated": model.extrapolates(x),
    }
    if coverage is not None:
        table["lower"], table["upper"] = model.predict_interval(x, coverage, "extrapolate")
    if missing := int(np.isnan(x).sum()):
        warnings.warn(f"{missing:,} rows have no {column!r}; their predictions are empty", LadderWarning, stacklevel=1)
    pd.DataFrame(table).to_csv(sys.stdout, index=False)
