"""What a column holds, and in which unit, to judge by its name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ..errors import InputError, suggest
from ..model.units import Unit, lookup_unit

# For each role, the dimensions it may have and its spellings, the most telling first.
_ROLES = {
    "station": (
        "length",
        "station|chainage|stationing|sta|stn|ch|milepost|dmi|distance|dist|location|position",
    ),
    "from": ("length", "from|from station|from chainage|start station|start chainage|start|begin"),
    "to": ("length", "to|to station|to chainage|end station|end chainage|end"),
    "drop": ("", "drop|drop no|drop number|drop nr|drop id|dropid|impact"),
    "lane": ("", "lane|lane no"),
    "time": ("time", "time|timestamp|date time|datetime|test time|elapsed time|t"),
    "load": (
        "force pressure",
        "actual load|measured load|load|force|peak load|peak force|load force|applied load|"
        "drop load|impact load|fwd load",
    ),
    "pressure": ("pressure", "plate pressure|pressure|load pressure|contact pressure|stress"),
    "radius": ("length", "radius|plate radius|load radius|load plate radius"),
    "diameter": ("length", "plate diameter|load plate diameter|load diameter"),
    "duration": ("time", "duration|load duration|pulse duration|pulse time|pulse"),
    "surface_temp": (
        "temperature",
        "surface temp|temp surface|surf temp|t surface|tsurf|surface|pavement surface temp|"
        "pavement temp|pave temp",
    ),
    "air_temp": ("temperature", "air temp|temp air|t air|tair|air|ambient temp"),
    "asphalt_temp": ("temperature", "asphalt temp|temp asphalt|ac temp|mid depth temp|asphalt"),
    "load_x": ("length", "load x"),
    "load_y": ("length", "load y"),
    "latitude": ("", "latitude|latitude deg|lat|gps latitude"),
    "longitude": ("", "longitude|longitude deg|lon|long|lng|gps longitude"),
    "problem": ("", "problem"),
}
_LAYERS = {"ac": "asphalt", "hma": "asphalt", "pcc": "concrete", "bc": "base", "sb": "subbase"}
_THICKNESS = {"thickness", "thick", "thk", "h"}
_SENSOR = re.compile(
    r"(?:(?:peak|max)[ _]?)?(?:d|df|def|defl|deflection|disp|w|geophone|geo|sensor)"
    r"[ _#.@]*\(?([-+]?\d+(?:[.,]\d+)?)\)?(.*)"
)
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")


@dataclass(frozen=True)
class Column:
    """A column's `name` in the file, the `unit` in that name, and the `words` before the unit."""

    name: str
    words: str
    unit: Unit | None


@dataclass(frozen=True)
class Sensor:
    """A column of deflections. Its `number` is an offset, or else counts the sensors."""

    name: str
    number: str
    offset_unit: Unit | None
    unit: Unit | None


@dataclass(frozen=True)
class Layout:
    """The columns of a table that mean something.

    `gauges` hold strains, and `points` deflections at places with a name and no offset.
    """

    roles: dict[str, Column]
    sensors: list[Sensor]
    layers: dict[str, Column]
    gauges: dict[str, Column]
    points: dict[str, Column]
    renames: dict[str, str]


def recognise(
    names: Iterable[str], source: str, renames: Mapping[str, str], keep: Iterable[str] = ()
) -> Layout:
    """Sort out a table's column `names`, reading those in `renames` by their new names."""
    names = list(names)
    mapped = {_find(old, names, source): new for old, new in renames.items()}
    layout, ranks, kept = Layout({}, [], {}, {}, {}, mapped), {}, set(keep)
    for name in names:
        label = unicodedata.normalize("NFKC", mapped.get(name, name))  # （℃） becomes (°C)
        words, unit = split_unit(label)
        column = Column(name, words, unit or split_unit(name)[1])
        if column.unit and column.unit.dimension == "strain":
            layout.gauges[words] = column
        elif name not in kept and (sensor := _sensor(name, label)):
            # A new name without a unit leaves the column its own.
            inherits = name in mapped and unit is None and column.unit and column.unit.size <= 1e-3
            layout.sensors.append(replace(sensor, unit=column.unit) if inherits else sensor)
        elif column.unit and column.unit.symbol == "um":
            layout.points[words] = column
        elif name in kept:
            continue
        elif found := _role(column):
            role, rank = found[0], (name not in mapped, column.unit is None, found[1])
            if role not in ranks or rank < ranks[role]:
                layout.roles[role], ranks[role] = column, rank
        elif (layer := _layer(label, column)) and (layer not in layout.layers or name in mapped):
            layout.layers[layer] = column
    if not layout.sensors and not layout.gauges:
        bare = [_sensor(name, f"d{name}") for name in names if name[:1] in "-0123456789"]
        if len(numbered := [sensor for sensor in bare if sensor]) >= 3:
            layout.sensors.extend(numbered)
            layout.points.clear()
    return layout


