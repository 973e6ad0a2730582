import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets import InputError, load_model, simulate
from pavinv.inversion import backcalculate
from pavinv.scripts.papers.slab import example, full_scale
from pavinv.scripts.validation import backcalculation as validation

MODULI = {"panels.modulus": 40e9, "foundation.reaction": 100e6, "joints.modulus": 100e6}
COLUMNS = ["panels_modulus_mpa", "foundation_reaction_mn_m3", "joints_modulus_mpa"]


def test_the_packaged_slab_gives_the_strains_of_calculix(reference):
    gauges = json.loads((reference / "slab.json").read_text())["cases"][0]["gauges"][:10]
    expected = [1e6 * gauge["strain"] for gauge in gauges]
    strains = simulate(full_scale({}), MODULI).filter(like="_ue").iloc[0]
    assert_allclose(strains, expected, atol=0.01 * max(expected))


def test_intervals_hold_the_truth_under_one_microstrain_of_noise():
    assert validation.slab("slab")["coverage_pct"].between(85, 95).all()


def test_load_positions_fitted_together_share_tighter_moduli():
    model = load_model(example("slab"))
    rows = simulate(model, MODULI | {"load.y": [1.04, 0.9, 1.47]}).assign(test="A")
    apart, together = (
        backcalculate(model, rows, method="solver", group=g).table for g in (None, "test")
    )
    assert_allclose(together[COLUMNS], [[40e3, 100, 100]] * 3, rtol=2e-3)
    widths = [t["panels_modulus_high_mpa"] - t["panels_modulus_low_mpa"] for t in (apart, together)]
    assert widths[1].max() < 0.9 * widths[0].min()


def test_an_unknown_load_with_three_unknown_moduli_is_explained():
    model = full_scale({"pressure": {"min": "0.7 MPa", "max": "2 MPa"}})
    result = backcalculate(model, simulate(full_scale({}), MODULI), method="solver")
    assert "only their ratios" in result.cautions[0]
    assert result.summary()["estimate"].str.contains("not identifiable").all()


def test_an_uncertain_gauge_height_becomes_a_parameter():
    keys = example("slab")
    keys["gauges"][4]["start"][2] = {"value": "50 mm", "sd": "3 mm"}
    height = load_model(keys)["S5.height"]
    assert (height.value, height.sd, height.limits) == (0.05, 0.003, (0, 0.3))


def test_tyres_off_the_slab_are_refused():
    with pytest.raises(InputError, match=r"load\.y leaves the slab"):
        full_scale({"y": "3.7 m"})
    with pytest.raises(InputError, match=r"load\.x, case 1"):
        simulate(full_scale({}), MODULI | {"load.x": np.array([9.0])})


def test_a_few_microstrain_on_a_quiet_gauge_barely_move_the_answer():
    model = load_model(example("slab"))
    row = simulate(model, MODULI)
    table = backcalculate(model, row.assign(S1_ue=row["S1_ue"] + 5), method="solver").table
    assert_allclose(table[COLUMNS[:2]], [[40e3, 100]], rtol=0.06)


def test_the_load_may_be_given_as_a_pressure_anywhere():
    model = full_scale({})
    row = simulate(model, MODULI | {"load.pressure": "1.3 MPa"})
    assert row["load_kn"][0] == pytest.approx(1300 * 0.61 * 0.42)
    rows = row.drop(columns="load_kn").assign(load_pressure_mpa=1.3)
    assert_allclose(
        backcalculate(model, rows, method="solver").table[COLUMNS], [[40e3, 100, 100]], rtol=2e-3
    )
