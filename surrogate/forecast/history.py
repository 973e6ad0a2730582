"""An agency's table of sections by year, checked and put in order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...datasets.errors import InputError
from ...datasets.model.notices import Notices
from .columns import Columns, resolve
from .frames import Table, find_column, lines_of, load_table, numbers_in, stack_tables, words_in
from .joins import join_features
from .keys import row_keys, warn_of_repeats, with_site_in_key

NO_WORK = ("none", "no", "n", "false", "0", "-", "nothing", "do nothing", "na", "n/a")


@dataclass(frozen=True)
class ConditionHistory:
    """An agency's table, with one row for each section and year, in that order.

    Attributes
    ----------
    source
        What messages call the table: its file, if it had one.
    columns
        The columns as the table spells them, with every default filled in.
    sections
        The sections' names, in natural order.
    rows
        The columns section (a place in `sections`), year, site (a number) and work.
    values
        The same rows, with the targets and features under their own names and units.
    notices
        Cautions on what was set aside or assumed in reading.
    """

    source: str
    columns: Columns
    sections: pd.Index
    rows: pd.DataFrame
    values: pd.DataFrame
    notices: Notices


def read_history(
    table: Table | Sequence[Table],
    columns: Columns,
    join: Table | None = None,
    plan: Table | None = None,
) -> ConditionHistory:
    """Read and check a table of sections by year. Rows that repeat a year are averaged.

    Parameters
    ----------
    table
        A CSV or Excel file, or a DataFrame, with a row for each section and survey. Several, such
        as one for each year, are stacked.
    columns
        What its columns mean.
    join
        A table of more features by section, and by year if it has that column. From a
        back-calculation's results, each modulus's median is taken, by your own sections or by
        chainage.
    plan
        A table of planned work, with the section, time and maintenance columns.
    """
    notices = Notices()
    tables = table if isinstance(table, list | tuple) else [table]
    frame = stack_tables(tables, columns.section_key, columns.time, notices)  # pyright: ignore
    columns = with_site_in_key(frame, columns, notices)
    source = frame.attrs["source"]
    keys = row_keys(frame, columns, notices)
    warn_of_repeats(frame, keys, notices)
    sections = pd.Index(sorted(keys["section"].dropna().unique(), key=_natural), dtype=str)
    if join is not None:
        frame, keys = join_features(frame, keys, load_table(join, "joined table"), columns, notices)
    columns = resolve(frame, columns, notices)
    for role, name in (("site", columns.site), ("work", columns.maintenance)):
        keys[role] = words_in(frame[name]) if name else pd.Series(index=keys.index, dtype=str)
    if plan is not None:
        keys = pd.concat([keys, _planned(load_table(plan, "plan"), columns, sections)])
    keys["work"] = keys["work"].mask(keys["work"].isin(NO_WORK))
    keys["section"] = sections.get_indexer(keys["section"])
    values = pd.DataFrame(
        {
            name: (
                words_in(frame[name])
                if name in columns.categories
                else numbers_in(frame, name, notices)
            ).reset_index(drop=True)
            for name in (*columns.targets, *(columns.features or ()))
        }
    )
    keys = keys.reset_index(drop=True)
    keys = keys[(keys["section"] >= 0) & keys["year"].notna()].astype({"year": int})
    rows, values = _one_row_a_year(keys, values.reindex(keys.index))
    return ConditionHistory(source, columns, sections, rows, values, notices)


def _planned(plan: pd.DataFrame, columns: Columns, sections: pd.Index) -> pd.DataFrame:
    if not columns.maintenance:
        raise InputError("A plan needs a model that has seen maintenance. Fit with that column.")
    keys = row_keys(plan, columns, Notices())
    if (wrong := (keys["year"].isna() | ~keys["section"].isin(sections)).to_numpy()).any():
        raise InputError(f"{lines_of(plan, wrong)}: give a year, and a section from the table.")
    return keys.assign(work=words_in(plan[find_column(plan, columns.maintenance)]))


def _one_row_a_year(keys: pd.DataFrame, values: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = keys.groupby(["section", "year"]).last().reset_index()
    # A section that names no site stands alone.
    site = rows.groupby("section")["site"].transform("first")
    rows["site"] = np.where(site.isna(), -1 - rows["section"], pd.factorize(site, sort=True)[0])
    rules = {name: "mean" if values[name].dtype == float else "last" for name in values}
    return rows, values.groupby([keys["section"], keys["year"]]).agg(rules).reset_index(drop=True)


def _natural(label: str) -> list[str]:
    """An order in which km2 comes before km10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]
