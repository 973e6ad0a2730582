import contextlib
import subprocess
import sys

import field_samples as samples
import numpy as np
import pandas as pd
import pytest
from field_samples import COLUMNS, DEFLECTIONS_UM, LOADS_KN, SURVEYS
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pavinv.datasets.errors import InputError
from pavinv.datasets.output.tables import write_table
from pavinv.datasets.readers import read_measurements, read_samples

TRUTH = np.column_stack([LOADS_KN, DEFLECTIONS_UM])
TEXT_FORMATS = [name for name in SURVEYS if name != "heavydyn"]
LOGS = {layout: (samples.log(layout).encode(), {}) for layout in samples.LAYOUTS}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "survey.fwd"

    def read_content(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_measurements(path, **options)

    return read_content


@pytest.mark.parametrize("name", SURVEYS)
def test_every_format_gives_the_same_survey_whatever_the_file_is_called(read, name):
    content, options = SURVEYS[name]
    survey = read(content, **options)
    table = survey.table
    assert list(survey.offsets) == COLUMNS
    assert_allclose(table[["load_kn", *COLUMNS]], TRUTH, rtol=2e-4)
    assert_allclose(table["station_m"], [1200, 1200, 1250, 1250], atol=1e-3)
    assert_allclose(table["radius_mm"], 150, rtol=1e-4)
    assert table["drop"].tolist() == [1, 2, 1, 2]
    assert "problem" not in table
    if name not in ("table", "jils-histories"):
        conditions = table[["surface_temp_c", "air_temp_c", "latitude_deg", "longitude_deg"]]
        assert_allclose(conditions, [[20, 15, 52.1, -4.2]] * 4)
        assert table["time"].tolist() == ["2024-05-03 09:00"] * 2 + ["2024-05-03 09:01"] * 2
        assert "asphalt_temp_c" not in table


@pytest.mark.parametrize("name", SURVEYS)
def test_what_is_read_and_written_reads_back_the_same(read, name, tmp_path):
    table = read(SURVEYS[name][0], **SURVEYS[name][1]).table
    write_table(table, tmp_path / "once.csv")
    write_table(read_measurements(tmp_path / "once.csv").table, tmp_path / "twice.csv")
    assert (tmp_path / "twice.csv").read_text() == (tmp_path / "once.csv").read_text()


@pytest.mark.parametrize("name", TEXT_FORMATS)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-16", "\r\n"), ("utf-8-sig", "\r")])
def test_encodings_and_line_ends_change_nothing(read, name, encoding, ending):
    content, options = SURVEYS[name]
    resaved = content.decode().rstrip("\n").replace("\n", ending).encode(encoding)
    pd.testing.assert_frame_equal(read(resaved, **options).table, read(content, **options).table)


@pytest.mark.parametrize("name", ["primax", "heavydyn", "jils-histories"])
def test_duration_is_that_of_the_whole_pulse(read, name):
    assert_allclose(read(SURVEYS[name][0], **SURVEYS[name][1]).table["duration_ms"], 30, rtol=2e-3)


@pytest.mark.parametrize("name", ["heavydyn", "jils-histories"])
def test_histories_are_si_and_downward_positive_and_survive_the_long_form(name, tmp_path):
    content, options = SURVEYS[name]
    (tmp_path / "raw").write_bytes(content)
    assert read_measurements(tmp_path / "raw", **options).histories == ()
    write_table(read_samples(tmp_path / "raw", **options).table, tmp_path / "long.csv")
    for survey in (
        read_measurements(tmp_path / "raw", histories=True, **options),
        read_measurements(tmp_path / "long.csv", histories=True),
    ):
        assert survey.table["drop"].tolist() == [1, 2, 1, 2]
        for history, load, basin in zip(survey.histories, LOADS_KN, DEFLECTIONS_UM, strict=True):
            assert_allclose(history.time, samples.TIME, atol=1e-9)
            assert_allclose(history.load, 1e3 * load * samples.PULSE, atol=0.5)
            assert_allclose(history.deflection, 1e-6 * np.outer(basin, samples.PULSE), atol=2e-9)


def test_a_bare_table_of_traces_needs_its_units_and_offsets(read):
    rows = np.column_stack([samples.TIME, np.outer(samples.PULSE, [9000, -12, -8])])
    text = "Time,Force,D1,D2\n" + "".join(samples.joined(row, ".5f") + "\n" for row in rows)
    with pytest.raises(InputError, match=r"(?s)`load_unit.*`deflection_unit.*`offsets"):
        read(text)
    options = {"load_unit": "lbf", "deflection_unit": "mil", "offsets": [0, 0.3]}
    with pytest.raises(InputError, match="`time_unit"):
        read(text, histories=True, **options)
    with pytest.raises(InputError, match=r"not believable.*`time_unit"):
        read(text, time_unit="ms", **options)
    table = read(text, time_unit="s", **options).table
    expected = [[40.034, 304.8, 203.2, 30]]
    assert_allclose(table[["load_kn", "d0_um", "d300_um", "duration_ms"]], expected, rtol=2e-3)


def test_a_flat_or_truncated_trace_gets_a_reason_and_no_peaks():
    pulses = [samples.PULSE, 0 * samples.PULSE, samples.PULSE[:18]]
    frames = [
        pd.DataFrame({"case": case, "time_ms": range(len(p)), "load_kn": 40 * p, "d0_um": 400 * p})
        for case, p in enumerate(pulses)
    ]
    table = read_measurements(pd.concat(frames)).table
    assert ["flat or cut off" in problem for problem in table["problem"]] == [False, True, True]
    assert_allclose(table["d0_um"], [400, np.nan, np.nan])


def test_histories_are_refused_for_a_file_of_peaks(read):
    with pytest.raises(InputError, match="no time histories"):
        read(samples.f25(), histories=True)


def test_joined_histories_follow_the_joined_columns(tmp_path):
    def mirror(project):
        project["Calibrations"]["SensorsPosition"] = [0.3, 0, -0.3, 1.2]

    (tmp_path / "a").write_bytes(samples.heavydyn())
    (tmp_path / "b").write_bytes(samples.heavydyn(mirror))
    survey = read_measurements(tmp_path / "a", tmp_path / "b", histories=True)
    assert survey.table["file"].tolist() == ["a"] * 4 + ["b"] * 4
    peaks = [1e6 * history.deflection.max(axis=1) for history in survey.histories]
    assert_allclose(peaks, survey.table[list(survey.offsets)], rtol=1e-6)
    with pytest.raises(InputError, match="given twice"):
        read_measurements(tmp_path / "a", tmp_path / "a")


def test_a_damaged_drop_keeps_its_row_and_spares_the_others(read):
    text = samples.f25().replace(" 541.700", "  5A1.7").replace(" 362.300,", "")
    table = read(text).table
    assert [bool(problem) for problem in table["problem"]] == [False, True, True, False]
    assert "line 15" in table["problem"][1]
    assert_allclose(table.loc[1, COLUMNS].tolist(), [395.4, np.nan, 401.1, 198.6])
    assert table.loc[2, COLUMNS].isna().all()


def test_a_sensor_beside_the_centre_line_is_placed_by_its_distance(read):
    text = samples.f25().replace("0,0,0,0,N0", "0,0,400,0,N0")
    assert list(read(text).offsets) == ["d-300_um", "d0_um", "d500_um", "d900_um"]


def test_jils_geometry_on_the_first_line_is_used(read):
    survey = read(samples.jils_peaks("M5,P6,X-12,X0,X12,X36"))
    assert_allclose(list(survey.offsets.values()), [-0.3048, 0, 0.3048, 0.9144])
    assert_allclose(survey.table["radius_mm"], 152.4)


def test_pddx_may_use_decimal_commas(read):
    text = samples.pddx().replace(",", ";").replace(".", ",")
    assert_allclose(read(text).table[["load_kn", *COLUMNS]], TRUTH)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"R80    102    road\n", "R80"),
        (b"\0\1\0\0Standard Jet DB\0" + bytes(200), "Access"),
        (b"\nDate: 5/3/2024\nWvl (nm)\tCH 1\n\n1460.000\t-60.1\n1460.008\t-60.2\n", "spectrum"),
    ],
)
def test_formats_that_are_not_read_are_named_with_advice(read, content, named):
    with pytest.raises(InputError, match=rf"{named}.*(Export|Save)"):
        read(content)


