"""A user's table as the source of a run's samples."""

import hashlib
import warnings
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import numpy as np

from ladder.errors import MAX_SAMPLES, LadderError, LadderWarning
from ladder.problem.ruler import Ruler
from ladder.problem.samples import Samples
from ladder.problem.sources import Split, Truth
from ladder.problem.streams import Stream, stream

MIN_ROWS = 5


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

    def of(self, role: str) -> list[str]:
        """The names of the columns of x, y, weight or sigma."""
        given = getattr(self, role)
        return [given] if isinstance(given, str) else list(given or ())


@dataclass(frozen=True)
class Rows:
    """What a data file held when the config was loaded."""

    content: str  # a hash of the values
    used: int
    skipped: int


def held_out_count(rows: int, share: float) -> int:
    if rows < MIN_ROWS:
        raise LadderError(f"a held-out error needs at least {MIN_ROWS} rows, and there are {rows}")
    return min(max(1, round(rows * share)), rows - 2)


def hold_out(samples: Samples, share: float, seed: int, split: str = "random", ruler: Ruler | None = None) -> Split:
    """`largest` holds out the largest rows, by `ruler` or else by |x|, and never parts those of one size."""
    count = held_out_count(samples.size, share)
    if split == "random":
        held = stream(seed, Stream.HELD_OUT).permutation(samples.size) < count
        return Split(samples[~held], samples[held])
    size = (ruler or Ruler()).sizes(samples.x)
    cut = np.partition(size, -count)[-count]
    held = size >= cut if np.unique(size[size < cut]).size >= 2 else size > cut
    if not held.any():
        raise LadderError("holding out the largest x needs at least three different values of x")
    return Split(samples[~held], samples[held])


@dataclass(frozen=True)
class Group:
    samples: Samples
    rows: Rows


def read_groups(columns: Columns) -> dict[tuple[str, ...], Group]:
    """By their values in the `by` columns, in the file's order. Without `by`, the one group is ()."""
    path = Path(columns.file).expanduser()
    status = path.stat() if path.is_file() else None
    return _read_groups(columns, path.resolve(), status and (status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read_groups(columns: Columns, path: Path, version: object) -> dict[tuple[str, ...], Group]:
    from ladder.storage.tables import Dialect, read_table  # generated data does without pandas

    roles = {role: own for role in ("x", "y", "weight", "sigma") if (own := columns.of(role))}
    names = [name for own in roles.values() for name in own]
    if len({*names, *columns.by}) < len(names) + len(columns.by):
        raise LadderError("x, y, sigma, weight and by must each name another column")
    dialect = Dialect(**{field.name: getattr(columns, field.name) for field in fields(Dialect)})
    table = read_table(path, names, columns.by, dialect)
    if len(table) > MAX_SAMPLES:
        raise LadderError(f"{columns.file} has {len(table):,} rows; the limit is {MAX_SAMPLES:,}")
    if table[names].dropna().empty:
        raise LadderError(f"{columns.file}: no row has all of {', '.join(map(repr, names))}")
    if columns.sigma and (table[columns.sigma] <= 0).any():
        raise LadderError(f"{columns.file}: the standard deviations in {columns.sigma!r} must be above 0")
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
        groups[name] = Group(samples, Rows(content.hexdigest(), samples.size, len(part) - samples.size))
    return groups


@dataclass(frozen=True)
class FileSource:
    columns: Columns
    group: tuple[str, ...]
    rows: Rows
    holdout: float
    seed: int
    split: str = "random"
    truth: Truth | None = None
    ruler: Ruler | None = None  # says which rows are the largest, if |x| does not

    @property
    def size(self) -> int:
        if self.split == "random":
            return self.rows.used - held_out_count(self.rows.used, self.holdout)
        return self.read().training.size

    def samples(self) -> Samples:
        found = read_groups(self.columns).get(self.group)
        if found is None or found.rows != self.rows:
            raise LadderError(f"{self.columns.file} changed after the config was loaded: run again")
        return found.samples

    def read(self) -> Split:
        return hold_out(self.samples(), self.holdout, self.seed, self.split, self.ruler)
