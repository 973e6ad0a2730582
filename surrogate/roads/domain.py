"""The ranges over which one structure's own network is trained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...datasets.model.parameters import Parameter
from ...datasets.model.quantities import RADIUS
from ...fem import Layer
from .features import LOGARITHMIC, PAD, Features, feature, features_of, is_absent

# Ranges end at round numbers, so that the next survey of the same kind finds the cached network.
_NOTCH, _NOTCHES = 1.3, 4
_TAIL = 0.002  # of the possible cases, at each end, may be left out
_LIMITS = {"poisson": (0.0, 0.49), "phase": (0.0, 1.0), "damping": (0.0, 0.3)}
_SHAPE = 1.7  # of the beta distribution: more samples in the middle of a range than at its ends
_ABSENT_SHARE = 0.3


@dataclass(frozen=True)
class Domain:
    """Each feature's name with its `ranges`, the plates' `radii`, and what the `absent` layers,
    which some stations lack, have for features there.
    """

    ranges: tuple[tuple[str, float, float], ...]
    radii: tuple[float, ...]
    absent: tuple[tuple[tuple[str, float], ...], ...]

    @staticmethod
    def around(layers: Sequence[Layer], load: Features) -> "Domain":
        """The domain that holds the possible cases of these `layers` under this `load`."""
        cases, absent = pd.DataFrame(features_of(layers) | load), []
        for place in range(len(layers)):
            lacking = is_absent(cases[feature(place, "padded_thickness")])
            own = [
                name
                for name in cases
                if Parameter(name).owner == Parameter(feature(place, "")).owner
            ]
            if lacking.any():
                absent.append(tuple(cases.loc[lacking, own].iloc[0].items()))
                if not lacking.all():
                    cases.loc[lacking, own] = np.nan
        radii = np.unique(cases.pop(RADIUS.name).round(3)) if RADIUS.name in cases else []
        ranges = tuple((str(name), *_rounded(str(name), cases[name].dropna())) for name in cases)
        return Domain(ranges, tuple(map(float, radii)), tuple(absent))

    def sample(self, count: int) -> pd.DataFrame:
        """The features of `count` random cases."""
        random, cases = np.random.default_rng(0), pd.DataFrame(index=range(count))
        for name, low, high in self.ranges:
            ranged = Parameter(bounds=(low, high), log=Parameter(name).key in LOGARITHMIC)
            cases[name] = ranged.from_share(random.beta(_SHAPE, _SHAPE, count))
        if self.radii:
            cases[RADIUS.name] = random.choice(self.radii, count)
        for features in self.absent:
            names, values = zip(*features, strict=True)
            cases.loc[random.random(count) < _ABSENT_SHARE, list(names)] = values
        return cases


def _rounded(name: str, values: pd.Series) -> tuple[float, float]:
    key, (low, high) = Parameter(name).key, values.quantile([_TAIL, 1 - _TAIL])
    if math.isclose(low, high):
        only = float(f"{low:.6g}")
        return only, only
    if key in LOGARITHMIC:
        low, high = math.log(low, _NOTCH), math.log(high, _NOTCH)
        least = 1.1 * PAD if key == "padded_thickness" else 0.0
        return max(_NOTCH ** math.floor(low), least), _NOTCH ** math.ceil(high)
    notch = 2.0 ** math.floor(math.log2((high - low) / _NOTCHES))
    least, most = _LIMITS.get(key, (-math.inf, math.inf))
    return max(notch * math.floor(low / notch), least), min(notch * math.ceil(high / notch), most)
