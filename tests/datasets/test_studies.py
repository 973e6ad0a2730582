import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from typer.testing import CliRunner

from pavinv.datasets import InputError, function_model, load_model, reliability, sensitivity, sweep
from pavinv.scripts.commands.study import app

HALF_SPACE = """
solver = "static"
load = { force = { value = "40 kN", cov = 0.05 }, radius = "150 mm" }
sensors = { offsets = ["0 mm", "600 mm"] }
layers = [{ name = "soil", modulus = { min = "50 MPa", max = "200 MPa" }, poisson = 0.35 }]
"""


def boussinesq_um(modulus_mpa, load_kn=40):
    return 2 * (1 - 0.35**2) * load_kn / (np.pi * 0.15 * modulus_mpa) * 1e3


@pytest.fixture
def soil(tmp_path):
    path = tmp_path / "soil.toml"
    path.write_text(HALF_SPACE)
    return path


def bar(**changes):
    """A bar in tension, with two readings in different units."""
    parameters = {
        "modulus": {"min": "10 GPa", "max": "50 GPa", "step": "10 GPa"},
        "length": {"min": "1 m", "max": "3 m"},
        "force": {"value": "10 kN", "cov": 0.1},
        "area": {"value": "100 mm2", "cov": 0.2, "distribution": "lognormal"},
    }
    return function_model(
        lambda modulus, length, force, area: (
            force * length / (modulus * area),
            force / (modulus * area),
        ),
        parameters | changes,
        ["stretch_mm", "strain_ue"],
    )


def ishigami():
    return function_model(
        lambda a, b, c: np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a),
        {name: {"min": -np.pi, "max": np.pi} for name in "abc"},
        ["y"],
    )


def ishigami_indices():
    """First-order and total indices, from the closed forms of the partial variances."""
    first, second = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8
    joint = 0.01 * np.pi**8 * (1 / 18 - 1 / 50)
    return np.array([[first, second, 0], [first + joint, second, joint]]) / (first + second + joint)


def test_a_sweep_follows_the_steps_and_shares_the_rest_of_the_count():
    table = sweep(bar(), 15).table
    assert len(table.drop_duplicates()) == 15
    assert_allclose(table["modulus_gpa"].unique(), [10, 20, 30, 40, 50])
    assert_allclose(table["length_m"].unique(), [1, 2, 3])
    assert_allclose(table["stretch_mm"], 100 * table["length_m"] / table["modulus_gpa"])


def test_the_grid_of_readings_has_an_axis_for_each_unknown():
    study = sweep(bar())
    modulus, length = study.levels
    assert_allclose(study.readings[..., 0], 1e8 * length / modulus[:, None])


def test_a_stated_value_leaves_the_sweep_even_from_outside_its_range():
    table = sweep(bar(), values={"Length": "5000 mm", "force": 20e3}).table
    assert_allclose(table["stretch_mm"], 1000 / np.array([10, 20, 30, 40, 50]))
    assert_allclose(table[["length_m", "force_kn"]], [[5, 20]] * 5)


def test_a_table_makes_a_known_parameter_an_unknown():
    values = {"modulus": "10 GPa", "length": 1.0, "force": {"min": "1 kN", "max": "3 kN"}}
    assert_allclose(sweep(bar(), 3, values=values).table["stretch_mm"], [1, 2, 3])


def test_scatter_matches_the_closed_forms_alone_and_together():
    study = reliability(bar(), 20_000, values={"modulus": "20 GPa", "length": "2 m"})
    rows = study.table.query("reading == 'stretch_mm'").set_index("source")
    # The inverse of a lognormal has the same cov, and a mean larger by 1 + cov².
    assert_allclose(rows["mean_mm"], [10, 10.4, 10.4], rtol=1e-3)
    assert_allclose(rows["cov_pct"], [10, 20, 100 * np.sqrt(1.01 * 1.04 - 1)], rtol=0.015)
    percentiles = rows.loc["force", ["p5_mm", "p50_mm", "p95_mm"]].astype(float)
    assert_allclose(percentiles, stats.norm(10, 1).ppf([0.05, 0.5, 0.95]), rtol=1e-3)
    assert_allclose(rows.loc["force", "sd_mm"], 1, rtol=1e-2)
    assert rows["mean_ue"].isna().all()
    assert study.summary()["largest_source"].tolist() == ["area", "area"]
    assert not study.notes


def test_an_unknown_without_a_value_is_taken_at_its_middle_and_that_is_said(soil):
    study = reliability(load_model(soil))
    assert "soil.modulus = 100 MPa" in study.notes[0]
    assert_allclose(study.table["mean_um"][0], boussinesq_um(100), rtol=1e-3)


def test_a_stated_value_keeps_its_scatter_unless_a_table_ends_it():
    moved = reliability(bar(), values={"force": "20 kN", "area": {"cov": 0}}).table
    assert moved["source"].unique().tolist() == ["force", "all"]
    assert_allclose(moved["sd_mm"].dropna(), 0.1 * 20 * 20 / 30, rtol=0.01)


def test_sobol_indices_match_those_of_the_ishigami_function():
    table = sensitivity(ishigami(), 16_384).table
    assert_allclose(table[["first_order", "total"]].T, ishigami_indices(), atol=0.01)


