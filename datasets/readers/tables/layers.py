"""Which layer a column's heading speaks of, if it gives a thickness or a depth."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...model.units import Unit
from ..cells.headings import words_of

# The layer of a heading that names none, such as `Thickness (mm)`.
ANY_LAYER = "layer"
# Layers are measured in these. Metres are as likely to be a height or a width.
LAYER_UNITS = ("mm", "cm", "in")
USUAL_LAYERS = ("asphalt", "concrete", "base", "subbase")

_ALIASES = {
    "ac": "asphalt",
    "hma": "asphalt",
    "pcc": "concrete",
    "bc": "base",
    "sb": "subbase",
    "sub_base": "subbase",
}
_THICKNESS = {"thickness", "thick", "thk"}
_DEPTH = {"depth", "bottom", "interface"}
# These make it a statistic of a thickness, or a copy that was put aside.
STATISTICS = {"low", "high", "min", "max", "sd", "std", "cov", "error", "input", "computed"}
_NUMBERED = re.compile(r"layer(\d+)")


@dataclass(frozen=True)
class LayerHeading:
    """The `layer` of a column. It holds the depth of its underside if `is_depth`."""

    layer: str
    is_depth: bool = False


def layer_key(name: str) -> str:
    """The name under which a reader records the thickness of the layer called `name`.

    Only where a table has two layers with one key does each go by its own spelling.

    >>> layer_key("AC"), layer_key("Top Mix"), layer_key("Layer 2")
    ('asphalt', 'top_mix', 'layer2')
    """
    return _usual_name(words_of(name))


def layer_number(key: str) -> int | None:
    """Which layer from the top a `key` such as "layer2" means."""
    match = _NUMBERED.fullmatch(key)
    return int(match[1]) if match else None


def layer_heading(label: str, stem: str, unit: Unit | None) -> LayerHeading | None:
    """What the heading `label`, which is `stem` in `unit`, says of a layer beyond doubt."""
    words = words_of(re.sub(r"(?i)\b(h|thickness|thk|depth|interface)(?=\d)", r"\1 ", stem))
    if unit and unit.dimension != "length":
        return None
    if words and STATISTICS.intersection((words[0], words[-1])) - {"low", "high"}:
        return None
    if label.endswith("_thickness_mm"):
        return LayerHeading(label.removesuffix("_thickness_mm"))
    if words and words[-1] in STATISTICS:
        return None
    is_symbol = words[:1] == ["h"] or words[-1:] == ["h"]
    layer = _usual_name(word for word in words if word not in _THICKNESS | _DEPTH | {"h"})
    is_usual, is_numbered = layer in USUAL_LAYERS, layer_number(layer) is not None
    if _DEPTH.intersection(words):
        # "Base depth" is its thickness to some, and the depth of its top or underside to others.
        is_clear = is_numbered or (layer == "asphalt" and "depth" in words)
        return LayerHeading(layer, is_depth=True) if unit and is_clear else None
    if _THICKNESS.intersection(words):
        return LayerHeading(layer) if unit or layer != ANY_LAYER else None
    if is_symbol and (is_usual or (unit and (is_numbered or unit.symbol in LAYER_UNITS))):
        return LayerHeading(layer)
    says_layer = is_usual or (is_numbered and not words[0].isdigit())
    return LayerHeading(layer) if unit and says_layer else None


def _usual_name(words: Iterable[str]) -> str:
    name = "_".join(word for word in words if word not in ("of", "to", "layer"))
    return f"layer{name}" if name.isdigit() else _ALIASES.get(name, name or ANY_LAYER)
