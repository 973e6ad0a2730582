import errno
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from pavinv.datasets import InputError, function_model, generate, load_model, open_database
from pavinv.datasets.synthetic.sampling import BLOCK, draw_cases

SIZE = 6 * BLOCK + 17


def spring(pause=0.0, **changes):
    def stretch(stiffness, force):
        time.sleep(pause)
        return force / stiffness

    parameters = {
        "stiffness": {"min": 1, "max": 100, "scale": "log"},
        "force": {"value": 10, "cov": 0.1},
    }
    return function_model(stretch, parameters | changes, ["stretch"], version="1")


def draw(model, count, **options):
    return np.concatenate([block.values for block in draw_cases(model, count, **options)])


def assert_same(database, other):
    for ours, theirs in zip(database.read(), other.read(), strict=True):
        assert_array_equal(ours, theirs)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return generate(spring(), SIZE, tmp_path_factory.mktemp("whole") / "spring.h5")


@pytest.mark.parametrize(
    ("design", "slack"), [("sobol", 0), ("lhs", 0), ("grid", 1), ("random", 130)]
)
def test_designs_fill_a_logarithmic_range_evenly(design, slack):
    counts, _ = np.histogram(
        np.log10(draw(spring(), 8192, design=design)[:, 0]), 8, (-1e-12, 2 + 1e-12)
    )
    assert abs(counts - 1024).max() <= slack


def test_a_grid_follows_its_steps():
    model = spring(stiffness={"min": 2, "max": 6, "step": 2}, force={"min": 1, "max": 2, "step": 1})
    assert draw(model, None, design="grid").tolist() == [[k, f] for k in (2, 4, 6) for f in (1, 2)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("normal", stats.norm(10, 2)),
        ("uniform", stats.uniform(10 - 12**0.5, 2 * 12**0.5)),
        ("lognormal", stats.lognorm(np.log(1.04) ** 0.5, scale=10 / 1.04**0.5)),
    ],
)
def test_scatter_has_the_stated_distribution(name, expected):
    forces = draw(spring(force={"value": 10, "sd": 2, "distribution": name}), 20_000)[:, 1]
    assert stats.kstest(forces, expected.cdf).pvalue > 0.01


def test_scatter_is_cut_to_what_is_physical():
    layer = {"material": "subgrade", "poisson": {"value": 0.45, "cov": 0.1}}
    model = load_model({"layers": [layer]})
    ratios = draw(model, 20_000)[:, model.names.index("subgrade.poisson")]
    assert stats.kstest(ratios, stats.truncnorm(-10, 0.05 / 0.045, 0.45, 0.045).cdf).pvalue > 0.01


def test_a_database_opens_in_xarray_and_as_a_table(undisturbed):
    with xarray.open_dataset(undisturbed.path, engine="h5netcdf") as data:
        force, stiffness = (
            data["parameters"].sel(parameter=name) for name in ("force", "stiffness")
        )
        assert_allclose(data["readings"].sel(sensor="stretch"), force / stiffness)
        assert_array_equal(undisturbed.to_dataframe()["force"], force)


def test_generation_killed_at_any_moment_resumes_to_the_same_database(tmp_path, undisturbed):
    path = tmp_path / "spring.h5"
    code = (
        "from test_generation import *; print(flush=True); generate(spring(0.1), SIZE, sys.argv[1])"
    )
    for blocks, delay in zip((1, 3), np.random.default_rng(0).uniform(0, 0.1, 2), strict=True):
        with subprocess.Popen([sys.executable, "-c", code, path], cwd=Path(__file__).parent) as run:
            while run.poll() is None and len(list(tmp_path.glob("*/[0-9]*.npz"))) < blocks:
                time.sleep(0.005)
            time.sleep(delay)
            run.kill()
        assert not path.exists()
    next(tmp_path.glob("*/2.npz")).write_bytes(b"damaged")
    assert_same(generate(spring(), SIZE, path), undisturbed)
    assert [each.name for each in tmp_path.iterdir()] == ["spring.h5"]


