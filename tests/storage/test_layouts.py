"""Replicates side by side, rows of totals, and values that a float would change."""

import json
import sys
import tracemalloc
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from table_reading import read_pairs

from ladder import LadderError, LadderWarning
from ladder.storage.file_source import Columns, read_groups
from ladder.storage.tables import Dialect, read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PLATE = "1,10,11,12,a\n2,20,,22,b\n"
ROWS = "a,1,2.31\nb,2,2.95\nc,4,4.07\nd,7,4.88\n"
X = [1, 2, 4, 7]


@pytest.fixture
def read(tmp_path):
    def read(text, y="y", **options):
        (tmp_path / "t.csv").write_text(text)
        groups = read_groups(Columns(str(tmp_path / "t.csv"), "x", y, **options))
        return groups if "by" in options else groups[()].samples

    return read


def saved_in_every_format(table, folder):
    table.to_csv(folder / "t.csv", index=False)
    table.to_json(folder / "t.json")
    table.to_parquet(folder / "t.parquet")
    return list(folder.iterdir())


@pytest.mark.parametrize("heading", ["y,,", "y,y,y", "y,Unnamed: 2,Unnamed: 3", "y,y.1,y.2"])
def test_replicates_under_one_heading_are_all_read_or_refused(read, heading):
    text = f"x,{heading},note\n{PLATE}"
    samples = read(text, replicates=True)
    assert (samples.x.tolist(), samples.y.tolist()) == ([1, 1, 1, 2, 2], [10, 11, 12, 20, 22])
    with pytest.raises(LadderError, match=r"3 columns.*--replicates"):
        read(text)


def test_replicates_by_name(read):
    text = f"x,rep1,rep2,rep3,note\n{PLATE}"
    assert read(text, ("rep1", "rep3"), replicates=True).y.tolist() == [10, 12, 20, 22]
    assert read(text, ("rep1", "rep2"), replicates=True, sigma="rep3").sigma.tolist() == [12, 12, 22]
    with pytest.warns(LadderWarning, match="only 'rep2' is used"):
        read(text, "rep2")
    with pytest.raises(LadderError, match="--y rep1 --y rep2 --y rep3"):
        read(text, "rep1", replicates=True)
    assert read(f"x,y,,,note\n{PLATE}", replicates=False).y.tolist() == [10, 20]
    assert read("x,y,,\n1,10,,see\n2,20,,below\n").y.tolist() == [10, 20]


@pytest.mark.parametrize(
    "rows",
    [
        ROWS + "Total,14,14.21\n",
        ROWS + "TOTAL:,3.5,3.55\n",
        ROWS + ",Sum,14.21\n",
        "All sites total,14,14.2\n" + ROWS,
        ROWS.replace("c,", "North Total,3,5.26\nc,") + "South Total,11,8.95\nGrand Total,14,14.21\n",
    ],
)
def test_a_labelled_total_is_left_out(read, rows):
    with pytest.warns(LadderWarning, match="is a total, and is left out"):
        assert read("id,x,y\n" + rows).x.tolist() == X


def test_a_labelled_total_is_left_out_in_every_format(tmp_path):
    table = pd.DataFrame({"id": [*"abc", "Total"], "x": [1, 2, 4, 7], "y": [1.5, 2.5, 2.75, 6.75]})
    for path in saved_in_every_format(table, tmp_path):
        with pytest.warns(LadderWarning, match="is a total"):
            assert read_pairs(path, "x", "y")[0].tolist() == [1, 2, 4], path


def test_a_real_row_may_be_called_total_or_sum(read):
    assert read("id,x,y\n" + ROWS + "Total protein,9,5.2\n").size == 5
    assert read("pooling,x,y\nmax,1,3\nsum,1,4\nmax,2,5\nsum,2,7\n").size == 4
    assert read("id,x,y\n" + ROWS + "Total,14,14.21\n", totals="keep").size == 5
    years = "kind,x,y\n" + "".join(f"a,{x},{x}\nb,{x},1\ntotal,{x},{x + 1}\n" for x in X)
    assert read(years, by=("kind",))[("total",)].samples.size == read(years, where="kind == 'total'").size == 4


@pytest.mark.parametrize("rows", [ROWS + ",14,14.21\n", ",14,14.21\n" + ROWS])
def test_an_unlabelled_sum_too_exact_for_chance_must_be_settled(read, rows):
    with pytest.raises(LadderError, match=r"sum of the others.*--totals drop.*--totals keep"):
        read("id,x,y\n" + rows)
    assert read("id,x,y\n" + rows, totals="keep").size == 5
    with pytest.warns(LadderWarning, match="left out"):
        assert read("id,x,y\n" + rows, totals="drop").x.tolist() == X


def test_standards_and_doublings_are_never_dropped_or_refused(read):
    rng = np.random.default_rng(0)
    standards, doubling = np.array([10.0, 20, 30, 40, 100]), 2.0 ** np.arange(12)
    tables = [(x, 0.0173 * x) for x in (standards, doubling, doubling[::-1], np.append(1, doubling))]
    tables += [(standards, np.array([0.101, 0.199, 0.303, 0.398, 1.001]))]
    tables += [(standards, np.round(standards * rng.normal(0.01, 2e-5, 5), 3)) for _ in range(10)]
    with warnings.catch_warnings(action="ignore", category=LadderWarning):
        for x, y in tables:
            assert read(pd.DataFrame({"x": x, "y": y}).to_csv(index=False)).x.tolist() == x.tolist()


