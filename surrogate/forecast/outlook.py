"""Forecasts for the coming years, with and without planned work, and what to repair first."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...datasets.errors import InputError, suggest
from .cases import MAX_HORIZON
from .forecaster import Forecaster, TargetModel
from .history import ConditionHistory, Table, read_history
from .scales import GOOD

# An input is flagged when it lies outside the training range by this share of that range.
MARGIN = 0.05
# An older survey says little about a road that may have been rebuilt since, unrecorded.
STALE_YEARS = 5


@dataclass(frozen=True)
class Outlook:
    """`forecasts` has a row for each target, section and year; `priorities` ranks the sections."""

    history: ConditionHistory
    forecasts: pd.DataFrame
    priorities: pd.DataFrame
    thresholds: Mapping[str, float]


def forecast(
    forecaster: Forecaster,
    table: Table | ConditionHistory,
    years: int = 5,
    *,
    plan: Table | None = None,
    join: Table | None = None,
    thresholds: Mapping[str, float] | None = None,
    motorway: bool = False,
) -> Outlook:
    """Forecast every section of `table` for the `years` after its latest survey.

    Planned work is given as later rows of the table, or in `plan`. A section needs work when a
    target passes its entry in `thresholds`, which is 80 for an index that JTG 5210 grades.
    A section with no recent survey keeps its rows, with a flag in place of a forecast and a rank.
    """
    if not 1 <= years <= MAX_HORIZON:
        raise InputError(f"Forecast from 1 to {MAX_HORIZON} years ahead, not {years}.")
    given = isinstance(table, ConditionHistory)
    history = table if given else read_history(table, forecaster.columns, join, plan)
    history = _renamed(history, forecaster)
    surveyed = history.values[list(forecaster.targets)].notna().any(axis=1)
    if not surveyed.any():
        raise InputError(f"{history.source}: no row has a survey. Give the sections' history too.")
    now = int(history.rows["year"][surveyed].max())
    limits = {name: GOOD for name, model in forecaster.targets.items() if model.scale.graded}
    limits |= thresholds or {}
    for name in limits.keys() - forecaster.targets.keys():
        raise InputError(f'"{name}" is not a target. {suggest(name, forecaster.targets)}')

    forecasts, priorities = [], []
    for name, model in forecaster.targets.items():
        latest = _latest_surveys(history, name, now, max(STALE_YEARS, model.leads[0]))
        rows = _forecasts(model, history, latest, range(now + 1, now + years + 1), motorway)
        forecasts.append(rows)
        priorities.append(_ranked(model, latest, rows, limits.get(name)))
    forecasts, priorities = (
        pd.concat(parts, ignore_index=True) for parts in (forecasts, priorities)
    )
    forecasts["flags"] = forecasts.pop("flags")
    return Outlook(history, forecasts, priorities, limits)


def _renamed(history: ConditionHistory, forecaster: Forecaster) -> ConditionHistory:
    """The history, with its targets and features named as the forecaster names them."""
    ours = [*forecaster.columns.targets, *(forecaster.columns.features or ())]
    if [name.casefold() for name in history.values] != [name.casefold() for name in ours]:
        raise InputError(f"{history.source}: read it with the forecaster's own columns.")
    for name in history.columns.categories:
        if name.casefold() not in map(str.casefold, forecaster.columns.categories):
            raise InputError(f"{history.source}: {name} holds text. Give numbers, as in training.")
    return replace(
        history, columns=forecaster.columns, values=history.values.set_axis(ours, axis=1)
    )


def _latest_surveys(history: ConditionHistory, target: str, now: int, oldest: int) -> pd.DataFrame:
    """For every section, the `row`, `year` and `value` of its last survey; NaN if it has none.

    It is `usable` if at most `oldest` years old; otherwise `flag` says why not. It is `current`
    if it is usable and no work has been done since.
    """
    rows = history.rows.assign(row=history.rows.index, value=history.values[target])
    latest = rows[rows["value"].notna()].groupby("section")[["row", "year", "value"]].last()
    latest = latest.reindex(range(len(history.sections)))
    worked = rows[rows["work"].notna() & (rows["year"] <= now)].groupby("section")["year"].max()
    latest["usable"] = latest["year"] >= now - oldest
    latest["current"] = latest["usable"] & ~(worked.reindex(latest.index) > latest["year"])
    stale = f"last survey of {target} is before {now - oldest}, so survey it again"
    latest["flag"] = np.where(latest["year"].isna(), f"no survey of {target}", stale)
    return latest.set_axis(history.sections)


def _forecasts(
    model: TargetModel,
    history: ConditionHistory,
    latest: pd.DataFrame,
    years: range,
    motorway: bool,
) -> pd.DataFrame:
    cases = latest.loc[latest.index.repeat(len(years))]
    year, known = np.tile(years, len(latest)), cases["usable"].to_numpy()
    origin = cases["row"][known].to_numpy(int)
    table = pd.DataFrame({"target": model.scale.name, "section": cases.index, "year": year})

    work = history.rows["work"]
    planned = work.notna() & (history.rows["year"] >= years[0])
    scenarios = {"": replace(history, rows=history.rows.assign(work=work.mask(planned)))}
    if planned.any():
        scenarios["planned_"] = history
        works = history.rows[planned].set_index(["section", "year"])["work"]
        wanted = zip(history.sections.get_indexer(cases.index), year, strict=True)
        table["planned_work"] = works.reindex(list(wanted)).to_numpy()
    for prefix, scenario in scenarios.items():
        found = np.full((3, len(table)), np.nan)
        found[:, known] = model.predict(scenario, origin, year[known])
        if prefix:  # the effect of work that training never saw is unknown
            unseen = history.rows["section"][planned & ~work.isin(model.vocabulary.work)]
            found[:, cases.index.isin(history.sections[unseen])] = np.nan
        table[[prefix + name for name in ("forecast", "low", "high")]] = found.T
        if model.scale.graded:
            table[prefix + "grade"] = model.scale.grades(found[0], motorway)
    flags = cases["flag"].to_numpy(object, copy=True)
    flags[known] = _flags(model, history, origin, year[known])
    return table.assign(flags=flags)


def _flags(
    model: TargetModel, history: ConditionHistory, origin: np.ndarray, year: np.ndarray
) -> np.ndarray:
    """For each case, the ways in which it differs from everything in training."""
    latest = history.values.groupby(history.rows["section"]).ffill().iloc[origin]
    lead = year - history.rows["year"].to_numpy()[origin]
    raised = {f"extrapolated past year {model.leads[1]}": lead > model.leads[1]}
    for name, (low, high) in model.seen.items():
        margin = MARGIN * (high - low)
        outside = (latest[name] < low - margin) | (latest[name] > high + margin)
        raised[f"{name} outside the training range"] = outside
    work = history.rows["work"]
    unseen = work.mask(work.isin(model.vocabulary.work)).groupby(history.rows["section"])
    unknown = {history.columns.maintenance or "": unseen.transform("last").iloc[origin]}
    for name, categories in model.vocabulary.categories.items():
        unknown[name] = latest[name].mask(latest[name].isin(categories))
    flags = np.full(len(origin), "", object)
    for flag, where in raised.items():
        flags[np.asarray(where)] += f"; {flag}"
    for name, words in unknown.items():
        flags[words.notna().to_numpy()] += [f'; unknown {name} "{word}"' for word in words.dropna()]
    return np.array([flag[2:] for flag in flags], object)


def _ranked(
    model: TargetModel, latest: pd.DataFrame, forecasts: pd.DataFrame, threshold: float | None
) -> pd.DataFrame:
    """The sections by the year in which they pass the threshold, and then by next year's state.

    Those with no forecast follow, unranked, with the worst last survey first.
    """
    sections, worse = forecasts.groupby("section", sort=False), -1 if model.scale.falls else 1
    table = pd.DataFrame(
        {
            "last_year": latest["year"].astype("Int64"),
            "last_value": latest["value"],
            "next_forecast": sections["forecast"].first(),
        }
    )
    state, last = (-worse * table[name] for name in ("next_forecast", "last_value"))
    order = pd.DataFrame({"due": 0, "state": state, "last": last})
    if threshold is not None:
        already = table["last_year"].where(
            latest["current"] & (worse * (latest["value"] - threshold) > 0)
        )
        crossings = {
            "due_year": "forecast",
            "earliest_year": "low" if model.scale.falls else "high",
            "planned_due_year": "planned_forecast",
        }
        for name, column in crossings.items():
            if column in forecasts:
                past = forecasts[worse * (forecasts[column] - threshold) > 0]
                if column == "planned_forecast":  # counted from the section's last planned work
                    worked = (
                        forecasts.dropna(subset="planned_work").groupby("section")["year"].max()
                    )
                    past = past[~(past["year"] < past["section"].map(worked))]
                table[name] = past.groupby("section")["year"].min().astype("Int64")
        for name in ("due_year", "earliest_year"):
            table[name] = already.fillna(table[name])
        order["due"] = table["due_year"].clip(lower=forecasts["year"].min() - 1)
    table["flags"] = sections["flags"].last()
    table = table.loc[order.sort_values(list(order)).index].rename_axis("section").reset_index()
    rank = pd.Series(table.index + 1, dtype="Int64")
    table.insert(0, "rank", rank.where(table["next_forecast"].notna()))
    table.insert(0, "target", model.scale.name)
    return table
