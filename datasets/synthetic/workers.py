"""Solving blocks of cases in order, on this machine or on a Dask cluster."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import InputError
from ..model.cases import Cases
from ..model.model import Model
from .sampling import BLOCK

_WAIT = 120  # s


@contextmanager
def connected(client: Any) -> Iterator[Any]:
    """`client` itself, or a Dask client for the scheduler at that address."""
    if not isinstance(client, str):
        yield client
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask. Install it: pip install ".[cluster]"') from None
    try:
        connection = Client(client, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {client} ({error}). Give the address that "
            "`dask scheduler` printed, or leave it out to work on this machine."
        ) from None
    with connection:
        try:
            connection.wait_for_workers(1, timeout=_WAIT)
        except TimeoutError:
            raise InputError(
                f"No worker joined {client} in {_WAIT} s. Start some with `dask worker {client}`, "
                "and run this again."
            ) from None
        yield connection


def solve_blocks(
    model: Model, blocks: Iterable[Cases], client: Any = None
) -> Iterator[tuple[Cases, np.ndarray]]:
    """Each block of cases with its readings. Only a few blocks are held at a time.

    Where the solver states a `failure`, a case that it cannot solve has a row of NaN. It is an
    error if most cases so far have one, or with any other solver if a single case does.
    """
    done = failed = 0
    for cases, readings in _solved(model, blocks, client):
        blank = ~np.isfinite(readings).all(axis=1)
        done, failed = done + len(cases), failed + int(blank.sum())
        if failed > (done / 2 if model.solver.failure else 0):
            raise _no_readings(model, cases.values[blank.argmax()], failed, done)
        yield cases, readings


def _solved(
    model: Model, blocks: Iterable[Cases], client: Any
) -> Iterator[tuple[Cases, np.ndarray]]:
    if client is None:
        yield from ((cases, model.forward()(cases)) for cases in blocks)
        return
    from distributed import KilledWorker

    running: deque[tuple[Cases, list[Any]]] = deque()
    size = model.solver.task_size or BLOCK

    def oldest() -> tuple[Cases, np.ndarray]:
        cases, tasks = running.popleft()
        return cases, np.concatenate([task.result() for task in tasks])

    try:
        for cases in blocks:
            parts = (cases.take(slice(at, at + size)) for at in range(0, len(cases), size))
            tasks = [client.submit(_solve_in_task, model, part, pure=False) for part in parts]
            running.append((cases, tasks))
            # Asked each time, since workers come and go.
            while (len(running) - 1) * len(tasks) > 1 + 2 * sum(client.nthreads().values()):
                yield oldest()
        while running:
            yield oldest()
    except (CancelledError, KilledWorker, OSError) as error:
        raise InputError(
            f"The cluster was lost ({type(error).__name__}). Start it again and repeat the "
            "command; a database resumes where it stopped."
        ) from None


def solve_cases(model: Model, cases: Cases, client: Any = None) -> np.ndarray:
    """The readings of `cases`, which lie in the model's ranges, here or through `client`."""
    with connected(client) as cluster:
        blocks = (cases.take(slice(at, at + BLOCK)) for at in range(0, len(cases), BLOCK))
        return np.concatenate([readings for _, readings in solve_blocks(model, blocks, cluster)])


def _solve_in_task(model: Model, cases: Cases) -> np.ndarray:
    from joblib import parallel_config

    # The cluster has shared out the cores, so a solver starts no processes of its own.
    with parallel_config(backend="sequential"):
        return model.forward()(cases)


def _no_readings(model: Model, example: np.ndarray, failed: int, done: int) -> InputError:
    case = zip(model.parameters, example, strict=True)
    values = ", ".join(f"{p.name} = {p.unit.show(value)}" for p, value in case)
    fault = f"{model.source} has no finite reading at {values}"
    if reason := model.solver.failure:
        fault = f"{model.source}: {reason} in {failed:,} of {done:,} cases, such as {values}"
    return InputError(f"{fault}. Narrow its ranges.")
