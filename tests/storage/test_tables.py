import datetime
import zipfile

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from table_reading import read_columns, read_pairs

from ladder import LadderError, LadderWarning
from ladder.storage.tables import Dialect, read_table

pytestmark = pytest.mark.filterwarnings("error::ladder.LadderWarning")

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
    "a heading on two lines": 'run,"note\n(free text)",body mass,rate\n1,9,0.5,1.25\n2,9,1250,2\n3,9,-3,4e-7\n',
    "names on two lines": CLEAN.replace("body mass,rate", '"body\nmass","rate\n"'),
    "a title with a stray quote": '"Rate against body mass\n' + CLEAN,
    "a title with the names": "rate,body mass\n" + CLEAN,
    "a comment with the names": '"body mass" rate\n# rate in W, "body mass" in kg\n0.5 1.25\n1250 2\n-3 4e-7\n',
    "delimiters after each row": CLEAN.replace("2\n", "2,,,\n"),
    "a title with the names, and delimiters after the rows": "body mass vs rate\n" + CLEAN.replace("\n", ",\n"),
    "mark, and delimiters after each line": "#," + CLEAN.replace("\n", ",\n"),
    "commas and spaces": CLEAN.replace(",", ", "),
    "a code fence": f"```csv\n{CLEAN}```\n",
    "other columns": 'note,rate,body mass\n"a, b",1.25,0.5\n"two\nlines",2,1250\nc,4e-7,-3\n',
}


def saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / "t.csv"


def read(tmp_path, text, x="body mass", y="rate", **dialect):
    x, y, skipped = read_pairs(saved(tmp_path, text), x, y, Dialect(**dialect))
    return x.tolist(), y.tolist(), skipped


def column(tmp_path, text, name, **dialect):
    return read_columns(saved(tmp_path, text), [name], Dialect(**dialect))[:, 0].tolist()


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_clean_files_numbers(tmp_path, name):
    assert read(tmp_path, SPELLINGS[name]) == (X, Y, 0)


def test_missing_values_are_skipped_and_counted(tmp_path):
    assert read(tmp_path, CLEAN + "7,\nNA,3\n8,nan\n") == (X, Y, 3)


@pytest.mark.parametrize("mark", ["-", "--", "–", "—", "#DIV/0!", "#VALUE!", "#NAME?", "#¡REF!", "#NV", "Err:502"])
def test_dashes_and_error_values_are_missing(tmp_path, mark):
    text = CLEAN.replace("rate\n", f"rate\n{mark},3\n") + f"7,{mark}\n{mark},{mark}\n"
    assert read(tmp_path, text) == (X, Y, 3)
    np.testing.assert_array_equal(column(tmp_path, text, "body mass"), [np.nan, *X, 7, np.nan])


@pytest.mark.parametrize("units", ["kg,W", ",mV", "[-],1/s", "10^3 kg,%", "-,-", "kg,W\nSmp,Avg"])
def test_a_line_of_units_gives_no_row_whichever_columns_are_read(tmp_path, units):
    text = CLEAN.replace("rate\n", f"rate\n{units}\n")
    with pytest.warns(LadderWarning, match="is taken for units"):
        assert (read(tmp_path, text), column(tmp_path, text, "body mass")) == ((X, Y, 0), X)


def test_a_first_row_that_only_lacks_its_values_is_not_units(tmp_path):
    assert read(tmp_path, "site,body mass,rate\na,NA,-\nb,1,2\n") == ([1], [2], 1)
    np.testing.assert_array_equal(column(tmp_path, "x\n-\n3\n", "x"), [np.nan, 3])


@pytest.mark.parametrize("export", [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("rate\n", "rate\nkg,W\n")])
def test_joined_exports_are_one_table(tmp_path, export):
    with pytest.warns(LadderWarning) as notes:
        assert (read(tmp_path, 2 * export), column(tmp_path, 2 * export, "rate")) == ((2 * X, 2 * Y, 0), 2 * Y)
    assert "repeats the header" in str(notes[-1].message)


