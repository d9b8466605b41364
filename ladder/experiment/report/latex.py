"""Tables for a paper. They need no package, and are cut into blocks that each fit a page.

A longtable would page them, but it needs its package, and can neither stand in a float nor shrink to the line.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

# In \footnotesize on the article class's page, which is narrower and shorter than most.
_LINE_CHARACTERS = 80
_PAGE_LINES = 40
_CHARACTER_EM = 0.52
_GAP = 2  # characters' worth of space between columns
_WRAP_AT = 22  # characters; a column of longer text becomes a paragraph
_NARROWEST = 12  # characters, of a column that is narrowed to make room
_UNBROKEN = re.compile(r"[^=/_*+]{0,9}[=/_*+]|[^=/_*+]{1,10}")  # a piece of a word too long for its column
_PARAGRAPH_FILL = 0.75  # the share of its lines that ragged text fills

_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδζηθικμνξπρστυφχψω"}
_GREEK |= {letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}
_GREEK |= {"ε": "varepsilon", "λ": "lambda", "Λ": "Lambda", "µ": "mu"}
_SIGNS = dict(
    zip("≤≥∈√‖ℓ∞×·≡±", ["leq", "geq", "in", "surd", "|", "ell", "infty", "times", "cdot", "equiv", "pm"], strict=True)
)
_SIGNS |= dict(zip("≠≈∝→∘∑′…", ["neq", "approx", "propto", "to", "circ", "Sigma", "prime", "ldots"], strict=True))
_ESCAPES = (
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"${{\\{name}}}$" for char, name in (_GREEK | _SIGNS).items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}"}
    | {"−": "$-$", "–": "--", "—": "---", "’": "'", "°": r"$^\circ$", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}"}
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030a\u030c\u0327", "`'^~=\"rvc", strict=True))
_RAISED, _LOWERED = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
_SPECIAL = re.compile(f"[{_RAISED}]+|[{_LOWERED}]+|[^A-Za-z0-9 .,;:()=+/'!?@-]")
_START = r"{\setlength{\tabcolsep}{3pt}\renewcommand{\arraystretch}{1.2}\def\block{%"
# A block that is still too wide is set again in smaller type, or with graphicx shrunk to the line.
_PLACE = r"""\sbox0{\footnotesize\block}%
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\else
\sbox0{\scriptsize\block}\ifdim\wd0>\linewidth\sbox0{\tiny\block}\fi\fi\fi
\noindent\usebox0\par}"""


def _escape_one(match: re.Match[str]) -> str:
    special = match[0]
    if special[0] in _RAISED + _LOWERED:
        plain = unicodedata.normalize("NFKC", special).replace("−", "-")
        return f"${'^' if special[0] in _RAISED else '_'}{{{plain}}}$"
    if special in _ESCAPES or (special.isascii() and special.isprintable()):
        return _ESCAPES.get(special, special)
    letter, *marks = list(unicodedata.normalize("NFD", special))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    # pdfLaTeX stops at a letter that it has no font for, so it gets the letter's number.
    return rf"\ifdefined\Umathchar {special if special.isprintable() else ''}\else(U+{ord(special):04X})\fi{{}}"


def escape(text: str) -> str:
    return _SPECIAL.sub(_escape_one, text).replace("$$", "")


def _paragraph(text: str, width: int) -> str:
    """A word that is too long for the column, such as a formula or a path, may break."""
    words = [[word] if len(word) <= _PARAGRAPH_FILL * width else _UNBROKEN.findall(word) for word in text.split()]
    return r"\raggedright " + " ".join(r"\allowbreak{}".join(map(escape, pieces)) for pieces in words)


def _fitted(widths: list[int], least: Sequence[int], keys: int) -> list[int]:
    """With the keys narrowed until they leave room for the widest other column."""
    widths, room = list(widths), _LINE_CHARACTERS - max(widths[keys:], default=0) - _GAP * (keys + 1)
    while sum(widths[:keys]) > room:
        loose = [i for i in range(keys) if widths[i] > max(least[i], _NARROWEST)]
        if not loose:
            break
        widths[max(loose, key=widths.__getitem__)] -= 1
    return widths


def _column_blocks(widths: Sequence[int], keys: int) -> Iterator[list[int]]:
    """Each repeats the first `keys` columns."""
    block = list(range(keys))
    for column in range(keys, len(widths)):
        if len(block) > keys and sum(widths[index] + _GAP for index in (*block, column)) > _LINE_CHARACTERS:
            yield block
            block = list(range(keys))
        block.append(column)
    yield block


def _row_blocks(rows: Sequence[list[str]], widths: Sequence[int]) -> Iterator[list[list[str]]]:
    block: list[list[str]] = []
    lines = 0
    for row in rows:
        wrapped = [len(text) / width for text, width in zip(row, widths, strict=True) if len(text) > width]
        height = math.ceil(max(wrapped) / _PARAGRAPH_FILL) if wrapped else 1
        if block and lines + height > _PAGE_LINES:
            yield block
            block, lines = [], 0
        block.append(row)
        lines += height
    yield block


def _heading(text: str, width: int, symbols: Mapping[str, str]) -> str:
    """On several lines, so that it does not widen its column."""
    if text in symbols:
        return symbols[text]
    lines = [escape(line) for line in re.findall(rf"\S.{{0,{width - 1}}}(?=\s|$)|\S+", text)]
    return (
        r"\shortstack[l]{" + r"\\[-3pt]".join(rf"\strut {line}" for line in lines) + "}"
        if len(lines) > 1
        else escape(text)
    )


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \tabularnewline"


def tabulars(rows: Sequence[list[str]], keys: int = 0, symbols: Mapping[str, str] | None = None) -> str:
    """`rows` starts with the headings. `symbols` has LaTeX to print in place of some of them."""
    symbols, (headings, *body) = symbols or {}, rows
    longest = [max((len(row[i]) for row in body), default=0) for i in range(len(headings))]
    words = [1 if text in symbols else max(map(len, text.split()), default=1) for text in headings]
    widths = _fitted([max(min(cells, _WRAP_AT), word) for cells, word in zip(longest, words, strict=True)], words, keys)

    @cache
    def cell(text: str, column: int) -> str:
        return _paragraph(text, widths[column]) if longest[column] > widths[column] else escape(text)

    parts = []
    for columns in _column_blocks(widths, keys):
        kinds = [f"p{{{widths[i] * _CHARACTER_EM:.1f}em}}" if longest[i] > widths[i] else "l" for i in columns]
        top = _line([_heading(headings[i], widths[i], symbols) for i in columns])
        for block in _row_blocks([[row[i] for i in columns] for row in body], [widths[i] for i in columns]):
            lines = [_line(list(map(cell, row, columns))) for row in block]
            table = [rf"\begin{{tabular}}{{{''.join(kinds) or 'l'}}}", r"\hline", top, r"\hline", *lines, r"\hline"]
            parts.append("\n".join([_START, *table, r"\end{tabular}}%", _PLACE, ""]))
    return "\\medskip\n".join(parts)
