import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavinv.datasets import InputError, generate, load_model, open_database, simulate
from pavinv.datasets.model.model import Solver
from pavinv.datasets.model.notices import Notices
from pavinv.datasets.studies.reliability import reliability
from pavinv.datasets.studies.sensitivity import sensitivity
from pavinv.datasets.studies.sweep import sweep
from pavinv.datasets.synthetic.workers import solve_cases
from pavinv.fem import Layer, Point, Wheel
from pavinv.fem.axisymmetric import StressLaw, plan_pulse, plan_wheels, solve
from pavinv.surrogate import LevenbergMarquardt, evaluate, train, train_forward

ASPHALT = {"material": "asphalt", "thickness": "120 mm", "modulus": "3 GPa"}
BASE = {"name": "base", "material": "granular", "thickness": "250 mm"}
GRAVEL = BASE | {"k1": 1400, "k2": 0.5, "k3": -0.1}
CLAY = {"material": "subgrade", "k1": 900, "k2": 0.1, "k3": -2.2}
LINEAR = [ASPHALT, BASE | {"modulus": "202.65 MPa"}, {"material": "subgrade", "modulus": "80 MPa"}]
LAYERS = [
    Layer(3e9, 0.35, 0.12, 2350, 0.05),
    Layer(None, 0.35, 0.25, 2100, 0.03, stress_law=StressLaw(1400, 0.5, -0.1)),
    Layer(None, 0.40, None, 1900, 0.03, stress_law=StressLaw(900, 0.1, -2.2)),
]
LOAD = {"force": "40 kN", "radius": "150 mm"}
BASIN = ["d0_um", "d300_um", "d900_um"]


def road(layers=(ASPHALT, GRAVEL, CLAY), **keys):
    sensors = {"offsets": ["0 mm", "300 mm", "900 mm"]}
    return load_model({"load": LOAD, "sensors": sensors, "layers": layers} | keys)


def test_a_model_file_reaches_the_finite_elements_with_each_drops_own_load():
    model, forces = road(), [60e3, 30e3, 60e3]
    table, plan = simulate(model, {"load.force": forces}), plan_pulse(0.15, [0, 0.3, 0.9], 0.03)
    drops = [solve(LAYERS, force, plan) for force in forces]
    assert_allclose(table[BASIN], [1e6 * drop.deflection for drop in drops])
    moduli = table[["base_modulus_mpa", "subgrade_modulus_mpa"]]
    assert_allclose(moduli, [drop.effective_moduli[1:] / 1e6 for drop in drops])
    assert model.load is None


def test_histories_and_recorded_pulses_peak_as_the_standard_pulse_does():
    model, time = road(), np.arange(0, 0.06, 2e-4)
    pulse = time, 40e3 * np.sin(np.pi * np.minimum(time / 0.03, 1)) ** 2
    columns = [*BASIN, "base_modulus_mpa"]
    peaks = simulate(model)[columns].iloc[0]
    assert_allclose(simulate(model, history=True)[columns].max(), peaks, rtol=1e-3)
    assert_allclose(simulate(model, pulse=pulse)[columns].iloc[0], peaks, rtol=1e-3)


def test_points_feel_the_wheels_and_geophones_the_plate():
    wheels = [{"y": y, "force": "20 kN", "radius": "110 mm"} for y in ("0 mm", "340 mm")]
    points = [{"name": "rut", "layer": "subgrade", "at": "top", "outputs": ["ezz"]}]
    table = simulate(road(solver="static", wheels=wheels, points=points))
    twins = plan_wheels([Wheel(0.11), Wheel(0.11, y=0.34)], [Point(layer=2)])
    assert_allclose(table["rut_ezz_ue"], 1e6 * solve(LAYERS, 20e3, twins).response.strain[0, 2])
    assert_allclose(table[BASIN], simulate(road(solver="static"))[BASIN])


def test_a_law_without_exponents_is_a_linear_layer_of_k1_atmospheres():
    lawful = [ASPHALT, BASE | {"k1": 2000, "k2": 0}, LINEAR[2]]
    found, expected = (simulate(road(each, solver="static"))[BASIN] for each in (lawful, LINEAR))
    assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("layers", [LINEAR, [ASPHALT, GRAVEL, CLAY]])
