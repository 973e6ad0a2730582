"""The words of a column's heading, and the unit at its end."""

import re
import unicodedata

from ...model.units import Unit, lookup_unit

BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")


def split_unit(name: str) -> tuple[str, Unit | None]:
    """A name without its unit, and the unit: from `Load (kN)`, `load_kn` or `Load, kN`."""
    for bracket in BRACKETS.finditer(name):
        if unit := lookup_unit(bracket[1]):
            stem = name.replace(bracket[0], "").strip(" _")
            return re.sub(f"(?i){re.escape(unit.suffix)}$", "", stem), unit
    for gap in re.finditer(r"[ _,/]+", name):
        if unit := lookup_unit(name[gap.end() :]):
            return name[: gap.start()].removesuffix(" in"), unit
    return name, None


def all_words(text: str) -> list[str]:
    """The words of a heading, in lower case and without accents.

    >>> all_words("PeakLoad_2 (Épais)")
    ['peak', 'load', '2', 'epais']
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).lower()
    bare = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", spaced))
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare).replace("temperature", "temp"))


def words_of(text: str) -> list[str]:
    """The same, without those in brackets."""
    return all_words(BRACKETS.sub(" ", text))


def plain_words(text: str) -> str:
    """A heading in lower case, with underscores for its spaces, stops and brackets."""
    return re.sub(r"[\s.()\[\]]+", "_", str(text).lower()).strip("_")
