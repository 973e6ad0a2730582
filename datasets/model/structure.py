"""What is fixed about a pavement. Its numbers that can vary are the model's parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import fem
from ...fem import slab
from ...fem.viscoelastic import arrhenius_shift
from .quantities import RADIUS


@dataclass(frozen=True)
class Stratum:
    """One layer of a model. With its parameters' values it becomes a `fem.Layer`.

    It is viscoelastic if it has `prony_arms` or a `master_curve`. `slipping` is said of the
    interface beneath it.
    """

    name: str
    material: str | None = None
    slipping: bool = False
    prony_arms: int = 0
    master_curve: bool = False

    @property
    def viscoelastic(self) -> bool:
        """Whether its modulus depends on the rate of loading."""
        return self.master_curve or self.prony_arms > 0

    def parameter(self, *key: object) -> str:
        """The name of one of its parameters: `parameter("thickness")` is "base.thickness"."""
        return ".".join(map(str, (self.name, *key)))

    def layer(self, values: Mapping[str, Any]) -> fem.Layer:
        """The layer, with its numbers taken from SI `values` by parameter name."""
        names = {key: self.parameter(key) for key in _ELASTIC_KEYS}
        numbers = {key: values[name] for key, name in names.items() if name in values}
        bond = 0.0 if self.slipping else None
        return fem.Layer(**numbers, rheology=self._rheology(values), bond=bond)

    def _rheology(self, values: Mapping[str, Any]) -> fem.Prony | fem.MasterCurve | None:
        def value(*key: object) -> Any:
            return values[self.parameter(*key)]

        if self.master_curve:
            curve = fem.MasterCurve(*(value("master_curve", k) for k in fem.MasterCurve._fields))
            shift = arrhenius_shift(
                value("temperature"),
                value("master_curve", "reference_temperature"),
                value("master_curve", "activation_energy"),
            )
            return curve._replace(time=curve.time * shift)
        if arms := range(1, self.prony_arms + 1):
            moduli = [value("prony", arm, "modulus") for arm in arms]
            return fem.Prony(moduli, [value("prony", arm, "time") for arm in arms])
        return None


_ELASTIC_KEYS = ("modulus", "poisson", "thickness", "density", "damping")


@dataclass(frozen=True)
class Pavement:
    """Flat layers, from the top. `bottom` is "halfspace", "rigid", or None if it is left open."""

    strata: tuple[Stratum, ...]
    bottom: str | None = None

    @property
    def stiffnesses(self) -> list[str]:
        """The names of the parameters that say how stiff it is."""
        return [stratum.parameter("modulus") for stratum in self.strata]

    def layers(self, values: Mapping[str, Any]) -> list[fem.Layer]:
        """Its layers, with their numbers taken from SI `values` by parameter name."""
        return [stratum.layer(values) for stratum in self.strata]

    def facts(self) -> dict[str, str]:
        """Its part of `Schema.facts`."""
        slipping = [stratum.name for stratum in self.strata if stratum.slipping]
        return {
            "layers": ", ".join(stratum.name for stratum in self.strata),
            "bottom": self.bottom or "halfspace",
            "interfaces": f"slipping under {', '.join(slipping)}" if slipping else "bonded",
        }


# Stored networks are matched by this record's repr, so its name and fields are fixed.
@dataclass(frozen=True)
class Tyre:
    """A wheel on a layered pavement, at `x` and `y` (m), loaded by the parameter named `force`.

    Its size is a `radius` (m) or follows from a `pressure` (Pa). Without either it is the plate's.
    """

    x: float
    y: float
    force: str
    radius: float | None
    pressure: float | None

    def radii(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Its radius (m) in each case of `values`."""
        force = values[self.force]
        if self.pressure:
            return np.sqrt(force / (math.pi * self.pressure))
        return np.full(len(force), self.radius) if self.radius else values[RADIUS.name]


@dataclass(frozen=True)
class JointedSlab:
    """Concrete panels on a Winkler bed, under a gear of rectangular tyre `prints`."""

    geometry: slab.Slab
    prints: tuple[slab.Patch, ...]

    @property
    def stiffnesses(self) -> list[str]:
        """The names of the parameters that say how stiff it is."""
        return ["panels.modulus", "foundation.reaction", "joints.modulus"]

    def facts(self) -> dict[str, str]:
        """Its part of `Schema.facts`."""
        panels, joints = self.geometry.panels, self.geometry.joints
        fill = joints.connection_length
        bars = [
            f"{1e3 * bar.diameter:g} mm at {1e3 * bar.spacing:g} mm, {1e3 * bar.height:g} mm up, "
            f"{bar.modulus / 1e9:g} GPa"
            for bar in self.geometry.rebar
        ]
        return {
            "panels": f"{panels.count[0]} by {panels.count[1]}, each {panels.length:g} by "
            f"{panels.width:g} by {panels.thickness:g} m, Poisson ratio {panels.poisson:g}",
            "joints": f"{1e3 * joints.width:g} mm wide, Poisson ratio {joints.poisson:g}, "
            + (f"three connections of {1e3 * fill:g} mm a side" if fill else "filled"),
            "rebar": "; ".join(bars) or "none",
            "tyres": "; ".join(
                f"{p.length:g} by {p.width:g} m at ({p.dx:g}, {p.dy:g})" for p in self.prints
            ),
            "mesh refinement": f"{self.geometry.refinement:g}",
        }
