"""Common laws from many fields, each with constants and inputs as they might be measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ladder.arrays import Floats
from ladder.fitting.law.written import Written

_even, _spread = np.linspace, np.geomspace


def _grid(*sides: Floats) -> Floats:
    return np.column_stack([side.ravel() for side in np.meshgrid(*sides)])


@dataclass(frozen=True)
class KnownLaw:
    formula: str
    x: Floats
    constants: list[float]  # in the order in which they are written

    @cached_property
    def written(self) -> Written:
        return Written(self.formula, ("x",) if self.x.ndim == 1 else ("x1", "x2"))

    def values(self, constants: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self.written.root.value(self.x.reshape(len(self.x), -1).T, constants))


_GAUSSIANS = " + ".join(f"h{i}*exp(-(x - c{i})**2/(2*s{i}**2))" for i in (1, 2, 3))
_LORENTZIANS = " + ".join(f"h{i}/(1 + ((x - c{i})/w{i})**2)" for i in (1, 2))

LAWS = {
    "Michaelis-Menten": KnownLaw("V*x/(K + x)", _spread(1e-6, 1e-3, 12), [3e-7, 4e-5]),
    "substrate inhibition": KnownLaw("V*x/(K + x + x**2/Ki)", _spread(0.1, 500, 16), [12, 3, 80]),
    "five-parameter logistic": KnownLaw(
        "d + (a - d)/(1 + (x/c)**b)**g", _spread(0.01, 1e3, 24), [2.5, 0.1, 4, 1.3, 0.6]
    ),
    "log dose": KnownLaw("lo + (hi - lo)/(1 + 10**((m - x)*h))", _even(-10, -4, 13), [5, 95, -7.2, 1.1]),
    "two sites": KnownLaw("B1*x/(K1 + x) + B2*x/(K2 + x)", _spread(0.01, 1e3, 24), [30, 0.3, 70, 60]),
    "hormesis": KnownLaw("c + (d - c + f*x)/(1 + (x/k)**b)", _spread(0.01, 100, 24), [1, 10, 6, 1.5, 2.5]),
    "logistic in years": KnownLaw("K/(1 + exp(a - b*x))", _even(1950, 2020, 36), [80, 199, 0.1]),
    "logistic with a ratio": KnownLaw("K/(1 + A*exp(-r*x))", _even(1900, 2000, 26), [300, 1e51, 0.06]),
    "Gompertz": KnownLaw("a*exp(-b*exp(-c*x))", _even(0, 60, 25), [400, 6, 0.09]),
    "Gompertz in years": KnownLaw("a*exp(-exp(-c*(x - t)))", _even(1990, 2024, 35), [5e6, 0.2, 2005]),
    "Zwietering": KnownLaw("A*exp(-exp(m*exp(1)/A*(lag - x) + 1))", _even(0, 48, 25), [6, 0.5, 9]),
    "von Bertalanffy": KnownLaw("L*(1 - exp(-k*(x - t)))**3", _even(1, 20, 20), [5200, 0.22, -0.8]),
    "Weibull": KnownLaw("a - b*exp(-(x/s)**k)", _even(5, 80, 20), [70, 62, 45, 2.4]),
    "Bass": KnownLaw("m*(1 - exp(-(p + q)*x))/(1 + q/p*exp(-(p + q)*x))", _even(1, 20, 20), [1e6, 0.01, 0.4]),
    "two waves of growth": KnownLaw(
        "A/(1 + exp(-(x - s)/u)) + B/(1 + exp(-(x - t)/v))", _even(0, 300, 100), [900, 70, 9, 1500, 200, 15]
    ),
    "Arrhenius": KnownLaw("A*exp(-E/(8.314*x))", _even(290, 350, 10), [2e11, 7e4]),
    "Arrhenius in joules": KnownLaw("A*x**n*exp(-E/(1.380649e-23*x))", _even(300, 2000, 20), [1e5, 1.5, 4e-20]),
    "Antoine": KnownLaw("10**(A - B/(C + x))", _even(1, 100, 15), [8.07, 1730, 233]),
    "Vogel-Fulcher": KnownLaw("A*exp(B/(x - T))", _even(250, 400, 16), [1e-3, 900, 160]),
    "Planck": KnownLaw("A/x**5/(exp(0.014388/(x*T)) - 1)", _even(3e-7, 3e-6, 40), [1e-16, 5200]),
    "diode": KnownLaw("I*(exp(x/(n*0.02585)) - 1)", _even(0.4, 0.7, 16), [1e-11, 1.4]),
    "critical point": KnownLaw("A*(T - x)**b", _even(600, 626, 20), [1.4, 627.2, 0.36]),
    "Morse": KnownLaw("D*(1 - exp(-a*(x - r)))**2 + E", _even(0.5, 3, 26), [4.7, 1.9, 0.74, -31.7]),
    "Lennard-Jones": KnownLaw("4*u*((s/x)**12 - (s/x)**6)", _even(3.2e-10, 8e-10, 25), [1.65e-21, 3.4e-10]),
    "Murnaghan": KnownLaw("E + B*x/p*((V/x)**p/(p - 1) + 1) - B*V/(p - 1)", _even(13, 20, 15), [-56, 0.55, 4.5, 16.5]),
    "Sellmeier": KnownLaw(
        "sqrt(1 + B1*x**2/(x**2 - C1) + B2*x**2/(x**2 - C2))", _even(0.3, 2.5, 30), [1.1, 0.009, 0.9, 98]
    ),
    "Carreau": KnownLaw("f + (z - f)*(1 + (t*x)**2)**((n - 1)/2)", _spread(0.01, 1e4, 25), [0.05, 50, 2, 0.4]),
    "Herschel-Bulkley": KnownLaw("t + K*x**n", _spread(0.1, 1e3, 20), [12, 3, 0.45]),
    "van Genuchten": KnownLaw("r + (s - r)/(1 + (a*x)**n)**(1 - 1/n)", _spread(1, 15e3, 16), [0.06, 0.43, 0.03, 1.6]),
    "BET": KnownLaw("v*c*x/((1 - x/p)*(p + (c - 1)*x))", _even(2, 80, 20), [30, 90, 101]),
    "stretched decay": KnownLaw("A*exp(-(x/t)**b) + c", _spread(1e-9, 1e-5, 40), [1, 2e-7, 0.6, 0.05]),
    "absorption with a lag": KnownLaw(
        "A*(exp(-k*max(x - t, 0)) - exp(-m*max(x - t, 0)))", _spread(0.1, 24, 20), [12, 0.1, 0.5, 1.4]
    ),
    "three decays": KnownLaw("a*exp(-x/s) + b*exp(-x/t) + c*exp(-x/u)", _spread(0.1, 900, 60), [5, 1, 3, 15, 1, 200]),
    "cut-off power": KnownLaw("A*x**-a*exp(-x/c)", _spread(1, 3e3, 25), [1e4, 0.8, 700]),
    "smooth break": KnownLaw(
        "a + b*x**-c*(1 + (x/d)**(1/f))**(-g*f)", _spread(1e3, 1e9, 40), [0.1, 2, 0.05, 1e6, 0.4, 0.5]
    ),
    "scalability": KnownLaw("g*x/(1 + a*(x - 1) + b*x*(x - 1))", _spread(1, 200, 14), [90, 0.03, 1e-4]),
    "plateau": KnownLaw("a + b*min(x, j)", _even(0, 240, 13), [4, 0.025, 136]),
    "two lines": KnownLaw("where(x < k, a + b*x, a + b*k + c*(x - k))", _even(1960, 2020, 61), [1994, -30, 0.02, 0.09]),
    "step": KnownLaw("a + b*erf((x - m)/w)", _even(1000, 1010, 50), [3, 2, 1003.7, 0.4]),
    "log-normal peak": KnownLaw("A/x*exp(-(log(x) - m)**2/(2*s**2))", _spread(10, 1e4, 40), [500, 5.5, 0.6]),
    "three peaks": KnownLaw(f"b + {_GAUSSIANS}", _even(400, 700, 200), [2, 10, 480, 12, 6, 515, 10, 8, 620, 20]),
    "two Lorentzians": KnownLaw(
        f"a + b*x + {_LORENTZIANS}", _even(1100, 1800, 240), [5, 0.01, 60, 1350, 40, 90, 1590, 22]
    ),
    "narrow line": KnownLaw("a*exp(-x/t) + h*exp(-((x - c)/w)**2)", _even(0, 2047, 2048), [50, 900, 80, 1324, 5]),
    "pseudo-Voigt": KnownLaw(
        "A*(f/(1 + ((x - c)/w)**2) + (1 - f)*exp(-log(2)*((x - c)/w)**2)) + b",
        _even(27, 30, 120),
        [900, 0.4, 28.44, 0.08, 40],
    ),
    "Fano": KnownLaw("A*(q + (x - c)/w)**2/(1 + ((x - c)/w)**2) + b", _even(58, 62, 80), [1, 2.5, 60.1, 0.15, 1]),
    "resonance": KnownLaw("A/sqrt((w**2 - x**2)**2 + (g*x)**2)", _even(100, 900, 81), [1e5, 440, 25]),
    "wave": KnownLaw("a*sin(w*x + p) + c", _even(0, 10, 200), [2, 23, 1, 5]),
    "cycle in years": KnownLaw("c + a*sin(2*pi*x/P + p)", _even(1900, 2020, 121), [80, 60, 10.9, 0.5]),
    "damped wave": KnownLaw("A*exp(-x/t)*cos(2*pi*f*x + p) + c", _even(0, 2e-5, 150), [1, 8e-6, 6e5, 0.4, 0.2]),
    "two tones": KnownLaw("a*sin(u*x + p) + b*sin(v*x + q)", _even(0, 50, 200), [2, 1.3, 0.5, 1, 3.1, 2]),
    "three periods": KnownLaw(
        "a*sin(2*pi*x/P + p) + b*sin(2*pi*x/Q + q) + c*sin(2*pi*x/R + r)",
        _even(0, 239, 240),
        [2, 7, 0.5, 1, 30.4, 2, 1.5, 12.4, 1],
    ),
    "long wave": KnownLaw("a*sin(w*x + p) + b*x", _even(0, 100, 1500), [1, 14, 1, 0.02]),
    "chirp": KnownLaw("a*sin(p + w*x + k*x**2)", _even(0, 10, 200), [1, 0.3, 2, 0.35]),
    "slit": KnownLaw("A*(sin(k*(x - c))/(k*(x - c)))**2 + b", _even(-10, 10, 100), [5, 1.2, 0.73, 0.1]),
    "Chinchilla": KnownLaw(
        "E + A/x1**a + B/x2**b", _grid(_spread(1e7, 1e10, 6), _spread(1e9, 1e12, 6)), [1.7, 406, 0.34, 410, 0.28]
    ),
    "Kaplan": KnownLaw(
        "((N/x1)**(a/b) + D/x2)**b", _grid(_spread(1e6, 1e9, 6), _spread(1e7, 1e10, 6)), [8.8e13, 0.076, 0.095, 5.4e13]
    ),
    "constant elasticity": KnownLaw(
        "A*(d*x1**r + (1 - d)*x2**r)**(v/r)", _grid(_spread(1, 100, 6), _spread(1, 100, 6)), [2, 0.35, -0.7, 0.9]
    ),
    "competitive inhibition": KnownLaw(
        "V*x1/(K*(1 + x2/Ki) + x1)", _grid(_spread(1, 300, 7), _even(0, 30, 4)), [9, 14, 6]
    ),
    "spot": KnownLaw(
        "b + A*exp(-(x1 - u)**2/(2*s**2) - (x2 - v)**2/(2*t**2))",
        _grid(_even(100, 130, 15), _even(500, 530, 15)),
        [10, 200, 109, 2, 521, 3],
    ),
}
