"""Which machine wrote a file, by the marks in its content, and which reader takes it."""

import re

from ...errors import InputError, option
from ..cells.grids import ZIP_SIGNATURE, open_archive
from ..channels import FILE_CUT_OFF, Recording
from ..options import ReadOptions
from .dynatest import read_f25
from .heavydyn import read_heavydyn
from .jils import read_jils_histories, read_jils_peaks
from .kuab import read_kuab
from .pddx import read_pddx
from .primax import read_primax

_READERS = {
    r'\A\s*"?5001"? *,|^"?5002"? *, *"?25(SI|US)': read_f25,
    r"^\s*\[Pavement Deflection Data Exchange File\]": read_pddx,
    r"\A\s*M[35]\b(?s:.*)^Date-Time:": read_jils_peaks,
    r"^Date-Time:(?s:.*)^Station:.*Milepost:": read_jils_histories,
    r"ROAD SYSTEM(?s:.*)^\$1": read_primax,
    r"^IKUAB FWD FILE": read_kuab,
}
_TABLE = "a CSV or Excel table with the load and the deflections"
_REFUSED = {
    r"\A\s*R(80|32)\s": f"a Dynatest R80 or R32 file, which is not read. Export F25, or {_TABLE}",
    r"\A\s*120SI": f"a Dynatest F20 file, which is not read. Export F25, or {_TABLE}",
    r"PROJECTNAME\s+CLIENT": f"an older Carl Bro file, which is not read. Export {_TABLE}",
}
# How many characters are searched for each kind of marker.
_READER_REACH, _REFUSAL_REACH = 4000, 20_000


def read_binary(content: bytes, source: str, options: ReadOptions) -> Recording | None:
    """The drops in a machine's binary file, or None if `content` is not one."""
    if content[4:19] in (b"Standard Jet DB", b"Standard ACE DB"):
        raise InputError(
            f"{source}: this is an Access database, which is not read. Export F25, or {_TABLE}."
        )
    if content.startswith(ZIP_SIGNATURE):
        archive = open_archive(content, source)
        if "database.json" in archive.namelist():
            return read_heavydyn(archive, source, options.histories)
    return None


def read_text(text: str, source: str, options: ReadOptions) -> Recording | None:
    """The drops in a machine's text file, or None if `text` is not one."""
    flags = re.MULTILINE | re.IGNORECASE
    for marker, advice in _REFUSED.items():
        if re.search(marker, text[:_REFUSAL_REACH], flags):
            raise InputError(f"{source}: this is {advice}.")
    for marker, reader in _READERS.items():
        if re.search(marker, text[:_READER_REACH], flags):
            # Other software pads fields with these in place of spaces.
            text = text.replace("\u00a0", " ").replace("\0", " ")
            return _whole(reader(text, source), text, options)
    return None


def _whole(recording: Recording, text: str, options: ReadOptions) -> Recording:
    """Refuse a file that stops within a line, and shows another sign of being cut off."""
    if recording.notices.of(FILE_CUT_OFF) and not text.endswith("\n") and not options.partial:
        last_line = text.count("\n") + 1
        raise InputError(
            f"{recording.source} is cut off in line {last_line}. Copy it again, or "
            f"give {option('partial', True)} to use the drops that are there."
        )
    return recording
