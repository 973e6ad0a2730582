"""Running a one-case JAX function over any number of cases, on every core, compiled once."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count
from typing import Any

import jax
import numpy as np

# A GPU takes this many chunks at once: the most that the cases at least half fill.
_GPU_CHUNKS = (1, 16, 256)
_LONE_CALLS = 100
_LONG_RUN = 256  # chunks


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_cores())


def on_device(data: Any) -> Any:
    """Arrays that many calls share, moved once to where JAX computes."""
    with jax.enable_x64():
        return jax.device_put(data)


def batched(kernel: Callable[[Any, Any], Any], chunk: int) -> Callable[[np.ndarray, Any], Any]:
    """`kernel(case, shared)` as a function of (case, value) arrays, in float64.

    Cases go through in chunks of fixed sizes, so that no number of them compiles again. Lone cases
    get a compilation of their own once there are enough of them to repay it.
    """
    on_cpu = jax.default_backend() == "cpu"
    options = {"xla_cpu_prefer_vector_width": 512} if on_cpu else None
    compiled = jax.jit(jax.vmap(kernel, (0, None)), compiler_options=options)
    lone_calls = count()

    def run_part(cases: np.ndarray, shared: Any, size: int) -> np.ndarray:
        total = len(cases)
        if total % size:
            cases = np.concatenate([cases, np.repeat(cases[-1:], -total % size, axis=0)])
        with jax.enable_x64():
            starts = range(0, total, size)
            pieces = [np.asarray(compiled(cases[at : at + size], shared)) for at in starts]
        return np.concatenate(pieces)[:total]

    def run(cases: np.ndarray, shared: Any) -> np.ndarray:
        if not on_cpu:
            filled = [each for each in _GPU_CHUNKS if each == 1 or each * chunk <= 2 * len(cases)]
            return run_part(cases, shared, filled[-1] * chunk)
        if len(cases) <= chunk:
            worth_compiling = len(cases) == 1 and next(lone_calls) >= _LONE_CALLS
            return run_part(cases, shared, 1 if worth_compiling else chunk)
        # Each call costs a hand-over between threads, which larger chunks spare a long run.
        size = 4 * chunk if len(cases) >= _LONG_RUN * chunk else chunk
        share = size * -(-len(cases) // (size * _cores()))
        parts = [cases[at : at + share] for at in range(0, len(cases), share)]
        solved = _pool(os.getpid()).map(lambda part: run_part(part, shared, size), parts)
        return np.concatenate(list(solved))

    return run


def by_plan(
    solve: Callable[[np.ndarray, Any], np.ndarray],
    cases: np.ndarray,
    settings: np.ndarray,
    plan: Callable[..., Any],
) -> np.ndarray:
    """Each case's readings under `plan(*its row of settings)`. Cases that agree go together."""
    if (settings == settings[:1]).all():
        return solve(cases, plan(*settings[0].tolist()))
    kinds, kind = np.unique(settings, axis=0, return_inverse=True)
    parts = [solve(cases[kind == n], plan(*setting)) for n, setting in enumerate(kinds.tolist())]
    readings = np.empty((len(cases), parts[0].shape[1]))
    readings[np.argsort(kind, kind="stable")] = np.concatenate(parts)
    return readings
