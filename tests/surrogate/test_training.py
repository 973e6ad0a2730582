from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavinv.datasets import InputError, function_model, generate, load_model, open_database
from pavinv.scripts.benchmarks.synthetic import road, road_keys
from pavinv.surrogate import (
    Adam,
    GradientDescent,
    Jellyfish,
    LevenbergMarquardt,
    evaluate,
    load_network,
    train,
)
from pavinv.surrogate.network import shards

STORED = Path(__file__).parents[1] / "stored"
QUICK = LevenbergMarquardt(iterations=40)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("training")


def pair(model, folder, name, size=4096, **options):
    return [
        generate(model, size, folder / f"{name}{seed}.h5", seed=seed, **options) for seed in (0, 1)
    ]


@pytest.fixture(scope="module")
def databases(folder):
    return pair(road("static"), folder, "road")


@pytest.fixture(scope="module")
def network(databases):
    return train(databases[0], QUICK)


def beam():
    return function_model(
        lambda stiffness, span: (span**3 / stiffness, span**2 / stiffness),
        {"stiffness": {"min": 1, "max": 10}, "span": {"min": 1, "max": 2}},
        ["sag", "slope"],
    )


def test_a_networks_own_intervals_hold_nine_in_ten_on_new_samples(network, databases):
    metrics = evaluate(network, databases[1]).metrics
    assert metrics["coverage_pct"].between(85, 95).all()
    assert metrics["mape"].iloc[-1] < 5


def test_noise_injection_is_what_makes_a_network_useful_on_noisy_readings(network, databases):
    naive = evaluate(train(databases[0], QUICK, noise=False), databases[1], noise=True)
    assert (evaluate(network, databases[1]).metrics["mape"] < naive.metrics["mape"] / 2).all()


def test_a_saved_network_gives_the_same_estimates(network, databases, folder):
    network.save(folder / "network.h5")
    readings = databases[1].read()[1]
    for ours, theirs in zip(
        load_network(folder / "network.h5").estimate(readings),
        network.estimate(readings),
        strict=True,
    ):
        assert_array_equal(ours, theirs)


def test_readings_unlike_any_in_training_are_marked(network, databases):
    basin = databases[1].read()[1][0]
    assert network.estimate(np.array([basin, basin[::-1], 300 * basin])).outside.tolist() == [
        False,
        True,
        True,
    ]


def test_a_network_refuses_other_sensors_and_other_solvers(network):
    with pytest.raises(InputError, match=r"other sensors.*d200_um"):
        network.match(road("static", offsets=(0, 200, 600, 900, 1200, 1500, 1800)))
    with pytest.raises(InputError, match="solver: static"):
        network.match(road("dynamic"))


def test_one_network_serves_many_thicknesses_when_it_is_told_them(folder):
    keys = road_keys("static")
    keys["layers"][0]["thickness"] = {"min": "100 mm", "max": "350 mm"}
    learn, test = pair(load_model(keys), folder, "thick", 2048)
    told = train(learn, QUICK, inputs=["asphalt.thickness"])
    untold = train(learn, QUICK, targets=["asphalt.modulus"])
    errors = [evaluate(network, test).metrics["mape"][0] for network in (told, untold)]
    assert errors[0] < 0.7 * errors[1]


@pytest.mark.parametrize(
    "optimiser",
    [QUICK, Jellyfish(iterations=20, refine=QUICK), Adam(epochs=40), GradientDescent(epochs=40)],
)
def test_every_optimiser_inverts_a_users_own_function(optimiser, folder):
    learn, test = pair(beam(), folder, type(optimiser).__name__, 2000)
    assert (evaluate(train(learn, optimiser, (8,), noise=False), test).metrics["r2"] > 0.98).all()


def test_a_large_grid_is_learnt_a_shard_at_a_time(folder, monkeypatch):
    monkeypatch.setattr(shards, "_SHARD", 3000)
    model, read, sizes = beam(), shards.Database.samples, []
    learn = generate(model, 12_000, folder / "grid.h5", design="grid")
    test = generate(model, 500, folder / "off-grid.h5")

    def counted(*arguments):
        sizes.append(len((rows := read(*arguments))[0]))
        return rows

    monkeypatch.setattr(shards.Database, "samples", counted)
    network = train(learn, QUICK, (8,), noise=False)
    assert len(sizes) > 1
    assert max(sizes) <= 3100
    assert (evaluate(network, test).metrics["mape"] < 0.5).all()


def test_files_of_format_version_1_open_whole():
    database, network = (
        open_database(STORED / "database-v1.h5"),
        load_network(STORED / "network-v1.h5"),
    )
    cases, readings = database.samples()
    model = road("static")
    assert database.read()[0].shape == (256, len(model.parameters))
    assert_allclose(model.forward()(cases), readings, rtol=1e-4)
    truth = np.column_stack([cases[unknown.name] for unknown in model.unknowns])
    assert (np.median(abs(network.estimate(readings).value / truth - 1), axis=0) < 0.02).all()
    assert network.match(model).tolist() == list(range(len(model.sensors)))
