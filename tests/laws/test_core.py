"""The numerical core, against closed forms, dense algebra and SciPy."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit
from scipy.spatial import Delaunay

from ladder.fitting.axes import InputAxes, natural_axis
from ladder.fitting.law import named, widening
from ladder.fitting.law.correction import Correction, Process, correlation
from ladder.fitting.law.estimation import Observations, estimate
from ladder.fitting.law.noise import left_out_residuals
from ladder.fitting.law.plan import LawPlan
from ladder.fitting.law.posterior import Component, Points
from ladder.fitting.law.rows import LawRows
from ladder.fitting.law.solve import fit_laws
from ladder.fitting.law.surfaces import Frame, surfaces
from ladder.fitting.law.written import Written
from ladder.fitting.region import Region
from ladder.fitting.rows import Rows
from ladder.fitting.transforms import Kind, Transform
from ladder.problem.samples import Samples

LOG = Transform(Kind.LOG)
L, G = np.linspace, np.geomspace


def fitted(law, x, y, correction=False, **rows):
    x = x.reshape(len(x), -1)
    names = ("x",) if x.shape[1] == 1 else ("x1", "x2")
    table = LawRows.of(Rows.of(Samples(x, y, **rows)), np.abs(x).prod(axis=1))
    return fit_laws(table, LawPlan(names, (law,) if law else (), correction))


def limits_of(fit):
    return np.array(list(fit.constants.table(0.9).values()))[:, 2:]


def table(rows=30, seed=0):
    rng = np.random.default_rng(seed)
    x = np.exp(rng.uniform(0, 4, (rows, 2)))
    return x, (1 + 3 / np.sqrt(x[:, 0]) + 2 / x[:, 1] ** 0.3) * np.exp(0.02 * rng.normal(size=rows))


@pytest.fixture
def component():
    """A plane is linear in its point, so Laplace's method is exact for it."""
    x, y = table()
    inputs, seen = InputAxes.of(x), Observations(x, np.log(y), np.linspace(0.5, 2, 30))
    plane, process = surfaces(Frame(inputs, ("a", "b"), LOG, seen))[0], Process(inputs, seen)
    correction = Correction(30.0, 0.4)
    return Component(process, correction, estimate(plane.law, seen, process.covariance(correction), plane.start, 1e-12))


def dense(component, x):
    """The prior mean and covariance of the surface at x, and the noise's variance at precision 1."""
    process, found, places = component.process, component.estimate, component.process.inputs.standard(x)
    mean, jacobian = found.law.evaluate(found.law.prior.mean, x)
    scale, of_law = process.scale(0.4, places) * np.sqrt(found.variance), jacobian @ found.law.prior.root
    own = process.variance(30.0) * np.outer(scale, scale) * correlation(places[:, None], places)
    return mean, of_law @ of_law.T + own, scale**2


def test_evidence_and_posterior_are_those_of_dense_gaussian_algebra(component):
    seen, new = component.process.seen, np.array([[3.0, 9.0], [200.0, 0.5]])
    mean, prior, noise = dense(component, np.concatenate([seen.x, new]))
    rows = prior[:30, :30] + np.diag(noise[:30] / seen.precision)
    density = stats.multivariate_normal(mean[:30], rows).logpdf(seen.z)
    assert component.estimate.log_evidence == pytest.approx(density + 15 * np.log(2 * np.pi), abs=1e-6)
    gain, points = np.linalg.solve(rows, prior[:30, 30:]).T, Points(component.process, new)
    assert component.mean(points) == pytest.approx(mean[30:] + gain @ (seen.z - mean[:30]), abs=2e-3)
    assert component.errors(points).variances() == pytest.approx(np.diag(prior[30:, 30:] - gain @ prior[:30, 30:]))


