"""What formulas and tables call the inputs."""

from collections.abc import Sequence
from keyword import iskeyword

from ladder.errors import MAX_INPUTS, LadderError


def check_input_count(count: int) -> None:
    if count > MAX_INPUTS:
        raise LadderError(f"a law may have at most {MAX_INPUTS} inputs, but there are {count} features")


def numbered(count: int) -> list[str]:
    """The names of inputs that have none of their own."""
    return ["x"] if count == 1 else [f"x{number}" for number in range(1, count + 1)]


def symbols_of(inputs: Sequence[str]) -> list[str]:
    """What a formula calls each input: its name, unless that is not one word."""
    pairs = zip(inputs, numbered(len(inputs)), strict=True)
    return [name if name.isidentifier() and not iskeyword(name) else other for name, other in pairs]
