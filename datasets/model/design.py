"""The `[design]` table of a model file: the settings that turn moduli into design values."""

from typing import Annotated

from pydantic import model_validator

from ..errors import InputError
from .grammar import Table, fixed
from .parameters import Parameter
from .quantities import FORCE
from .units import unit


def _between(low: float, high: float, symbol: str = "") -> object:
    limits = (low, high)
    return fixed(
        Parameter(unit=unit(symbol), limits=limits) if symbol else Parameter(limits=limits)
    )


Temperature = Annotated[float, _between(-40.0, 70.0, "C")]
Axles = Annotated[float, _between(0.0, 1e10)]


class Design(Table):
    """Every value is in SI or °C. None of them changes a reading or a fitted modulus."""

    reference_load: Annotated[float, fixed(FORCE)] = 40e3
    reference_temperature: Temperature = 20.0
    temperature_slope: Annotated[float, _between(-0.06, 0.0)] = -0.021
    asphalt_temperature: Temperature | None = None
    previous_day_air_temperature: Temperature | None = None
    subgrade_factor: Annotated[float, _between(0.05, 1.0)] = 0.33
    required_structural_number: Annotated[float, _between(0.1, 20.0)] | None = None
    # Half of the Asphalt Institute's 80 kN standard axle.
    wheel_force: Annotated[float, fixed(FORCE)] = 20e3
    wheel_radius: Annotated[float, _between(0.02, 1.0, "mm")] = 0.115
    wheel_spacing: Annotated[float, _between(0.0, 5.0, "mm")] = 0.345
    traffic_per_year: Annotated[float, _between(1.0, 1e9)] | None = None
    past_traffic: Axles = 0.0
    joint_offset: Annotated[float, _between(-3.0, 3.0, "mm")] | None = None

    @model_validator(mode="after")
    def _wheels_apart(self) -> "Design":
        if 0 < self.wheel_spacing < 2 * self.wheel_radius:
            raise InputError(
                "the two design wheels overlap. Make wheel_spacing at least twice wheel_radius, "
                'or "0 mm" for a single wheel.'
            )
        return self
