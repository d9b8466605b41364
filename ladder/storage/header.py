"""Which row of a table is its header. The names that are asked for tell, however they are typed."""

import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ladder.dates import is_date
from ladder.errors import LadderError, LadderWarning
from ladder.storage.numbers import SURE_MARK, is_number, is_word

HEADER_ROWS = 500  # the header is looked for this far down


class UnknownColumn(LadderError):
    name = ""


@dataclass(frozen=True)
class Header:
    names: list[str]
    start: int = 0  # the index of the first row below it
    numbered: bool = False  # the file has no header, and the names are "1", "2", …
    matches: int = -1  # how many of the names asked for it has
    rank: tuple[int, ...] = ()  # greater for the likelier header

    @classmethod
    def known(cls, names: list[str], wanted: Sequence[str]) -> "Header":
        """Of a format that names its columns itself."""
        matches = len(set(map(_key, wanted)) & set(map(_key, names)))
        return cls(names, matches=matches, rank=(matches,))

    def position(self, name: str) -> int:
        first, *others = self.positions(name)
        if others:
            raise LadderError(f"columns {first + 1} and {others[0] + 1} are both named {name!r}: rename one")
        return first

    def positions(self, name: str) -> list[int]:
        """Of all the columns that have this name, of which there must be one."""
        exact = [i for i, cell in enumerate(self.names) if cell == name.strip()]
        alike = [i for i, cell in enumerate(self.names) if _key(cell) == _key(name)]
        if alike:
            return exact or alike
        known = "the columns are " + (", ".join(repr(cell[:60]) for cell in self.names[:200] if cell) or "none")
        if self.numbered:
            known = f"there is no header, so choose among the {len(self.names)} columns by position, as in --x 1 --y 2"
        elif "\ufffd" in known:
            known += ". The text is not UTF-8: give --encoding (in a config, data.encoding), such as cp1252 or utf-16"
        error = UnknownColumn(f"no column is named {name!r}; {known}")
        error.name = name
        raise error


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace(SURE_MARK, ".").split()).casefold()


def note_lookalikes(column: str, labels: Iterable[str]) -> None:
    """Warn of labels that may be one label typed in two ways. They stay apart, as `mM` and `MM` must."""
    by_key: dict[str, str] = {}
    for label in labels:
        first = by_key.setdefault(_key(label).rstrip(".\ufffd"), label)
        if first != label:
            message = f"{first!r} and {label!r} are different labels of {column!r}: if they mean one, spell them alike"
            warnings.warn(message, LadderWarning, stacklevel=2)
            return


def find_header(rows: list[list[str]], names: Sequence[str]) -> Header:
    """The row with most of the names that best suits the rows below it, or else positions in place of names."""
    wanted = set(map(_key, names))
    numeric = [index for index, row in enumerate(rows) if any(map(is_number, row)) and row[0].partition(" ")[0] != "#"]
    words = {at: sum(len(cell.replace(" ", "")) + 1 for cell in rows[at] if is_word(cell)) for at in numeric}

    def aligned(row: list[str], cells: list[str]) -> bool:  # a delimiter may end either line
        return len(row) == len(cells) or len(row) - (row[-1] == "") == len(cells) - (cells[-1:] == [""])

    def rated(cells: list[str], start: int, numbered: bool = False) -> Header:
        matches = len(wanted & set(map(_key, cells)))
        below = [words[at] for at in numeric if at >= start and aligned(rows[at], cells)]  # less text is likelier
        filled = 0 if numbered else sum(cell != "" and '"' not in cell for cell in cells)  # a quote: half a heading
        return Header(cells, start, numbered, matches, (matches, len(below), -sum(below), filled))

    def is_data(index: int, cells: list[str]) -> bool:
        x = [cell for name, cell in zip(cells, rows[index], strict=False) if _key(name) == _key(names[0])]
        return (index in words or any(x)) and not any(is_word(cell) and not is_date(cell) for cell in x)

    best = Header([])
    for index, row in enumerate(rows):
        if best.matches == len(wanted) and len(row) >= len(wanted) and index in words and is_data(index, best.names):
            break
        options = [rated(row, index + 1)] if any(row) and not words.get(index) == words.get(index - 1) == 0 else []
        if options and row[0].startswith("#"):  # numpy.savetxt and gnuplot put a comment mark before the header
            options.append(rated(row[1:] if row[0] == "#" else [row[0][1:].strip(' "'), *row[1:]], index + 1))
        if options and row[0].endswith(":"):  # `Data:  y  x`
            options.append(rated(row[1:], index + 1))
        positions = [str(place + 1) for place in range(len(row))]
        # The rows `id,1,2`, pandas' `0,1,2` and `1,2,sum` above bare numbers name their columns. `1,2,a` holds values.
        counts = list(filter(is_number, row))[:2] == (["1", "2"] if row and is_word(row[0]) else ["0", "1"])
        named = wanted <= set(row) and (counts or (words.get(index) and words.get(index + 1) == 0))
        if is_data(index, positions) and not named:
            options = [option for option in options if option.matches] + [rated(positions, index, numbered=True)]
        for option in options:  # a title may use the names too, so of equals the last is taken
            if option.rank > best.rank or (option.rank == best.rank and option.matches):
                best = option
    return best
