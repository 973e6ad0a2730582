"""What a jointed slab is made of, what loads it and what watches it. Everything is SI.

The origin is the centre of the underside of the whole grid of panels. x runs along the panels'
length, y along their width and z up, so that concrete fills 0 <= z <= thickness.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

# Coordinates that differ by less than this (m) are the same place.
SAME_PLACE = 1e-7


def require_positive(**values: float) -> None:
    """Raise unless all the `values` are positive and finite. The message uses their keywords."""
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise ValueError(f"The {name.replace('_', ' ')} is {value:g}. Give a positive number.")


def _require_poisson(part: str, poisson: float) -> None:
    if not 0 <= poisson < 0.5:
        raise ValueError(
            f"The {part} have a Poisson ratio of {poisson:g}. Give one from 0 to below 0.5."
        )


@dataclass(frozen=True)
class Panels:
    """A grid of equal concrete panels.

    Attributes
    ----------
    count
        How many there are along x and along y.
    length, width, thickness
        One panel's size (m) along x, y and z.
    poisson
        The concrete's Poisson ratio.
    """

    count: tuple[int, int]
    length: float
    width: float
    thickness: float
    poisson: float = 0.15

    def __post_init__(self) -> None:
        if len(self.count) != 2 or not all(n >= 1 and n % 1 == 0 for n in self.count):
            raise ValueError(
                f"The panel count is {list(self.count)}. Give two whole numbers, such as [3, 3]."
            )
        object.__setattr__(self, "count", tuple(map(int, self.count)))
        require_positive(
            panel_length=self.length, panel_width=self.width, panel_thickness=self.thickness
        )
        _require_poisson("panels", self.poisson)
        if self.thickness > min(self.length, self.width):
            raise ValueError(
                f"The panels are {self.thickness:g} m thick, but only {self.length:g} m by "
                f"{self.width:g} m in plan. Check the units."
            )


@dataclass(frozen=True)
class Joints:
    """Full-depth elastic fill in the gaps between panels.

    Attributes
    ----------
    width
        The gap (m).
    poisson
        The fill's Poisson ratio. Its modulus is in `SlabParameters`.
    connection_length
        If given, each side has only three blocks of fill of this length (m): at its middle, and a
        third of the side to either hand.
    """

    width: float = 0.01
    poisson: float = 0.15
    connection_length: float | None = None

    def __post_init__(self) -> None:
        require_positive(joint_width=self.width)
        _require_poisson("joints", self.poisson)
        if self.connection_length is not None:
            require_positive(connection_length=self.connection_length)


@dataclass(frozen=True)
class Rebar:
    """Bonded bars both ways in every panel, smeared into a sheet.

    Attributes
    ----------
    height
        The sheet's height (m) above the underside.
    diameter, spacing
        A bar's diameter (m), and the distance (m) between the centres of two.
    modulus
        The steel's Young's modulus (Pa).
    """

    height: float
    diameter: float
    spacing: float
    modulus: float = 200e9

    def __post_init__(self) -> None:
        require_positive(
            rebar_diameter=self.diameter, rebar_spacing=self.spacing, rebar_modulus=self.modulus
        )
        if self.diameter > self.spacing:
            raise ValueError(
                f"Bars of {self.diameter:g} m diameter overlap at a spacing of {self.spacing:g} m. "
                "Check the units."
            )

    @property
    def stiffness(self) -> float:
        """Force per metre of width and unit strain (N/m)."""
        return self.modulus * math.pi * self.diameter**2 / 4 / self.spacing


@dataclass(frozen=True)
class Slab:
    """Jointed panels on a Winkler bed: all of the structure that stays the same between samples.

    Attributes
    ----------
    panels, joints
        The concrete, and the fill between it.
    rebar
        Any sheets of reinforcement.
    refinement
        The size of every element is divided by this.
    """

    panels: Panels
    joints: Joints = Joints()
    rebar: tuple[Rebar, ...] = ()
    refinement: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "rebar", tuple(self.rebar))
        require_positive(mesh_refinement=self.refinement)
        thickness, connection = self.panels.thickness, self.joints.connection_length
        if self.joints.width > min(self.sides):
            raise ValueError(
                f"The joints are {self.joints.width:g} m wide, more than a panel. Check the unit."
            )
        for side, rows in zip(self.sides, reversed(self.panels.count), strict=True):
            if connection and rows > 1 and 3 * connection > side + SAME_PLACE:
                raise ValueError(
                    f"Three connections of {connection:g} m do not fit on a side of {side:g} m. "
                    "Shorten them, or leave their length out for a filled joint."
                )
        for layer in self.rebar:
            if not 0 < layer.height < thickness:
                raise ValueError(
                    f"Rebar at a height of {layer.height:g} m is outside the concrete. "
                    f"Give its height above the underside, between 0 and {thickness:g} m."
                )

    @property
    def sides(self) -> tuple[float, float]:
        """A panel's size (m) along x and y."""
        return self.panels.length, self.panels.width

    def reach(self, axis: int) -> float:
        """The distance (m) from the origin to the outer edge along x (`axis` 0) or y (1)."""
        gap = self.joints.width
        return (self.panels.count[axis] * (self.sides[axis] + gap) - gap) / 2

    def spans(self, axis: int) -> list[tuple[float, float]]:
        """Where (m) each panel starts and ends along x (`axis` 0) or y (1)."""
        side = self.sides[axis]
        pitch, first = side + self.joints.width, -self.reach(axis)
        return [
            (first + n * pitch, first + n * pitch + side) for n in range(self.panels.count[axis])
        ]

    def connections(self, axis: int) -> list[tuple[float, float]]:
        """Where (m) each connection starts and ends along x (`axis` 0) or y (1), if any."""
        length = self.joints.connection_length
        if length is None or self.panels.count[1 - axis] == 1:
            return []
        side = self.sides[axis]
        middles = [start + side * n / 6 for start, _ in self.spans(axis) for n in (1, 3, 5)]
        return [(middle - length / 2, middle + length / 2) for middle in middles]


