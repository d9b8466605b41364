import math

import numpy as np
import pytest

from ladder.errors import LadderError
from ladder.problem import formula
from ladder.problem.target import Target


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "x.real",
        "[x][0]",
        "(lambda: x)()",
        "sin(x, x)",
        "open('f')",
        "'x'",
        "x if x else 1",
        "2x",
        "",
        "x + 9**9**9**9",
        "x + exp(exp(exp(9)))",
        "x + (x/x + x/x)**99**99",
        "x/0",
        "x + sqrt(-1)",
        "x+" * 200 + "x",
    ],
)
def test_only_finite_arithmetic_is_a_formula(text):
    with pytest.raises(LadderError, match="formula"):
        formula.expression(text)


def test_a_mistyped_function_gets_the_nearest():
    with pytest.raises(LadderError, match="Did you mean 'tanh'"):
        formula.expression("tanhh(x)")


def test_formulas_in_other_names():
    assert formula.evaluate("0.01*beta^k", beta=2, k=3) == 0.08


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x**3", "derivative that vanishes near x = 0"),
        ("(x-0.3001)**3 + 0.3001**3", "derivative that vanishes near x = 0.3001"),
        ("sin(3*x)", "derivative that vanishes"),
        ("sin(pi*x/2)", "derivative that vanishes"),
        ("0", "derivative that vanishes"),
        ("cos(x)", r"f\(0\) = 1"),
        ("x + 1e-9", r"f\(0\) = 1e-09"),
        ("log(x)", "not finite"),
        ("sqrt(x)", "not finite"),
        ("log(1+x)", "not finite"),
        ("tan(2*x)", "not finite"),
        ("x/(0.3333-x)", "not finite"),
        ("2*x + abs(x-0.3) - 0.3", "kink"),
    ],
)
def test_a_target_that_is_no_diffeomorphism_is_refused(text, cause):
    with pytest.raises(LadderError, match=cause):
        Target(text, 1.0)


@pytest.mark.parametrize(
    ("text", "x_max"),
    [
        *((text, 1.0) for text in ["x", "-3*x", "-tanh(x)", "x + sin(5*x)/10", "x/(1+abs(x))", "erf(x)"]),
        *((text, 1.0) for text in ["sqrt(1+x/2)-1", "log(2+x)-log(2)", "x + x**3", "x + sin(200*x)/300"]),
        ("sign(x)*log1p(abs(x))", 5.0),
        ("exp(x)-1", 20.0),
        ("exp(x)-1", 1e-9),
        ("atan(x)", 1e4),
        ("tanh(x)", 8.0),
        ("1e6*x + x**2", 100.0),
    ],
)
def test_the_inverse_undoes_the_target_at_every_size(text, x_max):
    target = Target(text, x_max)
    x = np.outer([-1, 1], x_max * np.geomspace(1e-90, 0.99, 500))
    assert target.inverse(target(x)) == pytest.approx(x, rel=1e-7, abs=0)


def test_constants_of_tanh_match_their_closed_form():
    target = Target("tanh(x)", 1.0)
    assert target.m1 == pytest.approx(math.cosh(1) ** 2, rel=1e-12)
    assert target.m2 == pytest.approx(2 * math.sinh(1) * math.cosh(1) ** 3, rel=1e-12)


def test_a_formula_that_cancels_keeps_its_digits():
    x = np.outer([-1, 1], np.geomspace(1e-100, 1, 400))
    assert Target("exp(x)-1", 1.0)(x) == pytest.approx(np.expm1(x), rel=2e-15, abs=0)
