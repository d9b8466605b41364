"""The tables and figures in an experiment's folder, known by name before any job starts."""

from ladder.experiment.config.experiments import Experiment

TABLE_FORMS = (".csv", ".md", ".tex")
FIGURE_FORMS = (".png", ".pdf")
PAPER_TABLES = ("claims", "example_2")
PAPER_FIGURES = ("figure_1", "example_2", "lambda_map")
_FIGURES_OF_VIEW = {"run": ("fit", "levels", "stages", "peers")}


def tables(experiment: Experiment) -> list[str]:
    """Those that are made from its summary.nc, each by a job of its own."""
    return ["bounds", "levels"]


def figures(experiment: Experiment) -> list[str]:
    """Those that it may get. A file of the user's under one of these names stops the run before it starts."""
    return [name for view in experiment.show for name in _FIGURES_OF_VIEW.get(view, (view,))]
