"""Generating, training and fitting on a GPU, beside the CPU and checked against it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

from ...datasets import Model, generate, load_model, read_measurements
from ...inversion import backcalculate
from ...surrogate import LevenbergMarquardt, evaluate, train
from ..papers.slab import example
from . import synthetic
from .timing import Timing


def run() -> list[Timing]:
    """Wall time, compiling aside. Nothing is timed unless JAX sees an accelerator."""
    if jax.default_backend() == "cpu":
        return []
    with tempfile.TemporaryDirectory() as folder:
        code = f"from {__name__} import measure; measure({str(Path(folder, 'cpu'))!r})"
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | {"JAX_PLATFORMS": "cpu"}, check=True
        )
        ours, theirs = (
            measure(str(Path(folder, "gpu"))),
            dict(np.load(Path(folder, "cpu", "all.npz"))),
        )
    timings = []
    for job, numbers in ours.items():
        other = theirs[job]
        gap = np.nanquantile(abs(numbers[1:] - other[1:]) / abs(other[1:]), [0.5, 1])
        note = "wall time; results differ by a median {:.0e}, at most {:.0e}".format(*gap)
        timings.append(Timing(job, numbers[0], f"{os.cpu_count()} CPU cores", other[0], note))
    return timings


def measure(folder: str) -> dict[str, np.ndarray]:
    """For each job, its seconds and then its results. They are also saved in `folder`."""
    dynamic, static = synthetic.road("dynamic"), synthetic.road("static")
    slab, path = load_model(example("slab")), Path(folder, "database.h5")
    learn = generate(dynamic, 32_768, Path(folder, "learn.h5"))
    surveys = {
        model.solver.name: read_measurements(
            synthetic.survey(model, synthetic.ordinary_cases(model, count))
        )
        for model, count in ((dynamic, 10_000), (static, 100_000))
    }

    def generating(model: Model, count: int) -> np.ndarray:
        path.unlink(missing_ok=True)
        return generate(model, count, path).read()[1]

    def fitting(model: Model) -> np.ndarray:
        result = backcalculate(
            model, surveys[model.facts["solver"]], method="solver", engineering=False
        )
        return result.table[[unknown.column for unknown in model.unknowns]].to_numpy()

    def training(hidden: tuple[int, ...]) -> np.ndarray:
        network = train(learn, LevenbergMarquardt(iterations=60), hidden)
        return evaluate(network, learn).metrics["mape"].to_numpy()

    jobs: dict[str, Callable[[], np.ndarray]] = {
        "`generate`, 300,000 dynamic basins": lambda: generating(dynamic, 300_000),
        "`generate`, a million static basins": lambda: generating(static, 1_000_000),
        "`generate`, 100,000 slab cases": lambda: generating(slab, 100_000),
        "`train`, 7-15-10-3 on 32,768 samples": lambda: training((15, 10)),
        "`train`, 7-40-30-3 on 32,768 samples": lambda: training((40, 30)),
        "`backcalculate`, 10,000 dynamic drops": lambda: fitting(dynamic),
        "`backcalculate`, 100,000 static drops": lambda: fitting(static),
    }
    measured = {}
    for job, work in jobs.items():
        work()
        start = time.perf_counter()
        numbers = work()
        measured[job] = np.r_[time.perf_counter() - start, numbers.ravel()]
    np.savez(Path(folder, "all.npz"), allow_pickle=False, **measured)
    return measured
