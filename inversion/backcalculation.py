"""From measurements to moduli: the steps of a back-calculation, in order."""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ..datasets.errors import InputError, suggest
from ..datasets.model.model import Model
from ..datasets.model.survey import Measurements
from ..datasets.readers import read_measurements
from ..datasets.readers.cells.frames import read_table
from ..datasets.solvers.layered.solver import LayeredSolver
from ..datasets.storage.files import PathLike
from ..datasets.synthetic.generation import Progress
from ..datasets.synthetic.noise import drift
from ..surrogate.network.inverse import Network
from .checks.binding import Drops, bind
from .checks.screening import flag_gaps, screen_basins
from .checks.traces import with_traces
from .fitting.networks import default_network, propose, same_errors
from .fitting.solution import Solution, group_rows, solve
from .result import Result
from .road.review import design_values, review_road
from .tabulation import answer_columns, computed_columns, join, rms_misfit

METHODS = ("hybrid", "solver", "network")


def backcalculate(
    model: Model,
    measurements: Measurements | pd.DataFrame | PathLike,
    *,
    method: str = "hybrid",
    network: Network | None = None,
    history: bool = False,
    group: str | None = None,
    ignore: Sequence[str] = (),
    seating: int = 0,
    engineering: bool = True,
    progress: Progress | None = None,
) -> Result:
    """The model's unknowns for every row of the measurements, with 90% intervals and flags.

    Parameters
    ----------
    method
        "hybrid" refines a network's estimate with the solver. "solver" and "network" use one half.
    network
        One from `train`. By default one is trained for this model, and cached for the next run.
    history
        Fit whole time histories under the recorded load, instead of peaks.
    group
        A column. Rows with the same value in it are fitted together, for one set of unknowns.
    ignore
        Sensors to leave out, by column.
    seating
        The number of drops at each station that only bed the plate.
    engineering
        Add basin indices, corrected moduli, strains and remaining life, for a layered pavement.
    """
    if method not in METHODS:
        raise InputError(f'"{method}" is not a method. {suggest(method, METHODS)}')
    if method == "solver" and network is not None:
        raise InputError("The solver method uses no network. Leave it out, or use hybrid.")
    if network is not None and ignore:
        raise InputError("A network needs all its sensors. Leave out --ignore, or --network.")
    if method == "network" and group:
        raise InputError("A network takes one row at a time. Use --group with hybrid or solver.")
    if not isinstance(measurements, Measurements):
        measurements = _read(model, measurements, history)

    told = [parameter.name for parameter in network.task.inputs] if network else []
    drops = bind(model, measurements, [ignore] if isinstance(ignore, str) else ignore, told)
    layered = model.solver if isinstance(model.solver, LayeredSolver) else None
    seated = screen_basins(drops, seating) if layered else flag_gaps(drops)
    if history:
        # A network brings its own clock. Alone, it can find a delay only if it was trained to.
        known = network.schema if network else None
        delayed = not known or method == "hybrid" or known.parameters[-1].name == "sensors.delay"
        drops = with_traces(drops, measurements, known.time if known else (), delayed)
    model, labels = drops.model, _group_labels(drops, group, seated)
    _require_readings(drops, labels)
    solution, outside = _solve(drops, labels, method, network, progress)
    road = layered and review_road(drops, layered, solution, seated, labels, method != "network")

    measured = drops.measured
    if history:
        measured = measured - drift(model, measured, solution.computed)
    answers = answer_columns(drops, solution, rms_misfit(model, measured, solution.computed))
    drops.flags.add(outside, "outside the training range")
    answers["flags"] = drops.flags.text
    answers["solver"] = np.full(len(drops), model.facts["solver"], object)
    last, sections, assessment = computed_columns(model, solution.computed), None, None
    if road:
        answers, sections = road.moduli | answers | road.columns, road.rock
        if engineering and road.used.any():
            assessment, sections = design_values(drops, road, solution, answers)
            last = assessment.columns | last
    return Result(
        table=join(drops.table, answers, last),
        model=model,
        measurements=measurements,
        method=method,
        measured=measured,
        solution=solution,
        notes=drops.notes,
        cautions=drops.cautions,
        sections=sections,
        assessment=assessment,
    )


