"""What a layered model file may leave out: typical materials, the pulse and the noise."""

from typing import Any

from ...model.notices import DEFAULT, DEFAULT_SCATTER, Notices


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
DEFAULT_DURATION = "30 ms"


def fill_defaults(content: dict[str, Any]) -> tuple[dict[str, Any], Notices]:
    """A file's `content` with its materials' presets filled in, and a notice of every default."""
    defaults = Notices()
    dynamic = str(content.get("solver", "dynamic")).strip().lower() == "dynamic"
    if "solver" not in content:
        defaults.add(DEFAULT, "dynamic", subject="solver")
    if dynamic:
        _note_unstated({"duration": DEFAULT_DURATION}, content.get("load"), "load", defaults)
    noise = _table(content.get("sensors")).get("noise")
    _note_unstated({"relative": "1%", "absolute": "2 µm"}, noise, "sensors.noise", defaults)
    if isinstance(layers := content.get("layers"), list):
        content = content | {"layers": [_completed(layer, dynamic, defaults) for layer in layers]}
    return content, defaults


def _completed(layer: Any, dynamic: bool, defaults: Notices) -> Any:
    if not isinstance(layer, dict):
        return layer
    material = str(layer.get("material", "")).strip().lower()
    layer = ({"name": material} if material else {}) | layer
    name = layer.get("name")
    preset = dict(MATERIALS.get(material, {}))
    if "master_curve" in layer or "prony" in layer:
        preset |= {"modulus": LONG_TERM_MODULUS, "damping": 0}
    if isinstance(curve := layer.get("master_curve"), dict):
        layer["master_curve"] = MASTER_CURVE | curve
        _note_unstated(MASTER_CURVE, curve, f"{name}.master_curve", defaults)
    if not dynamic:
        preset = {key: preset[key] for key in ("modulus", "poisson") if key in preset}
    _note_unstated(preset, layer, name, defaults)
    if "thickness" in layer and not _table(layer["thickness"]).keys() & {"cov", "sd", "min"}:
        defaults.add(DEFAULT_SCATTER, "uncertain by 5%", subject=f"{name}.thickness")
    return preset | layer


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _note_unstated(preset: dict[str, Any], given: Any, owner: Any, defaults: Notices) -> None:
    for key, value in preset.items():
        if key not in _table(given):
            words = " to ".join(value.values()) if isinstance(value, dict) else str(value)
            defaults.add(DEFAULT, words, subject=f"{owner}.{key}")
