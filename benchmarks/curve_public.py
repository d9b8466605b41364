"""`auto` beside its peers on public curves: inside the data, at the largest x, and on learning curves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import gmean

import ladder
from benchmarks import curve_peers
from benchmarks.curve_data import FURTHER_SETS, SETS, Case, learning_cases, set_cases
from benchmarks.curve_peers import CURVE_PEERS, GENERAL_PEERS
from benchmarks.measure import Goal, keep, show
from ladder.arrays import Floats

_CAP = 3.0  # on each |log(prediction/y)|; a prediction that is not positive gets it too
_BEST_GENERAL = "best of six"
_TITLES = {"inside": "inside the data", "largest": "the largest 15% held out"}


@dataclass(frozen=True)
class Options:
    data: Path | None = None
    cache: Path | None = None
    tuned_only: bool = False


def errors(case: Case, predictions: list[Floats]) -> dict[str, float]:
    """On the held-out rows with x, y > 0, where every peer has an answer."""
    x, y = (np.concatenate([getattr(split, name) for split in case.splits]) for name in ("new_x", "new_y"))
    predicted, positive = np.concatenate(predictions), (x > 0) & (y > 0)
    terms = np.minimum(np.abs(np.log(np.maximum(predicted[positive], 1e-300) / y[positive])), _CAP)
    return {
        "log": terms.mean(),
        "rmsle": np.sqrt(np.mean(terms**2)),
        "absolute": np.abs(predicted - y)[positive].mean(),
    }


def own_errors(case: Case) -> dict[str, float]:
    predictions, covered = [], []
    for split in case.splits:
        fitted = ladder.LadderRegressor().fit(split.x, split.y)
        lower, upper = fitted.predict_interval(split.new_x, 0.9)
        predictions.append(fitted.predict(split.new_x))
        covered.append((lower <= split.new_y) & (split.new_y <= upper))
    return errors(case, predictions) | {"cover": np.concatenate(covered).mean()}


def _measure(cases: list[Case], options: Options) -> pd.DataFrame:
    """A row for each case, and a column for each measure and method."""
    cached = Memory(options.cache, verbose=0).cache
    peers: dict[str, Callable[..., list[Floats]]] = {
        name: partial(cached(curve_peers.predict), name) for name in CURVE_PEERS | GENERAL_PEERS
    }
    measured = {"ladder": [own_errors(case) for case in cases]}
    for name, peer in peers.items():
        predictions = iter(peer([split for case in cases for split in case.splits]))
        measured[name] = [errors(case, [next(predictions) for _ in case.splits]) for case in cases]
    index = pd.MultiIndex.from_tuples(
        [("tuned" if case.tuned else "untouched", case.name) for case in cases], names=["part", "data"]
    )
    tables = {name: pd.DataFrame(rows, index) for name, rows in measured.items()}
    tables[_BEST_GENERAL] = pd.concat([tables.pop(name) for name in GENERAL_PEERS]).groupby(index.names).min()
    return pd.concat(tables, axis=1).swaplevel(axis=1)


def _by_part(table: pd.DataFrame, average: Callable[[pd.Series], float]) -> pd.DataFrame:
    averages = table.groupby("part").agg(average)
    averages.loc["all"] = table.agg(average)
    return averages


def _cases(cases: Iterator[Case], setting: str, options: Options) -> list[Case]:
    return [case for case in cases if case.setting == setting and (case.tuned or not options.tuned_only)]


def _sets(setting: str, folder: Path, options: Options) -> Iterator[Goal]:
    measured, title = _measure(_cases(set_cases(SETS, folder), setting, options), options), _TITLES[setting]
    ratios = {
        name: measured[name].div(measured[name, "mgcv"], axis=0).drop(columns="mgcv") for name in ("log", "absolute")
    }
    cover = measured["cover", "ladder"]
    extra = {"mgcv's error": measured["log", "mgcv"], "ladder's MAE": measured["absolute", "ladder"]}
    extra |= {"mgcv's MAE": measured["absolute", "mgcv"], "cover": cover}
    by_set = ratios["log"].assign(**extra).reset_index()
    show(f"Error over mgcv's, {title}", by_set)
    if not options.tuned_only:
        keep(by_set, f"curves_{setting}")
    means = _by_part(ratios["log"], gmean).assign(cover=_by_part(cover.to_frame("cover"), pd.Series.mean))
    show("Its geometric means", means.reset_index())
    show("The same for mean absolute error", _by_part(ratios["absolute"], gmean).reset_index())
    yield Goal(f"{title}: error over mgcv's", means.loc["all", "ladder"], most=0.97 if setting == "inside" else 0.95)
    yield Goal(f"{title}: coverage of 90% intervals", cover.mean(), 0.85, 0.95)
    if setting == "inside":
        yield Goal(f"{title}: error over mgcv's on the worst set", ratios["log"]["ladder"].max(), most=1.2)


def _learning(folder: Path, options: Options) -> Iterator[Goal]:
    covers, tables = [], {}
    for setting in ("image", "language", "training"):
        measured = _measure(_cases(learning_cases(folder), setting, options), options)
        means = _by_part(measured["rmsle"].assign(cover=measured["cover", "ladder"]), pd.Series.mean)
        show(f"Mean RMSLE on the {setting} curves", means.reset_index())
        show("Mean absolute error", _by_part(measured["absolute"], pd.Series.mean).reset_index())
        tables[setting] = means
        most = 0.028 if setting == "image" else means.loc["all", "mgcv"]
        yield Goal(f"{setting} curves: mean RMSLE", means.loc["all", "ladder"], most=most)
        if setting == "training" and not options.tuned_only:
            own, peer = means.loc["untouched", ["ladder", "mgcv"]]
            yield Goal("untouched training curves: mean RMSLE", own, most=peer)
        covers += list(measured["cover", "ladder"])
    if not options.tuned_only:
        keep(pd.concat(tables, names=["curves", "part"]).reset_index(), "curves_learning")
    yield Goal("learning curves: coverage of 90% intervals", float(np.mean(covers)), 0.85, 0.95)


def _further(folder: Path, options: Options) -> None:
    rows = {}
    for setting, title in _TITLES.items():
        measured = _measure(_cases(set_cases(FURTHER_SETS, folder), setting, options), options)
        ratios = measured["log"].div(measured["log", "mgcv"], axis=0).drop(columns="mgcv")
        rows[title] = {**ratios.agg(gmean), "cover": measured["cover", "ladder"].mean()}
    show("Error over mgcv's on the further tuned sets", pd.DataFrame(rows).T.reset_index(names="setting"))


def run(options: Options) -> Iterator[Goal]:
    if options.data is None:
        print("Skipped: give the folder of data sets with `make bench DATA=folder`; see docs/benchmarks-curves.md.")
        return
    yield from _learning(options.data, options)
    for setting in _TITLES:
        yield from _sets(setting, options.data, options)
    _further(options.data, options)
