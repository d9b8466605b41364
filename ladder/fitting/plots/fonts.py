"""Fonts for users' labels in scripts that Matplotlib's own font lacks."""

import warnings
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from ladder.errors import LadderWarning

_MOST_NAMED = 8  # characters, in the warning


@cache
def _characters(file: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, font_manager.get_font(file).get_charmap()))
    except (OSError, RuntimeError):  # it has gone since Matplotlib listed it, or holds only bitmaps
        return frozenset()


@cache
def _family_with(character: str) -> str | None:
    """Matplotlib's Last Resort font claims every character, but draws only a box for each."""
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    usable = (font for font in upright if not font.name.startswith("Last Resort"))
    return next((font.name for font in usable if character in _characters(font.fname)), None)


def add_fallbacks(figure: Figure) -> None:
    """Give each text the installed fonts that have its characters, and warn once of those that none has."""
    usual = _characters(font_manager.findfont(font_manager.FontProperties()))
    lacking: dict[str, None] = {}
    for text in figure.findobj(Text):
        families = {each: _family_with(each) for each in text.get_text() if each.isprintable() and each not in usual}
        lacking |= {each: None for each, family in families.items() if family is None}
        if found := list(dict.fromkeys(filter(None, families.values()))):
            text.set_fontfamily([*text.get_fontfamily(), *found])
    if lacking:
        message = (
            f"no installed font has {' '.join(list(lacking)[:_MOST_NAMED])}, so the figure shows boxes there: "
            "install one for that script, such as Noto Sans, and delete Matplotlib's font cache"
        )
        warnings.warn(message, LadderWarning, stacklevel=2)
