import json
import pickle
from itertools import count, islice

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavinv import fem
from pavinv.fem import Layer, MasterCurve, Point, Prony, Wheel
from pavinv.fem.axisymmetric import (
    SineSquared,
    StressLaw,
    plan_basin,
    plan_pulse,
    plan_wheels,
    solve,
    solve_batch,
)
from pavinv.fem.axisymmetric.dynamic import motion
from pavinv.fem.axisymmetric.iteration import fixed_point
from pavinv.fem.axisymmetric.mesh import build_mesh
from pavinv.fem.axisymmetric.static import linear_displacement
from pavinv.fem.axisymmetric.stiffness import Stiffness
from pavinv.scripts.validation.axisymmetric.checks import reference_layers

PA = 101_325.0
OFFSETS = [0, 0.2, 0.3, 0.45, 0.6, 0.9, 1.2, 1.5]
DURATION = 0.03
ASPHALT = Layer(3e9, 0.35, 0.12, 2350, 0.05)
GRAVEL = Layer(None, 0.35, 0.25, 2100, 0.03, stress_law=StressLaw(1400, 0.5, -0.1))
CLAY = Layer(None, 0.4, 5.0, 1900, 0.02, stress_law=StressLaw(900, 0.1, -2.2))
ROAD = [ASPHALT, GRAVEL, CLAY]
CRITICAL = [Point(layer=0, share=1), Point(layer=2)]

BASIN, PULSE = plan_basin(0.15, OFFSETS), plan_pulse(0.15, OFFSETS, DURATION)
WHEEL = plan_wheels([Wheel(0.15)], CRITICAL)


@pytest.fixture(scope="module")
def cases(reference):
    return json.loads((reference / "stress_dependent.json").read_text())["cases"]


def test_static_basins_and_strains_match_an_independent_program(cases):
    for case in cases:
        layers = reference_layers(case)
        assert_allclose(solve(layers, case["force"], BASIN).deflection, case["static"], rtol=0.01)
        plan = plan_wheels([Wheel(0.15)], [CRITICAL[0], Point(layer=len(layers) - 1)])
        strain = solve(layers, case["force"], plan).response.strain
        expected = case["tension"], case["compression"]
        assert_allclose([strain[0, 0], -strain[1, 2]], expected, rtol=0.01)


def test_peaks_match_an_independent_program_that_steps_in_time(cases):
    # Pulses are stretched from one plan, which spares a compilation for each.
    for case in (each for each in cases if "peak" in each):
        load = SineSquared(case["force"], case["duration"])
        peaks = solve(reference_layers(case), load, PULSE).deflection
        assert_allclose(peaks, case["peak"], rtol=0.01)


@pytest.mark.parametrize(
    ("bonds", "rock"), [((None, None), None), ((0.0, None), 4.0), ((3e8, 0.0), 4.0)]
)
def test_the_elements_alone_match_layered_theory(bonds, rock, float64):
    layers = [
        Layer(3e9, 0.35, 0.12, bond=bonds[0]),
        Layer(200e6, 0.3, 0.25),
        Layer(60e6, 0.45, rock, bond=bonds[1]),
    ]
    mesh = build_mesh(layers, BASIN.plate)
    moduli, load = np.array([3e9, 200e6, 60e6]), mesh.surface_load(mesh.rings.pressure)
    ours = mesh.deflection(linear_displacement(Stiffness(mesh), moduli, load), BASIN.sensors)
    exact = jax.jit(fem.static_deflection)(layers, 1.0, BASIN.layered)
    assert_allclose(ours, exact, rtol=0.005)


