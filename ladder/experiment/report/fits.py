"""What a reader of a fit looks for: its law, its optimum, its forecasts and its backtest."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ladder.arrays import Floats
from ladder.errors import LadderWarning
from ladder.experiment.config.run import columns_of
from ladder.experiment.job import load_model
from ladder.experiment.measuring.held_out import Assessment, errors_by_law
from ladder.experiment.report.grid import Grid
from ladder.experiment.report.tables.table import Table, View, giving_way_to, intervals, shown, swept_view
from ladder.experiment.sheet import RunFiles, Sheet
from ladder.fitting import constants
from ladder.fitting.optimum.table import evident_optima
from ladder.fitting.plots.bands import band_of
from ladder.fitting.solution import COVERAGE, FoundLaw
from ladder.learning.fit_model import FitModel, fit_of, law_of
from ladder.learning.predictor import Predictor
from ladder.problem.samples import Samples
from ladder.problem.sources import Split
from ladder.storage.samples import read_split
from ladder.wording import counted, giving_way, listed, number, with_interval

_MOST_SHOWN = 100  # of one run's backtest, on the page
_MOST_NAMED = 6  # groups in one sentence
_MOST_OPTIMA = 24  # fits, as each takes seconds
_STEPS = 5  # of a forecast
_BUDGETS, _DECADES_BEYOND = 5, 2
_DIGITS = 4
_LEVEL_POINTS, _LEVEL_COVERAGE = 200, 0.99  # of the band that may hold a level line
_CAPTIONS = {
    "constants": "The constants of the best law, from the training rows.",
    "optimum": (
        "Where the fit to the training rows is best, with 90% intervals for each input and for a new row there. "
        f"It is given for the first {_MOST_OPTIMA} fits at most; the command “ladder optimum” answers for any other."
    ),
    "forecast": "Beyond the file's largest row, by the fit to the training rows. Intervals are for a new row.",
    "backtest": "The largest rows, which were held out, beside what the fit to the others forecast for them.",
    "laws": "Each law's weight, and its error on the held-out rows: relative where y spans decades, else absolute.",
}


@dataclass(frozen=True, eq=False)
class _Part:
    """One run's rows of a table."""

    frame: pd.DataFrame
    view: pd.DataFrame  # of text, and perhaps of fewer rows
    words: str = ""  # for a finding
    place: str = ""  # where those words apply


def _text(values: Sequence[float] | Floats | pd.Series) -> list[str]:
    return ["" if math.isnan(value) else number(float(value), _DIGITS) for value in values]


def _stated(value: float, lower: float, upper: float) -> str:
    return with_interval(value, lower, upper, level=90, fewest=3) if lower < upper else number(value, 3)


