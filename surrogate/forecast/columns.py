"""What the columns of an agency's table mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...datasets.errors import InputError, option
from ...datasets.model.notices import Code, Notices, Severity
from .frames import find_column, is_text, labels_in, match_column, words_in

MAX_FEATURES, MAX_CATEGORIES = 200, 40
# A number with its unit, such as 977 mm or 2,3 t/m3.
QUANTITY = r"[-+]?\d[\d.,]* ?\D+\d?"

UNIT_IN_CELLS = Code("unit in cells", Severity.CAUTION)
TOO_MANY_CATEGORIES = Code("too many categories", Severity.CAUTION)


@dataclass(frozen=True)
class Columns:
    """What the table's columns mean. Names match whatever their letter case.

    Attributes
    ----------
    section
        The column that names the road section, or several that do so together. The site is one of
        them wherever two sites use one name.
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

    section: str | Sequence[str]
    time: str
    targets: Sequence[str]
    site: str | None = None
    maintenance: str | None = None
    traffic: str | None = None
    features: Sequence[str] | None = None
    categories: Sequence[str] = ()

    @property
    def section_key(self) -> tuple[str, ...]:
        """The columns that together name a section."""
        return (self.section,) if isinstance(self.section, str) else tuple(self.section)


def optional_column(frame: pd.DataFrame, name: str | None, default: str) -> str:
    """The column called `name`, or else `default` if the table has it. "" stands for none."""
    if name is None:
        return match_column(frame, default) or ""
    return find_column(frame, name) if name else ""


def resolve(frame: pd.DataFrame, columns: Columns, notices: Notices) -> Columns:
    """The columns as the table spells them, with every default filled in."""
    source = frame.attrs["source"]
    key = tuple(find_column(frame, name) for name in columns.section_key)
    time = find_column(frame, columns.time)
    asked = [columns.targets] if isinstance(columns.targets, str) else columns.targets
    targets = tuple(dict.fromkeys(find_column(frame, name) for name in asked))
    site = optional_column(frame, columns.site, "site")
    work = optional_column(frame, columns.maintenance, "maintenance")
    if not targets or time in key or {*key, time, site, work} & set(targets):
        raise InputError(f"{source}: give different columns as the section, time and target.")
    traffic = columns.traffic and find_column(frame, columns.traffic)
    named = [*(frame.columns if columns.features is None else columns.features), traffic]
    elsewhere = f"If it is in another table, give that as {option('join')}."
    features = list(dict.fromkeys(find_column(frame, name, elsewhere) for name in named if name))
    features = [name for name in features if name not in (*key, time, site, work, *targets)]
    categories = {find_column(frame, name) for name in columns.categories}
    for name in [name for name in features if name not in categories and is_text(frame[name])]:
        categories.add(name)
        cells = labels_in(frame[name]).dropna()
        if cells.str.fullmatch(QUANTITY).mean() > 0.5:
            notices.add(
                UNIT_IN_CELLS,
                f'{source}: {name} holds text such as "{cells.iloc[0]}", so it is not read as '
                "numbers. If it is a quantity, take the unit out of its cells.",
                subject=name,
            )
    for name in [name for name in features if name in categories and columns.features is None]:
        if words_in(frame[name]).nunique() > MAX_CATEGORIES:
            features.remove(name)
            notices.add(
                TOO_MANY_CATEGORIES,
                f"{source}: {name} has over {MAX_CATEGORIES} categories, and is not used.",
                subject=name,
            )
    for name in filter(None, (*targets, traffic)):
        if name in categories or is_text(frame[name]):
            raise InputError(
                f'{source}: {name} holds text such as "{frame[name].dropna().iloc[0]}". '
                "Give a column of numbers."
            )
    if len(features) > MAX_FEATURES:
        raise InputError(f"{source}: name at most {MAX_FEATURES} of its columns as features.")
    text = tuple(name for name in features if name in categories)
    return Columns(
        key[0] if len(key) == 1 else key,
        time,
        targets,
        site=site,
        maintenance=work,
        traffic=traffic,
        features=tuple(features),
        categories=text,
    )