def test_a_full_disk_loses_no_finished_block(tmp_path, undisturbed, monkeypatch):
    save, saved = np.savez, []

    def until_full(path, **arrays):
        saved.append(path)
        if len(saved) == 4:
            path.write_bytes(b"PK")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(path, **arrays)

    monkeypatch.setattr(np, "savez", until_full)
    with pytest.raises(OSError, match="No space"):
        generate(spring(), SIZE, tmp_path / "spring.h5")
    assert not (tmp_path / "spring.h5").exists()
    assert_same(generate(spring(), SIZE, tmp_path / "spring.h5"), undisturbed)
    assert len(saved) == 7 + 1


def test_two_runs_at_once_share_the_work(tmp_path, undisturbed):
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(generate, spring(0.01), SIZE, tmp_path / "spring.h5") for _ in "ab"]
    for run in runs:
        assert_same(run.result(), undisturbed)


def test_a_cluster_that_loses_a_worker_gives_the_same_database(tmp_path, undisturbed):
    from distributed import LocalCluster

    def kill_one(stage, share):
        if 0.1 < share < 0.2:
            next(iter(cluster.workers.values())).process.process.kill()

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, silence_logs=50, **options) as cluster:
        path, address = tmp_path / "spring.h5", cluster.scheduler_address
        database = generate(spring(0.1), SIZE, path, client=address, progress=kill_one)
    assert_same(database, undisturbed)


def test_another_file_is_never_replaced_unasked(tmp_path):
    path = tmp_path / "spring.h5"
    first = generate(spring(), 100, path).read()
    with pytest.raises(InputError, match=r"another database.*overwrite=True"):
        generate(spring(), 100, path, seed=1)
    assert_array_equal(open_database(path).read()[1], first[1])
    assert len(generate(spring(), 200, path, overwrite=True)) == 200


def test_damage_to_a_database_is_found(tmp_path, undisturbed):
    content = bytearray(undisturbed.path.read_bytes())
    content[-20_000] ^= 1
    for name, damaged in (("flipped.h5", content), ("cut.h5", content[:5000])):
        (tmp_path / name).write_bytes(damaged)
        with pytest.raises(InputError, match=f"{name}.*damaged"):
            open_database(tmp_path / name).read()


def test_too_many_samples_are_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="50,000,000"):
        generate(spring(), 10**9, tmp_path / "spring.h5")


def test_damage_to_a_databases_description_is_found(tmp_path, undisturbed):
    content = undisturbed.path.read_bytes()
    (tmp_path / "altered.h5").write_bytes(content.replace(b'"size": 1.0', b'"size": 3.0', 1))
    with pytest.raises(InputError, match="damaged"):
        open_database(tmp_path / "altered.h5")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_disk_that_fills_under_hdf5_is_an_error_and_not_a_crash(tmp_path):
    code = (
        "import resource; from test_generation import *; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)); "
        "pytest.raises(OSError, generate, spring(), SIZE, sys.argv[1])"
    )
    command = [sys.executable, "-B", "-c", code, tmp_path / "spring.h5"]
    assert subprocess.run(command, cwd=Path(__file__).parent).returncode == 0
    assert not (tmp_path / "spring.h5").exists()


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_different_runs_on_one_path_the_second_is_refused(tmp_path, overwrite):
    path = tmp_path / "spring.h5"

    def rival(stage, share):
        with pytest.raises(InputError, match="Another run"):
            generate(spring(), 200, path, overwrite=overwrite)

    assert len(generate(spring(), 100, path, overwrite=overwrite, progress=rival)) == 100
    assert [each.name for each in tmp_path.iterdir()] == ["spring.h5"]


def test_a_file_that_appears_during_a_run_is_left_alone(tmp_path):
    path = tmp_path / "spring.h5"
    with pytest.raises(InputError, match="left alone"):
        generate(spring(), 100, path, overwrite=True, progress=lambda *_: path.write_text("mine"))
    assert path.read_text() == "mine"
    assert len(open_database(next(tmp_path.glob("*/database.h5")))) == 100


def test_overwriting_keeps_a_file_that_is_no_database(tmp_path):
    (tmp_path / "spring.h5").write_text("mine")
    generate(spring(), 100, tmp_path / "spring.h5", overwrite=True)
    assert (tmp_path / "spring.h5.1.bak").read_text() == "mine"