def test_a_partial_bond_runs_from_slipping_to_bonded(layers):
    def basin(key, values=None):
        model = road([ASPHALT | key, *layers[1:]], solver="static")
        return simulate(model, values)[BASIN].to_numpy()

    loose, partial, tight = basin({"bond": "1 MPa/mm"}, {"asphalt.bond": [1.0, 1e9, 1e15]})
    assert_allclose(loose, basin({"interface": "slipping"})[0], rtol=1e-4)
    assert_allclose(tight, basin({})[0], rtol=1e-3)
    assert 1.01 * tight[0] < partial[0] < 0.99 * loose[0]


def test_a_point_under_a_rigid_plate_sinks_as_boussinesq_found():
    soil = [{"material": "subgrade", "modulus": "80 MPa"}]
    points = [{"name": "under", "x": "100 mm", "depth": "0 mm", "outputs": ["uz"]}]
    table = simulate(road(soil, solver="static", load=LOAD | {"plate": "rigid"}, points=points))
    settlement = 1e6 * 40e3 * (1 - 0.4**2) / (2 * 0.15 * 80e6)
    assert_allclose(table[["d0_um", "under_uz_um"]], settlement, rtol=0.003)


def test_a_case_that_does_not_settle_is_blank_and_counted():
    notices = Notices()
    values = {"asphalt.thickness": 0.03, "base.k2": [0.5, 1.5]}
    table = simulate(road(), values, notices=notices)
    assert table["d0_um"].isna().tolist() == [False, True]
    assert table["flags"][0] == ""
    assert "did not settle" in table["flags"][1]
    assert "1 of 2 cases" in str(notices[0])


@dataclass(frozen=True)
class FailsAbove(Solver):
    """Reads k1 at every sensor, up to a limit."""

    limit: float
    name: str = "mock"
    failure: str = "it gave up"

    def forward(self, model, cases):
        return lambda each: np.outer(
            np.where(each["base.k1"] > self.limit, np.nan, each["base.k1"]), np.ones(3)
        )


def failing(k1, limit):
    return replace(road([ASPHALT, GRAVEL | {"k1": k1}, CLAY]), solver=FailsAbove(limit))


def test_studies_leave_out_and_count_the_runs_that_fail(tmp_path):
    ranged = failing({"min": 1000, "max": 2000, "step": 100, "scale": "linear"}, 1850)
    scattered = failing({"value": 1000, "sd": 100}, 1128)  # the 90th percentile
    studies = sweep(ranged), sensitivity(ranged, 256), reliability(scattered, 1000)
    assert "2 of 11 runs are left out, since it gave up." in studies[0].notes
    assert_allclose(studies[0].summary()["max_um"], 1800e6)
    assert_allclose(studies[1].table.query("parameter == 'base.k1'")["total"], 1, atol=0.15)
    # A normal distribution cut there has its mean 0.195 standard deviations lower.
    assert_allclose(studies[2].table["mean_um"].iloc[-1], 980.5e6, rtol=1e-3)
    for study in studies:
        assert any("runs are left out" in note for note in study.notes)
        study.write_report(tmp_path / "report.html")


def test_a_database_counts_its_blank_samples_and_networks_learn_from_the_rest(tmp_path):
    model = failing({"min": 1000, "max": 1990, "step": 10, "scale": "linear"}, 1895)
    generate(model, None, tmp_path / "gaps.h5", design="grid", exact=True)
    database = open_database(tmp_path / "gaps.h5")
    assert database.to_dataframe()["d0_um"].isna().tolist() == [False] * 90 + [True] * 10
    assert "10 of the 100 samples" in database.cautions[0]
    assert "since it gave up" in database.cautions[0]
    for learn in (train, train_forward):
        evaluation = evaluate(learn(database, LevenbergMarquardt(iterations=10), 2), database)
        assert len(evaluation.truth) == 90
        assert (evaluation.metrics["mape"] < 2).all()
        assert database.cautions[0] in evaluation.cautions


