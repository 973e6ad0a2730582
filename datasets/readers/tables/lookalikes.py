"""Unread columns that could hold a value, for which a model's own must not stand in unasked."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from ...model.parameters import Parameter
from ...model.quantities import DURATION, FORCE, LOAD_X, LOAD_Y, RADIUS
from ..cells.headings import all_words
from ..channels import typical_of
from .layers import LAYER_UNITS, STATISTICS, layer_key
from .loads import could_be_force
from .names import Heading, guess


@dataclass(frozen=True)
class _Likeness:
    """A column in a unit of `dimension` is alike if its size is within `sizes` (SI) and its name
    matches `named`. One without a unit must match `named_without_unit`. None may match `unless`."""

    dimension: str
    sizes: tuple[float, float]
    named: str
    named_without_unit: str
    unless: str


_THICK = r"thick|thk|espes|dicke|dikte|epaiss|spessor|grubo|tjock|tykk|厚|толщ"
_LAYER = (
    r"asphalt|asfalt|bitum|concret|beton|granular|layer|schicht|camada|couche|revestim|层|"
    r"\b(ac|hma|pcc|base|subbase|capa|surfacing|binder|pavement|interface ?\d|[htez] ?\d)\b"
)
_NO_LAYER = (
    r"rut|textur|crack|rock|water|frost|snow|rain|precip|width|length|elev|altit|height|offset|"
    r"radius|diam|temp|gauge|sensor|probe|hole|fault|defl|spacing|aggregate|aashto|"
    r"\b(area|mpd|mtd|iri|id|no|code|class|type|x|y)\b"
)
_THICKNESS = _Likeness(
    "length",
    (0.015, 2.0),
    rf"{_THICK}|{_LAYER}|^(core )?depth\b",
    rf"{_THICK}|^h ?\d$|({_LAYER}).* depth",
    _NO_LAYER,
)
_ANY_LENGTH = _Likeness("length", (0.025, 1.0), "", "$^", _NO_LAYER)
_ROUND = r"radius|\bdia|durchmesser|\b(raio|radio|rayon|raggio)\b|半径|直径|радиус|диаметр"
_PLATE = r"plate|platte|placa|plaque|piastra|承载板"
_POSITION = r"\b(pos|position|offset|coord\w*|location)\b"
_LIKENESSES = {
    RADIUS.name: _Likeness(
        "length",
        (0.04, 1.0),
        rf"{_ROUND}|{_PLATE}|^[ar] (mm|cm|in)$",
        rf"({_PLATE}).*({_ROUND}|size)",
        r"curv|core|stiffness|aggregate|dowel|pipe|\bbar\b",
    ),
    DURATION.name: _Likeness(
        "time", (5e-3, 0.2), "", r"puls|duration", r"delay|lag|peak|rise|sampl|step|interval|relax"
    ),
    LOAD_X.name: _Likeness(
        "length",
        (0, 30.0),
        rf"\bx\b|longitudinal|{_POSITION}",
        r"^((gear|wheel|load) )?(pos\w* )?x( pos\w*)?$",
        r"\by\b|lateral|transverse|crack|gauge|sensor",
    ),
    LOAD_Y.name: _Likeness(
        "length",
        (0, 30.0),
        rf"\by\b|lateral|transverse|wander|{_POSITION}",
        r"^((gear|wheel|load) )?(pos\w* )?y( pos\w*)?$",
        r"\bx\b|longitudinal|crack|gauge|sensor",
    ),
}
_OFFSETS = re.compile(r"\boffsets\b|(sensor|geophone).*(offset|position|distance|spacing)")
_NUMBERED_OFFSET = re.compile(r"(offset|distance|dist|position|pos|radius|r|x) ?\d+\b")


def lookalikes(parameter: Parameter, columns: pd.DataFrame) -> list[str]:
    """The headings of those `columns` that could hold `parameter`, by unit, size and name."""
    if parameter.name == FORCE.name:
        return [
            heading.name
            for heading in _headings(columns)
            if heading.unit and heading.unit.dimension == "force"
            if could_be_force(heading, typical_of(columns[heading.name], heading.unit))
        ]
    likeness = _THICKNESS if parameter.key == "thickness" else _LIKENESSES.get(parameter.name)
    return [each.name for each in _alike(likeness, columns)] if likeness else []


def without_layers(columns: pd.DataFrame, keys: Collection[str]) -> pd.DataFrame:
    """The `columns`, but for further thicknesses of the layers with these `keys`."""
    layers = (guess(name, None, None).layer for name in columns)
    return columns.loc[:, [not layer or layer_key(layer) not in keys for layer in layers]]


def layer_sized(columns: pd.DataFrame) -> list[str]:
    """The headings of `columns` that have only the unit and the size of a thickness."""
    alike = _alike(_ANY_LENGTH, columns)
    return [each.name for each in alike if each.unit and each.unit.symbol in LAYER_UNITS]


def offset_lookalikes(names: Sequence[str], sensors: int) -> list[str]:
    """Those of the column `names` that could say where a basin's `sensors` are."""
    texts = {name: " ".join(all_words(name)) for name in names}
    numbered = {name: m[1] for name, text in texts.items() if (m := _NUMBERED_OFFSET.match(text))}
    # The sensor at the centre may have no column.
    series = [word for word, count in Counter(numbered.values()).items() if count >= sensors - 1]
    return [name for name in names if _OFFSETS.search(texts[name]) or numbered.get(name) in series]


def _headings(columns: pd.DataFrame) -> Iterable[Heading]:
    names = (name for name in columns if not (STATISTICS - {"max"}).intersection(all_words(name)))
    return (guess(name, None, None) for name in names)


def _alike(likeness: _Likeness, columns: pd.DataFrame) -> Iterable[Heading]:
    least, most = likeness.sizes
    for heading in _headings(columns):
        unit, text = heading.unit, " ".join(all_words(heading.name))
        named = likeness.named if unit else likeness.named_without_unit
        if re.search(likeness.unless, text) or not re.search(named, text):
            continue
        if unit and unit.dimension != likeness.dimension:
            continue
        size = typical_of(columns[heading.name], unit)
        if (least <= unit.to_si(size) <= most) if unit else size > 0:
            yield heading
