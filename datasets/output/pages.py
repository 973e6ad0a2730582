"""Reports as one self-contained HTML page, built from text, tables and figures.

Every string is escaped, so the user's text stays text.
"""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files

import jinja2
import numpy as np
import pandas as pd

from ..storage.files import PathLike, replacing
from .plots import Picture

MAX_TABLE_ROWS = 300


@dataclass(frozen=True)
class Note:
    """A paragraph that the reader must not miss."""

    text: str


# A paragraph, a note, a picture, a bulleted list, headline figures by label, or a table.
Block = str | Note | Picture | list[str] | dict[str, str] | pd.DataFrame


def show_number(value: object) -> str:
    """A table cell: numbers to three figures or to the unit, and nothing for a missing value."""
    if not isinstance(value, float | np.floating):
        return "" if value is None or value is pd.NA or value is pd.NaT else str(value)
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def write_page(
    path: PathLike, title: str, subtitle: str, sections: Mapping[str, Sequence[Block]]
) -> None:
    """Write a page of `sections`, each a heading with its blocks. Empty sections are left out."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        cell=show_number,
        kind=lambda block: type(block).__name__,
        base64=lambda content: base64.b64encode(content).decode(),
        numeric=pd.api.types.is_numeric_dtype,
    )
    template = (files("pavinv.datasets.output") / "templates" / "page.html").read_text(
        encoding="utf-8"
    )
    page = environment.from_string(template).render(
        title=title,
        subtitle=subtitle,
        sections={heading: blocks for heading, blocks in sections.items() if len(blocks)},
        max_rows=MAX_TABLE_ROWS,
        version=version("pavinv"),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
