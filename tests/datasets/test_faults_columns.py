"""No column is passed over in silence, and no innocent one is mistaken for something else."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets import load_model
from pavinv.datasets.errors import InputError
from pavinv.datasets.model.notices import Notices, Severity
from pavinv.datasets.readers import read_measurements
from pavinv.datasets.readers.cases import read_cases
from pavinv.datasets.readers.for_model import reading_options
from pavinv.inversion import backcalculate
from pavinv.inversion.checks.binding import ORIGIN, pose

FAULTS = Path(__file__).parents[1] / "faults"
TABLES, EXAMPLES = FAULTS / "tables", Path(__file__).parents[2] / "scripts/examples"
KEYS = tomllib.loads((FAULTS / "models/road_40kn.toml").read_text())
ROAD, DYNAMIC = load_model(KEYS), load_model(KEYS | {"solver": "dynamic"})
BASIN = {"d0_um": [400.0], "d300_um": 300.0, "d600_um": 200.0, "d900_um": 140.0}
PLATE = np.pi * 0.15**2
OF_MODEL = {"load.force": 40e3, "asphalt.thickness": 0.12, "base.thickness": 0.3}


def posed(source, model=ROAD, **options):
    """The first row's values as the fit would get them, and what is said about them."""
    source = pd.DataFrame(BASIN | source) if isinstance(source, dict) else source
    survey = read_measurements(source, **reading_options(model) | options)
    notices = Notices(survey.notices)
    cases = pose(model, survey, notices).cases
    return {name: values[0] for name, values in cases.by_name().items()}, notices


@pytest.fixture(scope="module")
def slab():
    keys = tomllib.loads((EXAMPLES / "slab/slab.toml").read_text("utf-8"))
    keys["load"] = {"force": "300 kN", "x": "0 m", "y": "1 m"}
    keys["load"]["patches"] = [{"length": "0.5 m", "width": "0.4 m"}]
    model = load_model(keys)
    return model, pd.DataFrame({sensor.column: [50.0] for sensor in model.sensors})


@pytest.mark.parametrize(
    ("columns", "newtons"),
    [
        *(({name: 50}, 50e3) for name in ("P (kN)", "Kraft (kN)", "荷载(kN)", "荷载/kN", "F_kN")),
        ({"Carga (kgf)": 5000}, 49033.25),
        ({"Нагрузка, кН": 50}, 50e3),
        ({"Effort (daN)": 5000}, 50e3),
        ({"Contact stress (kPa)": 700}, 700e3 * PLATE),
        ({"Druck (MPa)": 0.7, "E1 (MPa)": 3000}, 700e3 * PLATE),
        ({"Druck (kPa)": 700, "Kraft (kN)": 50}, 50e3),
        ({"Target load (kN)": 45, "Kraft (kN)": 50}, 50e3),
        ({"Load (target) (kN)": 45, "Pressure (kPa)": 700}, 700e3 * PLATE),
        ({"Target load (kN)": 45}, 45e3),
        ({"Load (kN)": 50, "Force (lbf)": 11240}, 50e3),
        ({"Load (kN)": np.nan, "Kraft (kN)": 50}, 50e3),
        ({"Drop weight (lb)": 550, "Kraft (kN)": 50}, 50e3),
    ],
)
def test_the_unit_says_which_column_is_the_load(columns, newtons):
    assert_allclose(posed(columns)[0]["load.force"], newtons)


@pytest.mark.parametrize(
    ("name", "newtons", "origin"),
    [("test_load", 49730, "Test load (kN)"), ("force_and_pressure", 50300, "Load_kN")],
)
def test_a_files_load_is_used_and_its_source_stated(name, newtons, origin):
    values, notices = posed(TABLES / f"{name}.csv")
    assert_allclose(values["load.force"], newtons)
    assert origin in str(notices.of(ORIGIN, subject="load.force")[0])


