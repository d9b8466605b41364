"""`ladder predict`, `ladder invert` and `ladder optimum`: a saved model's answers, as CSV."""

import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.errors import LadderError, LadderWarning
from ladder.fitting.constants import with_derived
from ladder.fitting.names import numbered
from ladder.front.fit_report import group_name
from ladder.front.options import input_values, named_values, of_fixed_labels, point
from ladder.learning.fit_model import by_label, explained, fit_of, label_names, warn_of_doubt
from ladder.learning.predictor import Predictor
from ladder.problem.inputs import FIRST_DATES, Inputs, dates_as_text, days_since, label_numbers
from ladder.storage import models
from ladder.storage.groups import Groups, as_groups
from ladder.storage.tables import Dialect, read_table
from ladder.wording import counted, giving_way, inert

Answers = dict[str, np.ndarray]
_MOST_NAMED = 5
_INVERSE_INTERVALS = {
    "curve": "The interval is for the x at which the curve itself is y. If y is one noisy reading, use --of label.",
    "label": "The interval is for the x of one noisy reading y, so it allows for a label's noise.",
}


def _warn(message: str) -> None:
    warnings.warn(message, LadderWarning, stacklevel=2)


def _inputs(groups: Groups) -> Inputs:
    """With the names x1, x2, … if the model has none."""
    model = next(iter(groups.values()))
    inputs = Inputs.of(model.settings)
    return replace(inputs, names=inputs.names or tuple(numbered(model.ruler.columns)))


def _by_label(groups: Groups) -> Groups:
    """With a group for each label, if a law's constants go by labels."""
    parts = {key + labels: part for key, model in groups.items() for labels, part in by_label(model).items()}
    return Groups((*groups.by, *label_names(next(iter(groups.values())))), parts)


def _shown(values: Floats, first_date: str | None) -> np.ndarray:
    """An input's values as the user gave them."""
    return values if first_date is None else dates_as_text(first_date, values)


def _by_input(name: str, values: Floats, inputs: Sequence[str], end: str = "") -> Answers:
    """One column, or one for each output. A map to as many dimensions names them after its inputs."""
    if values.ndim == 1:
        return {name + end: values}
    outputs = inputs if len(inputs) == values.shape[1] else [f"y{index + 1}" for index in range(values.shape[1])]
    return {f"{name}_{output}{end}": column for output, column in zip(outputs, values.T, strict=True)}


