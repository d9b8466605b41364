"""A table that is saved in any mixture of ways comes back as it was, and only a doubtful one is questioned."""

import csv
import io
import re
import warnings

import numpy as np
import pandas as pd
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from table_reading import read_columns

from ladder import LadderError
from ladder.storage.tables import Dialect, read_table

VALUES = st.one_of(
    st.integers(-2000, 2_000_000).map(float),
    st.integers(1000, 99_999).map(lambda n: n / 1000),  # these look like thousands
    st.floats(-1e9, 1e9),
    st.just(np.nan),
)
LABELS = st.sampled_from(["a", "b c", "x", "d, e; f", 'say "g"', "Münster", "two\nlines"])
TITLES = ["y against x", "# x, y", "# seed 3", ""]
TITLES_THAT_NEED_A_HEADER = ["Export of 2 May", "Points: 24", '"unclosed']


def spelled(value, decimal, thousands):
    text = f"{value:,}".removesuffix(".0")
    return text.translate(str.maketrans({",": thousands, ".": decimal}))


@st.composite
def layouts(draw, spell):
    """The true table, its rows of cells as saved, and the name that asks for each column."""
    first = (1, draw(st.integers(3, 9)), "a")  # `a,1,2` would be a header
    rows = [first, *draw(st.lists(st.tuples(VALUES, VALUES, LABELS), min_size=1, max_size=8))]
    truth = pd.DataFrame(rows, columns=["x", "y", "site"]).astype({"x": float, "y": float})
    order = draw(st.permutations(["x", "y", "site"]))
    missing = draw(st.sampled_from(["", "NA", "nan", "-", "#N/A", "#DIV/0!"]))
    body = [
        [row[name] if name == "site" else missing if np.isnan(row[name]) else spell(row[name]) for name in order]
        for row in truth.to_dict("records")
    ]
    if draw(st.integers(0, 3)) == 0:
        return truth, body, {name: str(place + 1) for place, name in enumerate(order)}
    names = {"x": draw(st.sampled_from(["x", "body mass", "mass (kg)"])), "y": "y", "site": "site name"}
    write = draw(st.sampled_from([str, str.upper, lambda name: name.replace(" ", "\n")]))
    head = [[write(names[name]) for name in order]]
    if draw(st.booleans()):
        head.append([{"x": "mg/L", "y": "1/s", "site": "-"}[name] for name in order])
    if draw(st.booleans()):
        joint = draw(st.integers(1, len(body)))
        body[joint:joint] = head
    return truth, head + body, names


@st.composite
def text_files(draw):
    delimiter, decimal = draw(st.sampled_from("\t;,| ")), draw(st.sampled_from(".,"))
    thousands = draw(st.sampled_from(["", "", "," if decimal == "." else ".", " ", "'", "\u202f"]))
    truth, rows, names = draw(layouts(lambda value: spelled(value, decimal, thousands)))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    text = io.StringIO()
    text.write(draw(st.sampled_from(["", "\ufeff"])))
    titles = TITLES if names["x"].isdigit() else TITLES + TITLES_THAT_NEED_A_HEADER
    text.writelines(title + ending for title in draw(st.lists(st.sampled_from(titles), max_size=2)))
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    for row in rows:
        writer.writerow([cell or "NA" for cell in row] if delimiter == " " else row)
        text.write(draw(st.sampled_from(["", "", "", ending, f"# it's \"1, 2{ending}"])))
    cells = [spelled(value, decimal, thousands) for value in truth[["x", "y"]].to_numpy().ravel()]
    marked = [cell for cell in cells if "." in cell or "," in cell]
    doubtful = all(
        re.fullmatch(r"-?[1-9]\d{0,2}([ '\u202f]\d{3})*[.,]\d{3}([ '\u202f]\d{3})*", cell) for cell in marked
    )
    # Where nothing else tells, `1.250` between commas and `1,250` between semicolons are 1.25, as tables.md says.
    assume(not (doubtful and marked and (delimiter, thousands) in ((",", "."), (";", ","))))
    return truth, text.getvalue(), names, Dialect(decimal=decimal), doubtful and bool(marked)


def check(path, truth, names, dialect=None):
    found = read_table(path, [names["x"], names["y"]], [names["site"]], dialect)
    assert found[names["site"]].tolist() == truth["site"].tolist()
    for name in "xy":
        np.testing.assert_array_equal(found[names[name]], truth[name])
        np.testing.assert_array_equal(read_columns(path, [names[name]], dialect)[:, 0], truth[name])


# Shrinking such a file takes minutes, and it is short enough to read as it is.
@settings(max_examples=80, phases=[Phase.generate])
@given(text_files())
def test_text_is_never_misread(tmp_path_factory, file):
    truth, text, names, dialect, doubtful = file
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(text.encode())
    with warnings.catch_warnings(action="ignore"):
        warnings.filterwarnings("error", ".*--decimal")
        try:
            check(path, truth, names)
        except LadderError as error:
            assert doubtful and "--decimal" in str(error)
            check(path, truth, names, dialect)


@settings(max_examples=25)
@given(layouts(lambda value: float(f"{value:.15g}")), st.integers(0, 3))
def test_a_workbook_is_never_misread(tmp_path_factory, layout, top):
    truth, rows, names = layout
    truth[["x", "y"]] = truth[["x", "y"]].map(lambda value: float(f"{value:.15g}"))  # all that a workbook keeps
    path = tmp_path_factory.getbasetemp() / "saved.xlsx"
    pd.DataFrame(rows).to_excel(path, header=False, index=False, startrow=top)
    with warnings.catch_warnings(action="ignore"):
        check(path, truth, names)