def test_unread_columns_are_named_when_the_load_is_the_models():
    options = {"deflection_unit": "um", "offset_unit": "cm"}
    values, notices = posed(TABLES / "carga.csv", **options)
    assert values["load.force"] == 40e3
    assert "40 kN" in str(notices.of(ORIGIN, subject="load.force")[0])
    assert "Carga" in notices.sentences(Severity.CAUTION)[0]
    with pytest.raises(InputError, match=r"Carga.*`columns"):
        posed(TABLES / "carga.csv", load_unit="kgf", **options)
    values, _ = posed(TABLES / "carga.csv", columns={"Carga": "load (kgf)"}, **options)
    assert_allclose(values["load.force"], 6100 * 9.80665)


def test_two_equally_good_loads_are_refused_until_one_is_set_aside():
    with pytest.raises(InputError, match=r"load_kn and load_kn .* differ.*unused"):
        posed(TABLES / "two_loads.csv")
    values, _ = posed(TABLES / "two_loads.csv", columns={"load_kn": "unused"})
    assert_allclose(values["load.force"], 39784)


@pytest.mark.parametrize(
    "columns",
    [
        {"P (kN)": 50, "Q (kN)": 45},
        {"Load (kN)": 50, "Force (kN)": 45},
        {"AC thickness (mm)": 100, "Asphalt thickness (in)": 6},
        {"Load (kN)": 50, "Load (kN)_2": 45},
        {"d300_um (again)": 250},
    ],
)
def test_other_columns_that_differ_on_one_thing_are_refused(columns):
    with pytest.raises(InputError, match="hold the same thing, but differ"):
        posed(columns)


def test_a_tidy_table_reads_back_with_the_load_that_won():
    table = read_measurements(pd.DataFrame(BASIN | {"Load (kN)": 45, "Actual load (kN)": 50})).table
    assert_allclose(posed(table)[0]["load.force"], 50e3)


@pytest.mark.parametrize(
    ("columns", "asphalt", "base"),
    [
        ({"Asphalt depth (mm)": 150}, 0.15, 0.3),
        ({"h1 (mm)": 150, "H2 (cm)": 25}, 0.15, 0.25),
        ({"Layer 2 thickness (in)": 10}, 0.12, 0.254),
        ({"asphalt_thickness_mm": 127, "AC thickness (in)": 5, "h1 (mm)": 127}, 0.127, 0.3),
        ({"Thickness (mm)": np.nan}, 0.12, 0.3),
        ({"Layer 1 (mm)": 150}, 0.15, 0.3),
        ({"Granular thickness (mm)": 250}, 0.12, 0.25),
        ({"Layer 1 depth (mm)": 150, "Layer 2 depth (cm)": 40}, 0.15, 0.25),
    ],
)
def test_a_thickness_that_is_unambiguous_is_used(columns, asphalt, base):
    values, _ = posed(columns)
    assert_allclose([values["asphalt.thickness"], values["base.thickness"]], [asphalt, base])


def test_a_thickness_of_no_named_layer_serves_a_model_that_has_only_one():
    model = load_model(KEYS | {"layers": KEYS["layers"][::2]})
    assert_allclose(posed({"Thickness (mm)": 150}, model)[0]["asphalt.thickness"], 0.15)
    assert "Asphalt depth (mm)" in " ".join(
        posed(TABLES / "asphalt_depth.csv")[1].sentences(ORIGIN)
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Thickness (mm)", 150),
        ("Thickness", 150),
        ("Base depth (mm)", 450),
        ("Layer 2 depth (mm)", 450),
        ("h3 (mm)", 200),
        ("Espessura (cm)", 15),
        ("沥青层厚度(cm)", 15),
        ("Test load", 50),
        ("Axle load (kN)", 100),
        ("Diameter (mm)", 450),
        ("Impulsdauer (ms)", 25),
        ("Pulse duration", 25),
    ],
)
def test_the_model_does_not_stand_in_for_a_column_until_that_is_set_aside(name, value):
    with pytest.raises(InputError) as refusal:
        posed({name: value}, DYNAMIC)
    assert name in str(refusal.value)
    assert OF_MODEL.items() <= posed({name: value}, DYNAMIC, columns={name: "unused"})[0].items()


