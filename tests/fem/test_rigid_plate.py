import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pavinv.fem import Layer, peak_deflection, plan_dynamic, plan_static, static_deflection
from pavinv.fem.axisymmetric import plan_basin, plan_pulse, solve

pytestmark = pytest.mark.usefixtures("float64")
FORCE, RADIUS, DURATION = 7e3, 0.15, 0.017
OFFSETS = np.array([0, 0.3, -0.1, 0.15, 0.6])
STATIC = plan_static(RADIUS, OFFSETS.tolist(), rigid_plate=True)
static = jax.jit(static_deflection)


def test_on_uniform_ground_it_settles_as_boussinesq_found():
    basin = static([Layer(8e7, 0.35, 0.2), Layer(8e7, 0.35)], FORCE, STATIC)
    settlement = FORCE * (1 - 0.35**2) / (2 * RADIUS * 8e7)
    shape = 2 / np.pi * np.arcsin(RADIUS / np.maximum(abs(OFFSETS), RADIUS))
    assert_allclose(basin, settlement * shape, rtol=1e-8)


# Boussinesq's pressure alone is 15% out on the thin asphalt, and 3% on the soft top layer.
@pytest.mark.parametrize(
    ("top", "thickness", "below"), [(3e8, 0.2, 4e7), (5e9, 0.04, 4e7), (4e7, 0.1, 4e8)]
)
def test_on_layers_it_settles_as_the_finite_elements_plate_does(top, thickness, below):
    layers = [Layer(top, 0.35, thickness), Layer(below, 0.4)]
    offsets = OFFSETS.tolist()
    meshed = solve(layers, FORCE, plan_basin(RADIUS, offsets, rigid_plate=True, refine=2))
    assert_allclose(static(layers, FORCE, STATIC)[:2], meshed.deflection[:2], rtol=0.002)

    plan = plan_dynamic(RADIUS, offsets, DURATION, rigid_plate=True)
    peaks = jax.jit(peak_deflection)(layers, FORCE, plan)
    meshed = solve(layers, FORCE, plan_pulse(RADIUS, offsets, DURATION, rigid_plate=True))
    assert_allclose(peaks[:2], meshed.deflection[:2], atol=0.003 * peaks[0])
