"""What c8ce38b offers beyond 423fc38.

Run as a script from this folder's parent, with a checkout of that release as the working directory and on the path,
it writes that release's record, models and pickles into the folder that it is given.
"""

import json
import pickle
import pkgutil
import sys
import warnings
from pathlib import Path

import numpy as np
from release import offered

import ladder

NAMES = """
arrays.described learning.methods.Method learning.methods.find_method learning.methods.tight.Tight
learning.methods.paper.Paper learning.methods.planned.Planned learning.task.Task learning.recipe.Recipe
learning.level.Record learning.layers.step.StepFamily learning.training.climb learning.training.start
problem.samples.Samples problem.scales.Scales problem.scales.GivenScales problem.sources.Truth problem.rungs.rungs
problem.distribution.PowerLaw storage.groups.Groups storage.tables.read_table theory.certificate.certify
theory.certificate.certify_held_out theory.certificate.Certificate
"""
CONFIGS = [
    "{preset: auto}",
    "{preset: auto, target: asinh(4*x), distribution: (1 + sign(x))/abs(x), samples: 400, noise: 0.03, forecast: 4}",
    "{preset: auto, monotone: increasing, predictor: draw, width: 8, layer: ramp, seed: 2}",
    "{target: tanh(a*x), parameters: {a: 2}, width: 2*sqrt(n), samples: 100}",
    "{noise_sd: 0.01 + 0.02*abs(x), data_seed: 4, seed: 1, test_distribution: 1, peers: true}",
    "{target: x1*x + M1*x**3, parameters: {x1: 2, M1: 0.5, rho: 1e-6}, temperature: rho*k*M1}",
    "{data: {file: examples/losses.csv, x: tokens, y: loss}}",
    "{data: {file: examples/losses.csv, x: tokens, y: loss}, split: largest, holdout: 0.3, origin: [0, 1]}",
]
TRAININGS = [
    {"preset": "tight", "temperature": "1e-4*gamma/k", "budget": {"per_level": [5, 10, 20]}},
    {"preset": "paper", "temperature": 0, "precision": 0.05},
    {"preset": "tight", "target": "tanh(a*x)", "parameters": {"a": 1}, "budget": 25, "seed": 9},
]
X = np.array([0.02, 0.11, 0.4, 0.93, 3.0])
SAVED = ("tight", "auto", "auto_step")


def names():
    found = offered.names()
    for name in NAMES.split():
        thing = pkgutil.resolve_name(f"ladder.{name}")
        found[name] = offered.arguments(thing)
        members = [key for key in vars(thing) if key[0] != "_"] if isinstance(thing, type) else []
        found |= {f"{name}.{key}": offered.arguments(getattr(thing, key)) for key in members}
    return found


def curve():
    rng = np.random.default_rng(0)
    x = np.geomspace(0.01, 0.99, 60)
    return x, np.tanh(2 * x) * rng.normal(1, 0.02, x.size)


def answers(model):
    """Of a `Model`."""
    far = "extrapolate"
    y = model.predict(X[1:2], far)
    return np.concatenate(
        [
            *(model.predict(X, far), *model.predict_interval(X, 0.8, far, of="curve"), *model.predict_interval(X[:4])),
            *(model.derivative(X, far), model.exponent(X, far), *model.exponent_interval(X, 0.9, far)),
            *(model.invert(y), *model.invert_interval(y), model.extrapolates(X), model.levels_used(X)),
            *(model.truncated(2).predict(X, far), [level.count for level in model.levels], [model.reach]),
            *(model.output(X[:4], model.depth), model.base(X[:4]), [model.slope]),
        ]
    )


def trained(name):
    settings = {
        "tight": {"target": "tanh(2*x)", "width": 8, "budget": 50},
        "auto": {"preset": "auto"},
        "auto_step": {"preset": "auto", "layer": "step", "width": 4, "budget": 20},
    }
    with warnings.catch_warnings(action="ignore"):
        return ladder.train(*curve(), depth=3, **settings[name])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name in SAVED:
        ladder.save(trained(name), folder / f"c8ce38b_{name}.nc")
    fitted = ladder.LadderRegressor(depth=3, monotone="increasing").fit(*curve())
    fitted.predict(X)  # a pickle also holds what predicting has cached
    (folder / "c8ce38b_regressor.pickle").write_bytes(pickle.dumps(fitted))
    model = trained("tight")
    model.predict(X[:4])
    (folder / "c8ce38b_tight.pickle").write_bytes(pickle.dumps(model))
    record = {
        "names": names(),
        "flags": offered.flags(),
        "keys": offered.keys(),
        "ids": {body: offered.ids(body) for body in CONFIGS},
        "weights": {json.dumps(settings): offered.weights(settings) for settings in TRAININGS},
        "answers": {name: answers(ladder.load(folder / f"c8ce38b_{name}.nc")).tolist() for name in SAVED}
        | {"regressor": answers(fitted.model_).tolist(), "stages": np.array([*fitted.staged_predict(X)]).tolist()},
    }
    parts = (
        f'"{part}": {{\n' + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items()) + "\n}"
        for part, rows in record.items()
    )
    (folder / "c8ce38b.json").write_text("{" + ",\n".join(parts) + "}\n")
