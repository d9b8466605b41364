"""A user's table as the source of a run's samples."""

import hashlib
import warnings
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.errors import MAX_SAMPLES, LadderError, LadderWarning
from ladder.problem.inputs import days_since, earliest, label_numbers, labels_in
from ladder.problem.ruler import Ruler
from ladder.problem.samples import Samples
from ladder.problem.sources import Split, Truth
from ladder.problem.streams import Stream, stream

if TYPE_CHECKING:
    import pandas as pd

    from ladder.storage.tables import Dialect

MIN_ROWS = 5
_FOR_COUNTS = ". If they are the roots of counts, leave them out: a law can have counting errors"


@dataclass(frozen=True)
class Columns:
    """The config's `data`."""

    file: str
    x: str | tuple[str, ...]  # several names give the samples several columns
    y: str | tuple[str, ...]
    sheet: str | None = None
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sigma: str | None = None
    weight: str | None = None
    by: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    where: str | None = None
    date_order: str | None = None
    totals: str | None = None
    replicates: bool | None = None
    first_dates: tuple[str | None, ...] | None = None  # those of a model that is to grow; None takes the file's
    labels: tuple[tuple[str, ...], ...] = ()  # for each x, the labels that its values number, if it holds labels

    def of(self, role: str) -> list[str]:
        """The names of the columns of x, y, weight or sigma."""
        given = getattr(self, role)
        return [given] if isinstance(given, str) else list(given or ())


@dataclass(frozen=True)
class FileRows:
    """What a data file held when the config was loaded."""

    content: str  # a hash of the values
    used: int
    skipped: int
    first_dates: tuple[str | None, ...] = ()  # the day 0 of each x, if any holds dates


def held_out_count(rows: int, share: float) -> int:
    if rows < MIN_ROWS:
        raise LadderError(f"a held-out error needs at least {MIN_ROWS} rows, and there are {rows}")
    return min(max(1, round(rows * share)), rows - 2)


def hold_out(samples: Samples, share: float, seed: int, split: str = "random", ruler: Ruler | None = None) -> Split:
    """`largest` holds out the largest rows, by `ruler` or else by |x|, and never parts those of one size."""
    count, ruler = held_out_count(samples.size, share), ruler or Ruler()
    if split == "random":
        held = stream(seed, Stream.HELD_OUT).permutation(samples.size) < count
        for rows in ruler.by_label(samples.x):  # nothing could be said of a label that had no row left
            held[rows] &= not held[rows].all()
        return Split(samples[~held], samples[held])
    held = ruler.largest(samples.x, share)
    if not held.any():
        raise LadderError("holding out the largest x needs at least three different values of x")
    return Split(samples[~held], samples[held])


@dataclass(frozen=True)
class Group:
    samples: Samples
    rows: FileRows


def read_groups(columns: Columns) -> dict[tuple[str, ...], Group]:
    """By their values in the `by` columns, in the file's order. Without `by`, the one group is ()."""
    path = Path(columns.file).expanduser()
    status = path.stat() if path.is_file() else None
    return _read_groups(columns, path.resolve(), status and (status.st_ctime_ns, status.st_size))


def _dialect(columns: Columns) -> "Dialect":
    from ladder.storage.tables import Dialect  # generated data does without pandas

    return Dialect(**{field.name: getattr(columns, field.name) for field in fields(Dialect)})


def read_labels(columns: Columns, positions: Collection[int]) -> tuple[tuple[str, ...], ...]:
    """For `Columns.labels`: those that the file has in the x at these `positions`."""
    from ladder.storage.tables import read_table

    if not positions:
        return ()
    names = columns.of("x")
    dialect = replace(_dialect(columns), replicates=None)
    with warnings.catch_warnings(action="ignore", category=LadderWarning):  # reading the samples gives them
        table = read_table(Path(columns.file).expanduser(), columns.of("y"), [names[at] for at in positions], dialect)
    return tuple(labels_in(table[name], name) if at in positions else () for at, name in enumerate(names))


def _may_be_dates(columns: Columns) -> dict[str, bool]:
    """The inputs that may hold dates, each with whether it must."""
    if columns.first_dates is None:
        return dict.fromkeys(columns.of("x"), False)
    return {name: True for name, first in zip(columns.of("x"), columns.first_dates, strict=False) if first}


