"""The typed side of what is read: SI values, origins, times and notices."""

import field_samples as samples
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavinv.datasets.errors import InputError
from pavinv.datasets.model.notices import Severity
from pavinv.datasets.readers import bare_survey, read_measurements
from pavinv.datasets.readers.channels import FILE_CUT_OFF
from pavinv.datasets.readers.settling.builder import CUT_OFF_VALUE, EARLIER_PROBLEM, UNREADABLE_CELL
from pavinv.datasets.readers.tables.layers import layer_key


def read(columns, /, **options):
    return read_measurements(pd.DataFrame(columns | {"d0_um": 400.0}), **options)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="survey"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", samples.SURVEYS)
def test_every_format_gives_the_same_si_values(saved, name):
    content, options = samples.SURVEYS[name]
    survey = read_measurements(saved(content), **options)
    assert_allclose([1e3 * sensor.offset for sensor in survey.sensors], samples.OFFSETS_MM)
    assert_allclose(survey.readings, 1e-6 * samples.DEFLECTIONS_UM, rtol=2e-4)
    assert_allclose(survey.recorded["load.force"].values, 1e3 * samples.LOADS_KN, rtol=2e-4)
    assert survey.stations.tolist() == [0, 0, 1, 1]


def test_a_heavydyn_report_is_a_feature(saved):
    survey = read_measurements(saved(samples.heavydyn()))
    assert survey.places.feature.tolist() == ["synthetic"] * 4
    assert read_measurements(survey.table).places.feature.tolist() == ["synthetic"] * 4


def test_a_machines_channel_can_be_given_its_real_unit_but_a_sensor_no_other_name(saved):
    path = saved(samples.f25().replace(" 20.0, 15.0", " 20.0, 59.0"))
    with pytest.raises(InputError, match=r"air temp \(C\) is typically 59.*`columns="):
        read_measurements(path)
    survey = read_measurements(path, columns={"air temp (C)": "air temp (F)"})
    assert_allclose(survey.recorded["weather.air"].values, 15)
    with pytest.raises(InputError, match="`offsets`"):
        read_measurements(path, columns={"D1": "d0"})


def test_a_value_knows_its_column_and_its_unreadable_cells():
    survey = read({"Load (kN)": ["40", None, "oops"]})
    force = survey.recorded["load.force"]
    assert force.origin == "the column Load (kN)"
    assert force.unreadable.tolist() == [False, False, True]
    assert survey.notices.of(UNREADABLE_CELL).mask(3).tolist() == [False, False, True]


@pytest.mark.parametrize("heading", ["AC_thickness_mm", "HMA thickness (mm)", "h_asphalt_mm"])
def test_a_thickness_is_recorded_under_its_layers_key(heading):
    recorded = read({heading: [120]}).recorded
    assert_allclose(recorded[f"{layer_key('AC')}.thickness"].values, 0.12)


def test_two_layers_with_one_key_keep_their_own_names():
    recorded = read({"AC_thickness_mm": [50], "HMA_thickness_mm": [70]}).recorded
    assert list(recorded) == ["AC.thickness", "HMA.thickness"]


def test_a_cut_off_row_is_flagged_and_cautioned(saved):
    survey = read_measurements(saved(samples.table()[:-3]))
    assert survey.notices.of(CUT_OFF_VALUE).mask(4).tolist() == [False, False, False, True]
    assert [notice.code for notice in survey.notices.of(Severity.CAUTION)] == [FILE_CUT_OFF]


def test_words_in_a_cell_decide_nothing(saved):
    survey = read_measurements(saved("load_kn,d0_um,problem\n40,400,\n4 (cut off),400,cut off\n"))
    flags = survey.notices.of(Severity.FLAG, Severity.CAUTION)
    assert [(flag.code, *flag.rows) for flag in flags] == [
        (EARLIER_PROBLEM, 1),
        (UNREADABLE_CELL, 1),
    ]


@pytest.mark.parametrize(
    ("stamps", "instants", "hours"),
    [
        (["2021-07-13 14:00", None, ""], ["2021-07-13T14", "NaT", "NaT"], [14, np.nan, np.nan]),
        (
            ["7/13/2021 2:00:00 PM", "7/1/2021 12:30 AM"],
            ["2021-07-13T14", "2021-07-01T00:30"],
            [14, 0.5],
        ),
        (["13.07.2021 8:15", "01.07.2021 9:00"], ["2021-07-13T08:15", "2021-07-01T09"], [8.25, 9]),
        (["2021-07-13T08:00:00+02:00"], ["2021-07-13T08"], [8]),
        (["03/05/2021 8:00", "8:00"], ["NaT", "NaT"], [8, 8]),
        (["13-Jul-2021", "20210714"], ["2021-07-13", "2021-07-14"], [np.nan] * 2),
        (pd.to_datetime(["2021-07-13", None]), ["2021-07-13", "NaT"], [np.nan] * 2),
    ],
)
def test_times_are_local_and_never_guessed(stamps, instants, hours):
    times = read({"time": stamps}).times
    assert_array_equal(times.instant, np.array(instants, "datetime64[ms]"))
    assert_allclose(times.hour, hours)


def test_joined_files_agree_on_their_days(saved):
    first = saved("time,d0_um\n2021-07-13 08:00,400\n2021-07-14 08:00,400\n", "a")
    second = saved("date,d0_um\n14/07/2021,400\n,400\n", "b")
    third = saved("load_kn,d0_um\n40,400\n", "c")
    assert read_measurements(first, second, third).times.day.tolist() == [0, 1, 1, -1, -1]


def test_a_bare_survey_carries_every_column_as_it_is():
    table = pd.DataFrame({"d0_um": [1e9, 2.0], "Load": 3, "station": ["a", "b"], "Lane": 1.0})
    survey = bare_survey(table)
    assert (survey.sensors, survey.recorded, survey.readings.shape) == ((), {}, (2, 0))
    pd.testing.assert_frame_equal(survey.carried, table)
    pd.testing.assert_frame_equal(survey.table, table)
