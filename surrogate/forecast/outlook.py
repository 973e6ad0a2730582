"""Forecasts for the coming years, with and without planned work, and what to repair first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...datasets.errors import InputError, suggest
from ...datasets.model.notices import Code, Notices, Severity
from .cases import MAX_HORIZON
from .forecaster import Forecaster, TargetModel
from .frames import Table
from .history import ConditionHistory, read_history
from .scales import GOOD

# An input is flagged when it lies outside the training range by this share of that range.
MARGIN = 0.05
# An older survey says little about a road that may have been rebuilt since, unrecorded.
STALE_YEARS = 5

NO_SURVEY = Code("no survey", Severity.FLAG, "The section has no survey to forecast from.")
STALE_SURVEY = Code("stale survey", Severity.FLAG, "The last survey is too old to forecast from.")
EXTRAPOLATED = Code(
    "extrapolated", Severity.FLAG, "The year is further ahead than training looked."
)
OUTSIDE_TRAINING = Code("outside training", Severity.FLAG, "A value is unlike those in training.")
UNKNOWN_CATEGORY = Code("unknown category", Severity.FLAG, "Training never saw this word.")
NO_MAINTENANCE = Code("no maintenance column", Severity.CAUTION)


@dataclass(frozen=True)
class Outlook:
    """The result of `forecast`. Values are in their target's own unit.

    Attributes
    ----------
    history
        The table that was forecast from.
    forecasts
        A row for each target, section and year, with the forecast, the low and high ends of its 90%
        interval, any grade, and flags.
    priorities
        A row for each target and section, ranked by when it needs work.
    thresholds
        The value at which a section needs work, for each target that has one.
    has_plan
        Whether any work is planned. If so, `forecasts` has planned_* columns too.
    notices
        Cautions, and the flags, whose rows are those of `forecasts`.
    """

    history: ConditionHistory
    forecasts: pd.DataFrame
    priorities: pd.DataFrame
    thresholds: Mapping[str, float]
    has_plan: bool
    notices: Notices


def forecast(
    forecaster: Forecaster,
    table: Table | Sequence[Table] | ConditionHistory,
    years: int = 5,
    *,
    plan: Table | None = None,
    join: Table | None = None,
    thresholds: Mapping[str, float] | None = None,
    motorway: bool = False,
) -> Outlook:
    """Forecast every section, with and without planned work, and rank them for maintenance.

    A section with no recent survey keeps its rows, with a flag in place of a forecast and a rank.

    Parameters
    ----------
    forecaster
        From `fit_forecaster` or `load_forecaster`.
    table
        The surveys so far, with the forecaster's columns: files, DataFrames, or the result of
        `read_history`. Rows after the latest survey are planned work.
    years
        How many years after the table's latest survey, from 1 to 30.
    plan, join
        Tables of planned work and of more features, as in `read_history`. They are not used if
        `table` has been read already.
    thresholds
        The value past which a section needs work, by target and in its unit. The default is 80 for
        an index that JTG 5210 grades, and otherwise none.
    motorway
        Whether PCI needs 92, not 90, to be excellent.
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

    notices = Notices()
    if not history.columns.maintenance:
        notices.add(
            NO_MAINTENANCE,
            "The table has no maintenance column. Any repairs in its past were learnt as "
            "normal behaviour, so poor sections may be forecast to improve.",
        )
    coming = range(now + 1, now + years + 1)
    planned = history.rows["work"].notna() & (history.rows["year"] > now)
    has_plan = bool(planned.any())
    forecasts, priorities = [], []
    for name, model in forecaster.targets.items():
        oldest = now - max(STALE_YEARS, model.leads[0])
        latest = _latest_surveys(history, name, now, oldest)
        cases = _cases(latest, coming)
        rows = _forecasts(model, history, cases, planned, motorway)
        flags = _survey_flags(cases, name, oldest)
        flags += _training_flags(model, history, cases)
        rows["flags"] = flags.by_row(len(rows))
        notices += flags.moved_down(sum(map(len, forecasts)))
        forecasts.append(rows)
        priorities.append(_ranked(model, latest, rows, limits.get(name), has_plan))
    every_forecast = pd.concat(forecasts, ignore_index=True)
    every_forecast["flags"] = every_forecast.pop("flags")  # last, whichever targets have grades
    return Outlook(
        history,
        forecasts=every_forecast,
        priorities=pd.concat(priorities, ignore_index=True),
        thresholds=limits,
        has_plan=has_plan,
        notices=notices,
    )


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

    It is `usable` if it is from the year `oldest` or later, and `current` if, besides, no work
    has been done since.
    """
    rows = history.rows.assign(row=history.rows.index, value=history.values[target])
    latest = rows[rows["value"].notna()].groupby("section")[["row", "year", "value"]].last()
    latest = latest.reindex(range(len(history.sections)))
    worked = rows[rows["work"].notna() & (rows["year"] <= now)].groupby("section")["year"].max()
    latest["usable"] = latest["year"] >= oldest
    latest["current"] = latest["usable"] & ~(worked.reindex(latest.index) > latest["year"])
    return latest.set_axis(history.sections)


def _cases(latest: pd.DataFrame, years: range) -> pd.DataFrame:
    """Each section's `latest` survey, once for each `forecast_year` among the `years`."""
    cases = latest.loc[latest.index.repeat(len(years))]
    return cases.assign(forecast_year=np.tile(years, len(latest)))