@pytest.mark.parametrize(
    "text", ["1,2\n2.5,3\n", "1;2\n2,5;3\n", "1\t2\n2,5\t3\n", " 1  2\n2,5  3\n", "1,2,a\n2.5,3,b\n", "1, 2\n2.5, 3\n"]
)
def test_columns_with_no_header_are_chosen_by_position(tmp_path, text):
    assert read(tmp_path, text, "1", "2") == ([1, 2.5], [2, 3], 0)
    assert (column(tmp_path, text, "1"), column(tmp_path, text, "2")) == ([1, 2.5], [2, 3])
    with pytest.raises(LadderError, match=r"no header.*--x 1 --y 2"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("2019,2020\n5,6\n7,8\n", ("2019", "2020")),
        ("0,1,2\n9,5,6\n9,7,8\n", ("1", "2")),
        (",0,1\n0,5,6\n1,7,8\n", ("0", "1")),
        ("time,1,2\n9,5,6\n9,7,8\n", ("1", "2")),
        ("id,1,2,3\na,9,5,6\nb,9,7,8\n", ("2", "3")),
        ("1,2,sum\n5,6,11\n7,8,15\n", ("1", "2")),
        ("x,y\n5,6\n7,8\n", ("1", "2")),
        ("# 3 4\n5 6\n7 8\n", ("1", "2")),
    ],
)
def test_a_header_that_has_the_numbers_asked_for_comes_before_positions(tmp_path, text, names):
    with pytest.warns(LadderWarning, match="from row 2 on"):
        assert read(tmp_path, text, *names) == ([5, 7], [6, 8], 0)


def test_a_line_that_is_one_number_or_two_is_refused(tmp_path):
    with pytest.raises(LadderError, match="--delimiter"):
        column(tmp_path, "1,5\n2,25\n", "1")
    assert [column(tmp_path, "1,5\n2,25\n", "1", delimiter=each) for each in ",;"] == [[1, 2], [1.5, 2.25]]


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x\ty\n1.250\t900,84\n", 1250),
        ("x;y\n1.250;900,84\n", 1250),
        ("x;y\n1.250;900.84\n", 1.25),
        ("x\ty\n1,250\t900.84\n", 1250),
        ("x\ty\n1,250\t1.900,84\n", 1.25),
        ('x,y,ids\n1.250,2,"1,2"\n,,none of them\n', 1.25),
        ("x;y;version\n1,25;2;1.2\n", 1.25),
    ],
)
def test_the_decimal_mark_does_not_depend_on_the_columns_read(tmp_path, text, x):
    assert column(tmp_path, text, "x")[0] == read(tmp_path, text, "x", "y")[0][0] == x


def test_a_column_that_alone_could_have_thousands_is_pointed_out(tmp_path):
    with pytest.warns(LadderWarning, match=r"row 3.*'1\.250'.*--decimal"):
        assert column(tmp_path, "x\n900\n1.250\n", "x") == [900, 1.25]
    assert column(tmp_path, "x\n900\n1.250\n", "x", decimal=",") == [900, 1250]
    assert column(tmp_path, "x\n0.900\n1.250\n", "x") == [0.9, 1.25]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "4,about 3\n", "row 5, column 'rate' holds 'about 3'"),
        ("title\n\n" + CLEAN + "\n<1,3\n", "row 8, column 'body mass'"),
        (CLEAN + "4,1e999\n", "row 5.*not finite"),
        ('"body\nmass",rate,"note\n2, 3"\n4,a bit,b\n', "row 4, column 'rate'"),
        ('body mass,rate,note\n1,2,"\n3,6,ok\n4,8,"\n5,9,ok', "row 2 opens a quotation"),
        ('note,body mass,rate\na,1,2\n",3,6\n",4,8\n', "row 3 opens a quotation"),
        ('body mass,rate,note\n1,2,"\n3,6,"\n', "row 2 opens a quotation"),
        ("body mass,rate\n<1,<2\n3,4\n", "row 2.*'<1'"),
        (CLEAN + "kg,W\n", "row 5.*'kg'"),
        (CLEAN + "rate,body mass\n1,2\n", "row 5.*'rate'"),
        ("body mass\trate\tversion\n1.250\t900,84\t1.2\n", "--decimal"),
        ("body mass;rate\n1,5;2\n2,5;2\n3.5;2\n", "row 4.*--decimal"),
        ("body mass|rate\n1|2\x003\n", "row 2, column 'rate'"),
        ('"body mass" rate other\n1 2 3\n4 5\n', "row 3.*--delimiter"),
        (CLEAN + "4,5,6\n", "row 5.*--delimiter"),
        (CLEAN.replace("rate", "speed"), "the columns are 'body mass', 'speed'"),
        ("body mass,rate,Rate ,rate\n1,2,3,4\n", "2 columns of numbers stand under the heading 'rate'"),
        ("body mass,rate,body mass\n1,2,3\n", "both named 'body mass'"),
        ("body mass;rate\n1.250;2\n", "--decimal"),
        ('body mass,rate\n"1,250",2\n', "--decimal"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ("body mass,rate\n", "no row has all of"),
        ("", "no column is named"),
    ],
)
def test_what_cannot_be_read_names_its_cause(tmp_path, text, cause):
    with pytest.raises(LadderError, match=cause):
        read(tmp_path, text)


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


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize(
    ("dtype", "attributes", "stored", "expected"),
    [
        ("f8", {}, [1, 2], [1, 2, np.nan]),
        ("f4", {}, [1, 2], [1, 2, np.nan]),
        ("i2", {"scale_factor": 0.5}, [1, 2], [0.5, 1, np.nan]),
        ("i1", {}, [1, 2, -127], [1, 2, -127]),
        ("f8", {"missing_value": -9.0}, [-9, 2], [np.nan, 2, np.nan]),
        ("f8", {"valid_range": [0.0, 5.0]}, [-1, 5, 6], [np.nan, 5, np.nan]),
        ("i4", {"valid_min": 0.5}, [0, 1, 2], [np.nan, 1, 2]),
        ("f4", {"valid_max": 0.1}, [0, 0.1, 0.2], [0, np.float32(0.1), np.nan]),
        ("i2", {"scale_factor": 0.5, "valid_max": np.int16(10)}, [2, 10, 12], [1, 5, np.nan]),
        ("i2", {"scale_factor": 0.5, "valid_max": 10.0}, [2, 20, 22], [1, 10, np.nan]),
    ],
)
def test_netcdf_values_that_are_unwritten_or_invalid_are_missing(tmp_path, kind, dtype, attributes, stored, expected):
    with netCDF4.Dataset(tmp_path / "t.nc", "w", format=kind) as file:
        file.createDimension("row", 3)
        variable = file.createVariable("y", dtype, "row")
        variable[: len(stored)] = stored
        variable.setncatts(attributes)
    np.testing.assert_array_equal(read_columns(tmp_path / "t.nc", ["y"])[:, 0], expected)


