"""A named law's constants: NIST's certified problems, other common laws, published fits, and coverage."""

import re
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

import ladder
from benchmarks.law_catalogue import LAWS, KnownLaw
from benchmarks.measure import Goal, show
from ladder.arrays import Floats

RESULTS = Path(__file__).parent / "results"
_CHINCHILLA = "E + A/params**alpha + B/tokens**beta"
_STARTS = 100
_MOST_SECONDS = 3.0  # for one problem's starts; stopping there can only flatter them
_CATALOGUE_SEEDS = (11, 12, 13)
_TRIALS = 120


def _fitted(law: str, x: Floats | pd.DataFrame, y: Floats, **settings: object) -> ladder.LadderRegressor:
    with warnings.catch_warnings(action="ignore", category=ladder.LadderWarning), threadpool_limits(1):
        return ladder.LadderRegressor(law=law).set_params(**settings).fit(x, y)


@dataclass(frozen=True)
class _Certified:
    law: KnownLaw
    y: Floats
    errors: Floats  # the certified standard errors

    @classmethod
    def read(cls, path: Path, formula: str) -> "_Certified":
        lines = path.read_text().splitlines()
        rows = {line.split()[0]: line.split()[-2:] for line in lines[40:60] if re.match(r"\s*b\d+ =", line)}
        table = np.loadtxt(lines[60:])
        x = table[:, 1:].squeeze()
        values, errors = np.array([rows[name] for name in KnownLaw(formula, x, []).written.constants], float).T
        y = np.log(table[:, 0]) if path.stem == "Nelson" else table[:, 0]
        return cls(KnownLaw(formula, x, values.tolist()), y, errors)

    def matched(self, table: pd.DataFrame) -> pd.DataFrame:
        """With each certified constant's row, where terms can change places: MGH17's decays, and ENSO's cycles."""
        swaps = {"b4": {"b2": "b3", "b4": "b5"}, "b7": {"b4": "b7", "b5": "b8", "b6": "b9"}}
        choices = [table]
        for pairs in swaps.values():
            swapped = table.rename(pairs | {other: name for name, other in pairs.items()}).reindex(table.index)
            if swapped["estimate"].notna().all():
                same = self.law.values(swapped["estimate"].to_numpy()), self.law.values(table["estimate"].to_numpy())
                choices += [swapped] if np.allclose(*same, rtol=1e-9) else []
        return min(choices, key=lambda choice: np.abs(choice["estimate"] / self.law.constants - 1).max())

    def random_starts(self) -> float:
        """The CPU seconds of SciPy's least squares from each of many standard normal starts."""
        rng, begun = np.random.default_rng(0), time.process_time()
        with np.errstate(all="ignore"), threadpool_limits(1):
            for start in rng.normal(size=(_STARTS, self.errors.size)):
                if time.process_time() - begun > _MOST_SECONDS:
                    break
                if np.isfinite(self.law.values(start)).all():
                    try:
                        least_squares(lambda constants: self.law.values(constants) - self.y, start)
                    except ValueError:  # it stepped to where the formula is undefined
                        continue
        return time.process_time() - begun


def _digits(ours: pd.Series, certified: Floats | list[float]) -> float:
    return float(-np.log10(np.abs(ours / certified - 1).max() + 1e-11))


def nist_row(problem: _Certified) -> dict[str, object]:
    law, begun = problem.law, time.process_time()
    constant = problem.matched(_fitted(law.formula, law.x, problem.y, errors="constant").parameters_)
    seconds = time.process_time() - begun
    alone = problem.matched(_fitted(law.formula, law.x, problem.y, errors="constant", correction=False).parameters_)
    fitted = _fitted(law.formula, law.x, problem.y)
    default, reach = problem.matched(fitted.parameters_), 2 * problem.errors
    overlap = (default["lower"] <= law.constants + reach) & (law.constants - reach <= default["upper"])
    return {
        "digits": _digits(constant["estimate"], law.constants),
        "digits of the errors": _digits(alone["standard_error"], problem.errors),
        "seconds": seconds,
        "errors by default": fitted.errors_,
        "overlap": overlap.tolist(),
        "width": ((default["upper"] - default["lower"]) / (2 * 1.645 * problem.errors)).tolist(),
    }


def nist_problems(data: Path) -> dict[str, _Certified]:
    formulas = pd.read_csv(data / "nist/formulas.csv").to_numpy()
    return {name: _Certified.read(data / f"nist/{name}.dat", formula) for name, formula in formulas}


