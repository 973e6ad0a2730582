"""Tables in US customary units."""

import pandas as pd

from .model.survey import Measurements
from .model.units import US_CUSTOMARY, unit, us_unit


def in_us_units(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with each numeric column converted and renamed by the unit that ends its name.

    A column whose new name is already taken stays as it is.

    >>> list(in_us_units(pd.DataFrame({"d304.8_um": [254.0], "load_kn": [40.0], "drop": [1]})))
    ['d12in_mil', 'load_lbf', 'drop']
    """
    offsets, inch = Measurements(frame).offsets, unit("in")
    converted, names = frame.copy(deep=False), list(frame.columns)
    for place, (name, values) in enumerate(frame.items()):
        metric = next(
            (own for own in map(unit, US_CUSTOMARY) if str(name).endswith(own.suffix)), None
        )
        if metric is None or values.dtype.kind not in "fiu":
            continue
        stem, target = name.removesuffix(metric.suffix), us_unit(metric)
        if name in offsets:
            stem = f"d{round(inch.from_si(offsets[name]), 3):g}in"
        if stem + target.suffix not in names:
            names[place] = stem + target.suffix
            converted.isetitem(place, target.from_si(metric.to_si(values)))
    return converted.set_axis(names, axis=1)
