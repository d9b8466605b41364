import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ladder import LadderError, LadderWarning
from ladder.storage.tables import Dialect, read_pairs

X, Y = [0.5, 1250.0, -3.0], [1.25, 2.0, 4e-7]
CLEAN = "body mass,rate\n0.5,1.25\n1250,2\n-3,4e-7\n"
SPELLINGS = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": '"body mass"   rate\n 0.5  1.25\n1250   2\n  -3   4e-7',
    "titles": 'Rate against body mass, 2019\n# body mass, rate\n"said so"\n\n' + CLEAN,
    "commented header": "# " + CLEAN,
    "mark and tab before the header": "#\t" + CLEAN.replace(",", "\t"),
    "a column named #": "#\tbody mass\trate\n1\t0.5\t1.25\n2\t1250\t2\n3\t-3\t4e-7\n",
    "labels with #": "id,body mass,rate\n#1,0.5,1.25\n#2,1250,2\n#3,-3,4e-7\n",
    "comments": 'id,body mass,rate\na,0.5,1.25\n# b,2,999\n# see, "notes\nc,1250,2\n# end"'
    + ",a" * 30
    + "\n#end\nd,-3,4e-7",
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "case and spaces": CLEAN.replace("body mass,rate", " Body  Mass , RATE "),
    "thousands": CLEAN.replace("1250", '"1,250.0"'),
    "other columns": 'note,rate,body mass\n"a, b",1.25,0.5\n"two\nlines",2,1250\nc,4e-7,-3\n',
}


def read(tmp_path, text, **dialect):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    x, y, skipped = read_pairs(tmp_path / "t.csv", "body mass", "rate", Dialect(**dialect))
    return x.tolist(), y.tolist(), skipped


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_clean_files_numbers(tmp_path, name):
    assert read(tmp_path, SPELLINGS[name]) == (X, Y, 0)


def test_missing_values_are_skipped_and_counted(tmp_path):
    assert read(tmp_path, CLEAN + "7,\nNA,3\n8,nan\n") == (X, Y, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "4,about 3\n", "row 5, column 'rate' holds 'about 3'"),
        ("title\n\n" + CLEAN + "\n<1,3\n", "row 8, column 'body mass'"),
        (CLEAN + "4,1e999\n", "row 5.*not finite"),
        ('body mass,rate,note\n1,2,"\n3,6,ok\n4,8,"\n5,9,ok', "row 2 opens a quotation"),
        (CLEAN + "4,5,6\n", "row 5.*--delimiter"),
        (CLEAN.replace("rate", "speed"), "the columns are 'body mass', 'speed'"),
        ("body mass,rate,Rate ,rate\n1,2,3,4\n", "both named 'rate'"),
        ("body mass;rate\n1.250;2\n", "--decimal"),
        ('body mass,rate\n"1,250",2\n', "--decimal"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ("body mass,rate\n", "no row has both"),
        ("", "no column is named"),
    ],
)
def test_what_cannot_be_read_names_its_cause(tmp_path, text, cause):
    with pytest.raises(LadderError, match=cause):
        read(tmp_path, text)


def test_a_row_of_totals_is_pointed_out(tmp_path):
    with pytest.warns(LadderWarning, match="total"):
        read(tmp_path, CLEAN + "1247.5,3.25\n")


def test_a_row_that_may_be_commented_out_is_pointed_out(tmp_path):
    with pytest.warns(LadderWarning, match="row 3 starts with #"):
        read(tmp_path, "id,body mass,rate\na,1,2\n#b,2,999\n")


def test_options_settle_what_is_ambiguous(tmp_path):
    assert [read(tmp_path, "body mass;rate\n1.250;2\n", decimal=mark)[0] for mark in ".,"] == [[1.25], [1250]]
    assert read(tmp_path, CLEAN.encode("utf-16"), encoding="utf-16") == (X, Y, 0)


def test_workbooks(tmp_path):
    table = pd.DataFrame({"Body mass": X, "rate": Y})
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="cover")
        table.to_excel(book, sheet_name="a", startrow=3)
    assert np.array_equal(read_pairs(tmp_path / "t.xlsx", "body mass", "rate")[:2], [X, Y])
    with pd.ExcelWriter(tmp_path / "t.xlsx", mode="a") as book:
        (2 * table).to_excel(book, sheet_name="b")
    with pytest.raises(LadderError, match="--sheet"):
        read_pairs(tmp_path / "t.xlsx", "body mass", "rate")
    assert np.array_equal(read_pairs(tmp_path / "t.xlsx", "body mass", "rate", Dialect("b"))[1], 2 * table["rate"])


def test_netcdf_with_a_coordinate_and_a_fill_value(tmp_path):
    file = xr.Dataset({"rate": ("mass", [*Y, np.nan]), "other": ("time", [1.0])}, {"mass": [*X, 9]})
    file.to_netcdf(tmp_path / "t.nc", encoding={"rate": {"_FillValue": -999}})
    x, y, skipped = read_pairs(tmp_path / "t.nc", "Mass", "rate")
    assert (x.tolist(), y.tolist(), skipped) == (X, Y, 1)
    with pytest.raises(LadderError, match="lies along"):
        read_pairs(tmp_path / "t.nc", "mass", "other")