def _read(model: Model, source: pd.DataFrame | PathLike, history: bool) -> Measurements:
    if (options := model.solver.reading_options(model)) is not None:
        return read_measurements(source, histories=history, **options)
    if isinstance(source, str | os.PathLike):
        return Measurements(read_table(source), str(source))
    return Measurements(source)


def _group_labels(drops: Drops, group: str | None, seated: np.ndarray) -> np.ndarray | None:
    if group is None:
        return None
    if group not in drops.table:
        columns = map(str, drops.table.columns)
        raise InputError(f"There is no column {group} to group by. {suggest(group, columns)}")
    keys = list(dict.fromkeys([group, *drops.table.columns.intersection(["file", "lane"])]))
    # On a road, another file or lane is another place. On a slab it is only another log.
    keys = keys if isinstance(drops.model.solver, LayeredSolver) else [group]
    labels = drops.table.groupby(keys, dropna=False).ngroup().to_numpy()
    drops.notes.append(f"Rows with the same {' and '.join(keys)} share one set of unknowns.")
    alone = seated | drops.table[group].isna().to_numpy()
    return np.where(alone, -1 - np.arange(len(labels)), labels)


def _require_readings(drops: Drops, labels: np.ndarray | None) -> None:
    """Leave unsolved a fit that has lost so many readings that it has fewer than its unknowns."""
    readings = np.isfinite(drops.measured)
    counts = readings.sum(axis=1) * ~drops.flags.rejected
    if drops.model.time:
        counts = readings.reshape(len(drops), len(drops.model.sensors), -1).any(axis=-1).sum(axis=1)
    pooled = (
        counts if labels is None else pd.Series(counts).groupby(labels).transform("sum").to_numpy()
    )
    needed = min(2 if drops.model.time else len(drops.model.unknowns), len(drops.model.sensors))
    drops.flags.reject((counts == 0) | (pooled < needed), "too few working sensors")


def _solve(
    drops: Drops,
    labels: np.ndarray | None,
    method: str,
    network: Network | None,
    progress: Progress | None,
) -> tuple[Solution, np.ndarray]:
    """The solution, and the rows that lie outside the network's training range."""
    model, proposals, ends = drops.model, None, None
    outside = np.zeros(len(drops), bool)
    if method != "solver" and not drops.flags.rejected.all():
        if network:
            drops.notes.append(f"The network is {network.schema.source}.")
        network = network or default_network(drops, progress)
        (*estimate, outside), reasons = propose(network, drops, whole=method == "network")
        shares = [
            u.to_share(values)
            for u, values in zip(model.unknowns, np.transpose(estimate), strict=True)
        ]
        proposals, *ends = np.transpose(shares).clip(0, 1)
        if method == "network":
            drops.flags.reject(reasons != "", reasons)
            outside |= np.char.startswith(reasons.astype(str), "the network is for")
            if not same_errors(network, model):
                ends = None
                drops.cautions.append(
                    "The network was not trained with this model's noise and scatter, so its own "
                    "intervals would mislead. These are the solver's, around its estimates. Train "
                    "it on this model with noise, or use --method hybrid."
                )
        elif refused := np.count_nonzero((reasons != "") & ~drops.flags.rejected):
            reason = reasons[(reasons != "") & ~drops.flags.rejected][0]
            drops.notes.append(f"{refused:,} rows started from the solver, since {reason}.")

    groups = group_rows(np.flatnonzero(~drops.flags.rejected), labels)
    report = progress and partial(progress, "Fitting")
    solution = solve(
        model, drops.cases, drops.measured, groups, proposals, method != "network", report
    )
    if method == "network" and ends:
        solution = solution._replace(
            low=ends[0], high=ends[1], improbable=np.zeros(len(drops), bool)
        )
    return solution, outside
