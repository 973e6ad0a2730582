"""Synthetic roads and surveys, for benchmarks and validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...datasets import Model, Survey, load_model, read_measurements, simulate
from ...datasets.model.cases import Cases
from ...datasets.model.quantities import DURATION, FORCE, RADIUS
from ...datasets.synthetic.noise import add_noise
from ...datasets.synthetic.sampling import draw_cases
from ...datasets.synthetic.simulation import tabulate

OFFSETS = (0, 300, 600, 900, 1200, 1500, 1800)  # mm


def road_keys(solver: str, layers: int = 3, offsets: Sequence[int] = OFFSETS) -> dict[str, Any]:
    """The keys of a model file: asphalt, granular layers and a subgrade."""
    bases = [
        {"name": f"base{number or ''}", "material": "granular", "thickness": "300 mm"}
        | ({"modulus": "200 MPa"} if number else {})
        for number in range(layers - 2)
    ]
    return {
        "solver": solver,
        "load": {"force": "40 kN", "radius": "150 mm", "duration": "30 ms"},
        "sensors": {"offsets": [f"{offset} mm" for offset in offsets]},
        "layers": [
            {"material": "asphalt", "thickness": "200 mm"},
            *bases,
            {"material": "subgrade"},
        ],
    }


def road(solver: str, layers: int = 3, offsets: Sequence[int] = OFFSETS) -> Model:
    """That road for the classical analysis, whose linear layers also make its surveys."""
    return load_model(road_keys(solver, layers, offsets) | {"linear": True})


def random_cases(model: Model, count: int, seed: int = 0) -> Cases:
    """Cases from anywhere in the model's ranges, with its scatter."""
    return Cases.joined(draw_cases(model, count, seed, "random"))


def ordinary_cases(model: Model, count: int, seed: int = 0) -> Cases:
    """Cases along one road: a new usual pavement every 200 drops, and 15% scatter about it."""
    cases, random = random_cases(model, count, seed), np.random.default_rng([seed, 1])
    usual = {"asphalt": (1.5e9, 12e9), "base": (120e6, 600e6), "subgrade": (35e6, 200e6)}
    for layer, (low, high) in usual.items():
        middles = random.uniform(np.log(low), np.log(high), 1 + count // 200).repeat(200)[:count]
        cases[f"{layer}.modulus"][:] = np.exp(random.normal(middles, 0.15))
    return cases


def survey(model: Model, cases: Cases, seed: int = 0, bias: float = 0.0) -> pd.DataFrame:
    """What an FWD would report for `cases`: noise, and a standing `bias` on each sensor."""
    random = np.random.default_rng([seed, 2])
    readings = model.forward()(cases) * random.normal(1, bias, len(model.sensors))
    table = tabulate(model, cases, add_noise(model, readings, random))
    table = table.drop(columns=[RADIUS.column, DURATION.column], errors="ignore")
    table.insert(0, "station_m", 25.0 * np.arange(len(cases)))
    return table.round(1)


def load_levels(model: Model, count: int) -> pd.DataFrame:
    """A survey of `count` drops, with two at each of three loads at every station."""
    station, loads = np.arange(count) // 6, np.resize(np.repeat([27e3, 40e3, 55e3], 2), count)
    cases = ordinary_cases(model, station[-1] + 1).take(station)
    return survey(model, cases.with_values({FORCE.name: loads})).assign(station_m=25.0 * station)


def histories(
    count: int, seed: int = 0, memory: float = 0.0, **noise: Any
) -> tuple[Model, Cases, Survey]:
    """A viscoelastic road on rock: its model, true cases, and traces under a skewed pulse.

    The traces have each sensor's gain error and noise, which forgets over `memory` seconds.
    """
    keys: dict[str, Any] = {**road_keys("dynamic"), "bottom": "rigid", "linear": True}
    keys["sensors"]["noise"] = {"relative": 0.005, "absolute": "1 um"} | noise
    asphalt, base, subgrade = keys["layers"]
    for layer in (asphalt, base):
        layer["thickness"] = {"value": layer["thickness"], "cov": 0.02}
    asphalt["master_curve"] = {}
    subgrade |= {"thickness": {"min": "1 m", "max": "10 m"}, "damping": {"min": 0.005, "max": 0.1}}
    model, random = load_model(keys), np.random.default_rng([seed, 3])
    cases = random_cases(model, count, seed)
    for name, (low, high) in {
        "asphalt.master_curve.glassy": (20e9, 45e9),
        "asphalt.master_curve.time": (1e-3, 2),
        "base.modulus": (100e6, 800e6),
        "subgrade.modulus": (35e6, 250e6),
        "subgrade.thickness": (1.5, 7),
        "subgrade.damping": (0.01, 0.08),
    }.items():
        cases[name][:] = np.exp(random.uniform(np.log(low), np.log(high), count))

    time = np.arange(0, 0.08, 0.0005)
    load = 40e3 * np.sin(np.pi * np.clip((time - 0.004) / 0.032, 0, 1) ** 0.85) ** 2
    values = {parameter.name: cases[parameter.name] for parameter in model.varying()}
    table = simulate(model, values, history=True, pulse=(time, load))
    columns, sensor = [each.column for each in model.sensors], model.sensors[0]
    traces = table[columns].to_numpy().reshape(count, -1, len(columns))
    clock = table["time_ms"].to_numpy()[: traces.shape[1]] / 1000
    colour = np.linalg.cholesky(np.exp(-abs(clock - clock[:, None]) / (memory or 1e-9)))
    traces = traces * random.normal(1, sensor.relative_noise, (count, 1, len(columns)))
    traces += colour @ random.normal(0, 1e6 * sensor.absolute_noise, traces.shape)
    table[columns] = traces.reshape(-1, len(columns))
    return (
        model,
        cases,
        read_measurements(table[["case", "time_ms", "load_kn", *columns]], histories=True),
    )