@pytest.mark.parametrize(
    ("where", "kept"),
    [("lr == 0.1", [2]), ("lr > 0.001", [2, 3]), ("-lr in [-0.001, -2**-3]", [1, 3]), ("lr * 10 <= 1", [1, 2])],
)
def test_single_precision_is_compared_as_it_is_stored(tmp_path, where, kept):
    table = pd.DataFrame({"x": [1, 2, 3], "lr": np.float32([0.001, 0.1, 0.125])})
    table.to_xarray().to_netcdf(tmp_path / "t.nc")
    table.to_parquet(tmp_path / "t.parquet")
    for path in tmp_path.iterdir():
        assert read_table(path, ["x"], dialect=Dialect(where=where))["x"].tolist() == kept
        assert read_table(path, ["x"], ["lr"])["lr"].tolist() == ["0.001", "0.1", "0.125"]


def test_long_whole_numbers_stay_apart(tmp_path):
    first = 1234567890123456789
    table = pd.DataFrame({"x": [1, 2, 3], "run": pd.array([first, first + 1, None], "Int64")})
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    records = [{"x": 1, "run": first}, {"x": 2, "run": first + 1}, {"x": 3}]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, records)))
    table.fillna(-1).astype(int).to_xarray().assign(
        run=("index", [first, first + 1, -1], {"_FillValue": -1})
    ).to_netcdf(tmp_path / "t.nc")
    for path in tmp_path.iterdir():
        assert read_table(path, ["x"], ["run"])["run"].tolist() == [str(first), str(first + 1), ""], path
        for where in (f"run == {first + 1}", f"run > {first}", "run % 2 == 0"):
            assert read_table(path, ["x"], dialect=Dialect(where=where))["x"].tolist() == [2], (path, where)


def test_truth_values_match_in_any_spelling(tmp_path):
    table = pd.DataFrame({"x": [1, 2], "done": [True, False]})
    table.to_excel(tmp_path / "t.xlsx")
    table.to_xarray().to_netcdf(tmp_path / "t.nc")
    for path in saved_in_every_format(table, tmp_path):
        for where in ("done == True", 'done != "false"', "FALSE != done", 'done in ["TRUE"]'):
            assert read_table(path, ["x"], dialect=Dialect(where=where))["x"].tolist() == [1], (path, where)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
@pytest.mark.parametrize("index", [["a", "b"], [-0.5, 2.5], pd.MultiIndex.from_tuples([(1, "a"), (1, "b")])], ids=str)
def test_pandas_json_with_any_index(tmp_path, orient, index):
    pd.DataFrame({"x": [1, 2], "y": [0.5, None]}, index).to_json(tmp_path / "t.json", orient=orient)
    x, y, skipped = read_pairs(tmp_path / "t.json", "x", "y")
    assert (x.tolist(), y.tolist(), skipped) == ([1], [0.5], 1)


def test_the_index_of_pandas_json_is_a_column(tmp_path):
    pd.DataFrame({"y": [3, 4]}, [0.5, 2.5]).to_json(tmp_path / "t.json")
    assert read_pairs(tmp_path / "t.json", "index", "y")[0].tolist() == [0.5, 2.5]


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "t.parquet").touch()
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(LadderError, match=r"ladder-learn\[parquet\]"):
        read_table(tmp_path / "t.parquet", ["x"])


def test_a_far_cell_in_a_workbook_costs_no_memory(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "y"], [1, 2]]:
        book.active.append(row)
    book.active["A9000"], book.active["B9000"] = 3, "oops"
    book.create_sheet()["Z10000"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    tracemalloc.start()
    try:
        assert read_table(tmp_path / "t.xlsx", ["x"])["x"].tolist() == [1, 3]
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()
    with pytest.raises(LadderError, match="row 9000"):
        read_table(tmp_path / "t.xlsx", ["y"])


def test_a_header_may_follow_a_label(read):
    samples = read("Data:  1 Response\n       1 Predictor\n\nData:   y    x\n      3.01  1.0\n      5.02  2.0\n")
    assert (samples.x.tolist(), samples.y.tolist()) == ([1, 2], [3.01, 5.02])


@pytest.mark.parametrize(("cell", "advice"), [("north", "--by"), ("3 mg", "unit in the heading")])
def test_a_column_with_no_numbers_gets_advice_that_suits_it(read, cell, advice):
    with pytest.raises(LadderError, match=advice) as error:
        read(f"x,y\n{cell},1\n{cell},2\n")
    assert "--missing" not in str(error.value)


def test_an_empty_replicate_hides_none_of_the_others(read):
    assert read("x,y,,\n1,10,,12\n2,20,,22\n", replicates=True).y.tolist() == [10, 12, 20, 22]
    assert read("x,y,,\n1,10,,0.97\n2,20,,\n3,30,,\n").y.tolist() == [10, 20, 30]


def test_labels_that_differ_only_in_how_they_are_typed_are_pointed_out(read):
    text = "site,x,y\nnorth,1,2\nNorth.,2,3\n"
    with pytest.warns(LadderWarning, match=r"'north' and 'North\.' are different labels"):
        assert len(read(text, by=("site",))) == 2
    with pytest.warns(LadderWarning, match="different labels"):
        assert read(text, where="site == 'north'").size == 1