def split_unit(name: str) -> tuple[str, Unit | None]:
    """A name without its unit, and the unit: from `Load (kN)`, `load_kn` or `Load, kN`."""
    for bracket in _BRACKETS.finditer(name):
        if unit := lookup_unit(bracket[1]):
            words = name.replace(bracket[0], "").strip(" _")
            return re.sub(f"(?i){unit.suffix}$", "", words), unit
    for gap in re.finditer(r"[ _,/]+", name):
        if unit := lookup_unit(name[gap.end() :]):
            return name[: gap.start()].removesuffix(" in"), unit
    return name, None


def _find(wanted: str, names: list[str], source: str) -> str:
    """The column that the user means, who may have left off its unit or changed its case."""
    for spelling in (str, str.lower, lambda name: split_unit(name)[0].lower()):
        for name in names:
            if spelling(name) in (wanted, wanted.lower()):
                return name
    raise InputError(
        f"{source}: --column names {wanted}, which is not here. {suggest(wanted, names)}"
    )


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", _BRACKETS.sub(" ", text))
    return re.findall(r"[^\W_]+", spaced.lower().replace("temperature", "temp"))


def _role(column: Column) -> tuple[str, int] | None:
    words = "".join(_words(column.words))
    for role, (dimensions, spellings) in _ROLES.items():
        choices = spellings.replace(" ", "").split("|")
        if words in choices and (column.unit is None or column.unit.dimension in dimensions):
            # Alone, these words could mean anything.
            vague = words in ("t", "surface", "asphalt", "location", "position", "stress", "pulse")
            return None if vague and column.unit is None else (role, choices.index(words))
    return None


def thickness_column(layer: str) -> str:
    """The tidy column in which a reader puts the thickness of a layer of this name."""
    words = "_".join(word for word in _words(layer) if word not in {"of", "layer"})
    return f"{_LAYERS.get(words, f'layer{words}' if words.isdigit() else words)}_thickness_mm"


def _layer(label: str, column: Column) -> str | None:
    if label.endswith("_thickness_mm"):
        return label.removesuffix("_thickness_mm")
    if column.unit and column.unit.dimension != "length":
        return None
    words = _words(column.words)
    layer = "_".join(word for word in words if word not in {*_THICKNESS, "of", "layer"})
    if _THICKNESS.intersection(words):
        return _LAYERS.get(layer, f"layer{layer}" if layer.isdigit() else layer)
    if column.unit and (layer in _LAYERS or layer in _LAYERS.values()):
        return _LAYERS.get(layer, layer)
    return None


def _sensor(name: str, label: str) -> Sensor | None:
    """The sensor in a name like `D300`, `d300_um`, `d30 (cm)`, `D30cm (mil)` or `D2 @ 200 mm`."""
    match = _SENSOR.fullmatch(label.lower().replace("−", "-"))
    if match is None:
        return None
    number, rest = match[1], match[2].replace('"', "in")
    if placed := re.match(r"[ _]*[(\[@] *(-?\d+(?:\.\d+)?)(?![\d.]*[/^-])", rest):
        # In `D300 (0.01 mm)` the bracket holds a unit, and one that has to be asked for.
        scale = 0 < float(placed[1]) <= 0.1
        number, rest = (number, "") if scale else (placed[1], rest[placed.end() :].lstrip())
    # Other words make it another quantity, as in `D0 (corrected)`. Other signs are a garbled unit.
    words = re.findall(r"[^\W\d_]+", rest)
    if any(word.isascii() and word not in ("x", "e") and not lookup_unit(word) for word in words):
        return None
    found = (lookup_unit(word) for word in re.findall(r"[^\W_]+", rest))
    units = [unit for unit in found if unit and unit.dimension == "length"]
    if re.search(r"\d", rest):
        units = []  # a multiple of a unit, as in `(1/100 mm)`
    # No offset is given in microns or mils, and hardly a deflection in centimetres or inches.
    first = units[0].symbol if units else "um"
    if first in ("cm", "in", "ft") or (
        first not in ("um", "mil") and (units[1:] or rest[0].isalpha())
    ):
        offset_unit, unit = units[0], next(iter(units[1:]), None)
    else:
        offset_unit, unit = None, next(iter(units), None)
    return Sensor(name, number.replace(",", "."), offset_unit, unit)
