"""Print docs/reference.md from the docstrings: `python tools/reference_page.py > docs/reference.md`."""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from ladder.learning.level import UNRECORDED

INTRODUCTION = """# Python reference

[data.md](data.md) shows these names in use, and [extending.md](extending.md) those for your own code.
[equations.md](equations.md) leads from the paper to the rest of the package. This page is made from the docstrings by
`tools/reference_page.py`.
"""
_QUESTIONS = ("predict", "predict_interval", "derivative", "exponent", "exponent_interval", "invert", "invert_interval")
_OF_METHODS = ("start", "train_level", "check", "choose_scales", "plan", "notes", "grow", "restore")
# Each name, with the members that are shown under it.
SECTIONS: dict[str, dict[str, Sequence[str]]] = {
    "Curves in scikit-learn": {
        "ladder.LadderRegressor": ("fit", *_QUESTIONS, "constants", "optimum", "staged_predict")
    },
    "Training and models": {
        "ladder.train": (),
        "ladder.extend": (),
        "ladder.Predictor": ("predict", "extrapolates", "depth", "reach", "levels_used", "truncated"),
        "ladder.Model": (),
    },
    "Files": {"ladder.save": (), "ladder.load": (), "ladder.storage.groups.Groups": (), "ladder.snakefile": ()},
    "Errors": {"ladder.LadderError": (), "ladder.LadderWarning": ()},
    "Your own code": {
        "ladder.learning.methods.Method": _OF_METHODS,
        "ladder.learning.state_model.StateModel": ("values", "advanced", "of"),
        "ladder.learning.layers.LayerFamily": ("log_size", "apply", "draw", "approximate"),
    },
}


def _prose(text: str) -> str:
    """Markdown reads `*` and `|` as its own, and a docstring names a page by its path."""
    text = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text.replace("``", "`"))
    return re.sub(r"(`[^`]*`)|([*|])", lambda found: found[1] or "\\" + found[2], text)


def _table(heading: str, body: str) -> str:
    rows = [f"| {heading.lower().removesuffix('s')} | type | meaning |", "|---|---|---|"]
    for entry in re.split(r"\n(?=\S)", body):
        first, _, meaning = entry.partition("\n")
        names, _, kind = first.partition(" : ")
        rows.append(f"| `{names}` | {_prose(kind)} | {_prose(' '.join(meaning.split()))} |")
    return "\n".join(rows)


def _description(thing: Any) -> Iterator[str]:
    """A docstring in NumPy's style, as paragraphs of Markdown."""
    summary, *rest = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(thing) or "")
    if not summary:
        raise ValueError(f"{thing} has no docstring")
    yield _prose(summary)
    for heading, body in zip(rest[::2], rest[1::2], strict=True):
        yield f"```pycon\n{body}\n```" if heading == "Examples" else _table(heading, body)


def _call(name: str, function: Any) -> str:
    """Without the annotations, which the tables give in plainer words."""
    given = inspect.signature(function).parameters.values()
    parameters = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    signature = str(inspect.Signature(parameters)).replace(repr(UNRECORDED), "UNRECORDED")
    text = textwrap.fill(f"{name}{signature}", 110, subsequent_indent="    ")
    return f"```text\n{text}\n```"


def _entry(name: str, members: Sequence[str]) -> Iterator[str]:
    thing = pkgutil.resolve_name(name)
    yield f"### `{name}`"
    if inspect.isfunction(thing) or hasattr(thing, "fit"):  # the other classes are not built by their users
        yield _call(name, thing)
    yield from _description(thing)
    for member in members:
        yield f"#### `{thing.__name__}.{member}`"
        if callable(value := getattr(thing, member)):
            yield _call(member, value)
        yield from _description(value)


def page() -> str:
    paragraphs = [INTRODUCTION.strip()]
    for title, names in SECTIONS.items():
        paragraphs.append(f"## {title}")
        for name, members in names.items():
            paragraphs += _entry(name, members)
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    print(page(), end="")
