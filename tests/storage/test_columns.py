import numpy as np
import pytest

from ladder import LadderError
from ladder.storage.file_source import Columns, read_groups


def test_x_and_y_may_each_have_several_columns(tmp_path):
    (path := tmp_path / "rows.csv").write_text("a,b,c,d\n1,2,3,4\n5,,7,8\n9,10,11,12\n")
    found = read_groups(Columns(str(path), ("b", "a"), ("c", "d")))[()]
    assert np.array_equal(found.samples.x, [[2, 1], [10, 9]]) and np.array_equal(found.samples.y, [[3, 4], [11, 12]])
    assert (found.rows.used, found.rows.skipped) == (2, 1)
    assert read_groups(Columns(str(path), ("a",), "c"))[()].rows == read_groups(Columns(str(path), "a", "c"))[()].rows
    with pytest.raises(LadderError, match="must each name another column"):
        read_groups(Columns(str(path), ("a", "a"), "c"))
