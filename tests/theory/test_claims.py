import itertools
import math

import numpy as np
import pytest
from scipy.special import softmax

from ladder.theory.claims import CLAIMS
from ladder.theory.claims.claim import Case, Check, Claim
from ladder.theory.claims.decoys import Decoys

COUNTS = {"Lemma": 8, "Proposition": 4, "Theorem": 4, "Corollary": 2, "Example": 2, "Remark": 1}
# Worked out by hand or in closed form; docs/corrections.md has them.
COUNTEREXAMPLES = {
    "Lemma 3": "left 0, right -0.693147",
    "Lemma 4": "left 0.379885, right 0",
    "Lemma 6": "left 1.12763, right 0.5",
    "Lemma 8": "left 0.5, right 0",
    "Proposition 2": "left 0.5, right 0.15",
    "Theorem 4": "left 0.045, right 0.04",
    "Example 2": "left 0.2712, right 0.2648",
    "Eq. 8": "left 5, right 0.732422",
    "Eq. 29": "left 0.0201147, right 0.00876373",
    "Eq. 30": "left 0.163372, right 0.147176",
}
# How near the check of the form that holds comes to its bound, where that is not within 3%.
NEAREST = {"Theorem 1": 1 / 3, "Remark 1": 1 / 3, "Theorem 3": 0.643, "Corollary 2": 0.542, "Eq. 30": 0.901}


def test_every_numbered_statement_has_a_check():
    numbered = [f"{kind} {i}" for kind, count in COUNTS.items() for i in range(1, count + 1)]
    numbered.insert(numbered.index("Theorem 2"), "Theorem 1 in R^p")
    assert [claim.statement for claim in CLAIMS] == [*numbered, "Eq. 8", "Eq. 29", "Eq. 30"]


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.statement)
def test_verdicts_and_that_each_check_can_fail(claim):
    found = claim.run()
    if claim.statement in COUNTEREXAMPLES:
        assert (found.verdict, found.corrected_verdict) == ("fails", "holds")
        assert COUNTEREXAMPLES[claim.statement] in found.counterexample
    else:
        assert found.verdict == "holds"
    assert found.with_wrong_constant.startswith("fails") and "holds" not in found.with_wrong_constant
    nearest = found.corrected_worst_ratio if claim.corrected else found.worst_ratio
    if claim.statement in NEAREST:
        assert nearest == pytest.approx(NEAREST[claim.statement], abs=1e-3) and found.nearest_case
    else:
        assert nearest > 0.97
    assert claim.second_part is None or found.second_part_worst_ratio > 0.97


def test_a_second_part_has_its_own_ratio_but_can_fail_the_statement():
    first, second = (Check("", lambda right, left=left: [Case(left, right, "case")], 2, 0.5) for left in (1, 3))
    found = Claim("Lemma 0", first, second_part=second).run()
    assert (found.worst_ratio, found.second_part_worst_ratio, found.verdict) == (0.5, 1.5, "fails")


@pytest.mark.parametrize("temperature", [0.05, 0.7, 20])
def test_the_decoys_risks_match_every_sample_of_an_explicit_class(temperature):
    """An atom is three ternary digits, and decoy i is right only where digit i is 0."""
    atoms = np.array(list(itertools.product(range(3), repeat=3)))
    loss = np.column_stack([np.zeros(len(atoms)), 2.0 * (atoms > 0)])
    risks = loss.mean(axis=0)
    training = np.array([loss[list(pair)].mean(axis=0) for pair in itertools.product(range(len(atoms)), repeat=2)])
    decoys = Decoys(samples=2, log_size=math.log(4), wrong=2 / 3)
    assert decoys.gibbs_risk(temperature) == pytest.approx((softmax(-training / temperature, axis=1) @ risks).mean())
    assert decoys.worst_minimiser_risk() == pytest.approx(((training == 0) * risks).max(axis=1).mean())
