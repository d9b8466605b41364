"""Do the certificate and the bounds hold, and by how much? The tests run a part of this."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Goal, show
from examples.table_layer.table_layer import TableFamily
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.learning.evaluation import evaluate
from ladder.learning.layers import FamilyFactory
from ladder.learning.training import train_levels
from ladder.problem.rungs import decompose
from ladder.theory.certificate import certify_scales, loss_caps
from ladder.theory.table import bound_table

DELTA = 0.05
TARGETS = ("tanh(x)", "exp(x)-1", "atan(2*x)", "x + sin(5*x)/10")


def measure(family: FamilyFactory | None = None, **settings: Any) -> dict[str, Any]:
    """One run in memory: its settings, risks, bounds and certificate, the last also with every ι_k set to 0."""
    run = resolve(Settings(**settings))
    recipe = run.recipe if family is None else replace(run.recipe, layer=family)
    law, facts = run.distribution, decompose(run.target, run.scales)
    x, plans = law.sample(run.size, np.random.default_rng(run.settings.seed))[0], run.plans(facts, recipe)
    model = train_levels(run.untrained(), x, run.target(x), recipe, plans)
    found = evaluate(model, run.target, law)
    caps = loss_caps(model, run.target, found.error_before_level, 0.0)
    certificates = {
        name: law.probabilities @ certify_scales(model, x, run.target(x), caps, DELTA, information)
        for name, information in (("certificate", None), ("without_information", [0.0] * model.depth))
    }
    bounds = {name: bound.value for name, bound in bound_table(model, plans, law, facts, run.size, 0.0).items()}
    return settings | {"risk": found.risk, "chained_risk": found.chained_risk} | certificates | bounds


def grid(targets: Sequence[str], alphas: Sequence[float], sizes: Sequence[int], seeds: int) -> pd.DataFrame:
    """No two runs share a seed, so their failures are independent."""
    cases = itertools.product(targets, alphas, sizes, (None, 0, "corollary2", "corrected"), range(seeds))
    rows = [
        measure(target=target, alpha=alpha, samples=n, temperature=heat, seed=seed, depth=4, width=32, budget=200)
        for seed, (target, alpha, n, heat, _) in enumerate(cases)
    ]
    return pd.DataFrame([row | {"temperature": str(row["temperature"]).replace("None", "tight's")} for row in rows])


def corrected_margins(runs: pd.DataFrame) -> pd.Series:
    """bound_corrected over the mean risk, for each setting under the corrected schedule."""
    means = runs[runs["temperature"] == "corrected"].groupby(["target", "alpha", "samples"]).mean(numeric_only=True)
    return means["bound_corrected"] / means["risk"]


def overfit(seeds: int) -> pd.DataFrame:
    """A table of 2,049 free cells, fitted to 200 samples at temperature 0."""
    settings: dict[str, Any] = {"depth": 1, "samples": 200, "width": 2048, "budget": 50, "temperature": 0}
    return pd.DataFrame([measure(TableFamily, seed=seed, **settings) for seed in range(seeds)])


def realizable(sizes: Sequence[int], seeds: int) -> pd.DataFrame:
    """Means over the seeds, for a finite class that holds the true rungs, at Corollary 2's temperatures."""
    settings: dict[str, Any] = {"depth": 3, "alpha": 1, "layer": "finite", "width": 8, "temperature": "corollary2"}
    runs = pd.DataFrame([measure(samples=n, seed=seed, **settings) for n in sizes for seed in range(seeds)])
    return runs.groupby("samples")[["chained_risk", "bound_theorem3", "bound_eq24"]].mean().reset_index()


def run() -> Iterator[Goal]:
    runs = grid(TARGETS, (1, 2, 4), (300, 3000, 30_000), seeds=5)
    margins, corrected = runs["certificate"] / runs["risk"], corrected_margins(runs)
    table = margins.groupby(runs["temperature"]).agg(["size", "min", "median", "max"]).reset_index()
    show("Certificate over risk", table.rename(columns={"size": "runs"}))
    show("bound_corrected over mean risk", corrected.groupby("alpha").agg(["min", "median", "max"]).reset_index())
    yield Goal(f"share of {len(runs)} certificates that fail", (margins < 1).mean(), most=DELTA)
    yield Goal(f"least bound_corrected over mean risk, of {len(corrected)} settings", corrected.min(), least=1)

    runs = overfit(40)
    show("Built to overfit: means of 40 runs", runs[["risk", "certificate", "without_information"]].mean().to_frame().T)
    yield Goal("share that fail when overfit", (runs["certificate"] < runs["risk"]).mean(), most=DELTA)
    yield Goal("the same without ι_k", (runs["without_information"] < runs["risk"]).mean(), least=0.5)

    means = realizable((1, 10, 100, 1000, 10_000), seeds=20)
    show("A realizable class: means of 20 runs", means)
    least = means[["bound_theorem3", "bound_eq24"]].min(axis=1)
    yield Goal("largest chained risk over Theorem 3 or eq. 24", (means["chained_risk"] / least).max(), most=1)
