"""From the arguments of `ladder run` to Snakemake's."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from ladder.errors import LadderError
from ladder.files import require_writable

_PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parent  # a wheel, or a checkout
_OUTPUT_ENDINGS = (".nc", ".html", "section.json", ".csv", ".md", ".tex", ".png", ".pdf")


def snakefile() -> str:
    """The path of the workflow, for the `snakefile:` of a module in your own Snakefile."""
    return str(WORKFLOW / "Snakefile")


def _is_yaml(argument: str) -> bool:
    """As against a value such as `key=file.yaml`."""
    return argument.lower().endswith((".yaml", ".yml")) and ("=" not in argument or Path(argument).is_file())


def _may_be_config(first: str) -> bool:
    return _is_yaml(first) or (Path(first).is_file() and not first.endswith(_OUTPUT_ENDINGS))


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LadderError(message)


def plain_dry_run(arguments: list[str]) -> Path | None:
    """The config, if they ask only what would run, which the plan can answer without loading Snakemake."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--dry-run", "--dryrun", "-n", action="store_true")
    parser.add_argument("--quiet", "-q", action="store_true")
    parser.add_argument("--cores", "-c")
    parser.add_argument("config", nargs="?", default="config.yaml")
    try:
        asked, others = parser.parse_known_args(arguments)
    except LadderError:  # such as -np, which Snakemake knows
        return None
    return Path(asked.config) if asked.dry_run and not others and _may_be_config(asked.config) else None


@dataclass
class _Flag:
    """One use of one of Snakemake's flags."""

    name: str  # in full, however it was typed
    values: list[str]
    takes_one: bool  # so that its value cannot be the config

    def words(self) -> list[str]:
        if len(self.values) == 1:  # it may start with a dash
            return [f"{self.name}={self.values[0]}"]
        return [self.name, *self.values]


class _Record(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        name = next((name for name in self.option_strings if name.startswith("--")), self.option_strings[0])
        listed = [values] if isinstance(values, str) else list(values or [])
        namespace.flags.append(_Flag(name, listed, takes_one=self.nargs is None))


def _read_flags(arguments: list[str], actions: Sequence[argparse.Action]) -> tuple[list[_Flag], list[str]]:
    """The flags in their order, and the other words.

    Snakemake's parser lends its flags, but cannot do this itself: it refuses `-q my.yaml`, and keeps only the last use
    of a flag.
    """
    parser = _Parser(add_help=False)
    for action in actions:
        parser.add_argument(*action.option_strings, nargs=action.nargs, action=_Record)
    parsed, targets = parser.parse_known_args(arguments, argparse.Namespace(flags=[]))
    return parsed.flags, targets


def _take_words(words: list[str], condition: Callable[[str], bool]) -> list[str]:
    taken = [word for word in words if condition(word)]
    words[:] = [word for word in words if word not in taken]
    return taken


def _take_flag(flags: list[_Flag], name: str) -> list[list[str]]:
    """Remove each use of that flag, and return their values."""
    values = [flag.values for flag in flags if flag.name == name]
    flags[:] = [flag for flag in flags if flag.name != name]
    return values


def _take_config(flags: list[_Flag], targets: list[str]) -> str:
    """What follows --configfile, or any YAML file that is not a flag's own value, or else a first word that may be."""
    configs = []
    for config, *following in _take_flag(flags, "--configfile"):
        configs.append(config)
        targets += following
    configs += _take_words(targets, _is_yaml)
    for flag in flags:
        if not flag.takes_one and flag.name != "--wait-for-files":
            configs += _take_words(flag.values, _is_yaml)
    if len(configs) > 1:
        raise LadderError(
            f"give one config file, as CONFIG or after --configfile, and not {' and '.join(configs)}: "
            "configs are never merged"
        )
    if configs:
        return configs[0]
    return targets.pop(0) if targets and _may_be_config(targets[0]) else ""


def _is_dotted(argument: str) -> bool:
    """Snakemake refuses a dotted key after --config, where it can only mean what it does after --set."""
    key, equals, _ = argument.partition("=")
    return bool(equals) and not key.isidentifier()


def _profiles(given: list[str]) -> Iterator[str]:
    """Our default comes first, so that the user's win. Our `slurm` serves only where they have none of that name."""
    from ladder.experiment.engine.adapter import find_profile

    yield str(WORKFLOW / "profiles" / "default")
    for name in given or filter(None, [os.environ.get("SNAKEMAKE_PROFILE")]):
        if name in ("slurm", "profiles/slurm"):
            yield find_profile(name) or str(WORKFLOW / "profiles" / "slurm")
        elif name != "none":
            yield name


def _cache_folders(working: Path) -> dict[str, str]:
    """Snakemake cannot start without a cache folder, and a container's home may be read-only."""
    try:
        require_writable(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "snakemake", "")
    except LadderError:
        spare = (working / ".snakemake" / "cache").resolve()
        return {"XDG_CACHE_HOME": str(spare), "MPLCONFIGDIR": str(spare / "matplotlib")}
    return {}


@dataclass(frozen=True)
class Launch:
    config: str  # "" leaves it to a profile's `configfile`, or else to config.yaml in the working folder
    overrides: list[str]
    working: Path
    arguments: list[str]  # for Snakemake

    @classmethod
    def parse(cls, given: list[str], actions: Sequence[argparse.Action]) -> "Launch":
        """`actions` are the flags of Snakemake's parser."""
        end = given.index("--") if "--" in given else len(given)
        flags, targets = _read_flags(given[:end], actions)
        targets += given[end + 1 :]
        config = _take_config(flags, targets)

        pairs = [pair for values in _take_flag(flags, "--config") for pair in values]
        dotted = _take_words(pairs, _is_dotted)
        if pairs:
            flags.append(_Flag("--config", pairs, takes_one=False))

        folders = [flag.values[0] for flag in flags if flag.name == "--directory"]
        if folders and (config or Path("config.yaml").is_file()):
            config = str(Path(config or "config.yaml").resolve())

        ours = ["--snakefile", snakefile(), "--workflow-profile", "none"]
        for profile in _profiles([name for values in _take_flag(flags, "--profile") for name in values]):
            ours += ["--profile", profile]
        theirs = [word for flag in flags for word in flag.words()]
        return cls(config, dotted, Path(*folders[-1:]), [*ours, *targets, *theirs])


def run_snakemake(given: list[str], overrides: list[str], only: list[str], until_level: int | None) -> NoReturn:
    """Snakemake runs in this process, so that killing the command kills the run."""
    # This process computes nothing, and a BLAS thread for each core of a large node can pass `ulimit -v`.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not sys.flags.safe_path and sys.path[0] == str(Path.cwd()):
        del sys.path[0]  # `python -m` put it there, where a file of the user's could hide a library
    from ladder.experiment.engine import adapter

    launch = Launch.parse(given, adapter.flag_actions())
    require_writable(launch.working / ".snakemake", adapter.WORKING_FOLDER_ADVICE)
    request = {
        "config": launch.config,
        "set": [*launch.overrides, *overrides],
        "only": only,
        "until_level": until_level,
    }
    os.environ.update(_cache_folders(launch.working), LADDER_REQUEST=json.dumps(request))
    os.environ.pop("SNAKEMAKE_PROFILE", None)
    adapter.become_snakemake(launch.arguments)
