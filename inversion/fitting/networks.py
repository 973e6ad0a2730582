"""A network's estimates for a survey, and the default network that is made and kept for it."""

import math
from dataclasses import replace

import numpy as np
from filelock import FileLock

from ...datasets.errors import InputError
from ...datasets.model.model import Model
from ...datasets.storage.cache import cache_folder
from ...datasets.synthetic.generation import Progress, generate
from ...surrogate.network.inverse import Estimate, Network, load_network
from ...surrogate.network.training import train
from ..checks.binding import Drops
from ..checks.traces import under_standard_pulse

SAMPLES = 8192


def default_network(drops: Drops, progress: Progress | None = None) -> Network:
    """A network for these drops' model and sensors: from the cache, or else trained into it."""
    model, inputs = _training_model(drops)
    name = model.fingerprint(inputs, SAMPLES)
    folder = cache_folder() / "networks"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.h5"
    with FileLock(folder / f"{name}.lock"):
        try:
            return load_network(path)
        except InputError:  # not made yet, or damaged
            database = cache_folder() / "databases" / path.name
            samples = generate(model, SAMPLES, database, overwrite=True, progress=progress)
            train(samples, inputs=inputs, progress=progress).save(path)
            return load_network(path)


def _training_model(drops: Drops) -> tuple[Model, list[str]]:
    """The model at the survey's own values. Those that vary by row become the network's inputs.

    Values are rounded, so that the next survey of the same kind finds the network in the cache.
    """
    model, inputs = drops.model, []
    for parameter, values in zip(
        model.parameters, drops.cases[~drops.flags.rejected].T, strict=False
    ):
        if parameter.unknown or not parameter.measured:
            continue
        if not (values := values[parameter.possible(values)]).size:
            continue  # a layer that no station has
        low, usual, high = np.quantile(values, [0, 0.5, 1], method="nearest").tolist()
        if parameter.name == model.load:
            usual = parameter.value or 2 ** (round(2 * math.log2(usual / 1e4)) / 2) * 1e4
        elif parameter.name == "load.duration" and (model.time or high < 1.001 * low):
            usual = round(usual, 3 if model.time else 6)
        elif low < high and parameter.name != "load.radius":  # a plan for each would be slow
            bounds = np.clip(_outward(low, high, parameter.log), *parameter.limits)
            model = model.changed(parameter.name, value=None, bounds=tuple(bounds.tolist()))
            inputs.append(parameter.name)
            continue
        model = model.changed(parameter.name, value=usual)
    return model, inputs


def _outward(low: float, high: float, log: bool) -> np.ndarray:
    """Round numbers around a range. On a log scale they leave room for a thickness's error."""
    if log:
        return 1.25 ** np.array(
            [math.floor(math.log(low, 1.25)) - 1, math.ceil(math.log(high, 1.25)) + 1]
        )
    notch = 2.0 ** math.floor(math.log2((high - low) / 4))
    return notch * np.array([math.floor(low / notch), math.ceil(high / notch)])


def same_errors(network: Network, model: Model) -> bool:
    """Whether the network was trained with the noise and the scatter that `model` states."""
    sensors = [
        (own.relative_noise, own.absolute_noise) == (other.relative_noise, other.absolute_noise)
        for own in network.schema.sensors
        for other in filter(own.same_as, model.sensors)
    ]
    scatters = [
        (own.cov, own.sd) == (model[own.name].cov, model[own.name].sd)
        for own in network.schema.parameters
        if not model[own.name].unknown
    ]
    return network.settings["noise"] and all(sensors + scatters)


def propose(network: Network, drops: Drops, whole: bool) -> tuple[Estimate, np.ndarray]:
    """The network's estimate of each unknown, and for each row the reason if it has none.

    Unless it must give the `whole` answer, an unknown that it lacks starts at mid-range.
    """
    model = drops.model
    order, places = network.match(model)
    targets = [target.name for target in network.task.targets]
    if whole and (lacking := [each.name for each in model.unknowns if each.name not in targets]):
        raise InputError(
            f"{network.schema.source} does not estimate {', '.join(lacking)}, which "
            f"{model.source} leaves unknown. Give that a value, or train a network for it."
        )
    cases, measured = drops.cases[:, places], drops.measured
    reasons = np.full(len(drops), "", object)
    strangers = network.strangers(cases)
    if model.time:
        standard = replace(model, parameters=network.schema.parameters)
        loads = drops.cases[:, len(model.parameters) :]
        measured = under_standard_pulse(standard, np.hstack([cases, loads]), measured)
        strangers[:, network.schema.index("load.duration")] = False
    for parameter, differs in zip(network.schema.parameters, strangers.T, strict=True):
        reasons[differs] = f"the network is for {parameter.name} = {parameter.describe()}"
        if parameter.name == "load.radius" and differs[~drops.flags.rejected].all():
            raise InputError(
                f"{network.schema.source} is for another plate: {reasons[differs][0]}."
            )
    for parameter, values in zip(network.schema.parameters, cases.T, strict=True):
        reasons[values < parameter.limits[0]] = "the network needs every layer"
    reasons[np.isnan(measured).any(axis=1)] = "the network needs every sensor"

    rows = np.flatnonzero((reasons == "") & ~drops.flags.rejected)
    values, outside = (
        np.full((3, len(drops), len(model.unknowns)), np.nan),
        np.zeros(len(drops), bool),
    )
    if rows.size:
        *found, outside[rows] = network.estimate(measured[rows][:, order], cases[rows])
        for axis, unknown in enumerate(model.unknowns):
            values[:, rows, axis] = unknown.from_share(0.5)
            if unknown.name in targets:
                values[:, rows, axis] = np.array(found)[..., targets.index(unknown.name)]
    value, low, high = values
    return Estimate(value, low, high, outside), reasons
