import pickle
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavinv.datasets import InputError, function_model, generate, load_model, simulate, sweep
from pavinv.inversion import backcalculate, identifiability
from pavinv.scripts.benchmarks.synthetic import random_cases, road, road_keys
from pavinv.surrogate import (
    Adam,
    LevenbergMarquardt,
    emulate,
    evaluate,
    export_onnx,
    load_network,
    train,
    train_forward,
)

STORED = Path(__file__).parents[1] / "stored"
QUICK = LevenbergMarquardt(iterations=30)
MODULI = {"asphalt.modulus": 4e9, "base.modulus": 3e8, "subgrade.modulus": 8e7}


@pytest.fixture(scope="module")
def stored():
    """Trained on 2,000 samples of `road("static")`."""
    return load_network(STORED / "forward-v1.h5")


def spring_model(force=None):
    """Stiffens under load, and has a reading that changes sign."""
    return function_model(
        lambda modulus, span, force: (force**0.7 * span**3 / modulus, 1e-4 * (span - 1.5)),
        {
            "modulus": {"min": "1 GPa", "max": "10 GPa"},
            "span": {"min": "1 m", "max": "2 m"},
            "force": force or {"min": "1 kN", "max": "4 kN"},
        },
        ["sag_um", "bend_ue"],
        version="1",
    )


@pytest.fixture(scope="module")
def springs(tmp_path_factory):
    return generate(spring_model(), 600, tmp_path_factory.mktemp("springs") / "springs.h5")


@pytest.fixture(scope="module")
def spring(springs):
    return train_forward(springs, QUICK, 8)


def test_a_stored_network_of_format_1_matches_the_solver_and_knows_its_error(stored):
    model = road("static")
    cases = random_cases(model, 2000, seed=5)
    cases["load.force"][:] = np.linspace(2e4, 9e4, 2000)
    errors = emulate(stored, model).forward()(cases) / model.forward()(cases) - 1
    assert np.median(abs(errors)) < 0.003
    assert np.quantile(abs(errors), 0.99) < 0.015
    assert 0.85 < np.mean(abs(errors) < 1.645 * stored.error) < 0.97


def test_a_load_is_learnt_where_the_schema_does_not_state_linearity(spring):
    found = spring.predict({"modulus": "2 GPa", "span_mm": 1200, "force_kn": [1.5, 3.0, 8.0]})
    sag = np.array([1500, 3000]) ** 0.7 * 1.2**3 / 2e9
    assert_allclose(found.value[:2], np.c_[sag, [-3e-5] * 2], rtol=0.01)
    assert found.outside.tolist() == [False, False, True]


def test_jax_differentiates_a_forward_network(spring, float64):
    def log_sag(force):
        return jax.numpy.log(spring.predict({"modulus": 3e9, "span": 1.4, "force": force})[0][0, 0])

    assert_allclose(2e3 * jax.jit(jax.grad(log_sag))(2e3), 0.7, rtol=0.01)


def test_a_first_order_optimiser_trains_one_and_its_intervals_are_evaluated(springs, tmp_path):
    network = train_forward(springs, Adam(epochs=150), 8)
    evaluation = evaluate(network, generate(spring_model(), 500, tmp_path / "new.h5", seed=1))
    assert (evaluation.metrics["r2"] > 0.98).all()
    assert evaluation.metrics["coverage_pct"].between(80, 98).all()


def test_a_saved_or_pickled_network_gives_the_same_readings(spring, springs, tmp_path):
    spring.save(tmp_path / "spring.h5")
    cases = springs.samples()[0]
    sent = pickle.loads(pickle.dumps(emulate(tmp_path / "spring.h5")))
    assert_array_equal(sent.forward()(cases), emulate(spring).forward()(cases))


def test_its_own_error_joins_the_noise(stored):
    model, readings = road("static"), np.full((1, 7), 1e-3)
    added = emulate(stored, model).noise(readings) ** 2 - model.noise(readings) ** 2
    assert_allclose(np.sqrt(added[0]) / 1e-3, stored.error, rtol=0.01)


def test_a_fit_flags_a_thickness_beyond_the_training_and_refuses_another_plate(stored):
    keys = road_keys("static")
    del keys["load"]["radius"]
    known = {"asphalt.thickness": [0.2, 0.3, 0.2], "load.radius": [0.15, 0.15, 0.225]}
    table = simulate(load_model(keys), MODULI | known)
    table = table.drop(columns=[name for name in table if "modulus" in name])
    result = backcalculate(emulate(stored, load_model(keys)), table, ignore="d300_um")
    flags = result.table["flags"]
    assert_allclose(result.table["subgrade_modulus_mpa"][0], 80, rtol=0.01)
    assert "training range" not in flags[0]
    assert "outside the training range: asphalt.thickness" in flags[1]
    assert "is for load.radius = 150 mm" in flags[2]
    assert result.solved.tolist() == [True, True, False]
    assert any("cannot look for rock" in caution for caution in result.cautions)


