"""An agency's table of sections by year, checked and put in order."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...datasets.errors import InputError, suggest
from ...datasets.model.notices import Code, Notices, Severity
from ...datasets.readers.cells.frames import read_table, to_numbers
from ...datasets.storage.files import PathLike

Table = pd.DataFrame | PathLike

MAX_ROWS, MAX_FEATURES, MAX_CATEGORIES = 1_000_000, 200, 40
# A year that stands alone or starts 20190503, or one that ends 03.05.2019.
YEAR = r"(?<![\d.,])((?:19|20)\d\d)(?:[01]\d[0-3]\d)?(?!\d)|\.((?:19|20)\d\d)\b"
# A number with its unit, such as 977 mm or 2,3 t/m3.
QUANTITY = r"[-+]?\d[\d.,]* ?\D+\d?"
NO_WORK = ("none", "no", "n", "false", "0", "-", "nothing", "do nothing", "na", "n/a")

REPEATED_YEAR = Code("repeated year", Severity.CAUTION)
UNIT_IN_CELLS = Code("unit in cells", Severity.CAUTION)
TOO_MANY_CATEGORIES = Code("too many categories", Severity.CAUTION)
NO_SECTION_OR_YEAR = Code("no section or year", Severity.CAUTION)
UNDATED_JOIN = Code("undated join", Severity.CAUTION)
UNKNOWN_SECTION = Code("unknown section", Severity.CAUTION)
NOT_A_NUMBER = Code("not a number", Severity.CAUTION)


@dataclass(frozen=True)
class Columns:
    """What the table's columns mean. Names match whatever their letter case.

    Attributes
    ----------
    section
        The column that names the road section.
    time
        The column of years, or of dates with four-digit years.
    targets
        The condition indices to forecast. Forecasts are in these columns' own units.
    site
        The column that groups neighbouring sections. By default one called site; "" is none.
    maintenance
        The column of work done since the section's previous row. By default one called maintenance;
        "" is none.
    traffic
        A feature to project by Grey-Markov.
    features
        The columns to forecast from. By default, all that have no other role.
    categories
        Features to read as text, though they hold numbers.
    """

    section: str
    time: str
    targets: Sequence[str]
    site: str | None = None
    maintenance: str | None = None
    traffic: str | None = None
    features: Sequence[str] | None = None
    categories: Sequence[str] = ()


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
    table: Table, columns: Columns, join: Table | None = None, plan: Table | None = None
) -> ConditionHistory:
    """Read and check a table of sections by year. Rows that repeat a year are averaged.

    Parameters
    ----------
    table
        A CSV or Excel file, or a DataFrame, with a row for each section and survey.
    columns
        What its columns mean.
    join
        A table of more features by section, and by year if it has that column. From a
        back-calculation's results, each modulus's median is taken.
    plan
        A table of planned work, with the section, time and maintenance columns.
    """
    notices = Notices()
    frame = _load(table, "table")
    source = frame.attrs["source"]
    keys = _keys(frame, columns, notices)
    sections = pd.Index(sorted(keys["section"].dropna().unique(), key=_natural), dtype=str)
    if join is not None:
        frame, keys = _join(frame, keys, _load(join, "joined table"), columns, notices)
    columns = _resolve(frame, columns, notices)
    for role, name in (("site", columns.site), ("work", columns.maintenance)):
        keys[role] = _text(frame[name]) if name else pd.Series(index=keys.index, dtype=str)
    if plan is not None:
        keys = pd.concat([keys, _planned(_load(plan, "plan"), columns, sections)])
    keys["work"] = keys["work"].mask(keys["work"].isin(NO_WORK))
    keys["section"] = sections.get_indexer(keys["section"])
    values = pd.DataFrame(
        {
            name: (
                _text(frame[name]) if name in columns.categories else _numbers(frame, name, notices)
            ).reset_index(drop=True)
            for name in (*columns.targets, *(columns.features or ()))
        }
    )
    keys = keys.reset_index(drop=True)
    keys = keys[(keys["section"] >= 0) & keys["year"].notna()].astype({"year": int})
    rows, values = _one_row_a_year(keys, values.reindex(keys.index))
    if repeats := int(keys[keys.index < len(frame)].duplicated(["section", "year"]).sum()):
        notices.add(
            REPEATED_YEAR, f"{source}: {repeats} rows repeat a section's year, and were averaged."
        )
    return ConditionHistory(source, columns, sections, rows, values, notices)


def _load(table: Table, role: str) -> pd.DataFrame:
    is_path = isinstance(table, str | os.PathLike)
    frame = read_table(table, as_typed=True) if is_path else table.rename(columns=str)
    source = frame.attrs.setdefault("source", f"The {role}")
    if not 0 < len(frame) <= MAX_ROWS:
        raise InputError(f"{source}: it has {len(frame):,} rows. Give from 1 to {MAX_ROWS:,}.")
    return frame


def _match(frame: pd.DataFrame, name: str) -> str | None:
    alike = (found for found in frame.columns if found.casefold() == name.strip().casefold())
    return name if name in frame.columns else next(alike, None)


def _find(frame: pd.DataFrame, name: str) -> str:
    if (found := _match(frame, name)) is None:
        raise InputError(
            f'{frame.attrs["source"]}: there is no column "{name}". {suggest(name, frame.columns)}'
        )
    return found


def _optional(frame: pd.DataFrame, name: str | None, default: str) -> str:
    """The column called `name`, or else `default` if the table has it. "" stands for none."""
    if name is None:
        return _match(frame, default) or ""
    return _find(frame, name) if name else ""


def _resolve(frame: pd.DataFrame, columns: Columns, notices: Notices) -> Columns:
    """The columns as the table spells them, with every default filled in."""
    source = frame.attrs["source"]
    section, time = _find(frame, columns.section), _find(frame, columns.time)
    asked = [columns.targets] if isinstance(columns.targets, str) else columns.targets
    targets = tuple(dict.fromkeys(_find(frame, name) for name in asked))
    site = _optional(frame, columns.site, "site")
    work = _optional(frame, columns.maintenance, "maintenance")
    if not targets or section == time or {section, time, site, work} & set(targets):
        raise InputError(f"{source}: give different columns as the section, time and target.")
    traffic = columns.traffic and _find(frame, columns.traffic)
    named = [*(frame.columns if columns.features is None else columns.features), traffic]
    features = list(dict.fromkeys(_find(frame, name) for name in named if name))
    features = [name for name in features if name not in (section, time, site, work, *targets)]
    categories = {_find(frame, name) for name in columns.categories}
    for name in [name for name in features if name not in categories and _is_text(frame[name])]:
        categories.add(name)
        cells = _labels(frame[name]).dropna()
        if cells.str.fullmatch(QUANTITY).mean() > 0.5:
            notices.add(
                UNIT_IN_CELLS,
                f'{source}: {name} holds text such as "{cells.iloc[0]}", so it is not read as '
                "numbers. If it is a quantity, take the unit out of its cells.",
                subject=name,
            )
    for name in [name for name in features if name in categories and columns.features is None]:
        if _text(frame[name]).nunique() > MAX_CATEGORIES:
            features.remove(name)
            notices.add(
                TOO_MANY_CATEGORIES,
                f"{source}: {name} has over {MAX_CATEGORIES} categories, and is not used.",
                subject=name,
            )
    for name in filter(None, (*targets, traffic)):
        if name in categories or _is_text(frame[name]):
            raise InputError(
                f'{source}: {name} holds text such as "{frame[name].dropna().iloc[0]}". '
                "Give a column of numbers."
            )
    if len(features) > MAX_FEATURES:
        raise InputError(f"{source}: name at most {MAX_FEATURES} of its columns as features.")
    text = tuple(name for name in features if name in categories)
    return Columns(
        section,
        time,
        targets,
        site=site,
        maintenance=work,
        traffic=traffic,
        features=tuple(features),
        categories=text,
    )


def _keys(frame: pd.DataFrame, columns: Columns, notices: Notices) -> pd.DataFrame:
    """Each row's section and, if the table has them, year. Either is missing where unreadable."""
    time = frame[_find(frame, columns.time)]
    keys = pd.DataFrame({"section": _labels(frame[_find(frame, columns.section)])})
    # A date needs no format, as only its year is wanted.
    dated = _labels(time).str.extract(YEAR)
    years = dated[0].fillna(dated[1]).astype(float).to_numpy()
    if np.isnan(years).all():
        years = np.floor(to_numbers(time)[0])
        years[np.abs(years) > 1000] = np.nan
    keys["year"] = years
    if (lost := keys.isna().any(axis=1).to_numpy()).all():
        raise InputError(
            f"{frame.attrs['source']}: no row has both a section and a year; {time.name} starts "
            f'with "{time.iloc[0]}". Write years, or dates, with four digits.'
        )
    if lost.any():
        notices.add(
            NO_SECTION_OR_YEAR,
            f"{_place(frame, lost)}: no section or no readable year, so not used.",
        )
    return keys


