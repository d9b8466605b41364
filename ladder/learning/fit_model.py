"""The model of `auto` and `laws`: what was kept of each scale's samples, and the `Fit` to them all."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ladder.arrays import Floats, Variable, apart, end_to_end
from ladder.errors import LadderError, LadderWarning
from ladder.fitting.options import Options
from ladder.fitting.rows import Batch, Rows
from ladder.fitting.size import SizeRuler
from ladder.fitting.solution import FoundLaw, Interval, NoSolution
from ladder.learning.level import Level
from ladder.learning.model import Model
from ladder.learning.predictor import Dilations, Predictor
from ladder.learning.questions import Outside, check_interval
from ladder.problem.inputs import FIRST_DATES, LABELS, unmasked
from ladder.problem.samples import Samples
from ladder.problem.scales import Scales

if TYPE_CHECKING:  # the solvers load SciPy, which reading a config should not
    from ladder.fitting.fit import Fit

REACH = "reach"  # the key of a grown model's settings
_FIT, _SIZES = "fit_", "_sizes"  # in the names of a file's variables
_ROW_MEANINGS = {
    "x": "the inputs of a row, from the origin",
    "y": "its y, from the origin",
    "weight": "sum of the weights of the row's samples",
    "count": "number of different samples that it stands for",
    "sigma": "known standard deviation of one of them, or NaN",
}


@dataclass(eq=False)
class FitOnDemand:
    """In memory only the last level's fit is needed, so the others are made if they are asked for."""

    batches: Sequence[Batch]
    options: Options
    made: "Fit | None" = None

    def __call__(self) -> "Fit":
        from ladder.fitting.fit import Fit
        from ladder.fitting.solve import solve

        if self.made is None:
            try:
                self.made = solve(self.batches, self.options)
            except LadderError as error:  # the lowest scales may have too few rows
                self.made = Fit(NoSolution(str(error)), self.options)
        return self.made


@dataclass(frozen=True, eq=False)
class Stage:
    """What h_0 or one level added, and the fit to all the samples so far."""

    batch: Batch
    fit: FitOnDemand
    level: Level
    is_recorded: bool = False  # whether `level` has what only the fit can tell


def _recorded(below: Stage, stage: Stage) -> Level:
    if stage.is_recorded or not stage.fit.options.is_quick:
        return stage.level
    solution, rows = stage.fit().solution, stage.batch.rows
    effort, earlier = solution.effort, below.fit().solution.effort
    if effort is None or earlier is None:
        return stage.level
    log_partition = effort.log_evidence - earlier.log_evidence  # Z_k is the density of these labels given those below
    record = replace(stage.level.record, log_partition=log_partition, log_evidence=log_partition)
    if not rows.size:
        return Level(record=record)
    loss = float(np.average(np.abs(solution.predict(rows.x) - rows.y), weights=rows.weight))
    return Level(width=effort.pieces, radius=effort.push, record=replace(record, training_loss=loss))


