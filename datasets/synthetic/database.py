"""A database on disk: parameters and their readings, sampled or imported, in HDF5."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..model.cases import Cases
from ..model.notices import Code, Notices, Severity
from ..model.parameters import Parameter
from ..model.schema import Schema
from ..storage.files import PathLike
from ..storage.hdf5 import add_array, add_arrays, add_axis, create_store, open_store
from .sampling import BLOCK
from .simulation import tabulate

MIN_SAMPLES = 50  # to train a network on

BLANK_SAMPLES = Code("blank samples", Severity.CAUTION)


@dataclass(frozen=True)
class Database:
    """A finished database. Its readings carry no sensor noise; training adds that.

    Databases with the same `draw` (model, design and seed) share samples, whatever their sizes.
    `origin` names the table of another program's runs, if the samples were imported. `blank`
    counts the samples that the solver could not solve, whose readings are NaN. `notices` say so,
    or what `import_runs` made of its table; those are gone when the database is opened again.
    """

    path: Path
    schema: Schema
    size: int
    varied: list[Parameter]
    fingerprint: str
    draw: str
    origin: str = ""
    blank: int = 0
    notices: Notices = field(default_factory=Notices, compare=False)

    @property
    def cautions(self) -> list[str]:
        """What is blank, or what an import left out or changed, in words."""
        return self.notices.sentences(Severity.CAUTION)

    @property
    def description(self) -> str:
        """What it holds: "synthetic samples", or "runs imported from runs.csv"."""
        return f"runs imported from {self.origin}" if self.origin else "synthetic samples"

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

    def solved(self, parts: Sequence[slice] = (slice(None),)) -> tuple[Cases, np.ndarray]:
        """The `samples` of these `parts`, less the blank ones."""
        cases, readings = self.samples(parts)
        whole = np.isfinite(readings).all(axis=1)
        return cases.take(whole), readings[whole]

    def to_dataframe(self) -> pd.DataFrame:
        """Every sample, in the columns that `simulate` gives."""
        return tabulate(self.schema, *self.samples(), [each.name for each in self.varied])

    def imported_table(self) -> pd.DataFrame | None:
        """Every row and column that was imported, as text. None for a synthetic database.

        Its first column, `left_out`, says why a run is not among the samples, and is else empty.
        """
        if not self.origin:
            return None
        with open_store(self.path, "database") as store:
            text = io.BytesIO(store["imported"]["0"][()].tobytes())
        return pd.read_csv(text, dtype=str, keep_default_na=False)


@dataclass(frozen=True)
class Imported:
    """Another program's `table` of runs, its name, and the parameters that it `varied`."""

    table: pd.DataFrame
    origin: str
    varied: list[Parameter]


def open_database(path: PathLike) -> Database:
    """The database in the HDF5 file at `path`. Its samples stay on disk until they are read."""
    with open_store(path, "database") as store:
        schema = read_schema(store, path)
        varied = schema.varying(store.attrs["exact"])
        if "varied" in store.attrs:
            varied = [schema[name] for name in json.loads(store.attrs["varied"])]
        names = store.attrs["fingerprint"], store.attrs["draw"], store.attrs.get("origin", "")
        size, blank, notices = len(store["sample"]), int(store.attrs.get("blank", 0)), Notices()
        if blank:
            notices.add(
                BLANK_SAMPLES,
                f"{blank:,} of the {size:,} samples in {path} are blank, since "
                f"{store.attrs['failure']}. Training and evaluation leave them out.",
            )
        return Database(Path(path), schema, size, varied, *names, blank, notices)


def write_database(
    path: PathLike,
    schema: Schema,
    size: int,
    blocks: Iterable[tuple[Cases, np.ndarray]],
    exact: bool,
    imported: Imported | None = None,
    **attributes: Any,
) -> None:
    """Stream `blocks` of SI cases and readings to disk, each column in its table unit."""
    varied = imported.varied if imported else schema.varying(exact)
    attributes |= {"synthetic": int(not imported), "varied": json.dumps([p.name for p in varied])}
    with create_store(path, "database", exact=int(exact), **attributes) as store:
        write_schema(store, schema)
        if imported:
            store.attrs["origin"] = imported.origin
            text = imported.table.to_csv(index=False).encode()
            add_arrays(store.create_group("imported"), [np.frombuffer(text, np.uint8)])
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

        start = blank = 0
        for cases, solved in blocks:
            part = slice(start, start := start + len(cases))
            columns = [p.unit.from_si(cases[p.name]) for p in varied]
            values[part] = np.column_stack(columns)
            readings[part] = (solved / _reading_sizes(schema)).reshape(-1, *shape)
            blank += np.count_nonzero(~np.isfinite(solved).all(axis=1))
        store.attrs["blank"] = blank


def write_schema(store: Any, schema: Schema) -> None:
    """Record the model in a database or network."""
    store.attrs.update(schema=schema.to_json(), model=schema.text)


def read_schema(store: Any, path: PathLike) -> Schema:
    """What `write_schema` recorded in the `store` at `path`."""
    return Schema.from_json(store.attrs["schema"], store.attrs["model"], str(path))


def _reading_sizes(schema: Schema) -> np.ndarray:
    return schema.per_reading([sensor.unit.size for sensor in schema.sensors])
