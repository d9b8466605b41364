"""The tables and figures in an experiment's folder, known by name before any job starts."""

from ladder.experiment.config.experiments import Experiment
from ladder.experiment.config.sweep import Axis

TABLE_FORMS = (".csv", ".md", ".tex")
FIGURE_FORMS = (".png", ".pdf")
PAPER_TABLES = ("claims", "example_2")
PAPER_FIGURES = ("figure_1", "example_2", "lambda_map")
_FIGURES_OF_VIEW = {"run": ("fit", "levels", "stages", "peers")}
_SEED_KEYS = {"seed", "data_seed"}
_RATE_KEYS = ("samples", "width", "depth")


def is_seed(axis: Axis) -> bool:
    """Whether its runs repeat one setting, so that they may be averaged."""
    return axis.columns.keys() <= _SEED_KEYS


def rate_key(axis: Axis) -> str | None:
    """The key against which a rate is fitted along it, if there is one."""
    keys = [key for key in axis.columns if key in _RATE_KEYS]
    return next((key for key in keys if len(set(axis.columns[key])) == len(axis.points)), keys[0] if keys else None)


def tables(experiment: Experiment) -> list[str]:
    """Those that are made from its summary.nc, each by a job of its own."""
    names = []
    if any(map(is_seed, experiment.axes)):
        names += ["means", "differences"]
    if any(map(rate_key, experiment.axes)):
        names.append("rates")
    return [*names, "bounds", "levels"]


def fit_tables(experiment: Experiment) -> list[str]:
    """Those that it may get with its figures, as they need the models."""
    on_file = [run.settings for run in experiment.runs if run.settings.data is not None]
    fitted = [run for run in experiment.runs if run.recipe.method.gives_fit]
    asked = {
        "forecast": any(settings.forecast for settings in on_file),
        "backtest": any(settings.split == "largest" for settings in on_file),
        "constants": bool(fitted),
        "laws": bool(fitted),
        "optimum": any(run.columns > 1 for run in fitted),
    }
    return [name for name, wanted in asked.items() if wanted]


def figures(experiment: Experiment) -> list[str]:
    """Those that it may get. A file of the user's under one of these names stops the run before it starts."""
    return [name for view in experiment.show for name in _FIGURES_OF_VIEW.get(view, (view,))]
