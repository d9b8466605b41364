"""The presets `auto` and `laws` as a scikit-learn regressor."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from ladder.arrays import Floats
from ladder.errors import LadderError
from ladder.experiment.config.settings import LAW_KEYS
from ladder.experiment.measuring.held_out import errors_by_law
from ladder.fitting import constants
from ladder.fitting.names import numbered
from ladder.fitting.optimum.table import Optima
from ladder.fitting.solution import FoundLaw
from ladder.front.api import fit_measurements
from ladder.front.inputs import checked_samples, column_name, inputs_in
from ladder.front.options import of_fixed_labels
from ladder.front.times import in_unit, time_unit
from ladder.front.trust import trial
from ladder.learning.fit_model import FitModel, by_label, explained, fit_of, label_names, warn_of_doubt
from ladder.problem.inputs import LABELS, Inputs, unmasked
from ladder.storage import models


def _keeping_masks(values: Any) -> Any:
    """The rows of a masked array, in a list, keep their masks only if they are joined as a masked array."""
    has_masked_rows = isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values))
    return np.ma.stack(values) if has_masked_rows else values


@lru_cache(maxsize=1)  # it takes a second fit
def _ranking(model: FitModel) -> pd.DataFrame:
    settings = {
        key: model.settings.get(key) for key in ("inputs", LABELS, "y_name", "origin", "limits", "monotone", *LAW_KEYS)
    }
    try:
        backtest = trial(lambda rows: fit_measurements(rows, settings), model.samples(), model.ruler, split="largest")
    except LadderError:  # too few rows
        return constants.ranking(model.fit, {})
    return constants.ranking(model.fit, errors_by_law(backtest))


class LadderRegressor(RegressorMixin, BaseEstimator):
    """A smooth curve through one feature, or a law with a smooth correction through up to six.

    Every `X` has shape (n, p), or (n,) for one feature, and may be a DataFrame or a pandas column. The methods answer
    beyond the data too. A parameter of None is chosen from the data, which suits nearly every curve. Dates are
    counted in days from the earliest in `fit`, and `invert` gives dates. One feature's durations keep the unit that
    they have in `fit`.

    Parameters
    ----------
    law : str or list of str, optional
        Formulas with unknown constants, such as ``"E + A/params**alpha"``. They call the features by their columns'
        names, or x for one and x1 … xp for several. Without any, several features get the built-in laws, and one
        gets the curve of the `auto` preset. docs/laws.md has more.
    correction : bool, default True
        Whether a law gets a smooth correction.
    errors : {"constant", "relative", "counts"}, optional
        The kind of a law's errors. With one, no row loses weight, and "constant" is ordinary least squares.
    bounds : dict, optional
        (lower, upper) for some of a law's constants, by name. An end may be None.
    start : dict, optional
        Starting values for some of them, which are seldom needed.
    size : str, optional
        A formula that says which rows of a law are the largest. By default it is the features' product.
    monotone : {"increasing", "decreasing"}, optional
        The way that the curve must go.
    limits : (float, float), optional
        The least and the greatest that y can be. Either may be None. The curve and its intervals stay between them.
    depth : int, optional
        The number of scales.
    beta : float, optional
        The ratio between one scale and the next.
    x_min, x_max : float, optional
        The range of |x| that the scales cover.
    width, radius, temperature : optional
        Limit or fix what the method would choose, as in a config. docs/auto.md says what each does.
    origin : (float, float), default (0, 0)
        The point from which x and y are measured, for scales and exponents. The curve need not pass through it.
    predictor : {"mean", "draw"}, default "mean"
        The mean of the curves that the data allow, or one of them drawn at random.
    random_state : int, RandomState or None
        Seeds the draw. The mean does not depend on it.

    Attributes
    ----------
    model_ : Model
        The trained ladder, which `ladder.save` writes to a file.
    parameters_ : DataFrame
        The best law's constants by name: their `estimate`, `standard_error`, and `lower` and `upper` limits at 90%.
        A curve of one feature has them if it follows a built-in law.
    errors_ : str
        The kind of errors under which a law was fitted, or "outcomes" for labels of 0 and 1 with no formula.
    residual_sd_ : float
        The standard deviation of that law's residuals: in y's units, in log y for relative errors, and otherwise as a
        multiple of `sigma` or of Poisson's.
    laws_ : DataFrame
        Each `law`, best first, with its `weight`, and as `backtest` its error on the largest fifth of the rows when
        it is fitted to the others.

    Examples
    --------
    >>> X = np.geomspace(0.01, 1, 200)[:, None]
    >>> fitted = LadderRegressor().fit(X, 3 * X[:, 0] ** 2)
    >>> fitted.predict([[0.5]]).round(3), fitted.exponent([[0.5]]).round(3), fitted.invert([0.75]).round(3)
    (array([0.75]), array([2.]), array([0.5]))
    >>> LadderRegressor(law="a*x**b").fit(X, 3 * X[:, 0] ** 2).parameters_["estimate"].round(3).to_dict()
    {'a': 3.0, 'b': 2.0}
    """

    __module__ = "ladder"  # the name that pickles hold, wherever this file may move

    def __init__(
        self,
        *,
        depth: int | None = None,
        beta: float | None = None,
        x_min: float | None = None,
        x_max: float | None = None,
        width: int | None = None,
        radius: float | str | None = None,
        temperature: float | str | None = None,
        origin: tuple[float, float] = (0.0, 0.0),
        predictor: str = "mean",
        random_state: Any = None,
        monotone: str | None = None,
        law: str | Sequence[str] | None = None,
        correction: bool = True,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
        start: Mapping[str, float] | None = None,
        size: str | None = None,
        limits: tuple[float | None, float | None] | None = None,
        errors: str | None = None,
    ) -> None:
        self.depth = depth
        self.beta = beta
        self.x_min = x_min
        self.x_max = x_max
        self.width = width
        self.radius = radius
        self.temperature = temperature
        self.origin = origin
        self.predictor = predictor
        self.random_state = random_state
        self.monotone = monotone
        self.law = law
        self.correction = correction
        self.bounds = bounds
        self.start = start
        self.size = size
        self.limits = limits
        self.errors = errors

    def _feature(self, X: Any, reset: bool) -> Floats:
        if not reset:
            check_is_fitted(self)
        unnamed = Inputs((), self._first_dates, self._labels)  # scikit-learn checks the columns' order
        numbers = unnamed.numbers(X) if self._first_dates or self._labels else in_unit(X, self._x_unit, "X")
        values = check_array(numbers, dtype=np.float64, ensure_2d=False, estimator=self, input_name="X")
        if values.ndim == 1 and not reset and self.n_features_in_ > 1:
            raise LadderError(
                f"X needs a column for each of {self.n_features_in_} features. Reshape your data: one point is [[a, b]]"
            )
        validate_data(self, X if values.ndim == 2 else values.reshape(-1, 1), reset=reset, skip_check_array=True)
        return values.ravel() if self.n_features_in_ == 1 else values

    def _points(self, X: Any) -> Floats:
        """The x that a question is about, with NaN where they are masked."""
        X = _keeping_masks(X)
        if not np.ma.is_masked(X):
            return self._feature(X, reset=False)
        x = self._feature(X.filled(0), reset=False)
        return np.where(X.mask.reshape(x.shape), np.nan, x)

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> "LadderRegressor":
        """Learn the curve, and return the estimator.

        Parameters
        ----------
        X, y : array_like
            The rows. NaN, infinite and masked values are refused.
        sample_weight : array_like, optional
            A row counts as this many copies of itself.
        sigma : float or array_like, optional
            The known standard deviation of each y, in y's own units.
        """
        self.__dict__.pop("model_", None)  # a fit that fails must not leave the last one's curve to answer for it
        inputs = inputs_in(X, self.law)
        self._first_dates, self._labels = inputs.first_dates, inputs.labels
        self._x_unit, self._y_unit = time_unit(X), time_unit(y)
        for name, values in {"X": X, "y": y}.items():
            if np.ma.is_masked(_keeping_masks(values)):
                raise LadderError(f"{name} has masked values: leave those rows out")
        x = self._feature(X, reset=True)
        y_name = column_name(y)
        y = in_unit(y, self._y_unit, "y")
        labels = check_array(column_or_1d(y, warn=True), dtype=np.float64, ensure_2d=False, input_name="y")
        check_consistent_length(x, labels)
        settings = self.get_params()
        state = settings.pop("random_state")
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)
        own = [X.name] if isinstance(X, pd.Series) and isinstance(X.name, str) else numbered(x[0].size)
        self._inputs = list(getattr(self, "feature_names_in_", own))
        samples = checked_samples(x, labels, sample_weight, sigma, several_inputs=x.ndim > 1)
        settings |= {"seed": seed, "inputs": self._inputs, LABELS: self._labels or None, "y_name": y_name}
        model = fit_measurements(samples, settings)
        self.model_ = model.changed(settings={**model.settings, **Inputs(first_dates=self._first_dates).settings()})
        return self

    def _law(self, attribute: str) -> FoundLaw:
        check_is_fitted(self)
        if self.model_.law is None:
            raise AttributeError(f"{attribute} needs a law, and the data follow none of the built-in ones: give law")
        return self.model_.law

    @property
    def parameters_(self) -> pd.DataFrame:
        return constants.constants(self._law("parameters_"))

    @property
    def errors_(self) -> str | None:
        self._law("errors_")
        return self.model_.fit.solution.errors

    @property
    def residual_sd_(self) -> float | None:
        self._law("residual_sd_")
        return self.model_.fit.solution.residual_sd

    def constants(self, derive: str | Sequence[str] | None = None, coverage: float = 0.9) -> pd.DataFrame:
        """The table of `parameters_`, and a row for each formula of the constants, under its text.

        Parameters
        ----------
        derive : str or list of str, optional
            Formulas such as ``"beta/(alpha + beta)"`` or ``'ec["B"]/ec["A"]'``.
        coverage : float
            The probability with which each interval should hold the true value.
        """
        check_is_fitted(self)
        return constants.with_derived(self.model_.fit, derive, coverage)

    @property
    def laws_(self) -> pd.DataFrame:
        self._law("laws_")
        return _ranking(self.model_).copy()

    def optimum(
        self,
        given: str | None = None,
        at: ArrayLike | None = None,
        coverage: float = 0.9,
        maximum: bool = False,
        fixed: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """The lowest point of the fit, or with `maximum` the highest.

        A warning says if it lies at the data's edge, or does not exist.

        Parameters
        ----------
        given : str, optional
            A formula in the features, such as ``"6*params*tokens"``, that is held at each value of `at`.
        coverage : float
            The probability with which the intervals should hold what they are for.
        fixed : dict, optional
            Features that are held at a value, such as ``{"depth": 32}``. Unless it is held, each label gets its rows.

        Returns
        -------
        DataFrame
            A row for each `at`, or one row: each feature with its ``_lower`` and ``_upper`` limit; the `prediction`
            there, with the `lower` and `upper` limit for a new y; and `extrapolated`. With `given` and several
            features, ``exponent_NAME`` and its limits are the power of `given` as which each best value grows.
        """
        check_is_fitted(self)
        names, models, tables = label_names(self.model_), by_label(self.model_), []
        inputs = [name for name in self._inputs if name not in names]
        if names and fixed:
            models = of_fixed_labels(models, names, fixed)
            fixed = {name: value for name, value in fixed.items() if name not in names}
        for labels, model in models.items():
            where = f"for {', '.join(labels)}, " if labels else ""
            table = Optima(fit_of(model), inputs, maximum).table(given, at, coverage, where, fixed)
            tables.append(pd.DataFrame([labels] * len(table), columns=names).join(table))
        return pd.concat(tables, ignore_index=True)

    def predict(self, X: ArrayLike) -> Floats:
        """The curve at each x. Beyond the data, this is its forecast."""
        x = self._points(X)
        predictions = self.model_.predict(x, outside="extrapolate")
        warn_of_doubt(self.model_, predictions)
        return explained(self.model_, x, predictions)

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9, of: str = "label") -> tuple[Floats, Floats]:
        """Lower and upper limits at each x.

        Parameters
        ----------
        coverage : float
            The probability, between 0 and 1, with which the limits should hold what they are for.
        of : {"label", "curve"}
            A new measurement of y with its noise, or the curve itself.
        """
        x = self._points(X)
        lower, upper = self.model_.predict_interval(x, coverage, outside="extrapolate", of=of)
        return explained(self.model_, x, lower), upper

    def derivative(self, X: ArrayLike) -> Floats:
        """The slope dy/dx at each x; with several features, a column for each."""
        x = self._points(X)
        return explained(self.model_, x, self.model_.derivative(x, outside="extrapolate"))

    def exponent(self, X: ArrayLike) -> Floats:
        """The local exponent, d log|y| / d log|x|, at each x. For y = a·x^b it is b everywhere.

        With several features it has a column for each.
        """
        x = self._points(X)
        return explained(self.model_, x, self.model_.exponent(x, outside="extrapolate"))

    def exponent_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper limits that should hold the exponent with probability `coverage`."""
        x = self._points(X)
        return self.model_.exponent_interval(x, coverage, outside="extrapolate")

    def invert(self, y: ArrayLike) -> Floats:
        """The x at which the curve is y, in the shape of `y`; NaN where it never is.

        An x among the data is preferred to one beyond them. Where there are several, a `LadderError` lists them.
        With labels in a law, the answer is a DataFrame with a row for each y and a column for each label.
        """
        check_is_fitted(self)
        y = unmasked(in_unit(y, self._y_unit, "y"))
        return self._by_label(y, {labels: model.invert(y) for labels, model in by_label(self.model_).items()})

    def _by_label(self, y: Floats, answers: dict[tuple[str, ...], Floats]) -> Any:
        """The one answer of a model with no labels, or else a frame of them."""
        if () in answers:
            return answers[()]
        columns = pd.MultiIndex.from_tuples(list(answers), names=label_names(self.model_))
        table = np.column_stack([np.ravel(answer) for answer in answers.values()])
        return pd.DataFrame(table, y.ravel(), columns if columns.nlevels > 1 else columns.get_level_values(0))

    def invert_interval(self, y: ArrayLike, coverage: float = 0.9, of: str = "curve") -> tuple[Floats, Floats]:
        """Lower and upper limits that should hold the x of `invert` with probability `coverage`.

        Parameters
        ----------
        of : {"curve", "label"}
            Whether y is a value of the curve itself, or one noisy reading, as of an unknown in a calibration.
        """
        check_is_fitted(self)
        y = unmasked(in_unit(y, self._y_unit, "y"))
        ends = {labels: model.invert_interval(y, coverage, of=of) for labels, model in by_label(self.model_).items()}
        lower, upper = (self._by_label(y, {labels: pair[side] for labels, pair in ends.items()}) for side in (0, 1))
        return lower, upper

    def staged_predict(self, X: ArrayLike) -> Iterator[Floats]:
        """The predictions after each level: what the scales so far say of the rest."""
        x = self._points(X)
        for depth in range(1, self.model_.depth + 1):
            yield self.model_.truncated(depth).predict(x, outside="extrapolate")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model in the file format, which every later version reads."""
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = models.to_bytes(state["model_"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model_" in state:
            state = state | {"model_": models.from_bytes(state["model_"])}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


__test__ = {"LadderRegressor": LadderRegressor.__doc__}  # doctest looks only at the classes of its own module
