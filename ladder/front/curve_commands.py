"""The commands for a user's own curve. Heavy libraries load inside them, so that --help is quick."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_FILE = "A CSV, TSV, text, xlsx, JSON, Parquet or netCDF file."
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
DateOrder = Annotated[
    str | None, Option(metavar="dmy|mdy|ymd", help="The order of day, month and year, if dates leave it open.")
]
Replicates = Annotated[
    bool | None,
    Option("--replicates/--no-replicates", help="Whether several --y, or columns under one heading, all hold y."),
]


def fit(
    data: Annotated[Path, Argument(metavar="DATA", help=_FILE)],
    x: Annotated[
        list[str],
        Option("--x", metavar="COL", help="An input's column: its name, or with no header 1, 2, …; may be repeated."),
    ],
    y: Annotated[list[str], Option("--y", metavar="COL", help="The column of y; with --replicates, may be repeated.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL.nc", help="Where to save the model.")],
    plot: Annotated[Path | None, Option(help="Save a plot of the fit: .png, .pdf or .svg.")] = None,
    to: Annotated[
        str | None, Option(metavar="X", help="Forecast at this x or date, and end the plot's forecast there.")
    ] = None,
    sigma: Annotated[str | None, Option(metavar="COL", help="The column of y's known standard deviation.")] = None,
    weight: Annotated[str | None, Option(metavar="COL", help="The column of how many copies a row counts as.")] = None,
    by: Annotated[list[str] | None, Option(metavar="COL", help="Fit a curve for each group; may be repeated.")] = None,
    monotone: Annotated[str | None, Option(metavar="increasing|decreasing", help="The way the curve must go.")] = None,
    limits: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="y stays between these; -inf or inf for none.")
    ] = None,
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
    date_order: DateOrder = None,
    totals: Annotated[
        str | None, Option(metavar="keep|drop", help="What to do with a row that is the sum of the others.")
    ] = None,
    replicates: Replicates = None,
    law: Annotated[
        list[str] | None, Option(metavar="FORMULA", help="A formula with unknown constants; may be repeated.")
    ] = None,
    no_correction: Annotated[bool, Option("--no-correction", help="Fit the law alone.")] = False,
    errors: Annotated[
        str | None, Option(metavar="constant|relative|counts", help="A law's errors; else the data choose them.")
    ] = None,
    size: Annotated[
        str | None, Option(metavar="FORMULA", help="What makes a row large; the inputs' product by default.")
    ] = None,
    bounds: Annotated[
        list[str] | None, Option(metavar="NAME=LOW:HIGH", help="Bound a law's constant; an end may be empty.")
    ] = None,
    starts: Annotated[
        list[str] | None, Option("--start", metavar="NAME=VALUE", help="Where to look for a constant first.")
    ] = None,
) -> None:
    """Fit a curve or a law to a file, and say how far to trust it.

    The errors are measured on rows held out; the saved model is then trained on all rows.
    """
    from ladder.errors import LadderError
    from ladder.front.files import fit_file
    from ladder.front.options import named_values
    from ladder.storage.tables import Dialect

    if len(y) > 1 and not replicates:
        raise LadderError(
            f"--y is given {len(y)} times, but a fit has one y. If the columns are replicates, give --replicates. "
            "If not, fit each by itself, or learn a map with preset gaussian in a config"
        )
    settings: dict[str, Any] = {
        "origin": origin,
        "depth": depth,
        "predictor": predictor,
        "seed": seed,
        "monotone": monotone,
        "limits": limits,
    }
    settings |= {"law": law or None, "errors": errors, "size": size, "correction": False if no_correction else None}
    settings["bounds"] = {
        name: ends.split(":") for name, ends in named_values(bounds, "--bounds E=0:2").items()
    } or None
    settings["start"] = named_values(starts, "--start alpha=0.3") or None
    fit_file(
        data,
        (x, y),
        Dialect(sheet, decimal, delimiter, encoding, tuple(missing or ()), where, date_order, totals, replicates),
        settings | {"holdout": holdout, "split": split},
        output,
        plot,
        sigma=sigma,
        weight=weight,
        by=by or (),
        start=start,
        allow=allow or (),
        end=to,
    )


def predict(
    model: ModelPath,
    data: Questions = None,
    x: Annotated[
        list[str] | None, Option("--x", metavar="COL", help="DATA's column of each input, if it has another name.")
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="X", help="Predict at this x or date, or at a=1,b=2 for several inputs; may be repeated."),
    ] = None,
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
    date_order: DateOrder = None,
) -> None:
    """Write the curve's y at each x, as CSV.

    Standard output gets a row for each row of DATA, or for each --at and group.
    """
    from ladder.front import answers
    from ladder.storage.tables import Dialect

    dialect = Dialect(sheet, decimal, delimiter, encoding, tuple(missing or ()), where, date_order)
    asked = answers.Asked("x", data, x or (), at or (), dialect)
    answers.predict(
        model, asked, allow or (), coverage=interval, of=of, exponent=exponent, derivative=derivative, with_x=with_x
    )


def invert(
    model: ModelPath,
    data: Questions = None,
    y: Annotated[
        list[str] | None, Option("--y", metavar="COL", help="DATA's column of y, if not the one fitted on.")
    ] = None,
    at: Annotated[list[float] | None, Option(metavar="Y", help="Find the x of this y; may be repeated.")] = None,
    interval: Interval = None,
    of: Annotated[
        str | None, Option(metavar="curve|label", help="What y is: the curve's value (the default), or one reading.")
    ] = None,
    with_y: Annotated[bool, Option("--with-y", help="Start each row's answers with its y.")] = False,
    replicates: Replicates = None,
    allow: Allow = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    missing: Missing = None,
    where: Where = None,
    date_order: DateOrder = None,
) -> None:
    """Write the x at which the curve reaches each y, as CSV.

    Standard output gets a row for each row of DATA, or for each --at and group.
    """
    from ladder.front import answers
    from ladder.storage.tables import Dialect

    dialect = Dialect(sheet, decimal, delimiter, encoding, tuple(missing or ()), where, date_order, None, replicates)
    asked = answers.Asked("y", data, y or (), at or (), dialect)
    answers.invert(model, asked, allow or (), coverage=interval, of=of, with_y=with_y)


def optimum(
    model: ModelPath,
    given: Annotated[
        str | None, Option(metavar="FORMULA", help="Hold this formula in the inputs at each --at.")
    ] = None,
    at: Annotated[list[float] | None, Option(metavar="VALUE", help="A value of --given; may be repeated.")] = None,
    fix: Annotated[
        list[str] | None, Option(metavar="INPUT=VALUE", help="Hold this input at this value; may be repeated.")
    ] = None,
    maximum: Annotated[bool, Option("--maximum", help="Find the highest point.")] = False,
    interval: Annotated[float, Option(metavar="COVERAGE", help="That of the lower and upper limits.")] = 0.9,
    allow: Allow = None,
) -> None:
    """Write the lowest point of the fit, with intervals, as CSV.

    Standard output gets a row for each --at and group, with the power of --given as which each best input grows. A
    warning says if the point lies at the data's edge, or does not exist.
    """
    from ladder.front import answers

    answers.optimum(model, allow or (), given=given, at=at or None, fix=fix or (), coverage=interval, maximum=maximum)


def constants(
    model: ModelPath,
    derive: Annotated[
        list[str] | None, Option(metavar="FORMULA", help="Add this formula of the constants; may be repeated.")
    ] = None,
    interval: Annotated[float, Option(metavar="COVERAGE", help="That of the lower and upper limits.")] = 0.9,
    allow: Allow = None,
) -> None:
    """Write the constants of the best law, with standard errors and intervals, as CSV."""
    from ladder.front import answers

    answers.constants(model, allow or (), derive=derive or (), coverage=interval)


COMMANDS = (fit, predict, invert, optimum, constants)
