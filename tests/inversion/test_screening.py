import re

import numpy as np
import pandas as pd
import pytest

from pavinv.datasets import load_model, simulate
from pavinv.inversion import backcalculate
from pavinv.scripts.benchmarks import synthetic

MODULI = {"asphalt.modulus": 3e9, "base.modulus": 250e6, "subgrade.modulus": 80e6}
ROAD = synthetic.road("static")
LINEAR, POOLED = synthetic.road("dynamic"), load_model(synthetic.road_keys("dynamic"))
BOTH_ANALYSES = pytest.mark.parametrize(
    ("truth", "model"), [(ROAD, ROAD), (LINEAR, POOLED)], ids=["classical", "pooled"]
)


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


@BOTH_ANALYSES
def test_a_basin_that_rises_is_flagged_and_kept(truth, model):
    drops = station([40], truth)
    row = fit(drops.assign(d900_um=1.1 * drops["d600_um"]), model).table.iloc[0]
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


@BOTH_ANALYSES
def test_stated_seating_drops_are_flagged_and_still_solved(truth, model):
    table = fit(station([40] * 3, truth), model, seating=2).table
    assert table["flags"].tolist() == ["seating drop", "seating drop", ""]
    assert table["rms_pct"].notna().all()


@pytest.mark.parametrize("model", [ROAD, POOLED], ids=["classical", "pooled"])
def test_a_sensor_at_a_wrong_offset_is_named(model):
    real = synthetic.road(model.facts["solver"], offsets=(0, 300, 450, 900, 1200, 1500, 1800))
    drops = synthetic.survey(real, synthetic.ordinary_cases(real, 40))
    result = fit(drops.rename(columns={"d450_um": "d600_um"}), model)
    (caution,) = (each for each in result.cautions if "Check its offset" in each)
    assert "In 40 drops, d600_um reads" in caution
    assert "as if it were nearer" in caution


def random_roads(count, rock):
    """Fits of roads of 32 drops, on rock 2 to 4 m down, or else with a 1% bias on each sensor.

    Gives the share of each road's drops that are put on rock, and every subgrade's relative error.
    """
    random, roads, moduli = np.random.default_rng(2), [], []
    for seed in range(count):
        keys = synthetic.road_keys("static")
        above = random.uniform([0.08, 0.15], [0.3, 0.45])
        for layer, thickness in zip(keys["layers"], above, strict=False):
            layer["thickness"] = f"{thickness} m"
        if rock:
            soil = {"value": f"{random.uniform(2, 4) - above.sum()} m", "cov": 0}
            keys["bottom"], keys["layers"][-1]["thickness"] = "rigid", soil
        truth = load_model(keys)
        cases = synthetic.ordinary_cases(truth, 32, seed)
        drops = synthetic.survey(truth, cases, seed, bias=0 if rock else 0.01)
        drops = drops.filter(regex="^station_m|^load_kn|_um$").assign(file=f"road {seed}")
        drops[["asphalt_thickness_mm", "base_thickness_mm"]] = 1e3 * above
        roads.append(drops)
        moduli.extend(cases["subgrade.modulus"] / 1e6)
    table = fit(pd.concat(roads, ignore_index=True)).table
    on_rock = table["rock_depth_m"].notna().groupby(table["file"]).mean()
    return on_rock, abs(table["subgrade_modulus_mpa"] / moduli - 1)


def test_rock_is_found_and_the_subgrade_is_right():
    on_rock, errors = random_roads(20, rock=True)
    assert (on_rock > 0.5).mean() >= 0.95
    assert errors.median() < 0.1


def test_biased_sensors_are_not_taken_for_rock():
    on_rock, _ = random_roads(40, rock=False)
    assert (on_rock > 0).mean() <= 0.05


def on_rock(depth):
    keys = synthetic.road_keys("static") | {"bottom": "rigid"}
    keys["layers"][-1]["thickness"] = f"{depth - 0.5} m"
    return station([40] * 8, load_model(keys))


def test_rock_comes_with_its_depth_and_a_word():
    result = fit(on_rock(3))
    assert result.table["rock_depth_m"].to_numpy() == pytest.approx(3, rel=0.01)
    assert "3.0 m down" in result.cautions[0]


def test_the_intervals_over_deep_rock_hold_its_depth_and_the_true_subgrade():
    row = fit(on_rock(7)).table.iloc[0]
    assert row["rock_depth_low_m"] < 7
    assert not row["rock_depth_high_m"] < 7  # blank is deep soil
    assert row["subgrade_modulus_low_mpa"] < 80 < row["subgrade_modulus_high_mpa"]


def test_a_stated_bottom_is_not_questioned():
    model = load_model(synthetic.road_keys("static") | {"bottom": "halfspace"})
    assert "rock_depth_m" not in fit(on_rock(3), model).table


def test_a_short_array_cannot_exclude_rock():
    model = synthetic.road("static", offsets=(0, 200, 300, 450, 600, 900))
    short, long = (fit(station([40], each), each).table.iloc[0] for each in (model, ROAD))
    assert short["rock_chance_pct"] > max(10, long["rock_chance_pct"])


def test_rock_does_not_excuse_a_wrong_model():
    drops = on_rock(3)
    drops[["d300_um", "d600_um"]] *= [1.1, 0.9]
    assert fit(drops).table["flags"].str.contains("poor fit").all()


def test_a_group_keeps_lanes_and_seating_drops_apart():
    left = scaled(station([40] * 3), [1.3, 1, 1]).assign(lane="L")
    right = station([40] * 3, **{"subgrade.modulus": 120e6}).assign(lane="R")
    table = fit(pd.concat([left, right]), group="station_m", seating=1).table
    assert table["subgrade_modulus_mpa"][1:].tolist() == pytest.approx(
        [80, 80, 120, 120, 120], rel=1e-3
    )


def test_a_pooled_station_keeps_lanes_and_seating_drops_apart():
    left = station([40] * 3, LINEAR).assign(lane="L")
    right = station([40] * 3, LINEAR, **{"subgrade.modulus": 120e6}).assign(lane="R")
    clean, loose = (
        fit(pd.concat([scaled(left.copy(), [first, 1, 1]), right]), POOLED, seating=1).table
        for first in (1, 1.3)
    )
    moduli = loose["subgrade_modulus_mpa"]
    assert moduli.tolist() == pytest.approx(clean["subgrade_modulus_mpa"].tolist(), rel=0.01)
    assert moduli[3] / moduli[1] == pytest.approx(120 / 80, rel=0.05)


def test_rock_is_found_when_drops_are_fitted_in_groups():
    drops = on_rock(3)
    columns = drops.filter(like="_um").columns
    drops[columns] += np.random.default_rng(0).normal(0, 2, drops[columns].shape)
    assert fit(drops, group="station_m").table["rock_depth_m"].to_numpy() == pytest.approx(
        3, rel=0.1
    )
