"""Random mistreatment of a results folder, after which a run must give what a fresh folder gets.

The tests run a little of it. For more: `python tests/faults.py FAULTS [SEED]`.
"""

import os
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from commands import alive
from forked import forked, launch_fork
from inline import ask, finished

SHAPES = ["", "sweep: {seed: [0, 1]}", "sweep: {width: [3, 4]}", "sweep: {width: [3, 4], seed: [0, 1]}"]
CHOICES = {"delta": [0.05, 0.01], "points": [64, 128], "depth": [2, 3], "name": ["a", "b"], "shape": SHAPES}
CONFIG = """defaults: {{depth: {depth}, budget: 10, samples: 80, delta: {delta}, evaluation_points: {points}}}
experiments:
  {name}: {{show: [], {shape}}}
"""
YEAR = 365 * 86400


def visible(results):
    paths = (path.relative_to(results) for path in results.rglob("*") if path.is_file())
    return sorted(str(path) for path in paths if path.parts[0] != ".ladder")


def outcome(folder):
    results = folder / "results"
    return visible(results), {path.relative_to(results): path.read_bytes() for path in results.glob("*/*.csv")}


class Trial:
    def __init__(self, root, seed, workers):
        self.workers = workers
        self.root, self.rng, self.fresh, self.copies = root, random.Random(seed), {}, 0
        self.folder, self.state = root / "0", {key: values[0] for key, values in CHOICES.items()}
        self.folder.mkdir()
        self.configure(self.folder)

    def configure(self, folder):
        (folder / "config.yaml").write_text(CONFIG.format(**self.state))

    def files(self):
        """Unlike rglob, walk passes over a folder that a running command has just removed."""
        found = (Path(folder, name) for folder, _, names in os.walk(self.folder / "results") for name in names)
        return sorted(path for path in found if path.suffix != ".log")

    def edit(self):
        key = self.rng.choice(sorted(CHOICES))
        self.state[key] = self.rng.choice([value for value in CHOICES[key] if value != self.state[key]])
        self.configure(self.folder)

    def kill(self):
        """At a random point of the work that there is to do."""
        self.edit()
        before, changes = set(self.files()), self.rng.randint(1, 12)
        process = launch_fork(self.folder, "run", "--cores", "2", workers=self.workers)
        while alive(process) and len(before ^ set(self.files())) < changes:
            time.sleep(0.005)
        if alive(process):
            self.rng.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        process.wait()
        if self.workers:
            time.sleep(0.3)  # they follow it

    def truncate(self):
        for path in self.rng.sample(self.files(), min(1, len(self.files()))):
            os.truncate(path, self.rng.randrange(max(path.stat().st_size, 1)))

    def overwrite(self):
        """One byte, with the size and the time as they were."""
        outputs = [path for path in self.files() if path.stat().st_size and not path.name.startswith(".")]
        for path in self.rng.sample(outputs, min(1, len(outputs))):
            status, content = path.stat(), bytearray(path.read_bytes())
            content[self.rng.randrange(len(content))] ^= 1
            path.write_bytes(content)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def delete(self):
        outputs = [path for path in self.files() if not path.name.startswith(".")]
        for path in self.rng.sample(outputs, min(1, len(outputs))):
            path.unlink()

    def copy(self):
        self.copies += 1
        self.folder = shutil.copytree(self.folder, self.root / str(self.copies), copy_function=shutil.copyfile)

    def scramble_times(self):
        for path in self.files():
            when = time.time() + self.rng.uniform(-YEAR, YEAR)
            os.utime(path, (when, when))

    def expected(self):
        if (key := CONFIG.format(**self.state)) not in self.fresh:
            (folder := self.root / f"fresh-{len(self.fresh)}").mkdir()
            self.configure(folder)
            self.fresh[key] = outcome(finished(folder))
        return self.fresh[key]

    def check(self):
        forked(self.folder, "run", "--cores", 2)
        assert "Nothing to be done" in ask(self.folder, "run", "-n")
        said = ask(self.folder, "clean", "--delete")
        for path in re.findall(r"(.*) has been edited, so it stays", said):  # it cannot tell damage from an edit
            (self.folder / path).unlink()
        (files, tables), (fresh_files, fresh_tables) = outcome(self.folder), self.expected()
        assert files == fresh_files, set(files) ^ set(fresh_files)
        assert tables == fresh_tables


def mistreat(root, seed, faults, at_a_time, workers=False):
    """Returns how often each fault was applied."""
    trial, counts = Trial(root, seed, workers), Counter()
    kinds = [trial.edit, trial.kill, trial.truncate, trial.overwrite, trial.delete, trial.copy, trial.scramble_times]
    finished(trial.folder)
    while counts.total() < faults:
        for fault in trial.rng.choices(kinds, [3, 1, 3, 1, 1, 1, 2], k=at_a_time):
            fault()
            counts[fault.__name__] += 1
        trial.check()
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        applied = mistreat(Path(scratch), int((sys.argv[2:] or [0])[0]), int(sys.argv[1]), at_a_time=10, workers=True)
    print(f"{applied.total()} faults, and no difference from a fresh folder: {dict(applied)}")
