"""Bounds on the risk of the one model that was drawn, which hold with probability 1 − δ.

docs/guarantees.md derives them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ladder.arrays import Floats, Integers
from ladder.errors import LadderError
from ladder.learning.model import Model
from ladder.problem.distribution import Distribution
from ladder.problem.target import Target
from ladder.theory.concentration import (
    betting_lower,
    clipped_mean_bound,
    kl_upper,
    scale_certificate,
    worst_probabilities,
)
from ladder.theory.one_scale import NoiseSd, ScaleCertifier

__all__ = [
    "Certificate",
    "certify",
    "certify_gain",
    "certify_held_out",
    "certify_losses",
    "certify_scales",
    "kl_upper",
    "loss_caps",
    "scale_certificate",
]

_QUADRATURE_POINTS = 4096  # as in an evaluation by default, so that without noise `measured` is its `risk`


@dataclass(frozen=True, eq=False)
class Certificate:
    """With probability 1 − δ over the samples, the draw and the seed, what `covers` names is at most `value`.

    The arrays have an entry for each level, which is NaN (0 in `prior_samples`) at a level that is not covered.
    """

    value: float
    covers: str
    measured: float  # what `covers` names, by quadrature or on held-out rows; NaN with neither
    limits: Floats  # U_k, the bound given the scale
    caps: Floats  # B_k, the bound on the scale's loss, or its clip
    information: Floats  # ι_k, in nats
    prior_samples: Integers  # m_k, how many of the scale's samples the prior saw
    from_held_out: float = math.nan  # a plain bound on the same, with the same caps, from held-out samples alone


def certify(
    model: Model,
    x: Floats,
    y: Floats,
    target: Target,
    distribution: Distribution | None,
    noise_sd: NoiseSd | None,
    delta: float,
    seed: int,
    first_level: int = 1,
    held_out: tuple[Floats, Floats] | None = None,
) -> Certificate:
    """Certify a model whose levels are exact Gibbs draws on sets fixed in advance, from its training samples.

    Parameters
    ----------
    x, y
        The independent samples that the levels from `first_level` on were trained on, in any order.
    distribution
        Of x; only its probabilities of the scales enter the bound. None is for a user's own samples: those
        probabilities are then bounded from the counts, and points with |x| < ε are covered too.
    noise_sd
        The standard deviation of the labels' Gaussian noise, as a function of x. None means no noise if
        `distribution` is given, and noise of an unknown kind if it is not.
    seed
        Chooses the samples that the priors see. Trying several and keeping the best voids the certificate.
    first_level
        The levels below it were trained on other samples. The certificate is then on the risk given that x lies
        in scale `first_level` or above.
    held_out
        Further samples (x, y), which give `from_held_out`, and `measured` where there is no `distribution`.
    """
    if not 0 < delta < 1:
        raise LadderError(f"delta must lie between 0 and 1, not {delta}")
    if not 1 <= first_level <= model.depth:
        raise LadderError(f"first_level must be from 1 to the model's depth, {model.depth}, not {first_level}")
    _check_assumptions(model, distribution)
    own_samples = distribution is None
    covered = np.arange(0 if own_samples and first_level == 1 else first_level, model.depth + 1)
    for_losses = delta / 2 if own_samples else delta
    unknown_noise = own_samples and noise_sd is None
    certifier = ScaleCertifier(model, target, noise_sd, unknown_noise, x.size, for_losses / covered.size, seed)
    scale = model.scales.index(x)
    bounds = [certifier.bound(k, x[scale == k], y[scale == k]) for k in covered.tolist()]
    limits, caps = np.array([bound.limit for bound in bounds]), np.array([bound.cap for bound in bounds])

    if distribution is None:
        counts = np.bincount(scale, minlength=model.depth + 1)[covered]
        probabilities = worst_probabilities(counts, limits, delta - for_losses)
        measured = math.nan if held_out is None else _held_out_risk(model, *held_out, covered, caps)
    else:
        probabilities = _given_covered(distribution, covered)
        risks = [_risk(model, target, distribution, noise_sd, k, cap) for k, cap in enumerate(caps, first_level)]
        measured = float(probabilities @ risks)

    def by_level(values: Sequence[float] | Floats, missing: float) -> np.ndarray:
        full = np.full(model.depth + 1, missing)
        full[covered] = values
        return full[1:]

    return Certificate(
        value=float(probabilities @ limits),
        covers=_describe(model, covered, clipped=unknown_noise or noise_sd is not None),
        measured=measured,
        limits=by_level(limits, math.nan),
        caps=by_level(caps, math.nan),
        information=by_level([bound.information for bound in bounds], math.nan),
        prior_samples=by_level([bound.prior_samples for bound in bounds], 0),
        from_held_out=math.nan
        if held_out is None
        else _plain_bound(model, *held_out, covered, caps, distribution, delta),
    )


def _check_assumptions(model: Model, distribution: Distribution | None) -> None:
    """Those that a model can show. That its sets were fixed in advance is otherwise the caller's word."""
    if model.state is not None or any(math.isfinite(level.log_evidence) for level in model.levels):
        raise LadderError("this model chose its sets from its samples, so it needs certify_held_out")
    if not all(getattr(level.family, "exact", True) for level in model.levels):
        raise LadderError("this model's layer family says that its draws are not exact, so it has no certificate")
    edges = model.scales.edges[: model.depth + 1]
    given = edges if distribution is None else distribution.scales.edges[: edges.size]
    if given.size != edges.size or not np.allclose(given, edges, rtol=1e-9, atol=0):
        raise LadderError("the distribution must be on the model's own scales")


