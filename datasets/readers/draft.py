"""A tidy table in the making."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.units import Unit, unit
from .cells.frames import CUT_OFF, to_numbers
from .names import Column, recognise
from .options import ReadOptions
from .records import Record

_LEADING = ("case", "event", "station", "station_m", "lane", "drop", "time", "load_kn", "radius_mm")


class Draft:
    """The tidy columns made so far, with notes, each row's problems, and questions for the user.

    Questions are gathered, so that one message names everything that is wrong with a file.
    """

    def __init__(self, record: Record, options: ReadOptions) -> None:
        self.record, self.options = record, options
        self.layout = recognise(record.table.columns, record.source, options.columns, options.keep)
        self.columns: dict[str, Any] = {}
        self.notes = list(record.notes)
        self.questions: list[str] = []
        self._used: set[str] = set()
        self._problems: dict[int, list[str]] = {}
        if column := self.layout.roles.get("problem"):
            problems = self.take(column.name).reset_index(drop=True).dropna()
            self._problems = {row: [str(text)] for row, text in problems.items() if text}

    def take(self, name: str) -> pd.Series:
        """One of the file's columns, which then is not carried along as it is."""
        self._used.add(name)
        return self.record.table[name]

    def numbers(self, name: str, found: Unit | None = None) -> np.ndarray:
        """Take a column's values. An unreadable cell becomes its row's problem."""
        column = self.take(name)
        values, unreadable = to_numbers(without_unit(column, found))
        rows = np.flatnonzero(unreadable)
        for row, (line, cell) in zip(rows, column.iloc[rows].items(), strict=True):
            cell = str(cell).strip()
            fault = f'is "{cell[:60]}", not a number'
            if cell.endswith(CUT_OFF.strip()):
                fault = "looks cut off (if it is whole, end the file with a line break)"
            problem = f"{column.index.name or 'row'} {line}: {name} {fault}"
            self._problems.setdefault(int(row), []).append(problem)
        return values

    def add(self, name: str, values: np.ndarray, found: Unit | None, symbol: str) -> None:
        """Put `values`, which are in the unit `found`, under `name` in the unit `symbol`."""
        if found and found.symbol != symbol:
            values = np.round(unit(symbol).from_si(found.to_si(values)), 9)
        self.columns[name] = values

    def flag_unexplained(self, rows: np.ndarray, fault: str) -> None:
        """Give this problem to those of the masked `rows` that have none yet."""
        lines = self.record.table.index
        for row in np.flatnonzero(rows):
            self._problems.setdefault(int(row), [f"{lines.name or 'row'} {lines[row]} {fault}"])

    def ask(self, question: str | None) -> bool:
        """Put a question to the user, if there is one."""
        self.questions += [question] if question else []
        return bool(question)

    def finish(self) -> pd.DataFrame:
        """The tidy columns, then the rest of the file's. Any open question stops the reading."""
        if self.questions:
            joint = "\n- " if len(self.questions) > 1 else " "
            raise InputError(joint.join([f"{self.record.source}:", *self.questions]))
        table, columns = self.record.table, dict(self.columns)
        taken = {name.lower() for name in columns}
        for name in table.columns:
            if name not in self._used:
                columns[f"input_{name}" if name.lower() in taken else name] = table[name].to_numpy()
        if self._problems:
            columns["problem"] = np.full(len(table), "", object)
            for row, reasons in self._problems.items():
                columns["problem"][row] = "; ".join(reasons[:3])
        order = [name for name in _LEADING if name in columns]
        return pd.DataFrame({name: columns[name] for name in dict.fromkeys([*order, *columns])})


def without_unit(column: pd.Series, found: Unit | None) -> pd.Series:
    """A column whose cells no longer repeat its unit, as `50 kN` does under `Load (kN)`."""
    if found is None or pd.api.types.is_numeric_dtype(column):
        return column
    symbols = "|".join(map(re.escape, {found.symbol, found.label}))
    return column.replace(rf"(?i)(?<=\d) *(?:{symbols})$", "", regex=True)


def give_unit(column: Column, example: str) -> str:
    """How to give a column its unit, for those that have no option of their own."""
    return (
        f'Give its unit in its name, or as in --column "{column.name}={column.words} ({example})".'
    )
