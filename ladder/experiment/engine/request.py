"""What a Snakemake process was asked to run, and the flags that cannot do here what they say."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.experiment.config.experiments import config_from, load_config, results_folder
from ladder.experiment.config.yaml_text import parse_yaml
from ladder.experiment.engine.adapter import Snakemake
from ladder.experiment.engine.locks import NO_LOCKS
from ladder.experiment.engine.plan import PATTERNS, Plan
from ladder.storage.records import STATE

REQUEST = "LADDER_REQUEST"  # how `ladder run` passes its arguments; Snakemake's own loader would misread a config
BATCHED = "batched"  # `--config batched=true` packs the runs as for a cluster, whatever the executor
_PASSED_ON = "ladder_request"  # the config key under which a job's command carries the request
_VARIABLES = ("PYTHONPATH", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", NO_LOCKS)  # of the environment, that a job needs
_MODULE = "the config passed to the ladder module"


# docs/workflow.md lists them.
REFUSED = {
    "--all-temp": "later jobs read the runs' files again, and ladder would take them for lost. "
    "To free the space afterwards, use --delete-all-output",
    "--cache": "ladder's rules are not eligible. Configs that share a results folder compute equal runs once",
    "--consider-ancient": "a file of ladder's is made again when its inputs' contents change, never for their times",
    "--default-storage-provider": "the results, with their records and locks, need a file system. "
    "Mount the storage, or copy the results folder to it afterwards",
    "--export-cwl": "Snakemake ignores it, and would run the workflow",
    "--immediate-submit": "the tables and the report are made by the submitting process, which has to stay",
    "--shared-fs-usage": "the nodes must share the results folder, so it has to include input-output",
}
# A run's rules are not jobs of their own in a batch, so these would be ignored.
REFUSED_IN_BATCHES = ("--set-resources", "--set-threads")


def refuse_flags(flags: Collection[str]) -> None:
    for name in sorted(REFUSED.keys() & set(flags)):
        raise LadderError(f"{name} cannot be used with ladder: {REFUSED[name]}")


def refuse_in_batches(flags: Collection[str], stage: str) -> None:
    for name in filter(flags.__contains__, REFUSED_IN_BATCHES):
        raise LadderError(
            f"{name} names the rule {stage}, whose jobs run inside batches here. Name the rule batch, or add "
            "--config batched=false to submit each job by itself"
        )


def _program() -> list[str]:
    """How the user's shell starts this installation. After `make`, or with `python -m`, it may not be on the PATH."""
    python, on_path = Path(sys.executable), shutil.which("ladder")
    if on_path and Path(on_path).resolve().parent == python.parent.resolve():
        return ["ladder"]
    return [str(python.relative_to(Path.cwd()) if Path.cwd() in python.parent.parents else python), "-m", "ladder"]


@dataclass(frozen=True)
class Request:
    config: str | dict[str, Any]  # a file, or what a parent workflow passed
    overrides: list[str]
    only: list[str]
    until_level: int | None
    results: str = ""  # as the config says it, once that has been read

    def load(self, snakemake: Snakemake) -> Plan:
        if isinstance(self.config, str):
            return Plan(load_config(Path(self.config), self.overrides), self.only, self.until_level)
        placed = Path(snakemake.placed(str(Path(self.results, PATTERNS["report"])))).parent
        plan = Plan(config_from(self.config | {"results": str(placed)}, _MODULE))
        checked = (f"{STATE}/lock", *plan.nodes) if snakemake.is_main else ()
        for output in checked:
            if Path(snakemake.placed(str(Path(self.results, output)))) != placed / output:
                raise LadderError("replace_prefix must move the whole results folder, and not a part of it")
        return plan

    def command(self) -> str:
        """The shell line that asks for the same again, from any folder. A parent workflow's is not known."""
        if not isinstance(self.config, str):
            return ""
        config = [] if self.config == "config.yaml" else [self.config]
        limit = [str(self.until_level)] if self.until_level else []
        options = {"--set": self.overrides, "--only": self.only, "--until-level": limit}
        words = [word for name, values in options.items() for value in values for word in (name, value)]
        return f"cd {shlex.quote(str(Path.cwd()))} && {shlex.join([*_program(), 'run', *config, *words])}"

    def pass_to_jobs(self, snakemake: Snakemake) -> None:
        """A parent workflow passes its config in every process, and may refuse a key that it does not know."""
        values = {} if snakemake.is_module else {_PASSED_ON: json.dumps(asdict(self)).encode().hex()}
        snakemake.pass_to_jobs(values, filter(os.environ.get, _VARIABLES))


def read_request(snakemake: Snakemake, passed: dict[str, Any]) -> Request:
    """`passed` is the Snakefile's `config`, which counts only where a parent workflow passed it."""
    typed = json.loads(os.environ.get(REQUEST, "{}")) if snakemake.is_main else {}
    if snakemake.is_module:
        if any(typed.values()):
            raise LadderError("a module takes its config from its parent: leave out CONFIG, --set, --only and the like")
        our_keys = {key: value for key, value in passed.items() if key != BATCHED}
        config = parse_yaml(json.dumps(our_keys, default=str, ensure_ascii=False), _MODULE)
        return Request(config, [], [], None, str(results_folder(config, _MODULE)))
    if not snakemake.is_main:
        return Request(**json.loads(bytes.fromhex(snakemake.config_values[_PASSED_ON])))
    files = [typed["config"]] if typed.get("config") else snakemake.config_files
    if len(files) > 1:
        raise LadderError("--configfile takes one file here, as configs are never merged")
    here = Path("config.yaml")
    default = here if typed or here.is_file() else snakemake.snakefile_folder / here
    overrides = [pair for pair in snakemake.config_pairs if pair.partition("=")[0] != BATCHED]
    overrides += typed.get("set", [])
    return Request(str(files[0] if files else default), overrides, typed.get("only", []), typed.get("until_level"))
