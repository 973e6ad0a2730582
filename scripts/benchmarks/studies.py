"""Sobol indices with their errors, against SciPy's own bootstrap and SALib, on the same solver."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from scipy import stats

from ...datasets import Model, load_model, reliability, sensitivity, sweep
from ...inversion import identifiability
from .timing import Timing, cpu_seconds

ROAD = {
    "solver": "static",
    "load": {"force": "40 kN", "radius": "150 mm"},
    "sensors": {"offsets": [f"{offset} mm" for offset in (0, 200, 300, 450, 600, 900, 1500)]},
    "layers": [
        {"material": "asphalt", "thickness": {"min": "100 mm", "max": "300 mm"}},
        {"material": "granular", "thickness": {"min": "200 mm", "max": "500 mm"}},
        {"material": "subgrade"},
    ],
}
_BUILT = {
    f"{layer}.thickness": {"value": "200 mm", "cov": 0.05} for layer in ("asphalt", "granular")
}


def run() -> list[Timing]:
    """A three-layer road with five unknowns and seven sensors."""
    model, timings = load_model(ROAD), []
    for count in (1024, 16_384):
        job = f"Sobol indices and errors, {count:,} base samples"
        ours = cpu_seconds(lambda count=count: sensitivity(model, count))
        peers = {"SALib": _salib} if find_spec("SALib") else {}
        if count == 1024:  # The cost of its jackknife grows as the square.
            peers["scipy.stats.sobol_indices with its bootstrap"] = _scipy
        for name, peer in peers.items():
            theirs = cpu_seconds(lambda peer=peer, count=count: peer(model, count), 1)
            timings.append(Timing(job, ours, name, theirs, "both with our solver"))
        if not peers:
            timings.append(Timing(job, ours))
    jobs = {
        "sweep, 100,000 cases": lambda: sweep(model, 100_000),
        "reliability, 2,000 samples a source": lambda: reliability(model, values=_BUILT),
        "identifiability, with every change ranked": lambda: identifiability(model, values=_BUILT),
    }
    return timings + [Timing(job, cpu_seconds(work)) for job, work in jobs.items()]


def _readings(model: Model, shares: np.ndarray) -> np.ndarray:
    """(reading, case), for (unknown, case) shares of the ranges."""
    cases = model.nominal_cases().with_values(model.from_shares(shares.T))
    return model.forward()(cases).T


def _scipy(model: Model, count: int) -> None:
    inputs = [stats.uniform()] * len(model.unknowns)
    found = stats.sobol_indices(func=lambda x: _readings(model, x), n=count, dists=inputs)
    found.bootstrap(n_resamples=100)


def _salib(model: Model, count: int) -> None:
    names = [unknown.name for unknown in model.unknowns]
    problem = {"num_vars": len(names), "names": names, "bounds": [[0, 1]] * len(names)}
    shares = import_module("SALib.sample.sobol").sample(problem, count, calc_second_order=False)
    for reading in _readings(model, shares.T):
        import_module("SALib.analyze.sobol").analyze(problem, reading, calc_second_order=False)
