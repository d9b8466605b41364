"""What `ladder status` and a dry run say."""

from collections import Counter
from collections.abc import Iterator

from ladder.experiment.config.sweep import describe
from ladder.experiment.engine import ownership
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.plan import PAPER, Plan, upstream
from ladder.storage import records

_MAX_NOTES = 20


def first_notes(notes: list[str]) -> list[str]:
    more = len(notes) - _MAX_NOTES
    return notes if more <= 0 else [*notes[:_MAX_NOTES], f"… and {more:,} more files are damaged or missing."]


def _experiment_lines(plan: Plan, survey: Survey, name: str, each_run: bool) -> Iterator[str]:
    runs = plan.runs[name]
    levels = [[survey.is_current(node) for node in each.levels if node.level] for each in runs]
    statuses = [survey.status(each) for each in runs]
    count = Counter(statuses)
    failed = f", {count['failed']} failed" if count["failed"] else ""
    unreported = count["done"] == len(runs) and not survey.is_current(plan.sections[name])
    yield (
        f"{name}: {count['done']} of {len(runs)} runs done{failed}; "
        f"{sum(map(sum, levels))} of {sum(map(len, levels))} levels trained"
        + ("; its tables and figures are not up to date" if unreported else "")
    )
    if not (each_run or failed or len(runs) == 1):
        return
    for each, swept, status, own in zip(runs, plan.experiments[name].swept(), statuses, levels, strict=True):
        if each_run or status == "failed" or len(runs) == 1:
            line = f"  {each.bounds.subject.run_id}  {status}  {sum(own)}/{len(own)} levels  {describe(swept)}".rstrip()
            logs = [plan.results / node.log for node in each.until(None) if survey.has_failed(node)]
            yield line + "".join(f"  log: {log}" for log in logs)


def status_lines(plan: Plan, each_run: bool) -> Iterator[str]:
    survey = Survey(plan.results)
    for name in plan.selected:
        if name != PAPER:
            yield from _experiment_lines(plan, survey, name, each_run)
    survey.is_current(survey.report(plan))
    yield from first_notes(survey.damage_notes())
    for versions, count in survey.other_versions().items():
        yield (
            f"{count:,} results came from other versions of the numerical libraries ({versions or 'not recorded'}); "
            f"this installation has {records.library_versions()}. `ladder run --forceall` makes them again."
        )


def dry_run_lines(plan: Plan) -> Iterator[str]:
    """The jobs that a run would start, by rule. For thousands of runs this is many times as quick as Snakemake."""
    survey = Survey(plan.results)
    report = survey.report(plan)
    wanted = set(upstream([report]))
    stale = survey.stale(node for node in (*plan.nodes.values(), report) if node in wanted)
    ownership.refuse_clashes(plan.results, stale)
    yield from first_notes(survey.damage_notes())
    if not stale:
        yield "Nothing to be done: every result is up to date."
        return
    counts = Counter(node.stage for node in stale)
    yield from (f"{name:<10} {count:>7}" for name, count in [("job", "count"), *counts.items(), ("total", len(stale))])
    yield "This was a dry run. Add --printshellcmds to have Snakemake list each job."
