"""`ladder fit`: from a user's table to a saved model, with what can be said of its errors."""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ladder.errors import LadderError, LadderWarning
from ladder.experiment.config.settings import Settings
from ladder.experiment.config.start import inherit
from ladder.experiment.config.values import validate
from ladder.fitting.spelling import label_columns
from ladder.front.api import fit_measurements
from ladder.front.fit_report import group_name, in_order, lines_for_groups, lines_for_one
from ladder.front.growth import columns_to_grow, extend, settings_to_grow
from ladder.front.options import input_value
from ladder.front.trust import Fitted, trial
from ladder.learning.fit_model import fit_of
from ladder.learning.predictor import Predictor
from ladder.problem.inputs import FIRST_DATES, LABELS, Inputs, dates_as_text
from ladder.problem.samples import Samples
from ladder.storage import models, netcdf
from ladder.storage.file_source import Columns, read_groups, read_labels
from ladder.storage.groups import Groups, Labels, as_groups, save_groups
from ladder.storage.tables import Dialect
from ladder.wording import counted

_LEAST_ROWS = 3  # any curve passes through two points, and nothing is left to tell its error
_FOR_TRIALS = ("holdout", "split")
_OF_WHOLE_CURVE = ("monotone", "limits", "predictor")  # what a model may change as it grows
_FAILURES = (ValueError, ArithmeticError)  # a `LadderError` and a failure of linear algebra are both ValueErrors


def _x_text(x: float, first_date: str | None) -> str:
    return f"{x:g}" if first_date is None else str(dates_as_text(first_date, np.array(x)))


def _reach(model: Predictor) -> str:
    first_date = model.inputs.first_date() if model.ruler.columns == 1 and not model.origin[0] else None
    return _x_text(model.frontier, first_date)


@dataclass(frozen=True)
class _Fitter:
    """How one curve is fitted: afresh, or on top of `start`."""

    settings: Mapping[str, Any]  # those that were given
    checked: Settings
    start: Predictor | None

    def __call__(self, rows: Samples) -> Predictor:
        given = {key: value for key, value in self.settings.items() if key not in _FOR_TRIALS}
        if self.start is None:
            return fit_measurements(rows, given)
        return extend(self.start, rows.x, rows.y, sample_weight=rows.weight, sigma=rows.sigma, **given)

    def usable(self, rows: Samples) -> Samples:
        """Those with weight. `start` may have been fitted to the rows within its reach, so they can test nothing."""
        if rows.weight is not None:
            rows = rows[rows.weight > 0]
        if self.start is not None:
            return rows[self.start.ruler.sizes(rows.x) >= self.start.frontier]
        return rows

    def with_trials(self, rows: Samples) -> Fitted:
        if self.start is not None and not rows.size:
            raise LadderError(f"no row lies beyond the model's reach of {_reach(self.start)}, so it has nothing to add")
        if not rows.size and rows.weight is None:
            raise LadderError("each of its rows lacks a value")
        if not rows.size:
            raise LadderError("every weight is zero, so there is nothing to learn from")
        if self.start is None and rows.size < _LEAST_ROWS and rows.x.ndim == 1 and not self.checked.law:
            raise LadderError(f"a curve needs at least {_LEAST_ROWS} rows, not {rows.size}")
        model, checked = self(rows), self.checked
        if model.state is not None:
            model.state_variables()  # every level is solved now, or a failure would come when all are saved
        trials, untried = {}, ""
        for split in dict.fromkeys([checked.split, "largest"]):
            try:
                trials[split] = trial(self, rows, model.ruler, split, checked.holdout, checked.seed)
            except _FAILURES as error:
                untried = str(error)
        return Fitted(model, rows, trials.get("random"), trials.get("largest"), untried)


def _check_paths(data: Path, output: Path, plot: Path | None) -> None:
    if plot is not None and (plot.suffix.lower() not in (".png", ".pdf", ".svg") or plot.is_dir()):
        raise LadderError(f"the plot must be a .png, .pdf or .svg file, not {plot.name!r}")
    if plot is not None and plot.resolve() in (output.resolve(), data.resolve()):
        raise LadderError(f"the plot would overwrite {plot}: choose another name")
    if output.resolve() == data.resolve() or output.is_dir():
        raise LadderError(
            f"the model cannot be saved as {output}, which is {'a folder' if output.is_dir() else 'the data'}"
        )
    if output.exists() and output.suffix.lower() != ".nc":
        raise LadderError(f"the model would overwrite {output}, which is not a .nc file: choose another name")
    if output.is_file() and output.stat().st_size and not netcdf.is_kind(output, "model"):
        raise LadderError(f"the model would overwrite {output}, which is not a model: choose another name or remove it")


