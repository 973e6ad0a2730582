import field_samples as samples
import numpy as np
import pandas as pd
import pytest
import typer
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from pavinv.datasets.errors import InputError
from pavinv.datasets.readers import read_measurements
from pavinv.datasets.readers.cells.frames import read_table
from pavinv.scripts.commands.read import read as read_command
from pavinv.scripts.commands.read import reader_options

BASIN = {"d0_um": [400.0], "d300_um": [300.0], "d600_um": [200.0]}


def read(columns, /, **options):
    return read_measurements(pd.DataFrame(columns), **options).table


@pytest.mark.parametrize(
    ("names", "scale", "options"),
    [
        (["D0 (µm)", "D300 (µm)", "D600 (µm)"], 1, {}),
        (["d0_um (µm)", "d300_um (µm)", "d600_um (µm)"], 1, {}),
        (["D0_MM", "D300_MM", "D600_MM"], 1000, {}),
        (["Defl 0 [mils]", "Defl 300 [mils]", "Defl 600 [mils]"], 25.4, {}),
        (["D-0, microns", "D-300, microns", "D-600, microns"], 1, {}),
        (["D0cm（μm）", "D30cm（μm）", "D60cm（μm）"], 1, {}),
        (["D1 @ 0 mm (um)", "D2 @ 300 mm (um)", "D3 @ 600 mm (um)"], 1, {}),
        (["0 (mm)", "300 (mm)", "600 (mm)"], 1000, {}),
        (["D0", "D300", "D600"], 1, {"deflection_unit": "um"}),
        (["d0 (cm)", "d30 (cm)", "d60 (cm)"], 1, {"deflection_unit": "um"}),
        (["D0_mm", "D30_mm", "D60_mm"], 1000, {"offset_unit": "cm"}),
        (["D0_mm", "D30_mm", "D60_mm"], 1000, {"default_offsets": [0, 0.3, 0.6]}),
        (["D1 (um)", "D2 (um)", "D3 (um)"], 1, {"default_offsets": [0, 0.3, 0.6]}),
        (["d0_um", "d300_um", "d600_um"], 1, {"default_offsets": [0, 0.2, 0.4]}),
        (["d0_um", "d200_um", "d400_um"], 1, {"offsets": [0, 0.3, 0.6]}),
        (["A (mm)", "B (mm)", "C"], 1000, {"columns": {"a": "d0", "B": "d300", "C": "d600_mm"}}),
    ],
)
def test_usual_names_of_deflections_are_understood(names, scale, options):
    columns = {name: [value[0] / scale] for name, value in zip(names, BASIN.values(), strict=True)}
    pd.testing.assert_frame_equal(read(columns, **options), pd.DataFrame(BASIN))


@pytest.mark.parametrize(
    ("columns", "name", "value"),
    [
        ({"load_kn [kN]": [40]}, "load_kn", 40),
        ({"Load (lbf)": [9000]}, "load_kn", 40.034),
        ({"Load (kN)": ["40 kN"]}, "load_kn", 40),
        ({"Plate pressure (kPa)": [700], "Plate diameter (cm)": [30]}, "load_kn", 49.480),
        ({"load_kN": [50], "Actual load, kN": [51], "nominal_load_kN": [49]}, "load_kn", 51),
        ({"Chainage [km]": [1.25]}, "station_m", 1250),
        ({"Station": ["ZK1+220.5"]}, "station_m", 1220.5),
        ({"Station (ft)": ["12+50"]}, "station_m", 381),
        ({"Pavement temperature (°F)": [68]}, "surface_temp_c", 20),
        ({"thickness_AC_cm": [12]}, "asphalt_thickness_mm", 120),
        ({"BaseThickness (in)": [10]}, "base_thickness_mm", 254),
        ({"Top Mix_thickness_mm": [50]}, "Top Mix_thickness_mm", 50),
        ({"S5 (µε)": [82]}, "S5_ue", 82),
        ({"load_x_m": [0.5]}, "load_x_m", 0.5),
        ({"near_um": [75]}, "near_um", 75),
        ({"asphalt_modulus_mpa": [3000]}, "asphalt_modulus_mpa", 3000),
        ({"D0 (corrected)": [380]}, "D0 (corrected)", 380),
    ],
)
def test_other_columns_get_their_tidy_name_and_unit(columns, name, value):
    assert_allclose(read(BASIN | columns)[name], value, rtol=1e-4)