@Model.register  # every trained thing passes `isinstance(…, ladder.Model)`
@dataclass(frozen=True, eq=False)
class FitModel(Predictor):
    """Its `state` has a stage for h_0 and one for each level. h_k is the dilation at γ_k of the last stage's fit."""

    scales: Scales
    state: tuple[Stage, ...] = field(repr=False)
    origin: tuple[float, float] = (0.0, 0.0)
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def fit(self) -> "Fit":
        return self.state[-1].fit()

    @property
    def law(self) -> FoundLaw | None:
        """The best law with its constants, unless this is a curve that follows none."""
        return self.fit.law

    @property
    def options(self) -> Options:
        return self.state[-1].fit.options

    @property
    def ruler(self) -> SizeRuler:
        return self.options.ruler

    @property
    def depth(self) -> int:
        return len(self.state) - 1

    @property
    def reach(self) -> float:
        """Where its scales end, or its data if it has grown: one more scale may span many decades."""
        return min(super().reach, self.settings.get(REACH) or np.inf)

    @property
    def frontier(self) -> float:
        batch = Batch.joined([stage.batch for stage in self.state])
        if not batch.rows.size:
            return self.reach
        x = np.array([batch.least_x, batch.greatest_x]) if self.ruler.is_plain else batch.rows.x
        return min(just_above(self.ruler.sizes(x + self.origin[0])), self.reach)

    @property
    def base_record(self) -> Level:  # type: ignore[override]
        return self.state[0].level

    @cached_property
    def levels(self) -> tuple[Level, ...]:  # type: ignore[override]
        return tuple(map(_recorded, self.state, self.state[1:]))

    @property
    def counts(self) -> list[int]:
        return [stage.level.count for stage in self.state[1:]]

    def with_count(self, count: int) -> Self:
        return self

    def samples(self) -> Samples:
        """Its rows, to be fitted again."""
        rows = Rows.joined([stage.batch.rows for stage in self.state])
        weight = None if (rows.weight == 1).all() else rows.weight
        sigma = None if np.isnan(rows.sigma).any() else rows.sigma
        return Samples(rows.x + self.origin[0], rows.y + self.origin[1], weight, sigma)

    def by_label(self) -> dict[tuple[str, ...], Self]:
        """If some inputs hold labels: for each label, a model of the other inputs that answers as this one does."""
        inputs, last = self.inputs.of_numbers(), self.state[-1]
        settings = {**self.settings, "inputs": inputs.names, FIRST_DATES: inputs.first_dates, LABELS: ()}
        if "columns" in settings:
            settings["columns"] = [*inputs.names, settings["columns"][-1]]
        models = {}
        for labels, fit in self.fit.by_label().items():
            stage = replace(last, fit=FitOnDemand((), fit.options, fit))
            models[labels] = replace(self, state=(*self.state[:-1], stage), settings=settings)
        return models

    def advanced(self, batch: Batch, options: Options, level: Level) -> Self:
        """With one more stage. Without new rows, the fit stays as it is."""
        fit = FitOnDemand([*(stage.batch for stage in self.state), batch], options)
        if self.state and not batch.rows.size:
            fit = self.state[-1].fit
        return replace(self, state=(*self.state, Stage(batch, fit, level)))

    def merged(self) -> Self:
        """With the last stage as a part of the one before it."""
        *lower, earlier, last = self.state
        batch = Batch.joined([earlier.batch, last.batch])
        fit = FitOnDemand([*(stage.batch for stage in lower), batch], last.fit.options)
        level = Level(count=earlier.level.count + last.level.count, temperature=last.level.record.temperature)
        return replace(self, state=(*lower, Stage(batch, fit, level)))

    def truncated(self, depth: int) -> Self:
        return replace(self, state=self.state[: len(self.state[1:][:depth]) + 1])

    def on_scales(self, scales: Scales) -> Self:
        return replace(self, scales=scales)

    @property
    def dilations(self) -> Dilations | None:
        return self if self.ruler.is_plain else None

    def outputs(self, position: Floats, depth: int) -> Iterator[Floats]:
        return (self.output(position, k) for k in range(min(depth, self.depth) + 1))

    def output(self, position: Floats, depth: int) -> Floats:
        gamma = self.scales.gammas[min(depth, self.depth)]
        return self.fit.solution.predict(gamma * np.ravel(position)).reshape(np.shape(position)) / gamma

    def _asked(self, x: ArrayLike, outside: Outside) -> tuple[Floats, tuple[int, ...], tuple[int, ...]]:
        """The points in a list; the shape of one answer for each point; and that of one for each of its inputs."""
        given = self.inputs.numbers(x)
        return self.served(given, outside), self.ruler.arrangement(given), given.shape

    def predict(self, x: ArrayLike, outside: Outside = "raise", early_exit: bool = True) -> Floats:
        points, by_point, _ = self._asked(x, outside)
        return self.fit.predict(points).reshape(by_point)

    def predict_interval(
        self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise", of: str = "label"
    ) -> Interval:
        check_interval(coverage, of)
        points, by_point, _ = self._asked(x, outside)
        return _shaped(self.fit.interval(points, coverage, of), by_point)

    def derivative(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        points, _, by_input = self._asked(x, outside)
        return self.fit.derivative(points).reshape(by_input)

    def exponent(self, x: ArrayLike, outside: Outside = "raise") -> Floats:
        points, _, by_input = self._asked(x, outside)
        return self.fit.exponent(points).reshape(by_input)

    def exponent_interval(self, x: ArrayLike, coverage: float = 0.9, outside: Outside = "raise") -> Interval:
        check_interval(coverage)
        points, _, by_input = self._asked(x, outside)
        return _shaped(self.fit.exponent_interval(points, coverage), by_input)

    def extrapolates(self, x: ArrayLike) -> np.ndarray:
        points, by_point, _ = self._asked(x, "extrapolate")
        return self.fit.extrapolates(points).reshape(by_point)[()]

    def invert(self, y: ArrayLike) -> Floats:
        return self.inputs.as_given(self.fit.invert(unmasked(y).ravel()).reshape(np.shape(y)))

    def invert_interval(self, y: ArrayLike, coverage: float = 0.9, of: str = "curve") -> Interval:
        check_interval(coverage, of)
        lower, upper = _shaped(self.fit.invert_interval(unmasked(y).ravel(), coverage, of), np.shape(y))
        return self.inputs.as_given(lower), self.inputs.as_given(upper)

    def state_variables(self) -> dict[str, Variable]:
        """Every stage's rows; and every stage's fit if fits are quick, or else the last one's."""
        batches = [stage.batch for stage in self.state]
        rows, inputs = Rows.joined([batch.rows for batch in batches]), ("input",) * (self.ruler.columns > 1)
        kept = list(range(len(self.state))) if self.options.is_quick else [self.depth]
        fits = [{_FIT + name: value for name, value in self.state[k].fit().variables().items()} for k in kept]
        variables = {
            "rows": Variable(("stage",), [batch.rows.size for batch in batches], "rows that h_0 or the level added"),
            "least_x": Variable(("stage", *inputs), [batch.least_x for batch in batches], "its samples' least x"),
            "greatest_x": Variable(("stage", *inputs), [batch.greatest_x for batch in batches], "and their greatest"),
            "fitted": Variable(("fit",), kept, "the stage of each fit; stage 0 is h_0"),
        }
        for name, meaning in _ROW_MEANINGS.items():
            variables[name] = Variable(("row", *inputs) if name == "x" else ("row",), getattr(rows, name), meaning)
        return variables | end_to_end(fits, "fit", _SIZES)

    @classmethod
    def restored(cls, model: Predictor, state: Mapping[str, np.ndarray], options: Options) -> Self:
        """The reverse of `state_variables`, with the scales, records and settings of `model`."""
        from ladder.fitting.fit import Fit

        no_rows = {name: np.empty(0) for name in _ROW_MEANINGS} | {"x": np.empty((0, *state["least_x"].shape[1:]))}
        rows = Rows(*(state.get(part.name, no_rows[part.name]) for part in fields(Rows)))
        edges = np.append(0, np.cumsum(state["rows"]))
        of_fits = {name.removeprefix(_FIT): values for name, values in state.items() if name.startswith(_FIT)}
        fits = dict(zip(state["fitted"].tolist(), apart(of_fits, state["fitted"].size, _SIZES), strict=True))
        batches, stages = [], []
        for k, level in enumerate(model.records):
            batches.append(Batch(rows[edges[k] : edges[k + 1]], state["least_x"][k], state["greatest_x"][k]))
            made = Fit.restored(fits[k], options) if k in fits else None
            stages.append(Stage(batches[-1], FitOnDemand(tuple(batches), options, made), level, is_recorded=True))
        return cls(model.scales, tuple(stages), model.origin, model.settings)


def just_above(sizes: Floats) -> float:
    """The end of a range that holds these sizes, however they are rounded."""
    return float(sizes.max()) * (1 + 1e-9)


def fit_of(model: Predictor) -> "Fit":
    """That of a model from `auto` or `laws`."""
    if not isinstance(model, FitModel):
        raise LadderError("this needs a smooth curve or a law, as `ladder fit` and preset auto give")
    return model.fit


def law_of(model: Predictor) -> FoundLaw | None:
    """The best law of any model that has one."""
    return model.law if isinstance(model, FitModel) else None


def label_names(model: Predictor) -> list[str]:
    """Those of the inputs that hold labels."""
    return [model.options.inputs[place] for place in model.options.labelled] if isinstance(model, FitModel) else []


def by_label(model: Predictor) -> Mapping[tuple[str, ...], Predictor]:
    """As `FitModel.by_label`, but a model with no labels is itself, under ()."""
    return model.by_label() if isinstance(model, FitModel) and label_names(model) else {(): model}


def rows_by_label(model: Predictor, samples: Samples) -> dict[tuple[str, ...], Samples]:
    """The samples for each model of `by_label`, which may be none."""
    labelled = model.ruler.labelled
    if not labelled:
        return {(): samples}
    x = np.delete(samples.x, labelled, axis=1)
    plain = replace(samples, x=x[:, 0] if x.shape[1] == 1 else x)
    texts = np.column_stack([model.inputs.shown(place, samples.x[:, place]) for place in labelled])
    return {labels: plain[(texts == labels).all(axis=1)] for labels in by_label(model)}


def warn_of_doubt(model: Predictor, predictions: Floats) -> None:
    """If any of the model's predictions passes a ceiling that y may have."""
    doubt = model.fit.doubt(predictions) if isinstance(model, FitModel) else None
    if doubt:
        warnings.warn(doubt, LadderWarning, stacklevel=3)


def why_empty(model: Predictor, x: Floats) -> str:
    """Why the model predicts NaN at some of these points, or nothing."""
    return model.fit.solution.why_empty(x - model.origin[0]) if isinstance(model, FitModel) else ""


def explained(model: Predictor, x: Floats, answers: Floats) -> Floats:
    """The model's answers at x, with a warning that says why if some are empty."""
    reason = why_empty(model, x) if np.isnan(answers).any() else ""
    if reason:
        warnings.warn(reason, LadderWarning, stacklevel=3)
    return answers


def _shaped(interval: Interval, shape: tuple[int, ...]) -> Interval:
    return interval[0].reshape(shape), interval[1].reshape(shape)
