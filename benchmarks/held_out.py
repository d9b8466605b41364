"""The bounds from held-out samples: how tight they are beside the certificate, and how often they fail."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.guarantees import DELTA, TARGETS
from benchmarks.measure import Goal, show
from ladder.experiment.config.run import resolve
from ladder.experiment.config.settings import Role, Settings
from ladder.experiment.job import Measuring
from ladder.experiment.measuring.certifying import certificates
from ladder.learning.evaluation import untrained
from ladder.learning.training import climb_to_top, start
from ladder.problem.ruler import distances
from ladder.problem.sources import Split

_NEW_LABELS = 100_000


def measure(**settings: Any) -> dict[str, Any]:
    """One run's bounds, as the workflow gives them, and what they bound on further labels, unclipped."""
    run = resolve(Settings(**settings))
    task, samples = run.task.planned(), run.source.read().training
    model = climb_to_top(start(task, samples), samples, task)
    subject = Measuring(run.task, run.truth, run.filled.values_of(Role.CERTIFICATE))
    found = certificates(subject, task, model, Split(samples))
    new = run.truth.draw(_NEW_LABELS, np.random.default_rng([run.settings.seed, 1]))
    before, after = (distances(each(new.x), new.y).mean() for each in (untrained(model, task, samples), model.predict))
    bounds = {name: float(found[name].values) for name in ("certificate", "certificate_holdout", "certificate_gain")}
    return settings | bounds | {"error": after, "gain": before - after}


def _over_seeds(case: str, **settings: Any) -> dict[str, Any]:
    runs = pd.DataFrame([measure(seed=seed, **settings) for seed in range(10)])
    names = ["error", "certificate", "certificate_holdout", "gain", "certificate_gain"]
    relative_error = (runs[names].sem() / runs[names].mean().abs()).max()
    least = runs["certificate_gain"].min()
    return {"case": case, **runs[names].mean(), "largest relative error": relative_error, "least gain's bound": least}


def run() -> Iterator[Goal]:
    table = pd.DataFrame(
        [
            _over_seeds("tight"),
            _over_seeds("tight, on about half of the samples", samples=52_600, holdout=0.9),
            _over_seeds("tight, noise_sd 0.02", noise_sd=0.02),
            _over_seeds("gaussian, noise_sd 0.02", preset="gaussian", noise_sd=0.02),
        ]
    )
    show("The default problem: means of ten seeds", table)
    yield Goal("least bound on gaussian's gain under noise", table["least gain's bound"].iloc[-1], least=0)
    presets: list[dict[str, Any]] = [{"preset": "tight", "width": 32, "budget": 200}, {"preset": "gaussian"}]
    cases = itertools.product(
        presets, TARGETS, (1, 4), (300, 3000), ({}, {"noise": 0.02}, {"noise_sd": 0.02}), range(3)
    )
    runs = pd.DataFrame(
        [
            measure(target=target, alpha=alpha, samples=n, seed=seed, depth=4, **preset, **noise)
            for seed, (preset, target, alpha, n, noise, _) in enumerate(cases)
        ]
    )
    yield Goal(
        f"share of {len(runs)} held-out bounds that fail",
        (runs["certificate_holdout"] < runs["error"]).mean(),
        most=DELTA,
    )
    yield Goal("share of the gain's bounds that fail", (runs["certificate_gain"] > runs["gain"]).mean(), most=DELTA)
