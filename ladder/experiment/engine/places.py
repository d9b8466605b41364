"""Between the paths that Snakemake knows and the files of the plan."""

import os
from pathlib import Path

from ladder.experiment.engine.plan import PATTERNS, Plan


class Places:
    """An output is a job's first file, named from the results folder. A path is named from the working folder."""

    def __init__(self, plan: Plan) -> None:
        self._here = str(Path.cwd())
        self._prefix = str(plan.results / "_")[:-1]
        self._full_prefix = self._in_full(f"{self._prefix}_")[:-1]
        self._outputs = {output: output for output in (*plan.nodes, PATTERNS["report"])}
        for node in plan.nodes.values():
            self._outputs |= {f"{node.output.rpartition('/')[0]}/{name}": node.output for name in node.beside}

    def _in_full(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._here, path))  # noqa: PTH118 (there are very many, and Path is slow)

    def path(self, output: str) -> str:
        return self._prefix + output

    def inside(self, path: str) -> str:
        """Its name from the results folder, or "" if it lies elsewhere."""
        full = self._in_full(path)
        return full.removeprefix(self._full_prefix) if full.startswith(self._full_prefix) else ""

    def output(self, path: str) -> str:
        """The output of the job that makes this file, however its path is spelled, or "" if no job of ours does."""
        return self._outputs.get(self.inside(path), "")

    def __contains__(self, path: object) -> bool:
        return bool(self.output(str(path)))
