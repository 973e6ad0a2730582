"""Levenberg-Marquardt against scikit-learn's L-BFGS, and jellyfish search against a NumPy loop."""

import time
import warnings
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import jax
import numpy as np
from threadpoolctl import threadpool_limits

from ...datasets import generate, load_model
from ...datasets.synthetic.noise import add_noise
from ...surrogate.metrics import rmse
from ...surrogate.mlp import MLP
from ...surrogate.optimisers import Jellyfish, LevenbergMarquardt, Samples
from ...surrogate.scaling import Scaling
from .timing import Timing, cpu_seconds

HIDDEN = (15, 10)
# The road and the ranges of Yi et al. (2010).
ROAD = """
solver = "static"
load = { force = "40 kN", radius = "150 mm" }
sensors = { offsets = ["0 mm", "200 mm", "300 mm", "450 mm", "600 mm", "900 mm", "1500 mm"] }
[[layers]]
name = "asphalt"
material = "asphalt"
thickness = "300 mm"
modulus = { min = "150 MPa", max = "21 GPa" }
[[layers]]
name = "base"
material = "granular"
thickness = "400 mm"
modulus = { min = "150 MPa", max = "750 MPa" }
[[layers]]
name = "subgrade"
material = "subgrade"
modulus = { min = "35 MPa", max = "210 MPa" }
"""


def run() -> list[Timing]:
    """Times leave compiling aside. BLAS has one thread, which is the peers' least CPU time."""
    with threadpool_limits(1, "blas"):
        timings = [_jellyfish(samples) for samples in (512, 5120)]
        if find_spec("sklearn"):
            timings += [_training(2000, exact=True), _training(8000, exact=True)]
            timings += [_training(2000, exact=False), _training(8000, exact=False)]
    return timings


def _basins(count: int, exact: bool) -> tuple[Samples, Samples]:
    """Scaled training and validation samples, from static log deflections to log moduli.

    Noisy ones have 5% of scatter in the thicknesses, and the sensors' default noise.
    """
    with TemporaryDirectory() as folder:
        (path := Path(folder, "road.toml")).write_text(ROAD, encoding="utf-8")
        road = load_model(path)
        database = generate(road, count + count // 4, Path(folder, "road.h5"), exact=exact)
        cases, readings = database.samples()
    if not exact:
        readings = add_noise(database.schema, readings, np.random.default_rng(0))
    moduli = np.column_stack([cases[unknown.name] for unknown in database.schema.unknowns])
    inputs, targets = np.log(readings), np.log(moduli)
    inputs = Scaling.whiten(inputs[:count]).apply(inputs)
    targets = Scaling.standardise(targets[:count]).apply(targets)
    return Samples(inputs[:count], targets[:count]), Samples(inputs[count:], targets[count:])


def _training(count: int, exact: bool) -> Timing:
    """The time to come within 2% of the validation error at which L-BFGS converges."""
    from sklearn.neural_network import MLPRegressor

    training, validation = _basins(count, exact)
    peer = MLPRegressor(
        hidden_layer_sizes=HIDDEN,
        activation="tanh",
        solver="lbfgs",
        alpha=0,
        max_iter=50_000,
        max_fun=100_000,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):
        peer_seconds = cpu_seconds(lambda: peer.fit(training.inputs, training.targets), 1, False)
    peer_error = rmse(validation.targets.ravel(), peer.predict(validation.inputs).ravel())

    key = jax.random.key(0)
    model = MLP(training.inputs.shape[1], HIDDEN, training.targets.shape[1], key)
    LevenbergMarquardt(iterations=1).fit(model, training, validation, key)
    clock = [time.process_time()]
    fit = LevenbergMarquardt().fit(
        model, training, validation, key, lambda _: clock.append(time.process_time())
    )
    seconds, errors = np.array(clock[1:]) - clock[0], np.sqrt(fit.validation_loss)
    reached = np.flatnonzero(errors <= 1.02 * peer_error)
    return Timing(
        f"train to the peer's error, {count:,} {'exact' if exact else 'noisy'} basins",
        float(seconds[reached[0]]) if len(reached) else np.inf,
        "scikit-learn L-BFGS",
        peer_seconds,
        f"ends after {seconds[-1]:.1f} s with RMSE {errors.min():.2g} against {peer_error:.2g}",
    )


def _jellyfish(count: int) -> Timing:
    """The paper's search: a 10-21-1 network, 50 jellyfish and 1,000 iterations."""
    inputs = np.random.default_rng(0).normal(size=(count, 10))
    samples = Samples(inputs, np.sin(inputs[:, :3].sum(axis=1, keepdims=True)))
    key, optimiser = jax.random.key(0), Jellyfish(samples=count)
    model = MLP(10, (21,), 1, key)
    ours, theirs = [], []
    seconds = cpu_seconds(lambda: ours.append(float(optimiser.search(model, samples, key).cost)), 1)
    peer_seconds = cpu_seconds(lambda: theirs.append(_numpy_jellyfish(samples)), 1, False)
    note = f"MSE {ours[0]:.2f} against {theirs[0]:.2f}"
    return Timing(f"jellyfish search, {count:,} samples", seconds, "NumPy loop", peer_seconds, note)


def _numpy_jellyfish(samples: Samples, population: int = 50, iterations: int = 1000) -> float:
    """The least loss that the same search finds, written plainly, one jellyfish at a time."""

    def loss(weights: np.ndarray) -> float:
        hidden = np.tanh(samples.inputs @ weights[:210].reshape(10, 21) + weights[210:231])
        return np.mean((hidden @ weights[231:252] + weights[252] - samples.targets[:, 0]) ** 2)

    random = np.random.default_rng(0)
    swarm = random.uniform(-1, 1, (population, 253))
    costs = np.array([loss(weights) for weights in swarm])
    for iteration in range(1, iterations):
        for i in range(population):
            control = abs((1 - iteration / iterations) * (2 * random.random() - 1))
            if control >= 0.5:
                direction = swarm[costs.argmin()] - 3 * random.random() * swarm.mean(axis=0)
            elif random.random() > 1 - control:
                direction = 0.1 * 2
            else:
                j = random.integers(population)
                direction = np.sign(costs[i] - costs[j]) * (swarm[j] - swarm[i])
            moved = (swarm[i] + random.random(253) * direction + 1) % 2 - 1
            if (cost := loss(moved)) < costs[i]:
                swarm[i], costs[i] = moved, cost
    return costs.min()
