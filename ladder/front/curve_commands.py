"""The commands for a user's own curve. Heavy libraries load inside them, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_FILE = "A CSV, TSV, text, xlsx, JSON or netCDF file."
ModelPath = Annotated[Path, Argument(metavar="MODEL.nc", help="From `ladder fit`, or any level_k.nc.")]
Questions = Annotated[Path | None, Argument(metavar="[DATA]", help=f"{_FILE} Or give --at.")]
Interval = Annotated[
    float | None, Option(metavar="COVERAGE", help="Add lower and upper limits of this coverage, such as 0.9.")
]
Allow = Annotated[
    list[str] | None, Option(metavar="MODULE:CLASS", help="Let the model import this code of yours; may be repeated.")
]
Sheet = Annotated[str | None, Option(help="The workbook's sheet or the JSON file's list, if several have the columns.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, '.' or ',', if the file leaves it open.")]
Delimiter = Annotated[str | None, Option(help="The delimiter: one character, 'tab' or 'space'.")]
Encoding = Annotated[str | None, Option(help="The text's encoding, if it is not UTF-8.")]
Missing = Annotated[
    list[str] | None, Option(metavar="VALUE", help="A further word or number for a missing value; may be repeated.")
]
Where = Annotated[
    str | None, Option(metavar="CONDITION", help="Keep only the rows that meet it, such as 'step > 500'.")
]


def fit(
    data: Annotated[Path, Argument(metavar="DATA", help=_FILE)],
    x: Annotated[str, Option("--x", metavar="COL", help="The column of x: its name, or with no header 1, 2, …")],
    y: Annotated[str, Option("--y", metavar="COL", help="The column of y.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL.nc", help="Where to save the model.")],
    plot: Annotated[Path | None, Option(help="Save a plot of the fit: .png, .pdf or .svg.")] = None,
    to: Annotated[
        float | None, Option(metavar="X", help="Forecast at this x, and end the plot's forecast there.")
    ] = None,
    sigma: Annotated[str | None, Option(metavar="COL", help="The column of y's known standard deviation.")] = None,
    weight: Annotated[str | None, Option(metavar="COL", help="The column of how many copies a row counts as.")] = None,
    by: Annotated[list[str] | None, Option(metavar="COL", help="Fit a curve for each group; may be repeated.")] = None,
    monotone: Annotated[str | None, Option(metavar="increasing|decreasing", help="The way the curve must go.")] = None,
    split: Annotated[
        str, Option(metavar="random|largest", help="The rows held out. The largest x are tested in either case.")
    ] = "random",
    holdout: Annotated[float, Option(help="The share of rows held out for the error.")] = 0.2,
    start: Annotated[
        Path | None, Option("--from", metavar="MODEL.nc", help="Grow this model with the rows beyond its reach.")
    ] = None,
    allow: Allow = None,
    origin: Annotated[
        tuple[float, float] | None, Option(metavar="X Y", help="Measure x and y from this point, not from 0 0.")
    ] = None,
    depth: Annotated[int | None, Option(help="The number of scales.")] = None,
    predictor: Annotated[str | None, Option(metavar="mean|draw", help="The mean (the default), or one draw.")] = None,
    seed: Annotated[int | None, Option(help="Seeds the split and the draws; 0 by default.")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    missing: Missing = None,
    where: Where = None,
) -> None:
    """Fit a curve to a file, and say how far to trust it.

    The errors are measured on rows held out; the saved model is then trained on all rows.
    """
    from ladder.front.files import fit_file
    from ladder.storage.tables import Dialect

    settings = {"origin": origin, "depth": depth, "predictor": predictor, "seed": seed, "monotone": monotone}
    fit_file(
        data,
        (x, y),
        Dialect(sheet, decimal, delimiter, encoding, tuple(missing or ()), where),
        settings | {"holdout": holdout, "split": split},
        output,
        plot,
        sigma=sigma,
        weight=weight,
        by=by or (),
        start=start,
        allow=allow or (),
        to=to,
    )


def predict(
    model: ModelPath,
    data: Questions = None,
    x: Annotated[str | None, Option("--x", metavar="COL", help="DATA's column of x, if not the one fitted on.")] = None,
    at: Annotated[list[float] | None, Option(metavar="X", help="Predict at this x; may be repeated.")] = None,
    interval: Interval = None,
    of: Annotated[
        str | None, Option(metavar="label|curve", help="What the interval holds: a new y (the default), or the curve.")
    ] = None,
    exponent: Annotated[bool, Option("--exponent", help="Add the local exponent, d log|y| / d log|x|.")] = False,
    derivative: Annotated[bool, Option("--derivative", help="Add dy/dx.")] = False,
    with_x: Annotated[bool, Option("--with-x", help="Start each row's answers with its x.")] = False,
    allow: Allow = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    missing: Missing = None,
    where: Where = None,
) -> None:
    """Write the curve's y at each x, as CSV.

    Standard output gets a row for each row of DATA, or for each --at and group.
    """
    from ladder.front import answers
    from ladder.storage.tables import Dialect

    asked = answers.Asked(
        "x", data, x, at or (), Dialect(sheet, decimal, delimiter, encoding, tuple(missing or ()), where)
    )
    answers.predict(
        model, asked, allow or (), coverage=interval, of=of, exponent=exponent, derivative=derivative, with_x=with_x
    )


def invert(
    model: ModelPath,
    data: Questions = None,
    y: Annotated[str | None, Option("--y", metavar="COL", help="DATA's column of y, if not the one fitted on.")] = None,
    at: Annotated[list[float] | None, Option(metavar="Y", help="Find the x of this y; may be repeated.")] = None,
    interval: Interval = None,
    with_y: Annotated[bool, Option("--with-y", help="Start each row's answers with its y.")] = False,
    allow: Allow = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    missing: Missing = None,
    where: Where = None,
) -> None:
    """Write the x at which the curve reaches each y, as CSV.

    Standard output gets a row for each row of DATA, or for each --at and group.
    """
    from ladder.front import answers
    from ladder.storage.tables import Dialect

    asked = answers.Asked(
        "y", data, y, at or (), Dialect(sheet, decimal, delimiter, encoding, tuple(missing or ()), where)
    )
    answers.invert(model, asked, allow or (), coverage=interval, with_y=with_y)


COMMANDS = (fit, predict, invert)
