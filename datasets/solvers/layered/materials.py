"""Typical properties of pavement materials, written as a model file would write them."""

from typing import Any


def _preset(low: str, high: str, poisson: float, density: int, damping: float) -> dict[str, Any]:
    return {
        "modulus": {"min": low, "max": high},
        "poisson": poisson,
        "density": f"{density} kg/m3",
        "damping": damping,
    }


MATERIALS = {
    "asphalt": _preset("100 MPa", "35 GPa", 0.35, 2350, 0.05),
    "concrete": _preset("7 GPa", "70 GPa", 0.15, 2400, 0.02),
    "cemented": _preset("200 MPa", "25 GPa", 0.25, 2200, 0.02),
    "granular": _preset("35 MPa", "1500 MPa", 0.35, 2100, 0.03),
    "subgrade": _preset("10 MPa", "700 MPa", 0.40, 1900, 0.03),
    # Rock is so much stiffer than soil that no basin can tell its modulus.
    "rock": _preset("", "", 0.20, 2400, 0.01) | {"modulus": "3500 MPa"},
}

# A master curve of the usual shape for dense asphalt. One pulse tells the size and the phase of
# the modulus near 20 Hz, and little more, so two of its parameters are unknown.
MASTER_CURVE = {
    "glassy": {"min": "10 GPa", "max": "60 GPa"},
    "time": {"min": "0.01 ms", "max": "100 s"},
    "delta": 2.0,
    "k": 0.2,
    "h": 0.6,
    "beta": 300,
    "reference_temperature": "20 C",
    "activation_energy": "200 kJ/mol",
}
LONG_TERM_MODULUS = "50 MPa"
