"""Tables in the shapes that instruments and training loops write, and the choice of their rows."""

import json
import zipfile

import netCDF4
import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from table_reading import read_columns, read_pairs

from ladder import LadderError, LadderWarning
from ladder.storage.file_source import Columns, read_groups
from ladder.storage.tables import Dialect, read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LOG = pd.DataFrame({"step": [10, 20, 30], "loss": [1.125, 1 / 3, 2e-7]})
RECORDS = LOG.to_dict("records")
LINES = "".join(json.dumps(each) + "\n" for each in RECORDS)
RUNS = pd.DataFrame(
    {
        "x": [1.0, 2, 3, 4, 5, 6],
        "lambda": [0.1, 0.1, 0.5, 0.5, np.nan, 1],
        "body mass": [9, 8, 7, 6, 5, 4],
        "site": ["a", "b", "a", "Köln & Bonn", "b", "a"],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(text, x="x", y="y", name="t.csv", **dialect):
        (tmp_path / name).write_text(text, encoding="utf-8")
        x, y, skipped = read_pairs(tmp_path / name, x, y, Dialect(**dialect))
        return x.tolist(), y.tolist(), skipped

    return read


def test_a_row_of_column_formats_is_passed_over(read):
    with pytest.warns(LadderWarning, match="row 3 is taken for units"):
        assert read("# gauge\nsite\tday\tx\ty\n15s\t10d\t12n\t12s\nA\t2020-01-01\t1.5\t2\n") == ([1.5], [2], 0)


def test_text_is_no_error_in_a_row_that_lacks_a_value_anyway(read):
    assert read("well,y,x\n1,31.5,100\n2,Undetermined,\n3,>40,NA\n4,,blank\n") == ([100], [31.5], 3)
    with pytest.raises(LadderError, match=r"row 3.*'Undetermined'.*--missing"):
        read("well,y,x\n1,31.5,100\n2,Undetermined,10\n")
    with pytest.raises(LadderError, match=r"row 3.*'3;4'"):
        read("x,y\n1,2\n3;4\n")


def test_further_missing_values_are_words_or_numbers(read, tmp_path):
    text = "x;y\nND;nd\n1;-999,0\n2;2,5\n3;Nd\n-999;4\n5;<1\n"
    assert read(text, missing=("ND", "-999", "<1")) == ([2], [2.5], 5)
    xr.Dataset({"x": ("row", np.float32([-99.9, 2]))}).to_netcdf(tmp_path / "t.nc")
    found = read_columns(tmp_path / "t.nc", ["x"], Dialect(missing=("-99.9",)))
    np.testing.assert_array_equal(found[:, 0], [np.nan, 2])


@pytest.mark.parametrize("between", ["", "Group: unknowns\n", "[Melt curve]\n"])
def test_a_table_ends_where_the_next_section_starts(read, between):
    with pytest.warns(LadderWarning, match="ends at row 5"):
        found = read(f"id,x,y\na,1,2\n\nb,3,4\nc,5,\n\n{between}well,time,signal,gain\nd,7,8,9\n~End\n")
    assert found == ([1, 3], [2, 4], 1)


def test_an_empty_row_before_units_or_a_repeated_header_ends_nothing(read):
    with pytest.warns(LadderWarning) as notes:
        assert read("x,y\n\nkg,W\n1,2\n\nx,y\n\nkg,W\n3,4\n") == ([1, 3], [2, 4], 0)
    assert not any("ends" in str(each.message) for each in notes)


def test_merged_cells_hold_for_all_their_rows_and_styles_give_no_warning(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Doses"], ["site", "x", "y"], ["a", 1, 5], [None, None, 6], ["b", 2, 7], [None, 3, 8], [None, 4, 9]]:
        book.active.append(row)
    for area in ("A1:C1", "A3:A4", "B3:B4", "A5:A6", "E9:F12"):
        book.active.merge_cells(area)
    book.save(tmp_path / "styled.xlsx")
    with zipfile.ZipFile(tmp_path / "styled.xlsx") as styled, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as bare:
        for name in styled.namelist():
            before, _, rest = styled.read(name).partition(b"<cellStyles ")
            bare.writestr(name, before + rest.partition(b"</cellStyles>")[2])
    with pytest.warns(LadderWarning, match="no 'site' form a group") as notes:
        groups = read_groups(Columns(str(tmp_path / "t.xlsx"), "x", "y", by=("site",)))
    assert {name: each.samples.x.tolist() for (name,), each in groups.items()} == {"a": [1, 1], "b": [2, 3], "": [4]}
    assert len(notes) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", LINES),
        ("t.json", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.json", json.dumps({"step": 30, "tags": ["a"], "state": {"history": RECORDS}, "hooks": [{"step": 1}]})),
        ("t.json", json.dumps(LOG.to_dict("list") | {"betas": [0.9, 0.99]})),
        ("t.json", json.dumps(LOG.to_dict())),
        ("t.json", json.dumps(LOG.to_dict("split"))),
        ("t.json", json.dumps(LOG.astype(str).to_dict("records"))),
    ],
    ids=range(8),
)
def test_every_shape_of_json_gives_the_same_numbers(read, name, text):
    assert read(text, "step", "loss", name) == (*LOG.to_dict("list").values(), 0)


def test_json_with_nested_keys_gaps_and_bare_rows(read):
    log = '{"step": 1, "train": {"loss": 2}, "ok": true}\n{"step": 2, "eval": 3, "ok": true}\n'
    log += '{"step": 3, "train": {"loss": NaN}, "ok": true}\n{"step": 4, "train": {"loss": 1}, "ok": false}\n'
    assert read(log, "step", "train.loss", "t.jsonl", where="ok == 'true'") == ([1], [2], 2)
    assert read("[[9, 1, 2.5], [9, 2, null]]", "2", "3", "t.json") == ([1], [2.5], 1)
    two = json.dumps({"train": RECORDS, "test": RECORDS[:1]})
    assert read(two, "step", "loss", "t.json", sheet="test")[0] == [10]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINES + '{"step": 4', "line 4, column 11 is not JSON"),
        (LINES + '{"step": 4, "loss": [1, 2]}', "row 4, column 'loss'"),
        (LINES + '{"step": 4, "loss": true}', "row 4, column 'loss'"),
        (LINES.replace("loss", "error"), "the columns are 'step', 'error'"),
        (json.dumps({"train": RECORDS, "test": RECORDS}), "'train', 'test' all have these columns: give --sheet"),
        ("3", "no list of records"),
    ],
    ids=range(6),
)
def test_json_that_cannot_be_read_names_its_cause(read, text, cause):
    with pytest.raises(LadderError, match=cause):
        read(text, "step", "loss", "t.json")


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("x > 4", [5, 6]),
        ("2 <= X < 4", [2, 3]),
        ("x > 1 & x < 4 | x = 06", [2, 3, 6]),
        ("not (x > 1 AND site == 'a')", [1, 2, 4, 5]),
        ('site in ["b", "Köln & Bonn"]', [2, 4, 5]),
        ("lambda == .5", [3, 4]),
        ("lambda not in (0.1, 0.5)", [5, 6]),
        ("`body mass` / x > 2 or x % 5 == 0", [1, 2, 3, 5]),
        ("-x^2 > -1e1 and 9**9**9**9 > 1", [1, 2, 3]),
    ],
)
def test_where_keeps_the_same_rows_in_every_format(tmp_path, where, kept):
    RUNS.to_csv(tmp_path / "t.csv", index=False)
    RUNS.to_json(tmp_path / "t.json")
    RUNS.to_xarray().to_netcdf(tmp_path / "t.nc")
    for path in tmp_path.iterdir():
        found = read_table(path, ["x"], ["site"], Dialect(where=where))
        assert found.to_dict("list") == RUNS[RUNS["x"].isin(kept)][["x", "site"]].to_dict("list"), path


