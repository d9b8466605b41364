"""From a node of the plan to the order that a worker carries out."""

import time
from dataclasses import replace

from ladder.experiment.engine import housekeeping
from ladder.experiment.engine.freshness import Survey
from ladder.experiment.engine.plan import Node, Plan
from ladder.experiment.engine.publishing import Order
from ladder.experiment.stages.sheet import Page, Partial

_INCOMPLETE = "incomplete"  # in place of a key, so that what was made without all its inputs is never current


def prepare(node: Node, plan: Plan, patience: float = 0) -> Order:
    """`patience` is how many seconds to wait for runs' files: on a network file system they can show late."""
    results = plan.results
    if node.stage in ("summarise", "claims"):
        housekeeping.remove_obsolete(plan, node.output.partition("/")[0])
    if node.stage == "report":
        sections = {name: results / plan.sections[name].output for name in node.subject}
        return Order.of(node, results, Page(sections, tuple(name for name in plan.sections if name not in sections)))
    if node.stage == "figures":
        return Order.of(node, results, Survey(results).sheet(plan, node.subject.name))
    if node.stage not in ("summarise", "partial"):
        return Order.of(node, results, node.subject)
    deadline = time.monotonic() + patience
    while (survey := Survey(results)).stale(node.needs) and time.monotonic() < deadline:
        time.sleep(1)
    if node.stage == "summarise":
        order = Order.of(node, results, survey.sheet(plan, node.subject.name))
    else:
        sheets = tuple(survey.sheet(plan, each.name) for each in node.subject)
        left_out = tuple(name for name in plan.sections if name not in {each.name for each in node.subject})
        order = Order.of(node, results, Partial(sheets, plan.until_level or 0, left_out))
    return replace(order, key=_INCOMPLETE) if survey.stale(node.needs) else order
