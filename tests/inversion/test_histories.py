import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pavinv.datasets import generate, load_model, read_measurements
from pavinv.datasets.model.survey import History
from pavinv.inversion import backcalculate
from pavinv.inversion.fitting.autocorrelation import noise_covariance
from pavinv.scripts.benchmarks import synthetic
from pavinv.scripts.validation import backcalculation as validation
from pavinv.surrogate import LevenbergMarquardt, train


def fit(model, traces):
    return backcalculate(model, traces, method="solver", history=True, engineering=False)


@pytest.fixture(scope="module")
def clean():
    return synthetic.histories(4, relative=0, absolute="0.05 um")


def with_histories(traces, *changes):
    changed = [change(history) for change, history in zip(changes, traces.histories, strict=True)]
    return replace(traces, histories=tuple(changed))


def test_noisy_traces_give_moduli_and_rock_depth_with_honest_intervals():
    scores = validation.histories(200).set_index("unknown")
    assert (scores.filter(like="modulus", axis=0)["median_error_pct"] < 5).all()
    assert scores["median_error_pct"]["subgrade_thickness_mm"] < 10
    assert scores["coverage_pct"].between(85, 95).all()


def test_drift_and_a_late_clock_change_nothing_and_the_raw_traces_are_kept(clean):
    model, _, traces = clean

    def drifting(h):
        late = np.pad(h.deflection, [(0, 0), (2, 0)], "edge")[:, :-2]
        return History(h.time, h.load, late + 30e-6 + 5e-4 * h.time)

    spoilt = with_histories(traces, *[drifting] * 4)
    raw = spoilt.histories[0].deflection.copy()
    before, after = fit(model, traces).table, fit(model, spoilt).table
    columns = ["asphalt_modulus_25hz_mpa", "base_modulus_mpa", "subgrade_modulus_mpa"]
    assert_allclose(after[columns], before[columns], rtol=0.02)
    assert_allclose(after["sensors_delay_ms"] - before["sensors_delay_ms"], 1, atol=0.02)
    assert (after["rms_pct"] < 0.3).all()
    assert_array_equal(spoilt.histories[0].deflection, raw)


def test_a_truncated_or_flat_trace_gets_a_reason_and_no_modulus(clean):
    model, _, traces = clean
    table = fit(
        model,
        with_histories(
            traces,
            lambda h: History(h.time[:50], h.load[:50], h.deflection[:, :50]),
            lambda h: replace(h, load=0 * h.load),
            lambda h: replace(h, deflection=0 * h.deflection),
            lambda h: replace(h, deflection=h.deflection * (np.arange(7) != 3)[:, None]),
        ),
    ).table
    assert table["subgrade_modulus_mpa"].notna().tolist() == [False, False, False, True]
    reasons = ["truncated", "load trace is flat", "too few", "flat trace: d900_um"]
    assert all(reason in flags for reason, flags in zip(reasons, table["flags"], strict=True))


def test_the_noises_memory_is_recovered_despite_detrending():
    lag = abs(np.arange(70) - np.arange(70)[:, None])
    true = 4 * np.exp(-lag / 8)
    noise = np.random.default_rng(0).multivariate_normal(np.zeros(70), true, (100, 7))
    line, _ = np.linalg.qr(np.vander(np.arange(70.0), 2))
    modes = np.broadcast_to(line, (100, 7, 70, 2))
    found = noise_covariance(noise - noise @ line @ line.T, modes, np.full((100, 7), 70))
    assert_allclose(np.median(found[:, 0, [0, 4, 8]], axis=0), true[0, [0, 4, 8]], rtol=0.2)


def test_the_failed_channels_of_a_real_file_are_left_out(field):
    offsets = 0.0254 * np.array([0, 8, 12, 18, 24, 36, 48, 60, -12])
    traces = read_measurements(
        field / "fwd" / "jils.THY", offsets=offsets, radius=0.15, histories=True
    )
    layers = [{"material": "asphalt", "thickness": "300 mm"}, {"material": "subgrade"}]
    flags = fit(load_model({"bottom": "halfspace", "layers": layers}), traces).table["flags"]
    failed = flags.str.contains("d1219.2_um") & flags.str.contains("d1524_um")
    assert failed.tolist() == [True] * 9 + [False] * 21


def test_a_network_from_a_database_of_histories_starts_their_fits(clean, tmp_path):
    model, cases, traces = clean
    database = generate(model, 150, tmp_path / "traces.h5", history=True)
    network = train(database, LevenbergMarquardt(iterations=5), (6,))
    table = backcalculate(model, traces, network=network, history=True, engineering=False).table
    truth = cases["subgrade.modulus"] / 1e6
    assert_allclose(table["subgrade_modulus_mpa"], truth, rtol=0.03)


def test_traces_show_rock_that_the_model_does_not_mention():
    model, cases, traces = synthetic.histories(1)
    keys = json.loads(model.text)
    del keys["bottom"], keys["layers"][-1]["thickness"]
    depth = 0.5 + cases["subgrade.thickness"][0]
    assert fit(load_model(keys), traces).table["rock_depth_m"][0] == pytest.approx(depth, rel=0.1)
