"""Dates as x: the same days however the table is saved, or a message that names the doubt."""

import gzip
import json

import pandas as pd
import pytest
import xarray as xr

from ladder import LadderError
from ladder.storage.file_source import Columns, read_groups

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DAYS = [2.0, 0.0, 11.0, 30.0, 310.0]  # 2024 has a 29 February
TABLE = pd.DataFrame({"date": pd.Timestamp("2024-02-03") + pd.to_timedelta(DAYS, "D"), "y": [1.5, 2, 3, 4, 5]})


def read(path, text=None, **options):
    if text is not None:
        path.write_text(text)
    group = read_groups(Columns(str(path), "date", "y", **options))[()]
    return group.samples.x.tolist(), group.rows.first_dates


@pytest.fixture
def column(tmp_path):
    def column(*cells, **options):
        return read(tmp_path / "t.csv", "date;y\n" + "".join(f"{cell};1\n" for cell in cells), **options)

    return column


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y-%m-%dT00:00:00Z", "%Y-%m-%d 02:00+02:00"),
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%-m/%-d/%y 12:00 AM"),
        *("%d-%b-%y", "%b %-d, %Y", "%A, %-d %B %Y", "%d%b%Y"),
    ],
)
def test_every_spelling_in_every_layout_gives_the_same_days(tmp_path, spelling):
    commas, semicolons, tabs = (TABLE.to_csv(sep=separator, index=False, date_format=spelling) for separator in ",;\t")
    for text in (commas, semicolons.upper(), "Users since 1 May 2020\n\n" + tabs.replace("\n", "\n\n")):
        assert read(tmp_path / "t.csv", text) == (DAYS, ("2024-02-03",)), text


def test_every_format_gives_the_same_days(tmp_path):
    TABLE.to_excel(tmp_path / "t.xlsx", startrow=2)
    TABLE.to_json(tmp_path / "iso.json", date_format="iso")
    milliseconds = TABLE.assign(date=TABLE["date"].to_numpy("datetime64[ms]").astype(int))
    (tmp_path / "t.json").write_text(json.dumps(milliseconds.to_dict()))
    TABLE.to_json(tmp_path / "t.jsonl.gz", orient="records", lines=True, date_format="iso")
    TABLE.to_csv(tmp_path / "t.csv.gz")
    TABLE.set_index("date").to_parquet(tmp_path / "t.parquet")
    TABLE.assign(date=TABLE["date"].dt.date).to_parquet(tmp_path / "days.parquet")
    TABLE.to_xarray().to_netcdf(tmp_path / "t.nc", encoding={"date": {"units": "hours since 1900-01-01"}})
    for path in tmp_path.iterdir():
        assert read(path) == (DAYS, ("2024-02-03",)), path
        assert read(path, where='date > "2024-02-05" and date != 2024-03-04') == ([0, 299], ("2024-02-14",)), path


def test_times_months_and_gaps(column):
    assert column("2024-03-01 18:00", "", "2024-03-01 06:00", "NA") == ([0.5, 0], ("2024-03-01T06:00",))
    assert column("2024-01", "Feb 2024", "03/2024", "2024Q2") == ([0, 31, 60, 91], ("2024-01-01",))


def test_the_order_of_day_and_month_is_settled_by_any_row_or_by_the_option(column, tmp_path):
    assert column("01/02/2024", "01/03/2024", date_order="dmy") == ([0, 29], ("2024-02-01",))
    assert column("01/02/2024", "01/03/2024", date_order="mdy") == ([0, 1], ("2024-01-02",))
    assert column("24-03-01", "24-03-02", date_order="ymd") == ([0, 1], ("2024-03-01",))
    text = "date,y\n01/02/2024,1\n01/03/2024,1\n13/03/2024,9\n"
    assert read(tmp_path / "t.csv", text, where="y < 9")[0] == [0, 29]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (
            ["01/01/2024", "01/02/2024"],
            r"row 3.*day and month are in doubt.*01 February 2024 or 02 January.*--date-order",
        ),
        (["24-03-01", "24-03-02"], "in doubt.*dmy or ymd"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "row 4.*no date in the order dmy"),
        (["2024-02-28", "2024-02-30"], "row 3.*'2024-02-30', which is not a date"),
        (["2024-02-27", "2024-02-28", "today"], "row 4.*'today', which is not a date"),
        (["2024-02-27", "2024-02-28", "45352"], "row 4.*'45352', which is not a date"),
        (["Mar 1", "Mar 2"], "not a date with its year"),
        (["12:30", "12:45"], "Give a time with its date"),
    ],
)
def test_a_doubtful_date_names_its_cause(column, cells, cause):
    with pytest.raises(LadderError, match=cause):
        column(*cells)


def test_all_groups_count_from_one_date_and_a_grown_model_from_its_own(tmp_path):
    (path := tmp_path / "t.csv").write_text("site,date,y\na,2024-03-05,1\nb,2024-03-02,1\nb,2024-03-01,\n")
    groups = read_groups(Columns(str(path), "date", "y", by=("site",)))
    assert [group.samples.x.tolist() for group in groups.values()] == [[3], [0]]
    assert read(path, first_dates=("2024-02-28",)) == ([6, 3], ("2024-02-28",))


def test_durations_other_calendars_and_models_of_numbers_keep_the_files_unit(tmp_path):
    kinds = [({"units": "hours"}, None), ({"units": "days since 2000-01-01", "calendar": "360_day"}, None)]
    for attributes, first_dates in [*kinds, ({"units": "hours since 2000-01-01"}, ())]:
        xr.Dataset({"date": ("row", [24, 48], attributes), "y": ("row", [1, 2])}).to_netcdf(tmp_path / "t.nc")
        assert read(tmp_path / "t.nc", first_dates=first_dates) == ([24, 48], ())


def test_a_damaged_gz_file_is_refused(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(TABLE.to_csv().encode())[:-12])
    with pytest.raises(LadderError, match="may be damaged"):
        read(tmp_path / "t.csv.gz")


def test_a_dated_first_row_is_never_taken_for_units(tmp_path):
    with pytest.raises(LadderError, match=r"row 2.*'about 3'"):
        read(tmp_path / "t.csv", "date,y\n2024-03-01,about 3\n2024-03-02,4\n")


def test_serial_dates_stay_numbers_with_a_warning(column):
    with pytest.warns(UserWarning, match="serial dates"):
        assert column("45352", "45353") == ([45352, 45353], ())
