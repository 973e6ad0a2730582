"""What a network answers, whichever way it runs, and how far that is from the truth."""

from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    """SI values with 90% intervals, and which cases are `outside` training.

    They are (case, target) from an inverse network, and (case, reading) from a forward one.
    """

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    outside: np.ndarray


def percent_errors(truth: np.ndarray, value: np.ndarray, least: float, most: float) -> np.ndarray:
    """The error in percent of the truth or, if that can be zero, of its range."""
    return 100 * abs(value - truth) / (abs(truth) if least * most > 0 else (most - least) or 1.0)
