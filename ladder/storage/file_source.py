"""A user's table as the source of a run's samples."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ladder.errors import MAX_SAMPLES, LadderError
from ladder.problem.samples import Samples
from ladder.problem.sources import Split, Truth
from ladder.problem.streams import Stream, stream

_MIN_ROWS = 5


@dataclass(frozen=True)
class Columns:
    """The config's `data`."""

    file: str
    x: str
    y: str
    sheet: str | None = None
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Rows:
    """What a data file held when the config was loaded."""

    content: str  # a hash of the values
    used: int
    skipped: int


def held_out_count(rows: int, share: float) -> int:
    if rows < _MIN_ROWS:
        raise LadderError(f"a held-out error needs at least {_MIN_ROWS} rows, and there are {rows}")
    return min(max(1, round(rows * share)), rows - 2)


def hold_out(samples: Samples, share: float, seed: int) -> Split:
    held = stream(seed, Stream.HELD_OUT).permutation(samples.size) < held_out_count(samples.size, share)
    return Split(samples[~held], samples[held])


def read_rows(columns: Columns) -> tuple[Samples, Rows]:
    path = Path(columns.file).expanduser()
    status = path.stat() if path.is_file() else None
    return _read_rows(columns, path.resolve(), status and (status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read_rows(columns: Columns, path: Path, version: object) -> tuple[Samples, Rows]:
    from ladder.storage.tables import Dialect, read_pairs  # generated data does without pandas

    dialect = Dialect(columns.sheet, columns.decimal, columns.delimiter, columns.encoding)
    x, y, skipped = read_pairs(path, columns.x, columns.y, dialect)
    if x.size > MAX_SAMPLES:
        raise LadderError(f"{columns.file} has {x.size:,} rows; the limit is {MAX_SAMPLES:,}")
    return Samples(x, y), Rows(hashlib.sha256(x.tobytes() + y.tobytes()).hexdigest(), x.size, skipped)


@dataclass(frozen=True)
class FileSource:
    columns: Columns
    rows: Rows
    holdout: float
    seed: int
    truth: Truth | None = None

    @property
    def size(self) -> int:
        return self.rows.used - held_out_count(self.rows.used, self.holdout)

    def read(self) -> Split:
        samples, rows = read_rows(self.columns)
        if rows != self.rows:
            raise LadderError(f"{self.columns.file} changed after the config was loaded: run again")
        return hold_out(samples, self.holdout, self.seed)
