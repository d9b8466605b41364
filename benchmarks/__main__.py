"""Run the benchmarks, print their tables, and leave with status 1 if a goal is missed."""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import (
    curve_awkward,
    curve_counts,
    curve_families,
    curve_generated,
    curve_levelling,
    curve_public,
    curve_rules,
    dimensions,
    fitting,
    guarantees,
    held_out,
    kernels,
    law_bowls,
    law_constants,
    law_generated,
    law_public,
    law_ranges,
    map_scales,
    map_tables,
    startup,
    sweeps,
    workflow_peers,
)
from benchmarks.measure import Goal


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public curves that docs/benchmarks-curves.md lists")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the peers' predictions between runs")
    parser.add_argument("--tuned-only", action="store_true", help="leave the untouched public curves unseen")
    parser.add_argument("only", nargs="*", help="the names that docs/benchmarks.md lists")
    arguments = parser.parse_args()
    options = curve_public.Options(arguments.data, arguments.cache, arguments.tuned_only)
    benchmarks: dict[str, Callable[[], Iterator[Goal]]] = {
        "kernels": kernels.run,
        "guarantees": guarantees.run,
        "held-out": held_out.run,
        "peers": workflow_peers.run,
        "maps": partial(dimensions.accuracy, arguments.cache),
        "maps-tables": partial(map_tables.run, arguments.cache),
        "maps-scales": partial(map_scales.run, arguments.cache),
        "maps-speed": dimensions.speed,
        "public": partial(curve_public.run, options),
        "generated": partial(curve_generated.run, arguments.cache),
        "families": partial(curve_families.run, arguments.cache),
        "levelling": curve_levelling.run,
        "counts": curve_counts.run,
        "awkward": curve_awkward.run,
        "rules": partial(curve_rules.run, arguments.data),
        "fitting": fitting.run,
        "laws-public": partial(law_public.run, options),
        "constants-published": partial(law_constants.published, arguments.data),
        "constants-search": law_constants.catalogue,
        "constants-coverage": law_constants.coverage,
        "laws-named": law_generated.named,
        "laws-coverage": law_generated.coverage,
        "laws-bowls": partial(law_bowls.run, arguments.data),
        "laws-ranges": partial(law_ranges.run, arguments.data),
        "laws-speed": law_generated.speed,
        "startup": startup.run,
        "sweeps": sweeps.run,
    }
    if unknown := set(arguments.only) - set(benchmarks):
        parser.error(f"no benchmark is named {unknown.pop()!r}; choose from {', '.join(benchmarks)}")
    if arguments.data is not None and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    warnings.filterwarnings("ignore", "Persisting input arguments")  # joblib's remark on its own speed
    goals = []
    for name in arguments.only or benchmarks:
        print(f"\n## {name}\n", flush=True)
        with threadpool_limits(2):
            found = list(benchmarks[name]())
        print(*found, sep="\n", flush=True)
        goals += found
    missed = sum(not goal.met for goal in goals)
    print(f"\n{len(goals) - missed} of {len(goals)} goals met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
