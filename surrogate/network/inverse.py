"""A trained inverse map, from readings to parameters, and its file."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np

from ...datasets.errors import InputError
from ...datasets.model.cases import Cases
from ...datasets.model.parameters import Parameter
from ...datasets.model.quantities import DELAY
from ...datasets.model.schema import Schema
from ...datasets.model.sensors import POSITION_TOLERANCE
from ...datasets.solvers.batching import batched
from ...datasets.storage.files import PathLike
from ...datasets.storage.hdf5 import (
    add_array,
    add_arrays,
    add_axis,
    create_store,
    open_store,
    read_arrays,
)
from ...datasets.synthetic.database import read_schema, write_schema
from ..mlp import MLP
from .calibration import Calibration
from .encoding import Encoding

# A uniform share of a range has this standard deviation.
SHARE_SPREAD = 12**-0.5
# A case is outside the training if its readings lie this much further out than any sample's, or
# if a target or an input is beyond its range by these shares of it.
_REACH, _TARGET_MARGIN, _INPUT_MARGIN = 1.2, 0.05, 0.001
# A known value is another than the network's if it differs by more than this share.
_SAME_VALUE = 2e-3


class Estimate(NamedTuple):
    """SI values with 90% intervals, as (case, target), and which cases are `outside` training."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    outside: np.ndarray


@dataclass(frozen=True)
class Task:
    """What a network is to find (`targets`) and is told (`inputs`), among a model's unknowns."""

    schema: Schema
    targets: tuple[Parameter, ...]
    inputs: tuple[Parameter, ...]

    def shares(self, parameters: tuple[Parameter, ...], cases: Cases) -> np.ndarray:
        """(case, parameter): where the `parameters` of `cases` lie in their ranges."""
        columns = [parameter.to_share(cases[parameter.name]) for parameter in parameters]
        return np.reshape(columns, (len(parameters), len(cases))).T

    def per_load(self, readings: np.ndarray, cases: Cases) -> np.ndarray:
        """The `readings` per unit of the load of `cases`, unless the load is to be found."""
        load = self.schema[self.schema.load] if self.schema.load else None
        if load is None or (load.unknown and load not in self.inputs):
            return readings
        return readings / cases[load.name][:, None]

    def as_known(self, cases: Cases, random: np.random.Generator | None) -> Cases:
        """Sampled `cases` as a tester knows them: without the scatter of what is uncertain.

        With `random`, an input such as a thickness is known with its usual error.
        """
        known: dict[str, Any] = {
            p.name: p.value for p in self.schema.parameters if p.value is not None
        }
        if random:
            for parameter in self.inputs:
                value, errors = cases[parameter.name], random.standard_normal(len(cases))
                known[parameter.name] = value + parameter.scatter(value) * errors.clip(-3, 3)
        return cases.with_values(known)

    def network_inputs(self, encoded: np.ndarray, cases: Cases) -> np.ndarray:
        """(case, input): the `encoded` readings, then the known inputs of `cases` at unit size."""
        return np.hstack([encoded, (self.shares(self.inputs, cases) - 0.5) / SHARE_SPREAD])


