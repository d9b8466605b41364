import numpy as np

from ladder import LadderRegressor


def test_a_misfit_that_costs_rows_their_weight_still_widens_the_constants():
    """The line fails at its first rows. Least squares, which keeps them, must stay within the intervals."""
    x = np.linspace(0, 10, 150)
    y = 3 * x - 5 + np.exp(-x / 0.7) + np.random.default_rng(0).normal(0, 0.005, x.size)
    table = LadderRegressor(law="a*x + b").fit(x, y).parameters_
    plain = np.polyfit(x, y, 1)
    assert ((table["lower"] < plain) & (plain < table["upper"])).all()
