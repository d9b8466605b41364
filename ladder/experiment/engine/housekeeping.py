"""What a results folder holds, against what its config names."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ladder.experiment.config.sweep import describe
from ladder.experiment.engine.plan import STATE, Plan


def status_lines(plan: Plan, each_run: bool) -> Iterator[str]:
    stale = plan.stale()
    for name, sheet in plan.sheets.items():
        if name not in plan.selected:
            continue
        levels = [[job.output not in stale for job in each.of("train") if job.level] for each in sheet.runs]
        statuses = [each.status(stale) for each in sheet.runs]
        count = Counter(statuses)
        failed = f", {count['failed']} failed" if count["failed"] else ""
        yield (
            f"{name}: {count['done']} of {len(statuses)} runs done{failed}; "
            f"{sum(map(sum, levels))} of {sum(map(len, levels))} levels trained"
        )
        for each, swept, status, own in zip(sheet.runs, sheet.experiment.swept(), statuses, levels, strict=True):
            if each_run or status == "failed" or len(statuses) == 1:
                logs = "".join(f"  log: {job.log}" for job in each.jobs if job.output in stale and job.failed)
                yield (
                    f"  {each.run.run_id}  {status}  {sum(own)}/{len(own)} levels  {describe(swept)}".rstrip() + logs
                )


def orphans(plan: Plan) -> list[Path]:
    """Runs, samples and experiment folders that this package wrote and the config no longer names."""
    named = {*plan.jobs, *(path.parent for path in plan.jobs)}
    runs = [path for path in plan.results.glob("runs/*") if re.fullmatch("[0-9a-f]{12}", path.name)]
    data = [path for path in plan.results.glob("data/*.nc") if re.fullmatch("[0-9a-f]{12}", path.stem)]
    folders = [plan.results / path.name for path in plan.results.glob(f"{STATE}/experiments/*")]
    return sorted(path for path in (*runs, *data, *folders) if path not in named and path.exists())


def size(path: Path) -> int:
    return sum(each.stat().st_size for each in (path.rglob("*") if path.is_dir() else [path]) if each.is_file())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