def _forecasts(
    model: TargetModel,
    history: ConditionHistory,
    cases: pd.DataFrame,
    planned: pd.Series,
    motorway: bool,
) -> pd.DataFrame:
    """The forecast of each case without work and, if any rows are `planned` work, with it."""
    year, usable = cases["forecast_year"].to_numpy(), cases["usable"].to_numpy()
    origin = cases["row"][usable].to_numpy(int)
    table = pd.DataFrame({"target": model.scale.name, "section": cases.index, "year": year})

    def predict(scenario: ConditionHistory) -> np.ndarray:
        found = np.full((3, len(table)), np.nan)
        found[:, usable] = model.predict(scenario, origin, year[usable])
        return found

    work = history.rows["work"]
    without_work = replace(history, rows=history.rows.assign(work=work.mask(planned)))
    scenarios = {"": predict(without_work)}
    if planned.any():
        works = history.rows[planned].set_index(["section", "year"])["work"]
        wanted = zip(history.sections.get_indexer(cases.index), year, strict=True)
        table["planned_work"] = works.reindex(list(wanted)).to_numpy()
        with_work = predict(history)
        # The effect of work that training never saw is unknown.
        unseen = history.rows["section"][planned & ~work.isin(model.vocabulary.work)]
        with_work[:, cases.index.isin(history.sections[unseen])] = np.nan
        scenarios["planned_"] = with_work
    for prefix, found in scenarios.items():
        table[[prefix + name for name in ("forecast", "low", "high")]] = found.T
        if model.scale.graded:
            table[prefix + "grade"] = model.scale.grades(found[0], motorway)
    return table


def _survey_flags(cases: pd.DataFrame, target: str, oldest: int) -> Notices:
    """Why some cases have no forecast."""
    flags, surveyed = Notices(), cases["year"].notna().to_numpy()
    flags.add(NO_SURVEY, f"no survey of {target}", subject=target, rows=~surveyed)
    words = f"last survey of {target} is before {oldest}, so survey it again"
    flags.add(STALE_SURVEY, words, subject=target, rows=surveyed & ~cases["usable"].to_numpy())
    return flags


def _training_flags(model: TargetModel, history: ConditionHistory, cases: pd.DataFrame) -> Notices:
    """The ways in which the cases that have a forecast differ from everything in training."""
    flags, usable = Notices(), np.flatnonzero(cases["usable"])
    origin = cases["row"].iloc[usable].to_numpy(int)
    lead = (cases["forecast_year"] - cases["year"]).to_numpy()[usable]
    longest = model.leads[1]
    flags.add(EXTRAPOLATED, f"extrapolated past year {longest}", rows=usable[lead > longest])

    latest = history.values.groupby(history.rows["section"]).ffill().iloc[origin]
    for name, (low, high) in model.seen.items():
        margin = MARGIN * (high - low)
        outside = ((latest[name] < low - margin) | (latest[name] > high + margin)).to_numpy()
        words = f"{name} outside the training range"
        flags.add(OUTSIDE_TRAINING, words, subject=name, rows=usable[outside])

    work = history.rows["work"]
    unseen = work.mask(work.isin(model.vocabulary.work)).groupby(history.rows["section"])
    unknown = {history.columns.maintenance or "": unseen.transform("last").iloc[origin]}
    for name, categories in model.vocabulary.categories.items():
        unknown[name] = latest[name].mask(latest[name].isin(categories))
    for name, column in unknown.items():
        for word, rows in column.groupby(column.to_numpy()).indices.items():
            flags.add(UNKNOWN_CATEGORY, f'unknown {name} "{word}"', subject=name, rows=usable[rows])
    return flags


def _ranked(
    model: TargetModel,
    latest: pd.DataFrame,
    forecasts: pd.DataFrame,
    threshold: float | None,
    has_plan: bool,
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

        def passes(values: pd.Series) -> pd.Series:
            return worse * (values - threshold) > 0

        def first_year(rows: pd.Series) -> pd.Series:
            years = forecasts[rows].groupby("section")["year"].min()
            return years.astype("Int64").reindex(table.index)

        already = table["last_year"].where(latest["current"] & passes(latest["value"]))
        worse_end = forecasts["low" if model.scale.falls else "high"]
        table["due_year"] = already.fillna(first_year(passes(forecasts["forecast"])))
        table["earliest_year"] = already.fillna(first_year(passes(worse_end)))
        if has_plan:  # counted from the section's last planned work
            last_work = forecasts.dropna(subset="planned_work").groupby("section")["year"].max()
            before_work = forecasts["year"] < forecasts["section"].map(last_work)
            due = passes(forecasts["planned_forecast"]) & ~before_work
            table["planned_due_year"] = first_year(due)
        order["due"] = table["due_year"].clip(lower=forecasts["year"].min() - 1)
    table["flags"] = sections["flags"].last()
    table = table.loc[order.sort_values(list(order)).index].rename_axis("section").reset_index()
    rank = pd.Series(table.index + 1, dtype="Int64")
    table.insert(0, "rank", rank.where(table["next_forecast"].notna()))
    table.insert(0, "target", model.scale.name)
    return table
