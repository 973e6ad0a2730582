"""A column's cells as they were typed, and whether they are numbers or labels."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .numerals import MISSING, parse_numbers

# Leading zeros, or more digits than a float holds, make an identifier.
_IDENTIFIER = re.compile(r"\n(?:0\d+|\d{16,})\n")
_DOTTED = re.compile(r"\d+[.,]\d*[1-9]0*")
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
# Most measurements are spelt like this, which is how a float prints by itself.
_FRACTION = re.compile(r"(?=.{3,15}$)-?(?:[1-9][0-9]*|0(?!\.0000))\.[0-9]*[1-9]$")
# A column is text if one of this many first spellings is, which saves parsing the rest.
_TRIAL_CELLS = 20
# Floats are whole up to here.
_LARGEST_INTEGER = 1e15


class Typed(float):
    """A number that prints as it was typed, such as 1.10 or 1e5. One such as n/a is NaN."""

    __slots__ = ("text",)

    def __new__(cls, text: str | float) -> "Typed":
        """The number that `text` spells."""
        number = super().__new__(cls, "nan" if str(text).lower() in MISSING else text)
        number.text = str(text)
        return number

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Spellings:
    """The `distinct` cells of a column, and for each row the index of its own in `rows`.

    Most columns repeat themselves, so each spelling is looked at once.
    """

    distinct: list[str]
    rows: np.ndarray

    @staticmethod
    def of(cells: np.ndarray) -> "Spellings":
        """The spellings in an array of text, without the spaces around them."""
        rows, distinct = pd.factorize(cells)
        return Spellings(list(map(str.strip, distinct.tolist())), rows)

    @cached_property
    def lines(self) -> str:
        """A spelling on each line."""
        return "\n".join(self.distinct)

    def values(self, mark: str | None) -> np.ndarray:
        """The column as integers or floats if it is plainly numeric, and otherwise as text.

        `mark` is its decimal mark, or None if that matters and is not known.
        """
        numbers = self._numbers(mark) if mark else None
        if mark is None or numbers is None:
            return np.array([cell or None for cell in self.distinct], object)[self.rows]
        whole = mark not in self.lines and (numbers == np.round(numbers)).all()
        exact = whole and np.abs(numbers).max() < _LARGEST_INTEGER
        return (numbers.astype(np.int64) if exact else numbers)[self.rows]

    def as_typed(self, numbers: np.ndarray, usual: Callable[[float], str]) -> np.ndarray:
        """The column's `numbers`, as `Typed` objects unless the `usual` spelling is the user's."""
        values = np.empty(len(self.distinct))
        values[self.rows] = numbers
        # What we write has a decimal point and no thousands separators, in every column.
        texts = self.lines.replace(",", ".").split("\n")
        cells = values.astype(object)
        pairs = {n: (text, cells[n]) for n, text in enumerate(texts) if not _FRACTION.match(text)}
        if all(not text or text == usual(value) for text, value in pairs.values()):
            return numbers
        cells[list(pairs)] = [_typed(*pair) for pair in pairs.values()]
        return cells[self.rows]

    def _numbers(self, mark: str) -> np.ndarray | None:
        """The value of each spelling, or None if they are words or labels."""
        if parse_numbers(self.distinct[:_TRIAL_CELLS], mark)[1].any():
            return None
        numbers, unreadable = parse_numbers(self.distinct, mark)
        only_words = np.isnan(numbers).all() and any(self.distinct)  # such as "none" or "NA"
        if unreadable.any() or only_words or _IDENTIFIER.search(f"\n{self.lines}\n"):
            return None
        return None if self._would_merge(numbers) else numbers

    def _would_merge(self, numbers: np.ndarray) -> bool:
        """Whether labels such as 1.1 and 1.10 would become one number. 7 and 7.0 are the same."""
        first: dict[float, str] = {}
        ordered = np.sort(numbers)
        for index in np.flatnonzero(np.isin(numbers, ordered[1:][np.diff(ordered) == 0])):
            cell = self.distinct[index]
            if _DOTTED.fullmatch(cell) and len(first.setdefault(numbers[index], cell)) != len(cell):
                return True
        return False


def _typed(text: str, value: float) -> Typed:
    if math.isnan(value):
        return Typed(text)
    is_plain = _PLAIN_NUMBER.fullmatch(text) and float(text) == value
    return Typed(text if is_plain else repr(value).removesuffix(".0"))