def test_the_rows_that_where_leaves_out_may_hold_anything_and_still_show_the_decimal_mark(read):
    assert read("task;x;y\nstd;1.250;2\nblank;0,5;10 or so\n", where="task == 'std'") == ([1250], [2], 0)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("x > 9", "none of its 6 rows"),
        ("site == north", "no column is named 'north'.*quotes"),
        ("site > 2", "row 2, column 'site'"),
        ("site > 'a'", "only by =="),
        ("x > 1 or " * 300 + "x > 1", "the limit is 2,000"),
        *(
            (where, "where cannot be read")
            for where in (
                "x",
                "x >",
                "body mass > 1",
                "x in []",
                "open('made', 'w') == 1",
                "x[0] > 1",
                "-" * 1900 + "x",
            )
        ),
    ],
    ids=range(12),
)
def test_a_wrong_condition_names_its_cause_and_runs_nothing(tmp_path, monkeypatch, where, cause):
    monkeypatch.chdir(tmp_path)
    RUNS.to_csv("t.csv", index=False)
    with pytest.raises(LadderError, match=cause):
        read_table(tmp_path / "t.csv", ["x"], dialect=Dialect(where=where))
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_missing_time_is_missing(tmp_path):
    days = pd.to_datetime(["2020-01-01", None, "2020-01-04"])
    xr.Dataset({"day": ("row", days), "age": ("row", days - days[0])}).to_netcdf(tmp_path / "t.nc")
    np.testing.assert_array_equal(read_columns(tmp_path / "t.nc", ["day", "age"]).T, [[0, np.nan, 3]] * 2)


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize(
    ("limits", "missing_rows"),
    [
        ({}, []),
        ({"valid_range": [2, -6]}, [0, 7, 8, 9]),
        ({"valid_min": -100}, [0, 1, 2, 3, 4, 7]),
        ({"valid_max": 100}, [3, 4, 5, 6, 7, 8, 9]),
        ({"missing_value": -3, "valid_max": -2}, [8, 9]),
    ],
    ids=str,
)
@pytest.mark.parametrize("packing", [{}, {"scale_factor": 0.5, "add_offset": 10.0}], ids=["plain", "packed"])
def test_unsigned_values_are_masked_as_netcdf4_masks_them(tmp_path, kind, dtype, limits, missing_rows, packing):
    """The rows are those that netCDF4 1.7.6 masks. They are written out, as 1.7.2 fails on such files."""
    stored = np.array([0, 2, 100, 101, np.iinfo(dtype).min + 1, -100, -6, -5, -3, -1], dtype)
    with netCDF4.Dataset(tmp_path / "t.nc", "w", format=kind) as file:
        file.createDimension("row", stored.size)
        variable = file.createVariable("y", dtype, "row", fill_value=-5 if "valid_min" in limits else None)
        variable[:] = stored
        variable.setncatts({"_Unsigned": "true"} | packing | {key: dtype(each) for key, each in limits.items()})
    unsigned = stored.astype(float) % 256**stored.itemsize
    expected = unsigned * packing.get("scale_factor", 1) + packing.get("add_offset", 0)
    expected[missing_rows] = np.nan
    if dtype is np.int16:
        expected[4] = np.nan  # the default fill value, which bytes do not have
    np.testing.assert_array_equal(read_columns(tmp_path / "t.nc", ["y"])[:, 0], expected)
