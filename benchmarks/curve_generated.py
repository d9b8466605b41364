"""`auto` on curves whose truth is known: its risk beside the peers', and how often each kind of interval holds."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import gmean

import ladder
from benchmarks import curve_peers, curve_shapes
from benchmarks.curve_data import Split
from benchmarks.curve_peers import CURVE_PEERS, GENERAL_PEERS
from benchmarks.curve_shapes import Generated
from benchmarks.guarantees import TARGETS
from benchmarks.measure import Goal, keep, show
from ladder.arrays import Floats
from ladder.problem.distribution import PowerLaw, label
from ladder.problem.scales import Scales
from ladder.problem.target import make_target

_NOISE = 0.02
_LAW = PowerLaw(Scales(1.0, 2.0, 5), 2.0)
_SHAPES_SEED, _SHAPES_REPEATS = 1, 5  # the constants were chosen with seed 0
_PLACES = 20  # at which each shape is judged, inside the data and again beyond them
_INTERVALS = ("label", "curve", "exponent", "inverse")


def _risks(text: str, samples: int, seed: int, memory: Memory) -> dict[str, float]:
    target, rng = make_target(text, 1.0), np.random.default_rng(seed)
    x, new = (rng.permutation(_LAW.sample(size, rng)[0]) for size in (samples, 20_000))
    y, new_y = label(target, x, _NOISE, rng), label(target, new, _NOISE, rng)
    rules = [_LAW.quadrature(k, 2048) for k in range(1, _LAW.scales.depth + 1)]
    points = np.concatenate([nodes.ravel() for nodes, _ in rules])
    weights = np.concatenate([p * w.ravel() for p, (_, w) in zip(_LAW.probabilities, rules, strict=True)])
    fitted, split = ladder.LadderRegressor().fit(x, y), Split(x, y, points, target(points))
    predictions = {"ladder": fitted.predict(points)}
    predictions |= {name: memory.cache(curve_peers.predict)(name, [split])[0] for name in GENERAL_PEERS}
    risks = {name: weights @ np.abs(each - split.new_y) for name, each in predictions.items()}
    return risks | {"cover": _holds(fitted.predict_interval(new, 0.9), new_y)}


def _holds(limits: tuple[Floats, Floats], values: Floats) -> float:
    return float(np.mean((limits[0] <= values) & (values <= limits[1])))


def targets(cache: Path | None) -> Iterator[Goal]:
    """The paper's setting: x of both signs from its power law, so the peers on log axes have no answer."""
    memory, cases = Memory(cache, verbose=0), itertools.product(TARGETS, (1000, 100_000), range(5))
    runs = pd.DataFrame([{"target": text, "n": n} | _risks(text, n, seed, memory) for text, n, seed in cases])
    by_case = runs.groupby(["target", "n"], sort=False).agg(gmean)
    by_case["over best"] = by_case["ladder"] / by_case[list(GENERAL_PEERS)].min(axis=1)
    by_case.loc[("all", ""), :] = overall = by_case.agg(gmean)
    show("Risk with 2% noise: geometric means of five seeds", by_case.reset_index())
    keep(by_case.reset_index(), "curves_targets")
    yield Goal("risk over the best peer's, the best chosen afresh for each case", overall["over best"], most=1.05)
    for end in ("min", "max"):
        yield Goal(f"coverage of 90% intervals, {end} over the runs", runs["cover"].agg(end), 0.85, 0.95)


def places(curve: Generated) -> dict[str, Floats]:
    low, high = curve.x[[0, -1]]
    return {"inside": np.geomspace(low, high, _PLACES), "beyond": np.geomspace(high, 2 * high, _PLACES + 1)[1:]}