def test_the_models_offsets_do_not_stand_in_for_a_column_of_them():
    table = pd.DataFrame({"D1_um": [400], "D2_um": 300, "Sensor offsets (cm)": "0 45"})
    with pytest.raises(InputError, match=r"Sensor offsets \(cm\) could hold.*`offsets"):
        read_measurements(table, default_offsets=[0, 0.3])


def test_innocent_columns_change_nothing_and_come_back_untouched():
    own = {
        **{"width_m": 3.5, "factor_c": 0.33, "elevation (m)": 1.2, "H (m)": 312.0, "blows_n": 12},
        **{"speed_km_h": 5, "Rut depth (mm)": 30, "Offset (m)": 0.9, "Load transfer (%)": 85},
        **{"Air pressure (kPa)": 101, "Tyre pressure (kPa)": 700, "UCS (MPa)": 2.5},
        **{"Thickness source": "core", "Condition": "Average", "Curve radius (m)": 300},
    }
    assert posed(own, DYNAMIC)[0] == pytest.approx(posed({}, DYNAMIC)[0], nan_ok=True)
    survey = read_measurements(pd.DataFrame(BASIN | own))
    pd.testing.assert_frame_equal(survey.table, pd.DataFrame(BASIN | own))


def test_results_keep_the_users_columns_and_read_back_to_the_same_inputs():
    table = pd.read_csv(TABLES / "factor_c.csv").drop(columns=["load_kn", "radius_mm"])
    result = backcalculate(ROAD, table, method="solver")
    assert result.tables(True)["results"]["factor_c"][0] == 0.33
    for us in (False, True):
        assert OF_MODEL.items() <= posed(result.tables(us)["results"])[0].items()


def test_a_models_own_columns_are_never_the_load():
    keys = KEYS | {"points": [{"name": "pc", "layer": "base", "at": "top", "outputs": ["szz"]}]}
    assert posed({"pc_szz_kpa": 300}, load_model(keys))[0]["load.force"] == 40e3
    survey = read_measurements(pd.DataFrame(BASIN | {"Jack (lbf)": 9000}), keep=["jack_kn"])
    assert not survey.recorded


@pytest.mark.parametrize(
    ("name", "value", "newtons"),
    [("Gear load (kN)", 350, 350e3), ("Tyre pressure (kPa)", 1400, 280e3), ("Load (MPa)", 1, 2e5)],
)
def test_a_slabs_load_is_found_by_its_unit(slab, name, value, newtons):
    model, readings = slab
    assert_allclose(posed(readings.assign(**{name: value}), model)[0]["load.force"], newtons)


def test_a_slabs_load_position_does_not_stand_in_for_a_column(slab):
    model, readings = slab
    table = readings.assign(**{"Gear y (m)": 0.5})
    with pytest.raises(InputError, match=r"Gear y \(m\) could hold load.y"):
        posed(table, model)
    assert posed(table, model, columns={"Gear y (m)": "load y"})[0]["load.y"] == 0.5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ((TABLES / "cases_ac_thickness.csv").read_text(), {"asphalt.thickness": 0.1}),
        ("site,h2 (cm),Kraft (kN)\nA,25,50\n", {"base.thickness": 0.25, "load.force": 5e4}),
        ("site,Pressure (kPa),Plate diameter (cm)\nA,700,45\n", {"load.force": 111330.19}),
        (
            "site,AC modulus (GPa),E3 (MPa)\nA,3,80\n",
            {"asphalt.modulus": 3e9, "subgrade.modulus": 8e7},
        ),
    ],
)
def test_cases_share_the_vocabulary_of_surveys(tmp_path, text, expected):
    (tmp_path / "cases.csv").write_text(text)
    values, labels = read_cases(tmp_path / "cases.csv", ROAD)
    assert {name: values[name][0] for name in expected} == pytest.approx(expected)
    assert list(labels) == ["site"]


