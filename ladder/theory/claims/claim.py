"""How a statement is put to the test."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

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
class ClaimCheck:
    cases: int
    worst_ratio: float
    counterexample: str
    nearest_case: str  # the case that has the worst ratio; an identity has none

    @classmethod
    def of(cls, check: Check, constant: float) -> "ClaimCheck":
        cases = list(check.cases(constant))
        bad = next((case for case in cases if case.violated), None)
        example = "" if bad is None else f"{bad.inputs}: left {bad.left:.6g}, right {bad.right:.6g}"
        worst = max(cases, key=lambda case: case.ratio)
        return cls(len(cases), worst.ratio, example, "" if worst.equality else worst.inputs)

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
    nearest_case: str = field(default="", kw_only=True)  # of the corrected form, where there is one
    second_part: str = field(default="", kw_only=True)
    second_part_worst_ratio: float = field(default=math.nan, kw_only=True)
    with_wrong_constant: str


@dataclass(frozen=True)
class Claim:
    """A statement that says two things has a `second_part`, so that one's ratio cannot hide the other's."""

    statement: str
    printed: Check
    corrected: Check | None = None
    second_part: Check | None = None

    def run(self) -> Verdict:
        printed = ClaimCheck.of(self.printed, self.printed.constant)
        mended = self.corrected and ClaimCheck.of(self.corrected, self.corrected.constant)
        second = self.second_part and ClaimCheck.of(self.second_part, self.second_part.constant)
        deciding = second if second and second.counterexample else printed
        spoiled = [
            f"{ClaimCheck.of(check, check.wrong).verdict} with {check.wrong:.4g} for {check.constant:.4g}"
            for check in (self.corrected or self.printed, self.second_part)
            if check is not None
        ]
        return Verdict(
            statement=self.statement,
            verdict=deciding.verdict,
            checked=self.printed.description,
            cases=printed.cases,
            worst_ratio=printed.worst_ratio,
            counterexample=deciding.counterexample,
            corrected_form=self.corrected.description if self.corrected else "",
            corrected_verdict=mended.verdict if mended else "",
            corrected_worst_ratio=mended.worst_ratio if mended else math.nan,
            nearest_case=(mended or printed).nearest_case,
            second_part=self.second_part.description if self.second_part else "",
            second_part_worst_ratio=second.worst_ratio if second else math.nan,
            with_wrong_constant="; the second part ".join(spoiled),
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
