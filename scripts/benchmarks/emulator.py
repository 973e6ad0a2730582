"""A forward network's error and speed: `python -m pavinv.scripts.benchmarks.emulator [MODEL]`."""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from joblib import parallel_config

from ...datasets import Model, generate, load_model
from ...datasets.solvers.layered.defaults import STRESS_LAWS
from ...surrogate import emulate, train_forward
from ...surrogate.network.estimate import percent_errors
from . import synthetic
from .timing import Timing, cpu_seconds

_TIMED = 100_000  # cases of the network


def road(layers: int, wide: bool = False, stress_dependent: bool = False) -> Model:
    """A dynamic road with every modulus unknown and, if `wide`, all else that shapes a basin.

    If it is `stress_dependent`, its unbound layers have their materials' usual laws.
    """
    keys = synthetic.road_keys("dynamic", layers, (0, 200, 300, 450, 600, 900, 1200, 1500, 1800))
    for place, layer in enumerate(keys["layers"]):
        layer.pop("modulus", None)
        if stress_dependent and place:
            layer |= STRESS_LAWS[layer["material"]]
        if wide:
            layer["poisson"] = {"min": 0.3, "max": 0.45} if place else {"min": 0.25, "max": 0.4}
        if wide and "thickness" in layer:
            low, high = (150, 450) if place else (75, 300)
            layer["thickness"] = {"min": f"{low} mm", "max": f"{high} mm"}
    if wide:
        keys["load"]["duration"] = {"min": "20 ms", "max": "35 ms"}
    if stress_dependent:
        keys["load"]["force"] = {"min": "25 kN", "max": "75 kN"}
    return load_model(keys)


def measure(name: str, model: Model, count: int = 4000, tests: int = 2000) -> Timing:
    """Train at the defaults on `count` samples, and compare with the solver on `tests` others."""
    with tempfile.TemporaryDirectory() as folder:
        database = generate(model, count, Path(folder, "samples.h5"))
        start = time.process_time()
        network = train_forward(database)
        training = time.process_time() - start
    solver, emulator = model.forward(), emulate(network, model).forward()
    cases, many = (synthetic.random_cases(model, size, seed=1) for size in (tests, _TIMED))
    # The solver is compiled by now. It starts no processes, whose CPU time would go uncounted.
    with parallel_config(backend="sequential"):
        start = time.process_time()
        truth = solver(cases)
        solving = time.process_time() - start
    settled = np.isfinite(truth).all(axis=1)
    pairs = zip(truth[settled].T, emulator(cases)[settled].T, strict=True)
    errors = [percent_errors(true, own, true.min(), true.max()) for true, own in pairs]
    median, p99 = np.quantile(errors, [0.5, 0.99])
    return Timing(
        f"forward network, {name}, one case of a batch",
        cpu_seconds(lambda: emulator(many)) / _TIMED,
        "the solver",
        solving / tests,
        f"{len(network.inputs)} inputs, {count:,} samples, {network.mlp.size:,} weights, trained "
        f"in {training:.0f} s; median error {median:.2g}%, 99th percentile {p99:.2g}%",
    )


def run() -> list[Timing]:
    """Roads of three and four layers."""
    return [measure(f"{layers} layers", road(layers)) for layers in (3, 4)]


def main(
    model: Annotated[Path | None, typer.Argument(help="A model file. [default: a road]")] = None,
    count: Annotated[int, typer.Option("--samples", "-n", help="To train on.")] = 4000,
    tests: Annotated[int, typer.Option(help="Further samples to compare on.")] = 2000,
    layers: Annotated[int, typer.Option(min=3, help="Of the default road.")] = 4,
    wide: Annotated[bool, typer.Option(help="Range its thicknesses, ratios and pulse.")] = False,
    stress_dependent: Annotated[bool, typer.Option(help="Give it k1, k2 and k3.")] = False,
) -> None:
    """Train a forward network at the defaults, and measure it. Times are CPU time."""
    name = str(model or f"{layers} layers")
    loaded = load_model(model) if model else road(layers, wide, stress_dependent)
    timing = measure(name, loaded, count, tests)
    ours, solvers = 1e6 * timing.seconds, 1e6 * (timing.peer_seconds or 0)
    print(f"{timing.job}: {ours:.2g} µs, against the solver's {solvers:,.0f} µs\n{timing.note}")


if __name__ == "__main__":
    typer.run(main)
