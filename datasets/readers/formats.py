"""Telling formats apart by their content, since three makers all call their files .fwd."""

import re

import pandas as pd

from ..errors import InputError
from ..storage.files import PathLike, decode
from .cells.grids import WORKBOOK_SIGNATURES, Grid, load, open_archive, sheet_grid, text_grid
from .dynatest import read_f25
from .heavydyn import read_heavydyn
from .jils import read_jils_histories, read_jils_peaks
from .options import ReadOptions
from .pddx import read_pddx
from .primax import read_primax
from .records import Record

_READERS = {
    r'\A\s*"?5001"? *,|^"?5002"? *, *"?25(SI|US)': read_f25,
    r"^\s*\[Pavement Deflection Data Exchange File\]": read_pddx,
    r"\A\s*M[35]\b(?s:.*)^Date-Time:": read_jils_peaks,
    r"^Date-Time:(?s:.*)^Station:.*Milepost:": read_jils_histories,
    r"ROAD SYSTEM(?s:.*)^\$1": read_primax,
}
_TABLE = "a CSV or Excel table with the load and the deflections"
_REFUSED = {
    r"^\s*IKUAB FWD FILE": f"a KUAB file, which is not read. Export PDDX, or {_TABLE}",
    r"\A\s*R(80|32)\s": f"a Dynatest R80 or R32 file, which is not read. Export F25, or {_TABLE}",
    r"\A\s*120SI": f"a Dynatest F20 file, which is not read. Export F25, or {_TABLE}",
    r"PROJECTNAME\s+CLIENT": f"an older Carl Bro file, which is not read. Export {_TABLE}",
    r"^\"?Wvl \(nm\)": (
        "an ENLIGHT spectrum, which has no time axis. Save the Peaks or the Sensors data instead"
    ),
}


def open_file(path: PathLike, options: ReadOptions) -> Record | Grid:
    """The drops in a machine's own file, or else the cells of a table or a log."""
    content, source = load(path), str(path)
    if content[4:19] in (b"Standard Jet DB", b"Standard ACE DB"):
        raise InputError(
            f"{source}: this is an Access database, which is not read. Export F25, or {_TABLE}."
        )
    if content.startswith(WORKBOOK_SIGNATURES):
        if content.startswith(b"PK"):
            archive = open_archive(content, source)
            if "database.json" in archive.namelist():
                return read_heavydyn(archive, source, options.histories)
        return sheet_grid(content, source, options.sheet)

    text = decode(content, path).lstrip("\ufeff").rstrip("\x1a\0")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    flags = re.MULTILINE | re.IGNORECASE
    for marker, advice in _REFUSED.items():
        if re.search(marker, text[:20_000], flags):
            raise InputError(f"{source}: this is {advice}.")
    for marker, reader in _READERS.items():
        if re.search(marker, text[:4000], flags):
            return _whole(reader(text, source), text, options)
    return text_grid(text, source)


def _whole(record: Record, text: str, options: ReadOptions) -> Record:
    """Refuse a machine's file that stops within a line, and shows another sign of being cut off."""
    signs = [*record.notes, *record.table.get("problem", pd.Series([""])).tail(1)]
    cut = [sign for sign in map(str, signs) if "cut off" in sign]
    if cut and not text.endswith("\n") and not options.partial:
        raise InputError(
            f"{record.source} is cut off in line {text.count(chr(10)) + 1}. Copy it again, or "
            "give --partial to use the drops that are there."
        )
    return record