@dataclass(frozen=True)
class Patch:
    """A rectangular tyre print. The patches of a gear move together at the same pressure.

    Attributes
    ----------
    length, width
        Its size (m) along x and y.
    dx, dy
        Its centre (m), from the gear's position.
    """

    length: float
    width: float
    dx: float = 0.0
    dy: float = 0.0

    def __post_init__(self) -> None:
        require_positive(patch_length=self.length, patch_width=self.width)

    @property
    def area(self) -> float:
        """The area of contact (m²)."""
        return self.length * self.width


# One main gear as a single print, as in Buildings 2025, 15(6), 843, section 4.1.3: 376.6 kN.
B737_800 = (Patch(length=0.61, width=0.42),)
B737_800_PRESSURE = 1.47e6


@dataclass(frozen=True)
class Gauge:
    """A long gauge, which reads the mean strain between its ends, tension positive.

    Attributes
    ----------
    name
        What messages and results call it.
    start, end
        Its ends (m) as (x, y, z), from the centre of the underside of the grid of panels.
    """

    name: str
    start: tuple[float, float, float]
    end: tuple[float, float, float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", tuple(self.start))
        object.__setattr__(self, "end", tuple(self.end))
        if len(self.start) != 3 or len(self.end) != 3:
            raise ValueError(f"Gauge {self.name} needs x, y and z for both its start and its end.")
        if math.dist(self.start, self.end) < SAME_PLACE:
            raise ValueError(f"Gauge {self.name} has no length. Give it two different ends.")


@dataclass(frozen=True)
class DeflectionPoint:
    """A place on the top face where deflection (m) is read, downward positive.

    Attributes
    ----------
    name
        What messages and results call it.
    x, y
        Its place (m), from the centre of the grid of panels.
    """

    name: str
    x: float
    y: float


@dataclass(frozen=True)
class SlabSensors:
    """What is read, in this order: the strains of the `gauges`, then the `deflections` (m)."""

    gauges: tuple[Gauge, ...] = ()
    deflections: tuple[DeflectionPoint, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "gauges", tuple(self.gauges))
        object.__setattr__(self, "deflections", tuple(self.deflections))
        if not self.gauges and not self.deflections:
            raise ValueError("The slab has no sensors. Add a gauge or a deflection point.")


class SlabParameters(NamedTuple):
    """What may vary from one sample to the next, as numbers or JAX values.

    Attributes
    ----------
    concrete_modulus
        The panels' Young's modulus (Pa).
    reaction
        The Winkler bed's modulus of subgrade reaction k (N/m³).
    joint_modulus
        The Young's modulus (Pa) of the joints' fill.
    force
        The whole gear's load (N).
    x, y
        The gear's position (m), from the centre of the grid of panels.
    gauge_shift
        How far (m) the gauges lie above their stated heights: one number, or (gauge,).
    """

    concrete_modulus: Any
    reaction: Any
    joint_modulus: Any
    force: Any
    x: Any
    y: Any
    gauge_shift: Any = 0.0