@pytest.mark.parametrize("name", SURVEYS)
def test_a_file_cut_anywhere_near_its_end_gives_no_wrong_number(read, name):
    content, options = SURVEYS[name]
    last_drop = content.rfind(b"68.0") + 4 if name == "jils-peaks" else len(content)
    for size in [*range(last_drop - 24, last_drop), *range(1, len(content), len(content) // 9)]:
        try:
            table = read(content[:size], partial=True, **options).table
        except InputError:
            continue
        values = table[["load_kn", *COLUMNS]].to_numpy()
        right = np.isclose(values, TRUTH[: len(table)], rtol=2e-4)
        assert (right | np.isnan(values)).all(), size
        assert right.all() or "problem" in table, size


@pytest.mark.parametrize("name", [*SURVEYS, *LOGS])
@given(data=st.data())
def test_a_mutated_file_is_read_or_refused_but_never_crashes(read, name, data):
    content, options = (SURVEYS | LOGS)[name]
    start = data.draw(st.integers(0, min(len(content), 1500)))
    junk = data.draw(st.sampled_from([b"", b"\n", b",", b"\t", b'"', b"-", b"9e99", b"x", b"\xff"]))
    mutated = content[:start] + junk + content[start + data.draw(st.sampled_from([0, 1, 9, 80])) :]
    with contextlib.suppress(InputError):
        table = read(mutated, **options).table
        assert len(table) > 0
        assert not np.isinf(table.select_dtypes("number")).any(axis=None)


def test_the_readers_do_not_import_jax():
    code = "import sys, pavinv.datasets.readers; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_machines_file_that_stops_within_a_drop_is_refused_unless_asked_for(tmp_path):
    path = tmp_path / "cut.f25"
    head = "5001,25.80,1,40,3,1\n5010" + ",0" * 12 + "\n5020,150,0,300,900\n"
    station = "5301,0,1,3,2,100,1,1,R1,2024,05,03,09,00\n"
    path.write_text(f"{head}{station}1,566,400.0,300.0,150.0\n2,566,401.0,30")
    with pytest.raises(InputError, match=r"cut\.f25 is cut off in line 6.*`partial"):
        read_measurements(path)
    assert read_measurements(path, partial=True).table["d0_um"].notna().tolist() == [True, False]
