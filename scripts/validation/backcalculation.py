"""How often back-calculation is right. Each check returns a table."""

from typing import Any

import jax
import numpy as np
import pandas as pd

from ...datasets import Model, load_model, simulate
from ...datasets.model.cases import Cases
from ...datasets.synthetic.noise import add_noise
from ...datasets.synthetic.simulation import tabulate
from ...inversion import backcalculate
from ..benchmarks import synthetic
from ..commands.terminal import console, print_table
from ..papers.slab import example


def score(table: pd.DataFrame, truth: dict[str, np.ndarray]) -> pd.DataFrame:
    """For each column of `truth`: the median error, and how often the interval holds the truth."""
    rows = []
    for column, true in truth.items():
        stem = next(c.partition("_low")[0] for c in table if c.replace("_low", "") == column != c)
        low, high = (table[f"{stem}_{end}{column.removeprefix(stem)}"] for end in ("low", "high"))
        error = (table[column] - true).abs()
        rows.append(
            {
                "unknown": column,
                "median_error_pct": 100 * (error / true).median(),
                "coverage_pct": 100 * ((low <= true) & (true <= high)).mean(),
                "half_width_over_error": ((high - low) / 2 / true).median()
                / (error / true).median(),
            }
        )
    return pd.DataFrame(rows)


def unknown_values(model: Model, cases: Cases) -> dict[str, np.ndarray]:
    return {p.column: p.unit.from_si(cases[p.name]) for p in model.unknowns}


def convergence(solver: str, method: str, count: int = 500) -> float:
    """The percentage of random pavements whose exact basins give back every modulus within 1%."""
    random, within = np.random.default_rng(1), []
    for surface, least, share in (("asphalt", 0.075, 0.7), ("concrete", 0.15, 0.3)):
        keys, size = synthetic.road_keys(solver), round(share * count)
        keys["layers"][0] = {"name": "surface", "material": surface, "thickness": "200 mm"}
        model = load_model(keys | {"linear": True})
        values = {p.name: p.from_share(random.random(size)) for p in model.unknowns}
        values["surface.thickness"] = random.uniform(least, 0.35, size)
        values["base.thickness"] = random.uniform(0.1, 0.5, size)
        basins = simulate(model, values)
        table = backcalculate(model, basins, method=method, engineering=False).table
        errors = [abs(table[p.column] / table[f"input_{p.column}"] - 1) for p in model.unknowns]
        within.extend(np.max(errors, axis=0) < 0.01)
    return 100 * float(np.mean(within))


def slab(name: str, count: int = 1000) -> pd.DataFrame:
    """A packaged slab with its gauges alone, at moduli from anywhere in their ranges."""
    model = load_model({key: value for key, value in example(name).items() if key != "deflections"})
    cases = synthetic.random_cases(model, count)
    strains = add_noise(model, model.forward()(cases), np.random.default_rng(3))
    table = backcalculate(
        model, tabulate(model, cases, strains).filter(like="_ue"), method="solver"
    ).table
    return score(table, unknown_values(model, cases))


def histories(count: int = 300, peaks: bool = False, **settings: Any) -> pd.DataFrame:
    """Fits of traces or, for the same pavements and sensors, of `peaks`."""
    model, cases, traces = synthetic.histories(count, **settings)
    truth = {c: v for c, v in unknown_values(model, cases).items() if "master_curve" not in c}
    assert model.pavement is not None
    asphalt = model.pavement.layers(cases.by_name())[0]
    with jax.enable_x64():
        for hertz in (10, 25, 50):
            modulus = abs(np.asarray(asphalt.complex_modulus(2j * np.pi * hertz)))
            truth[f"asphalt_modulus_{hertz}hz_mpa"] = modulus / 1e6
    drops = synthetic.survey(model, cases) if peaks else traces
    result = backcalculate(model, drops, method="solver", history=not peaks, engineering=False)
    return score(result.table, truth)


def main() -> None:
    for solver in ("static", "dynamic"):
        for method in ("hybrid", "solver"):
            console.print(f"Within 1%, {solver}, {method}: {convergence(solver, method):.1f}%")
    checks = {
        "Full-scale slab": lambda: slab("slab"),
        "Laboratory slab": lambda: slab("laboratory"),
        "Histories, white noise": histories,
        "Histories, noise with a memory of 3 ms": lambda: histories(memory=3e-3),
        "Histories, twice the white noise": lambda: histories(relative=0.01, absolute="2 um"),
        "Peaks of the same pavements": lambda: histories(peaks=True),
    }
    for heading, check in checks.items():
        console.print(heading)
        print_table(check())
