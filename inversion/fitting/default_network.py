"""The network that is made for a survey when the user gives none, and kept for the next."""

import math
from contextlib import suppress

import numpy as np

from ...datasets.errors import InputError
from ...datasets.model.model import Model
from ...datasets.model.quantities import DURATION, RADIUS
from ...datasets.storage.cache import cache_entry, training_lock, trim_cache
from ...datasets.storage.fingerprints import code_fingerprint
from ...datasets.synthetic.generation import Progress, generate
from ...datasets.synthetic.sources import sampling_code
from ...surrogate.network.inverse import Network, load_inverse
from ...surrogate.network.training import train
from ..problem import Problem

SAMPLES = 8192
_SAME_PULSE = 1.001  # the longest over the shortest
_RANGE_NOTCH = 1.25  # a factor
_TRAINING_CODE = (
    "datasets/synthetic/database.py",
    "datasets/synthetic/noise.py",
    "surrogate/*.py",
    "surrogate/network/*.py",
    "surrogate/optimisers/*.py",
)


def default_network(problem: Problem, progress: Progress | None = None) -> Network:
    """A network for the model and sensors of `problem`: from the cache, or else trained into it."""
    model, inputs = _training_model(problem)
    name = model.fingerprint(inputs, SAMPLES, sampling_code(model), training_code())
    with training_lock(name):
        path = cache_entry("networks", f"{name}.h5")
        with suppress(InputError):  # not made yet, or damaged
            return load_inverse(path)
        database = cache_entry("databases", path.name)
        try:
            samples = generate(model, SAMPLES, database, progress=progress)
        except InputError:  # if it is damaged, this mends it, and any other error comes again
            database.unlink(missing_ok=True)
            samples = generate(model, SAMPLES, database, progress=progress)
        network = train(samples, inputs=inputs, progress=progress)
        with suppress(OSError):  # keeping it is only a saving
            path.unlink(missing_ok=True)
            network.save(path)
            network = load_inverse(path)
    trim_cache()
    return network


def training_code() -> str:
    """A fingerprint of the code that turns a database into a network."""
    return code_fingerprint(*_TRAINING_CODE, without=("surrogate/network/evaluation.py",))


def _training_model(problem: Problem) -> tuple[Model, list[str]]:
    """The model at the survey's own values. Those that vary by row become the network's inputs.

    Values are rounded, so that the next survey of the same kind finds the network in the cache.
    """
    model, inputs = problem.model, []
    for parameter in (each for each in model.parameters if each.measured and not each.unknown):
        values = problem.cases[parameter.name][problem.posed]
        if not (values := values[parameter.possible(values)]).size:
            continue  # a layer that no station has
        low, usual, high = np.quantile(values, [0, 0.5, 1], method="nearest").tolist()
        if parameter.name == model.load:
            usual = parameter.value or _round_load(usual)
        elif parameter.name == DURATION.name and model.times:
            usual = round(usual, 3)  # traces are converted to this pulse
        elif parameter.name == DURATION.name and high < _SAME_PULSE * low:
            usual = round(usual, 6)
        elif low < high and parameter.name != RADIUS.name:  # a plan for each radius would be slow
            bounds = np.clip(_outward(low, high, parameter.log), *parameter.limits)
            model = model.changed(parameter.name, value=None, bounds=tuple(bounds.tolist()))
            inputs.append(parameter.name)
            continue
        model = model.changed(parameter.name, value=usual)
    return model, inputs


def _round_load(force: float) -> float:
    """The nearest of 10 kN times the powers of √2."""
    return 1e4 * 2 ** (round(2 * math.log2(force / 1e4)) / 2)


def _outward(low: float, high: float, log: bool) -> np.ndarray:
    """Round numbers around a range. On a log scale they leave room for a thickness's error."""
    if log:
        below, above = math.log(low, _RANGE_NOTCH), math.log(high, _RANGE_NOTCH)
        return _RANGE_NOTCH ** np.array([math.floor(below) - 1, math.ceil(above) + 1])
    notch = 2.0 ** math.floor(math.log2((high - low) / 4))
    return notch * np.array([math.floor(low / notch), math.ceil(high / notch)])
