"""Machines' files are read as their formats say."""

import re
from pathlib import Path

import field_samples as samples
import numpy as np
import pytest
from field_samples import COLUMNS, DEFLECTIONS_UM, JILS_OPTIONS, LOADS_KN
from numpy.testing import assert_allclose

from pavinv.datasets.errors import InputError
from pavinv.datasets.readers import read_measurements

FAULTS = Path(__file__).parents[1] / "faults" / "machines"
KUAB = (FAULTS / "kuab_kgf.fwd").read_text("cp1252")
UNUSED_SENSOR = (FAULTS / "unused_sensor.F25").read_text()
KUAB_BASIN = [412, 331, 280, 214, 165, 104, 71]


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        path = tmp_path / "survey"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_measurements(path, **options)

    return read_content


@pytest.mark.parametrize(("unused", "after"), [("0.0", ""), ("N0", ",N0,N0"), ("3.1", ",25.2")])
def test_an_unused_f25_sensor_keeps_its_field(read, unused, after):
    survey = read(re.sub(r"(?m)^(\d,707,.*),0\.0,(.*)", rf"\1,{unused},\2{after}", UNUSED_SENSOR))
    assert_allclose(list(survey.offsets.values()), [0, 0.2, 0.6, 0.9, 1.2, 1.5])
    assert_allclose(1e6 * survey.readings[0], [410, 335, 175, 112, 78, 58])
    assert "problem" not in survey.table


def test_an_f25_drop_that_lacks_a_field_is_not_made_whole_by_a_spare_one(read):
    text = re.sub(r"(?m)^( +\d,.*)", r"\1,25.2", samples.f25()).replace(" 362.300,", "")
    assert read(text).table["d0_um"].isna().tolist() == [False, False, True, False]


def test_an_f25_station_of_kind_1_has_no_unit_and_lane_n0_is_no_lane(read):
    table = read(samples.f25().replace("5301,0,1,3", "5301,0,1,1").replace("R1 ", "N0 ")).table
    assert table["station"].tolist() == ["1.200", "1.200", "1.250", "1.250"]
    assert not {"station_m", "lane"} & set(table)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (samples.primax(), {}),
        (samples.pddx(), {}),
        (samples.pddx().replace("StartDate", "EndDate = 04-May-2024\nStartDate"), {}),
        (samples.jils_peaks(), JILS_OPTIONS),
    ],
    ids=["primax", "pddx", "pddx with an end date", "jils"],
)
def test_the_date_advances_at_midnight(read, text, options):
    table = read(text.replace("09:00", "23:58").replace("09:01", "00:02"), **options).table
    assert table["time"].tolist() == ["2024-05-03 23:58"] * 2 + ["2024-05-04 00:02"] * 2


def test_padding_that_is_not_a_plain_space_loses_nothing(read):
    text = samples.jils_peaks().replace("Time: ", "Time:\u00a0").replace("59.0", "59.0\0")
    row = read(text, **JILS_OPTIONS).table.loc[0]
    assert (row["time"], row["air_temp_c"]) == ("2024-05-03 09:00", 15)


def test_a_clock_that_is_put_back_an_hour_keeps_its_date(read):
    assert read(samples.primax().replace("09:01", "08:01")).table["time"][3] == "2024-05-03 08:01"


def test_a_primax_zero_without_a_name_is_passed_over(read):
    table = read(
        samples.primax().replace("\t0.0\t", "\t0\t0.0\t").replace("20.0\t0\t", "20.0\t")
    ).table
    assert_allclose(table[["load_kn", *COLUMNS]], np.column_stack([LOADS_KN, DEFLECTIONS_UM]))
    assert_allclose(table[["air_temp_c", "surface_temp_c"]], [[15, 20]] * 4)


def test_a_further_value_at_the_end_of_a_primax_drop_does_not_make_the_air_the_load(read):
    with pytest.raises(InputError, match="no drop is whole"):
        read(samples.primax().replace("25.693", "25.693\t7"))


@pytest.mark.parametrize("names", [("A", "B"), ("A", "a "), ("", ""), ("report 2", None)])
def test_each_heavydyn_report_is_a_place_of_its_own(read, names):
    def two_reports(project):
        points = project["PVs"][0]["Points"]
        project["PVs"] = [{"PV": {"Name": name}, "Points": points} for name in names]

    survey = read(samples.heavydyn(two_reports))
    assert survey.places.lines().tolist() == [0] * 4 + [1] * 4
    assert survey.table["report"].nunique() == 2


