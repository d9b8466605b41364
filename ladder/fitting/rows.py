"""The rows that a fit keeps, and the one meaning of weights, `sigma` and repeated rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ladder.arrays import Floats
from ladder.problem.samples import Samples

LEAST_DISPERSION = 0.3  # the variance of counts over their mean; whole numbers that scatter less are measurements


def are_counts(y: Floats) -> bool:
    """Whether the labels are whole numbers of 0 or more, and not so large that every double is one."""
    return bool(y.min() >= 0 and y.max() < 2**53 and np.array_equal(y, np.round(y)))


def are_outcomes(y: Floats) -> bool:
    """Whether the labels are 0 and 1, as for no and yes."""
    return are_counts(y) and bool(y.min() == 0 and y.max() == 1)


def label_step(y: Floats) -> float:
    """The step of labels which repeat and lie whole steps apart, as counts do; or else 0."""
    values, repeats = np.unique(y, return_counts=True)
    if values.size < 2 or repeats.max() < 3:
        return 0.0
    steps = np.diff(values)
    multiples = np.minimum(steps, 1e9 * steps.min()) / steps.min()
    return float(steps.min()) if np.allclose(multiples, multiples.round(), 0, 1e-3) else 0.0


def count_unit(y: Floats) -> float:
    """What one event would add to labels of 0 or more, were they counts in some unit; or 0 if they cannot be."""
    return label_step(y) or float(are_counts(y))


@dataclass(frozen=True, eq=False)
class Rows:
    """Each stands for `count` different samples at or near (x, y), whose weights add up to `weight`.

    x has shape (n,) for one input, and (n, p) for several.
    """

    x: Floats
    y: Floats
    weight: Floats
    count: Floats
    sigma: Floats  # the known standard deviation of one sample, or NaN

    @classmethod
    def of(cls, samples: Samples) -> "Rows":
        """A row for each sample."""
        ones = np.broadcast_to(1.0, samples.size)
        weight = ones if samples.weight is None else samples.weight
        sigma = np.broadcast_to(np.nan, samples.size) if samples.sigma is None else samples.sigma
        return cls(samples.x, samples.y, weight, ones, sigma)

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def size(self) -> int:
        return self.y.size

    def __getitem__(self, chosen: np.ndarray | slice) -> "Rows":
        return Rows(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def merged(self) -> "Rows":
        """Sorted rows, with each run of equal ones as one row of their whole weight."""
        differs = (np.diff(self.y) != 0) | (np.diff(self.sigma) > 0)
        differs |= np.diff(self.x.reshape(self.size, -1), axis=0).any(axis=1)
        if differs.all():
            return self
        starts = np.flatnonzero(np.append(True, differs))
        first = self[starts]
        return Rows(first.x, first.y, np.add.reduceat(self.weight, starts), first.count, first.sigma)

    def copies(self) -> Floats:
        """How many observations each of these `merged` rows is worth.

        A weight and a repeated row are one thing. Copies tell which rows matter more, but are no fresh evidence: taken
        as such, their perfect agreement would prove that there is no noise. So the weights are scaled to add up to the
        number of different samples. The exception is a table of replicates, such as counts at a few doses, in which
        equal rows arise by chance and each is an observation.
        """
        if np.array_equal(self.weight, self.count):
            return self.weight
        if self.are_tallies():
            # A factor that all the tallies share shows a table pasted again, unless no trial could have differed.
            pastings = 1 if self._are_all_or_nothing() else np.gcd.reduce(self.weight.astype(np.int64))
            return self.weight / pastings
        return self.weight * (self.count.sum() / self.weight.sum())

    def _are_all_or_nothing(self) -> bool:
        """Whether these are outcomes, with every yes on one side of a threshold and every no on the other."""
        if not are_outcomes(self.y):
            return False
        x = self.x.reshape(self.size, -1)
        design = np.column_stack([np.ones(self.size), x / np.maximum(np.abs(x).max(axis=0), 1e-300)])
        scores = design @ np.linalg.lstsq(design, self.y)[0]
        return bool(scores[self.y == 1].min() > scores[self.y == 0].max() + 1e-12)

    def are_tallies(self) -> bool:
        """Whether labels are so coarse that ties need no other cause: at one x, most are a least step apart."""
        whole = self.weight.max() < 2**53 and np.array_equal(self.weight, np.round(self.weight))
        if not whole or self.count.max() > 1 or self.weight.max() == 1:
            return False
        if are_outcomes(self.y):
            return True
        sites, site = np.unique(self.x, axis=0, return_inverse=True)
        # Counts may be all 0 at most settings. Other labels must differ at most settings to show their step.
        most_sites = self.size - 1 if are_counts(self.y) else self.size / 2
        if len(sites) > most_sites:
            return False
        order = np.lexsort((self.y, site))
        steps = np.diff(self.y[order])[np.diff(site[order]) == 0]
        least_step = np.diff(np.unique(self.y)).min(initial=np.inf)
        return bool(np.median(steps) < 2 * least_step * (1 - 1e-6))


@dataclass(frozen=True, eq=False)
class Batch:
    """What is kept of some samples, measured from the origin: their rows, and how far each input went."""

    rows: Rows
    least_x: Floats  # ∞ if there were no samples
    greatest_x: Floats

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        return cls(
            Rows.joined([batch.rows for batch in batches]),
            np.min([batch.least_x for batch in batches], axis=0),
            np.max([batch.greatest_x for batch in batches], axis=0),
        )
