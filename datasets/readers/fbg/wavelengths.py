"""The layouts of wavelength logs: ENLIGHT Peaks and Sensors, BraggMETER and plain columns."""

import re
from itertools import zip_longest

import numpy as np

from ...errors import InputError
from ..cells.frames import header_names, is_units
from ..cells.grids import SAMPLE_ROWS, Grid
from ..cells.headings import split_unit
from ..cells.numerals import is_number, looks_cut, parse_numbers
from ..options import ReadOptions
from .clock import elapsed_seconds
from .logs import WavelengthLog
from .tracking import track

# The telecommunication bands in which interrogators work, in nm.
_BAND = (1260, 1680)
_WAVELENGTH = re.compile(r"1[.,\s]?[2-6]\d\d[.,]\d\d+")
_IN_NM = re.compile(r"[(\[_]nm[)\]]?$", re.IGNORECASE)
_COUNT = re.compile(r"#\s*CH\s*\d", re.IGNORECASE)
_CLOCK = re.compile(r"time|date|sample|line", re.IGNORECASE)
_SLOT = re.compile(r"(WL *\d+|wavelength.*)?", re.IGNORECASE)
_BRAGGMETER = re.compile(r"CH\d+S\d+")
_MOST_PEAKS = 500
_SPECTRUM = re.compile(r'^"?Wvl \(nm\)', re.MULTILINE | re.IGNORECASE)
_PREAMBLE_CHARACTERS = 20_000
# A first column that looks like a wavelength is the time only if it rises in this share of rows.
_RISING = 0.9


def refuse_spectrum(text: str, source: str) -> None:
    """Raise an `InputError` if `text` is an ENLIGHT spectrum."""
    if _SPECTRUM.search(text[:_PREAMBLE_CHARACTERS]):
        raise InputError(
            f"{source}: this is an ENLIGHT spectrum, which has no time axis. "
            "Save the Peaks or the Sensors data instead."
        )


