"""From the arguments of `ladder run` to Snakemake's."""

import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parent  # a wheel, or a checkout
_DRY_RUN = {"-n", "--dry-run", "--dryrun"}
_OUTPUT_ENDINGS = (".nc", ".html", "section.json", ".csv", ".md", ".tex")


def snakefile() -> str:
    """The path of the workflow, for the `snakefile:` of a module in your own Snakefile."""
    return str(WORKFLOW / "Snakefile")


def _take(arguments: list[str], flag: str) -> str | None:
    """Remove `flag` and its value from Snakemake's arguments, and return the value."""
    for i, argument in enumerate(arguments):
        if argument.startswith(f"{flag}="):
            return arguments.pop(i).partition("=")[2]
        if argument == flag and i + 1 < len(arguments):
            del arguments[i]
            return arguments.pop(i)
    return None


def _take_config_file(arguments: list[str]) -> str:
    if given := _take(arguments, "--configfile") or _take(arguments, "--configfiles"):
        return given
    for i, argument in enumerate(arguments):
        is_profile = i > 0 and arguments[i - 1] in ("--profile", "--workflow-profile")
        if argument.lower().endswith((".yaml", ".yml")) and not (argument.startswith("-") or is_profile):
            return arguments.pop(i)
    if arguments and Path(arguments[0]).is_file() and not arguments[0].endswith(_OUTPUT_ENDINGS):
        return arguments.pop(0)
    return "config.yaml"


def _take_dotted_keys(arguments: list[str]) -> list[str]:
    """Snakemake refuses a dotted key after --config, where it can only mean what it does after --set."""
    dotted, kept, flag = [], [], ""
    for argument in arguments:
        flag = argument if argument.startswith("-") else flag
        key, equals, _ = argument.partition("=")
        if flag in ("--config", "-C") and equals and not key.isidentifier():
            dotted.append(argument)
        else:
            kept.append(argument)
    arguments[:] = kept
    return dotted


def _take_profiles(arguments: list[str]) -> list[str]:
    """Ours comes first, so that the user's own win."""
    given = list(iter(lambda: _take(arguments, "--profile"), None))
    profiles = [str(WORKFLOW / "profiles" / "default")]
    for name in given or filter(None, [os.environ.get("SNAKEMAKE_PROFILE")]):
        shipped = name in ("slurm", "profiles/slurm") and not Path(name, "config.yaml").is_file()
        if name != "none":
            profiles.append(str(WORKFLOW / "profiles" / "slurm") if shipped else name)
    return profiles


def _cache_folders() -> dict[str, str]:
    """Snakemake cannot start without a cache folder, and a container's home may be read-only."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "snakemake"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        spare = Path(".snakemake", "cache").resolve()  # Snakemake has to write in the working directory anyway
        return {"XDG_CACHE_HOME": str(spare), "MPLCONFIGDIR": str(spare / "matplotlib")}
    return {}


@dataclass(frozen=True)
class Launch:
    config: Path
    overrides: list[str]
    only: list[str]
    until_level: int | None
    arguments: list[str]  # for Snakemake

    @classmethod
    def parse(cls, given: list[str], overrides: list[str], only: list[str], until_level: int | None) -> "Launch":
        arguments = list(given)
        dotted = _take_dotted_keys(arguments)
        return cls(Path(_take_config_file(arguments)), [*dotted, *overrides], only, until_level, arguments)

    def is_plain_dry_run(self) -> bool:
        """Whether it asks only what would run, which the plan can answer without Snakemake."""
        rest = [each for each in self.arguments if each not in ("-q", "--quiet")]
        _take(rest, "--cores") or _take(rest, "-c")
        return bool(rest) and set(rest) <= _DRY_RUN

    def snakemake_arguments(self) -> list[str]:
        arguments = list(self.arguments)
        flags = ["--snakefile", snakefile(), "--workflow-profile", _take(arguments, "--workflow-profile") or "none"]
        for profile in _take_profiles(arguments):
            flags += ["--profile", profile]
        return [*flags, *arguments]

    def become_snakemake(self) -> None:
        """Snakemake takes this process's place, so that killing the command kills the run."""
        moved = any(each.partition("=")[0] in ("-d", "--directory") for each in self.arguments)
        request = {
            "config": str(self.config.resolve() if moved else self.config),
            "set": self.overrides,
            "only": self.only,
            "until_level": self.until_level,
        }
        # This process computes nothing, and a BLAS thread for each core of a large node can pass `ulimit -v`.
        environment = {
            "OPENBLAS_NUM_THREADS": "1",
            **os.environ,
            **_cache_folders(),
            "LADDER_REQUEST": json.dumps(request),
        }
        environment.pop("SNAKEMAKE_PROFILE", None)
        os.execve(sys.executable, [sys.executable, "-P", "-m", "snakemake", *self.snakemake_arguments()], environment)