def _fit_groups(fitters: Mapping[Labels, _Fitter], samples: Mapping[Labels, Samples]) -> dict[Labels, Fitted]:
    """A group that cannot be fitted is named, and the others go on."""
    fitted, notes = {}, []
    for labels, fitter in fitters.items():
        try:
            fitted[labels] = fitter.with_trials(samples[labels])
        except _FAILURES as error:
            if not labels:
                raise
            notes.append(f"the group {group_name(labels)} is not fitted: {error}")
    if not fitted:
        raise LadderError(f"no group could be fitted; {notes[0]}")
    for labels, each in fitted.items():
        if fitters[labels].start is None and each.samples.x.ndim == 1 and np.ptp(each.samples.x) == 0:
            where = f" in the group {group_name(labels)}" if labels else ""
            notes.append(f"every x{where} is {each.samples.x[0]:g}, so nothing is known of the curve elsewhere")
    for note in notes:
        warnings.warn(note, LadderWarning, stacklevel=1)
    return fitted


def _save_plot(fitted: Mapping[Labels, Fitted], columns: Sequence[str], to: float | None, path: Path) -> None:
    from ladder.fitting.plots import curve, style, surface  # matplotlib is slow to load

    most = surface.MOST_SURFACES if len(columns) > 2 else curve.MOST_GROUPS
    shown = {group_name(labels): each for labels, each in list(fitted.items())[:most]}
    if len(columns) > 2:
        surfaces = {
            name: surface.FittedSurface(fit_of(each.model), each.samples, each.backtest) for name, each in shown.items()
        }
        with_units = next(iter(shown.values())).model.inputs.with_units(columns)
        plot = surface.surface_fits(surfaces, with_units, len(fitted))
    else:
        curves = {
            name: curve.FittedCurve(
                each.model, each.samples.x, each.samples.y, to=to, first_date=each.model.inputs.first_date()
            )
            for name, each in shown.items()
        }
        names = columns[0], columns[1]
        plot = curve.data_fit(curves[""], names) if () in fitted else curve.group_fits(curves, names, len(fitted))
    style.save(plot.figure, [path])
    print(f"Saved the plot{f' of the first {most} groups' if len(fitted) > most else ''} as {path}.")


def _forecast_end(text: str, inputs: Inputs, date_order: str | None, samples: Sequence[Samples]) -> float:
    name, *others = inputs.of_numbers().names
    if others or (inputs.labels and len(samples) > 1):
        raise LadderError("--to is for one input: forecast several with ladder predict")
    first_date = inputs.of_numbers().first_date()
    to = input_value(text, first_date, date_order, "--to")
    columns = [rows.x.reshape(rows.size, -1)[:, inputs.names.index(name)] for rows in samples if rows.size]
    ranges = [(x.min(), x.max()) for x in columns]
    if all(low <= to <= high for low, high in ranges):
        low, high = (_x_text(end, first_date) for end in ranges[0])
        raise LadderError(f"--to is where the forecast ends, so it must lie beyond the data's {low} to {high}")
    return to


def _fitters(earlier: Groups, groups: Iterable[Labels], given: Mapping[str, Any]) -> dict[Labels, _Fitter]:
    """A group that is new to a model that grows is fitted with the settings of the others."""
    to_grow = {labels: settings_to_grow(model, given) for labels, model in earlier.items()}
    if earlier.by and earlier:
        model = next(iter(earlier.values()))
        given = inherit(model.settings, {}, given) | {"inputs": model.settings.get("inputs") or given["inputs"]}
    checked = validate(Settings, given)
    return {labels: _Fitter(to_grow.get(labels, given), checked, earlier.get(labels)) for labels in groups}


