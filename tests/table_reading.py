"""Tables as plain arrays, for the tests of their readers."""

import numpy as np

from ladder.storage.file_source import Columns, read_groups
from ladder.storage.tables import Dialect, read_table


def read_columns(path, names, dialect=None):
    return read_table(path, names, (), dialect).to_numpy(float)


def read_pairs(path, x, y, dialect=None):
    """x and y from the rows that have both, and the number of rows skipped."""
    group = read_groups(Columns(str(path), x, y, **vars(dialect or Dialect())))[()]
    return np.array(group.samples.x), np.array(group.samples.y), group.rows.skipped
