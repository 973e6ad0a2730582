"""A sensor: what it measures, where, how often and how well."""

from dataclasses import astuple, dataclass

import numpy as np

from .units import Unit, unit

POSITION_TOLERANCE = 1.001e-3  # m


@dataclass(frozen=True)
class Offset:
    """On the surface, `distance` (m) from the centre of the load plate. Behind it is negative."""

    distance: float


@dataclass(frozen=True)
class Spot:
    """On the top face of a slab, at `x` and `y` (m)."""

    x: float
    y: float


@dataclass(frozen=True)
class Span:
    """Inside a slab, from `start` to `end`: each (x, y, height above the underside) in m."""

    start: tuple[float, float, float]
    end: tuple[float, float, float]


Place = Offset | Spot | Span


@dataclass(frozen=True)
class Sensor:
    """One output of a model, or one channel of a survey.

    Attributes
    ----------
    name
        What the engineer calls it, such as "S5" or "d300".
    unit
        The unit in which tables show it. Its dimension is the quantity measured.
    place
        Where it is. Without one, it is known by its name alone.
    relative_noise, absolute_noise
        The standard deviation of its error: a share of the reading, and SI. They add in quadrature.
    times
        The instants (s) at which its trace is sampled. Without any, it reads one peak.
    heading
        Its column in a table, where that is not its name and unit.
    """

    name: str
    unit: Unit
    place: Place | None = None
    relative_noise: float = 0.0
    absolute_noise: float = 0.0
    times: tuple[float, ...] = ()
    heading: str = ""

    @property
    def column(self) -> str:
        """Its column in a table, such as `S5_ue`."""
        return self.heading or self.name + self.unit.suffix

    @property
    def quantity(self) -> str:
        """What it measures: "length", "strain", "pressure" or another dimension."""
        return self.unit.dimension

    @property
    def in_basin(self) -> bool:
        """Whether it is a geophone of a deflectometer."""
        return isinstance(self.place, Offset)

    @property
    def offset(self) -> float:
        """A geophone's distance (m) from the plate. NaN for any other sensor."""
        return self.place.distance if isinstance(self.place, Offset) else np.nan

    def same_as(self, other: "Sensor") -> bool:
        """Whether both measure the same quantity at the same place, to a millimetre."""
        if self.place is None or other.place is None:
            return self.column == other.column and self.place == other.place
        if type(self.place) is not type(other.place) or self.quantity != other.quantity:
            return False
        gaps = np.subtract(astuple(self.place), astuple(other.place))
        return bool(abs(gaps).max() <= POSITION_TOLERANCE)


def geophone(offset: float, relative_noise: float = 0.0, absolute_noise: float = 0.0) -> Sensor:
    """The sensor of deflection `offset` metres from the plate, with this noise (see `Sensor`).

    >>> geophone(0.3048).column
    'd304.8_um'
    """
    millimetres = round(1000 * float(offset), 1) + 0.0
    place = Offset(millimetres / 1000)
    return Sensor(f"d{millimetres:g}", unit("um"), place, relative_noise, absolute_noise)