def test_the_labels_of_cases_stay_as_typed(tmp_path):
    (tmp_path / "cases.csv").write_text("point,load_kn\n1.10,40.0\n2.50,5e1\nn/a,60\n")
    values, labels = read_cases(tmp_path / "cases.csv", ROAD)
    assert list(map(str, labels["point"])) == ["1.10", "2.50", "n/a"]
    assert_allclose(values["load.force"], [40e3, 50e3, 60e3])


@pytest.mark.parametrize("name", ["Thickness (mm)", "Base depth (mm)", "Cap thickness (mm)"])
def test_cases_do_not_take_a_thickness_for_a_label(tmp_path, name):
    (tmp_path / "cases.csv").write_text(f"{name},load_kn\n150,50\n")
    with pytest.raises(InputError, match="could hold"):
        read_cases(tmp_path / "cases.csv", ROAD)


def test_a_total_is_no_case(tmp_path):
    (tmp_path / "cases.csv").write_text("site,load_kn\nA,40\nB,50\nTotal,90\n")
    with pytest.raises(InputError, match=r"line 4: .Total. sums up"):
        read_cases(tmp_path / "cases.csv", ROAD)


def test_summary_rows_are_kept_and_not_solved():
    survey = read_measurements(TABLES / "summary_rows.csv")
    assert survey.notices.rejected(8).tolist() == [False] * 6 + [True] * 2
    assert survey.table["station"].tolist()[6:] == ["Mean", "Std dev"]
    assert read_measurements(survey.table).table["problem"].equals(survey.table["problem"])


@pytest.mark.parametrize("heading", ["Station", "Point"])
@pytest.mark.parametrize("word", ["AVERAGE:", "St. Dev.", "Média", "平均值", "85th percentile"])
def test_a_summary_row_is_known_in_other_words(heading, word):
    survey = read_measurements(pd.DataFrame({heading: ["A", "Maxwell", word], "d0_um": 400}))
    assert survey.notices.rejected(3).tolist() == [False, False, True]


@pytest.mark.parametrize(
    "unit", ["0.01 mm", "0,01mm", "1/100 mm", "x10⁻² mm", "×10^-2 mm", "mm/100"]
)
def test_hundredths_of_a_millimetre_are_a_unit(unit):
    for name, options in (
        (f"D0 ({unit})", {}),
        (f"D0 {unit}", {}),
        ("D0", {"deflection_unit": unit}),
    ):
        assert_allclose(read_measurements(pd.DataFrame({name: [52]}), **options).readings, 520e-6)


def test_hundredths_are_read_from_a_header_or_a_title():
    assert read_measurements(TABLES / "hundredths_header.csv").table["d0_um"][0] == 520
    offsets = [0, 0.2, 0.3, 0.45, 0.6, 0.9, 1.2]
    table = read_measurements(TABLES / "hundredths_title.csv", offsets=offsets).table
    assert table[["d0_um", "load_kn"]].iloc[0].tolist() == [520, 40]


def test_ltpp_drops_need_no_offsets_for_their_empty_sensors():
    options = {"load_unit": "kPa", "deflection_unit": "um", "station_unit": "m", "radius": 0.15}
    offsets = [0, 0.203, 0.305, 0.457, 0.61, 0.914, 1.524]
    survey = read_measurements(TABLES / "ltpp_drop_data.csv", offsets=offsets, **options)
    assert_allclose(survey.places.chainage, [0, 0, 15.2, 15.2])
    assert_allclose(1e6 * survey.readings[0], [343, 282, 242, 186, 141, 85, 45])
    assert_allclose(survey.recorded["load.force"].values[0], 571e3 * PLATE)


def test_a_traces_time_needs_its_unit_for_the_pulse():
    options = {"load_unit": "lbf", "deflection_unit": "mil", "offsets": [0, 0.3048, 0.6096]}
    with pytest.raises(InputError, match="`time_unit"):
        read_measurements(TABLES / "trace_time_no_unit.csv", **options)
    survey = read_measurements(TABLES / "trace_time_no_unit.csv", time_unit="s", **options)
    assert_allclose(survey.table["duration_ms"], 20, rtol=0.01)
