"""The command line. Heavy libraries load inside the commands, so that --help is quick."""

import contextlib
import io
import shutil
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ladder import __version__
from ladder.errors import LadderError, LadderWarning
from ladder.front import curve_commands, launch
from ladder.front.command import Command

if TYPE_CHECKING:
    from ladder.experiment.engine.plan import Plan

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

ConfigFile = Annotated[Path, Argument(metavar="[CONFIG]", help="The config file.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Set a default (samples=1e4) or any key (experiments.main.seed=1)."),
]
Only = Annotated[list[str] | None, Option(metavar="NAME", help="Only this experiment; may be repeated.")]


@app.callback(invoke_without_command=True)
def about(version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    """Learn curves, laws and maps scale by scale."""
    if version:
        print(__version__)


@app.command(cls=Command)
def init(
    force: Annotated[bool, Option("--force", help="Overwrite an existing config.yaml.")] = False,
) -> None:
    """Write a commented config.yaml here."""
    if Path("config.yaml").exists() and not force:
        raise LadderError("config.yaml is already here; --force overwrites it")
    shutil.copyfile(launch.WORKFLOW / "config.yaml", "config.yaml")
    print("Wrote config.yaml. Edit it, or go on with: ladder run")


@app.command(cls=Command, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    overrides: Overrides = None,
    only: Only = None,
    until_level: Annotated[int | None, Option(min=1, metavar="K", help="Stop each run after level K.")] = None,
) -> None:
    """Run the workflow: ladder run [CONFIG] [options] [Snakemake's flags and targets].

    CONFIG is config.yaml unless given. `--profile slurm` submits the runs to Slurm.
    """
    config = launch.plain_dry_run(context.args)
    if config is None:
        launch.run_snakemake(context.args, overrides or [], only or [], until_level)
    from ladder.experiment.engine.status import dry_run_lines

    print(*dry_run_lines(_plan(config, overrides, only, until_level, check=True)), sep="\n")


def _plan(
    config: Path,
    overrides: list[str] | None,
    only: list[str] | None = None,
    until_level: int | None = None,
    check: bool = False,
) -> "Plan":
    from ladder.experiment.config import load_config
    from ladder.experiment.engine.housekeeping import bring_up_to_date
    from ladder.experiment.engine.plan import Plan

    loaded = load_config(config, overrides or (), check)
    for note in loaded.notes:
        print(f"Warning: {note}", file=sys.stderr)
    plan = Plan(loaded, only or (), until_level)
    for note in bring_up_to_date(plan.results):
        print(note, file=sys.stderr)
    return plan


@app.command(cls=Command)
def status(
    config: ConfigFile = Path("config.yaml"),
    overrides: Overrides = None,
    only: Only = None,
    runs: Annotated[bool, Option("--runs", help="List every run with its id.")] = False,
) -> None:
    """Show the finished runs and levels."""
    from ladder.experiment.engine.status import status_lines

    print("\n".join(status_lines(_plan(config, overrides, only), runs)))


@app.command(cls=Command)
def clean(
    config: ConfigFile = Path("config.yaml"),
    overrides: Overrides = None,
    delete: Annotated[bool, Option("--delete", help="Remove them.")] = False,
) -> None:
    """List, and with --delete remove, the results that the config no longer names."""
    from ladder.experiment.engine import housekeeping
    from ladder.experiment.engine.locks import lock_results

    plan = _plan(config, overrides, check=True)
    with lock_results(plan.results) if delete and plan.results.is_dir() else contextlib.nullcontext():
        orphans = housekeeping.orphans(plan)
        if not orphans:
            print("Nothing to remove.")
            return
        paths = [path for unwanted in orphans for path in unwanted.paths]
        total = f"{len(paths):,} files, {sum(path.stat().st_size for path in paths) / 1e6:.1f} MB"
        for unwanted in orphans:
            names = [path.name for path in unwanted.paths if not path.name.startswith(".")]
            print(f"{plan.results / unwanted.folder}: {' '.join(names) or 'only its records'}")
            for path in unwanted.edited:
                print(f"{path} has been edited, so it stays.")
            if delete:
                for note in housekeeping.remove(plan.results, unwanted):
                    print(note)
    print(f"Removed {total}." if delete else f"{total}. To remove them, add --delete.")


for command in curve_commands.COMMANDS:
    app.command(cls=Command)(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as tables are read, whatever the locale
    usual = warnings.formatwarning
    warnings.formatwarning = lambda message, category, *rest: (
        f"Warning: {message}\n" if category is LadderWarning else usual(message, category, *rest)
    )
    try:
        app(prog_name="ladder")
    except (LadderError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