def test_the_real_airfield_has_its_83_features(field):
    survey = read_measurements(field / "fwd/heavydyn-heavy-loads.prjz")
    assert len(set(survey.places.lines())) == 83


@pytest.mark.parametrize(
    "content",
    [
        *(KUAB.encode(name) for name in ("cp1252", "utf-8", "utf-16", "utf-16-le")),
        re.sub(r"(\d)\.(0\b)", r"\1,\2", KUAB).replace(" 5080", " 5080,0"),
        KUAB.replace("Distance Imp  Load", "Afstand Slag Kraft").replace("Air Pave", "Luft Belag"),
        KUAB.replace(" Emod", " E mod").replace("02-03-2021", "2021.03.02."),
        KUAB.replace("Cpatched", "cpatched\nJ---- --").replace("02-03-2021", "03/02/2021"),
    ],
    ids=range(8),
)
def test_a_kuab_file_is_read_and_says_that_the_reader_is_unverified(read, content):
    survey = read(content)
    table = survey.table
    assert_allclose(list(survey.offsets.values()), [0, 0.2, 0.3, 0.45, 0.6, 0.9, 1.2])
    assert_allclose(1e6 * survey.readings[0], KUAB_BASIN)
    first = table.loc[0, ["load_kn", "radius_mm", "air_temp_c", "surface_temp_c", "Emod (MPa)"]]
    assert_allclose(first.tolist(), [5080 * 9.80665e-3, 150, 14, 17, 450])
    assert table["station_m"].tolist() == [0, 25, 50]
    assert table["comment"].fillna("").tolist() == ["", "patched", ""]
    assert table.loc[0, ["lane", "drop", "time"]].tolist() == ["right", 2, "2021-03-02 10:02:11"]
    assert any("no native file was seen" in note for note in survey.notes)


def test_a_kuab_file_in_us_units_with_blocks_and_gaps_in_its_positions(read):
    table = read(
        "IKUAB FWD FILE    : us.fwd\n"
        "IDate Created     : 12/31/2021\n"
        "IPlate Radius     : 5.91 (in)\n"
        "ISensor Distance  : 0.00 12.00 (in)\n"
        "BLane             : 1\n"
        "JDistance Imp  Load    D0    D1 Air Pave Emod   Latitude   Longitude Time\n"
        "J      ft Num   lbf  mils  mils  °F   °F  ksi\n"
        "D     100   1  9000 10.00  8.00  59   68   65 4030.0000N 08615.0000W 23:59:00\n"
        "BLane             : 2\n"
        "D     100   1  9000 11.00  9.00  59   68   60                        00:01:00\n"
    ).table
    columns = ["station_m", "load_kn", "d0_um", "d304.8_um", "air_temp_c", "surface_temp_c"]
    expected = [[30.48, 40.034, 254, 203.2, 15, 20], [30.48, 40.034, 279.4, 228.6, 15, 20]]
    assert_allclose(table[columns], expected, rtol=1e-4)
    assert_allclose(table[["latitude_deg", "longitude_deg"]], [[40.5, -86.25], [np.nan] * 2])
    assert table["lane"].tolist() == ["1", "2"]
    assert table["time"].tolist() == ["2021-12-31 23:59:00", "2022-01-01 00:01:00"]


def test_a_kuab_drop_that_has_lost_a_value_is_flagged_and_not_shifted(read):
    table = read(KUAB.replace("   360", "")).table
    assert table["d0_um"].isna().tolist() == [False, True, False]


def test_a_kuab_file_without_units_asks_for_them(read):
    with pytest.raises(InputError, match=r"(?s)`load_unit.*`deflection_unit"):
        read(re.sub(r"J +m Num.*\n", "", KUAB))


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("路面裂缝，修补", "gbk"),
        ("Straße beschädigt", "cp850"),
        ("трещина", "cp1251"),
        ("ひび割れの表", "shift_jis"),
    ],
)
def test_a_comment_in_any_encoding_leaves_the_drops_readable(read, comment, encoding):
    survey = read(samples.f25().replace("patch, old", comment).encode(encoding))
    assert_allclose(1e6 * survey.readings, DEFLECTIONS_UM)
    assert len(survey.table["comment"].dropna()) == 4
