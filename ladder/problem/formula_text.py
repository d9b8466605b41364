"""Formulas as text. Unlike `formula`, this does without SymPy, which is slow to load."""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache

from ladder.errors import LadderError

MAX_LENGTH = 300
SYMPY_FUNCTIONS = "exp log sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf"
_OTHER_NAMES = "abs sign expm1 log1p pi e x k n samples beta gamma depth x_max corollary2 corrected"
RESERVED_NAMES = frozenset(f"{SYMPY_FUNCTIONS} {_OTHER_NAMES}".split())


def tree(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise LadderError(f"a formula may have at most {MAX_LENGTH} characters, and this has {len(text)}")
    try:
        return ast.parse(text.strip().replace("^", "**"), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        advice = "write it as in 2*x + sin(x)**2"
        if re.search(r"\blambda\b", text):
            advice = "the name lambda is reserved, so write lam or λ"
        elif re.match(r"[^=<>!]+=[^=]", text):
            advice = "write only what follows the ="
        raise LadderError(f"{text!r} is not a formula; {advice}") from None


@lru_cache(maxsize=4096)
def canonical(text: str) -> str:
    """The formula with standard spacing and brackets, so that retyping it changes no run's id."""
    return ast.unparse(tree(text))


def canonical_target(target: str | Sequence[str]) -> str | tuple[str, ...]:
    """The same for one formula, or for a list of them."""
    return canonical(target) if isinstance(target, str) else tuple(map(canonical, target))
