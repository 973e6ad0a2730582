"""A synthetic database on disk: sampled parameters and their readings, in HDF5."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..model.cases import Cases
from ..model.parameters import Parameter
from ..model.schema import Schema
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
    varied: list[Parameter]
    fingerprint: str
    draw: str

    def __len__(self) -> int:
        return self.size

    def read(self, parts: Sequence[slice] = (slice(None),)) -> tuple[np.ndarray, np.ndarray]:
        """SI values as (case, parameter) and readings as (case, reading), of the rows' `parts`."""
        cases, readings = self.samples(parts)
        return cases.values, readings

    def samples(self, parts: Sequence[slice] = (slice(None),)) -> tuple[Cases, np.ndarray]:
        """As `read` for these `parts`, with the values by name."""
        with open_store(self.path, "database") as store:
            values = np.concatenate([store["parameters"][part] for part in parts])
            readings = np.concatenate([store["readings"][part] for part in parts])
        varied = {p.name: p.unit.to_si(each) for p, each in zip(self.varied, values.T, strict=True)}
        cases = self.schema.nominal_cases(len(values)).with_values(varied)
        return cases, readings.reshape(len(cases), -1) * _reading_sizes(self.schema)

    def to_dataframe(self) -> pd.DataFrame:
        """Every sample, in the columns that `simulate` gives."""
        return tabulate(self.schema, *self.samples(), [each.name for each in self.varied])


def open_database(path: PathLike) -> Database:
    """The database in the HDF5 file at `path`. Its samples stay on disk until they are read."""
    with open_store(path, "database") as store:
        schema = read_schema(store, path)
        varied = schema.varying(store.attrs["exact"])
        names = store.attrs["fingerprint"], store.attrs["draw"]
        return Database(Path(path), schema, len(store["sample"]), varied, *names)


def write_database(
    path: PathLike,
    schema: Schema,
    size: int,
    blocks: Iterable[tuple[Cases, np.ndarray]],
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
        if schema.times:
            add_axis(store, "time", 1000 * np.array(schema.times))
            store["time"].attrs["units"] = "ms"
            axes, shape = [*axes, "time"], [*shape, len(schema.times)]
        rows = min(size, BLOCK // (32 if schema.times else 4))
        values = add_array(store, "parameters", ["sample", "parameter"], chunks=(rows, len(varied)))
        readings = add_array(store, "readings", axes, chunks=(rows, *shape))
        values.attrs["units"] = ", ".join(p.unit.symbol or "1" for p in varied)
        readings.attrs["units"] = ", ".join(s.unit.symbol or "1" for s in schema.sensors)

        start = 0
        for cases, solved in blocks:
            part = slice(start, start := start + len(cases))
            columns = [p.unit.from_si(cases[p.name]) for p in varied]
            values[part] = np.column_stack(columns)
            readings[part] = (solved / _reading_sizes(schema)).reshape(-1, *shape)


def write_schema(store: Any, schema: Schema) -> None:
    """Record the model in a database or network."""
    store.attrs.update(schema=schema.to_json(), model=schema.text)


def read_schema(store: Any, path: PathLike) -> Schema:
    """What `write_schema` recorded in the `store` at `path`."""
    return Schema.from_json(store.attrs["schema"], store.attrs["model"], str(path))


def _reading_sizes(schema: Schema) -> np.ndarray:
    return schema.per_reading([sensor.unit.size for sensor in schema.sensors])
