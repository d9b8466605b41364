"""The settings of one run. Each is declared here and nowhere else, with its role, default, limits and meaning.

Ids, what a method receives, what a change reruns and docs/settings.md all follow from these declarations.
"""

from collections.abc import Mapping
from enum import Flag, auto
from functools import cache
from typing import Any, Literal

from pydantic import Field

from ladder.errors import MAX_DEPTH, MAX_DIMENSION, MAX_DRAWS, MAX_SAMPLES
from ladder.experiment.config.values import (
    Bounds,
    ColumnNames,
    Formula,
    Formulas,
    Laws,
    Limits,
    Names,
    Norm,
    Number,
    NumberOrFormula,
    Pair,
    Parameters,
    Peers,
    Schedule,
    Starts,
    Strict,
    Whole,
    Width,
    Words,
)
from ladder.problem.scales import DEFAULT_SCALES


class Role(Flag):
    """What a setting decides."""

    GENERATED = auto()  # generated samples
    FILE = auto()  # the samples taken from a file
    SCALES = auto()
    FORMULAS = auto()  # whatever the formulas that use it decide
    TRAINING = auto()  # the weights: it is a field of the method's `Recipe`
    EVALUATION = auto()  # how a trained model is measured
    CERTIFICATE = auto()  # only its certificate
    DISPLAY = auto()  # only figures and words


def setting(role: Role, default: Any, meaning: str, symbol: str = "", **limits: Any) -> Any:
    about: Any = {"role": role, "symbol": symbol}
    return Field(default=default, description=meaning, json_schema_extra=about, **limits)