@dataclass(frozen=True)
class Asked:
    """Where the values come from that a model is asked about: a column of a file, or --at."""

    axis: str  # "x" or "y"
    data: Path | None
    columns: Sequence[str]  # one for each input, or y's replicates; if empty, those that the model was fitted to
    at: Sequence[float | str]
    dialect: Dialect

    def rows(self, groups: Groups) -> tuple[Floats, pd.DataFrame]:
        """The values, and beside each the labels of its group."""
        if (self.data is None) == (not self.at):
            both = ", not both" if self.at else ""
            raise LadderError(f"give either a file of {self.axis} values or --at {self.axis.upper()}{both}")
        if self.data is not None:
            return self._read(self.data, groups)
        if self.columns:
            raise LadderError(f"--{self.axis} names a column of a file, and has no use with --at")
        if self.dialect.where is not None:
            raise LadderError("--where chooses rows of a file, and has no use with --at")
        inputs = _inputs(groups) if self.axis == "x" else Inputs(self.recorded(groups) or ("y",))
        points = np.array([point(str(text), inputs, self.dialect.date_order) for text in self.at])
        labels = pd.DataFrame(
            [each for each in groups for _ in self.at], range(len(groups) * len(self.at)), list(groups.by)
        )
        return _as_x(np.tile(points, (len(groups), 1))), labels

    def recorded(self, groups: Groups) -> tuple[str, ...]:
        """The names of the columns that the model was fitted to, if it holds them."""
        settings = next(iter(groups.values())).settings
        return Inputs.of(settings).names if self.axis == "x" else tuple(filter(None, settings.get("columns", [])[-1:]))

    def _read(self, data: Path, groups: Groups) -> tuple[Floats, pd.DataFrame]:
        columns = list(self.columns or self.recorded(groups))
        if not columns:
            raise LadderError(f"this model does not record its columns: name the one of {self.axis} with --{self.axis}")
        if shared := [column for column in columns if column in groups.by]:
            raise LadderError(f"the column {shared[0]!r} tells the groups apart, so it cannot be {self.axis} too")
        if self.axis == "x":
            values, table = self._read_inputs(data, groups, columns)
        elif len(columns) > 1 and not self.dialect.replicates:
            raise LadderError(f"--y is given {len(columns)} times. If the columns are replicates, give --replicates")
        else:
            table = read_table(data, columns, groups.by, self.dialect, readings=columns, every_row=True)
            values = table[columns[0]].to_numpy(float)
        for column in table.drop(columns=list(groups.by)):
            if missing := int(table[column].isna().sum()):
                _warn(f"there is no {column!r} in {counted(missing, 'row')}, so their answers are empty")
        return values, table[list(groups.by)]

    def _read_inputs(self, data: Path, groups: Groups, columns: Sequence[str]) -> tuple[Floats, pd.DataFrame]:
        inputs = _inputs(groups)
        if len(columns) != len(inputs.names):
            raise LadderError(f"give --x once for each of the model's inputs: {', '.join(inputs.names)}")
        columns = inputs.in_order(columns)
        dates = {column: True for place, column in enumerate(columns) if inputs.first_date(place)}
        labels = {column: known for column, known in zip(columns, inputs.labels, strict=False) if known}
        numbers = [column for column in dict.fromkeys(columns) if column not in labels]
        table = read_table(data, numbers, [*groups.by, *labels], self.dialect, dates=dates, every_row=True)
        for column, known in labels.items():
            table[column] = label_numbers(table[column], known)
        for column, first_date in zip(columns, inputs.first_dates, strict=False):
            if first_date:
                table[column] = days_since(first_date, table[column].to_numpy())
        return _as_x(table[columns].to_numpy(float)), table


def _as_x(table: Floats) -> Floats:
    return table[:, 0] if table.shape[1] == 1 else table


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


def _write(theirs: pd.DataFrame, answers: pd.DataFrame) -> None:
    """The user's own columns keep their names, and ours give way to them."""
    names = [*theirs, *(giving_way(name, theirs) for name in answers)]
    pd.concat([theirs.map(inert), answers], axis=1).to_csv(sys.stdout, index=False, header=list(map(inert, names)))


def _check_of(of: str | None, coverage: float | None) -> None:
    if of is not None and coverage is None:
        raise LadderError("--of says what an interval holds, so it needs --interval, such as --interval 0.9")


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
    _check_of(of, coverage)

    def ask(model: Predictor, x: Floats, group: str) -> Answers:
        predictions = explained(model, x, model.predict(x, "extrapolate"))
        warn_of_doubt(model, predictions)
        found = _by_input("prediction", predictions, inputs) | {"extrapolated": model.extrapolates(x)}
        if coverage is not None:
            lower, upper = model.predict_interval(x, coverage, "extrapolate", of=of or "label")
            found |= _by_input("lower", lower, inputs) | _by_input("upper", upper, inputs)
        if exponent:
            found |= _by_input("exponent", model.exponent(x, "extrapolate"), inputs)
        if exponent and coverage is not None:
            lower, upper = model.exponent_interval(x, coverage, "extrapolate")
            found |= _by_input("exponent", lower, inputs, "_lower") | _by_input("exponent", upper, inputs, "_upper")
        if derivative:
            found |= _by_input("derivative", model.derivative(x, "extrapolate"), inputs)
        return found

    groups = as_groups(models.load(path, allow))
    known, (x, labels) = _inputs(groups), asked.rows(groups)
    inputs = known.names
    answers = _answers(groups, x, labels, ask)
    for name in label_names(next(iter(groups.values()))):  # nothing has a slope along labels
        slopes = [f"derivative_{name}", *(f"exponent_{name}{end}" for end in ("", "_lower", "_upper"))]
        answers = answers.drop(columns=slopes, errors="ignore")
    if with_x:
        for place, (name, values) in enumerate(zip(inputs, np.atleast_2d(x.T), strict=True)):
            labels = labels.assign(**{name: known.shown(place, values)})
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