def _nist(data: Path) -> Iterator[Goal]:
    problems = nist_problems(data)
    table = pd.DataFrame({name: nist_row(problem) for name, problem in problems.items()}).T.rename_axis("problem")
    table["seconds of SciPy's starts"] = [problem.random_starts() for problem in problems.values()]
    overlaps, widths = np.concatenate(table["overlap"].tolist()), np.concatenate(table["width"].tolist())
    table = table.assign(overlap=table["overlap"].map(np.mean), width=table["width"].map(np.median)).infer_objects()
    show("NIST's problems", table.reset_index())
    table.to_csv(RESULTS / "nist.csv", float_format="%.3g")
    yield Goal("NIST's problems that agree to 4 digits", (table["digits"] >= 4).sum(), least=len(table))
    yield Goal("fewest digits of a standard error", table["digits of the errors"].drop("Lanczos1").min(), least=2)
    ratio = table["seconds"].median() / table["seconds of SciPy's starts"].median()
    yield Goal(f"median time over that of {_STARTS} random starts", ratio, most=1)
    yield Goal("default intervals that overlap the certified ones", overlaps.mean(), least=0.95)
    yield Goal("their median width over the certified", np.median(widths), most=3)


def _huber(runs: pd.DataFrame) -> Floats:
    """log E, log A, alpha, log B and beta, by Hoffmann et al.'s loss."""
    params, tokens, loss = np.log(runs[["params", "tokens", "loss"]].to_numpy(float)).T

    def misses(point: Floats) -> Floats:
        floor, a, alpha, b, beta = point
        return np.logaddexp(floor, np.logaddexp(a - alpha * params, b - beta * tokens)) - loss

    start = least_squares(misses, [0.5, 6, 0.35, 7, 0.37]).x
    return least_squares(misses, start, loss="huber", f_scale=1e-3, max_nfev=5000).x


def _scaling_studies(data: Path) -> Iterator[Goal]:
    chinchilla = pd.read_csv(data / "surfaces/chinchilla.csv").set_axis(["params", "tokens", "loss"], axis=1)
    corpora = dict(list(pd.read_csv(data / "corpora.csv").groupby("corpus")))
    studies = {"chinchilla": chinchilla.nsmallest(len(chinchilla) - 5, "loss")}
    for name, runs in (studies | {name: corpora[name] for name in ("smollm-corpus", "fineweb-100b")}).items():
        fitted, (_, a, alpha, b, beta) = _fitted(_CHINCHILLA, runs[["params", "tokens"]], runs["loss"]), _huber(runs)
        show(name, fitted.parameters_.reset_index())
        published = (0.348, 0.366) if name == "chinchilla" else (alpha, beta)
        miss = np.abs(fitted.parameters_["estimate"][["alpha", "beta"]] - published).max()
        yield Goal(f"{name}: the larger miss of alpha and beta", miss, most=0.03)
        budget = 100 * (6.0 * runs["params"] * runs["tokens"]).max()
        size = (np.exp(a - b) * alpha / beta * (budget / 6) ** beta) ** (1 / (alpha + beta))
        ours = fitted.optimum(given="6*params*tokens", at=[budget])["params"][0]
        yield Goal(f"{name}: the best size at 100 times the budget, over the Huber fit's", ours / size, 0.85, 1.15)


def _herbicides(data: Path) -> Iterator[Goal]:
    plants = pd.read_csv(data / "herbicides.csv")
    law = "low + (high - low)/(1 + (Dose/ec[Herbicide])**h[Herbicide])"
    fitted = _fitted(law, plants[["Dose", "Herbicide"]], plants["DryMatter"], errors="constant")
    of_nls = {"ec[Bentazone]": 28.64, "ec[Glyphosate]": 66.93, "ec[Glyphosate]/ec[Bentazone]": 2.337}
    estimates = fitted.constants(list(of_nls))["estimate"]
    for name, value in of_nls.items():
        yield Goal(f"{name}, over the value from R's nls", estimates[name] / value, 0.9995, 1.0005)


def published(data: Path | None) -> Iterator[Goal]:
    if data is None:
        print("This needs --data.")
        return
    yield from _nist(data)
    yield from _scaling_studies(data)
    yield from _herbicides(data)