class Declared(Strict):
    """Settings that must each be declared with `setting`."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        for key, field in cls.model_fields.items():
            if not isinstance(field.json_schema_extra, dict):
                raise TypeError(f"the setting {key!r} has no role: declare it with setting(role, …)")

    @classmethod
    def about(cls, key: str) -> Any:
        return cls.model_fields[key].json_schema_extra

    @classmethod
    @cache
    def keys_of(cls, role: Role) -> tuple[str, ...]:
        return tuple(key for key in cls.model_fields if cls.about(key)["role"] & role)

    def values_of(self, role: Role) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.keys_of(role)}


class DataFile(Strict):
    file: str
    x: Names
    y: Names
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sigma: str | None = None
    weight: str | None = None
    by: ColumnNames = ()
    missing: Words = ()
    where: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    totals: Literal["keep", "drop"] | None = None
    replicates: bool | None = None

    @property
    def has_one_y(self) -> bool:
        return isinstance(self.y, str) or bool(self.replicates)


class Settings(Declared):
    """Changing a default here changes which runs users' configs name."""

    target: Formulas = setting(
        Role.GENERATED,
        "tanh(x)",
        "a formula in x, a list of p formulas in x1 … xp, or `random`; `paper` and `tight` need it invertible, 0 at 0",
        "f",
    )
    dimension: Whole | None = setting(
        Role.GENERATED, None, "that of the target `random`, which is 1 unless given", "p", ge=1, le=MAX_DIMENSION
    )
    norm: Norm = setting(
        Role.GENERATED | Role.FILE | Role.TRAINING, 2, "1, 2 or `inf`: what gives x its size in several dimensions"
    )
    x_max: Number = setting(Role.SCALES, DEFAULT_SCALES.x_max, "the end of the largest scale", "R", ge=1e-100, le=1e100)
    beta: Number = setting(Role.SCALES, DEFAULT_SCALES.beta, "the ratio between scales", "β", gt=1)
    x_min: Number | None = setting(Role.SCALES, None, "the start of the smallest scale, in place of `beta`", "ε", gt=0)
    depth: Whole = setting(
        Role.SCALES, DEFAULT_SCALES.depth, "the number of scales and levels", "d", ge=1, le=MAX_DEPTH
    )
    start_from: str | None = setting(
        Role.SCALES,
        None,
        "a model's file, or an earlier experiment's name: keep its levels, and train those up to `depth`",
    )
    parameters: Parameters = setting(
        Role.FORMULAS, None, "named numbers, such as `{a: 1}`; sweep one as `parameters.a`"
    )
    alpha: Number = setting(Role.GENERATED, 2.0, "x has a density ∝ |x|^−α on ε ≤ |x| < R", "α", ge=0, le=1000)
    distribution: Formula | None = setting(
        Role.GENERATED, None, "a density in x, up to a factor, in place of `alpha`", "μ"
    )
    samples: Whole = setting(Role.GENERATED, 100_000, "how many samples are drawn", "n", ge=1, le=MAX_SAMPLES)
    noise: Number = setting(Role.GENERATED, 0.0, "relative noise: y = f(x)·(1 + noise·N(0, 1))", ge=0, le=1e6)
    noise_sd: NumberOrFormula = setting(
        Role.GENERATED, 0.0, "the standard deviation of added noise: a number, or a formula in x"
    )
    data_seed: Whole | None = setting(
        Role.GENERATED | Role.FILE, None, "seeds the samples alone, in place of `seed`", ge=0
    )
    seed: Whole = setting(Role.GENERATED | Role.FILE | Role.TRAINING, 0, "seeds the samples and the draws", ge=0)

    data: DataFile | None = setting(Role.FILE, None, "a file in place of generated samples")
    holdout: Number = setting(
        Role.FILE | Role.CERTIFICATE,
        0.2,
        "the share of a file's rows held out; on generated data, further samples as a share of n",
        gt=0,
        le=0.9,
    )
    split: Literal["random", "largest"] = setting(
        Role.FILE | Role.CERTIFICATE, "random", "which rows are held out: `random`, or those of `largest` |x|"
    )
    origin: Pair = setting(
        Role.FILE | Role.TRAINING,
        (0.0, 0.0),
        "the point (x, y) that a file's rows are measured from; a curve need not pass through it",
    )

    preset: str = setting(
        Role.TRAINING, "tight", "the method: `paper`, `tight`, `gaussian`, `auto`, `laws` or your own"
    )
    base: Literal["exact", "linear"] = setting(
        Role.TRAINING, "exact", "`exact` is f's dilation at γ_0, and `linear` is f′(0)x", "h_0"
    )
    layer: str | None = setting(Role.TRAINING, None, "the layer family: `step`, `ramp`, `finite` or your own", "F")
    knots: Literal["paper", "domain", "band", "quantile"] | None = setting(
        Role.TRAINING,
        None,
        "`paper`: over ±M1R; `domain`: over the rung's domain; `band`: where the level has data; `quantile`: `auto`'s",
        "b_j",
    )
    width: Width = setting(
        Role.TRAINING,
        None,
        "the knots in a layer, or under `gaussian` its bumps: a number, or a formula in n, which is rounded",
        "τ",
    )
    radius: Schedule = setting(Role.TRAINING, None, "the bound on a layer", "ρ_k")
    precision: Schedule = setting(Role.TRAINING, None, "the step of the weights' grid", "η")
    budget: Schedule = setting(Role.TRAINING, None, "⌊ρ_k/η⌋, in place of `precision`", "B")
    temperature: Schedule = setting(
        Role.TRAINING, None, "also `corollary2`, `corrected`, or 0 to minimise each level's loss", "λ_k"
    )
    predictor: Literal["mean", "draw"] = setting(
        Role.TRAINING, "mean", "under `gaussian` and `auto`, the `mean` or one `draw`; the others always draw"
    )
    monotone: Literal["increasing", "decreasing"] | None = setting(
        Role.TRAINING, None, "under `auto`, a curve that must be `increasing` or `decreasing`"
    )
    limits: Limits = setting(
        Role.TRAINING, None, "a fit's least and the greatest y, such as `[0, null]`; else y and its name decide"
    )

    chained: bool = setting(Role.TRAINING, True, "if false, each level corrects h_0 by itself")
    revise: bool = setting(Role.TRAINING, True, "under `gaussian`, whether later scales revise the earlier levels")
    draws: Whole = setting(
        Role.TRAINING, 1, "under `paper` and `tight`, predict with the mean of this many ladders", ge=1, le=MAX_DRAWS
    )
    M1: Number | None = setting(
        Role.TRAINING, None, "what the preset is told, in place of the measured M1", gt=0, le=1e50
    )
    M2: Number | None = setting(Role.TRAINING, None, "likewise for M2", ge=0, le=1e50)

    law: Laws | None = setting(
        Role.TRAINING, None, "a formula with unknown constants, or a list of them; several inputs have built-in ones"
    )
    correction: bool = setting(Role.TRAINING, True, "whether a law gets a smooth correction")
    errors: Literal["constant", "relative", "counts"] | None = setting(
        Role.TRAINING, None, "the kind of a law's errors; else the data choose, and wild rows lose weight"
    )
    size: Formula | None = setting(
        Role.FILE | Role.TRAINING, None, "a formula for a row's size; else the inputs' product"
    )
    bounds: Bounds = setting(Role.TRAINING, None, "on a law's constants, such as `{E: [0, null]}`")
    start: Starts = setting(Role.TRAINING, None, "starting values for a law's constants, such as `{alpha: 0.3}`")
    inputs: ColumnNames | None = setting(Role.TRAINING, None, "what a law calls x's columns; a file gives their names")
    input_labels: tuple[tuple[str, ...], ...] | None = setting(
        Role.TRAINING, None, "each input's labels, for constants such as `ec[drug]`; the data give them"
    )
    y_name: str | None = setting(
        Role.TRAINING, None, "the name of y, which may show that it is a share; a file gives it"
    )

    delta: Number = setting(Role.CERTIFICATE, 0.05, "the certificate holds with probability 1 − δ", "δ", gt=0, lt=1)
    evaluation_points: Whole = setting(
        Role.EVALUATION, 4096, "half of the quadrature points in each scale", ge=64, le=10**6
    )
    test_distribution: Formula | None = setting(
        Role.EVALUATION | Role.CERTIFICATE, None, "another density in x, under which `risk_shifted` is measured"
    )
    peers: Peers = setting(
        Role.EVALUATION,
        False,
        "other regressors, fitted with the rows' weights: `true` for all of ours, or a list; a file always has some",
    )
    forecast: Number | None = setting(
        Role.EVALUATION,
        None,
        "also forecast beyond the scales, out to this many times R, or a file's largest x",
        gt=1,
        le=1e6,
    )
    timing: bool = setting(Role.EVALUATION, False, "also time prediction and training")


KEYS = tuple(Settings.model_fields)
# The keys that describe generated samples and nothing else.
GENERATOR_KEYS = tuple(key for key in KEYS if Settings.about(key)["role"] == Role.GENERATED)
WHOLE_KEYS = ("depth", "samples", "seed", "data_seed", "width", "budget", "evaluation_points", "dimension", "draws")
LAW_KEYS = ("law", "correction", "errors", "size", "bounds", "start")
PARAMETER = "parameters."
RIVALS = (("beta", "x_min"), ("alpha", "distribution"), ("precision", "budget"))


def overlay(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """`above` over `below`. Of two keys that say one thing, such as beta and x_min, the upper one wins.

    Parameters are laid over each other one by one, and `above` may name one as ``parameters.a``.
    """
    merged = dict(below)
    for pair in RIVALS:
        if any(above.get(key) is not None for key in pair):
            for key in pair:
                merged.pop(key, None)
    for key, value in above.items():
        if key.startswith(PARAMETER):
            key, value = "parameters", {key.removeprefix(PARAMETER): value}
        both = key == "parameters" and isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = {**merged[key], **value} if both else value
    return merged