@dataclass(frozen=True)
class Network:
    """A network with all that it needs to be used safely. `settings` tell how it was trained."""

    task: Task
    encoding: Encoding
    mlp: MLP
    calibration: Calibration
    settings: dict[str, Any]
    losses: np.ndarray  # (step, training or validation)

    @property
    def schema(self) -> Schema:
        """The model that it was trained on."""
        return self.task.schema

    def estimate(self, readings: np.ndarray, cases: Cases | np.ndarray | None = None) -> Estimate:
        """Estimates from SI `readings` as (case, reading), kept inside the training ranges.

        `cases` is (case, parameter), and gives each one's load and other known inputs. Without
        it, they are those of the model that the network was trained on.
        """
        readings = np.atleast_2d(readings)
        if cases is None:
            if self.task.inputs:
                raise InputError(
                    f"This network must be told {self.task.inputs[0].name}. Give cases."
                )
            cases = self.schema.nominal_cases(len(readings))
        elif not isinstance(cases, Cases):
            cases = Cases(self.schema.names, np.asarray(cases, float))
        encoded = self.encoding.apply(self.task.per_load(readings, cases))
        raw = predict_shares(self.mlp, self.task.network_inputs(encoded, cases))
        share, given = raw.clip(0, 1), self.task.shares(self.task.inputs, cases)
        low, high = (share + self.calibration.margins(np.hstack([share, given]))).clip(0, 1)
        outside = np.linalg.norm(encoded, axis=1) > _REACH * self.encoding.reach
        outside |= (abs(raw - 0.5) > 0.5 + _TARGET_MARGIN).any(axis=1)
        outside |= (abs(given - 0.5) > 0.5 + _INPUT_MARGIN).any(axis=1)
        value, low, high = (
            np.column_stack(
                [p.from_share(u) for p, u in zip(self.task.targets, each.T, strict=True)]
            )
            for each in (share, np.minimum(low, share), np.maximum(high, share))
        )
        return Estimate(value, low, high, outside)

    def match(self, other: Schema) -> np.ndarray:
        """Where the network's readings lie among those of `other`. Raises unless it suits that."""
        own, mend = self.schema, f"Train a network for {other.source}."
        places = [
            next((i for i, found in enumerate(other.sensors) if sensor.same_as(found)), None)
            for sensor in own.sensors
        ]
        if None in places or len(own.sensors) != len(other.sensors) or own.times != other.times:
            raise InputError(
                f"{own.source} was trained for other sensors: {_sensors(own)}, "
                f"not {_sensors(other)}. {mend}"
            )
        for fact in own.facts | other.facts:
            if own.facts.get(fact) != other.facts.get(fact):
                raise InputError(
                    f"{own.source} was trained with {fact}: {own.facts.get(fact)}, but "
                    f"{other.source} has {other.facts.get(fact)}. {mend}"
                )
        # A delay of the sensors does not bear on the pavement, so a network may go without it.
        if differing := (set(own.names) ^ set(other.names)) - {DELAY.name}:
            raise InputError(f"Only one of the network and the model has {min(differing)}. {mend}")
        return (own.samples * np.array(places, int)[:, None] + np.arange(own.samples)).ravel()

    def mismatches(self, cases: Cases) -> dict[str, np.ndarray]:
        """For each known parameter but the load: the `cases` that differ from the training."""
        differing = {}
        for parameter in self.schema.parameters:
            if parameter.value is not None and parameter.name != self.schema.load:
                least = POSITION_TOLERANCE if parameter.unit.dimension == "length" else 0.0
                slack = max(least, _SAME_VALUE * abs(parameter.value))
                differing[parameter.name] = abs(cases[parameter.name] - parameter.value) > slack
        return differing

    def save(self, path: PathLike) -> None:
        """Write the network to `path`, as HDF5."""
        names = {
            "targets": json.dumps([p.name for p in self.task.targets]),
            "inputs": json.dumps([p.name for p in self.task.inputs]),
        }
        with create_store(path, "network", settings=json.dumps(self.settings), **names) as store:
            write_schema(store, self.schema)
            store.attrs["seed"] = self.settings["seed"]
            add_axis(store, "sensor", [sensor.column for sensor in self.schema.sensors])
            add_axis(store, "target", [p.column for p in self.task.targets])
            add_axis(store, "end", ["min", "max"])
            ranges = [p.unit.from_si(np.array(p.bounds)) for p in self.task.targets]
            add_array(store, "training_range", ["target", "end"], np.array(ranges))
            add_axis(store, "step", np.arange(len(self.losses)))
            add_axis(store, "set", ["training", "validation"])
            add_array(store, "loss", ["step", "set"], self.losses)
            add_arrays(store.create_group("layers"), self.mlp.layers)
            add_arrays(store.create_group("encoding"), self.encoding)
            add_arrays(store.create_group("calibration"), self.calibration)


def load_network(path: PathLike) -> Network:
    """The network that `Network.save` wrote to `path`."""
    with open_store(path, "network") as store:
        schema = read_schema(store, path)
        targets, inputs = (
            tuple(schema[name] for name in json.loads(store.attrs[role]))
            for role in ("targets", "inputs")
        )
        layers = read_arrays(store["layers"])
        *hidden, outputs = (len(layer) for layer in layers)
        shape = MLP(layers[0].shape[1] - 1, tuple(hidden), outputs, jax.random.key(0))
        return Network(
            Task(schema, targets, inputs),
            Encoding(*read_arrays(store["encoding"])),
            jax.tree.unflatten(jax.tree.structure(shape), layers),
            Calibration(*read_arrays(store["calibration"])),
            json.loads(store.attrs["settings"]),
            store["loss"][()],
        )


def predict_shares(mlp: MLP, inputs: np.ndarray) -> np.ndarray:
    """Where the network puts each target in its range, from 0 to 1 but not held there."""
    return 0.5 + SHARE_SPREAD * _run()(inputs, mlp)


@cache
def _run() -> Any:
    return batched(lambda inputs, mlp: mlp(inputs), chunk=512)


def _sensors(schema: Schema) -> str:
    kind = f" (histories of {1000 * schema.times[-1]:g} ms)" if schema.times else ""
    return ", ".join(sensor.column for sensor in schema.sensors) + kind
