"""The layered solvers against tests/reference/layered.json, closed forms and finite differences."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pavinv import fem
from pavinv.fem.layered.arithmetic import Complex

pytestmark = pytest.mark.usefixtures("float64")

CASES = json.loads((Path(__file__).parents[1] / "reference" / "layered.json").read_text())
static, peaks, history = map(
    jax.jit, (fem.static_deflection, fem.peak_deflection, fem.deflection_history)
)


def layers_of(case):
    columns = [case["E"], case["nu"], [*case["h"], None], case["rho"], case["xi"]]
    layers = [fem.Layer(*row) for row in zip(*columns, strict=False)]
    layers = jax.tree.map(float, layers)
    if arms := case.get("prony"):
        layers[0] = layers[0]._replace(
            rheology=fem.Prony(np.array(arms["E"]), np.array(arms["tau"]))
        )
    return layers


def nine(offsets):
    """One number of sensors for every case, so that they share compilations."""
    return np.resize(offsets, 9)


def worst_error(computed, expected):
    expected = np.array(expected)
    scale = np.maximum(expected, 0.02 * expected[0])
    return np.max(abs(computed[: len(expected)] - expected) / scale)


@pytest.mark.parametrize("case", [case for case in CASES if "static" in case])
def test_static_basins_match_dense_integration(case):
    plan = fem.plan_static(case["radius"], nine(case["offsets"]))
    assert (
        worst_error(np.asarray(static(layers_of(case), case["force"], plan)), case["static"]) < 1e-4
    )


@pytest.mark.parametrize("case", CASES)
def test_dynamic_peaks_match_dense_integration(case):
    plan = fem.plan_dynamic(case["radius"], nine(case["offsets"]), case["duration"])
    assert (
        worst_error(np.asarray(peaks(layers_of(case), case["force"], plan)), case["peak"]) < 25e-4
    )


@pytest.mark.parametrize("case", [case for case in CASES if "history" in case])
def test_histories_match_dense_integration(case):
    plan = fem.plan_dynamic(case["radius"], case["offsets"], case["duration"])
    traces = np.asarray(history(layers_of(case), case["force"], plan))
    computed = [np.interp(case["time"], plan.time, trace) for trace in traces]
    assert_allclose(computed, case["history"], rtol=0, atol=0.01 * case["peak"][0])


def test_twelve_identical_layers_deflect_like_boussinesqs_half_space():
    soil = fem.Layer(100e6, 0.35)
    basin = static(
        [soil._replace(thickness=0.2)] * 11 + [soil], 40e3, fem.plan_static(0.15, [0, 6])
    )
    compliance = 40e3 * (1 - 0.35**2) / (np.pi * 100e6)
    # Six metres away the plate acts as a point load, to one part in 10,000.
    assert_allclose(basin, [2 * compliance / 0.15, compliance / 6], rtol=2e-4)


def test_cutting_layers_into_twelve_changes_no_peak():
    case = CASES[0]
    asphalt, base, soil = layers_of(case)
    cut = [asphalt._replace(thickness=0.06)] * 5 + [base._replace(thickness=0.4 / 6)] * 6 + [soil]
    plan = fem.plan_dynamic(case["radius"], case["offsets"], case["duration"])
    assert_allclose(peaks(cut, case["force"], plan), case["peak"], rtol=1e-3)


def test_two_delayed_pulses_give_the_sum_of_their_reference_histories():
    case = CASES[2]  # undamped, so nothing moves before its pulse
    plan = fem.plan_dynamic(
        case["radius"], case["offsets"], case["duration"], window=0.06, step=1e-3
    )
    pulse, one = np.sin(np.pi * (plan.time / 0.03).clip(max=1)) ** 2, np.array(case["history"])
    load = case["force"] * (pulse + 0.5 * np.r_[np.zeros(12), pulse[:-12]])
    both = one + 0.5 * np.pad(one, [(0, 0), (12, 0)])[:, :-12]
    assert_allclose(history(layers_of(case), load, plan), both, atol=2e-3 * case["peak"][0])


def test_a_stretched_plan_gives_the_peaks_of_another_duration():
    case = CASES[0]
    plan = fem.plan_dynamic(case["radius"], case["offsets"], 0.025)
    assert_allclose(peaks(layers_of(case), case["force"], plan, 0.03), case["peak"], rtol=5e-4)


@pytest.mark.parametrize("solver", ["static", "dynamic"])
def test_gradients_match_finite_differences(solver):
    numbers, shape = jax.tree.flatten((layers_of(CASES[0]), 40e3))
    if solver == "static":
        solve, plan = static, fem.plan_static(0.15, CASES[0]["offsets"])
    else:
        solve, plan = peaks, fem.plan_dynamic(0.15, CASES[0]["offsets"], 0.03)

    def total(logs):
        return solve(*jax.tree.unflatten(shape, list(jax.numpy.exp(logs))), plan).sum()

    logs, steps = np.log(numbers), 1e-4 * np.eye(len(numbers))
    differences = [(total(logs + step) - total(logs - step)) / 2e-4 for step in steps]
    assert_allclose(jax.grad(total)(logs), differences, rtol=1e-4, atol=1e-9)


def test_the_master_curve_runs_from_the_long_term_to_the_glassy_modulus_with_a_lag():
    curve = fem.MasterCurve(glassy=35e9, time=0.01, delta=2, k=0.2, h=0.6, beta=300)
    slow, middle, fast = curve.modulus(50e6, 1j * np.array([1e-12, 100, 1e40]))
    assert_allclose([slow, fast], [50e6, 35e9], rtol=1e-4)
    # At ωτ = 1 each creep term is a unit complex number.
    creep = 1 + 2 * np.exp(-0.1j * np.pi) + np.exp(-0.3j * np.pi) - 1j / 300
    assert_allclose(middle, 50e6 + (35e9 - 50e6) / creep)


def test_real_pairs_agree_with_complex_numbers():
    z = np.random.default_rng(0).normal(0, 30, (500, 2)) @ [1, 1j]
    pair = Complex(z.real, z.imag)
    for ours, theirs in ((pair.sqrt(), np.sqrt(z)), (pair.exp(), np.exp(z))):
        assert_allclose(ours.real + 1j * ours.imag, theirs, rtol=1e-12)


def test_the_solvers_refuse_single_precision():
    with jax.enable_x64(False), pytest.raises(RuntimeError, match="enable_x64"):
        fem.static_deflection([fem.Layer(1e8, 0.4)], 40e3, fem.plan_static(0.15, [0]))


def test_thin_incompressible_layers_are_smooth_in_their_modulus():
    plan = fem.plan_static(0.15, CASES[0]["offsets"])
    soil = [fem.Layer(2e8, 0.5, 0.4), fem.Layer(3e7, 0.5)]
    moduli = 2e10 * (1 + 1e-7 * np.arange(10))
    basins = np.array([static([fem.Layer(each, 0.5, 0.03), *soil], 40e3, plan) for each in moduli])
    assert abs(np.diff(basins, 2, axis=0) / basins[0]).max() < 1e-11
