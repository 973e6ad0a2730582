"""Priors, ties and samples in fits that are each made by themselves."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pavinv.datasets import InputError, function_model, load_model, simulate
from pavinv.inversion import backcalculate
from pavinv.scripts.benchmarks import synthetic

TRUTH = {"asphalt.modulus": 4e9, "base.modulus": 240e6, "subgrade.modulus": 80e6}


def road(solver="static", **base):
    keys = synthetic.road_keys(solver) | {"bottom": "halfspace"}
    keys["layers"][1] |= base
    return keys


@pytest.fixture(scope="module")
def drop():
    return simulate(load_model(road()), TRUTH).filter(regex="^load_kn|_um$")


def fit(keys, table, **options):
    return backcalculate(load_model(keys), table, method="solver", **options)


def test_a_prior_and_a_reading_are_weighted_by_their_precisions():
    model = function_model(
        lambda x: x,
        {"x": {"value": 1000, "sd": 1, "min": 985, "max": 1015}},
        ["y"],
        relative_noise=0,
        absolute_noise=2,
    )
    result = backcalculate(model, pd.DataFrame({"y": [1002.0]}), method="solver")
    mean, sd = (1000 / 1 + 1002 / 4) / (1 + 1 / 4), (1 + 1 / 4) ** -0.5
    found = result.table.loc[0, ["x", "x_low", "x_high"]].to_numpy(float)
    assert_allclose(found, mean + 1.645 * sd * np.array([0, -1, 1]), atol=0.01)
    samples = result.sample(4000)["x"]
    assert_allclose([samples.mean(), samples.std()], [mean, sd], atol=0.05)


@pytest.mark.parametrize("solver", ["static", "dynamic"])
def test_a_core_narrows_the_asphalt_and_a_ratio_ties_the_base(solver):
    table = simulate(load_model(road(solver)), TRUTH).filter(regex="^load_kn|_um$")
    keys = road(solver, ratio=3)
    free = fit(keys, table, engineering=False)
    samples = free.sample(50)
    if solver == "static":
        assert_allclose(samples["base.modulus"], 3 * samples["subgrade.modulus"])
    assert free.table["base_modulus_low_mpa"][0] < 240 < free.table["base_modulus_high_mpa"][0]

    keys["layers"][0]["modulus"] = {"value": "4 GPa", "cov": 0.02, "min": "1 GPa", "max": "20 GPa"}
    cored = fit(keys, table, engineering=False).table.iloc[0]
    assert 3800 < cored["asphalt_modulus_low_mpa"] < 4000 < cored["asphalt_modulus_high_mpa"] < 4200


@pytest.mark.parametrize(
    ("base", "words"),
    [
        ({"modulus": {"value": "2 GPa", "cov": 0.1, "min": "50 MPa", "max": "1 GPa"}}, "between"),
        ({"modulus": {"value": "200 MPa", "min": "50 MPa", "max": "1 GPa"}}, "cov or sd"),
        ({"ratio": 2, "modulus": "200 MPa"}, "Keep one"),
        ({"linear": True, "k1": 900}, "does not go with"),
    ],
)
def test_a_prior_or_tie_that_cannot_hold_is_refused(base, words):
    with pytest.raises(InputError, match=words):
        load_model(road(**base))


def test_strains_intervals_hold_because_thickness_and_modulus_are_sampled_together():
    keys = road() | {"design": {"wheel_spacing": "0 mm"}}
    model = load_model(keys)
    cases = synthetic.ordinary_cases(model, 600, seed=4)
    result = fit(keys, synthetic.survey(model, cases))
    points = [{"name": "under", "layer": "asphalt", "at": "bottom", "outputs": ["exx"]}]
    wheels = [{"force": "20 kN", "radius": "115 mm"}]
    loaded = load_model(keys | {"sensors": {}, "wheels": wheels, "points": points})
    true = loaded.forward()(loaded.adopt(cases))[:, 0]
    low, high = (1e-6 * result.table[f"asphalt_tension_{end}_ue"] for end in ("low", "high"))
    assert 0.85 < ((low < true) & (true < high)).mean() < 0.97
    samples = result.sample(40)
    inside = (low.to_numpy() < samples["asphalt_tension"]) & (
        samples["asphalt_tension"] < high.to_numpy()
    )
    assert inside.mean() == pytest.approx(0.9, abs=0.06)
    assert (
        np.corrcoef(samples["asphalt.modulus"][:, 0], samples["asphalt.thickness"][:, 0])[0, 1]
        < -0.2
    )


def test_many_unknowns_do_not_pile_up_on_their_bounds():
    keys = road(thickness={"min": "150 mm", "max": "500 mm"})
    keys["layers"][0]["thickness"] = {"min": "80 mm", "max": "300 mm"}
    model = load_model(keys)
    survey = synthetic.survey(model, synthetic.random_cases(model, 150))
    flags = fit(keys, survey, engineering=False).table["flags"]
    assert flags.str.contains("on a bound").mean() < 0.15


def test_what_holds_for_most_of_a_road_is_said_once(drop):
    keys = road(thickness={"min": "150 mm", "max": "500 mm"})
    survey = pd.concat([drop] * 30, ignore_index=True).assign(station_m=25.0 * np.arange(30))
    whole, few = (fit(keys, table, engineering=False) for table in (survey, survey[:3]))
    assert few.table["flags"].str.contains("not identifiable: base.thickness").all()
    assert (whole.table["flags"] == "").all()
    assert sum("not identifiable: base.thickness" in each for each in whole.cautions) == 1


def test_too_many_samples_are_refused(drop):
    with pytest.raises(InputError, match="Ask for 1 to"):
        fit(road(), drop, engineering=False).sample(10**9)
