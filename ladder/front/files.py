"""`ladder fit` and `ladder predict`."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ladder.errors import LadderError, LadderWarning
from ladder.experiment import held_out
from ladder.experiment.run import held_out_rows
from ladder.experiment.settings import Settings, validate
from ladder.front.api import train
from ladder.storage import models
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
    held = held_out_rows(x.size, checked)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LadderWarning)  # the fit on all rows gives them
        trial = train(x[~held], y[~held], preset="auto", **settings)
    found = held_out.assess(trial, x[held], y[held])
    certificate, covers = held_out.certify(trial, (x[~held], y[~held]), (x[held], y[held]), checked.delta)

    model = train(x, y, preset="auto", **settings)
    by_scale, counts = held_out.mean_by_scale(model, x[held], np.abs(trial.predict(x[held], "extrapolate") - y[held]))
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
        from ladder.experiment.figures.data_fit import data_fit
        from ladder.experiment.figures.style import save

        save(data_fit(model, x, y, columns).figure, [plot])
        print(f"Saved the plot as {plot}.")


def predict_file(path: Path, data: Path, column: str, dialect: Dialect, coverage: float | None, with_x: bool) -> None:
    model, x = models.load(path), read_columns(data, [column], dialect)[:, 0]
    table = ({"x": x} if with_x else {}) | {
        "prediction": model.predict(x, "extrapolate"),
        "extrapolated": model.extrapolates(x),
    }
    if coverage is not None:
        table["lower"], table["upper"] = model.predict_interval(x, coverage, "extrapolate")
    if missing := int(np.isnan(x).sum()):
        warnings.warn(f"{missing:,} rows have no {column!r}; their predictions are empty", LadderWarning, stacklevel=1)
    pd.DataFrame(table).to_csv(sys.stdout, index=False)
