"""Rows of a table that sum up the others, such as a mean under the last drop."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...model.notices import Code, Notices, Severity
from ..channels import Channel, Role

SUMMARY_ROW = Code("summary row", Severity.REJECTION, "The row sums up others, and is no test.")

_STATISTIC = (
    r"mean|average|avg|ave|median|s\.?d|st(?:andar)?d?[. ]*dev\w*|std|variance|c\.?o?\.?v|"
    r"coef\w*\.? of var\w*|min|minimum|max|maximum|range|sum|total|count|"
    r"\d+(?:th)?[ %]*percentile|m[eé]dia|promedio|mediana|desvio(?: padr[aã]o)?|"
    r"desviaci[oó]n(?: \w+)?|m[ií]nimo|m[aá]ximo|moyenne|[eé]cart[- ]type|mittel(?:wert)?|"
    r"standardabweichung|gemiddelde?|среднее|平均值?|均值|标准差|变异系数|代表值|最大值|最小值|合计"
)
_SUMMARY = re.compile(
    rf" *(?:(?:overall|section|grand) )?(?:{_STATISTIC})(?: values?| of .*| ?\(.*\))?[ .:%=]*",
    re.IGNORECASE,
)


def summary_rows(channels: Sequence[Channel]) -> Notices:
    """A rejection for the rows that have a word such as "Mean" in place of a station or a drop."""
    places = [each for each in channels if each.role in (Role.STATION, Role.STATION_LABEL)]
    labels = [*places, *(each for each in channels if each.role is Role.DROP)]
    notices = Notices()
    for channel in dict.fromkeys([*labels, channels[0]]):
        for word in statistics_in(channel.values):
            rows = channel.values.eq(word).to_numpy(bool, na_value=False)
            # Elsewhere "Average" may be a rating, and "Max" a height of drop.
            if channel not in labels:
                unplaced = places[0].values.isna().to_numpy() if places else _is_footer(rows)
                rows = rows & unplaced
            words = f'"{word.strip()}" sums up other rows, and is not a test'
            notices.add(SUMMARY_ROW, words, rows=rows)
    return notices


def statistics_in(cells: pd.Series) -> list[str]:
    """The distinct `cells` that name a statistic, such as "Mean" or "Total"."""
    if pd.api.types.is_numeric_dtype(cells):
        return []
    # Most labels end in a digit, and no statistic does.
    texts = (cell for cell in cells.tolist() if isinstance(cell, str) and not cell[-1:].isdigit())
    return [text for text in dict.fromkeys(texts) if _SUMMARY.fullmatch(text)]


def _is_footer(rows: np.ndarray) -> bool:
    """Whether the masked `rows` are just one, below at least two others."""
    return bool(rows.sum() == 1 and rows.argmax() > 1)
