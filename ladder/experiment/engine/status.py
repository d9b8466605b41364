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


def _experiment_lines(plan: Plan, survey: Survey, name: str, list_runs: bool) -> Iterator[str]:
    runs = plan.runs[name]
    trained = [[survey.is_current(node) for node in run.levels if node.level] for run in runs]
    statuses = [survey.status(run) for run in runs]
    count = Counter(statuses)

    heading = f"{name}: {count['done']} of {len(runs)} runs done"
    if count["failed"]:
        heading += f", {count['failed']} failed"
    heading += f"; {sum(map(sum, trained))} of {sum(map(len, trained))} levels trained"
    if count["done"] == len(runs) and not survey.is_current(plan.sections[name]):
        heading += "; its tables and figures are not up to date"
    yield heading

    lists_all = list_runs or len(runs) == 1
    if not (lists_all or count["failed"]):
        return
    for run, swept, status, levels in zip(runs, plan.experiments[name].swept(), statuses, trained, strict=True):
        if lists_all or status == "failed":
            line = f"  {run.bounds.subject.run_id}  {status}  {sum(levels)}/{len(levels)} levels  {describe(swept)}"
            logs = [plan.results / node.log for node in run.until(None) if survey.has_failed(node)]
            yield line.rstrip() + "".join(f"  log: {log}" for log in logs)


def status_lines(plan: Plan, list_runs: bool) -> Iterator[str]:
    survey = Survey(plan.results)
    for name in plan.selected:
        if name != PAPER:
            yield from _experiment_lines(plan, survey, name, list_runs)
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