def _join(
    frame: pd.DataFrame, keys: pd.DataFrame, extra: pd.DataFrame, columns: Columns, notices: Notices
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table and its keys, with the medians of `extra`'s moduli, or of all its numbers."""
    source = extra.attrs["source"]
    names = [name for name in extra.columns if name.endswith(("_modulus_mpa", "_reaction_mn_m3"))]
    names = names or [name for name in extra.columns if not _is_text(extra[name])]
    added = pd.DataFrame({n: _numbers(extra, n, notices) for n in names if not _match(frame, n)})
    dated = _match(extra, columns.time)
    if dated:
        on = _keys(extra, columns, notices)
    else:
        on = _labels(extra[_find(extra, columns.section)]).to_frame("section")
        notices.add(
            UNDATED_JOIN,
            f"{source} has no {columns.time}, so its values count for every year. If they were "
            "measured late, they flatter the test.",
        )
    known = on["section"].isin(keys["section"]).to_numpy()
    if added.empty or not known.any():
        raise InputError(f"{source}: it needs new columns of numbers for the table's sections.")
    if not known.all():
        notices.add(
            UNKNOWN_SECTION,
            f"{_place(extra, ~known)}: the section is not in the table, so not used.",
        )
    medians = added[known].groupby([on[name][known] for name in on]).median()
    wanted = pd.MultiIndex.from_frame(keys) if dated else keys["section"]
    joined = frame.assign(**{name: medians[name].reindex(wanted).to_numpy() for name in medians})
    if dated:  # a test between two surveys becomes a row of its own
        between = medians[~medians.index.isin(wanted)]
        joined = pd.concat([joined, between.reset_index(drop=True)])
        keys = pd.concat([keys, between.index.to_frame(index=False)])
    joined.attrs = frame.attrs
    return joined, keys


def _planned(plan: pd.DataFrame, columns: Columns, sections: pd.Index) -> pd.DataFrame:
    if not columns.maintenance:
        raise InputError("A plan needs a model that has seen maintenance. Fit with that column.")
    keys = _keys(plan, columns, Notices())
    if (wrong := (keys["year"].isna() | ~keys["section"].isin(sections)).to_numpy()).any():
        raise InputError(f"{_place(plan, wrong)}: give a year, and a section from the table.")
    return keys.assign(work=_text(plan[_find(plan, columns.maintenance)]))


def _one_row_a_year(keys: pd.DataFrame, values: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = keys.groupby(["section", "year"]).last().reset_index()
    # A section that names no site stands alone.
    site = rows.groupby("section")["site"].transform("first")
    rows["site"] = np.where(site.isna(), -1 - rows["section"], pd.factorize(site, sort=True)[0])
    rules = {name: "mean" if values[name].dtype == float else "last" for name in values}
    return rows, values.groupby([keys["section"], keys["year"]]).agg(rules).reset_index(drop=True)


def _is_text(column: pd.Series) -> bool:
    values, unreadable = to_numbers(column)
    return unreadable.sum() > np.isfinite(values).sum()


def _numbers(frame: pd.DataFrame, name: str, notices: Notices) -> pd.Series:
    values, unreadable = to_numbers(frame[name])
    if unreadable.any():
        notices.add(
            NOT_A_NUMBER,
            f'{_place(frame, unreadable)}: "{frame[name][unreadable].iloc[0]}" in {name} is not a '
            "number, and is treated as empty. Correct it or clear it.",
            subject=name,
        )
    return pd.Series(values, frame.index)


def _labels(column: pd.Series) -> pd.Series:
    """Cells as text, in which 7 and 7.0 agree, and a blank is missing."""
    text = column.astype(str).str.strip().str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    return text.where(column.notna() & (text != ""))


def _text(column: pd.Series) -> pd.Series:
    """Words in one spelling, so that "Overlay." is not a kind of its own."""
    words = _labels(column).str.normalize("NFKC").str.casefold().str.rstrip(".")
    return words.where(words != "")


def _natural(label: str) -> list[str]:
    """An order in which km2 comes before km10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]


def _place(frame: pd.DataFrame, mask: np.ndarray) -> str:
    more = f" and {mask.sum() - 1} more" if mask.sum() > 1 else ""
    return f"{frame.attrs['source']}, line {frame.index[mask][0]}{more}"
