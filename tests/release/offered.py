"""What the package offers, in a form that JSON can hold.

Run as a script in a checkout of a release, it prints that release's record: `python offered.py > 423fc38.json`.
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

# Beside the names of `ladder.__all__` and docs/equations.md: those of docs/layers.md, and what scripts import.
MORE_NAMES = """
learning.layers.Design learning.layers.Draw learning.layers.LayerFamily learning.layers.FiniteFamily
learning.layers.find_family learning.level.Level learning.recipe.Recipe learning.training.train_levels
learning.presets.plan_levels learning.presets.LevelPlan learning.drawing.LevelData learning.joint.member
problem.target.make_target problem.rungs.decompose problem.rungs.Rung problem.distribution.label
gibbs.RampGibbs gibbs.SamplerError gibbs.log_ball_size theory.table.bound_table theory.certificate.loss_caps
storage.tables.read_pairs storage.tables.read_columns storage.tables.Dialect storage.samples.read_samples
experiment.config.load_config experiment.run.resolve experiment.export.write_table experiment.peers.isotonic
"""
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
]
TRAININGS = [
    {"preset": preset, "layer": layer, **more}
    for preset in ("paper", "tight")
    for layer in ("step", "ramp", "finite", "table")
    for more in (
        {"budget": 30},
        {"budget": 12, "knots": "band", "base": "linear", "temperature": "corrected", "seed": 3},
    )
] + [{"preset": "paper"}, {"preset": "tight"}, {"preset": "tight", "temperature": 0}]


def arguments(thing):
    """Each argument's name and kind, and its default if it has one."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)] for each in parameters
    ]


def names():
    page = Path("docs/equations.md").read_text(encoding="utf-8")
    listed = re.findall(r"`((?:gibbs|problem|learning|theory|experiment)\.[\w.]+)`", page)
    found = {}
    for name in dict.fromkeys([*ladder.__all__, *listed, *MORE_NAMES.split()]):
        thing = pkgutil.resolve_name(f"ladder.{name}")
        found[name] = arguments(thing)
        if inspect.isclass(thing):
            found |= {f"{name}.{key}": arguments(getattr(thing, key)) for key in vars(thing) if key[0] != "_"}
    return found


def flags():
    from ladder.front.cli import app

    group = typer.main.get_command(app)
    return {
        name: sorted(flag for each in command.params for flag in each.opts if flag.startswith("-"))
        for name, command in {"": group, **group.commands}.items()
    }


def keys():
    from ladder.experiment.settings import DataFile, Settings

    from ladder.experiment.config import Presentation, Top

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
