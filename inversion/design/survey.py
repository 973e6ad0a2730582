"""A back-calculated survey as arrays in SI, and what each engineering method finds in it."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...datasets.model.design import Design, design_of
from ...datasets.model.model import Model
from ...datasets.model.survey import Measurements
from ...datasets.model.units import NUMBER, Unit, unit
from ...datasets.solvers.layered.solver import LayeredSolver
from ...fem import Layer

# The words by which a layer without a material is known, the most telling first.
_ROLE_WORDS = {
    "asphalt": r"asphalt\w*|bitum\w*|ac|hma|wma|sma|dbm|binder|wearing",
    "cemented": r"cemented|lean|ctb|stabili[sz]ed|treated|soil cement",
    "concrete": r"concrete|pcc|slab",
    "subgrade": r"subgrade|soil",
    "granular": r"granular|aggregate|crushed",
    "rock": r"rock|bedrock|stiff layer",
}


@dataclass(frozen=True)
class Quantity:
    """A result in SI, with a value for each row, and what a section's summary shows of it.

    `percentile` is the cautious one: 15, or 85 where more is worse. None leaves it unsummarised.
    """

    stem: str
    values: np.ndarray
    unit: Unit = NUMBER
    percentile: int | None = 15

    def column(self, role: str = "") -> str:
        return "_".join(filter(None, [self.stem, role])) + self.unit.suffix


@dataclass(frozen=True)
class Findings:
    """The quantities found so far, by stem, and the `notes` that explain them."""

    quantities: dict[str, Quantity] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, stem: str, values: np.ndarray, own: Unit, percentile: int | None = 15) -> None:
        """Keep a quantity, unless it has no value at all."""
        if (finite := np.isfinite(values)).any():
            kept = np.where(finite, values, np.nan)
            self.quantities[stem] = Quantity(stem, kept, own, percentile)


@dataclass(frozen=True)
class Survey:
    """Arrays have a row for each drop, and NaN where it has no value.

    `deflections` is (row, sensor), for sensors at `offsets`. The `layers` hold the fitted moduli,
    at 25 Hz if viscoelastic; each has a name and a role, which is a material or "".
    """

    table: pd.DataFrame
    design: Design
    force: np.ndarray
    radius: np.ndarray
    offsets: np.ndarray
    deflections: np.ndarray
    layers: list[Layer]
    names: list[str]
    roles: list[str]
    modulus_stems: list[str]
    used: np.ndarray

    def numbers(self, column: str) -> np.ndarray:
        """A column of the table, which is all NaN if it is not there."""
        return _numbers(self.table, column)

    def having(self, role: str) -> list[int]:
        """The places of the layers with `role`."""
        return [place for place, own in enumerate(self.roles) if own == role]

    @property
    def subgrade(self) -> int:
        """The place of the first layer that is subgrade, or else of the last that is not rock."""
        soft = [place for place, role in enumerate(self.roles) if role != "rock"]
        return (self.having("subgrade") or soft[-1:] or [0])[0]

    def depth_of(self, place: int) -> np.ndarray:
        """The depth to the top of a layer."""
        return sum((layer.thickness for layer in self.layers[:place]), np.zeros(len(self.force)))

    def layouts(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Masks of the rows and of the working sensors, for each set of files that share them."""
        files = self.table["file"] if "file" in self.table else np.zeros(len(self.force))
        file = pd.factorize(files, use_na_sentinel=False)[0]
        working = pd.DataFrame(np.isfinite(self.deflections)).groupby(file).any().to_numpy()
        working = working | ~working.any(axis=1, keepdims=True)
        sets, kind = np.unique(working, axis=0, return_inverse=True)
        return [(kind[file] == place, each) for place, each in enumerate(sets)]

    def radial(self, sensors: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Rising distances from the load, and their deflections. A sensor ahead is preferred."""
        order = np.argsort(self.offsets < 0, kind="stable")
        order = order if sensors is None else order[sensors[order]]
        distances, first = np.unique(np.abs(self.offsets[order]).round(4), return_index=True)
        return distances, self.deflections[:, order[first]]


def gather(model: Model, table: pd.DataFrame, cases: np.ndarray, findings: Findings) -> Survey:
    """The survey in a results table and its fitted (row, parameter) `cases`."""
    solver = model.solver
    assert isinstance(solver, LayeredSolver)
    value = dict(zip((p.name for p in model.parameters), cases.T, strict=True))

    def measured(name: str) -> np.ndarray:
        """A parameter's values. An unsolved row still has those that need no fit."""
        parameter = model[name]
        own = parameter.unit.to_si(_numbers(table, parameter.column))
        own = np.where(np.isnan(value[name]) & parameter.possible(own), own, value[name])
        absent = parameter.column not in table or name != "load.force"
        return np.where(np.isnan(own) & absent, parameter.value or np.nan, own)

    layers, roles, stems = [], [], []
    for stratum in solver.strata:
        name, modulus = stratum.name, value[f"{stratum.name}.modulus"]
        stems.append(f"{name}_modulus")
        if stratum.is_viscoelastic(value):
            stems[-1] += "_25hz"
            modulus = 1e6 * _numbers(table, f"{stems[-1]}_mpa")
        thickness = measured(f"{name}.thickness") if f"{name}.thickness" in value else None
        bond = 0.0 if stratum.slipping else None
        layers.append(Layer(modulus, measured(f"{name}.poisson"), thickness, bond=bond))
        roles.append(stratum.material or _role_by_name(name))
        if roles[-1] not in (stratum.material, "", name.lower()):
            findings.notes.append(f"{name} has no material. By its name, it counts as {roles[-1]}.")
        elif roles[-1] in ("asphalt", "concrete") and not stratum.material:
            findings.notes.append(f"The layer named {name} counts as {roles[-1]}, by its name.")

    offsets = Measurements(table[[s.column for s in model.sensors if s.column in table]]).offsets
    return Survey(
        table,
        design_of(model),
        measured("load.force"),
        measured("load.radius"),
        np.array(list(offsets.values())),
        _sound_deflections(table, list(offsets)),
        layers,
        [stratum.name for stratum in solver.strata],
        roles,
        stems,
        table["used"].to_numpy(bool),
    )


def both(value: float, metric: str, us: str) -> str:
    """An SI value in words that suit a report in either system: "40 kN (8992 lbf)"."""
    first, second = (
        f"{float(f'{own.from_si(value):.4g}'):g} {own.label}" for own in (unit(metric), unit(us))
    )
    return f"{first} ({second})"


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    if column not in table:
        return np.full(len(table), np.nan)
    return pd.to_numeric(table[column], errors="coerce").to_numpy(float, na_value=np.nan)


def _role_by_name(name: str) -> str:
    words = " ".join(re.findall(r"[^\W\d_]+", name.lower()))
    found = (role for role, known in _ROLE_WORDS.items() if re.search(rf"\b({known})\b", words))
    return next(found, "")


def _sound_deflections(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """(row, sensor) deflections, without the readings that screening turned down."""
    kinds, flags = pd.factorize(table["flags"], use_na_sentinel=False)
    listed = [set(str(each).split("; ")) for each in flags]
    deflections = np.empty((len(table), len(columns)))
    for place, column in enumerate(columns):
        sound = np.array([f"dead sensor: {column}" not in each for each in listed], bool)[kinds]
        values = 1e-6 * _numbers(table, column)
        deflections[:, place] = np.where(sound & (values > 0) & (values < np.inf), values, np.nan)
    return deflections
