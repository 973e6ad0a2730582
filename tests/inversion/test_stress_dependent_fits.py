from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets import load_model, simulate
from pavinv.datasets.model.model import Model, Solver
from pavinv.fem import Layer, Point, Wheel
from pavinv.fem.axisymmetric import StressLaw, plan_basin, plan_wheels, solve
from pavinv.inversion import backcalculate

ASPHALT = {"material": "asphalt", "thickness": {"value": "120 mm", "cov": 0}, "modulus": "3 GPa"}
CLAY = {"material": "subgrade", "k2": 0.1, "k3": {"min": -4, "max": 0}}
LAYERS = [
    Layer(3e9, 0.35, 0.12, 2350),
    Layer(None, 0.4, None, 1900, stress_law=StressLaw(900, 0.1, -2.2)),
]
OFFSETS, FORCES = [0, 0.3, 0.6, 1.2], [25e3, 60e3]
WHEEL = {"wheel_force": "30 kN", "wheel_radius": "120 mm", "wheel_spacing": "0 mm"}
DROPS = [solve(LAYERS, force, plan_basin(0.15, OFFSETS)) for force in FORCES]
SURVEY = pd.DataFrame(
    [1e6 * drop.deflection for drop in DROPS], columns=[f"d{1e3 * r:g}_um" for r in OFFSETS]
).assign(station_m=0.0, load_kn=np.divide(FORCES, 1e3))


def road(layers=(ASPHALT, CLAY), **keys):
    usual = {"solver": "static", "load": {"radius": "150 mm"}, "layers": layers, "design": WHEEL}
    return load_model(usual | keys)


def strains(layers):
    """Under the design wheel's centre, where both are largest."""
    plan = plan_wheels([Wheel(0.12)], [Point(layer=0, share=1), Point(layer=1)])
    strain = solve(layers, 30e3, plan).response.strain
    return 1e6 * strain[0, 0], -1e6 * strain[1, 2]


@dataclass(frozen=True)
class StandIn(Solver):
    """Another solver with the same readings, which has none for loads above a limit."""

    original: Model
    limit: float = np.inf
    failure: str = ""
    name: str = "stand-in"

    def forward(self, model, cases):
        forward = self.original.solver.forward(replace(model, solver=self.original.solver), cases)
        return lambda each: np.where(
            each["load.force"][:, None] > self.limit, np.nan, forward(each)
        )


def test_two_loads_give_the_law_its_effective_moduli_and_its_design_strains(tmp_path):
    # The range is for a database. A fit takes each drop's own load.
    load = {"radius": "150 mm", "force": {"min": "20 kN", "max": "70 kN"}}
    model = road(load=load, bottom="halfspace", design=WHEEL | {"asphalt_temperature": "30 C"})
    model = replace(model, solver=StandIn(model))
    result = backcalculate(model, SURVEY, group="station_m", method="solver")
    table = result.table
    assert_allclose(table[["subgrade_k1", "subgrade_k3"]], [[900, -2.2]] * 2, rtol=1e-3)
    effective = [drop.effective_moduli[1] / 1e6 for drop in DROPS]
    assert_allclose(table["subgrade_modulus_mpa"], effective, rtol=1e-3)
    assert (table["subgrade_modulus_low_mpa"] < effective).all()
    assert (table["subgrade_modulus_high_mpa"] > effective).all()
    tested = table[["asphalt_tension_ue", "subgrade_compression_ue"]]
    assert_allclose(tested, [strains(LAYERS)] * 2, rtol=2e-3)
    cooler = [LAYERS[0]._replace(modulus=3e9 * 10**0.21), LAYERS[1]]
    assert_allclose(table["subgrade_compression_corrected_ue"], strains(cooler)[1], rtol=2e-3)
    assert (table["flags"] == "").all()
    assert not result.cautions
    result.write_report(tmp_path / "report.html", us=True)


def test_single_drops_are_told_to_be_grouped_and_an_unsettled_one_says_so():
    model = road()
    model = replace(model, solver=StandIn(model, 70e3, "it failed"))
    survey = pd.concat([SURVEY, SURVEY[1:].assign(load_kn=80.0)], ignore_index=True)
    result = backcalculate(model, survey, engineering=False)
    assert result.solved.tolist() == [True, True, False]
    assert "not solved: it failed" in result.table["flags"][2]
    assert any("exponents can hardly be told" in c and "`group`" in c for c in result.cautions)
    assert any("cannot look for rock" in caution for caution in result.cautions)


def test_an_unknown_bond_is_found_and_carried_into_the_design_strains():
    asphalt = ASPHALT | {"bond": {"min": "0.01 MPa/mm", "max": "100 MPa/mm"}}
    load, soil = (
        {"radius": "150 mm", "force": "40 kN"},
        {"material": "subgrade", "modulus": "200 MPa"},
    )
    model = road([asphalt, soil], load=load, sensors={"offsets": ["0 mm", "300 mm", "600 mm"]})
    survey = simulate(model, {"asphalt.bond": 5e8}).filter(regex="_um|load_kn")
    table = backcalculate(model, survey, method="solver").table
    assert_allclose(table["asphalt_bond_mn_m3"], 500, rtol=1e-3)
    tension, _ = strains([LAYERS[0]._replace(bond=5e8), Layer(2e8, 0.4)])
    assert_allclose(table["asphalt_tension_ue"], tension, rtol=1e-3)


@pytest.mark.parametrize("top", [[], [{"material": "granular", "thickness": "200 mm"}]])
def test_one_geophone_on_a_rigid_plate_gives_boussinesqs_modulus(top):
    soil = {"material": "subgrade", "poisson": 0.35} | ({"modulus": "50 MPa"} if top else {})
    model = road([*top, soil], load={"radius": "150 mm", "plate": "rigid"})
    settlement = 7070 * (1 - 0.35**2) / (2 * 0.15 * 50e6)
    survey = pd.DataFrame({"load_kn": [7.07], "d0_um": [1e6 * settlement]})
    table = backcalculate(model, survey, method="solver").table
    assert_allclose(table[[model.unknowns[0].column, "surface_modulus_centre_mpa"]], 50, rtol=1e-4)
