"""Real files, against the values that their collectors read from them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets.errors import InputError
from pavinv.datasets.readers import read_measurements, read_samples

# These files hold no offsets. Any will do to check their readings.
NINE, EIGHT = np.arange(9) * 0.2, np.arange(8) * 0.2
PDX = {"station_unit": "m", "load_unit": "kPa", "radius": 0.15}
TRACE = {"offsets": EIGHT, "load_unit": "lbf", "deflection_unit": "mil", "time_unit": "s"}


@pytest.mark.parametrize(
    ("name", "options", "rows", "first"),
    [
        ("dutch-rw058.f25", {}, 252, [168_700, 51.32, 113.7, 43.7]),
        ("indiana-sr17.F25", {}, 66, [251, 32.46, 111.5, 30.48]),
        ("jils.DAT", {"offsets": NINE}, 30, [0, 44.70, 148.1, 85.6]),
        ("jils.THY", {"offsets": NINE}, 30, [0, 44.70, 148.1, 85.6]),
        ("heavydyn.prjz", {}, 78, [124.5, 60.568, 430.7, 62.0]),
        ("heavydyn-heavy-loads.prjz", {}, 3496, [11.4, 99.795, 281.9, 65.8]),
        ("history.csv", TRACE, 1, [np.nan, 39.86, 206.2, 64.26]),
        ("riohtrack.csv", {"offset_unit": "cm"}, 563, [220, 50.96, 48.7, 23.37]),
        ("irc115.csv", {}, 10, [np.nan, np.nan, 481, 80]),
    ],
)
def test_real_fwd_files_give_their_first_drop(field, name, options, rows, first):
    survey = read_measurements(field / "fwd" / name, **options)
    sensors = list(survey.offsets)
    table = survey.table.reindex(columns=["station_m", "load_kn", sensors[0], sensors[-1]])
    assert len(table) == rows
    assert_allclose(table.iloc[0], first, rtol=1e-3)
    assert "problem" not in survey.table


@pytest.mark.parametrize(
    ("name", "mend"),
    [
        ("jils.DAT", "`offsets"),
        ("heavydyn-export.F25", "`station_unit"),
        ("heavydyn-export.pdx", r"(?s)`station_unit.*`radius.*`load_unit` \(kPa"),
        ("heavydyn-export-malformed-r80.fwd", "R80"),
        ("riohtrack.csv", "`offset_unit"),
    ],
)
def test_real_files_that_are_incomplete_or_wrong_name_the_mend(field, name, mend):
    with pytest.raises(InputError, match=mend):
        read_measurements(field / "fwd" / name)


@pytest.mark.parametrize(
    ("name", "options"), [(".F25", {"station_unit": "m"}), ("-primax.fwd", {}), (".pdx", PDX)]
)
def test_the_heavydyn_survey_is_the_same_in_every_export(field, name, options):
    native = read_measurements(field / "fwd/heavydyn.prjz")
    export = read_measurements(field / f"fwd/heavydyn-export{name}", **options)
    assert export.offsets == native.offsets
    # The exports round to the metre, to 0.1 kN and at worst to the micron.
    for columns, step in ((["station_m", *native.offsets], 1), (["load_kn", "radius_mm"], 0.1)):
        assert_allclose(export.table[columns], native.table[columns], atol=step / 2, rtol=1e-6)


def test_heavydyn_pulse_times_agree_with_its_traces(field):
    recorded = read_measurements(field / "fwd/heavydyn.prjz").table["duration_ms"]
    measured = read_measurements(read_samples(field / "fwd/heavydyn.prjz").table).table
    assert_allclose(recorded, measured["duration_ms"], rtol=0.08)


def test_the_cyclic_log_has_its_120_loads(field):
    series = read_samples(field / "fbg/cyclic-loading.txt").table.set_index("time_s")
    events = read_measurements(field / "fbg/cyclic-loading.txt").table
    shifts = series["WL2_nm"][events["time_s"]].to_numpy() - series["WL2_nm"].iloc[0]
    known = [4.16, 4.70, 5.25, 5.72, 6.31, 6.83, 6.92, 6.51, 5.95, 5.39, 4.75, 4.18]
    assert_allclose(np.median(shifts.reshape(12, 10), axis=1), known, atol=0.005)


def test_every_real_row_with_a_lost_peak_is_a_flagged_gap(field):
    raw = np.loadtxt(field / "fbg/lost-peaks.txt", skiprows=1, usecols=range(2, 8))
    series = read_samples(field / "fbg/lost-peaks.txt").table
    tracked, short = series.filter(like="_nm").to_numpy(), (raw == 0).any(axis=1)
    assert short.sum() == 123
    assert np.isnan(tracked[short]).any(axis=1).all()
    assert series["problem"][short].str.contains("lost").all()
    # The gratings are 10 nm apart, so a value in the wrong column would stand out.
    assert np.nanmax(np.abs(tracked - raw[0])) < 3


def test_real_logs_give_their_known_readings(field):
    def series(name, **options):
        return read_samples(field / "fbg" / name, **options).table

    impact = read_measurements(field / "fbg/enlight-rows.txt").table.iloc[0]
    assert impact["time_s"] == pytest.approx(4.10, abs=0.005)
    assert impact["CH2_1_ue"] * 0.78e-3 * 1524.77 == pytest.approx(-226.8, abs=1.5)
    resaved = series("enlight-resaved.csv")["CH1_1_nm"]
    assert (len(resaved), *resaved.iloc[[0, -1]]) == (3838, 1524.60998, 1524.04783)
    bragg = series("braggmeter.txt")
    assert bragg.loc[4, ["CH0S001_nm", "CH2S001_nm"]].tolist() == [1567.1656, 1570.3485]
    lines = (field / "fbg/braggmeter.txt").read_text().splitlines()[2:]
    assert (bragg["problem"] != "").tolist() == [line.count("\t") > 4 for line in lines]
    fbgs = series("fbgs-strain.txt.gz", strain_unit="ue").filter(like="_ue")
    assert (*fbgs.shape, *fbgs["W-N-01_ue"].iloc[[0, -1]]) == (12_000, 72, 108.8, 107.7)
