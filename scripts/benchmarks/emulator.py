"""A forward network's error and speed: `python -m pavinv.scripts.benchmarks.emulator [MODEL]`."""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ...datasets import Model, generate, load_model
from ...surrogate import emulate, train_forward
from ...surrogate.network.estimate import percent_errors
from . import synthetic
from .timing import Timing, cpu_seconds

_TIMED = 100_000  # cases of the network


def road(layers: int, wide: bool = False) -> Model:
    """A dynamic road with every modulus unknown and, if `wide`, all else that shapes a basin."""
    keys = synthetic.road_keys("dynamic", layers, (0, 200, 300, 450, 600, 900, 1200, 1500, 1800))
    for place, layer in enumerate(keys["layers"]):
        layer.pop("modulus", None)
        if wide:
            layer["poisson"] = {"min": 0.3, "max": 0.45} if place else {"min": 0.25, "max": 0.4}
        if wide and "thickness" in layer:
            low, high = (150, 450) if place else (75, 300)
            layer["thickness"] = {"min": f"{low} mm", "max": f"{high} mm"}
    if wide:
        keys["load"]["duration"] = {"min": "20 ms", "max": "35 ms"}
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
    pairs = zip(solver(cases).T, emulator(cases).T, strict=True)
    errors = [percent_errors(true, own, true.min(), true.max()) for true, own in pairs]
    median, p99 = np.quantile(errors, [0.5, 0.99])
    return Timing(
        f"forward network, {name}, one case of a batch",
        cpu_seconds(lambda: emulator(many)) / _TIMED,
        "the solver",
        cpu_seconds(lambda: solver(cases), repeats=1, warm_up=False) / tests,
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
) -> None:
    """Train a forward network at the defaults, and measure it. Times are CPU time."""
    name = str(model or f"{layers} layers")
    timing = measure(name, load_model(model) if model else road(layers, wide), count, tests)
    ours, solvers = 1e6 * timing.seconds, 1e6 * (timing.peer_seconds or 0)
    print(f"{timing.job}: {ours:.2g} µs, against the solver's {solvers:,.0f} µs\n{timing.note}")


if __name__ == "__main__":
    typer.run(main)
