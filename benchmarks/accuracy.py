"""The auto preset beside six other regressors, with one set of defaults for all data."""

import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.model_selection import KFold

import ladder
from benchmarks.guarantees import TARGETS
from benchmarks.measure import Goal, show
from ladder.arrays import Floats
from ladder.experiment.stages.peers import PEERS
from ladder.problem.distribution import PowerLaw, label
from ladder.problem.scales import Scales
from ladder.problem.target import make_target

NOISE = 0.02
# The most that the ladder's error may be, as a multiple of the best peer's or of a named one's.
_LIMITS = {
    "solar": ("best", 1.03),
    "animals": ("line through 0", 1.0),
    "isotherm": ("best", 2.0),
    "thermocouple_k": ("best", 2.0),
}


def _fit(x: Floats, y: Floats) -> ladder.LadderRegressor:
    with warnings.catch_warnings(action="ignore", category=ladder.LadderWarning):
        return ladder.LadderRegressor(random_state=0).fit(x[:, None], y)


def _covered(fitted: ladder.LadderRegressor, x: Floats, y: Floats) -> np.ndarray:
    lower, upper = fitted.predict_interval(x[:, None], 0.9)
    return (lower <= y) & (y <= upper)


def cross_validate(x: Floats, y: Floats) -> dict[str, float]:
    """Mean absolute errors pooled over five folds, and the coverage of the ladder's 90% intervals."""
    folds = []
    for train, test in KFold(5, shuffle=True, random_state=0).split(x):
        fitted = _fit(x[train], y[train])
        predictors = {"ladder": fitted.predict} | {name: fit(x[train], y[train]) for name, fit in PEERS.items()}
        errors = {name: np.abs(predict(x[test]) - y[test]) for name, predict in predictors.items()}
        folds.append(pd.DataFrame(errors | {"coverage": _covered(fitted, x[test], y[test])}))
    return pd.concat(folds).mean().to_dict()


def public(folder: Path | None) -> Iterator[Goal]:
    if folder is None:
        print("Skipped: give the folder of data sets with `make bench DATA=folder`. docs/benchmarks.md lists them.")
        return
    tables = {
        path.stem: pd.read_csv(path, usecols=[0, 1]).select_dtypes("number") for path in sorted(folder.glob("*.csv"))
    }
    pairs = {name: table.to_numpy(float).T for name, table in tables.items() if table.shape[1] == 2}
    if not pairs:
        raise SystemExit(f"{folder} has no CSV file whose first two columns are numbers")
    errors = pd.DataFrame({name: cross_validate(*pair) for name, pair in pairs.items()}).T
    errors["over best"] = errors["ladder"] / errors[list(PEERS)].min(axis=1)
    show("Mean absolute error over five folds", errors.reset_index(names="data"))
    for name, (rival, most) in _LIMITS.items():
        if name in pairs:
            row = errors.loc[name]
            ratio = row["over best"] if rival == "best" else row["ladder"] / row[rival]
            yield Goal(f"{name}: error over the {rival.replace('best', 'best peer')}'s", ratio, most=most)
    if "solar" in pairs:
        yield Goal("solar: coverage of 90% intervals", errors.loc["solar", "coverage"], 0.85, 0.95)


def _risks(text: str, samples: int, seed: int) -> dict[str, float]:
    law, target, rng = PowerLaw(Scales(1.0, 2.0, 5), 2.0), make_target(text, 1.0), np.random.default_rng(seed)
    x, new = (rng.permutation(law.sample(size, rng)[0]) for size in (samples, 20_000))
    y = label(target, x, NOISE, rng)
    rules = [law.quadrature(k, 2048) for k in range(1, law.scales.depth + 1)]
    points = np.concatenate([nodes.ravel() for nodes, _ in rules])
    weights = np.concatenate([p * w.ravel() for p, (_, w) in zip(law.probabilities, rules, strict=True)])
    fitted = _fit(x, y)
    predictors = {"ladder": fitted.predict} | {name: fit(x, y) for name, fit in PEERS.items()}
    risks = {name: weights @ np.abs(predict(points) - target(points)) for name, predict in predictors.items()}
    return risks | {"coverage": _covered(fitted, new, label(target, new, NOISE, rng)).mean()}


def generated() -> Iterator[Goal]:
    cases = itertools.product(TARGETS, (1000, 100_000), range(5))
    runs = pd.DataFrame([{"target": text, "n": n} | _risks(text, n, seed) for text, n, seed in cases])
    by_case = runs.groupby(["target", "n"], sort=False).agg(gmean)
    by_case["over best"] = by_case["ladder"] / by_case[list(PEERS)].min(axis=1)
    overall = by_case.agg(gmean)
    by_case.loc[("all", ""), :] = overall
    show("Risk with 2% noise: geometric means of five seeds", by_case.reset_index())
    yield Goal("risk over the best peer's", overall["ladder"] / overall[list(PEERS)].min(), most=1.25)
    yield Goal("risk over the best peer's, the best chosen afresh for each case", overall["over best"], most=1.25)
    for name in ("isotonic", "boosting", "5 neighbours"):
        yield Goal(f"risk over that of {name}", overall["ladder"] / overall[name], most=1)
    for end in ("min", "max"):
        yield Goal(f"coverage of 90% intervals, {end} over the runs", runs["coverage"].agg(end), 0.85, 0.95)