@pytest.mark.parametrize(
    "asphalt",
    [
        ASPHALT._replace(modulus=3e8, rheology=Prony((4e9, 2e9), (2e-3, 3e-2)), bond=3e8),
        ASPHALT._replace(modulus=1e8, rheology=MasterCurve(30e9, 2e-3, 2.2, 0.2, 0.6, 200.0)),
    ],
    ids=["prony", "master curve"],
)
def test_laws_without_exponents_move_like_linear_layers(asphalt, float64):
    soils = [GRAVEL._replace(modulus=2000 * PA), CLAY._replace(modulus=800 * PA, thickness=None)]
    linear = [asphalt, *(soil._replace(stress_law=None) for soil in soils)]
    flat = [asphalt, *(soil._replace(stress_law=StressLaw(soil.modulus / PA)) for soil in soils)]
    exact = np.asarray(jax.jit(fem.deflection_history)(linear, 40e3, PULSE.layered))
    assert_allclose(solve(flat, 40e3, PULSE).history, exact, atol=1e-6 * exact.max())
    # The elements alone, whose error is what the correction cancels.
    alone = motion(build_mesh(flat, PULSE.plate), 40e3, PULSE.pulse, PULSE.sensors).own
    assert_allclose(alone.max(axis=1), exact.max(axis=1), rtol=0.025)


def test_a_rigid_plate_on_a_half_space_settles_as_boussinesq_found():
    soil, offsets = Layer(80e6, 0.35), np.array([0, 0.1, 0.3, 0.9])
    basin = solve([soil], 7e3, plan_basin(0.15, offsets, rigid_plate=True)).deflection
    settlement = 7e3 * (1 - 0.35**2) / (2 * 0.15 * 80e6)
    shape = 2 / np.pi * np.arcsin(0.15 / np.maximum(offsets, 0.15))
    assert_allclose(basin, settlement * shape, rtol=0.003)


def test_a_rigid_plate_stays_flat_under_a_pulse():
    plan = plan_pulse(0.15, [0, 0.03, 0.06, 0.09, 0.12, 0.14, 0.3, 0.6], DURATION, rigid_plate=True)
    peaks = solve([ASPHALT._replace(thickness=0.03), GRAVEL, CLAY], 20e3, plan).deflection
    assert_allclose(peaks[:6], peaks[0], rtol=0.003)


def test_barely_loaded_shallow_gravel_has_the_modulus_of_the_least_bulk_stress():
    gravel = GRAVEL._replace(thickness=0.05, stress_law=StressLaw(1400, 0.5, 0))
    for plan in BASIN, PULSE, WHEEL:
        moduli = solve([ASPHALT, gravel, CLAY], 1.0, plan).effective_moduli
        assert_allclose(moduli[:2], [3e9, 1400 * PA * (10e3 / PA) ** 0.5], rtol=1e-6)


def test_stress_and_strain_at_a_point_obey_the_law():
    _, strain, stress = (each[1] for each in solve(ROAD, 50e3, WHEEL).response)
    overburden = 9.81 * (2350 * 0.12 + 2100 * 0.25)
    radial, vertical = 0.6 * overburden - stress[0], overburden - stress[2]
    bulk, shear = vertical + 2 * max(radial, 0), np.sqrt(2) / 3 * (vertical - radial)
    modulus = 900 * PA * (bulk / PA) ** 0.1 * (1 + shear / PA) ** -2.2
    assert_allclose(strain[2], (stress[2] - 2 * 0.4 * stress[0]) / modulus, rtol=1e-4)


def test_vertical_stress_passes_through_an_interface():
    plan = plan_wheels([Wheel(0.15)], [Point(layer=1, share=1), Point(layer=2)])
    above, below = solve(ROAD, 50e3, plan).response.stress[:, 2]
    assert_allclose(above, below, rtol=0.02)