def _given_covered(distribution: Distribution, covered: Integers) -> Floats:
    probabilities = distribution.probabilities[covered - 1]
    if not probabilities.any():
        raise LadderError(f"the distribution puts no x in scales {covered[0]} to {covered[-1]}: nothing to certify")
    return probabilities / probabilities.sum()


def _describe(model: Model, covered: Integers, clipped: bool) -> str:
    what = "the risk on noisy labels, clipped at each scale's cap" if clipped else "the risk"
    first, last = covered[0], covered[-1]
    if first == 0:
        return f"{what}, given that |x| < {model.reach:.6g}"
    if first == 1 and last == model.scales.depth:
        return what
    return f"{what}, given that x lies in " + (f"scale {last}" if first == last else f"scales {first} to {last}")


def _risk(
    model: Model, target: Target, distribution: Distribution, noise_sd: NoiseSd | None, k: int, cap: float
) -> float:
    """The quantity that U_k bounds. Without noise it is not clipped, so a cap that is too low would show."""
    x, weights = (array.ravel() for array in distribution.quadrature(k, _QUADRATURE_POINTS))
    error = np.abs(model.predict(x) - target(x))
    return float(weights @ (error if noise_sd is None else clipped_noisy_loss(error, noise_sd(x), cap)))


def clipped_noisy_loss(error: Floats, deviation: Floats, cap: float) -> Floats:
    """E min(|error + deviation·Z|, cap), for a standard normal Z."""

    def positive_part(mean: Floats) -> Floats:
        with np.errstate(all="ignore"):
            z = mean / deviation
            smooth = mean * ndtr(z) + deviation * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        return np.where(deviation > 0, smooth, np.maximum(mean, 0))

    return positive_part(error) + positive_part(-error) - positive_part(error - cap) - positive_part(-error - cap)


def _held_out_risk(model: Model, x: Floats, y: Floats, covered: Integers, caps: Floats) -> float:
    scale = model.scales.index(x)
    inside = np.isin(scale, covered)
    if not inside.any():
        return math.nan
    loss = np.abs(model.predict(x[inside]) - y[inside])
    return float(np.minimum(loss, caps[scale[inside] - covered[0]]).mean())


def _plain_bound(
    model: Model, x: Floats, y: Floats, covered: Integers, caps: Floats, distribution: Distribution | None, delta: float
) -> float:
    """The kl bound in each scale. The model is fixed before these samples are seen, so it pays for no choice."""
    scale, loss = model.scales.index(x), np.abs(model.predict(x, "nan") - y)
    share = (delta / 2 if distribution is None else delta) / covered.size
    limits = np.array([certify_held_out(loss[scale == k], cap, share) for k, cap in zip(covered, caps, strict=True)])
    if distribution is not None:
        return float(_given_covered(distribution, covered) @ limits)
    counts = np.bincount(scale, minlength=model.depth + 1)[covered]
    return float(worst_probabilities(counts, limits, delta / 2) @ limits)


def loss_caps(model: Model, target: Target, error_before: Floats, noise: float) -> Floats:
    """B_k over the whole of W_k, for `certify_scales`. Without noise no loss exceeds it; with noise it is a
    clip, four standard deviations further out."""
    edges = model.scales.edges[1:]
    largest = np.maximum(np.abs(target(edges)), np.abs(target(-edges)))
    radii = np.array([level.radius for level in model.levels])
    return model.scales.gammas[1:] * (radii + error_before) + (4 * noise + 4 * np.finfo(float).eps) * largest


def certify_scales(
    model: Model, x: Floats, y: Floats, caps: Floats, delta: float, information: Sequence[float] | None = None
) -> Floats:
    """U_1 … U_d against the uniform prior alone, which `certify` improves on. `information` replaces the ι_k."""
    loss, scale = np.abs(model.predict(x) - y), model.scales.index(x)
    iotas = [level.information for level in model.levels] if information is None else information
    return np.array(
        [scale_certificate(loss[scale == k + 1], caps[k], iotas[k], delta / model.depth) for k in range(model.depth)]
    )


def certify_held_out(loss: Floats, cap: float, delta: float) -> float:
    """A bound on the mean loss, clipped at `cap`, from samples that played no part in the model or the cap."""
    return clipped_mean_bound(loss, cap, math.log(1 / delta))


def certify_losses(loss: Floats, cap: float, delta: float, what: str) -> Certificate:
    """`certify_held_out`, with what it covers. `what` names the mean of the losses. All the scales count as one."""
    value = certify_held_out(loss, cap, delta) if np.isfinite(cap) and not np.isnan(loss).any() else math.nan
    return Certificate(
        value=value,
        covers=f"{what} on new labels, clipped at {cap:.3g}, from {loss.size:,} held-out samples",
        measured=float(np.minimum(loss, cap).mean()) if loss.size else math.nan,
        limits=np.array([value]),
        caps=np.array([cap]),
        information=np.zeros(1),
        prior_samples=np.zeros(1, int),
    )


def certify_gain(gains: Floats, cap: float, delta: float) -> float:
    """A lower bound on the mean of paired differences of losses, clipped at ±`cap`, from independent samples.

    Noise that both losses share cancels in each difference.
    """
    return betting_lower(gains.clip(-cap, cap) + cap, delta) - cap
