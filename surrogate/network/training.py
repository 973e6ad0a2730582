"""Training a network on a database."""

import math
from collections.abc import Sequence
from functools import partial

import jax
import numpy as np

from ...datasets.errors import InputError
from ...datasets.model.cases import Cases
from ...datasets.storage.files import PathLike
from ...datasets.synthetic.database import Database, open_database
from ...datasets.synthetic.generation import Progress
from ...datasets.synthetic.noise import add_noise
from ..mlp import MLP
from ..optimisers import LevenbergMarquardt, Optimiser, Samples
from .calibration import Calibration
from .encoding import Encoding
from .inverse import SHARE_SPREAD, Network, Task, predict_shares

MIN_SAMPLES = 50
MAX_LAYERS, MAX_UNITS = 16, 2048
_HELD_OUT = 0.2  # half to stop the training, half to calibrate the intervals
# A larger database is learnt a shard at a time, so that memory is bounded.
_SHARD = 32_768
_LEAST_GAIN = 0.05  # of the validation loss, for another shard to be worth learning
# A small database is repeated with fresh noise, so that the network cannot learn the noise.
_NOISY_SAMPLES = 6000


def train(
    database: Database | PathLike,
    optimiser: Optimiser | None = None,
    hidden: Sequence[int] | int = (15, 10),
    *,
    targets: Sequence[str] = (),
    inputs: Sequence[str] = (),
    noise: bool = True,
    seed: int = 0,
    progress: Progress | None = None,
) -> Network:
    """A network that finds the unknowns of `database` from its readings.

    Parameters
    ----------
    database
        From `generate` or `open_database`, or its path.
    optimiser
        `LevenbergMarquardt()` unless another is given.
    hidden
        The number of units in each hidden layer.
    targets
        The unknowns to find. By default, all that are not `inputs`.
    inputs
        Unknowns that will be known at a test, such as a thickness. The network is told them.
    noise
        Add the model's sensor noise to the readings (Yi et al. 2010, eq. 1). A network that never
        saw noise is useless on field data.
    seed
        Fixes the starting weights, the noise and the samples that are held out.
    progress
        Is called with the name of a stage, and the share of it that is done.
    """
    database = database if isinstance(database, Database) else open_database(database)
    hidden = [hidden] if isinstance(hidden, int) else list(hidden)
    targets, inputs = ([names] if isinstance(names, str) else names for names in (targets, inputs))
    task = _task(database, targets, inputs)
    if max(hidden, default=0) > MAX_UNITS or len(hidden) > MAX_LAYERS:
        raise InputError(f"Give at most {MAX_LAYERS} hidden layers of {MAX_UNITS:,} units each.")
    if seed < 0:
        raise InputError(f"The seed must be zero or more, not {seed}.")
    optimiser = optimiser or LevenbergMarquardt()
    random, key = np.random.default_rng(seed), jax.random.key(seed)
    shards = _shards(database, random)

    def observe(cases: Cases, readings: np.ndarray, copies: int = 1) -> tuple[Cases, np.ndarray]:
        if noise:
            cases, readings = cases.repeated(copies).flat(), np.tile(readings, (copies, 1))
            readings = add_noise(task.schema, readings, random)
        known = task.as_known(cases, random if noise else None)
        return known, task.per_load(readings, known)

    def samples(cases: Cases, readings: np.ndarray) -> Samples:
        wanted = (task.shares(task.targets, cases) - 0.5) / SHARE_SPREAD
        return Samples(task.network_inputs(encoding.apply(readings), cases), wanted)

    cases, readings = database.samples(shards[0])
    held = round(_HELD_OUT / 2 * len(cases))
    copies = math.ceil(_NOISY_SAMPLES / len(cases))
    stopping, calibrating, learning = (
        observe(cases.take(rows), readings[rows], copies)
        for rows in np.split(random.permutation(len(cases)), [held, 2 * held])
    )
    encoding = Encoding.learn(learning[1], traces=bool(task.schema.times))
    validation = samples(*stopping)
    mlp = MLP(validation.inputs.shape[1], tuple(hidden), len(task.targets), key)

    report = progress and partial(progress, "Training the network")
    best, curves = math.inf, []
    for number, shard in enumerate(shards):
        learning = observe(*database.samples(shard)) if number else learning
        fit = optimiser.fit(mlp, samples(*learning), validation, key, report)
        curves.append(np.column_stack([fit.training_loss, fit.validation_loss]))
        gain, best = 1 - fit.validation_loss.min() / best, min(best, fit.validation_loss.min())
        mlp = fit.model if gain > 0 else mlp
        if gain < _LEAST_GAIN:
            break  # more samples have nothing more to teach a network of this size

    share = predict_shares(mlp, samples(*calibrating).inputs).clip(0, 1)
    calibration = Calibration.learn(
        np.hstack([share, task.shares(task.inputs, calibrating[0])]),
        task.shares(task.targets, calibrating[0]) - share,
    )
    settings = {
        "optimiser": repr(optimiser),
        "hidden": list(hidden),
        "noise": noise,
        "seed": seed,
        "samples": len(database),
        "database": database.draw,
    }
    return Network(task, encoding, mlp, calibration, settings, np.concatenate(curves))


def _task(database: Database, targets: Sequence[str], inputs: Sequence[str]) -> Task:
    schema = database.schema
    if len(database) < MIN_SAMPLES:
        raise InputError(
            f"{database.path} has {len(database)} samples, and training needs at least "
            f"{MIN_SAMPLES}. Generate more; a few thousand is usual."
        )
    known = tuple(dict.fromkeys(schema[name] for name in inputs))
    sought = tuple(dict.fromkeys(schema[name] for name in targets))
    for parameter in (*known, *sought):
        if not parameter.unknown:
            raise InputError(
                f"{database.path}: {parameter.name} has no range, so it can be neither a target "
                "nor an input. Give it min and max in the model, and generate again."
            )
    sought = tuple(p for p in sought or schema.unknowns if p not in known)
    if not sought:
        raise InputError(
            f"{database.path} leaves nothing to find. Give a parameter min and max in the model, "
            "and do not name it as an input."
        )
    return Task(schema, sought, known)


def _shards(database: Database, random: np.random.Generator) -> list[list[slice]]:
    """The rows in shards that each span the whole database, which a grid holds in order."""
    count = math.ceil(len(database) / _SHARD)
    if count == 1:
        return [[slice(None)]]
    starts = random.permutation(np.arange(0, len(database), 64))
    return [[slice(at, at + 64) for at in np.sort(part)] for part in np.array_split(starts, count)]
