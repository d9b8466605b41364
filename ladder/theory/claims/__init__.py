"""Every numbered statement of the paper (arXiv:2212.14681v2), run as a check."""

from ladder.theory.claims import approximation, dimensions, entropies, risks, smoothness
from ladder.theory.claims.claim import Claim, Verdict

__all__ = ["CLAIMS", "Claim", "Verdict"]

_ORDER = ("Lemma", "Proposition", "Theorem", "Corollary", "Example", "Remark", "Eq.")
CLAIMS: list[Claim] = sorted(
    (claim for module in (entropies, smoothness, dimensions, risks, approximation) for claim in module.CLAIMS),
    key=lambda claim: (_ORDER.index(claim.statement.split()[0]), int(claim.statement.split()[1])),
)
