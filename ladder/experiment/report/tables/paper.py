"""The tables of the paper's statements and of its Example 2."""

import pandas as pd

from ladder.experiment.report.figures import paper
from ladder.experiment.report.tables.table import Table, View, value_columns
from ladder.theory.bounds import example2_ratio
from ladder.theory.claims.dimensions import OUR_EXTENSION

_HOLDS = "holds means that the cases tried gave no violation; it is not a proof"
_HEADINGS = {
    "verdict": "verdict",
    "checked": "what was checked",
    "cases": "cases",
    "worst_ratio": "worst ratio",
    "counterexample": "counterexample",
    "corrected_form": "corrected form",
    "corrected_verdict": "verdict when corrected",
    "corrected_worst_ratio": "worst ratio when corrected",
    "nearest_case": "nearest case",
    "second_part": "second part",
    "second_part_worst_ratio": "worst ratio of the second part",
    "with_wrong_constant": "with a wrong constant",
}
_PRINTED = ("verdict", "cases", "worst_ratio", "corrected_verdict", "corrected_worst_ratio", "second_part_worst_ratio")


def claim_finding(claims: pd.DataFrame) -> str:
    of_paper = claims[claims["statement"] != OUR_EXTENSION]
    failed = of_paper[of_paper["verdict"] == "fails"]
    return (
        f"Of the paper's {len(of_paper)} statements that are checked, {len(failed)} fail as printed: "
        f"{', '.join(failed['statement'])}. The corrected forms of {(failed['corrected_verdict'] == 'holds').sum()} of "
        "them pass the same checks."
    )


def claim_table(claims: pd.DataFrame) -> Table:
    claims = claims.assign(note=[_HOLDS if verdict == "holds" else "" for verdict in claims["verdict"]])
    caption = (
        f"The paper's statements, and our own {OUR_EXTENSION}, each run as a check: {_HOLDS}. "
        "The ratio is the left side over the right, so above 1 is a "
        "violation, and the nearest case is the one that comes closest. A statement that says two things has a second "
        "part. Each check is also run with a wrong constant, to show that it can fail."
    )
    keys, printed = value_columns(claims, ["statement"]), {name: _HEADINGS[name] for name in _PRINTED}
    views = (View(keys, value_columns(claims, headings)) for headings in (_HEADINGS, printed))
    return Table("claims", "The paper's statements", caption, claims, *views)


def example_table() -> Table:
    values = {
        "computed from Example 2's formula": example2_ratio(10, 20),
        "printed in the paper": paper.PRINTED_RATIO,
        "with the denominator's sum from k = 0": example2_ratio(10, 20, first=0),
        "computed, with eq. 29's factor 4 (16Λ)": 16 * example2_ratio(10, 20),
    }
    frame = pd.DataFrame({"quantity": list(values), "value": list(values.values())})
    view = View({"quantity": list(values)}, {"value": [f"{value:.4f}" for value in values.values()]})
    return Table("example_2", "Example 2", "Λ at R/ε = 10 and d = 20.", frame, view)
