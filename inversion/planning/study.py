"""The identifiability study: what a planned test can tell, as tables and a report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...datasets.errors import InputError
from ...datasets.model.model import Model
from ...datasets.model.survey import Measurements
from ...datasets.output.pages import Block, show_number
from ...datasets.output.plots import COLOURS, Picture, new_figure, picture, plain
from ...datasets.studies.setting import Setting, require_samples, settle
from ...datasets.studies.study import Study, ratio, unit_columns
from ...datasets.synthetic.simulation import assemble_cases
from ..fitting.solution import Solution
from ..tabulation import is_loose
from .changes import KINDS, rank_changes
from .errors import is_linear, predict, prepared, rehearse, true_shares

MAX_DROPS = 50
MAX_FITS = 100_000
_USUAL_FITS = 2000


@dataclass(frozen=True, eq=False)
class Identifiability(Study):
    """`table` has a row for each unknown, and `changes` one for each change, with the best first.

    `sd` is the standard deviation to expect in an estimate, and `low` and `high` are the 90%
    interval that exact readings would get. `sd` is `linear_sd` where the fit is linear, and
    otherwise `fitted_sd`, the scatter of fits to simulated tests. `gain_pct` is how far a change
    lowers the geometric mean of the linear standard deviations.
    """

    title = "Identifiability"

    changes: pd.DataFrame

    def best(self, count: int = 1) -> pd.DataFrame:
        """The best `count` changes of each kind, among those that help at all."""
        helpful = self.changes[self.changes["gain_pct"] >= 0.05]
        return helpful.groupby("kind", sort=False).head(count)

    def headline(self) -> str:
        loose = self.table["unknown"][~self.table["identifiable"]]
        if loose.empty:
            return "Every unknown is identifiable."
        return f"Not identifiable: {', '.join(loose)}."

    def summary(self) -> pd.DataFrame:
        unknowns, table = self.model.unknowns, self.table

        def shown(role: str) -> list[str]:
            own = [table[role + p.unit.suffix].iloc[row] for row, p in enumerate(unknowns)]
            return [f"{show_number(v)} {p.unit.label}" for v, p in zip(own, unknowns, strict=True)]

        errors = np.where(table["identifiable"], shown("sd"), "not identifiable")
        summary = pd.DataFrame({"unknown": table["unknown"], "at": shown("value"), "sd": errors})
        percents = table.filter(["sd_pct", "fitted_sd_pct"]).where(table["identifiable"], axis=0)
        if "fitted_sd_pct" in table and table["fitted_sd_pct"].equals(table["sd_pct"]):
            percents = percents[["sd_pct"]]
        return summary.join(percents)

    def findings(self) -> dict[str, list[Block]]:
        best = self.best(5)
        about = (
            "Each row is one change to the test. Its gain is the fall in the geometric mean of the "
            "unknowns' standard deviations. changes.csv has every change that was tried."
        )
        return {
            "Errors to expect": [
                "These come from sensor noise and the uncertain parameters, with the model itself "
                "taken as right. results.csv also has the 90% interval that exact readings get.",
                self.table.filter(regex="^(unknown|identifiable)$|_pct$"),
            ],
            "What would help": [_gains(best), about, best.drop(columns="kind")]
            if len(best)
            else [],
        }


def identifiability(
    model: Model,
    count: int | None = None,
    *,
    values: Mapping[str, Any] | None = None,
    drops: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Identifiability:
    """The error that `backcalculate` would make in each unknown, and what would lessen it most.

    Parameters
    ----------
    count
        Fit this many simulated tests. By default 2,000 are, and only if the fit is not linear.
    values
        As for `sweep`, but an unknown stays unknown: its value is the truth to plan for. One
        without a value is taken at the middle of its range.
    drops
        SI arrays of the load's parameters, such as `load.x`, for drops that are fitted together.
    """
    drops = drops or {}
    # A load that the model leaves to the measurements may come from the drops.
    loads = {n: np.ravel(v)[0] for n, v in drops.items() if np.size(v) and model[n].value is None}
    setting = settle(model, loads | dict(values or {}))
    model, cases = _planned(setting, drops)
    fits = _USUAL_FITS if count is None else count
    require_samples(fits, 100, seed)
    if fits * len(cases) > MAX_FITS:
        raise InputError(f"At most {MAX_FITS:,} drops are simulated and fitted. Lower -n.")

    ready, notes = prepared(model, model.forward(cases)), setting.middles()
    expected = predict(ready, cases)
    if not np.isfinite(expected.sd).all():
        raise InputError(f"{model.source} has no finite reading at these values. State others.")
    scatters = {"sd": expected.sd[0], "linear_sd": expected.sd[0]}
    linear = is_linear(model, cases, expected.sd[0])
    if count is not None or not linear:
        scatters["fitted_sd"] = np.nanstd(rehearse(ready, cases, fits, seed).shares, axis=0, ddof=1)
    if not linear:
        scatters["sd"] = scatters["fitted_sd"]
        notes.append(
            f"sd is the scatter of {fits:,} simulated fits, since an unknown scatters too widely, "
            "or too near a bound, to trust a linear prediction. The gains are linear, and a guide."
        )
    table = _error_table(model, cases, expected, scatters)
    notes += model.solver.explain(model)
    return Identifiability(model, table, notes, _change_table(model, cases))


def _error_table(
    model: Model, cases: np.ndarray, expected: Solution, scatters: dict[str, np.ndarray]
) -> pd.DataFrame:
    unknowns, truth, slopes = model.unknowns, _truth(model, cases), _slopes(model, cases)
    low, high = (
        np.array([p.from_share(share) for p, share in zip(unknowns, end[0], strict=True)])
        for end in (expected.low, expected.high)
    )
    widest = np.max(list(scatters.values()), axis=0)
    units = [unknown.unit for unknown in unknowns]
    return pd.DataFrame(
        {
            "unknown": [unknown.name for unknown in unknowns],
            "identifiable": [not is_loose(p, sd) for p, sd in zip(unknowns, widest, strict=True)],
            **{
                f"{name}_pct": 100 * ratio(slopes * sd, abs(truth)) for name, sd in scatters.items()
            },
            **unit_columns(units, value=truth, sd=slopes * scatters["sd"], low=low, high=high),
        }
    )


def _change_table(model: Model, cases: np.ndarray) -> pd.DataFrame:
    ranked = rank_changes(model, cases)
    after = np.reshape([each.sd for each in ranked], (-1, len(model.unknowns)))
    columns = {
        "kind": [change.kind for change in ranked],
        "change": [change.words for change in ranked],
        "gain_pct": np.array([100 * change.gain for change in ranked]),
    }
    for unknown, sd in zip(model.unknowns, (after * _slopes(model, cases)).T, strict=True):
        columns[unknown.column_for("sd")] = sd / unknown.unit.size
    return pd.DataFrame(columns)


def _planned(setting: Setting, drops: Mapping[str, Any]) -> tuple[Model, np.ndarray]:
    """The model as it would be fitted, and the true values of its (drop, parameter) cases."""
    model = setting.ranged
    if not model.unknowns:
        raise InputError(
            f"{model.source} has no unknown to identify. Give a parameter a range, as in "
            'modulus = { min = "100 MPa", max = "35 GPa" }.'
        )
    if not model.sensors:
        model.forward()  # which says how to add them
    truth = {p.name: value for p, value in zip(model.parameters, setting.point, strict=True)}
    blank = pd.DataFrame(columns=[sensor.column for sensor in model.sensors])
    model = model.solver.adapt(model, Measurements(blank, model.source))
    for name in drops:
        if model[name].unknown or not model[name].of_load:
            raise InputError(
                f"{name} cannot differ between drops that are fitted together. Give only known "
                "values of the load."
            )
    cases, _ = assemble_cases(
        model, {p.name: truth[p.name] for p in model.parameters} | dict(drops)
    )
    if len(cases) > MAX_DROPS:
        raise InputError(f"There are {len(cases):,} drops. Plan at most {MAX_DROPS} together.")
    for unknown, share in zip(model.unknowns, true_shares(model, cases), strict=True):
        if not 1e-9 < share < 1 - 1e-9:
            raise InputError(
                f"{unknown.name} = {unknown.unit.show(truth[unknown.name])} is not inside its "
                f"range in {model.source}, so a fit could not find it. Widen the range."
            )
    return model, cases


def _truth(model: Model, cases: np.ndarray) -> np.ndarray:
    return cases[0, model.places(model.unknowns)]


def _slopes(model: Model, cases: np.ndarray) -> np.ndarray:
    """How fast each unknown grows with its share of the range, at its true value."""
    slopes = []
    for unknown, value in zip(model.unknowns, _truth(model, cases), strict=True):
        low, high = unknown.bounds or (1, 1)
        slopes.append(value * math.log(high / low) if unknown.log else high - low)
    return np.array(slopes)


def _gains(changes: pd.DataFrame) -> Picture:
    figure, (panel,) = new_figure(height=0.9 + 0.25 * len(changes))
    colours = [COLOURS[KINDS.index(kind)] for kind in changes["kind"]]
    panel.barh(range(len(changes)), changes["gain_pct"], color=colours)
    panel.set_yticks(range(len(changes)), map(plain, changes["change"]), size=9)
    panel.set(xlabel="gain (%)", ylim=(len(changes) - 0.5, -0.5))
    return picture(figure, "The best changes of each kind.")