def coverages(curve: Generated, model: ladder.Model, x: Floats, rng: np.random.Generator) -> dict[str, float]:
    y = curve.truth(x)
    labels = y * np.exp(curve.noise * rng.normal(size=x.size))
    found = {
        "label": _holds(model.predict_interval(x, 0.9, "extrapolate"), labels),
        "curve": _holds(model.predict_interval(x, 0.9, "extrapolate", of="curve"), y),
        "exponent": _holds(model.exponent_interval(x, 0.9, "extrapolate"), curve.exponent(x)),
    }
    held = []
    for place, height in zip(x, y, strict=True):
        with contextlib.suppress(ladder.LadderError):  # several crossings: there is no interval to judge
            held.append(_holds(model.invert_interval(height, 0.9), place))
    monotone = np.ptp(np.sign(curve.exponent(np.append(curve.x, x)))) == 0
    return found | {"inverse": float(np.mean(held)) if held and monotone else np.nan}


def _log_error(predicted: Floats, truth: Floats) -> float:
    return float(np.minimum(np.abs(np.log(np.maximum(predicted, 1e-300) / truth)), 3).mean())


def shapes(cache: Path | None) -> Iterator[Goal]:
    curves, rng = list(curve_shapes.generate(_SHAPES_SEED, _SHAPES_REPEATS)), np.random.default_rng(0)
    models = [ladder.LadderRegressor().fit(curve.x, curve.y).model_ for curve in curves]
    for where in ("inside", "beyond"):
        splits = [Split(each.x, each.y, places(each)[where], each.truth(places(each)[where])) for each in curves]
        predictions = {name: Memory(cache, verbose=0).cache(curve_peers.predict)(name, splits) for name in CURVE_PEERS}
        rows = []
        for index, (curve, model, split) in enumerate(zip(curves, models, splits, strict=True)):
            own = {"ladder": model.predict(split.new_x, "extrapolate")}
            own |= {name: each[index] for name, each in predictions.items()}
            row = {name: _log_error(each, split.new_y) for name, each in own.items()}
            rows.append(row | coverages(curve, model, split.new_x, rng))
        found = pd.DataFrame(rows, pd.Index([curve.shape for curve in curves], name="shape"))
        ratios = found[["ladder", *CURVE_PEERS]].div(found["mgcv"], axis=0).drop(columns="mgcv")
        covers = found[list(_INTERVALS)]
        table = ratios.groupby("shape", sort=False).agg(gmean).join(covers.groupby("shape").mean())
        table.loc["all"] = pd.concat([ratios.agg(gmean), covers.mean()])
        show(f"Error over mgcv's, and coverage of 90% intervals, {where} the data", table.reset_index())
        keep(table.reset_index(), f"curves_shapes_{where}")
        for name in _INTERVALS:
            yield Goal(f"{where} the data: coverage of the {name}'s intervals", covers[name].mean(), 0.85, 0.95)


def power_laws() -> Iterator[Goal]:
    """Exponents from −4 to 4, 6 to 30 points over one to four decades, and up to 1% noise."""
    rng, misses = np.random.default_rng(0), []
    for _ in range(500):
        power, x = rng.uniform(-4, 4), np.logspace(0, rng.uniform(1, 4), rng.integers(6, 31))
        noise, at = rng.choice([0, 0.001, 0.005, 0.01]), np.append(np.geomspace(1, x[-1], 50), 2 * x[-1])
        fitted = ladder.LadderRegressor().fit(x, x**power * np.exp(noise * rng.normal(size=x.size)))
        miss = np.abs(fitted.predict(at) / at**power - 1)
        misses.append({"noise": noise, "inside": miss[:-1].max(), "at twice the largest x": miss[-1]})
    worst = pd.DataFrame(misses).groupby("noise").max()
    show("The worst relative error on 500 power laws", worst.reset_index())
    for where, most in zip(worst, (0.03, 0.05), strict=True):
        yield Goal(f"power laws: the worst error {where}", worst[where].max(), most=most)


def run(cache: Path | None) -> Iterator[Goal]:
    yield from targets(cache)
    yield from shapes(cache)
    yield from power_laws()
