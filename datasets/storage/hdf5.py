"""HDF5 files that explain themselves: their kind, format version, named axes and units."""

import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..errors import InputError
from .files import PathLike, replacing

FORMAT_VERSION = 1


class LockedError(InputError):
    """A file that may well be sound, but cannot be opened now."""


class _ForgivingFile(io.FileIO):
    """Keeps a failure to write until HDF5 has closed, since HDF5 crashes on a full disk."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._forgiving():
            while rest:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._forgiving():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error


@contextmanager
def create_store(path: PathLike, kind: str, **attributes: Any) -> Iterator[Any]:
    """A new HDF5 file of a `kind` such as "network", which appears at `path` only when whole."""
    with replacing(path, kind) as scratch, _ForgivingFile(scratch, "w+") as file:
        with h5py.File(file, "w", libver="v110") as store:
            versions = {"format_version": FORMAT_VERSION, "pavinv_version": version("pavinv")}
            store.attrs.update(kind=kind, **versions, **attributes)
            yield store
            store.attrs["checksum"] = _checksum(store)
        if file.failure:
            raise file.failure


@contextmanager
def open_store(path: PathLike, kind: str) -> Iterator[Any]:
    """An HDF5 file of this `kind`, for reading. Damage found inside the block is an InputError."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file. Give the path of a pavinv {kind}.")
    try:
        with h5py.File(path, "r") as store:
            attributes: Any = store.attrs
            if (found := attributes.get("kind", "foreign HDF5 file")) != kind:
                raise InputError(f"{path}: this is a {found}. Give a pavinv {kind} here.")
            if attributes["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: a newer pavinv wrote this {kind}. Upgrade to read it.")
            if attributes["checksum"] != _checksum(store):
                raise OSError("its description fails its checksum")
            yield store
    except (OSError, KeyError, RuntimeError, TypeError, UnicodeError) as error:
        # On Windows, HDF5 gives a failed lock no error number.
        if isinstance(error, BlockingIOError | PermissionError) or "unable to lock" in str(error):
            raise LockedError(
                f"{path} is locked by another program, or you may not read it. "
                "Close that program, or check the file's permissions."
            ) from error
        raise InputError(
            f"{path}: this is not a readable pavinv {kind}; it may be damaged or cut off "
            f"({error}). Copy it or make it again."
        ) from error


def _checksum(store: Any) -> int:
    """Of the text in a file's attributes, which HDF5 keeps outside its own checksums."""
    texts = sorted((key, text) for key, text in store.attrs.items() if isinstance(text, str))
    return zlib.crc32(ascii(texts).encode())


def add_axis(group: Any, name: str, labels: Sequence[Any] | np.ndarray) -> None:
    """A named axis with its labels or coordinates, as a dimension scale that xarray reads."""
    labels = np.asarray(labels)
    if labels.dtype.kind in "UO":
        labels = labels.astype(h5py.string_dtype())
    group.create_dataset(name, data=labels).make_scale(name)


def add_array(group: Any, name: str, axes: Sequence[str], data: Any = None, **options: Any) -> Any:
    """A checksummed array along existing `axes`. Without `data`, it is left to be filled."""
    shape = tuple(len(group[axis]) for axis in axes)
    options.setdefault("dtype", float if data is None else None)
    array = group.create_dataset(name, shape, data=data, fletcher32=all(shape), **options)
    for dimension, axis in zip(array.dims, axes, strict=True):
        dimension.attach_scale(group[axis])
    return array


def add_arrays(group: Any, arrays: Sequence[Any]) -> None:
    """A list of arrays with no axes worth naming, such as a network's weights."""
    for index, array in enumerate(arrays):
        array = np.asarray(array)
        group.create_dataset(str(index), data=array, fletcher32=array.ndim > 0 and array.size > 0)


def read_arrays(group: Any) -> list[np.ndarray]:
    """The list that `add_arrays` wrote."""
    return [group[str(index)][()] for index in range(len(group))]
