"""Sparse Cholesky factors by nested dissection of the plan (George 1973).

The plan is halved again and again along mesh lines, and each part is eliminated before the line
that cut it off, as one dense front. SciPy's banded and sparse solvers take several times as long
on these meshes, and solve for one load at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

# Parts up to this many half cells a side are not cut further.
_LEAF = 7


class Front(NamedTuple):
    """Unknowns `start` to `stop`, eliminated together after that many `children`."""

    start: int
    stop: int
    children: int


def dissect(present: np.ndarray) -> tuple[np.ndarray, list[Front]]:
    """Number the nodes that are `present` on a lattice (x, y, z) of half cells; -1 elsewhere."""
    numbers = np.full(present.shape, -1, dtype=np.int32)
    fronts, count = [], 0
    for part, children in _parts(range(present.shape[0]), range(present.shape[1])):
        size = int(present[part].sum())
        numbers[part][present[part]] = np.arange(count, count + size)
        fronts.append(Front(3 * count, 3 * (count + size), children))
        count += size
    return numbers, fronts


def _parts(xs: range, ys: range) -> Iterator[tuple[tuple[slice, slice], int]]:
    children = 0
    if max(len(xs), len(ys)) > _LEAF:
        children = 2
        longer = max(xs, ys, key=len)
        cut = (longer.start + longer.stop) // 4 * 2  # even lines are the faces between cells
        first, second = range(longer.start, cut), range(cut + 1, longer.stop)
        separator = range(cut, cut + 1)
        if longer is xs:
            before, after, xs = (first, ys), (second, ys), separator
        else:
            before, after, ys = (xs, first), (xs, second), separator
        yield from _parts(*before)
        yield from _parts(*after)
    yield (slice(xs.start, xs.stop), slice(ys.start, ys.stop)), children


@dataclass(frozen=True, eq=False)
class Cholesky:
    """For each front: its own unknowns, the later ones that it touches, and its two blocks of L."""

    blocks: list[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]

    def solve(self, loads: np.ndarray) -> np.ndarray:
        """Displacements for `loads` of shape (unknowns, cases)."""
        divide = scipy.linalg.blas.dtrsm
        result = np.array(loads, dtype=float, order="C")
        for own, later, pivot, below in self.blocks:
            result[own] = divide(1.0, pivot, result[own].T, side=1, lower=1, trans_a=1).T
            result[later] -= below @ result[own]
        for own, later, pivot, below in reversed(self.blocks):
            remainder = result[own] - below.T @ result[later]
            result[own] = divide(1.0, pivot, remainder.T, side=1, lower=1).T
        return result


def factorise(upper: scipy.sparse.csr_array, fronts: list[Front]) -> Cholesky:
    """Factor the positive definite matrix whose upper triangle is given."""
    blas = scipy.linalg.blas
    blocks, updates = [], []
    place = np.empty(upper.shape[0], dtype=np.intp)
    for start, stop, children in fronts:
        size, rows = stop - start, upper.indptr[start : stop + 1]
        columns, values = upper.indices[rows[0] : rows[-1]], upper.data[rows[0] : rows[-1]]
        inherited = [updates.pop() for _ in range(children)]
        touched = np.zeros(len(place), bool)
        for indices in columns, *(indices for indices, _ in inherited):
            touched[indices] = True
        later = stop + np.flatnonzero(touched[stop:])
        place[start:stop], place[later] = np.arange(size), size + np.arange(len(later))

        front = np.zeros((size + len(later),) * 2, order="F")
        front[place[columns], np.repeat(np.arange(size), np.diff(rows))] = values
        for indices, update in inherited:
            _add_lower(front, place[indices], update)
        pivot = scipy.linalg.cholesky(front[:size, :size], lower=True, check_finite=False)
        below = blas.dtrsm(1.0, pivot, front[size:, :size], side=1, lower=1, trans_a=1)
        if len(later):
            updates.append((later, blas.dsyrk(-1.0, below, 1.0, front[size:, size:], lower=1)))
        blocks.append((slice(start, stop), later, pivot, below))
    return Cholesky(blocks)


def _add_lower(front: np.ndarray, places: np.ndarray, update: np.ndarray) -> None:
    """Add a child's lower triangle. Its `places` form a few runs, and slices beat indexing."""
    breaks = [0, *(np.flatnonzero(np.diff(places) > 1) + 1), len(places)]
    runs = [(slice(a, b), slice(places[a], places[a] + b - a)) for a, b in pairwise(breaks)]
    for n, (rows, to_rows) in enumerate(runs):
        for columns, to_columns in runs[: n + 1]:
            front[to_rows, to_columns] += update[rows, columns]