def test_left_out_residuals_are_those_of_a_fit_to_the_other_rows(component):
    seen = component.process.seen
    mean, prior, noise = dense(component, seen.x)
    inverse = np.linalg.inv(prior + np.diag(noise / seen.precision))
    expected = inverse @ (seen.z - mean) / np.sqrt(np.diag(inverse) / component.estimate.variance)
    found = left_out_residuals(component.estimate, seen, component.covariance, seen.precision)
    assert found == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, 1, -1), (1, 0, 1), (1, 0, 0)])
def test_a_built_in_law_is_its_own_text_and_has_the_right_derivatives(signs):
    """A sign of 0 stands for a column of both signs."""
    columns = [sign * each if sign else each - each.mean() for sign, each in zip(signs, np.column_stack(table()).T)]  # noqa: B905
    x, y = np.column_stack(columns[:2]), columns[2]
    axis = natural_axis(y)
    for offer in surfaces(Frame(InputAxes.of(x), ("size", "two words"), axis, Observations(x, axis(y), np.ones(30)))):
        law = offer.law
        point = offer.start + 0.1 * law.prior.root @ np.linspace(-1, 1, offer.start.size)
        z, jacobian = law.evaluate(point, x)
        written, constants = (
            Written(law.text, ("size", "two words")),
            dict(zip(law.names, law.constants(point), strict=True)),
        )
        assert written(*x.T, *map(constants.get, written.constants))[0] == pytest.approx(axis.invert(z), abs=1e-4)
        steps = 1e-6 * np.eye(point.size)
        numeric = [(law.evaluate(point + step, x)[0] - law.evaluate(point - step, x)[0]) / 2e-6 for step in steps]
        assert jacobian == pytest.approx(np.transpose(numeric), abs=1e-6)


RUNS = 10 ** np.random.default_rng(0).uniform([7, 9], [10, 12], (40, 2))


@pytest.mark.parametrize(
    ("law", "x", "truth"),
    [
        ("E + A/x1**alpha + B/x2**beta", RUNS, [1.7, 406, 0.34, 410, 0.28]),
        ("((N/x1)**(a/b) + D/x2)**b", RUNS, [8.8e13, 0.076, 0.095, 5.4e13]),
        ("E + (C/x)**a", G(1e18, 1e23, 20), [1.5, 3e21, 0.15]),
        ("low + (high - low)/(1 + (ec50/x)**h)", np.append(0, G(1e-10, 1e-5, 11)), [5, 100, 3e-8, 1.3]),
        ("a*(x - d)**b", L(101, 104, 15), [30, 100.5, 1.7]),
        ("a*exp(-Ea/(8.314*x))", L(300, 400, 10), [1e13, 1e5]),
        ("K/(1 + exp(-r*(x - t)))", L(1900, 2000, 21), [300, 0.06, 1960]),
        ("a*(exp(-k*x) - exp(-m*x))", G(0.01, 1, 15), [4, 2, 20]),
        # The forms of three of NIST's harder problems: MGH10, MGH09 and Eckerle4.
        ("a*exp(b/(x + c))", L(50, 125, 16), [5.6e-3, 6181, 345]),
        ("a*(x**2 + x*b)/(x**2 + x*c + d)", G(0.06, 4, 11), [0.193, 0.191, 0.123, 0.136]),
        ("a/b*exp(-((x - c)/b)**2/2)", L(435, 465, 35), [1.55, 4.09, 451.5]),
    ],
)
def test_a_formula_needs_no_start(law, x, truth):
    x = x.reshape(len(x), -1)
    written = Written(law, ("x",) if x.shape[1] == 1 else ("x1", "x2"))
    with np.errstate(all="ignore"):
        y = written(*x.T, *np.array(truth, float))[0]
    assert fitted(law, x, y).best.estimate.constants == pytest.approx(truth, rel=1e-5)