def _check_ungrown(earlier: Groups, fitted: Collection[Labels], given: Mapping[str, Any]) -> None:
    """A group that has no new rows stays as it is, so it could not take another setting."""
    checked = validate(Settings, given).model_dump(mode="json")
    for labels, model in earlier.items():
        changed = [key for key in _OF_WHOLE_CURVE if key in given and checked[key] != model.settings.get(key)]
        if changed and labels not in fitted:
            raise LadderError(
                f"the group {group_name(labels)} has not grown, so its {changed[0]} cannot change: "
                f"omit --{changed[0]}, or fit all the rows afresh"
            )


def fit_file(
    data: Path,
    columns: tuple[Sequence[str], Sequence[str]],
    dialect: Dialect,
    settings: Mapping[str, Any],
    output: Path,
    plot: Path | None,
    *,
    sigma: str | None = None,
    weight: str | None = None,
    by: Sequence[str] = (),
    start: Path | None = None,
    allow: Sequence[str] = (),
    end: str | None = None,
) -> None:
    """A setting of None is left to its default, or to the model in `start`."""
    inputs, readings, label = tuple(columns[0]), tuple(columns[1]), columns[1][0]
    given = {key: value for key, value in settings.items() if value is not None} | {"inputs": inputs, "y_name": label}
    checked = validate(Settings, given)
    _check_paths(data, output, plot)
    earlier = as_groups(models.load(start, allow)) if start else Groups(by, {})
    if by and tuple(by) != earlier.by:
        held = f"a curve for each {', '.join(earlier.by)}" if earlier.by else "one curve"
        raise LadderError(f"{start} holds {held}, and its groups cannot change: omit --by")
    first_dates = None
    if start:
        model = next(iter(earlier.values()))
        ordered, label = columns_to_grow(model, inputs, readings)
        inputs, first_dates = tuple(ordered), model.inputs.first_dates
    roles: dict[str, Any] = {"sigma": sigma, "weight": weight, "by": earlier.by, FIRST_DATES: first_dates}
    source = Columns(str(data), inputs, readings, **asdict(dialect), **roles)
    input_labels = model.inputs.labels if start else read_labels(source, label_columns(checked.law, inputs))
    if input_labels:
        given[LABELS] = input_labels
    read = read_groups(replace(source, labels=input_labels))
    known = Inputs(inputs, next(iter(read.values())).rows.first_dates, input_labels)
    to = None
    if end is not None:
        to = _forecast_end(end, known, dialect.date_order, [each.samples for each in read.values()])
    groups = [labels for labels, group in read.items() if any(labels) or group.samples.size]  # not rows of notes
    fitters = _fitters(earlier, groups, given)
    fitted = _fit_groups(fitters, {labels: fitters[labels].usable(read[labels].samples) for labels in groups})
    _check_ungrown(earlier, fitted, given)

    record = known.settings(label)
    curves = {key: each.model.changed(settings={**each.model.settings, **record}) for key, each in fitted.items()}
    fitted = {key: replace(each, model=curves[key]) for key, each in fitted.items()}
    if earlier.by:
        save_groups(Groups(earlier.by, {**earlier, **curves}), output)
    else:
        models.save(curves[()], output)

    used, skipped = sum(each.samples.size for each in fitted.values()), sum(each.rows.skipped for each in read.values())
    others = ""
    if idle := sum(each.samples.size for each in read.values()) - used:
        causes = {
            "of weight 0": weight,
            "within the model's reach": start,
            "in a group not fitted": len(groups) > len(fitted),
        }
        others = f", {idle:,} " + " or ".join(cause for cause, possible in causes.items() if possible)
    among = f", of those where {dialect.where}" if dialect.where else ""
    print(f"Rows: {used:,} used, {skipped:,} skipped for a missing value{others}{among}.")
    for name, first_date in zip(inputs, known.first_dates, strict=False):
        if first_date:
            print(f"The dates in {name!r} are counted in days since {first_date}.")
    fitted = {labels: fitted[labels] for labels in in_order(list(fitted))}
    lines = lines_for_groups(fitted, earlier.by, to) if earlier.by else lines_for_one(fitted[()], checked.delta, to)
    print(*lines, sep="\n")
    what = counted(len({**earlier, **curves}), "curve") if earlier.by else "the model"
    print(f"\nSaved {what}, {f'grown from {start} with' if start else 'trained on'} all the rows used, as {output}.")
    if plot is not None:
        parts = {key + labels: part for key, whole in fitted.items() for labels, part in whole.by_label().items()}
        _save_plot(parts, [*known.of_numbers().names, label], to, plot)