@dataclass(frozen=True, eq=False)
class RunFit:
    """A finished run's model, with its rows. Each table's method gives None if the run has no such table."""

    files: RunFiles

    @cached_property
    def model(self) -> Predictor:
        return load_model(self.files.model, self.files.run.task)

    @cached_property
    def split(self) -> Split:
        return read_split(self.files.samples)

    @cached_property
    def trial(self) -> Assessment | None:
        held_out = self.split.held_out
        return None if held_out is None else Assessment(self.model, self.split.training, held_out)

    @property
    def is_backtest(self) -> bool:
        return self.trial is not None and self.files.run.settings.split == "largest"

    def names(self, role: str) -> list[str]:
        """Those of the file's columns of x or y."""
        settings = self.files.run.settings
        return [role] if settings.data is None else columns_of(settings).of(role)

    @cached_property
    def _every_x(self) -> Floats:
        return Samples.joined([rows for rows in (self.split.training, self.split.held_out) if rows is not None]).x

    def forecast_places(self) -> Floats:
        """Out to `forecast` times as far from the origin as the file's largest x; none for several inputs."""
        factor, origin, x = self.files.run.settings.forecast, self.model.origin[0], self._every_x
        if not factor or self.trial is None or x.ndim > 1:
            return np.empty(0)
        return origin + np.geomspace(1, factor, _STEPS + 1)[1:] * (x[self.model.ruler.sizes(x).argmax()] - origin)

    def _answers(self, x: Floats, y: Floats | None = None) -> _Part:
        outputs, taken = self.names("y"), {*self.names("x"), *self.names("y")}
        inputs = pd.DataFrame(x, columns=self.names("x"))
        measured = pd.DataFrame() if y is None else pd.DataFrame(y, columns=outputs)
        names = ["forecast"] if len(outputs) == 1 else [f"forecast_{name}" for name in outputs]
        forecasts = giving_way_to(taken, pd.DataFrame(self.model.predict(x, "extrapolate"), columns=names))
        lower, upper = band_of(self.model, x) if len(outputs) == 1 else np.full((2, len(x)), np.nan)
        limits = giving_way_to(taken, pd.DataFrame({"lower": lower, "upper": upper}))
        some = np.linspace(0, len(x) - 1, min(len(x), _MOST_SHOWN)).round().astype(int)
        view = pd.concat([inputs, measured, forecasts], axis=1).iloc[some].apply(_text)
        for place, name in enumerate(self.names("x")):
            as_given = self.model.inputs.shown(place, inputs[name].to_numpy())
            if as_given.dtype.kind != "f":  # labels or dates
                inputs[name], view[name] = as_given, as_given[some]
        view["its 90% interval"] = intervals(lower[some], upper[some], _DIGITS)
        return _Part(pd.concat([inputs, forecasts, limits, measured], axis=1), view)

    def forecast(self) -> _Part | None:
        x = self.forecast_places()
        if not x.size:
            return None
        part = self._answers(x)
        _, *forecast = part.frame.iloc[-1]
        return replace(part, words=_stated(*forecast), place=f"{self.names('x')[0]} = {part.view.iloc[-1, 0]}")

    def backtest(self) -> _Part | None:
        if self.trial is None or not self.is_backtest:
            return None
        rows = self.trial.held_out[np.argsort(self.model.ruler.sizes(self.trial.held_out.x), kind="stable")]
        return self._answers(rows.x, rows.y)

    @cached_property
    def is_level(self) -> bool:
        """Whether a level line lies within the fit's band. Some law fits any rows, but there it shows nothing."""
        x = self.split.training.x
        lower, upper = fit_of(self.model).interval(x[:: 1 + len(x) // _LEVEL_POINTS], _LEVEL_COVERAGE, "curve")
        return bool(lower.max() <= upper.min())

    def meaning_of_x(self, law: FoundLaw) -> str:
        first, *others = self.names("x")
        if others or first in re.findall(r"\w+", law.formula):
            return ""
        return f", where x is {self.model.inputs.with_units([first])[0]}"

    def _law_in_words(self, law: FoundLaw) -> str:
        inputs, (output,), solution = self.names("x"), self.names("y"), fit_of(self.model).solution
        if self.is_level:
            return f"The rows do not show that {output} changes with {' or '.join(inputs)}."
        formula = (law.formula if solution.holds() is False else constants.in_a_line(law)) + self.meaning_of_x(law)
        measured = ", measured from the origin" if any(self.model.origin) else ""
        sentences = [f"{solution.headline()}{measured}: {output} = {formula}.", solution.scatter()]
        is_refuted = fit_of(self.model).options.laws and solution.holds() is False
        sentences.insert(0 if is_refuted else len(sentences), solution.verdict())
        return " ".join(filter(None, [*sentences, constants.doubts(constants.constants(law))]))

    def constants(self) -> _Part | None:
        law = law_of(self.model)
        if law is None:
            return None
        table = constants.constants(law)
        view = pd.DataFrame(constants.in_words(table))
        return _Part(table.rename_axis("constant").reset_index(), view, self._law_in_words(law))

    def laws(self) -> _Part | None:
        if law_of(self.model) is None:
            return None
        error = "backtest" if self.is_backtest else "held-out error"
        frame = constants.ranking(fit_of(self.model), errors_by_law(self.trial)).rename(columns={"backtest": error})
        return _Part(frame, frame.map(shown))

    def optimum(self) -> _Part | None:
        """For budgets out past the largest row, if the user gave a `size` or the fit has no optimum without one."""
        if not isinstance(self.model, FitModel) or self._every_x.ndim == 1 or self.model.options.labelled:
            return None
        ruler, inputs = self.model.ruler, self.names("x")
        evident = list(evident_optima(self.model.fit, self.split.training.x))
        if not evident:
            return None
        optima, given = max(evident, key=lambda pair: bool(pair[1]) == bool(ruler.formula))
        sizes = ruler.sizes(self._every_x)
        top = math.floor(math.log10(sizes.max())) + _DECADES_BEYOND if given else 0
        budgets = 10.0 ** np.arange(top - _BUDGETS + 1, top + 1)
        budgets = budgets[budgets >= sizes.min()]
        rows, remarks = [], []
        for budget in budgets.tolist() if given else [None]:
            with warnings.catch_warnings(record=True, action="always", category=LadderWarning) as caught:
                rows.append(optima.table(given, budget, COVERAGE))
            remarks.append("; ".join(str(said.message) for said in caught or () if said.category is LadderWarning))
        frame = pd.concat(rows, ignore_index=True)

        # Each input, and then y, has three columns: its value and its limits.
        triples = frame.iloc[:, : 3 * len(inputs) + 3].to_numpy(float).reshape(len(frame), -1, 3)
        names = [*inputs, self.names("y")[0]]
        view = pd.DataFrame({giving_way(f"budget, {given}", names): _text(budgets)} if given else {})
        for name, (value, lower, upper) in zip(names, triples.transpose(1, 2, 0), strict=True):
            view[name], view[f"90% interval of {name}"] = _text(value), intervals(lower, upper)
        view[giving_way("remark", names)] = remarks
        row = int(np.argmax(budgets > sizes.max())) if given else 0
        *places, height = (f"{name} = {_stated(*triple)}" for name, triple in zip(names, triples[row], strict=True))
        start = f"For {given} = {number(budgets[row])}, past the largest row, the" if given else "The"
        words = f"{start} {'highest' if optima.maximum else 'lowest'} point has {height}, at {listed(places)}."
        if given:
            frame.insert(0, giving_way("size", inputs), budgets)
        return _Part(frame, view, words if not remarks[row] else f"On the optimum: {remarks[row]}.")


def _table(name: str, grid: Grid, parts: Mapping[int, _Part], of_file: set[str]) -> Table:
    """`parts` are by the index of their run. `of_file` has the names of the file's columns of x and y."""
    frame = pd.concat([part.frame for part in parts.values()], ignore_index=True)
    view = pd.concat([part.view for part in parts.values()], ignore_index=True).fillna("")
    runs = np.repeat(list(parts), [len(part.frame) for part in parts.values()])
    swept = giving_way_to(of_file & set(frame), grid.swept(runs))
    ids = giving_way_to({*swept, *frame}, pd.DataFrame({"run_id": grid.column("run_id")[runs]}))
    keys = swept_view(grid, grid.swept(np.repeat(list(parts), [len(part.view) for part in parts.values()])))
    whole = pd.concat([swept, ids, giving_way_to(swept.columns, frame)], axis=1)
    values = {str(heading): cells.tolist() for heading, cells in view.items()}
    return Table(name, name.capitalize(), _CAPTIONS[name], whole, View(keys, values))


def _some(cases: Sequence[str]) -> str:
    more = f"; and {len(cases) - _MOST_NAMED:,} more" if len(cases) > _MOST_NAMED else ""
    return "; ".join(cases[:_MOST_NAMED]) + more


class RunFits:
    """Of one finished run of each setting, as its other seeds only split the same rows again."""

    def __init__(self, sheet: Sheet, grid: Grid) -> None:
        self._grid = grid
        self._parts: dict[str, dict[int, _Part]] = {name: {} for name in _CAPTIONS}
        self._of_file: set[str] = set()
        self._formulas: Counter[str] = Counter()
        self._holds: dict[int, bool] = {}
        self._count = 0
        for index in grid.one_of_each_setting():
            run = sheet.runs[index].run
            if run.settings.data is not None or run.recipe.method.gives_fit:
                self._add(index, RunFit(sheet.runs[index]))

    def _add(self, index: int, fit: RunFit) -> None:
        self._count += 1
        self._of_file |= {*fit.names("x"), *fit.names("y")}
        makers: dict[str, Callable[[], _Part | None]] = {
            "constants": fit.constants,
            "forecast": fit.forecast,
            "backtest": fit.backtest,
            "laws": fit.laws,
        }
        if self._count <= _MOST_OPTIMA:
            makers["optimum"] = fit.optimum
        for name, make in makers.items():
            part = make()
            if part is not None:
                self._parts[name][index] = part
        law = law_of(fit.model)
        if law is not None and not fit.is_level:
            self._formulas[law.formula + fit.meaning_of_x(law)] += 1
            holds = fit_of(fit.model).solution.holds()
            if holds is not None:
                self._holds[index] = holds

    def tables(self) -> list[Table]:
        return [_table(name, self._grid, parts, self._of_file) for name, parts in self._parts.items() if parts]

    def _laws_of_several(self) -> str:
        formula, count = self._formulas.most_common(1)[0]
        sentence = f"In {count:,} of {counted(self._count, self._grid.noun)}, the best law is {formula}."
        failing = [self._grid.name_of(index) for index, holds in self._holds.items() if not holds]
        if failing:
            return f"{sentence} The law does not hold exactly for {_some(failing)}."
        return f"{sentence} Each fit's law holds with no correction." if self._holds else sentence

    def findings(self) -> Iterator[str]:
        laws, optima, forecasts = (self._parts[name] for name in ("constants", "optimum", "forecast"))
        if self._count == 1:
            yield from (part.words for part in (*laws.values(), *optima.values()))
        elif self._formulas:
            yield self._laws_of_several()
        if forecasts:
            yield self._forecasts(forecasts)

    def _forecasts(self, parts: Mapping[int, _Part]) -> str:
        places = {part.place for part in parts.values()}
        cases = []
        for index, part in parts.items():
            name = self._grid.name_of(index)
            cases.append(
                part.words + (f" for {name}" if name else "") + (f" at {part.place}" if len(places) > 1 else "")
            )
        where = f", at {places.pop()}" if len(places) == 1 else ""
        return f"Beyond the data{where}, the forecast is {_some(cases)}."
