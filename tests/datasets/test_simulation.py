import json

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pavinv import fem
from pavinv.datasets import InputError, load_model, simulate
from pavinv.datasets.readers.cases import read_cases

MODULI = {"asphalt.modulus": "3.5 GPa", "base.modulus": 350e6, "subgrade.modulus": 100e6}


@pytest.fixture(scope="module")
def road(reference):
    return load_model(reference / "road.toml")


@pytest.fixture(scope="module")
def cases(reference):
    return json.loads((reference / "layered.json").read_text())


def basins(table):
    return 1e-6 * table.filter(regex=r"^d\d+_um").to_numpy()


def test_a_model_file_gives_the_reference_peaks_and_history(road, cases):
    assert_allclose(basins(simulate(road, MODULI))[0], cases[0]["peak"], rtol=1e-4)
    traces = simulate(road, MODULI, history=True).set_index("time_ms").loc[np.arange(61.0)]
    assert_allclose(basins(traces).T, cases[0]["history"], atol=1e-7)
    assert traces["load_kn"][15] == pytest.approx(40)


def test_a_prony_series_in_a_model_file_gives_the_reference_peaks(cases):
    case = cases[4]
    arms = [
        {"modulus": f"{e} Pa", "time": f"{t} s"}
        for e, t in zip(*case["prony"].values(), strict=True)
    ]
    layers = [
        {
            "name": f"layer{i}",
            "modulus": f"{e} Pa",
            "poisson": nu,
            "density": f"{rho} kg/m3",
            "damping": xi,
        }
        for i, (e, nu, rho, xi) in enumerate(
            zip(*(case[k] for k in ("E", "nu", "rho", "xi")), strict=True)
        )
    ]
    layers[0] |= {"thickness": "150 mm", "prony": arms}
    layers[1] |= {"thickness": "300 mm"}
    sensors = {"offsets": [f"{offset} m" for offset in case["offsets"]]}
    model = load_model(
        {"load": {"force": "40 kN", "radius": "150 mm"}, "sensors": sensors, "layers": layers}
    )
    assert_allclose(basins(simulate(model))[0], case["peak"], rtol=25e-4)


def test_a_recorded_sine_squared_pulse_gives_the_reference_peaks(road, cases):
    time = np.linspace(0, 0.2, 2001)
    load = 40e3 * np.sin(np.pi * np.clip((time - 0.1) / 0.03, 0, 1)) ** 2
    assert_allclose(
        basins(simulate(road, MODULI, pulse=(time, load)))[0], cases[0]["peak"], rtol=2e-3
    )


def test_a_case_does_not_depend_on_its_company(road):
    values = {"load.radius": [0.15, 0.225, 0.15], "load.duration": [0.03, 0.03, 0.024]}
    together = basins(simulate(road, MODULI | values))
    alone = [
        basins(simulate(road, MODULI | {k: v[i] for k, v in values.items()}))[0] for i in range(3)
    ]
    assert_allclose(together, alone, rtol=1e-9)
    assert together[1, 0] < 0.95 * together[0, 0]


def test_peat_gets_the_finer_plan_that_it_needs(road, float64):
    layers = [
        fem.Layer(3e8, 0.35, 0.05, 2350, 0.05),
        fem.Layer(4e7, 0.4, 0.1, 2100, 0.02),
        fem.Layer(2e6, 0.45, None, 1900, 0.05),
    ]
    fine = fem.plan_dynamic(0.15, 0.3 * np.arange(7), 0.03, slowest_wave=10, refine=2)
    expected = np.asarray(jax.jit(fem.peak_deflection)(layers, 40e3, fine))
    values = dict(zip(MODULI, (3e8, 4e7, 2e6), strict=True)) | {
        "asphalt.thickness": 0.05,
        "base.thickness": 0.1,
    }
    assert_allclose(
        basins(simulate(road, values))[0], expected, rtol=25e-4, atol=5e-5 * expected[0]
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"asphalt.modulus": 3e9}, "base.modulus is unknown"),
        (MODULI | {"base.modulus": [3e8, 350]}, "base.modulus, case 2.*SI"),
        (MODULI | {"base.modulos": 3e8}, "Did you mean base.modulus"),
        (MODULI | {"base.modulus": [3e8] * 2, "load.force": [4e4] * 3}, "differ in length"),
    ],
)
def test_wrong_values_are_refused(road, values, message):
    with pytest.raises(InputError, match=message):
        simulate(road, values)


def test_a_table_of_cases_may_use_any_unit_but_not_none(road, tmp_path):
    path = tmp_path / "cases.csv"
    pd.DataFrame({"site": ["A"], "Base modulus (ksi)": [50], "load_lbf": [9000]}).to_csv(
        path, index=False
    )
    values, labels = read_cases(path, road)
    assert_allclose(
        [values["base.modulus"][0], values["load.force"][0]], [344.738e6, 40034], rtol=1e-5
    )
    assert list(labels) == ["site"]
    for column, message in (("base_modulus", "needs a unit"), ("base_thicknes_mm", "Did you mean")):
        path.write_text(f"{column},load_kn\n300,40\n")
        with pytest.raises(InputError, match=message):
            read_cases(path, road)
