"""Laws on generated data: a named law's error, the ranking of two, the coverage of intervals, and speed."""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.stats import sem
from threadpoolctl import threadpool_limits

import ladder
from benchmarks.curve_families import draw
from benchmarks.law_peers import published_fit
from benchmarks.law_public import CHINCHILLA_LAW
from benchmarks.measure import Goal, race, show
from ladder.arrays import Floats
from ladder.fitting.law.written import Written
from ladder.fitting.measures import errors

_CURVES, _RANKINGS, _STUDIES = 200, 100, 200
_SEED = 20
_NEW_RUNS = 20  # among the data, and as many again with ten times the parameters and tokens
_BUDGETS = {"inside": 1e19, "beyond": 1e22}

# Each family's law, and its true constants from those that the family draws.
_NAMED: dict[str, tuple[str, Callable[..., list[float]]]] = {
    "overhead": ("c + a*x**b", lambda b, k: [k**b, 1, b]),
    "two terms": ("a*x**b + c*x**d", lambda a, c, k: [k**-a, a, k ** -(a + c), a + c]),
    "datum": ("a*(x - d)**b", lambda d, b: [1, d, b]),
    "tail": ("a*(exp(-k*x) - exp(-m*x))", lambda k, m: [1, k, m * k]),
    "ceiling": ("f + a/(1 + (k/x)**h)", lambda k, h, f: [f, 1, k, h]),
    "floor": ("c + a*x**b", lambda a, f: [f, 1, -a]),
    "n log n": ("a*x*log(b*x)", lambda: [1, 2e4]),
    "power": ("a*x**b", lambda a: [1, a]),
    "gentle power": ("a*x**b", lambda a: [1, a]),
    "broken": ("A*x**a*(1 + (x/k)**4)**(c/4)", lambda a, c, k, way: [1, a, k, np.sign(way) * c]),
    "warm-up": ("c + A/(1 + b*x)**a + B/(1 + (x/k)**4)", lambda a, k: [3, 5, 100, a, 2.5, k]),
}


def _rmsle(predicted: Floats, y: Floats) -> float:
    """A forecast that is undefined counts as the worst."""
    return float(np.sqrt(np.mean(errors(np.nan_to_num(predicted), y, relative=True) ** 2)))


def _from_the_truth(law: Written, truth: list[float], x: Floats, y: Floats, new_x: Floats) -> Floats:
    with np.errstate(all="ignore"):
        best = least_squares(lambda constants: np.log(law(x, *constants)[0] / y), truth, x_scale="jac").x
        return np.asarray(law(new_x, *best)[0])


def _named_laws() -> Iterator[Goal]:
    rows = []
    for family, (law, truth) in _NAMED.items():
        found = []
        for each in draw(family, _CURVES, _SEED):
            fitted = ladder.LadderRegressor(law=law).fit(each.x, each.y)
            ideal = _from_the_truth(Written(law, ("x",)), truth(**each.constants), each.x, each.y, each.new_x)
            lower, upper = fitted.predict_interval(each.new_x)
            covered = np.mean((lower <= each.new_y) & (each.new_y <= upper))
            found.append([_rmsle(fitted.predict(each.new_x), each.new_y), _rmsle(ideal, each.new_y), covered])
        ours, theirs, covered = np.mean(found, axis=0)
        ratio_error = sem([own - ours / theirs * other for own, other, _ in found]) / theirs
        rows.append([family, law, ours, theirs, ours / theirs, ratio_error, covered])
    table = pd.DataFrame(rows, columns=["family", "law", "ladder", "from the truth", "ratio", "its error", "coverage"])
    show(f"The named law's forecast: mean RMSLE of {_CURVES} curves", table)
    yield Goal("the named law's error over least squares from the truth, worst family", table["ratio"].max(), most=1.3)
    yield Goal("coverage of those forecasts", table["coverage"].mean(), 0.85, 0.95)


def _rankings() -> Iterator[Goal]:
    laws, rng, x = ["a*x*log(x)", "a*x**2"], np.random.default_rng(_SEED), np.geomspace(100, 1e4, 10)
    for law, truth in zip(laws, (x * np.log(x), x**2), strict=True):
        noisy = (1e-8 * truth * np.exp(0.2 * rng.normal(size=x.size)) for _ in range(_RANKINGS))
        right = sum(ladder.LadderRegressor(law=laws).fit(x, y).laws_["law"][0] == law for y in noisy)
        yield Goal(f"of {_RANKINGS} trials with 20% noise, those that rank {law} first", right, least=95)


