"""Making a database, in a way that survives being interrupted."""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ..errors import InputError, option
from ..model.cases import Cases
from ..model.model import Model
from ..storage.files import PathLike, permanent_backup, replacing, stored_kind
from ..storage.hdf5 import LockedError
from .coverage import require_covered
from .database import Database, open_database, write_database
from .sampling import count_cases, draw_cases
from .sources import sampling_code
from .workers import connected, solve_blocks

# Told the name of a stage and the share of it that is done.
Progress = Callable[[str, float], None]


def generate(
    model: Model,
    count: int | None,
    path: PathLike,
    *,
    seed: int = 0,
    design: str = "sobol",
    exact: bool = False,
    history: bool = False,
    client: Any = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Database:
    """A database of `count` synthetic samples of `model`, at `path`.

    Solved blocks are kept in a folder beside `path` until the database is whole, so the same call
    resumes after an interruption. Nothing appears at `path` before then. A sample that does
    not settle has NaN for its readings, and the database's `cautions` count those.

    Parameters
    ----------
    seed
        Fixes the samples, however the work is split or interrupted.
    design
        How unknowns are spread: "sobol", "lhs", "random" or "grid". A grid's `count` may be None.
    exact
        Leave out the Monte Carlo scatter of uncertain parameters.
    history
        Store time histories instead of peaks.
    client
        A Dask client, or a scheduler's address, to do the solving.
    overwrite
        Replace a different database at `path`. Any other file there is kept, as NAME.1.bak. The
        same database is simply opened.
    progress
        Is called with the name of a stage, and the share of it that is done.
    """
    model, path = model.with_history() if history else model, Path(path)
    model.require_values()
    require_covered(model)
    if not model.varying(exact):
        raise InputError(
            f"{model.source}: nothing varies, so every sample would be the same. "
            'Give a parameter a range, as in modulus = { min = "1 GPa", max = "20 GPa" }.'
        )
    size = count_cases(model, count, design)
    fingerprint = model.fingerprint(size, seed, design, exact, sampling_code(model))
    before = _identity(path)
    if _is_made(path, fingerprint, overwrite):
        return open_database(path)
    _require_room(path, model, size)

    unfinished = path.with_name(f"{path.name}.{fingerprint[:8]}.unfinished")
    # The same run waits its turn, and finds the work done. A different one is turned away.
    with _locked(Path(f"{unfinished}.lock")), _sole_writer(path), connected(client) as cluster:
        if not _is_made(path, fingerprint, overwrite and _identity(path) == before):
            blocks = _solved(
                model, draw_cases(model, count, seed, design, exact), unfinished, cluster
            )
            blocks = _reported(blocks, size, progress)
            whole = unfinished / "database.h5"
            for abandoned in (whole, *unfinished.glob(".*")):
                abandoned.unlink(missing_ok=True)
            settings = {"seed": seed, "design": design, "fingerprint": fingerprint}
            settings["draw"] = model.fingerprint(seed, design, exact)
            settings["failure"] = model.solver.failure
            write_database(whole, model, size, blocks, exact, **settings)
            _install(whole, path, before)
            shutil.rmtree(unfinished)
        return open_database(path)


@contextmanager
def _locked(path: Path, timeout: float = -1) -> Iterator[None]:
    lock = FileLock(path)
    lock.acquire(timeout)
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
    try:
        with _locked(path.with_name(f".{path.name}.lock"), timeout=0):
            yield
    except Timeout:
        raise InputError(
            f"Another run is making a different database at {path}. Choose another name."
        ) from None


def _identity(path: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file at `path` is made, edited or replaced."""
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _install(whole: Path, path: Path, before: tuple[int, int, int] | None) -> None:
    if _identity(path) not in (before, None):
        raise InputError(
            f"Something else wrote {path} during this run, and it is left alone. "
            f"The new database is {whole}: move it to a name of its own."
        )
    if path.exists() and stored_kind(path) != "database":
        path.rename(permanent_backup(path))
    whole.replace(path)


def _is_made(path: Path, fingerprint: str, overwrite: bool) -> bool:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file, such as road.h5.")
    if not path.exists():
        return False
    try:
        database = open_database(path)
        if database.fingerprint == fingerprint:
            for start in range(0, len(database), 16_384):
                database.read([slice(start, start + 16_384)])  # which checks the checksums
            return True
        problem = f"{path} holds another database."
    except LockedError:
        raise
    except InputError:
        problem = f"{path} exists, and is not a sound pavinv database."
    if overwrite:
        return False
    raise InputError(
        f"{problem} Choose another name, or replace it with {option('overwrite', True)}."
    )


def _require_room(path: Path, model: Model, size: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    needed = 8 * size * (len(model.sensors) * model.samples + len(model.varying()))
    if needed > (free := shutil.disk_usage(path.parent).free):
        raise InputError(
            f"{path} needs over {needed / 1e9:.3g} GB, and {free / 1e9:.3g} GB is free. "
            "Make room, or ask for fewer samples."
        )


def _solved(
    model: Model, blocks: Iterator[Cases], folder: Path, client: Any
) -> Iterator[tuple[Cases, np.ndarray]]:
    """Each block with its readings: those kept in `folder`, then new ones, which join them."""
    done = 0
    while (kept := _kept_readings(folder / f"{done}.npz")) is not None:
        yield next(blocks), kept
        done += 1
    for number, (cases, readings) in enumerate(solve_blocks(model, blocks, client), start=done):
        with replacing(folder / f"{number}.npz") as scratch:
            np.savez(scratch, readings=readings)
        yield cases, readings


def _kept_readings(path: Path) -> np.ndarray | None:
    try:
        with np.load(path) as kept:  # an archive, for the sake of its checksum
            return kept["readings"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


def _reported(blocks: Iterator[Any], size: int, progress: Progress | None) -> Iterator[Any]:
    done = 0
    for cases, readings in blocks:
        done += len(cases)
        if progress:
            progress("Generating the database", done / size)
        yield cases, readings
