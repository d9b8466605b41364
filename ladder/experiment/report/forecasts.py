"""What the models of a file forecast: for the rows of a backtest, and beyond all the rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.experiment.config.run import columns_of
from ladder.experiment.job import load_model
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.tables.runs import swept_columns
from ladder.experiment.report.tables.table import Table, View, intervals, key_columns, value_columns
from ladder.experiment.sheet import Sheet
from ladder.fitting.plots.bands import band_of
from ladder.learning.predictor import Predictor
from ladder.problem.sources import Split
from ladder.storage.samples import read_split
from ladder.wording import between, counted, number, with_interval

_MOST_ROWS = 200  # of one run's backtest
_STEPS = 5  # of a forecast
_DIGITS = 4


def _along_farthest(model: Predictor, split: Split, factors: Floats) -> Floats:
    """The file's largest x, held out or not, moved that many times as far from the origin."""
    assert split.held_out is not None
    x = np.concatenate([split.training.x, split.held_out.x])
    return model.origin[0] + factors * (x[model.ruler.sizes(x).argmax()] - model.origin[0])


def forecast_end(model: Predictor, split: Split, factor: float) -> float:
    return float(_along_farthest(model, split, np.array([factor]))[0])


def _columns(name: str, values: Floats) -> dict[str, Floats]:
    """Several inputs are x1, x2 and so on, and several outputs likewise."""
    return {name: values} if values.ndim == 1 else {f"{name}{i}": each for i, each in enumerate(values.T, 1)}


def _answers(model: Predictor, x: Floats) -> dict[str, Floats]:
    forecast = model.predict(x, "extrapolate")
    lower, upper = band_of(model, x) if forecast.ndim == 1 else np.full((2, len(x)), np.nan)
    return _columns("x", x) | _columns("forecast", forecast) | {"lower": lower, "upper": upper}


def _backtest(model: Predictor, split: Split) -> pd.DataFrame:
    assert split.held_out is not None
    order = np.argsort(model.ruler.sizes(split.held_out.x), kind="stable")
    rows = split.held_out[order[np.linspace(0, order.size - 1, min(order.size, _MOST_ROWS)).round().astype(int)]]
    return pd.DataFrame(_answers(model, rows.x) | _columns("y", rows.y))


def _forecast(model: Predictor, split: Split, factor: float) -> pd.DataFrame:
    factors = np.geomspace(1, factor, _STEPS + 1)[1:]
    return pd.DataFrame(_answers(model, _along_farthest(model, split, factors)))


def _table(name: str, grid: Grid, parts: dict[int, pd.DataFrame], caption: str) -> Table:
    """`parts` has the rows of each run, by its index."""
    runs = np.repeat(list(parts), [len(part) for part in parts.values()])
    answers, swept = pd.concat(parts.values(), ignore_index=True), pd.DataFrame(swept_columns(grid, runs))
    keys = key_columns(swept, grid.experiment.swept_keys)
    # The page calls several inputs by their own names, and has the forecast last, beside its interval.
    inputs = columns_of(grid.experiment.runs[runs[0]].settings).of("x")
    own = {f"x{i}": f"x{i}: {each}" for i, each in enumerate(inputs, 1)}
    order = sorted(answers.columns.drop(["lower", "upper"]), key=lambda column: column.startswith("forecast"))
    values = value_columns(answers, {column: own.get(column, column) for column in order}, _DIGITS)
    values["its 90% interval"] = intervals(answers["lower"], answers["upper"], _DIGITS)
    frame = pd.concat([swept.rename(columns={column: f"group_{column}" for column in answers}), answers], axis=1)
    return Table(name, name.capitalize(), caption, frame, View(keys, values))


def forecast_tables(sheet: Sheet, grid: Grid) -> Iterator[Table]:
    """For one finished run of each setting, as its other seeds only split the same rows again."""
    backtests, forecasts = {}, {}
    for index in grid.one_of_each_setting():
        each, settings = sheet.runs[index], sheet.runs[index].run.settings
        if settings.data is None or not (settings.forecast or settings.split == "largest"):
            continue
        model, split = load_model(each.model, each.run.task), read_split(each.samples)
        if settings.split == "largest":
            backtests[index] = _backtest(model, split)
        if settings.forecast and split.training.x.ndim == 1:  # in several dimensions it is measured against the target
            forecasts[index] = _forecast(model, split, settings.forecast)
    if forecasts:
        caption = "Forecasts beyond the file's largest x, by the model of the training rows. Intervals are for a new y."
        yield _table("forecast", grid, forecasts, caption)
    if backtests:
        caption = (
            "The held-out rows, which are those of largest x, beside what the model of the other rows forecast for "
            f"them. Of more than {_MOST_ROWS} in a run, that many are shown, evenly spread."
        )
        yield _table("backtest", grid, backtests, caption)


def farthest_forecast(table: Table) -> str:
    """The finding of the table `forecast`."""
    ends = table.frame.iloc[_STEPS - 1 :: _STEPS]
    place = between(ends["x"].min(), ends["x"].max(), _DIGITS)
    if len(ends) > 1:
        values = between(ends["forecast"].min(), ends["forecast"].max(), 3)
        return f"At x = {place}, the {counted(len(ends), 'forecast')} are {values}. Their table has the intervals."
    value, lower, upper = (ends[name].iloc[0] for name in ("forecast", "lower", "upper"))
    stated = with_interval(value, lower, upper, level=90, fewest=3) if np.isfinite(lower) else number(value, 3)
    return f"At x = {place}, beyond the data, the forecast is {stated}."
