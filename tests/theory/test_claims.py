import pytest

from ladder.theory.claims import CLAIMS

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


def test_every_numbered_statement_has_a_check():
    numbered = [f"{kind} {i}" for kind, count in COUNTS.items() for i in range(1, count + 1)]
    assert [claim.statement for claim in CLAIMS] == [*numbered, "Eq. 8", "Eq. 29", "Eq. 30"]


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.statement)
def test_verdicts_and_that_each_check_can_fail(claim):
    found = claim.run()
    if claim.statement in COUNTEREXAMPLES:
        assert (found.verdict, found.corrected_verdict) == ("fails", "holds")
        assert COUNTEREXAMPLES[claim.statement] in found.counterexample
    else:
        assert found.verdict == "holds"
    assert found.with_wrong_constant.startswith("fails")
