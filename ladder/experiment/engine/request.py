"""Which config a Snakemake process was asked to run, and how much of it."""

import json
import os
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.config.experiments import config_from, load_config
from ladder.experiment.config.yaml_text import parse_yaml
from ladder.experiment.engine.adapter import Snakemake
from ladder.experiment.engine.plan import Plan

REQUEST = "LADDER_REQUEST"  # how `ladder run` passes its arguments; Snakemake's own loader would misread a config
BATCHED = "batched"  # `--config batched=true` packs the runs as for a cluster, whatever the executor


def load_plan(snakemake: Snakemake, passed: dict[str, Any]) -> Plan:
    """`passed` is the Snakefile's `config`, which counts only where a parent workflow passed it."""
    if snakemake.is_module:
        name = "the config passed to the ladder module"
        return Plan(config_from(parse_yaml(json.dumps(passed, default=str, ensure_ascii=False), name), name))
    request = json.loads(os.environ.get(REQUEST, "{}"))
    files = [Path(request["config"])] if request else snakemake.config_files
    if len(files) > 1:
        raise LadderError("give one config file; configs are never merged")
    default = Path("config.yaml") if Path("config.yaml").is_file() else snakemake.snakefile_folder / "config.yaml"
    overrides = [f"{key}={json.dumps(value)}" for key, value in snakemake.config_values.items() if key != BATCHED]
    config = load_config(files[0] if files else default, [*overrides, *request.get("set", [])])
    return Plan(config, request.get("only", ()), request.get("until_level"))
