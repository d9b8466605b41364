"""`ladder predict` and `ladder invert`: a saved model's answers, as CSV."""

import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.experiment.report.export import _inert
from ladder.experiment.report.wording import counted
from ladder.front.fit_report import group_name
from ladder.learning.predictor import Predictor
from ladder.storage import models
from ladder.storage.groups import Groups, as_groups
from ladder.storage.tables import Dialect, read_table

Answers = dict[str, np.ndarray]
_AXES = ("x", "y")
_MOST_NAMED = 5


def _warn(message: str) -> None:
    warnings.warn(message, LadderWarning, stacklevel=2)


@dataclass(frozen=True)
class Asked:
    """Where the values come from that a model is asked about: a column of a file, or --at."""

    axis: str  # "x" or "y"
    data: Path | None
    column: str | None
    at: Sequence[float]
    dialect: Dialect

    def rows(self, groups: Groups) -> tuple[Floats, pd.DataFrame]:
        """The values, and beside each the labels of its group."""
        if (self.data is None) == (not self.at):
            both = ", not both" if self.at else ""
            raise LadderError(f"give either a file of {self.axis} values or --at {self.axis.upper()}{both}")
        if self.data is not None:
            return self._read(self.data, groups)
        if self.column is not None:
            raise LadderError(f"--{self.axis} names a column of a file, and has no use with --at")
        if self.dialect.where is not None:
            raise LadderError("--where chooses rows of a file, and has no use with --at")
        if not np.isfinite(self.at).all():
            raise LadderError("--at takes finite numbers")
        labels = [each for each in groups for _ in self.at]
        return np.tile(self.at, len(groups)), pd.DataFrame(labels, range(len(labels)), list(groups.by))

    def _read(self, data: Path, groups: Groups) -> tuple[Floats, pd.DataFrame]:
        fitted_on = dict(zip(_AXES, next(iter(groups.values())).settings.get("columns", ()), strict=False))
        if (column := self.column or fitted_on.get(self.axis)) is None:
            raise LadderError(f"this model does not record its columns: name the one of {self.axis} with --{self.axis}")
        if column in groups.by:
            raise LadderError(f"the column {column!r} tells the groups apart, so it cannot be {self.axis} too")
        table = read_table(data, [column], groups.by, self.dialect)
        if missing := int(table[column].isna().sum()):
            _warn(f"there is no {column!r} in {counted(missing, 'row')}, so their answers are empty")
        return table[column].to_numpy(float), table[list(groups.by)]


def _answers(
    groups: Groups, values: Floats, labels: pd.DataFrame, ask: Callable[[Predictor, Floats, str], Answers]
) -> pd.DataFrame:
    """Each row's answers from its own group's curve. They are empty if the model has no such group."""
    if not groups.by or not values.size:
        return pd.DataFrame(ask(next(iter(groups.values())), values, ""))
    parts, unknown = [], []
    for key, rows in labels.groupby(list(groups.by), sort=False):
        if key in groups:
            parts.append(pd.DataFrame(ask(groups[key], values[rows.index], group_name(key)), rows.index))
        else:
            unknown.append(repr(group_name(key)))
    named = "; ".join(unknown[:_MOST_NAMED]) + (" and others" if len(unknown) > _MOST_NAMED else "")
    if not parts:
        raise LadderError(f"the model has no curve for {named}; one that it has is {group_name(next(iter(groups)))!r}")
    if unknown:
        _warn(f"the model has no curve for {named}, so those rows' answers are empty")
    return pd.concat(parts).reindex(labels.index)


def _write(labels: pd.DataFrame, answers: pd.DataFrame) -> None:
    names = [f"group_{name}" if name in answers else _inert(name) for name in labels]
    pd.concat([labels.map(_inert).set_axis(names, axis=1), answers], axis=1).to_csv(sys.stdout, index=False)


def predict(
    path: Path,
    asked: Asked,
    allow: Sequence[str],
    *,
    coverage: float | None,
    of: str | None,
    exponent: bool,
    derivative: bool,
    with_x: bool,
) -> None:
    if of is not None and coverage is None:
        raise LadderError("--of says what an interval holds, so it needs --interval, such as --interval 0.9")

    def ask(model: Predictor, x: Floats, group: str) -> Answers:
        found = {"prediction": model.predict(x, "extrapolate"), "extrapolated": model.extrapolates(x)}
        if coverage is not None:
            found["lower"], found["upper"] = model.predict_interval(x, coverage, "extrapolate", of=of or "label")
        if exponent:
            found["exponent"] = model.exponent(x, "extrapolate")
        if exponent and coverage is not None:
            found["exponent_lower"], found["exponent_upper"] = model.exponent_interval(x, coverage, "extrapolate")
        if derivative:
            found["derivative"] = model.derivative(x, "extrapolate")
        return found

    groups = as_groups(models.load(path, allow))
    x, labels = asked.rows(groups)
    answers = _answers(groups, x, labels, ask)
    if with_x:
        answers.insert(0, "x", x)
    _write(labels, answers)


def _with_one_answer(model: Predictor, y: Floats, group: str) -> Floats:
    """y, with NaN where the curve reaches it more than once: one group's turn must not lose the others' answers."""
    try:
        model.invert(y)
    except LadderError as error:
        if y.size > 1:
            return np.concatenate([_with_one_answer(model, half, group) for half in np.array_split(y, 2)])
        _warn(f"for the group {group}, {error}")
        return np.full(y.size, np.nan)
    return y


def invert(path: Path, asked: Asked, allow: Sequence[str], *, coverage: float | None, with_y: bool) -> None:
    unreached: list[float] = []

    def ask(model: Predictor, y: Floats, group: str) -> Answers:
        y = _with_one_answer(model, y, group) if group else y
        x = model.invert(y)
        never = np.isnan(x) & ~np.isnan(y)
        unreached.extend(y[never])
        found = {"x": x, "extrapolated": model.extrapolates(x) | never}
        if coverage is not None:
            found["lower"], found["upper"] = model.invert_interval(y, coverage)
        return found

    groups = as_groups(models.load(path, allow))
    y, labels = asked.rows(groups)
    answers = _answers(groups, y, labels, ask)
    if unreached:
        others = " and others" if len(set(unreached)) > 1 else ""
        _warn(
            f"x is empty in {counted(len(unreached), 'row')}, as the curve never reaches y = {unreached[0]:g}{others}"
        )
    if with_y:
        answers.insert(0, "y", y)
    _write(labels, answers)