def holds_wavelengths(grid: Grid, options: ReadOptions) -> bool:
    """Whether rows hold numbers like 1550.123, or in nm, that are not said to be strains."""
    if options.strain_unit:
        return False
    rows = grid.rows[len(grid.rows) // 2 :][:SAMPLE_ROWS]
    mostly = sum(map(_has_wavelength, rows)) > len(rows) / 2
    return mostly or any(map(_IN_NM.search, header_names(grid)))


def read_wavelengths(grid: Grid) -> WavelengthLog:
    """Find the times and the peaks in a log, and sort the peaks into gratings."""
    names, rows = _split(grid)
    cells = list(zip_longest(*rows, fillvalue=""))
    if len(cells) > _MOST_PEAKS:
        raise InputError(f"{grid.source}: a row is over the limit of {_MOST_PEAKS} peaks.")
    names = (names + [""] * len(cells))[: len(cells)]
    middle = rows[len(rows) // 2]
    lead = [index for index, name in enumerate(names) if _CLOCK.match(name.removeprefix("UTC "))]
    lead = lead or [index for index in range(len(middle)) if not index or ":" in middle[index]]
    clock = elapsed_seconds([cells[index] for index in lead])
    unnamed = not _CLOCK.match(names[0]) and _has_wavelength(["", middle[0]])
    if clock is None or (unnamed and (np.diff(clock[0]) > 0).mean() < _RISING):
        raise InputError(f"{grid.source}: this log has no times. Put them in the first column.")
    time, stamped = clock[0], cells[lead[clock[1]]]
    mark = "," if any("," in cell for cell in middle[lead[-1] + 1 :]) else "."
    columns = {
        index: parse_numbers(cells[index], mark)[0]
        for index in range(len(cells))
        if index not in lead
    }
    if counters := _counters(names, columns):
        kind, (wavelengths, spurious), other = "ENLIGHT peaks", _counted(columns, counters), {}
    else:
        slots = [index for index in columns if _holds_peaks(names[index], columns[index])]
        kind = "BraggMETER log" if any(map(_BRAGGMETER.match, names)) else "wavelength log"
        wavelengths, spurious = _listed([names[i] for i in slots], [columns[i] for i in slots])
        other = {names[index]: columns[index] for index in columns if index not in slots}
    if not wavelengths:
        raise InputError(f"{grid.source}: no grating is seen in most rows. Check the export.")
    stamps = list(stamped) if ":" in stamped[0] else None
    return WavelengthLog(grid.source, kind, time, stamps, wavelengths, spurious, other)


def _has_wavelength(row: list[str]) -> bool:
    return any(_WAVELENGTH.fullmatch(cell.strip()) for cell in row[1:])


def _split(grid: Grid) -> tuple[list[str], list[list[str]]]:
    """The header, if there is one, and the rows of data without a last value that was cut off."""
    start = next((index for index, row in enumerate(grid.rows) if _is_sample(row)), 0)
    heading = [row for row in grid.rows[max(start - 2, 0) : start] if not is_units(row)]
    above = heading[-1] if heading else []
    names = [name.strip() for name in above] if sum(map(bool, above)) > 1 else []
    rows = [
        row for row in grid.rows[start:] if row[0].strip()[:1].isdecimal() or _has_wavelength(row)
    ]
    last = rows[-1]
    if grid.open_ended and looks_cut(last[-1], [row[-1] for row in rows[-SAMPLE_ROWS:-1]]):
        rows[-1] = last[:-1] or last
    return names, rows


def _is_sample(row: list[str]) -> bool:
    timed = row[0].strip()[:1].isdecimal()
    return (timed and any(is_number(cell.strip()) for cell in row[1:])) or (
        _has_wavelength(row) and not row[0].endswith(":")
    )


def _counters(names: list[str], columns: dict[int, np.ndarray]) -> list[int]:
    """The columns in which ENLIGHT counts each channel's peaks, which follow the time."""
    if any(names) and not any(map(_COUNT.match, names)):
        return []
    counters = []
    for index, values in columns.items():
        if np.mean((values < _MOST_PEAKS) & (values % 1 == 0)) < 0.5:
            break
        counters.append(index)
    return counters if len(counters) < len(columns) else []


def _holds_peaks(name: str, values: np.ndarray) -> bool:
    filled = values[values > 0]
    mostly = 2 * np.isfinite(_in_band(filled)).sum() > len(filled)
    return bool(mostly or _SLOT.fullmatch(split_unit(name)[0]))


def _in_band(values: np.ndarray) -> np.ndarray:
    return np.where((values > _BAND[0]) & (values < _BAND[1]), values, np.nan)


def _counted(
    columns: dict[int, np.ndarray], counters: list[int]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Gratings from rows that count each channel's peaks and then list them, channel by channel."""
    counts = np.column_stack([columns[index] for index in counters])
    listed = [values for index, values in columns.items() if index > counters[-1]]
    peaks = np.column_stack([*listed, np.full(len(counts), np.nan)])
    # Where the counts do not add up, no peak's channel is known.
    total = np.isfinite(peaks).sum(axis=1)
    sound = (counts.sum(axis=1) == total) & (counts >= 0).all(axis=1)
    counts = np.where(sound[:, None], counts, 0).astype(int)
    wavelengths, spurious = {}, np.where(sound, 0, total)
    for channel, (count, end) in enumerate(zip(counts.T, counts.cumsum(axis=1).T, strict=True), 1):
        places = np.arange(count.max())
        places = np.where(places < count[:, None], (end - count)[:, None] + places, -1)
        tracks = track(_in_band(np.take_along_axis(peaks, places, axis=1)))
        wavelengths |= {f"CH{channel}_{n}": line for n, line in enumerate(tracks.wavelengths.T, 1)}
        spurious += tracks.spurious
    return wavelengths, spurious


def _listed(
    names: list[str], columns: list[np.ndarray]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Gratings from rows that only list their peaks. A header may name them, or only the slots."""
    if not columns:
        return {}, np.zeros(0)
    labels = [split_unit(re.sub(r" *\([\d.,]+ *;.*", "", name))[0] for name in names]
    named = [label for label in labels if not _SLOT.fullmatch(label)]
    tracks = track(_in_band(np.column_stack(columns)), len(named) or None)
    count = tracks.wavelengths.shape[1]
    labels = [label.replace(" ", "") for label in labels[:count]]
    if not all(labels) or len(set(labels)) < count or len(named) > count:
        labels = [f"FBG{index + 1}" for index in range(count)]
    return dict(zip(labels, tracks.wavelengths.T, strict=True)), tracks.spurious