def test_the_stated_errors_of_the_indices_are_their_real_errors():
    tables = [sensitivity(ishigami(), 1024, seed=seed).table for seed in range(30)]
    errors = np.array([t[["first_order", "total"]].T - ishigami_indices() for t in tables])
    stated = np.array([t[["first_order_se", "total_se"]].T for t in tables])
    ratios = np.sqrt((errors**2).mean(axis=0) / (stated**2).mean(axis=0))
    assert ((ratios > 0.6) & (ratios < 1.5)).all()


def test_unknown_and_uncertain_inputs_share_the_variance_of_a_sum():
    parameters = {"a": {"min": 0, "max": 6}, "b": {"value": 5, "sd": 1}, "c": {"value": 0, "sd": 2}}
    table = sensitivity(function_model(lambda a, b, c: a + b + c, parameters, ["y"])).table
    assert_allclose(table["total"], np.array([3, 1, 4]) / 8, atol=0.01)
    assert_allclose(table["derivative"], 1)


def test_one_input_explains_all_of_one_reading():
    study = sensitivity(function_model(lambda a: a**2, {"a": {"min": 1, "max": 3}}, ["y"]), 1000)
    assert study.count == 1024
    assert_allclose(study.table[["first_order", "total", "elasticity"]], [[1, 1, 2]], atol=0.02)


@pytest.mark.parametrize("modulus", [10, 25, 80])
def test_derivatives_are_right_at_a_bound_inside_the_range_and_beyond_it(modulus):
    table = sensitivity(bar(), 64, values={"modulus": f"{modulus} GPa"}).table
    rows = table.query("reading == 'stretch_mm'").set_index("parameter")
    assert_allclose(rows["elasticity"], [-1, 1, 1, -1], rtol=5e-3)
    assert_allclose(rows["derivative_mm_per_gpa"]["modulus"], -200 / modulus**2, rtol=5e-3)
    assert rows["total"].isna().tolist() == [True, False, False, False]


@pytest.mark.parametrize("study", [reliability, sensitivity])
def test_the_seed_fixes_the_result(study):
    first, again, other = (study(bar(), 64, seed=seed).table for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_a_cluster_gives_the_same_tables():
    distributed = pytest.importorskip("distributed")
    settings = {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(**settings, set_as_default=False) as client:
        for study in sweep, reliability, sensitivity:
            before = client.cluster.scheduler.n_tasks
            assert study(bar(), 5000, client=client).table.equals(study(bar(), 5000).table)
            assert client.cluster.scheduler.n_tasks > before


@pytest.mark.parametrize(
    ("study", "count", "values", "message"),
    [
        (sweep, 40_000_000, {}, "the limit"),
        (reliability, 10**9, {}, "the limit"),
        (sensitivity, 10**9, {}, "the limit"),
        (sweep, 3, {}, "`count` of at least 10"),
        (reliability, 1, {}, "at least 10 samples"),
        (sweep, None, {"modulus": "1 GPa", "length": "1 m"}, "nothing is left to sweep"),
        (reliability, None, {"force": {"cov": 0}, "area": {"cov": 0}}, "nothing is uncertain"),
        (sweep, None, {"modulos": "1 GPa"}, "Did you mean modulus"),
        (sweep, None, {"modulus": "3"}, "modulus: 3 has no unit"),
        (sweep, None, {"force": -1.0}, "force: .* outside"),
        (sweep, None, {"force": [1.0, 2.0]}, "give one value"),
    ],
)
def test_a_study_that_cannot_be_done_says_why(study, count, values, message):
    with pytest.raises(InputError, match=message):
        study(bar(), count, values=values)


def test_a_report_keeps_names_as_text_and_survives_a_reading_that_never_moves(tmp_path):
    parameters = {"a": {"min": 1, "max": 2}, "b": {"min": 1, "max": 2}, "c": {"value": 1, "sd": 1}}
    model = function_model(lambda a, b, c: (a * b + c, 0 * a), parameters, ["<b>$x^$", "still"])
    for study in sweep, reliability, sensitivity:
        study(model, 64).write_report(tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert "&lt;b&gt;$x^$" in page
        assert "<b>" not in page
        assert len(re.findall("<img", page)) >= 2


@pytest.mark.parametrize(
    ("command", "column", "expected"),
    [
        ("sweep -n 3", "d0_um", boussinesq_um(50, 20)),
        ("reliability --set soil.modulus=80MPa", "mean_um", boussinesq_um(80, 20)),
        ("sensitivity -n 64 --seed 3", "derivative_um_per_mpa", -boussinesq_um(100, 20) / 100),
    ],
)
def test_each_command_writes_a_table_and_a_report(soil, tmp_path, command, column, expected):
    load = "load.force={value=20 kN, COV='5%'}"
    arguments = [*command.split(), str(soil), "-o", str(tmp_path / "out"), "--set", load]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    assert_allclose(pd.read_csv(tmp_path / "out" / "results.csv")[column][0], expected, rtol=1e-3)
    assert "<img" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("setting", ["soil.modulus", "soil.modulus={min=1,5 MPa}"])
def test_a_malformed_setting_shows_how_to_write_it(soil, setting):
    error = CliRunner().invoke(app, ["sweep", str(soil), "--set", setting]).exception
    assert isinstance(error, InputError)
    assert "as in" in str(error)
