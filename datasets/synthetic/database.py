"""A synthetic database on disk: sampled parameters and their readings, in HDF5."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..model.model import Schema
from ..storage.files import PathLike
from ..storage.hdf5 import add_array, add_axis, create_store, open_store
from .sampling import BLOCK
from .simulation import tabulate


@dataclass(frozen=True)
class Database:
    """A finished database. Its readings carry no sensor noise; training adds that.

    Databases with the same `draw` (model, design and seed) share samples, whatever their sizes.
    """

    path: Path
    schema: Schema
    size: int
    varied: list[int]
    fingerprint: str
    draw: str

    def __len__(self) -> int:
        return self.size

    def read(self, parts: Sequence[slice] = (slice(None),)) -> tuple[np.ndarray, np.ndarray]:
        """SI values as (case, parameter) and readings as (case, reading), from slices of rows."""
        with open_store(self.path, "database") as store:
            values = np.concatenate([store["parameters"][part] for part in parts])
            readings = np.concatenate([store["readings"][part] for part in parts])
        cases = np.tile(self.schema.nominal, (len(values), 1))
        for column, place in enumerate(self.varied):
            cases[:, place] = self.schema.parameters[place].unit.to_si(values[:, column])
        return cases, readings.reshape(len(cases), -1) * _reading_sizes(self.schema)

    def to_dataframe(self) -> pd.DataFrame:
        """Every sample, in the columns that `simulate` gives."""
        return tabulate(self.schema, *self.read(), sorted({*self.varied, *self.schema.load_places}))


def open_database(path: PathLike) -> Database:
    """The database at `path`. Its samples stay on disk until they are read."""
    with open_store(path, "database") as store:
        schema = read_schema(store, path)
        varied = schema.places(schema.varying(store.attrs["exact"]))
        names = store.attrs["fingerprint"], store.attrs["draw"]
        return Database(Path(path), schema, len(store["sample"]), varied, *names)


def write_database(
    path: PathLike,
    schema: Schema,
    size: int,
    blocks: Iterable[tuple[np.ndarray, np.ndarray]],
    exact: bool,
    **attributes: Any,
) -> None:
    """Stream `blocks` of SI cases and readings to disk, each column in its table unit."""
    varied = schema.varying(exact)
    with create_store(path, "database", synthetic=1, exact=int(exact), **attributes) as store:
        write_schema(store, schema)
        add_axis(store, "sample", np.arange(size, dtype=np.int32))
        for axis, members in (("parameter", varied), ("sensor", schema.sensors)):
            add_axis(store, axis, np.array([member.column for member in members], object))
        axes, shape = ["sample", "sensor"], [len(schema.sensors)]
        if schema.time:
            add_axis(store, "time", 1000 * np.array(schema.time))
            store["time"].attrs["units"] = "ms"
            axes, shape = [*axes, "time"], [*shape, len(schema.time)]
        rows = min(size, BLOCK // (32 if schema.time else 4))
        values = add_array(store, "parameters", ["sample", "parameter"], chunks=(rows, len(varied)))
        readings = add_array(store, "readings", axes, chunks=(rows, *shape))
        values.attrs["units"] = ", ".join(p.unit.symbol or "1" for p in varied)
        readings.attrs["units"] = ", ".join(s.unit.symbol or "1" for s in schema.sensors)

        start = 0
        for cases, solved in blocks:
            part = slice(start, start := start + len(cases))
            columns = [p.unit.from_si(cases[:, schema.index(p.name)]) for p in varied]
            values[part] = np.column_stack(columns)
            readings[part] = (solved / _reading_sizes(schema)).reshape(-1, *shape)


def write_schema(store: Any, schema: Schema) -> None:
    """Record the model in a database or network."""
    store.attrs.update(schema=schema.to_json(), model=schema.text)


def read_schema(store: Any, path: PathLike) -> Schema:
    return Schema.from_json(store.attrs["schema"], store.attrs["model"], str(path))


def _reading_sizes(schema: Schema) -> np.ndarray:
    return schema.per_reading([sensor.unit.size for sensor in schema.sensors])
