"""Reading files, and writing them so that an interruption leaves nothing half written."""

import itertools
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

PathLike = str | os.PathLike[str]

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def read_bytes(path: PathLike, limit_mb: int) -> bytes:
    """A file's content, refused at once if it is missing, empty or over `limit_mb`."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file in it.")
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the name and the folder.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the file is empty. Export or copy it again.")
    if size > limit_mb * 1e6:
        raise InputError(f"{path}: {size / 1e6:.0f} MB is over the {limit_mb} MB limit. Split it.")
    return path.read_bytes()


def stored_kind(path: Path) -> str | None:
    """What an HDF5 file says that it is, such as "database". None if `path` is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:  # and not by name, which another program's lock would stop
        if file.read(len(_HDF5_SIGNATURE)) != _HDF5_SIGNATURE:
            return None
        import h5py

        try:
            with h5py.File(file, "r") as store:
                return str(store.attrs["kind"])
        except (OSError, KeyError, RuntimeError, TypeError, ValueError):
            return "foreign or damaged HDF5 file"


def permanent_backup(path: Path) -> Path:
    """A free name, NAME.1.bak or the next, under which to keep `path` for good."""
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def replacing(path: PathLike, kind: str | None = None) -> Iterator[Path]:
    """A scratch path that becomes `path` only if the block ends without an error.

    An HDF5 file, such as a database, gives way only to another of its own `kind`.
    """
    path = Path(path)
    if (found := stored_kind(path)) not in (None, kind):
        raise InputError(f"{path} is a {found}, and would be lost. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
