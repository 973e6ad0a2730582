"""Whole back-calculations, design values included, against tables that were written earlier.

These guard the joins between the steps. Each step's numbers have their own, independent tests.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pavinv.datasets import load_model, read_measurements, simulate
from pavinv.inversion import backcalculate
from pavinv.scripts.papers.slab import example

PINNED = Path(__file__).parent / "pinned"
DESIGN = {"required_structural_number": 5.5, "traffic_per_year": 1.5e6, "past_traffic": 1e6}
# Results that would give away a third party's measurements are not pinned.
PUBLISHABLE = (
    r"^(section|flags|rms_.*|drops|flagged|failed|rock.*|.*(modulus|life|time|tension)_.*)$"
)


def road(solver, *layers, **keys):
    offsets = [f"{offset} mm" for offset in (-300, 0, 300, 600, 900, 1200, 1500, 1800)]
    return {
        "solver": solver,
        "linear": True,
        "load": {"radius": "150 mm"},
        "sensors": {"offsets": offsets},
        "layers": [{"material": material, "thickness": h} for material, h in layers]
        + [{"material": "subgrade"}],
        "design": DESIGN,
    } | keys


def drops(keys, moduli, stations=10, start=0):
    """Synthetic stations with two drops at each of two loads, and 0.4% of noise."""
    random, rows = np.random.default_rng(start), 4 * stations
    values = {name: e * random.lognormal(0, 0.05, stations).repeat(4) for name, e in moduli.items()}
    values["load.force"] = np.tile([40e3, 40.4e3, 60e3, 60.3e3], stations)
    table = simulate(load_model(keys), values).filter(regex="^load_kn|_um$")
    table[table.columns[1:]] *= random.normal(1, 0.004, (rows, table.shape[1] - 1))
    return table.round(1).assign(
        station_m=start + 25.0 * np.arange(stations).repeat(4), drop=np.tile([1, 2, 3, 4], stations)
    )


def peaks():
    keys = road("dynamic", ("asphalt", "180 mm"), ("granular", "300 mm"))
    moduli = {"asphalt.modulus": 4e9, "granular.modulus": 3e8, "subgrade.modulus": 9e7}
    table = drops(keys, moduli, 6).assign(
        time="2024-05-03 14:10", surface_temp_c=31.0, air_temp_c=22.0, note="synthetic"
    )
    table["asphalt_thickness_mm"] = 180.0
    table.loc[5, "d900_um"], table.loc[9, "load_kn"] = 0, np.nan
    table.loc[14, "asphalt_thickness_mm"] = np.nan
    return backcalculate(load_model(keys), table, method="solver", seating=1)


def rock():
    """Deep soil, and then softer soil on rock. Each station's drops are fitted together."""
    keys = road("static", ("asphalt", "150 mm"), ("granular", "250 mm"))
    rocky = keys | {"bottom": "rigid"}
    rocky["layers"] = [*keys["layers"][:-1], {"material": "subgrade", "thickness": "2.5 m"}]
    moduli = {"asphalt.modulus": 3e9, "granular.modulus": 2.5e8, "subgrade.modulus": 1.2e8}
    parts = drops(keys, moduli, 6), drops(rocky, moduli | {"subgrade.modulus": 5e7}, 6, start=150)
    table = pd.concat(parts).assign(asphalt_temp_c=27.0)
    return backcalculate(load_model(keys), table, method="solver", group="station_m")


def concrete():
    keys = road("static", ("concrete", "240 mm"))
    table = drops(keys, {"concrete.modulus": 3.2e10, "subgrade.modulus": 1.1e8}, 4)
    table["joint"] = np.repeat(["", "ahead", "", ""], 4)
    table.loc[4:7, "d300_um":"d1800_um"] *= 0.85
    return backcalculate(load_model(keys), table, method="solver")


def packaged(name):
    return Path(__file__).parents[2] / "scripts" / "examples" / name


def histories():
    model = load_model(example("history") | {"design": DESIGN | {"asphalt_temperature": "26 C"}})
    survey = read_measurements(packaged("history") / "traces.csv", histories=True)
    return backcalculate(model, survey, method="solver", history=True)


def slabs():
    model = load_model(example("slab"))
    return backcalculate(model, packaged("slab") / "strains.csv", method="solver", group="pass")


def dutch(field):
    keys = road("dynamic", ("asphalt", "200 mm"), ("cemented", "300 mm"), sensors={})
    return backcalculate(load_model(keys), field / "fwd" / "dutch-rw058.f25", method="solver")


def tables(result):
    named = {"results": result.table, "sections": result.sections}
    return {name: table for name, table in named.items() if table is not None}


def publishable(table):
    return (
        table.filter(regex=PUBLISHABLE).filter(regex="^(?!surface)").iloc[:: 1 + len(table) // 40]
    )


def words(column):
    return column.astype(object).fillna("").tolist()


def assert_pinned(table, name):
    pinned = pd.read_csv(PINNED / f"{name}.csv")
    assert list(table) == list(pinned)
    for column, expected in pinned.items():
        if pd.api.types.is_numeric_dtype(table[column]):
            np.testing.assert_allclose(table[column], expected, 5e-4, 1e-6, err_msg=column)
        else:
            assert words(table[column]) == words(expected), column


@pytest.mark.parametrize("run", [peaks, rock, concrete, histories, slabs])
def test_a_synthetic_survey_gives_its_pinned_tables(run):
    for name, table in tables(run()).items():
        assert_pinned(table, f"{run.__name__}_{name}")


def test_a_real_survey_is_solved_and_gives_its_pinned_tables(field):
    result = dutch(field)
    assert result.table["rms_pct"].count() == 252
    assert result.table["rms_pct"].median() <= 3.0
    # Only the last section's basins die away as they would over rock.
    assert result.table.query("section < 3")["rock_depth_m"].isna().all()
    for name, table in tables(result).items():
        assert_pinned(publishable(table), f"dutch_{name}")