@dataclass(frozen=True)
class _Study:
    """A made-up scaling study that follows Chinchilla's form."""

    constants: Floats  # E, A, alpha, B, beta
    noise: float

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> "_Study":
        return cls(np.array([1.8, 480, 0.35, 2100, 0.37]) * np.exp(0.05 * rng.normal(size=5)), rng.uniform(0.003, 0.02))

    def runs(self, count: int, rng: np.random.Generator, factor: float = 1.0) -> tuple[pd.DataFrame, Floats, Floats]:
        """The inputs, the true loss and the measured one."""
        params = factor * 10 ** rng.uniform(7.5, 9.5, count)
        tokens = params * 10 ** rng.uniform(0.3, 2.3, count)
        floor, a, alpha, b, beta = self.constants
        loss = floor + a / params**alpha + b / tokens**beta
        return (
            pd.DataFrame({"params": params, "tokens": tokens}),
            loss,
            loss * np.exp(self.noise * rng.normal(size=count)),
        )

    def best_size(self, compute: Floats) -> Floats:
        _, a, alpha, b, beta = self.constants
        return (a * alpha / (b * beta) * (compute / 6) ** beta) ** (1 / (alpha + beta))


def _covered(law: str | None, rng: np.random.Generator) -> dict[str, float]:
    def share(lower: Floats, truth: Floats, upper: Floats) -> float:
        return float(np.mean((lower <= truth) & (truth <= upper)))

    study = _Study.drawn(rng)
    x, _, y = study.runs(int(rng.integers(25, 80)), rng)
    fitted, found = ladder.LadderRegressor(law=law).fit(x, y), {}
    if law is not None:
        found["constants"] = share(fitted.parameters_["lower"], study.constants, fitted.parameters_["upper"])
    for (where, budget), factor in zip(_BUDGETS.items(), (1, 10), strict=True):
        new_x, loss, new_y = study.runs(_NEW_RUNS, rng, factor)
        for what, of, truth in (("a new run", "label", new_y), ("the surface", "curve", loss)):
            lower, upper = fitted.predict_interval(new_x, 0.9, of)
            found[f"{what}, {where}"] = share(lower, truth, upper)
        best = fitted.optimum(given="6*params*tokens", at=budget)
        found[f"the optimum, {where}"] = share(
            best["params_lower"], study.best_size(np.array(budget)), best["params_upper"]
        )
    return found


def _peak_covered(law: str | None, rng: np.random.Generator) -> dict[str, float]:
    """A hump of one input, whose peak is at 1/k."""
    k, x = rng.uniform(0.5, 2), np.geomspace(0.05, 6, int(rng.integers(15, 60)))
    y = x * np.exp(-k * x + rng.uniform(0.01, 0.05) * rng.normal(size=x.size))
    best = ladder.LadderRegressor(law=law).fit(x, y).optimum(maximum=True).iloc[0]
    return {"the peak of a curve": float(best["x_lower"] <= 1 / k <= best["x_upper"])}


def _coverage() -> Iterator[Goal]:
    columns = {}
    for name, surface, curve in (("named law", CHINCHILLA_LAW, "a*x**b*exp(-k*x)"), ("no law named", None, None)):
        rng = np.random.default_rng(_SEED)
        columns[name] = pd.DataFrame(_covered(surface, rng) | _peak_covered(curve, rng) for _ in range(_STUDIES)).mean()
    table = pd.DataFrame(columns).reindex(columns["named law"].index)
    show(f"Coverage of 90% intervals in {_STUDIES} studies", table.rename_axis("interval for").reset_index())
    for (what, name), covered in table.stack().dropna().items():
        yield Goal(f"coverage for {what} ({name})", covered, 0.85, 0.95)


def _quietly(*benchmarks: Iterator[Goal]) -> Iterator[Goal]:
    with warnings.catch_warnings(action="ignore", category=ladder.LadderWarning), threadpool_limits(1):
        return iter([goal for each in benchmarks for goal in each])


def named() -> Iterator[Goal]:
    return _quietly(_named_laws(), _rankings())


def coverage() -> Iterator[Goal]:
    return _quietly(_coverage())


def _peak_memory(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def speed() -> Iterator[Goal]:
    rng = np.random.default_rng(_SEED)
    study = _Study.drawn(rng)
    tables = {count: study.runs(count, rng) for count in (250, 10**4, 10**5)}
    rows = []
    with threadpool_limits(1):
        x, _, y = tables[250]
        (published,) = race(lambda: published_fit(x.to_numpy(), y), rounds=1, clock=time.process_time)
        for name, law in (("built-in laws", None), ("Chinchilla's form", CHINCHILLA_LAW)):
            fits = [partial(ladder.LadderRegressor(law=law).fit, x, y) for x, _, y in tables.values()]
            seconds, megabytes = race(*fits, rounds=2, clock=time.process_time), list(map(_peak_memory, fits))
            rows += [[name, *row] for row in zip(tables, seconds, megabytes, strict=True)]
            yield Goal(f"{name}: time for 250 rows over that of 4,500 starts", seconds[0] / published, most=0.1)
            yield Goal(f"{name}: time for 1e5 rows over 1e4", seconds[2] / seconds[1], most=12)
            yield Goal(f"{name}: memory for 1e5 rows over 1e4", megabytes[2] / megabytes[1], most=12)
    rows.append(["the published fit's 4,500 starts", 250, published, np.nan])
    show("One fit", pd.DataFrame(rows, columns=["fit", "rows", "CPU seconds", "peak MB"]))
