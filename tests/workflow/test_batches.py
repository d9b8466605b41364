"""The cluster's path, with the batches run on this computer."""

import re

from commands import configure, summary, weights
from forked import forked
from inline import ask, finished

SWEEP = "sweep: {show: [], sweep: {seed: {count: 5}}}\n  grown: {show: [], start_from: sweep, depth: 5, seed: 2}"


def test_batches_give_the_local_results(tmp_path):
    local, batched = (configure(tmp_path / name, SWEEP) for name in ("local", "batched"))
    finished(local)
    assert "6 runs in 4 batches" in forked(batched, "run", "--config", "batched=true")
    assert weights(batched) == weights(local) and summary(batched, "sweep").equals(summary(local, "sweep"))
    assert "Nothing to be done" in ask(batched, "run", "-n")

    graph = forked(local, "run", "--rulegraph")
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    needs = {rules[before] for before, after in re.findall(r"(\d+) -> (\d+)", graph) if rules[after] == "train"}
    assert needs == {"train", "samples", "decompose"}