def test_strains_off_the_axis_are_the_gradients_of_displacement():
    place, step = np.array([0.2, -0.13, 0.5]), 1e-4
    places = [place, *(place + step * np.eye(3)), *(place - step * np.eye(3))]
    plan = plan_wheels([Wheel(0.11, y=0.17), Wheel(0.11, y=-0.17)], [Point(*at) for at in places])
    moved, strain, _ = solve(ROAD, [20e3, 30e3], plan).response
    gradient = (moved[1:4] - moved[4:]) / (2 * step)
    expected = ((gradient + gradient.T) / 2)[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    assert_allclose(strain[0], expected, atol=1e-3 * abs(expected).max())


def test_two_wheels_in_one_place_act_as_one():
    both = solve(ROAD, [20e3, 30e3], plan_wheels([Wheel(0.15)] * 2, CRITICAL)).response
    assert_allclose(both.strain, solve(ROAD, 50e3, WHEEL).response.strain, atol=1e-9)


def test_a_recorded_pulse_gives_the_same_peaks_whenever_it_starts():
    for delay in 0.0, 0.01:
        load = 40e3 * np.sin(np.pi * ((PULSE.time - delay) / DURATION).clip(0, 1)) ** 2
        peaks = solve(ROAD, load, PULSE).deflection
        assert_allclose(peaks, solve(ROAD, 40e3, PULSE).deflection, rtol=0.002)


def test_a_vanishing_layer_changes_nothing():
    for plan in BASIN, PULSE:
        thin = solve([ASPHALT, GRAVEL, GRAVEL._replace(thickness=1e-5), CLAY], 40e3, plan)
        assert_allclose(thin.deflection, solve(ROAD, 40e3, plan).deflection, rtol=0.002)


@pytest.mark.parametrize("plan", [BASIN, PULSE], ids=["static", "dynamic"])
def test_finite_differences_do_not_depend_on_the_step(plan):
    def logs(step):
        thicker = GRAVEL._replace(thickness=0.25 * (1 + step))
        return np.log(solve([ASPHALT, thicker, CLAY], 40e3, plan).deflection)

    small, large = ((logs(step) - logs(-step)) / (2 * step) for step in (1e-5, 1e-3))
    assert_allclose(small, large, atol=1e-3)


def test_an_iteration_is_continuous_where_its_number_of_steps_changes():
    def root(target):
        def step(x):
            return np.cos(x) * target, np.cos(x) * target - x

        return fixed_point(step, np.zeros(1), tolerance=0.02, limit=20)[0][0]

    # x = t·cos x has a slope of at most 1, so a larger step in x is a jump.
    assert abs(np.diff([root(target) for target in np.arange(0, 1, 1e-3)])).max() < 1.2e-3


@pytest.mark.parametrize("plan", [BASIN, PULSE, WHEEL], ids=["basin", "pulse", "wheel"])
def test_a_case_that_does_not_settle_says_so_and_spares_the_rest(plan):
    # With k2 > 1 the stress outgrows the strain, and the law has no stable state.
    runaway = [ASPHALT, GRAVEL._replace(stress_law=StressLaw(1400, 4.0)), CLAY]
    failed, good = solve_batch([(runaway, 80e3), (ROAD, 40e3)], plan)
    assert (failed.settled, good.settled) == (False, True)
    assert all(np.isnan(each).all() for each in jax.tree.leaves(failed._replace(settled=None)))


def test_a_case_has_one_answer_alone_in_company_and_after_pickling():
    cases = [(ROAD, force) for force in np.linspace(20e3, 60e3, 20)]
    together = list(solve_batch(*pickle.loads(pickle.dumps((cases, PULSE))), workers=2))
    for index in 0, 19:
        assert_array_equal(together[index].history, solve(*cases[index], PULSE).history)


def test_a_batch_may_be_endless():
    endless = solve_batch(((ROAD, 40e3) for _ in count()), BASIN, workers=1)
    assert [each.settled for each in islice(endless, 2)] == [True, True]


@pytest.mark.parametrize(
    ("layer", "load", "plan", "complaint"),
    [
        (GRAVEL._replace(poisson=0.5), 40e3, BASIN, "Layer 2 needs a Poisson's ratio"),
        (GRAVEL._replace(thickness=0), 40e3, BASIN, "Layer 2 needs a finite thickness"),
        (GRAVEL._replace(stress_law=None), 40e3, BASIN, "a modulus above zero or a stress law"),
        (GRAVEL._replace(stress_law=StressLaw(-1)), 40e3, BASIN, "k1 above zero"),
        (GRAVEL._replace(rheology=Prony((1e9,), (1,))), 40e3, PULSE, "not both"),
        (GRAVEL, 0, BASIN, "one force above zero"),
        (GRAVEL, [1, 2], WHEEL, "one for each wheel"),
        (GRAVEL, np.ones(5), PULSE, "at the plan's 91 times"),
        (GRAVEL, SineSquared(40e3, 0.1), PULSE, "far from this plan's"),
    ],
)
def test_an_impossible_case_is_refused_with_its_reason(layer, load, plan, complaint):
    with pytest.raises(ValueError, match=complaint):
        solve([ASPHALT, layer, CLAY], load, plan)
