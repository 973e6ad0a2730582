import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pavinv.datasets import read_measurements
from pavinv.inversion import Sectioning
from pavinv.inversion.pooling import sections as sectioning
from pavinv.inversion.pooling.sections import cumulative_differences


def uniform_sections(table, fitted=slice(None)):
    survey = read_measurements(table)
    return sectioning.uniform_sections(survey, survey.geophones[fitted], Sectioning())


def survey(centre, outer=80.0, drops=1, scatter=0.08, seed=0):
    """Synthetic stations 25 m apart, whose drops run through three load levels."""
    random = np.random.default_rng(seed)
    count = len(centre)
    load = np.resize([27.0, 40.0, 53.0], count * drops)
    table = {"station_m": np.repeat(25.0 * np.arange(count), drops), "load_kn": load}
    table["drop"] = np.tile(1 + np.arange(drops), count)
    for name, level in (("d0_um", centre), ("d1500_um", outer)):
        table[name] = np.repeat(level * random.lognormal(0, scatter, count), drops) * load / 40
    return pd.DataFrame(table)


def test_cumulative_differences_match_the_worked_example():
    values = np.repeat([200.0, 400.0], 3)
    assert_array_equal(cumulative_differences(values), [-100, -200, -300, -200, -100, 0])


def test_the_road_is_cut_where_the_pavement_or_the_soil_changes():
    table = survey(np.repeat([300, 600, 600], 20), np.repeat([80, 80, 160], 20), drops=3)
    assert_array_equal(uniform_sections(table), np.repeat([1, 2, 3], 60))


def test_each_file_is_cut_by_its_own_farthest_sensor():
    short = survey(np.full(40, 300), np.repeat([80, 160], 20)).assign(file="a")
    long = survey(np.full(60, 300)).rename(columns={"d1500_um": "d1800_um"}).assign(file="b")
    table = pd.concat([short, long], ignore_index=True)
    assert_array_equal(uniform_sections(table), np.repeat([1, 2, 3], [20, 20, 60]))


def test_a_sensor_that_is_not_fitted_cuts_nothing():
    assert uniform_sections(survey(np.full(40, 300), np.repeat([80, 160], 20)), slice(1)).max() == 1


def test_noise_and_load_levels_are_seldom_cut():
    roads = (survey(np.full(60, 300), scatter=0.25, seed=seed) for seed in range(60))
    assert sum(uniform_sections(road).max() > 1 for road in roads) <= 3


def test_a_long_uniform_road_is_shared_out_evenly():
    sections = uniform_sections(survey(np.full(450, 300), drops=2))
    assert_array_equal(np.bincount(sections), [0, 300, 300, 300])


def test_every_change_along_a_long_road_is_found():
    table = survey(np.tile(np.repeat([300, 600], 50), 30), scatter=0.03)
    assert_array_equal(uniform_sections(table), np.repeat(1 + np.arange(60), 50))


def test_construction_cuts_but_a_stray_radar_reading_does_not():
    table = survey(np.full(30, 300))
    thickness = np.repeat([100.0, 160.0], [27, 3]) + np.resize([2, -3, 1], 30)
    thickness[[9, 15]] = 250, np.nan
    sections = uniform_sections(table.assign(asphalt_thickness_mm=thickness))
    assert_array_equal(sections, np.repeat([1, 2], [27, 3]))


def test_lanes_and_files_are_apart_in_any_order_of_rows():
    table = survey(np.full(24, 300)).assign(lane=["L", "R"] * 12, file=["a"] * 12 + ["b"] * 12)
    assert_array_equal(uniform_sections(table), [1, 2] * 6 + [3, 4] * 6)
    table = survey(np.repeat([300, 600], 20), drops=3).sample(frac=1, random_state=0)
    assert_array_equal(uniform_sections(table), 1 + (table.station_m >= 500))


@pytest.mark.parametrize("absent", [[], ["station_m"]])
def test_gaps_and_missing_stations_do_not_move_the_cut(absent):
    table = survey(np.repeat([300, 600], 20), drops=3)
    table.iloc[[0, 7, 8, 100]] = np.nan
    table.loc[30, "d0_um"] = 0
    sections = uniform_sections(table.drop(columns=absent))
    assert_array_equal(sections, np.repeat([1, 2], 60))


def test_without_stations_or_drops_each_row_is_a_station():
    table = survey(np.repeat([300, 600], 20)).drop(columns=["station_m", "drop"])
    assert_array_equal(uniform_sections(table), np.repeat([1, 2], 20))


def test_a_layer_that_ends_starts_a_section():
    thickness = np.repeat([100.0, 0.0, 100.0], [10, 2, 8])
    table = survey(np.full(20, 300)).assign(asphalt_thickness_mm=thickness)
    assert_array_equal(uniform_sections(table), np.repeat([1, 2, 3], [10, 2, 8]))


@pytest.mark.parametrize("label", ["Direction", "Runway", "date"])
def test_directions_features_and_surveys_on_other_dates_are_apart(label):
    labels = ["2024-05-03", "2024-09-17"] if label == "date" else ["A", "B"]
    table = pd.concat([survey(np.full(12, 300)).assign(**{label: each}) for each in labels])
    assert_array_equal(uniform_sections(table), np.repeat([1, 2], 12))


def test_one_retest_stays_in_its_section():
    table = survey(np.full(12, 300), drops=3, scatter=0.01)
    assert uniform_sections(pd.concat([table, table[6:9]])).max() == 1
