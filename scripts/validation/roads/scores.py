"""How near a back-calculation comes to the truth at each station."""

import pandas as pd

from ....inversion import Result

QUANTITIES = {
    "modulus": ("asphalt_modulus", "mpa"),
    "tension": ("asphalt_tension", "ue"),
    "compression": ("subgrade_compression", "ue"),
}


def compare(result: Result, truth: pd.DataFrame) -> pd.DataFrame:
    """By station, in percent: each quantity's error, whether its interval held, and the flags."""
    assert result.stations is not None
    found = result.stations.set_index("station_m")
    truth = truth.set_index("station_m").loc[found.index]
    columns = {"weak": truth["weak"].astype(bool)}
    for name, (stem, unit) in QUANTITIES.items():
        true = truth[f"{stem}_{unit}"]
        columns[name] = 100 * (found[f"{stem}_{unit}"] / true - 1)
        columns[f"{name} held"] = 100 * true.between(
            found[f"{stem}_low_{unit}"], found[f"{stem}_high_{unit}"]
        )
    columns["flagged"] = (
        100 * (result.table["flags"] != "").groupby(result.table["station_m"]).mean()
    )
    columns["rock chance"] = found.get("rock_chance_pct", 0.0)
    return pd.DataFrame(columns)


def summarise(stations: pd.DataFrame) -> pd.Series:
    """The median errors of compared `stations`, the weak ones' worst strain, and the means."""
    errors = stations[list(QUANTITIES)].abs()
    weak = errors.loc[stations["weak"], ["tension", "compression"]].max(axis=None)
    means = stations.drop(columns=["weak", *QUANTITIES]).mean()
    return pd.concat([errors.median(), pd.Series({"weak strain": weak}), means])
