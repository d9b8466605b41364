"""The questions that are put to stored models. Run with a release on the path, it writes that release's fixtures."""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

import ladder


def answers(model, x):
    """What a user can ask of a model at x, by name."""
    x = np.array(x)
    y = model.predict(x, "extrapolate")
    given = {"predict": y, "extrapolates": model.extrapolates(x), "reach": model.reach}
    given["counts"] = [level.count for level in model.levels]
    if model.has_intervals:
        given["label"] = model.predict_interval(x, 0.9, "extrapolate")
        given["curve"] = model.predict_interval(x, 0.8, "extrapolate", of="curve")
    if model.settings["preset"] in ("auto", "laws"):
        given["derivative"] = model.derivative(x, "extrapolate")
        given["exponent"] = model.exponent_interval(x, 0.9, "extrapolate")
        if x.ndim == 1:
            given["invert"] = [model.invert(y[1:3]), *model.invert_interval(y[1:3])]
    if model.settings["preset"] != "laws":  # a file of laws holds the last level's fit alone
        given["first level"] = model.truncated(1).predict(x, "extrapolate")
        given["evidence"] = [level.log_evidence for level in model.levels]
    return {name: np.asarray(values, float).tolist() for name, values in given.items()}


def _models(rng):
    """Each model by name, with the points at which it is asked."""

    def noisy(y, share=0.02):
        return y * rng.normal(1, share, y.shape)

    x, near = rng.uniform(-0.99, 0.99, 300), [-0.7, 0.05, 0.4, 1.5]
    for preset in ("paper", "tight"):
        yield preset, ladder.train(x, np.tanh(x), preset=preset, depth=2, width=4, budget=20), near
    plane = rng.uniform(-0.7, 0.7, (120, 2))
    bent = noisy(plane + 0.3 * np.sin(2 * plane[:, ::-1]))
    points = [[0.01, 0.02], [0.3, -0.2], [0.6, 0.6], [1.2, -0.9]]
    yield "gaussian", ladder.train(plane, bent, preset="gaussian", depth=2, width=12), points

    x, along = np.geomspace(1, 100, 30), [0.5, 3.0, 40.0, 900.0]
    yield "auto", ladder.train(x, noisy(3 * x**0.7), preset="auto", depth=2), along
    ceiling = {"origin": (0.2, 0.1), "limits": (0, 1), "monotone": "increasing", "depth": 1}
    yield "auto_limits", ladder.train(x, noisy(x / (x + 20)), preset="auto", **ceiling), along
    wavy = noisy(2 + 5 * x**-0.5 * (1 + 0.1 * np.sin(2 * np.log(x))), 0.003)
    yield "law", ladder.train(x, wavy, law="E + A/x**alpha", bounds={"E": (0, None)}), along
    yield "law_alone", ladder.train(x, wavy, law=["E + A/x**alpha", "A/x**alpha"], correction=False), along
    weight, sigma = rng.integers(1, 5, x.size), rng.uniform(0.02, 0.05, x.size)
    decay = 3 * np.exp(-x / 30) - 0.5 + rng.normal(0, sigma)
    yield "law_weights", ladder.train(x, decay, law="a*e**(-x/t) + c/e", sample_weight=weight, sigma=sigma), along

    runs = 10 ** rng.uniform(0, 3, (40, 2))
    points = [[2.0, 500.0], [30.0, 30.0], [800.0, 3.0], [1e4, 1e5]]
    loss = noisy(1.5 + 4 * runs[:, 0] ** -0.4 + 6 * runs[:, 1] ** -0.3, 0.005)
    yield "built_in", ladder.train(runs, loss, preset="auto", inputs=["params", "tokens"]), points
    yield "built_in_ceiling", ladder.train(runs, -1 / loss**3, preset="auto"), points
    doses = np.column_stack([np.repeat([0, 0.1, 1, 10, 100, 1000], 6), np.tile(np.arange(-2.0, 4.0), 6)])
    response = np.arcsinh(doses[:, 0]) - np.exp(doses[:, 1] / 2) + rng.normal(0, 0.05, 36)
    yield "built_in_signed", ladder.train(doses, response, preset="auto"), [[0, 0], [5, 1.5], [300, -1], [5e3, 5]]


def write_fixtures(folder):
    rng, expected = np.random.default_rng(3), {}
    for name, model, x in _models(rng):
        ladder.save(model, folder / f"{name}.nc")
        expected[name] = {"x": x, "answers": answers(ladder.load(folder / f"{name}.nc"), x)}
    table = folder / "table.csv"
    rows = [f"{a},{x},{a * x**0.6 * rng.normal(1, 0.02)}" for a in (2, 5) for x in np.geomspace(1, 100, 12)]
    table.write_text("\n".join(["batch,dose,response", *rows]))
    fit = [sys.executable, "-m", "ladder", "fit", table, "--x", "dose", "--y", "response", "--by", "batch"]
    for name, more in {"groups": [], "groups_of_laws": ["--law", "a*dose**b"]}.items():
        subprocess.run([*fit, *more, "-o", folder / f"{name}.nc"], check=True)
        x = [0.5, 3.0, 40.0, 900.0]
        expected[name] = {"x": x, "group": "5", "answers": answers(ladder.load(folder / f"{name}.nc")["5"], x)}
    table.unlink()
    (folder / "answers.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=ladder.LadderWarning):
        write_fixtures(Path(sys.argv[1]))
