"""Options of the command line that hold named values."""

from collections.abc import Sequence

from ladder.errors import LadderError, suggestion


def named_values(texts: Sequence[str] | None, example: str) -> dict[str, str]:
    """From texts such as ``a=1,b=2``."""
    found: dict[str, str] = {}
    for part in (part for text in texts or () for part in text.split(",")):
        name, _, value = map(str.strip, part.rpartition("="))
        if not name:
            raise LadderError(f"{part!r} needs a name and a value, as in {example}")
        if name in found:
            raise LadderError(f"{name} is given twice, where one value is needed, as in {example}")
        found[name] = value
    return found


def point(text: str | float, names: Sequence[str]) -> list[float]:
    """The value of each input in one --at. One input needs no name."""
    example = "--at " + ",".join(f"{name}=1" for name in names)
    given = {names[0]: text} if len(names) == 1 and "=" not in str(text) else named_values([str(text)], example)
    if unknown := [name for name in given if name not in names]:
        raise LadderError(f"the model has no input {unknown[0]!r}. {suggestion(unknown[0], names)}")
    if missing := [name for name in names if name not in given]:
        raise LadderError(f"--at {text} has no value for {missing[0]}: give every input, as in {example}")
    try:
        return [float(given[name]) for name in names]
    except ValueError:
        raise LadderError(f"--at takes finite numbers, not {text!r}") from None
