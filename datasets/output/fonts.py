"""Fonts for the letters that matplotlib's own lacks, such as Chinese."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def add_missing_fonts(figure: "Figure") -> bool:
    """Let each text fall back on installed fonts that have its letters. Says if any needed to."""
    from matplotlib.font_manager import findfont
    from matplotlib.text import Text

    texts = figure.findobj(Text)
    missing = set()
    for text in (text for text in texts if not text.get_text().isascii()):
        letters = {ord(letter) for letter in text.get_text() if letter.isprintable()}
        missing |= letters - _letters(findfont(text.get_fontproperties()))
    if families := _families_with(frozenset(missing)):
        for text in texts:
            text.set_fontfamily([*text.get_fontfamily(), *families])
    return bool(families)


@cache
def _families_with(letters: frozenset[int]) -> tuple[str, ...]:
    from matplotlib.font_manager import fontManager

    # Upright sans-serif faces match the house style. "Last Resort" has a box for every letter.
    fonts = [f for f in fontManager.ttflist if f.style == "normal" and "Last Resort" not in f.name]
    fonts.sort(key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name))
    families = []
    for font in fonts:
        if not letters:
            break
        if found := letters & _letters(font.fname):
            families.append(font.name)
            letters -= found
    return tuple(families)


def _letters(path: str) -> set[int]:
    from matplotlib.font_manager import get_font

    with suppress(OSError, RuntimeError):  # uninstalled since matplotlib listed it, or a bitmap
        return set(get_font(path).get_charmap())
    return set()
