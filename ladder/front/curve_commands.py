"""The commands for a user's own curve. Heavy libraries load inside them, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DataPath = Annotated[Path, Argument(metavar="DATA", help="A CSV, TSV, text, xlsx or netCDF file.")]
XColumn = Annotated[str, Option("--x", metavar="COL", help="The column of x.")]
Allow = Annotated[
    list[str] | None, Option(metavar="MODULE:CLASS", help="Let the model import this code of yours; may be repeated.")
]
Sheet = Annotated[str | None, Option(help="The workbook's sheet, if several have the columns.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, '.' or ',', if the file leaves it open.")]
Delimiter = Annotated[str | None, Option(help="The delimiter: one character, 'tab' or 'space'.")]
Encoding = Annotated[str | None, Option(help="The text's encoding, if it is not UTF-8.")]


def fit(
    data: DataPath,
    x: XColumn,
    y: Annotated[str, Option("--y", metavar="COL", help="The column of y.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL.nc", help="Where to save the model.")],
    origin: Annotated[tuple[float, float], Option(metavar="X Y", help="A point that the function passes through.")] = (
        0,
        0,
    ),
    plot: Annotated[Path | None, Option(help="Save a plot of the fit: .png, .pdf or .svg.")] = None,
    depth: Annotated[int | None, Option(help="The number of scales.")] = None,
    holdout: Annotated[float, Option(help="The share of rows held out for the error.")] = 0.2,
    predictor: Annotated[str, Option(help="mean, or draw for one exact draw.")] = "mean",
    seed: Annotated[int, Option(help="Seeds the split and the draws.")] = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
) -> None:
    """Train the auto preset on a file: a held-out error first, then the saved model on all rows."""
    from ladder.front.files import fit_file
    from ladder.storage.tables import Dialect

    settings = {"origin": origin, "depth": depth, "holdout": holdout, "predictor": predictor, "seed": seed}
    fit_file(data, (x, y), Dialect(sheet, decimal, delimiter, encoding), settings, output, plot)


def predict(
    model: Annotated[Path, Argument(metavar="MODEL.nc", help="From `ladder fit`, or any level_k.nc.")],
    data: DataPath,
    x: XColumn,
    interval: Annotated[float | None, Option(help="Add lower and upper limits of this coverage, such as 0.9.")] = None,
    with_x: Annotated[bool, Option("--with-x", help="Start each row with its x.")] = False,
    allow: Allow = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
) -> None:
    """Write predictions as CSV to standard output, a row for each row of DATA."""
    from ladder.front.files import predict_file
    from ladder.storage.tables import Dialect

    predict_file(model, data, x, Dialect(sheet, decimal, delimiter, encoding), interval, with_x, allow or [])


COMMANDS = (fit, predict)