def test_a_line_has_the_textbook_intervals():
    x = L(-3, 5, 12)
    y = 1 + 2 * x + np.random.default_rng(1).normal(size=12)
    fit, line, quantile = fitted("a + b*x", x, y), stats.linregress(x, y), stats.t.ppf(0.95, 10)
    expected = np.c_[[line.intercept, line.slope]] + quantile * np.outer([line.intercept_stderr, line.stderr], [-1, 1])
    assert limits_of(fit) == pytest.approx(expected, abs=0.01)
    noise = np.sqrt(np.sum((y - line.intercept - line.slope * x) ** 2) / 10)
    for of_label in (False, True):
        reach = quantile * noise * np.sqrt(of_label + 1 / 12 + (9 - x.mean()) ** 2 / (12 * x.var()))
        limits = fit.interval(np.array([[9.0]]), 0.9, of_label)[:, 0]
        assert limits == pytest.approx(line.intercept + 9 * line.slope + np.array([-reach, reach]), abs=0.01)
    slope = fit.derivative_interval(np.array([[2.0]]), 0.9)
    assert slope.ravel() == pytest.approx(expected[1], abs=0.01)


def test_a_known_sigma_gives_curve_fits_answer_unless_the_residuals_exceed_it():
    x, sigma = L(-1, 4, 30), L(0.05, 0.3, 30)
    y = 3 * np.exp(-0.7 * x) - 1 + 0.9 * sigma * np.random.default_rng(2).normal(size=30)
    for told, absolute, quantile in ((sigma, True, stats.norm.ppf(0.95)), (sigma / 4, False, stats.t.ppf(0.95, 27))):
        best, covariance = curve_fit(lambda x, a, k, c: a * np.exp(-k * x) + c, x, y, [3, 1, 0], told, absolute)
        fit = fitted("a*exp(-k*x) + c", x, y, sigma=told)
        assert fit.best.estimate.constants == pytest.approx(best, rel=1e-4)
        assert np.ptp(limits_of(fit), axis=1) / 2 == pytest.approx(quantile * np.sqrt(np.diag(covariance)), rel=0.03)


def test_the_evidence_does_not_depend_on_how_a_law_is_written():
    x = G(1e3, 1e6, 15)
    y = 4 * x**0.7 * np.exp(0.05 * np.random.default_rng(0).normal(size=15))
    found = [fitted(law, x, y).best.estimate.log_evidence for law in ("a*x**b", "(x/k)**(1/c)", "a*d*x**b")]
    assert found == pytest.approx([found[0]] * 3, abs=1e-3)


def test_cells_give_what_the_rows_themselves_give(monkeypatch):
    x, y = table(900)
    law, new = "E + A/x1**a + B/x2**b", np.array([[5.0, 5.0], [300.0, 300.0]])
    by_cells = fitted(law, x, y)
    for module in (named, widening):
        monkeypatch.setattr(module, "MOST_CELLS", 1000)
    by_rows = fitted(law, x, y)
    assert by_cells.process.seen.z.size < by_rows.process.seen.z.size == 900
    assert limits_of(by_cells) == pytest.approx(limits_of(by_rows), rel=0.005)
    assert by_cells.interval(new, 0.9, True) == pytest.approx(by_rows.interval(new, 0.9, True), rel=0.002)


def test_the_region_is_the_convex_hull_on_log_axes():
    rng = np.random.default_rng(0)
    logs, asked = (rng.normal(size=(size, 2)) @ [[1, 0.9], [0, 0.3]] for size in (40, 2000))
    region = Region(InputAxes.of(np.exp(logs)), np.exp(logs))
    assert region.holds(np.exp(logs)).all()
    assert np.mean(region.holds(np.exp(asked)) == (Delaunay(logs).find_simplex(asked) >= 0)) > 0.99


def test_draws_have_the_spread_of_the_intervals():
    fit, x = fitted(None, *table(), correction=True), np.array([[5.0, 5.0], [60.0, 2.0], [300.0, 300.0]])
    drawn = np.quantile(fit.draws(x, 20_000, np.random.default_rng(0)), [0.05, 0.95], axis=0)
    limits = np.log(fit.interval(x, 0.9, False))
    assert np.abs((drawn - limits) / np.ptp(limits, axis=0)).max() < 0.03
