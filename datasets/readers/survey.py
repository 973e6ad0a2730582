"""Reading one or more files, or a DataFrame, as one survey."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.survey import History, Measurements
from ..storage.files import PathLike
from . import fbg
from .cells.frames import grid_table
from .cores import add_thickness
from .formats import open_file
from .names import recognise
from .options import ReadOptions
from .records import Record
from .tidy import tidy
from .traces import holds_traces, long_form, trace_record

Source = PathLike | pd.DataFrame


def read_measurements(*sources: Source, **options: Any) -> Measurements:
    """Read field files of any supported format, or DataFrames, as one survey.

    The result has a row for each FWD drop, or for each load event in an FBG log. The format is
    told from the content. `options` are the fields of `ReadOptions`. A unit or an offset that a
    file leaves open, or states unbelievably, raises an `InputError` that names the option to
    give. A row that cannot be read is kept, with its `problem`.
    """
    settings = ReadOptions(**options)
    parts = []
    for source in _checked(sources):
        part, is_log = _read(source, settings)
        parts.append(fbg.load_events(part, settings) if is_log else part)
    return _with_thickness(_join(parts), settings)


def read_samples(*sources: Source, **options: Any) -> Measurements:
    """Like `read_measurements`, with a row for each sample: of FWD traces, or of an FBG log.

    Traces have `time_ms`, `load_kn` and the deflection columns. A log has `time_s`, and for each
    grating its tracked wavelength (`S5_nm`) and its strain (`S5_ue`), blank in a gap.
    """
    settings = replace(ReadOptions(**options), histories=True)
    parts = []
    for source in _checked(sources):
        part, is_log = _read(source, settings)
        parts.append(part if is_log else long_form(_with_thickness(part, settings)))
    return _join(parts)


def _checked(sources: Sequence[Source]) -> Sequence[Source]:
    if not sources:
        raise InputError("There is nothing to read. Give at least one measurement file.")
    paths = [Path(source).resolve() for source in sources if isinstance(source, str | os.PathLike)]
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"{repeated[0]} is given twice. Give each file once.")
    return sources


def _read(source: Source, options: ReadOptions) -> tuple[Measurements, bool]:
    """One file's rows, and whether they are the samples of an FBG log."""
    if not isinstance(source, str | os.PathLike):
        table = source.rename(columns=str)
        if table.empty or table.columns.has_duplicates:
            raise InputError("The table needs a row, and a different name for each column.")
        record = Record(table, "table", "table")
    elif isinstance(opened := open_file(source, options), Record):
        return tidy(opened, options), False
    elif fbg.holds_wavelengths(opened, options):
        return fbg.wavelength_series(opened, options), True
    else:
        record = Record(grid_table(opened), opened.source, "table")

    layout = recognise(record.table.columns, record.source, options.columns, options.keep)
    if fbg.holds_strain_series(record.table, layout, options):
        return fbg.strain_series(record, layout, options), True
    if holds_traces(record.table, layout):
        record = trace_record(record, layout, options)
        renames = {name: new for name, new in layout.renames.items() if name in record.table}
        options = replace(options, columns=renames)
    return tidy(record, options), False


def _with_thickness(survey: Measurements, options: ReadOptions) -> Measurements:
    return add_thickness(survey, options.thickness) if options.thickness else survey


def _join(parts: Sequence[Measurements]) -> Measurements:
    """One table with a `file` column. A sensor that a file lacks is blank in that file's rows."""
    if len(parts) == 1:
        return parts[0]
    names = [Path(part.source).name for part in parts]
    names = names if len(set(names)) == len(names) else [part.source for part in parts]
    table = pd.concat([part.table for part in parts], ignore_index=True)
    files = pd.Series(np.repeat(names, [len(part.table) for part in parts]))
    table.insert(0, "file", table.pop("file").fillna(files) if "file" in table else files)
    if "problem" in table:
        table["problem"] = table.pop("problem").fillna("")
    survey = Measurements(
        table,
        ", ".join(names),
        ", ".join(dict.fromkeys(part.format for part in parts)),
        tuple(
            f"{name}: {note}"
            for name, part in zip(names, parts, strict=True)
            for note in part.notes
        ),
    )
    histories = []
    for part in parts:
        rows = pd.Index(list(part.offsets)).get_indexer(list(survey.offsets))
        histories += [history and _reordered(history, rows) for history in part.histories]
    return replace(survey, histories=tuple(histories))


def _reordered(history: History, rows: np.ndarray) -> History:
    deflection = np.where(rows[:, None] >= 0, history.deflection[rows], np.nan)
    return replace(history, deflection=deflection)
