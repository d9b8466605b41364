"""A command run in a fork of this process. Snakemake and the Snakefile are real, and the libraries are loaded already.

Jobs are done in the fork itself, unless `workers` asks for real ones. A test of what is imported, or of the
interpreter's environment, needs `commands.command`.
"""

import gc
import multiprocessing
import os
import pickle
import sys
import tempfile
import threading
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path

import psutil
from commands import configure
from inline import finished
from snakemake import cli

from ladder.experiment.engine.worker import Pool, perform
from ladder.front.cli import main

_ONE_AT_A_TIME = threading.Lock()  # netCDF4 and matplotlib are not safe under threads


def _run_here(pool, order):
    (log := order.results / order.log).unlink(missing_ok=True)
    with _ONE_AT_A_TIME:
        outcome = perform(pickle.dumps(order))
    return pool.fail(log, outcome) if outcome.error else outcome


def _child(folder, program, arguments, said, workers, environment):
    os.setsid()  # so that a signal can reach the command and its workers, and no one else
    gc.disable()  # a collection would copy every page of the parent's
    os.chdir(folder)
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    for stream in (1, 2):
        os.dup2(said.fileno(), stream)
    sys.stdout = sys.stderr = said
    if not workers:
        Pool.run, Pool.warm_up = _run_here, lambda pool: None
    sys.argv = [program.__module__, *map(str, arguments)]
    program()


@cache
def _load_everything():
    """Once here, in place of once in each fork."""
    for name in ("smart_open", "snakemake.workflow", "snakemake.executors.local", "ladder.experiment.engine.driver"):
        import_module(name)
    cli.get_argument_parser()
    with tempfile.TemporaryDirectory() as folder:
        finished(configure(Path(folder), "a: {show: [], depth: 1}"))


def _start(folder, program, arguments, said, workers, environment):
    _load_everything()
    given = (folder, program, arguments, said, workers, environment)
    child = multiprocessing.get_context("fork").Process(target=_child, args=given)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of pytest's idle threads
        child.start()
    return child


def launch_fork(folder, *arguments, workers=False):
    """As `commands.launch`: it goes on by itself, with its messages in a file."""
    with (folder / "launched.log").open("w", buffering=1, encoding="utf-8") as said:
        return psutil.Process(_start(folder, main, arguments, said, workers, {}).pid)


def forked(folder, *arguments, status=0, program=main, workers=False, **environment):
    """`ladder ARGUMENTS`, or another program's. Returns what it printed."""
    with tempfile.TemporaryFile("w+", buffering=1, encoding="utf-8") as said:
        child = _start(folder, program, arguments, said, workers, environment)
        child.join(600)
        child.kill()
        said.seek(0)
        text = said.read()
    assert child.exitcode in (status if isinstance(status, tuple) else [status]), text
    return text


def snakemake(folder, *arguments, status=0):
    return forked(folder, *arguments, status=status, program=cli.main)