def _is_solved(law: KnownLaw, errors: str, rng: np.random.Generator) -> bool | None:
    """Whether the fit is as good as least squares from the true constants. None if the errors cannot be relative."""
    truth = np.array(law.constants, float)
    clean, noise = law.values(truth), rng.normal(size=len(law.x))
    if errors == "relative" and clean.min() <= 0:
        return None
    axis = np.log if errors == "relative" else np.positive
    z = axis(clean) + 0.03 * min(axis(clean).std(), 2 if errors == "relative" else np.inf) * noise

    def misses(constants: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.nan_to_num((axis(law.values(constants)) - z) / z.std(), nan=1e3, posinf=1e3, neginf=-1e3)

    least = 2 * least_squares(lambda shares: misses(shares * truth), np.ones(truth.size)).cost
    try:
        fitted = _fitted(law.formula, law.x, np.exp(z) if errors == "relative" else z, errors=errors, correction=False)
    except ladder.LadderError:
        return False
    return bool(np.sum(misses(fitted.parameters_["estimate"].to_numpy()) ** 2) <= 1.001 * least)


def catalogue() -> Iterator[Goal]:
    solved = {
        (name, errors, seed): _is_solved(law, errors, np.random.default_rng(seed))
        for name, law in LAWS.items()
        for errors in ("constant", "relative")
        for seed in _CATALOGUE_SEEDS
    }
    tried = {case: outcome for case, outcome in solved.items() if outcome is not None}
    print(f"{len(tried)} fits of {len(LAWS)} laws. Missed: {[case for case in tried if not tried[case]] or 'none'}")
    yield Goal("fits as good as least squares from the true constants", sum(tried.values()) / len(tried), least=0.98)


Noise = Callable[[Floats, np.random.Generator], Floats]


def _constant(deviation: float, y: Floats, rng: np.random.Generator) -> Floats:
    return y + deviation * rng.normal(size=y.size)


def _relative(y: Floats, rng: np.random.Generator) -> Floats:
    return y * np.exp(0.1 * rng.normal(size=y.size))


def _wild(y: Floats, rng: np.random.Generator) -> Floats:
    return _constant(3, y, rng) + 40 * rng.normal(size=y.size) * (rng.random(y.size) < 0.08)


def _counted(y: Floats, rng: np.random.Generator) -> Floats:
    return rng.poisson(y).astype(float)


def _wavy(y: Floats, rng: np.random.Generator) -> Floats:
    """A law that is only roughly true."""
    return y * np.exp(
        0.05 * np.sin(np.linspace(0, rng.uniform(7, 14), y.size) + rng.uniform(0, 7)) + 0.01 * rng.normal(size=y.size)
    )


_HILL = KnownLaw("low + (high - low)/(1 + (x/k)**h)", np.repeat(np.geomspace(0.1, 100, 8), 3), [10, 100, 3, 1.2])
_DECAY = KnownLaw("A*exp(-k*x) + c", np.linspace(0, 10, 40), [100, 0.5, 8])
_PEAK = KnownLaw("bg + A*exp(-(x - m)**2/(2*s**2))", np.arange(200.0, 260), [0.4, 30, 228, 3])
_RARE = KnownLaw("A*exp(-k*x)", np.linspace(0, 10, 60), [4, 0.4])
# Each has a formula of the constants, with its true value.
SETTINGS: dict[str, tuple[KnownLaw, Noise, str, float]] = {
    "constant": (_HILL, partial(_constant, 3), "k*9**(1/h)", 3 * 9 ** (1 / 1.2)),
    "relative": (_DECAY, _relative, "log(2)/k", np.log(2) / 0.5),
    "wild rows": (_DECAY, _wild, "A/c", 12.5),
    "counts": (_DECAY, _counted, "A/k", 200),
    "small counts": (_PEAK, _counted, "A*s*sqrt(2*pi)", 90 * np.sqrt(2 * np.pi)),
    "mostly zeros": (_RARE, _counted, "1/k", 2.5),
    "a rough law": (_DECAY, _wavy, "log(2)/k", np.log(2) / 0.5),
}


def covered(setting: str, rng: np.random.Generator) -> dict[str, float]:
    law, noise, formula, value = SETTINGS[setting]
    clean = law.values(np.array(law.constants, float))
    fitted = _fitted(law.formula, law.x, noise(clean, rng))
    table, truth = fitted.constants([formula]), [*law.constants, value]
    holds = (table["lower"] <= truth) & (truth <= table["upper"])
    shares = {"constants": holds.iloc[:-1].mean(), "derived": holds.iloc[-1]}
    for of, wanted in (("curve", clean), ("label", noise(clean, rng))):
        lower, upper = fitted.predict_interval(law.x, of=of)
        shares[of] = np.mean((lower <= wanted) & (wanted <= upper))
    return shares | {kind: fitted.errors_ == kind for kind in ("constant", "relative", "counts")}


def coverage(trials: int = _TRIALS) -> Iterator[Goal]:
    rng = np.random.default_rng(27)
    means = {name: pd.DataFrame(covered(name, rng) for _ in range(trials)).mean() for name in SETTINGS}
    table = pd.DataFrame(means).T.rename_axis("errors")
    table.loc["a rough law", ["curve", "label"]] = np.nan  # each draw departs from the law in its own way
    show(f"Coverage of 90% intervals in {trials} fits, and the errors that were chosen", table.reset_index())
    for (name, what), share in table[["constants", "derived"]].drop("a rough law").stack().items():
        yield Goal(f"coverage for {what} ({name})", share, 0.85, 0.95)
