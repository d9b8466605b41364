"""From the arguments of `ladder run` to Snakemake's."""

import itertools
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from ladder.errors import LadderError
from ladder.storage.files import require_writable

_PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parent  # a wheel, or a checkout
_DRY_RUN = {"-n", "--dry-run", "--dryrun"}
_OUTPUT_ENDINGS = (".nc", ".html", "section.json", ".csv", ".md", ".tex", ".png", ".pdf")


def snakefile() -> str:
    """The path of the workflow, for the `snakefile:` of a module in your own Snakefile."""
    return str(WORKFLOW / "Snakefile")


def _is_yaml(argument: str) -> bool:
    """As against a value such as `key=file.yaml`."""
    return argument.lower().endswith((".yaml", ".yml")) and ("=" not in argument or Path(argument).is_file())


def _may_be_config(first: str) -> bool:
    return _is_yaml(first) or (Path(first).is_file() and not first.endswith(_OUTPUT_ENDINGS))


def plain_dry_run(arguments: list[str]) -> Path | None:
    """The config, if they ask only what would run, which the plan can answer without loading Snakemake."""
    flags = re.sub(r"\0(--cores[=\0]|-c\0?)\w+", "", "".join(f"\0{each}" for each in arguments)).split("\0")[1:]
    rest = [each for each in flags if each not in (*_DRY_RUN, "-q", "--quiet")]
    if _DRY_RUN.isdisjoint(flags) or len(rest) > 1 or any(each.startswith("-") for each in rest):
        return None
    config = rest[0] if rest else "config.yaml"
    return Path(config) if _may_be_config(config) else None


@dataclass
class _Flag:
    """One of Snakemake's flags, with the words between it and the next."""

    name: str  # in full; "" before the first flag
    typed: list[str]  # the flag as it was typed, with its one value if it takes exactly one
    words: list[str]  # its values if their number is open, or else targets

    @property
    def value(self) -> str:
        if len(self.typed) > 1:
            return self.typed[1]
        return self.typed[0].partition("=")[2] if self.typed[0].startswith("--") else self.typed[0][2:]


def _split(arguments: list[str], counts: Mapping[str, object]) -> list[_Flag]:
    """As argparse does, which also takes the start of a flag for the whole."""
    flags, left = [_Flag("", [], [])], iter(arguments)
    for argument in left:
        if not argument.startswith("-"):
            flags[-1].words.append(argument)
            continue
        stem = argument.partition("=")[0] if argument.startswith("--") else argument[:2]
        name = (
            stem if stem in (*counts, "--") else min((each for each in counts if each.startswith(stem)), default=stem)
        )
        takes_next = argument == stem and counts.get(name, 0) is None
        flags.append(_Flag(name, [argument, *itertools.islice(left, takes_next)], []))
    return flags


def _take_words(flag: _Flag, condition: Callable[[str], bool]) -> list[str]:
    taken = list(filter(condition, flag.words))
    flag.words = [word for word in flag.words if word not in taken]
    return taken


def _take_configs(flags: list[_Flag]) -> list[str]:
    """What follows --configfile, and any YAML file that is not a flag's own value."""
    configs = []
    for flag in flags:
        if flag.name in ("--configfile", "--configfiles"):
            configs += [flag.value] if flag.value else [flag.words.pop(0)] if flag.words else []
            flag.typed = []
        if flag.name != "--wait-for-files":
            configs += _take_words(flag, _is_yaml)
    first = flags[0].words
    return configs or ([first.pop(0)] if first and _may_be_config(first[0]) else [])


def _take_values(flags: list[_Flag], name: str) -> list[str]:
    chosen = [flag for flag in flags if flag.name == name and flag.value]
    values = [flag.value for flag in chosen]
    for flag in chosen:
        flag.typed = []
    return values


def _is_dotted(argument: str) -> bool:
    """Snakemake refuses a dotted key after --config, where it can only mean what it does after --set."""
    key, equals, _ = argument.partition("=")
    return bool(equals) and not key.isidentifier()


def _profiles(given: list[str]) -> Iterator[str]:
    """Ours comes first, so that the user's own win."""
    yield str(WORKFLOW / "profiles" / "default")
    for name in given or filter(None, [os.environ.get("SNAKEMAKE_PROFILE")]):
        shipped = name in ("slurm", "profiles/slurm") and not Path(name, "config.yaml").is_file()
        if name != "none":
            yield str(WORKFLOW / "profiles" / "slurm") if shipped else name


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
    def parse(cls, given: list[str], counts: Mapping[str, object]) -> "Launch":
        """`counts` says how many values each of Snakemake's flags takes."""
        flags = _split(given, counts)
        configs = _take_configs(flags)
        if len(configs) > 1:
            raise LadderError(
                f"give one config file, as CONFIG or after --configfile, and not {' and '.join(configs)}: "
                "configs are never merged"
            )
        dotted = [key for flag in flags if flag.name in ("--config", "-C") for key in _take_words(flag, _is_dotted)]
        folders = [flag.value for flag in flags if flag.name in ("--directory", "-d")]
        if folders and (configs or Path("config.yaml").is_file()):
            configs = [str(Path(*configs or ["config.yaml"]).resolve())]
        ours = ["--snakefile", snakefile(), "--workflow-profile", "none"]
        ours += [word for name in _profiles(_take_values(flags, "--profile")) for word in ("--profile", name)]
        # Words that followed a flag which has been taken out are targets, and must not join the flag before it.
        targets = [word for flag in flags if not flag.typed for word in flag.words]
        rest = [word for flag in flags if flag.typed for word in (*flag.typed, *flag.words)]
        return cls("".join(configs), dotted, Path(*folders[-1:]), [*ours, *targets, *rest])


def run_snakemake(given: list[str], overrides: list[str], only: list[str], until_level: int | None) -> NoReturn:
    """Snakemake runs in this process, so that killing the command kills the run."""
    # This process computes nothing, and a BLAS thread for each core of a large node can pass `ulimit -v`.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not sys.flags.safe_path and sys.path[0] == str(Path.cwd()):
        del sys.path[0]  # `python -m` put it there, where a file of the user's could hide a library
    from ladder.experiment.engine import adapter

    launch = Launch.parse(given, adapter.value_counts())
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
