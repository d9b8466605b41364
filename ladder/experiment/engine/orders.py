"""From a node of the plan to the order that a worker carries out."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.plan import RUN_STAGES, Node, Plan, upstream
from ladder.experiment.engine.publishing import Order
from ladder.experiment.stages.sheet import Page, Partial

_INCOMPLETE = "incomplete"  # in place of a key, so that what was made without all its inputs is never current


def _failure_logs(plan: Plan, sections: Mapping[str, Path]) -> dict[str, Path]:
    """For each section that is missing, the log of the reporting job that failed."""
    survey, logs = Survey(plan.results), {}
    for name in (name for name, path in sections.items() if not path.is_file()):
        if log := survey.failure_log(each for each in upstream([plan.sections[name]]) if each.stage not in RUN_STAGES):
            logs[name] = log
    return logs


def prepare(node: Node, plan: Plan, patience: float = 0, command: str = "") -> Order:
    """`patience` is how many seconds to wait for runs' files: on a network file system they can show late.

    `command` runs the config again, and is for a page that has failures to report.
    """
    results = plan.results
    if node.stage == "report":
        sections = {name: results / plan.sections[name].output for name in node.subject}
        left_out = tuple(name for name in plan.sections if name not in sections)
        return Order.of(node, results, Page(sections, left_out, _failure_logs(plan, sections), command))
    if node.stage == "figures":
        return Order.of(node, results, Survey(results).sheet(plan, node.subject.name, command))
    if node.stage not in ("summarise", "partial"):
        return Order.of(node, results, node.subject)
    deadline = time.monotonic() + patience
    while (survey := Survey(results)).stale(node.needs) and time.monotonic() < deadline:
        time.sleep(1)
    if node.stage == "summarise":
        order = Order.of(node, results, survey.sheet(plan, node.subject.name))
    else:
        sheets = tuple(survey.sheet(plan, each.name, command) for each in node.subject)
        left_out = tuple(name for name in plan.sections if name not in {each.name for each in node.subject})
        order = Order.of(node, results, Partial(sheets, plan.until_level or 0, left_out))
    return replace(order, key=_INCOMPLETE) if survey.stale(node.needs) else order
