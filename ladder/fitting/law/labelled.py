"""The search for a formula whose constants have a value for each label, as ec[drug] has."""

from dataclasses import replace

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.estimation import Observations
from ladder.fitting.law.plan import Hints
from ladder.fitting.law.starts import descended, search
from ladder.fitting.law.written import Written
from ladder.fitting.transforms import Transform

_MOST_SEARCHED = 12  # constants; with more, one search of them all would add little to those of each label


def search_by_label(written: Written, axis: Transform, seen: Observations, hints: Hints, seeds: Floats) -> Floats:
    """As `search`. Each label's own constants are searched for on its rows, with the shared ones free and then held."""
    plain = replace(written, labels=None)
    nodes = list({node.slots: node for node in written.root.walk() if node.slots}.values())
    nodes.sort(key=lambda node: node.slots)  # as the plain formula's constants are
    columns = sorted({node.column for node in nodes if node.column is not None})
    if not columns:
        return search(written, axis, seen, hints, seeds)
    is_shared = np.array([node.column is None for node in nodes])
    keys, which = np.unique(seen.x[:, columns], axis=0, return_inverse=True)
    groups = [seen[which == index] for index in range(len(keys))]
    # For each group, the place among all the constants of each that it uses.
    places = np.arange(float(len(written.constants)))
    slots = np.array([[node.value(rows.x[0], places) for node in nodes] for rows in groups], int)
    group_hints = [hints.renamed([written.constants[slot] for slot in row], plain.constants) for row in slots]

    def joined(by_group: list[Floats]) -> Floats:
        """A constant that several groups share gets the median of their values."""
        values = np.array(by_group)
        return np.array([np.median(values[slots == slot]) for slot in range(len(written.constants))])

    def of_groups(shared: Floats, free: np.ndarray | None) -> Floats:
        """`shared` has a row of the plain formula's constants for each group, to start from and to fall back on."""
        by_group = []
        for rows, hinted, start in zip(groups, group_hints, shared, strict=True):
            unknown = start.size if free is None else free.sum()
            fits = search(plain, axis, rows, hinted, start[None], free) if rows.z.size > unknown else start[None]
            by_group.append(fits[0] if len(fits) else start)
        return joined(by_group)

    pooled = search(plain, axis, seen, hints)[:1]
    starts = list(seeds)
    alike = np.tile(pooled[0] if len(pooled) else np.ones(len(nodes)), (len(groups), 1))
    if not len(seeds):
        starts += [joined(list(alike)), of_groups(alike, None)]
    fits = descended(written, axis, seen, hints, np.array(starts))
    if is_shared.any() and len(fits):
        again = of_groups(fits[0][slots], ~is_shared)
        fits = descended(written, axis, seen, hints, np.vstack([fits, again]))
    return search(written, axis, seen, hints, fits) if len(written.constants) <= _MOST_SEARCHED else fits