def test_labels_are_the_same_text_in_every_format(tmp_path):
    table = pd.DataFrame({"x": [1.125, np.nan], "size": [1, 0.5], "site": [" Münster", "NA"], "id": ["007", "1.10"]})
    table.to_csv(tmp_path / "t.csv", index=False, float_format="%g")
    table.to_excel(tmp_path / "t.xlsx", index=False)
    table.to_xarray().to_netcdf(tmp_path / "t.nc")
    table.to_xarray().to_netcdf(tmp_path / "t.cdf", format="NETCDF3_CLASSIC")
    for path in tmp_path.iterdir():
        found = read_table(path, ["X"], ["size", "site", "id"])
        np.testing.assert_array_equal(found.pop("X"), [1.125, np.nan])
        assert found.to_dict("list") == {"size": ["1", "0.5"], "site": ["Münster", "NA"], "id": ["007", "1.10"]}, path


def test_an_accent_stored_in_either_way_gives_one_label(tmp_path):
    path = saved(tmp_path, "site,x\nOrl\u00e9ans,1\nOrle\u0301ans,2\n")
    assert read_table(path, ["x"], ["site"])["site"].tolist() == ["Orl\u00e9ans"] * 2


def test_a_date_as_y_is_refused_with_what_to_do(tmp_path):
    with pytest.raises(LadderError, match="Only x may be a date"):
        read(tmp_path, "body mass,rate\n1,2024-01-31\n2,2024-02-01\n")


def test_a_workbooks_own_numbers_dates_and_errors(tmp_path):
    day = datetime.datetime(2020, 1, 2)
    table = pd.DataFrame({"x": [1.125, "2,5", "#DIV/0!"], "day": [day] * 3})
    table.to_excel(tmp_path / "t.xlsx", index=False)
    for dialect in (None, Dialect(decimal=",")):
        found = read_table(tmp_path / "t.xlsx", ["x"], ["day"], dialect)
        np.testing.assert_array_equal(found["x"], [1.125, 2.5, np.nan])
        assert set(found["day"]) == {"2020-01-02"}


@pytest.mark.parametrize("share", [0, 0.1, 0.6, 0.99])
@pytest.mark.parametrize("name", ["t.xlsx", "t.nc", "t.cdf"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name, share):
    table, path = pd.DataFrame({"x": np.arange(200.0), "y": 1.0}), tmp_path / name
    if name == "t.xlsx":
        table.to_excel(path)
    else:
        table.to_xarray().to_netcdf(path, format="NETCDF4" if name == "t.nc" else "NETCDF3_CLASSIC")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(LadderError, match="may be damaged"):
        read_pairs(path, "x", "y")


def test_a_workbook_with_a_broken_sheet_is_refused(tmp_path):
    pd.DataFrame({"x": X, "y": Y}).to_excel(tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as broken:
        for name in whole.namelist():
            broken.writestr(name, whole.read(name)[: -99 if "sheet1" in name else None])
    with pytest.raises(LadderError, match="may be damaged"):
        read_pairs(tmp_path / "t.xlsx", "x", "y")
