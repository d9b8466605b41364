"""One small study, run in each of the ways in which a flag has to work."""

import contextlib
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from faults import visible
from forked import forked, snakemake
from inline import plan_of

CONFIG = """defaults: {depth: 2, budget: 10, samples: 50, evaluation_points: 64}
experiments:
  a: {show: [], sweep: {width: [3, 4]}}
  b: {show: [], seed: 7}
"""
PARENT = """
import ladder
configfile: "config.yaml"

module study:
    snakefile: ladder.snakefile()
    config: config

use rule * from study as ladder_*

rule everything:
    input: rules.ladder_all.input
    default_target: True

rule mine:
    input: "results/b/levels.csv"
    output: "mine.csv"
    shell: "cp {input} {output}"
"""
WAYS = ["locally", "in batches", "in a module", "in a module's batches"]
TRAINED = {"data": 2, "decomposition": 3, "level_1": 3, "level_2": 3}
RUNS = TRAINED | {"evaluation": 3, "bounds": 3}


@dataclass
class Study:
    folder: Path
    way: str = "locally"

    def __post_init__(self):
        self.results, self.is_module, self.batched = self.folder / "results", "module" in self.way, "batch" in self.way
        self.configure(CONFIG)
        (self.folder / "Snakefile").write_text(PARENT)

    def configure(self, text):
        with contextlib.chdir(self.folder):
            self.plan = plan_of(text)

    def take(self, finished):
        """With new times, in no useful order."""
        shutil.copytree(finished / "results", self.results, copy_function=shutil.copyfile)
        return self

    def rule(self, name):
        return f"ladder_{name}" if self.is_module else name

    def level(self, k, experiment="a", run=0):
        return f"results/{self.plan.runs[experiment][run].model(k).output}"

    def files(self):
        """Without the hidden ones, and with when each was written."""
        return {
            path: (self.results / path).stat().st_ctime_ns for path in visible(self.results) if "/." not in f"/{path}"
        }

    def run(self, *arguments, status=0):
        """Afterwards `made` has the files that were written, and `runs` counts those of the runs by kind."""
        before, options = self.files(), ["--cores", 2, *(["--config", "batched=true"] if self.batched else [])]
        if self.is_module:
            quick = ["--force-use-threads", "--scheduler", "greedy", "--keep-going", "--max-jobs-per-timespan"]
            said = snakemake(self.folder, *arguments, *options, *quick, "100000/1s", status=status)
        else:
            said = forked(self.folder, "run", *arguments, *options, status=status)
        assert "Traceback" not in said, said
        self.made = {path for path, _ in self.files().items() - before.items()}
        kinds = ("data" if path.startswith("data/") else Path(path).stem for path in self.made if path.endswith(".nc"))
        self.runs = Counter(kind for kind in kinds if kind != "summary")
        return said