@pytest.mark.parametrize(
    ("columns", "mend"),
    [
        ({"D0": [400], "D300": [300]}, "`deflection_unit"),
        ({"D0 (0.02 mm)": [40], "D300 (0.02 mm)": [30]}, "`deflection_unit"),
        ({"D0 (1/50 mm)": [40], "D300 (1/50 mm)": [30]}, "`deflection_unit"),
        ({"D0 (痠)": [400], "D300 (痠)": [300]}, "`deflection_unit"),
        ({"d0_mm": [400], "d300_mm": [300]}, r"`deflection_unit` \(um"),
        ({"d0_um": [0.4], "d300_um": [0.3]}, r"`deflection_unit` \(mm"),
        ({"load_kn": [40], "d0_um": [8], "d300_um": [6]}, r"`deflection_unit` \(mil"),
        ({"D1_um": [400], "D2_um": [300]}, "`offsets"),
        ({"d0_um": [400], "d12_um": [300], "d24_um": [200]}, "`offset_unit"),
        (BASIN | {"load_kn": [9000]}, r"`load_unit` \(lbf"),
        (BASIN | {"Load": [40]}, "`load_unit"),
        (BASIN | {"Pressure (kPa)": [700]}, "`radius"),
        (BASIN | {"radius_mm": [0.15]}, "`radius"),
        (BASIN | {"Asphalt thickness": [150]}, "`columns"),
        (BASIN | {"Asphalt thickness (in)": [150]}, "`columns"),
        (BASIN | {"Surface temp (C)": [95]}, "`columns"),
        ({"Zeit": samples.TIME, "load_kn": 40 * samples.PULSE, "d0_um": 400}, "time history"),
        ({"x": [1], "y": [2]}, "`columns"),
    ],
)
def test_what_is_unsettled_or_unbelievable_is_asked_about(columns, mend):
    with pytest.raises(InputError, match=mend):
        read(columns)


def test_the_models_radius_converts_a_pressure_but_is_not_passed_off_as_the_files():
    table = read(BASIN | {"Pressure (kPa)": [700]}, default_radius=0.15)
    assert_allclose(table["load_kn"], 49.480, rtol=1e-4)
    assert "radius_mm" not in table


def test_a_station_without_a_unit_stays_a_label():
    for station in (25, "12+50"):
        assert list(read(BASIN | {"Station": [station]})) == ["station", *BASIN]


def test_a_station_written_once_serves_its_later_drops_only():
    table = read({"station_m": [25, None, None, None], "drop": [1, 2, 1, 2], "d0_um": 400})
    assert_allclose(table["station_m"], [25, 25, np.nan, np.nan])


def test_a_sensor_can_be_left_out_and_a_named_point_kept():
    assert list(read(BASIN, offsets=[0, np.nan, 0.6])) == ["d0_um", "unplaced2_um", "d600_um"]
    assert list(read({"w1_um": [70], "w2_um": [50]}, keep=["w1_um", "w2_um"])) == ["w1_um", "w2_um"]


@pytest.mark.parametrize(
    ("cores", "expected"),
    [
        ("Chainage (km),AC thickness (cm)\n0,10\n0.1,20\n0.1,22\n", [100, 100, 210, np.nan]),
        ("from_m,to_m,asphalt_thickness_mm\n50,80,130\n0,50,120\n", [120, 120, 130, np.nan]),
        ("station_m,lane,asphalt_thickness_mm\n20,L,90\n20,R,95\n", [90, 95, 90, np.nan]),
    ],
)
def test_thickness_comes_from_the_nearest_core_within_reach(tmp_path, cores, expected):
    (tmp_path / "cores.csv").write_text(cores)
    survey = {"station_m": [0, 40, 60, 900], "lane": list("LRLR"), "d0_um": 400.0}
    assert_allclose(
        read(survey, thickness=tmp_path / "cores.csv")["asphalt_thickness_mm"], expected
    )
    with pytest.raises(InputError, match="lies near a station"):
        read(survey | {"station_m": 5000}, thickness=tmp_path / "cores.csv")


@pytest.mark.parametrize("typed", ["0,30,x,90 cm", "0 300mm x 900 mm", "0 m; 0.3 m; x; 0.9 m"])
def test_offsets_may_be_typed_in_several_ways(typed):
    assert_allclose(reader_options(offsets=typed)["offsets"], [0, 0.3, np.nan, 0.9])


def test_offsets_typed_without_a_unit_are_refused():
    with pytest.raises(InputError, match=r"--offsets.*no unit"):
        reader_options(offsets="0,300")


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_the_command_applies_options_and_keeps_text_as_text(tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    text = samples.table().replace("1200,1", "=1+1,1").replace("1250,1", "<b>,1")
    (tmp_path / "in.csv").write_text(text.replace("load_kn", "Kraft").replace("541.7", "?"))
    app = typer.Typer()
    app.command()(read_command)
    options = ["--column", "Kraft=load (kN)", "--radius", "6 in", "-o", output]
    result = CliRunner().invoke(app, ["in.csv", *options], catch_exceptions=False)
    assert 'line 3: d0_um is "?"' in result.output
    table = read_table(output)
    assert table["station"].tolist() == ["=1+1", "1200", "<b>", "1250"]
    assert_allclose(table[["load_kn", "radius_mm"]].T, [samples.LOADS_KN, [152.4] * 4])
