"""Labels as text in one spelling, so that equal labels mean the same."""

import re

import numpy as np
import pandas as pd

_WHOLE = re.compile(r"-?\d+\.0")


def to_labels(column: pd.Series) -> np.ndarray:
    """Each cell as stripped, casefolded text, or None if it is blank.

    >>> to_labels(pd.Series([" NB", 7, 7.0, "", None])).tolist()
    ['nb', '7', '7', None, None]
    """
    codes, cells = pd.factorize(column)
    # A missing cell has the code -1, which picks the last entry.
    return np.array([*map(_spelling, cells), None], object)[codes]


def _spelling(cell: object) -> str | None:
    text = str(cell).strip().casefold()
    return text.removesuffix(".0") if _WHOLE.fullmatch(text) else text or None
