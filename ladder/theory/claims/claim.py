"""How a statement is put to the test."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Case:
    """One instance of left ≤ right, or of left = right."""

    left: float
    right: float
    inputs: str
    equality: bool = False

    @property
    def ratio(self) -> float:
        """Above 1 is a violation."""
        if self.equality:
            low, high = sorted((self.left, self.right), key=abs)
            return 1.0 if low == high else high / low if low * high > 0 else math.inf
        if self.right > 0:
            return self.left / self.right
        return 0.0 if self.left <= self.right else math.inf

    @property
    def violated(self) -> bool:
        return not self.ratio <= 1 + TOLERANCE


@dataclass(frozen=True)
class Check:
    """`cases` takes one of the statement's constants: `constant` as stated, `wrong` to show that it can fail."""

    description: str
    cases: Callable[[float], Iterable[Case]]
    constant: float
    wrong: float


@dataclass(frozen=True)
class Outcome:
    cases: int
    worst_ratio: float
    counterexample: str

    @classmethod
    def of(cls, check: Check, constant: float) -> "Outcome":
        cases = list(check.cases(constant))
        bad = next((case for case in cases if case.violated), None)
        example = "" if bad is None else f"{bad.inputs}: left {bad.left:.6g}, right {bad.right:.6g}"
        return cls(len(cases), max(case.ratio for case in cases), example)

    @property
    def verdict(self) -> str:
        return "fails" if self.counterexample else "holds"


@dataclass(frozen=True)
class Verdict:
    """A row of the claims table."""

    statement: str
    verdict: str
    checked: str
    cases: int
    worst_ratio: float
    counterexample: str
    corrected_form: str
    corrected_verdict: str
    corrected_worst_ratio: float
    with_wrong_constant: str


@dataclass(frozen=True)
class Claim:
    statement: str
    printed: Check
    corrected: Check | None = None

    def run(self) -> Verdict:
        printed, last = Outcome.of(self.printed, self.printed.constant), self.corrected or self.printed
        mended = self.corrected and Outcome.of(self.corrected, self.corrected.constant)
        return Verdict(
            self.statement,
            printed.verdict,
            self.printed.description,
            printed.cases,
            printed.worst_ratio,
            printed.counterexample,
            self.corrected.description if self.corrected else "",
            mended.verdict if mended else "",
            mended.worst_ratio if mended else math.nan,
            f"{Outcome.of(last, last.wrong).verdict} with {last.wrong:.4g} for {last.constant:.4g}",
        )


def misprinted(
    statement: str,
    cases: Callable[[float], Iterable[Case]],
    printed: tuple[str, float],
    corrected: tuple[str, float],
) -> Claim:
    """A statement whose correction changes only the constant that `cases` takes."""
    return Claim(
        statement,
        Check(printed[0], cases, printed[1], printed[1]),
        Check(corrected[0], cases, corrected[1], printed[1]),
    )
