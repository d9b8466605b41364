"""Do the certificate and the bounds hold, and by how much? The tests run a part of this."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Goal, show
from examples.table_layer.table_layer import TableFamily
from ladder.arrays import Floats
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Settings
from ladder.learning.evaluation import evaluate
from ladder.learning.layers import FamilyFactory, FiniteFamily
from ladder.learning.training import train_levels
from ladder.problem.distribution import label
from ladder.problem.rungs import decompose
from ladder.problem.streams import Stream, stream
from ladder.theory.certificate import certify, certify_scales, loss_caps
from ladder.theory.table import bound_table

DELTA = 0.05
EDGE_DELTA = 0.5  # large, so that a thousand trials see enough failures to count
TARGETS = ("tanh(x)", "exp(x)-1", "atan(2*x)", "x + sin(5*x)/10")


def measure(family: FamilyFactory | None = None, **settings: Any) -> dict[str, Any]:
    """One run in memory, on the samples that the workflow would draw: its settings, risks, bounds and certificate.

    `uniform_prior` is the certificate with no split and the cap over all of W_k. `without_information` also sets
    every ι_k to 0, and `caps` is what the B_k certify alone.
    """
    run = resolve(Settings(**settings))
    recipe = run.recipe if family is None else replace(run.recipe, layer=family)
    law, facts, noise = run.distribution, decompose(run.target, run.scales), run.settings.noise
    rng, plans = stream(run.settings.seed, Stream.SAMPLES), run.plans(facts, recipe)
    x = law.sample(run.size, rng)[0]
    y = label(run.target, x, noise, rng)
    model = train_levels(run.untrained(), x, y, recipe, plans)
    found = evaluate(model, run.target, law)

    def noise_sd(x: Floats) -> Floats:
        return noise * np.abs(run.target(x))

    certified = certify(model, x, y, run.target, law, noise_sd if noise else None, DELTA, run.settings.seed)
    caps = loss_caps(model, run.target, found.error_before_level, noise)
    certificates = {
        "certificate": certified.value,
        "certified_risk": certified.measured,
        "caps": law.probabilities @ certified.caps,
        "uniform_prior": law.probabilities @ certify_scales(model, x, y, caps, DELTA),
        "without_information": law.probabilities @ certify_scales(model, x, y, caps, DELTA, [0.0] * model.depth),
    }
    bounds = {name: bound.value for name, bound in bound_table(model, plans, law, facts, run.size, noise).items()}
    return settings | {"risk": found.risk, "chained_risk": found.chained_risk} | certificates | bounds


def tightness(seeds: int, **settings: Any) -> dict[str, Any]:
    """Geometric means over the seeds of each bound over the risk that it bounds, and the certificate's extremes."""
    runs = pd.DataFrame([measure(seed=seed, **settings) for seed in range(seeds)])
    ratios = runs[["certificate", "uniform_prior", "caps"]].div(runs["certified_risk"], axis=0)
    means = {name: math.exp(np.log(ratios[name]).mean()) for name in ratios}
    return settings | means | {"least": ratios["certificate"].min(), "most": ratios["certificate"].max()}


def edge_failures(samples: int, members: int, delta: float, trials: int) -> float:
    """The share of certificates that fail in a case built to make them fail.

    Every member loses either 0 or the whole cap, the latter on a set of its own. That set's probability is just
    above what a flawless training loss certifies against the uniform prior, and the training picks the luckiest.
    """
    candidates = 2 if samples > 1 else 1
    nats = math.log(members * candidates * 2 * math.sqrt(samples) / delta)
    cells = 1000
    wrong = min(cells, math.ceil(0.01 - cells * math.expm1(-nats / samples)))
    rng = np.random.default_rng([samples, members])

    def member(table: Floats) -> Callable[[Floats], Floats]:
        return lambda u: table[((2 * np.abs(u) - 1) * cells).astype(int).clip(0, cells - 1)]

    family = FiniteFamily([member(np.where(rng.permutation(cells) < wrong, 1.0, 0.0)) for _ in range(members)])
    run = resolve(Settings(target="x", depth=1, alpha=0, samples=samples, radius=1, temperature=0))
    recipe = replace(run.recipe, layer=lambda design: family)
    plans, failures = run.plans(decompose(run.target, run.scales), recipe), 0
    for seed in range(trials):
        x = run.distribution.sample(samples, rng)[0]
        model = train_levels(run.untrained(), x, x, replace(recipe, seed=seed), plans)
        failures += certify(model, x, x, run.target, run.distribution, None, delta, seed).value < wrong / cells
    return failures / trials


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
    yield from _tightness_goals()
    yield from _soundness_goals()


def _tightness_goals() -> Iterator[Goal]:
    cases = [(TARGETS[0], n, 0.0) for n in (10**3, 10**4)]
    cases += [*itertools.product(TARGETS, (10**5, 10**6), (0.0,)), (TARGETS[0], 10**5, 0.02), (TARGETS[0], 10**6, 0.02)]
    table = pd.DataFrame([tightness(10, target=target, samples=n, noise=noise) for target, n, noise in cases])
    show("Bounds over the risk that they bound: geometric means of ten seeds", table)
    for samples, most in ((10**5, 7.5), (10**6, 2)):
        worst = table.loc[table["samples"] == samples, "certificate"].max()
        yield Goal(f"certificate over risk at n = {samples:,}, for the worst target", worst, most=most)


def _soundness_goals() -> Iterator[Goal]:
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

    cases = itertools.product((1, 2, 8, 32), (1, 30))
    edges = pd.DataFrame(
        [{"samples": n, "members": size, "failures": edge_failures(n, size, EDGE_DELTA, 1000)} for n, size in cases]
    )
    show(f"Built to fail: shares of 1,000 runs at δ = {EDGE_DELTA}", edges)
    yield Goal("largest share that fail when built to", edges["failures"].max(), least=EDGE_DELTA / 4, most=EDGE_DELTA)

    means = realizable((1, 10, 100, 1000, 10_000), seeds=20)
    show("A realizable class: means of 20 runs", means)
    least = means[["bound_theorem3", "bound_eq24"]].min(axis=1)
    yield Goal("largest chained risk over Theorem 3 or eq. 24", (means["chained_risk"] / least).max(), most=1)