def invert(
    path: Path, asked: Asked, allow: Sequence[str], *, coverage: float | None, of: str | None, with_y: bool
) -> None:
    _check_of(of, coverage)
    unreached: list[float] = []

    def ask(model: Predictor, y: Floats, group: str) -> Answers:
        model = model.changed(settings={**model.settings, FIRST_DATES: None})  # in days, a limit can be endless
        y = _with_one_answer(model, y, group) if group else y
        x = model.invert(y)
        never = np.isnan(x) & ~np.isnan(y)
        unreached.extend(y[never])
        found = {"x": x, "extrapolated": model.extrapolates(x) | never}
        if coverage is not None:
            found["lower"], found["upper"] = model.invert_interval(y, coverage, of=of or "curve")
        return found

    groups = _by_label(as_groups(models.load(path, allow)))
    y, labels = asked.rows(groups)
    answers = _answers(groups, y, labels, ask)
    if unreached:
        others = " and others" if len(set(unreached)) > 1 else ""
        _warn(
            f"x is empty in {counted(len(unreached), 'row')}, as the curve never reaches y = {unreached[0]:g}{others}"
        )
    for name in answers.columns.intersection(["x", "lower", "upper"]):
        answers[name] = _shown(answers[name].to_numpy(float), _inputs(groups).first_date())
    if with_y:
        labels = labels.assign(**{(asked.recorded(groups) or ["y"])[0]: y})
    _write(labels.assign(**{giving_way(_inputs(groups).names[0], labels): answers["x"]}), answers.drop(columns="x"))
    if coverage is not None:
        print(_INVERSE_INTERVALS[of or "curve"], file=sys.stderr)


def optimum(
    path: Path,
    allow: Sequence[str],
    *,
    given: str | None,
    at: Sequence[float] | None,
    fix: Sequence[str],
    coverage: float,
    maximum: bool,
) -> None:
    from ladder.fitting.optimum.table import Optima  # SciPy's optimisers are slow to load

    groups, parts, labels = _by_label(as_groups(models.load(path, allow))), [], []
    inputs = _inputs(groups)
    texts = named_values(fix, f"--fix {inputs.names[0]}=1")
    fixed = input_values([f"{name}={text}" for name, text in texts.items() if name not in groups.by], inputs, "--fix")
    for key, model in of_fixed_labels(groups, groups.by, texts).items():
        where = f"in the group {group_name(key)}, " if key else ""
        parts.append(Optima(fit_of(model), inputs.names, maximum).table(given, at, coverage, where, fixed))
        labels += [key] * len(parts[-1])
    answers = pd.concat(parts, ignore_index=True)
    for name, first_date in zip(inputs.names, inputs.first_dates, strict=False):
        for column in answers.columns.intersection([name, f"{name}_lower", f"{name}_upper"]):
            answers[column] = _shown(answers[column].to_numpy(float), first_date)
    _write(pd.DataFrame(labels, range(len(labels)), list(groups.by)), answers)


def constants(path: Path, allow: Sequence[str], *, derive: Sequence[str], coverage: float) -> None:
    groups, parts, labels = as_groups(models.load(path, allow)), [], []
    for key, model in groups.items():
        try:
            parts.append(with_derived(fit_of(model), derive, coverage).reset_index())
        except LadderError as error:
            if not key:
                raise
            _warn(f"the group {group_name(key)} is left out: {error}")
            continue
        labels += [key] * len(parts[-1])
    if not parts:
        raise LadderError("no group has these constants")
    answers = pd.concat(parts, ignore_index=True)
    _write(pd.DataFrame(labels, range(len(labels)), list(groups.by)), answers.assign(name=answers["name"].map(inert)))