def test_a_cluster_shares_out_the_finite_elements_and_gives_the_same_readings(monkeypatch):
    distributed = pytest.importorskip("distributed")
    model = road()
    monkeypatch.setattr(type(model.solver), "task_size", 2)
    values = {"asphalt.thickness": 0.03, "base.k2": [0.4, 0.5, 1.5, 0.3, 0.2]}
    cases = model.nominal_cases(5).with_values(values)
    settings = {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(**settings, set_as_default=False) as client:
        readings = solve_cases(model, cases, client)
        assert client.cluster.scheduler.n_tasks == 3
    assert np.isnan(readings[:, 0]).tolist() == [False, False, True, False, False]
    assert_array_equal(readings, solve_cases(model, cases))


def test_a_batch_is_refused_only_if_most_of_it_fails():
    model = failing(1400, 1500)
    cases = model.nominal_cases(3)
    readings = solve_cases(model, cases.with_values({"base.k1": [1000, 2000, 1000]}))
    assert np.isnan(readings[:, 0]).tolist() == [False, True, False]
    with pytest.raises(InputError, match="it gave up in 2 of 3 cases"):
        solve_cases(model, cases.with_values({"base.k1": [1000, 2000, 2000]}))


def test_exponents_that_are_left_out_are_listed_as_defaults():
    model = road(
        [ASPHALT, BASE | {"k2": 0.5}, {"material": "subgrade", "k1": 900}], solver="static"
    )
    listed = {"base.k1: 300 to 6000", "base.k3: 0", "subgrade.k3: -1.6 ± 0.9"}
    assert listed | {"asphalt.density: 2350 kg/m3"} <= set(model.defaults)
    assert [unknown.name for unknown in model.unknowns] == ["base.k1"]


def test_a_model_without_the_new_keys_has_the_facts_that_stored_networks_have():
    facts = road([ASPHALT | {"interface": "slipping"}, *LINEAR[1:]]).facts
    assert json.dumps(facts) == (
        '{"solver": "dynamic", "layers": "asphalt, base, subgrade", "bottom": "halfspace", '
        '"interfaces": "slipping under asphalt"}'
    )


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ([ASPHALT, CLAY | {"modulus": "80 MPa"}], "subgrade: k1, k2 and k3 take the place of"),
        ([ASPHALT, CLAY | {"k1": "900 MPa"}], "subgrade.k1: .* plain number"),
        ([ASPHALT, CLAY | {"poisson": 0.5}], "subgrade.poisson is 0.5.* Lower it"),
        ([ASPHALT, CLAY | {"bond": "1 MPa/mm"}], "last layer"),
        ([ASPHALT, {"name": "soil", "k2": 0.3, "poisson": 0.4}], "soil: k1 is missing"),
        ([ASPHALT, {"name": "soil", "k1": 900, "poisson": 0.4}], "need soil.density"),
        ([ASPHALT | {"bond": "1 MPa/mm", "interface": "bonded"}, CLAY], "asphalt: bond and"),
        ([ASPHALT | {"bond": "1 MPa"}, CLAY], "asphalt.bond: .*MPa/mm"),
    ],
)
def test_a_faulty_layer_is_refused_by_name(layers, words):
    with pytest.raises(InputError, match=f"the model.*{words}"):
        road(layers, solver="static")


def test_a_wheels_pressure_and_radius_fix_its_force():
    def wheel(**force):
        wheels = [{"pressure": "90 psi", "radius": "5 in"} | force]
        points = [{"name": "top", "depth": "0 in", "outputs": ["szz"]}]
        return load_model(
            {"solver": "static", "layers": LINEAR, "wheels": wheels, "points": points}
        )

    assert_allclose(wheel()["wheel1.force"].value, 7068.6 * 4.44822, rtol=1e-5)
    assert_allclose(simulate(wheel(force="7069 lbf"))["top_szz_kpa"], -620.5, rtol=2e-4)
    with pytest.raises(InputError, match=r"wheels\[1\]: .* Keep two of the three"):
        wheel(force="9000 lbf")
