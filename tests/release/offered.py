"""What the docs offer, in a form that JSON can hold.

Run as a script in a checkout of a release, it prints that release's record: `python offered.py > a80e2a0.json`.
"""

import inspect
import json
import pkgutil
import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
import typer

import ladder

CONFIGS = [
    "{}",
    "{preset: paper}",
    "{preset: paper, samples: 10, knots: paper, precision: 0.01, temperature: corollary2}",
    "{target: exp(x) - 1, x_max: 0.5, beta: 3, depth: 3, alpha: 1, samples: 1e3, noise: 0.1, seed: 7}",
    "{x_min: 0.1, depth: 20, radius: 0.01*beta**k, budget: 400}",
    "{distribution: exp(-abs(x)), base: linear, layer: ramp, knots: band, width: 8, budget: 20}",
    "{depth: 2, radius: {per_level: [1, 2]}, precision: 0.1, temperature: corrected}",
    "{layer: finite, temperature: 0, predictor: draw, holdout: 0.5, delta: 0.1, evaluation_points: 64, timing: true}",
    "{preset: paper, layer: step, width: 64, knots: domain, budget: 400, temperature: 1e-6*k}",
    "{target: tanh(a*x), parameters: {a: 2}, width: 2*sqrt(n), samples: 100}",
    "{noise_sd: 0.01 + 0.02*abs(x), data_seed: 4, seed: 1, test_distribution: 1, peers: true}",
    "{target: x1*x + M1*x**3, parameters: {x1: 2, M1: 0.5, rho: 1e-6}, temperature: rho*k*M1}",
]
TRAININGS = [
    {"preset": preset, "layer": layer, **more}
    for preset in ("paper", "tight")
    for layer in ("step", "ramp", "finite", "table")
    for more in (
        {"budget": 30},
        {"budget": 12, "knots": "band", "base": "linear", "temperature": "corrected", "seed": 3},
    )
] + [
    {"preset": "paper"},
    {"preset": "tight"},
    {"preset": "tight", "temperature": 0},
    {"preset": "tight", "temperature": "1e-4*gamma/k", "budget": {"per_level": [5, 10, 20]}},
    {"preset": "paper", "temperature": 0, "precision": 0.05},
    {"preset": "tight", "target": "tanh(a*x)", "parameters": {"a": 1}, "budget": 25, "seed": 9},
]


def arguments(thing):
    """Each argument's name and kind, and its default if it has one."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)[:40]]
        for each in parameters
    ]


def names():
    """Those that the docs and the examples show, with their arguments."""
    text = "".join(path.read_text() for pattern in ("docs/*.md", "examples/**/*.py") for path in Path().glob(pattern))
    shown = re.findall(r"`(?:ladder\.)?((?:gibbs|problem|learning|theory|storage|experiment)\.[\w.]+)`", text)
    for module, imported in re.findall(r"^from ladder\.([\w.]+) import (.+)", text, re.MULTILINE):
        shown += [f"{module}.{name}" for name in imported.split(", ")]
    for heading in re.findall(r"^####? `([\w.]+)`", Path("docs/reference.md").read_text(), re.MULTILINE):
        if heading.startswith("ladder."):
            shown.append(owner := heading.removeprefix("ladder."))
        else:
            shown.append(f"{owner}.{heading.rpartition('.')[2]}")
    return {name: arguments(pkgutil.resolve_name(f"ladder.{name}")) for name in sorted(shown)}


def flags():
    from ladder.front.cli import app

    group = typer.main.get_command(app)
    return {
        name: sorted(flag for each in command.params for flag in each.opts if flag.startswith("-"))
        for name, command in {"": group, **group.commands}.items()
    }


def keys():
    from ladder.experiment.config import Presentation, Top
    from ladder.experiment.config.settings import DataFile, Settings

    return {
        model.__name__: {key: repr(field.default) for key, field in model.model_fields.items()}
        for model in (Top, Presentation, Settings, DataFile)
    }


def ids(body):
    from ladder.experiment.config import load_config

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "config.yaml")).write_text(f"experiments: {{a: {body}}}")
        (run,) = load_config(path).experiments[0].runs
    return [run.run_id, run.data_id]


def weights(settings):
    from examples.table_layer.table_layer import TableFamily

    rng = np.random.default_rng(0)
    x = rng.choice([-1, 1], 300) * 2.0 ** rng.uniform(-3, 0, 300)
    layer = {"layer": TableFamily} if settings.get("layer") == "table" else {}
    with warnings.catch_warnings(action="ignore"):
        model = ladder.train(x, np.tanh(x) * rng.normal(1, 0.01, 300), depth=3, width=6, **settings | layer)
    return [level.weights.astype(int).tolist() for level in model.levels]


if __name__ == "__main__":
    record = {
        "names": names(),
        "flags": flags(),
        "keys": keys(),
        "ids": {body: ids(body) for body in CONFIGS},
        "weights": {json.dumps(settings): weights(settings) for settings in TRAININGS},
    }
    parts = (
        f'"{part}": {{\n' + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items()) + "\n}"
        for part, rows in record.items()
    )
    print("{" + ",\n".join(parts) + "}")
