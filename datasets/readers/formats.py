"""Telling formats apart by their content, since three makers all call their files .fwd."""

from ..storage.files import PathLike, decode
from . import fbg, machines, tables
from .cells.frames import Table, grid_table
from .cells.grids import WORKBOOK_SIGNATURES, Grid, load, sheet_grid, text_grid
from .channels import Recording
from .options import ReadOptions


def open_file(path: PathLike, options: ReadOptions) -> Recording | fbg.Log:
    """The drops or load events in a file, or the samples of an FBG log."""
    content, source = load(path), str(path)
    if recording := machines.read_binary(content, source, options):
        return tables.renamed(recording, options)
    if content.startswith(WORKBOOK_SIGNATURES):
        return _open_grid(sheet_grid(content, source, options.sheet), options)

    text = decode(content, path).lstrip("\ufeff").rstrip("\x1a\0")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    fbg.refuse_spectrum(text, source)
    if recording := machines.read_text(text, source, options):
        return tables.renamed(recording, options)
    return _open_grid(text_grid(fbg.with_plain_status(text), source), options)


def open_table(table: Table, options: ReadOptions) -> Recording | fbg.Log:
    """The same for a table, whose rows may be drops, or samples of traces or of strains."""
    recording = tables.recording_of(table, options)
    if fbg.holds_strains(recording, options):
        return fbg.read_strains(recording, options)
    if tables.holds_traces(recording):
        return tables.drops_of_traces(table, recording, options)
    return recording


def _open_grid(grid: Grid, options: ReadOptions) -> Recording | fbg.Log:
    # Stations and loads can look like wavelengths, so what the headings say comes first.
    if fbg.holds_wavelengths(grid, options) and (
        fbg.lacks_header(grid) or not tables.names_a_survey(grid, options)
    ):
        return fbg.read_peaks(grid, options)
    return open_table(grid_table(grid), options)
