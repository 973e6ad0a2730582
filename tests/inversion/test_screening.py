import re

import numpy as np
import pandas as pd
import pytest

from pavinv.datasets import load_model, simulate
from pavinv.inversion import backcalculate
from pavinv.scripts.benchmarks import synthetic
from pavinv.scripts.validation import backcalculation as validation

MODULI = {"asphalt.modulus": 3e9, "base.modulus": 250e6, "subgrade.modulus": 80e6}
ROAD = synthetic.road("static")


def fit(table, model=ROAD, **options):
    return backcalculate(model, table, method="solver", engineering=False, **options)


def station(loads, model=ROAD, **values):
    return simulate(model, MODULI | {"load.force": 1e3 * np.array(loads)} | values).assign(
        station_m=0
    )


@pytest.mark.parametrize(
    ("column", "value", "flag"),
    [
        ("d0_um", 0, "dead sensor"),
        ("d0_um", 9999, "over range"),
        ("d300_um", 2500, "over range"),
        ("d900_um", 3, "dead sensor"),
        ("d1500_um", -40, "dead sensor"),
        ("d1500_um", 4, "dead sensor"),
        ("d1800_um", 700, "dead sensor"),
    ],
)
def test_a_basin_with_one_faulty_sensor_is_fitted_on_the_others(column, value, flag):
    drops = station([40] * 3).assign(station_m=[0, 10, 20])
    drops.loc[0, column] = value
    row = fit(drops).table.iloc[0]
    assert f"{flag}: {column}" in row["flags"]
    assert set(re.findall(r"d\d+_um", row["flags"])) == {column}
    assert row["base_modulus_mpa"] == pytest.approx(250, rel=1e-3)


def test_a_basin_that_rises_is_flagged_and_kept():
    drops = station([40])
    row = fit(drops.assign(d900_um=1.1 * drops["d600_um"])).table.iloc[0]
    assert "basin rises" in row["flags"]
    assert "dead" not in row["flags"]


def scaled(drops, factors):
    columns = drops.filter(like="_um").columns
    drops[columns] *= np.array(factors)[:, None]
    return drops


@pytest.mark.parametrize(
    ("loads", "factors", "expected"),
    [
        ([40, 40.5, 39.6], [1, 1, 1], ["", "", ""]),
        ([40, 40, 40], [1.06, 1, 1], ["seating drop", "", ""]),
        ([40, 40, 40], [1, 1, 1.06], ["", "", "poor repeat"]),
        ([27, 40, 53], [1, 1.02, 1.03], ["", "", ""]),
        ([27, 40, 53], [1, 1.04, 1.09], ["nonlinear with load"] * 3),
    ],
)
def test_the_drops_of_a_station_are_compared(loads, factors, expected):
    assert fit(scaled(station(loads), factors)).table["flags"].tolist() == expected


def test_stated_seating_drops_are_flagged_and_still_solved():
    table = fit(station([40] * 3), seating=2).table
    assert table["flags"].tolist() == ["seating drop", "seating drop", ""]
    assert table["rms_pct"].notna().all()


def test_a_sensor_at_a_wrong_offset_is_named():
    real = synthetic.road("static", offsets=(0, 300, 450, 900, 1200, 1500, 1800))
    drops = synthetic.survey(real, synthetic.ordinary_cases(real, 40))
    result = fit(drops.rename(columns={"d450_um": "d600_um"}))
    assert result.table["flags"].str.contains("suspect offset: d600_um").all()
    assert "as if it were nearer" in " ".join(result.cautions)


def test_rock_is_found_and_the_subgrade_is_right():
    found = validation.bedrock("static", rock=True, surveys=20)
    assert found["adopted_pct"] >= 95
    assert found["subgrade_error_pct"] < 10


def test_biased_sensors_are_not_taken_for_rock():
    assert validation.bedrock("static", rock=False, surveys=40)["adopted_pct"] <= 5


def on_rock(depth):
    keys = synthetic.road_keys("static") | {"bottom": "rigid"}
    keys["layers"][-1]["thickness"] = f"{depth - 0.5} m"
    return station([40] * 8, load_model(keys))


def test_adopted_rock_comes_with_its_depth_and_a_word():
    result = fit(on_rock(3))
    assert result.table["rock_depth_m"].to_numpy() == pytest.approx(3, rel=0.01)
    assert "3.0 m down" in result.cautions[0]


def test_doubtful_rock_keeps_the_half_space_and_shows_both_subgrades():
    row = fit(on_rock(7)).table.iloc[0]
    assert "possible rock" in row["flags"]
    assert row["subgrade_modulus_with_rock_mpa"] == pytest.approx(80, rel=0.02)
    assert row["subgrade_modulus_mpa"] > 90


def test_a_stated_bottom_is_not_questioned():
    model = load_model(synthetic.road_keys("static") | {"bottom": "halfspace"})
    assert "rock_depth_m" not in fit(on_rock(3), model).table


def test_a_short_array_cannot_exclude_rock():
    model = synthetic.road("static", offsets=(0, 200, 300, 450, 600, 900))
    assert "rock cannot be excluded" in fit(station([40], model), model).cautions[0]


def test_rock_is_not_adopted_to_excuse_a_wrong_model():
    drops = on_rock(3)
    drops[["d300_um", "d600_um"]] *= [1.1, 0.9]
    assert fit(drops).table["flags"].str.contains("possible rock").all()


def test_a_group_keeps_lanes_and_seating_drops_apart():
    left = scaled(station([40] * 3), [1.3, 1, 1]).assign(lane="L")
    right = station([40] * 3, **{"subgrade.modulus": 120e6}).assign(lane="R")
    table = fit(pd.concat([left, right]), group="station_m", seating=1).table
    assert table["subgrade_modulus_mpa"][1:].tolist() == pytest.approx(
        [80, 80, 120, 120, 120], rel=1e-3
    )


def test_rock_is_found_when_drops_are_fitted_in_groups():
    drops = on_rock(3)
    columns = drops.filter(like="_um").columns
    drops[columns] += np.random.default_rng(0).normal(0, 2, drops[columns].shape)
    assert fit(drops, group="station_m").table["rock_depth_m"].to_numpy() == pytest.approx(
        3, rel=0.1
    )
