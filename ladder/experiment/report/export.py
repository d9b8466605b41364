"""Tables as CSV, Markdown and LaTeX, in each of which users' text stays text."""

import math
import re
import unicodedata
from pathlib import Path
from typing import Any

import pandas as pd

from ladder.storage.files import write_text

_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδηιμρστφψ"} | {
    "ε": "varepsilon",
    "λ": "lambda",
    "Δ": "Delta",
    "Λ": "Lambda",
    "Σ": "Sigma",
    "Ψ": "Psi",
}
_SYMBOLS = {
    "≤": "leq",
    "≥": "geq",
    "∈": "in",
    "√": "surd",
    "‖": "|",
    "ℓ": "ell",
    "∞": "infty",
    "×": "times",
    "·": "cdot",
}
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"$\\{name}$" for char, name in (_GREEK | _SYMBOLS).items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "²": "$^2$",
        "≡": r"$\equiv$",
    }
)


def cell(value: Any, digits: int) -> str:
    """A value for people to read."""
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return ""
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else f"{value:.{digits}g}"


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text."""
    risky = (
        isinstance(value, str) and re.match(r"\s*[=+\-@]", value) and not re.fullmatch(r"[+-][\d.]+(e[+-]?\d+)?", value)
    )
    return f"'{value}" if risky else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    textual = table.select_dtypes(exclude="number").columns
    write_text(path, table.assign(**{name: table[name].map(_inert) for name in textual}).to_csv(index=False))


def markdown(rows: list[list[str]]) -> str:
    special = re.compile(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])")  # an underscore within a word is plain
    lines = [[special.sub(lambda match: f"\\{match[0]}", text) for text in row] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in [lines[0], ["---"] * len(rows[0]), *lines[1:]])


def _latex(rows: list[list[str]]) -> str:
    columns = "".join("p{4cm}" if max(map(len, column)) > 40 else "l" for column in zip(*rows, strict=True))
    lines = [" & ".join(text.translate(_LATEX) for text in row) + r" \\" for row in rows]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            lines[0],
            r"\hline",
            *lines[1:],
            r"\hline",
            r"\end{tabular}",
            "",
        ]
    )


def as_text(table: pd.DataFrame, digits: int = 4) -> list[list[str]]:
    """The header, then the rows."""
    return [
        list(map(str, table.columns)),
        *([cell(value, digits) for value in row] for row in table.itertuples(index=False)),
    ]


def write_table(table: pd.DataFrame, stem: Path) -> list[str]:
    """Write all three forms, and return their names."""
    rows = as_text(table)
    write_csv(table, stem.with_suffix(".csv"))
    write_text(stem.with_suffix(".md"), markdown(rows))
    write_text(stem.with_suffix(".tex"), _latex(rows))
    return [f"{stem.name}.{suffix}" for suffix in ("csv", "md", "tex")]
