import numpy as np
import pytest
from scipy import stats

from ladder.errors import LadderError
from ladder.problem.distribution import Density, PowerLaw
from ladder.problem.scales import Scales

SCALES = Scales(1.0, 2.0, 5)


@pytest.mark.parametrize(
    ("distribution", "magnitude"),
    [
        (PowerLaw(SCALES, 1.0), stats.loguniform(1 / 32, 1)),
        (PowerLaw(SCALES, 2.5), stats.truncpareto(1.5, 32, scale=1 / 32)),
        (Density(SCALES, "exp(-3*abs(x))"), stats.truncexpon(3 * 31 / 32, loc=1 / 32, scale=1 / 3)),
    ],
)
def test_samples_and_quadrature_follow_scipy(distribution, magnitude):
    x, counts = distribution.sample(50_000, np.random.default_rng(0))
    assert stats.kstest(np.abs(x), magnitude.cdf).pvalue > 1e-3
    assert stats.binomtest(int((x > 0).sum()), x.size).pvalue > 1e-3
    assert np.array_equal(SCALES.index(x), np.repeat(np.arange(1, 6), counts))
    assert distribution.probabilities == pytest.approx(np.diff(magnitude.cdf(SCALES.edges)), rel=1e-6)
    means = [(np.abs(x) * weights).sum() for x, weights in (distribution.quadrature(k, 2048) for k in range(1, 6))]
    assert distribution.probabilities @ means == pytest.approx(magnitude.mean(), rel=1e-5)


def test_a_steep_law_over_a_vast_range_does_not_overflow():
    scales = Scales(1.0, 3.0, 200)
    x, counts = PowerLaw(scales, 7.0).sample(1000, np.random.default_rng(0))
    assert counts[0] > 990
    assert np.all(np.abs(x) >= scales.x_min)


@pytest.mark.parametrize("text", ["x", "0", "log(x)"])
def test_a_density_that_is_none_is_refused(text):
    with pytest.raises(LadderError, match="distribution"):
        Density(SCALES, text)


def test_an_edge_belongs_to_the_scale_above_it():
    assert SCALES.index([0, 1 / 32, -1 / 16, np.nextafter(1 / 16, 0), 1]).tolist() == [0, 1, 2, 1, 6]
    assert all(Scales.spanning(0.1, 1.0, depth).index(0.1) == 1 for depth in range(1, 201))