def test_simulations_databases_and_studies_never_extrapolate_in_silence(stored, tmp_path):
    model = emulate(stored, road("static"))
    odd = {"base.modulus": [3e8, 5e9, 3e8], "base.poisson": [0.35, 0.35, 0.45]}
    table = simulate(model, MODULI | odd)
    assert [bool(flag) for flag in table["flags"]] == [False, True, True]
    assert table["d0_um"].isna().tolist() == [False, False, True]
    with pytest.raises(InputError, match=r"training range: base\.thickness"):
        sweep(model, 27, values={"base.thickness": "600 mm"})
    with pytest.raises(InputError, match=r"training range: asphalt\.thickness"):
        generate(model.changed("asphalt.thickness", cov=0.2), 100, tmp_path / "wide.h5")
    ours, solvers = (identifiability(m, values=MODULI).table for m in (model, road("static")))
    assert_allclose(ours["linear_sd_pct"], solvers["linear_sd_pct"], rtol=0.1)


def test_a_network_refuses_a_model_that_it_was_not_trained_for(stored):
    with pytest.raises(InputError, match="solver: static"):
        emulate(stored, road("dynamic"))
    with pytest.raises(InputError, match=r"is for base\.poisson = 0\.35"):
        emulate(stored, road("static").changed("base.poisson", value=0.4))
    with pytest.raises(InputError, match="not trained for the sensor d200_um"):
        simulate(emulate(stored, road("static", offsets=(0, 200))), MODULI)
    with pytest.raises(InputError, match="is a forward network"):
        backcalculate(road("static"), pd.DataFrame(), network=stored)


def test_time_histories_are_learnt_and_exported(tmp_path):
    keys = road_keys("dynamic", offsets=(0, 600))
    keys["layers"] = [{"material": "subgrade", "modulus": {"min": "60 MPa", "max": "200 MPa"}}]
    model = load_model(keys)
    network = train_forward(generate(model, 100, tmp_path / "traces.h5", history=True), QUICK, 6)
    ours, solvers = (
        simulate(each, {"subgrade.modulus": 1e8}, history=True)["d0_um"]
        for each in (emulate(network, model), model)
    )
    assert_allclose(ours, solvers, atol=0.01 * solvers.max())
    assert_allclose(run_onnx(network, tmp_path, [[100.0, 40.0]])[0][0, : len(ours)], ours, 1e-5)


def run_onnx(network, folder, inputs):
    runtime = pytest.importorskip("onnxruntime")
    export_onnx(network, folder / "network.onnx")
    pytest.importorskip("onnx").checker.check_model(folder / "network.onnx", full_check=True)
    session = runtime.InferenceSession(str(folder / "network.onnx"))
    return session.run(["value", "low", "high", "outside"], {"inputs": np.asarray(inputs, float)})


def test_onnxruntime_reproduces_a_forward_network_in_table_units(stored, tmp_path):
    cases = random_cases(road("static"), 200)
    cases["asphalt.thickness"][0], cases["load.force"][1] = 0.4, 7e4
    sizes = [1e-3, 1e6, 1e-3, 1e6, 1e6, 1e3]
    names = ["asphalt.thickness", "asphalt.modulus", "base.thickness", *list(MODULI)[1:]]
    inputs = np.column_stack([cases[name] for name in [*names, "load.force"]]) / sizes
    *theirs, outside = run_onnx(stored, tmp_path, inputs)
    ours = stored.predict(cases.by_name())
    assert_allclose(theirs, 1e6 * np.array(ours[:3]), rtol=1e-5)
    assert_array_equal(outside, ours.outside)
    assert outside[0]


def test_onnxruntime_reproduces_an_inverse_network_with_a_known_input(springs, tmp_path):
    network, table = train(springs, QUICK, 6, inputs=["force"]), springs.to_dataframe()
    table.loc[0, "force_kn"] = 9.0
    *theirs, outside = run_onnx(network, tmp_path, table[["sag_um", "bend_ue", "force_kn"]])
    ours = network.estimate(table)
    assert_allclose(theirs, np.array(ours[:3]) / [1e9, 1], rtol=1e-5)
    assert_array_equal(outside, ours.outside)
    assert outside[0]


def test_an_inverse_network_takes_named_inputs_and_jax_differentiates_it(float64, tmp_path):
    network = load_network(STORED / "network-v1.h5")
    table = simulate(road("static"), MODULI | {"load.force": 6e4})
    basin = table.filter(regex="^d").to_numpy() * 1e-6
    by_array = network.estimate(basin * 4 / 6).value
    in_us_units = (table.filter(regex="^d") / 25.4).rename(columns=lambda c: f"{c[:-3]} (mil)")
    assert_allclose(network.estimate(table).value, by_array)
    assert_allclose(network.estimate(in_us_units, {"load.force": 6e4}).value, by_array)
    assert_allclose(run_onnx(network, tmp_path, [[*1e6 * basin[0], 60]])[0], by_array / 1e6, 1e-5)
    assert network.estimate(table.assign(base_thickness_mm=500.0)).outside.all()
    with pytest.raises(InputError, match="must be told d0_um"):
        network.estimate(table.drop(columns="d0_um"))
    with pytest.raises(InputError, match="no parameter or sensor laod_kn"):
        network.estimate(basin, {"laod_kn": 60})

    def subgrade(force):
        return network.estimate(basin, {"load.force": force}).value[0, -1]

    by_load, usual = jax.jit(jax.grad(subgrade))(6e4), basin * 4 / 6
    assert_allclose(by_load, (subgrade(60001.0) - subgrade(59999.0)) / 2, 1e-6)
    by_reading = jax.jit(jax.grad(lambda readings: network.estimate(readings).value[0, -1]))(usual)
    assert_allclose(np.vdot(by_reading, usual), -6e4 * by_load)