def _count_days(table: "pd.DataFrame", columns: Columns, whole: "pd.Series") -> tuple[str | None, ...]:
    """Puts days in place of dates, and gives each input's day 0: the earliest in the `whole` rows of all groups."""
    first_dates = columns.first_dates
    if first_dates is None:
        inputs = [table[name][whole].to_numpy() for name in columns.of("x")]
        first_dates = tuple(earliest(values) if values.dtype.kind == "M" else None for values in inputs)
    for name, first in zip(columns.of("x"), first_dates, strict=False):
        if first:
            table[name] = days_since(first, table[name].to_numpy())
    return first_dates if any(first_dates) else ()


@lru_cache(maxsize=4)
def _read_groups(columns: Columns, path: Path, version: object) -> dict[tuple[str, ...], Group]:
    from ladder.storage.tables import read_table

    roles = {role: own for role in ("x", "y", "weight", "sigma") if (own := columns.of(role))}
    names = [name for own in roles.values() for name in own]
    if len({*names, *columns.by}) < len(names) + len(columns.by):
        raise LadderError("x, y, sigma, weight and by must each name another column")
    labels = {name: known for name, known in zip(roles["x"], columns.labels, strict=False) if known}
    numbers, dates = [name for name in names if name not in labels], _may_be_dates(columns)
    dates = {name: must for name, must in dates.items() if name not in labels}
    table = read_table(path, numbers, [*columns.by, *labels], _dialect(columns), dates=dates, readings=roles["y"])
    for column, known in labels.items():
        table[column] = label_numbers(table[column], known)
    if columns.replicates:  # the first column of y now holds them all
        roles["y"] = roles["y"][:1]
        names = [name for name in names if name in table]
    if len(table) > MAX_SAMPLES:
        raise LadderError(f"{columns.file} has {len(table):,} rows; the limit is {MAX_SAMPLES:,}")
    if table[names].dropna().empty:
        raise LadderError(f"{columns.file}: no row has all of {', '.join(map(repr, names))}")
    first_dates = _count_days(table, columns, table[names].notna().all(axis=1))
    if columns.sigma and (table[columns.sigma] <= 0).any():
        raise LadderError(f"{columns.file}: the standard deviations in {columns.sigma!r} must be above 0{_FOR_COUNTS}")
    if columns.weight and (table[columns.weight] < 0).any():
        raise LadderError(f"{columns.file}: the weights in {columns.weight!r} cannot be negative")
    for label in columns.by:
        if (table.dropna(subset=names)[label] == "").any():
            advice = "if a label holds for the rows below it, write it in each"
            warnings.warn(
                f"the rows with no {label!r} form a group of their own; {advice}", LadderWarning, stacklevel=2
            )
    groups = {}
    for name, part in table.groupby(list(columns.by), sort=False) if columns.by else [((), table)]:
        whole = part[names].dropna()
        samples = Samples(**{role: whole[own if own[1:] else own[0]].to_numpy(float) for role, own in roles.items()})
        content = hashlib.sha256(samples.x.tobytes() + samples.y.tobytes())
        for role in list(roles)[2:]:
            content.update(role.encode() + getattr(samples, role).tobytes())
        groups[name] = Group(
            samples, FileRows(content.hexdigest(), samples.size, len(part) - samples.size, first_dates)
        )
    return groups


@dataclass(frozen=True)
class FileSource:
    columns: Columns
    group: tuple[str, ...]
    rows: FileRows
    holdout: float
    seed: int
    split: str = "random"
    truth: Truth | None = None
    ruler: Ruler | None = None  # says which rows are the largest, if |x| does not

    @property
    def size(self) -> int:
        if self.split == "random" and not self.columns.labels:
            return self.rows.used - held_out_count(self.rows.used, self.holdout)
        return self.read().training.size

    def samples(self) -> Samples:
        found = read_groups(self.columns).get(self.group)
        if found is None or found.rows != self.rows:
            raise LadderError(f"{self.columns.file} changed after the config was loaded: run again")
        return found.samples

    def read(self) -> Split:
        return hold_out(self.samples(), self.holdout, self.seed, self.split, self.ruler)
